import { resolve } from "node:path";
import { loadInstall } from "@tool-host/admin";
import { expandHome, resolveHome } from "@tool-host/platform";
import { Argument, type Command } from "commander";
import { command, dataCommand } from "../declare.ts";
import { withAgent } from "../roles.ts";
import { interruption } from "../terminal/input.ts";
import { type JsonFlag, notice, report } from "../terminal/output.ts";
import { type Launch, MCP_CLIENTS } from "./mcp-clients.ts";

interface ServerFlags {
  on?: string;
  workspace?: string;
  allowLocalCommands?: boolean;
}

async function serve({ on, workspace, allowLocalCommands = false }: ServerFlags): Promise<void> {
  const { serveMcpOnStdio } = await (await import("@tool-host/agent")).loadMcp();
  if (process.stdin.isTTY)
    notice(
      "This waits for an MCP client on stdin; Ctrl-C stops it. To set a client up, see tool-host mcp config --help.",
    );
  await withAgent((agent) => serveMcpOnStdio(agent, on ?? null, interruption()), {
    workspace,
    allowLocalCommands,
  });
}

/** Every path is absolute: a client starts the server in a folder, and with a PATH, of its own. */
async function launchOf({ on, workspace, allowLocalCommands }: ServerFlags): Promise<Launch> {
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
    ...(workspace === undefined ? [] : ["--workspace", resolve(expandHome(workspace))]),
    ...(allowLocalCommands ? ["--allow-local-commands"] : []),
  ];
  return { command: lastingPath(process.execPath), args, ...(Object.keys(env).length > 0 && { env }) };
}

async function config(client: keyof typeof MCP_CLIENTS, flags: ServerFlags & JsonFlag): Promise<void> {
  // A folder that the server would refuse is refused now, while a person is looking.
  const directory = await withAgent((agent) => Promise.resolve(agent.directory), {
    workspace: flags.workspace,
  });
  const { parsePlace } = await import("@tool-host/agent");
  // Only a warning, since a client may be set up before its machine is paired.
  const doubt =
    flags.on === undefined || flags.on === "local" ? undefined : directory.doubtAbout(parsePlace(flags.on));
  if (doubt !== undefined) notice(`Warning: ${doubt}`);
  const [launch, { file, snippet }] = [await launchOf(flags), MCP_CLIENTS[client]];
  const text = snippet(launch);
  if (!flags.json) notice(`Add this to ${file}:`);
  report(flags, { client, file, snippet: text, env: {}, ...launch }, text.split("\n"));
}

const withServerFlags = (declared: Command) =>
  declared
    .option("--on <place>", "start routed to MACHINE or MACHINE/WORKSPACE")
    .option("--workspace <dir>", "the local workspace (default: the folder that the server starts in)")
    .option("--allow-local-commands", "run commands on this machine without asking");

export function declareMcp(program: Command): void {
  const mcp = command(program, "mcp", "Serve the tools to an MCP client, on stdio", "mcp --on workstation");
  withServerFlags(mcp).action(serve);
  withServerFlags(
    dataCommand(
      mcp,
      "config",
      "Print the settings that a client needs",
      "mcp config claude-code --on workstation",
    ),
  )
    .addArgument(new Argument("<client>", "the MCP client").choices(Object.keys(MCP_CLIENTS)))
    .action((client: keyof typeof MCP_CLIENTS, _flags, typed: Command) =>
      config(client, typed.optsWithGlobals()),
    );
}
