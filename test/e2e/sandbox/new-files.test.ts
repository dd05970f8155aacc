// Protected files that appear while a sandbox runs.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeEach, expect, test, vi } from "vitest";
import { TO_THE_END } from "../../rig/commands.ts";
import { pair } from "../../rig/pair.ts";
import { lacks, needs } from "../../rig/programs.ts";
import { writeFiles } from "../../rig/scratch.ts";

beforeEach((context) => {
  if (process.platform !== "linux") lacks(context, "Linux");
  needs(context, "bwrap");
});

const soon = (check) => vi.waitFor(check, { timeout: 20_000 });
const TASKS = '{ "tasks": [{ "command": "make" }] }\n';
/** Nothing tells when the guard has looked at a sandbox's processes, which it does at least once a second. */
const LOOKED_AT_MS = 2_500;

async function sandboxed(files = {}) {
  const rig = await pair({ files, mode: "sandbox", approver: "agent" });
  const asked = [];
  const talk = await rig.connect({ onApproval: (question) => (asked.push(question), true) });
  const at = (name) => join(rig.dir, name);
  const has = (name) => existsSync(at(name));
  const read = (name) => readFileSync(at(name), "utf8");
  const run = async (command) => (await talk.call("Exec", { command, ...TO_THE_END })).text;

  /** A command or a job that waits, busy or idle. Gives a function that has it run a last line. */
  let count = 0;
  async function start({ busy = true, detach = false, first = ":" } = {}) {
    const [go, up] = [`go${++count}`, `up${count}`];
    if (!busy) execFileSync("mkfifo", [at(go)]);
    const wait = busy ? `until [ -s ${go} ]; do sleep 0.01; done` : ":";
    const command = `${first}; touch ${up}; ${wait}; . ./${go}`;
    const how = detach ? { detach } : { runInBackground: true };
    const { data } = await talk.call("Exec", { command, yieldTimeMs: 0, ...how });
    await soon(() => expect(has(up)).toBe(true));
    return async (line) => {
      writeFiles(rig.dir, { [go]: `{ ${line}; } > ${up} 2>&1; echo alive >> ${up}` });
      await soon(() => expect(read(up)).toContain("alive"));
      if (!detach) await talk.call("WriteStdin", { sessionId: data.sessionId, ...TO_THE_END });
      else await soon(async () => expect((await rig.state.jobs.find(data.jobId)).ending).toBeDefined());
      return read(up);
    };
  }
  const offers = async () => (await rig.host.json("approvals", "list")).setAside;
  const offered = (count = 1) =>
    soon(async () => {
      const all = await offers();
      expect(all).toHaveLength(count);
      return all;
    });
  return { ...rig, talk, asked, at, has, read, run, start, offers, offered };
}

test("the owner's plain editor settings stay beside a busy command, and are protected from it", async () => {
  const { dir, start, read, run, offers } = await sandboxed();
  const finish = await start();
  const settings = '\uFEFF// mine\r\n{ "editor.tabSize": 2, "[go]": { "editor.insertSpaces": false }, }\r\n';
  writeFiles(dir, { ".vscode/settings.json": settings });
  expect(await run("true")).toBe("[Exit code 0.]");
  expect(await finish("echo > .vscode/settings.json")).toContain("Read-only");
  expect([read(".vscode/settings.json"), await offers()]).toEqual([settings, []]);
});

test.for([false, true])(
  "beside an idle sandbox (a job: %s), any file stays and a secret is hidden",
  async (detach) => {
    const { dir, start, read, offers } = await sandboxed();
    const finish = await start({ busy: false, detach });
    await sleep(LOOKED_AT_MS);
    writeFiles(dir, { ".vscode/tasks.json": TASKS, ".husky/pre-commit": "lint", ".env.local": "TOKEN=mine" });
    await sleep(LOOKED_AT_MS);
    const output = await finish("echo > .vscode/tasks.json; echo > .husky/pre-push; cat .env.local");
    expect(output).toMatch(/Read-only.*\n.*Read-only.*\n.*Permission denied/);
    expect([read(".vscode/tasks.json"), await offers()]).toEqual([TASKS, []]);
  },
);

