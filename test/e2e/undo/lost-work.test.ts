import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { loadHistory } from "@tool-host/host";
import { expect, test } from "vitest";
import { smallDisk } from "../../rig/disks.ts";
import { Machine } from "../../rig/machine.ts";
import { codeOf, pair } from "../../rig/pair.ts";
import { needs } from "../../rig/programs.ts";
import { afterTest, readTree, scratch, writeFiles } from "../../rig/scratch.ts";
import { bash, fingerprint, visiting } from "../../rig/snapshots.ts";
import { atTerminal } from "../../rig/terminal.ts";

const packsOf = ({ state }) =>
  fs
    .readdirSync(state.snapshotsFolder, { recursive: true })
    .filter((name) => name.endsWith(".pack"))
    .map((name) => join(state.snapshotsFolder, name));

test("what file tools destroy in folders that snapshots leave out comes back, and nobody is asked", async () => {
  const files = {
    "target/app": "1",
    ".cache/deep/x": "2",
    "src/venv/main.py": "3",
    "node_modules/a/i.js": "4",
    "node_modules/.bin/a": "5",
  };
  const { dir, write, remove, call, undo } = await visiting({ files });
  const was = fingerprint(dir);
  await write("node_modules/a/i.js", "patched");
  await write("node_modules/b/i.js", "new");
  await call("MoveFiles", { moves: [{ from: ".cache/deep", to: "target/deep" }] });
  await remove("target", ".cache", "src/venv", "node_modules/.bin");
  await undo();
  expect(fingerprint(dir)).toEqual(was);
});

test("a file past the snapshots' budget comes back after a delete, and after a move", async () => {
  const dir = scratch({ "film.raw": "start" });
  fs.truncateSync(join(dir, "film.raw"), Math.round(4.1 * 2 ** 30));
  const { call, remove, undo, sh } = await visiting({ dir });
  const look = () => sh("ls; head -c 5 film.raw; stat -c '%s %i' film.raw");
  const was = look();
  await remove("film.raw");
  await undo();
  expect(look()).toBe(was);
  await call("MoveFiles", { moves: [{ from: "film.raw", to: "old/film.raw" }] });
  await undo();
  expect(look()).toBe(was);
});

test("what is outside the workspace or on another disk comes back too", async (context) => {
  const [outside, disk] = [scratch({ letter: "dear", moved: "only" }), smallDisk(context, 8)];
  writeFiles(disk, { photo: "pixels", "album/a": "a" });
  const { dir, write, remove, call, undo } = await visiting({ mode: "full" });
  const was = [dir, outside, disk].map((each) => fingerprint(each));
  await write(join(outside, "letter"), "gone");
  await remove(join(disk, "photo"));
  await call("MoveFiles", {
    moves: [
      { from: join(outside, "moved"), to: "moved" },
      { from: join(disk, "album"), to: "album" },
    ],
  });
  await undo();
  expect([dir, outside, disk].map((each) => fingerprint(each))).toEqual(was);
});

test("what cannot be kept is asked about as permanent, whatever the rules allow, and full mode says so", async (context) => {
  const host = new Machine();
  fs.symlinkSync(smallDisk(context, 4), host.home);
  const rig = await pair({
    host,
    files: { small: "kept", large: Buffer.alloc(6_000_000), other: Buffer.alloc(6_000_000) },
    config: { "snapshot.maxBytes": "1000" },
  });
  await host.serve();
  await host.ok("policy", "set", "group:write", "allow");
  const talk = await rig.connect();
  const declined = talk.call("DeleteFiles", { paths: ["small", "large"] });
  // It has begun, but it is not running while it waits.
  const { readHistory } = await loadHistory();
  const changes = async () => (await readHistory(rig.state.audit, { limit: 9, topic: "changes" })).rows;
  await expect.poll(changes).toMatchObject([{ outcome: "waiting", action: "delete" }]);
  expect(await rig.answer(false)).toMatchObject({
    summary: expect.stringMatching(/cannot be undone/),
    grounds: [{ effect: "loss", code: "permanent" }],
  });
  expect([codeOf(await declined), fs.readdirSync(rig.dir)]).toEqual([
    "ApprovalDeclined",
    ["large", "other", "small"],
  ]);
  const [approved] = await Promise.all([
    talk.call("DeleteFiles", { paths: ["small", "large"] }),
    rig.answer(true),
  ]);
  await host.ok("policy", "mode", "full");
  const unasked = await talk.call("DeleteFiles", { paths: ["other"] });
  for (const { text, data } of [approved, unasked])
    expect([text, data.permanent]).toEqual([expect.stringContaining("cannot be undone"), true]);
  expect([(await host.run(["undo", "--yes"])).status, readTree(rig.dir)]).toEqual([1, { small: "kept" }]);
});

