import { type FSWatcher, openSync, readFileSync, type Stats, statfsSync, watch } from "node:fs";
import { basename } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { look } from "@tool-host/core";
import { orUndefined, systemCode } from "@tool-host/protocol";
import { asMountField, readMountTable } from "./mount-table.ts";
import { bytesOf, nativePath } from "./pinned-folder.ts";

/** An entry that something happened to, or a folder above one. */
export interface Touched {
  isItself: boolean;
  inside: Map<string, Touched>;
}

interface Watched {
  inode?: number;
  stop?: () => void;
  inside: Map<string, Watched>;
}

/** Past this many entries a scan is no slower, and their names would only take memory. */
const MAX_TOUCHED = 20_000;
/** Far too short to fill half of the queue, be it with a flood or with the events that end watches. */
const CLOSING_MS = 1;

/** The disks that change only through this kernel, by the numbers in statfs(2). */
const LOCAL_TYPES = Object.values({
  bcachefs: 0xca451a4e,
  btrfs: 0x9123683e,
  ecryptfs: 0xf15f,
  erofs: 0xe0f5e1e2,
  exfat: 0x2011bab0,
  ext4: 0xef53,
  f2fs: 0xf2f52010,
  fat: 0x4d44,
  ntfs3: 0x7366746e,
  overlay: 0x794c7630,
  ramfs: 0x858458f6,
  squashfs: 0x73717368,
  tmpfs: 0x01021994,
  xfs: 0x58465342,
  zfs: 0x2fc12fc1,
});

function inotifyLimit(name: string): number {
  return orUndefined(() => Number(readFileSync(`/proc/sys/fs/inotify/${name}`, "latin1"))) ?? 0;
}

let knownLimits: { events: number; watches: number } | undefined;

/** Half of each limit is left to other watchers and programs. */
const limits = () =>
  (knownLimits ??= {
    events: Math.floor(inotifyLimit("max_queued_events") / 2),
    watches: inotifyLimit("max_user_watches") / 2,
  });

/** All watchers of a process share the kernel's one queue. Node reads all of it in one turn, and hides an overflow. */
const queue = { inThisTurn: 0, overflows: 0 };
/** How many listen to each folder. Together they take one of the kernel's watches. */
const listeners = new Map<string, number>();
const closing: FSWatcher[] = [];

function countEvent(): void {
  if (queue.inThisTurn++ === 0) setImmediate(() => (queue.inThisTurn = 0));
  if (queue.inThisTurn === limits().events) queue.overflows++;
}

/** Node drops what is queued for a closed watch, uncounted. So they close only just after the queue has been read. */
function closeSome(readAfter = -Infinity): void {
  while (closing.length > 0 && performance.now() - readAfter < CLOSING_MS) closing.pop()?.close();
  if (closing.length > 0) setImmediate(closeSome, performance.now());
}

/**
 * Tells of each event in a folder, with null if it cannot say which entry it was. Paths and names are in bytes. Whatever
 * watches a folder that a command can write must use this, or a flood there would hide an overflow from every `Watcher`.
 * Returns a function that stops it.
 */
export function watchFolder(folder: string, onEvent: (name: string | null) => void): () => void {
  let isStopped = false;
  const tell = (name: string | null) => {
    countEvent();
    if (!isStopped) onEvent(name);
  };
  const options = { persistent: false, encoding: "latin1" } as const;
  const handle = watch(nativePath(folder), options, (_, name) => tell(name)).on("error", () => tell(null));
  listeners.set(folder, (listeners.get(folder) ?? 0) + 1);
  return () => {
    if (isStopped) return;
    isStopped = true;
    const others = (listeners.get(folder) ?? 1) - 1;
    if (others > 0) listeners.set(folder, others);
    else listeners.delete(folder);
    if (closing.push(handle) === 1) setImmediate(closeSome);
  };
}

let mountTable: number | undefined;

/** No event tells of a mount. `folder` is in bytes. */
function mountsBelow(folder: string): string {
  const listed = ` ${asMountField(folder)}/`.replace("//", "/");
  const table = orUndefined(() => readMountTable((mountTable ??= openSync("/proc/self/mounts", "r")))) ?? "";
  return table
    .split("\n")
    .filter((line) => line.includes(listed))
    .join();
}

/** The node for `path`, made if need be. */
function nodeAt<Node extends { inside: Map<string, Node> }>(top: Node, path: string, make: () => Node): Node {
  let node = top;
  for (const name of path === "" ? [] : path.split("/")) {
    const inner = node.inside.get(name) ?? make();
    node.inside.set(name, inner);
    node = inner;
  }
  return node;
}

