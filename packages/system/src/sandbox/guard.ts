import { renameSync } from "node:fs";
import { dirname, join } from "node:path";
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
import pLimit from "p-limit";
import { inParent, type PinnedFolder } from "../disk/pinned-folder.ts";
import * as events from "./events.ts";
import { leaveStandIn } from "./git/new-repositories.ts";
import type { Surroundings } from "./git/twins.ts";
import { isHarmless } from "./harmless.ts";
import { Protection } from "./protection.ts";
import { type Guarded, keyOf } from "./scan.ts";

/** Lets the owner into a folder again, which a command may have closed to keep what is in it from being found. */
function reopen(path: string): Promise<boolean> {
  return inParent(join(path, "entry"), {}, (folder) => {
    folder.chmod((look(path)?.mode ?? 0) | 0o700);
    return true;
  }).catch(() => false);
}

/** Renames an entry so that no program takes it up, and gives its new name. A secret stays one. */
async function setAside({ path, hidden, rawName }: Guarded): Promise<string> {
  const rename = (folder: PinnedFolder, name: string) => {
    for (let count = 1; ; count++) {
      const aside = `${name.slice(0, 60)}${count > 1 ? `.${count}` : ""}.set-aside${hidden ? "-secret" : ""}`;
      if (look(folder.at(aside))) continue;
      const from = rawName
        ? Buffer.concat([Buffer.from(folder.at("x").slice(0, -1)), rawName])
        : folder.at(name);
      renameSync(from, folder.at(aside));
      return aside;
    }
  };
  return inParent(path, {}, rename).catch(async (error: unknown) => {
    if (systemCode(error) !== "EACCES" || !(await reopen(dirname(path)))) throw error;
    return inParent(path, {}, rename);
  });
}

const MAX_SCANNERS = 4;
const MAX_NAMED = 10;

/** A sandbox that can write in the workspace. */
export interface SandboxWriter {
  policy: PolicyContext;
  /** Takes what a sweep did on this sandbox's account. */
  tell<Fields>(kind: EventKind<Fields>, fields: Fields): void;
  end(): Promise<void>;
  /** Takes a new entry that may stay. */
  onHarmless?(entry: Guarded): void;
  /** What it is to guard, of all that was found. Whatever it leaves out stays new, and is judged at every sweep. */
  choose?(guarded: Guarded[]): Guarded[];
}

/** A guarded entry as it was when a sandbox started. */
interface Seen {
  entry: Guarded;
  key: string;
  state: string;
  /** For one that a command may change. */
  changed: number | undefined;
}
type Baseline = Map<string, Seen>;

/** A link cannot be mounted on, so one that leads somewhere new counts as a new entry. */
function stateOf({ path, bySettings }: Guarded): string {
  return bySettings && !look(path) ? "\0" : (targetOf(path) ?? "");
}

const seenIn = new WeakMap<Guarded[], Seen[]>();

/** A scan gives a new array when a state changes. It does not when a file is written, which a second name can hide. */
function see(guarded: Guarded[]): Seen[] {
  const known =
    seenIn.get(guarded) ??
    guarded.map((entry) => ({ entry, key: keyOf(entry), state: stateOf(entry), changed: undefined }));
  seenIn.set(guarded, known);
  return known.map((seen) =>
    isOpen(seen.entry) ? { ...seen, changed: look(seen.entry.path)?.ctimeMs } : seen,
  );
}

/** Settings that have only now come to name a file say nothing about who made it. */
function isNew({ entry, key, state }: Seen, baseline: Baseline): boolean {
  const before = baseline.get(key);
  return before ? before.state !== state : !entry.bySettings;
}

const isOld = ({ key, state }: Seen, baselines: Baseline[]) =>
  baselines.every((each) => each.get(key)?.state === state);

const isOpen = ({ committable, locked }: Guarded) => committable === true && !locked;

const guards = new Map<string, Guard>();

/**
 * Mounts protect only what exists. This finds the protected files that appear in one workspace while a sandbox can
 * write there, whichever lease it belongs to, and sets them aside before a later sandbox takes them for the owner's.
 */
export class Guard {
  /** With what was there when each started. */
  private readonly writers = new Map<SandboxWriter, Baseline>();
  private readonly scanners = new Map<string, Protection>();
  private readonly serially = pLimit(1);

  private constructor(private readonly root: string) {}