test("what the owner wrote during the visit comes back as they left it", async () => {
  const { dir, write, remove, undo } = await visiting({ files: { a: "1", "thesis.md": "draft" } });
  await write("a", "2");
  writeFiles(dir, { "chapter.md": "new chapter", "thesis.md": "a day's work" });
  await remove("chapter.md");
  await write("thesis.md", "gone");
  await undo();
  expect(readTree(dir)).toEqual({ a: "1", "chapter.md": "new chapter", "thesis.md": "a day's work" });
});

test("so does what a command destroys, and the owner's changes between two commands are not the agent's", async () => {
  const { dir, call, undo, sh } = await visiting({
    mode: "full",
    files: { a: "1", "thesis.md": "draft", old: "" },
  });
  await call("Exec", { command: "printf 2 > a" });
  sh("mkdir part; printf new > part/chapter.md; printf work > thesis.md; printf mine > mine; rm old");
  await call("Exec", { command: "rm -r part; printf gone > thesis.md" });
  const { changes } = await undo();
  expect(changes.map(({ path, by }) => `${by} ${path}`)).toEqual(
    ["a", "part", "part/chapter.md", "thesis.md"].map((path) => `command ${path}`),
  );
  expect(readTree(dir)).toEqual({ a: "1", "part/chapter.md": "new", "thesis.md": "work", mine: "mine" });
});

test("after the agent has left, the owner's work stays, even with --all, and is not listed", async () => {
  const { dir, talk, write, undo, sh } = await visiting({ files: { a: "1", b: "1", c: "1" } });
  await write("a", "2");
  await talk.agent.close();
  sh("printf mine | tee b new; rm c");
  expect((await undo("--all")).changes.map(({ path }) => path)).toEqual(["a"]);
  expect(readTree(dir)).toEqual({ a: "1", b: "mine", new: "mine" });
});

test.for([
  ["a job", (line) => ({ command: line, detach: true, yieldTimeMs: 0 })],
  ["a server", (line) => ({ command: line, runInBackground: true, yieldTimeMs: 0 })],
  ["what a command left running", (line) => ({ command: `(${line}) >/dev/null 2>&1 &` })],
])("beside %s changes are unsure and stay until picked, but a deleted file comes back", async ([, input]) => {
  const signal = join(scratch(), "go");
  const { dir, call, undo, sh, host } = await visiting({
    mode: "full",
    files: { a: "1", b: "1", moved: "1", gone: "1" },
  });
  await call(
    "Exec",
    input(
      `until test -e ${signal}; do sleep 0.05; done; sleep 0.1; printf 2 > a; rm gone; touch out; sleep 600`,
    ),
  );
  fs.writeFileSync(signal, "");
  await expect.poll(() => fs.existsSync(join(dir, "out"))).toBe(true);
  sh("printf mine > b; mv moved renamed");
  expect(await host.ok("undo", "--yes")).toMatch(
    /perhaps by you. Left alone.*\n {2}changed {2}a\n {2}changed {2}b\n/,
  );
  expect(readTree(dir)).toEqual({ a: "2", b: "mine", renamed: "1", gone: "1", out: "" });
  await undo("a");
  expect(readTree(dir)).toMatchObject({ a: "1", b: "mine" });
  await undo("--all", "--except", "b");
  expect(readTree(dir)).toEqual({ a: "1", b: "mine", moved: "1", gone: "1" });
});

test("once a job has ended, also while no host ran, changes are the owner's again", async () => {
  const signal = join(scratch(), "go");
  const { dir, call, undo, serving, host, state } = await visiting({ mode: "full" });
  await call("Exec", {
    command: `until test -e ${signal}; do sleep 0.05; done; touch out`,
    detach: true,
    yieldTimeMs: 0,
  });
  await serving.stop();
  fs.writeFileSync(signal, "");
  await expect.poll(() => state.jobs.stored()[0].ending).toBeDefined();
  await host.ok("status");
  writeFiles(dir, { mine: "mine" });
  expect((await undo("--all")).changes).toMatchObject([{ path: "out", by: "unsure" }]);
  expect(readTree(dir)).toEqual({ mine: "mine" });
});

