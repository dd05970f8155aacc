import { createHash } from "node:crypto";
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readlinkSync,
  renameSync,
  rmSync,
  type Stats,
  symlinkSync,
} from "node:fs";
import { type LeaseContext, type Located, NO_RECORDER } from "@tool-host/core";
import { ToolHostError } from "@tool-host/protocol";
import { versionOf } from "../undo/version.ts";
import { type Cursor, withCursor } from "./cursor.ts";
import { retryWhileInUse } from "./in-use.ts";
import { OpenFile } from "./open-file.ts";
import { pacer } from "./pace.ts";
import { inParent, PinnedFolder } from "./pinned-folder.ts";
import { removeTree } from "./remove.ts";
import { TemporaryFiles } from "./temporary-files.ts";
import { statsIfThere, type Tree } from "./tree.ts";
import { type Changing, isUnchanged, writeWhole } from "./whole-file.ts";

/** Set-id bits are dropped, because the copy belongs to this user. */
const PERMISSIONS = 0o777;

/**
 * Copies `source` to another disk. Resolves only if all of it is safely there, so that it can then be removed.
 * Otherwise what it made is taken away again.
 */
export function copyAcross(
  lease: LeaseContext,
  source: Tree,
  to: Located,
  replaces: Stats | undefined,
  changing: Changing,
): Promise<void> {
  const [{ shown }, { signal, recorder }] = [source.top, changing];
  const targetOf = (real: string) => to.real + real.slice(source.top.real.length);
  const pace = pacer(signal);

  const copy = (cursor: Cursor, real: string, stats: Stats) =>
    inParent(targetOf(real), {}, async (folder, name) => {
      if (stats.isDirectory()) {
        mkdirSync(folder.at(name), 0o700);
        return recorder.madeFolder(folder.spot(name));
      }
      if (stats.isSymbolicLink()) {
        const at = folder.at(lease.use(TemporaryFiles).nameIn(folder));
        symlinkSync(readlinkSync(cursor.at(real), "buffer"), at);
        return recorder
          .change({ ...folder.spot(name), after: versionOf(at, lstatSync(at)), from: real }, () =>
            retryWhileInUse(to.shown, signal, () => renameSync(at, folder.at(name))),
          )
          .finally(() => rmSync(at, { force: true }));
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
        await writeWhole(
          lease,
          { folder, name, shown: to.shown, content, sha256, replaces, ...kept },
          changing,
        );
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
        if (!replaces) made.set(targetOf(real), await statsIfThere(targetOf(real)));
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
      if (stats.isDirectory()) setFolderMode(targetOf(real), stats.mode & PERMISSIONS);
  });
}

/** Removes a partial copy, also after a cancel. What another program has changed or added since stays. */
async function takeBack(top: Located, made: Map<string, Stats | undefined>): Promise<void> {
  const { signal } = new AbortController();
  const pace = pacer(signal);
  const entries = new Map<string, boolean>();
  for (const [real, stats] of made) {
    await pace();
    if (stats && (stats.isDirectory() || isUnchanged(stats, await statsIfThere(real))))
      entries.set(real, stats.isDirectory());
  }
  await removeTree({ top, entries }, { signal, recorder: NO_RECORDER });
}

function setFolderMode(real: string, mode: number): void {
  const folder = PinnedFolder.open(real);
  try {
    chmodSync(folder.at("."), mode);
  } finally {
    folder.close();
  }
}
