import { constants, type Stats } from "node:fs";
import { basename, join } from "node:path";
import { pacer } from "../files/disk/pace.ts";
import { locateEntry } from "../paths/locate.ts";
import { entriesIn, look, mayAccess } from "../paths/look.ts";
import { pathJudge, type Situation } from "../policy/decide.ts";
import { leadsToSelfRunning } from "../policy/sensitive-files.ts";

/** Packages bring certificates and editor settings of their own, and are most of a project's files. */
const UNSEARCHED = /\/(node_modules|site-packages|__pycache__|\.git\/(modules\/.+\/)?objects)$/s;
/** A folder that changed this recently could change again within one tick of its disk's clock. */
const SETTLED_MS = 2_000;
/** Unchanged folders between two looks at the clock. */
const PACE = 256;

/** An entry that a command may not read, or may not change. */
export interface Guarded {
  path: string;
  hidden: boolean;
  locked: boolean;
  /** A folder that cannot be searched, and so could hold anything. */
  closed?: boolean;
}

export type Classify = (path: string) => Pick<Guarded, "hidden" | "locked">;

/** What the file tools could not read or write without a question is out of a command's reach. */
export function byPolicy(situation: Situation, options?: { rulesOnly: boolean }): Classify {
  const allows = pathJudge(situation, options);
  return (path) => {
    const located = locateEntry(situation.root, path);
    return { hidden: !allows("read", located), locked: !allows("write", located) };
  };
}

interface Listing {
  ino: number;
  /** The folder's ctime, which no command can set. Undefined if it was too recent to go by. */
  changed: number | undefined;
  guarded: Guarded[];
  /** The folders to go on into, and whether each is locked as a whole. */
  folders: { path: string; locked: boolean }[];
}

/** Finds the guarded entries below a folder. Only names count, so a folder that has not changed is not read again. */
export class Scanner {
  private readonly listings = new Map<string, Listing>();

  constructor(
    private readonly top: string,
    private readonly classify: Classify,
  ) {}

  async scan(): Promise<Guarded[]> {
    const pace = pacer(new AbortController().signal);
    const own = this.classify(this.top);
    const found: Guarded[] = own.hidden || own.locked ? [{ path: this.top, ...own }] : [];
    const folders = own.hidden ? [] : [{ path: this.top, locked: own.locked }];
    for (const [index, { path, locked }] of folders.entries()) {
      if (index % PACE === 0) await pace();
      const stats = look(path);
      if (!stats?.isDirectory()) continue;
      let listing = this.listings.get(path);
      if (listing?.changed !== stats.ctimeMs || listing.ino !== stats.ino) {
        listing = await this.list(path, stats, locked, pace);
        this.listings.set(path, listing);
      }
      for (const each of listing.guarded) found.push(each);
      for (const each of listing.folders) folders.push(each);
    }
    if (this.listings.size > 2 * folders.length) this.listings.clear();
    return found;
  }

  private async list(
    folder: string,
    stats: Stats,
    inLocked: boolean,
    pace: () => Promise<void>,
  ): Promise<Listing> {
    const listing: Listing = { ino: stats.ino, changed: undefined, guarded: [], folders: [] };
    if (!mayAccess(folder, constants.R_OK | constants.X_OK))
      return { ...listing, guarded: [{ path: folder, hidden: true, locked: false, closed: true }] };
    if (Date.now() - stats.ctimeMs > SETTLED_MS) listing.changed = stats.ctimeMs;

    for (const entry of entriesIn(folder)) {
      await pace();
      const [path, isFolder] = [join(folder, entry.name), entry.isDirectory()];
      const { hidden, locked: refused } = this.classify(path);
      // git has to write in its folder, and what runs by itself there is locked by name. A rule locks all of it.
      const open = isFolder && basename(path) === ".git" && !this.classify(join(path, "HEAD")).locked;
      const redirects = entry.isSymbolicLink() && leadsToSelfRunning(path);
      const locked = (refused || redirects) && !inLocked && !open;
      if (hidden || locked) listing.guarded.push({ path, hidden, locked });
      if (isFolder && !hidden && !UNSEARCHED.test(path))
        listing.folders.push({ path, locked: locked || inLocked });
    }
    return listing;
  }
}
