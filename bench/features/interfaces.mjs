// The four ways to call a tool. Each opens to `{ call, close }`, and `call` gives the `{ text, data }` of a success.
import { equal, match, ok } from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { CLI, outputOf, PLACE } from "../paired.mjs";

const fromTests = createRequire(new URL("../../test/package.json", import.meta.url));
const { Client } = fromTests("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = fromTests("@modelcontextprotocol/sdk/client/stdio.js");

/** That of a process on the stage's `agent` or `host` machine. */
export const environmentOf = ({ dir }, machine) => ({
  PATH: process.env.PATH,
  HOME: join(dirname(dir), "user"),
  TOOL_HOST_HOME: join(dirname(dir), machine),
  TOOL_HOST_CREDENTIALS: "file",
});

/** As the stage's `ssh` over the connection that is held open, with a process whose input can be written. */
export const spawnSsh = ({ dir }, ...args) =>
  spawn("ssh", ["-F", join(dirname(dir), "ssh", "ssh_config"), "master", ...args]);

export const fed = (child, input) => (child.stdin.end(input), outputOf(child));

/** The first group of `pattern` in what `stream` gives. */
export async function firstMatch(stream, pattern) {
  let printed = "";
  for await (const chunk of stream.iterator({ destroyOnReturn: false })) {
    const found = pattern.exec((printed += chunk));
    if (found) return (stream.resume(), found[1]);
  }
  throw new Error(`It ended without printing ${pattern}:\n${printed}`);
}

export const stop = (child) => (child.kill(), once(child, "close"));

function succeeded(result) {
  ok(result.ok, result.error?.message);
  return result;
}

async function library({ newAgent }) {
  const agent = await newAgent();
  const talk = agent.conversation({ route: PLACE });
  return { call: (tool, input) => talk.call(tool, input).then(succeeded), close: () => agent.close() };
}

function cli(stage) {
  const options = { cwd: stage.local, env: environmentOf(stage, "agent") };
  const started = (tool) =>
    spawn(process.execPath, [CLI, "call", tool, "-", "--on", PLACE, "--json"], options);
  return { call: (tool, input) => fed(started(tool), JSON.stringify(input)).then(JSON.parse), close() {} };
}

async function mcp(stage) {
  const client = new Client({ name: "bench", version: "1" });
  const server = { command: process.execPath, args: [CLI, "mcp", "--on", PLACE], cwd: stage.local };
  await client.connect(new StdioClientTransport({ ...server, env: environmentOf(stage, "agent") }));
  await client.listTools();
  async function call(name, input) {
    const { content, _meta } = await client.callTool({ name, arguments: input });
    return succeeded({ ..._meta["tool-host/result"], text: content[0].text });
  }
  return { call, close: () => client.close() };
}

const keys = new WeakMap();

async function keyOf(stage) {
  const terms = ["--group", "all", "--on", PLACE, "--on", "local", "--rate", "6000", "--json"];
  if (!keys.has(stage))
    keys.set(stage, JSON.parse(await stage.cli("api", "key", "create", "bench", ...terms)).key);
  return keys.get(stage);
}

async function http(stage) {
  const headers = { authorization: `Bearer ${await keyOf(stage)}` };
  const server = stage.onAgent([CLI, "api", "--port", "0", "--on", PLACE, "--workspace", stage.local]);
  const url = await firstMatch(server.stderr, /listens on (\S+)\n/);
  async function call(tool, input) {
    const body = JSON.stringify({ tool, input });
    return succeeded(await (await fetch(`${url}/v1/calls`, { method: "POST", headers, body })).json());
  }
  return { call, close: () => stop(server) };
}

export const INTERFACES = {
  library: { title: "Library", open: library },
  cli: { title: "Command line", open: cli },
  mcp: { title: "MCP", open: mcp },
  http: { title: "HTTP", open: http },
};

export async function withInterfaces(stage, names, work) {
  const interfaces = {};
  try {
    await Promise.all(names.map(async (name) => (interfaces[name] = await INTERFACES[name].open(stage))));
    return await work(interfaces);
  } finally {
    await Promise.all(Object.values(interfaces).map((via) => via.close()));
  }
}

/** The `ours` of a row that is one call. `input` may be a function of what `before` gave. */
export const calling =
  (tool, input, check, before) =>
  ({ call }) => ({
    before,
    run: (given) => call(tool, typeof input === "function" ? input(given) : input),
    check,
  });

/** The `peer` of a row that is one shell line in the workspace, over ssh. `line` may be a function too. */
export const overSsh = ({ ssh, dir }, line, check, before) => ({
  before,
  run: (given) => ssh("master", `cd ${dir} && ${typeof line === "function" ? line(given) : line}`),
  check,
});

export function* start(stage) {
  writeFileSync(join(stage.dir, "first.txt"), "here\n");
  yield {
    work: "Start, and read a file",
    against: "a new ssh",
    pace: "slow",
    peer: {
      run: () => stage.ssh("tunnel", "cat", join(stage.dir, "first.txt")),
      check: (printed) => equal(printed, "here\n"),
    },
    ours: (_, name) => ({
      async run() {
        const via = await INTERFACES[name].open(stage);
        return { via, ...(await via.call("ReadFile", { path: "first.txt" })) };
      },
      check: async ({ via, text }) => (await via.close(), match(text, /1\there/)),
    }),
  };
}
