import { spawn } from "node:child_process";
import { closeSync, constants, openSync } from "node:fs";
import { Socket } from "node:net";
import { createInterface } from "node:readline";
import { coverForMasters } from "./pty-masters.ts";

export interface InputPipe {
  writer: Socket;
  /** For the child. The caller closes it. */
  reader: number;
}

/** Makes a pipe, says where /proc shows it, and holds it until its own input ends. */
const LEND_PIPE = "exec 3<&0; : | { exec 4<&0; cd -P /proc/self/fd && pwd -P && read -r line <&3; }";

function connect(path: string): InputPipe {
  const reader = openSync(path, constants.O_RDONLY);
  try {
    const writer = new Socket({ fd: openSync(path, constants.O_WRONLY), readable: false, writable: true });
    // A pipe cannot be half closed.
    return { reader, writer: writer.once("finish", () => writer.destroy()) };
  } catch (error) {
    closeSync(reader);
    throw error;
  }
}

/**
 * A real pipe for a child's input. Node's own is a socket, which Linux cannot open as /dev/stdin, and opening a FIFO
 * would wait for ever once the input has ended. Undefined where there is no need for one.
 */
export async function openInputPipe(): Promise<InputPipe | undefined> {
  if (process.platform !== "linux") return undefined;
  const lender = spawn("/bin/sh", ["-c", LEND_PIPE], {
    cwd: "/",
    env: {},
    detached: true,
    stdio: ["pipe", "pipe", "ignore", ...coverForMasters()],
  });
  try {
    const folder = await new Promise<string>((resolve, reject) => {
      lender
        .on("error", reject)
        .once("close", () => reject(new Error("no pipe could be made for its input")));
      if (lender.stdout) createInterface({ input: lender.stdout }).on("error", reject).once("line", resolve);
    });
    return connect(`${folder}/4`);
  } finally {
    lender.stdin?.destroy();
  }
}
