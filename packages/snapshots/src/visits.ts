import { existsSync, statfsSync } from "node:fs";
import { type Effect, isPathEffect, isWithin } from "@tool-host/core";
import { type Log, roomOnDisk } from "@tool-host/platform";
import {
  type Deferred,
  deferred,
  hasCode,
  messageOf,
  orUndefined,
  throwIfAborted,
  ToolHostError,
  unlessAborted,
  within,
} from "@tool-host/protocol";
import type { Journal } from "@tool-host/system";
import { ActiveAuthors } from "./authors.ts";
import { Background, BURST_GAP_MS } from "./background.ts";
import type { SnapshotHost, StoreReply, StoreRequest, VisitCall, VisitLease, VisitLeases } from "./host.ts";
import { followMoves } from "./moves.ts";
import type { VisitActivity } from "./record.ts";
import { openVisit, SnapshotDirectory, type Visit } from "./store/catalog.ts";
import type { Tracker, UpkeepContext } from "./upkeep.ts";

interface OpenVisit extends VisitActivity {
  agent: string;
  /** The `lastActive` that is in the catalog. */
  stored: number;
  /** While it is set, changes may go ahead without a look at the store. Unset after a restart, and once the owner steps in. */
  journal?: Journal;
}

/** How long work that failed is left alone, unless a change cannot go on without it. */
const RETRY_MS = 60_000;
const STORE_ACTIVITY_MS = 60_000;
const COLLECT_EVERY_MS = 24 * 60 * 60 * 1000;
/** Once this much more of the disk is free, a snapshot that did not fit may. */
const FREED_BYTES = 16 * 1024 * 1024;
const CLOSING_MS = 5_000;
const TELL_AFTER_MS = 1_000;
/** A tool's change waits this long for the visit's snapshot. In a small folder that is then done, and has nothing of later. */
const HEAD_START_MS = 100;
/** A call lists a program among its first effects. Should one start all the same, its witness makes it wait. */
const EFFECTS_LOOKED_AT = 16;

const WAITING = {
  tool: "The host is finishing other work on its snapshots, so that its owner can undo this change.",
  program:
    "The host is taking a snapshot of the folder first, so that its owner can undo what commands change. A large folder takes a while.",
};

const UNPROTECTED = "Note: the host could not take a snapshot first, so its owner cannot undo this change.";

/** The cause may name paths that the agent must not learn of, so only the owner gets it, in the audit log. */
function refusal(error: unknown): ToolHostError {
  const isFull = hasCode(error, "DiskFull");
  return new ToolHostError(
    isFull ? "DiskFull" : "FileIoError",
    "Nothing was changed: the host takes a snapshot first, so that its owner can undo changes, and that failed" +
      `${isFull ? " because its disk is full" : ""}. Reading still works. Ask the owner to look at tool-host audit, ` +
      "and to repair the cause or run tool-host config set snapshots optional.",
  );
}

/** Whether a call does nothing but read and write files, and so keeps by itself whatever it destroys. */
function isOfFilesOnly(lists: readonly Iterable<Effect>[]): boolean {
  return lists.every((effects) => {
    let left = EFFECTS_LOOKED_AT;
    for (const effect of effects) {
      if (!isPathEffect(effect)) return false;
      if (--left === 0) break;
    }
    return true;
  });
}

type Work = (upkeep: typeof import("./upkeep.ts"), context: UpkeepContext) => Promise<void>;

/** A visit that is being begun or taken up. */
interface Beginning {
  /** Resolved once a tool's change has waited long enough. */
  early: Deferred<void>;
  /** Until the visit has a journal. */
  opening?: Deferred<void>;
  done: Promise<void>;
}

/** The running host's side of undo: which visits are open, and when a snapshot is due. */
export class Visits {
  private readonly open = new Map<string, OpenVisit>();
  private readonly authors = new Map<string, ActiveAuthors>();
  /** Calls that have been let through to change something, and have not ended. */
  private readonly changing = new Map<VisitCall, VisitLease>();
  /** Those of them that run no program. */
  private readonly writing = new Set<VisitCall>();
  private lastCallEnded = -Infinity;
  private readonly backgrounds = new Map<string, Background>();
  private readonly beginnings = new Map<string, Beginning>();
  /** The first snapshot or the collection that is under way. Either can be cut short, and a tool's change waits for neither. */
  private chore: { root: string; stop: AbortController } | undefined;
  /** By kind and folder: the work that is under way, and when work may next be tried. */
  private readonly working = new Map<string, Promise<void>>();
  private readonly notBefore = new Map<string, number>();
  /** By folder: why its last snapshot failed, when, and how much room there was. */
  private readonly failures = new Map<string, { error: unknown; time: string; room: number }>();
  private readonly stopped = new AbortController();
  private maintenance: Promise<void> | undefined;
  private idleMs = Infinity;

