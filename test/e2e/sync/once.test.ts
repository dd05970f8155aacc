import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { orUndefined } from "@tool-host/protocol";
import { afterAll, expect, test } from "vitest";
import { caseBlindDisk } from "../../rig/disks.ts";
import { entriesOf } from "../../rig/folders.ts";
import { pair, sharedByFile } from "../../rig/pair.ts";
import { needs } from "../../rig/programs.ts";
import { readTree, scratch, writeFiles } from "../../rig/scratch.ts";
import { QUIET, syncing } from "../../rig/sync.ts";

const { defer, cleanUp } = sharedByFile();
afterAll(cleanUp);
let usual;
const shared = () => (usual ??= pair({ mode: "full", defer }));

/** Two folders that are in step. */
async function inStep(files) {
  const both = syncing(await shared(), scratch(files));
  expect((await both.sync()).conflicts).toEqual([]);
  return both;
}

const remove = (dir, ...paths) => paths.forEach((path) => fs.rmSync(join(dir, path), { recursive: true }));
const modeOf = (dir, path) => fs.statSync(join(dir, path)).mode & 0o777;

test("a first sync merges, makes a missing folder, and then has nothing to do", async () => {
  const both = syncing(
    await shared(),
    scratch({ a: "a", same: "s", "d/b": "b" }),
    scratch({ same: "s", "d/c": "c" }),
  );
  expect(await both.sync("--dry-run")).toMatchObject({
    toRemote: 2,
    toLocal: 1,
    changes: expect.arrayContaining([{ path: "d/c", side: "local", action: "create" }]),
  });
  expect(readTree(both.remote)).toEqual({ same: "s", "d/c": "c" });
  expect([await both.sync(), await both.sync()]).toEqual([{ ...QUIET, toRemote: 2, toLocal: 1 }, QUIET]);
  const fresh = syncing(await shared(), join(scratch(), "new/copy"), both.remote);
  expect([await fresh.sync(), await fresh.sync()]).toEqual([{ ...QUIET, toLocal: 4 }, QUIET]);
  expect([entriesOf(fresh.local), modeOf(fresh.local, ".")]).toEqual([entriesOf(both.local), 0o700]);
});

test("it carries edits, deletes, renames, modes, links and changes of kind, both ways", async () => {
  const { local, remote, sync } = await inStep({
    edit: "1",
    "gone/a": "a",
    big: randomBytes(300_000),
    run: "r",
    kind: "k",
    "private/p": "p",
  });
  const inode = fs.statSync(join(remote, "big")).ino;
  writeFiles(remote, { edit: "2" });
  remove(remote, "gone");
  fs.symlinkSync("../edit", join(remote, "private/link"));
  fs.mkdirSync(join(local, "moved"));
  fs.renameSync(join(local, "big"), join(local, "moved/big"));
  fs.chmodSync(join(local, "run"), 0o755);
  fs.chmodSync(join(local, "private"), 0o700);
  remove(local, "kind");
  writeFiles(local, { "kind/inner": "i" });
  expect([await sync(), await sync()]).toEqual([{ ...QUIET, toRemote: 3, toLocal: 2, deleted: 3 }, QUIET]);
  expect(entriesOf(remote)).toEqual(entriesOf(local));
  expect(entriesOf(local)).toMatchObject({ edit: "2", "private/link": "-> ../edit", "kind/inner": "i" });
  expect([
    modeOf(remote, "run"),
    modeOf(remote, "private"),
    fs.statSync(join(remote, "moved/big")).ino,
  ]).toEqual([0o755, 0o700, inode]);
});

test.each(["local", "remote"])("conflicts overwrite neither side, until %s is preferred", async (prefer) => {
  const { local, remote, sync, words } = await inStep({
    both: "0",
    "d/edited": "0",
    "d/plain": "0",
    "kind/a": "0",
    calm: "0",
  });
  writeFiles(local, { both: "L", made: "L", calm: "1" });
  remove(local, "d", "kind");
  writeFiles(local, { kind: "L" });
  writeFiles(remote, { both: "R", made: "R", "d/edited": "R", "kind/new": "R" });
  const conflicts = ["both", "d/edited", "kind", "made"].map((path) => ({ path }));
  expect(await sync()).toEqual({ ...QUIET, toRemote: 1, deleted: 1, conflicts });
  expect(await (await shared()).agent.run(words)).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("conflict: both"),
  });
  const sides = { local: readTree(local), remote: readTree(remote) };
  expect(sides).toEqual({
    local: { both: "L", made: "L", kind: "L", calm: "1" },
    remote: { both: "R", made: "R", "d/edited": "R", "kind/a": "0", "kind/new": "R", calm: "1" },
  });
  expect([(await sync("--prefer", prefer)).conflicts, await sync()]).toEqual([[], QUIET]);
  expect(entriesOf(remote)).toEqual(entriesOf(local));
  expect(sides[prefer]).toMatchObject(readTree(local));
  expect(readTree(local)).toMatchObject(
    prefer === "local" ? sides.local : { both: "R", "d/edited": "R", "kind/new": "R" },
  );
});

