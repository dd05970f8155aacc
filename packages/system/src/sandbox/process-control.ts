// The processes of a running sandbox, as seen from outside it.
import { accessSync, constants, existsSync, readdirSync, readFileSync } from "node:fs";
import { isWithin, targetOf } from "@tool-host/core";
import { orUndefined, systemCode } from "@tool-host/protocol";
import type { Layer } from "./layers.ts";

const read = (path: string) => orUndefined(() => readFileSync(`/proc/${path}`, "utf8")) ?? "";

function childrenOf(pid: number): number[] {
  const threads = orUndefined(() => readdirSync(`/proc/${pid}/task`)) ?? [];
  return threads.flatMap((id) => read(`${pid}/task/${id}/children`).match(/\d+/g) ?? []).map(Number);
}

/** Parents first. `visit` comes before a process's children are listed. */
export function descendantsOf(first: number, visit?: (pid: number, parent: number) => void): number[] {
  const found = new Set([first]);
  for (const parent of found)
    for (const pid of childrenOf(parent)) {
      visit?.(pid, parent);
      found.add(pid);
    }
  return [...found].slice(1);
}

function statusOf(pid: number) {
  const stat = read(`${pid}/stat`);
  const [state = "X", , group] = stat === "" ? [] : stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return { state, group, isStopped: /[TtZX]/.test(state) };
}

const NAP_MS = 0.1;
const MOST_NAPS = 200;
const NEVER = new Int32Array(new SharedArrayBuffer(4));

const signal = (pid: number, name: NodeJS.Signals) => orUndefined(() => process.kill(pid, name));

/** Stops all below `first`, at once. Gives a function that lets them go on, except those that were stopped before. */
export function freeze(first: number | undefined): () => void {
  const stopped = new Set<number>();
  const stop = (pid: number, parent: number) => {
    const { group, isStopped } = statusOf(pid);
    if (isStopped || stopped.has(pid)) return;
    // A shell that saw its job stop would take the terminal from it.
    if (stopped.has(parent) && statusOf(parent).group !== group)
      for (let naps = 0; naps < MOST_NAPS && !statusOf(parent).isStopped; naps++)
        Atomics.wait(NEVER, 0, 0, NAP_MS);
    signal(pid, "SIGSTOP");
    stopped.add(pid);
  };
  // The second walk finds those whose parent ended during the first.
  for (let walk = 0; walk < 2 && first !== undefined; walk++) descendantsOf(first, stop);
  return () => [...stopped].reverse().forEach((pid) => signal(pid, "SIGCONT"));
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
  if (existsSync(`/proc/${first}/root`) && !existsSync(`/proc/${first}/task/${first}/children`)) return masks;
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
