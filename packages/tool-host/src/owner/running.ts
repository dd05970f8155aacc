// What runs for agents, and which of it must end when the owner takes some access back.
import {
  holdsFor,
  isAmong,
  isBlock,
  isLive,
  isWithin,
  type Mode,
  type ProgramFilter,
  realPath,
  type Rule,
} from "@tool-host/core";
import { expandHome } from "@tool-host/platform";
import type { Job } from "@tool-host/system";
import type { HostState } from "../state/host-state.ts";
import type { Pairing } from "../state/pairing.ts";
import { askPrograms, type LeaseProgram, tellHost } from "./control.ts";
import { endJobs } from "./jobs.ts";
import { blockFinder, matchesOf } from "./rule-matches.ts";
import { checkRule, isAboutSame, setRule } from "./rules.ts";

const LISTING_MS = 5_000;

export type Running = LeaseProgram & { jobId?: string };
type SharedFolder = Pick<Running, "pairingId" | "root">;

export const folderOfJob = ({ holder, root }: Job): SharedFolder => ({ pairingId: holder, root });

async function listJobs(state: HostState): Promise<Running[]> {
  return (await state.jobs.list(({ ending }) => !ending)).flatMap((job) =>
    job.ending ? [] : { ...folderOfJob(job), name: job.command, confined: job.confined, jobId: job.id },
  );
}

/** All that runs for agents now. A host that does not answer must not keep access from being taken back. */
async function listRunning(state: HostState): Promise<Running[]> {
  const programs = askPrograms(state, LISTING_MS).catch(() => undefined);
  return [...(await listJobs(state)), ...((await programs) ?? [])];
}

/**
 * Which programs have more access than a new mode gives, if any can. In read-only mode all do. Those outside the sandbox
 * do once there is one, and also once commands need the approval that nobody gave them.
 */
export function outgrownBy(state: HostState, before: Mode, after: Mode): ProgramFilter | undefined {
  if (after === "read-only") return "all";
  if (after === before || after === "full") return undefined;
  const confines = after === "sandbox" && state.sandboxProblem() === undefined;
  return confines || before === "full" ? "unconfined" : undefined;
}

/** What a change of a pairing's mode would end. */
export async function endedByMode(state: HostState, pairing: Pairing, mode: Mode): Promise<Running[]> {
  const which = outgrownBy(state, pairing.mode, mode);
  const running = which ? await listRunning(state) : [];
  return running.filter(
    ({ pairingId, confined }) => pairingId === pairing.pairingId && isAmong(which, confined),
  );
}

/** Ends the jobs that `mode` does not allow. `before` is the pairing with its earlier mode. */
export async function endJobsAfter(
  state: HostState,
  before: Pick<Pairing, "pairingId" | "mode">,
  mode: Mode,
) {
  const which = outgrownBy(state, before.mode, mode);
  if (!which) return;
  await endJobs(
    state,
    (job) => job.holder === before.pairingId && isAmong(which, job.confined),
    "mode-changed",
  );
}

/** What stopping to share `root` with a pairing, or else all of its folders, would end. */
export async function endedByUnsharing(state: HostState, pairing: Pairing, root?: string) {
  const running = await listRunning(state);
  return running.filter((each) => each.pairingId === pairing.pairingId && each.root === (root ?? each.root));
}

/** A script may set the same rule each time that it runs. */
const isRepeatOf = (rule: Rule, other: Rule) =>
  isBlock(other) &&
  isLive(other, Date.now()) &&
  isAboutSame(rule, other) &&
  (other.pairing ?? rule.pairing) === rule.pairing;

/** Whether `rule` denies paths that the `earlier` rules may not have. */
export const isNewBlock = (rule: Rule, earlier: Rule[]) =>
  isBlock(rule) && isLive(rule, Date.now()) && !earlier.some((other) => isRepeatOf(rule, other));

/** Whether a sandbox in a shared folder, made by the `earlier` rules, may show what `rule` denies. */
async function isExposed(state: HostState, { pairingId, root }: SharedFolder, rule: Rule, earlier: Rule[]) {
  if (!holdsFor(rule, pairingId)) return false;
  const added = [...state.config.get("sandbox.read"), ...state.config.get("sandbox.write")];
  const shown = [root, ...added.map((path) => realPath(expandHome(path)))];
  const blockOver = blockFinder(state, pairingId, root, earlier);
  const isShown = (path: string) =>
    shown.some((each) => isWithin(each, path) || isWithin(path, each)) && !blockOver(path);
  const { found, isPartial } = await matchesOf(state, rule, [root], Infinity);
  return isPartial || found.some(({ path }) => isShown(path));
}

const keyOf = ({ pairingId, root }: SharedFolder) => `${pairingId} ${root}`;

/** Searches `folders`, each once. Resolves to a test of whether one's sandboxes may show what `rule` denies. */
export async function exposureTo(state: HostState, rule: Rule, earlier: Rule[], folders: SharedFolder[]) {
  const searches = [...new Map(folders.map((folder) => [keyOf(folder), folder]))].map(async ([key, folder]) =>
    (await isExposed(state, folder, rule, earlier)) ? [key] : [],
  );
  const exposed = new Set((await Promise.all(searches)).flat());
  return (folder: SharedFolder) => exposed.has(keyOf(folder));
}

async function endedAmong(state: HostState, rule: Rule, list: typeof listRunning) {
  const earlier = state.rules();
  const confined = isNewBlock(rule, earlier) ? (await list(state)).filter((each) => each.confined) : [];
  return confined.filter(await exposureTo(state, rule, earlier, confined));
}

/** What `imposeRule` would end. */
export const endedByRule = async (state: HostState, given: Rule): Promise<Running[]> =>
  isBlock(given) ? endedAmong(state, checkRule(state, given), listRunning) : [];

/**
 * Sets a rule. A sandbox keeps the view that it began with, so one that shows what the rule denies is ended: by the
 * running host, and here for the jobs that go on without one.
 */
export async function imposeRule(state: HostState, given: Rule): Promise<Rule> {
  const jobs = await endedAmong(state, checkRule(state, given), listJobs);
  const rule = await setRule(state, given);
  if (!isBlock(rule)) {
    // What it denies may be running between calls, as a plugin or a shared server does.
    if (rule.decision === "deny") await tellHost(state, "reload");
    return rule;
  }
  const isMeant = ({ id }: Job) => jobs.some(({ jobId }) => jobId === id);
  await Promise.all([tellHost(state, "reload"), jobs.length > 0 && endJobs(state, isMeant, "rules-changed")]);
  return rule;
}
