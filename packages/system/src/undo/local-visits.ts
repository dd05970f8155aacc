import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Config, StateFile, writeState } from "@tool-host/platform";
import { orUndefined, randomId } from "@tool-host/protocol";
import * as z from "zod";
import { Journal } from "./journal.ts";
import { folderIdentity } from "./version.ts";

/** How long anything that was replaced or deleted is kept, at the least. */
export const KEPT_MS = 7 * 24 * 60 * 60 * 1000;

const About = z.object({
  /** The real path of the local workspace. */
  root: z.string(),
  /** By this the folder is known again after it has been renamed. */
  identity: z.string().optional(),
  began: z.iso.datetime(),
  /** Set for a restore: the visit or the restore that it took back. */
  of: z.string().optional(),
  /** Undo has been at it, so the next change begins another. */
  isOver: z.boolean().optional(),
});
type About = z.infer<typeof About>;
const FORMAT = { version: 1, schema: About };

export interface LocalVisit extends About {
  id: string;
  journal: Journal;
  lastActive: number;
}

const changedAt = (path: string) => statSync(path, { throwIfNoEntry: false })?.mtimeMs;

/** What file tools and transfers changed on the agent's own machine: a journal for each run of work, and for each undo. */
export class LocalVisits {
  readonly folder: string;
  private current: LocalVisit | undefined;

  /** `side` is the agent's folder in the state folder. */
  constructor(
    side: string,
    private readonly config: Config,
  ) {
    this.folder = join(side, "undo");
  }

  /** The latest comes last. One whose record is damaged is passed over, and ages out like the others. */
  list(): LocalVisit[] {
    const visits = this.ids().flatMap((id) => this.read(id) ?? []);
    return visits.sort((a, b) => a.lastActive - b.lastActive || a.began.localeCompare(b.began));
  }

  /**
   * The journal for a change in `root` now. All processes that work there share it. But a visit has one command that
   * `isTyped` at most, or undoing a mistaken pull would also remove what the pull before it had fetched.
   */
  journalFor(root: string, { isTyped = false } = {}): Journal | undefined {
    if (this.config.get("snapshots") === "off") return undefined;
    const identity = folderIdentity(root);
    const isOpen = (visit: LocalVisit | undefined) =>
      visit?.root === root &&
      visit.identity === identity &&
      visit.of === undefined &&
      !visit.isOver &&
      Date.now() - visit.lastActive < this.config.get("visitIdleSeconds") * 1000;
    if (!this.current || !isOpen(this.read(this.current.id))) {
      this.close();
      this.dropOld();
      const markOf = ({ id }: LocalVisit) => join(this.folder, id, "typed");
      const latest = this.list().findLast(isOpen);
      this.current = latest && !(isTyped && existsSync(markOf(latest))) ? latest : this.begin({ root });
      if (isTyped) writeFileSync(markOf(this.current), "", { mode: 0o600 });
    }
    return this.current.journal;
  }

  begin({ root, of }: Pick<About, "root" | "of">): LocalVisit {
    const id = randomId(4);
    const about = { root, of, identity: folderIdentity(root), began: new Date().toISOString() };
    writeState<About>(this.aboutOf(id).path, about, FORMAT);
    return { ...about, id, journal: new Journal(join(this.folder, id)), lastActive: Date.now() };
  }

  end(id: string): Promise<unknown> {
    return this.aboutOf(id).update((about) => (about.isOver = true));
  }

  dropOld(): void {
    for (const folder of this.ids().map((id) => join(this.folder, id))) {
      const lastActive = changedAt(new Journal(folder).path) ?? changedAt(folder) ?? Infinity;
      if (Date.now() - lastActive > KEPT_MS) rmSync(folder, { recursive: true, force: true });
    }
  }

  close(): void {
    this.current?.journal.close();
    this.current = undefined;
  }

  private ids(): string[] {
    const names = existsSync(this.folder) ? readdirSync(this.folder) : [];
    return names.filter((name) => /^[0-9a-f]{8}$/.test(name));
  }

  private read(id: string): LocalVisit | undefined {
    const journal = new Journal(join(this.folder, id));
    return orUndefined(() => {
      const about = this.aboutOf(id).read();
      return { ...about, id, journal, lastActive: changedAt(journal.path) ?? Date.parse(about.began) };
    });
  }

  private aboutOf(id: string): StateFile<About> {
    return new StateFile(join(this.folder, id, "about.json"), FORMAT, () => {
      throw new Error(`The record of ${id} is missing.`);
    });
  }
}
