import { chmodSync, existsSync, mkdirSync } from "node:fs";
import { basename } from "node:path";
import { explain as explainError, realPath, sentences } from "@tool-host/core";
import { fileError } from "@tool-host/platform";
import { randomId, ToolHostError } from "@tool-host/protocol";
import type { Checkpoint, JournalLine, TopFolder } from "@tool-host/system";
import { explainId } from "./choose.ts";
import { capture } from "./disk/capture.ts";
import { missingRoot, replacedRoot } from "./disk/folders.ts";
import * as events from "./events.ts";
import type { SnapshotHost } from "./host.ts";
import { askHost, auditOwner, completeSnapshots } from "./owner.ts";
import { catchUp, endVisit, isSmall, linesOf } from "./record.ts";
import { readVisit } from "./recorded.ts";
import { openVisit, type Snapshot, SnapshotDirectory } from "./store/catalog.ts";
import { snapshotOf, type Store, type StoreOptions, useReserve, withStore } from "./store/store.ts";
import { Contents } from "./undo/contents.ts";
import { readHistory } from "./undo/history.ts";
import * as undo from "./undo/undo.ts";

export interface RestoreOptions extends StoreOptions, undo.UndoOptions {
  /** A visit or a restore, whose changes are taken back, or a snapshot, since which all changes are. */
  id: string;
}

export interface SubjectOptions extends RestoreOptions {
  /** A snapshot to compare the snapshot `id` with, in place of the workspace. */
  to?: string;
  /**
   * Goes by a visit's journal as it is, and so neither reads the whole folder nor adds to that journal. It takes the
   * store's lock, for which an agent's command would wait, only if it fails without.
   */
  asRecorded?: boolean;
}

interface StoredSubject extends undo.UndoSubject {
  kind: "visit" | "snapshot" | "restore";
  /** The mode to make the workspace with, if it is not there and may be made. */
  rootMode: number | undefined;
}

/** All that differs from a snapshot, as if one command had done it. */
function since({ top, time }: Snapshot, now: TopFolder): JournalLine[] {
  return [top, now].map((each) => ({ top: each, by: "command", since: Date.parse(time) }));
}

async function readSubject(
  about: Omit<StoredSubject, "history" | "isRestore" | "rootMode">,
  id: string,
  lines: Iterable<JournalLine>,
): Promise<StoredSubject> {
  const { kind, directory, contents, isForeign } = about;
  let last: Checkpoint | undefined;
  const noting = function* () {
    for (const line of lines) yield "top" in line ? (last = line) : line;
  };
  const history = await readHistory(noting(), contents, directory.journal(id), { isForeign });
  const rootMode = kind === "snapshot" || last?.isGone ? last?.top.mode : undefined;
  return { ...about, history, isRestore: kind === "restore", rootMode };
}

/** What `id` stands for. */
async function subjectOf(store: Store, { id, paths = [], to }: SubjectOptions) {
  const { visits, restores } = store.catalog.read();
  const contents = new Contents(store.objects.signal, store.objects);
  const explain = (typed: string) => explainId([store], basename(typed));
  const [visit, restore] = [visits.find((each) => each.id === id), restores.find((each) => each.id === id)];
  const isForeign = (visit ?? restore ?? snapshotOf(store, id)).importedAt !== undefined;
  const about = (kind: StoredSubject["kind"], lines: Iterable<JournalLine>) =>
    readSubject({ kind, directory: store, contents, explain, isForeign }, id, lines);
  if (visit) return about("visit", linesOf(store, visit));
  if (restore) return about("restore", store.journal(id).lines());
  // In format 1 an undo began with a snapshot, and went from there towards the visit's first.
  const undone = paths.length === 0 ? visits.find((each) => each.undone?.safety === id)?.before : undefined;
  const end = to ?? undone;
  const { top } = end ? snapshotOf(store, end) : await capture(store, { force: true, isWanted: isSmall });
  return about("snapshot", since(snapshotOf(store, id), top));
}

/** Runs `work` once the journal of the open visit is up to now. */
async function withLatest<T>(
  state: SnapshotHost,
  use: StoreOptions,
  work: (store: Store, isBusy: boolean) => Promise<T>,
) {
  useReserve(state.snapshotsFolder, "owner");
  const { isBusy, isTracked } = await askHost(state, use, "look");
  await completeSnapshots(state, use);
  return withStore(state, use, async (store) => {
    const open = openVisit(store.catalog.read());
    if (open && !open.lacksSnapshot && !isTracked) await catchUp(store, open);
    return work(store, isBusy && open !== undefined);
  });
}

/** Brings the journal of the open visit up to now, with what running programs have changed so far. */
export const recordLatest = (state: SnapshotHost, use: StoreOptions) =>
  withLatest(state, use, () => Promise.resolve());

