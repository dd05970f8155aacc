import { join } from "node:path";
import { entriesIn, look } from "../paths/look.ts";
import { readGitFile } from "./read-file.ts";
import { settingsIn } from "./settings.ts";

// The layout is that of gitformat-index(5), versions 2 to 4.
const MAX_BYTES = 1024 * 1024 * 1024;
const [HEADER_BYTES, SHA1_BYTES] = [12, 20];
/** Offsets in an entry. All that comes before the object's name, apart from the mode, is a cache of `stat`. */
const [MODE, OWNER, OBJECT] = [24, 28, 40];
const [EXTENDED, NAME_LENGTH, TYPE, GITLINK] = [0x4000, 0xfff, 0o170000, 0o160000];

/** -1 for what is no index. */
const versionOf = (index: Buffer) =>
  index.length >= HEADER_BYTES && index.toString("latin1", 0, 4) === "DIRC" ? index.readUInt32BE(4) : -1;

/** As many entries as can be read, each with where it and its name start, and the length that it claims for the name. */
function* entriesOf(index: Buffer, hashBytes: number) {
  if (versionOf(index) < 0) return;
  const compressed = versionOf(index) === 4;
  let [at, previous] = [HEADER_BYTES, ""];
  for (let left = index.readUInt32BE(8); left > 0 && at + OBJECT + hashBytes + 2 < index.length; left--) {
    const flags = index.readUInt16BE(at + OBJECT + hashBytes);
    let start = at + OBJECT + hashBytes + (flags & EXTENDED ? 4 : 2);
    let kept = "";
    if (compressed) {
      let [dropped, byte] = [-1, 0x80];
      while (byte & 0x80) dropped = (dropped + 1) * 0x80 + ((byte = index[start++] ?? 0) & 0x7f);
      kept = previous.slice(0, Math.max(0, previous.length - dropped));
    }
    const length = flags & NAME_LENGTH;
    const end = length === NAME_LENGTH ? index.indexOf(0, start) : start + length - kept.length;
    if (end < start) return;
    previous = kept + index.toString("latin1", start, end);
    const path = /[^ -~]/.test(previous) ? Buffer.from(previous, "latin1").toString() : previous;
    yield { path, mayBeSubmodule: (index.readUInt32BE(at + MODE) & TYPE) === GITLINK, at, start, length };
    at = compressed ? end + 1 : at + ((end - at + 8) & ~7);
  }
}

/** Blanks an index's cached times, inodes and sizes, which leaves what it stages. Only for versions 2 and 3, with SHA-1. */
export function blankStatCache(file: Buffer): Buffer | undefined {
  const index = file.subarray(0, -SHA1_BYTES);
  if (![2, 3].includes(versionOf(index))) return undefined;
  let left = index.readUInt32BE(8);
  for (const { at, start, length } of entriesOf(index, SHA1_BYTES)) {
    if (Math.min(index.indexOf(0, start) - start, NAME_LENGTH) !== length) return undefined;
    index.fill(0, at, at + MODE).fill(0, at + OWNER, at + OBJECT);
    left--;
  }
  return left === 0 ? index : undefined;
}

/** Differs whenever `trackedIn` may. */
export function indexStamp(gitFolder: string): string {
  const stats = look(join(gitFolder, "index"));
  return [stats?.ino, stats?.size, stats?.ctimeMs].join();
}

/**
 * What a repository tracks, by paths from the worktree's top. git goes into a submodule also for a mere `git status`.
 * A split index keeps names and changed modes apart, so there any entry may be one.
 */
export function* trackedIn(gitFolder: string): Generator<{ path: string; mayBeSubmodule: boolean }> {
  const isSha256 = settingsIn(join(gitFolder, "config")).some(
    ({ key, value }) => key === "extensions.objectformat" && value === "sha256",
  );
  const read = (name: string) =>
    entriesOf(readGitFile(join(gitFolder, name), MAX_BYTES), isSha256 ? 32 : SHA1_BYTES);
  yield* read("index");
  for (const { name } of entriesIn(gitFolder))
    if (name.startsWith("sharedindex."))
      for (const { path } of read(name)) yield { path, mayBeSubmodule: true };
}
