// Judging many entries of one folder at once. Policy cannot tell most names apart, so one of them stands for the rest.
// Whatever `decide` makes of a single name must be known here too. A property test compares the two.
import { hash } from "node:crypto";
import { dirname, sep } from "node:path";
import { isWithin, type Located, privateTmpAround, privateTmps } from "../paths/locate.ts";
import type { Effect, PathEffect, PolicyContext } from "./effect.ts";
import { coversPath, namesLiterally } from "./path-rules.ts";
import { isLive, type Rule } from "./rules.ts";
import { hasOrdinaryName, holdsGitControl } from "./sensitive-files.ts";

/** The same use of some entries of one folder. Each name is one plain step down, and no link is followed. */
export interface Siblings {
  kind: PathEffect["kind"];
  folder: Located;
  names: readonly string[];
  /** As `Located.found`. */
  found?: boolean;
}

/** Fewer are judged sooner than they are sorted. */
const LEAST_NAMES = 3;
const [MAX_REMEMBERED, MAX_REMEMBERED_OTHERS] = [50_000, 32];

const step = (folder: string, separator: string) =>
  folder.endsWith(separator) ? folder : folder + separator;

function locator({ folder, found }: Siblings): (name: string) => Located {
  const shown = folder.shown === "." ? "" : step(folder.shown, "/");
  const [spelled, real] = [step(folder.spelled, sep), step(folder.real, sep)];
  const isDirect = spelled === real;
  return (name) => {
    const path = real + name;
    return { shown: shown + name, spelled: isDirect ? path : spelled + name, real: path, found };
  };
}

/** Whether the folder is in a place that has rules of its own, or such a place is one of its entries. */
function isSpecial({ real, spelled }: Located, policy: PolicyContext): boolean {
  const { root, stateFolder, spillFolder, temporaryFolder = stateFolder } = policy;
  const places = [stateFolder, spillFolder, temporaryFolder, ...privateTmps.keys()];
  return (
    privateTmpAround(spelled) !== undefined ||
    places.some((place) => isWithin(place, real)) ||
    [root, ...places].some((place) => dirname(place) === real || dirname(place) === spelled)
  );
}

/** One name, and those that it does not stand for. */
interface Sorted {
  typical: string | undefined;
  others: readonly string[];
}

/** By a hash of all that they depend on, which is nothing on the disk. */
const remembered = new Map<string, Sorted>();

/** The typical names are the most that the same rules cover, and that no list of names has. */
function sort(siblings: Siblings, rules: readonly Rule[], root: string, byName: boolean): Sorted {
  const { kind, folder, names } = siblings;
  if (rules.length === 0 && !byName) return { typical: names[0], others: [] };
  const terms = JSON.stringify([kind, folder.real, folder.spelled, rules, root, byName]);
  const key = hash("sha256", `${terms}\0${names.join("\0")}`, "base64");
  let sorted = remembered.get(key);
  if (sorted) return sorted;
  const [locate, groups] = [locator(siblings), new Map<string, string[]>()];
  const isOrdinary = hasOrdinaryName(kind, folder, root);
  for (const name of names) {
    const path = locate(name);
    if (byName && !isOrdinary(path)) continue;
    const covering = rules.map((rule) => Number(coversPath(rule, root, path))).join("");
    if (!groups.get(covering)?.push(name)) groups.set(covering, [name]);
  }
  const most = [...groups.values()].reduce((a, b) => (b.length > a.length ? b : a), []);
  const typical = new Set(most.length < names.length ? most : []);
  const others = most.length < names.length ? names.filter((name) => !typical.has(name)) : [];
  if (remembered.size >= MAX_REMEMBERED) remembered.clear();
  sorted = { typical: most[0], others };
  if (others.length <= MAX_REMEMBERED_OTHERS) remembered.set(key, sorted);
  return sorted;
}

/**
 * The names that need a judgement of their own. `passes` is asked about one typical entry. If it says yes, those that
 * are left out have the same findings as that one, or, being a skill's files, fewer questions.
 */
export function namesToJudge(
  siblings: Siblings,
  policy: PolicyContext,
  passes: (path: Located) => boolean,
): readonly string[] {
  const [{ kind, folder, names }, { root, now, isSkillFile, isPluginFile }] = [siblings, policy];
  if (names.length < LEAST_NAMES || isSpecial(folder, policy)) return names;
  const byName = policy.mode !== "full";
  if (byName && kind === "write" && holdsGitControl(folder.real, policy)) return names;
  const rules = policy.rules.filter(
    (rule) => rule.kind === "path" && (rule.access ?? kind) === kind && isLive(rule, now),
  );
  const { typical, others } = sort(siblings, rules, root, byName);
  if (typical === undefined) return names;
  const locate = locator(siblings);
  const path = locate(typical);
  // A file may be called `*`, and so be the only one of those that a rule covers whose question it lifts.
  if (byName && rules.some((rule) => namesLiterally(rule, root, path))) return names;
  if (byName && kind === "read" && !isWithin(root, path.real) && isSkillFile?.(path.real)) return names;
  if (byName && kind === "write" && isPluginFile && names.some((name) => isPluginFile(locate(name).real)))
    return names;
  return passes(path) ? others : names;
}

/** The effects of a call on a whole tree. They are made as they are needed, and judged folder by folder. */
export class TreeEffects implements Iterable<Effect> {
  constructor(
    private readonly onTop: readonly Effect[],
    private readonly below: readonly Siblings[],
  ) {}

  [Symbol.iterator](): Iterator<Effect> {
    return this.only(({ names }) => names);
  }

  /** Without those that are sure to be allowed, since `isAllowed` has said so of one like them. */
  toJudge(policy: PolicyContext, isAllowed: (effect: Effect) => boolean): Iterable<Effect> {
    return this.only((siblings) =>
      namesToJudge(siblings, policy, (path) => isAllowed({ kind: siblings.kind, path })),
    );
  }

  /** The first `most` reads and writes below the top, and how many more there are, which are never made. */
  first(most: number): { effects: Iterable<Effect>; more: number } {
    const room = { read: most, write: most };
    let more = 0;
    const below = this.below.map((siblings) => {
      const names = siblings.names.slice(0, room[siblings.kind]);
      room[siblings.kind] -= names.length;
      more += siblings.names.length - names.length;
      return { ...siblings, names };
    });
    return { effects: new TreeEffects(this.onTop, below), more };
  }

  private *only(namesOf: (siblings: Siblings) => readonly string[]): Generator<Effect> {
    yield* this.onTop;
    for (const siblings of this.below) {
      const [{ kind }, locate] = [siblings, locator(siblings)];
      for (const name of namesOf(siblings)) yield { kind, path: locate(name) };
    }
  }
}
