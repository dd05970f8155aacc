import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gitFolderOf, isWithin, look, type PolicyContext, shownPath, termsOf } from "@tool-host/core";
import { messageOf, systemCode, visible } from "@tool-host/protocol";
import pLimit from "p-limit";
import { Activity } from "./activity.ts";
import {
  adoptProven,
  type Arrival,
  coverNewlyNamed,
  hideSecrets,
  isMovable,
  type Member,
  type SandboxWriter,
} from "./arrivals.ts";
import { Baseline, see, type Seen } from "./baseline.ts";
import { contentsOf, type Part } from "./contents.ts";
import * as events from "./events.ts";
import { leaveStandIn } from "./git/new-repositories.ts";
import type { Surroundings } from "./git/twins.ts";
import { isHarmless } from "./harmless.ts";
import { ancestorsOf } from "./layers.ts";
import { Protection } from "./protection.ts";
import type { Guarded } from "./scan.ts";
import { entryFor, identityOf, reopen, setAside, type SetAsideEntry, SetAsideList } from "./set-aside.ts";
import { whichStayPut } from "./stays-put.ts";

const MAX_SCANNERS = 4;
const MAX_NAMED = 10;

/** From an event to the sweep that it causes, and the longest time between sweeps with a watcher and without. */
const [SOON_MS, WATCHING_MS, POLL_MS] = [50, 1_000, 10_000];
/** A program is left to finish its work: until the workspace is quiet, but not for ever. git is given longer. */
const [QUIET_MS, BUSY_MS, GIT_MS] = [500, 2_000, 10_000];
/** An editor saves by moving a file away and writing it anew. */
const SAVE_MS = 20;
/** How long a new sandbox waits for an approved write to finish, and how often it looks. */
const [DRAFT_MS, DRAFT_POLL_MS] = [5_000, 10];
/** A folder on the way to an entry can change for other reasons than a move. */
const COVER_TRIES = 5;

/** An entry that this program makes with the owner's approval. */
export interface Admission {
  path: string;
  /** Where it lies, if it has nothing in it yet. It is covered there, and its mount follows it to `path`. */
  blankAt?: string;
  /** As `blankAt`, for one whose content the caller checks once it is covered. */
  filledAt?: string;
  /** Default: that of whatever is there. */
  identity?: string;
  hidden: boolean;
}

const isOpen = ({ committable, locked }: Guarded) => committable === true && !locked;
const isBlank = ({ bytes, isShared }: Part) => bytes.length === 0 && !isShared;

const guards = new Map<string, Guard>();

/**
 * Mounts protect only what exists. This finds the protected files that appear in one workspace while a sandbox can
 * write there, whichever lease it belongs to. One stays if it is proven that none of them chose what it does, and is
 * otherwise set aside before a later sandbox takes it for the owner's. A job's supervisor has a guard of its own, and
 * each answers for its own sandboxes, so a file stays only if all agree.
 */
export class Guard {
  private readonly members = new Map<SandboxWriter, Member>();
  private readonly scanners = new Map<string, Protection>();
  private readonly serially = pLimit(1);
  /** Since when each entry has been waiting to be set aside. */
  private waiting = new Map<string, number>();
  /** Where admitted entries lie until they get their names. Only the members of that time have them covered. */
  private drafts: string[] = [];
  private touchedAt = -Infinity;
  private next: { at: number; timer: NodeJS.Timeout } | undefined;
  private pause = SOON_MS;

  private constructor(private readonly root: string) {}

  static of(root: string): Guard {
    const guard = guards.get(root) ?? new Guard(root);
    guards.set(root, guard);
    return guard;
  }

  /** Covers entries in every sandbox of this process, and lets them stay. False if a command has meddled with one. */
  static async admit(admissions: readonly Admission[]): Promise<boolean> {
    const answers = [...guards].map(([root, guard]) =>
      guard.admit(admissions.filter(({ path }) => isWithin(root, path))),
    );
    return (await Promise.all(answers)).every(Boolean);
  }

  /** What a new sandbox has to guard. It is a member from here until it leaves. */
  async enter(sandbox: SandboxWriter, writes: boolean): Promise<Guarded[]> {
    for (const until = performance.now() + DRAFT_MS; ; await sleep(DRAFT_POLL_MS)) {
      const guarded = await this.serially(() => {
        this.drafts = performance.now() < until ? this.drafts.filter((path) => look(path)) : [];
        return this.drafts.length > 0 ? undefined : this.add(sandbox, writes);
      });
      if (guarded) return guarded;
    }
  }

  /** After a command. With `leaves`, nothing of its sandbox runs any more. */
  check(sandbox: SandboxWriter, { leaves }: { leaves: boolean }): Promise<void> {
    return this.serially(async () => {
      try {
        if (this.members.get(sandbox)?.writes) await this.sweep(sandbox);
      } finally {
        if (leaves) this.members.delete(sandbox);
        if (this.members.size === 0) this.stopSweeping();
      }
    });
  }

