import { dirname } from "node:path";
import {
  type CallContext,
  counted,
  defineTool,
  type Effect,
  type LeaseContext,
  type Located,
  look,
  MAX_LISTED,
  pathArgument,
  pathList,
} from "@tool-host/core";
import { fileError } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import {
  explain,
  folderAbove,
  inParent,
  type Move,
  moveTree,
  onlyRespells,
  requireStorable,
  requireWritable,
  requireWritableFolder,
  trees,
  withPathLock,
} from "@tool-host/system";
import * as z from "zod";
import { type Contents, moveCard, type MoveFields } from "./cards.ts";
import { WRITES } from "./common.ts";
import { countOf, inspectTrees } from "./inspect.ts";

const move = z.strictObject({
  from: pathArgument("The file, link or folder"),
  to: pathArgument("Its whole new path, name included"),
});

const input = z.object({
  moves: z.array(move).min(1).max(MAX_LISTED).describe("What to move where"),
  overwrite: z.boolean().optional().describe("Replace files that are in the way. A folder is never replaced"),
});

interface Pair {
  from: Located;
  to: Located;
  /** `to` was typed with a slash at its end. */
  intoFolder: boolean;
}

interface Judged extends Pair {
  source: trees.EntryTree;
  /** Something was at `to`. */
  taken: boolean;
  /** Another move of the list takes that away first. */
  isFreed: boolean;
}

export const moveFiles = defineTool({
  name: "MoveFiles",
  description:
    `Moves or renames up to ${MAX_LISTED} files or folders, with ${trees.MAX_ENTRIES} entries in all, and makes ` +
    "missing folders. The whole list is checked before anything moves.",
  title: { en: "Move files", zh: "移动文件" },
  group: "write",
  queue: WRITES,
  input,
  readOnly: false,
  attempt: ({ moves }, lease) => ({
    effects: moves
      .flatMap(({ from, to }) => [from, to])
      .map((path) => ({ kind: "write", path: lease.locate(path, { follow: false }) })),
  }),
  async plan({ moves, overwrite = false }, lease, { signal }) {
    const pairs = ordered(moves.map((each) => located(lease, each)));
    const [froms, tos] = [pairs.map(({ from }) => from), pairs.map(({ to }) => to)];
    const sources = await trees.scan(froms, true, signal);
    const targets = await trees.scan(tos, false, signal);
    const freed = new Set(froms.map(({ real }) => real));
    const judged = pairs.flatMap((pair, index): Judged[] => {
      const [source, target] = [sources[index], targets[index]];
      return source && target
        ? [{ ...pair, source, taken: !target.problem, isFreed: freed.has(pair.to.real) }]
        : [];
    });
    const list = (sees?: (real: string) => boolean) =>
      judged.map(({ source, to }) => `${trees.describeTree(source, sees)} to ${to.shown}`).join(", ");
    const summary = (sees: (real: string) => boolean) =>
      `Move ${list(sees)}${overwrite ? ", replacing files in the way" : ""}`;
    const below = judged.flatMap(({ source, to }) =>
      effectsOf(trees.entriesBelow(lease.root, source), trees.entriesBelow(lease.root, source, to)),
    );
    const reals = [...froms, ...tos].map(({ real }) => real);
    return {
      summary: summary(() => false),
      card: moveCard.of(cardFields(judged, overwrite)),
      async rehearse(rehearsal) {
        await trees.rehearseRemoval(sources, true, lease.root, rehearsal);
        const replaced: string[] = [];
        for (const each of judged.filter(({ to }) => rehearsal.sees(to)))
          if (await checkDestination(each, overwrite, rehearsal.sees(each.from))) replaced.push(each.to.real);
        // A move to another disk is a copy and a delete.
        const copied = judged.filter(
          ({ from, to }) => look(from.real)?.dev !== look(folderAbove(to.real))?.dev,
        );
        return {
          summary: () => summary(trees.seenBy(rehearsal, lease.root)),
          destroys: [...replaced, ...copied.flatMap(({ source }) => [...source.entries.keys()])],
          async inspect(): Promise<Contents> {
            const { amount, secrets } = await inspectTrees(sources, lease.root, rehearsal.signal);
            return { amount, secrets };
          },
        };
      },
      effects: [...pairs.flatMap(({ from, to }) => effectsOf([from], [to])), ...below],
      run: (context) =>
        withPathLock(reals, context.signal, async () => {
          const ready = await checked(judged, overwrite, lease, context);
          await context.recorder.foresee(ready.flatMap(({ to, replaces }) => (replaces ? [to.real] : [])));
          for (const [done, each] of ready.entries()) {
            await moveTree(lease, each, context).catch((error: unknown) => {
              throw trees.stoppedAt(error, `${each.source.top.shown} or ${each.to.shown}`, done);
            });
          }
          return {
            text: `Moved ${counted(ready.length, "path")}: ${list()}.`,
            data: { count: ready.length },
          };
        }),
    };
  },
});

