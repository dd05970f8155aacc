import { constants, type Stats } from "node:fs";
import { grouped, type ReadContext, type Rehearsal, timeLimited } from "@tool-host/core";
import { ToolHostError } from "@tool-host/protocol";
import { type HashIndex, pacer, requireWritable, type Seen } from "@tool-host/system";
import { reusableBytes } from "./blocks.ts";
import { FILE_WEIGHT, hashFile, type SenderDigests } from "./digests.ts";
import { someOf } from "./errors.ts";
import type { Side } from "./half.ts";
import { targetInside, type WantedLink } from "./links.ts";
import { foldersAbove, foldersWithOddNames, parentOf, spellingChecker, twinChecker } from "./names.ts";
import type { Tree } from "./tree.ts";
import { DIGEST_BYTES, type Entry } from "./wire.ts";

export interface WantedFile {
  /** Its place in the listing. */
  index: number;
  entry: Entry;
  replaces?: Seen;
  /** How many bytes of the file that it replaces may be reused. */
  reusable: number;
}

export type Comparison = Awaited<ReturnType<typeof compare>>;

/** The most that is hashed for the sake of a question. */
const MAX_REHEARSED_BYTES = 2 ** 30;
/** The owner's card waits no longer than this for hashes. */
const CARD_HASHING_MS = 1500;

/** What is compared. */
export interface Offer {
  entries: readonly Entry[];
  /** The text of each link, by its path. */
  links: ReadonlyMap<string, string>;
  /** The paths at which nothing will be left of what is there now. */
  cleared: ReadonlySet<string>;
  overwrite: boolean;
  theirs: SenderDigests;
  hashes: HashIndex;
}

/** With each link as an empty file, for the checks of its name. */
export const withLinks = ({ entries, links }: Pick<Offer, "entries" | "links">): readonly Entry[] =>
  links.size === 0 ? entries : [...entries, ...[...links.keys()].map((path): Entry => [path, 0, 0, 0])];

interface Sight extends Partial<Pick<Offer, "cleared">> {
  signal: AbortSignal;
  sees?: Rehearsal["sees"];
  identical?: Uint8Array;
}

interface Look {
  index: number;
  entry: Entry;
  stats: Stats | undefined;
  isHidden: boolean;
  /** The folder that it would go into is not there. */
  isInNewFolder: boolean;
}

/** How many entries that need no look at the disk are taken between two looks at the clock. */
const STEPS = 64;

/**
 * Visits each entry with what is in its place, but for those that are `identical`. Nothing is looked for below what is
 * not a folder, nor at or below what `sees` does not.
 */
export async function lookAll(
  tree: Tree,
  entries: readonly Entry[],
  { signal, sees, identical, cleared }: Sight,
  visit: (look: Look) => void | Promise<void>,
): Promise<void> {
  const [folders, hidden, pace] = [new Set<string>(), new Set<string>(), pacer(signal)];
  for (let index = 0, steps = 0; index < entries.length; index++) {
    const entry = entries[index];
    if (!entry || identical?.[index]) continue;
    const [path, parent] = [entry[0], parentOf(entry[0])];
    const isHidden = sees !== undefined && (hidden.has(parent) || !sees(tree.locate(path)));
    if (isHidden) hidden.add(path);
    const isInNewFolder = path !== "" && !folders.has(parent);
    const stats = isHidden || isInNewFolder || cleared?.has(path) ? undefined : tree.look(path);
    if (stats?.isDirectory()) folders.add(path);
    const visiting = visit({ index, entry, stats, isHidden, isInNewFolder });
    if (visiting) await visiting;
    if (!isInNewFolder || steps++ % STEPS === 0) await pace();
  }
}

/**
 * Gets the sender's digests before a question, so that it can say which files differ. The sender learns which were asked
 * for. So of the files that it may not know about, all are asked for, whatever is in their place. It can be asked only
 * once, so that is for all that the run may need, or for none.
 */
