// A sync from the opening of its two sessions to their end.
import { setTimeout as sleep } from "node:timers/promises";
import type { AgentContext, Place } from "@tool-host/core";
import { Changes, randomId, ToolHostError, unlessAborted, visible, within } from "@tool-host/protocol";
import { isFar } from "../compression.ts";
import { IGNORE_FILE, outerRulesOf, Tracking } from "../gitignore.ts";
import { VERSION } from "../half.ts";
import { causeOf, runHalves } from "../join.ts";
import { nameOf } from "../names.ts";
import { MAX_ENTRIES, tooManyEntries } from "../wire.ts";
import type { BaseLock } from "./base-lock.ts";
import type { Base, Pair, SideName } from "./base.ts";
import { SYNC_HALVES } from "./halves.ts";
import type { Outcome } from "./outcome.ts";
import { Pacing } from "./pacing.ts";
import { Peer } from "./peer.ts";
import { reconcile } from "./reconcile.ts";
import { ABSENT, type Step } from "./states.ts";
import type { SyncInput } from "./inputs.ts";
import { otherOf, SIDES, Views } from "./views.ts";
import { MAX_TRIES, type Note, SYNC_LANE } from "./wire.ts";

/** A larger round's new files are not recorded beforehand. After a kill, one that was edited meanwhile shows as a conflict. */
const MAX_RECORDED_NEW = 10_000;
const AFTER_FAILURE_MS = 10_000;

/** A side's folder is not the one that the base is about. */
export class Replaced extends Error {}

export interface Terms {
  input: SyncInput;
  pair: Pair;
  place: Place;
  context: AgentContext;
  outcome: Outcome;
  bases: BaseLock;
}

class SideStatus {
  top = { identity: "", state: ABSENT };
  scans = -1;
  round = 0;
}

export class Run {
  private readonly views: Views;
  private readonly pacing: Pacing;
  private readonly tracking: Tracking;
  private readonly changes = new Changes();
  private readonly status = { local: new SideStatus(), remote: new SideStatus() };
  /** What the local repository tracks in spite of a pattern. A host is not believed on that, or it could ask for any file. */
  private readonly tracked = { paths: new Set<string>(), told: 0 };
  private readonly asked = { scans: 0, rounds: 0 };
  /** The latest round's, by path. */
  private steps = new Map<string, Step>();
  private receiver: SideName | undefined;
  private reports = 0;
  private isWorthAnotherLook = false;
  private failure: { error: unknown } | undefined;

  private constructor(
    private readonly terms: Terms,
    private readonly id: string,
    private readonly peers: Record<SideName, Peer>,
    private readonly base: Base,
  ) {
    [this.views, this.pacing] = [new Views(base), new Pacing(terms.input.watch)];
    this.tracking = new Tracking(terms.pair.local);
    for (const side of SIDES)
      peers[side].begin(base.states, {
        hear: (notes) => this.hear(side, notes),
        fail: (error) => {
          this.failure ??= { error };
          this.changes.notify();
        },
      });
  }

  static async open(terms: Terms): Promise<Run> {
    const [{ input, pair, place, context }, id] = [terms, randomId()];
    const [{ exclude, watch, dryRun, reset }, { signal, ask, progress }] = [input, context];
    const open = (at: Place, half: "agent" | "host", own: object) => {
      const session = { id, version: VERSION, exclude, watch, dryRun, reset, ...own };
      return new Peer(at, {
        signal,
        ask,
        progress,
        tool: SYNC_HALVES[half].session,
        input: session,
        patient: watch,
      });
    };
    const outer = outerRulesOf(pair.local);
    const remote = open(place, "host", { path: pair.remote, ...(outer && { outer }) });
    const peers = { remote, local: open(context.agent.local, "agent", { path: pair.local }) };
    try {
      const [folder] = await Promise.all([remote.folder(), peers.local.folder()]);
      return new Run(terms, id, peers, await terms.bases.baseFor(folder));
    } catch (error) {
      await Promise.all(SIDES.map((side) => peers[side].end({ isInOrder: false })));
      throw error;
    }
  }

  /** Under `watch`, it ends only by failing. */
  async run(): Promise<void> {
    let isInOrder = false;
    try {
      await this.scanned();
      await (this.terms.input.watch ? this.watch() : this.once());
      isInOrder = true;
    } finally {
      await Promise.all(SIDES.map((side) => this.peers[side].end({ isInOrder })));
      this.base.close();
    }
  }

