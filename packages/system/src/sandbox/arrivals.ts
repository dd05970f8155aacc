// Which new entries may stay, and covering those in the sandboxes that run.
import { type EventKind, isWithin, type PolicyContext, runsByItself } from "@tool-host/core";
import type { Activity } from "./activity.ts";
import { type Baseline, bornAt, type Seen } from "./baseline.ts";
import { areSame, contentsOf, type Part } from "./contents.ts";
import { isPlainSettings } from "./plain-settings.ts";
import type { Guarded } from "./scan.ts";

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
  /** Takes a new entry that may stay. */
  onHarmless?(entry: Guarded): void;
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
  for (const { seen, suspects, left, born, parts } of taken) {
    const busy = left.filter((member) => !parts || born < idleSince(member));
    if (parts?.some(({ isShared }) => isShared)) unproven.push({ seen, suspects: left });
    else if (busy.length === 0) staying.push({ seen, suspects, parts });
    else if (parts && isPlainSettings(seen.entry.path, parts))
      // Where it cannot be covered it stays new, and is read again at every sweep.
      staying.push({
        seen,
        parts,
        suspects: suspects.filter(({ sandbox }) => sandbox.processes().length > 0),
      });
    else unproven.push({ seen, suspects: busy });
  }
  await cover(staying);
  for (const { seen, suspects, parts } of staying) {
    if (parts && !areSame(parts, contentsOf(seen.entry.path))) unproven.push({ seen, suspects });
    else
      for (const { baseline, admitted } of suspects) {
        baseline.add(seen);
        admitted.delete(seen.entry.path);
      }
  }
  return unproven;
}

/**
 * A new secret is hidden from those that cannot have made it. A command that may have must be able to read it, and
 * shares its mounts with others. So it is hidden from all that write, or from none of them.
 */
export function hideSecrets(now: Seen[], members: Member[], idleSince: (member: Member) => number): void {
  const secrets = now.filter(({ entry }) => entry.hidden && !entry.closed);
  const arrivals = secrets.map((seen) => {
    const lacking = members.filter(
      ({ baseline, writes }) => !baseline.get(seen) && !(writes && isMovable(seen.entry)),
    );
    const isForeign = (member: Member) =>
      !member.writes || seen.entry.volatile === true || bornAt(seen.entry.path) >= idleSince(member);
    for (const { baseline } of lacking) baseline.add(seen);
    return { seen, suspects: lacking.every(isForeign) ? lacking : lacking.filter(({ writes }) => !writes) };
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
