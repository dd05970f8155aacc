import { join } from "node:path";
import type { Version } from "@tool-host/core";
import { systemCode } from "@tool-host/protocol";
import { bytesOf, fileIdentity, type Journal } from "@tool-host/system";
import { type Captured, count } from "./disk/capture.ts";
import { Budget, omissionCheck, type OmissionCheck } from "./disk/limits.ts";
import { baseOf, childPath } from "./disk/names.ts";
import { journalBytes, latestSnapshot } from "./store/catalog.ts";
import { type Content, ContentWriter } from "./store/content.ts";
import { type FileFinder, fileFinder } from "./store/find-file.ts";
import type { Store } from "./store/store.ts";
import { NO_STATS, readTree, rewriteTree, topEntry, type TreeEntry, treeLookup } from "./store/tree.ts";
import { Contents, type VersionRef } from "./undo/contents.ts";
import { LiveDisk } from "./undo/live.ts";

// File tools and transfers do not wait for a visit's snapshot. The folder is read beside or after them, and each path that
// they changed is then given what the journal says was there first. A change is in the journal before it is on the disk,
// so a journal that is read after the folder has every change that the reading can have seen.

/** A path that a tool changed, or a folder above one. */
interface PathNode {
  /** How many changes it had. Without any, it stays as it was read. */
  changes: number;
  /** What the first of them found there. */
  before?: VersionRef;
  /** It was removed or moved away, so the journal has all that it held. A reading that had it open has gone on elsewhere. */
  isRemoved?: boolean;
  /** Set if a snapshot would not have gone into that. */
  omission?: TreeEntry["kind"];
  inside?: Map<string, PathNode>;
}

const sortedInside = ({ inside }: PathNode) => [...(inside ?? [])].sort(([a], [b]) => (a < b ? -1 : 1));

/** For a folder that the owner has removed since a tool changed something in it. */
const PLAIN_FOLDER: Version = { ...NO_STATS, kind: "folder", mode: 0o755 };

function entryFor(name: string, version: Version, kind: TreeEntry["kind"], content?: Content): TreeEntry {
  const { mode, uid, gid, size, mtime, inode, born, attributes } = version;
  const known = { mode: Math.max(0, mode), uid, gid, size, mtime, inode, born, attributes };
  return { name, kind, ...known, ctime: 0, stamp: 0, hash: "", maker: "owner", ...content };
}

class Rewind {
  private readonly top: PathNode = { changes: 0 };
  private readonly contents: Contents;
  private readonly live: LiveDisk;
  private readonly omissionAt: OmissionCheck;
  /** For a file that is neither kept nor where it was moved to: in the folder as it was read, and in the last snapshot. */
  private readonly finders: FileFinder[];
  /** How many files of each size come back. */
  private readonly sizes = new Map<number, number>();
  /** By identity, the files that were moved and not copied: the kept file if there is one by now, and their paths since. */
  private readonly moved = new Map<string, { file?: string; paths: string[] }>();
  /** The size of the journal when that was last worked out. */
  private followed = 0;

  constructor(
    private readonly store: Store,
    private readonly journal: Journal,
    /** It is brought in line with each entry that goes or comes. */
    private readonly totals: Captured,
  ) {
    this.contents = new Contents(store.objects.signal, store.objects);
    this.live = new LiveDisk(store);
    this.omissionAt = omissionCheck(store.state, { dev: 0 });
    this.finders = [totals, latestSnapshot(store.catalog.read())].flatMap((each) =>
      each ? [fileFinder(store.objects, each.top)] : [],
    );
  }

  async run(): Promise<Captured> {
    const { totals, top } = this;
    await this.readJournal();
    if (!top.inside) return totals;
    const folder = topEntry(totals.top);
    await this.survey("", top, folder);
    if (this.moved.size > 0) await this.followMoved();
    const tree = await this.folder("", top, folder, new Budget(totals.room, this.sizes)).finally(() =>
      this.live.close(),
    );
    await this.store.objects.flush();
    return { ...totals, top: { ...totals.top, ...tree, stamp: 0 } };
  }

  private async readJournal(): Promise<void> {
    for (const line of this.journal.lines()) {
      await this.store.objects.pace();
      if (!("path" in line) || line.path === "" || baseOf(line.path) !== "") continue;
      let node = this.top;
      for (const name of line.path.split("/")) {
        const inner = node.inside?.get(name) ?? { changes: 0 };
        (node.inside ??= new Map()).set(name, inner);
        node = inner;
      }
      if (line.isVoid) node.changes = Math.max(0, node.changes - 1);
      else if (node.changes++ === 0) node.before = line.before;
      node.isRemoved = !line.isVoid && (node.isRemoved || !line.after);
    }
  }

