import { isAbsolute, parse, posix, relative, resolve, sep } from "node:path";
import { expandHome } from "@tool-host/platform";
import picomatch from "picomatch";
import { isWithin, type Located } from "../paths/locate.ts";
import { inLatin, looksOf } from "../paths/look-alike.ts";
import type { Rule } from "./rules.ts";

type Matcher = (path: string) => boolean;

/** Gives one spelling to paths that count as the same. */
type Fold = (path: string) => string;

/** A rule, with what the disk says of the part of its glob before any wildcard. */
export type LinkedRule = Rule & {
  /** The shared folder that a relative glob starts at, if that is not the workspace of the call. */
  from?: string;
  /** Where that part leads, if that is through a link. */
  leadsTo?: string;
  /** That part is stored just as it was typed, so its accents in another form name something else. */
  isStoredAsTyped?: boolean;
};

const DISKS_IGNORE_CASE = process.platform === "darwin" || process.platform === "win32";

const slashed = (path: string) => (sep === "/" ? path : path.replaceAll(sep, "/"));
/** An accent can be stored in two ways that nobody can tell apart. */
const composed: Fold = (text) => text.normalize("NFC");
const strictFold = (rule: LinkedRule): Fold => (rule.isStoredAsTyped ? (text) => text : composed);

/** A name never becomes `..`, nor several names, which could move a path out from under a rule. */
const shapeOf: Fold = (path) =>
  /^[!-~]*$/.test(path)
    ? path
    : path
        .split(sep)
        .map((name) => {
          const seen = looksOf(name).replace(/ +/g, " ").replaceAll("/", "／").replaceAll("\\", "＼");
          return /^\.{0,2}$/.test(seen) ? name : seen;
        })
        .join(sep);

/** Case does not count either: a disk of any system may ignore it, and a rule may come from a system that does. */
export const pathLooksOf: Fold = (path) => inLatin(shapeOf(path).toLowerCase());

const HOME_VARIABLE = /^(\$HOME|\$\{HOME\}|\$env:USERPROFILE|%USERPROFILE%)(?=\/|$)/i;

