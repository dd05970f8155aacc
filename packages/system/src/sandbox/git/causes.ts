import { join, resolve } from "node:path";
import { commonFolderOf, gitFolderOf, isWithin, look } from "@tool-host/core";
import { visible } from "@tool-host/protocol";
import { accessTo, ancestorsOf, type SandboxView } from "../layers.ts";

const SETTINGS = /could not (write|lock) config file.*(busy|read-only)/i;
const CHECKOUT = /unable to unlink (?:old )?'(.{1,200})': .*(?:busy|read-only)/i;
const NO_REPOSITORY = /not a git repository|not point to a valid repository|\.lock': read-only/i;
const REMOVAL =
  /(failed to (delete|move)|cannot remove the worktree) '.*(busy|read-only)|cannot remove '[^']*\.git[/'].*busy/i;
const NO_REMOTE = /^fatal: '(?:file:\/\/)?(.{0,200}\/.{0,200})' does not appear to be a git repository/m;
/** Each line of git's list of untracked files, and what `git stash pop` says of one. */
const IN_THE_WAY = /^\t(.{1,200})$|^(.{1,200}) already exists, no checkout$/gm;
const UNTRACKED = /untracked working tree files would be overwritten|could not restore untracked files/i;

export const keptByCheckout = (text: string) => CHECKOUT.exec(text)?.[1];

function outerRepository(root: string, { layers }: SandboxView): string | undefined {
  const top = [root, ...ancestorsOf(root)].find((folder) => look(join(folder, ".git")));
  if (top === undefined) return undefined;
  const common = commonFolderOf(gitFolderOf(top));
  if (isWithin(root, common) || accessTo(layers, common) === "write") return undefined;
  return top === root
    ? `this worktree's repository lies outside the workspace, and the owner can add ${visible(common)} to sandbox.write`
    : `the workspace is only a part of its repository, and the owner can share ${visible(top)} instead`;
}

interface Circumstances {
  view: SandboxView;
  root: string;
  /** The command's working folder. */
  folder: string;
}

/** An untracked file that an earlier checkout or stash could not remove. */
function leftInTheWay(text: string, { view, root, folder }: Circumstances): string | undefined {
  const names = UNTRACKED.test(text) ? [...text.matchAll(IN_THE_WAY)] : [];
  const isProtected = (name: string) =>
    [root, folder].some((top) => accessTo(view.layers, resolve(top, name)) !== "write");
  return names.map(([, listed, stashed]) => listed ?? stashed ?? "").find(isProtected);
}

/** How the sandbox may have made git fail, going by what it printed. */
export function gitCause(text: string, circumstances: Circumstances): string | undefined {
  const { view, root, folder } = circumstances;
  if (SETTINGS.test(text))
    return "git's settings are read-only where they could name a program or a rule protects them; git -c NAME=VALUE sets one for a command";
  const kept = keptByCheckout(text);
  if (kept !== undefined)
    return `${visible(kept)} is protected, so git left it as it was: restore it outside the sandbox before you commit`;
  const left = leftInTheWay(text, circumstances);
  if (left !== undefined)
    return `${visible(left)} is protected, so git could not remove it earlier and it is still there: git add it before you switch, and leave it out of a stash`;
  const [, remote] = NO_REMOTE.exec(text) ?? [];
  if (remote !== undefined && accessTo(view.layers, resolve(folder, remote)) === "hidden")
    return `it hides the remote ${visible(remote)}, which lies outside the workspace`;
  if (REMOVAL.test(text))
    return "a worktree or clone from before this command is protected, and cannot be removed or moved unless it is in /tmp";
  return NO_REPOSITORY.test(text) ? outerRepository(root, view) : undefined;
}
