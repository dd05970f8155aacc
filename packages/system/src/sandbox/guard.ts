import {
  type EventKind,
  look,
  type PolicyContext,
  runsByItself,
  shownPath,
  targetOf,
  termsOf,
} from "@tool-host/core";
import { messageOf, systemCode, visible } from "@tool-host/protocol";
import * as events from "./events.ts";
import { Protection } from "./protection.ts";
import { type Guarded, keyOf } from "./scan.ts";
import { isHarmless, reopen, setAside } from "./set-aside.ts";

const MAX_SCANNERS = 4;
const MAX_NAMED = 10;

/** A sandbox that can write in the workspace. */
export interface Occupant {
  policy: PolicyContext;
  /** Takes what a sweep did on this sandbox's account. */
  tell<Fields>(kind: EventKind<Fields>, fields: Fields): void;
  end(): Promise<void>;
}

/** A guarded entry as it was when a sandbox started. */
interface Seen {
  entry: Guarded;
  state: string;
  /** For one that a command may change. */
  changed: number | undefined;
}
type Baseline = Map<string, Seen>;

/** A link cannot be mounted on, so one that leads somewhere new counts as a new entry. */
function stateOf({ path, bySettings }: Guarded): string {
  return bySettings && !look(path) ? "\0" : (targetOf(path) ?? "");
}

const see = (entry: Guarded): Seen => ({
  entry,
  state: stateOf(entry),
  changed: entry.committable ? look(entry.path)?.ctimeMs : undefined,
});

/** Settings that have only now come to name a file say nothing about who made it. */
function isNew({ entry, state }: Seen, baseline: Baseline): boolean {
  const before = baseline.get(keyOf(entry));
  return before ? before.state !== state : !entry.bySettings;
}

const isOpen = ({ committable, locked }: Guarded) => committable === true && !locked;

const guards = new Map<string, Guard>();

/**
 * Mounts protect only what exists. This finds the protected files that appear in one workspace while a sandbox can
 * write there, whichever lease it belongs to, and sets them aside before a later sandbox takes them for the owner's.
 */
export class Guard {
  /** With what was there when each started. */
  private readonly occupants = new Map<Occupant, Baseline>();
  private readonly scanners = new Map<string, Protection>();
  private queue: Promise<unknown> = Promise.resolve();

  private constructor(private readonly root: string) {}

  static of(root: string): Guard {
    const guard = guards.get(root) ?? new Guard(root);
    guards.set(root, guard);
    return guard;
  }

  /** What a new sandbox has to guard. One that can write is an occupant from here until it leaves. */
  enter(occupant: Occupant, writes: boolean): Promise<Guarded[]> {
    return this.inTurn(async () => {
      await this.sweep(occupant);
      const guarded = await this.scan(occupant.policy);
      if (writes) this.occupants.set(occupant, new Map(guarded.map((entry) => [keyOf(entry), see(entry)])));
      return guarded;
    });
  }

  /** After a command. With `leaves`, nothing of its sandbox runs any more. */
  check(occupant: Occupant, { leaves }: { leaves: boolean }): Promise<void> {
    return this.inTurn(async () => {
      if (!this.occupants.has(occupant)) return;
      try {
        await this.sweep(occupant);
      } finally {
        if (leaves) this.occupants.delete(occupant);
      }
    });
  }

  /** For a sandbox that runs for hours, with no next command to sweep before. */
  async checkAll(): Promise<void> {
    for (const occupant of [...this.occupants.keys()]) await this.check(occupant, { leaves: false });
  }

  /** The files that run by themselves and that commands may write all the same. */
  async leftOpen(policy: PolicyContext): Promise<Set<string>> {
    const guarded = await this.inTurn(() => this.scan(policy));
    return new Set(guarded.filter(isOpen).map(({ path }) => path));
  }

  async endAll(): Promise<void> {
    await Promise.all([...this.occupants.keys()].map((occupant) => occupant.end()));
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.queue.then(work);
    this.queue = done.catch(() => undefined);
    return done;
  }

  private scan(policy: PolicyContext): Promise<Guarded[]> {
    const terms = termsOf(policy);
    if (this.scanners.size >= MAX_SCANNERS && !this.scanners.has(terms)) this.scanners.clear();
    const scanner = this.scanners.get(terms) ?? new Protection(policy);
    this.scanners.set(terms, scanner);
    return scanner.scan();
  }

  /** Each occupant is judged by the rules that it started under, or a new rule would make old files look new. */
  private async sweep(listener: Occupant): Promise<void> {
    const occupants = [...this.occupants];
    const byTerms = new Map(occupants.map(([{ policy }]) => [termsOf(policy), policy]));
    for (const [terms, policy] of byTerms) {
      const baselines = occupants.filter(([each]) => termsOf(each.policy) === terms).map(([, seen]) => seen);
      const now = await this.openAndScan(policy, baselines);
      for (const seen of now) {
        const { entry } = seen;
        // Under another name, a file that a rule hides would be shown.
        const movable = entry.locked && (!entry.hidden || runsByItself(entry.path));
        if (movable && baselines.some((each) => isNew(seen, each)) && !(await isHarmless(entry)))
          await this.putAway(entry, listener);
      }
      this.reportChanges(now, baselines, listener);
      forgetUnshaped(now, baselines);
    }
  }

  private async openAndScan(policy: PolicyContext, baselines: Baseline[]): Promise<Seen[]> {
    for (const tried = new Set<string>(); ;) {
      const now = (await this.scan(policy)).map(see);
      const closed = now
        .filter((seen) => seen.entry.closed && baselines.some((each) => isNew(seen, each)))
        .map(({ entry }) => entry.path)
        .filter((path) => !tried.has(path));
      if (closed.length === 0) return now;
      for (const path of closed) tried.add(path);
      await Promise.all(closed.map(reopen));
    }
  }

  /** Each change is told once. */
  private reportChanges(now: Seen[], baselines: Baseline[], listener: Occupant): void {
    const changed = now.filter(
      ({ entry, changed }) =>
        isOpen(entry) && baselines.some((each) => each.get(keyOf(entry))?.changed !== changed),
    );
    for (const seen of changed) for (const each of baselines) each.set(keyOf(seen.entry), seen);
    const files = changed.map(({ entry }) => entry.path).filter((path) => !look(path)?.isDirectory());
    if (files.length === 0) return;
    const paths = files.slice(0, MAX_NAMED).map((path) => visible(shownPath(this.root, path)));
    listener.tell(events.selfRunning, { paths, more: files.length - paths.length });
  }

  private async putAway(entry: Guarded, listener: Occupant): Promise<void> {
    const path = visible(shownPath(this.root, entry.path));
    try {
      listener.tell(events.setAside, { path, as: visible(await setAside(entry)) });
    } catch (error) {
      if (systemCode(error) === "ENOENT") return;
      listener.tell(events.notSetAside, { path, error: visible(messageOf(error)) });
    }
  }
}

/** While a folder lacks the shape of a repository, new sandboxes can write its settings. So those are new if it returns. */
function forgetUnshaped(now: Seen[], baselines: Baseline[]): void {
  const present = new Set(now.map(({ entry }) => keyOf(entry)));
  for (const baseline of baselines)
    for (const [key, { entry }] of baseline) if (entry.byShape && !present.has(key)) baseline.delete(key);
}
