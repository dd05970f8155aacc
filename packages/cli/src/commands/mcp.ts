import { resolve } from "node:path";
import { loadInstall } from "@tool-host/admin";
import { expandHome, resolveHome } from "@tool-host/platform";
import { ToolHostError, visibleJson } from "@tool-host/protocol";
import { Argument, type Command } from "commander";
import { command, dataCommand, LOCAL_COMMANDS_FLAG } from "../declare.ts";
import { withAgent } from "../roles.ts";
import { interruption } from "../terminal/input.ts";
import { type JsonFlag, notice, report, warn } from "../terminal/output.ts";

/** How a client starts the server. */
interface ServerCommand {
  command: string;
  args: string[];
  env?: Record<string, string>;
}

const NAME = "tool-host";

const mcpServersJson = (launch: ServerCommand) =>
  visibleJson({ mcpServers: { [NAME]: { type: "stdio", ...launch } } }, 2);

/** JSON's strings, and its lists of them, are TOML's too. */
function codexToml({ command, args, env }: ServerCommand): string {
  const assign = (values: object) =>
    Object.entries(values).map(([key, value]) => `${key} = ${visibleJson(value)}`);
  // Codex passes on few variables, and the Secret Service cannot be found without these.
  const passed = process.platform === "linux" && {
    env_vars: ["DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"],
  };
  return [
    `[mcp_servers.${NAME}]`,
    ...assign({ command, args, ...passed }),
    ...(env ? ["", `[mcp_servers.${NAME}.env]`, ...assign(env)] : []),
  ].join("\n");
}

const opencodeJson = ({ command, args, env }: ServerCommand) =>
  visibleJson({ mcp: { [NAME]: { type: "local", command: [command, ...args], environment: env } } }, 2);

/** For each client, its snippet and where that goes. */
const MCP_CLIENTS = {
  "claude-code": { file: ".mcp.json in your project", snippet: mcpServersJson },
  codex: { file: "~/.codex/config.toml", snippet: codexToml },
  cursor: { file: "~/.cursor/mcp.json, or .cursor/mcp.json in your project", snippet: mcpServersJson },
  opencode: {
    file: "~/.config/opencode/opencode.json, or opencode.json in your project",
    snippet: opencodeJson,
  },
};

interface ServerFlags {
  on?: string;
  workspace?: string;
  allowLocalCommands?: boolean;
  remoteOnly?: boolean;
}

/** The place that `--remote-only` confines the server to. */
function onlyPlaceOf({ on, remoteOnly, allowLocalCommands }: ServerFlags): string | undefined {
  if (!remoteOnly) return undefined;
  if (!on || on === "local")
    throw new ToolHostError("InvalidInput", "--remote-only needs another machine. Name it with --on PLACE.");
  if (allowLocalCommands)
    throw new ToolHostError(
      "InvalidInput",
      "--remote-only runs no local command, so it cannot go with --allow-local-commands. Leave one out.",
    );
  return on;
}

async function serve(flags: ServerFlags): Promise<void> {
  const [{ on, workspace, allowLocalCommands = false }, onlyOn] = [flags, onlyPlaceOf(flags)];
  const { serveMcpOnStdio } = await (await import("@tool-host/agent")).loadMcp();
  if (process.stdin.isTTY)
    notice(
      "This waits for an MCP client on stdin; Ctrl-C stops it. To set a client up, see tool-host mcp config --help.",
    );
  await withAgent((agent) => serveMcpOnStdio(agent, on ?? null, interruption()), {
    workspace,
    allowLocalCommands,
    onlyOn,
  });
}

/** Every path is absolute: a client starts the server in a folder, and with a PATH, of its own. */
async function launchOf(flags: ServerFlags): Promise<ServerCommand> {
  const { on, workspace, allowLocalCommands } = flags;
  const { lastingPath } = await loadInstall();
  const { TOOL_HOST_HOME, TOOL_HOST_CREDENTIALS } = process.env;
  const env = {
    ...(TOOL_HOST_HOME && { TOOL_HOST_HOME: resolveHome() }),
    ...(TOOL_HOST_CREDENTIALS && { TOOL_HOST_CREDENTIALS }),
  };
  const args = [
    resolve(process.argv[1] ?? ""),
    "mcp",
    ...(on === undefined ? [] : ["--on", on]),
    ...(onlyPlaceOf(flags) === undefined ? [] : ["--remote-only"]),
    ...(workspace === undefined ? [] : ["--workspace", resolve(expandHome(workspace))]),
    ...(allowLocalCommands ? ["--allow-local-commands"] : []),
  ];
  return { command: lastingPath(process.execPath), args, ...(Object.keys(env).length > 0 && { env }) };
}

async function config(client: keyof typeof MCP_CLIENTS, _flags: unknown, self: Command): Promise<void> {
  const flags = self.optsWithGlobals<ServerFlags & JsonFlag>();
  // A folder that the server would refuse is refused now, while a person is looking.
  const directory = await withAgent((agent) => agent.directory, { workspace: flags.workspace });
  const { parsePlace } = await import("@tool-host/agent");
  // Only a warning, since a client may be set up before its machine is paired.
  const doubt =
    flags.on === undefined || flags.on === "local" ? undefined : directory.doubtAbout(parsePlace(flags.on));
  if (doubt !== undefined) warn(doubt);
  const [launch, { file, snippet }] = [await launchOf(flags), MCP_CLIENTS[client]];
  const text = snippet(launch);
  if (!flags.json) notice(`Add this to ${file}:`);
  report(flags, { client, file, snippet: text, env: {}, ...launch }, text.split("\n"));
}

const withServerFlags = (declared: Command) =>
  declared
    .option("--on <place>", "start routed to MACHINE or MACHINE/WORKSPACE")
    .option("--remote-only", "run no call locally, or anywhere but the place that --on names")
    .option("--workspace <dir>", "the local workspace (default: the folder that the server starts in)")
    .option(...LOCAL_COMMANDS_FLAG);

export function declareMcp(program: Command): void {
  const mcp = command(program, "mcp", "Serve the tools to an MCP client, on stdio", "--on workstation");
  withServerFlags(mcp).action(serve);
  withServerFlags(
    dataCommand(mcp, "config", "Print the settings that a client needs", "claude-code --on workstation"),
  )
    .addArgument(new Argument("<client>", "the MCP client").choices(Object.keys(MCP_CLIENTS)))
    .action(config);
}
