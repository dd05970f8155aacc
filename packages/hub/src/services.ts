import { join } from "node:path";
import { EnrolledAgents, hubFolder, type Log } from "@tool-host/platform";
import { Downloads } from "./invite-page/downloads.ts";
import { Pairings } from "./pairings.ts";
import { PendingLogins } from "./pending-logins.ts";
import { Exposure } from "./port.ts";
import { InviteRateLimiter, Quota } from "./quota.ts";
import { PairingRecords } from "./records.ts";
import { Relay } from "./relay.ts";

/** What has happened since the hub started. No label comes from a client, so their number is fixed. */
class HubCounters {
  /** By `TYPE OUTCOME`, where the outcome is `ok` or an error code. */
  readonly requests = new Map<string, number>();
  readonly refusals = new Map<string, number>();

  request(type: string, outcome: string): void {
    count(this.requests, `${type} ${outcome}`);
  }

  refused(limit: string): void {
    count(this.refusals, limit);
  }
}

const count = (counts: Map<string, number>, key: string) => counts.set(key, (counts.get(key) ?? 0) + 1);

/** The parts of one running hub. */
export function openServices(home: string, hubId: string, log: Log, now: () => number) {
  const records = new PairingRecords(home);
  const [agents, counters] = [new EnrolledAgents(home), new HubCounters()];
  const pairings = new Pairings(records, agents, new InviteRateLimiter(now), now);
  return {
    hubId,
    log,
    agents,
    counters,
    downloads: new Downloads(join(hubFolder(home), "downloads")),
    pairings,
    exposure: new Exposure(pairings, agents, log, now),
    relay: new Relay(records.pairingIds()),
    pendingLogins: new PendingLogins((why) => counters.refused(why === "crowded" ? "strangers" : "login")),
    quotas: {
      requests: new Quota("requests"),
      replies: new Quota("replies"),
      downloads: new Quota("downloads"),
    },
  };
}
export type HubServices = ReturnType<typeof openServices>;