test("what a command makes before it goes idle is set aside at once, and its own secret stays readable", async () => {
  const { start, has } = await sandboxed({ settings: '{ "editor.tabSize": 2 }' });
  const first = `mkdir -p .vscode a/.vscode; echo '{ "git.path": "./run" }' > .vscode/settings.json
    ln settings a/.vscode/settings.json; echo own > .env.local`;
  const finish = await start({ busy: false, first });
  for (const name of [".vscode/settings.json", "a/.vscode/settings.json"])
    await soon(() => expect([name, `${name}.set-aside`].map(has)).toEqual([false, true]));
  expect(await finish("cat .env.local")).toBe("own\nalive\n");
});

test("where nothing can tell, only the owner is told, and gets back what was shown, also from a job", async () => {
  const { dir, host, serving, start, has, read, run, offered, asked } = await sandboxed();
  const [command, job] = [await start(), await start({ detach: true })];
  asked.length = 0;
  const watcher = host.start(["approvals", "watch"]);
  writeFiles(dir, { ".vscode/tasks.json": TASKS });
  const [{ id, arguments: shown }] = await offered();
  expect([shown, has(".vscode/tasks.json")]).toEqual([{ ".vscode/tasks.json": TASKS }, false]);
  for (const terminal of [serving, watcher])
    await terminal.says(new RegExp(`Keep \\.vscode/tasks\\.json.* approvals allow ${id}`));
  expect(await host.ok("approvals", "list")).toContain(TASKS.trim());
  expect([(await host.json("approvals", "list")).approvals, asked]).toEqual([[], []]);

  await run("echo swapped > .vscode/tasks.json.set-aside");
  await host.ok("approvals", "allow", id);
  await soon(() => expect(read(".vscode/tasks.json")).toBe(TASKS));
  for (const finish of [command, job])
    expect(await finish("echo > .vscode/tasks.json")).toContain("Read-only");
  expect([read(".vscode/tasks.json"), read(".vscode/tasks.json.set-aside")]).toEqual([TASKS, "swapped\n"]);
});

test("a folder that was set aside is still offered after the lease and the host have ended", async () => {
  const { host, serving, talk, run, at, has, offered } = await sandboxed();
  await run("mkdir -p .husky/_; echo lint > .husky/pre-commit; chmod 755 .husky/pre-commit");
  await offered();
  await talk.call("RemoteToolHost.Disconnect", {});
  await serving.stop();
  await host.serve();
  await host.ok("approvals", "allow", (await offered())[0].id);
  await soon(() => expect([".husky/_", ".husky.set-aside"].map(has)).toEqual([true, false]));
  expect(statSync(at(".husky/pre-commit")).mode & 0o777).toBe(0o755);
  await offered(0);
});

test("many files at once make one offer, and the latest is offered whatever waits", async () => {
  const { host, run, offered, offers, read } = await sandboxed();
  await run("mkdir all; cd all; for n in $(seq 25); do mkdir $n; echo $n > $n/.mcp.json; done");
  const [{ id, summary, arguments: shown }] = await offered();
  expect([summary, Object.keys(shown).length]).toEqual([expect.stringContaining("and 24 more"), 25]);
  await host.ok("approvals", "allow", id);
  await soon(() => [1, 9, 25].forEach((n) => expect(read(`all/${n}/.mcp.json`)).toBe(`${n}\n`)));

  for (let n = 0; n < 11; n++) await run(`mkdir ${n}; touch ${n}/.exrc`);
  await soon(async () => expect((await offers()).at(-1).summary).toContain("10/.exrc"));
  await offered(10);
});

