import { existsSync, readFileSync } from "node:fs";
import { expandHome, fileError, readSettings } from "@tool-host/platform";
import { messageOf, orUndefined, ToolHostError } from "@tool-host/protocol";
import type { Command } from "commander";
import { command, dataCommand, repeated } from "../declare.ts";
import { loadHost, withAgent } from "../roles.ts";
import { interruption, readStdin } from "../terminal/input.ts";
import { type JsonFlag, listing, notice, report, warn } from "../terminal/output.ts";
import { accept, listShared, share, show, unshare } from "./shared-servers.ts";

interface AddFlags extends JsonFlag {
  share?: boolean;
  env?: string[];
  header?: string[];
}

/** `NAME=VALUE` or `Name: value`. A bare name takes its value from this environment, and so stays off the command line. */
function valuesOf(typed: string[] = [], separator: "=" | ":"): Record<string, string> {
  const pairs = typed.map((each): [string, string] => {
    const at = each.indexOf(separator);
    const value = at < 0 ? process.env[each] : each.slice(at + 1);
    if (at > 0 && separator === ":") return [each.slice(0, at).trim(), each.slice(at + 1).trim()];
    if (value !== undefined && separator === "=") return [at < 0 ? each : each.slice(0, at), value];
    throw new ToolHostError(
      "InvalidInput",
      separator === "="
        ? "--env takes NAME=VALUE, or the NAME of a variable that is set and exported here."
        : "--header takes 'Name: value', in quotes.",
    );
  });
  return Object.fromEntries(pairs);
}

async function readDocument(source: string) {
  const [isText, path] = [source.trimStart().startsWith("{"), expandHome(source)];
  if (!isText && source !== "-" && !existsSync(path)) {
    throw new ToolHostError(
      "InvalidInput",
      "Give a name and then a URL, a name and then -- and a command, or a JSON file that exists.",
    );
  }
  const file = isText || source === "-" ? undefined : source;
  try {
    const text = readSettings(
      isText ? Buffer.from(source) : source === "-" ? await readStdin() : readFileSync(path),
    );
    const locate = (at: string[]) => `${file === undefined ? "" : `${file}, `}line ${text.lineOf(at)}`;
    return { json: text.value, locate };
  } catch (error) {
    if (error instanceof Error && "syscall" in error) throw fileError(error, source);
    throw new ToolHostError(
      "InvalidInput",
      `${file ?? "That"} is not JSON (${messageOf(error)}). Nothing was added.`,
    );
  }
}

async function add(name: string, [first, ...args]: string[], flags: AddFlags): Promise<void> {
  const { definitionsIn, toDefinition } = await import("@tool-host/system");
  const values = { env: valuesOf(flags.env, "="), headers: valuesOf(flags.header, ":") };
  if (first === undefined && (flags.env ?? flags.header))
    throw new ToolHostError("InvalidInput", "--env and --header go with a name and a command or URL.");
  const entry =
    /^\w+:\/\//.test(first ?? "") && args.length === 0 ? { url: first } : { command: first, args };
  const document = first === undefined ? await readDocument(name) : undefined;
  const found = document && definitionsIn(document.json, process.cwd(), document.locate);
  const definitions = found?.definitions ?? [toDefinition(name, { ...entry, ...values }, process.cwd())];
  const { off = [], unused = [], warnings = [] } = found ?? {};
  if (!flags.share) await withAgent((agent) => agent.mcpServers.list.add(definitions));
  for (const each of off) notice(`${each} is switched off there, so it was left out.`);
  if (unused.length > 0) notice(`These keys have no effect here: ${unused.join(", ")}.`);
  warnings.forEach(warn);
  if (!flags.share && args.includes("--share"))
    warn(
      "After --, --share goes to the server, so this one is not shared. To share it, put --share before --.",
    );
  if (flags.share) {
    const { withStartFolder } = await import("@tool-host/capabilities/mcp");
    return share(
      definitions.map((each) => withStartFolder(each, process.cwd())),
      flags,
    );
  }
  const added = definitions.map((definition) => definition.name);
  report(flags, { added }, [
    `Added: ${added.join(", ") || "nothing"}. To try it: tool-host mcp-server list --check`,
  ]);
}