test("the owner's commits survive, also one made between two of the agent's, on the agent's branch", async (context) => {
  needs(context, "git");
  const commit = (name) =>
    `echo ${name} > ${name}; git add ${name}; git -c user.name=a -c user.email=a@example.org commit -qm ${name}`;
  const dir = scratch();
  bash(dir, `git init -q -b main; ${commit("first")}`);
  const { call, undo, sh } = await visiting({ dir, mode: "full" });
  await call("Exec", { command: `git checkout -qb work; ${commit("one")}` });
  sh(`${commit("mine")}; git tag release`);
  await call("Exec", { command: commit("two") });
  await undo();
  expect(sh("git fsck --no-dangling; git log --format=%s | grep -v two; git tag; ls")).toBe(
    "mine\none\nfirst\nrelease\nfirst\nmine\n",
  );
});

test("undo does what it showed, and asks again when that has changed", async () => {
  const { dir, host, write } = await visiting({ files: { a: "1", b: "1", c: "1" } });
  for (const name of ["a", "b"]) await write(name, "2");
  const terminal = atTerminal(host, 'tool-host undo; echo "status $?"');
  await terminal.after("Take back 2 changes?");
  writeFiles(dir, { mine: "mine" });
  await write("c", "2");
  terminal.pty.write("y\r");
  await terminal.after("Take back 3 changes?");
  expect(readTree(dir)).toEqual({ a: "2", b: "2", c: "2", mine: "mine" });
  writeFiles(dir, { more: "mine" });
  terminal.pty.write("y\r");
  await terminal.after("status 0");
  expect(readTree(dir)).toEqual({ a: "1", b: "1", c: "1", mine: "mine", more: "mine" });
});

test("a reversal touches only what its undo touched", async () => {
  const { dir, write, undo, reverse } = await visiting({ files: { a: "1", b: "1", c: "1" } });
  for (const name of ["a", "b"]) await write(name, "2");
  const done = await undo();
  writeFiles(dir, { "thesis.txt": "mine", b: "mine", c: "mine" });
  await reverse(done);
  expect(readTree(dir)).toEqual({ a: "2", b: "mine", c: "mine", "thesis.txt": "mine" });
});

test("every content that a tool replaced can be had, not only the first", async () => {
  const { dir, host, write, undo } = await visiting({ files: { a: "first" } });
  for (const content of ["second", "third"]) await write("a", content);
  expect((await host.json("undo", "--versions")).versions).toMatchObject([
    { version: 1, bytes: 5 },
    { version: 2, bytes: 6 },
  ]);
  await undo("a", "--to-version", "2");
  expect(readTree(dir).a).toBe("second");
});

const MAPPER = `
import mmap, sys
file = open("data.db", "r+b")
mapped = mmap.mmap(file.fileno(), 0)
for line in sys.stdin:
    mapped[:4] = line[:4].encode()
    sys.stdout.write("done")
`;

test("a file that was written through a memory map comes back with its last bytes", async (context) => {
  const python = needs(context, "python3");
  const dir = scratch({ "data.db": "0000" });
  const writer = spawn(python, ["-uc", MAPPER], { cwd: dir });
  afterTest(() => writer.kill());
  const put = (text) => (writer.stdin.write(`${text}\n`), once(writer.stdout, "data"));
  await put("1111");
  // Only a file whose times have settled is taken on trust.
  await expect.poll(() => Date.now() - fs.statSync(join(dir, "data.db")).ctimeMs).toBeGreaterThan(2600);
  const { write, remove, undo } = await visiting({ dir });
  await write("other", "");
  await put("2222");
  await remove("data.db");
  await undo();
  expect(readTree(dir)).toEqual({ "data.db": "2222" });
});

test.for(["the state's", "another"])(
  "after the agent has filled %s disk, undo works",
  async (which, context) => {
    const [host, disk] = [new Machine(), smallDisk(context, 32)];
    writeFiles(disk, { "app/a.txt": "precious", "state/.keep": "" });
    if (which === "the state's") fs.symlinkSync(join(disk, "state"), host.home);
    const rig = await pair({ host, dir: join(disk, "app"), mode: "full" });
    await host.serve();
    const talk = await rig.connect();
    await talk.call("Exec", { command: "printf spoilt > a.txt; cat /dev/urandom > filler" });
    bash(rig.dir, "cat /dev/urandom > more 2>&1 || true");
    await host.ok("undo", "a.txt", "--yes");
    expect(fs.readFileSync(join(rig.dir, "a.txt"), "utf8")).toBe("precious");
    await host.ok("undo", "--yes");
    expect(fs.readdirSync(rig.dir)).toEqual(["a.txt", "more"]);
  },
);