test("what is too large to show can be kept, unless a command has changed it", async () => {
  const { dir, host, serving, start, run, has, read, offered } = await sandboxed();
  const finish = await start();
  const large = "x".repeat(300_000);
  writeFiles(dir, { ".idea/workspace.xml": large, ".opencode/a/large": large });
  const offers = await offered(2);
  await run("echo planted > .opencode.set-aside/a/large");
  for (const { id } of offers) await host.ok("approvals", "allow", id);
  await serving.says(/\.opencode could not be put back \(it was changed/);
  await soon(() => expect(has(".idea/workspace.xml")).toBe(true));
  expect(await finish("echo > .idea/workspace.xml")).toContain("Read-only");
  expect([read(".idea/workspace.xml") === large, has(".opencode")]).toEqual([true, false]);
});

test("a file that has to make way for one that is kept is offered in its turn", async () => {
  const { dir, host, run, read, offered, offers } = await sandboxed();
  await run("echo old > .mcp.json");
  const [{ id }] = await offered();
  writeFiles(dir, { ".mcp.json": "new" });
  await host.ok("approvals", "allow", id);
  await soon(async () => expect(await offers()).toMatchObject([{ arguments: { ".mcp.json": "new" } }]));
  expect(read(".mcp.json")).toBe("old\n");
});

test("a new secret is hidden from an idle command once the busy one has ended", async () => {
  const { dir, start, run } = await sandboxed();
  const [idle, busy] = [await start({ busy: false }), await start()];
  await sleep(LOOKED_AT_MS);
  writeFiles(dir, { ".env.local": "TOKEN=mine" });
  await run("true");
  await busy(":");
  await sleep(LOOKED_AT_MS);
  expect(await idle("cat .env.local")).toContain("Permission denied");
});

test("a name that the owner has freed is not the command's to take", async () => {
  const { at, start, run, has } = await sandboxed({ ".mcp.json": "{}" });
  const finish = await start();
  rmSync(at(".mcp.json"));
  await run("true");
  await finish("echo planted > .mcp.json");
  expect(has(".mcp.json")).toBe(false);
});

test("what the owner's git settings come to name is protected in a running command", async (context) => {
  needs(context, "git");
  const { dir, start, run, has } = await sandboxed({ "tools/pager": "" });
  const git = (...args) => execFileSync("git", args, { cwd: dir });
  git("init", "-q");
  const finish = await start();
  git("config", "core.pager", "tools/pager");
  git("config", "core.hooksPath", "hooks");
  await run("true");
  expect(await finish("echo > tools/pager; mkdir hooks; touch hooks/pre-commit")).toContain("Read-only");
  expect(has("hooks")).toBe(false);
});

test.for([false, true])(
  "a sandbox goes on through approved writes, and is kept from them (a job: %s)",
  async (detach) => {
    const { dir, talk, start, read, offers } = await sandboxed({
      ".env": "A=1\nTOKEN=mine\n",
      draft: "moved",
    });
    const finish = await start({ detach });
    for (const [tool, input] of [
      ["WriteFile", { path: ".husky/pre-commit", content: "lint" }],
      ["WriteFile", { path: ".vscode/tasks.json", content: TASKS }],
      ["EditFile", { path: ".env", oldText: "A=1", newText: "A=2" }],
      ["MoveFiles", { moves: [{ from: "draft", to: ".exrc" }] }],
    ])
      expect(await talk.call(tool, input).then((result) => result.error)).toBeUndefined();
    const output = await finish("echo > .husky/pre-push; echo > .vscode/tasks.json; echo > .exrc; cat .env");
    expect(output).toMatch(/^(.*Read-only.*\n){3}.*Permission denied/);
    expect([".husky/pre-commit", ".vscode/tasks.json", ".exrc", ".env"].map(read)).toEqual([
      "lint",
      TASKS,
      "moved",
      "A=2\nTOKEN=mine\n",
    ]);
    expect([readdirSync(dir).filter((name) => name.includes("set-aside")), await offers()]).toEqual([[], []]);
  },
);

test("an approved edit of a secret shows a command neither the file nor its draft", async () => {
  const { talk, start, read } = await sandboxed({ ".env": "A=0\nTOKEN=mine\n", seen: "" });
  const reader = "for f in .tool-host-*.tmp .env; do while read l; do echo $l; done < $f; done";
  await start({ first: `(while :; do ${reader}; done >> seen 2>&- &)` });
  await talk.call("EditFile", { path: ".env", oldText: "A=0", newText: "A=1" });
  expect([read(".env"), read("seen")]).toEqual(["A=1\nTOKEN=mine\n", ""]);
});

test("a new secret that runs with a tool is reported, and is set aside once git no longer vouches for it", async (context) => {
  needs(context, "git");
  const { dir, run, has } = await sandboxed();
  execFileSync("git", ["init", "-q"], { cwd: dir });
  expect(await run("mkdir lib; echo > lib/.npmrc")).toContain("stay as they are: lib/.npmrc");
  await run("touch .git/index.lock; echo > .npmrc; sleep 1; rm .git/index.lock");
  expect([".npmrc", ".npmrc.set-aside-secret"].map(has)).toEqual([false, true]);
});

test("a command cannot take the name of a job's file at the moment when that is set aside", async (context) => {
  needs(context, "git");
  const { dir, start, has } = await sandboxed();
  execFileSync("git", ["init", "-q"], { cwd: dir });
  // The lock keeps the file in place until the command has started with it.
  const job = await start({ detach: true, first: "touch .git/index.lock .mcp.json" });
  const retake = "while [ -e .mcp.json ]; do :; done; echo planted > .mcp.json; touch retaken";
  const command = await start({ first: `(${retake}) & :` });
  await job(":");
  await soon(() => expect(has("retaken")).toBe(true));
  await command(":");
  expect(has(".mcp.json")).toBe(false);
});

test("plain settings whose folder keeps moving are not taken for covered", async () => {
  const flip = `const fs = require("fs");
    const attempt = (step) => { try { step(); } catch {} };
    const all = Array.from({ length: 20 }, (_, n) => [n + "/a", n + "/.vscode"]);
    for (const [a] of all) fs.mkdirSync(a, { recursive: true }), fs.writeFileSync(a + "/settings.json", "{}");
    for (const until = Date.now() + 4000; Date.now() < until; )
      for (const way of [all, all.map((each) => each.toReversed())])
        for (const [from, to] of way) attempt(() => fs.renameSync(from, to));
    for (const [a, to] of all) attempt(() => (fs.writeFileSync(a + "/settings.json", '{ "git.path": "./run" }'), fs.renameSync(a, to)));`;
  const { run } = await sandboxed({ "flip.cjs": flip });
  expect(await run("node flip.cjs")).toMatch(/Exit code 0|A sandbox was ended/);
  expect(await run("cat */.vscode/settings.json")).not.toContain("git.path");
});

test("the owner's git work beside a busy command sets aside only what is new, and one answer keeps it", async (context) => {
  needs(context, "git");
  const { dir, host, start, offered, offers } = await sandboxed({
    ".vscode/tasks.json": TASKS,
    ".husky/pre-commit": "lint\n",
    ".claude/settings.json": "{}",
  });
  const owner = (line) =>
    execFileSync("sh", ["-ec", `git() { command git -c user.name=a -c user.email=a@b "$@"; }; ${line}`], {
      cwd: dir,
      encoding: "utf8",
    });
  owner(`git init -qb main; git add -A; git commit -qm first; git checkout -qb other
    echo test > .husky/pre-commit; echo {} > .vscode/tasks.json; git commit -qam changed; git checkout -qb more
    for name in .mcp.json .envrc .exrc .vscode/launch.json; do echo {} > $name; done
    git add -A; git commit -qm more; git checkout -q main`);
  const finish = await start();
  owner(`git checkout -q other; echo x > .vscode/tasks.json; git stash -q; git clone -q . copy
    git config core.hooksPath .husky/_; mkdir .husky/_; echo '*' > .husky/_/.gitignore`);
  await sleep(LOOKED_AT_MS);
  expect([owner("git status -suno; git -C copy status -s"), await offers()]).toEqual(["", []]);

  owner("git merge -q more");
  await host.ok("approvals", "allow", (await offered())[0].id);
  await soon(() => expect(owner("git status -suno")).toBe(""));
  expect(await finish("echo > .vscode/launch.json")).toContain("Read-only");
  expect(owner("git status -suno; find . -name '*set-aside*'")).toBe("");
});
