import { hash } from "node:crypto";
import type { Stats } from "node:fs";
import type { CallContext, LeaseContext, Located, Rehearsal } from "@tool-host/core";
import { ToolHostError, unlessMissing } from "@tool-host/protocol";
import { explain } from "./names.ts";
import { OpenFile } from "./open-file.ts";
import { withPathLock } from "./path-lock.ts";
import { inParent } from "./pinned-folder.ts";
import { requireWritable, requireWritableFolder, writeWhole } from "./whole-file.ts";

export interface Rewrite<T> {
  path: Located;
  expectedSha256?: string;
  /** The new bytes for a file that is there. */
  change: (file: OpenFile) => Promise<T>;
  /** The bytes for one that is not. Without this, a missing file is an error. */
  create?: () => Promise<T>;
}

export interface Rewritten {
  sha256: string;
  created: boolean;
  /** Sentences for the result. */
  notes: string[];
}

/** A larger file is not read for the owner's sake, since many questions may be shown at once. */
export const MAX_PREVIEW_BYTES = 4 * 1024 * 1024;

const HARD_LINKED = "It was hard-linked: it changed under this name only, and its other names did not.";

async function requireSha256(path: Located, file: OpenFile | undefined, sha256: string, signal: AbortSignal) {
  if ((await file?.sha256(signal)) === sha256.toLowerCase()) return;
  const what = file ? "has changed" : "was removed";
  throw new ToolHostError(
    "FileChanged",
    `${path.shown} ${what} since it was read, so nothing was written. Read it again and redo the change.`,
  );
}

async function prepare<T>({ path, expectedSha256, change, create }: Rewrite<T>, signal: AbortSignal) {
  const file = create ? unlessMissing(() => OpenFile.at(path)) : OpenFile.at(path);
  try {
    if (expectedSha256 !== undefined) await requireSha256(path, file, expectedSha256, signal);
    return { made: (await (file ? change(file) : create?.())) as T, replaces: file?.stats };
  } finally {
    file?.close();
  }
}

/** Fails as `rewrite` would, and writes nothing. Resolves to the file that would be replaced. */
export async function rehearseRewrite(
  { root }: LeaseContext,
  rehearsal: Rehearsal,
  rewriting: Rewrite<unknown>,
): Promise<Stats | undefined> {
  const { path } = rewriting;
  if (!rehearsal.sees(path)) return undefined;
  try {
    const isTried = ({ stats }: OpenFile) => !rehearsal.isOwners || stats.size <= MAX_PREVIEW_BYTES;
    const change = async (file: OpenFile) => isTried(file) && rewriting.change(file);
    const { replaces } = await prepare({ ...rewriting, change }, rehearsal.signal);
    if (replaces)
      await inParent(path.real, {}, (folder, name) => requireWritable(folder, name, replaces, path.shown));
    requireWritableFolder(path.real);
    return replaces;
  } catch (error) {
    throw await explain(error, path, root, rehearsal);
  }
}

/** Reads a file and replaces it, with no other change of this process in between. */
export function rewrite<T extends { bytes: Buffer }>(
  lease: LeaseContext,
  context: CallContext,
  rewriting: Rewrite<T>,
): Promise<T & Rewritten> {
  const [{ signal }, { path }] = [context, rewriting];
  context.requireWrite(path);
  return withPathLock([path.real], signal, async () => {
    try {
      const { made, replaces } = await prepare(rewriting, signal);
      const sha256 = hash("sha256", made.bytes);
      const file = { shown: path.shown, content: [made.bytes], sha256: () => sha256, replaces };
      const parents = { create: replaces ? undefined : context.recorder.madeFolder };
      await inParent(path.real, parents, (folder, name) =>
        writeWhole(lease, { folder, name, ...file }, context),
      );
      const notes = replaces && replaces.nlink > 1 ? [HARD_LINKED] : [];
      return { ...made, sha256, created: !replaces, notes };
    } catch (error) {
      throw await explain(error, path, lease.root, context);
    }
  });
}
