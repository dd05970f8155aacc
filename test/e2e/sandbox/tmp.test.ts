import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { readAudit, setMode, setRule, unsetRule } from "@tool-host/host";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { TO_THE_END } from "../../rig/commands.ts";
import { Machine } from "../../rig/machine.ts";
import { codeOf, pair, sharedByFile } from "../../rig/pair.ts";
import { find, needs } from "../../rig/programs.ts";
import { afterTest, readTree, scratch, writeFiles } from "../../rig/scratch.ts";

const { defer, cleanUp } = sharedByFile();
afterAll(cleanUp);

let rig, talk, real;

beforeAll(async () => {
  if (!find("bwrap")) return;
  const [dir, host] = [scratch({ ".env": "TOKEN=1\n" }, defer), new Machine(defer)];
  real = scratch({ "notes.txt": "the owner's\n" }, defer);
  writeFiles(host.env.HOME, { "diary.txt": "dear diary\n" });
  rig = await pair({ host, dir, mode: "sandbox", defer });
  await host.serve();
});

beforeEach(async (context) => {
  needs(context, "bwrap");
  talk = await rig.connect();
  afterTest(() => talk.agent.close());
});

async function ok(name, input) {
  const result = await talk.call(name, input);
  expect(result.error).toBeUndefined();
  expect(JSON.stringify(result)).not.toContain(rig.host.home);
  return result;
}
const run = async (command, more = {}) => (await ok("Exec", { command, ...TO_THE_END, ...more })).data.output;
const read = async (path) => (await ok("ReadFile", { path })).text;
const failure = async (name, input) => codeOf(await talk.call(name, input));
const declined = async (name, input) => {
  const [result, asked] = await Promise.all([talk.call(name, input), rig.answer(false)]);
  expect(codeOf(result)).toBe("ApprovalDeclined");
  return asked;
};

test("what a command writes, every file tool finds, under the same path and with no question", async () => {
  await run(
    "echo hi > /tmp/t; mkdir -p /tmp/d/e; echo SECRET=2 > /tmp/d/.env; ln -s /tmp/t /tmp/d/link; ln -s /tmp/t here",
  );
  for (const path of ["/tmp/t", "/tmp/d/link", "here"]) expect(await read(path)).toMatch(/^1\thi\n/);
  expect(await read("/tmp/d/.env")).toContain("SECRET=2");
  expect(await read("/tmp/d")).toMatch(/\.env.*e\/.*link/s);
  expect((await ok("FindFiles", { pattern: "/tmp/d/*" })).data.paths).toEqual(["/tmp/d/.env"]);
  expect((await ok("GrepFiles", { pattern: "SECRET", path: "/tmp" })).text).toMatch(/^\/tmp\/d\/\.env:1:/);
  expect((await talk.call("ReadFile", { path: "/tmp/d/.enw" })).error.message).toBe(
    "box/app: /tmp/d/.enw does not exist. Did you mean /tmp/d/.env?",
  );
  await ok("EditFile", { path: "/tmp/t", oldText: "hi", newText: "ho" });
  expect((await ok("MoveFiles", { moves: [{ from: "/tmp/t", to: "/tmp/d/e/u" }] })).text).toContain(
    "/tmp/t to /tmp/d/e/u",
  );
  expect(await run("pwd; cat u", { workingDir: "/tmp/d/e" })).toBe("/tmp/d/e\nho\n");
  await ok("DeleteFiles", { paths: ["/tmp/d", "here"], recursive: true });
  expect(await run("ls /tmp/d /tmp/t 2>/dev/null")).toBe("");
  const calls = (await readAudit(rig.state.audit)).filter(({ event }) => event === "call");
  expect(new Set(calls.map(({ decision }) => decision))).toEqual(new Set(["allow"]));
});

test("a file tool or a transfer may come before the first command, and it all ends with the lease", async () => {
  const leases = () => readdirSync(rig.state.leasesFolder);
  await expect.poll(leases).toEqual([]);
  writeFiles(talk.localDir, { "data/a": "sent\n" });
  await ok("WriteFile", { path: "/tmp/run.sh", content: "cat /tmp/data/a | tee /tmp/out; ls -d ~/.npm/\n" });
  await ok("RemoteToolHost.Transfer", { direction: "upload", localPath: "data", remotePath: "/tmp/data" });
  expect(await run("sh /tmp/run.sh")).toMatch(/^sent\n\S+\.npm\/\n$/);
  await ok("RemoteToolHost.Transfer", { direction: "download", remotePath: "/tmp/out", localPath: "out" });
  expect(readTree(talk.localDir)).toMatchObject({ out: "sent\n" });

  const other = await rig.connect();
  expect(codeOf(await other.call("ReadFile", { path: "/tmp/out" }))).toBe("FileNotFound");
  const outs = leases().map((name) => join(rig.state.leasesFolder, name, "sandbox/out"));
  expect(codeOf(await other.call("ReadFile", { path: outs.find(existsSync) }))).toBe("PolicyDenied");
  await Promise.all([talk.agent.close(), other.agent.close()]);
  await expect.poll(leases).toEqual([]);
});

