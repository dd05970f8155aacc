import { join } from "node:path";
import { commonFolderOf, gitFolderOf, isWithin, look } from "@tool-host/core";
import { visible } from "@tool-host/protocol";
import { accessTo, ancestorsOf, type SandboxView } from "../layers.ts";

const SETTINGS = /could not (write|lock) config file.*(busy|read-only)/i;
const CHECKOUT = /unable to unlink (?:old )?'(.{1,200})': .*(?:busy|read-only)/i;
const NO_REPOSITORY = /not a git repository|\.lock': read-only/i;
const REMOVAL =
  /(failed to (delete|move)|cannot remove the worktree) '.*(busy|read-only)|cannot remove '[^']*\.git[/'].*busy/i;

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

/** How the sandbox may have made git fail, going by what it printed. */
export function gitCause(text: string, root: string, view: SandboxView): string | undefined {
  if (SETTINGS.test(text))
    return "git's settings are read-only where they could name a program or a rule protects them; git -c NAME=VALUE sets one for a command";
  const kept = keptByCheckout(text);
  if (kept !== undefined)
    return `${visible(kept)} is protected, so git left it as it was: restore it outside the sandbox before you commit`;
  if (REMOVAL.test(text))
    return "a worktree or clone from before this command is protected, and cannot be removed or moved unless it is in /tmp";
  return NO_REPOSITORY.test(text) ? outerRepository(root, view) : undefined;
}
