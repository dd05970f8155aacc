import {
  type CallContext,
  counted,
  defineTool,
  type Effect,
  type LeaseContext,
  type Located,
  MAX_LISTED,
  pathArgument,
} from "@tool-host/core";
import { fileError } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import {
  explain,
  inParent,
  type Move,
  moveTree,
  onlyRespells,
  overlap,
  requireStorable,
  requireWritable,
  trees,
  withPathLock,
} from "@tool-host/system";
import * as z from "zod";
import { WRITES } from "./common.ts";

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
}

export const moveFiles = defineTool({
  name: "MoveFiles",
  description:
    `Moves or renames up to ${MAX_LISTED} files or folders, with ${trees.MAX_ENTRIES} entries in all, and makes ` +
    "missing folders. The whole list is checked before anything moves.",
  label: {
    wish: { en: "wants to move files", zh: "想移动文件" },
    activity: { en: "Move files", zh: "移动文件" },
  },
  group: "write",
  queue: WRITES,
  input,
  readOnly: false,
  async plan({ moves, overwrite = false }, lease, { signal }) {
    const pairs = ordered(moves.map((each) => located(lease, each)));
    const [froms, tos] = [pairs.map(({ from }) => from), pairs.map(({ to }) => to)];
    const sources = await trees.scan(froms, true, signal);
    const targets = await trees.scan(tos, false, signal);
    const judged = pairs.flatMap((pair, index): Judged[] => {
      const [source, target] = [sources[index], targets[index]];
      return source && target ? [{ ...pair, source, taken: !target.problem }] : [];
    });
    const list = judged.map(({ source, to }) => `${trees.describeTree(source).en} to ${to.shown}`).join(", ");
    const inChinese = judged
      .map(({ source, to }) => `${trees.describeTree(source).zh} 到 ${to.shown}`)
      .join("，");
    const below = judged.flatMap(({ source, to }) =>
      effectsOf(trees.entriesBelow(lease.root, source), trees.entriesBelow(lease.root, source, to)),
    );
    const reals = [...froms, ...tos].map(({ real }) => real);
    return {
      summary: {
        code: "move-files",
        fields: { moves: judged.map(({ source, to }) => [source.top.shown, to.shown]), overwrite },
        en: `Move ${list}${overwrite ? ", replacing files in the way" : ""}`,
        zh: `移动 ${inChinese}${overwrite ? "，并替换已有的文件" : ""}`,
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
          return { text: `Moved ${counted(ready.length, "path")}: ${list}.`, data: { count: ready.length } };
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

/** The moves with each after the one that frees its destination. Any other overlap is refused. */
function ordered(pairs: Pair[]): Pair[] {
  const clash = (one: Located, other: Located) =>
    new ToolHostError(
      "InvalidInput",
      `${one.shown} and ${other.shown} are the same place, or one is in the other. Correct that, or use two calls.`,
    );
  for (const one of pairs) {
    for (const other of pairs) {
      const frees = one !== other && one.to.real === other.from.real;
      if (!frees && overlap(one.to.real, other.from.real)) throw clash(other.from, one.to);
      for (const end of one === other ? [] : (["from", "to"] as const))
        if (overlap(one[end].real, other[end].real)) throw clash(one[end], other[end]);
    }
  }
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

/** The moves as the disk is now, if every one of them can be made. */
async function checked(judged: Judged[], overwrite: boolean, lease: LeaseContext, context: CallContext) {
  const freed = new Set(judged.map(({ from }) => from.real));
  const moves: Move[] = [];
  for (const each of judged) {
    const { from, to } = each;
    const [source = each.source] = await trees.scan([from], true, context.signal);
    try {
      trees.requireJudged(source, each.source);
    } catch (error) {
      throw await explain(error, from, lease.root, context);
    }
    try {
      requireStorable(to);
      if (each.intoFolder && !source.entries.get(from.real))
        throw new ToolHostError(
          "InvalidInput",
          `${to.shown}/ names a folder. End \`to\` with the file's name.`,
        );
      moves.push({ source, to, replaces: freed.has(to.real) ? undefined : await inTheWay(each, overwrite) });
    } catch (error) {
      throw fileError(error, to.shown);
    }
  }
  return moves;
}

/** The file that a move would replace, if there is one and it may. */
async function inTheWay({ from, to, taken }: Judged, overwrite: boolean) {
  const [moved, there] = [trees.statsIfThere(from.real), trees.statsIfThere(to.real)];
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
