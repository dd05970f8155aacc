// Lists what a transfer sends: not what the caller excludes, nor what the caller may not see.
import { constants, type Stats } from "node:fs";
import { sep } from "node:path";
import {
  asSeen,
  decide,
  identityOf,
  isWithin,
  type Located,
  locateEntry,
  looksOf,
  namesToJudge,
  type PlanContext,
  type PolicyContext,
  realPath,
} from "@tool-host/core";
import { expandHome } from "@tool-host/platform";
import { orUndefined, ToolHostError, visible } from "@tool-host/protocol";
import {
  globFilter,
  type HashIndex,
  isTemporary,
  pacer,
  requireRegular,
  walkFolders,
} from "@tool-host/system";
import { COMMON, TRANSFER_TOOL } from "./half.ts";
import { Listing } from "./listing.ts";
import type { Tree } from "./tree.ts";
import { type Entry, ENTRY_WEIGHT, MAX_ENTRIES, tooManyEntries } from "./wire.ts";

const SUBJECT = { name: TRANSFER_TOOL, group: COMMON.group, readOnly: true };

/** Each name as it looks. A character such as `＊` stays apart from the one that means something in a glob. */
function alike(path: string): string {
  const spared = path.replace(/\P{ASCII}/gu, (character) =>
    /[*?[\]{}\\/!]/.test(character.normalize("NFKC")) ? encodeURIComponent(character) : character,
  );
  return spared.split("/").map(looksOf).join("/");
}

/** A whole path into the source, as a shell's completion gives it, is also taken from the source's top. */
function fromTop({ top }: Tree, typed: string): string[] {
  const path = expandHome(typed);
  const start = [top.spelled, top.real].map(asSeen).find((each) => isWithin(each, path));
  return start === undefined ? [] : [`/${path.slice(start.length).replaceAll(sep, "/").replace(/^\/+/, "")}`];
}

/**
 * As in an ignore file: a glob without a slash matches at any depth, and a trailing slash means folders only. It also
 * matches the names that look like those that it matches.
 */
