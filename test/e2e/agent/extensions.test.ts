import { join } from "node:path";
import { expect, test } from "vitest";
import { Machine } from "../../rig/machine.ts";
import { EVERYTHING } from "../../rig/mcp-servers.ts";
import { pair } from "../../rig/pair.ts";
import { probePlugin } from "../../rig/plugins.ts";
import { readTree, scratch, writeFiles } from "../../rig/scratch.ts";

test("a tool that an mcpServers file switches off is not offered", async () => {
  const [command, ...args] = EVERYTHING;
  const mcpServers = {
    a: { command, args, disabledTools: ["echo"] },
    b: { command, args, includeTools: ["echo", "get-sum"], excludeTools: ["get-sum"] },
    c: { command, args, enabledTools: [] },
  };
  const agent = new Machine();
  await agent.ok("mcp-server", "add", join(scratch({ "a.json": JSON.stringify({ mcpServers }) }), "a.json"));
  const [a, b, c] = (await agent.json("mcp-server", "list", "--check")).servers.map(({ tools }) => tools);
  expect(a).toContain("mcp__a__get-sum");
  expect(a).not.toContain("mcp__a__echo");
  expect([b, c]).toEqual([["mcp__b__echo"], []]);
});

test("a key in a plugin's folder is sent to no machine", async () => {
  const { agent, host, connect } = await pair({ mode: "full" });
  const folder = probePlugin({ "node_modules/dep/test.pem": "a dependency's own" });
  await agent.ok("plugin", "add", folder);
  writeFiles(folder, { "config/credentials.json": '{"token": "made-up-token"}' });
  const talk = await connect();
  expect((await talk.call("Count")).error?.message).toMatch(
    /credentials\.json may hold a secret.*plugin set/,
  );
  expect(Object.values(readTree(join(host.home, "host"))).join()).not.toContain("made-up-token");
  expect((await agent.json("plugin", "add", folder)).error.code).toBe("PluginFailed");
});

test("a plugin that stays on this machine may hold a key", async () => {
  const manifest = { name: "near", version: "1", tools: [{ name: "Here", description: "Stays here" }] };
  const folder = probePlugin({ "plugin.json": JSON.stringify(manifest), "server.key": "made up" });
  expect(await new Machine().json("plugin", "add", folder)).toMatchObject({ tools: ["Here"] });
});
