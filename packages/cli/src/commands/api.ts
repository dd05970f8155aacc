import { openLog } from "@tool-host/platform";
import { onAbort } from "@tool-host/protocol";
import type { Command } from "commander";
import {
  command,
  dataCommand,
  listenAddress,
  LOCAL_COMMANDS_FLAG,
  LOCAL_WORKSPACE_FLAG,
  parseDuration,
  parseInteger,
  parsePort,
  repeated,
} from "../declare.ts";
import { loadAgentState, withAgent } from "../roles.ts";
import { interruption } from "../terminal/input.ts";
import { type JsonFlag, listing, localTime, notice, report, warn } from "../terminal/output.ts";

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
const listed = (typed: string[]) => typed.flatMap((each) => each.trim().split(/\s*,\s*/));

async function serve({ allowHost, on, ...flags }: ServeFlags): Promise<void> {
  const interrupted = interruption();
  const listen = listenAddress(flags.listen);
  const { startApi } = await (await import("@tool-host/agent")).loadApi();
  const api = await startApi({
    ...flags,
    listen,
    allowedHosts: allowHost,
    route: on?.at(-1),
    onNotice: notice,
    log: await openLog("api", "info"),
  });
  notice(`The API listens on ${api.url}`);
  if (!/^http:\/\/(127\.|\[::1\])/.test(api.url))
    warn("keys and files cross the network unencrypted. Put a proxy with TLS in front.");
  await new Promise<void>((stop) => onAbort(interrupted, stop));
  await api.close();
}

async function loadKeys() {
  const { ApiKeys } = await import("@tool-host/agent");
  return new ApiKeys(await loadAgentState());
}

async function create(name: string, flags: KeyFlags): Promise<void> {
  const { group = USUAL_GROUPS, rate, expires, approver = false, anyMachine = false } = flags;
  const expiresAt = expires === undefined ? undefined : new Date(Date.now() + expires).toISOString();
  const { groupsOf, needsLocal, placesOf } = await (await import("@tool-host/agent")).loadKeyTerms();
  const { groups, places } = await withAgent(async (agent) => ({
    groups: groupsOf(agent, listed(group)),
    places: await placesOf(agent, flags.on ? listed(flags.on) : anyMachine ? [] : undefined),
  }));
  const keys = await loadKeys();
  const terms = { name, groups, reach: { places, anyMachine }, rate, approver, expiresAt };
  const key = await keys.create(terms);
  const reached = keys.placesOf(terms).join(", ");
  notice(
    `The key ${name} may use the groups ${groups.join(", ")}, on ${reached || "no machine"}. It is shown only this once.`,
  );
  if (reached === "")
    warn(
      "no machine is paired, and this key will reach none that is paired later. Pair first, or make a key with --any-machine or --on local.",
    );
  const unusable = places.includes("local") ? [] : groups.filter(needsLocal);
  if (unusable.length > 0)
    warn(
      `these groups also work on this machine, so they need a key with --on local: ${unusable.join(", ")}.`,
    );
  if (approver) warn("whoever holds it can approve its calls as you would, on this machine too.");
  report(flags, { key, ...terms }, [key]);
}

async function list(flags: JsonFlag): Promise<void> {
  const stored = await loadKeys();
  const keys = stored.all().map(({ hash: _, ...terms }) => terms);
  const rows = keys.map(({ name, groups, reach, rate, approver, expiresAt }) => [
    name,
    groups.join(","),
    String(rate),
    approver ? "yes" : "no",
    expiresAt === undefined ? "never" : localTime(expiresAt),
    stored.placesOf({ reach }).join(",") || "none",
  ]);
  const header = ["NAME", "GROUPS", "A MINUTE", "APPROVES", "EXPIRES", "PLACES"];
  report(flags, { keys }, listing(header, rows, "There are no keys."));
}

async function revoke(typed: string, flags: JsonFlag): Promise<void> {
  const keys = await loadKeys();
  const name = await keys.revoke(typed);
  const { endKeyJobs } = await (await import("@tool-host/agent")).loadApi();
  const problems = await endKeyJobs(await loadAgentState(), keys);
  problems.forEach(warn);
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
    "--on workstation",
  )
    .option("--port <port>", "0 picks a free one", parsePort, 47_610)
    .option("--listen <address>", "the address to listen on", "127.0.0.1")
    .option("--allow-host <name>", "also answer requests for this host name", repeated)
    .option("--on <place>", "start each conversation routed to MACHINE or MACHINE/WORKSPACE", repeated)
    .option(...LOCAL_WORKSPACE_FLAG)
    .option(...LOCAL_COMMANDS_FLAG)
    .action(serve);
  const example = "builds --group read,exec,remote --on workstation";
  const key = command(api, "key", "Choose who may use the API", `create ${example}`);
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
    .option("--rate <count>", "requests a minute", parseInteger(1, 1_000_000), 600)
    .option("--expires <time>", "such as 12h or 30d (default: never)", parseDuration)
    .option("--approver", "let its holder answer the questions that are for you")
    // `api` has an --on too, and Commander gives every one on the line to that.
    .action((name: string, flags: KeyFlags) => create(name, { ...flags, on: api.opts<ServeFlags>().on }));
  dataCommand(key, "list", "Show the keys' names and limits").action(list);
  dataCommand(key, "revoke <name>", "End a key at once", "builds").action(revoke);
}
