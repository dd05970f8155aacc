// One side of a sync, for as long as that lasts. It is what the owner is asked about. It only looks: rounds copy.
import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { CallContext, Effect, LeaseContext, Resource } from "@tool-host/core";
import { Changes, hasCode, type Pipe, ToolHostError, unlessAborted, within } from "@tool-host/protocol";
import { isTemporary, type Touched, Watcher } from "@tool-host/system";
import pLimit from "p-limit";
import { GitIgnore, outerRulesOf } from "../gitignore.ts";
import type { Side } from "../half.ts";
import { Mounts } from "../mounts.ts";
import { Selection } from "../selection.ts";
import type { Tree } from "../tree.ts";
import { misspoken, sendPages } from "../wire.ts";
import type { SessionInput } from "./inputs.ts";
import { Memory, Scan, type Surroundings } from "./scanner.ts";
import { Step } from "./states.ts";
import { BaseEntry, FolderDigest, ListReader, MAX_TRIES, type Note, Path, SYNC_LANE } from "./wire.ts";

/** An editor saves in several steps. */
const SETTLE_MS = 10;
/** A watcher misses some writes, as through a memory map. So all is scanned this often, or so that it takes this share of a core. */
const WATCHED_MS = 60_000;
const WATCHED_SHARE = 1 / 200;
/** The same where there is no watcher, and while a large file is being written. */
const UNWATCHED_MS = 1000;
const UNWATCHED_SHARE = 1 / 20;
const PAUSED_MS = 1000;

class Sessions implements Resource {
  readonly byId = new Map<string, Session>();
  close = () => Promise.resolve();
}

interface Call {
  side: Side;
  input: SessionInput;
  lease: LeaseContext;
  tree: Tree;
  effects: Effect[];
  context: CallContext;
  pipe: Pipe;
}

export class Session {
  readonly memory = new Memory();
  /** Scans and rounds take turns, so that reports are in the order of what happened. */
  readonly inTurn = pLimit(1);
  readonly at: Surroundings;
  private readonly over = new AbortController();
  private readonly lists: ListReader;
  private readonly changes = new Changes();
  private readonly tracked = new Set<string>();
  private round = { count: 0, steps: [] as Step[] };
  private scans = 0;
  private isTouched = false;
  private last = { fullAt: 0, fullMs: 0, partMs: 0, thoroughAt: performance.now(), hasPutOff: false };

  private constructor(
    readonly call: Call,
    mounts: Mounts,
  ) {
    const { side, input, lease, tree, context, pipe } = call;
    const onTouched = () => {
      this.isTouched = true;
      this.changes.notify();
    };
    const watcher = input.watch ? new Watcher(tree.top.real, { ignores: isTemporary, onTouched }) : undefined;
    this.at = {
      lease,
      tree,
      context,
      pipe,
      mounts,
      watcher,
      notesIgnored: side === "agent",
      isDryRun: input.dryRun,
    };
    this.lists = new ListReader(pipe);
  }

  static async serve(call: Call): Promise<void> {
    const [{ byId }, { id, reset, dryRun }] = [call.lease.use(Sessions), call.input];
    const session = new Session(
      call,
      await Mounts.open(call.lease, call.tree, { forget: reset, isDryRun: dryRun }),
    );
    byId.set(id, session);
    try {
      const { signal } = call.context;
      await unlessAborted(session.begin(), signal);
      await unlessAborted(
        Promise.race([session.listen(), ...(call.input.watch ? [session.watch()] : [])]),
        signal,
      );
    } finally {
      byId.delete(id);
      session.over.abort(new ToolHostError("Cancelled", "The sync is over."));
      session.at.watcher?.close();
    }
  }

  /** The session that a round belongs to, and the round's steps. */
  static async of(lease: LeaseContext, { id, round }: { id: string; round: number }, signal: AbortSignal) {
    const session = lease.use(Sessions).byId.get(id);
    if (!session) throw new ToolHostError("LeaseLost", "The sync that this round belongs to is over.");
    const waiting = AbortSignal.any([signal, session.over.signal]);
    while (session.round.count < round) await unlessAborted(session.changes.next(), waiting);
    if (session.round.count > round) throw new ToolHostError("Cancelled", "A later round has begun.");
    const { steps } = session.round;
    session.round.steps = [];
    session.call.context.recheck(session.call.effects);
    return { session, steps };
  }

  /** A fresh look at the disk, by the ignore files as they are now. */
  openScan(tree = this.at.tree): Scan {
    const { exclude, outer = outerRulesOf(tree.top.real) } = this.call.input;
    const selection = new Selection(
      tree,
      { exclude, gitignore: true },
      new GitIgnore(tree, outer, this.tracked),
    );
    return new Scan({ ...this.at, tree }, this.memory, selection);
  }

