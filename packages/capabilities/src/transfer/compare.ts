import { constants, type Stats } from "node:fs";
import { grouped, type ReadContext, type Rehearsal, timeLimited } from "@tool-host/core";
import { ToolHostError } from "@tool-host/protocol";
import { pacer, requireWritable, type Seen } from "@tool-host/system";
import { reusableBlocks } from "./blocks.ts";
import type { SenderDigests } from "./digests.ts";
import type { Side } from "./half.ts";
import { parentOf, spellingChecker, twinChecker } from "./names.ts";
import type { Tree } from "./tree.ts";
import { DIGEST_BYTES, type Entry } from "./wire.ts";

export interface WantedFile {
  /** Its place in the listing. */
  index: number;
  entry: Entry;
  replaces?: Seen;
  /** How many blocks of the file that it replaces may be reused. */
  blocks: number;
}

export type Comparison = Awaited<ReturnType<typeof compare>>;

const MAX_NAMED = 5;

/** The most that is hashed for the sake of a question. */
const MAX_REHEARSED_BYTES = 2 ** 30;
/** Each file counts for this much more, as opening it takes time too. */
const FILE_WEIGHT = 2 ** 14;
/** The owner's card waits no longer than this for hashes. */
const CARD_HASHING_MS = 1500;

/**
 * Each entry with what is in its place. Nothing is looked for below what is not a folder, nor at or below what `sees`
 * does not.
 */
export function* lookAll(tree: Tree, entries: readonly Entry[], sees?: Rehearsal["sees"]) {
  const [folders, hidden] = [new Set<string>(), new Set<string>()];
  for (const [index, entry] of entries.entries()) {
    const [path] = entry;
    const isHidden = sees !== undefined && (hidden.has(parentOf(path)) || !sees(tree.locate(path)));
    if (isHidden) hidden.add(path);
    const stats = !isHidden && (path === "" || folders.has(parentOf(path))) ? tree.look(path) : undefined;
    if (stats?.isDirectory()) folders.add(path);
    yield { index, entry, stats, isHidden };
  }
}

/**
 * Gets the sender's digests before a question, so that it can say which files differ. The sender learns which were asked
 * for. So of the files that it may not know about, all are asked for, whatever is in their place. It can be asked only
 * once, so that is for all that the run may need, or for none.
 */
export async function fetchDigests(
  tree: Tree,
  entries: readonly Entry[],
  theirs: SenderDigests,
  rehearsal: Rehearsal,
  side: Side,
) {
  const [indexes, pace] = [[] as number[], pacer(rehearsal.signal)];
  let weight = 0;
  // Before the answer, only an owner's card has a use for the hidden ones, and only a host shows one.
  let isOfUse = false;
  for (const { index, entry, stats, isHidden } of lookAll(tree, entries, rehearsal.sees)) {
    const [, size] = entry;
    await pace();
    if (size === null || !(isHidden || stats?.size === size)) continue;
    if ((weight += size + FILE_WEIGHT) > MAX_REHEARSED_BYTES) return;
    indexes.push(index);
    isOfUse ||= !isHidden || side === "host";
  }
  if (!isOfUse) return;
  await theirs.ask(indexes);
  await theirs.arrival();
}

function requireSameKind(stats: Stats, isFolder: boolean, shown: string): void {
  if (stats.isSymbolicLink())
    throw new ToolHostError(
      "LinkRefused",
      `${shown} is a link, and a transfer neither follows nor replaces one. Remove it, or choose another destination.`,
    );
  if (isFolder ? stats.isDirectory() : stats.isFile()) return;
  const problem = stats.isDirectory()
    ? "is a folder. A path names the exact destination, so add the file's name to it"
    : `exists, and is not a ${isFolder ? "folder" : "regular file"}. Move it away, or choose another destination`;
  throw new ToolHostError("FileExists", `${shown} ${problem}.`);
}

/**
 * Works out what must be sent, and finds every conflict, before anything is written. A rehearsal makes do with the
 * digests that have been fetched, and leaves the other files `uncompared`.
 */
