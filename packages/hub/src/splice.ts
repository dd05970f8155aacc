import { keepAlive } from "@tool-host/protocol";
import type { Peer } from "./peer.ts";

/** The ends ping each other at least this often, so three silent spans mean that both are gone. */
const LONGEST_HEARTBEAT_SECONDS = 120;

/**
 * Copies bytes both ways until either side closes. They are ciphertext, and nothing here looks at them.
 * Returns a function that counts them.
 */
export function splice(agent: Peer, host: Peer): () => number {
  const bytesRead = () => agent.transport.bytesRead + host.transport.bytesRead;
  const before = bytesRead();
  const [one, other] = [agent.toRelay(), host.toRelay()];
  // A pipe stops reading while its reader is behind, so the hub holds one read or message for each direction.
  one.pipe(other, { end: false }).pipe(one, { end: false });
  agent.onClose(() => host.finish());
  host.onClose(() => agent.finish());
  const stop = keepAlive({
    seconds: LONGEST_HEARTBEAT_SECONDS,
    ping: () => undefined,
    bytesRead,
    onDead: () => agent.drop(),
  });
  agent.onClose(stop);
  return () => bytesRead() - before;
}
