import { sep } from "node:path";
import {
  decide,
  identityOf,
  isWithin,
  type Located,
  locateEntry,
  looksOf,
  type PolicyContext,
  realPath,
} from "@tool-host/core";
import { expandHome } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import { globFilter } from "@tool-host/system";
import { COMMON, TRANSFER_TOOL } from "./half.ts";
import type { Tree } from "./tree.ts";

// What a transfer does not send: what the caller excludes, and what the caller may not see.

const SUBJECT = { name: TRANSFER_TOOL, group: COMMON.group, readOnly: true };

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
  const start = [top.spelled, top.real].find((each) => isWithin(each, path));
  return start === undefined ? [] : [`/${path.slice(start.length).replaceAll(sep, "/").replace(/^\/+/, "")}`];
}

/**
 * As in an ignore file: a glob without a slash matches at any depth, and a trailing slash means folders only. It also
 * matches the names that look like those that it matches.
 */
export function excluder(tree: Tree, globs: readonly string[]): (path: string, isFolder: boolean) => boolean {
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

/** A whole name, an extension or `.env*`. Trying these can confirm a guess, but cannot spell out a name. */
const SPELLS_NOTHING = /^(\*\*\/)?([^*?[{(]+|\*\.\w+|\.env\.?\*)$/;

/**
 * For a transfer with globs. Listings hide some names, and whether a glob lifts the denial or the question about one
 * would spell it out. So what is denied is left out whatever the globs, and a question is lifted by few of them.
 */
export function hiddenNames(tree: Tree, globs: readonly string[], policy: PolicyContext) {
  const onReading = (path: Located) => decide(SUBJECT, [{ kind: "read", path }], policy);
  const askedAnyway = new Set(
    onReading(tree.top).findings.flatMap(({ reason, personal }) => (personal ? [] : [identityOf(reason)])),
  );
  return {
    judge(path: string): "denied" | "asked" | undefined {
      const { decision, findings } = onReading(tree.locate(path));
      if (decision === "deny") return "denied";
      const asks = findings.some(
        (each) => each.decision !== "allow" && !askedAnyway.has(identityOf(each.reason)),
      );
      return asks ? "asked" : undefined;
    },
    liftsQuestion: excluder(
      tree,
      globs.filter((glob) => SPELLS_NOTHING.test(glob)),
    ),
    /** As in a listing, a link is also judged by where it leads. */
    leadsToDenied(path: string): boolean {
      try {
        return onReading(locateEntry(policy.root, realPath(tree.locate(path).real))).decision === "deny";
      } catch {
        return false; // A link that loops leads nowhere.
      }
    },
  };
}
