import type { AgentProcess } from "@tool-host/agent";
import { isTwoEnded } from "@tool-host/capabilities";
import { openLog } from "@tool-host/platform";
import { messageOf, notPairedWith, suggest, ToolHostError } from "@tool-host/protocol";
import type { Command } from "commander";
import {
  command,
  dataCommand,
  LOCAL_WORKSPACE_FLAG,
  parseDuration,
  parseNumber,
  repeated,
} from "../declare.ts";
import { loadAgentState, withAgent } from "../roles.ts";
import { interruption } from "../terminal/input.ts";
import { type JsonFlag, localTime, notice, report, table } from "../terminal/output.ts";

interface ServeFlags {
  listen: string;
  port: number;
  allowHost?: string[];
  on?: string[];
  workspace?: string;
  allowLocalCommands?: boolean;
}

interface KeyFlags extends JsonFlag {
  group?: string[];
  on?: string[];
  anyMachine?: boolean;
  rate: number;
  expires?: number;
  approver?: boolean;
}

/** They change nothing on any machine. */
const USUAL_GROUPS = ["read", "remote", "skills"];
/** Their tools come and go. */
const ADDED_GROUPS = ["plugin", "mcp", "shared"];
/** Whether each of its tools works on this machine, at least in part. */
const needsLocal = (group: string) => group === "mcp" || isTwoEnded({ group });

const listed = (typed: string[]) => typed.flatMap((each) => each.trim().split(/\s*,\s*/));

async function serve({ allowHost, on, ...flags }: ServeFlags): Promise<void> {
  const interrupted = interruption();
  if (flags.listen === "")
    throw new ToolHostError("InvalidInput", "--listen needs an address, such as 127.0.0.1.");
  const { startApi } = await (await import("@tool-host/agent")).loadApi();
  const api = await startApi({
    ...flags,
    listen: flags.listen.replace(/^\[(.*)\]$/, "$1"),
    allowedHosts: allowHost,
    route: on?.at(-1),
    onNotice: notice,
    log: await openLog("api", "info"),
  });
  notice(`The API listens on ${api.url}`);
  if (!/^http:\/\/(127\.|\[::1\])/.test(api.url))
    notice("Warning: keys and files cross the network unencrypted. Put a proxy with TLS in front.");
  if (!interrupted.aborted) await new Promise((resolve) => interrupted.addEventListener("abort", resolve));
  await api.close();
}

async function loadKeys() {
  const { ApiKeys } = await import("@tool-host/agent");
  return new ApiKeys(await loadAgentState());
}

function groupsOf(agent: AgentProcess, typed: string[]): string[] {
  const tools = agent.conversation().tools();
  const known = [...new Set([...tools.map(({ group }) => group), ...ADDED_GROUPS])];
  const named = listed(typed);
  const unknown = named.find((group) => group !== "all" && !known.includes(group));
  if (unknown !== undefined)
    throw new ToolHostError(
      "InvalidInput",
      `There is no group ${unknown}. ${suggest(unknown, [...known, "all"])}`,
    );
  return named.includes("all") ? known : [...new Set(named)];
}

async function placeOf({ directory, state }: AgentProcess, typed: string): Promise<string> {
  if (typed === "local") return typed;
  const { machine: named, workspaceId } = (await import("@tool-host/agent")).parsePlace(typed);
  const machine = await directory.lookUp(named);
  if (!machine)
    throw notPairedWith(named, ["local", ...state.machines.read().machines.map(({ name }) => name)]);
  const doubt = directory.doubtAbout({ machine: machine.id, workspaceId });
  if (doubt !== undefined) notice(`Warning: ${doubt}`);
  return workspaceId === undefined ? machine.id : `${machine.id}/${workspaceId}`;
}

async function placesOf(agent: AgentProcess, { on, anyMachine }: KeyFlags): Promise<string[]> {
  if (on === undefined && !anyMachine) {
    await agent.directory
      .all()
      .catch((error: unknown) =>
        notice(`Warning: a machine that has only just joined is left out. ${messageOf(error)}`),
      );
    return agent.state.machines.read().machines.map(({ id }) => id);
  }
  const places = new Set<string>();
  for (const typed of listed(on ?? [])) places.add(await placeOf(agent, typed));
  return [...places];
}

