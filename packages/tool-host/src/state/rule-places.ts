import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import {
  entriesIn,
  globAsSeen,
  isWithin,
  type LinkedRule,
  pathLooksOf,
  realPath,
  type Rule,
  splitGlob,
} from "@tool-host/core";
import { orUndefined } from "@tool-host/protocol";

// What the disk says about a path rule, as it is now. The decision itself never looks at the disk.

const isPlain = (name: string) => /^[!#-&(-~]*$/.test(name);

/** A link that loops leads nowhere. */
const leadsTo = (path: string) => orUndefined(() => realPath(path)) ?? path;

/** Whether a glob such as `/keys` can only be meant as in .gitignore, since the disk has no such top folder. */
export function startsAtWorkspace(glob: string): boolean {
  const [top] = /^\/[^/]+/.exec(splitGlob(glob).fixed) ?? [];
  return top !== undefined && !existsSync(top);
}

/** The paths that look like the part of `glob` before any wildcard. Plain names are spared a listing. */
export function lookAlikes(glob: string, root: string): string[] {
  const spellings = (path: string): string[] => {
    if (isWithin(path, root) || dirname(path) === path) return [path];
    const name = basename(path);
    return spellings(dirname(path)).flatMap((folder) => {
      const alike = (other: string) => pathLooksOf(other) === pathLooksOf(name);
      const names = isPlain(name) ? [name] : entriesIn(folder).map((entry) => entry.name);
      return names.filter(alike).map((each) => join(folder, each));
    });
  };
  return spellings(resolve(root, splitGlob(globAsSeen(glob)).fixed));
}

/**
 * A rule that restricts also restricts where a link that it names leads, and has a copy for each place that only looks
 * like what it names, since the sandbox goes by places. One that allows does neither, or whoever can make links could
 * steer it.
 */
export function placeRule(rule: Rule, root: string): LinkedRule[] {
  if (rule.kind !== "path") return [rule];
  const { fixed } = splitGlob(rule.match);
  const spelled = resolve(root, fixed);
  if (rule.decision === "allow") {
    const isStoredAsTyped = !isPlain(fixed) && existsSync(spelled) && leadsTo(spelled) === spelled;
    return [isStoredAsTyped ? { ...rule, isStoredAsTyped } : rule];
  }
  const linked = (each: Rule, place: string) => {
    const real = leadsTo(place);
    return real === place ? each : { ...each, leadsTo: real };
  };
  const seen = globAsSeen(rule.match);
  const copies = (seen === "" ? [] : lookAlikes(rule.match, root))
    .filter((place) => place !== spelled)
    .map((place) => linked({ ...rule, match: `${place}/${splitGlob(seen).rest}` }, place));
  const own = startsAtWorkspace(seen) ? placeRule({ ...rule, match: `.${seen}` }, root) : [];
  return [linked(rule, spelled), ...copies, ...own];
}
