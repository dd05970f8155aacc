import { renameSync, type Stats, unlinkSync } from "node:fs";
import type { LeaseContext, Located } from "@tool-host/core";
import { fileError } from "@tool-host/platform";
import { systemCode, ToolHostError } from "@tool-host/protocol";
import { copyAcross } from "./copy-across.ts";
import { retryWhileInUse } from "./in-use.ts";
import { inParent } from "./pinned-folder.ts";
import { removeTree } from "./remove.ts";
import type { Tree } from "./tree.ts";
import { type Changing, lookAt } from "./whole-file.ts";

export interface Move {
  source: Tree;
  to: Located;
  /** What is at `to` and may be replaced. */
  replaces: Stats | undefined;
}

const isSameEntry = (one: Stats | undefined, other: Stats | undefined) =>
  one?.dev === other?.dev && one?.ino === other?.ino;

/** Whether `to` is the source under another case or accent form, as some disks see it, and not a second hard link. */
export function onlyRespells(from: Located, to: Located, source: Stats, there: Stats | undefined): boolean {
  const folded = ({ real }: Located) => real.normalize().toLowerCase();
  return isSameEntry(source, there) && folded(from) === folded(to);
}

/** Renames, or between disks copies and then removes. */
export async function moveTree(
  lease: LeaseContext,
  move: Move,
  { signal, recorder }: Changing,
): Promise<void> {
  const { source, to, replaces } = move;
  const from = source.top;
  try {
    await inParent(from.real, {}, (origin, oldName) =>
      inParent(to.real, { create: recorder.madeFolder }, (folder, name) => {
        const rename = () => {
          const [moved, there] = [lookAt(origin, oldName), lookAt(folder, name)];
          if (moved?.isDirectory() !== source.entries.get(from.real)) throw changed(from);
          const respells = moved && onlyRespells(from, to, moved, there);
          if (there && !respells && !isSameEntry(there, replaces)) throw changed(to);
          // Renaming one hard link onto another does nothing at all.
          if (isSameEntry(moved, there) && !respells) unlinkSync(origin.at(oldName));
          else renameSync(origin.at(oldName), folder.at(name));
        };
        const moving = { source: from.real, inside: source.entries.keys(), destination: folder.spot(name) };
        return recorder.move({ ...moving, replaces: replaces !== undefined }, () =>
          retryWhileInUse(from.shown, signal, rename),
        );
      }),
    );
  } catch (error) {
    if (systemCode(error) !== "EXDEV") throw error;
    await recorder.foresee(source.entries.keys());
    await copyAcross(lease, source, to, replaces, { signal, recorder });
    // The copy is whole, so a cancel from here on would only leave half of the source.
    await removeTree(source, { signal: new AbortController().signal, recorder }).catch((cause: unknown) => {
      const { code, message } = fileError(cause, from.shown);
      throw new ToolHostError(code, `${message} The copy at ${to.shown} is complete.`);
    });
  }
}

const changed = (path: Located) =>
  new ToolHostError(
    "FileChanged",
    `Another program changed ${path.shown} just now. Look at it and call again.`,
  );
