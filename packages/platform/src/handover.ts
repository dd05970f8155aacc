// How a hub gives a host's socket to an agent of the same user. The agent connects to a Unix socket in the hub's private
// folder and is told a random name. It puts that name in its `dial`, and the host's socket arrives on that connection.

import { once } from "node:events";
import { chmodSync, rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { deferred, randomId, type SocketReceiver } from "@tool-host/protocol";
import { hubFolder } from "./local-hub.ts";
import { socketAddress } from "./local-socket.ts";
import {
  acceptForSockets,
  connectForSockets,
  sendSocket,
  stopReading,
  takeSocket,
} from "./socket-handles.ts";

const CAN_PASS_SOCKETS = process.platform !== "win32";

export const handoverPath = (home: string) => join(hubFolder(home), "handover.sock");

/** The hub's end. */
export class Handovers {
  private readonly receivers = new Map<string, Socket>();
  private readonly server = createServer({ pauseOnConnect: true }, (accepted) => this.greet(accepted));

  /** For the process that holds the hub's control socket, since it replaces what a killed hub has left. */
  async listen(home: string): Promise<void> {
    if (!CAN_PASS_SOCKETS) return;
    const address = socketAddress(handoverPath(home));
    rmSync(address, { force: true });
    await once(this.server.listen(address), "listening");
    chmodSync(address, 0o600);
  }

  /** Stops reading `socket` and sends a copy of it. False, with nothing done, if no receiver of that name waits. */
  give(name: string, socket: Socket): boolean {
    const receiver = this.receivers.get(name);
    if (!receiver?.writable || socket.destroyed) return false;
    stopReading(socket);
    sendSocket(receiver, socket);
    return true;
  }

  close(): void {
    this.server.close();
    for (const receiver of this.receivers.values()) receiver.destroy();
  }

  private greet(accepted: Socket): void {
    const [name, receiver] = [randomId(16), acceptForSockets(accepted)];
    if (!receiver) return;
    this.receivers.set(name, receiver);
    receiver.once("close", () => this.receivers.delete(name));
    receiver.resume().write(name);
  }
}

/** The agent's end, for one dial. Undefined where sockets cannot be passed. */
export function openReceiver(home: string): SocketReceiver | undefined {
  if (!CAN_PASS_SOCKETS) return undefined;
  let connection: Socket;
  try {
    connection = connectForSockets(socketAddress(handoverPath(home)));
  } catch {
    return undefined; // A runtime that has other handles than Node's.
  }
  const [name, socket] = [deferred<string | undefined>(), deferred<Socket | undefined>()];
  connection.once("data", (text: Buffer) => {
    name.resolve(text.toString());
    connection.once("data", () => socket.resolve(takeSocket(connection)));
  });
  connection.once("close", () => (name.resolve(undefined), socket.resolve(undefined)));
  return { name: name.promise, socket: socket.promise, close: () => connection.destroy() };
}
