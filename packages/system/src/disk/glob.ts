import { relative, sep } from "node:path";
import { isWithin, shownPath } from "@tool-host/core";
import { ToolHostError } from "@tool-host/protocol";
import picomatch from "picomatch";

/** Picks files by a glob. ripgrep's own globs cannot do this: they would bring ignored files back. */
export interface FileFilter {
  accepts(real: string): boolean;
}

/** Each star multiplies the time that a name can take to match, and that time cannot be interrupted. */
const MAX_STARS_IN_NAME = 5;

const isNegated = (glob: string) => /^!(?!\()./.test(glob);

/** The parts of `typed` between the commas that are outside all brackets. */
function listed(typed: string): string[] {
  const parts: string[] = [];
  let [depth, start] = [0, 0];
  for (const { 0: mark, index } of typed.matchAll(/\\.|[,{}()[\]]/g)) {
    if ("{([".includes(mark)) depth++;
    else if ("})]".includes(mark)) depth--;
    else if (mark === "," && depth === 0) {
      parts.push(typed.slice(start, index));
      start = index + 1;
    }
  }
  return [...parts, typed.slice(start)].map((part) => part.trim()).filter(Boolean);
}

/** One glob, or a list with commas: a file must match one of the plain globs, and none of those after a `!`. */
export function fileFilter(typed: string, starts: readonly string[]): FileFilter {
  const whole = globFilter(typed, starts);
  const globs = listed(typed);
  if (globs.length < 2) return whole;
  const wanted = globs.filter((glob) => !isNegated(glob)).map((glob) => globFilter(glob, starts));
  const required = globs.filter(isNegated).map((glob) => globFilter(glob, starts));
  // The comma may also be part of a name.
  if (wanted.length === globs.length) wanted.push(whole);
  return {
    accepts: (real) =>
      (wanted.length === 0 || wanted.some((each) => each.accepts(real))) &&
      required.every((each) => each.accepts(real)),
  };
}

/** A glob without a slash matches names at any depth. One with a slash matches from any of the folders `starts`. */
export function globFilter(typed: string, starts: readonly string[]): FileFilter {
  const negated = isNegated(typed);
  // An accent matches whether it is stored with its letter or after it, as macOS does.
  const written = typed
    .normalize()
    .slice(negated ? 1 : 0)
    .replace(/\\(?=[\w*])/g, "/");
  const glob = (written.includes("/") ? written : `**/${written}`).replace(/\/$/, "/**");
  const names = glob.split("/");
  if (
    names.some((name) => name.split(/[{},]/).some((part) => part.split(/\*+/).length > MAX_STARS_IN_NAME + 1))
  ) {
    throw new ToolHostError(
      "InvalidInput",
      `The glob has more than ${MAX_STARS_IN_NAME} stars in one name. Use a simpler one.`,
    );
  }
  // Names such as `[id]` and `(admin)` are common, and mean themselves too.
  const matches = picomatch([glob, glob.replace(/(?<!\\)[()[\]]/g, "\\$&")], {
    dot: true,
    nonegate: true,
    flags: "s",
  });
  const folders = [...new Set(starts)];
  // This is asked of every file, so most are told by how their names end, and few need the slow `relative`.
  const ending = glob.includes("|") ? "" : (/(?<![\w.-])[\w.-]+$/.exec(glob)?.[0] ?? "");
  const from = (start: string, real: string) =>
    isWithin(start, real) ? shownPath(start, real) : relative(start, real).replaceAll(sep, "/");
  return {
    accepts: (real) =>
      (real.endsWith(ending) && folders.some((start) => matches(from(start, real).normalize()))) !== negated,
  };
}

/** Splits a glob that starts outside the searched folder, such as `/var/log/*.log`, into its folder and the rest. */
export function splitOffFolder(typed: string): { folder?: string; glob: string } {
  if (!/^(\/|~[/\\]|\.\.[/\\]|[a-z]:[/\\])/i.test(typed)) return { glob: typed };
  const slashed = typed.replaceAll("\\", "/");
  const wild = slashed.search(/[*?[{]|$/);
  const end = slashed.lastIndexOf("/", wild) + 1;
  return { folder: slashed.slice(0, end), glob: `./${slashed.slice(end)}` };
}
