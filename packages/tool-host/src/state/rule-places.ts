import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import {
  entriesIn,
  floats,
  globAsSeen,
  holdsFor,
  isWithin,
  type LinkedRule,
  look,
  pathLooksOf,
  realPath,
  type Rule,
  splitGlob,
} from "@tool-host/core";
import { orUndefined } from "@tool-host/protocol";
import type { Pairing } from "./pairing.ts";

// What the disk says about a path rule, as it is now. The decision itself never looks at the disk.

const isPlain = (name: string) => /^[!#-&(-~]*$/.test(name);

/** A link that loops leads nowhere. */
const leadsTo = (path: string) => orUndefined(() => realPath(path)) ?? path;

/** Whether a glob such as `/keys` can only be meant as in .gitignore, since the disk has no such top folder. */
export function startsAtWorkspace(glob: string): boolean {
  const [top] = /^\/[^/]+/.exec(splitGlob(glob).fixed) ?? [];
  return top !== undefined && !existsSync(top);
}

/** The paths that look like `path`. The way to `root`, and each name that `isSure`, are spared a listing. */
export function spellingsOf(path: string, root: string, isSure: (name: string) => boolean): string[] {
  if (isWithin(path, root) || dirname(path) === path) return [path];
  const name = basename(path);
  return spellingsOf(dirname(path), root, isSure).flatMap((folder) => {
    const alike = (other: string) => other !== name && pathLooksOf(other) === pathLooksOf(name);
    const others = isSure(name) ? [] : entriesIn(folder).map((entry) => entry.name);
    return [name, ...others.filter(alike)].map((each) => join(folder, each));
  });
}

/** The paths that look like the part of `glob` before any wildcard. */
export const lookAlikes = (glob: string, root: string) =>
  spellingsOf(resolve(root, splitGlob(globAsSeen(glob)).fixed), root, isPlain);

const linked = (rule: LinkedRule, place: string): LinkedRule => {
  const real = leadsTo(place);
  return real === place ? rule : { ...rule, leadsTo: real };
};

/**
 * A rule that restricts also restricts where a link that it names leads, and has a copy for each place that only looks
 * like what it names, since the sandbox goes by places. One that allows does neither, or whoever can make links could
 * steer it.
 */
function placeAt(rule: LinkedRule, root: string): LinkedRule[] {
  if (rule.literal) return [rule.decision === "allow" ? rule : linked(rule, rule.match)];
  const { fixed } = splitGlob(rule.match);
  const spelled = resolve(root, fixed);
  if (rule.decision === "allow") {
    const isStoredAsTyped = !isPlain(fixed) && existsSync(spelled) && leadsTo(spelled) === spelled;
    return [isStoredAsTyped ? { ...rule, isStoredAsTyped } : rule];
  }
  const seen = globAsSeen(rule.match);
  const copies = (seen === "" ? [] : lookAlikes(rule.match, root))
    .filter((place) => place !== spelled)
    .map((place) => linked({ ...rule, match: `${place}/${splitGlob(seen).rest}` }, place));
  const own = startsAtWorkspace(seen) ? placeAt({ ...rule, match: `.${seen}` }, root) : [];
  return [linked(rule, spelled), ...copies, ...own];
}

/** Whether what a rule restricts depends on which folders are shared. */
export function restrictsRelatively({ kind, decision, literal, match }: Rule): boolean {
  if (kind !== "path" || decision === "allow" || literal) return false;
  const seen = globAsSeen(match);
  return !isAbsolute(splitGlob(match).fixed) || startsAtWorkspace(seen);
}

/** The folders that are shared with those whom a rule holds for. */
export const rootsUnder = (rule: Rule, pairings: readonly Pairing[]) => [
  ...new Set(
    pairings.flatMap(({ pairingId, workspaces }) =>
      holdsFor(rule, pairingId) ? workspaces.map(({ path }) => path) : [],
    ),
  ),
];

/** A rule's matcher is kept by the rule's identity, so each copy is made once. */
const rootedCopies = new WeakMap<Rule, Map<string, LinkedRule>>();

function startingAt(rule: Rule, from: string): LinkedRule {
  const byRoot = rootedCopies.get(rule) ?? new Map<string, LinkedRule>();
  const copy = byRoot.get(from) ?? { ...rule, formerRoots: undefined, from };
  if (!byRoot.has(from)) rootedCopies.set(rule, byRoot.set(from, copy));
  return copy;
}

/**
 * A rule as it holds in the workspace `root`. A relative one that restricts also starts at every other folder that is or
 * was shared under it, so that what it covers there cannot be reached by sharing a folder above or below.
 */
export function placeRule(rule: Rule, root: string, pairings: readonly Pairing[]): LinkedRule[] {
  if (rule.kind !== "path") return [rule];
  const others = new Set([...rootsUnder(rule, pairings), ...(rule.formerRoots ?? [])]);
  others.delete(root);
  if (others.size === 0 || !restrictsRelatively(rule)) return placeAt(rule, root);
  // A name at any depth is restricted everywhere already, except on the way to the workspace.
  const starts = floats(rule) ? [...others].filter((other) => isWithin(other, root)) : [...others];
  // This comes before every decision. Most folders lack the glob's first name, and then no link can lead elsewhere.
  const isSimple = isPlain(rule.match) && !rule.match.includes("..");
  const top = isSimple ? /^(?:\.\/)?([\w.-]+)\//.exec(rule.match)?.[1] : undefined;
  const copies = starts.flatMap((from) => {
    const copy = startingAt(rule, from);
    return top !== undefined && !look(join(from, top)) ? copy : placeAt(copy, from);
  });
  return [...placeAt(rule, root), ...copies];
}