  /** Takes what will go out of the totals, and notes what will come back, so that the budget knows of both. */
  private async survey(path: string, node: PathNode, folder: TreeEntry | undefined): Promise<void> {
    const lookUp = treeLookup(this.store.objects, folder);
    for (const [name, inner] of sortedInside(node)) {
      const [now, child] = [lookUp(name), childPath(path, name)];
      const before = inner.changes > 0 ? inner.before : now ? undefined : PLAIN_FOLDER;
      inner.omission = before && this.omissionOf(child, before);
      const wasFolder = !inner.omission && (inner.changes > 0 || !now ? before : now)?.kind === "folder";
      if (now && inner.changes > 0 && (!wasFolder || inner.isRemoved)) await this.drop(now);
      else if (now && inner.changes > 0 && now.kind !== "folder") this.count(now, -1);
      if (wasFolder) await this.survey(child, inner, inner.isRemoved ? undefined : now);
      else inner.inside = undefined;
      if (before?.kind === "file" && !inner.omission) {
        this.sizes.set(before.size, (this.sizes.get(before.size) ?? 0) + 1);
        if (before.kept === undefined) this.moved.set(fileIdentity(before), { paths: [] });
      }
      await this.store.objects.pace();
    }
  }

  private omissionOf(path: string, { kind }: Version) {
    const is = (wanted: Version["kind"]) => () => kind === wanted;
    const stats = { dev: 0, isDirectory: is("folder"), isFile: is("file"), isSymbolicLink: is("link") };
    return this.omissionAt(path, join(bytesOf(this.store.root), path), stats);
  }

  private async drop(entry: TreeEntry): Promise<void> {
    this.count(entry, -1);
    for (const inner of readTree(this.store.objects, entry)) {
      await this.drop(inner);
      await this.store.objects.pace();
    }
  }

  private count(entry: TreeEntry, sign: 1 | -1): void {
    count(this.totals, entry, sign);
    if (entry.kind === "file" && entry.maker === "owner") this.totals.room -= sign * entry.size;
  }

  private folder(
    path: string,
    node: PathNode,
    folder: TreeEntry | undefined,
    budget: Budget,
  ): Promise<Content> {
    return rewriteTree(this.store.objects, folder, sortedInside(node), async (name, inner, now) => {
      const child = childPath(path, name);
      if (inner.changes > 0) {
        const read = inner.isRemoved ? undefined : now;
        const entry = inner.before && (await this.entry(child, name, inner, inner.before, read, budget));
        if (entry) this.count(entry, 1);
        return entry;
      }
      if (!inner.inside) return now;
      const tree = await this.folder(child, inner, now, budget);
      if (now) return { ...now, ...tree, stamp: 0 };
      return tree.size > 0 ? entryFor(name, PLAIN_FOLDER, "folder", tree) : undefined;
    });
  }

  private async entry(
    path: string,
    name: string,
    node: PathNode,
    before: VersionRef,
    now: TreeEntry | undefined,
    budget: Budget,
  ): Promise<TreeEntry> {
    if (node.omission) return entryFor(name, { ...NO_STATS, kind: before.kind }, node.omission);
    if (before.kind === "folder")
      return entryFor(name, before, "folder", await this.folder(path, node, now, budget));
    if (before.kind === "file" && !budget.admits(before.size)) return entryFor(name, before, "large");
    let content = await this.stored(before);
    if (!content && this.moved.has(fileIdentity(before))) {
      // A tool may have moved or replaced it again just now.
      await this.followMoved();
      content = await this.stored(before);
    }
    for (const find of this.finders) content ??= find(path, before);
    if (!content) return entryFor(name, before, "unreadable");
    return { ...entryFor(name, before, before.kind), hash: content.hash, size: content.size };
  }

  private async followMoved(): Promise<void> {
    const { journal, moved, followed } = this;
    this.followed = journalBytes(journal);
    if (this.followed === followed) return;
    await this.live.close();
    for (const line of journal.lines(followed)) {
      await this.store.objects.pace();
      if (!("path" in line)) continue;
      const { path, before, after } = line;
      if (after) moved.get(fileIdentity(after))?.paths.push(path);
      const replaced = before && moved.get(fileIdentity(before));
      if (replaced && before.kept !== undefined) replaced.file = journal.keptAt(before.kept);
      // A kill may have come between the line and the move.
      else replaced?.paths.push(path);
    }
  }

  /** The version with its content, if that is anywhere. */
  private async find(version: VersionRef): Promise<VersionRef | undefined> {
    if (version.kind === "link") return version;
    const moved = this.moved.get(fileIdentity(version));
    const file = version.kept === undefined ? moved?.file : this.journal.keptAt(version.kept);
    if (this.contents.keptFileOf({ ...version, file })) return { ...version, file };
    for (const path of new Set(moved?.paths.toReversed())) {
      const now = await this.live.look(path);
      if (now?.kind === "file" && fileIdentity(now) === fileIdentity(version)) return now;
    }
    return undefined;
  }

  private async stored(version: VersionRef): Promise<Content | undefined> {
    const [source, content] = [await this.find(version), new ContentWriter(this.store.objects)];
    if (!source) return undefined;
    try {
      for (const chunk of this.contents.read(source)) {
        content.addChunk(chunk);
        await this.store.objects.pace();
      }
    } catch (error) {
      if (!["ENOENT", "EACCES", "EPERM"].includes(systemCode(error) ?? "")) throw error;
      return undefined;
    }
    return content.end();
  }
}

/** The folder as it was before the changes in `journal`, given how it was read meanwhile or afterwards. */
export const rewind = (store: Store, journal: Journal, captured: Captured) =>
  new Rewind(store, journal, { ...captured }).run();