  private async once(): Promise<void> {
    for (let tries = 1; ; tries++) {
      const failure = await this.takeSteps(await this.survey());
      if (tries === MAX_TRIES && failure) throw failure;
      if (this.terms.input.dryRun || tries === MAX_TRIES || !(failure || this.isWorthAnotherLook)) break;
      await this.scanAgain();
    }
    await this.survey();
  }

  private async watch(): Promise<never> {
    const { outcome, context } = this.terms;
    for (let failures = 0; ;) {
      const steps = await this.survey();
      const [local, remote, reports] = [
        this.pacing.due("local", steps.local),
        this.pacing.due("remote", steps.remote),
        this.reports,
      ];
      if (local.now.length + remote.now.length === 0) {
        const putOffMs = Math.min(local.inMs, remote.inMs);
        const waitMs = putOffMs < Infinity ? putOffMs : this.pacing.retryInMs;
        for (const message of outcome.news()) context.progress({ kind: "sync", message });
        const woken = this.until(() => this.reports !== reports);
        woken.catch(() => undefined); // The next survey meets the same failure.
        await (waitMs === Infinity ? woken : within(waitMs, woken));
        continue;
      }
      const failure = await this.takeSteps({ local: local.now, remote: remote.now });
      failures = failure ? failures + 1 : 0;
      if (failure && failures >= MAX_TRIES) {
        if (["PolicyDenied", "LimitExceeded", "ProtocolMismatch"].includes(failure.code)) throw failure;
        context.progress({ kind: "sync", message: `${failure.message} Trying again.` });
        await sleep(AFTER_FAILURE_MS, undefined, { signal: context.signal });
      }
      if (failure) await this.scanAgain();
    }
  }

  /** The steps that are open. It also brings the outcome up to date. */
  private async survey(): Promise<Record<SideName, Step[]>> {
    const { input, outcome } = this.terms;
    await this.until(() => true);
    if (this.tracked.paths.size > this.tracked.told) await this.scanAgain();
    this.requireTops();
    const { steps, conflicts, skipped } = reconcile(this.views, input.prefer, this.tracking.now());
    this.base.save();
    const open = this.pacing.withoutRefused(steps, skipped);
    [outcome.conflicts, outcome.skipped] = [conflicts, skipped];
    return open;
  }

  private shown(side: SideName): string {
    const { pair, place } = this.terms;
    return side === "local" ? pair.local : `${place.label}:${pair.remote}`;
  }

  private requireTops(): void {
    const { views, base, status } = this;
    if (SIDES.every((side) => status[side].top.state === ABSENT))
      throw new ToolHostError(
        "FileNotFound",
        `Neither ${this.shown("local")} nor ${this.shown("remote")} exists. Check the paths.`,
      );
    const hasBase = base.states.inside("").size > 0;
    for (const side of SIDES) {
      const isMissing = status[side].top.state === ABSENT;
      if (!hasBase || !(isMissing || (views.isEmpty(side) && !views.isEmpty(otherOf(side))))) continue;
      throw new ToolHostError(
        isMissing ? "FileNotFound" : "FileChanged",
        `${visible(this.shown(side))} ${isMissing ? "is missing" : "has become empty"}, so the sync was stopped. Check that its disk is mounted. To fill it again from the other side, add --reset.`,
      );
    }
    for (const side of SIDES) {
      const { identity } = status[side].top;
      if (identity === "" || identity === base.tops.get(side)) continue;
      if (hasBase && base.tops.has(side)) throw new Replaced(this.shown(side));
      base.add(["top", side, identity]);
    }
  }

  /** Resolves to why a round failed, if one did. */
  private async takeSteps(steps: Record<SideName, Step[]>): Promise<ToolHostError | undefined> {
    this.isWorthAnotherLook = false;
    for (const side of ["remote", "local"] as const) {
      const isMissing = this.status[side].top.state === ABSENT;
      if (isMissing)
        this.terms.context.progress({ kind: "sync", message: `${this.shown(side)} does not exist yet.` });
      const top: Step[] = isMissing ? [["", ABSENT, this.status[otherOf(side)].top.state]] : [];
      const failure =
        top.length + steps[side].length > 0 && (await this.round(side, [...top, ...steps[side]]));
      if (failure) return failure;
    }
    return undefined;
  }