  constructor(
    private readonly state: SnapshotHost,
    private readonly log: Log,
    private readonly leases: VisitLeases,
  ) {}

  /** To be told of each process that an agent drives in the folder. */
  witnessIn(root: string): ActiveAuthors {
    const authors = this.authors.get(root) ?? new ActiveAuthors(this.state, root);
    this.authors.set(root, authors);
    return authors;
  }

  /** Resolves once the change can be undone: to the journal for it, or else perhaps to a note for the agent. */
  async beforeChange(
    lease: VisitLease,
    call: VisitCall,
    effects: readonly Iterable<Effect>[],
  ): Promise<{ journal?: Journal; note?: string }> {
    const [root, isTool] = [lease.workspace.path, isOfFilesOnly(effects)];
    // After a failure nothing goes ahead until a snapshot has worked.
    const mayGoAhead = () => isTool && !this.failures.has(root);
    let journal: Journal | undefined;
    while (!(journal = this.touch(lease)?.journal) || (this.beginnings.has(root) && !mayGoAhead())) {
      const setting = this.state.config.get("snapshots");
      if (setting === "off") return {};
      if (setting === "optional" && !this.isDue(`begin ${root}`)) return { note: UNPROTECTED };
      const { early, opening, done } = this.begin(root, lease.pairing.agent);
      const message = WAITING[mayGoAhead() ? "tool" : "program"];
      const telling = setTimeout(() => call.progress({ kind: "snapshot", message }), TELL_AFTER_MS);
      const headStart = mayGoAhead() ? setTimeout(early.resolve, HEAD_START_MS) : undefined;
      const ready = headStart && opening ? Promise.race([done, opening.promise]) : done;
      try {
        await this.backgroundOf(root).urgently(unlessAborted(ready, call.wanted));
      } catch (error) {
        throwIfAborted(call.wanted);
        if (setting === "optional") return { note: UNPROTECTED };
        throw refusal(error);
      } finally {
        clearTimeout(telling);
        clearTimeout(headStart);
      }
    }
    this.changing.set(call, lease);
    if (isTool) this.writing.add(call);
    return { journal };
  }

  /** Any call keeps its agent's visit open. */
  afterCall(lease: VisitLease, call: VisitCall): void {
    this.touch(lease);
    this.changing.delete(call);
    this.lastCallEnded = performance.now();
    if (this.writing.delete(call)) this.witnessIn(lease.workspace.path).workAhead();
  }

  /** Why the last snapshot of a folder failed, unless one has been taken since or room has been made for it. */
  failureAt(root: string): unknown {
    const failure = this.failures.get(root);
    if (!failure) return undefined;
    const newest = orUndefined(() => this.directoryOf(root).catalog.read().snapshots.at(-1)?.time) ?? "";
    const hasRoom = hasCode(failure.error, "DiskFull") && this.room() > failure.room + FREED_BYTES;
    return newest > failure.time || hasRoom ? undefined : failure.error;
  }

  /** Does its part in an owner's command: see `StoreRequest`. */
  async answer({ root, step }: StoreRequest): Promise<StoreReply> {
    const [open, isBusy, authors] = [this.open.get(root), this.isBusy(root), this.witnessIn(root)];
    if (open && isBusy) open.lastActive = Date.now();
    const lets = step === "seize" || step === "moved" || (step === "claim" && !isBusy);
    if (lets) this.untrack(root);
    if (step === "stop" || step === "seize" || step === "moved") {
      const isThere = ({ workspace: { path } }: VisitLease) =>
        step === "moved" ? path === root : isWithin(root, path) || isWithin(path, root);
      await this.leases.end(this.leases.all().filter(isThere), step === "moved" ? "moved" : "restoring");
      await this.leases.settled();
    }
    // The asker of a claim holds the store, for which the tracker may be waiting.
    const tracker = lets || step === "claim" ? undefined : await authors.current();
    // After a stop, the asker ends the visit with a scan of its own.
    if (step === "look") await tracker?.recheck();
    if (open && lets) await this.storeActivity(root, open).catch(this.failed);
    if (step === "moved") this.open.delete(root);
    return { isBusy, isTracked: tracker !== undefined };
  }

