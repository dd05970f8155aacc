import { readdirSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve, sep } from "node:path";
import { isRecord } from "@tool-host/core";
import { parseSettings } from "@tool-host/platform";
import { messageOf, ToolHostError, unlessMissing, visibleJson } from "@tool-host/protocol";
import * as z from "zod";
import {
  type Launcher,
  OWN_FOLDER,
  SERVER_NAME,
  type ServerCommand,
  type Setup,
  type Snippet,
} from "./client.ts";
import { NO_PROXY, type Reading, toolsSentToModel } from "./stand-in-model.ts";

const OUR_TOOLS = `${SERVER_NAME}_*`;

const entryOf = ({ command, args, env }: ServerCommand) => ({
  type: "local",
  command: [command, ...args],
  environment: env,
});

export const snippet: Snippet = {
  file: "~/.config/opencode/opencode.json, or opencode.json in your project",
  text: (server) =>
    visibleJson({ mcp: { [SERVER_NAME]: entryOf(server) }, permission: { [OUR_TOOLS]: "allow" } }, 2),
};

const without = (settings: unknown, keys: string[]) =>
  Object.fromEntries(
    Object.entries(isRecord(settings) ? settings : {}).filter(([key]) => !keys.includes(key)),
  );

const GRANTS = ["permission", "tools"];

/** `{file:PATH}`, which often holds a key, is read from the folder of the settings. Their copy lies in another. */
const withFullPaths = (settings: unknown, folder: string): unknown =>
  JSON.parse(JSON.stringify(settings), (_key, value: unknown) =>
    typeof value === "string"
      ? value.replace(/(?<=\{file:)[^~{}][^{}]*(?=\})/g, (path) => resolve(folder, path).replaceAll(sep, "/"))
      : value,
  );

/** The user's settings, less all that grants a tool. opencode merges rules by key, so a later file cannot undo one. */
function withoutGrants(source: string, bytes: Buffer): Record<string, unknown> {
  try {
    const settings = without(bytes.length > 0 ? withFullPaths(parseSettings(bytes), dirname(source)) : {}, [
      ...GRANTS,
      "mcp",
      "mode",
      "default_agent",
    ]);
    const agents = Object.entries(without(settings.agent, [])).map(
      ([name, agent]) => [name, without(agent, GRANTS)] as const,
    );
    return { ...settings, agent: Object.fromEntries(agents) };
  } catch (error) {
    throw new ToolHostError(
      "InvalidInput",
      `opencode's settings in ${source} cannot be read (${messageOf(error)}). Mend them, and launch again.`,
    );
  }
}

const CONFIG_FILE = /^(opencode\.jsonc?|config\.json)$/;
/** Tools, agents with rules of their own, and what opencode installs. */
const LEFT_OUT = /^((tool|agent|mode)s?|node_modules|package(-lock)?\.json|bun\.lock|\.git)$/;

/** opencode installs this package in each folder of settings, unless it seems to be there. */
const INSTALLED = {
  "node_modules/.keep": "",
  "package-lock.json": JSON.stringify({ packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } }),
};

/** A stand-in at `to` for the folder of settings `from`, since opencode rewrites the files there. */
function mirror(from: string, to: string): Required<Pick<Setup, "files" | "links">> {
  const [files, links]: [Setup["files"], Record<string, string>] = [{}, {}];
  for (const [name, content] of Object.entries(INSTALLED)) files[`${to}/${name}`] = content;
  for (const name of unlessMissing(() => readdirSync(from)) ?? []) {
    const [path, copy] = [join(from, name), `${to}/${name}`];
    const found = LEFT_OUT.test(name) ? undefined : statSync(path, { throwIfNoEntry: false });
    if (found?.isDirectory()) links[copy] = path;
    if (!found?.isFile()) continue;
    const bytes = readFileSync(path);
    files[copy] = CONFIG_FILE.test(name) ? JSON.stringify(withoutGrants(path, bytes)) : bytes;
  }
  return { files, links };
}

const [CONFIG_HOME, BRIEFING_FILE] = [`${OWN_FOLDER}/config`, `${OWN_FOLDER}/AGENTS.md`];

const modelRequest = z.object({
  tools: z.array(z.object({ function: z.object({ name: z.string() }) })).default([]),
});

const readRequest = (body: unknown): Reading => ({
  tools: modelRequest.parse(body).tools.map((tool) => tool.function.name),
});

