import picomatch from "picomatch";
import { wildcardsOnly } from "../policy/path-rules.ts";

/** A glob's alternatives, as far as a slash in braces would keep it from being read name by name. */
function alternatives(glob: string): string[] {
  const group = /\{[^}]*\/|\}[^{]*\}/.test(glob) ? /\{([^{}]*,[^{}]*)\}/.exec(glob) : null;
  if (!group) return [glob];
  const [before, after] = [glob.slice(0, group.index), glob.slice(group.index + group[0].length)];
  return (group[1] ?? "").split(",").flatMap((choice) => alternatives(before + choice + after));
}

/**
 * The globs that match, from inside `folder`, what the absolute `glob` of a path rule matches there. An empty one means
 * all of it. Both are written with forward slashes.
 */
export function globsBelow(glob: string, folder: string, ignoreCase: boolean): string[] {
  const options = { dot: true, nonegate: true, noextglob: true, nocase: ignoreCase };
  const fits = (pattern: string, name: string) =>
    pattern === name || picomatch.isMatch(name, wildcardsOnly(pattern), options);
  const namesOf = (path: string) => path.normalize("NFC").split("/").filter(Boolean);
  const left = (patterns: string[], names: string[]): string[] => {
    const [[pattern, ...later], [name, ...deeper]] = [patterns, names];
    if (pattern === undefined || name === undefined) return [patterns.join("/")];
    if (pattern === "**") return [...new Set([...left(later, names), ...left(patterns, deeper)])];
    return fits(pattern, name) ? left(later, deeper) : [];
  };
  const found = alternatives(glob).flatMap((each) => left(namesOf(each), namesOf(folder)));
  return found.includes("") || found.includes("**") ? [""] : [...new Set(found)];
}
