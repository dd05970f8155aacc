import { type Omission, OMISSIONS, Version } from "@tool-host/core";
import { hasCode, orUndefined } from "@tool-host/protocol";
import type { Attributes, TopFolder } from "@tool-host/system";
import { type Content, ContentWriter, readContent } from "./content.ts";
import type { Objects } from "./objects.ts";

/** The content of a folder is its tree, and that of a link is its target. An omission has a size and no hash. */
export interface TreeEntry extends Content {
  /** Its bytes, one character each: see disk/names.ts. */
  name: string;
  kind: "file" | "folder" | "link" | Omission;
  mode: number;
  uid: number;
  gid: number;
  /** In microseconds. */
  mtime: number;
  ctime: number;
  /** A file's inode, or a folder's stamp from disk/prescan.ts. 0 if it could change unseen, and so must be read again. */
  stamp: number;
  /** What stays with a file or link when it is moved. 0 where that is not known, and `born` also if it has other names. */
  inode: number;
  born: number;
  /** Whose budget a file counts against: see disk/limits.ts. */
  maker: "owner" | "visit";
  /** Of a file or a folder. Format 1 did not have them. */
  attributes?: Attributes;
}

export const omissionOf = (entry: Pick<TreeEntry, "kind"> | undefined) =>
  OMISSIONS.find((kind) => kind === entry?.kind);

// A tree lists a folder's entries in the order of their names. No name can hold the two separators.
// The attributes come last, as JSON in base64url, or as `-` if there are none.

const NO_ATTRIBUTES = Object.freeze({});

function formatAttributes(attributes: Attributes | undefined): string {
  if (!attributes) return "";
  if (Object.keys(attributes).length === 0) return " -";
  return ` ${Buffer.from(JSON.stringify(attributes)).toString("base64url")}`;
}

function parseAttributes(field: string | undefined): Attributes | undefined {
  if (field === undefined || field === "-") return field === "-" ? NO_ATTRIBUTES : undefined;
  return orUndefined(() =>
    Version.shape.attributes.parse(JSON.parse(Buffer.from(field, "base64url").toString())),
  );
}

export function formatEntry(entry: TreeEntry): string {
  const { name, kind, mode, uid, gid, size, mtime, ctime, stamp, hash, inode, born, maker } = entry;
  return `${name}/${kind} ${mode} ${uid} ${gid} ${size} ${mtime} ${ctime} ${stamp} ${hash} ${inode} ${born} ${maker}${formatAttributes(entry.attributes)}\0`;
}

const LINE = new RegExp(
  String.raw`^(?!\.\.?/)([^/]+)/(file|folder|link|${OMISSIONS.join("|")}) (\d+) (\d+) (\d+) (\d+) (-?\d+) (-?\d+) (\d+) ([0-9a-f]{64}|) (\d+) (\d+) (owner|visit)(?: ([\w-]+))?$`,
);

function parseEntry(line: string): TreeEntry | undefined {
  const fields = LINE.exec(line);
  if (!fields) return undefined;
  const entry: TreeEntry = {
    name: fields[1] ?? "",
    kind: fields[2] as TreeEntry["kind"],
    mode: Number(fields[3]),
    uid: Number(fields[4]),
    gid: Number(fields[5]),
    size: Number(fields[6]),
    mtime: Number(fields[7]),
    ctime: Number(fields[8]),
    stamp: Number(fields[9]),
    hash: fields[10] ?? "",
    inode: Number(fields[11]),
    born: Number(fields[12]),
    maker: fields[13] === "visit" ? "visit" : "owner",
    attributes: parseAttributes(fields[14]),
  };
  return entry.hash !== "" || omissionOf(entry) ? entry : undefined;
}

function* linesIn(objects: Objects, folder: TreeEntry | undefined): Generator<string, undefined> {
  if (folder?.kind !== "folder") return;
  let text = "";
  for (const chunk of readContent(objects, folder)) {
    text += chunk.toString("latin1");
    let start = 0;
    for (let end; (end = text.indexOf("\0", start)) >= 0; start = end + 1) yield text.slice(start, end);
    text = text.slice(start);
  }
  if (text !== "") throw objects.damaged();
}

const nameIn = (line: string) => line.slice(0, line.indexOf("/"));

/** The entries of `folder`, or none if it is anything else. A tree may come from an import, so all of it is checked. */
export function* readTree(objects: Objects, folder: TreeEntry | undefined): Generator<TreeEntry, undefined> {
  let last = "";
  for (const line of linesIn(objects, folder)) {
    const entry = parseEntry(line);
    if (!entry || entry.name <= last) throw objects.damaged();
    last = entry.name;
    yield entry;
  }
}

/** How many entries are copied between two chances for the host's other work. */
const COPIED_AT_ONCE = 1024;

/** Stores the tree of `folder` with what `replace` gives under each of these names, which are in order. The rest is copied unparsed. */
export async function rewriteTree<T>(
  objects: Objects,
  folder: TreeEntry | undefined,
  changes: Iterable<[name: string, change: T]>,
  replace: (name: string, change: T, old: TreeEntry | undefined) => Promise<TreeEntry | undefined>,
): Promise<Content> {
  const [tree, lines] = [new ContentWriter(objects), linesIn(objects, folder)];
  let next = lines.next().value;
  const copyUpTo = async (name?: string) => {
    for (let copied = 1; next !== undefined && (name === undefined || nameIn(next) < name); copied++) {
      tree.addText(`${next}\0`);
      next = lines.next().value;
      if (copied % COPIED_AT_ONCE === 0) await objects.pace();
    }
  };
  for (const [name, change] of changes) {
    await copyUpTo(name);
    let old: TreeEntry | undefined;
    if (next !== undefined && nameIn(next) === name) [old, next] = [parseEntry(next), lines.next().value];
    const entry = await replace(name, change, old);
    if (entry) tree.addText(formatEntry(entry));
    await objects.pace();
  }
  await copyUpTo();
  return tree.end();
}

/** For an entry of which little is known. */
export const NO_STATS = { mode: 0, uid: 0, gid: 0, size: 0, mtime: 0, inode: 0, born: 0 };

/** The entry of a snapshot's top folder. */
export function topEntry(top: TopFolder): TreeEntry {
  return { ...NO_STATS, ...top, name: "", kind: "folder", ctime: 0, maker: "owner" };
}

/** Damage to an earlier snapshot only means that files are read again. */
function* readableLines(objects: Objects, folder: TreeEntry | undefined): Generator<string, undefined> {
  try {
    yield* linesIn(objects, folder);
  } catch (error) {
    if (!hasCode(error, "ChecksumMismatch")) throw error;
  }
}

/** Finds what `folder` of an earlier snapshot had under each name. The names must be asked for in order. */
export function treeLookup(objects: Objects, folder: TreeEntry | undefined) {
  const lines = readableLines(objects, folder);
  let next = lines.next().value;
  return (name: string): TreeEntry | undefined => {
    while (next !== undefined && nameIn(next) < name) next = lines.next().value;
    return next !== undefined && nameIn(next) === name ? parseEntry(next) : undefined;
  };
}
