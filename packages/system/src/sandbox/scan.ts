import { constants, type Dirent, type Stats } from "node:fs";
import { basename, join } from "node:path";
import {
  comparable,
  CONTROL_NAMES,
  entriesIn,
  hasRepositoryShape,
  isSecret,
  isWithin,
  leadsToSelfRunning,
  locateEntry,
  look,
  mayAccess,
  pathJudge,
  type PolicyContext,
  runsByItself,
  selfRunningKind,
  targetOf,
} from "@tool-host/core";
import pLimit from "p-limit";
import { bytesOf, under } from "../disk/pinned-folder.ts";
import { isStaging } from "../disk/temporary-files.ts";
import { type Pacer, pacer, walkFolders } from "../disk/walk.ts";
import { type Touched, Watcher } from "../disk/watcher.ts";
import { trace } from "./layers.ts";

/** Packages bring certificates and editor settings of their own, and are most of a project's files. */
export const isUnsearched = (folder: string) =>
  /\/(node_modules|site-packages|__pycache__|\.git\/(modules\/.+\/)?objects)$/s.test(folder);
/** What changed this recently could change again within one tick of its disk's clock. */
const SETTLED_MS = 2_000;
export const isSettled = ({ ctimeMs }: Stats) => Date.now() - ctimeMs > SETTLED_MS;
/** Longer than an agent thinks between two commands. */
const IDLE_MS = 10 * 60_000;
const MAX_SHARED = 32;

/** An entry that a command may not read, may not change, or may not change unseen. */
export interface Guarded {
  path: string;
  hidden: boolean;
  locked: boolean;
  /** It runs by itself, but checkouts write it. Unless it is locked, a change is only reported. */
  committable?: boolean;
  /** A folder that cannot be searched, and so could hold anything. */
  closed?: boolean;
  /** It is guarded because its folder has the shape of a repository, which a command can take away and give back. */
  byShape?: boolean;
  /** git's settings name it or lead through it, and it need not exist. */
  bySettings?: boolean;
  /** Programs outside replace it in their ordinary course, which is no reason to end a sandbox. */
  volatile?: boolean;
  /** Its name on the disk, where that is not UTF-8 and so is not the one in `path`. */
  rawName?: Buffer;
}

/** A folder can be listed twice: for its name, and as closed. */
export const keyOf = ({ path, rawName, closed = false }: Guarded) =>
  [path, rawName?.toString("hex"), closed].join("\0");

type Classify = (path: string) => Pick<Guarded, "hidden" | "locked" | "committable">;

const ORDINARY = { hidden: false, locked: false };

/**
 * What the file tools could not read without a question is out of a command's reach, and so is most of what they could
 * not write. What installing packages writes is not.
 */
export function byPolicy(policy: PolicyContext, { rulesOnly = false } = {}): Classify {
  const [byRules, allows] = [pathJudge(policy, { rulesOnly: true }), pathJudge(policy, { rulesOnly })];
  const hasRules = policy.rules.some(({ kind }) => kind === "path");
  return (path) => {
    // Most names are of no note, and asking policy about each would be most of a first scan.
    if (!hasRules && !isWithin(policy.stateFolder, path) && !isSecret(path) && !runsByItself(path))
      return ORDINARY;
    const located = locateEntry(policy.root, path);
    const [hidden, ruledOut] = [!allows("read", located), !byRules("write", located)];
    const kind = ruledOut ? undefined : selfRunningKind(comparable(path));
    if (kind === undefined || kind === "generated" || allows("write", located))
      return { hidden, locked: ruledOut };
    return { hidden, locked: kind === "at-once", committable: kind === "with-tool" };
  };
}

/** What lies below a folder. Outer entries come before inner ones. */
export interface ScanResult {
  guarded: Guarded[];
  /** Folders that have a `.git`. */
  worktrees: string[];
  /** Folders that git would take for a repository's own, although they are not called `.git`. */
  repositories: string[];
  sockets: string[];
  /** Folders that hold a folder whose name is not UTF-8. */
  misnamed: string[];
}

