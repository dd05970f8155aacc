import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadLoop } from "@tool-host/agent";
import { describe, expect, test } from "vitest";
import { KINDS } from "../../rig/model-formats.ts";
import { scriptedLoop } from "../../rig/model-server.ts";
import { readTree } from "../../rig/scratch.ts";

const DONE = { text: "Done." };
const AT_ONCE = { "retry-after": "0" };
const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);

const write = (path, id?) => ["WriteFile", { path, content: "x" }, id];
const read = (path) => ({ calls: [["ReadFile", { path }]] });
const rolesIn = ({ items }, role) => items.filter((item) => item.role === role);

/** Registers a tool, and gives the list of its calls. */
function counted(agent, more = {}) {
  const calls = [];
  agent.registerTool({
    name: "Count",
    description: "Counts.",
    run: (input) => `${calls.push(input)}`,
    ...more,
  });
  return calls;
}

describe.each(KINDS)("%s", (kind) => {
  test("a stream that stops in good order, before its last event, runs nothing", async () => {
    const script = [{ calls: [write("early")], cut: "end" }, { calls: [write("late")] }, DONE];
    const { ask, dir } = await scriptedLoop(kind, script);
    expect((await ask()).steps.map(({ retries }) => retries)).toEqual([1, 0]);
    expect(readTree(dir)).toEqual({ late: "x" });
  });

  test("a call at the output limit does not run, and a made-up name spoils nothing", async () => {
    const script = [{ calls: [["no.such tool"], write("whole"), write("half")], atLimit: true }, DONE];
    const { ask, dir, requests } = await scriptedLoop(kind, script);
    expect((await ask()).text).toBe("Done.");
    expect(readTree(dir)).toEqual({ whole: "x" });
    expect(requests[1].results.join()).toMatch(/^ToolNotFound.*LimitExceeded/s);
  });

  test("a call that is sent twice runs once, and an id that is used again is another call", async () => {
    const count = (n) => ["Count", { n }, "call_0"];
    const { ask, agent } = await scriptedLoop(kind, [
      { calls: [count(1), count(1)] },
      { calls: [count(2)] },
      DONE,
    ]);
    const calls = counted(agent);
    expect((await ask()).text).toBe("Done.");
    expect(calls).toEqual([{ n: 1 }, { n: 2 }]);
  });

  test("reasoning goes back, and so does an image unless the model refuses it", async () => {
    const refusal = { status: 400, error: "This model does not support image input" };
    const script = [{ thought: "signed", ...read("a.png") }, refusal, DONE];
    const { ask, requests } = await scriptedLoop(kind, script, { files: { "a.png": PNG } });
    expect((await ask()).text).toBe("Done.");
    expect(rolesIn(requests[1], "thought")).toMatchObject([{ proof: "signed" }]);
    expect(requests.map((request) => rolesIn(request, "image").length)).toEqual([0, 1, 0]);
  });

  test.each([
    [{ status: 401 }, "AuthenticationFailed", 1],
    [{ status: 429, error: "You exceeded your current quota" }, "LimitExceeded", 1],
    [{ status: 429, headers: { "retry-after": "3600" } }, "LimitExceeded", 1],
    [{ status: 429, headers: AT_ONCE }, "LimitExceeded", 3],
    [{ status: 529, headers: AT_ONCE }, "ModelFailed", 3],
    [{ status: 307, headers: { location: "/v1/models" } }, "ModelFailed", 1],
    [{ text: "Half a", atLimit: true }, "LimitExceeded", 1],
  ])("%j gives %s after %i requests", async (reply, code, count) => {
    const { ask, requests } = await scriptedLoop(kind, Array(5).fill(reply), {
      config: { modelRetries: "2" },
    });
    expect([(await ask()).error.code, requests.length]).toEqual([code, count]);
  });
});

test("Responses is told to store nothing", async () => {
  const { ask, requests } = await scriptedLoop("openai-responses", [DONE]);
  await ask();
  expect(requests[0].body).toMatchObject({ store: false, stream: true });
});