  report(notes: Note[]): Promise<void> {
    return sendPages(this.call.pipe, SYNC_LANE.report, notes);
  }

  /** The agent knows the base, so only the folders that differ from that are gone through. */
  private async begin(): Promise<void> {
    await sendPages(this.call.pipe, SYNC_LANE.folder, [hash("sha256", this.at.tree.top.real)]);
    const [{ told }, scan] = [this.memory, await this.read(undefined)];
    const digests = await (await this.expect(SYNC_LANE.digests)).read(FolderDigest);
    const differing = digests.flatMap(([folder, digest], index) => {
      if (scan.digestOf(folder) !== digest) return index;
      told.setText(folder, scan.folders.get(folder) ?? "");
      return [];
    });
    await sendPages(this.call.pipe, SYNC_LANE.digests, differing);
    if (differing.length > 0)
      for (const [path, state] of await (await this.expect(SYNC_LANE.base)).read(BaseEntry))
        told.set(path, state);
    const notes = await scan.changes(differing.map((index) => digests[index]?.[0] ?? ""));
    await this.report([...notes, ["scan", "0", ""]]);
  }

  private async expect(lane?: number) {
    const list = await this.lists.next();
    if (!list) throw new ToolHostError("Cancelled", "The sync was stopped.");
    if (lane !== undefined && list.lane !== lane) throw misspoken("sent something out of turn");
    return list;
  }

  private async listen(): Promise<void> {
    for (;;) {
      const { lane, read } = await this.expect();
      if (lane === SYNC_LANE.end) return;
      if (lane === SYNC_LANE.steps) {
        // The owner may have been told that it is done once.
        if (!this.call.input.watch && this.round.count >= 2 * MAX_TRIES)
          throw misspoken("went on after its last round");
        this.round = { count: this.round.count + 1, steps: await read(Step) };
        this.changes.notify();
      } else if (lane === SYNC_LANE.scan) {
        const tracked = await read(Path);
        this.tracked.clear();
        for (const path of tracked) this.tracked.add(path);
        await this.inTurn(async () => {
          const notes = await (await this.read(undefined)).changes();
          await this.report([...notes, ["scan", String(++this.scans), ""]]);
        });
      } else throw misspoken("sent something out of turn");
    }
  }

  private async watch(): Promise<void> {
    const [{ watcher }, { signal }] = [this.at, this.over];
    const untilDue = () => {
      const { fullAt, fullMs, hasPutOff } = this.last;
      const [leastMs, share] =
        watcher?.isTrusted && !hasPutOff ? [WATCHED_MS, WATCHED_SHARE] : [UNWATCHED_MS, UNWATCHED_SHARE];
      return fullAt + Math.max(leastMs, fullMs / share) - performance.now();
    };
    signal.addEventListener("abort", () => this.changes.notify());
    while (!signal.aborted) {
      if (!this.isTouched && untilDue() > 0) {
        await within(untilDue(), this.changes.next());
        continue;
      }
      // A folder that never rests is read half of the time at most.
      await sleep(SETTLE_MS + Math.min(UNWATCHED_MS, this.last.partMs), undefined, { signal });
      await this.inTurn(async () => {
        this.isTouched = false;
        const touched = await watcher?.take();
        const notes = await (await this.read(untilDue() > 0 ? touched : undefined)).changes();
        if (notes.some(([kind]) => kind !== "top") || !touched) await this.report(notes);
      });
    }
  }

  private async read(touched: Touched | undefined): Promise<Scan> {
    await this.recheck();
    const [{ last }, began, scan] = [this, performance.now(), this.openScan()];
    // A file that never rests is taken as it is now and then.
    const isPatient =
      this.call.input.watch && (touched !== undefined || began - last.thoroughAt < WATCHED_MS);
    await scan.read(touched, isPatient);
    const now = performance.now();
    if (touched) Object.assign(last, { partMs: now - began, hasPutOff: last.hasPutOff || scan.hasPutOff });
    else Object.assign(last, { fullAt: now, fullMs: now - began, partMs: 0, hasPutOff: scan.hasPutOff });
    if (!isPatient) last.thoroughAt = now;
    return scan;
  }

  /** Policy may have changed. A pause is waited out, so that the owner is not asked again after it. */
  private async recheck(): Promise<void> {
    for (
      const { context, effects } = this.call;
      ;
      await sleep(PAUSED_MS, undefined, { signal: context.signal })
    ) {
      try {
        return context.recheck(effects);
      } catch (error) {
        if (!hasCode(error, "HostPaused")) throw error;
      }
    }
  }
}
