import { join } from "node:path";
import { EnrolledAgents, hubFolder, type Log } from "@tool-host/platform";
import { Exposure } from "./exposure.ts";
import { Downloads } from "./invite-page/downloads.ts";
import { InviteRateLimiter } from "./invite-rate-limiter.ts";
import { Pairings } from "./pairings.ts";
import { PendingLogins } from "./pending-logins.ts";
import { Quota } from "./quota.ts";
import { Records } from "./records.ts";
import { Relay } from "./relay.ts";
import { Tally } from "./tally.ts";

/** The parts of one running hub. */
export function openServices(home: string, hubId: string, log: Log, now: () => number) {
  const records = new Records(home);
  const [agents, tally] = [new EnrolledAgents(home), new Tally()];
  const pairings = new Pairings(records, agents, new InviteRateLimiter(now), now);
  return {
    hubId,
    log,
    agents,
    tally,
    downloads: new Downloads(join(hubFolder(home), "downloads")),
    pairings,
    exposure: new Exposure(pairings, agents, log, now),
    relay: new Relay(records.pairingIds()),
    pendingLogins: new PendingLogins((why) => tally.refused(why === "crowded" ? "strangers" : "login")),
    quotas: {
      requests: new Quota("requests"),
      replies: new Quota("replies"),
      downloads: new Quota("downloads"),
    },
  };
}
export type Services = ReturnType<typeof openServices>;