export async function fetchDigests(tree: Tree, { entries, theirs }: Offer, rehearsal: Rehearsal, side: Side) {
  const indexes: number[] = [];
  let weight = 0;
  // Before the answer, only an owner's card has a use for the hidden ones, and only a host shows one.
  let useful = 0;
  await lookAll(tree, entries, rehearsal, ({ index, entry: [, size], stats, isHidden }) => {
    if (size === null || !(isHidden || stats?.size === size)) return;
    weight += size + FILE_WEIGHT;
    indexes.push(index);
    if (!isHidden || side === "host") useful++;
  });
  if (useful === 0 || weight > MAX_REHEARSED_BYTES) return;
  await theirs.ask(indexes);
  await theirs.arrival();
}

function requireSameKind(stats: Stats, kind: "folder" | "link" | "regular file", shown: string): void {
  if (kind === "folder" ? stats.isDirectory() : kind === "link" ? stats.isSymbolicLink() : stats.isFile())
    return;
  if (stats.isSymbolicLink())
    throw new ToolHostError(
      "LinkRefused",
      `${shown} is a link, and nothing is written through one. Remove it, or choose another destination.`,
    );
  const problem =
    stats.isDirectory() && kind !== "link"
      ? "is a folder. A path names the exact destination, so add a slash or the file's name to it"
      : `exists, and is not a ${kind}. Move it away, or choose another destination`;
  throw new ToolHostError("FileExists", `${shown} ${problem}.`);
}

/**
 * Works out what must be sent, and finds every conflict, before anything is written. A rehearsal makes do with the
 * digests that have been fetched, and leaves the other files `uncompared`. `known` marks the files that are
 * identical by the index, and may be read.
 */
