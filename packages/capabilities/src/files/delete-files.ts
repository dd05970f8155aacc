import { join } from "node:path";
import { counted, defineTool, type Language, MAX_LISTED, pathArgument } from "@tool-host/core";
import { ToolHostError } from "@tool-host/protocol";
import { explain, listPinned, removeTree, trees, withPathLock } from "@tool-host/system";
import * as z from "zod";
import { WRITES } from "./common.ts";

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
  label: {
    wish: { en: "wants to delete files", zh: "想删除文件" },
    activity: { en: "Delete files", zh: "删除文件" },
  },
  group: "write",
  queue: WRITES,
  input,
  readOnly: false,
  async plan({ paths, recursive = false }, lease, { signal }) {
    const located = paths.map((path) => trees.locateRemovable(lease, path));
    // Longest first, so that a folder comes after what is listed in it.
    const named = [...new Map(located.map((path) => [path.real, path])).values()].sort(
      (a, b) => b.real.length - a.real.length,
    );
    const judged = await trees.scan(named, recursive, signal);
    const doomed = [...located, ...judged.flatMap((tree) => trees.entriesBelow(lease.root, tree))];
    const list = (language: Language) =>
      judged
        .map((tree) => trees.describeTree(tree)[language])
        .sort()
        .join(", ");
    const reals = new Set(named.map(({ real }) => real));
    return {
      summary: {
        code: "delete-files",
        fields: { paths: judged.map(({ top }) => top.shown) },
        en: `Delete ${list("en")}`,
        zh: `删除 ${list("zh")}`,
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
            text: `Deleted ${counted(found.length, "path")}: ${list("en")}.`,
            data: { count: found.length },
          };
        }),
    };
  },
});

/** Without `recursive`, a folder goes only if all that is in it is listed too. */
async function requireEmptied({ top, entries }: trees.EntryTree, listed: ReadonlySet<string>): Promise<void> {
  const inside = entries.get(top.real) ? await listPinned(top.real) : [];
  if (inside.every(({ name }) => listed.has(join(top.real, name)))) return;
  throw new ToolHostError(
    "InvalidInput",
    `${top.shown} is a folder that is not empty, so nothing was deleted. Pass \`recursive\` to delete all in it.`,
  );
}
