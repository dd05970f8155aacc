import { readSync, writeSync } from "node:fs";
import type { Socket } from "node:net";
import { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { IPty } from "@lydell/node-pty";
import { systemCode } from "@tool-host/protocol";
import type { Exit, Launch, Size, Started } from "./child.ts";
import { closingMasters, openMasters } from "./pty-masters.ts";
import { exitBySignal } from "./signals.ts";
import { outputOf, SYSTEM_ONLY } from "./system-programs.ts";

/** What node-pty 1.1 has on Unix beyond its declared type. */
interface UnixPty extends IPty {
  fd: number;
  ptsName: string;
  _socket: Socket;
}

/** This end of a PTY. */
interface Master {
  isOpen(): boolean;
  write(bytes: Buffer): Promise<void>;
}

/** More than a kernel keeps for a PTY, so it only stops a process in the background that never stops printing. */
const MAX_LAST_BYTES = 1 << 20;

function readRest(fd: number, deliver: (bytes: Buffer) => void): void {
  const buffer = Buffer.alloc(1 << 16);
  try {
    for (let total = 0, count; total < MAX_LAST_BYTES && (count = readSync(fd, buffer)) > 0; total += count) {
      deliver(Buffer.from(buffer.subarray(0, count)));
    }
  } catch {
    // EIO or EAGAIN: there is no more.
  }
}

function unixMaster({ fd, _socket: socket }: UnixPty, deliver: (bytes: Buffer) => void): Master {
  openMasters.add(fd);
  // node-pty tells the terminal that it is UTF-8 only when it also decodes. Latin-1 gives the bytes back.
  socket.setEncoding("latin1").on("data", (text: string) => deliver(Buffer.from(text, "latin1")));

  // Two things close the socket with output unread: libuv takes a hang-up after a short read for the end, and
  // node-pty gives up 200 ms after the exit. Both come through here.
  const destroy = socket.destroy.bind(socket);
  socket.destroy = (error) => {
    if (!socket.destroyed) {
      while (socket.read() !== null); // Each read is also a `data` event.
      readRest(fd, deliver);
      openMasters.delete(fd);
    }
    return destroy(error);
  };

  return {
    isOpen: () => !socket.destroyed,
    // Not through the socket, which spins and stops this whole process while the program is not reading.
    async write(bytes) {
      for (let at = 0, pause = 1; at < bytes.length && !socket.destroyed;) {
        try {
          at += writeSync(fd, bytes, at);
          pause = 1;
        } catch (error) {
          if (systemCode(error) !== "EAGAIN") throw error;
          await sleep(pause);
          // oxlint-disable-next-line no-useless-assignment -- The next round reads it.
          pause = Math.min(2 * pause, 50);
        }
      }
    },
  };
}

function windowsMaster(pty: IPty, deliver: (bytes: Buffer) => void): Master {
  let open = true;
  const decoder = new TextDecoder();
  pty.onData((text) => deliver(Buffer.from(text)));
  pty.onExit(() => (open = false));
  return {
    isOpen: () => open,
    write: (bytes) => Promise.resolve(pty.write(decoder.decode(bytes, { stream: true }))),
  };
}

/** Starts a process on a new terminal. Its output ends with its exit. */
export async function startPty(launch: Launch, { columns, rows }: Size): Promise<Started> {
  const { spawn } = await import("@lydell/node-pty");
  const onWindows = process.platform === "win32";
  const { program, args } = closingMasters(launch);
  const pty = spawn(program, onWindows && launch.verbatim ? args.join(" ") : args, {
    cwd: launch.folder,
    env: launch.env,
    cols: columns,
    rows,
  });

  const stdout = new Readable({ read: () => pty.resume() });
  const deliver = (bytes: Buffer) => {
    if (!stdout.push(bytes)) pty.pause();
  };
  const master = onWindows ? windowsMaster(pty, deliver) : unixMaster(pty as UnixPty, deliver);
  const stdin = new Writable({
    write: (bytes: Buffer, _, done) => void master.write(bytes).then(() => done(), done),
  }).on("error", () => undefined);
  const exit = new Promise<Exit>((resolve) =>
    pty.onExit(({ exitCode, signal }) => {
      stdout.push(null);
      stdin.destroy();
      resolve(signal ? exitBySignal(signal) : { code: exitCode });
    }),
  );
  const resize = (size: Size) => {
    // A closed descriptor's number may by now belong to another terminal.
    if (master.isOpen()) pty.resize(size.columns, size.rows);
  };
  const gathersLines = async () => {
    const device = [process.platform === "linux" ? "-F" : "-f", (pty as UnixPty).ptsName];
    return !(await outputOf("stty", [...device, "-a"], SYSTEM_ONLY).catch(() => "")).includes("-icanon");
  };
  return { pid: pty.pid, stdin, stdout, exit, resize, ...(!onWindows && { gathersLines }) };
}
