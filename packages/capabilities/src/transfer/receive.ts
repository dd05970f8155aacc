import {
  type CallContext,
  defineTool,
  describeFiles,
  grouped,
  type Located,
  pathList,
  type Rehearsal,
  runsByItself,
  TreeEffects,
} from "@tool-host/core";
import { type Output, toFailure, ToolHostError, visible } from "@tool-host/protocol";
import { HashIndex, trees } from "@tool-host/system";
import * as z from "zod";
import { type Arrivals, receiveCard, type ReceiveFields } from "./cards.ts";
import { compare, type Comparison, fetchDigests, lookAll, type Offer, type WantedFile } from "./compare.ts";
import { expanding } from "./compression.ts";
import { readBack, saveHashes, SenderDigests, stopReadingBack } from "./digests.ts";
import {
  COMMON,
  COMMON_INPUT,
  requirePipe,
  requireVersion,
  requireWithinLimit,
  type Side,
  totalOf,
} from "./half.ts";
import { type ListedFolder, Listing, ListingReceiver } from "./listing.ts";
import { requireDistinct, requireHoldable } from "./names.ts";
import { Receiver, type Reception } from "./receiver.ts";
import { Survey } from "./survey.ts";
import { Tree } from "./tree.ts";
import { type Entry, LANE, sendPages } from "./wire.ts";

const MAX_LISTED = 1000;
/** How many new files, and how many replaced ones, history names. */
const RECORDED_PATHS = 100;

/** The half of a transfer that writes. It trusts nothing in the listing, and writes only names that are in it. */
export const receiveHalf = (side: Side) =>
  defineTool({
    ...COMMON,
    name: "Transfer.Receive",
    input: z.object({
      ...COMMON_INPUT,
      overwrite: z.boolean().default(false),
      dryRun: z.boolean().default(false),
    }),
    readOnly: false,
    attempt: ({ path }, lease) => ({
      effects: [{ kind: "write", path: lease.locate(path, { follow: false }) }],
    }),

    async plan({ path, peer, version, checksum, overwrite, dryRun }, lease, { signal, pipe: raw }) {
      if (raw) requireVersion(version);
      stopReadingBack();
      const pipe = raw && expanding(raw);
      const tree = new Tree(lease.locate(path, { follow: false }));
      const hashes = await HashIndex.open(lease, tree.top.real, { rehash: checksum });
      const listings = await ListingReceiver.open(lease, { path, peer });
      const survey = new Survey(tree.top, hashes, signal);
      // With no sender, as in `policy check`, the destination itself is all that is known.
      const listing = pipe
        ? await survey.ahead(listings.last, listings.receive(pipe))
        : new Listing([["", 0, 0, 0]]);
      const { entries } = listing;
      const { files, bytes } = totalOf(entries);
      listing.requireTree();
      if (pipe && entries[0]?.[1] !== null && /[/\\]$/.test(path)) {
        throw new ToolHostError(
          "InvalidInput",
          "The destination ends in a slash, but the source is a file. A path names the exact destination, so add the file's name to it.",
        );
      }
      if (side === "host") requireWithinLimit(lease, bytes);
      const folders = listing.folders(tree);
      // Without overwrite, a file that is there must be read to tell whether it is in the way.
      const present = overwrite
        ? undefined
        : await filesPresent(tree, entries, await survey.identical(listing), signal);
      const offer = pipe && { entries, overwrite, hashes, theirs: new SenderDigests(pipe, listing) };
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
          if (!offer) return {};
          survey.forget();
          const comparison = await rehearse(tree.top, offer, rehearsal, side);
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
        effects: effectsOf(tree.top, folders, present),
        async run(context) {
          const tally = { files: 0, bytes: 0, skipped: 0 };
          try {
            const onStored = (index: number, sha256: string) => listing.setHash(index, sha256);
            const at = { lease, tree, entries, pipe: requirePipe(pipe), context, tally, onStored };
            const known = ifReadable(await survey.identical(listing), tree.top, folders, context);
            // A file that the index knows is on this disk under its very name.
            const others = entries.filter((_, index) => !known[index]);
            requireHoldable(tree, others);
            requireDistinct(lease, tree, others);
            const theirs = offer?.theirs ?? new SenderDigests(at.pipe, listing);
            const comparison = await compare(tree, { entries, overwrite, hashes, theirs }, context, known);
            if (told) requireTold(tree, comparison, told);
            Object.assign(fields, arrivalsOf(comparison, RECORDED_PATHS));
            const output = await receive(at, comparison, dryRun);
            listings.remember(listing);
            const written = dryRun ? [] : comparison.jobs.map(({ entry }) => entry);
            if (written.length > 0) void readBack(tree.top, hashes, listing, written);
            return output;
          } catch (error) {
            const { code, message, detail } = toFailure(tree.errorAt("", error));
            throw new ToolHostError(code, message, { ...detail, ...tally });
          } finally {
            tree.close();
            saveHashes(hashes, listing);
          }
        },
      };
    },
  });

/** 1 for each entry in whose place a file is. */
async function filesPresent(
  tree: Tree,
  entries: readonly Entry[],
  identical: Uint8Array,
  signal: AbortSignal,
) {
  const present = identical.slice();
  try {
    await lookAll(tree, entries, { signal, identical }, ({ index, stats }) => {
      if (stats?.isFile()) present[index] = 1;
    });
  } catch {
    // The same error comes again once the call is permitted, and may be told then.
  } finally {
    tree.close();
  }
  return present;
}

const marked = ({ start, names }: ListedFolder, marks: Uint8Array) =>
  names.filter((_, at) => marks[start + at]);

function effectsOf(top: Located, folders: readonly ListedFolder[], present: Uint8Array | undefined) {
  const kinds = present?.[0] ? (["write", "read"] as const) : (["write"] as const);
  return new TreeEffects(
    kinds.map((kind) => ({ kind, path: top })),
    folders.flatMap((each) => [
      { kind: "write", folder: each.folder, names: each.names },
      { kind: "read", folder: each.folder, names: present ? marked(each, present) : [] },
    ]),
  );
}

/** Unmarks the files that may not be read. To say that one is identical would tell the sender what it holds. */
function ifReadable(
  identical: Uint8Array,
  top: Located,
  folders: readonly ListedFolder[],
  context: CallContext,
) {
  if (identical[0] && !context.mayRead(top.real)) identical[0] = 0;
  for (const each of folders) {
    const names = marked(each, identical);
    for (const name of names.length > 0 ? context.unreadableIn(each.folder.real, names) : [])
      identical[each.start + each.names.indexOf(name)] = 0;
  }
  return identical;
}

/** It has a tree of its own, since the owner's rehearsal may outlast its question. */
async function rehearse(top: Located, offer: Offer, rehearsal: Rehearsal, side: Side): Promise<Comparison> {
  const tree = new Tree(top);
  try {
    requireHoldable(tree, offer.entries);
    if (!rehearsal.isOwners) await fetchDigests(tree, offer, rehearsal, side);
    return await compare(tree, offer, rehearsal);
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
