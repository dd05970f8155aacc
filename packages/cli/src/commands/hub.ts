import { resolve } from "node:path";
import { loadHubAgents } from "@tool-host/admin";
import type { HubSettings } from "@tool-host/hub";
import { EnrolledAgents, listensEverywhere, openLog, resolveHome, stopRunningHub } from "@tool-host/platform";
import { messageOf, onAbort, parseHubUrl, ToolHostError } from "@tool-host/protocol";
import { type Command, InvalidArgumentError, Option } from "commander";
import { command, dataCommand, EXPIRES_FLAG, listenAddress, parsePort } from "../declare.ts";
import { loadAgentState, loadHost } from "../roles.ts";
import { interruption, readLink } from "../terminal/input.ts";
import { type JsonFlag, listing, localTime, notice, report, warn } from "../terminal/output.ts";

interface HubFlags {
  listen?: string;
  port?: number;
  publicUrl?: string;
  tlsCert?: string;
  tlsKey?: string;
  metrics?: HubSettings["metrics"];
  background?: boolean;
}

const FLAG_OF = {
  listen: "--listen",
  port: "--port",
  publicUrl: "--public-url",
  tls: "--tls-cert",
  metrics: "--metrics",
};

function parseMetrics(text: string): HubSettings["metrics"] {
  const [, listen = "127.0.0.1", port] = /^(?:(.+):)?(\d+)$/.exec(text) ?? [];
  if (port === undefined)
    throw new InvalidArgumentError("Give a port, or an address and a port: 192.0.2.7:47601.");
  return { listen: listenAddress(listen), port: parsePort(port) };
}

function settingsOf({ listen, port, publicUrl, tlsCert, tlsKey, metrics }: HubFlags) {
  const hasTls = tlsCert !== undefined && tlsKey !== undefined;
  if (!hasTls && (tlsCert ?? tlsKey) !== undefined)
    throw new ToolHostError("InvalidInput", "Give --tls-cert and --tls-key together.");
  const settings: Partial<HubSettings> = {
    listen: listen === undefined ? undefined : listenAddress(listen),
    port,
    metrics,
    publicUrl: publicUrl === undefined ? undefined : parseHubUrl(publicUrl, "--public-url"),
    tls: hasTls ? { cert: resolve(tlsCert), key: resolve(tlsKey) } : undefined,
  };
  return Object.values<unknown>(settings).some((value) => value !== undefined) ? settings : undefined;
}

/** The command that started a background hub waits to be told how that went. It may have gone since. */
const tellStarter = (problem: string) => process.send?.(problem, undefined, {}, () => undefined);

async function runHub(flags: HubFlags): Promise<void> {
  const interrupted = interruption();
  const { startHub } = await import("@tool-host/hub");
  const options = { home: resolveHome(), settings: settingsOf(flags), background: flags.background };
  const log = await openLog("hub", "warn");
  const hub = await startHub({ ...options, log }).catch((error: unknown) => {
    tellStarter(messageOf(error));
    throw error;
  });
  tellStarter("");
  for (const key of hub.dropped) warn(`the hub ran with ${FLAG_OF[key]} last time, and now runs without it.`);
  if (hub.formerPort !== undefined)
    warn(
      `the hub was on port ${hub.formerPort}. Where that is still dialled, run tool-host hub address URL on a host, and tool-host hub use URL on an agent.`,
    );
  const { listen, port, onDemand, publicUrl, metricsUrl } = hub.about;
  if (metricsUrl !== undefined) notice(`Its metrics are at ${metricsUrl}.`);
  const where = listensEverywhere(listen) ? "every address" : listen;
  notice(`The hub listens on ${where}, port ${port}${publicUrl === undefined ? "" : `, as ${publicUrl}`}.`);
  if (onDemand)
    notice("It listens beyond loopback only while an invite, a pairing or an enrolment needs that.");
  onAbort(interrupted, () => void hub.close());
  await hub.closed;
}

async function enroll(flags: JsonFlag & { name?: string; host?: string; expires: number }): Promise<void> {
  const { enrollAgent } = await loadHubAgents();
  const { url, expiresAt } = await enrollAgent({ ...flags, hours: flags.expires }, notice);
  const command = `tool-host hub use "${url}"`;
  report(flags, { url, command, expiresAt }, [
    `This lets one agent use the hub. It works once, until ${localTime(expiresAt)}, so send it privately.`,
    "On the agent's machine, run:",
    "",
    `  ${command}`,
  ]);
}

