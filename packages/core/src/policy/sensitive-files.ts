import { homedir } from "node:os";
import { basename, dirname, join, sep } from "node:path";
import { orUndefined } from "@tool-host/protocol";
import { type Control, controlsOf, gitFolderOf, namedBy, userSettings } from "../git/repository.ts";
import type { GitSetting } from "../git/settings.ts";
import { type Located, realPath, shownPath } from "../paths/locate.ts";
import { look } from "../paths/look.ts";
import type { PolicyContext } from "./effect.ts";
import { comparable } from "./name-list.ts";
import { SECRET, SELF_RUNNING } from "./reasons.ts";
import { inSecretFolder, namesSecretFile } from "./secret-names.ts";
import { leadsToSelfRunning, type SelfRunning, selfRunningKind } from "./self-running-names.ts";

/** With where its links lead, as comparable paths. */
function spellings({ path, folder }: Control): Control[] {
  // Resolving what does not exist is slow, and most of these do not.
  const resolved = () =>
    look(path)?.isSymbolicLink() ? realPath(path) : join(realPath(dirname(path)), basename(path));
  const real = orUndefined(resolved) ?? path; // A link that loops leads nowhere.
  return [...new Set([path, real])].map((each) => ({ path: comparable(each), folder }));
}

function ignoresCase(folder: string): boolean {
  const name = basename(folder);
  const other = name === name.toUpperCase() ? name.toLowerCase() : name.toUpperCase();
  return process.platform !== "linux" || (other !== name && look(join(dirname(folder), other)) !== undefined);
}

/**
 * Tells the writes that could change what git runs. git takes any folder for a repository that holds `HEAD` and a few
 * other entries. So writing a `HEAD` always counts, and no order or race of other writes can make one; beside a `HEAD`
 * that is there already, the other entries count. Each folder is looked at once, so use this for one decision only.
 */
class GitControls {
  private readonly user: GitSetting[] = userSettings();
  private readonly byFolder = new Map<string, Control[]>();

  constructor(private readonly root: string) {}

  /** `name` is the comparable form of `real`. With `asLink`, also whether a link there would stand in for a control. */
  cover(real: string, name: string, asLink: boolean): boolean {
    if (name.endsWith("/head") && this.isHead(real)) return true;
    return this.above(dirname(real)).some(
      ({ path, folder }) =>
        name === path ||
        (folder === true && name.startsWith(`${path}/`)) ||
        (asLink && path.startsWith(`${name}/`)),
    );
  }

  /** Whether a control is an entry of this very folder. */
  liesIn(folder: string): boolean {
    const start = comparable(join(folder, sep));
    return this.above(folder).some(({ path }) => path.startsWith(start) && !path.includes("/", start.length));
  }

  private isHead(real: string): boolean {
    if (basename(dirname(real)) === ".git" || look(real)?.isDirectory()) return false;
    return basename(real) === "HEAD" || ignoresCase(this.root);
  }

  /** Those of the repositories that `folder` lies in. */
  private above(folder: string): Control[] {
    let controls = this.byFolder.get(folder);
    if (controls) return controls;
    const parent = dirname(folder);
    const outer = parent === folder ? namedBy(this.user, homedir()).flatMap(spellings) : this.above(parent);
    const own = this.at(folder).flatMap(spellings);
    this.byFolder.set(folder, (controls = own.length > 0 ? [...outer, ...own] : outer));
    return controls;
  }

  private at(folder: string): Control[] {
    const controls = look(join(folder, ".git")) ? controlsOf(gitFolderOf(folder), folder, this.user) : [];
    if (basename(folder) === ".git" || look(join(folder, "HEAD"))?.isDirectory() !== false) return controls;
    const shape = ["objects", "refs"].map((name) => ({ path: join(folder, name), folder: true }));
    return [...controls, ...shape, ...controlsOf(folder, folder, this.user)];
  }
}

/** Made anew for each decision, so what is learnt of the disk is kept for as long as it is. */
type Surroundings = Pick<PolicyContext, "root" | "isPluginFile">;