export async function compare(
  tree: Tree,
  offer: Offer,
  context: ReadContext | Rehearsal,
  known?: Uint8Array,
) {
  const [{ cleared, overwrite, theirs, hashes }, entries] = [offer, withLinks(offer)];
  const rehearsal = "sees" in context ? context : undefined;
  const [pace, requireSpelling] = [pacer(context.signal), spellingChecker(tree)];
  const refuseTwin = twinChecker(tree, context);
  const [all, newFolders, sameSize] = [[] as WantedFile[], [] as Entry[], [] as WantedFile[]];
  const [links, newer] = [[] as WantedLink[], new Set<WantedFile>()];
  let sameLinks = 0;
  let odd: Set<string> | undefined;
  const sight = { signal: context.signal, sees: rehearsal?.sees, identical: known, cleared };
  await lookAll(tree, entries, sight, ({ index, entry, stats, isHidden, isInNewFolder }) => {
    const [path, size] = entry;
    if (isHidden) return undefined;
    const target = index < offer.entries.length ? undefined : offer.links.get(path);
    if (!stats) {
      if (size === null) newFolders.push(entry);
      else if (target !== undefined) links.push({ path, target });
      else all.push({ index, entry, reusable: 0 });
      const mayHaveTwin = !isInNewFolder || (odd ??= foldersWithOddNames(entries)).has(parentOf(path));
      return mayHaveTwin ? refuseTwin(path) : undefined;
    }
    requireSameKind(
      stats,
      size === null ? "folder" : target === undefined ? "regular file" : "link",
      tree.shown(path),
    );
    requireSpelling(path);
    if (size === null) return undefined;
    // Comparing tells the sender about the contents, so a file that may not be read is simply taken to differ.
    const readable = context.mayRead(tree.locate(path).real);
    if (target !== undefined) {
      if (readable && targetInside(tree, path) === target) sameLinks++;
      else links.push({ path, target, replaces: stats });
      return undefined;
    }
    const { dev, ino, mode, mtimeMs } = stats;
    const job = {
      index,
      entry,
      replaces: { dev, ino, mode, size: stats.size, mtimeMs },
      reusable: readable ? reusableBytes(stats.size, size) : 0,
    };
    all.push(job);
    // A copy's time is rounded to a millisecond.
    if (readable && mtimeMs > entry[3] + 1) newer.add(job);
    if (readable && stats.size === size) sameSize.push(job);
    return undefined;
  });

  if (!rehearsal) await theirs.ask(sameSize.map(({ index }) => index));
  const asked = sameSize.filter(({ index }) => theirs.wasAsked(index) || (!rehearsal && theirs.of(index)));
  const own = await hashAll(tree, hashes, asked, context.signal, rehearsal?.isOwners);
  // Both ends hash at the same time: this one does all of its own before it reads the other's.
  await theirs.arrival();
  const hashed = asked.slice(0, own.length / DIGEST_BYTES);
  const ownAt = (at: number) => own.toString("hex", at * DIGEST_BYTES, (at + 1) * DIGEST_BYTES);
  const identical = new Set(hashed.filter(({ index }, at) => theirs.of(index) === ownAt(at)));
  const uncompared = new Set(rehearsal ? sameSize : []);
  if (rehearsal) for (const job of hashed) uncompared.delete(job);
  const jobs = all.filter((job) => !identical.has(job) && !uncompared.has(job));
  const replaced = jobs.filter((job) => job.replaces).map(({ entry: [path] }) => path);
  const differing = [...replaced, ...links.filter((link) => link.replaces).map(({ path }) => path)];
  if (differing.length > 0 && !overwrite) throw inTheWay(differing.map((path) => tree.shown(path)));
  for (const path of replaced) {
    const [stats, { folder, name }] = [tree.look(path), tree.reach(path)];
    try {
      if (stats) requireWritable(folder, name, stats, tree.shown(path));
    } catch (error) {
      throw tree.errorAt(path, error);
    }
    await pace();
  }
  // One entry stands for those after it that go into the same folder.
  const written = [
    ...newFolders,
    ...jobs.map(({ entry }) => entry),
    ...links.map(({ path }) => [path] as const),
  ];
  let checked: string | undefined;
  for (const { 0: path } of written) {
    if (
      parentOf(path) === checked ||
      (cleared.size > 0 && [...foldersAbove(path)].some((each) => cleared.has(each)))
    )
      continue;
    checked = path === "" ? undefined : parentOf(path);
    tree.requireAccess(path, constants.W_OK, { ofFolder: true });
    await pace();
  }
  const skipped = identical.size + sameLinks + (known?.reduce((sum, each) => sum + each, 0) ?? 0);
  // Each new folder comes after its parent.
  return {
    jobs,
    newFolders,
    links,
    skipped,
    uncompared: [...uncompared],
    newer: jobs.filter((job) => newer.has(job)),
  };
}

function inTheWay(shown: readonly string[]): ToolHostError {
  const others = shown.length - 1;
  return new ToolHostError(
    "FileExists",
    `Different contents are already at ${someOf(shown)}. To replace them, set overwrite (--overwrite).`,
  ).explained({
    en: `Your own ${shown[0]} is in the way${others > 0 ? `, with ${grouped(others)} more` : ""}, and the assistant did not ask to replace anything.`,
    zh: `那里已有你自己的“${shown[0]}”${others > 0 ? `等 ${grouped(shown.length)} 个文件` : ""}，而助手没有要求替换。`,
  });
}

/** The hashes of the files that these would replace, end to end. In a hurry, of as many as there is time for. */
async function hashAll(
  tree: Tree,
  hashes: HashIndex,
  jobs: WantedFile[],
  signal: AbortSignal,
  isHurried = false,
) {
  const own = Buffer.alloc(jobs.length * DIGEST_BYTES);
  let length = 0;
  const work = async (until: AbortSignal) => {
    const pace = pacer(until);
    for (const { entry } of jobs) {
      length += own.write(await hashFile(tree, hashes, entry[0], until), length, "hex");
      await pace();
    }
  };
  await (isHurried ? timeLimited(CARD_HASHING_MS, signal, work) : work(signal));
  return own.subarray(0, length);
}