  /** Starts whatever is due: taking up or ending a visit, a first snapshot, a collection. */
  lookAgain(): void {
    if (this.stopped.signal.aborted) return;
    this.idleMs = this.state.config.get("visitIdleSeconds") * 1000;
    this.takeUp();
    for (const [root, open] of this.open) {
      if (this.isBusy(root)) open.lastActive = Date.now();
      if (Date.now() - open.lastActive >= this.idleMs) this.end(root, open).catch(this.failed);
      else if (Date.now() - open.stored >= Math.min(STORE_ACTIVITY_MS, this.idleMs / 4))
        this.storeActivity(root, open).catch(this.failed);
    }
    this.maintenance ??= this.maintain()
      .catch(this.failed)
      .finally(() => (this.maintenance = undefined));
  }

  /** An open visit stays open, and the next host takes it up. */
  async close(): Promise<void> {
    const settling = [...this.open.keys()].map((root) => this.witnessIn(root).current());
    await within(CLOSING_MS, Promise.all(settling));
    this.stopped.abort();
    for (const root of this.open.keys()) this.untrack(root);
    const storing = [...this.open].map(([root, open]) => this.storeActivity(root, open));
    await Promise.allSettled([...storing, ...this.working.values(), this.maintenance]);
  }

  private touch({ workspace, pairing }: VisitLease): OpenVisit | undefined {
    const [open, now] = [this.open.get(workspace.path), Date.now()];
    if (open?.agent !== pairing.agent.id) return undefined;
    if (now - open.lastActive >= this.idleMs && !this.isBusy(workspace.path)) return undefined;
    open.lastActive = now;
    return open;
  }

  private isBusy(root: string): boolean {
    const commanding = this.leases.all().filter(({ context }) => context.running.size > 0);
    if ([...this.changing.values(), ...commanding].some(({ workspace }) => workspace.path === root))
      return true;
    return this.state.jobs.stored((job) => !job.ending && this.directoryOf(root).holds(job)).length > 0;
  }

  /** Learns of the visits that an earlier host left open, or that came here with their folder. */
  private takeUp(): void {
    for (const { root, catalog } of this.directories()) {
      const visit = openVisit(catalog.read());
      if (!visit || this.open.has(root) || this.beginnings.has(root)) continue;
      const stored = Date.parse(visit.lastActive);
      this.open.set(root, { visit: visit.id, agent: visit.agent.id, lastActive: stored, stored });
      if (Date.now() - stored >= this.idleMs && !this.isBusy(root)) continue;
      this.begin(root);
    }
  }

  /**
   * Begins a visit of `agent`, or without one takes up the open visit. It goes on if its call is cancelled, so that a
   * caller who gives up and tries again does not start it over.
   */
  private begin(root: string, agent?: Visit["agent"]): Beginning {
    const underWay = this.beginnings.get(root);
    if (underWay) return underWay;
    const early = deferred();
    void early.promise.then(() => this.chore?.root === root && this.chore.stop.abort());
    const done = this.run("begin", root, async (upkeep, context) => {
      if (agent) await followMoves(this.state);
      await this.letGo(root);
      const onOpen = (visit: Visit, tracker: Tracker) => {
        this.track(root, visit, tracker, agent ? Date.now() : (context.known?.()?.lastActive ?? 0));
        beginning.opening?.resolve();
        beginning.opening = undefined;
      };
      await upkeep.begin(context, agent, onOpen, early.promise).catch((error: unknown) => {
        this.untrack(root);
        throw error;
      });
    }).finally(() => this.beginnings.delete(root));
    done.catch(this.failed);
    const beginning: Beginning = { early, opening: deferred(), done };
    this.beginnings.set(root, beginning);
    return beginning;
  }

  private track(root: string, visit: Visit, tracker: Tracker, lastActive: number): void {
    const [stored, { journal }] = [Date.parse(visit.lastActive), tracker];
    this.idleMs = this.state.config.get("visitIdleSeconds") * 1000;
    this.open.set(root, { visit: visit.id, agent: visit.agent.id, lastActive, stored, journal });
    this.witnessIn(root).track(tracker);
  }

  private untrack(root: string): void {
    Object.assign(this.open.get(root) ?? {}, { journal: undefined });
    this.witnessIn(root).track(undefined);
  }

  /** As `untrack`, once the journal has all that the tracker was told. */
  private async letGo(root: string): Promise<void> {
    Object.assign(this.open.get(root) ?? {}, { journal: undefined });
    await this.witnessIn(root).current();
    this.untrack(root);
  }

