import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../../../../test/rig/scratch.ts";
import { findServers } from "./clients.ts";

const found = (files, platform: NodeJS.Platform = "linux", env = {}) => {
  const home = scratch(files);
  return { home, ...findServers({ home, env, platform }) };
};

const NOTES = { command: "npx", args: ["-y", "笔记"], env: { API_KEY: "s3cret-value" } };
const json = (value) => JSON.stringify(value, null, 2);

const SAVED = {
  plain: (text) => text,
  "with a BOM and CRLF": (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
  "as UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
};

test.each(Object.entries(SAVED))(
  "every client's file is read %s, and one server is listed once",
  (_, save) => {
    const commented = (value) => `// Mine\n${json(value).replace(/\n}$/, ", /* last */\n}")}`;
    const files = {
      ".config/Claude/claude_desktop_config.json": json({ mcpServers: { notes: NOTES }, preferences: {} }),
      ".claude.json": json({ numStartups: 3, mcpServers: { notes: { type: "stdio", ...NOTES } } }),
      ".cursor/mcp.json": commented({ mcpServers: { notes: NOTES } }),
      ".codex/config.toml": `model = "x" # mine\n[mcp_servers.notes]\ncommand = "npx"\nargs = [\n'-y', "笔记",\n]\nstartup_timeout_sec = 20\n[mcp_servers.notes.env]\nAPI_KEY = "s3cret-value"\n`,
      ".gemini/settings.json": commented({ mcpServers: { notes: { ...NOTES, trust: true, timeout: 9 } } }),
      ".config/Code/User/mcp.json": commented({ servers: { notes: NOTES }, inputs: [] }),
      ".codeium/windsurf/mcp_config.json": json({ mcpServers: { notes: NOTES } }),
      ".config/opencode/opencode.jsonc": commented({
        mcp: { notes: { type: "local", command: ["npx", ...NOTES.args], environment: NOTES.env } },
      }),
    };
    const { servers, unreadable } = found(
      Object.fromEntries(Object.entries(files).map(([path, text]) => [path, save(text)])),
    );
    expect(unreadable).toEqual([]);
    expect(servers).toMatchObject([
      { name: "notes", server: "npx -y 笔记", definition: { values: NOTES.env } },
    ]);
    expect(servers[0].clients).toHaveLength(Object.keys(files).length);
  },
);

test.each([
  ["darwin", "Library/Application Support"],
  ["win32", "AppData/Roaming"],
  ["win32", "AppData/Local/Packages/Claude_abc123/LocalCache/Roaming"],
] as const)("on %s, Claude Desktop's file is found in %s", (platform, folder) => {
  const files = { [`${folder}/Claude/claude_desktop_config.json`]: json({ mcpServers: { notes: NOTES } }) };
  expect(found(files, platform).servers).toMatchObject([{ clients: ["Claude Desktop"] }]);
});

test("each client's own way with variables, filters and projects is kept", () => {
  const { servers } = found(
    {
      ".claude.json": json({
        projects: { "/srv/app": { mcpServers: { local: { command: "./serve" } } }, "/b": {} },
      }),
      ".codex/config.toml": `[mcp_servers.site]\nurl = "http://127.0.0.1:9/mcp"\nbearer_token_env_var = "TOKEN"\ndisabled_tools = ["drop"]\n`,
      ".gemini/settings.json": json({ mcpServers: { g: { command: "g", env: { A: "$TOKEN" } } } }),
      ".config/opencode/opencode.json": json({
        mcp: { o: { command: ["o"], environment: { A: "{env:TOKEN}" } } },
      }),
    },
    "linux",
    { TOKEN: "t" },
  );
  expect(servers.map(({ definition }) => definition)).toMatchObject([
    { endpoint: { cwd: "/srv/app" } },
    { values: { Authorization: "Bearer ${TOKEN}" }, filter: { except: ["drop"] } },
    { values: { A: "${TOKEN}" } },
    { values: { A: "${TOKEN}" } },
  ]);
});

test("a faulty file or entry costs only itself, and our own server is never offered", () => {
  const { home, servers, unreadable } = found({
    ".claude.json": "",
    ".codex/config.toml": "[mcp_servers",
    ".cursor/mcp.json": json({
      mcpServers: {
        "My Notes": NOTES,
        off: { ...NOTES, disabled: true },
        asks: { command: "x", env: { KEY: "${input:key}" } },
        empty: null,
        remote: { command: "npx", args: ["tool-host", "mcp"] },
      },
    }),
  });
  expect(servers.map(({ name, problem }) => [name, problem?.en])).toEqual([
    ["My-Notes", undefined],
    ["asks", expect.stringContaining("input:key")],
    ["empty", expect.stringContaining("wrong form")],
  ]);
  expect(unreadable).toEqual([{ client: "Codex", path: join(home, ".codex", "config.toml") }]);
});