test("what is ignored, newly ignored or out of sight is left alone, with the folder that holds it", async (context) => {
  const { local, remote, sync } = await inStep({
    ".gitignore": "*.o\n",
    ".git/config": "",
    "a.o": "",
    notes: "n",
    "d/a": "",
    "data/x": "x",
    tmp: "t",
  });
  expect(Object.keys(readTree(remote)).sort()).toEqual([".gitignore", "d/a", "data/x", "notes", "tmp"]);
  writeFiles(remote, { "d/b.o": "built" });
  writeFiles(local, { ".gitignore": "*.o\nnotes\n" });
  remove(local, "d", "notes", "data", "tmp");
  fs.symlinkSync("/mnt/data", join(local, "data"));
  execFileSync(needs(context, "mkfifo"), [join(local, "pipe")]);
  const { skipped } = await sync("--exclude", "tmp");
  expect(skipped.map(({ path }) => path).sort()).toEqual(["d", "data", "pipe"]);
  expect(readTree(remote)).toEqual({
    ".gitignore": "*.o\nnotes\n",
    "d/b.o": "built",
    "data/x": "x",
    notes: "n",
    tmp: "t",
  });
});

test("a folder of a repository is synced by its outer rules, with the files that git tracks", async (context) => {
  const repository = scratch({
    ".gitignore": "node_modules/\n*.lock\n",
    "app/a": "a",
    "app/tracked.lock": "1",
    "app/other.lock": "",
  });
  for (const words of [
    ["init", "-q"],
    ["add", "-f", "app/tracked.lock"],
  ])
    execFileSync(needs(context, "git"), words, { cwd: repository });
  const { local, remote, sync } = syncing(
    await shared(),
    join(repository, "app"),
    scratch({ "node_modules/x": "" }),
  );
  expect(await sync()).toEqual({ ...QUIET, toRemote: 2 });
  writeFiles(remote, { "tracked.lock": "2" });
  expect(await sync()).toEqual({ ...QUIET, toLocal: 1 });
  expect(readTree(local)).toEqual({ a: "a", "tracked.lock": "2", "other.lock": "" });
});

test.each(["local", "remote"])(
  "a %s folder that is missing or empty stops it, and another in its place deletes nothing",
  async (side) => {
    const files = { a: "a", "d/b": "b" };
    const both = await inStep(files);
    const [{ sync }, dir, other] = [both, both[side], both[side === "local" ? "remote" : "local"]];
    remove(dir, "a", "d");
    expect((await sync()).error.message).toMatch(/has become empty.*--reset/);
    remove(dir, ".");
    expect((await sync()).error.message).toMatch(/is missing/);
    expect(readTree(other)).toEqual(files);
    await sync("--reset");
    expect(readTree(dir)).toEqual(files);
    fs.renameSync(dir, join(scratch(), "old"));
    writeFiles(dir, { c: "c" });
    expect((await sync()).deleted).toBe(0);
    expect([readTree(dir), readTree(other)]).toEqual([
      { ...files, c: "c" },
      { ...files, c: "c" },
    ]);
  },
);

test.for(["sync", "push"])(
  "%s deletes nothing below a disk that is no longer mounted",
  async (command, context) => {
    const { agent } = await shared();
    const { local, remote, words } = syncing({ agent }, scratch({ a: "a" }));
    const [disk, flags] = [join(local, "disk"), command === "push" ? ["--delete"] : []];
    fs.mkdirSync(disk);
    if (process.getuid?.() !== 0) context.skip();
    execFileSync(needs(context, "mount"), ["-t", "tmpfs", "none", disk]);
    try {
      writeFiles(disk, { b: "b" });
      await agent.ok(command, ...words.slice(1), ...flags);
    } finally {
      execFileSync("umount", [disk]);
    }
    await agent.ok(command, ...words.slice(1), ...flags);
    expect(readTree(remote)).toEqual({ a: "a", "disk/b": "b" });
  },
);

