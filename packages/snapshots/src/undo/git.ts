import { blankStatCache } from "@tool-host/core";
import { orUndefined } from "@tool-host/protocol";
import { shownPath } from "../disk/names.ts";
import type { Contents, VersionRef } from "./contents.ts";

const GIT_INDEX = /(^|\/)\.git\/((modules|worktrees)\/.+\/)?index$/s;
const MAX_INDEX_BYTES = 32 * 1024 * 1024;

/** git writes its index anew when it is merely asked for the status, as editors and shell prompts do by themselves. */
const staged = (contents: Contents, version: VersionRef) =>
  version.open || contents.has(version) ? blankStatCache(contents.bytes(version)) : undefined;

/** Whether two versions at `path` are the same, or are an index of git's that is known to stage the same. */
export async function amountToTheSame(contents: Contents, path: string, a?: VersionRef, b?: VersionRef) {
  if (await contents.same(a, b)) return true;
  if (!GIT_INDEX.test(path) || a?.kind !== "file" || b?.kind !== "file") return false;
  if (a.size !== b.size || a.size > MAX_INDEX_BYTES) return false;
  const [one, other] = [staged(contents, a), staged(contents, b)];
  return one !== undefined && other !== undefined && one.equals(other);
}

// Nothing tells who made a commit while a command ran, but its subject does, to the owner. So undo names them.

export interface Commit {
  /** The repository's `.git`. */
  repository: string;
  id: string;
  subject: string;
}

const HEAD_LOG = /^((?:.*?\/)?\.git)\/logs\/HEAD$/s;
const MAX_LOG_BYTES = 16 * 1024 * 1024;
/** A line of the reflog that made a commit: the old id, the new id, who and when, a tab, and how. */
const MADE = /^\w+ (\w{7})\w* [^\t\n]*\t(?:commit|cherry-pick|revert|am)\b[^:\n]*: (.*)$/gm;

function logText(contents: Contents, version: VersionRef | undefined): string {
  if (version?.kind !== "file" || version.size > MAX_LOG_BYTES) return "";
  // The step itself is listed all the same.
  return orUndefined(() => contents.bytes(version).toString()) ?? "";
}

/** The commits that were made between two versions at `path`, if that is the log of a repository's HEAD. */
export function commitsIn(contents: Contents, path: string, before?: VersionRef, after?: VersionRef) {
  const folder = HEAD_LOG.exec(path)?.[1];
  if (folder === undefined) return undefined;
  const previous = new Set(logText(contents, before).split("\n"));
  return [...logText(contents, after).matchAll(MADE)]
    .filter(([line]) => !previous.has(line))
    .map(([, id = "", subject = ""]): Commit => ({ repository: shownPath(folder), id, subject }));
}
