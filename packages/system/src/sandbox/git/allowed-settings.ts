// The settings that a command may give a repository, from git-config(1). None names a program or a file, has git
// connect by itself (as `promisor` does), or has a later fetch or push destroy work. Whatever is not listed is held back.
import { type ConfigEntry, keyOfEntry, parseGitConfig } from "@tool-host/core";

/** As expressions. `*` stands for a subsection, such as a branch's name. */
const ALLOWED: Record<string, string> = {
  core: `repositoryformatversion filemode bare logallrefupdates ignorecase precomposeunicode symlinks autocrlf eol
    safecrlf whitespace quotepath abbrev commentchar compression longpaths preloadindex untrackedcache commitgraph
    sparsecheckout sparsecheckoutcone fsmonitor`,
  extensions: "objectformat refstorage worktreeconfig relativeworktrees",
  "(user|author|committer)": "name email useconfigonly",
  branch: "autosetupmerge autosetuprebase sort",
  "branch.*": "remote pushremote merge rebase description (vscode|gh)-merge-base",
  remote: "pushdefault",
  "remote.*":
    "url pushurl fetch push tagopt prune skipdefaultupdate skipfetchall followremotehead gh-resolved",
  submodule: "active recurse fetchjobs",
  "submodule.*": "url active branch update ignore shallow fetchrecursesubmodules",
  pull: "ff rebase autostash",
  push: "default autosetupremote followtags recursesubmodules",
  fetch: "prune parallel recursesubmodules writecommitgraph",
  merge: "ff conflictstyle autostash log stat renames renamelimit renormalize directoryrenames",
  rebase: "autosquash autostash updaterefs forkpoint stat abbreviatecommands",
  rerere: "enabled autoupdate",
  checkout: "defaultremote guess workers",
  "(commit|tag)": "gpgsign verbose cleanup sort",
  diff: "algorithm renames renamelimit context colormoved mnemonicprefix noprefix submodule",
  status: "short branch showstash showuntrackedfiles submodulesummary",
  log: "date decorate follow abbrevcommit",
  apply: "whitespace ignorewhitespace",
  init: "defaultbranch",
  index: "sparse version",
  gc: "auto autodetach",
  maintenance: "auto",
  worktree: "guessremote userelativepaths",
  "(advice|color)": "[a-z]+",
  lfs: "repositoryformatversion fetchinclude fetchexclude concurrenttransfers locksverify",
  "lfs.*": "access locksverify",
};

/** Matches a setting's whole name, in lower case. `grep -E` can read it too. */
export const ALLOWED_NAMES = `^(${Object.entries(ALLOWED)
  .map(([section, variables]) => `${section.replace(".*", "[.].+")}[.](${variables.replace(/\s+/g, "|")})`)
  .join("|")})$`;
const ALLOWED_NAME = new RegExp(ALLOWED_NAMES, "s");

/** The values that some of those may have. */
const CHOICES: Record<string, RegExp | undefined> = {
  // Others name a program.
  "core.fsmonitor": /^false$/,
  "submodule.update": /^(checkout|rebase|merge|none)$/,
  // Others name a folder to keep branches in.
  "extensions.refstorage": /^(files|reftable)$/,
  // Others overwrite or delete the owner's branches, here or at the remote.
  "remote.fetch": /^[^:]*(:refs\/(remotes|notes|pull)\/.*)?$/,
  "remote.push": /^[^+:]/,
  // Others push to wherever a submodule says.
  "push.recursesubmodules": /^(check|no|false)$/,
};

/** git has taken the rest of a line of 1,024 bytes for a new line (CVE-2023-29007). Escapes can triple a text. */
const [MAX_LINE, MAX_TEXT] = [1_000, 320];
// eslint-disable-next-line no-control-regex
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f]/;

/** Its whole name: `remote.origin.url`. */
export const nameOf = ({ section, subsection, variable }: ConfigEntry) =>
  subsection === undefined ? `${section}.${variable}` : `${section}.${subsection}.${variable}`;

/** Whether its value says where to fetch from or push to. git takes a name that no remote has for a path. */
export const isDestination = ({ variable }: ConfigEntry) =>
  /^((push)?(url|remote)|pushdefault)$/.test(variable);

/** For any other scheme, and for `NAME::`, git starts the program `git-remote-NAME`. ssh takes `-host` for an option. */
const isPlainAddress = (address: string) =>
  !/^[\w+.-]*::|(^|\/\/|[@[])-|\n/.test(address) &&
  (!address.includes("://") || /^(https?|ssh|git|git\+ssh|file):\/\//.test(address));

export function isAllowed(entry: ConfigEntry): boolean {
  const { subsection = "", variable, value = "" } = entry;
  if ([subsection + variable, value].some((text) => text.length > MAX_TEXT || CONTROL.test(text)))
    return false;
  if (!ALLOWED_NAME.test(nameOf(entry)) || /^-|\[/.test(subsection)) return false;
  return isDestination(entry) ? isPlainAddress(value) : (CHOICES[keyOfEntry(entry)]?.test(value) ?? true);
}

/** `git clone --mirror` makes a repository with no branches of the owner's in it. */
export const isAllowedInNew = (entry: ConfigEntry) =>
  isAllowed(entry) || /^remote\.(mirror|fetch)$/.test(keyOfEntry(entry));

/**
 * Whether a file that a command wrote can stay as it is. So it must also hold nothing that versions of git read in
 * different ways.
 */
export function isPlainGitConfig(text: string, accepts = isAllowedInNew): boolean {
  const { entries, isValid } = parseGitConfig(text);
  const isPlainLine = (line: string) => line.length < MAX_LINE && !CONTROL.test(line) && !line.endsWith("\\");
  return isValid && text.split("\n").every(isPlainLine) && entries.every(accepts);
}
