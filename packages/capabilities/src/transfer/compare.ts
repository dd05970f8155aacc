import { constants, type Stats } from "node:fs";
import type { CallContext } from "@tool-host/core";
import { type Pipe, ToolHostError } from "@tool-host/protocol";
import { pacer, requireWritable, type Seen } from "@tool-host/system";
import { reusableBlocks } from "./blocks.ts";
import { parentOf, spellingChecker, twinChecker } from "./names.ts";
import type { Tree } from "./tree.ts";
import { DIGEST_BYTES, type Entry, LANE, LaneReader, sendPages } from "./wire.ts";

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

/** Each entry with what is in its place. Nothing is looked for below what is not a folder. */
export function* lookAll(tree: Tree, entries: readonly Entry[]) {
  const folders = new Set<string>();
  for (const [index, entry] of entries.entries()) {
    const [path] = entry;
    const stats = path === "" || folders.has(parentOf(path)) ? tree.look(path) : undefined;
    if (stats?.isDirectory()) folders.add(path);
    yield { index, entry, stats };
  }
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

/** Works out what must be sent, and finds every conflict, before anything is written. */
export async function compare(
  tree: Tree,
  entries: readonly Entry[],
  overwrite: boolean,
  pipe: Pipe,
  context: CallContext,
) {
  const [pace, requireSpelling] = [pacer(context.signal), spellingChecker(tree)];
  const refuseTwin = twinChecker(tree, context);
  const [all, newFolders, sameSize] = [[] as WantedFile[], [] as Entry[], [] as WantedFile[]];
  for (const { index, entry, stats } of lookAll(tree, entries)) {
    const [path, size] = entry;
    await pace();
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

  const identical = await findIdentical(tree, sameSize, pipe, context.signal);
  const jobs = all.filter((job) => !identical.has(job));
  const replaced = jobs.filter((job) => job.replaces).map(({ entry: [path] }) => path);
  if (replaced.length > 0 && !overwrite) {
    const names = replaced.slice(0, MAX_NAMED).map((path) => tree.shown(path));
    const more = replaced.length > MAX_NAMED ? ` and ${replaced.length - MAX_NAMED} more` : "";
    throw new ToolHostError(
      "FileExists",
      `Different contents are already at ${names.join(", ")}${more}. To replace them, set overwrite (--overwrite).`,
    );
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
  return { jobs, newFolders, skipped: identical.size };
}

/** Both ends hash at the same time: this one does all of its own before it reads the other's. */
async function findIdentical(tree: Tree, jobs: WantedFile[], pipe: Pipe, signal: AbortSignal) {
  const indexes = jobs.map(({ index }) => index);
  await sendPages(pipe, LANE.compare, indexes);
  const [own, pace] = [Buffer.alloc(jobs.length * DIGEST_BYTES), pacer(signal)];
  for (const [at, { entry }] of jobs.entries()) {
    own.write(await tree.withFile(entry[0], (file) => file.sha256(signal)), at * DIGEST_BYTES, "hex");
    await pace();
  }
  const theirs = await new LaneReader(pipe, LANE.digests).exactly(own.length);
  const agreeFrom = (start: number) =>
    own.compare(theirs, start, start + DIGEST_BYTES, start, start + DIGEST_BYTES) === 0;
  return new Set(jobs.filter((_, at) => agreeFrom(at * DIGEST_BYTES)));
}
