import { join } from "node:path";
import {
  type CallContext,
  defineTool,
  describeFiles,
  type Effect,
  type LeaseContext,
  type Located,
  pathList,
  type Rehearsal,
  runsByItself,
  TreeEffects,
} from "@tool-host/core";
import { type Output, type Pipe, toFailure, ToolHostError } from "@tool-host/protocol";
import { HashIndex, trees } from "@tool-host/system";
import * as z from "zod";
import { type Arrivals, receiveCard, type ReceiveFields } from "./cards.ts";
import {
  compare,
  type Comparison,
  fetchDigests,
  lookAll,
  type Offer,
  type WantedFile,
  withLinks,
} from "./compare.ts";
import { expanding } from "./compression.ts";
import { readBack, saveHashes, SenderDigests, stopReadingBack } from "./digests.ts";
import { sourcesChanged } from "./errors.ts";
import { Extras } from "./extras.ts";
import {
  COMMON,
  COMMON_INPUT,
  growthAllowed,
  requirePipe,
  requireVersion,
  requireWithinLimit,
  type Side,
  totalOf,
  RECORDED_PATHS,
} from "./half.ts";
import { Link, staysInside } from "./links.ts";
import { type ListedFolder, Listing, ListingReceiver } from "./listing.ts";
import { isPlain, requireDistinct, requireHoldable, requireTree } from "./names.ts";
import { Receiver, type Reception } from "./receiver.ts";
import { copiedResult, destinationOf, dryRunResult, type Outline } from "./results.ts";
import { Selection } from "./selection.ts";
import { Survey } from "./survey.ts";
import { Tree } from "./tree.ts";
import { type Entry, LANE, receivePages, sendPages } from "./wire.ts";

const ReceiveInput = z.object({
  ...COMMON_INPUT,
  overwrite: z.boolean().default(false),
  dryRun: z.boolean().default(false),
  /** What the source is called, if it is a file and `path` a folder to put it in. */
  name: z.string().max(1024).optional(),
});

async function destinationAt(lease: LeaseContext, path: string, rehash: boolean, signal: AbortSignal) {
  const tree = new Tree(lease.locate(path, { follow: false }));
  const hashes = await HashIndex.open(lease, tree.top.real, { rehash });
  return { tree, hashes, survey: new Survey(tree.top, hashes, signal) };
}

/** Takes what the sender has. With none, as in `policy check`, the destination itself is all that is known. */
async function hearOffer(
  input: z.infer<typeof ReceiveInput>,
  lease: LeaseContext,
  pipe: Pipe | undefined,
  signal: AbortSignal,
) {
  const { path, peer, checksum, name } = input;
  const listings = await ListingReceiver.open(lease, { path, peer });
  let at = await destinationAt(lease, path, checksum, signal);
  const listing = pipe
    ? await at.survey.ahead(listings.last, listings.receive(pipe))
    : new Listing([["", 0, 0, 0]]);
  listing.requireTree();
  if (pipe && listing.entries[0]?.[1] !== null && name !== undefined) {
    if (!isPlain(name))
      throw new ToolHostError("NameRefused", "The source's name cannot be stored. Name the copy.");
    at = await destinationAt(lease, join(path, name), checksum, signal);
  }
  const [links, skippedLinks] = [new Map<string, string>(), [] as string[]];
  const listed = pipe && input.links ? await receivePages(pipe, LANE.links, Link) : [];
  if (listed.length > 0) requireTree([...listing.entries, ...listed.map(([each]): Entry => [each, 0, 0, 0])]);
  for (const [each, target] of listed) {
    if (target !== null && staysInside(each, target)) links.set(each, target);
    else skippedLinks.push(each);
  }
  return { ...at, listings, listing, links, skippedLinks };
}

