// What the benchmarks of snapshots and undo share.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { CLI, outputOf, PLACE, withPair } from "./paired.mjs";

export const quantile = (times, share) =>
  times.toSorted((a, b) => a - b)[Math.floor((times.length - 1) * share)];
export const ms = (times, share = 0.5) => `${quantile(times, share).toFixed(1)} ms`;

export async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export function fill(dir, count, folderOf) {
  for (let at = 0; at < count; at++) {
    if (at % 20 === 0) fs.mkdirSync(join(dir, folderOf(at)), { recursive: true });
    fs.writeFileSync(join(dir, folderOf(at), `file-${at}.ts`), `export const value = ${at};\n`.repeat(40));
  }
}
export const nested = (at) => `package-${Math.floor(at / 500)}/module-${Math.floor(at / 20)}`;

/** As `withPair`, with an agent of the same build: `call` calls a tool on the host, and `owner` runs a command there. */
export function withAgent(work, cli = CLI) {
  return withPair(
    async ({ dir, host, onHost }) => {
      process.env.TOOL_HOST_CREDENTIALS = "file";
      const { createAgent } = await import(pathToFileURL(join(dirname(cli), "index.js")));
      const agent = await createAgent({ home: join(dirname(dir), "agent"), workspace: dirname(dir) });
      const talk = agent.conversation();
      async function call(tool, input) {
        const result = await talk.call(tool, { ...input, target: PLACE });
        if (!result.ok) throw new Error(result.error.message);
      }
      const owner = async (...args) => JSON.parse(await outputOf(onHost([cli, ...args, "--json"])));
      try {
        await call("FindFiles", { pattern: "*" });
        return await work({ dir, host, call, owner, onHost });
      } finally {
        await agent.close();
      }
    },
    { cli },
  );
}