async function list(flags: JsonFlag & { check?: boolean }): Promise<void> {
  const { describeEndpoint } = await import("@tool-host/system");
  const interrupted = interruption();
  const servers = await withAgent(async (agent) => {
    interrupted.addEventListener("abort", () => void agent.close());
    const statuses = flags.check ? await agent.mcpServers.start() : [];
    return agent.mcpServers.list.all().map(({ name, endpoint, credentials }) => ({
      name,
      type: endpoint.type,
      server: describeEndpoint(endpoint),
      values: Object.keys(credentials),
      ...statuses.find((status) => status.name === name),
    }));
  });
  const rows = servers.map(({ name, server, values }) => [name, server, values.join(", ")]);
  const { shared, lines: sharedLines } = await listShared(flags.check ? interrupted : undefined);
  const lines =
    rows.length === 0 && shared.length > 0
      ? []
      : listing(["NAME", "SERVER", "VARIABLES OR HEADERS"], rows, "No MCP server has been added.");
  const checks = servers.map(
    ({ name, tools, problem }) =>
      tools &&
      (problem === undefined ? `${name} works. Tools: ${tools.length}` : `${name} fails: ${problem}`),
  );
  if ([...servers, ...shared].some(({ problem }) => problem !== undefined)) process.exitCode = 1;
  report(flags, { servers, shared }, [
    ...lines,
    ...checks,
    rows.length > 0 && shared.length > 0 && "",
    ...sharedLines,
  ]);
}

async function remove(name: string, flags: JsonFlag & { share?: boolean }): Promise<void> {
  const { host, state } = await loadHost();
  const shared = orUndefined(() => host.sharedServers(state)) ?? [];
  const isShared = shared.some((server) => server.name === name);
  const meansShared = async () => {
    const own = await withAgent(({ mcpServers }) => mcpServers.list.all());
    return own.length === 0 || (isShared && !own.some((server) => server.name === name));
  };
  if (flags.share || (shared.length > 0 && (await meansShared()))) return unshare(name, flags);
  await withAgent((agent) => agent.mcpServers.list.remove(name));
  if (isShared)
    notice(
      `A server of that name is still shared. To stop that: tool-host mcp-server remove ${name} --share`,
    );
  report(flags, { name }, [`${name} is removed, with its variables and headers.`]);
}

export function declareMcpServer(program: Command): void {
  const example = "memory -- npx -y @modelcontextprotocol/server-memory";
  const parent = command(
    program,
    "mcp-server",
    "Give the model loop the tools of other MCP servers, or share them with paired agents",
    `add ${example}`,
  );
  dataCommand(parent, "add", "Add a server, or all that an mcpServers JSON file names", example)
    .argument("<name>", "what to call it; or a JSON file, or - to read JSON from standard input")
    .argument("[server...]", "its URL, or -- and the command that starts it")
    .option(
      "--env <name[=value]>",
      "a variable for the command; a bare name takes its value from here",
      repeated,
    )
    .option(
      "--header <header>",
      "such as 'Authorization: Bearer ${TOKEN}', filled in at each start",
      repeated,
    )
    .option("--share", "offer its tools to the agents that are paired with this machine, under your policy")
    .action(add);
  dataCommand(parent, "list", "Show the servers, without their secrets", "--check")
    .option("--check", "start each one, and say whether it works")
    .action(list);
  dataCommand(parent, "show <name>", "Show the tools that a shared server offers", "memory").action(show);
  dataCommand(parent, "accept", "Show how a shared server's tools have changed, and accept that", "memory")
    .argument("<name>", "the shared server")
    .argument("[fingerprint]", "that of the changes which you have seen; without it, a terminal asks")
    .action(accept);
  dataCommand(parent, "remove <name>", "Remove a server", "memory")
    .option("--share", "the shared one, if the model loop has one of that name too")
    .action(remove);
}
