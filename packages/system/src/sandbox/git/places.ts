// git obeys the repository that a path leads to. A command may choose such a path only if it cannot put hooks or
// settings there unseen.
import { basename, dirname, isAbsolute, join } from "node:path";
import { isSecret, isWithin, look, type PolicyContext, readGitFile, realPath } from "@tool-host/core";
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

/** A push to a folder runs its hooks, with the owner's rights. `gitFolder` is that of the repository that pushes. */
export function isSafeDestination(address: string, gitFolder: string, policy: PolicyContext): boolean {
  const path = address.replace(/^file:\/\/[^/]*/, "");
  if (path === address && /^[^/]*:/.test(address)) return true;
  if (path.startsWith("~") || (path !== address && path.includes("%"))) return false;
  const { root, stateFolder } = policy;
  return [path, `${path.replace(/\/+$/, "")}.git`].every((each) => {
    const real = leadsTo(dirname(gitFolder), each, root);
    // The sandbox's /tmp lies in the state folder.
    if (real === undefined || isWithin(stateFolder, real)) return false;
    return !isWithin(root, real) || (isSearched(real, policy) && !readGitFile(real).includes("gitdir:"));
  });
}
