import { join } from "node:path";
import { EnrolledAgents, hubFolder, type Log } from "@tool-host/platform";
import { Exposure } from "./exposure.ts";
import { Guesses } from "./guesses.ts";
import { Downloads } from "./invite-page/downloads.ts";
import { Lobby } from "./lobby.ts";
import { Pairings } from "./pairings.ts";
import { Quota } from "./quota.ts";
import { Records } from "./records.ts";
import { Switchboard } from "./switchboard.ts";
import { Tally } from "./tally.ts";

/** The parts of one running hub. */
export function openServices(home: string, hubId: string, log: Log, now: () => number) {
  const records = new Records(home);
  const [agents, tally] = [new EnrolledAgents(home), new Tally()];
  const pairings = new Pairings(records, agents, new Guesses(now), now);
  return {
    hubId,
    log,
    agents,
    tally,
    downloads: new Downloads(join(hubFolder(home), "downloads")),
    pairings,
    exposure: new Exposure(pairings, agents, log, now),
    switchboard: new Switchboard(records.pairingIds()),
    lobby: new Lobby((why) => tally.refused(why === "crowded" ? "strangers" : "login")),
    quotas: {
      requests: new Quota("requests"),
      replies: new Quota("replies"),
      downloads: new Quota("downloads"),
    },
  };
}
export type Services = ReturnType<typeof openServices>;
