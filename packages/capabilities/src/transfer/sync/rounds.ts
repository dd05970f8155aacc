// The plans of one round's two halves. Each is a call of its own, so that it is judged, recorded and can be undone.
import {
  counted,
  describeFiles,
  type Effect,
  type LeaseContext,
  mayRunByItself,
  pathList,
  type Plan,
  type PlanContext,
  type Siblings,
  TreeEffects,
} from "@tool-host/core";
import { messageOf } from "@tool-host/protocol";
import { UNSEEN } from "../absences.ts";
import { receiveCard, sendCard } from "../cards.ts";
import { compressing, expanding } from "../compression.ts";
import { growthAllowed, requirePipe, requireWithinLimit, totalOf, RECORDED_PATHS } from "../half.ts";
import { isPlain, nameOf, parentOf, pathIn, requireHoldable } from "../names.ts";
import { ANY_TIME, Sender } from "../sender.ts";
import { Tree } from "../tree.ts";
import { type Entry, LANE, misspoken, sendPages } from "../wire.ts";
import { Arrival } from "./arrival.ts";
import type { RoundInput } from "./inputs.ts";
import type { Scan } from "./scanner.ts";
import { Session } from "./session.ts";
import { ABSENT, isFile, isFolder, isLink, isPresent, isUnseen, sizeOf, type Step } from "./states.ts";
import type { Note } from "./wire.ts";

const RUNS_BY_ITSELF =
  "it can run by itself, so sync does not change it on this machine. If you trust it, use pull";

const isPlainPath = (path: string) => path.split("/").every((name) => isPlain(name));

const entriesOf = (steps: readonly Step[]) =>
  steps.map(([path, , after]): Entry => [
    path,
    isFile(after) && isPlainPath(path) ? sizeOf(after) : null,
    0,
    ANY_TIME,
  ]);

function byFolder(paths: readonly string[]): Map<string, string[]> {
  const folders = new Map<string, string[]>();
  for (const path of paths)
    if (!folders.get(parentOf(path))?.push(nameOf(path))) folders.set(parentOf(path), [nameOf(path)]);
  return folders;
}

const siblingsOf = (tree: Tree, kind: Siblings["kind"], paths: readonly string[]): Siblings[] =>
  [...byFolder(paths)].map(([folder, names]) => ({ kind, folder: tree.locate(folder), names }));

export async function planSending(
  input: RoundInput,
  lease: LeaseContext,
  { signal, pipe }: PlanContext,
): Promise<Plan> {
  const { session, steps } = await Session.of(lease, input, signal);
  const [{ side, context }, tree, entries] = [
    session.call,
    new Tree(session.at.tree.top),
    session.call.input.dryRun ? [] : entriesOf(steps),
  ];
  const [paths, amount] = [
    entries.filter(([, size]) => size !== null).map(([path]) => path),
    totalOf(entries),
  ];
  return {
    summary: `Copy changes in ${tree.top.shown} to the other machine`,
    card: sendCard.of({
      path: tree.top.shown,
      isFolder: true,
      amount,
      chosen: paths.length,
      inside: pathList(paths, RECORDED_PATHS),
    }),
    approval: context.approval(),
    effects: new TreeEffects([], siblingsOf(tree, "read", paths)),
    async run() {
      if (side === "host") requireWithinLimit(lease, amount.bytes);
      const out = input.compress ? compressing(requirePipe(pipe)) : requirePipe(pipe);
      const growth = growthAllowed(side, lease, amount.bytes, false);
      await new Sender({ tree, entries, pipe: out, signal, growth }).run().finally(() => tree.close());
      return { text: `Offered ${describeFiles(amount.files, amount.bytes)}.`, data: {} };
    },
  };
}

