// What the caller leaves out of a transfer.
import { sep } from "node:path";
import { asSeen, isWithin, looksOf } from "@tool-host/core";
import { expandHome } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import { globFilter } from "@tool-host/system";
import { GitIgnore, SPELLS_NOTHING } from "./gitignore.ts";
import type { Choices } from "./half.ts";
import type { Tree } from "./tree.ts";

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

const isRepository = (path: string) => path.endsWith(".git") && /(^|\/)\.git$/.test(path);

/** It is asked about an entry only if the folder above is not left out. Make one for each scan. */
export class Selection {
  /** Whether a pattern has a say, which a caller could try on hidden names. */
  readonly hasPatterns: boolean;
  /** The entries of the top to take, if not all. */
  readonly names: ReadonlySet<string> | undefined;
  readonly globs: readonly string[];
  /** By the caller's own globs. */
  readonly excludes: ReturnType<typeof excluder>;
  private readonly plainlyExcludes: ReturnType<typeof excluder>;

  constructor(
    tree: Tree,
    { exclude, gitignore, names }: Pick<Choices, "exclude" | "gitignore" | "names">,
    readonly git = gitignore ? new GitIgnore(tree) : undefined,
  ) {
    this.hasPatterns = exclude.length > 0 || git !== undefined;
    this.globs = exclude;
    this.names = names && new Set(names);
    this.excludes = excluder(tree, exclude);
    this.plainlyExcludes = excluder(
      tree,
      exclude.filter((glob) => SPELLS_NOTHING.test(glob)),
    );
  }

  leavesOut(path: string, isFolder: boolean): boolean {
    const { names, git } = this;
    if (names && !path.includes("/") && !names.has(path)) return true;
    return (
      this.excludes(path, isFolder) ||
      (git !== undefined && (isRepository(path) || git.ignores(path, isFolder)))
    );
  }

  /** Whether an entry that policy asks about is left out with no question. Few patterns do that, or they would spell out its name. */
  liftsQuestion(path: string, isFolder: boolean): boolean {
    const { git } = this;
    return (
      this.plainlyExcludes(path, isFolder) ||
      (git !== undefined && (isRepository(path) || git.plainlyIgnores(path, isFolder)))
    );
  }
}