const untouched = (): Touched => ({ isItself: false, inside: new Map() });
const unwatched = (): Watched => ({ inside: new Map() });

const identityOf = (stats: Stats | undefined) => [stats?.dev, stats?.ino, stats?.mode].join();

interface WatcherOptions {
  ignores?: (name: string) => boolean;
  /** Called for each event that is not ignored. */
  onTouched?: () => void;
}

/**
 * Tells which entries of a folder have changed, so that no scan is needed to learn that none has. It is trusted only
 * with Linux's inotify on a local disk, which queues each event before the call that caused it returns.
 */
export class Watcher {
  private readonly name: string;
  private readonly localDisks = new Set<number>();
  private isOpen = limits().events > 0;
  private watched = unwatched();
  private top: string | undefined;
  private mounts = "";
  /** Undefined once anything may have changed. */
  private touched: Touched | undefined = untouched();
  private count = 0;
  private overflows = queue.overflows;

  constructor(
    private readonly root: string,
    private readonly options: WatcherOptions = {},
  ) {
    this.name = bytesOf(basename(root));
  }

  /** Whether a change would be told. */
  get isTrusted(): boolean {
    return this.isOpen && this.watched.inode !== undefined;
  }

  /** Must come before the folder is listed. `real` is its absolute path, in bytes. */
  watch(path: string, real: string, stats: Stats): void {
    if (!this.isOpen) return;
    const node = nodeAt(this.watched, path, unwatched);
    if (node.inode === stats.ino) return;
    this.unwatch(node);
    try {
      const hasRoom = listeners.has(real) || listeners.size < limits().watches;
      if (!hasRoom || !this.isLocal(real, stats)) return this.close();
      if (path === "") [this.top, this.mounts] = [identityOf(stats), mountsBelow(bytesOf(this.root))];
      node.stop = watchFolder(real, (name) => this.onEvent(path, name));
      node.inode = stats.ino;
    } catch (error) {
      // Such a folder is not read either, and the one above it tells when that changes.
      if (!["ENOENT", "ENOTDIR", "EACCES", "ELOOP"].includes(systemCode(error) ?? "")) this.close();
    }
  }

  /** All that was touched since the last call, up to the start of this one. Undefined if only a scan can tell. */
  async take(): Promise<Touched | undefined> {
    // Between two turns the loop has polled the queue.
    await nextTurn();
    await nextTurn();
    const isKnown =
      this.isTrusted &&
      this.overflows === queue.overflows &&
      // No event tells that a folder further up was replaced.
      identityOf(look(this.root)) === this.top &&
      mountsBelow(bytesOf(this.root)) === this.mounts;
    const touched = isKnown ? this.touched : undefined;
    [this.touched, this.count, this.overflows] = [untouched(), 0, queue.overflows];
    // A folder that was moved or replaced is watched anew when it is read.
    if (touched) this.unwatchTouched(this.watched, touched);
    else this.unwatch(this.watched);
    return touched;
  }

  /** For when what `take` gave could not be read. */
  forget(): void {
    this.touched = undefined;
  }

  close(): void {
    this.isOpen = false;
    this.unwatch(this.watched);
  }

  private isLocal(real: string, { dev }: Stats): boolean {
    if (!this.localDisks.has(dev) && LOCAL_TYPES.includes(statfsSync(nativePath(real)).type >>> 0))
      this.localDisks.add(dev);
    return this.localDisks.has(dev);
  }

  private onEvent(folder: string, name: string | null): void {
    if (name !== null && this.options.ignores?.(name)) return;
    this.options.onTouched?.();
    // An event of the top folder itself comes with its name. If it was removed, the next one may get its inode.
    if (name === null || (folder === "" && name === this.name)) return this.forget();
    if (!this.touched) return;
    const entry = nodeAt(nodeAt(this.touched, folder, untouched), name, untouched);
    if (!entry.isItself && ++this.count > MAX_TOUCHED) this.forget();
    entry.isItself = true;
  }

  private unwatchTouched(watched: Watched, { inside }: Touched): void {
    for (const [name, touched] of inside) {
      const node = watched.inside.get(name);
      if (node && !touched.isItself) this.unwatchTouched(node, touched);
      else if (node && watched.inside.delete(name)) this.unwatch(node);
    }
  }

  private unwatch(node: Watched): void {
    node.stop?.();
    node.stop = node.inode = undefined;
    for (const inner of node.inside.values()) this.unwatch(inner);
    node.inside.clear();
  }
}
