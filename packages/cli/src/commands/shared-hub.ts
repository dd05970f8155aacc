import { statSync } from "node:fs";
import {
  EnrolledAgents,
  findRunningHub,
  namesLoopback,
  publicAddress,
  reloadRunningHub,
  resolveHome,
  startBackgroundHub,
} from "@tool-host/platform";
import {
  checkName,
  enrolmentLink,
  newEnrolment,
  pickByName,
  suggest,
  ToolHostError,
  voucherOf,
} from "@tool-host/protocol";
import type { Command } from "commander";
import { dataCommand, parseHours } from "../declare.ts";
import { loadAgentState, loadHost } from "../roles.ts";
import { type JsonFlag, localTime, notice, report, table } from "../terminal/output.ts";
import { readLink } from "./join.ts";

/** The state folder, if it is this user's. A file that root wrote there would shut the hub's own account out. */
function ownHome(): string {
  const home = resolveHome();
  const owner = statSync(home, { throwIfNoEntry: false })?.uid;
  if (owner === undefined || owner === (process.getuid?.() ?? owner)) return home;
  throw new ToolHostError(
    "FileIoError",
    `${home} is another user's. Run this as the user that the hub runs as.`,
  );
}

async function enroll(flags: JsonFlag & { name?: string; host?: string; expires: number }): Promise<void> {
  const [home, name] = [
    ownHome(),
    flags.name === undefined ? undefined : checkName(flags.name, "An agent's name"),
  ];
  const hub = (await findRunningHub(home)) ?? (await startBackgroundHub(home, notice));
  const enrolment = newEnrolment(publicAddress(hub, flags.host), hub.id);
  const expiresAt = new Date(Date.now() + flags.expires * 3_600_000).toISOString();
  await new EnrolledAgents(home).offer({
    keys: voucherOf(enrolment).keys,
    name,
    expiresAt,
    loopback: namesLoopback(enrolment.hubUrl),
  });
  await reloadRunningHub(home);
  const url = enrolmentLink(enrolment);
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
    ...hubs.flatMap(({ url, current }) => (current ? [`New invites go through ${nameOf(url)}.`] : [])),
    ...hubs.flatMap(({ url, machines }) =>
      machines.length > 0 ? [`Paired through ${nameOf(url)}: ${machines.join(", ")}.`] : [],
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
  const none = ["No agent is enrolled. Make a link for one with tool-host hub enroll."];
  report(flags, { agents }, agents.length > 0 ? table([["NAME", "ID", "ENROLLED"], ...rows]) : none);
}

async function removeAgent(typed: string, flags: JsonFlag): Promise<void> {
  const home = ownHome();
  const enrolled = new EnrolledAgents(home);
  const agents = enrolled.list();
  const agent = pickByName(agents, typed);
  if (!agent) {
    const names = agents.map(({ name }) => name);
    throw new ToolHostError("InvalidInput", `No enrolled agent is called ${typed}. ${suggest(typed, names)}`);
  }
  const { id, name, enrolledAt } = agent;
  if (enrolledAt === undefined)
    throw new ToolHostError(
      "InvalidInput",
      "That agent shares the hub's state folder, so it can always use the hub.",
    );
  await enrolled.remove(id);
  await reloadRunningHub(home);
  report(flags, { id, name }, [
    `${name} and its machines are cut off. If it enrolls again, its pairings return.`,
  ]);
}

async function readdress(typed: string, flags: JsonFlag): Promise<void> {
  const { host, state } = await loadHost();
  const pairings = (await host.readdressHub(state, typed)).map(({ agent, hub }) => ({
    id: agent.id,
    name: agent.name,
    hub: hub.url,
  }));
  report(
    flags,
    { pairings },
    pairings.map(({ name, hub }) => `The hub of ${name} is now dialled at ${hub}.`),
  );
}

/** The commands for a hub that is not on the agent's machine, or no longer where it was. */
export function declareSharedHub(hub: Command): void {
  dataCommand(
    hub,
    "enroll",
    "On the hub's machine: make a link that lets one agent use it",
    "hub enroll --name laptop",
  )
    .option("--name <name>", "what to call the agent here (default: its machine's name)")
    .option(
      "--host <address[:port]>",
      "how the agent and its machines reach this one (default: this machine's name)",
    )
    .option(
      "--expires <time>",
      "how long the link works: hours, or a length such as 30m or 7d",
      parseHours,
      24,
    )
    .action(enroll);
  dataCommand(
    hub,
    "use [link...]",
    "On the agent's machine: choose the hub of new invites, by a link from hub enroll, its address, or local",
    'hub use "https://hub.example.com/e/ID#SECRET"',
  ).action(use);
  dataCommand(
    hub,
    "leave <url>",
    "On the agent's machine: forget a hub, with its open invites",
    "hub leave https://hub.example.com",
  ).action(leave);
  dataCommand(hub, "agents", "On the hub's machine: show the agents that may use it", "hub agents").action(
    listAgents,
  );
  dataCommand(hub, "remove <agent>", "On the hub's machine: cut an agent off", "hub remove laptop").action(
    removeAgent,
  );
  dataCommand(
    hub,
    "address <url>",
    "On the workspace machine: dial a paired hub at its new address",
    "hub address http://192.0.2.7:47600",
  ).action(readdress);
}
