import { hasCode } from "@tool-host/protocol";
import { childPath } from "../disk/names.ts";
import { CHUNK_BYTES } from "../store/content.ts";
import type { Objects } from "../store/objects.ts";
import { type Entry, omissionOf, readTree } from "../store/tree.ts";
import { type Held, isFolder } from "./contents.ts";

/** One path that differs between two snapshots, if only in its time. */
export interface Difference {
  path: string;
  before: Held | undefined;
  after: Held | undefined;
  /** When `after` came to be there, in microseconds. Moving a folder changes no time of what is in it. */
  touchedAt: number;
}

/** A file that is too large for a snapshot is a file all the same, whose content may be found elsewhere. */
function heldAs(entry: Entry | undefined): Held | undefined {
  if (!entry) return undefined;
  const { kind, mode, uid, gid, size, mtime, inode, born, attributes } = entry;
  const hash = entry.hash === "" || kind === "folder" ? undefined : entry.hash;
  const sha256 = size <= CHUNK_BYTES ? hash : undefined;
  return {
    kind: kind === "large" ? "file" : kind,
    mode,
    uid,
    gid,
    size,
    mtime,
    inode,
    born,
    attributes,
    hash,
    sha256,
  };
}

function differ(a: Entry | undefined, b: Entry | undefined): boolean {
  if (!a || !b) return a !== b;
  if (a.kind !== b.kind || a.mode !== b.mode) return true;
  if (a.attributes && b.attributes && JSON.stringify(a.attributes) !== JSON.stringify(b.attributes))
    return true;
  return a.kind !== "folder" && (a.hash !== b.hash || a.mtime !== b.mtime || a.size !== b.size);
}

/** The entries of two folders, side by side. */
function* pairsOf(objects: Objects, ...folders: (Entry | undefined)[]): Generator<(Entry | undefined)[]> {
  const trees = folders.map((folder) => readTree(objects, folder));
  for (const heads = trees.map((tree) => tree.next().value); heads.some(Boolean);) {
    const [name] = heads.flatMap((head) => head?.name ?? []).sort();
    yield heads.map((head, at) => {
      if (head?.name !== name) return undefined;
      heads[at] = trees[at]?.next().value;
      return head;
    });
  }
}

/** It passes over each folder that is the same in both. A damaged one counts as one that could not be read. */
export async function* differences(
  objects: Objects,
  [before, after]: (Entry | undefined)[],
  path = "",
  arrivedAt = 0,
): AsyncGenerator<Difference> {
  const touchedAt = Math.max(arrivedAt, after?.ctime ?? 0);
  if (differ(before, after)) yield { path, before: heldAs(before), after: heldAs(after), touchedAt };
  const isSeen = [before, after].every((entry) => entry?.kind === "large" || !omissionOf(entry));
  if (
    !isSeen ||
    !(isFolder(before) || isFolder(after)) ||
    (before?.kind === after?.kind && before?.hash === after?.hash)
  )
    return;
  try {
    for (const pair of pairsOf(objects, before, after)) {
      await objects.breathe();
      const [one, other] = pair;
      if (!differ(one, other) && one?.hash === other?.hash) continue;
      const inner = childPath(path, (one ?? other)?.name ?? "");
      yield* differences(objects, pair, inner, isFolder(before) ? 0 : touchedAt);
    }
  } catch (error) {
    if (!hasCode(error, "ChecksumMismatch")) throw error;
    const unread = heldAs(before ?? after);
    yield {
      path,
      before: unread && { ...unread, kind: "unreadable", mtime: -1 },
      after: heldAs(after),
      touchedAt,
    };
  }
}
