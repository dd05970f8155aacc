import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { isWithin, realPath } from "@tool-host/core";
import { Config } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import { folderIdentity, type LocalVisit, LocalVisits } from "@tool-host/system";
import { choosePaths } from "./choose.ts";
import { baseOf } from "./disk/names.ts";
import { tighten } from "./disk/permissions.ts";
import { SnapshotDirectory } from "./store/catalog.ts";
import { withDirectory } from "./store/store.ts";
import { Contents } from "./undo/contents.ts";
import { readHistory } from "./undo/history.ts";
import { Selection } from "./undo/plan.ts";
import * as undo from "./undo/undo.ts";

export interface LocalChoice {
  /** The start of a visit's or a restore's id. */
  id?: string;
  /** A folder's path. */
  workspace?: string;
  /** As they were typed. */
  paths: readonly string[];
}

/** `path` and the folders above it, by their identities. */
function foldersAround(path: string): Map<string | undefined, string> {
  const found = dirname(path) === path ? new Map<string | undefined, string>() : foldersAround(dirname(path));
  const identity = folderIdentity(path);
  return identity === undefined ? found : found.set(identity, path);
}

/** Undo on the agent's own machine, for what file tools and transfers changed there. */
export class LocalUndo {
  private readonly visits: LocalVisits;

  constructor(
    home: string,
    private readonly signal: AbortSignal,
  ) {
    this.visits = new LocalVisits(join(home, "agent"), new Config(home));
    this.visits.dropOld();
  }

  /** The visits that changed something, oldest first. */
  list(): LocalVisit[] {
    return this.visits.list().filter(({ of, journal }) => of === undefined && !journal.lines().next().done);
  }

  /** By default the latest visit that changed the paths: of those in or around the current folder, if there are any. */
  choose({ id, workspace, paths }: LocalChoice): LocalVisit {
    const here = realPath(workspace ?? ".");
    const around = foldersAround(here);
    const named =
      id === undefined ? this.list() : this.visits.list().filter((each) => id && each.id.startsWith(id));
    const all = named.map((visit) => ({ ...visit, root: around.get(visit.identity) ?? visit.root }));
    const near = all.filter(({ root }) => isWithin(root, here) || isWithin(here, root));
    const candidates = (near.length > 0 || workspace !== undefined ? near : all).toReversed();
    for (const visit of paths.length > 0 ? candidates : []) {
      const chosen = new Selection(choosePaths(visit, paths));
      for (const line of visit.journal.lines()) if ("path" in line && chosen.covers(line.path)) return visit;
    }
    if (candidates[0]) return candidates[0];
    throw new ToolHostError(
      "FileNotFound",
      id === undefined
        ? `No file tool or transfer has changed anything ${workspace === undefined ? "on this machine" : `in ${here}`} in the last 7 days.`
        : `There is no local visit ${id}. Run tool-host undo --local to see the latest.`,
    );
  }

  preview(visit: LocalVisit, asked: undo.UndoOptions): Promise<undo.UndoPreview> {
    return this.with(visit, async (subject) => undo.previewOf(await undo.planFor(subject, asked), asked));
  }

  versions(visit: LocalVisit, paths: readonly string[]): Promise<undo.KeptVersion[]> {
    return this.with(visit, (subject) => undo.listVersions(subject, paths));
  }

  restore(visit: LocalVisit, asked: undo.UndoOptions): Promise<undo.UndoOutcome> {
    const { root, id } = visit;
    return this.with(visit, (subject) =>
      undo.takeBack(subject, asked, async () => {
        for (const each of this.visits.list())
          if (each.root === root && !each.isOver) await this.visits.end(each.id);
        return this.visits.begin({ root, of: id });
      }),
    );
  }

  /** The directory holds no snapshots: only the lock, and the record of loosened folders. */
  private with<T>({ root, of, journal }: LocalVisit, work: (subject: undo.UndoSubject) => Promise<T>) {
    const directory = new SnapshotDirectory(this.visits.folder, root);
    const contents = new Contents(this.signal);
    return withDirectory(directory, { signal: this.signal }, async () => {
      const history = await readHistory(journal.lines(), contents, journal);
      if (!existsSync(root) && [...history.keys()].every((path) => baseOf(path) === ""))
        throw new ToolHostError(
          "WorkspaceNotFound",
          `The folder ${root} is missing, so nothing was restored. If it was moved or renamed, run this in it where it is now. If it was deleted, make it again first.`,
        );
      await tighten(directory);
      return work({ directory, history, contents, isRestore: of !== undefined });
    });
  }
}