  /** The files that run by themselves and that commands may write all the same. */
  async leftOpen(policy: PolicyContext): Promise<Set<string>> {
    const guarded = await this.serially(() => this.scan(policy, termsOf(policy)));
    return new Set(guarded.filter(isOpen).map(({ path }) => path));
  }

  async admit(admissions: readonly Admission[]): Promise<boolean> {
    if (admissions.length === 0) return true;
    return this.serially(async () => {
      const members = [...this.members.values()];
      const places = admissions.flatMap(({ blankAt, filledAt, hidden }) => {
        const path = blankAt ?? filledAt;
        return path === undefined ? [] : { path, hidden, locked: true };
      });
      const areBlank = () =>
        admissions.every(({ blankAt }) => blankAt === undefined || contentsOf(blankAt)?.every(isBlank));
      if (members.length > 0 && !((await this.coverInAll(places)) && areBlank())) return false;
      this.drafts = this.drafts.filter((path) => look(path));
      for (const { path, blankAt, filledAt, identity } of admissions) {
        const place = blankAt ?? filledAt ?? path;
        if (place !== path) this.drafts.push(place);
        for (const { admitted } of members) admitted.set(path, identity ?? identityOf(place));
      }
      await this.sweep();
      return true;
    });
  }

  private async add(sandbox: SandboxWriter, writes: boolean): Promise<Guarded[]> {
    await this.sweep(sandbox);
    const terms = termsOf(sandbox.policy);
    const found = await this.scan(sandbox.policy, terms);
    const guarded = (writes && sandbox.choose?.(found)) || found;
    const [baseline, activity] = [new Baseline(guarded), new Activity(() => sandbox.processes())];
    this.members.set(sandbox, {
      sandbox,
      terms,
      writes,
      baseline,
      activity,
      admitted: new Map(),
      hidden: new Set(),
    });
    this.sweepSoon();
    return guarded;
  }

  /** False if one of them keeps moving. */
  private async coverInAll(entries: Guarded[]): Promise<boolean> {
    const paths = entries.map(({ path }) => path);
    const cover = () => Promise.all([...this.members.keys()].map((sandbox) => sandbox.protect(entries)));
    for (let tries = 0; tries < COVER_TRIES; tries++) {
      const covered = await whichStayPut(this.root, paths, cover);
      if (paths.every((path) => covered.has(path))) return true;
    }
    return false;
  }

  private scan(policy: PolicyContext, terms: string): Promise<Guarded[]> {
    const onTouched = () => {
      this.touchedAt = performance.now();
      this.sweepSoon();
    };
    const scanner = this.scanners.get(terms) ?? new Protection(policy, onTouched);
    this.scanners.set(terms, scanner);
    for (const [its, other] of this.scanners.size > MAX_SCANNERS ? this.scanners : []) {
      if (its === terms || [...this.members.values()].some((member) => member.terms === its)) continue;
      other.release();
      this.scanners.delete(its);
    }
    return scanner.scan();
  }

  private sweepSoon(): void {
    this.sweepIn((this.pause = SOON_MS));
  }

  private sweepIn(ms: number): void {
    const at = performance.now() + ms;
    if (this.members.size === 0 || (this.next && this.next.at <= at)) return;
    clearTimeout(this.next?.timer);
    this.next = { at, timer: setTimeout(() => void this.sweepMeanwhile(), ms).unref() };
  }

  private stopSweeping(): void {
    clearTimeout(this.next?.timer);
    this.next = undefined;
    this.waiting.clear();
  }

  /** While sandboxes run. It also looks at their processes, since only an earlier look can prove them idle. */
  private async sweepMeanwhile(): Promise<void> {
    // A sandbox's last sweep tells of a fault.
    await this.serially(() => ((this.next = undefined), this.sweep())).catch(() => undefined);
    const writers = [...this.members.values()].filter(({ writes }) => writes);
    const isWatching = [...this.members.values()].every(({ terms }) => this.scanners.get(terms)?.isWatching);
    if (isWatching) for (const { activity } of writers) activity.idleSince();
    this.pause = Math.min(2 * this.pause, WATCHING_MS);
    if (this.waiting.size > 0) this.sweepIn(Math.min(this.pause, QUIET_MS / 2));
    else if (isWatching || writers.length > 0)
      this.sweepIn(isWatching && writers.length > 0 ? this.pause : POLL_MS);
  }

