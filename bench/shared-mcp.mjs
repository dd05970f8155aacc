// What sharing adds to a call of an MCP server's tool: `echo` of server-everything, directly and through a hub on loopback.
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { readFlags } from "./flags.mjs";
import { CLI, outputOf, PLACE, residentMiB, row, withPair } from "./paired.mjs";

const GOAL_MS = 3;
/** A host goes on warming up after it is online. */
const SETTLE_MS = 3000;
const { scale } = readFlags({ maxScale: 100 });
const beside = (path) => fileURLToPath(new URL(path, import.meta.url));
const SERVER = beside("../test/node_modules/@modelcontextprotocol/server-everything/dist/index.js");

await withPair(async ({ host, onAgent, onHost }) => {
  await sleep(SETTLE_MS);
  const before = residentMiB(host);
  await outputOf(onHost([CLI, "mcp-server", "add", "all", "--share", "--", process.execPath, SERVER]));
  console.log(`      the idle host: ${before} MiB, and ${residentMiB(host)} MiB with a server shared`);
  const calls = String(Math.ceil(2000 * scale));
  const timed = await outputOf(onAgent([beside("shared-mcp.agent.mjs"), PLACE, SERVER, calls]));
  const { firstMs, direct, shared } = JSON.parse(timed);
  const ms = (figure) => `${figure.toFixed(2)} ms`;
  console.log(`      a lease's first call, which starts the server: ${ms(firstMs)}`);
  for (const [name, { median, p99 }] of Object.entries({ direct, shared }))
    console.log(`      ${name}: ${ms(median)} at the median, ${ms(p99)} at the 99th percentile`);
  const added = shared.median - direct.median;
  row(`sharing adds under ${GOAL_MS} ms`, ms(added), added < GOAL_MS);
});
