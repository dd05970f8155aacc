// The servers that the owner's own MCP clients have set up. Only their files for the user are read, never a project's,
// which an agent may have written.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import {
  type FoundServer,
  type FoundServers,
  isRecord,
  type McpServerDefinition,
  type Words,
} from "@tool-host/core";
import { decodeSettings, parseSettings } from "@tool-host/platform";
import { messageOf, orUndefined, unlessMissing } from "@tool-host/protocol";
import { definitionsIn, describeEndpoint, filledIn } from "@tool-host/system";
import { parse as parseToml } from "smol-toml";

type Json = Record<string, unknown>;

/** Servers by name. `project` is the folder that they were set up for. */
interface ServerGroup {
  servers: Json;
  project?: string;
}

interface ClientFile {
  client: string;
  path: string;
  read: (bytes: Buffer) => ServerGroup[];
}

export interface OwnersMachine {
  home: string;
  env: NodeJS.ProcessEnv;
  platform: NodeJS.Platform;
}

const objectAt = (json: unknown, ...keys: string[]): Json => {
  const found = keys.reduce((outer, key) => (isRecord(outer) ? outer[key] : undefined), json);
  return isRecord(found) ? found : {};
};

const mapValues = (json: Json, change: (value: unknown) => unknown) =>
  Object.fromEntries(Object.entries(json).map(([key, value]) => [key, change(value)]));

/** Editors make an empty file before anything is set up. */
const jsonIn = (bytes: Buffer) => (decodeSettings(bytes).trim() === "" ? {} : parseSettings(bytes));

const under =
  (...keys: string[]) =>
  (bytes: Buffer) => [{ servers: objectAt(jsonIn(bytes), ...keys) }];

function readClaudeCode(bytes: Buffer): ServerGroup[] {
  const json = jsonIn(bytes);
  const projects = Object.entries(objectAt(json, "projects"));
  return [
    { servers: objectAt(json, "mcpServers") },
    ...projects.map(([project, own]) => ({ project, servers: objectAt(own, "mcpServers") })),
  ];
}

/** Codex names the variables that it passes on, where others write a reference. */
function fromCodex(given: unknown): Json {
  const entry = objectAt(given);
  const { command, args, cwd, url, enabled, env_vars: passed, bearer_token_env_var: token } = entry;
  const reference = (name: unknown) => `\${${String(name)}}`;
  const names = Array.isArray(passed) ? passed.filter((name) => typeof name === "string") : [];
  return {
    command,
    args,
    cwd,
    url,
    enabled,
    // One that is not set is no fault there.
    env: {
      ...Object.fromEntries(names.map((name) => [name, reference(`${name}:-`)])),
      ...objectAt(entry, "env"),
    },
    headers: {
      ...objectAt(entry, "http_headers"),
      ...mapValues(objectAt(entry, "env_http_headers"), reference),
      ...(token !== undefined && { Authorization: `Bearer ${reference(token)}` }),
    },
    enabledTools: entry.enabled_tools,
    disabledTools: entry.disabled_tools,
  };
}

const readCodex = (bytes: Buffer) => [
  { servers: mapValues(objectAt(parseToml(decodeSettings(bytes)), "mcp_servers"), fromCodex) },
];

/** For a client that spells a variable its own way. `spelling` captures the name. */
const respelling =
  (key: string, spelling: RegExp) =>
  (bytes: Buffer): ServerGroup[] => {
    const text = JSON.stringify(objectAt(jsonIn(bytes), key)).replace(spelling, "$${$1}");
    return [{ servers: objectAt(JSON.parse(text)) }];
  };