test("a silent model is given up on", async () => {
  const config = { modelRetries: "0", modelTimeoutSeconds: "0.1" };
  const { ask } = await scriptedLoop("openai-chat", [{ text: "Well", cut: "hang" }], { config });
  expect((await ask()).error.code).toBe("Timeout");
});

test("reads that stand together run at once, and a change waits its turn", async () => {
  const look = (n) => ["Look", { n }];
  const { ask, agent } = await scriptedLoop("anthropic", [
    { calls: [look(1), look(2), ["Count"], look(3)] },
    DONE,
  ]);
  const events = [];
  const run = async ({ n = "change" }) => {
    events.push(`begin ${n}`);
    await new Promise(setImmediate);
    return `${events.push(`end ${n}`)}`;
  };
  counted(agent, { run });
  counted(agent, { run, name: "Look", readOnly: true });
  await ask();
  expect(events.join()).toBe("begin 1,begin 2,end 1,end 2,begin change,end change,begin 3,end 3");
});

test("what follows a failed Connect does not run here instead", async () => {
  const { ask, dir } = await scriptedLoop("anthropic", [
    { calls: [["RemoteToolHost_Connect", "{"], write("a")] },
    DONE,
  ]);
  const [{ calls }] = (await ask()).steps;
  expect([calls.map(({ error }) => error.code), readTree(dir)]).toEqual([
    ["InvalidInput", "NotConnected"],
    {},
  ]);
});

test("plan mode hides and refuses changes, and the turn limit ends a model that never stops", async () => {
  const script = Array(5).fill({ calls: [write("a")] });
  const { ask, dir, requests } = await scriptedLoop("openai-chat", script, { plan: true, maxTurns: 2 });
  expect([(await ask()).error.code, requests.length, readTree(dir)]).toEqual(["LimitExceeded", 2, {}]);
  expect(requests[1].results[0]).toMatch(/^PlanMode/);
  expect(requests[0].tools).not.toContain("WriteFile");
  expect(requests[0].system).toContain("plan mode");
});

test("an interruption ends a wait for the model", async () => {
  const { ask, stop, watcher } = await scriptedLoop("anthropic", [{ text: "Well", cut: "hang" }]);
  watcher.onText = () => stop.abort();
  expect((await ask()).error.code).toBe("Cancelled");
});

describe("a full context", () => {
  const files = Object.fromEntries([..."abcdef"].map((name) => [name, `${name.repeat(99)}\n`.repeat(150)]));
  const readAll = () => Object.keys(files).map(read);

  test("loses old tool output first, and the history stays whole", async () => {
    const provider = { contextTokens: 30_000 };
    const { ask, requests, agent, loop } = await scriptedLoop("anthropic", [...readAll(), DONE], {
      files,
      provider,
    });
    await ask("Read them.");
    const { results, prompts } = requests.at(-1);
    expect([results.length, prompts]).toEqual([6, ["Read them."]]);
    expect([results[0], results[5]]).toEqual([
      expect.stringContaining("removed"),
      expect.stringContaining("150\tfff"),
    ]);
    expect(Math.max(...requests.map(({ body }) => JSON.stringify(body).length))).toBeLessThan(3 * 30_000);
    expect(readFileSync(join(agent.state.folder, `history/${loop.id}.json`), "utf8")).toContain("aaaa");
  });

  test("that the provider reports is shortened until it fits", async () => {
    const tooLong = { status: 400, error: "prompt is too long: 40000 tokens > 20000 maximum" };
    const fussy = ({ body }) => (JSON.stringify(body).length > 50_000 ? tooLong : DONE);
    const { ask, requests } = await scriptedLoop("anthropic", [...readAll(), ...Array(4).fill(fussy)], {
      files,
    });
    expect((await ask()).text).toBe("Done.");
    expect(requests.length).toBeGreaterThan(7);
  });

  test("cuts the middle of one huge result, and drops old prompts last", async () => {
    const huge = { big: `first\n${"middle\n".repeat(340).replaceAll("\n", `${"-".repeat(90)}\n`)}last\n` };
    const script = [DONE, read("big"), DONE, DONE, DONE];
    const { ask, requests } = await scriptedLoop("openai-chat", script, {
      files: huge,
      provider: { contextTokens: 20_000 },
    });
    for (const prompt of ["Oldest.", "Read.", "x".repeat(40_000), "Newest."]) await ask(prompt);
    expect(requests[2].results[0]).toMatch(/first.*left out.*last/s);
    expect(requests[2].prompts).toEqual(["Oldest.", "Read."]);
    expect(requests[4].prompts.join()).toMatch(/^\[tool-host\] Earlier parts .*Newest\.$/s);
  });
});

