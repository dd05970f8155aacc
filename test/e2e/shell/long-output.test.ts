import { expect, test } from "vitest";
import { TO_THE_END } from "../../rig/commands.ts";
import { mcpClient } from "../../rig/mcp.ts";
import { pair } from "../../rig/pair.ts";
import { needs } from "../../rig/programs.ts";
import { onBothTargets } from "../../rig/targets.ts";

const passing = (from: number, count: number) =>
  Array.from({ length: count }, (_, n) => `  ✓ case ${from + n} throws a TypeError: as it should`);
const LOG = [
  "Running the suite",
  ...passing(0, 3000),
  "src/cart.ts(12,5): error TS2322: Type 'string' is not a number.",
  ...Array.from({ length: 500 }, (_, n) => `ERROR retry ${n}`),
  ...passing(3000, 1000),
  "FAIL totals",
  "    expected 3, got 4",
  ...passing(4000, 3000),
  "2 problems in all",
];
const files = { log: `${LOG.join("\n")}\n` };

function expectBrief(text: string) {
  expect(text.length).toBeLessThan(11_000);
  expect(text).toMatch(
    /^Running the suite\n.*error TS2322.*FAIL totals\n {4}expected 3, got 4\n.*2 problems in all\n/s,
  );
  expect(text).not.toMatch(/^(Line|Offset) \d+: +✓/m);
}

function expectFit(text: string) {
  expect(Buffer.byteLength(text)).toBeLessThan(39_000);
  expect(text.split("\n").length).toBeLessThan(2000);
}

test.for(["workspace", "sandbox", "full"] as const)(
  "in %s mode a model gets the start, the errors and the end, and reads the rest unasked",
  async (mode, context) => {
    if (mode === "sandbox") needs(context, "bwrap");
    const paired = await pair({ mode, files });
    await paired.host.ok("policy", "command", "cat log", "allow");
    const { call } = await mcpClient(paired.agent, { flags: ["--on", "box", "--remote-only"] });
    const { text } = await call("Exec", { command: "cat log" });
    expectBrief(text);
    const [, path, line] = /ReadFile (\S+) from line (\d+)/.exec(text);
    expect(text).toContain(`${LOG[line - 2]}\n[`);
    const offset = Number(/^Line (\d+): FAIL/m.exec(text)[1]);
    expect((await call("ReadFile", { path, offset, limit: 1 })).text).toContain("\tFAIL totals\n");
    expect((await call("GrepFiles", { path, pattern: "retry", output: "count" })).data.total).toBe(500);
  },
);

onBothTargets((open) => {
  test("a program still gets 30,000 characters in `output`", async () => {
    const { call } = await open();
    const { text, data } = await call("Exec", { command: "seq 10001 14000" });
    expect([data.output.length, data.omittedChars]).toEqual([24_000, undefined]);
    expect(text.length).toBeLessThan(10_500);
    expect(text).toContain(data.outputPath);
  });

  test("whatever a model asks for fits its client, and a file has the rest", async () => {
    const { call } = await open({ forModel: true });
    for (const [command, maxOutputChars] of [
      ["yes | head -3000", undefined],
      ["yes 价格价格价格价格价格价格价格价格价格 | head -900", 500_000],
    ]) {
      const { text, data } = await call("Exec", { command, maxOutputChars, ...TO_THE_END });
      expectFit(text);
      expect(text).toContain(`ReadFile ${data.outputPath} from line`);
    }
    const { sessionId } = (await call("Exec", { command: "read; seq 50000", runInBackground: true })).data;
    const { text } = await call("WriteStdin", { sessionId, input: "\n", ...TO_THE_END });
    expect(text).toMatch(/^1\n2\n.*left out.*\n50000\n/s);
    expect(text.length).toBeLessThan(10_500);
  });

  test("a job's output is as brief, and its pages end on whole lines", async () => {
    const { call } = await open({ files, forModel: true });
    const started = await call("Exec", { command: "cat log", detach: true, ...TO_THE_END });
    expectBrief(started.text);
    const logs = (more) =>
      call("RemoteToolHost.Jobs", { action: "logs", jobId: started.data.jobId, ...more });
    const offset = Number(/^Offset (\d+): FAIL/m.exec(started.text)[1]);
    expect((await logs({ offset })).text).toMatch(/^FAIL totals\n/);
    const rows = [];
    for (let next = "0"; next;) {
      const { text } = await logs({ offset: Number(next), limit: 1_000_000 });
      expectFit(text);
      rows.push(...text.split("\n").slice(0, -1));
      next = /reads on with action logs and offset (\d+)/.exec(text)?.[1];
    }
    expect(rows).toEqual(LOG);
  });
});