test("names that differ only in case or Unicode form never become twins", async () => {
  const [composed, decomposed] = ["caf\u00e9", "cafe\u0301"];
  const { local, remote, sync } = await inStep({ keep: "", [`old-${composed}`]: "same" });
  fs.renameSync(join(local, `old-${composed}`), join(local, `old-${decomposed}`));
  writeFiles(local, { Readme: "L", [composed]: "L", "a b": "L" });
  writeFiles(remote, { README: "R", [decomposed]: "R", "a\u00a0b": "R" });
  expect((await sync()).skipped).toHaveLength(6);
  const common = { keep: "", [`old-${decomposed}`]: "same" };
  expect([readTree(local), readTree(remote)]).toEqual([
    { ...common, Readme: "L", [composed]: "L", "a b": "L" },
    { ...common, README: "R", [decomposed]: "R", "a\u00a0b": "R" },
  ]);
});

test("a disk that ignores case and keeps no modes overwrites no twin, and changes no mode", async (context) => {
  const files = { Note: "1", note: "2", run: "r", name: "n" };
  const { local, remote, sync } = syncing(await shared(), scratch(files), caseBlindDisk(context));
  fs.chmodSync(join(local, "run"), 0o700);
  expect(await sync()).toMatchObject({ toRemote: 3, skipped: [{ path: "note" }] });
  writeFiles(remote, { run: "edited" });
  fs.renameSync(join(local, "name"), join(local, "NAME"));
  expect(await sync()).toMatchObject({
    toRemote: 1,
    toLocal: 1,
    deleted: 1,
    conflicts: [],
    skipped: [{ path: "note" }],
  });
  expect([readTree(remote), readTree(local).note]).toEqual([{ Note: "1", run: "edited", NAME: "n" }, "2"]);
  expect([modeOf(local, "run"), modeOf(local, "Note")]).toEqual([0o700, 0o644]);
});

test("what it replaces or deletes on this machine can be brought back", async () => {
  const { agent } = await pair({ mode: "full" });
  const { local, remote, sync } = syncing({ agent }, scratch({ a: "mine", b: "b", c: "" }));
  await sync();
  writeFiles(remote, { a: "theirs" });
  remove(remote, "b");
  await sync();
  await agent.ok("undo", "--local", "--yes");
  expect(readTree(local)).toEqual({ a: "mine", b: "b", c: "" });
});

test("a damaged record of the last sync loses nothing", async () => {
  const { agent } = await pair({ mode: "full" });
  const { local, remote, sync } = syncing({ agent }, scratch({ a: "a", b: "b" }));
  await sync();
  const folder = join(agent.home, "agent/sync");
  const file = join(
    folder,
    fs.readdirSync(folder).find((name) => name.endsWith(".jsonl")),
  );
  fs.writeFileSync(file, '{"version":2}');
  expect((await sync()).error.message).toMatch(/newer tool-host/);
  fs.writeFileSync(file, randomBytes(500));
  writeFiles(local, { a: "edited" });
  remove(remote, "b");
  expect(await sync()).toEqual({ ...QUIET, toRemote: 1, conflicts: [{ path: "a" }] });
});

test("a folder that is renamed on one side does not uncover what it ignores on the other", async () => {
  const { local, remote, sync } = await inStep({
    "pkg/.gitignore": "data/\n",
    "pkg/a": "a",
    "pkg/data/customers": "c",
  });
  fs.renameSync(join(remote, "pkg"), join(remote, "renamed"));
  for (const { skipped } of [await sync(), await sync()])
    expect(skipped.map(({ path }) => path).sort()).toEqual(["pkg", "pkg/.gitignore"]);
  expect([Object.keys(readTree(remote)).sort(), readTree(local)["pkg/data/customers"]]).toEqual([
    ["renamed/.gitignore", "renamed/a"],
    "c",
  ]);
});

test.for([
  ["goes here", ({ local }) => remove(local, ".gitignore")],
  ["is emptied there", ({ remote }) => writeFiles(remote, { ".gitignore": "" })],
  ["is overruled there", ({ remote }) => writeFiles(remote, { "d/.gitignore": "!*\n" })],
])("what was ignored stays here when .gitignore %s", async ([, uncover]) => {
  const both = await inStep({
    ".gitignore": "*.csv\ndata/\n",
    "d/a": "",
    "d/pay.csv": "mine",
    "d/data/x": "mine",
  });
  uncover(both);
  await both.sync();
  fs.mkdirSync(join(both.remote, "d/data"));
  const { skipped } = await both.sync("--prefer", "local");
  expect(skipped.map(({ path }) => path).sort()).toEqual(["d/data/x", "d/pay.csv"]);
  await both.sync("--reset");
  expect(Object.values(readTree(both.remote))).not.toContain("mine");
  expect(await both.sync("--forget-ignored")).toEqual({ ...QUIET, toRemote: 2 });
  writeFiles(both.local, { "d/data/y": "" });
  expect(await both.sync()).toEqual({ ...QUIET, toRemote: 1 });
});

