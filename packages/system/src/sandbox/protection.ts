import { isUtf8 } from "node:buffer";
import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import {
  comparable,
  controlsOf,
  gitFolderOf,
  indexStamp,
  isWithin,
  type Located,
  locateEntry,
  look,
  namedBy,
  pathJudge,
  type PolicyContext,
  realPath,
  selfRunningKind,
  servesProject,
  shownPath,
  trackedIn,
  userSettings,
} from "@tool-host/core";
import { orUndefined } from "@tool-host/protocol";
import { ancestorsOf, trace } from "./layers.ts";
import { byPolicy, type Guarded, isUnsearched, keyOf, Scanner } from "./scan.ts";

const MAX_KEPT = 1_000;

interface Known {
  stamp: string;
  tracked?: Set<string>;
  submodules?: string[];
}

/** What a sandbox needs to know of each worktree's index. */
class Worktrees {
  private readonly kept = new Map<string, Known>();

  /** Those in a folder that is otherwise not searched. */
  hiddenSubmodules(worktree: string): string[] {
    const [gitFolder, known] = this.about(worktree);
    if (known.submodules) return known.submodules;
    const found = new Set<string>();
    for (const { path, mayBeSubmodule } of trackedIn(gitFolder)) {
      if (!mayBeSubmodule) continue;
      const folder = join(worktree, path);
      const way = [folder, ...ancestorsOf(folder)].filter((each) => each.length > worktree.length);
      if (isWithin(worktree, folder) && way.some(isUnsearched)) found.add(folder);
    }
    return (known.submodules = [...found]);
  }

  /** For a file that runs with a tool, or a folder of them. While git is at work, its index may yet come to list it. */
  tracks(worktree: string, path: string): boolean {
    const [gitFolder, known] = this.about(worktree);
    if (!known.tracked) {
      known.tracked = new Set();
      for (const entry of trackedIn(gitFolder)) {
        if (selfRunningKind(comparable(entry.path)) !== "with-tool") continue;
        for (let each = join(worktree, entry.path); each.length > worktree.length; each = dirname(each))
          known.tracked.add(each);
      }
    }
    return known.tracked.has(path) || look(join(gitFolder, "index.lock")) !== undefined;
  }

  private about(worktree: string) {
    const gitFolder = gitFolderOf(worktree);
    const stamp = indexStamp(gitFolder);
    if (this.kept.size > MAX_KEPT) this.kept.clear();
    const earlier = this.kept.get(worktree);
    const known: Known = earlier?.stamp === stamp ? earlier : { stamp };
    this.kept.set(worktree, known);
    return [gitFolder, known] as const;
  }
}

/** Finds what a sandbox must guard in a workspace: by name, and by what git and other programs make of it. */
export class Protection {
  private readonly root: string;
  private readonly scanner: Scanner;
  private readonly worktrees = new Worktrees();
  private readonly allows: (access: "write", path: Located) => boolean;

  constructor(policy: PolicyContext) {
    this.root = policy.root;
    // git follows no link to a submodule.
    const submodules = (worktree: string) =>
      this.worktrees.hiddenSubmodules(worktree).filter((folder) => realIfAny(folder) === folder);
    this.scanner = new Scanner(this.root, byPolicy(policy), submodules);
    // With every file taken for one that runs by itself, only a rule that names it allows a write.
    this.allows = pathJudge({ ...policy, isPluginFile: () => true });
  }

  async scan(): Promise<Guarded[]> {
    const { guarded, worktrees, repositories, sockets, misnamed } = await this.scanner.scan();
    const around = ancestorsOf(this.root).filter((folder) => look(join(folder, ".git")));
    const byName = this.lockUntracked(guarded, new Set([...worktrees, ...around]));
    const others = [
      ...byName.filter(({ byShape }) => byShape),
      ...this.namedByGit([...worktrees, ...around], repositories),
      ...servedFromOutside(sockets),
      ...misnamed.flatMap(misnamedFolders),
    ].filter(
      ({ path, hidden, byShape }) =>
        (byShape && hidden) || !this.allows("write", locateEntry(this.root, path)),
    );
    const found = new Map<string, Guarded>();
    for (const entry of [...byName.filter(({ byShape }) => !byShape), ...others]) {
      const key = keyOf(entry);
      const first = found.get(key);
      if (!first || (entry.locked && !first.locked && !first.hidden)) found.set(key, entry);
    }
    return [...found.values()];
  }

