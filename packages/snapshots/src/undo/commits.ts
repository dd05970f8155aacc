import { shownPath } from "../disk/names.ts";
import type { Contents, Held } from "./contents.ts";
import type { Step } from "./judge.ts";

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

function textOf(contents: Contents, version: Held | undefined): string {
  if (version?.kind !== "file" || version.size > MAX_LOG_BYTES) return "";
  try {
    return Buffer.concat([...contents.read(version)]).toString();
  } catch {
    return ""; // The step itself is listed all the same.
  }
}

/** The commits that were made in the course of `step`, if it is the log of a repository's HEAD. */
export function commitsIn(contents: Contents, { path, before, after }: Step): Commit[] | undefined {
  const folder = HEAD_LOG.exec(path)?.[1];
  if (folder === undefined) return undefined;
  const earlier = new Set(textOf(contents, before).split("\n"));
  return [...textOf(contents, after).matchAll(MADE)]
    .filter(([line]) => !earlier.has(line))
    .map(([, id = "", subject = ""]) => ({ repository: shownPath(folder), id, subject }));
}