export async function compare(
  tree: Tree,
  entries: readonly Entry[],
  overwrite: boolean,
  theirs: SenderDigests,
  context: ReadContext | Rehearsal,
) {
  const rehearsal = "sees" in context ? context : undefined;
  const [pace, requireSpelling] = [pacer(context.signal), spellingChecker(tree)];
  const refuseTwin = twinChecker(tree, context);
  const [all, newFolders, sameSize] = [[] as WantedFile[], [] as Entry[], [] as WantedFile[]];
  for (const { index, entry, stats, isHidden } of lookAll(tree, entries, rehearsal?.sees)) {
    const [path, size] = entry;
    await pace();
    if (isHidden) continue;
    if (!stats) {
      await refuseTwin(path);
      if (size === null) newFolders.push(entry);
      else all.push({ index, entry, blocks: 0 });
      continue;
    }
    requireSameKind(stats, size === null, tree.shown(path));
    requireSpelling(path);
    if (size === null) continue;
    // Comparing tells the sender about the contents, so a file that may not be read is simply taken to differ.
    const readable = context.mayRead(tree.locate(path).real);
    const { dev, ino, mode, mtimeMs } = stats;
    const job = {
      index,
      entry,
      replaces: { dev, ino, mode, size: stats.size, mtimeMs },
      blocks: readable ? reusableBlocks(stats.size, size) : 0,
    };
    all.push(job);
    if (readable && stats.size === size) sameSize.push(job);
  }

  if (!rehearsal) await theirs.ask(sameSize.map(({ index }) => index));
  const known = sameSize.filter(({ index }) => theirs.has(index));
  const own = await hashAll(tree, known, context.signal, rehearsal?.isOwners);
  // Both ends hash at the same time: this one does all of its own before it reads the other's.
  const agrees = await theirs.arrival();
  const digestAt = (at: number) => own.subarray(at * DIGEST_BYTES, (at + 1) * DIGEST_BYTES);
  const hashed = known.slice(0, own.length / DIGEST_BYTES);
  const identical = new Set(hashed.filter(({ index }, at) => agrees(index, digestAt(at))));
  const uncompared = new Set(rehearsal ? sameSize : []);
  if (rehearsal) for (const job of hashed) uncompared.delete(job);
  const jobs = all.filter((job) => !identical.has(job) && !uncompared.has(job));
  const replaced = jobs.filter((job) => job.replaces).map(({ entry: [path] }) => path);
  if (replaced.length > 0 && !overwrite) {
    const names = replaced.slice(0, MAX_NAMED).map((path) => tree.shown(path));
    const more = replaced.length > MAX_NAMED ? ` and ${replaced.length - MAX_NAMED} more` : "";
    const others = replaced.length - 1;
    throw new ToolHostError(
      "FileExists",
      `Different contents are already at ${names.join(", ")}${more}. To replace them, set overwrite (--overwrite).`,
    ).explained({
      en: `Your own ${names[0]} is in the way${others > 0 ? `, with ${grouped(others)} more` : ""}, and the assistant did not ask to replace anything.`,
      zh: `那里已有你自己的“${names[0]}”${others > 0 ? `等 ${grouped(replaced.length)} 个文件` : ""}，而助手没有要求替换。`,
    });
  }
  for (const path of replaced) {
    const [stats, { folder, name }] = [tree.look(path), tree.reach(path)];
    try {
      if (stats) requireWritable(folder, name, stats, tree.shown(path));
    } catch (error) {
      throw tree.errorAt(path, error);
    }
    await pace();
  }
  // One entry stands for all that go into the same folder.
  const written = [...newFolders, ...jobs.map(({ entry }) => entry)].map(([path]) => path);
  for (const path of new Map(written.map((each) => [each && `/${parentOf(each)}`, each])).values()) {
    tree.requireAccess(path, constants.W_OK, { ofFolder: true });
    await pace();
  }
  // Each new folder comes after its parent.
  return { jobs, newFolders, skipped: identical.size, uncompared: [...uncompared] };
}

/** The digests of the files that these would replace, end to end. In a hurry, of as many as there is time for. */
async function hashAll(
  tree: Tree,
  jobs: WantedFile[],
  signal: AbortSignal,
  isHurried = false,
): Promise<Buffer> {
  const own = Buffer.alloc(jobs.length * DIGEST_BYTES);
  let length = 0;
  const work = async (until: AbortSignal) => {
    const pace = pacer(until);
    for (const { entry } of jobs) {
      length += own.write(await tree.withFile(entry[0], (file) => file.sha256(until)), length, "hex");
      await pace();
    }
  };
  await (isHurried ? timeLimited(CARD_HASHING_MS, signal, work) : work(signal));
  return own.subarray(0, length);
}