function located(lease: LeaseContext, { from, to }: z.infer<typeof move>): Pair {
  const pair = { from: trees.locateRemovable(lease, from), to: trees.locateRemovable(lease, to) };
  return { ...pair, intoFolder: /[/\\]$/.test(to) };
}

/** A source counts as read, or a secret could be renamed into a file that anyone may read. */
function effectsOf(sources: Located[], destinations: Located[]): Effect[] {
  return [
    ...sources.map((path, at): Effect => ({ kind: "read", path, movesTo: destinations[at] })),
    ...[...sources, ...destinations].map((path): Effect => ({ kind: "write", path })),
  ];
}

/** Refuses two paths that are the same or one in the other, unless one move frees the place that another takes. */
function requireApart(pairs: Pair[]): void {
  const clash = (one: Located, other: Located) =>
    new ToolHostError(
      "InvalidInput",
      `${one.shown} and ${other.shown} are the same place, or one is in the other. Correct that, or use two calls.`,
    );
  const [sources, destinations] = [new Map<string, Located>(), new Map<string, Located>()];
  for (const { from, to } of pairs) {
    if (from.real === to.real) throw clash(from, to);
    for (const [path, taken] of [
      [from, sources],
      [to, destinations],
    ] as const) {
      const same = taken.get(path.real);
      if (same) throw clash(same, path);
      taken.set(path.real, path);
    }
  }
  for (const path of [...sources.values(), ...destinations.values()]) {
    for (let inner = path.real; dirname(inner) !== inner; inner = dirname(inner)) {
      const outer = sources.get(dirname(inner)) ?? destinations.get(dirname(inner));
      if (outer) throw clash(outer, path);
    }
  }
}

/** The moves with each after the one that frees its destination. */
function ordered(pairs: Pair[]): Pair[] {
  requireApart(pairs);
  const sources = new Set(pairs.map(({ from }) => from.real));
  const byDestination = new Map(pairs.map((pair) => [pair.to.real, pair]));
  const order = pairs.filter(({ to }) => !sources.has(to.real));
  for (const { from } of order) {
    const next = byDestination.get(from.real);
    if (next) order.push(next);
  }
  if (order.length === pairs.length) return order;
  throw new ToolHostError("InvalidInput", "These moves go round in a circle. Move one to a free name first.");
}

/** A move replaces only what was there when it was judged, so this needs no second look. */
function cardFields(judged: Judged[], overwrite: boolean): MoveFields {
  const replaced = judged.filter(({ taken, isFreed }) => overwrite && taken && !isFreed);
  return {
    moves: judged.map(({ from, to, source }) => ({
      path: from.shown,
      isFolder: source.entries.get(from.real),
      to: to.shown,
    })),
    count: judged.length,
    amount: countOf(judged.map(({ source }) => source)),
    replaced: pathList(replaced.map(({ to }) => to.shown)),
  };
}

/** The moves as the disk is now, if every one of them can be made. */
async function checked(judged: Judged[], overwrite: boolean, lease: LeaseContext, context: CallContext) {
  const moves: Move[] = [];
  for (const each of judged) {
    const { from, to } = each;
    const [source = each.source] = await trees.scan([from], true, context.signal);
    try {
      trees.requireJudged(source, each.source);
    } catch (error) {
      throw await explain(error, from, lease.root, context);
    }
    moves.push({ source, to, replaces: await checkDestination(each, overwrite) });
  }
  return moves;
}

/** Resolves to the file that a move would replace. Without `seesSource`, it fails only as it would whatever is moved. */
async function checkDestination(one: Judged, overwrite: boolean, seesSource = true) {
  const { from, to, source, intoFolder, isFreed } = one;
  try {
    requireStorable(to);
    if (intoFolder && seesSource && !source.entries.get(from.real))
      throw new ToolHostError(
        "InvalidInput",
        `${to.shown}/ names a folder. End \`to\` with the file's name.`,
      );
    requireWritableFolder(to.real);
    return isFreed ? undefined : await inTheWay(one, overwrite, seesSource);
  } catch (error) {
    throw fileError(error, to.shown);
  }
}

/** The file that a move would replace, if there is one and it may. */
async function inTheWay({ from, to, taken }: Judged, overwrite: boolean, seesSource: boolean) {
  const there = trees.statsIfThere(to.real);
  const moved = seesSource ? trees.statsIfThere(from.real) : there;
  if (!there || !moved || onlyRespells(from, to, moved, there)) return undefined;
  const exists = (next: string) =>
    new ToolHostError("FileExists", `${to.shown} already exists, so nothing was moved. ${next}`);
  if (there.isDirectory()) throw exists("To move into a folder, end `to` with the new name.");
  if (moved.isDirectory()) throw exists("A folder does not replace a file: delete that first.");
  if (!overwrite) throw exists("Choose another name, or pass `overwrite`.");
  if (!taken) throw trees.changedSinceJudged(to);
  if (there.isFile())
    await inParent(to.real, {}, (folder, name) => requireWritable(folder, name, there, to.shown));
  return there;
}
