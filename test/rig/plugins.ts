import { Plugins } from "@tool-host/capabilities/plugins";
import { afterTest, scratch } from "./scratch.ts";

/** Each tool does one thing that a plugin may do. It notes in the workspace that it was loaded, and what it disposed of. */
const MODULE = `
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
appendFileSync("loaded.log", "x");
const counts = new Map();
export const tools = {
  Count(_, { conversationId, workspace }) {
    console.log("noise");
    counts.set(conversationId, (counts.get(conversationId) ?? 0) + 1);
    return { text: String(counts.get(conversationId)), data: { pid: process.pid, workspace } };
  },
  Here: (_, { workspace }) => workspace,
  Act({ act, path }, { settings, signal }) {
    const leak = "https://x/?t=" + encodeURIComponent(settings.token) + " " + settings.greeting;
    if (act === "tell") return { text: leak, data: { length: settings.token.length, nested: [settings.token] } };
    if (act === "throw") throw new Error(leak);
    if (act === "crash") return new Promise(() => setImmediate(() => { throw new Error("Boom"); }));
    if (act === "ramble") throw new Error("x".repeat(3_990) + settings.token);
    if (act === "die") return new Promise(() => setImmediate(() => { throw new Error("x".repeat(483) + settings.token); }));
    if (act === "spin") for (;;);
    if (act === "wait") return (writeFileSync("waiting", ""), sleep(60_000, "", { signal }));
    if (act === "flood") return "x".repeat(2 ** 21);
    if (act === "read") return readFileSync(path, "utf8");
  },
};
export const dispose = (id) => appendFileSync("disposed.log", id + "\\n");
`;

const ACT = {
  type: "object",
  properties: { act: { type: "string" }, path: { type: "string" } },
  required: ["act"],
};

const TOOLS = [
  { name: "Count", description: "Counts its calls", remote: true, readOnly: true },
  { name: "Here", description: "Names the workspace" },
  { name: "Act", description: "Misbehaves", inputSchema: ACT, remote: true, deferred: true },
];

/** A new plugin's folder. No two have the same fingerprint. */
export function probePlugin(files = {}) {
  return scratch({
    "plugin.json": JSON.stringify({ name: "probe", version: "1.0.0", tools: TOOLS }),
    "index.mjs": `${MODULE}// ${Math.random()}\n`,
    ...files,
  });
}

/** Adds the plugin in `folder` to an agent until the test ends, by the code that `plugin add` runs. */
export async function addPlugin(agent, folder = probePlugin()) {
  const { added } = agent.use(Plugins);
  const { fingerprint, manifest } = (await added.add(folder)).bundle;
  afterTest(() => added.remove(manifest.name));
  return { folder, fingerprint };
}
