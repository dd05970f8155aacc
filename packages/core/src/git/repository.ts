import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { expandHome } from "@tool-host/platform";
import { isWithin } from "../paths/locate.ts";
import { entriesIn, look } from "../paths/look.ts";
import { readGitFile } from "./read-file.ts";
import { type GitSetting, settingsIn } from "./settings.ts";

/** The entries of a repository's own folder that say what git runs. */
export const CONTROL_NAMES = ["config", "config.worktree", "commondir", "hooks"];

/**
 * Whether git would obey the settings in a folder with these entries, given in lower case. A linked worktree needs no
 * `HEAD` in the folder that it shares.
 */
export function hasRepositoryShape(names: ReadonlySet<string>): boolean {
  const has = (...wanted: string[]) => wanted.every((name) => names.has(name));
  return has("head", "commondir") || has("objects", "refs", "head") || has("objects", "refs", "worktrees");
}

/** Settings whose value is a command that git starts in the course of ordinary work. */
const STARTS_PROGRAM =
  /^(core\.(fsmonitor|pager|editor|sshcommand|askpass|gitproxy|alternaterefscommand)|filter\.(clean|smudge|process)|diff\.(external|command|textconv)|merge\.driver|credential\.helper|gpg\.program|sequence\.editor|interactive\.difffilter|hook\.command|pager\..*)$/;
const HOOKS =
  `applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg
  post-commit pre-rebase post-checkout post-merge pre-push reference-transaction pre-auto-gc post-rewrite
  post-index-change`.split(/\s+/);

/** A file that git would obey or run, or a folder of them. It need not exist. */
export interface Control {
  path: string;
  folder?: boolean;
}

/** Where a file such as `.git` or `commondir` points, from `folder`. */
function pointedAt(folder: string, name: string, prefix = ""): string | undefined {
  const text = readGitFile(join(folder, name)).toString().trimEnd();
  return text !== "" && text.startsWith(prefix) ? resolve(folder, text.slice(prefix.length)) : undefined;
}

/** The repository's own folder, for a folder that has a `.git` of any kind. */
export const gitFolderOf = (worktree: string) =>
  pointedAt(worktree, ".git", "gitdir: ") ?? join(worktree, ".git");

/** The folder that all worktrees of a repository share. */
export const commonFolderOf = (gitFolder: string) => pointedAt(gitFolder, "commondir") ?? gitFolder;

export function userSettingsFiles(): string[] {
  const { XDG_CONFIG_HOME = join(homedir(), ".config") } = process.env;
  return [join(XDG_CONFIG_HOME, "git/config"), join(homedir(), ".gitconfig")];
}

export const userSettings = (): GitSetting[] => userSettingsFiles().flatMap((file) => settingsIn(file));

function hooksIn(folder: string, worktree: string): Control[] {
  if (isWithin(folder, worktree)) return HOOKS.map((name) => ({ path: join(folder, name) }));
  // A link is listed by itself, since what it leads to lies elsewhere.
  const links = entriesIn(folder).filter((entry) => entry.isSymbolicLink());
  return [{ path: folder, folder: true }, ...links.map(({ name }) => ({ path: join(folder, name) }))];
}

/** The files that settings name. git starts programs, and looks for hooks, from `worktree`. */
export function namedBy(settings: readonly GitSetting[], worktree: string): Control[] {
  const place = (path: string) => resolve(worktree, expandHome(path));
  return settings.flatMap(({ key, value }): Control[] => {
    if (key === "include.path") return [{ path: value }];
    if (key === "core.hookspath") return hooksIn(place(value), worktree);
    if (!STARTS_PROGRAM.test(key)) return [];
    // The whole value too: a path may hold a space.
    const paths = [value, ...value.split(/[\s"'!;&|<>()=]+/)].filter((word) => /[./]/.test(word));
    return paths.map(place).flatMap((path) => (look(path)?.isDirectory() ? [] : [{ path }]));
  });
}

/** All that decides what git runs for the repository in `gitFolder`, by whatever name and wherever it lies. */
export function controlsOf(gitFolder: string, worktree: string, user: readonly GitSetting[]): Control[] {
  const common = commonFolderOf(gitFolder);
  const files = [join(common, "config"), join(gitFolder, "config.worktree")];
  return [
    ...[...files, join(gitFolder, "commondir")].map((path) => ({ path })),
    ...hooksIn(join(common, "hooks"), worktree),
    ...namedBy([...user, ...files.flatMap((file) => settingsIn(file))], worktree),
  ];
}
