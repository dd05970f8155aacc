import { messageOf, systemCode, visible } from "@tool-host/protocol";
import { shownPath } from "../paths/locate.ts";
import { targetOf } from "../paths/look.ts";
import type { Situation } from "../policy/decide.ts";
import { runsByItself } from "../policy/sensitive-files.ts";
import { termsOf } from "./confinement.ts";
import { byPolicy, type Guarded, Scanner } from "./scan.ts";
import { isHarmless, reopen, setAside } from "./set-aside.ts";

const MAX_SCANNERS = 4;

/** A sandbox that can write in the workspace. */
export interface Occupant {
  situation: Situation;
  /** Takes what a sweep did on this sandbox's account. */
  tell(deed: string): void;
  end(why: string): Promise<void>;
}

/** A link cannot be mounted on, so one that leads somewhere new counts as a new entry. */
const keyOf = ({ path, closed }: Guarded) => `${path}\0${closed ? "\0" : (targetOf(path) ?? "")}`;

const guards = new Map<string, Guard>();

/**
 * Mounts protect only what exists. This finds the protected files that appear in one workspace while a sandbox can
 * write there, whichever lease it belongs to, and sets them aside before a later sandbox takes them for the owner's.
 */
export class Guard {
  /** With what was there when each started. */
  private readonly occupants = new Map<Occupant, Set<string>>();
  private readonly scanners = new Map<string, Scanner>();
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
      const guarded = await this.scan(occupant.situation);
      if (writes) this.occupants.set(occupant, new Set(guarded.map(keyOf)));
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

  async endAll(why: string): Promise<void> {
    await Promise.all([...this.occupants.keys()].map((occupant) => occupant.end(why)));
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const done = this.queue.then(work);
    this.queue = done.catch(() => undefined);
    return done;
  }

  private scan(situation: Situation): Promise<Guarded[]> {
    const terms = termsOf(situation);
    if (this.scanners.size >= MAX_SCANNERS && !this.scanners.has(terms)) this.scanners.clear();
    const scanner = this.scanners.get(terms) ?? new Scanner(this.root, byPolicy(situation));
    this.scanners.set(terms, scanner);
    return scanner.scan();
  }

  /** Each occupant is judged by the rules that it started under, or a new rule would make old files look new. */
  private async sweep(listener: Occupant): Promise<void> {
    const occupants = [...this.occupants];
    const byTerms = new Map(occupants.map(([{ situation }]) => [termsOf(situation), situation]));
    for (const [terms, situation] of byTerms) {
      const before = occupants.filter(([each]) => termsOf(each.situation) === terms).map(([, keys]) => keys);
      for (const entry of await this.newEntries(situation, before)) {
        // Under another name, a file that a rule hides would be shown.
        const movable = entry.locked && (!entry.hidden || runsByItself(entry.path));
        if (movable && !(await isHarmless(entry.path))) await this.putAway(entry, listener);
      }
    }
  }

  private async newEntries(situation: Situation, before: Set<string>[]): Promise<Guarded[]> {
    for (const tried = new Set<string>(); ;) {
      const found = (await this.scan(situation)).filter((entry) => {
        const key = keyOf(entry);
        return before.some((keys) => !keys.has(key));
      });
      const closed = found.filter(({ path, closed }) => closed && !tried.has(path));
      if (closed.length === 0) return found;
      for (const { path } of closed) tried.add(path);
      await Promise.all(closed.map(({ path }) => reopen(path)));
    }
  }

  private async putAway(entry: Guarded, listener: Occupant): Promise<void> {
    const appeared = `${shownPath(this.root, entry.path)} is protected, and appeared while a sandbox was running`;
    try {
      listener.tell(visible(`${appeared}. It was set aside as ${await setAside(entry)}.`));
    } catch (error) {
      if (systemCode(error) === "ENOENT") return;
      listener.tell(visible(`${appeared}. It could not be set aside (${messageOf(error)}), so check it.`));
    }
  }
}
