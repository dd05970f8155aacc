import { builtinTools } from "@tool-host/capabilities";
import { describeJob, type JobInfo, type LeaseInfo, ToolHostError, visible } from "@tool-host/protocol";
import * as z from "zod";
import type { MachineInfo } from "../machines/directory.ts";
import { describePrepared, type Prepared } from "../plugins/preparation.ts";
import { mismatchOf, type RemotePlace } from "../remote/remote-place.ts";
import { type AgentTool, defineAgentTool } from "./agent-tool.ts";

function describeMachine({ id, name, online, paused, workspaces, twin }: MachineInfo): string {
  const folders = workspaces.map((workspace) => workspace.id + (workspace.busy ? " (busy)" : ""));
  return `${name} (${id}): ${online ? (paused ? "paused" : "online") : "offline"}; workspaces: ${folders.join(", ") || "none"}${twin ? "; two live copies of it exist, and calls go to the one that connected first" : ""}`;
}

const list = defineAgentTool({
  name: "RemoteToolHost.List",
  description:
    "List the paired machines, whether each is online, their workspaces, and where this conversation's calls go now.",
  group: "remote",
  input: z.object({}),
  readOnly: true,
  placeless: true,
  async run(_input, { directory, route, signal }) {
    const machines = await directory.list({ signal });
    const none = directory.reach.terms.anyMachine
      ? "No machine is paired. A person can pair one with tool-host invite."
      : "This key reaches no paired machine. Use a key that was made with --on PLACE.";
    const lines = machines.length > 0 ? machines.map(describeMachine) : [none];
    return {
      text: [...lines, `Route: ${route.target ?? "none yet"}`].join("\n"),
      data: { machines, route: route.target },
    };
  },
});

const MENTIONED_JOBS = 10;

function describeJobs(jobs: JobInfo[]): string[] {
  const section = (heading: string, some: JobInfo[]) => {
    const more = some.length > MENTIONED_JOBS ? `, the last ${MENTIONED_JOBS} of ${some.length}` : "";
    const lines = some.slice(-MENTIONED_JOBS).map((job) => `  ${describeJob(job)}`);
    return some.length > 0 ? [`${heading}${more} (RemoteToolHost_Jobs reads their output):`, ...lines] : [];
  };
  return [
    ...section(
      "Jobs that ended meanwhile",
      jobs.filter(({ status }) => status !== "running"),
    ),
    ...section(
      "Jobs that are running",
      jobs.filter(({ status }) => status === "running"),
    ),
  ];
}

const toolsAt = ({ info }: RemotePlace) =>
  builtinTools
    .filter((tool) => tool.actsAs === undefined && mismatchOf(info, tool, []) === undefined)
    .map(({ name }) => name);

function describeSandbox({ problem, domains }: NonNullable<LeaseInfo["sandbox"]>): string {
  if (problem !== undefined)
    return `The sandbox does not work there (${problem}), so each command needs approval.`;
  const network = domains.length > 0 ? `reach only ${domains.join(", ")}` : "have no network";
  return (
    "Commands run unasked in a sandbox. They can write only in the workspace and a temporary folder, " +
    `see no secret files or home folder, and ${network}. For more, Exec's unsandboxed asks for approval.`
  );
}

const connect = defineAgentTool({
  name: "RemoteToolHost.Connect",
  description:
    "Send this conversation's file and command tools to a workspace on a paired machine, until Disconnect. " +
    "It tells you that machine's system, shell and path. If it fails, calls go where they went before.",
  group: "remote",
  input: z.object({
    hostId: z.string().min(1).describe("The machine's id or name, from RemoteToolHost_List"),
    workspaceId: z.string().min(1).optional().describe("Needed when the machine shares several workspaces"),
  }),
  readOnly: true,
  admitsItself: true,
  async run({ hostId, workspaceId }, context) {
    let plugins: Prepared[] = [];
    const place = await context.route.connect(
      workspaceId === undefined ? hostId : `${hostId}/${workspaceId}`,
      context,
      async (found) => {
        if (toolsAt(found).length === 0)
          throw new ToolHostError(
            "ToolContractMismatch",
            `${found.label} has none of this agent's tools. Upgrade tool-host on both machines.`,
          );
        if (found.liveLease)
          plugins = await context.plugins.prepare(found.liveLease, context, { again: true });
      },
    );
    const { hostname, os, shell, path, mode, sandbox, instructions, jobs } = place.info;
    const lines = [
      `Connected to ${place.label}. File and command tools now run there, unless a call names another target.`,
      `Host: ${hostname}; system: ${os}; shell: ${shell}; workspace: ${path}; mode: ${mode}.`,
      ...(sandbox ? [describeSandbox(sandbox)] : []),
      ...(instructions === undefined
        ? []
        : [`The workspace has instructions for agents: read ${instructions} first.`]),
      ...plugins.map(describePrepared),
      ...describeJobs(jobs ?? []),
    ];
    const usable = plugins.filter(({ state }) => state === "ready" || state === "waiting");
    const tools = [...toolsAt(place), ...usable.flatMap((plugin) => plugin.tools)];
    return {
      target: place.target,
      text: lines.map(visible).join("\n"),
      data: {
        hostname,
        os,
        shell,
        path,
        mode,
        sandbox,
        tools,
        instructions,
        ...(jobs && { jobs }),
        ...(plugins.length > 0 && { plugins }),
      },
    };
  },
});

const disconnect = defineAgentTool({
  name: "RemoteToolHost.Disconnect",
  description:
    "Let go of every remote workspace that this conversation uses, which ends the commands still running there (not detached jobs), and work on the local machine.",
  group: "remote",
  input: z.object({}),
  readOnly: true,
  admitsItself: true,
  placeless: true,
  async run(_input, { route, admit, plugins, conversationId, directory }) {
    const { hasLocal } = directory.reach;
    await route.disconnect(hasLocal ? "local" : null, async () => {
      await admit(route.local);
      await plugins.dispose(conversationId, { here: false });
    });
    const next = hasLocal
      ? "File and command tools now run on the local machine."
      : "This key does not reach the local machine, so connect again before the next call.";
    return { text: `Disconnected. ${next}`, data: {} };
  },
});

/** They change where calls go and nothing on any disk, so plan mode has them too. */
export const routingTools: AgentTool[] = [list, connect, disconnect];
