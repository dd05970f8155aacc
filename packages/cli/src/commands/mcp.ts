import { resolve } from "node:path";
import { expandHome } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import { Argument, type Command, Option } from "commander";
import { CLIENTS, LAUNCHED_CLIENTS } from "../clients/clients.ts";
import { command, dataCommand, LOCAL_COMMANDS_FLAG } from "../declare.ts";
import { withAgent } from "../roles.ts";
import { interruption } from "../terminal/input.ts";
import { type JsonFlag, notice, report, warn } from "../terminal/output.ts";

interface ServerFlags {
  on?: string;
  workspace?: string;
  allowLocalCommands?: boolean;
  remoteOnly?: boolean;
  /** The folder in which `launch` was typed. It has told the model of the place already. */
  launchedIn?: string;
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
  // That is Transfer's local side, though the client runs elsewhere.
  if (flags.launchedIn !== undefined) process.chdir(flags.launchedIn);
  const briefed = flags.launchedIn !== undefined;
  const { serveMcpOnStdio } = await (await import("@tool-host/agent")).loadMcp();
  if (process.stdin.isTTY)
    notice(
      "This waits for an MCP client on stdin; Ctrl-C stops it. To set a client up, see tool-host mcp config --help.",
    );
  await withAgent((agent) => serveMcpOnStdio(agent, on ?? null, interruption(), { briefed }), {
    workspace,
    allowLocalCommands,
    onlyOn,
  });
}

function argumentsFor(flags: ServerFlags): string[] {
  const { on, workspace, allowLocalCommands } = flags;
  return [
    ...(on === undefined ? [] : ["--on", on]),
    ...(onlyPlaceOf(flags) === undefined ? [] : ["--remote-only"]),
    ...(workspace === undefined ? [] : ["--workspace", resolve(expandHome(workspace))]),
    ...(allowLocalCommands ? ["--allow-local-commands"] : []),
  ];
}

async function config(client: keyof typeof CLIENTS, _flags: unknown, self: Command): Promise<void> {
  const flags = self.optsWithGlobals<ServerFlags & JsonFlag>();
  // A folder that the server would refuse is refused now, while a person is looking.
  const directory = await withAgent((agent) => agent.directory, { workspace: flags.workspace });
  const { parsePlace } = await import("@tool-host/agent");
  // Only a warning, since a client may be set up before its machine is paired.
  const doubt =
    flags.on === undefined || flags.on === "local" ? undefined : directory.doubtAbout(parsePlace(flags.on));
  if (doubt !== undefined) warn(doubt);
  const { serverCommand } = await import("../clients/server-command.ts");
  const [server, { snippet }] = await Promise.all([serverCommand(argumentsFor(flags)), CLIENTS[client]()]);
  const [{ file }, text] = [snippet, snippet.text(server)];
  if (!flags.json) notice(`Add this to ${file}:`);
  report(flags, { client, file, snippet: text, env: {}, ...server }, text.split("\n"));
  if (!flags.json && client in LAUNCHED_CLIENTS)
    notice(
      `The client's own tools will still work on this machine. To start it without them: tool-host launch ${client} --on ${flags.on ?? "PLACE"}`,
    );
}

const withServerFlags = (declared: Command) =>
  declared
    .option("--on <place>", "start routed to MACHINE or MACHINE/WORKSPACE")
    .option("--remote-only", "run no call locally, or anywhere but the place that --on names")
    .option("--workspace <dir>", "the local workspace (default: the folder that the server starts in)")
    .option(...LOCAL_COMMANDS_FLAG);

export function declareMcp(program: Command): void {
  const mcp = command(program, "mcp", "Serve the tools to an MCP client, on stdio", "--on workstation");
  withServerFlags(mcp).addOption(new Option("--launched-in <dir>").hideHelp()).action(serve);
  withServerFlags(
    dataCommand(mcp, "config", "Print the settings that a client needs", "claude-code --on workstation"),
  )
    .addArgument(new Argument("<client>", "the MCP client").choices(Object.keys(CLIENTS)))
    .action(config);
}
