import { createHash } from "node:crypto";
import { mkdirSync, readlinkSync, renameSync, rmdirSync, type Stats, unlinkSync } from "node:fs";
import { type LeaseContext, type Located, NO_RECORDER, privateTmpAround } from "@tool-host/core";
import { fileError } from "@tool-host/platform";
import { systemCode, ToolHostError } from "@tool-host/protocol";
import { retryWhileInUse } from "./in-use.ts";
import { OpenFile } from "./open-file.ts";
import { type Cursor, inParent, PinnedFolder, withCursor } from "./pinned-folder.ts";
import { type EntryTree, statsIfThere } from "./tree.ts";
import { pacer } from "./walk.ts";
import { type ChangeContext, isUnchanged, writeLink, writeWhole } from "./whole-file.ts";

/** Removes exactly the entries of `tree`, innermost first. A folder that has gained another stays. */
export function removeTree({ top, entries }: EntryTree, { signal, recorder }: ChangeContext): Promise<void> {
  const pace = pacer(signal);
  return withCursor(async (cursor) => {
    for (const [real, isFolder] of [...entries].reverse()) {
      await pace();
      try {
        const remove = () => (isFolder ? rmdirSync : unlinkSync)(cursor.at(real));
        await recorder.change({ real, at: cursor.at(real) }, () =>
          retryWhileInUse(top.shown, signal, remove),
        );
      } catch (error) {
        if (systemCode(error) === "ENOENT") continue;
        if (systemCode(error) !== "ENOTEMPTY") throw error;
        throw new ToolHostError(
          "FileChanged",
          `Something was added to ${top.shown} while it was being removed, and was kept.`,
        );
      }
    }
  });
}

export interface Move {
  source: EntryTree;
  to: Located;
  /** What is at `to` and may be replaced. */
  replaces: Stats | undefined;
}

/** Set-id bits are dropped, because the copy belongs to this user. */
const PERMISSIONS = 0o777;

/**
 * Copies `source` to another disk. Resolves only if all of it is safely there, so that it can then be removed.
 * Otherwise what it made is taken away again.
 */
function copyAcross(lease: LeaseContext, { source, to, replaces }: Move, changing: ChangeContext) {
  const [{ shown }, { signal, recorder }] = [source.top, changing];
  const targetOf = (real: string) => to.real + real.slice(source.top.real.length);
  const pace = pacer(signal);

  const copy = (cursor: Cursor, real: string, stats: Stats) =>
    inParent(targetOf(real), {}, async (folder, name) => {
      if (stats.isDirectory()) {
        mkdirSync(folder.at(name), 0o700);
        return recorder.madeFolder(folder.pinnedPath(name));
      }
      if (stats.isSymbolicLink()) {
        const target = readlinkSync(cursor.at(real), "buffer");
        return writeLink(
          lease,
          { folder, name, shown: to.shown, target, replaces, movedFrom: real },
          changing,
        );
      }
      const file = OpenFile.at({ ...source.top, real });
      try {
        const kept = { mode: stats.mode & PERMISSIONS, mtime: stats.mtime, flush: true, movedFrom: real };
        const digest = createHash("sha256");
        const content = (async function* () {
          for await (const chunk of file.chunks(0, signal)) {
            digest.update(chunk);
            yield chunk;
          }
        })();
        const sha256 = () => digest.digest("hex");
        const whole = { folder, name, shown: to.shown, content, sha256, replaces, ...kept };
        await writeWhole(lease, whole, changing);
      } finally {
        file.close();
      }
    });

  return withCursor(async (cursor) => {
    const seen = new Map<string, Stats>();
    for (const real of source.entries.keys()) {
      await pace();
      const stats = cursor.stats(real);
      if (!stats.isFile() && !stats.isDirectory() && !stats.isSymbolicLink())
        throw new ToolHostError(
          "NotAFile",
          `${shown} is or holds a FIFO, socket or device, which cannot change disks.`,
        );
      seen.set(real, stats);
    }
    const made = new Map<string, Stats | undefined>();
    try {
      for (const [real, stats] of seen) {
        await pace();
        await copy(cursor, real, stats);
        // A replacement stays, since its name would otherwise be left empty.
        if (!replaces) made.set(targetOf(real), statsIfThere(targetOf(real)));
      }
      for (const [real, stats] of seen) {
        await pace();
        if (!isUnchanged(stats, cursor.stats(real)))
          throw new ToolHostError(
            "FileChanged",
            `${shown} changed while it was copied to ${to.shown}, and was kept. Move it when it is at rest.`,
          );
      }
    } catch (error) {
      await takeBack(to, made).catch(() => undefined); // The first failure is the one to tell.
      throw error;
    }
    // Last, because nothing can be taken out of a read-only folder.
    for (const [real, stats] of [...seen].reverse())
      if (stats.isDirectory())
        PinnedFolder.open(targetOf(real)).use((folder) => folder.chmod(stats.mode & PERMISSIONS));
  });
}

