// Which agents of other machines may use this machine's hub.
import { statSync } from "node:fs";
import {
  EnrolledAgents,
  findRunningHub,
  namesLoopback,
  publicAddress,
  reloadRunningHub,
  resolveHome,
  startBackgroundHub,
} from "@tool-host/platform";
import {
  checkName,
  enrolmentLink,
  newEnrolment,
  pickByName,
  suggest,
  ToolHostError,
  voucherOf,
} from "@tool-host/protocol";

/** The state folder, if it is this user's. A file that root wrote there would shut the hub's own account out. */
function ownHome(): string {
  const home = resolveHome();
  const owner = statSync(home, { throwIfNoEntry: false })?.uid;
  if (owner === undefined || owner === (process.getuid?.() ?? owner)) return home;
  throw new ToolHostError(
    "FileIoError",
    `${home} is another user's. Run this as the user that the hub runs as.`,
  );
}

/** Makes a link that lets one agent in. It starts the hub if none runs. */
export async function enrollAgent(
  terms: { name?: string; host?: string; hours: number },
  notify: (text: string) => void,
) {
  const home = ownHome();
  const name = terms.name === undefined ? undefined : checkName(terms.name, "An agent's name");
  const hub = (await findRunningHub(home)) ?? (await startBackgroundHub(home, notify));
  const enrolment = newEnrolment(publicAddress(hub, terms.host), hub.id);
  const expiresAt = new Date(Date.now() + terms.hours * 3_600_000).toISOString();
  await new EnrolledAgents(home).offer({
    keys: voucherOf(enrolment).keys,
    name,
    expiresAt,
    loopback: namesLoopback(enrolment.hubUrl),
  });
  await reloadRunningHub(home);
  return { url: enrolmentLink(enrolment), expiresAt };
}

export async function removeAgent(typed: string) {
  const home = ownHome();
  const enrolled = new EnrolledAgents(home);
  const agents = enrolled.list();
  const agent = pickByName(agents, typed);
  if (!agent) {
    const names = agents.map(({ name }) => name);
    throw new ToolHostError("InvalidInput", `No enrolled agent is called ${typed}. ${suggest(typed, names)}`);
  }
  if (agent.enrolledAt === undefined)
    throw new ToolHostError(
      "InvalidInput",
      "That agent shares the hub's state folder, so it can always use the hub.",
    );
  await enrolled.remove(agent.id);
  await reloadRunningHub(home);
  return agent;
}