  /** Locking what git tracks would leave a checkout half done, and what lies deeper comes with packages and archives. */
  private lockUntracked(guarded: Guarded[], worktrees: ReadonlySet<string>): Guarded[] {
    const locked = new Set<string>();
    return guarded.flatMap((entry) => {
      if (!entry.committable) return entry;
      const { path, hidden } = entry;
      const above = ancestorsOf(path);
      if (above.some((folder) => locked.has(folder))) return hidden ? { ...entry, committable: false } : [];
      const worktree = above.find((folder) => worktrees.has(folder));
      const top = worktree !== undefined && isWithin(this.root, worktree) ? worktree : this.root;
      if (!servesProject(comparable(shownPath(top, path)))) return entry;
      if (worktree !== undefined && this.worktrees.tracks(worktree, path)) return entry;
      locked.add(path);
      return { ...entry, locked: true };
    });
  }

  /** Included settings, folders of hooks, programs and what hooks link to, with each step on the way there. */
  private namedByGit(worktrees: string[], repositories: string[]): Guarded[] {
    const user = userSettings();
    const controls = [
      ...namedBy(user, this.root),
      ...worktrees.flatMap((worktree) => controlsOf(gitFolderOf(worktree), worktree, user)),
      ...repositories.flatMap((folder) => controlsOf(folder, folder, user)),
    ];
    return [...new Set(controls.map(({ path }) => path))].flatMap((path) => {
      if (isSettledByName(path) && !look(path)?.isSymbolicLink()) return [];
      const real = realIfAny(path) ?? path;
      const links = trace(path, [])?.links.map((link) => link.path) ?? [];
      const steps = [path, real, ...links].flatMap((each) => [each, ...ancestorsOf(each)]);
      return [...new Set(steps)]
        .filter((step) => step !== this.root && isWithin(this.root, step) && !isSettledByName(step))
        .map((step): Guarded => {
          const stats = look(step);
          const locked = stats !== undefined && (step === real || stats.isSymbolicLink());
          return { path: step, hidden: false, locked, bySettings: true };
        });
    });
  }
}

/** It is locked already, or installing packages has to write it. */
const isSettledByName = (path: string) =>
  ["at-once", "generated"].includes(selfRunningKind(comparable(path)) ?? "");

const realIfAny = (path: string) => orUndefined(() => realPath(path));

/**
 * A program that listens outside would act for a command with the owner's rights. Sandboxes have networks of their own,
 * so the kernel lists none of their sockets here. It gives each name as it was bound, which may be a relative one.
 */
function servedFromOutside(sockets: string[]): Guarded[] {
  if (sockets.length === 0 || process.platform !== "linux") return [];
  const bound = readFileSync("/proc/net/unix", "utf8").matchAll(/^(?:\S+ +){7}(.+)$/gm);
  const names = new Set([...bound].map(([, path = ""]) => basename(path)));
  return sockets
    .filter((path) => names.has(basename(path)))
    .map((path) => ({ path, hidden: true, locked: false, volatile: true }));
}

/** Names as Latin-1, which keeps every byte. A folder that cannot be listed could hold anything. */
function holdsSelfRunning(folder: string): boolean {
  try {
    return readdirSync(Buffer.from(folder, "latin1"), { encoding: "latin1", withFileTypes: true }).some(
      (entry) => {
        const path = `${folder}/${entry.name}`;
        if (entry.name === "HEAD" || selfRunningKind(comparable(path)) === "at-once") return true;
        return entry.isDirectory() && holdsSelfRunning(path);
      },
    );
  } catch {
    return true;
  }
}

/** Nothing can be mounted below a name that is not UTF-8, so such a folder is set aside as a whole. */
function misnamedFolders(parent: string): Guarded[] {
  if (!look(parent)) return [];
  const rawPath = (name: Buffer) => Buffer.concat([Buffer.from(`${parent}/`), name]).toString("latin1");
  return readdirSync(parent, { encoding: "buffer", withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !isUtf8(entry.name) && holdsSelfRunning(rawPath(entry.name)))
    .map(({ name }) => ({ path: join(parent, name.toString()), hidden: false, locked: true, rawName: name }));
}
