// A display, a message bus and a window manager, inside the sandbox. They end with it.
import { type ChildProcess, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { ToolHostError } from "@tool-host/protocol";

/** The lease's commands share /tmp and the network, but not this. */
const RUNTIME = "/dev/shm/desktop";
export const VNC_SOCKET = `${RUNTIME}/vnc`;

/** An entry of an Xauthority file that holds for any display. */
function cookie(): Buffer {
  const field = (bytes: Buffer) => [Buffer.from([0, bytes.length]), bytes];
  const fields = [Buffer.alloc(0), Buffer.alloc(0), Buffer.from("MIT-MAGIC-COOKIE-1"), randomBytes(16)];
  return Buffer.concat([Buffer.from([255, 255]), ...fields.flatMap(field)]);
}

/** Resolves to the first line that it prints. */
async function start(program: string, args: string[], started: ChildProcess[]): Promise<string> {
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"] });
  started.push(child);
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => (stderr = (stderr + text).slice(-2000)));
  const failed = once(child, "close").then(() => {
    throw new ToolHostError(
      "DesktopFailed",
      `${program} did not start in the sandbox (${stderr.trim().split("\n").slice(-3).join(" ")}).`,
    );
  });
  const [line] = (await Promise.race([once(child.stdout, "data"), failed])) as [Buffer];
  child.stdout.resume();
  return line.toString().trim();
}

/** Sets this process's variables to lead there. Resolves to the display's own process. */
export async function startPrivateDisplay(size: string): Promise<ChildProcess> {
  const [{ env }, started] = [process, [] as ChildProcess[]];
  mkdirSync(RUNTIME, { mode: 0o700 });
  mkdirSync("/tmp/.X11-unix", { recursive: true });
  Object.assign(env, { XDG_RUNTIME_DIR: RUNTIME, XAUTHORITY: `${RUNTIME}/cookie`, GDK_BACKEND: "x11" });
  delete env.WAYLAND_DISPLAY;
  writeFileSync(`${RUNTIME}/cookie`, cookie());
  // A viewer's clipboard is the person's own.
  const vnc = `-rfbport -1 -rfbunixpath ${VNC_SOCKET} -SecurityTypes None -AlwaysShared -AcceptSetDesktopSize=0 -AcceptCutText=0 -SendCutText=0`;
  const server = `-displayfd 1 -auth ${RUNTIME}/cookie -nolisten tcp -geometry ${size} -depth 24 -s 0 -desktop tool-host ${vnc}`;
  env.DISPLAY = `:${await start("Xvnc", server.split(" "), started)}`;
  const bus = ["--session", "--nofork", "--print-address", `--address=unix:path=${RUNTIME}/bus`];
  env.DBUS_SESSION_BUS_ADDRESS = await start("dbus-daemon", bus, started);
  await start("openbox", ["--startup", "echo ready"], started);
  return started[0] as ChildProcess;
}