async function use(words: string[], flags: JsonFlag): Promise<void> {
  const [{ hubsInUse, useHub }, state] = await Promise.all([import("@tool-host/agent"), loadAgentState()]);
  if (words.length > 0) await useHub(state, await readLink(words));
  const hubs = hubsInUse(state);
  const nameOf = (url: string) => (url === "local" ? "this machine's own hub" : `the hub at ${url}`);
  report(flags, { hubs }, [
    ...hubs.map(({ url, current }) => current && `New invites go through ${nameOf(url)}.`),
    ...hubs.map(
      ({ url, machines }) => machines.length > 0 && `Paired through ${nameOf(url)}: ${machines.join(", ")}.`,
    ),
  ]);
}

async function leave(typed: string, flags: JsonFlag): Promise<void> {
  const url = await (await import("@tool-host/agent")).leaveHub(await loadAgentState(), typed);
  report(flags, { url }, [`This agent no longer uses the hub at ${url}.`]);
}

function listAgents(flags: JsonFlag): void {
  const agents = new EnrolledAgents(resolveHome()).list();
  const rows = agents.map(({ name, id, enrolledAt }) => [name, id, enrolledAt ? localTime(enrolledAt) : ""]);
  const none = "No agent is enrolled. Make a link for one with tool-host hub enroll.";
  report(flags, { agents }, listing(["NAME", "ID", "ENROLLED"], rows, none));
}

async function removeAgent(typed: string, flags: JsonFlag): Promise<void> {
  const { id, name } = await (await loadHubAgents()).removeAgent(typed);
  report(flags, { id, name }, [
    `${name} and its machines are cut off. If it enrolls again, its pairings return.`,
  ]);
}

async function readdress(typed: string, flags: JsonFlag): Promise<void> {
  const { host, state } = await loadHost();
  const moved = await host.readdressHub(state, typed);
  const pairings = moved.map(({ agent: { id, name }, hub }) => ({ id, name, hub: hub?.url }));
  const lines = pairings.map(({ name, hub }) => `The hub of ${name} is now dialled at ${hub}.`);
  report(flags, { pairings }, lines);
}

/** The commands for a hub that is not on the agent's machine, or no longer where it was. */
function declareSharedHub(hub: Command): void {
  dataCommand(hub, "enroll", "On the hub's machine: make a link that lets one agent use it", "--name laptop")
    .option("--name <name>", "what to call the agent here (default: its machine's name)")
    .option(
      "--host <address[:port]>",
      "how the agent and its machines reach this one (default: this machine's name)",
    )
    .option(...EXPIRES_FLAG)
    .action(enroll);
  dataCommand(
    hub,
    "use [link...]",
    "On the agent's machine: choose the hub of new invites, by a link from hub enroll, its address, or local",
    '"https://hub.example.com/e/ID#SECRET"',
  ).action(use);
  dataCommand(
    hub,
    "leave <url>",
    "On the agent's machine: forget a hub, with its open invites",
    "https://hub.example.com",
  ).action(leave);
  dataCommand(hub, "agents", "On the hub's machine: show the agents that may use it").action(listAgents);
  dataCommand(hub, "remove <agent>", "On the hub's machine: cut an agent off", "laptop").action(removeAgent);
  dataCommand(
    hub,
    "address <url>",
    "On the workspace machine: dial a paired hub at its new address",
    "http://192.0.2.7:47600",
  ).action(readdress);
}

export function declareHub(program: Command): void {
  const hub = command(
    program,
    "hub",
    "Run the hub that paired machines dial; without flags, as it ran last",
    "--port 47600",
  )
    .option(
      "--listen <address>",
      "the address to listen on (default: loopback, and all while another machine needs that)",
    )
    .option("--port <port>", "the port (at first 47600; 0 picks a free one)", parsePort)
    .option("--public-url <url>", "the address to put in invites, when a proxy stands in front")
    .option("--tls-cert <file>", "serve HTTPS with this certificate")
    .option("--tls-key <file>", "the certificate's key")
    .option(
      "--metrics <[address:]port>",
      "serve Prometheus metrics there, by default on loopback",
      parseMetrics,
    )
    .addOption(new Option("--background").hideHelp())
    .action(runHub);

  dataCommand(hub, "stop", "End the running hub").action(async (flags: JsonFlag) => {
    const stopped = (await stopRunningHub(resolveHome())) !== undefined;
    report(flags, { stopped }, [stopped ? "The hub has stopped." : "No hub was running."]);
  });
  declareSharedHub(hub);
}