  /**
   * With `listener`, a command starts or ends, and nothing is left for later. Each sandbox is judged by the rules that it
   * started under, or a new rule would make old files look new.
   */
  private async sweep(listener?: SandboxWriter): Promise<void> {
    const all = [...this.members.values()];
    const waiting = new Map<string, number>();
    const isDue = ({ key, entry }: Seen) => {
      const since = this.waiting.get(key) ?? performance.now();
      if (listener ?? this.hasWaitedEnough(entry.path, since)) return true;
      waiting.set(key, since);
      return false;
    };
    for (const [terms, { sandbox }] of new Map(all.map((member) => [member.terms, member]))) {
      const { policy } = sandbox;
      const members = all.filter((member) => member.terms === terms);
      const writers = members.filter(({ writes }) => writes);
      const now = await this.lookAround(policy, terms, writers, isDue);
      const isOwners = (path: string) =>
        now.some(
          (seen) =>
            seen.entry.path === path &&
            seen.entry.locked &&
            writers.every(({ baseline }) => baseline.get(seen)?.state === seen.state),
        );
      const around = { policy, isOwners };

      const arrivals = now.flatMap((seen): Arrival | [] => {
        const suspects = isMovable(seen.entry) ? writers.filter(({ baseline }) => baseline.isNew(seen)) : [];
        return suspects.length > 0 ? { seen, suspects } : [];
      });
      const harmless = new Set(arrivals.filter(({ seen }) => isHarmless(seen.entry, around)));
      const idleSince = this.idleness(terms);
      const others = arrivals.filter((each) => !harmless.has(each));
      const unproven = await adoptProven(this.root, others, idleSince);
      await this.putAway(
        unproven.filter(({ seen }) => isDue(seen)),
        around,
        listener,
      );
      hideSecrets(now, members, idleSince);
      // What was set aside just now may have named some of these.
      if (unproven.length === 0) await coverNewlyNamed(now, writers, [...harmless]);
      if (listener) this.reportChanges(now, writers, listener);
    }
    this.waiting = waiting;
  }

  private hasWaitedEnough(path: string, since: number): boolean {
    const [waited, quiet] = [performance.now() - since, performance.now() - this.touchedAt];
    if (waited < QUIET_MS || (quiet < QUIET_MS && waited < BUSY_MS)) return false;
    return (
      waited > GIT_MS || !ancestorsOf(path).some((folder) => look(join(gitFolderOf(folder), "index.lock")))
    );
  }

  private async lookAround(
    policy: PolicyContext,
    terms: string,
    writers: Member[],
    isDue: (seen: Seen) => boolean,
  ): Promise<Seen[]> {
    for (let tried = new Set<string>(), hasPaused = false; ;) {
      const now = see(await this.scan(policy, terms));
      const byKey = new Map(now.map((seen) => [seen.key, seen]));
      const closed = now
        .filter((seen) => seen.entry.closed && writers.some(({ baseline }) => baseline.isNew(seen)))
        .filter((seen) => !tried.has(seen.entry.path) && isDue(seen))
        .map(({ entry }) => entry.path);
      if (closed.length > 0) {
        tried = new Set([...tried, ...closed]);
        await Promise.all(closed.map(reopen));
      } else if (!hasPaused && writers.some(({ baseline }) => baseline.removed(byKey).length > 0)) {
        hasPaused = await sleep(SAVE_MS, true);
      } else {
        for (const { baseline } of writers) baseline.follow(byKey);
        return now;
      }
    }
  }

  /** Looks at each sandbox once. A file's time of birth is by this machine's clock only on a disk that can be watched. */
  private idleness(terms: string): (member: Member) => number {
    const known = new Map<Member, number>();
    return (member) => {
      const isLocal = this.scanners.get(terms)?.isWatching;
      const since = known.get(member) ?? (isLocal ? member.activity.idleSince() : undefined) ?? Infinity;
      known.set(member, since);
      return since;
    };
  }

  /** Each change is told once. */
  private reportChanges(now: Seen[], writers: Member[], listener: SandboxWriter): void {
    const changed = now.filter(
      (seen) =>
        isOpen(seen.entry) && writers.some(({ baseline }) => baseline.get(seen)?.changed !== seen.changed),
    );
    for (const seen of changed) for (const { baseline } of writers) baseline.add(seen);
    const files = changed.map(({ entry }) => entry.path).filter((path) => !look(path)?.isDirectory());
    if (files.length === 0) return;
    const paths = files.slice(0, MAX_NAMED).map((path) => visible(shownPath(this.root, path)));
    listener.tell(events.selfRunning, { paths, more: files.length - paths.length });
  }

  /** Without `listener`, the latest sandbox that could have made each is told. */
  private async putAway(arrivals: Arrival[], around: Surroundings, listener?: SandboxWriter): Promise<void> {
    const { root } = this;
    const done: SetAsideEntry[] = [];
    for (const { seen, suspects } of arrivals) {
      const [{ entry }, told] = [seen, listener ?? suspects.at(-1)?.sandbox];
      const path = visible(shownPath(root, entry.path));
      try {
        const name = await setAside(entry);
        told?.tell(events.setAside, { path, as: visible(name) });
        const hasStandIn = leaveStandIn(entry, name, around);
        if (!entry.rawName) done.push({ ...entryFor(entry, name), hasStandIn });
      } catch (error) {
        if (systemCode(error) !== "ENOENT")
          told?.tell(events.notSetAside, { path, error: visible(messageOf(error)) });
      }
    }
    // If this fails, the audit log still names them.
    await new SetAsideList(around.policy.stateFolder).add(root, done).catch(() => undefined);
  }
}