/** What there is to say of one entry. */
interface Finding {
  path: string;
  guarded?: Guarded;
  isSocket?: boolean;
  /** It depends on what no watch covers: where a link leads, or what a hidden folder holds. */
  isPolled?: boolean;
  stamp?: string;
}

/** Differs when what would be mounted for an entry does. */
export function stampOf(path: string, isHidden = false): string {
  const own = look(path);
  const real = own?.isSymbolicLink() ? trace(path, [])?.real : path;
  const stats = real === path || real === undefined ? own : look(real);
  const target = own?.isSymbolicLink() && targetOf(path);
  return [target, real, stats?.ino, stats?.mode, isHidden && own?.isDirectory() && own.ctimeMs].join();
}

/** A folder as it was last read. */
interface Folder {
  path: string;
  /** It lies in a folder that is locked as a whole, or is one. */
  locked: boolean;
  /** Its inode and ctime, which no command can set. Undefined if it was too recent to go by. */
  stamp?: string;
  kinds: ("worktrees" | "repositories" | "misnamed")[];
  /** By name. The folder's own is under "". */
  findings: Map<string, Finding>;
  inside: Map<string, Folder>;
}

const unread = (path: string, locked: boolean): Folder => ({
  path,
  locked,
  kinds: [],
  findings: new Map(),
  inside: new Map(),
});
const folderStamp = (stats: Stats | undefined) => `${stats?.ino} ${stats?.ctimeMs}`;

/** Whether an entry of this name has a say in what its folder is, or cannot be looked up by the name. */
const bearsOnFolder = (name: string) =>
  /^(\.git|head|commondir|objects|refs|worktrees)$|\uFFFD/.test(comparable(name));

/** Without `touched`, anything in the folder or below it may have changed. */
interface Visit {
  folder: Folder;
  touched?: Touched;
}

const shared = new Map<string, Scanner>();

/**
 * Finds the guarded entries below a folder. It looks again only at what a watcher has named. Where that cannot tell,
 * it reads each folder that has changed, since only names count.
 */
export class Scanner {
  /** How many scans have met with any change, or could not rule one out. */
  changes = 0;
  private readonly serially = pLimit(1);
  private own: Guarded | undefined;
  private tree: Folder;
  /** The few folders that have something to report. */
  private readonly notable = new Set<Folder>();
  /** Undefined once a finding has changed. */
  private result: ScanResult | undefined;
  private watcher: Watcher | undefined;
  private idle: NodeJS.Timeout | undefined;

  /** `onTouched` is called when something happens below `top`, as long as `isWatching`. */
  constructor(
    private readonly top: string,
    private readonly classify: Classify,
    private readonly onTouched?: () => void,
  ) {
    this.tree = unread(top, false);
  }

  /** One that is kept for the next caller. `terms` must differ whenever `classify` does. */
  static shared(top: string, terms: string, classify: Classify): Scanner {
    const key = `${top}\0${terms}`;
    if (shared.size >= MAX_SHARED && !shared.has(key)) {
      for (const scanner of shared.values()) scanner.release();
      shared.clear();
    }
    const scanner = shared.get(key) ?? new Scanner(top, classify);
    shared.set(key, scanner);
    return scanner;
  }

  get isWatching(): boolean {
    return this.watcher?.isTrusted === true;
  }

  /** Gives the same object for as long as the same entries are found, and none is replaced or leads elsewhere. */
  scan(): Promise<ScanResult> {
    return this.serially(async () => {
      const watcher = (this.watcher ??= new Watcher(this.top, { onTouched: this.onTouched }));
      this.idle = this.idle?.refresh() ?? setTimeout(() => this.release(), IDLE_MS).unref();
      try {
        await this.update(await watcher.take());
      } catch (error) {
        watcher.forget();
        throw error;
      }
      return (this.result ??= this.collect());
    });
  }

  /** Lets go of its watches, until the next scan. */
  release(): void {
    clearTimeout(this.idle);
    this.watcher?.close();
    this.watcher = this.idle = undefined;
  }

