import { writeSync } from "node:fs";
import type { Socket } from "node:net";
import { descriptorOf } from "@tool-host/platform";
import { keepAlive, MAX_SOCKET_MESSAGE_BYTES } from "@tool-host/protocol";
import type { HubPeer } from "./peer.ts";

/** The ends ping each other at least this often, so three silent spans mean that both are gone. */
const LONGEST_HEARTBEAT_SECONDS = 120;

/** Every plain leg reads into this one buffer, so nothing may point into it once a read has been dealt with. */
let shared: Buffer | undefined;

/** As much as the system takes at once. A fault shows again when the rest is written the usual way. */
function writeNow(to: Socket, bytes: Uint8Array, length: number): number {
  try {
    return to.writableLength > 0 ? 0 : writeSync(descriptorOf(to), bytes, 0, length);
  } catch {
    return 0;
  }
}

/** False if `to` is behind. `from` then reads nothing until it has caught up. */
function forward(from: Socket, to: Socket, bytes: Uint8Array, length: number): boolean {
  if (!from.writable || !to.writable) return true;
  const written = writeNow(to, bytes, length);
  if (written === length) return true;
  to.write(Buffer.from(bytes.subarray(written, length)), () => from.resume());
  return false;
}

/** Two system calls for each read, and no memory while the receiver keeps up. Returns a count of the bytes read. */
function copyPlain(agent: HubPeer, host: HubPeer): () => number {
  const buffer = (shared ??= Buffer.allocUnsafeSlow(MAX_SOCKET_MESSAGE_BYTES));
  const one: Socket = agent.toPlainRelay({
    buffer,
    callback: (length) => forward(one, other, buffer, length),
  });
  const other: Socket = host.toPlainRelay({
    buffer,
    callback: (length) => forward(other, one, buffer, length),
  });
  return () => one.bytesRead + other.bytesRead;
}

function copyStreams(agent: HubPeer, host: HubPeer): () => number {
  const [one, other] = [agent.toRelay(), host.toRelay()];
  one.pipe(other, { end: false }).pipe(one, { end: false });
  return () => agent.transport.bytesRead + host.transport.bytesRead;
}

function dropWhenSilent(agent: HubPeer, bytesRead: () => number, ping: () => void = () => undefined): void {
  const onDead = () => agent.drop();
  agent.onClose(keepAlive({ seconds: LONGEST_HEARTBEAT_SECONDS, ping, bytesRead, onDead }));
}

/**
 * Copies bytes both ways, and holds at most one read or message for each. They are ciphertext, and nothing here looks
 * at them. Returns a function that counts them.
 */
export function splice(agent: HubPeer, host: HubPeer): () => number {
  const bytesRead = (agent.isPlain && host.isPlain ? copyPlain : copyStreams)(agent, host);
  const before = bytesRead();
  dropWhenSilent(agent, bytesRead);
  return () => bytesRead() - before;
}

/**
 * As `splice`, for an agent that has been given the host's socket. The hub keeps its copy unread, and finishing that
 * shuts the connection for the agent too. It cannot see the host go, so it pings the agent, which may be suspended.
 */
export function standBy(agent: HubPeer, host: HubPeer): () => number {
  for (const leg of [agent, host]) leg.toRelay().resume();
  dropWhenSilent(
    agent,
    () => agent.transport.bytesRead,
    () => agent.ping(),
  );
  return () => 0;
}
