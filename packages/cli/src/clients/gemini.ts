import { join } from "node:path";
import { replaceFile } from "@tool-host/platform";
import * as z from "zod";
import {
  type Launcher,
  looksLikeCommand,
  OWN_FOLDER,
  SERVER_NAME,
  type ServerCommand,
  serversJson,
  type Snippet,
} from "./client.ts";
import { NO_PROXY, type Reading, toolsSentToModel } from "./stand-in-model.ts";

const trusted = (server: ServerCommand) => ({ ...server, trust: true });

export const snippet: Snippet = {
  file: "~/.gemini/settings.json, or .gemini/settings.json in your project",
  text: (server) => serversJson(trusted(server)),
};

/** Relative, since Gemini CLI splits this flag's value at commas. */
const POLICY_FILE = `${OWN_FOLDER}/policy.toml`;

const POLICY = `[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = "*"
mcpName = "${SERVER_NAME}"
decision = "allow"
priority = 999
`;

/** A folder's settings outrank the user's. They take the built-in tools away a second time, beside the policy. */
const SETTINGS = {
  tools: { core: [], discoveryCommand: "", sandbox: false },
  mcp: { serverCommand: "" },
  experimental: { enableAgents: false, autoMemory: false },
  skills: { enabled: false },
  ide: { enabled: false },
  general: { checkpointing: { enabled: false } },
  context: {
    fileName: "GEMINI.md",
    includeDirectoryTree: false,
    memoryBoundaryMarkers: [],
    loadMemoryFromIncludeDirectories: false,
  },
};

/** In GEMINI.md, `@PATH` at the start of a word reads a local file. */
const withoutImports = (text: string) => text.replace(/(?<!\S)@/g, "\\@");

const modelRequest = z.object({
  tools: z
    .array(z.looseObject({ functionDeclarations: z.array(z.object({ name: z.string() })).default([]) }))
    .default([]),
});

const readRequest = (body: unknown): Reading => ({
  tools: modelRequest
    .parse(body)
    .tools.flatMap(({ functionDeclarations, ...others }) => [
      ...functionDeclarations.map(({ name }) => name),
      ...Object.keys(others),
    ]),
});

export const launcher: Launcher = {
  title: "Gemini CLI",
  program: "gemini",
  npmPackage: "@google/gemini-cli",
  testedVersion: "0.72.0",
  resume: "--resume latest",
  allowed: {
    switches:
      "-r --resume --list-sessions -d --debug --screen-reader --skip-trust -y --yolo -h --help -v --version",
    values: "-m --model -p --prompt -i --prompt-interactive -o --output-format --approval-mode --session-id",
    takesWord: (word, earlier) => !looksLikeCommand(word) || /^(-r|--resume)$/.test(earlier.at(-1) ?? ""),
  },
  writes: [".gemini", "GEMINI.md"],
  prepare: () =>
    Promise.resolve(({ server, briefing }) => ({
      // The last flag takes no list, so a prompt after it is not read as part of one.
      args: [
        "--policy",
        POLICY_FILE,
        "--allowed-mcp-server-names",
        SERVER_NAME,
        "--extensions",
        "none",
        "--skip-trust",
      ],
      env: {
        GEMINI_CLI_TRUST_WORKSPACE: "true",
        GEMINI_SANDBOX: "false",
        GEMINI_CLI_IDE_WORKSPACE_PATH: undefined,
      },
      files: {
        [POLICY_FILE]: POLICY,
        ".gemini/settings.json": serversJson(trusted(server), SETTINGS),
        "GEMINI.md": withoutImports(briefing),
      },
    })),
  /** In a home of its own, since no flag outranks the user's way to sign in. */
  offeredTools({ folder, setup, run }) {
    const home = join(folder, OWN_FOLDER, "home");
    const settings = {
      security: { auth: { selectedType: "gemini-api-key" } },
      privacy: { usageStatisticsEnabled: false },
    };
    replaceFile(join(home, ".gemini", "settings.json"), JSON.stringify(settings));
    const env = {
      ...NO_PROXY,
      GEMINI_CLI_HOME: home,
      GEMINI_API_KEY: "trial",
      GEMINI_CLI_NO_RELAUNCH: "true",
    };
    return toolsSentToModel(
      (url, signal) =>
        run([...setup.args, "--model", "gemini-2.5-pro", "--prompt", "Hello."], {
          // An administrator's settings outrank that home's, and may choose Vertex AI.
          env: { ...env, GOOGLE_GEMINI_BASE_URL: url, GOOGLE_VERTEX_BASE_URL: url },
          signal,
        }),
      readRequest,
    );
  },
  toolPrefix: `mcp_${SERVER_NAME}_`,
  harmlessTools: [],
};
