import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { needs } from "../../../../test/rig/programs.ts";
import { scratch } from "../../../../test/rig/scratch.ts";
import { settingsIn } from "./settings.ts";
import { trackedIn } from "./tracked.ts";

beforeEach((context) => needs(context, "git"));
const git = (cwd, ...args) => execFileSync("git", args, { cwd, encoding: "utf8" });

test("settings are read as git reads them", () => {
  const dir = scratch({
    config:
      '\uFEFF# pager = no\r\n[Core] hooksPath = "my hooks" ; why\r\n\tbare\n[filter "a]\\"b"]\nclean = x\\\ny \\"#z\n[diff.old]command=q\n',
  });
  const listed = git(dir, "config", "--file", "config", "--list").trim().split("\n");
  const expected = listed.flatMap((line) => (line.includes("=") ? line.replace(/\.[^=]*\./, ".") : []));
  expect(settingsIn(join(dir, "config")).map(({ key, value }) => `${key}=${value}`)).toEqual(expected);
  expect(expected).toHaveLength(3);
});

test("includes that go round in a circle end", () => {
  const dir = scratch({ a: "[include]\npath = b\npath = a", b: '[includeIf "onbranch:x"]\npath = a' });
  expect(settingsIn(join(dir, "a")).map(({ value }) => value)).toEqual(
    ["b", "a", "a"].map((name) => join(dir, name)),
  );
});

test.each([
  ["sha1", "--index-version=2"],
  ["sha1", "--index-version=4"],
  ["sha256", "--index-version=4"],
  ["sha1", "--split-index"],
])("an index with %s and %s is read", (format, option) => {
  const names = [`a/${"long".repeat(50)}`, "a/é.txt", "b", "later"];
  const dir = scratch(Object.fromEntries(names.map((name) => [name, name])));
  git(dir, "init", "-q", `--object-format=${format}`);
  git(dir, "add", "a", "b");
  git(dir, "add", "--intent-to-add", "later");
  git(dir, "update-index", option);
  const paths = [...trackedIn(join(dir, ".git"))].map(({ path }) => path);
  expect(paths.filter((path) => path !== "")).toEqual(names);
});