  private async end(root: string, open: OpenVisit): Promise<void> {
    if (this.beginnings.has(root)) return;
    this.untrack(root);
    if (!this.isDue(`end ${root}`)) return;
    await this.run("end", root, (upkeep, context) => upkeep.endIfOver(context));
    if (this.open.get(root) === open && openVisit(this.directoryOf(root).catalog.read())?.id !== open.visit)
      this.open.delete(root);
  }

  private async storeActivity(root: string, open: OpenVisit): Promise<void> {
    const { catalog } = this.directoryOf(root);
    if (open.stored === open.lastActive || openVisit(catalog.read())?.id !== open.visit) return;
    const lastActive = new Date((open.stored = open.lastActive)).toISOString();
    await catalog.update(({ visits }) =>
      Object.assign(visits.find(({ id }) => id === open.visit) ?? {}, { lastActive }),
    );
  }

  /** One at a time. A folder that no agent may change needs no snapshot. */
  private async maintain(): Promise<void> {
    if (this.changing.size === 0) await followMoves(this.state);
    const changeable = this.state.livePairings().filter(({ mode }) => mode !== "read-only");
    for (const { path: root } of changeable.flatMap(({ workspaces }) => workspaces)) {
      if (!this.isDue(`first ${root}`) || this.state.config.get("snapshots") === "off") continue;
      this.notBefore.set(`first ${root}`, Infinity);
      const { snapshots, collectedAt } = this.directoryOf(root).catalog.read();
      if (snapshots.length === 0 && collectedAt === undefined)
        await this.runChore("first", root, (upkeep, context) => upkeep.takeFirst(context));
    }
    if (!this.isDue("collect")) return;
    this.notBefore.set("collect", Date.now() + COLLECT_EVERY_MS / 24);
    for (const { root, catalog } of this.directories()) {
      const { snapshots, collectedAt = snapshots[0]?.time } = catalog.read();
      if (collectedAt === undefined || Math.abs(Date.now() - Date.parse(collectedAt)) >= COLLECT_EVERY_MS)
        await this.runChore("collect", root, (upkeep, context) => upkeep.collectOld(context));
    }
  }

  private async runChore(kind: string, root: string, work: Work): Promise<void> {
    // It could get the store first, and no longer be cut short.
    await this.beginnings.get(root)?.done.catch(() => undefined);
    const { stop } = (this.chore = { root, stop: new AbortController() });
    await this.run(kind, root, work, AbortSignal.any([this.stopped.signal, stop.signal])).catch(this.failed);
    this.chore = undefined;
  }

  private run(kind: string, root: string, work: Work, signal = this.stopped.signal): Promise<void> {
    const [key, background] = [`${kind} ${root}`, this.backgroundOf(root)];
    const context = { state: this.state, root, signal, background, known: () => this.open.get(root) };
    const running =
      this.working.get(key) ??
      import("./upkeep.ts")
        .then((upkeep) => work(upkeep, context))
        .then(() => {
          if (kind === "begin") this.failures.delete(root);
        })
        .catch((error: unknown) => {
          this.notBefore.set(key, Date.now() + RETRY_MS);
          // A folder that is away says so itself, and needs no more than to come back.
          if (kind !== "collect" && !signal.aborted && existsSync(root))
            this.failures.set(root, { error, time: new Date().toISOString(), room: this.room() });
          throw error;
        })
        .finally(() => this.working.delete(key));
    this.working.set(key, running);
    return running;
  }

  private backgroundOf(root: string): Background {
    const isServing = () => this.writing.size > 0 || performance.now() - this.lastCallEnded < BURST_GAP_MS;
    const background = this.backgrounds.get(root) ?? new Background(isServing);
    this.backgrounds.set(root, background);
    return background;
  }

  private room(): number {
    return orUndefined(() => roomOnDisk(statfsSync(this.state.home))) ?? 0;
  }

  private isDue(key: string): boolean {
    return Date.now() >= (this.notBefore.get(key) ?? 0);
  }

  private directoryOf(root: string): SnapshotDirectory {
    return new SnapshotDirectory(this.state.snapshotsFolder, root);
  }

  private directories(): SnapshotDirectory[] {
    return SnapshotDirectory.all(this.state.snapshotsFolder, this.failed);
  }

  private readonly failed = (error: unknown): void => {
    this.log.debug({ cause: messageOf(error) }, "snapshot work failed");
  };
}
