import {
  defineTool,
  describeFiles,
  type Effect,
  grouped,
  type Located,
  pathList,
  type Rehearsal,
  runsByItself,
} from "@tool-host/core";
import { type Output, toFailure, ToolHostError, visible } from "@tool-host/protocol";
import { pacer, trees } from "@tool-host/system";
import * as z from "zod";
import { type Arrivals, receiveCard, type ReceiveFields } from "./cards.ts";
import { compare, type Comparison, fetchDigests, lookAll, type WantedFile } from "./compare.ts";
import { expanding } from "./compression.ts";
import { SenderDigests } from "./digests.ts";
import { COMMON, requirePipe, requireWithinLimit, type Side, totalOf } from "./half.ts";
import { requireDistinct, requireHoldable, requireTree } from "./names.ts";
import { Receiver, type Reception } from "./receiver.ts";
import { Tree } from "./tree.ts";
import {
  Entry,
  LANE,
  receivePages,
  sendPages,
} from "./wire.ts";

const MAX_LISTED = 1000;
/** How many new files, and how many replaced ones, history names. */
const RECORDED_PATHS = 100;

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
    attempt: ({ path }, lease) => ({
      effects: [{ kind: "write", path: lease.locate(path, { follow: false }) }],
    }),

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
      const theirs = pipe && new SenderDigests(pipe);
      const fields: ReceiveFields = {
        path: tree.top.shown,
        isFolder: entries[0]?.[1] === null,
        amount: { files, bytes },
        overwrite,
        dryRun,
      };
      /** The files that the owner's card has said may be replaced, if it has been shown. */
      let told: Set<number> | undefined;
      return {
        summary: `${dryRun ? "Check, without writing, a copy of" : "Receive"} ${describeFiles(files, bytes)} at ${destination(tree)}${overwrite ? ", replacing what differs" : ""}`,
        card: receiveCard.of(fields),
        async rehearse(rehearsal) {
          if (!theirs) return {};
          const comparison = await rehearse({ top: tree.top, entries, overwrite, theirs, side }, rehearsal);
          if (dryRun) return {};
          const { jobs, uncompared } = comparison;
          const atRisk = [...jobs.filter(({ replaces }) => replaces), ...(overwrite ? uncompared : [])];
          return {
            destroys: atRisk.map(({ entry: [path] }) => tree.locate(path).real),
            inspect(): Arrivals {
              told = new Set(atRisk.map(({ index }) => index));
              const selfRunning = jobs.filter(({ entry: [path] }) => runsByItself(tree.locate(path).real));
              return { ...arrivalsOf(comparison), selfRunning: pathList(pathsOf(selfRunning)) };
            },
          };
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
            const at = { lease, tree, entries, pipe: requirePipe(pipe), context, tally };
            requireHoldable(tree, entries);
            requireDistinct(lease, tree, entries);
            const comparison = await compare(
              tree,
              entries,
              overwrite,
              theirs ?? new SenderDigests(at.pipe),
              context,
            );
            if (told) requireTold(tree, comparison, told);
            Object.assign(fields, arrivalsOf(comparison, RECORDED_PATHS));
            return await receive(at, comparison, dryRun);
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

async function filesPresent(tree: Tree, entries: readonly Entry[], signal: AbortSignal) {
  const [present, pace] = [new Set<number>(), pacer(signal)];
  try {
    for (const { index, stats } of lookAll(tree, entries)) {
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

interface Offer {
  top: Located;
  entries: readonly Entry[];
  overwrite: boolean;
  theirs: SenderDigests;
  side: Side;
}

/** It has a tree of its own, since the owner's rehearsal may outlast its question. */
async function rehearse(
  { top, entries, overwrite, theirs, side }: Offer,
  rehearsal: Rehearsal,
): Promise<Comparison> {
  const tree = new Tree(top);
  try {
    requireHoldable(tree, entries);
    if (!rehearsal.isOwners) await fetchDigests(tree, entries, theirs, rehearsal, side);
    return await compare(tree, entries, overwrite, theirs, rehearsal);
  } catch (error) {
    throw tree.errorAt("", error);
  } finally {
    tree.close();
  }
}

const pathsOf = (jobs: readonly WantedFile[]) => jobs.map(({ entry: [path] }) => path);

function arrivalsOf({ jobs, uncompared, skipped }: Comparison, most?: number): Arrivals {
  return {
    added: pathList(pathsOf(jobs.filter(({ replaces }) => !replaces)), most),
    replaced: pathList(pathsOf(jobs.filter(({ replaces }) => replaces)), most),
    uncompared: uncompared.length > 0 ? pathList(pathsOf(uncompared), most) : undefined,
    identical: skipped,
  };
}

/** A yes to a card that names the files to be replaced is no yes to any other. */
function requireTold(tree: Tree, { jobs }: Comparison, told: ReadonlySet<number>): void {
  const other = jobs.find(({ index, replaces }) => replaces && !told.has(index));
  if (other) throw trees.changedSinceJudged(tree.locate(other.entry[0]));
}

async function receive(at: Reception, comparison: Comparison, dryRun: boolean): Promise<Output> {
  const { tree, pipe, tally } = at;
  tally.skipped = comparison.skipped;
  if (dryRun) {
    await sendPages(pipe, LANE.wanted, []);
    return dryRunResult(tree, comparison);
  }
  const sentBytes = await new Receiver(at).run(comparison);
  return {
    text: `Copied ${describeFiles(tally.files, tally.bytes)} to ${destination(tree)}.${skippedNote(tally.skipped)}`,
    data: { ...tally, sentBytes },
  };
}

const destination = ({ top }: Tree) => (top.shown === "." ? "the workspace" : top.shown);

const skippedNote = (skipped: number) => (skipped > 0 ? ` Identical and skipped: ${grouped(skipped)}.` : "");

function dryRunResult(tree: Tree, { jobs, skipped }: Comparison): Output {
  const { files, bytes } = totalOf(jobs.map(({ entry }) => entry));
  const changes = jobs.slice(0, MAX_LISTED).map(({ entry: [path], replaces }) => ({
    path: tree.shown(path),
    action: replaces ? "replace" : "create",
  }));
  const lines = [
    ...changes.map(({ action, path }) => `${action} ${visible(path)}`),
    ...(files > changes.length ? [`and ${grouped(files - changes.length)} more`] : []),
    `Would copy ${describeFiles(files, bytes)} to ${destination(tree)}.${skippedNote(skipped)}`,
  ];
  return { text: lines.join("\n"), data: { files, bytes, skipped, dryRun: true, changes } };
}
