import { dirname, join, resolve } from "node:path";
import { locateEntry, realPath } from "../../paths/locate.ts";
import { look } from "../../paths/look.ts";
import { OpenFile } from "../disk/open-file.ts";

// The layout is that of gitformat-index(5). git itself is not asked: a repository's settings can make it run programs.

const MAX_BYTES = 64 * 1024 * 1024;
const [HEADER_BYTES, STAT_BYTES] = [12, 40];
/** Of SHA-1 and SHA-256. The index does not say which it uses. */
const HASH_BYTES = [20, 32];
const [EXTENDED, NAME_LENGTH] = [0x4000, 0xfff];

/** The top folder of the repository that `folder` is in. */
export function repositoryOf(folder: string): string | undefined {
  if (look(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
}

/** Empty if it cannot be read, or is too large. */
async function contentOf(path: string): Promise<Buffer> {
  let file: OpenFile | undefined;
  try {
    file = OpenFile.at(locateEntry(path, realPath(path)));
    return await file.read(0, file.stats.size <= MAX_BYTES ? file.stats.size : 0);
  } catch {
    return Buffer.alloc(0);
  } finally {
    file?.close();
  }
}

/** The names in an index, and the file that holds the rest of a split one. Undefined if it has another layout. */
function parsed(index: Buffer, hashBytes: number): { names: string[]; shared?: string } | undefined {
  if (index.length < HEADER_BYTES || index.toString("latin1", 0, 4) !== "DIRC") return undefined;
  const abridged = index.readUInt32BE(4) === 4;
  const [text, names] = [index.toString("latin1"), new Array<string>()];
  let [at, name] = [HEADER_BYTES, ""];
  for (let left = index.readUInt32BE(8); left > 0; left--) {
    let start = at + STAT_BYTES + hashBytes + 2;
    if (start >= index.length) return undefined;
    const flags = index.readUInt16BE(start - 2);
    if (flags & EXTENDED) start += 2;
    let dropped = name.length;
    if (abridged) {
      // It begins with how much to take off the end of the name before it.
      dropped = -1;
      do dropped = (dropped + 1) * 128 + ((index[start] ?? 0) & 127);
      while ((index[start++] ?? 0) > 127);
    }
    const end = text.indexOf("\0", start);
    name = name.slice(0, name.length - dropped) + text.slice(start, end);
    if (end < 0 || name.length >= NAME_LENGTH || name.length !== (flags & NAME_LENGTH)) return undefined;
    names.push(/[\x80-\xff]/.test(name) ? Buffer.from(name, "latin1").toString() : name);
    at = abridged ? end + 1 : at + ((end - at + 8) & ~7);
  }
  const linked = index.indexOf("link", at);
  const hash = linked < 0 ? undefined : index.toString("hex", linked + 8, linked + 8 + hashBytes);
  return { names, shared: hash && `sharedindex.${hash}` };
}

async function indexAt(path: string) {
  const index = await contentOf(path);
  return HASH_BYTES.reduce<ReturnType<typeof parsed>>(
    (found, size) => found ?? parsed(index, size),
    undefined,
  );
}

/** The paths that the repository at `top` tracks, from there and with `/` between names. */
export async function trackedIn(top: string): Promise<string[]> {
  // In a worktree or a submodule, `.git` is a file that names the folder.
  const named = /^gitdir: (.+)/.exec((await contentOf(join(top, ".git"))).toString())?.[1];
  // Merely looking at a network path makes Windows send the user's credentials to that server.
  if (named && /^[/\\]{2}/.test(named)) return [];
  const folder = resolve(top, named ?? ".git");
  const { names = [], shared } = (await indexAt(join(folder, "index"))) ?? {};
  return names.concat((shared ? (await indexAt(join(folder, shared)))?.names : undefined) ?? []);
}
