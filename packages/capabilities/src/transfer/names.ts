import { type Dirent, existsSync, lstatSync, readdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import { type LeaseContext, looksOf, type ReadContext } from "@tool-host/core";
import { ToolHostError, visible } from "@tool-host/protocol";
import { isTemporary, listPinned, mayShow, PinnedFolder, requireStorable } from "@tool-host/system";
import { withTrialFile } from "./attributes.ts";
import type { Tree } from "./tree.ts";
import type { Entry } from "./wire.ts";

const MAX_NAME_BYTES = 255;
/** With room for the path that reaches a pinned folder. */
const MAX_PATH_BYTES = 4000;

const refused = (path: string, why: string) =>
  new ToolHostError("NameRefused", `The name ${visible(path.slice(0, 300))} ${why}.`, { name: path });

export const parentOf = (path: string) => path.slice(0, Math.max(0, path.lastIndexOf("/")));
export const nameOf = (path: string) => path.slice(path.lastIndexOf("/") + 1);
export const pathIn = (folder: string, name: string) => (folder === "" ? name : `${folder}/${name}`);

/** Innermost first, without the top. */
export function* foldersAbove(path: string): Generator<string> {
  for (let folder = parentOf(path); folder !== ""; folder = parentOf(folder)) yield folder;
}

/** Whether `name` is one plain step down on that system. */
export function isPlain(name: string, platform = process.platform): boolean {
  return (
    name !== "" &&
    name !== "." &&
    name !== ".." &&
    !/[/\0\p{Cs}]/u.test(name) &&
    !(platform === "win32" && /[\\:]/.test(name)) &&
    !(name.startsWith(".") && isTemporary(name))
  );
}

/** A listing must be a tree: the top first, each other entry once, directly inside a folder that came before it. */
export function requireTree(entries: readonly Entry[], platform = process.platform): void {
  const [seen, folders] = [new Set<string>(), new Set<string>()];
  /** A folder that came before, with its slash. The next entry is usually in the same. */
  let prefix: string | undefined;
  if (entries[0]?.[0] !== "")
    throw refused(entries[0]?.[0] ?? "", "came where the top of the transfer should");
  for (const { 0: path, 1: size } of entries) {
    if (seen.size === seen.add(path).size) throw refused(path, "was announced twice");
    const cut = path.lastIndexOf("/") + 1;
    if (path !== "" && (prefix?.length !== cut || !path.startsWith(prefix)))
      prefix = !path.startsWith("/") && folders.has(parentOf(path)) ? path.slice(0, cut) : undefined;
    if (path !== "" && (prefix === undefined || !isPlain(path.slice(cut), platform)))
      throw refused(path, "is not a plain name inside the folder that is transferred");
    if (size === null) folders.add(path);
  }
}

/** Refuses names that this machine cannot hold. */
export function requireHoldable(tree: Tree, entries: readonly Entry[], platform = process.platform): void {
  // No UTF-16 unit takes more than three bytes.
  const surelyFits = Math.min(MAX_NAME_BYTES, MAX_PATH_BYTES - 1 - Buffer.byteLength(tree.top.real)) / 3;
  for (const { 0: path } of entries) {
    if (path.length <= surelyFits && platform !== "win32") continue;
    const located = tree.locate(path);
    // Linux counts bytes, and the others count UTF-16 units.
    const length = platform === "linux" ? Buffer.byteLength(nameOf(path)) : nameOf(path).length;
    if (length > MAX_NAME_BYTES || Buffer.byteLength(located.real) > MAX_PATH_BYTES)
      throw refused(path, "is too long for this machine");
    requireStorable(located, platform);
  }
}

const FOLDS = {
  case: (path: string) => path.toUpperCase().toLowerCase(),
  accents: (path: string) => path.normalize("NFC"),
};
type Fold = keyof typeof FOLDS;

/** The same for paths that some disk would take for one. */
export const folded = (path: string) => FOLDS.accents(FOLDS.case(path));

/** Tries which differences the disk under `real` ignores, with an empty temporary file. */
function ignoredBy(lease: LeaseContext, real: string): Fold[] {
  let nearest = real;
  while (!lstatSync(nearest, { throwIfNoEntry: false })?.isDirectory()) nearest = dirname(nearest);
  const ignoresCase = PinnedFolder.open(nearest).use((folder) =>
    withTrialFile(lease, folder, (_, name) => folder.look(name.toUpperCase()) !== undefined),
  );
  const folds: Fold[] = ignoresCase ? ["case"] : [];
  // Every macOS disk takes the two spellings of an accent for one name.
  return process.platform === "darwin" ? [...folds, "accents"] : folds;
}

/** Each path that is like an earlier one, with that one. */
function twinsAmong(entries: readonly Entry[], folds: readonly Fold[]): Map<string, string> {
  const [seen, twins] = [new Map<string, string>(), new Map<string, string>()];
  for (const [path] of entries) {
    const key = folds.reduce((each, fold) => FOLDS[fold](each), path);
    const other = seen.get(key);
    if (other === undefined) seen.set(key, path);
    else twins.set(path, other);
  }
  return twins;
}

/** The refusal of each name that this disk would take for an earlier one. The disk is only tried when there are such names. */
export function* indistinct(
  lease: LeaseContext,
  tree: Tree,
  entries: readonly Entry[],
): Generator<[string, ToolHostError]> {
  if (twinsAmong(entries, ["case", "accents"]).size === 0) return;
  for (const [path, other] of twinsAmong(entries, ignoredBy(lease, tree.top.real)))
    yield [
      path,
      refused(path, `cannot be told from ${visible(other)} on this disk. Rename or exclude one of them`),
    ];
}

export function requireDistinct(lease: LeaseContext, tree: Tree, entries: readonly Entry[]): void {
  const [first] = indistinct(lease, tree, entries);
  if (first) throw first[1];
}

/** The folders in which one listed name could look like another. */
export function foldersWithOddNames(entries: readonly Entry[]): Set<string> {
  const isOdd = (path: string) => /[^!-~]/.test(path) && looksOf(nameOf(path)) !== nameOf(path);
  return new Set(entries.filter(([path]) => isOdd(path)).map(([path]) => parentOf(path)));
}

/** Refuses a new entry that a reader could not tell from one that is there, or from another new one. */
export function twinChecker(tree: Tree, context: ReadContext): (path: string) => Promise<void> {
  const listed = new Map<string, Map<string, Dirent[]>>();
  const added = new Map<string, string>();
  const lookIn = async (folder: string) => {
    const byLooks = new Map<string, Dirent[]>();
    // A folder that is still to be made, or that cannot be listed, has nothing to be mistaken for.
    for (const entry of await listPinned(folder).catch(() => []))
      byLooks.set(looksOf(entry.name), [...(byLooks.get(looksOf(entry.name)) ?? []), entry]);
    listed.set(folder, byLooks);
    return byLooks;
  };
  return async (path) => {
    let { real } = tree.locate(path);
    if (path === "") while (!existsSync(dirname(real))) real = dirname(real);
    const [folder, looks] = [dirname(real), looksOf(basename(real))];
    const there = (listed.get(folder) ?? (await lookIn(folder))).get(looks);
    // The very name may have been made meanwhile, as by another transfer into the same new folder.
    const twin = there?.find((entry) => entry.name !== basename(real) && mayShow(folder, entry, context));
    if (twin)
      throw refused(
        tree.shown(path),
        `only looks like the existing ${visible(twin.name)}: they differ in characters that are hard to see. Rename one of them`,
      );
    const key = `${parentOf(path)}/${looks}`;
    const other = path === "" ? undefined : added.get(key);
    if (other !== undefined)
      throw refused(
        path,
        `only looks like ${visible(other)}, which is also in the transfer. Rename one of them`,
      );
    if (path !== "") added.set(key, path);
  };
}

/** Refuses a name that this disk finds, but stores in another case: it would replace a file that was not meant. */
export function spellingChecker(tree: Tree): (path: string) => void {
  let listed: { parent: string; names: Set<string> } | undefined;
  return (path) => {
    if (path === "") return;
    if (listed?.parent !== parentOf(path)) {
      const names = readdirSync(tree.reach(path).folder.at(".")).map(FOLDS.accents);
      listed = { parent: parentOf(path), names: new Set(names) };
    }
    if (!listed.names.has(FOLDS.accents(nameOf(path))))
      throw refused(path, "differs only in case from one that is already on this disk. Rename one of them");
  };
}
