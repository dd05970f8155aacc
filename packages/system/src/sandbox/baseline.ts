// What a sandbox has been kept from, by which a sweep tells what is new.
import { lstatSync } from "node:fs";
import { look, targetOf } from "@tool-host/core";
import { orUndefined } from "@tool-host/protocol";
import { type Guarded, keyOf } from "./scan.ts";
import { identityOf, wasSetAside } from "./set-aside.ts";

/** A guarded entry as a scan found it. */
export interface Seen {
  entry: Guarded;
  key: string;
  state: string;
  identity: string | undefined;
  /** For one that a command may change. */
  changed?: number;
}

const ABSENT = "\0";

/** 0 where the disk does not say. No program can set it. */
export const bornAt = (path: string) => look(path)?.birthtimeMs ?? 0;

/** A link cannot be mounted on, so one that leads somewhere new counts as a new entry. */
function stateOf({ path, bySettings }: Guarded): string {
  return bySettings && !look(path) ? ABSENT : (targetOf(path) ?? "");
}

const seenIn = new WeakMap<Guarded[], Seen[]>();

/** A scan gives a new array when a state changes. It does not when a file is written, which a second name can hide. */
export function see(guarded: Guarded[]): Seen[] {
  const known =
    seenIn.get(guarded) ??
    guarded.map((entry) => ({
      entry,
      key: keyOf(entry),
      state: stateOf(entry),
      identity: identityOf(entry.path),
    }));
  seenIn.set(guarded, known);
  return known.map((seen) =>
    seen.entry.committable ? { ...seen, changed: look(seen.entry.path)?.ctimeMs } : seen,
  );
}

/** Not merely out of reach. */
const isMissing = (path: string) =>
  orUndefined(() => lstatSync(path, { throwIfNoEntry: false }) === undefined) === true;

export class Baseline {
  private readonly seen: Map<string, Seen>;

  constructor(guarded: Guarded[]) {
    this.seen = new Map(see(guarded).map((seen) => [seen.key, seen]));
  }

  get({ key }: Seen): Seen | undefined {
    return this.seen.get(key);
  }

  add(seen: Seen): void {
    this.seen.set(seen.key, seen);
  }

  /** Settings that have only now come to name a file say nothing about who made it. */
  isNew(seen: Seen): boolean {
    const before = this.get(seen);
    return before ? before.state !== seen.state : !seen.entry.bySettings;
  }

  /** What was covered and has been removed from outside. A mount goes with its file, and leaves the name free. */
  removed(now: ReadonlyMap<string, Seen>): Seen[] {
    return [...this.seen.values()].filter(
      ({ key, entry, state }) =>
        state === "" && entry.locked && (now.get(key)?.state ?? ABSENT) === ABSENT && isMissing(entry.path),
    );
  }

  /** Takes in what programs outside have done to its entries. */
  follow(now: ReadonlyMap<string, Seen>): void {
    for (const seen of this.removed(now)) this.add({ ...seen, state: ABSENT });
    for (const [key, before] of this.seen) {
      const seen = now.get(key);
      // While a folder lacks the shape of a repository, new sandboxes can write its settings.
      if (!seen && before.entry.byShape) this.seen.delete(key);
      if (seen?.identity === undefined) continue;
      // A file that was only moved away comes back with its mount.
      const isBack =
        before.state === ABSENT && seen.identity === before.identity && bornAt(seen.entry.path) > 0;
      const isReplaced = seen.state === before.state && seen.identity !== before.identity;
      // A guard has freed the name, maybe a job's, and a command can take it before anything sees it free.
      if (isReplaced && wasSetAside(seen.entry.path, before.identity)) this.add({ ...before, state: ABSENT });
      else if (isBack || isReplaced) this.add({ ...before, state: seen.state, identity: seen.identity });
    }
  }
}
