import { copyFileSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { HostState } from "@tool-host/host";
import { makePrivateFolder, replaceFile, withFileErrors } from "@tool-host/platform";
import { orUndefined, unlessMissing } from "@tool-host/protocol";

/** Jobs go on meanwhile, and the audit log only grows: it keeps the record of a version that failed. */
const LEFT_ALONE = /^(jobs|leases|bundles|audit.*)$/;

/** The files that a new version may migrate. What snapshots hold is named by its content, and never changes. */
function jsonFilesIn(folder: string, enters: (name: string) => boolean, skips?: RegExp): string[] {
  const entries = unlessMissing(() => readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name);
    if (skips?.test(entry.name)) return [];
    if (entry.isDirectory()) return enters(entry.name) ? jsonFilesIn(path, enters) : [];
    return entry.isFile() && entry.name.endsWith(".json") ? [path] : [];
  });
}

const contentOf = (path: string) =>
  orUndefined(() => JSON.parse(readFileSync(path, "utf8")) as { version?: unknown });

/** A copy of a stopped host's state, until it is either put back or dropped. */
export class StateCopy {
  private readonly folder: string;
  private readonly files: Set<string>;
  private recorded: string | undefined;

  constructor(private readonly state: HostState) {
    this.folder = join(state.home, "before-upgrade");
    this.files = new Set(this.list());
    this.drop();
    try {
      for (const path of this.files) {
        const copy = this.copyOf(path);
        withFileErrors(copy, () => (makePrivateFolder(dirname(copy)), copyFileSync(path, copy)));
      }
    } catch (error) {
      this.drop();
      throw error;
    }
  }

  /** Whatever the audit log records from now on is somebody else's doing. */
  beginTrial(): void {
    this.recorded = this.auditStamp();
  }

  /**
   * What the owner decided during the trial, or an agent did, must stand. So if the state was used, only the files that
   * the earlier version could not read are put back, and if one of those holds the owner's decisions, the host is paused.
   * Returns whether it was.
   */
  restore(wasUsed: boolean): boolean {
    const { state, files } = this;
    const isUnfit = (path: string) => contentOf(path)?.version !== contentOf(this.copyOf(path))?.version;
    const restored = [...files].filter((path) => !wasUsed || isUnfit(path));
    if (!wasUsed) for (const path of this.list()) if (!files.has(path)) rmSync(path);
    for (const path of restored) {
      makePrivateFolder(dirname(path));
      renameSync(this.copyOf(path), path);
    }
    this.drop();
    const decisions = [state.pairings, state.policy, state.machine].map(({ path }) => path);
    const isInDoubt = wasUsed && decisions.some((path) => restored.includes(path));
    if (isInDoubt)
      replaceFile(state.machine.path, JSON.stringify({ ...contentOf(state.machine.path), paused: true }));
    return isInDoubt;
  }

  get wasUsed(): boolean {
    return this.recorded !== undefined && this.recorded !== this.auditStamp();
  }

  drop(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }

  private auditStamp(): string {
    const stats = statSync(this.state.audit.path, { throwIfNoEntry: false });
    return [stats?.ino, stats?.size].join();
  }

  private list(): string[] {
    return [
      ...jsonFilesIn(this.state.home, () => false),
      ...jsonFilesIn(this.state.folder, () => true, LEFT_ALONE),
    ];
  }

  private copyOf(path: string): string {
    return join(this.folder, relative(this.state.home, path));
  }
}