  private async update(touched: Touched | undefined): Promise<void> {
    // A change to the top folder itself makes a watcher give up.
    if (!touched) this.judgeTop();
    const isQuiet = touched?.inside.size === 0 || this.own?.hidden;
    const visits: Visit[] = isQuiet ? [] : [{ folder: this.tree, touched }];
    for (const folder of this.notable)
      for (const [name, finding] of folder.findings) {
        if (!finding.isPolled || stampOf(finding.path, finding.guarded?.hidden) === finding.stamp) continue;
        // It may only seem gone, while a folder further up is away.
        folder.stamp = undefined;
        this.note(folder, name, look(finding.path));
        const shown = folder.inside.get(name);
        if (shown) visits.push({ folder: shown });
      }
    if (visits.length > 0) this.changes++;
    for (const first of visits) {
      const pace = pacer(new AbortController().signal);
      const step = ({ folder, touched }: Visit) =>
        touched ? this.patch(folder, touched, pace) : this.verify(folder, pace);
      await walkFolders(first, pace, step, (each) => each);
    }
  }

  private judgeTop(): void {
    const own = { path: this.top, ...this.classify(this.top) };
    if (own.hidden === this.own?.hidden && own.locked === this.own.locked) return;
    this.empty(this.tree);
    [this.own, this.tree, this.result] = [own, unread(this.top, own.locked), undefined];
  }

