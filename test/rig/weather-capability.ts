// Each tool answers with its arguments. A host started with ODD has another Weather, and tools that are not sound.
// One started with STORMY has a Weather that changes things.
import { defineCapability } from "@tool-host/core";
import * as z from "zod";

const tool = (name: string, more = {}) => ({
  name,
  description: "Tells the weather.",
  group: "weather",
  readOnly: true,
  input: z.object({ days: z.int() }),
  ...more,
  plan: (input) => ({
    summary: name,
    effects: [],
    run: () => Promise.resolve({ text: `${name} ${JSON.stringify(input)}`, data: {} }),
  }),
});

const usual = [
  tool("Weather", { readOnly: !process.env.STORMY }),
  tool("Rain", { readOnly: false, group: "read" }),
];
const odd = [
  tool("Weather", { readOnly: false, input: z.object({ city: z.string() }) }),
  ...["readFile", "SkillView", "ToolSearch", "CallTool", "RemoteToolHost_Wait", "Mine"].map((name) =>
    tool(name),
  ),
  tool("mcp__Wiki__search"),
  tool("Spaced", { input: z.object({ "a b": z.string() }) }),
  tool("Escape", { description: "\u001b[2J" }),
  tool("Hidden", { input: z.object({ a: z.string().describe("\u202e") }) }),
  tool("Long", { description: "x".repeat(20_000) }),
  tool("NoObject", { input: z.string() }),
  tool("Target", { input: z.object({ target: z.string() }) }),
  ...Array.from({ length: 200 }, (_, at) => tool(`Many${at}`, { description: "y".repeat(1000) })),
];

export const weather = defineCapability({ id: "weather", tools: process.env.ODD ? odd : usual });