/** Why each step that this side never takes is refused, by its path. Of what policy hides, it looks at nothing. */
function screen(
  { call, memory: { told } }: Session,
  scan: Scan,
  tree: Tree,
  steps: readonly Step[],
): Map<string, string> {
  const [{ context, side }, refused] = [call, new Map<string, string>()];
  const inside = steps.filter(([path]) => path !== "");
  for (const [path] of inside) if (!isPlainPath(path)) refused.set(path, UNSEEN.name);
  for (const [folder, names] of byFolder(inside.map(([path]) => path).filter((path) => !refused.has(path)))) {
    const { real } = tree.locate(folder);
    for (const name of [...context.unreadableIn(real, names), ...context.unwritableIn(real, names)])
      refused.set(pathIn(folder, name), UNSEEN.policy);
  }
  const [made, surroundings] = [new Set<string>(), { root: tree.top.real }];
  const objection = ([path, before, after]: Step): string | undefined => {
    const [folder, located] = [parentOf(path), { ...tree.locate(path), mayBeLink: isLink(after) }];
    if (folder !== "" && !made.has(folder) && !isFolder(told.get(folder))) return "its folder is not in step";
    if (isUnseen(before) || isUnseen(after)) return UNSEEN.there;
    if (isUnseen(told.get(path))) return told.get(path).slice(1);
    if (isLink(after) && !context.mayWrite(located)) return UNSEEN.policy;
    if (scan.selection.leavesOut(path, isFolder(isPresent(after) ? after : before)))
      return `${UNSEEN.ignored} on the other side`;
    if (side === "agent" && mayRunByItself(located, surroundings)) return RUNS_BY_ITSELF;
    requireHoldable(tree, [[path, 0, 0, 0]]);
    return undefined;
  };
  for (const step of inside.filter(([path]) => !refused.has(path))) {
    let why;
    try {
      why = objection(step);
    } catch (error) {
      why = messageOf(error);
    }
    if (why !== undefined) refused.set(step[0], why);
    else if (isFolder(step[2])) made.add(step[0]);
  }
  return refused;
}

export async function planArrival(
  input: RoundInput,
  lease: LeaseContext,
  { signal, pipe }: PlanContext,
): Promise<Plan> {
  const { session, steps } = await Session.of(lease, input, signal);
  const [{ side, context: standing }, tree] = [session.call, new Tree(session.at.tree.top)];
  const { dryRun } = session.call.input;
  if (input.dryRun !== dryRun) throw misspoken("asked for another kind of round than its sync has");
  const scan = session.openScan(tree);
  const refused = screen(session, scan, tree, steps);
  tree.close();
  const taken = [...steps.entries()].filter(([, [path]]) => !refused.has(path));
  const pathsOf = (test: (step: Step) => boolean) =>
    taken.filter(([, step]) => test(step)).map(([, [path]]) => path);
  const listOf = (test: (step: Step) => boolean) => pathList(pathsOf(test), RECORDED_PATHS);
  const amount = totalOf(entriesOf(taken.map(([, step]) => step)));
  const single = pathsOf(([path, , after]) => path === "" || isLink(after));
  return {
    summary: `${dryRun ? "Check" : "Make"} ${counted(taken.length, "change")} in ${tree.top.shown}`,
    card: receiveCard.of({
      path: tree.top.shown,
      isFolder: true,
      amount,
      overwrite: true,
      dryRun,
      added: listOf(([, before, after]) => !isFolder(after) && before === ABSENT),
      replaced: listOf(([, before, after]) => !isFolder(after) && before !== ABSENT && after !== ABSENT),
      deleted: listOf(([, , after]) => after === ABSENT),
    }),
    approval: standing.approval(),
    effects: new TreeEffects(
      single.map((path): Effect => ({
        kind: "write",
        path: { ...tree.locate(path), mayBeLink: path !== "" },
      })),
      siblingsOf(
        tree,
        "write",
        pathsOf(([path, , after]) => path !== "" && !isLink(after)),
      ),
    ),
    run: (context) =>
      session.inTurn(async () => {
        const notes = [...refused].map(([path, why]): Note => ["refused", path, why]);
        try {
          if (side === "host") requireWithinLimit(lease, amount.bytes);
          const growth = growthAllowed(side, lease, amount.bytes, false);
          const at = { session, scan, tree, context, growth, pipe: expanding(requirePipe(pipe)), notes };
          await (dryRun ? sendPages(at.pipe, LANE.wanted, []) : new Arrival(at, taken).run());
          return { text: `${counted(taken.length, "change")} in ${tree.top.shown}.`, data: {} };
        } finally {
          tree.close();
          await session.report([...notes, scan.top(), ["round", String(input.round), ""]]);
        }
      }),
  };
}
