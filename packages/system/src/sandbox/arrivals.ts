// Which new entries may stay, and covering those in the sandboxes that run.
import { type EventKind, isWithin, type PolicyContext, runsByItself } from "@tool-host/core";
import type { Activity } from "./activity.ts";
import { type Baseline, bornAt, type Seen } from "./baseline.ts";
import { areSame, contentsOf, type Part } from "./contents.ts";
import { isPlainSettings } from "./plain-settings.ts";
import type { Guarded } from "./scan.ts";
import { whichStayPut } from "./stays-put.ts";

/** More than this at once are a flood, which is not read. */
const MAX_JUDGED = 100;

/** A sandbox in the workspace. */
export interface SandboxWriter {
  policy: PolicyContext;
  /** Takes what a sweep did on this sandbox's account. */
  tell<Fields>(kind: EventKind<Fields>, fields: Fields): void;
  /** Resolves once it is kept from these too, or has been ended. */
  protect(guarded: readonly Guarded[]): Promise<void>;
  /** All that runs in it. None where that is not known, and then nothing more can be covered in it either. */
  processes(): number[];
  /** What it is to guard, of all that was found. Whatever it leaves out stays new, and is judged at every sweep. */
  choose?(guarded: Guarded[]): Guarded[];
}

export interface Member {
  sandbox: SandboxWriter;
  terms: string;
  writes: boolean;
  baseline: Baseline;
  activity: Activity;
  /** The identity of each admitted entry, by its path. */
  admitted: Map<string, string | undefined>;
  /** The keys of the new secrets that it cannot read. Being hidden does not let one stay, so they are not in its baseline. */
  hidden: Set<string>;
}

/** A new entry, with the sandboxes that could have made it. */
export interface Arrival {
  seen: Seen;
  suspects: Member[];
}

/** Under another name, a file that a rule hides would be shown. */
export const isMovable = ({ path, hidden, locked }: Guarded) => locked && (!hidden || runsByItself(path));

/** Covers those that may stay, and gives the others. */
export async function adoptProven(
  root: string,
  arrivals: Arrival[],
  idleSince: (member: Member) => number,
): Promise<Arrival[]> {
  // What is read before the processes are looked at is what the proof is about.
  const taken = arrivals.map(({ seen, suspects }, index) => {
    const { entry, identity } = seen;
    const isAdmitted = ({ admitted }: Member) =>
      identity !== undefined && admitted.get(entry.path) === identity;
    const left = suspects.filter((member) => !isAdmitted(member));
    const parts = left.length > 0 && index < MAX_JUDGED ? contentsOf(entry.path) : undefined;
    return { seen, suspects, left, born: bornAt(entry.path), parts };
  });
  const [unproven, staying]: [Arrival[], (Arrival & { parts?: Part[] })[]] = [[], []];
  const plain: string[] = [];
  for (const { seen, suspects, left, born, parts } of taken) {
    const busy = left.filter((member) => !parts || born < idleSince(member));
    if (parts?.some(({ isShared }) => isShared)) unproven.push({ seen, suspects: left });
    else if (busy.length === 0) staying.push({ seen, suspects, parts });
    else if (parts && isPlainSettings(seen.entry.path, parts)) {
      // Where it is not surely covered it stays new, and is read again at every sweep.
      const coverable = suspects.filter(({ sandbox }) => sandbox.processes().length > 0);
      if (coverable.length === 0) continue;
      staying.push({ seen, parts, suspects: coverable });
      plain.push(seen.entry.path);
    } else unproven.push({ seen, suspects: busy });
  }
  const covered = await whichStayPut(root, plain, () => cover(staying));
  for (const { seen, suspects, parts } of staying) {
    const { path } = seen.entry;
    if (parts && !areSame(parts, contentsOf(path))) unproven.push({ seen, suspects });
    else if (covered.has(path) || !plain.includes(path))
      for (const { baseline, admitted } of suspects) {
        baseline.add(seen);
        admitted.delete(path);
      }
  }
  return unproven;
}

/**
 * A new secret is hidden from those that cannot have made it. A command that may have must be able to read it, and
 * shares its mounts with others. So it is hidden from those that write only once no such command is left.
 */
export function hideSecrets(now: Seen[], members: Member[], idleSince: (member: Member) => number): void {
  const secrets = now.filter(({ entry }) => entry.hidden && !entry.closed);
  const arrivals = secrets.map((seen) => {
    const { entry, key } = seen;
    const lacking = members.filter(
      ({ baseline, hidden, writes }) =>
        !baseline.get(seen) && !hidden.has(key) && !(writes && isMovable(entry)),
    );
    const isForeign = (member: Member) =>
      !member.writes ||
      entry.volatile === true ||
      (idleSince(member) < Infinity && bornAt(entry.path) >= idleSince(member));
    const suspects = lacking.every(isForeign) ? lacking : lacking.filter(({ writes }) => !writes);
    for (const { hidden } of suspects) hidden.add(key);
    return { seen, suspects };
  });
  cover(arrivals).catch(() => undefined);
}

async function cover(arrivals: Arrival[]): Promise<void> {
  const wanted = new Map<Member, Guarded[]>();
  for (const { seen, suspects } of arrivals)
    for (const member of suspects) wanted.set(member, [...(wanted.get(member) ?? []), seen.entry]);
  await Promise.all([...wanted].map(([{ sandbox }, entries]) => sandbox.protect(entries)));
}

/** What the owner's settings have come to name. A command's own were set aside, or are those of a new worktree. */
export async function coverNewlyNamed(now: Seen[], writers: Member[], harmless: Arrival[]): Promise<void> {
  const tops = harmless.flatMap(({ seen }) => /^.*(?=\/\.git(\/config)?$)/s.exec(seen.entry.path)?.[0] ?? []);
  const arrivals = now
    .filter(({ entry }) => entry.bySettings && !tops.some((top) => isWithin(top, entry.path)))
    .map((seen) => ({ seen, suspects: writers.filter(({ baseline }) => !baseline.get(seen)) }));
  for (const { seen, suspects } of arrivals) for (const { baseline } of suspects) baseline.add(seen);
  await cover(arrivals.filter(({ seen }) => seen.entry.locked));
}
