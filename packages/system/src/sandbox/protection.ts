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
  userSettingsFiles,
} from "@tool-host/core";
import { orUndefined } from "@tool-host/protocol";
import { ancestorsOf, trace } from "./layers.ts";
import { Inputs } from "./inputs.ts";
import { byPolicy, type Guarded, isUnsearched, keyOf, Scanner, type ScanResult, stampOf } from "./scan.ts";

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
  private readonly scannerOf: (folder: string) => Scanner;
  /** The workspace's, and one for each submodule in a folder that is otherwise not searched. */
  private scanners = new Map<string, Scanner>();
  private readonly worktrees = new Worktrees();
  private readonly allows: (access: "write", path: Located) => boolean;
  private latest:
    | { results: ScanResult[]; changes: number; inputs: Inputs; guarded: Guarded[]; text: string }
    | undefined;

  /** `onTouched` is called when something happens in the workspace, as long as `isWatching`. */
  constructor(policy: PolicyContext, onTouched?: () => void) {
    this.root = policy.root;
    const classify = byPolicy(policy);
    this.scannerOf = (folder) => this.scanners.get(folder) ?? new Scanner(folder, classify, onTouched);
    // With every file taken for one that runs by itself, only a rule that names it allows a write.
    this.allows = pathJudge({ ...policy, isPluginFile: () => true });
  }

  get isWatching(): boolean {
    return [...this.scanners.values()].every((scanner) => scanner.isWatching);
  }

  /** Gives the same array for as long as the same entries are to be guarded. One call at a time. */
  async scan(): Promise<Guarded[]> {
    const { latest } = this;
    const scanned = new Map<string, ScanResult>();
    for (const [folder, scanner] of this.scanners) scanned.set(folder, await scanner.scan());
    const isAsBefore = (results: ScanResult[]) =>
      results.length === latest?.results.length && results.every((each, at) => each === latest.results[at]);
    if (latest?.changes === this.changes && isAsBefore([...scanned.values()]) && latest.inputs.areUnchanged())
      return latest.guarded;

    const inputs = new Inputs();
    const results = await this.scanAll(scanned, inputs);
    const found = this.derive(results, inputs);
    const text = JSON.stringify(found.map((entry) => [entry, entry.bySettings && stampOf(entry.path)]));
    const guarded = latest?.text === text && isAsBefore(results) ? latest.guarded : found;
    this.latest = { results, changes: this.changes, inputs, guarded, text };
    return guarded;
  }

  release(): void {
    for (const scanner of this.scanners.values()) scanner.release();
  }

  private get changes(): number {
    return [...this.scanners.values()].reduce((sum, { changes }) => sum + changes, 0);
  }

  private async scanAll(scanned: Map<string, ScanResult>, inputs: Inputs): Promise<ScanResult[]> {
    const scanners = new Map([[this.root, this.scannerOf(this.root)]]);
    const results: ScanResult[] = [];
    for (const [folder, scanner] of scanners) {
      const result = scanned.get(folder) ?? (await scanner.scan());
      results.push(result);
      for (const worktree of result.worktrees) {
        inputs.add(join(gitFolderOf(worktree), "index"));
        for (const submodule of this.worktrees.hiddenSubmodules(worktree)) {
          // git follows no link to a submodule.
          const isThere = inputs.add(submodule)?.isDirectory() && realIfAny(submodule) === submodule;
          if (isThere && !scanners.has(submodule)) scanners.set(submodule, this.scannerOf(submodule));
        }
      }
    }
    for (const [folder, scanner] of this.scanners) if (!scanners.has(folder)) scanner.release();
    this.scanners = scanners;
    return results;
  }

  private derive(results: ScanResult[], inputs: Inputs): Guarded[] {
    const all = (kind: Exclude<keyof ScanResult, "guarded">) => results.flatMap((each) => each[kind]);
    const [sockets, misnamed] = [all("sockets"), all("misnamed")];
    const around = ancestorsOf(this.root).filter((folder) => inputs.add(join(folder, ".git")));
    const worktrees = [...all("worktrees"), ...around];
    for (const worktree of worktrees) {
      inputs.add(join(worktree, ".git"));
      for (const name of ["index", "index.lock"]) inputs.add(join(gitFolderOf(worktree), name));
    }
    // To serve a socket is to make it anew. Nothing tells when that ends, or what happens in a misnamed folder.
    for (const socket of sockets) inputs.add(socket);
    const served = servedFromOutside(sockets);
    if (served.length > 0 || misnamed.length > 0) inputs.distrust();

    const byName = this.lockUntracked(
      results.flatMap(({ guarded }) => guarded),
      new Set(worktrees),
    );
    const others = [
      ...byName.filter(({ byShape }) => byShape),
      ...this.namedByGit(worktrees, all("repositories"), inputs),
      ...served,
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
  private namedByGit(worktrees: string[], repositories: string[], inputs: Inputs): Guarded[] {
    for (const file of userSettingsFiles()) inputs.add(file);
    const user = userSettings();
    const controls = [
      ...namedBy(user, this.root),
      ...worktrees.flatMap((worktree) => controlsOf(gitFolderOf(worktree), worktree, user)),
      ...repositories.flatMap((folder) => controlsOf(folder, folder, user)),
    ];
    for (const { path, folder } of controls) inputs.add(path, { withEntries: folder });
    return [...new Set(controls.map(({ path }) => path))].flatMap((path) => {
      if (isSettledByName(path) && !look(path)?.isSymbolicLink()) return [];
      const real = realIfAny(path) ?? path;
      const links = trace(path, [])?.links.map((link) => link.path) ?? [];
      const steps = [path, real, ...links].flatMap((each) => [each, ...ancestorsOf(each)]);
      return [...new Set(steps)]
        .filter((step) => step !== this.root && isWithin(this.root, step) && !isSettledByName(step))
        .map((step): Guarded => {
          const stats = inputs.add(step);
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
