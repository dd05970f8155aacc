import { constants, type Stats } from "node:fs";
import { basename, join } from "node:path";
import {
  comparable,
  CONTROL_NAMES,
  entriesIn,
  hasRepositoryShape,
  leadsToSelfRunning,
  locateEntry,
  look,
  mayAccess,
  pathJudge,
  type PolicyContext,
  selfRunningKind,
} from "@tool-host/core";
import { type Pacer, pacer, walkFolders } from "../disk/walk.ts";

/** Packages bring certificates and editor settings of their own, and are most of a project's files. */
export const isUnsearched = (folder: string) =>
  /\/(node_modules|site-packages|__pycache__|\.git\/(modules\/.+\/)?objects)$/s.test(folder);
/** A folder that changed this recently could change again within one tick of its disk's clock. */
const SETTLED_MS = 2_000;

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

/**
 * What the file tools could not read without a question is out of a command's reach, and so is most of what they could
 * not write. What installing packages writes is not.
 */
export function byPolicy(policy: PolicyContext, { rulesOnly = false } = {}): Classify {
  const [byRules, allows] = [pathJudge(policy, { rulesOnly: true }), pathJudge(policy, { rulesOnly })];
  return (path) => {
    const located = locateEntry(policy.root, path);
    const [hidden, ruledOut] = [!allows("read", located), !byRules("write", located)];
    const kind = ruledOut ? undefined : selfRunningKind(comparable(path));
    if (kind === undefined || kind === "generated" || allows("write", located))
      return { hidden, locked: ruledOut };
    return { hidden, locked: kind === "at-once", committable: kind === "with-tool" };
  };
}

/** What lies in one folder, or in all below one. */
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

const nothing = (): ScanResult => ({
  guarded: [],
  worktrees: [],
  repositories: [],
  sockets: [],
  misnamed: [],
});

interface Listing {
  ino: number;
  /** The folder's ctime, which no command can set. Undefined if it was too recent to go by. */
  changed: number | undefined;
  /** Most folders have none. */
  findings: ScanResult | undefined;
  /** The folders to go on into, and whether each is locked as a whole. */
  folders: { path: string; locked: boolean }[];
}

/** Finds the guarded entries below a folder. Only names count, so a folder that has not changed is not read again. */
export class Scanner {
  private readonly listings = new Map<string, Listing>();

  /** `reachedFrom` gives folders that are searched for a worktree's sake, wherever they lie. */
  constructor(
    private readonly top: string,
    private readonly classify: Classify,
    private readonly reachedFrom: (worktree: string) => string[] = () => [],
  ) {}

  async scan(): Promise<ScanResult> {
    const pace = pacer(new AbortController().signal);
    const [own, found] = [this.classify(this.top), nothing()];
    if (own.hidden || own.locked) found.guarded.push({ path: this.top, ...own });
    let walked = 0;
    const take = ({ folders, findings }: Listing, locked: boolean) => {
      if (!findings) return folders;
      for (const each of findings.guarded) found.guarded.push(each);
      for (const kind of ["worktrees", "repositories", "sockets", "misnamed"] as const)
        for (const each of findings[kind]) found[kind].push(each);
      return folders.concat(findings.worktrees.flatMap(this.reachedFrom).map((path) => ({ path, locked })));
    };
    const subfolders = ({ path, locked }: Listing["folders"][number]) => {
      walked++;
      const [stats, known] = [look(path), this.listings.get(path)];
      if (!stats?.isDirectory()) return [];
      if (known?.changed === stats.ctimeMs && known.ino === stats.ino) return take(known, locked);
      return this.list(path, stats, locked, pace).then((listing) => {
        this.listings.set(path, listing);
        return take(listing, locked);
      });
    };
    if (!own.hidden)
      await walkFolders({ path: this.top, locked: own.locked }, pace, subfolders, (each) => each);
    if (this.listings.size > 2 * walked) this.listings.clear();
    return found;
  }

  private async list(folder: string, stats: Stats, inLocked: boolean, pace: Pacer): Promise<Listing> {
    const findings = nothing();
    const listing: Listing = { ino: stats.ino, changed: undefined, findings, folders: [] };
    if (!mayAccess(folder, constants.R_OK | constants.X_OK)) {
      findings.guarded.push({ path: folder, hidden: true, locked: false, closed: true });
      return listing;
    }
    if (Date.now() - stats.ctimeMs > SETTLED_MS) listing.changed = stats.ctimeMs;

    const entries = entriesIn(folder);
    const names = new Set(entries.map(({ name }) => comparable(name)));
    const isRepository = basename(folder) !== ".git" && hasRepositoryShape(names);
    if (isRepository) findings.repositories.push(folder);
    if (names.has(".git")) findings.worktrees.push(folder);
    for (const entry of entries) {
      await pace();
      const [path, isFolder] = [join(folder, entry.name), entry.isDirectory()];
      const { hidden, locked: refused, committable } = this.classify(path);
      // git has to write in its folder, and what runs by itself there is locked by name. A rule locks all of it.
      const open = isFolder && entry.name === ".git" && !this.classify(join(path, "HEAD")).locked;
      const redirects = entry.isSymbolicLink() && leadsToSelfRunning(comparable(path));
      const locked = (refused || redirects) && !inLocked && !open;
      if (isRepository && !locked && !inLocked && CONTROL_NAMES.includes(comparable(entry.name)))
        findings.guarded.push({ path, hidden, locked: true, byShape: true });
      else if (hidden || locked || (committable && !inLocked))
        findings.guarded.push({ path, hidden, locked, committable: committable && !locked });
      if (entry.isSocket() && !hidden) findings.sockets.push(path);
      if (isFolder && entry.name.includes("\uFFFD")) findings.misnamed = [folder];
      if (isFolder && !hidden && !isUnsearched(path))
        listing.folders.push({ path, locked: locked || inLocked });
    }
    return Object.values(findings).some(({ length }) => length > 0)
      ? listing
      : { ...listing, findings: undefined };
  }
}
