// The processes of a running sandbox, as seen from outside it.
import { accessSync, constants, existsSync, readdirSync, readFileSync } from "node:fs";
import { isWithin, targetOf } from "@tool-host/core";
import { orUndefined, systemCode } from "@tool-host/protocol";
import { fieldsOf } from "../processes/process-table.ts";
import type { Layer } from "./layers.ts";

const read = (path: string) => orUndefined(() => readFileSync(`/proc/${path}`, "utf8")) ?? "";

function childrenOf(pid: number): number[] {
  const threads = orUndefined(() => readdirSync(`/proc/${pid}/task`)) ?? [];
  return threads.flatMap((id) => read(`${pid}/task/${id}/children`).match(/\d+/g) ?? []).map(Number);
}

/** Parents first. `visit` comes before a process's children are listed. */
function descendantsOf(first: number, visit?: (pid: number, parent: number) => void): number[] {
  const found = new Set([first]);
  for (const parent of found)
    for (const pid of childrenOf(parent)) {
      visit?.(pid, parent);
      found.add(pid);
    }
  return [...found].slice(1);
}

const isRunning = (pid: number) => existsSync(`/proc/${pid}/root`);
/** A kernel can be built without these lists. */
const hidesChildren = (pid: number) => isRunning(pid) && !existsSync(`/proc/${pid}/task/${pid}/children`);

/** The sandbox's first process takes over whatever a command leaves behind, and ends with the last of them. */
export function hasProcesses(first: number | undefined): boolean {
  if (first === undefined || !isRunning(first)) return false;
  return hidesChildren(first) || read(`${first}/task/${first}/children`) !== "";
}

/** All of a sandbox's, or none if they cannot all be known. */
export const processesOf = (first: number | undefined) =>
  first === undefined || hidesChildren(first) ? [] : [first, ...descendantsOf(first)];

function statusOf(pid: number) {
  const stat = read(`${pid}/stat`);
  const [state = "X", , group] = stat === "" ? [] : fieldsOf(stat);
  return { state, group: Number(group), isStopped: /[TtZX]/.test(state) };
}

const NAP_MS = 0.1;
const MOST_NAPS = 200;
const NEVER = new Int32Array(new SharedArrayBuffer(4));

const signal = (pid: number, name: NodeJS.Signals) => orUndefined(() => process.kill(pid, name));

/** The process group that a sandbox began in, which has all that it runs, short of a shell's jobs and daemons. */
export function groupOf(first: number | undefined): number | undefined {
  const group = first === undefined ? 0 : statusOf(first).group;
  return group > 1 ? group : undefined;
}

export const resumeGroup = (group: number) => void signal(-group, "SIGCONT");

export interface Frozen {
  /** Whether its group had all that could run. */
  wasOneGroup: boolean;
  /** Lets them go on, except a shell's jobs that were stopped before. */
  resume: () => void;
}

/** Stops all of the sandbox whose first process is `first`, at once. */
export function freeze(first: number | undefined): Frozen {
  const main = groupOf(first);
  if (first === undefined || main === undefined) return { wasOneGroup: true, resume: () => undefined };
  signal(-main, "SIGSTOP");
  const stopped = new Set<number>();
  const stop = (pid: number, parent: number) => {
    const { group, isStopped } = statusOf(pid);
    if (isStopped || group === main || stopped.has(pid)) return;
    // A shell that saw its job stop would take the terminal from it.
    if (parent !== first && statusOf(parent).group !== group)
      for (let naps = 0; naps < MOST_NAPS && !statusOf(parent).isStopped; naps++)
        Atomics.wait(NEVER, 0, 0, NAP_MS);
    signal(pid, "SIGSTOP");
    stopped.add(pid);
  };
  // The second walk finds those whose parent ended during the first.
  for (let walk = 0; walk < 2; walk++) descendantsOf(first, stop);
  return {
    wasOneGroup: stopped.size === 0,
    resume() {
      for (const pid of [...stopped].reverse()) signal(pid, "SIGCONT");
      resumeGroup(main);
    },
  };
}

/** Whether a path in /proc leads to something that is only there to be read. */
function isOnReadOnlyMount(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return false;
  } catch (error) {
    return systemCode(error) === "EROFS";
  }
}

/** What a process can reach without a name: its working folder, its open files, and those that it has mapped to write. */
function handlesOf(pid: number): { path: string; readOnly: () => boolean }[] {
  const links = ["cwd", ...readdirSync(`/proc/${pid}/fd`).map((fd) => `fd/${fd}`)];
  const shared = read(`${pid}/maps`).matchAll(/^\S+ ...s (?:\S+ +){3}(\/.*)$/gm);
  return [
    ...links
      .map((name) => `/proc/${pid}/${name}`)
      .map((link) => ({ path: targetOf(link) ?? "", readOnly: () => isOnReadOnlyMount(link) })),
    ...Array.from(shared, ([, path = ""]) => ({ path, readOnly: () => false })),
  ];
}

/** The masks that a process below `first` can get past. All of them, if one keeps its handles from being seen. */
export function holds(first: number | undefined, masks: readonly Layer[]): readonly Layer[] {
  if (first === undefined || masks.length === 0) return [];
  if (hidesChildren(first)) return masks;
  const handles: ReturnType<typeof handlesOf> = [];
  for (const pid of descendantsOf(first)) {
    const own = orUndefined(() => handlesOf(pid));
    if (own) handles.push(...own);
    else if (!/[ZX]/.test(statusOf(pid).state)) return masks;
  }
  return masks.filter(({ path, access }) =>
    handles.some((each) => isWithin(path, each.path) && (access === "hidden" || !each.readOnly())),
  );
}
