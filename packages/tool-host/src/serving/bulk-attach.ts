import { type BulkSocket, decodeKnown, FromAgent, type FromHost, orUndefined } from "@tool-host/protocol";
import { Lease } from "./lease.ts";
import type { Leases } from "./leases.ts";
import type { PairingQuota } from "./quotas.ts";

/**
 * Serves a bulk socket, which can do one thing: follow a piped call that has left its stream on the lease's channel.
 * Anything else closes it without a word, and the agent asks on the channel. So what decides whether a call runs is
 * said only there, and an `attach` that was held up cannot take a call from the stream that it has gone back to.
 */
export function serveBulk(
  leases: Leases,
  pairingId: string,
  quota: PairingQuota,
  bulk: BulkSocket<FromHost>,
): void {
  const attach = (json: unknown): boolean => {
    const message = decodeKnown(FromAgent, json);
    if (message?.type !== "attach") return false;
    const lease = leases.find(pairingId, message.leaseId);
    if (!(lease instanceof Lease) || !lease.channel?.isOpen) return false;
    const call = lease.ledger.get(message.seq);
    if (!call?.pipe || call.isFollowed) return false;
    lease.channel.adopt(bulk);
    call.follow(bulk, message.received);
    return true;
  };
  bulk.limit(quota.frames);
  bulk.listen({
    message: (json) => orUndefined(() => attach(json)) || bulk.close(),
    closed: () => bulk.close(),
  });
}