function clientFiles({ home, env, platform }: OwnersMachine): ClientFile[] {
  const xdg = env.XDG_CONFIG_HOME || join(home, ".config");
  const apps =
    platform === "win32"
      ? env.APPDATA || join(home, "AppData", "Roaming")
      : platform === "darwin"
        ? join(home, "Library", "Application Support")
        : xdg;
  // An app from the Microsoft Store has a private copy of that folder.
  const packages = join(env.LOCALAPPDATA || join(home, "AppData", "Local"), "Packages");
  const fromStore = (platform === "win32" ? (orUndefined(() => readdirSync(packages)) ?? []) : [])
    .filter((name) => name.startsWith("Claude_"))
    .map((name) => join(packages, name, "LocalCache", "Roaming"));
  const usual = under("mcpServers");
  const file = (client: string, read: ClientFile["read"], ...path: string[]) => ({
    client,
    read,
    path: join(...path),
  });
  return [
    ...[apps, ...fromStore].map((folder) =>
      file("Claude Desktop", usual, folder, "Claude", "claude_desktop_config.json"),
    ),
    file("Claude Code", readClaudeCode, env.CLAUDE_CONFIG_DIR || home, ".claude.json"),
    file("Cursor", usual, home, ".cursor", "mcp.json"),
    file("Codex", readCodex, env.CODEX_HOME || join(home, ".codex"), "config.toml"),
    file("Gemini CLI", respelling("mcpServers", /\$([A-Z_][A-Z\d_]*)\b/g), home, ".gemini", "settings.json"),
    ...["Code", "Code - Insiders"].flatMap((edition) => [
      file("VS Code", under("servers"), apps, edition, "User", "mcp.json"),
      file("VS Code", under("mcp", "servers"), apps, edition, "User", "settings.json"),
    ]),
    file("Windsurf", usual, home, ".codeium", "windsurf", "mcp_config.json"),
    ...["opencode.json", "opencode.jsonc"].map((name) =>
      file("opencode", respelling("mcp", /\{env:(\w+)\}/g), xdg, "opencode", name),
    ),
  ];
}

/** Shared, our own server would hand an agent every machine that the owner is paired with. */
const isOurs = ({ name, endpoint }: McpServerDefinition) =>
  name === "tool-host" ||
  (endpoint.type === "stdio" &&
    endpoint.args.includes("mcp") &&
    [endpoint.command, ...endpoint.args].some((word) => word.includes("tool-host")));

const unusable = (error: unknown): Words => ({
  en: `It cannot be shared as it is set up there. ${messageOf(error)
    .replace(/^.*? was not added: /, "")
    .replace(/^./, (first) => first.toUpperCase())}`,
  zh: `按那里的设置，无法直接共享它。详情：${messageOf(error).replace(/^.*? was not added: /, "")}`,
});

type Found = FoundServer & { definition?: McpServerDefinition };

/** Nothing for one that is switched off. A faulty entry costs only itself. */
function examine(name: string, entry: unknown, folder: string, { home, env }: OwnersMachine) {
  try {
    const [definition] = definitionsIn({ mcpServers: { [name]: entry } }, folder).definitions;
    if (!definition || isOurs(definition)) return undefined;
    filledIn(definition, { ...env, workspaceFolder: folder, userHome: home });
    return { name: definition.name, server: describeEndpoint(definition.endpoint), definition };
  } catch (error) {
    return { name, problem: unusable(error) };
  }
}

/** A server that several clients set up alike is listed once. */
export function findServers(
  machine: OwnersMachine = { home: homedir(), env: process.env, platform: process.platform },
): { servers: Found[] } & Pick<FoundServers, "unreadable"> {
  const servers = new Map<string, Found>();
  const unreadable: FoundServers["unreadable"] = [];
  for (const { client, path, read } of clientFiles(machine)) {
    const groups = orUndefined(() => unlessMissing(() => read(readFileSync(path))) ?? []);
    if (!groups) unreadable.push({ client, path });
    for (const { servers: entries, project = machine.home } of groups ?? [])
      for (const [name, entry] of Object.entries(entries)) {
        const found = examine(name, entry, project, machine);
        if (!found) continue;
        const id = createHash("sha256").update(JSON.stringify(found)).digest("hex");
        servers.set(id, {
          id,
          ...found,
          clients: [...new Set([...(servers.get(id)?.clients ?? []), client])],
        });
      }
  }
  return { servers: [...servers.values()], unreadable };
}
