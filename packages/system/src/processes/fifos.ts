import { closeSync, constants, openSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { makePrivateFolder } from "@tool-host/platform";
import { outputOf, SYSTEM_ONLY } from "./system-programs.ts";

const BATCH = 8;

export interface OutputPipe {
  reader: Socket;
  /** For the child. The caller closes it. */
  writer: number;
}

/**
 * Real pipes for a child's output. Node's own are sockets, on which Linux fails `echo x > /dev/stderr`, and one of
 * which cannot be both stdout and stderr. Making a FIFO costs a process, so they are made in batches and used again.
 */
export class Fifos {
  private readonly free: string[] = [];
  private made = 0;
  private making: Promise<boolean> | undefined;

  constructor(private readonly scopeFolder: string) {}

  /** Undefined where there is no need for one, or no way to make one. */
  async open(): Promise<OutputPipe | undefined> {
    if (process.platform !== "linux") return undefined;
    for (;;) {
      const path = this.free.pop();
      if (path !== undefined) return this.connect(path);
      if (!(await (this.making ??= this.make().finally(() => (this.making = undefined))))) return undefined;
    }
  }

  private connect(path: string): OutputPipe | undefined {
    let fd: number | undefined;
    try {
      fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
      const writer = openSync(path, constants.O_WRONLY);
      const reader = new Socket({ fd, readable: true, writable: false });
      // Only the end of the stream shows that no process of the last command can still write here.
      reader.once("end", () => this.free.push(path));
      return { reader, writer };
    } catch {
      if (fd !== undefined) closeSync(fd);
      return undefined;
    }
  }

  private async make(): Promise<boolean> {
    try {
      const folder = makePrivateFolder(join(this.scopeFolder, "pipes"));
      const paths = Array.from({ length: BATCH }, () => join(folder, String(this.made++)));
      await outputOf("mkfifo", ["-m", "600", ...paths], SYSTEM_ONLY);
      this.free.push(...paths);
      return true;
    } catch {
      return false;
    }
  }
}
