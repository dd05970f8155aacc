import { isAbsolute, parse, posix, relative, resolve, sep } from "node:path";
import { expandHome } from "@tool-host/platform";
import picomatch from "picomatch";
import { isWithin, type Located } from "../paths/locate.ts";
import type { Rule } from "./rules.ts";

type Matcher = (path: string) => boolean;

/** A rule, with where the part of its glob before any wildcard leads, if that is through a link. */
export type LinkedRule = Rule & { leadsTo?: string };

const DISKS_IGNORE_CASE = process.platform === "darwin" || process.platform === "win32";

const slashed = (path: string) => (sep === "/" ? path : path.replaceAll(sep, "/"));
/** An accent can be stored in two ways that nobody can tell apart. */
const composed = (text: string) => text.normalize("NFC");

/** A glob as it was meant, whatever slashes and stray spaces it was typed with. */
export function tidyGlob(typed: string): string {
  return expandHome(typed.trim())
    .replaceAll("\\", "/")
    .replace(/(?<=.)\/+$/, "");
}

/** The names before the first wildcard, and the rest. */
export function splitGlob(typed: string): { fixed: string; rest: string } {
  const names = tidyGlob(typed).split("/");
  const wild = names.findIndex((name) => /[*?{]/.test(name));
  const count = wild < 0 ? names.length : wild;
  return {
    fixed: count === 0 ? "." : `${names.slice(0, count).join("/")}/`,
    rest: names.slice(count).join("/"),
  };
}

/** Escapes what picomatch would take for a regular expression. */
export const wildcardsOnly = (glob: string) => glob.replace(/[()|+^$"]/g, "\\$&");

/** Matches what `glob` matches from the folder `start`, and everything below that. */
function globFrom(folder: string, glob: string): Matcher {
  const start = composed(folder);
  if (glob === "" || glob === "." || glob === "**") return (path) => isWithin(start, path);
  // Names such as `(admin)` and `[id]` are common. Parentheses only mean themselves, and brackets do so too.
  const plain = wildcardsOnly(composed(glob));
  const globs = [plain, plain.replace(/[[\]]/g, "\\$&")].flatMap((each) => [each, `${each}/**`]);
  // The `s` flag lets a wildcard cross a line break in a name.
  const test = picomatch(globs, {
    dot: true,
    nonegate: true,
    noextglob: true,
    flags: DISKS_IGNORE_CASE ? "is" : "s",
  });
  return (path) => isWithin(start, path) && test(slashed(relative(start, path)));
}

/** A relative glob starts at the workspace, and one without a slash matches at any depth. */
function compile(rule: LinkedRule, root: string): Matcher {
  const typed = tidyGlob(rule.match);
  const floating = !typed.includes("/") && ![".", "..", "**"].includes(typed);
  const glob = posix.normalize(floating ? `**/${typed}` : typed);
  const lead = isAbsolute(glob) ? parse(glob).root : (/^(\.\.(\/|$))*/.exec(glob)?.[0] ?? "");
  const matchers = [
    globFrom(resolve(root, typed), "**"),
    globFrom(resolve(root, lead), glob.slice(lead.length)),
  ];
  if (rule.leadsTo !== undefined) matchers.push(globFrom(rule.leadsTo, splitGlob(typed).rest));
  // Outside the workspace `*.pem` still restricts, but allows nothing.
  if (rule.decision !== "allow" && glob.startsWith("**/")) {
    const [anywhere, workspace] = [globFrom(parse(root).root, glob), composed(root)];
    matchers.push((path) => !isWithin(workspace, path) && anywhere(path));
  }
  return (path) => matchers.some((matches) => matches(composed(path)));
}

const compiled = new WeakMap<Rule, Map<string, Matcher>>();

/** A rule that allows must cover where the path leads. One that restricts holds for either spelling. */
export function coversPath(rule: LinkedRule, root: string, path: Located): boolean {
  const byRoot = compiled.get(rule) ?? new Map<string, Matcher>();
  const covers = byRoot.get(root) ?? compile(rule, root);
  compiled.set(rule, byRoot.set(root, covers));
  return (
    covers(path.real) || (rule.decision !== "allow" && path.spelled !== path.real && covers(path.spelled))
  );
}

/** Whether `rule` names this very file, with no wildcard and not through a folder above it. */
export function namesLiterally(rule: Rule, root: string, path: Located): boolean {
  return composed(resolve(root, tidyGlob(rule.match))) === composed(path.real);
}
