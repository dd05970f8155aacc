import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseGitConfig } from "@tool-host/core";
import fc from "fast-check";
import { beforeEach, expect, test } from "vitest";
import { isAllowed, nameOf } from "../../packages/system/src/sandbox/git/allowed-settings.ts";
import {
  mergeSettings,
  settingsOf,
  withChanges,
} from "../../packages/system/src/sandbox/git/merge-config.ts";
import { needs } from "../rig/programs.ts";
import { propertyWith } from "../rig/property.ts";
import { scratch } from "../rig/scratch.ts";

beforeEach((context) => needs(context, "git"));

const git = (file, ...args) => spawnSync("git", ["config", "--file", file, ...args], { encoding: "latin1" });

/** As real git reads it, each as `name` or `name\nvalue`. Undefined if git refuses it. */
function listed(file, text): string[] | undefined {
  writeFileSync(file, text, "latin1");
  const { status, stdout } = git(file, "--null", "--list");
  return status === 0 ? stdout.split("\0").slice(0, -1) : undefined;
}
const read = (text) => settingsOf(parseGitConfig(text));
const textOf = (pieces, maxLength) =>
  fc.array(fc.constantFrom(...pieces), { maxLength }).map((all) => all.join(""));

const ODD = [
  " ",
  "\t",
  "\r",
  "\n",
  '"',
  "\\",
  "#",
  ";",
  "=",
  "[",
  "]",
  "a",
  "\xe9",
  "\\n",
  "\\\n",
  '\\"',
  '"a b"',
];
const HEADERS = ["[core]", "[User]", '[branch "a"]', "[branch.A]", '[remote "a\\"b"]', "[alias] # mine"];
const line = fc.oneof(
  fc.constantFrom(...HEADERS, "# a comment \\", "", "\tbare", "[core] bare = true [user]", "[pull][user]"),
  fc
    .tuple(fc.constantFrom("\tname = ", "pager=", " Merge =", "\turl = "), textOf(ODD, 4))
    .map((all) => all.join("")),
);
const file = fc
  .tuple(fc.constantFrom("", "\xef\xbb\xbf"), fc.array(line, { maxLength: 6 }), fc.constantFrom("\n", "\r\n"))
  .map(([mark, lines, end]) => mark + ["[core]", ...lines].join(end));

test("a file of settings is read as git reads it", () => {
  const path = join(scratch(), "config");
  // Versions of git differ in whether they keep a tab between words.
  const spaced = (lines) => lines?.map((each) => each.replace(/[\t\r]/g, " "));
  const check = (text) => {
    const { entries, isValid } = parseGitConfig(text);
    const ours = entries.map(
      (entry) => nameOf(entry) + (entry.value === undefined ? "" : `\n${entry.value}`),
    );
    expect(spaced(isValid ? ours : undefined)).toEqual(spaced(listed(path, text)));
  };
  fc.assert(fc.property(file, check), propertyWith(200));
});

const HARMLESS = ["user.name", "branch.a.merge", 'branch.x"\\y.description', "pull.rebase"];
const HARMFUL = ["core.pager", "alias.a", "include.path", "remote.a.uploadpack", "branch.a\r[core].merge"];
const value = textOf([...ODD, "[core]", "fsmonitor = x"], 5);
const edits = fc.array(
  fc.tuple(
    fc.constantFrom("--add", "--replace-all", "--unset-all"),
    fc.constantFrom(...HARMLESS, ...HARMFUL),
    value,
  ),
  { maxLength: 3 },
);

test("whatever a command and the owner set, the file gets the command's harmless settings and loses nothing else", () => {
  const path = join(scratch(), "config");
  const edited = (text, steps) => {
    writeFileSync(path, text, "latin1");
    for (const [how, name, value] of steps)
      git(path, how, "--", name, ...(how === "--unset-all" ? [] : [value]));
    return readFileSync(path, "latin1");
  };
  const check = (text, commands, owners) => {
    const base = `${text}\n\n`;
    const [copy, real] = [edited(base, commands), `${edited(base, owners)}# the owner's\n`];
    const [inBase, inCopy, inReal] = [base, copy, real].map((each) => listed(path, each));
    fc.pre(Boolean(inBase && inCopy && inReal));
    const { changes } = mergeSettings({ base: read(base), copy: read(copy), real: read(real) }, isAllowed);
    const merged = withChanges(real, changes);
    expect(merged).toContain("# the owner's\n");
    const inMerged = listed(path, merged);
    for (const name of new Set([...inCopy, ...inReal, ...inMerged].map((each) => each.split("\n")[0]))) {
      const [was, wanted, owner, now] = [inBase, inCopy, inReal, inMerged].map((all) =>
        all
          .filter((each) => each.split("\n")[0] === name)
          .join("\0")
          .replaceAll("\t", " "),
      );
      const isTaken = HARMLESS.includes(name) && owner === was;
      // A value with a carriage return is held back.
      const hasReturn = read(copy)
        .get(name)
        ?.some((entry) => entry.value?.includes("\r"));
      expect(now, name).toBe(isTaken && !hasReturn ? wanted : owner);
    }
  };
  fc.assert(fc.property(file, edits, edits, check), propertyWith(60));
});