describe("history", () => {
  test("a deferred tool is offered once ToolSearch has found it, also after a resume", async () => {
    const script = [{ calls: [["ToolSearch", { query: "Count" }]] }, DONE, DONE];
    const { ask, agent, requests, loop, open } = await scriptedLoop("openai-responses", script);
    counted(agent, { deferred: true });
    counted(agent, { deferred: true, name: "Other", description: "Unrelated." });
    await ask();
    await loop.close();
    await (await open({ resume: "last", model: undefined })).ask();
    const offered = requests.map(({ tools }) => tools.filter((name) => ["Count", "Other"].includes(name)));
    expect(offered).toEqual([[], ["Count"], ["Count"]]);
  });

  test("a call that was open is not run again, and an open conversation is copied", async () => {
    const { ask, agent, requests, loop, open } = await scriptedLoop("anthropic", [
      { calls: [["Count"]] },
      DONE,
      DONE,
    ]);
    const copies = [];
    counted(agent, {
      async run() {
        copies.push(await open({ resume: loop.id.slice(0, 6) }));
        return (await copies[0].ask("And?")).text;
      },
    });
    await ask();
    expect(requests[1].results).toEqual([expect.stringContaining("may or may not have run")]);
    expect(copies).toHaveLength(1);
    expect(copies[0].id).not.toBe(loop.id);
  });

  test("a damaged file is named and left alone", async () => {
    const { ask, agent, open, notices, loop } = await scriptedLoop("anthropic", [DONE]);
    await ask("First  words.");
    const path = join(agent.state.folder, "history/0bad.json");
    writeFileSync(path, '{"version": 1, "entr');
    await expect(open({ resume: "0bad" })).rejects.toThrow(/0bad\.json is damaged/);
    await expect(open({ resume: "../machines" })).rejects.toThrow(/No conversation/);
    expect(new (await loadLoop()).History(agent.state).list()).toMatchObject([
      { id: loop.id, title: "First words." },
    ]);
    expect([notices.join(), readFileSync(path, "utf8")]).toEqual([
      expect.stringContaining("0bad"),
      '{"version": 1, "entr',
    ]);
  });
});

describe("checking a model", () => {
  const hello = { text: "Hello." };
  const call = { calls: [["LookUp", { word: "apple" }]] };
  test.each([
    [undefined, [hello, call, ({ results }) => ({ text: results[0] })]],
    ["connection", [{ status: 404 }]],
    ["streaming", [{ status: 200 }]],
    ["tool calling", [hello, { text: 'LookUp("apple")' }]],
    ["tool calling", [hello, { status: 400, error: "it does not support tools" }]],
    ["tool calling", [hello, { calls: [["LookUp", "{word"]] }]],
    ["tool results", [hello, call, hello]],
  ])("finds %s missing", async (missing, script) => {
    const { loop, watcher } = await scriptedLoop("openai-chat", script);
    const checks = await (await loadLoop()).checkModel(loop.model, watcher);
    expect(checks.find(({ ok }) => !ok)?.name).toBe(missing);
  });
});