test("visits follow a folder that is renamed and shared again, and until then it is said to be missing", async () => {
  const above = scratch({ "old/a": "1", "old/b": "1" });
  const { host, write, remove, undo } = await visiting({ dir: join(above, "old") });
  await write("a", "2");
  await remove("b");
  fs.renameSync(join(above, "old"), join(above, "new"));
  expect(await host.run(["undo", "--yes"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("is missing"),
  });
  expect(fs.readdirSync(above)).toEqual(["new"]);
  writeFiles(above, { "old/a": "2", "new/mine": "mine" });
  await host.ok("workspace", "add", join(above, "new"));
  await undo("--workspace", "new");
  expect(readTree(above)).toEqual({ "new/a": "1", "new/b": "1", "new/mine": "mine", "old/a": "2" });
});

test("doctor finds a flipped bit in a snapshot, and the next visit repairs it from the file", async () => {
  const dir = scratch({ thesis: "precious words" });
  await expect.poll(() => Date.now() - fs.statSync(join(dir, "thesis")).ctimeMs).toBeGreaterThan(2600);
  const rig = await visiting({ dir, mode: "full" });
  await expect.poll(async () => (await rig.host.json("snapshot", "list")).snapshots).toHaveLength(1);
  const [pack] = packsOf(rig);
  fs.writeFileSync(pack, fs.readFileSync(pack, "latin1").replace("precious", "qrecious"), "latin1");
  const levels = async () =>
    (await rig.host.json("doctor")).findings.filter(({ id }) => id === "snapshots").map(({ level }) => level);
  expect(await levels()).toEqual(["problem"]);
  await rig.call("Exec", { command: "rm thesis" });
  await rig.undo();
  expect([readTree(dir), await levels()]).toEqual([{ thesis: "precious words" }, ["ok"]]);
});

test("an ACL and extended attributes are kept by edits, by transfers and by undo", async (context) => {
  needs(context, "setfacl");
  needs(context, "setfattr");
  const { dir, talk, call, undo, sh } = await visiting({
    mode: "full",
    files: { a: "1", b: "1", c: "1", plain: "1" },
  });
  sh(
    "chmod 600 a b c; setfacl -m u:12345:rw a b c; setfattr -n user.tag -v red a b c; setfacl -d -m u:54321:rw .",
  );
  const look = () => sh("getfacl -n a b c plain; getfattr -d a b c plain");
  const was = look();
  for (const path of ["a", "plain"]) await call("EditFile", { path, oldText: "1", newText: "2" });
  writeFiles(talk.localDir, { b: "2" });
  fs.chmodSync(join(talk.localDir, "b"), 0o660);
  await call("RemoteToolHost.Transfer", {
    direction: "upload",
    localPath: "b",
    remotePath: "b",
    overwrite: true,
  });
  expect(look()).toBe(was);
  await call("Exec", { command: "rm c" });
  await undo();
  expect([look(), readTree(dir)]).toEqual([was, { a: "1", b: "1", c: "1", plain: "1" }]);
});

test("undo --local brings back what local calls and a pull destroyed, and can be reversed", async () => {
  const { agent } = await pair({ files: { "notes.txt": "theirs" } });
  const cwd = scratch({ "notes.txt": "mine", "old/a": "1", b: "1" });
  const run = async (...args) => expect(await agent.run(args, { cwd })).toMatchObject({ status: 0 });
  await run("pull", "box:notes.txt", "notes.txt", "--overwrite");
  await run("call", "DeleteFiles", '{"paths": ["old"], "recursive": true}');
  await run("call", "WriteFile", '{"path": "b", "content": "2"}');
  writeFiles(cwd, { later: "mine" });
  const changed = readTree(cwd);
  const { safety } = await agent.json("undo", "--local", "--yes");
  expect(readTree(cwd)).toEqual({ "notes.txt": "mine", "old/a": "1", b: "1", later: "mine" });
  await run("undo", "--local", "--yes", "--visit", safety);
  expect(readTree(cwd)).toEqual(changed);
});

test("what is kept locally goes after 7 days", async () => {
  const [agent, cwd] = [new Machine(), scratch({ secret: "hunter2" })];
  await agent.run(["call", "DeleteFiles", '{"paths": ["secret"]}'], { cwd });
  const age = (days) =>
    execFileSync("find", [
      join(agent.home, "agent/undo"),
      "-exec",
      "touch",
      "-d",
      `${days} days ago`,
      "{}",
      "+",
    ]);
  const isKept = async () => (
    await agent.run(["undo", "--local"]),
    Object.values(readTree(agent.home)).includes("hunter2")
  );
  age(6);
  expect(await isKept()).toBe(true);
  age(8);
  expect(await isKept()).toBe(false);
});