/** Removes a partial copy, also after a cancel. What another program has changed or added since stays. */
async function takeBack(top: Located, made: Map<string, Stats | undefined>): Promise<void> {
  const { signal } = new AbortController();
  const pace = pacer(signal);
  const entries = new Map<string, boolean>();
  for (const [real, stats] of made) {
    await pace();
    if (stats && (stats.isDirectory() || isUnchanged(stats, statsIfThere(real))))
      entries.set(real, stats.isDirectory());
  }
  await removeTree({ top, entries }, { signal, recorder: NO_RECORDER });
}

const isSameEntry = (one: Stats | undefined, other: Stats | undefined) =>
  one?.dev === other?.dev && one?.ino === other?.ino;

/** Whether `to` is the source under another case or accent form, as some disks see it, and not a second hard link. */
export function onlyRespells(from: Located, to: Located, source: Stats, there: Stats | undefined): boolean {
  const folded = ({ real }: Located) => real.normalize().toLowerCase();
  return isSameEntry(source, there) && folded(from) === folded(to);
}

/** False if the two places are on different disks. */
async function renameTree(
  { source, to, replaces }: Move,
  { signal, recorder }: ChangeContext,
): Promise<boolean> {
  const from = source.top;
  try {
    await inParent(from.real, {}, (origin, oldName) =>
      inParent(to.real, { create: recorder.madeFolder }, (folder, name) => {
        const rename = () => {
          const [moved, there] = [origin.look(oldName), folder.look(name)];
          if (moved?.isDirectory() !== source.entries.get(from.real)) throw changedJustNow(from);
          const respells = moved && onlyRespells(from, to, moved, there);
          if (there && !respells && !isSameEntry(there, replaces)) throw changedJustNow(to);
          // Renaming one hard link onto another does nothing at all.
          if (isSameEntry(moved, there) && !respells) unlinkSync(origin.at(oldName));
          else renameSync(origin.at(oldName), folder.at(name));
        };
        const [inside, destination] = [source.entries.keys(), folder.pinnedPath(name)];
        return recorder.move(
          { source: from.real, inside, destination, replaces: replaces !== undefined },
          () => retryWhileInUse(from.shown, signal, rename),
        );
      }),
    );
    return true;
  } catch (error) {
    if (systemCode(error) === "EXDEV") return false;
    throw error;
  }
}

/**
 * Renames, or between disks copies and then removes. A sandbox's temporary folder counts as a disk, as it does for
 * commands: undo must keep what goes there, and no command may keep a hold on what leaves it.
 */
export async function moveTree(lease: LeaseContext, move: Move, changing: ChangeContext): Promise<void> {
  const [{ source, to }, { recorder }] = [move, changing];
  const from = source.top;
  const crosses = privateTmpAround(from.real)?.folder !== privateTmpAround(to.real)?.folder;
  if (crosses) await inParent(to.real, { create: recorder.madeFolder }, () => undefined);
  else if (await renameTree(move, changing)) return;
  await recorder.foresee(source.entries.keys());
  await copyAcross(lease, move, changing);
  // The copy is whole, so a cancel from here on would only leave half of the source.
  await removeTree(source, { signal: new AbortController().signal, recorder }).catch((cause: unknown) => {
    const { code, message } = fileError(cause, from.shown);
    throw new ToolHostError(code, `${message} The copy at ${to.shown} is complete.`);
  });
}

const changedJustNow = (path: Located) =>
  new ToolHostError(
    "FileChanged",
    `Another program changed ${path.shown} just now. Look at it and call again.`,
  );