  static of(root: string): Guard {
    const guard = guards.get(root) ?? new Guard(root);
    guards.set(root, guard);
    return guard;
  }

  /** What a new sandbox has to guard. One that can write is a writer from here until it leaves. */
  enter(writer: SandboxWriter, writes: boolean): Promise<Guarded[]> {
    return this.serially(async () => {
      await this.sweep(writer);
      const found = await this.scan(writer.policy);
      const guarded = (writes && writer.choose?.(found)) || found;
      if (writes) this.writers.set(writer, new Map(see(guarded).map((seen) => [seen.key, seen])));
      return guarded;
    });
  }

  /** After a command. With `leaves`, nothing of its sandbox runs any more. */
  check(writer: SandboxWriter, { leaves }: { leaves: boolean }): Promise<void> {
    return this.serially(async () => {
      if (!this.writers.has(writer)) return;
      try {
        await this.sweep(writer);
      } finally {
        if (leaves) this.writers.delete(writer);
      }
    });
  }

  /** For a sandbox that runs for hours, with no next command to sweep before. */
  async checkAll(): Promise<void> {
    for (const writer of [...this.writers.keys()]) await this.check(writer, { leaves: false });
  }

  /** The files that run by themselves and that commands may write all the same. */
  async leftOpen(policy: PolicyContext): Promise<Set<string>> {
    const guarded = await this.serially(() => this.scan(policy));
    return new Set(guarded.filter(isOpen).map(({ path }) => path));
  }

  async endAll(): Promise<void> {
    await Promise.all([...this.writers.keys()].map((writer) => writer.end()));
  }

  private scan(policy: PolicyContext): Promise<Guarded[]> {
    const terms = termsOf(policy);
    if (this.scanners.size >= MAX_SCANNERS && !this.scanners.has(terms)) {
      for (const scanner of this.scanners.values()) scanner.release();
      this.scanners.clear();
    }
    const scanner = this.scanners.get(terms) ?? new Protection(policy);
    this.scanners.set(terms, scanner);
    return scanner.scan();
  }

  /** Each writer is judged by the rules that it started under, or a new rule would make old files look new. */
  private async sweep(listener: SandboxWriter): Promise<void> {
    const writers = [...this.writers];
    const byTerms = new Map(writers.map(([{ policy }]) => [termsOf(policy), policy]));
    for (const [terms, policy] of byTerms) {
      const baselines = writers.filter(([each]) => termsOf(each.policy) === terms).map(([, seen]) => seen);
      const now = await this.openAndScan(policy, baselines);
      const isOwners = (path: string) =>
        now.some((seen) => seen.entry.path === path && seen.entry.locked && isOld(seen, baselines));
      const around = { policy, isOwners };
      for (const seen of now) {
        const { entry } = seen;
        if (!entry.locked || !baselines.some((each) => isNew(seen, each))) continue;
        // Under another name, a file that a rule hides would be shown.
        const movable = !entry.hidden || runsByItself(entry.path);
        if (!movable) continue;
        if (isHarmless(entry, around) || (await this.putAway(entry, listener, around)))
          listener.onHarmless?.(entry);
      }
      this.reportChanges(now, baselines, listener);
      forgetUnshaped(now, baselines);
    }
  }

  private async openAndScan(policy: PolicyContext, baselines: Baseline[]): Promise<Seen[]> {
    for (const tried = new Set<string>(); ;) {
      const now = see(await this.scan(policy));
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
  private reportChanges(now: Seen[], baselines: Baseline[], listener: SandboxWriter): void {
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

  /** Gives whether something harmless took its place. */
  private async putAway(entry: Guarded, listener: SandboxWriter, around: Surroundings): Promise<boolean> {
    const path = visible(shownPath(this.root, entry.path));
    try {
      const aside = await setAside(entry);
      listener.tell(events.setAside, { path, as: visible(aside) });
      return leaveStandIn(entry, aside, around);
    } catch (error) {
      if (systemCode(error) !== "ENOENT")
        listener.tell(events.notSetAside, { path, error: visible(messageOf(error)) });
      return false;
    }
  }
}

/** While a folder lacks the shape of a repository, new sandboxes can write its settings. So those are new if it returns. */
function forgetUnshaped(now: Seen[], baselines: Baseline[]): void {
  const present = new Set(now.map(({ key }) => key));
  for (const baseline of baselines)
    for (const [key, { entry }] of baseline) if (entry.byShape && !present.has(key)) baseline.delete(key);
}