async function create(name: string, flags: KeyFlags): Promise<void> {
  const { group = USUAL_GROUPS, rate, expires, approver = false, anyMachine = false } = flags;
  const expiresAt = expires === undefined ? undefined : new Date(Date.now() + expires).toISOString();
  const { groups, places } = await withAgent(async (agent) => ({
    groups: groupsOf(agent, group),
    places: await placesOf(agent, flags),
  }));
  const [keys, terms] = [
    await loadKeys(),
    { name, groups, reach: { places, anyMachine }, rate, approver, expiresAt },
  ];
  const key = await keys.create(terms);
  const reached = keys.placesOf(terms).join(", ");
  notice(
    `The key ${name} may use the groups ${groups.join(", ")}, on ${reached || "no machine"}. It is shown only this once.`,
  );
  if (reached === "")
    notice(
      "Warning: no machine is paired, and this key will reach none that is paired later. Pair first, or make a key with --any-machine or --on local.",
    );
  const unusable = places.includes("local") ? [] : groups.filter(needsLocal);
  if (unusable.length > 0)
    notice(
      `Warning: these groups also work on this machine, so they need a key with --on local: ${unusable.join(", ")}.`,
    );
  if (approver) notice("Warning: whoever holds it can approve its calls as you would, on this machine too.");
  report(flags, { key, ...terms }, [key]);
}

async function list(flags: JsonFlag): Promise<void> {
  const stored = await loadKeys();
  const keys = stored.all().map(({ hash: _, ...terms }) => terms);
  const rows = table([
    ["NAME", "GROUPS", "A MINUTE", "APPROVES", "EXPIRES", "PLACES"],
    ...keys.map(({ name, groups, reach, rate, approver, expiresAt }) => [
      name,
      groups.join(","),
      String(rate),
      approver ? "yes" : "no",
      expiresAt === undefined ? "never" : localTime(expiresAt),
      stored.placesOf({ reach }).join(",") || "none",
    ]),
  ]);
  report(flags, { keys }, keys.length > 0 ? rows : ["There are no keys."]);
}

async function revoke(typed: string, flags: JsonFlag): Promise<void> {
  const keys = await loadKeys();
  const name = await keys.revoke(typed);
  const { endKeyJobs } = await (await import("@tool-host/agent")).loadApi();
  const problems = await endKeyJobs(await loadAgentState(), keys);
  for (const problem of problems) notice(`Warning: ${problem}`);
  if (problems.length > 0) notice("tool-host api tries again while it runs. Or see tool-host jobs list.");
  report(flags, { name, ...(problems.length > 0 && { problems }) }, [
    `The key ${name} is revoked. Its open calls, commands and jobs end.`,
  ]);
}

export function declareApi(program: Command): void {
  const api = command(
    program,
    "api",
    "Serve the tools over HTTP, to programs that hold a key",
    "api --on workstation",
  )
    .option("--port <port>", "0 picks a free one", parseNumber(0, 65_535, { whole: true }), 47_610)
    .option("--listen <address>", "the address to listen on", "127.0.0.1")
    .option("--allow-host <name>", "also answer requests for this host name", repeated)
    .option("--on <place>", "start each conversation routed to MACHINE or MACHINE/WORKSPACE", repeated)
    .option(...LOCAL_WORKSPACE_FLAG)
    .option("--allow-local-commands", "run commands on this machine without asking")
    .action(serve);
  const example = "api key create builds --group read,exec,remote --on workstation";
  const key = command(api, "key", "Choose who may use the API", example);
  dataCommand(key, "create <name>", "Make a key, and print it once", example)
    .option(
      "--group <groups>",
      `the tool groups that it may use, or all (default: ${USUAL_GROUPS.join()})`,
      repeated,
    )
    .option(
      "--on <place>",
      "a place that it reaches: MACHINE, MACHINE/WORKSPACE or local; may be repeated (default: the machines paired now)",
      repeated,
    )
    .option("--any-machine", "let it reach every paired machine, also those paired later")
    .option("--rate <count>", "requests a minute", parseNumber(1, 1_000_000, { whole: true }), 600)
    .option("--expires <time>", "such as 12h or 30d (default: never)", parseDuration)
    .option("--approver", "let its holder answer the questions that are for you")
    // `api` has an --on too, and Commander gives every one on the line to that.
    .action((name: string, flags: KeyFlags) => create(name, { ...flags, on: api.opts<ServeFlags>().on }));
  dataCommand(key, "list", "Show the keys' names and limits", "api key list").action(list);
  dataCommand(key, "revoke <name>", "End a key at once", "api key revoke builds").action(revoke);
}
