import { execFileSync } from "node:child_process";
import { lstatSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Machine } from "../../rig/machine.ts";
import { needs } from "../../rig/programs.ts";
import { scratch } from "../../rig/scratch.ts";

/** Starts the demo with a temporary folder of its own, by which all that it leaves can be found. */
function startDemo(context, args = [], env = {}) {
  const ps = needs(context, "ps");
  const tmp = scratch();
  const machine = new Machine(undefined, { TMPDIR: tmp, ...env });
  const demo = machine.start(["demo", ...args]);
  // Every process that it starts has that folder in its environment.
  const processes = () =>
    execFileSync(ps, ["axeww", "-o", "pid=,command="], { encoding: "utf8", maxBuffer: Infinity })
      .split("\n")
      .filter((line) => line.includes(tmp));
  const leftovers = () => [
    ...readdirSync(tmp),
    ...readdirSync(machine.root, { recursive: true }).filter((name) => name !== "user"),
    ...processes(),
  ];
  return Object.assign(demo, { tmp, processes, leftovers });
}

const fingerprint = (dir) =>
  [".", ...readdirSync(dir)].map((name) => {
    const stats = lstatSync(join(dir, name), { throwIfNoEntry: false });
    return [name, stats?.mtimeMs, stats?.ctimeMs, stats?.size];
  });

test("fixes the sample's test, whatever the proxy and credential settings", async (context) => {
  // A proxy of this kind is refused before anything is dialled.
  const proxy = "socks5://127.0.0.1";
  const env = { HTTP_PROXY: proxy, all_proxy: proxy, TOOL_HOST_CREDENTIALS: "keyring" };
  const demo = startDemo(context, [], env);
  expect([await demo.exited, demo.stderr]).toEqual([0, ""]);
  expect(demo.stdout.replace(/\s+/g, " ")).toMatch(
    /no model.*approvals allow.*FAIL three teas.*GrepFiles.*EditFile.*pass three teas.*ApprovalDeclined.*intact/,
  );
  expect(demo.stdout).not.toMatch(/not-a-real-key|#[\w-]{43}/);
  expect(demo.leftovers()).toEqual([]);
});

test("reads an odd folder, changes nothing, and shows its text as text", async (context) => {
  const name = "-it's $(odd)\x1b[2J é";
  const dir = join(
    scratch({ [`${name}/~`]: "some words \x1b[2J\n", [`${name}/.env`]: "TOKEN=hush\n" }),
    name,
  );
  symlinkSync("loop", join(dir, "loop"));
  symlinkSync(join(scratch({ far: "hush\n" }), "far"), join(dir, "README.md"));
  writeFileSync(join(dir, "blob"), Buffer.from([0, 1, 2, 255]));
  execFileSync(needs(context, "mkfifo"), [join(dir, "fifo")]);
  const before = fingerprint(dir);
  const demo = startDemo(context, ["--workspace", dir]);
  expect([await demo.exited, demo.stderr]).toEqual([0, ""]);
  expect(demo.stdout).toMatch(/approvals allow.*some words.*PolicyDenied/s);
  for (const hidden of ["\x1b", "hush"]) expect(demo.stdout).not.toContain(hidden);
  expect(fingerprint(dir)).toEqual(before);
  expect(demo.leftovers()).toEqual([]);
});

test("works on an empty folder, and keeps its state out of it though it is the temporary folder", async (context) => {
  const dir = scratch();
  const before = fingerprint(dir);
  const demo = startDemo(context, ["--workspace", dir], { TMPDIR: dir });
  expect([await demo.exited, demo.stderr]).toEqual([0, ""]);
  expect(fingerprint(dir)).toEqual(before);
});

test("names a folder that is not there, before it starts anything", async (context) => {
  const demo = startDemo(context, ["--workspace", "nowhere"]);
  expect([await demo.exited, demo.stdout]).toEqual([1, ""]);
  expect(demo.stderr).toMatch(/nowhere does not exist.*FileNotFound/);
  expect(demo.leftovers()).toEqual([]);
});

test("cleans up after Ctrl-C, also when that arrives twice", async (context) => {
  const demo = startDemo(context);
  await demo.says(/Online for/);
  expect(demo.processes().join("\n")).toMatch(/cli\.js serve/);
  demo.child.kill("SIGINT");
  demo.child.kill("SIGHUP");
  expect(await demo.exited).toBe(1);
  expect(demo.stderr).toContain("[Cancelled]");
  expect(demo.leftovers()).toEqual([]);
});

test("stops quietly and cleans up when its reader leaves", async (context) => {
  const demo = startDemo(context);
  await demo.says(/The hub listens/);
  demo.child.stdout.destroy();
  expect([await demo.exited, demo.stderr]).toEqual([0, ""]);
  expect(demo.leftovers()).toEqual([]);
});

test("fails on a surprise, and cleans up", async (context) => {
  const demo = startDemo(context);
  await demo.says(/no\s+model/);
  writeFileSync(join(demo.tmp, readdirSync(demo.tmp)[0], "shop/cart.test.mjs"), "// This passes.\n");
  expect(await demo.exited).toBe(1);
  expect(demo.stderr).toContain("it expected the test to fail");
  expect(demo.leftovers()).toEqual([]);
});

test("its hub and host end even when it is killed", async (context) => {
  const demo = startDemo(context);
  await demo.says(/Online for/);
  await demo.stop("SIGKILL");
  await expect.poll(demo.processes, { interval: 200 }).toEqual([]);
});
