import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseGitConfig } from "@tool-host/core";
import fc from "fast-check";
import { beforeEach, expect, test } from "vitest";
import { isAllowed, nameOf } from "../../packages/system/src/sandbox/git/allowed-settings.ts";
import { BLOCK, stepsFor } from "../../packages/system/src/sandbox/git/edit-config.ts";
import { mergeSettings, settingsOf } from "../../packages/system/src/sandbox/git/merge-config.ts";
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
    const merged = stepsFor(real, changes)?.at(-1);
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
      // A value with a carriage return is neither set nor removed.
      const hasReturn = [base, copy].some((each) =>
        read(each)
          .get(name)
          ?.some((entry) => entry.value?.includes("\r")),
      );
      expect(now, name).toBe(isTaken && !hasReturn ? wanted : owner);
    }
  };
  fc.assert(fc.property(file, edits, edits, check), propertyWith(60));
});

test("a git that reads while the file changes, or after a kill, finds no setting that neither version has", () => {
  const setting = fc.tuple(
    fc.constantFrom("[core]\n\tfsmonitor", "[color]\n\tpager", '[remote "a"]\n\turl', "[user] name"),
    fc.constantFrom("false", "./run", '"[core] pager = ./run"', "x".repeat(300)),
  );
  const settings = fc
    .array(setting, { maxLength: 6 })
    .map((all) => all.map((each) => `${each.join(" = ")}\n`).join(""));
  const lines = (text) => parseGitConfig(text).entries.map((entry) => `${nameOf(entry)}=${entry.value}`);
  const check = (offset, before, after) => {
    const old = `#${"-".repeat(BLOCK - offset)}\n${before}`;
    const { changes } = mergeSettings({ base: read(old), copy: read(after), real: read(old) }, () => true);
    const versions = [old, ...stepsFor(old, changes)];
    expect(lines(versions.at(-1)).sort()).toEqual(lines(after).sort());
    const mixes = versions.flatMap((text, index) => {
      const cuts = [BLOCK, 2 * BLOCK, 3 * BLOCK].filter((cut) => cut < text.length);
      const later = versions.slice(index + 1);
      return [
        ...[...cuts, text.length].flatMap((cut) => later.map((each) => text.slice(0, cut) + each.slice(cut))),
        ...cuts.map((cut) => text.slice(0, cut) + (versions[index - 1] ?? text).slice(cut)),
      ];
    });
    const known = new Set([...lines(old), ...lines(after)]);
    const isBad = (mix) => !parseGitConfig(mix).isValid || lines(mix).some((each) => !known.has(each));
    expect(mixes.filter(isBad)).toEqual([]);
  };
  fc.assert(fc.property(fc.integer({ min: 0, max: 120 }), settings, settings, check), propertyWith(300));
});
