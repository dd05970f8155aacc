import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { codeOf, pair, sharedByFile } from "../../rig/pair.ts";
import { readTree, scratch, writeFiles } from "../../rig/scratch.ts";

const { defer, cleanUp } = sharedByFile();
let box, talk;

beforeAll(async () => {
  box = await pair({ mode: "full", files: { "a.txt": "remote" }, defer });
  talk = await box.connect();
  writeFiles(talk.localDir, { "a.txt": "local" });
});
afterAll(cleanUp);

const hook = (callbacks) => onTestFinished(talk.agent.registerHook(callbacks));

async function configure(settings) {
  for (const [key, value] of Object.entries(settings)) {
    await box.inviter.state.config.set(key, value);
    onTestFinished(async () => void (await box.inviter.state.config.unset(key)));
  }
}

test("a callback sees each call once, with where it runs, and cannot alter it", async () => {
  const seen = [];
  hook({
    before(call) {
      seen.push(`before ${call.tool} ${call.place} ${call.target}`);
      call.input.path = "other.txt";
    },
    after: (call, result) => (seen.push(`after ${call.input.path} ${codeOf(result)}`), { note: "Seen." }),
  });
  const read = await talk.call("ReadFile", { path: "a.txt", target: "bo" });
  expect([read.data.content, read.text.endsWith("\n\nSeen.")]).toEqual(["remote", true]);
  await talk.call("ReadFile", { path: "none", target: "local" });
  await talk.call("RemoteToolHost_Transfer", { direction: "upload", localPath: "a.txt", remotePath: "b" });
  expect(seen).toEqual([
    `before ReadFile box/app ${box.target}`,
    "after a.txt ok",
    "before ReadFile local local",
    "after none FileNotFound",
    `before RemoteToolHost.Transfer box/app ${box.target}`,
    "after undefined ok",
  ]);
});

test.each([
  ["a reason", () => ({ block: "Not now." }), "Not now."],
  ["a bare true", () => ({ block: true }), "no reason"],
  ["a failure", () => Promise.reject(new Error("broken")), "broken"],
])("%s blocks the call", async (_, before, said) => {
  hook({ name: "guard", before });
  expect((await talk.call("WriteFile", { path: "blocked", content: "" })).error).toMatchObject({
    code: "PolicyDenied",
    message: expect.stringContaining(said),
    detail: { hook: "guard", ran: false },
  });
  expect(existsSync(join(box.dir, "blocked"))).toBe(false);
});

test("a withheld result shows nothing of itself, and says that the call ran", async () => {
  hook({ after: () => ({ block: "It holds a secret." }) });
  const result = await talk.call("ReadFile", { path: "a.txt" });
  expect(result.error.detail.ran).toBe(true);
  expect(JSON.stringify(result)).not.toContain("remote");
});

test("a call made beside a Connect waits for its hooks, and never runs locally", async () => {
  let verdict = {};
  const before = ({ tool }) =>
    tool.endsWith("Connect") ? new Promise((resolve) => setImmediate(resolve, verdict)) : undefined;
  hook({ before });
  const both = (fresh) =>
    Promise.all([
      fresh.call("RemoteToolHost.Connect", { hostId: "box" }),
      fresh.call("ReadFile", { path: "a.txt" }),
    ]);
  expect((await both(talk.agent.conversation()))[1].data.content).toBe("remote");
  verdict = { block: "No." };
  expect((await both(talk.agent.conversation())).map(codeOf)).toEqual(["PolicyDenied", "NotConnected"]);
});

test("a call can be cancelled while a hook hangs", async () => {
  const stop = new AbortController();
  hook({ before: () => new Promise(() => stop.abort()) });
  expect(codeOf(await talk.call("ReadFile", { path: "a.txt" }, { signal: stop.signal }))).toBe("Cancelled");
});

test("configured commands read the call, add a note and block, also for exec", async () => {
  const dir = scratch();
  await configure({
    "hook.before.guard": `if grep -q '"command":"touch'; then echo "No $TOOL_HOST_TOOL on $TOOL_HOST_PLACE" >&2; exit 3; fi`,
    "hook.after.log": `cat >> ${dir}/log; echo Logged.`,
  });
  expect((await talk.call("ReadFile", { path: "a.txt" })).text).toMatch(/remote.*\n\nLogged\.$/s);
  const { status, stderr } = await box.agent.run(["exec", "box", "--", "touch", "made"]);
  expect([status, stderr]).toEqual([255, expect.stringContaining("No Exec on box/app")]);
  expect(readTree(box.dir)).not.toHaveProperty("made");
  expect(JSON.parse(readFileSync(join(dir, "log"), "utf8"))).toMatchObject({
    event: "after",
    input: { path: "a.txt" },
    workspace: talk.localDir,
    result: { ok: true, target: box.target },
  });
});

test("a command that hangs or is missing blocks", async () => {
  await configure({ "hook.before.guard": "no-such-guard" });
  expect((await talk.call("ReadFile", { path: "a.txt" })).error.message).toContain("not found");
  await configure({ "hook.before.guard": "sleep 60", hookTimeoutSeconds: "0.1" });
  expect((await talk.call("ReadFile", { path: "a.txt" })).error.message).toContain("within 0.1 s");
});
