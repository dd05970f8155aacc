import { expect, test } from "vitest";
import { mcpInMemory } from "../rig/mcp.ts";

const TEXTS = {
  "short lines": Array.from({ length: 9000 }, (_, at) => `${at}\n`).join(""),
  Chinese: "汉字和表情😀".repeat(9000),
  "dense JSON": JSON.stringify(Array.from({ length: 9000 }, (_, at) => ({ id: `"${at}"` }))),
  "control characters": "\x01".repeat(20_000),
};

/** Follows each answer's own words to the end, as a model would. */
async function readAll(call, first) {
  const parts = [];
  for (let result = first; ;) {
    expect(Buffer.byteLength(JSON.stringify(result.answer))).toBeLessThan(40_000);
    expect(result.text.split("\n").length).toBeLessThanOrEqual(2000);
    const note = /\[This result is too long.* callId (\w+) and offset (\d+)\.]\n\[on local]$/.exec(
      result.text,
    );
    if (!note) return [...parts, result.text].join("");
    parts.push(result.text.slice(0, Number(note[2]) - parts.join("").length));
    expect(parts.at(-1).isWellFormed()).toBe(true);
    result = await call("RemoteToolHost_Wait", { callId: note[1], offset: note[2] });
  }
}

test.for(Object.keys(TEXTS))("any tool's long text of %s arrives whole, in parts that fit", async (kind) => {
  const { agent, call } = await mcpInMemory();
  const data = Object.fromEntries(Array.from({ length: 30 }, (_, at) => [`f${at}`, "x".repeat(4000)]));
  let runs = 0;
  const run = () => ({ text: `${TEXTS[kind]}.`, data: { ...data, runs: ++runs } });
  agent.registerTool({ name: "Flood", description: "Says much", run });
  const first = await call("Flood");
  expect(first).toMatchObject({ data: { runs: 1 }, omitted: expect.arrayContaining(["f29"]) });
  expect(await readAll(call, first)).toBe(`${TEXTS[kind]}.\n[on local]`);
  expect(runs).toBe(1);
});

test("so does a long failure", async () => {
  const { agent, call } = await mcpInMemory();
  agent.registerTool({
    name: "Fail",
    description: "Fails",
    run: () => Promise.reject(new Error(TEXTS.Chinese)),
  });
  const first = await call("Fail");
  expect(first.answer).toMatchObject({
    isError: true,
    structuredContent: { error: { message: first.text } },
  });
  expect(await readAll(call, first)).toContain(TEXTS.Chinese);
});