/** Runs `work`, which changes nothing, on what `id` stands for. */
export async function withSubject<T>(
  state: SnapshotHost,
  asked: SubjectOptions,
  work: (subject: StoredSubject, isBusy: boolean) => Promise<T>,
): Promise<T> {
  const inStore = async (store: Store, isBusy = false) => work(await subjectOf(store, asked), isBusy);
  if (!asked.asRecorded) return withLatest(state, asked, inStore);
  const directory = new SnapshotDirectory(state.snapshotsFolder, asked.root);
  const visit = directory.catalog.read().visits.find(({ id }) => id === asked.id);
  if (!visit) return withStore(state, asked, inStore);
  directory.isOnlyRead = true;
  const isForeign = visit.importedAt !== undefined;
  return readVisit(directory, visit, async (lines, contents) =>
    work(await readSubject({ kind: "visit", directory, contents, isForeign }, visit.id, lines), false),
  ).catch(() => withStore(state, asked, inStore));
}

/** A folder that its owner has moved must not be made again in its old place. */
function requireRoot({ directory: { root }, rootMode }: StoredSubject): void {
  if (rootMode === undefined && !existsSync(root)) throw missingRoot(root, "nothing was restored");
}

function makeRootIfGone({ directory: { root }, rootMode }: StoredSubject): void {
  try {
    if (rootMode === undefined || existsSync(root)) return;
    if (realPath(root) !== root) throw replacedRoot(root);
    mkdirSync(root);
    chmodSync(root, rootMode);
  } catch (error) {
    throw fileError(error, root);
  }
}

/** What a restore would do. It ends no visit. `isBusy` says that a restore will stop an agent's work. */
export function previewRestore(state: SnapshotHost, asked: SubjectOptions) {
  return withSubject(state, asked, async (subject, isBusy) => {
    requireRoot(subject);
    return { isBusy, ...undo.previewOf(await undo.planFor(subject, asked), asked) };
  });
}

export function listVersions(state: SnapshotHost, asked: RestoreOptions): Promise<undo.KeptVersion[]> {
  return withSubject(state, asked, (subject) => undo.listVersions(subject, asked.paths));
}

/** A restore that was cut short goes on in its own journal, so that one reversal covers all of it. */
async function beginRestore({ catalog }: Store, of: string, isKept: boolean): Promise<string> {
  return catalog.update(({ restores }) => {
    const last = restores.at(-1);
    const isCutShort = last?.of === of && last.restored === undefined;
    const restore = isCutShort ? last : { id: randomId(4), time: new Date().toISOString(), of };
    if (!isCutShort) restores.push(restore);
    return Object.assign(restore, isKept && { isKept }).id;
  });
}

/** `isWhole`: all was taken back, and nothing failed. */
function endRestore({ catalog }: Store, id: string, restored: number, isWhole: boolean): Promise<void> {
  return catalog.update(({ restores, visits }) => {
    const restore = restores.find((each) => each.id === id);
    if (restore) restore.restored = restored;
    if (!restore || !isWhole) return;
    for (const other of restores) if (other.id === restore.of) other.isReversed = true;
    for (const visit of visits)
      if (visit.id === restore.of) visit.undone = { time: restore.time, safety: id };
      else if (visit.undone?.safety === restore.of) visit.undone = undefined;
  });
}

const PART_WAY = {
  en: "The undo stopped part way. You can undo the rest, or reverse what it did.",
  zh: "撤回只完成了一部分。你可以继续撤回其余的改动，也可以恢复到撤回前。",
};

/** Ends the leases and jobs in the workspace and any open visit, and then restores. After a failure or a kill it can be run again. */
export async function restore(state: SnapshotHost, asked: RestoreOptions): Promise<undo.UndoOutcome> {
  useReserve(state.snapshotsFolder, "owner");
  await askHost(state, asked, "stop");
  return withStore(state, { ...asked, check: "changed" }, async (store) => {
    await askHost(state, asked, "seize");
    const open = openVisit(store.catalog.read());
    if (open) await endVisit(store, open);
    const subject = await subjectOf(store, asked);
    requireRoot(subject);
    const paths = asked.paths?.includes(".") ? [] : (asked.paths ?? []);
    const target = { kind: subject.kind, id: asked.id, paths: paths.join(", ") || undefined };
    let begun: string | undefined;
    const begin = async (isKept: boolean) => {
      const id = (begun = await beginRestore(store, asked.id, isKept));
      await auditOwner(store, events.restoreBegan.of({ ...target, restore: id }));
      makeRootIfGone(subject);
      return { id, journal: store.journal(id) };
    };
    const outcome = await undo.takeBack(subject, asked, begin).catch(async (error: unknown) => {
      if (begun === undefined) throw error;
      const cause = fileError(error, store.root);
      const { code, message } = cause;
      await auditOwner(store, events.restoreStopped.of({ ...target, restore: begun, cause: code }));
      throw new ToolHostError(
        code,
        `${code === "Cancelled" ? "" : `${message} `}The restore stopped part way, and can be run again. To reverse what it did: tool-host snapshot restore ${begun}`,
      ).explained(sentences(explainError(cause), PART_WAY));
    });
    if (begun === undefined) return outcome;
    const { restore: restored, unticked, failed } = outcome.verdicts;
    await endRestore(store, begun, restored, paths.length === 0 && unticked === 0 && failed === 0);
    await auditOwner(store, events.restored.of({ ...target, restored, failed }));
    return outcome;
  });
}
