import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs, { readdirSync, readFileSync, utimesSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { createServer } from "node:net";
import { join, relative } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { beforeEach, expect, test, vi } from "vitest";
import { lacks, needs } from "../../../../test/rig/programs.ts";
import { afterTest, scratch, writeFiles } from "../../../../test/rig/scratch.ts";
import { watchFolder } from "../disk/watcher.ts";
import { Protection } from "./protection.ts";

beforeEach((context) => {
  if (process.platform !== "linux") lacks(context, "Linux");
  needs(context, "git");
  vi.stubEnv("HOME", scratch());
  vi.stubEnv("XDG_CONFIG_HOME", undefined);
  // Every change is long ago, so that nothing is read again only for being recent.
  const now = Date.now;
  vi.spyOn(Date, "now").mockImplementation(() => now() + 60_000);
  afterTest(() => (vi.useRealTimers(), vi.unstubAllEnvs(), vi.restoreAllMocks(), syncBuiltinESMExports()));
});

async function watched(files = {}) {
  const root = join(scratch(), "above/app");
  writeFiles(root, { ".env": "", "src/a/b/c.ts": "", ...files });
  const policy = {
    mode: "sandbox",
    rules: [],
    effectKinds: new Map(),
    now: 0,
    root,
    stateFolder: scratch(),
    spillFolder: scratch(),
  };
  const sh = (line) => execFileSync("sh", ["-c", line], { cwd: root, stdio: "pipe" });
  sh("git init -q");
  const protection = new Protection(policy);
  afterTest(() => protection.release());
  const found = async () => {
    const [kept, fresh] = [await protection.scan(), new Protection({ ...policy })];
    expect(kept).toEqual(await fresh.scan().finally(() => fresh.release()));
    return kept.filter((each) => each.hidden || each.locked).map(({ path }) => relative(root, path));
  };
  await found();
  return { root, sh, protection, found };
}

const watches = () =>
  readdirSync("/proc/self/fdinfo").flatMap((fd) =>
    fs.existsSync(`/proc/self/fdinfo/${fd}`)
      ? (readFileSync(`/proc/self/fdinfo/${fd}`, "utf8").match(/^inotify/gm) ?? [])
      : [],
  ).length;

test("a scan reads no folder that has not changed, and gives the same array while the same is guarded", async () => {
  const { root, sh, protection } = await watched({ "lib/d.ts": "" });
  const first = await protection.scan();
  const spies = ["lstatSync", "readdirSync"].map((name) => vi.spyOn(fs, name));
  syncBuiltinESMExports();
  sh("echo > lib/d.ts");
  expect(await protection.scan()).toBe(first);
  const read = spies.flatMap((spy) => spy.mock.calls.map(([path]) => relative(root, `${path}`)));
  expect(read.filter((path) => /^(src|lib)/.test(path))).toEqual(["lib/d.ts"]);
  sh("echo > new; mv new .env");
  expect(await protection.scan()).not.toBe(first);
});

test.for([
  ["mkdir -p n/e/w; touch n/e/w/.envrc", "n/e/w/.envrc"],
  ["touch src/a/b/.env; mv src lib", "lib/a/b/.env"],
  ["mv src old; mkdir -p src/a/b; touch src/a/b/.env", "src/a/b/.env"],
  ["rm -r src; mkdir -p src/a/b|touch src/a/b/.env", "src/a/b/.env"],
  ["mv src lib|touch lib/a/b/.env", "lib/a/b/.env"],
  ["chmod 0 src/a|chmod 700 src/a|touch src/a/b/.env", "src/a/b/.env"],
  ["mkdir é|touch é/.env", "é/.env"],
  ["cd ../..; mv above old; mkdir -p above/app/src|touch src/.env", "src/.env"],
  ["cd src; touch config; mkdir objects refs|touch src/HEAD", "src/config"],
  ["touch run.sh|git config core.pager ./run.sh", "run.sh"],
  ["touch run.sh|git config --global core.pager ./run.sh", "run.sh"],
  ["touch run.sh; git config include.path ~/more|git config -f ~/more core.pager ./run.sh", "run.sh"],
  ["touch gradlew; git add gradlew|git rm -q --cached gradlew", "gradlew"],
  [
    "git init -q node_modules/a; git -C node_modules/a -c user.name=a -c user.email=a@b commit -qm a --allow-empty|git add node_modules/a|touch node_modules/a/.envrc",
    "node_modules/a/.envrc",
  ],
  ["mkdir .env.d; mv .env.d src/.env|touch src/.env/pyvenv.cfg|touch src/.env/id_rsa", "src/.env/id_rsa"],
])("after %s, it finds what a first scan would", async ([steps, path]) => {
  const { sh, found } = await watched();
  let paths;
  for (const step of steps.split("|")) paths = (sh(step), await found());
  expect(paths).toContain(path);
});

function fillQueue(folder) {
  writeFiles(folder, { a: "", b: "" });
  const room = Number(readFileSync("/proc/sys/fs/inotify/max_queued_events", "utf8"));
  for (let count = 0; count <= room; count++) utimesSync(join(folder, count % 2 ? "a" : "b"), 1, 1);
}

test("a file is found although its event was lost in a flood", async () => {
  const { root, found } = await watched();
  fillQueue(root);
  writeFiles(root, { "src/a/.envrc": "" });
  expect(await found()).toContain("src/a/.envrc");
});

test("a flood in a folder whose watch is ending hides no file", async () => {
  const [{ root, found }, other] = [await watched(), scratch()];
  for (let turn = 0; turn < 10; turn++) await nextTurn();
  const stop = watchFolder(other, () => {});
  const flood = nextTurn().then(() => (fillQueue(other), writeFiles(root, { "src/a/.envrc": "" })));
  stop();
  await flood;
  expect(await found()).toContain("src/a/.envrc");
});

test("a link is found although a folder above it was away while it was looked at", async () => {
  const { root, sh, protection, found } = await watched();
  sh("ln -s c.ts src/a/b/.mcp.json; mv src lib");
  await found();
  const { lstatSync } = fs;
  vi.spyOn(fs, "lstatSync").mockImplementation((path, options) =>
    path === join(root, "lib/a/b/.mcp.json") ? undefined : lstatSync(path, options),
  );
  syncBuiltinESMExports();
  await protection.scan();
  fs.lstatSync.mockRestore();
  syncBuiltinESMExports();
  sh("mv lib away; mv away lib");
  expect(await found()).toContain("lib/a/b/.mcp.json");
});

test.for([
  ["no watch is left", "watch", () => fs.readFileSync(-1)],
  ["the disk is served by a program", "statfsSync", () => ({ type: 0x65735546 })],
])("where %s, it scans", async ([, name, instead]) => {
  vi.spyOn(fs, name).mockImplementation(instead);
  syncBuiltinESMExports();
  const { sh, found, protection } = await watched();
  expect(protection.isWatching).toBe(false);
  expect(await protection.scan()).toBe(await protection.scan());
  sh("touch src/a/.envrc");
  expect(await found()).toContain("src/a/.envrc");
});

test("a socket is hidden while it is served", async () => {
  const { root, sh, found } = await watched();
  const server = createServer().listen(join(root, "served.sock"));
  await once(server, "listening");
  expect(await found()).toContain("served.sock");
  sh("ln served.sock kept");
  await once(server.close(), "close");
  sh("mv kept served.sock");
  expect(await found()).not.toContain("served.sock");
});

test("an idle process lets go of its watches, and misses nothing meanwhile", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const { sh, found } = await watched();
  expect(watches()).toBeGreaterThan(0);
  vi.runAllTimers();
  vi.useRealTimers();
  await expect.poll(watches).toBe(0);
  sh("touch src/a/.envrc");
  expect(await found()).toContain("src/a/.envrc");
});
