import { type FSWatcher, readFileSync, type Stats, watch } from "node:fs";
import { basename } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { look } from "@tool-host/core";
import { isOnNetworkDisk } from "@tool-host/platform";
import { orUndefined, systemCode } from "@tool-host/protocol";
import { bytesOf, isTemporary, nativePath } from "@tool-host/system";

/** An entry that something happened to, or a folder above one. */
export interface Touched {
  isItself: boolean;
  inside: Map<string, Touched>;
}

interface Watched {
  inode?: number;
  handle?: FSWatcher;
  inside: Map<string, Watched>;
}

/** Past this many events a scan is no slower, and their names would only take memory. */
const MAX_EVENTS = 20_000;

function inotifyLimit(name: string): number {
  return orUndefined(() => Number(readFileSync(`/proc/sys/fs/inotify/${name}`, "latin1"))) ?? 0;
}

/** All watchers of a process share the kernel's one queue. Node reads all of it in one turn, and hides an overflow. */
const queue = { inThisTurn: 0, overflows: 0, watches: 0 };

function countEvent(most: number): void {
  if (queue.inThisTurn++ === 0) setImmediate(() => (queue.inThisTurn = 0));
  if (queue.inThisTurn === most) queue.overflows++;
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

/**
 * Tells which entries of a folder have changed, so that no scan is needed to learn that none has. It is trusted only
 * with Linux's inotify on a local disk, which queues each event before the call that caused it returns.
 */
export class Watcher {
  /** Half of each limit is left to other watchers and programs. */
  private readonly mostAtOnce = Math.floor(inotifyLimit("max_queued_events") / 2);
  private readonly mostWatches = inotifyLimit("max_user_watches") / 2;
  private readonly name: string;
  private isTrusted: boolean;
  private watched = unwatched();
  /** Undefined once anything may have changed. */
  private touched: Touched | undefined = untouched();
  private events = 0;
  private overflows = queue.overflows;

  constructor(private readonly root: string) {
    this.name = bytesOf(basename(root));
    this.isTrusted = this.mostAtOnce > 0 && !isOnNetworkDisk(root);
  }

  /** Must come before the folder is listed. `real` is its absolute path, in bytes. */
  watch(path: string, real: string, { ino }: Stats): void {
    if (!this.isTrusted) return;
    const node = nodeAt(this.watched, path, unwatched);
    if (node.inode === ino) return;
    this.unwatch(node);
    try {
      if (queue.watches >= this.mostWatches) return this.close();
      node.handle = watch(nativePath(real), { persistent: false, encoding: "latin1" }, (_, name) =>
        this.onEvent(path, name),
      );
      node.handle.on("error", () => this.close());
      node.inode = ino;
      queue.watches++;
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
    const isKnown = this.isTrusted && this.overflows === queue.overflows && this.watched.inode !== undefined;
    // No event tells that a folder further up was replaced.
    const touched = isKnown && look(this.root)?.ino === this.watched.inode ? this.touched : undefined;
    [this.touched, this.events, this.overflows] = [untouched(), 0, queue.overflows];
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
    this.isTrusted = false;
    this.unwatch(this.watched);
  }

  private onEvent(folder: string, name: string | null): void {
    countEvent(this.mostAtOnce);
    if (name !== null && isTemporary(name)) return;
    // An event of the top folder itself comes with its name. If it was removed, the next one may get its inode.
    if (folder === "" && name === this.name) return this.forget();
    if (name === null || ++this.events > MAX_EVENTS) return this.forget();
    if (this.touched) nodeAt(nodeAt(this.touched, folder, untouched), name, untouched).isItself = true;
  }

  private unwatchTouched(watched: Watched, { inside }: Touched): void {
    for (const [name, touched] of inside) {
      const node = watched.inside.get(name);
      if (node && !touched.isItself) this.unwatchTouched(node, touched);
      else if (node && watched.inside.delete(name)) this.unwatch(node);
    }
  }

  private unwatch(node: Watched): void {
    if (node.handle) queue.watches--;
    node.handle?.close();
    node.handle = node.inode = undefined;
    for (const inner of node.inside.values()) this.unwatch(inner);
    node.inside.clear();
  }
}