  private verify(folder: Folder, pace: Pacer): Visit[] | Promise<Visit[]> {
    const stats = look(folder.path);
    if (!stats?.isDirectory()) return (this.empty(folder), []);
    const inTop = folder.path.slice(this.top.length).replace(/^\//, "");
    this.watcher?.watch(bytesOf(inTop), bytesOf(folder.path), stats);
    const further = () => Array.from(folder.inside.values(), (inner) => ({ folder: inner }));
    // An entry that came before the watch did shows in the stamp that is taken after it.
    const isSame =
      folder.stamp === folderStamp(stats) &&
      (!this.isWatching || folder.stamp === folderStamp(look(folder.path)));
    return isSame ? further() : this.list(folder, pace, stats).then(further);
  }

  private async patch(folder: Folder, touched: Touched, pace: Pacer): Promise<Visit[]> {
    const entries = Array.from(touched.inside, ([bytes, each]) => ({
      name: Buffer.from(bytes, "latin1").toString(),
      touched: each,
    }));
    const names = entries.filter((each) => each.touched.isItself).map(({ name }) => name);
    if (names.length > 0) folder.stamp = undefined;
    if (names.some(bearsOnFolder)) await this.list(folder, pace);
    else
      for (const name of names) {
        await pace();
        this.note(folder, name, look(under(folder.path, name)));
      }
    return entries.flatMap(({ name, touched }) => {
      const inner = folder.inside.get(name);
      return inner ? { folder: inner, touched: touched.isItself ? undefined : touched } : [];
    });
  }

  private async list(folder: Folder, pace: Pacer, before = look(folder.path)): Promise<void> {
    const { path } = folder;
    if (!before?.isDirectory()) return this.empty(folder);
    if (!mayAccess(path, constants.R_OK | constants.X_OK)) {
      if (!folder.findings.has("")) this.empty(folder);
      return this.record(folder, "", { path, guarded: { path, hidden: true, locked: false, closed: true } });
    }
    const entries = entriesIn(path);
    // A folder further up may have been away meanwhile.
    const isSure = isSettled(before) && entries.length > 0 && folderStamp(look(path)) === folderStamp(before);
    folder.stamp = undefined;

    const names = new Set(entries.map(({ name }) => comparable(name)));
    const kinds: Folder["kinds"] = [];
    if (names.has(".git")) kinds.push("worktrees");
    if (basename(path) !== ".git" && hasRepositoryShape(names)) kinds.push("repositories");
    if (entries.some((entry) => entry.isDirectory() && entry.name.includes("\uFFFD"))) kinds.push("misnamed");
    if (kinds.join() !== folder.kinds.join()) {
      folder.kinds = kinds;
      this.changed(folder);
    }

    const gone = new Set([...folder.findings.keys(), ...folder.inside.keys()]);
    for (const [index, entry] of entries.entries()) {
      if (index % 64 === 63) await pace();
      gone.delete(entry.name);
      this.note(folder, entry.name, entry);
    }
    for (const name of gone) this.note(folder, name, undefined);
    if (isSure) folder.stamp = folderStamp(before);
  }

  /** Takes in what one entry is now, or that it is gone. */
  private note(folder: Folder, name: string, entry: Dirent | Stats | undefined): void {
    const path = under(folder.path, name);
    const known = folder.inside.get(name);
    const { guarded, hidden = false, locked = false } = entry ? this.judge(folder, path, name, entry) : {};
    const isSocket = entry?.isSocket() === true && !hidden;
    const isPolled = entry?.isSymbolicLink() === true || (hidden && entry?.isDirectory());
    this.record(folder, name, guarded || isSocket ? { path, guarded, isSocket, isPolled } : undefined);

    const isSearched = entry?.isDirectory() === true && !hidden && !isUnsearched(path);
    if (isSearched && known?.locked === (locked || folder.locked)) return;
    if (known) this.empty(known);
    if (isSearched) folder.inside.set(name, unread(path, locked || folder.locked));
    else if (known) folder.inside.delete(name);
  }

  private judge(folder: Folder, path: string, name: string, entry: Dirent | Stats) {
    if (entry.isDirectory() && isStaging(name))
      return { guarded: { path, hidden: true, locked: false, volatile: true }, hidden: true, locked: false };
    const { hidden, locked: refused, committable } = this.classify(path);
    // git has to write in its folder, and what runs by itself there is locked by name. A rule locks all of it.
    const open = entry.isDirectory() && name === ".git" && !this.classify(join(path, "HEAD")).locked;
    const redirects = entry.isSymbolicLink() && leadsToSelfRunning(comparable(path));
    const locked = (refused || redirects) && !folder.locked && !open;
    const isControl = folder.kinds.includes("repositories") && CONTROL_NAMES.includes(comparable(name));
    let guarded: Guarded | undefined;
    if (isControl && !locked && !folder.locked) guarded = { path, hidden, locked: true, byShape: true };
    else if (hidden || locked || (committable && !folder.locked))
      guarded = { path, hidden, locked, committable: committable && !locked };
    return { guarded, hidden, locked };
  }

  private record(folder: Folder, name: string, finding: Finding | undefined): void {
    const known = folder.findings.get(name);
    if (finding) finding.stamp = stampOf(finding.path, finding.guarded?.hidden);
    if (finding === known || JSON.stringify(finding) === JSON.stringify(known)) return;
    if (finding) folder.findings.set(name, finding);
    else folder.findings.delete(name);
    this.changed(folder);
  }

  private changed(folder: Folder): void {
    this.result = undefined;
    if (folder.findings.size > 0 || folder.kinds.length > 0) this.notable.add(folder);
    else this.notable.delete(folder);
  }

  private empty(folder: Folder): void {
    for (const inner of folder.inside.values()) this.empty(inner);
    Object.assign(folder, unread(folder.path, folder.locked), { stamp: undefined });
    if (this.notable.has(folder)) this.changed(folder);
  }

  private collect(): ScanResult {
    const found: ScanResult = { guarded: [], worktrees: [], repositories: [], sockets: [], misnamed: [] };
    if (this.own?.hidden || this.own?.locked) found.guarded.push(this.own);
    for (const { path, kinds, findings } of [...this.notable].sort((a, b) => (a.path < b.path ? -1 : 1))) {
      for (const kind of kinds) found[kind].push(path);
      for (const [, { path, guarded, isSocket }] of [...findings].sort(([a], [b]) => (a < b ? -1 : 1))) {
        if (guarded) found.guarded.push(guarded);
        if (isSocket) found.sockets.push(path);
      }
    }
    return found;
  }
}
