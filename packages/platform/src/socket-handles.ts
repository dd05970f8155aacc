// What Node does with sockets only through their native handles. It passes one to another process (SCM_RIGHTS) over a
// pipe in libuv's IPC mode, and offers such a pipe only between a parent and its child. None of this is for Windows.

import { closeSync, openSync } from "node:fs";
import { type OnReadOpts, Socket, type SocketConstructorOpts } from "node:net";
import { devNull } from "node:os";

interface Handle {
  constructor: new (mode: number) => Handle;
  readonly fd: number;
  reading: boolean;
  /** What came with the bytes that were read last. */
  pendingHandle?: Handle;
  open(fd: number): number;
  readStop(): number;
  close(closed?: () => void): void;
  writeUtf8String(request: object, text: string, attached?: Handle): number;
}

const IPC_MODE = 2;

const handleOf = (socket: Socket) => Reflect.get(socket, "_handle") as Handle;
const socketOn = (handle: Handle, options?: object) =>
  new Socket({ handle, ...options } as SocketConstructorOpts).on("error", () => undefined);

/** Of a socket that is open. */
export const descriptorOf = (socket: Socket) => handleOf(socket).fd;

/** For good. A socket that is only paused goes on until its buffer is full. */
export function stopReading(socket: Socket): void {
  const handle = handleOf(socket);
  handle.readStop();
  handle.reading = true; // Node starts only a handle that it takes for stopped.
}

/** Gives the connection the `onread` that Node has only for sockets that dial. Either socket closes with the other. */
export function withOnRead(socket: Socket, onread: OnReadOpts): Socket {
  const successor = socketOn(handleOf(socket), { onread });
  Reflect.set(socket, "_handle", null);
  socket.once("close", () => successor.destroy());
  return successor.once("close", () => socket.destroy());
}

let Pipe: Handle["constructor"] | undefined;

/** Connects to a Unix socket, in the mode in which `takeSocket` works. */
export function connectForSockets(address: string): Socket {
  if (!Pipe) {
    const sample = new Socket().on("error", () => undefined).connect(devNull);
    Pipe = handleOf(sample).constructor;
    sample.destroy();
  }
  return socketOn(new Pipe(IPC_MODE), { manualStart: true }).connect(address);
}

/** The socket that came with the latest data on `connection`. */
export function takeSocket(connection: Socket): Socket | undefined {
  const pipe = handleOf(connection);
  const { pendingHandle } = pipe;
  pipe.pendingHandle = undefined;
  return pendingHandle && socketOn(pendingHandle);
}

/**
 * `accepted` still holds the number of a descriptor that has been closed, and would close whatever another thread opens
 * under it. So that number is filled first. If a thread was quicker, the handle is never closed.
 */
function discard(accepted: Socket, fd: number): void {
  const fillers: number[] = [];
  try {
    while ((fillers.at(-1) ?? -1) < fd) fillers.push(openSync(devNull, "r"));
  } catch {
    // No descriptor is free, so that one has been taken.
  }
  for (const filler of fillers) if (filler !== fd) closeSync(filler);
  if (fillers.includes(fd)) accepted.destroy();
  else accepted.unref();
}

/**
 * A connection that was accepted with `pauseOnConnect`, in the mode in which `sendSocket` works. Node cannot accept in
 * that mode, so a second handle shares the descriptor. Only the result may be used or closed.
 */
export function acceptForSockets(accepted: Socket): Socket | undefined {
  const { constructor, fd } = handleOf(accepted);
  const pipe = new constructor(IPC_MODE);
  const close = pipe.close.bind(pipe);
  if (pipe.open(fd) !== 0) return void (close(), accepted.destroy());
  pipe.close = (closed) => (close(closed), discard(accepted, fd));
  return socketOn(pipe);
}

/** Sends a copy of `socket` as the last thing on `connection`. Both processes then hold the same connection. */
export function sendSocket(connection: Socket, socket: Socket): void {
  const [pipe, attached] = [handleOf(connection), handleOf(socket)];
  const write = pipe.writeUtf8String.bind(pipe);
  pipe.writeUtf8String = (request, text) => write(request, text, attached);
  connection.end("\n");
}
