import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { readGitFile, temporaryFolderIn, userSettings } from "@tool-host/core";
import { expandHome, makePrivateFolder } from "@tool-host/platform";
import { orUndefined } from "@tool-host/protocol";
import { PinnedFolder } from "../disk/pinned-folder.ts";
import { removeFolder } from "./remove-folder.ts";

/** The part of the temporary folder that stands in for the home folder. */
export const STAND_IN = ".home";
/** Where package managers and compilers insist on writing. */
export const HOME_FOLDERS = [
  ...[".cache", ".config", ".local/share", ".local/state", ".npm", ".yarn", ".bun/install/cache"],
  ...[".cargo/registry", ".cargo/git", "go/pkg", ".gradle", ".m2", ".nuget"],
];

const IGNORES = ".config/git/ignore";

/** The owner's name and address, so that a commit works. The rest of git's settings may hold a token. */
function gitIdentity(): string {
  const files = [".config/git/config", ".gitconfig"].map((name) => join(homedir(), name));
  const text = files.map((file) => (existsSync(file) ? readFileSync(file, "utf8") : "")).join("\n");
  const sections = text.split(/^\s*(?=\[)/m).filter((section) => /^\[user\]/i.test(section));
  return ["[user]", ...(sections.join("\n").match(/^[ \t]*(name|email)[ \t]*=.*$/gim) ?? []), ""].join("\n");
}

/** What `git add -A` must pass over: what the owner ignores everywhere, and what the sandbox has set aside. */
function gitIgnores(): string {
  const chosen = userSettings().findLast(({ key }) => key === "core.excludesfile")?.value;
  return `${readGitFile(expandHome(chosen ?? `~/${IGNORES}`)).toString()}\n*.set-aside\n*.set-aside-secret\n`;
}

/** Only a folder that is new is filled: in any other, a command or a file tool may have put a link. */
export function makeTemporaryFolder(leaseFolder: string): string {
  const folder = temporaryFolderIn(leaseFolder);
  if (existsSync(folder)) return folder;
  makePrivateFolder(folder);
  for (const name of HOME_FOLDERS) mkdirSync(join(folder, STAND_IN, name), { recursive: true });
  // If this fails, git will ask for a name.
  orUndefined(() => writeFileSync(join(folder, STAND_IN, ".gitconfig"), gitIdentity()));
  mkdirSync(dirname(join(folder, STAND_IN, IGNORES)));
  writeFileSync(join(folder, STAND_IN, IGNORES), gitIgnores());
  return folder;
}

/** Adds a file to the stand-in for the home folder. A file tool may have put a link in its way, and then there is none. */
export function addToStandIn(temporary: string, name: string, text: string, mode?: number): void {
  const path = join(temporary, STAND_IN, name);
  const write = (folder: PinnedFolder) =>
    writeFileSync(folder.at(basename(path)), text, { mode, flag: "wx" });
  orUndefined(() => PinnedFolder.open(dirname(path), { create: () => undefined }).use(write));
}

export const removeTemporaryFolder = (leaseFolder: string) => removeFolder(temporaryFolderIn(leaseFolder));
