// A new worktree or clone checks out the project's own `.husky` or `.vscode/settings.json` once more.
import { hash } from "node:crypto";
import { join, relative } from "node:path";
import { entriesIn, isWithin, look, type PolicyContext } from "@tool-host/core";
import { ancestorsOf } from "../layers.ts";
import { byPolicy } from "../scan.ts";
import { readSmallAt } from "./small-files.ts";

const MAX_FILES = 200;
const MAX_REMEMBERED = 1_000;

export interface Surroundings {
  policy: PolicyContext;
  /** Whether a path has been protected from every running sandbox, so that no command chose what it holds. */
  isOwners: (path: string) => boolean;
}

/** By their paths from `top`. Undefined if one is a link, or is large, or if there are many. */
function filesAt(top: string): [string, string][] | undefined {
  const files: [string, string][] = [];
  const paths = [top];
  for (const path of paths) {
    if (look(path)?.isDirectory()) {
      const entries = entriesIn(path);
      // A folder that cannot be listed seems empty.
      if (entries.length === 0 || paths.length + entries.length > MAX_FILES) return undefined;
      paths.push(...entries.map(({ name }) => join(path, name)));
      continue;
    }
    const text = readSmallAt(path);
    if (text === undefined) return undefined;
    files.push([relative(top, path), text]);
  }
  return files;
}

/** What was found the same once, and so stays when the owner goes on to change the original. */
const matched = new Map<string, string>();

/** Whether what is at `path` in a worktree is the same as what the owner has at that place in one around it. */
export function isTwin(path: string, { policy, isOwners }: Surroundings): boolean {
  const tops = ancestorsOf(path).filter(
    (folder) => isWithin(policy.root, folder) && look(join(folder, ".git")),
  );
  const [own, ...outer] = tops;
  const files = own !== undefined && outer.length > 0 ? filesAt(path) : undefined;
  if (own === undefined || !files) return false;
  const digest = hash("sha256", JSON.stringify(files));
  if (matched.get(path) === digest) return true;
  const classify = byPolicy(policy);
  // The answer must not confirm a guess at a secret.
  const holds = (file: string, text: string) => !classify(file).hidden && readSmallAt(file) === text;
  const isSame = outer
    .map((top) => join(top, relative(own, path)))
    .some(
      (original) => isOwners(original) && files.every(([name, text]) => holds(join(original, name), text)),
    );
  if (matched.size >= MAX_REMEMBERED) matched.clear();
  if (isSame) matched.set(path, digest);
  return isSame;
}