/** A glob as a reader takes it: without what does not show or quotes pasted around it, and with `$HOME` filled in. */
export function globAsSeen(typed: string): string {
  const unquoted = looksOf(typed).replace(/^["'`„‚«»‹›「『](.*)["'`«»‹›」』]$/s, "$1");
  return tidyGlob(unquoted.split(/[/\\]/).map(looksOf).join("/").replace(HOME_VARIABLE, "~"));
}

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

/** As `splitGlob`, for a rule that may be no glob. */
export const splitRule = ({ match, literal }: Pick<Rule, "match" | "literal">) =>
  literal ? { fixed: `${slashed(match)}/`, rest: "" } : splitGlob(match);

/** A tidy glob without a slash matches at any depth. */
const hasNoPlace = (glob: string) => !glob.includes("/") && ![".", "..", "**"].includes(glob);

/** Whether a rule is about names at any depth, and not about a place. */
export function floats({ match, literal }: Rule): boolean {
  const glob = tidyGlob(match);
  return !literal && (hasNoPlace(glob) || /^(\.\/)*\*\*\//.test(glob));
}

/** Escapes what picomatch would take for a regular expression. */
export const wildcardsOnly = (glob: string) => glob.replace(/[()|+^$"]/g, "\\$&");

/** Matches what `glob` matches from the folder `start`, and everything below that. */
function globFrom(folder: string, glob: string, fold: Fold): Matcher {
  const start = fold(folder);
  if (glob === "" || glob === "." || glob === "**") return (path) => isWithin(start, path);
  // Names such as `(admin)` and `[id]` are common. Parentheses only mean themselves, and brackets do so too.
  const plain = wildcardsOnly(slashed(fold(glob.replaceAll("/", sep))));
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
function matcherOf(rule: LinkedRule, typed: string, root: string, fold: Fold): Matcher {
  const glob = posix.normalize(hasNoPlace(typed) ? `**/${typed}` : typed);
  const lead = isAbsolute(glob) ? parse(glob).root : (/^(\.\.(\/|$))*/.exec(glob)?.[0] ?? "");
  const matchers = [
    globFrom(resolve(root, typed), "**", fold),
    globFrom(resolve(root, lead), glob.slice(lead.length), fold),
  ];
  if (rule.leadsTo !== undefined) matchers.push(globFrom(rule.leadsTo, splitGlob(typed).rest, fold));
  // Outside the workspace `*.pem` still restricts, but allows nothing.
  if (rule.decision !== "allow" && glob.startsWith("**/")) {
    const [anywhere, workspace] = [globFrom(parse(root).root, glob, fold), fold(root)];
    matchers.push((path) => !isWithin(workspace, path) && anywhere(path));
  }
  return (path) => {
    const folded = fold(path);
    return matchers.some((matches) => matches(folded));
  };
}

function literalMatcher({ match, leadsTo, decision }: LinkedRule): Matcher {
  if (decision === "allow") return (path) => isWithin(match, path);
  const places = [match, leadsTo ?? match].map(pathLooksOf);
  return (path) => {
    const seen = pathLooksOf(path);
    return places.some((place) => isWithin(place, seen));
  };
}

/** A rule that restricts also covers all that looks like what it names. One that allows does not. */
function compile(rule: LinkedRule, root: string): Matcher {
  if (rule.literal) return literalMatcher(rule);
  const typed = tidyGlob(rule.match);
  if (rule.decision === "allow")
    return typed === "" ? () => false : matcherOf(rule, typed, root, strictFold(rule));
  const asTyped = matcherOf(rule, typed, root, composed);
  const seen = globAsSeen(rule.match) || typed;
  const isPlain =
    seen === typed && [typed, root, rule.leadsTo ?? ""].every((text) => pathLooksOf(text) === text);
  // A plain rule and a plain path do not pay for a second match.
  let asSeen: Matcher | undefined;
  return (path) =>
    asTyped(path) ||
    (!(isPlain && pathLooksOf(path) === path) && (asSeen ??= matcherOf(rule, seen, root, pathLooksOf))(path));
}

/** A rule that starts at a folder beside the workspace, and stays in it, is not tried on the workspace's own paths. */
function compileFor(rule: LinkedRule, root: string): Matcher {
  const { from, leadsTo, match } = rule;
  if (from === undefined) return compile(rule, root);
  const [start, workspace] = [pathLooksOf(from), pathLooksOf(root)];
  const mayLeave = leadsTo !== undefined || (match + globAsSeen(match)).includes("..");
  if (mayLeave || isWithin(start, workspace) || isWithin(workspace, start)) return compile(rule, from);
  let covers: Matcher | undefined;
  return (path) => !isWithin(root, path) && (covers ??= compile(rule, from))(path);
}

const compiled = new WeakMap<Rule, Map<string, Matcher>>();

/** A rule that allows must cover where the path leads. One that restricts holds for either spelling. */
export function coversPath(rule: LinkedRule, root: string, path: Located): boolean {
  let covers = compiled.get(rule)?.get(root);
  if (!covers) {
    covers = compileFor(rule, root);
    compiled.set(rule, (compiled.get(rule) ?? new Map<string, Matcher>()).set(root, covers));
  }
  return (
    covers(path.real) || (rule.decision !== "allow" && path.spelled !== path.real && covers(path.spelled))
  );
}

/** Whether `rule` names this very file, with no wildcard and not through a folder above it. */
export function namesLiterally(rule: LinkedRule, root: string, path: Located): boolean {
  if (rule.literal) return rule.match === path.real;
  const fold = strictFold(rule);
  return fold(resolve(root, tidyGlob(rule.match))) === fold(path.real);
}
