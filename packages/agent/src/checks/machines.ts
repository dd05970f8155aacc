import {
  type CheckResult,
  type DoctorRun,
  EnrolledAgents,
  fault,
  findRunningHub,
  fine,
  loadPlatformChecks,
  note,
} from "@tool-host/platform";
import { hasCode, type HubReply, Identity, openClaim, TWIN_FIX, within } from "@tool-host/protocol";
import pLimit from "p-limit";
import { type AgentState, KEY_MISSING, onHubs, type StoredMachines } from "../machines/agent-state.ts";
import { HubAccess } from "../machines/hub-access.ts";
import { ON_THAT_MACHINE, type Paired, roundTrip } from "./round-trip.ts";

/** How many machines are tried at once. */
const MACHINES_AT_ONCE = 16;
const MACHINE_SECONDS = 10;

interface Agent {
  state: AgentState;
  stored: StoredMachines;
  secrets: Map<string, string>;
  access: HubAccess;
  identity: Identity;
}

/** Why this machine's own hub cannot be asked as things are. Any other command would start it, or enrol the agent. */
async function ownHubObstacle({ state: { home }, identity }: Agent): Promise<CheckResult | undefined> {
  if (!(await findRunningHub(home)))
    return fault("No pairing on this machine's hub can be tried, since it is not running.", "tool-host hub");
  if (new EnrolledAgents(home).has(identity.keys)) return undefined;
  return fault("This machine's hub does not know this agent's key.", "tool-host list");
}

/** What a hub knows of this agent's machines, if it tells. */
async function ask(doctor: DoctorRun, agent: Agent, hub: string | undefined) {
  const { access, stored, state } = agent;
  const subject = state.hubs.read().hubs.find(({ id }) => id === hub)?.url ?? hub ?? "local";
  const told: { news?: HubReply<"sync"> } = {};
  const fix = "Run tool-host doctor on the hub's machine. If it has moved: tool-host hub use URL";
  await doctor.check({ id: "hub.reach", subject, fix }, async (signal) => {
    const results =
      hub === undefined
        ? [(await ownHubObstacle(agent)) ?? []].flat()
        : await (await loadPlatformChecks()).checkReach(access.remote(hub), fix);
    if (results.some(({ level }) => level === "problem")) return results;
    const inviteIds = stored.invites.filter((invite) => invite.hub === hub).map(({ id }) => id);
    try {
      told.news = await access.news(inviteIds, { hub, signal, startHub: false });
      return hub === undefined ? fine("This machine's hub accepts this agent.") : results;
    } catch (error) {
      if (!hasCode(error, "AuthenticationFailed")) throw error;
      const enroll = 'Run tool-host hub enroll on its machine, and here: tool-host hub use "LINK"';
      return fault("The hub does not accept this agent's key.", enroll);
    }
  });
  return told.news;
}

/** Machines that have joined, which no command has stored yet. */
async function newcomers(
  { stored, secrets, identity }: Agent,
  { claims }: HubReply<"sync">,
): Promise<Paired[]> {
  const joined: Paired[] = [];
  for (const { id, name, hub } of stored.invites) {
    const [claim, secret] = [claims.find(({ inviteId }) => inviteId === id)?.claim, secrets.get(id)];
    const about = claim && secret !== undefined ? await openClaim(identity, secret, claim) : undefined;
    if (claim && about)
      joined.push({ name: name ?? about.name, pairingId: claim.pairingId, keys: claim.keys, hub });
  }
  return joined;
}

async function checkThrough(doctor: DoctorRun, agent: Agent, hub: string | undefined): Promise<number> {
  const news = await ask(doctor, agent, hub);
  if (!news) return Infinity;
  const machines = [
    ...onHubs(agent.stored.machines).filter((each) => each.hub === hub),
    ...(await newcomers(agent, news)),
  ];
  const twins = new Set(news.online.flatMap(({ pairingId, twin }) => (twin ? [pairingId] : [])));
  return checkEach(doctor, agent, machines, twins);
}

async function checkEach(doctor: DoctorRun, agent: Agent, machines: Paired[], twins = new Set<string>()) {
  await pLimit(MACHINES_AT_ONCE).map(machines, async (machine) => {
    const subject = machine.name;
    await doctor.check({ id: "pairing", subject, seconds: MACHINE_SECONDS, fix: ON_THAT_MACHINE }, (signal) =>
      roundTrip(doctor, agent, machine, signal),
    );
    if (twins.has(machine.pairingId))
      await doctor.check({ id: "pairing.twin", subject }, () =>
        fault("Two live copies of it hold the same keys.", TWIN_FIX),
      );
  });
  return machines.length;
}

/** Tries each hub in use, and each machine end to end. `stored` or `secrets` is undefined if it cannot be read. */
export async function checkMachines(
  doctor: DoctorRun,
  state: AgentState,
  stored: StoredMachines | undefined,
  secrets: Map<string, string> | undefined,
): Promise<void> {
  const hubs = doctor.read(state.hubs.path, () => state.hubs.read());
  if (!stored || !secrets || !hubs) return;
  const used = new Set(onHubs(stored.machines).map(({ hub }) => hub));
  if (hubs.current !== undefined) used.add(hubs.current);
  // An open invite is no reason for this machine's hub to run, but a running one may have its claim.
  const isInDoubt = !used.has(undefined) && stored.invites.some(({ hub }) => hub === undefined);
  const ownRuns =
    isInDoubt && (await within(MACHINE_SECONDS * 1000, findRunningHub(state.home)).catch(() => false));
  for (const { hub } of stored.invites) if (hub !== undefined || ownRuns) used.add(hub);

  const secret = secrets.get("identity");
  if (secret === undefined && state.restingOnKey().length > 0) {
    await doctor.check({ id: "credentials", subject: "agent" }, () => fault(KEY_MISSING, state.keyFix));
    return;
  }
  const agent = secret && {
    state,
    stored,
    secrets,
    access: new HubAccess(state),
    identity: new Identity(secret),
  };
  const hubless = stored.machines.filter(({ added }) => added?.hubless);
  const counts = agent
    ? await Promise.all([
        checkEach(doctor, agent, hubless),
        ...[...used].map((hub) => checkThrough(doctor, agent, hub)),
      ])
    : [];
  if (counts.every((count) => count === 0))
    await doctor.check({ id: "pairing", subject: "agent" }, () =>
      note("No machine is known to be paired with this agent.", "tool-host invite"),
    );
}
