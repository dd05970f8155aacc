import { spawnSync } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { locateEntry } from "@tool-host/core";
import fc from "fast-check";
import { expect, test } from "vitest";
import { needs } from "../../../../test/rig/programs.ts";
import { propertyWith } from "../../../../test/rig/property.ts";
import { scratch, writeFiles } from "../../../../test/rig/scratch.ts";
import { GitIgnore } from "./gitignore.ts";
import { foldersAbove } from "./names.ts";
import { Tree } from "./tree.ts";

const FOLDERS = ["a", "b", "[a]", "c d", "#e", "!f", "g*", "名"];
const FILES = ["x", "X", "x.o", "y.o", ".z", "ab", "#h", "!i", "j ", "a+(b)", "é"];
const GLOBS = [
  "*",
  "**",
  "*.o",
  "?",
  "??",
  "[a-b]",
  "[!x]*",
  "[^a]",
  "[[:upper:]]",
  "a*",
  "*b",
  "\\#h",
  "\\!i",
  "j\\ ",
  "\\[a\\]",
  "g\\*",
  ".*",
];

const folders = fc.array(fc.constantFrom(...FOLDERS.slice(0, 2), ...FOLDERS), { maxLength: 3 });
const lines = fc
  .tuple(
    fc.constantFrom("", "", "!"),
    fc.constantFrom("", "", "/", "**/"),
    fc.array(fc.constantFrom(...FOLDERS.slice(0, 2), ...FOLDERS, ...FILES, ...GLOBS), {
      minLength: 1,
      maxLength: 2,
    }),
    fc.constantFrom("", "", "", "/", "/**", " ", "\r"),
  )
  .map(([not, start, names, end]) => not + start + names.join("/") + end);
const trees = fc.record({
  files: fc.array(fc.tuple(folders, fc.constantFrom(...FILES)), { minLength: 20, maxLength: 40 }),
  ignoreFiles: fc.array(
    fc.tuple(
      folders.map((names) => names.slice(1)),
      fc.array(lines, { minLength: 1, maxLength: 8 }),
    ),
    { minLength: 1, maxLength: 5 },
  ),
  tracked: fc.nat(3),
});

test("it agrees with git check-ignore, from a repository's top and from a folder in it", (context) => {
  const [git, home] = [needs(context, "git"), scratch()];
  const repository = join(home, "repository");
  const run = (args: string[], input = "") =>
    spawnSync(git, ["--literal-pathspecs", ...args].slice(args[0] === "add" ? 0 : 1), {
      cwd: repository,
      input,
      encoding: "utf8",
      env: { HOME: home },
    }).stdout;
  const seen = { ignored: 0, kept: 0 };
  const agrees = fc.property(trees, ({ files, ignoreFiles, tracked }) => {
    rmSync(repository, { recursive: true, force: true });
    mkdirSync(join(repository, "a"), { recursive: true });
    const paths = [...new Set(files.map(([above, name]) => [...above, name].join("/")))];
    writeFiles(repository, Object.fromEntries(paths.map((path) => [path, ""])));
    writeFiles(
      repository,
      Object.fromEntries(
        ignoreFiles.map(([above, text]) => [join(...above, ".gitignore"), `${text.join("\n")}\n`]),
      ),
    );
    // git takes each path that it is asked about for a glob, when it looks whether that is tracked.
    const added = paths.filter((path) => !/[*[]/.test(path)).slice(0, tracked);
    run(["init", "-q"]);
    run(["add", "-f", "--", ...added]);
    const matched = new Set(
      run(["check-ignore", "--no-index", "-z", "--stdin"], ["a", ...paths].join("\0")).split("\0"),
    );
    for (const start of matched.has("a") ? [""] : ["", "a/"]) {
      const tree = new Tree(locateEntry(repository, join(repository, start, ".").replace(/\/$/, "")));
      const ours = new GitIgnore(tree);
      for (const path of paths.filter((each) => each.startsWith(start))) {
        const inside = path.slice(start.length);
        const isIgnored =
          [...foldersAbove(inside)].some((folder) => ours.ignores(folder, true)) ||
          ours.ignores(inside, false);
        expect([start, path, isIgnored]).toEqual([start, path, matched.has(path) && !added.includes(path)]);
        seen[isIgnored ? "ignored" : "kept"]++;
      }
      tree.close();
    }
  });
  fc.assert(agrees, propertyWith(150));
  expect(Math.min(seen.ignored, seen.kept)).toBeGreaterThan(200);
});
