// The agent's process for shared-mcp.mjs. The two ways take turns, so that both meet the same load.
import { createRequire } from "node:module";
import { createAgent } from "../dist/index.js";

const fromTests = createRequire(new URL("../test/", import.meta.url));
const { Client } = fromTests("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = fromTests("@modelcontextprotocol/sdk/client/stdio.js");

const [target, server, calls] = process.argv.slice(2);
const [WARM_UP, TURN] = [300, 50];

const client = new Client({ name: "bench", version: "1" });
await client.connect(
  new StdioClientTransport({ command: process.execPath, args: [server], stderr: "ignore" }),
);
const agent = await createAgent();
const talk = agent.conversation({ route: target });

const WAYS = {
  direct: async (message) =>
    (await client.callTool({ name: "echo", arguments: { message } })).content[0].text,
  async shared(message) {
    const result = await talk.call("mcp__all__echo", { message });
    return result.ok ? result.text : result.error.message;
  },
};

async function time(way, message) {
  const began = performance.now();
  const answer = await WAYS[way](message);
  const ms = performance.now() - began;
  if (answer !== `Echo: ${message}`) throw new Error(answer);
  return ms;
}

const firstMs = await time("shared", "first");
const times = { direct: [], shared: [] };
while (times.shared.length < WARM_UP + Number(calls))
  for (const [way, all] of Object.entries(times))
    for (let count = 0; count < TURN; count++) all.push(await time(way, `call ${all.length}`));
await Promise.all([client.close(), agent.close()]);

function summary(all) {
  const sorted = all.slice(WARM_UP).sort((a, b) => a - b);
  const at = (share) => sorted[Math.floor(share * sorted.length)];
  return { median: at(0.5), p99: at(0.99) };
}
console.log(JSON.stringify({ firstMs, direct: summary(times.direct), shared: summary(times.shared) }));