  private async round(to: SideName, steps: Step[]): Promise<ToolHostError | undefined> {
    const [{ base, peers }, { input, place, context, outcome }] = [this, this.terms];
    const [round, { dryRun }] = [++this.asked.rounds, input];
    [this.steps, this.receiver] = [new Map(steps.map((step) => [step[0], step])), to];
    const recorded =
      steps.length > MAX_RECORDED_NEW ? steps.filter(([, before]) => before !== ABSENT) : steps;
    for (const [path, , after] of recorded) if (path !== "") base.add(["meant", path, after, to]);
    base.save();
    const common = { id: this.id, round };
    const send = { tool: SYNC_HALVES.host.send, input: { ...common, compress: isFar(place.roundTripMs) } };
    const receive = { tool: SYNC_HALVES.host.receive, input: { ...common, dryRun } };
    const uploading = to === "remote";
    const halves = uploading
      ? { here: send, there: receive, uploading }
      : { here: receive, there: send, uploading };
    const [ran] = await Promise.all([
      runHalves(halves, { far: place }, context),
      ...SIDES.map((side) => peers[side].send(SYNC_LANE.steps, steps)),
    ]);
    const received = uploading ? ran.there : ran.here;
    if (!received.ok) {
      const { cause, isHere } = causeOf(ran, received.error, context.signal);
      return ToolHostError.from({
        ...cause,
        message: `${isHere ? "local" : place.label}: ${visible(cause.message)}`,
      });
    }
    await this.until(() => this.status[to].round >= round);
    if (dryRun) for (const step of this.steps.values()) outcome.count(to, ...step);
    base.add(["settled"]);
    this.steps = new Map();
    return undefined;
  }

  private async scanAgain(): Promise<void> {
    const { tracked, peers } = this;
    this.asked.scans++;
    tracked.told = tracked.paths.size;
    this.pacing.retryAll();
    await Promise.all([
      peers.local.send(SYNC_LANE.scan, []),
      peers.remote.send(SYNC_LANE.scan, [...tracked.paths]),
    ]);
    await this.scanned();
  }

  private async scanned(): Promise<void> {
    await this.until(() => SIDES.every((side) => this.status[side].scans >= this.asked.scans));
    this.views.settle();
  }

  private async until(isSo: () => boolean): Promise<void> {
    for (; ; await unlessAborted(this.changes.next(), this.terms.context.signal)) {
      if (this.failure) throw this.failure.error;
      if (isSo()) return;
    }
  }

  private hear(side: SideName, notes: Note[]): void {
    const [{ views, base, pacing }, status] = [this, this.status[side]];
    for (const [kind, path, text] of notes) {
      if (kind === "top") status.top = { identity: path, state: text };
      else if (kind === "scan") status.scans = Number(path);
      else if (kind === "round") status.round = Number(path);
      else if (kind === "refused" || kind === "late") this.hearRefusal(side, path, text, kind === "late");
      else if (kind === "tracked" && side === "local") this.tracked.paths.add(path);
      else if (kind === "ignored" && side === "local" && !base.ignored.has(path)) base.add(["ignored", path]);
      else if (kind === "done" && side === this.receiver && path !== "" && this.steps.has(path))
        this.hearDone(side, path, text);
      else if ((kind === "seen" || kind === "done") && path !== "") {
        views.set(side, path, text);
        if (text === ABSENT) pacing.noteVanished();
      }
    }
    if (views.size(side) > 2 * MAX_ENTRIES) throw tooManyEntries();
    this.reports++;
    this.changes.notify();
  }

  private hearRefusal(side: SideName, path: string, why: string, isLate: boolean): void {
    const step = this.steps.get(path);
    if (step) this.pacing.refuse(side, step, why);
    this.steps.delete(path);
    this.isWorthAnotherLook ||= isLate;
  }

  private hearDone(side: SideName, path: string, told: string): void {
    const [{ views, pacing }, before, meant] = [this, this.views.get(side, path), this.steps.get(path)?.[2]];
    // The same text is then held once.
    const state = told === meant ? meant : told;
    views.set(side, path, state);
    views.agree(path, state);
    this.terms.outcome.count(side, path, before, state);
    if (nameOf(path) !== IGNORE_FILE) return;
    // That side may now see, or take, what it did not.
    this.isWorthAnotherLook ||= before !== ABSENT || pacing.hasRefusals;
    if (this.terms.input.watch) pacing.retryAll();
  }
}
