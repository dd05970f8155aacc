import type { Contents, Held } from "./contents.ts";

// git writes its index anew when it is merely asked for the status, as editors and shell prompts do by themselves.
// The layout is that of gitformat-index(5), versions 2 and 3, with SHA-1.

const GIT_INDEX = /(^|\/)\.git\/((modules|worktrees)\/.+\/)?index$/s;

const MAX_BYTES = 32 * 1024 * 1024;
const [HEADER_BYTES, CHECKSUM_BYTES] = [12, 20];
/** Offsets in an entry. All that comes before the object's name, apart from the mode, is a cache of `stat`. */
const [MODE, OWNER, OBJECT, FLAGS, NAME] = [24, 28, 40, 60, 62];
const [EXTENDED, NAME_LENGTH] = [0x4000, 0xfff];

/** The index with its cached times, inodes and sizes blanked, or nothing if it has another layout. */
function staged(contents: Contents, version: Held): Buffer | undefined {
  if (!version.open && !contents.has(version)) return undefined;
  const index = Buffer.concat([...contents.read(version)]).subarray(0, -CHECKSUM_BYTES);
  if (index.length < HEADER_BYTES || index.toString("latin1", 0, 4) !== "DIRC") return undefined;
  if (![2, 3].includes(index.readUInt32BE(4))) return undefined;
  for (let [at, left] = [HEADER_BYTES, index.readUInt32BE(8)]; left > 0; left--) {
    if (at + NAME > index.length) return undefined;
    const flags = index.readUInt16BE(at + FLAGS);
    const name = at + NAME + (flags & EXTENDED ? 2 : 0);
    const end = index.indexOf(0, name);
    if (Math.min(end - name, NAME_LENGTH) !== (flags & NAME_LENGTH)) return undefined;
    index.fill(0, at, at + MODE).fill(0, at + OWNER, at + OBJECT);
    at += (end - at + 8) & ~7;
  }
  return index;
}

/** Whether two versions at `path` are the same, or are an index of git's that is known to stage the same. */
export async function amountToTheSame(
  contents: Contents,
  path: string,
  a?: Held,
  b?: Held,
): Promise<boolean> {
  if (await contents.same(a, b)) return true;
  if (!GIT_INDEX.test(path) || a?.kind !== "file" || b?.kind !== "file") return false;
  if (a.size !== b.size || a.size > MAX_BYTES) return false;
  const [one, other] = [staged(contents, a), staged(contents, b)];
  return one !== undefined && other !== undefined && one.equals(other);
}
