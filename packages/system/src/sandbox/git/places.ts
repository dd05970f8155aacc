// git obeys the repository that a path leads to. A command may choose such a path only if it cannot put hooks or
// settings there unseen.
import { basename, isAbsolute, join } from "node:path";
import { isSecret, isWithin, look, type PolicyContext, realPath } from "@tool-host/core";
import { orUndefined } from "@tool-host/protocol";
import { ancestorsOf } from "../layers.ts";
import { byPolicy, isUnsearched } from "../scan.ts";

/** Where `path` leads from `folder`. Undefined if it takes a link in the workspace, which a command could turn. */
export function leadsTo(folder: string, path: string, root: string): string | undefined {
  let at: string | undefined = isAbsolute(path) ? "/" : folder;
  for (const name of path.split("/")) {
    const next: string = join(at, name);
    // There a path means something else to each process.
    if (/^\/(proc|dev\/fd)$/.test(next) || name.includes("\uFFFD")) return undefined;
    if (!look(next)?.isSymbolicLink()) at = next;
    else at = isWithin(root, next) ? undefined : orUndefined(() => realPath(next));
    if (at === undefined) return undefined;
  }
  return at;
}

/** Whether the guard searches this folder, or will once it exists. */
export function isSearched(folder: string, policy: PolicyContext): boolean {
  const { root } = policy;
  const way = [folder, ...ancestorsOf(folder)].filter((step) => step.length > root.length);
  // A folder called `.env` is shown for as long as it looks like a Python environment.
  const isHidden = (step: string) =>
    (basename(step).startsWith(".") && isSecret(step)) ||
    (look(step) !== undefined && byPolicy(policy)(step).hidden);
  return isWithin(root, folder) && !way.some((step) => isUnsearched(step) || isHidden(step));
}
