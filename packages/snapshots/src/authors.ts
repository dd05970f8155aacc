import type { Witness } from "@tool-host/core";
import type { Author } from "@tool-host/system";
import type { SnapshotHost } from "./host.ts";
import { SnapshotDirectory } from "./store/catalog.ts";
import type { AuthorChange, Tracker } from "./upkeep.ts";

/** A job's record has the exact time of its end, so this only bounds how long that goes unnoticed. */
const JOBS_LOOK_MS = 250;

/** Who is at work in one folder, over all its leases and jobs. It tells the open visit's tracker. */
export class ActiveAuthors implements Witness {
  private readonly counts = { command: 0, unsure: 0 };
  private jobsTimer: NodeJS.Timeout | undefined;
  private tracker: Tracker | undefined;

  constructor(
    private readonly state: SnapshotHost,
    private readonly root: string,
  ) {}

  async enter(how: "command" | "unsure" | "leftover"): Promise<() => Promise<void>> {
    const count = (by: number, authorChange?: AuthorChange) => {
      this.lookAtJobs();
      this.counts[how === "command" ? how : "unsure"] += by;
      return this.tell(authorChange);
    };
    await count(1, { isLate: how === "leftover" && this.author() === "owner" });
    return () => count(-1);
  }

  followJobs(): void {
    if (this.jobs().every(({ ending }) => ending)) return;
    this.jobsTimer ??= setInterval(() => this.lookAtJobs(), JOBS_LOOK_MS).unref();
    void this.tell();
  }

  /** Makes `tracker` the one that is told, and closes the one before. */
  track(tracker: Tracker | undefined): void {
    this.tracker?.close();
    this.tracker = tracker;
    if (tracker) this.followJobs();
    void this.tell();
  }

  /** A tool has made its changes. */
  workAhead(): void {
    void this.tracker?.workAhead();
  }

  /** The tracker, once it has been told of all that has happened. */
  async current(): Promise<Tracker | undefined> {
    this.lookAtJobs();
    await this.tracker?.settled();
    return this.tracker;
  }

  private author(): Author {
    if (this.counts.command > 0) return "command";
    return this.counts.unsure > 0 || this.jobsTimer ? "unsure" : "owner";
  }

  private async tell(authorChange?: AuthorChange): Promise<void> {
    await this.tracker?.setAuthor(this.author(), authorChange);
  }

  private jobs() {
    return this.state.jobs.stored(new SnapshotDirectory(this.state.snapshotsFolder, this.root).holds);
  }

  private lookAtJobs(): void {
    if (!this.jobsTimer) return;
    const ends = this.jobs().map(({ ending }) => (ending ? Date.parse(ending.endedAt) : Infinity));
    if (ends.includes(Infinity)) return;
    clearInterval(this.jobsTimer);
    this.jobsTimer = undefined;
    void this.tell({ until: ends.length > 0 ? Math.max(...ends) : undefined });
  }
}