const gitControls = new WeakMap<Surroundings, GitControls>();

function gitControlsOf(surroundings: Surroundings): GitControls {
  const controls = gitControls.get(surroundings) ?? new GitControls(surroundings.root);
  gitControls.set(surroundings, controls);
  return controls;
}

export const holdsGitControl = (folder: string, surroundings: Surroundings) =>
  gitControlsOf(surroundings).liesIn(folder);

/** By its name alone. */
export function isSecret(path: string): boolean {
  const name = comparable(path);
  return inSecretFolder(name) || namesSecretFile(name);
}

/** Whether, by its name alone, some program would run what is written here without the owner starting it. */
export function runsByItself(path: string): boolean {
  return selfRunningKind(comparable(path)) !== undefined;
}

/** A Python environment may have any name. */
export const isEnvironment = (folder: string) =>
  ["pyvenv.cfg", "conda-meta"].some((mark) => look(join(folder, mark)) !== undefined);

/** A package may be called `credentials`, and a Python environment `.env`. */
function isOrdinaryFolder(real: string): boolean {
  return look(real)?.isDirectory() === true && (!basename(real).startsWith(".") || isEnvironment(real));
}

function startsProgram(path: Located, name: string, surroundings: Surroundings): boolean {
  const { real, mayBeLink, isDoomed } = path;
  if (/\/(bin|scripts)\/[^/]+$/.test(name) && isEnvironment(dirname(dirname(real)))) return !isDoomed;
  const asLink = mayBeLink === true && !look(real)?.isDirectory();
  if (asLink && leadsToSelfRunning(name)) return true;
  return gitControlsOf(surroundings).cover(real, name, asLink);
}

/** The comparable paths that the lists of names are tried on. The first is the real one. */
function namesOf({ real, spelled }: Located, root: string): [string, ...string[]] {
  const name = comparable(real);
  return spelled === real ? [name] : [name, comparable(shownPath(root, spelled))];
}

/**
 * Tells the entries of `folder` whose names mean nothing to `sensitivity`. It says the same of them all, unless one is
 * a plugin's file or the folder `holdsGitControl`. This looks at no disk.
 */
export function hasOrdinaryName(access: "read" | "write", folder: Located, root: string) {
  const start = comparable(join(folder.real, sep));
  const isListed = (name: string) =>
    inSecretFolder(name) ||
    namesSecretFile(name) ||
    (access === "write" && selfRunningKind(name) !== undefined);
  return (entry: Located): boolean => {
    const names = namesOf(entry, root);
    const [name] = names;
    // Some characters compare as nothing, and some as a slash.
    const isOneStep = name.startsWith(start) && name !== start && !name.includes("/", start.length);
    return isOneStep && !name.endsWith("/head") && !names.some(isListed);
  };
}

/** Why this use of a file needs a question of its own, if it does. */
export function sensitivity(access: "read" | "write", path: Located, surroundings: Surroundings) {
  const { real } = path;
  const names = namesOf(path, surroundings.root);
  const [name] = names;
  const secret = names.some(
    (each) => inSecretFolder(each) || (namesSecretFile(each) && !isOrdinaryFolder(real)),
  );
  if (access === "read") return secret ? SECRET : undefined;
  // Deleting a hook or a setting can lift a guard. Deleting installed packages cannot.
  const counts = (kind: SelfRunning | undefined) =>
    kind !== undefined && !(path.isDoomed && kind === "generated");
  const isListed = surroundings.isPluginFile?.(real) || names.some((each) => counts(selfRunningKind(each)));
  if (isListed || startsProgram(path, name, surroundings)) return SELF_RUNNING;
  return secret && look(real) ? SECRET : undefined;
}

export const mayHoldSecret = (path: Located, root: string) =>
  sensitivity("read", path, { root }) !== undefined;

/** Also by what repositories name as their hooks. Give the same `surroundings` for many paths, and each folder is read once. */
export const mayRunByItself = (path: Located, surroundings: Surroundings) =>
  sensitivity("write", path, surroundings) === SELF_RUNNING;
