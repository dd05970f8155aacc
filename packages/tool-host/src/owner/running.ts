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
import { within } from "@tool-host/protocol";
import type { HostState } from "../state/host-state.ts";
import type { Pairing } from "../state/pairing.ts";
import { endSandboxes, type RunningCommand, type SharedFolder, tellHost } from "./control.ts";
import { endJobs } from "./jobs.ts";
import { matchesOf } from "./rule-matches.ts";
import { checkRule, isAboutSame, setRule } from "./rules.ts";

const STATUS_MS = 2_000;

export type Running = RunningCommand & { jobId?: string };

/** The jobs and commands that run now. A host that does not answer must not keep access from being taken back. */
async function listRunning(state: HostState): Promise<Running[]> {
  const [jobs, live] = await Promise.all([
    state.jobs.list(({ ending }) => !ending),
    within(
      STATUS_MS,
      tellHost(state, "status").catch(() => undefined),
    ),
  ]);
  return [
    ...jobs.flatMap(({ id: jobId, holder: pairingId, root, command, confined, ending }) =>
      ending ? [] : { pairingId, root, command, confined, jobId },
    ),
    ...(live?.commands ?? []),
  ];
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

export const MODE_CHANGED = "the owner changed the mode";
export const PATH_BLOCKED = "the owner changed the rules that its sandbox was made by";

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
    MODE_CHANGED,
  );
}

/** What stopping to share `root` with a pairing, or else all of its folders, would end. */
export async function endedByUnsharing(state: HostState, pairing: Pairing, root?: string) {
  const running = await listRunning(state);
  return running.filter((each) => each.pairingId === pairing.pairingId && each.root === (root ?? each.root));
}

/** The shared folders in which a sandbox that was made without `rule` may show what that denies. */
async function exposedBy(state: HostState, rule: Rule): Promise<SharedFolder[]> {
  if (!isBlock(rule) || state.rules().some((other) => isRepeatOf(rule, other))) return [];
  const shared = state
    .livePairings()
    .filter(({ pairingId }) => holdsFor(rule, pairingId))
    .flatMap(({ pairingId, workspaces }) => workspaces.map(({ path: root }) => ({ pairingId, root })));
  const added = [...state.config.get("sandbox.read"), ...state.config.get("sandbox.write")].map((path) =>
    realPath(expandHome(path)),
  );
  const exposed = shared.map(async (folder) => {
    const { found, count, isPartial } = await matchesOf(state, rule, [folder.root]);
    const isShown = (path: string) =>
      [folder.root, ...added].some((shown) => isWithin(shown, path) || isWithin(path, shown));
    return isPartial || count > found.length || found.some(({ path }) => isShown(path)) ? [folder] : [];
  });
  return (await Promise.all(exposed)).flat();
}

/** A script may set the same rule each time that it runs. */
const isRepeatOf = (rule: Rule, other: Rule) =>
  isBlock(other) &&
  isLive(other, Date.now()) &&
  isAboutSame(rule, other) &&
  (other.pairing ?? rule.pairing) === rule.pairing;

const isIn = (folders: SharedFolder[], pairingId: string, root: string) =>
  folders.some((folder) => folder.pairingId === pairingId && folder.root === root);

/** What `imposeRule` would end. */
export async function endedByRule(state: HostState, rule: Rule): Promise<Running[]> {
  const confined = isBlock(rule) ? (await listRunning(state)).filter((each) => each.confined) : [];
  const exposed = confined.length > 0 ? await exposedBy(state, checkRule(state, rule)) : [];
  return confined.filter(({ pairingId, root }) => isIn(exposed, pairingId, root));
}

/** Sets a rule. A sandbox keeps the view that it began with, so one that shows what the rule denies is ended. */
export async function imposeRule(state: HostState, given: Rule): Promise<Rule> {
  const exposed = await exposedBy(state, checkRule(state, given));
  const rule = await setRule(state, given);
  if (exposed.length > 0)
    await Promise.all([
      endSandboxes(state, exposed),
      endJobs(state, ({ holder, root, confined }) => confined && isIn(exposed, holder, root), PATH_BLOCKED),
    ]);
  return rule;
}
