import { messageOf } from "@tool-host/protocol";
import { type Author, fileIdentity, type Journal, type Top } from "@tool-host/system";
import type { Touched, Watcher } from "./disk/watcher.ts";
import * as events from "./events.ts";
import { isSmall, mark } from "./marks.ts";
import { audit } from "./record.ts";
import type { Objects } from "./store/objects.ts";
import { useReserve } from "./store/reserve.ts";
import { withStore } from "./store/store.ts";
import type { Entry } from "./store/tree.ts";
import type { Chore } from "./upkeep.ts";

export interface Shift {
  /** The author before stopped at this time, and was not seen to at once. */
  until?: number;
  /** The new author has in fact been at work since the last shift. */
  isLate?: boolean;
}

/** Keeps the journal of one open visit in the running host: it marks the folder's state whenever another author takes over. */
export class Tracker {
  private queue = Promise.resolve();
  private since = Date.now();
  /** A mark has failed, so what the next one finds may be anybody's. */
  private isMuddled = false;
  private objects: Objects | undefined;
  private readonly closed = new AbortController();
  private readonly signal: AbortSignal;

  /** `watcher` has watched since `top` was read. */
  constructor(
    private readonly chore: Chore,
    readonly journal: Journal,
    private readonly watcher: Watcher,
    private top: Top,
    private during: Author,
  ) {
    this.signal = AbortSignal.any([chore.signal, this.closed.signal]);
  }

  /** Resolves once what has changed so far is put down to the author before. It never rejects. */
  shift(to: Author, { until, isLate }: Shift = {}): Promise<void> {
    return this.inTurn(async () => {
      if (to === this.during) return;
      if (!isLate) await this.sync({ until });
      this.during = to;
      this.journal.add({ during: this.isMuddled ? "unsure" : to, time: this.since });
    });
  }

  /** Brings the journal up to now, also with what no watcher is told of. It never rejects. */
  recheck(): Promise<void> {
    return this.inTurn(async () => {
      if (await this.sync({})) return;
      this.watcher.forget();
      await this.sync({});
    });
  }

  /** Resolves when all shifts so far are in the journal. */
  settled(): Promise<void> {
    return this.queue;
  }

  /** Whoever comes next catches up from the journal. */
  close(): void {
    this.closed.abort();
    this.watcher.close();
    this.journal.close();
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    return (this.queue = this.queue
      .then(() => (this.signal.aborted ? undefined : work()))
      .catch(() => undefined));
  }

  /** True if it took a scan. */
  private async sync({ until }: Shift): Promise<boolean> {
    const now = Date.now();
    const touched = await this.watcher.take();
    try {
      if (touched?.inside.size !== 0) await this.mark(touched, until);
      this.isMuddled = false;
    } catch (error) {
      this.signal.throwIfAborted();
      // A folder may have moved while its entries were read.
      this.watcher.forget();
      if (touched) return this.sync({ until });
      if (!this.isMuddled)
        await audit(this.chore, events.failed.of({ task: "around-command", error: messageOf(error) }));
      this.isMuddled = true;
    }
    this.since = now;
    return !touched;
  }

  private mark(touched: Touched | undefined, until: number | undefined): Promise<void> {
    const [{ state, root }, { signal, journal, watcher }] = [this.chore, this];
    useReserve(state.snapshotsFolder, "host");
    return withStore(state, { root, signal, objects: this.objects }, async (store) => {
      this.objects = store.objects;
      const by = this.isMuddled ? "unsure" : this.during;
      const isWanted = (file: Entry, old: Entry | undefined) => {
        if (isSmall(file)) return true;
        if (by === "command" || journal.largeFiles.has(fileIdentity(file))) return false;
        // Beside a server it may be the owner's. But a log or a database would be read again before each command.
        return by === "owner" || old?.inode !== file.inode || isSmall(old);
      };
      const capturing = { base: this.top, watcher, touched, isWanted };
      const captured = await mark(store, journal, { by, since: this.since, until }, capturing);
      this.top = captured?.top ?? this.top;
    });
  }
}
