import { join } from "node:path";
import { counted, defineTool, MAX_LISTED, pathArgument } from "@tool-host/core";
import { fileError } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import { explain, listPinned, removeTree, trees, withPathLock } from "@tool-host/system";
import * as z from "zod";
import { deleteCard } from "./cards.ts";
import { WRITES } from "./common.ts";
import { countOf, inspectTrees } from "./inspect.ts";

const input = z.object({
  paths: z
    .array(pathArgument("A file, link or folder"))
    .min(1)
    .max(MAX_LISTED)
    .describe("What to delete. No globs"),
  recursive: z
    .boolean()
    .optional()
    .describe("Also delete folders that are not empty, with all that is in them"),
});

export const deleteFiles = defineTool({
  name: "DeleteFiles",
  description:
    `Deletes up to ${MAX_LISTED} files or folders, with ${trees.MAX_ENTRIES} entries in all. The whole list is ` +
    "checked before anything is deleted. A link is deleted itself, never what it leads to.",
  title: { en: "Delete files", zh: "删除文件" },
  group: "write",
  queue: WRITES,
  input,
  readOnly: false,
  attempt: ({ paths }, lease) => ({
    effects: paths.map((path) => ({ kind: "write", path: lease.locate(path, { follow: false }) })),
  }),
  async plan({ paths, recursive = false }, lease, { signal }) {
    const located = paths.map((path) => trees.locateRemovable(lease, path));
    // Longest first, so that a folder comes after what is listed in it.
    const named = [...new Map(located.map((path) => [path.real, path])).values()].sort(
      (a, b) => b.real.length - a.real.length,
    );
    const judged = await trees.scan(named, recursive, signal);
    const doomed = [...located, ...judged.flatMap((tree) => trees.entriesBelow(lease.root, tree))];
    const reals = new Set(named.map(({ real }) => real));
    const list = (sees?: (real: string) => boolean) =>
      judged
        .map((tree) => trees.describeTree(tree, sees))
        .sort()
        .join(", ");
    const tops = judged.map(({ top, entries }) => ({ path: top.shown, isFolder: entries.get(top.real) }));
    return {
      summary: `Delete ${list(() => false)}`,
      card: deleteCard.of({ paths: tops, count: tops.length, amount: countOf(judged) }),
      async rehearse(rehearsal) {
        await trees.rehearseRemoval(judged, recursive, lease.root, rehearsal);
        const sees = trees.seenBy(rehearsal, lease.root);
        for (const tree of judged)
          if (!recursive && rehearsal.sees(tree.top))
            await requireEmptied(tree, reals, sees).catch((error: unknown) => {
              throw fileError(error, tree.top.shown);
            });
        return {
          summary: () => `Delete ${list(sees)}`,
          destroys: judged.flatMap(({ entries }) => [...entries.keys()]),
          inspect: () => inspectTrees(judged, lease.root, rehearsal.signal),
        };
      },
      effects: doomed.map((path) => ({ kind: "write", path: { ...path, isDoomed: true } })),
      run: (context) =>
        withPathLock([...reals], context.signal, async () => {
          const found = await trees.scan(named, recursive, context.signal);
          for (const [index, tree] of found.entries()) {
            try {
              trees.requireJudged(tree, judged[index]);
              if (!recursive) await requireEmptied(tree, reals);
            } catch (error) {
              throw await explain(error, tree.top, lease.root, context);
            }
          }
          await context.recorder.foresee(found.flatMap(({ entries }) => [...entries.keys()]));
          for (const [done, tree] of found.entries()) {
            await removeTree(tree, context).catch((error: unknown) => {
              throw trees.stoppedAt(error, tree.top.shown, done);
            });
          }
          return {
            text: `Deleted ${counted(found.length, "path")}: ${list()}.`,
            data: { count: found.length },
          };
        }),
    };
  },
});

/** Without `recursive`, a folder goes only if all that is in it is listed too. */
async function requireEmptied(
  { top, entries }: trees.EntryTree,
  listed: ReadonlySet<string>,
  sees: (real: string) => boolean = () => true,
): Promise<void> {
  const inside = entries.get(top.real) ? await listPinned(top.real) : [];
  if (inside.map(({ name }) => join(top.real, name)).every((real) => listed.has(real) || !sees(real))) return;
  throw new ToolHostError(
    "InvalidInput",
    `${top.shown} is a folder that is not empty, so nothing was deleted. Pass \`recursive\` to delete all in it.`,
  ).explained({
    en: "The folder is not empty, and the assistant did not ask to delete what is in it.",
    zh: "文件夹不是空的，而助手没有要求删除其中的内容。",
  });
}