const configReport = z.object({
  agent: z
    .record(z.string(), z.object({ permission: z.record(z.string(), z.unknown()).default({}) }))
    .default({}),
});

/** The person can switch to any agent, and one from elsewhere, such as ~/.opencode, may have tools of its own. */
const grantedToAgents = (printed: string) =>
  Object.entries(configReport.parse(JSON.parse(printed)).agent).flatMap(([agent, { permission }]) =>
    Object.keys(permission)
      .filter((tool) => permission[tool] !== "deny")
      .map((tool) => `${tool} (for the agent ${agent})`),
  );

export const launcher: Launcher = {
  title: "opencode",
  program: "opencode",
  npmPackage: "opencode-ai",
  testedVersion: "1.19.5",
  resume: "--continue",
  allowed: {
    commands: "run",
    switches: "-c --continue --fork --thinking --mini --pure --auto --print-logs -h --help -v --version",
    values: "-m --model --variant -s --session --prompt --format --title --log-level",
    paths: "-f --file",
    // Without `run`, a word is a command or a local project.
    takesWord: (_word, earlier) => earlier.includes("run"),
  },
  writes: [],
  prepare() {
    const {
      XDG_CONFIG_HOME,
      OPENCODE_CONFIG,
      OPENCODE_CONFIG_DIR,
      OPENCODE_CONFIG_CONTENT = "",
    } = process.env;
    const usual = mirror(
      join(XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode"),
      `${CONFIG_HOME}/opencode`,
    );
    const added = OPENCODE_CONFIG_DIR ? mirror(OPENCODE_CONFIG_DIR, `${CONFIG_HOME}/added`) : undefined;
    const named = OPENCODE_CONFIG
      ? withoutGrants(OPENCODE_CONFIG, unlessMissing(() => readFileSync(OPENCODE_CONFIG)) ?? Buffer.of())
      : {};
    const inline = withoutGrants("OPENCODE_CONFIG_CONTENT", Buffer.from(OPENCODE_CONFIG_CONTENT));
    return Promise.resolve(({ folder, server, briefing }) => ({
      args: [],
      env: {
        XDG_CONFIG_HOME: join(folder, CONFIG_HOME),
        OPENCODE_CONFIG: join(folder, CONFIG_HOME, "named.json"),
        OPENCODE_CONFIG_DIR: added && join(folder, CONFIG_HOME, "added"),
        OPENCODE_CONFIG_CONTENT: JSON.stringify({
          ...inline,
          mcp: { [SERVER_NAME]: { ...entryOf(server), enabled: true, timeout: 120_000 } },
          // The last rule that matches wins.
          permission: { "*": "deny", [OUR_TOOLS]: "allow" },
          // It holds back only the built-in tools, so it would promise what it cannot keep.
          agent: { ...without(inline.agent, []), plan: { disable: true } },
          instructions: [join(folder, BRIEFING_FILE)],
          snapshot: false,
        }),
        OPENCODE_PERMISSION: undefined,
        OPENCODE_DISABLE_PROJECT_CONFIG: "true",
      },
      files: {
        ...usual.files,
        ...added?.files,
        [`${CONFIG_HOME}/named.json`]: JSON.stringify(named),
        [BRIEFING_FILE]: briefing,
      },
      links: { ...usual.links, ...added?.links },
    }));
  },
  async offeredTools({ setup, run }) {
    const quiet = { OPENCODE_DB: ":memory:", OPENCODE_DISABLE_MODELS_FETCH: "true" };
    const settings = without(JSON.parse(setup.env.OPENCODE_CONFIG_CONTENT ?? "{}"), []);
    const start = (baseURL: string, signal: AbortSignal) => {
      const trial = { npm: "@ai-sdk/openai-compatible", options: { baseURL }, models: { model: {} } };
      const content = JSON.stringify({
        ...settings,
        provider: { trial },
        enabled_providers: ["trial"],
        share: "disabled",
      });
      const env = { ...NO_PROXY, ...quiet, OPENCODE_CONFIG_CONTENT: content };
      return run(["run", "--model", "trial/model", "--title", "Trial", "Hello."], { env, signal });
    };
    const [sent, config] = await Promise.all([
      toolsSentToModel(start, readRequest),
      run(["debug", "config"], { env: quiet }),
    ]);
    return [...sent, ...grantedToAgents(config)];
  },
  toolPrefix: `${SERVER_NAME}_`,
  harmlessTools: [],
};
