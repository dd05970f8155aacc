import { join } from "node:path";
import { orUndefined } from "@tool-host/protocol";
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

const ALL_OUR_TOOLS = `mcp__${SERVER_NAME}`;

/** Without `alwaysLoad`, the model may have to search for the tools first. */
const entryOf = (server: ServerCommand) => ({ type: "stdio", ...server, alwaysLoad: true });

/** Claude Code keeps servers and permissions in two files, and passes over the other's key in each. */
export const snippet: Snippet = {
  file: ".mcp.json in your project (mcpServers) and ~/.claude/settings.json (the rest)",
  text: (server) =>
    serversJson(entryOf(server), {
      enabledMcpjsonServers: [SERVER_NAME],
      permissions: { allow: [ALL_OUR_TOOLS] },
    }),
};

const [SERVERS_FILE, PROMPT_FILE] = [`${OWN_FOLDER}/mcp.json`, `${OWN_FOLDER}/prompt.md`];

/** On a terminal, a first prompt can reach the model before the server has started. A hook that calls it waits for that. */
const AWAIT_SERVER = JSON.stringify({
  hooks: {
    UserPromptSubmit: [{ hooks: [{ type: "mcp_tool", server: SERVER_NAME, tool: "RemoteToolHost_List" }] }],
  },
});

/** Either `/cost` or `shouldQuery` keeps it from the model. A user may have a `/cost` of their own, which is a prompt. */
const MESSAGE_FOR_NO_MODEL = {
  type: "user",
  message: { role: "user", content: "/cost" },
  shouldQuery: false,
};

const initMessage = z.object({ subtype: z.literal("init"), tools: z.array(z.string()) });

export const launcher: Launcher = {
  title: "Claude Code",
  program: "claude",
  npmPackage: "@anthropic-ai/claude-code",
  testedVersion: "2.1.358",
  resume: "--continue",
  allowed: {
    switches: `-p --print -c --continue -r --resume --fork-session --no-session-persistence --verbose -d --debug
      --include-partial-messages --replay-user-messages --ax-screen-reader --dangerously-skip-permissions
      -h --help -v --version`,
    values: `--model --fallback-model --effort --autocompact --betas --max-turns --max-budget-usd --permission-mode
      --input-format --output-format --json-schema --session-id -n --name --system-prompt
      --disallowedTools --disallowed-tools`,
    paths: "--debug-file",
    settings: "--append-system-prompt",
    takesWord: (word, earlier) =>
      !looksLikeCommand(word) || earlier.some((each) => /^(-p|--print|-r|--resume)$/.test(each)),
  },
  writes: [],
  prepare: (_run, appended) =>
    Promise.resolve(({ folder, server, briefing }) => ({
      // The last flag takes one value, so a prompt after it is not read as part of a list.
      args: [
        ...["--tools", "", "--allowedTools", ALL_OUR_TOOLS],
        ...["--strict-mcp-config", "--mcp-config", join(folder, SERVERS_FILE), "--no-chrome"],
        // A project's settings and CLAUDE.md are also looked for in the folders above.
        ...["--setting-sources", "user", "--settings", AWAIT_SERVER],
        // In a CLAUDE.md, `@PATH` would let the other machine read files of this one.
        ...["--append-system-prompt-file", join(folder, PROMPT_FILE)],
      ],
      env: {
        CLAUDE_CODE_DISABLE_ENVIRONMENT_INFO: "1",
        CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS: "1",
        CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
        // A session that is sent to the background would keep the lease.
        CLAUDE_CODE_DISABLE_AGENT_VIEW: "1",
        // Otherwise it asks whether to trust the session's folder, which is launch's own, and stores the answer.
        CLAUDE_CODE_SANDBOXED: "1",
        // An editor adds tools of its own, and its open files.
        CLAUDE_CODE_AUTO_CONNECT_IDE: "false",
      },
      files: {
        [SERVERS_FILE]: serversJson(entryOf(server)),
        [PROMPT_FILE]: [briefing, ...appended.map(([, text]) => text)].join("\n\n"),
      },
    })),
  /** It names its tools in its first message. */
  async offeredTools({ setup, run }) {
    const args = [
      ...setup.args,
      ...["--settings", JSON.stringify({ disableAllHooks: true }), "--no-session-persistence"],
      ...["--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--print"],
    ];
    const printed = await run(args, { input: `${JSON.stringify(MESSAGE_FOR_NO_MODEL)}\n` });
    return printed
      .split("\n")
      .flatMap((line) => orUndefined(() => initMessage.parse(JSON.parse(line)).tools) ?? []);
  },
  toolPrefix: `${ALL_OUR_TOOLS}__`,
  harmlessTools: [],
};
