// Protected files that this program writes with the owner's approval, while sandboxes run.
import {
  comparable,
  type Effect,
  isPathEffect,
  isWithin,
  type Located,
  locateEntry,
  pathJudge,
  type PolicyContext,
  type Recorder,
  selfRunningKind,
} from "@tool-host/core";
import { ToolHostError } from "@tool-host/protocol";
import type { JobStore } from "../jobs/store.ts";
import { type Admission, Guard } from "./guard.ts";
import { byPolicy } from "./scan.ts";

/** Has the sandboxes of this process and of all jobs cover entries, and let them stay. A job that cannot is ended. */
export async function admit(admissions: Admission[], jobs: JobStore | undefined): Promise<void> {
  if (admissions.length === 0) return;
  const concerns = (root: string) => admissions.some(({ path }) => isWithin(root, path));
  const answers = await Promise.all([
    Guard.admit(admissions),
    jobs?.admit((job) => job.confined && concerns(job.root), admissions),
  ]);
  if (answers.includes(false))
    throw new ToolHostError(
      "FileChanged",
      "A running command changed a protected file while that was being made, so nothing was written. End the command and try again.",
    );
}

/**
 * A file is covered while it is still empty, and its mount follows it to its name. So no sandbox can read or change what
 * was approved at any moment. What is moved into place is covered once it is there: its content was never shown.
 */
export class ApprovedWrites {
  private readonly allows: ReturnType<typeof pathJudge>;
  private readonly classify: ReturnType<typeof byPolicy>;
  private open: Promise<Set<string>> | undefined;
  /** Those that the call has made, and that have yet to be covered. */
  private readonly folders: string[] = [];
  private readonly covered = new Set<string>();

  constructor(
    private readonly policy: PolicyContext,
    private readonly jobs?: JobStore,
  ) {
    [this.allows, this.classify] = [pathJudge(policy), byPolicy(policy)];
  }

  isProtected(path: Located): boolean {
    return (
      isWithin(this.policy.root, path.real) &&
      selfRunningKind(comparable(path.real)) !== "generated" &&
      !this.allows("write", path)
    );
  }

  /** `recorder`, which also makes way for each change. */
  around(recorder: Recorder): Recorder {
    return {
      get hasLost() {
        return recorder.hasLost;
      },
      foresee: (reals) => recorder.foresee(reals),
      madeFolder: (folder) => {
        const { locked, committable } = this.classify(folder.real);
        if (locked || committable) this.folders.push(folder.real);
        recorder.madeFolder(folder);
      },
      beforeFill: async (real, temporary) => {
        await this.coverFolders(await this.admissions([real], temporary));
        this.covered.add(real);
      },
      change: async (change, act) => {
        await this.coverFolders();
        await recorder.change(change, act);
        if (change.after && !this.covered.delete(change.real))
          await admit(await this.admissions([change.real]), this.jobs);
      },
      move: async (moving, act) => {
        const inside = [...moving.inside];
        await this.coverFolders();
        await recorder.move({ ...moving, inside }, act);
        const moved = inside.map((real) => moving.destination.real + real.slice(moving.source.length));
        await admit(await this.admissions(moved), this.jobs);
      },
    };
  }

  private async admissions(reals: string[], blankAt?: string): Promise<Admission[]> {
    const { policy } = this;
    const wanted = reals.filter((real) => this.isProtected(locateEntry(policy.root, real)));
    if (wanted.length === 0) return [];
    const open = await (this.open ??= Guard.of(policy.root).leftOpen(policy));
    return wanted
      .filter((path) => !open.has(path))
      .map((path) => ({ path, blankAt, hidden: this.classify(path).hidden }));
  }

  private coverFolders(more: Admission[] = []): Promise<void> {
    const folders = this.folders
      .splice(0)
      .map((path) => ({ path, blankAt: path, hidden: this.classify(path).hidden }));
    return admit([...folders, ...more], this.jobs);
  }
}

/** After an approval. Undefined if it was for no write of a protected file. */
export function makeWayFor(effects: Iterable<Effect>, policy: PolicyContext, jobs?: JobStore) {
  const writes = new ApprovedWrites(policy, jobs);
  for (const effect of effects)
    if (isPathEffect(effect) && effect.kind === "write" && writes.isProtected(effect.path)) return writes;
  return undefined;
}