test("a file that was ignored is sent once git tracks it", async (context) => {
  const { local, remote, sync } = await inStep({ ".gitignore": "out/\n", "out/a": "a", "out/b": "b" });
  writeFiles(local, { ".gitignore": "" });
  for (const words of ["init -q", "add out/a"])
    execFileSync(needs(context, "git"), words.split(" "), { cwd: local });
  expect((await sync()).skipped).toMatchObject([{ path: "out/b" }]);
  expect(readTree(remote)).toEqual({ ".gitignore": "", "out/a": "a" });
});

test("an outer .gitignore that cannot be used stops the sync", async (context) => {
  const repository = scratch({ ".gitignore": `secret\n${"#".repeat(2 ** 20)}`, "app/secret": "" });
  execFileSync(needs(context, "git"), ["init", "-q"], { cwd: repository });
  const { remote, sync } = syncing(await shared(), join(repository, "app"));
  expect([(await sync()).error.message, readTree(remote)]).toEqual([
    expect.stringContaining("over 1 MiB"),
    {},
  ]);
});

test("two spellings of one folder are one sync", async () => {
  const { local, remote, sync } = await inStep({ a: "first" });
  const link = join(scratch(), "link");
  fs.symlinkSync(remote, link);
  writeFiles(local, { a: "second" });
  expect(await syncing(await shared(), local, remote, link).sync()).toEqual({ ...QUIET, toRemote: 1 });
  writeFiles(local, { a: "first" });
  expect([await sync(), readTree(remote)]).toEqual([{ ...QUIET, toRemote: 1 }, { a: "first" }]);
});

test.runIf(process.platform === "linux")(
  "a file that a program is writing is neither deleted nor replaced under it",
  async () => {
    const { local, remote, sync } = await inStep({ keep: "", gone: "1", edited: "1" });
    const open = ["gone", "edited"].map((name) => fs.openSync(join(remote, name), "a"));
    remove(local, "gone");
    writeFiles(local, { edited: "2" });
    expect(await sync()).toMatchObject({
      toRemote: 0,
      deleted: 0,
      skipped: [{ path: "edited" }, { path: "gone" }],
    });
    for (const fd of open) fs.closeSync(fd);
    expect(await sync()).toEqual({ ...QUIET, toRemote: 1, deleted: 1 });
  },
);

test("what a scan remembers of a folder does not outlast a change of a file, a pattern, a rule or git's index", async (context) => {
  const paired = await pair({ mode: "full" });
  const files = {
    ".gitignore": "*.o\n*.tmp\n",
    "a/same-size": "1",
    "b/x.o": "",
    "c/x.tmp": "",
    "d/denied": "1",
    "e/excluded": "1",
  };
  const { local, remote, sync } = syncing(paired, scratch(files));
  const git = (...words) => execFileSync(needs(context, "git"), words, { cwd: local });
  git("init", "-q");
  await sync();
  writeFiles(local, { "e/excluded": "2" });
  const remembered = () =>
    fs.readdirSync(join(paired.host.home, "cache")).filter((name) => name.startsWith("folders"));
  // Only folders that have been at rest for a while are remembered.
  await expect
    .poll(async () => (await sync("--exclude", "excluded"), orUndefined(remembered)?.length))
    .toBe(1);
  await expect.poll(() => Date.now() - fs.statSync(join(local, "e/excluded")).ctimeMs).toBeGreaterThan(3000);
  expect(await sync("--exclude", "excluded")).toEqual(QUIET);

  const { mtime } = fs.statSync(join(remote, "a/same-size"));
  fs.writeFileSync(join(remote, "a/same-size"), "2");
  fs.utimesSync(join(remote, "a/same-size"), mtime, mtime);
  git("add", "-f", "b/x.o");
  await paired.host.ok("policy", "path", join(remote, "d/denied"), "deny");
  expect(await sync()).toMatchObject({
    toLocal: 1,
    toRemote: 2,
    skipped: expect.arrayContaining([expect.objectContaining({ path: "d/denied" })]),
  });
  writeFiles(local, { ".gitignore": "*.o\n" });
  await sync("--forget-ignored");
  expect(readTree(remote)).toMatchObject({
    "a/same-size": "2",
    "b/x.o": "",
    "c/x.tmp": "",
    "e/excluded": "2",
  });
});