function excluder(tree: Tree, globs: readonly string[]): (path: string, isFolder: boolean) => boolean {
  const { real } = tree.top;
  const testsOf = (typed: string, fold: (text: string) => string) =>
    [typed, ...fromTop(tree, typed)].map((each) => {
      const glob = fold(each).replace(/\/+$/, "");
      if (glob === "" || glob.startsWith("!"))
        throw new ToolHostError(
          "InvalidInput",
          `${typed} cannot be excluded. Give a glob such as *.log or build/.`,
        );
      return { filter: globFilter(glob.replace(/^\//, "./"), [real]), foldersOnly: fold(each).endsWith("/") };
    });
  const exact = globs.flatMap((typed) => testsOf(typed, (text) => text));
  const loose = globs.flatMap((typed) => testsOf(typed, alike));
  const arePlain = globs.every((typed) => alike(typed) === typed);
  const anyOf = (tests: typeof exact, path: string, isFolder: boolean) =>
    tests.some(
      ({ filter, foldersOnly }) => (isFolder || !foldersOnly) && filter.accepts(tree.locate(path).real),
    );
  return (path, isFolder) => {
    if (globs.length === 0) return false;
    if (anyOf(exact, path, isFolder)) return true;
    const look = alike(path);
    return !(arePlain && look === path) && anyOf(loose, look, isFolder);
  };
}

/** A whole name, an extension or `.env*`. Trying these can confirm a guess, but cannot spell out a name. */
const SPELLS_NOTHING = /^(\*\*\/)?([^*?[{(]+|\*\.\w+|\.env\.?\*)$/;

type Verdict = "denied" | "asked" | undefined;

/**
 * For a transfer with globs. Listings hide some names, and whether a glob lifts the denial or the question about one
 * would spell it out. So what is denied is left out whatever the globs, and a question is lifted by few of them.
 */
function hiddenNames(tree: Tree, globs: readonly string[], policy: PolicyContext) {
  const onReading = (path: Located) => decide(SUBJECT, [{ kind: "read", path }], policy);
  const askedAnyway = new Set(
    onReading(tree.top).findings.flatMap(({ reason, personal }) => (personal ? [] : [identityOf(reason)])),
  );
  const judge = (path: Located): Verdict => {
    const { decision, findings } = onReading(path);
    if (decision === "deny") return "denied";
    const asks = findings.some(
      (each) => each.decision !== "allow" && !askedAnyway.has(identityOf(each.reason)),
    );
    return asks ? "asked" : undefined;
  };
  return {
    /** For the entries of `folder`, which has these names. */
    judgeIn(folder: string, names: readonly string[]) {
      const siblings = { kind: "read", folder: tree.locate(folder), names } as const;
      const unsure = new Set(namesToJudge(siblings, policy, (path) => judge(path) === undefined));
      return (name: string, path: string) => (unsure.has(name) ? judge(tree.locate(path)) : undefined);
    },
    liftsQuestion: excluder(
      tree,
      globs.filter((glob) => SPELLS_NOTHING.test(glob)),
    ),
    /** As in a listing, a link is also judged by where it leads. */
    leadsToDenied(path: string): boolean {
      // A link that loops leads nowhere.
      const end = () => locateEntry(policy.root, realPath(tree.locate(path).real));
      return orUndefined(() => onReading(end()).decision) === "deny";
    },
  };
}

function entryOf(path: string, stats: Stats | undefined): Entry {
  // Windows reports every file as writable by all, which means something else elsewhere.
  const mode = (stats?.mode ?? 0) & (process.platform === "win32" ? 0o755 : 0o777);
  return [path, stats?.isDirectory() ? null : (stats?.size ?? 0), mode, stats?.mtimeMs ?? 0];
}

function requireSendable(stats: Stats | undefined, shown: string): void {
  if (!stats && shown.includes("\ufffd"))
    throw new ToolHostError("NameRefused", `The name ${visible(shown)} is not UTF-8. Rename or exclude it.`);
  if (!stats)
    throw new ToolHostError(
      "FileNotFound",
      `${shown} does not exist. ${shown.includes("*") ? "A source is one file or folder, with no wildcard." : "Check the path."}`,
    );
  if (stats.isSymbolicLink())
    throw new ToolHostError(
      "LinkRefused",
      `${shown} is a link, and links are not transferred. Exclude it, or name what it leads to.`,
    );
  if (!stats.isDirectory()) requireRegular(stats, shown);
}

const USER = process.getuid?.();

/** Most files are, which spares asking the system about each. */
const isOwnersToRead = (stats: Stats | undefined) =>
  stats?.isFile() === true && stats.uid === USER && (stats.mode & constants.S_IRUSR) !== 0;

type Named = [name: string, path: string];

interface Folder {
  path: string;
  stats: Stats;
}

function entriesOf(tree: Tree, hashes: HashIndex, { path, stats }: Folder) {
  try {
    return hashes.entriesOf(path, stats);
  } catch (error) {
    throw tree.errorAt(path, error);
  }
}

/**
 * Lists what would be sent, each folder before what is in it. The listing counts as memory that `pipe` keeps. `problem`
 * is what ended the walk early. It names the last entry, so it is told only once reading that is permitted. What
 * `sees` does not is passed over.
 */
export async function walk(
  tree: Tree,
  hashes: HashIndex,
  exclude: readonly string[],
  context: PlanContext,
  sees?: (path: Located) => boolean,
) {
  const { signal, pipe } = context;
  const policy = context.policy?.();
  const [listing, isExcluded, pace] = [new Listing(), excluder(tree, exclude), pacer(signal)];
  const hidden = policy && exclude.length > 0 ? hiddenNames(tree, exclude, policy) : undefined;
  /** By folder, the names of the entries, and of excluded ones that are asked about all the same. */
  const judged = new Map<string, string[]>();
  /** Of the folder that was listed last. */
  let [judgedHere, judge]: [string[], ((name: string, path: string) => Verdict)?] = [[]];
  /** Something was left out because it is denied. */
  let withheld = false;
  const list = (folder: Folder) => {
    const { names, paths } = entriesOf(tree, hashes, folder);
    judged.set(folder.path, (judgedHere = []));
    judge = hidden?.judgeIn(folder.path, names);
    return names.map((name, at): Named => [name, paths[at] ?? name]);
  };
  /** Gives the entry back if it is a folder that is sent. */
  const add = ({ 0: name, 1: path }: Named): Folder | undefined => {
    if (isTemporary(name) || sees?.(tree.locate(path)) === false) return undefined;
    const verdict = judge?.(name, path);
    if (verdict === "denied") return void (withheld = true);
    const known = hashes.recall(path);
    const stats = known?.stats ?? tree.look(path);
    const isFolder = stats?.isDirectory() ?? false;
    if (path !== "" && stats?.isSymbolicLink() && hidden?.leadsToDenied(path)) return void (withheld = true);
    const excluded = path !== "" && isExcluded(path, isFolder);
    if (excluded && (verdict !== "asked" || hidden?.liftsQuestion(path, isFolder))) return undefined;
    pipe?.keep?.(ENTRY_WEIGHT + 2 * path.length);
    judgedHere.push(name);
    if (excluded) return undefined;
    listing.add(entryOf(path, stats), known?.sha256);
    if (listing.entries.length > MAX_ENTRIES) throw tooManyEntries();
    if (isOwnersToRead(stats)) return undefined;
    requireSendable(stats, tree.shown(path));
    tree.requireAccess(path, constants.R_OK);
    return stats && isFolder ? { path, stats } : undefined;
  };
  try {
    const top = add(["", ""]);
    if (top) await walkFolders<Folder, Named>(top, pace, list, add);
    return { listing, judged, withheld };
  } catch (problem) {
    return { listing, judged, withheld, problem };
  } finally {
    tree.close();
  }
}
