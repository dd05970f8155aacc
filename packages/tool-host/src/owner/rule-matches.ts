// What path rules cover on the disk now. It is for the owner's eyes alone.
import { constants, opendir, stat } from "node:fs/promises";
import { dirname, join, parse, resolve } from "node:path";
import {
  coversPath,
  floats,
  globAsSeen,
  holdsFor,
  isBlock,
  isLive,
  type LinkedRule,
  locateEntry,
  look,
  mayAccess,
  type Rule,
  splitRule,
} from "@tool-host/core";
import { within } from "@tool-host/protocol";
import type { HostState } from "../state/host-state.ts";
import { placeRule, rootsUnder, spellingsOf } from "../state/rule-places.ts";

const SEARCH_MS = 1_000;
const MAX_NAMED = 5;

export interface RuleMatches {
  /** The first few. A folder stands for all that is in it. */
  found: { path: string; isFolder: boolean }[];
  count: number;
  /** Time ran out, so there may be more. */
  isPartial: boolean;
}

const covers = (placed: LinkedRule[], root: string, path: string) =>
  placed.some((rule) => coversPath(rule, root, locateEntry(root, path)));

const existing = (path: string, root: string) =>
  spellingsOf(path, root, () => false).filter((each) => look(each) !== undefined);

/** Whether the file or folder that a literal rule names has been renamed or removed. */
export const isGone = ({ literal, match }: Rule) =>
  literal === true && !look(match) && existing(match, parse(match).root).length === 0;

/** Gives the rule that keeps a pairing from all of a path, if one does, as seen from the shared folder `root`. */
export function blockFinder(state: HostState, pairingId: string, root: string, rules = state.rules()) {
  const { pairings } = state.pairings.read();
  const blocks = rules
    .filter((rule) => isBlock(rule) && rule.access === undefined && holdsFor(rule, pairingId))
    .filter((rule) => isLive(rule, Date.now()))
    .map((rule) => ({ rule, placed: placeRule(rule, root, pairings) }));
  return (path: string): Rule | undefined => blocks.find(({ placed }) => covers(placed, root, path))?.rule;
}

/** The rule that keeps a pairing from all of its shared folder `root`, if one does. */
export const blockOver = (state: HostState, pairingId: string, root: string) =>
  blockFinder(state, pairingId, root)(root);

/** The places at or below which all of a rule's matches lie, and whether any can be below one that is no match. */
function startsOf(rule: LinkedRule, root: string): { path: string; isDeep: boolean }[] {
  if (floats(rule)) return [{ path: root, isDeep: true }];
  const globs = rule.literal ? [rule.match] : new Set([rule.match, globAsSeen(rule.match)]);
  return [...globs].flatMap((match) => {
    const { fixed, rest } = splitRule({ ...rule, match });
    // Brackets may be a wildcard too.
    const plain = rule.literal ? fixed : fixed.replace(/[^/]*\[.*/s, "");
    const isDeep = plain !== fixed || !["", "**"].includes(rest);
    return existing(resolve(rule.from ?? root, plain), root).map((path) => ({ path, isDeep }));
  });
}

/** False if what `rule` names is not in the folder `root`. Of a folder that cannot be listed, nobody knows. */
export const mayMatchIn = (rule: Rule, root: string) =>
  !mayAccess(root, constants.R_OK) ||
  placeRule({ ...rule, formerRoots: undefined }, root, []).some((each) => startsOf(each, root).length > 0);

/** What `rule` covers, as seen from the shared folders `roots`. It gives up after a moment. */
export async function matchesOf(
  state: HostState,
  rule: Rule,
  roots = rootsUnder(rule, state.livePairings()),
  maxNamed = MAX_NAMED,
): Promise<RuleMatches> {
  const found = new Map<string, boolean>();
  let isLate = false;

  async function search(root: string): Promise<void> {
    const placed = placeRule(rule, root, state.livePairings());
    const folders = new Set<string>();
    for (const { path, isDeep } of placed.flatMap((each) => startsOf(each, root))) {
      const isFolder = (await stat(path).catch(() => undefined))?.isDirectory() ?? false;
      if (covers(placed, root, path)) found.set(path, isFolder);
      else if (isDeep && isFolder) folders.add(path);
    }
    // Breadth first, so that what is near the top is found before time runs out.
    for (const folder of folders) {
      for await (const entry of await opendir(folder, { bufferSize: 256 }).catch(() => [])) {
        if (isLate) return;
        const path = join(folder, entry.name);
        if (covers(placed, root, path)) found.set(path, entry.isDirectory());
        else if (entry.isDirectory()) folders.add(path);
      }
    }
  }

  // A full path needs no shared folder to start at.
  const starts = roots.length === 0 && rule.literal ? [parse(rule.match).root] : roots;
  let isPartial = true;
  const searching = Promise.allSettled(starts.map(search)).then((searches) => {
    isPartial = searches.some(({ status }) => status === "rejected");
  });
  await within(SEARCH_MS, searching);
  isLate = true;
  const isInside = (path: string): boolean =>
    path !== dirname(path) && (found.has(dirname(path)) || isInside(dirname(path)));
  const outermost = [...found].flatMap(([path, isFolder]) => (isInside(path) ? [] : { path, isFolder }));
  const named = outermost.slice(0, maxNamed).sort((a, b) => a.path.localeCompare(b.path));
  return { found: named, count: outermost.length, isPartial };
}