/** The half of a transfer that writes. It trusts nothing in the listing, and writes only names that are in it. */
export const receiveHalf = (side: Side) =>
  defineTool({
    ...COMMON,
    name: "Transfer.Receive",
    input: ReceiveInput,
    readOnly: false,
    attempt: ({ path }, lease) => ({
      effects: [{ kind: "write", path: lease.locate(path, { follow: false }) }],
    }),

    async plan(input, lease, planning) {
      const [{ overwrite, dryRun }, { signal }] = [input, planning];
      if (planning.pipe) requireVersion(input.version);
      stopReadingBack();
      const pipe = planning.pipe && expanding(planning.pipe);
      const { tree, hashes, survey, listings, listing, links, skippedLinks } = await hearOffer(
        input,
        lease,
        pipe,
        signal,
      );
      const { entries } = listing;
      const { files, bytes } = totalOf(entries);
      if (side === "host") requireWithinLimit(lease, bytes);
      const folders = listing.folders(tree);
      // Without overwrite, a file that is there must be read to tell whether it is in the way.
      const present = overwrite
        ? undefined
        : await filesPresent(tree, entries, await survey.identical(listing), signal);
      const extras = input.delete
        ? await Extras.find(tree, { entries, links }, new Selection(tree, input), planning)
        : undefined;
      const doomed = () => extras?.doomed.map(({ path }) => path) ?? [];
      const cleared = extras?.cleared ?? new Set<string>();
      const offer = pipe && {
        entries,
        links,
        cleared,
        overwrite,
        hashes,
        theirs: new SenderDigests(pipe, listing),
      };
      const fields: ReceiveFields = {
        path: tree.top.shown,
        isFolder: entries[0]?.[1] === null,
        amount: { files, bytes },
        overwrite,
        dryRun,
        deleted: extras && pathList(doomed()),
      };
      const single: Effect[] = [
        ...[...links.keys()].map(
          (path) => ({ kind: "write", path: { ...tree.locate(path), mayBeLink: true } }) as const,
        ),
        ...(extras ? [{ kind: "read", path: tree.top } as const, ...extras.effects] : []),
      ];
      /** The files that the owner's card has said may be replaced, if it has been shown. */
      let told: Set<number> | undefined;
      let wasAsked = false;
      return {
        summary: `${dryRun ? "Check, without writing, a copy of" : "Receive"} ${describeFiles(files, bytes)} at ${destinationOf(tree)}${overwrite ? ", replacing what differs" : ""}${extras ? ", and deleting what the source lacks" : ""}`,
        card: receiveCard.of(fields),
        async rehearse(rehearsal) {
          wasAsked = true;
          if (!offer) return {};
          survey.forget();
          const comparison = await rehearse(tree.top, offer, rehearsal, side);
          if (dryRun) return {};
          const { jobs, uncompared } = comparison;
          const atRisk = [...jobs.filter(({ replaces }) => replaces), ...(overwrite ? uncompared : [])];
          return {
            destroys: [...pathsOf(atRisk), ...doomed()].map((path) => tree.locate(path).real),
            inspect(): Arrivals {
              told = new Set(atRisk.map(({ index }) => index));
              const selfRunning = [...pathsOf(jobs), ...links.keys()].filter((path) =>
                runsByItself(tree.locate(path).real),
              );
              return { ...arrivalsOf(comparison), selfRunning: pathList(selfRunning) };
            },
          };
        },
        effects: effectsOf(tree.top, folders, present, single),
        async run(context) {
          const tally = { files: 0, bytes: 0, skipped: 0 };
          try {
            const onStored = ({ index }: WantedFile, sha256: string) => listing.setHash(index, sha256);
            const growth = growthAllowed(side, lease, bytes, wasAsked);
            const at = { lease, tree, pipe: requirePipe(pipe), context, tally, growth, onStored };
            const known = ifReadable(await survey.identical(listing), tree.top, folders, context);
            // A file that the index knows is on this disk under its very name.
            const others = withLinks({ entries, links }).filter((_, index) => !known[index]);
            requireHoldable(tree, others);
            requireDistinct(lease, tree, others);
            const theirs = offer?.theirs ?? new SenderDigests(at.pipe, listing);
            const comparison = await compare(
              tree,
              { entries, links, cleared, overwrite, hashes, theirs },
              context,
              known,
            );
            if (told) requireTold(tree, comparison, told);
            await extras?.confirm(at.pipe);
            Object.assign(
              fields,
              arrivalsOf(comparison, RECORDED_PATHS),
              extras && { deleted: pathList(doomed(), RECORDED_PATHS) },
            );
            const output = await receive(at, { ...comparison, skippedLinks, extras }, dryRun);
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

function effectsOf(
  top: Located,
  folders: readonly ListedFolder[],
  present: Uint8Array | undefined,
  single: Effect[],
) {
  const kinds = present?.[0] ? (["write", "read"] as const) : (["write"] as const);
  return new TreeEffects(
    [...kinds.map((kind) => ({ kind, path: top })), ...single],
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
    requireHoldable(tree, withLinks(offer));
    if (!rehearsal.isOwners) await fetchDigests(tree, offer, rehearsal, side);
    return await compare(tree, offer, rehearsal);
  } catch (error) {
    throw tree.errorAt("", error);
  } finally {
    tree.close();
  }
}

const pathsOf = (jobs: readonly WantedFile[]) => jobs.map(({ entry: [path] }) => path);

function arrivalsOf({ jobs, links, uncompared, skipped }: Comparison, most?: number): Arrivals {
  const all = [...jobs.map(({ entry: [path], replaces }) => ({ path, replaces })), ...links];
  return {
    added: pathList(
      all.filter(({ replaces }) => !replaces).map(({ path }) => path),
      most,
    ),
    replaced: pathList(
      all.filter(({ replaces }) => replaces).map(({ path }) => path),
      most,
    ),
    uncompared: uncompared.length > 0 ? pathList(pathsOf(uncompared), most) : undefined,
    identical: skipped,
  };
}

/** A yes to a card that names the files to be replaced is no yes to any other. */
function requireTold(tree: Tree, { jobs }: Comparison, told: ReadonlySet<number>): void {
  const other = jobs.find(({ index, replaces }) => replaces && !told.has(index));
  if (other) throw trees.changedSinceJudged(tree.locate(other.entry[0]));
}

async function receive(at: Reception, outline: Outline, dryRun: boolean): Promise<Output> {
  const [{ tree, pipe, tally, context }, { extras }] = [at, outline];
  tally.skipped = outline.skipped;
  if (dryRun) {
    await sendPages(pipe, LANE.wanted, []);
    return dryRunResult(tree, outline);
  }
  if (extras) await context.recorder.foresee(extras.doomed.map(({ path }) => tree.locate(path).real));
  await extras?.remove(({ isInTheWay }) => isInTheWay, context);
  const receiver = new Receiver(at);
  const sentBytes = await receiver.run(outline);
  if (receiver.unsteady.length > 0) throw sourcesChanged(receiver.unsteady.map((path) => tree.shown(path)));
  // Only now, since a file that was renamed has its only copy here until then.
  await extras?.remove(({ isInTheWay }) => !isInTheWay, context);
  return copiedResult(tree, outline, { ...tally, sentBytes });
}