test("the real /tmp is out of sight, but for what the sandbox shows and for an unsandboxed command", async () => {
  const notes = join(real, "notes.txt");
  expect(await failure("ReadFile", { path: notes })).toBe("FileNotFound");
  await ok("WriteFile", { path: notes, content: "the agent's\n" });
  expect([await run(`cat ${notes}`), readFileSync(notes, "utf8")]).toEqual([
    "the agent's\n",
    "the owner's\n",
  ]);
  const [outside] = await Promise.all([
    run("cat notes.txt", { workingDir: real, unsandboxed: true }),
    rig.answer(true),
  ]);
  expect(outside).toBe("the owner's\n");
  await ok("WriteFile", { path: join(rig.dir, "own"), content: "own\n" });
  expect(readFileSync(join(rig.dir, "own"), "utf8")).toBe("own\n");

  await rig.state.config.set("sandbox.read", real);
  afterTest(() => rig.state.config.unset("sandbox.read"));
  expect(await run(`cat ${notes}`)).toBe("the owner's\n");
  expect((await Promise.all([read(notes), rig.answer(true)]))[0]).toContain("the owner's");
});

test("a link there leads where it does for a command, and that place is judged as ever", async () => {
  const { env, home } = rig.host;
  await run(
    `cd /tmp; ln -s ${env.HOME} home; ln -s ${home} state; ln -s .. up; ln -s ${real} real; ln -s ${rig.dir}/.env env`,
  );
  expect((await declined("ReadFile", { path: "/tmp/home/diary.txt" })).summary).toContain(
    "/tmp/home/diary.txt",
  );
  await declined("WriteFile", { path: "/tmp/home/new", content: "" });
  await declined("ReadFile", { path: "/tmp/env" });
  await declined("MoveFiles", { moves: [{ from: ".env", to: "/tmp/plain" }] });
  expect(JSON.stringify(await declined("ReadFile", { path: "/tmp/up/network.json" }))).toContain(
    "leads to /network.json",
  );
  expect(await failure("ReadFile", { path: "/tmp/state/host/pairings.json" })).toBe("PolicyDenied");
  expect(await failure("ReadFile", { path: "/tmp/real/notes.txt" })).toBe("FileNotFound");
  expect((await ok("GrepFiles", { pattern: "diary|TOKEN|owner's", path: "/tmp" })).data.matches).toEqual([]);

  expect(await failure("DeleteFiles", { paths: ["/tmp"], recursive: true })).toBe("InvalidInput");
  expect(await failure("MoveFiles", { moves: [{ from: "/tmp/up/tmp", to: "gone" }] })).toBe("InvalidInput");
  await ok("DeleteFiles", { paths: ["/tmp/home"], recursive: true });
  expect(existsSync(join(env.HOME, "diary.txt"))).toBe(true);
});

test("a link that a file tool puts there before the first command leads the sandbox's own setup nowhere", async () => {
  const target = join(rig.host.env.HOME, "empty");
  mkdirSync(target);
  symlinkSync(target, join(rig.dir, "link"));
  await ok("DeleteFiles", { paths: ["/tmp/.home"], recursive: true });
  await ok("MoveFiles", { moves: [{ from: "link", to: "/tmp/.home" }] });
  expect([await run("readlink /tmp/.home | wc -l"), readdirSync(target)]).toEqual(["1\n", []]);
});

test("a folder that is swapped for a link while a question waits leads nowhere", async () => {
  const rule = { kind: "path", match: "/tmp/d/**" };
  await setRule(rig.state, { ...rule, decision: "needs-approval" });
  afterTest(() => unsetRule(rig.state, rule));
  await run("mkdir /tmp/d; echo mine > /tmp/d/diary.txt");
  const writing = talk.call("WriteFile", { path: "/tmp/d/diary.txt", content: "lost\n" });
  await rig.waiting();
  await run(`mv /tmp/d /tmp/e; ln -s ${rig.host.env.HOME} /tmp/d`);
  await rig.answer(true);
  expect(codeOf(await writing)).toBe("LinkRefused");
  expect(readFileSync(join(rig.host.env.HOME, "diary.txt"), "utf8")).toBe("dear diary\n");
});

test("undo knows nothing of /tmp, but brings back what was moved there", async () => {
  const large = Buffer.alloc(17 * 2 ** 20, "x");
  const own = await pair({ mode: "sandbox", files: { "docs/large": large } });
  talk = await own.connect();
  await ok("WriteFile", { path: "/tmp/new/draft", content: "draft\n" });
  const moves = [
    { from: "docs", to: "/tmp/old/docs" },
    { from: "/tmp/new/draft", to: "final/text" },
  ];
  await ok("MoveFiles", { moves });
  await talk.agent.close();
  await expect.poll(() => readdirSync(own.state.leasesFolder)).toEqual([]);
  expect(await own.host.ok("undo", "--yes")).not.toMatch(/sandbox|draft/);
  expect(readdirSync(own.dir)).toEqual(["docs"]);
  expect(readFileSync(join(own.dir, "docs/large")).equals(large)).toBe(true);
});

test("a job, a typed push and other modes have no part in the lease's /tmp", async () => {
  await run("mkdir /tmp/d");
  const { error } = await talk.call("Exec", { command: "true", workingDir: "/tmp/d", detach: true });
  expect(error).toMatchObject({ code: "InvalidInput", message: expect.stringContaining("of its own") });

  // Its lease ends with it, so what it put into a folder of that lease would be lost.
  const file = join(scratch({ pushed: "kept\n" }), "pushed");
  await Promise.all([rig.agent.ok("push", file, `box:${real}/pushed`), rig.answer(true)]);
  expect(readTree(real)).toMatchObject({ pushed: "kept\n" });

  await setMode(rig.state, undefined, "full");
  afterTest(() => setMode(rig.state, undefined, "sandbox"));
  expect(await read(join(real, "notes.txt"))).toContain("the owner's");
});
