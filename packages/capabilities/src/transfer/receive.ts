import { defineTool, describeFiles, type Effect, formatBytes, grouped } from "@tool-host/core";
import { type Output, toFailure, ToolHostError, visible } from "@tool-host/protocol";
import { pacer } from "@tool-host/system";
import * as z from "zod";
import { compare, type Comparison, lookAll } from "./compare.ts";
import { expanding } from "./compression.ts";
import { COMMON, requirePipe, type Side } from "./half.ts";
import { requireDistinct, requireHoldable, requireTree } from "./names.ts";
import { Receiver, type Reception } from "./receiver.ts";
import { requireWithinLimit, totalOf } from "./tally.ts";
import { Tree } from "./tree.ts";
import { Entry, LANE, receivePages, sendPages } from "./wire.ts";

const MAX_LISTED = 1000;

/** The half of a transfer that writes. It trusts nothing in the listing, and writes only names that are in it. */
export const receiveHalf = (side: Side) =>
  defineTool({
    ...COMMON,
    name: "Transfer.Receive",
    input: z.object({
      path: z.string().min(1),
      overwrite: z.boolean().default(false),
      dryRun: z.boolean().default(false),
    }),
    readOnly: false,

    async plan({ path, overwrite, dryRun }, lease, { signal, pipe: raw }) {
      const pipe = raw && expanding(raw);
      const tree = new Tree(lease.locate(path, { follow: false }));
      // With no sender, as in `policy check`, the destination itself is all that is known.
      const entries: Entry[] = pipe ? await receivePages(pipe, LANE.listing, Entry) : [["", 0, 0, 0]];
      const { files, bytes } = totalOf(entries);
      requireTree(entries);
      if (pipe && entries[0]?.[1] !== null && /[/\\]$/.test(path)) {
        throw new ToolHostError(
          "InvalidInput",
          "The destination ends in a slash, but the source is a file. A path names the exact destination, so add the file's name to it.",
        );
      }
      if (side === "host") requireWithinLimit(lease, bytes);
      // Without overwrite, a file that is there must be read to tell whether it is in the way.
      const present = overwrite ? new Set<number>() : await filesPresent(tree, entries, signal);
      return {
        summary: {
          code: "receive-files",
          fields: { path: tree.top.shown, files, bytes, overwrite, dryRun },
          en: `${dryRun ? "Check, without writing, a copy of" : "Receive"} ${describeFiles(files, bytes)} at ${destination(tree)}${overwrite ? ", replacing what differs" : ""}`,
          zh: `${dryRun ? "检查（不写入）" : "接收"} ${grouped(files)} 个文件（${formatBytes(bytes)}），位置：${tree.top.shown}${overwrite ? "，并替换内容不同的文件" : ""}`,
        },
        effects: {
          *[Symbol.iterator](): Iterator<Effect> {
            for (const [index, [below]] of entries.entries()) {
              yield { kind: "write", path: tree.locate(below) };
              if (present.has(index)) yield { kind: "read", path: tree.locate(below) };
            }
          },
        },
        async run(context) {
          const tally = { files: 0, bytes: 0, skipped: 0 };
          try {
            return await receive(
              { lease, tree, entries, pipe: requirePipe(pipe), context, tally },
              overwrite,
              dryRun,
            );
          } catch (error) {
            const { code, message, detail } = toFailure(tree.errorAt("", error));
            throw new ToolHostError(code, message, { ...detail, ...tally });
          } finally {
            tree.close();
          }
        },
      };
    },
  });

async function filesPresent(
  tree: Tree,
  entries: readonly Entry[],
  signal: AbortSignal,
): Promise<Set<number>> {
  const [present, pace] = [new Set<number>(), pacer(signal)];
  try {
    for (const [index, , stats] of lookAll(tree, entries)) {
      if (stats?.isFile()) present.add(index);
      await pace();
    }
  } catch {
    // The same error comes again once the call is permitted, and may be told then.
  } finally {
    tree.close();
  }
  return present;
}

async function receive(at: Reception, overwrite: boolean, dryRun: boolean): Promise<Output> {
  const { lease, tree, entries, pipe, context, tally } = at;
  requireHoldable(tree, entries);
  requireDistinct(lease, tree, entries);
  const comparison = await compare(tree, entries, overwrite, pipe, context);
  tally.skipped = comparison.skipped;
  if (dryRun) {
    await sendPages(pipe, LANE.wanted, []);
    return rehearsal(at, comparison);
  }
  const sentBytes = await new Receiver(at).run(comparison);
  return {
    text: `Copied ${describeFiles(tally.files, tally.bytes)} to ${destination(tree)}.${skippedNote(tally.skipped)}`,
    data: { ...tally, sentBytes },
  };
}

const destination = ({ top }: Tree) => (top.shown === "." ? "the workspace" : top.shown);

const skippedNote = (skipped: number) => (skipped > 0 ? ` Identical and skipped: ${grouped(skipped)}.` : "");

function rehearsal({ tree, entries }: Reception, { jobs, skipped }: Comparison): Output {
  const { files, bytes } = totalOf(jobs.flatMap(({ index }) => entries.slice(index, index + 1)));
  const changes = jobs.slice(0, MAX_LISTED).map(({ index, replaces }) => ({
    path: tree.shown(entries[index]?.[0] ?? ""),
    action: replaces ? "replace" : "create",
  }));
  const lines = [
    ...changes.map(({ action, path }) => `${action} ${visible(path)}`),
    ...(files > changes.length ? [`and ${grouped(files - changes.length)} more`] : []),
    `Would copy ${describeFiles(files, bytes)} to ${destination(tree)}.${skippedNote(skipped)}`,
  ];
  return { text: lines.join("\n"), data: { files, bytes, skipped, dryRun: true, changes } };
}
