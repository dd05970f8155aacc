import { join } from "node:path";
import { EnrolledAgents, Handovers, hubFolder, type Log } from "@tool-host/platform";
import { Downloads } from "./invite-page/downloads.ts";
import { Pairings } from "./pairings.ts";
import { PendingLogins } from "./pending-logins.ts";
import { Exposure } from "./port.ts";
import { InviteRateLimiter, Quota } from "./quota.ts";
import { PairingRecords } from "./records.ts";
import { Relay } from "./relay.ts";

/** How often each thing has happened since the hub started. No label comes from a client, so their number is fixed. */
class Counts extends Map<string, number> {
  add(label: string): void {
    this.set(label, (this.get(label) ?? 0) + 1);
  }
}

/** The parts of one running hub. */
export function openServices(home: string, hubId: string, log: Log, now: () => number) {
  const records = new PairingRecords(home);
  const agents = new EnrolledAgents(home);
  // Requests are counted by `TYPE OUTCOME`, where the outcome is `ok` or an error code, and refusals by limit.
  const counters = { requests: new Counts(), refusals: new Counts() };
  const pairings = new Pairings(records, agents, new InviteRateLimiter(now), now);
  const handovers = new Handovers();
  return {
    hubId,
    log,
    agents,
    counters,
    downloads: new Downloads(join(hubFolder(home), "downloads")),
    pairings,
    exposure: new Exposure(pairings, agents, log, now),
    handovers,
    relay: new Relay(records.pairingIds(), handovers),
    pendingLogins: new PendingLogins((why) =>
      counters.refusals.add(why === "crowded" ? "strangers" : "login"),
    ),
    quotas: {
      requests: new Quota("requests"),
      replies: new Quota("replies"),
      downloads: new Quota("downloads"),
    },
  };
}
export type HubServices = ReturnType<typeof openServices>;
