import { builtinTools } from "@tool-host/capabilities";
import {
  type AgentContext,
  type AgentService,
  type AgentTool,
  type ConnectNews,
  modelName,
  type Tool,
} from "@tool-host/core";
import { ToolHostError, visible } from "@tool-host/protocol";
import * as z from "zod";
import type { ToolInfo } from "../interface.ts";
import type { Directory, MachineInfo } from "../machines/directory.ts";
import { systemLine } from "../place-text.ts";
import { mismatchOf, type RemotePlace } from "../remote/remote-place.ts";
import type { Route } from "../route.ts";

/** The agent's own tools are given more than a capability's. */
export interface RouterContext extends AgentContext {
  route: Route;
  directory: Directory;
  services: readonly AgentService[];
  /** The tools of this conversation. */
  tools: () => ToolInfo[];
  /** Those that only the host of `place` has. */
  offersAt: (place: RemotePlace) => Tool[];
  /** What a model is told of the instructions in that workspace. Empty if it has none. */
  instructionsAt: (place: RemotePlace) => Promise<string>;
}
export type RouterTool<Input = unknown> = AgentTool<Input, RouterContext>;

export const defineRouterTool = <Input>(tool: RouterTool<Input>) => tool;

function describeMachine({ id, name, online, paused, workspaces, tags, twin }: MachineInfo): string {
  const folders = workspaces.map((workspace) => workspace.id + (workspace.busy ? " (busy)" : ""));
  const tagged = tags ? `; tags: ${tags.map((tag) => `@${tag}`).join(", ")}` : "";
  return `${name} (${id}): ${online ? (paused ? "paused" : "online") : "offline"}; workspaces: ${folders.join(", ") || "none"}${tagged}${twin ? "; two live copies of it exist, and calls go to the one that connected first" : ""}`;
}

const list = defineRouterTool({
  name: "RemoteToolHost.List",
  description:
    "List the paired machines, whether each is online, their workspaces and tags, and where this conversation's calls go now.",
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

const toolsAt = ({ info }: RemotePlace) =>
  builtinTools
    .filter((tool) => tool.actsAs === undefined && mismatchOf(info, tool, []) === undefined)
    .map(({ name }) => name);

const connect = defineRouterTool({
  name: "RemoteToolHost.Connect",
  description:
    "Send this conversation's file and command tools to a workspace on a paired machine, until Disconnect. " +
    "It tells you that machine's system, shell, path and instructions. If it fails, calls go where they went before.",
  group: "remote",
  input: z.object({
    hostId: z.string().min(1).describe("The machine's id or name, from RemoteToolHost_List"),
    workspaceId: z.string().min(1).optional().describe("Needed when the machine shares several workspaces"),
  }),
  readOnly: true,
  admitsItself: true,
  oneCallNotice: "The route ends with this command. Give each call --on PLACE.",
  async run({ hostId, workspaceId }, context) {
    let news: ConnectNews[] = [];
    const place = await context.route.connect(
      workspaceId === undefined ? hostId : `${hostId}/${workspaceId}`,
      context,
      async (found) => {
        if (toolsAt(found).length === 0)
          throw new ToolHostError(
            "ToolContractMismatch",
            `${found.label} has none of this agent's tools. Upgrade tool-host on both machines.`,
          );
        news = await Promise.all(
          context.services.map(async (each) => each.onConnect?.(found, context) ?? { lines: [] }),
        );
      },
    );
    const { hostname, os, shell, path, mode, sandbox, instructions } = place.info;
    const offered = context.offersAt(place).map(({ name }) => name);
    const unless = context.directory.reach.only === undefined ? ", unless a call names another target" : "";
    const lines = [
      `Connected to ${place.label}. File and command tools now run there${unless}.`,
      systemLine(place),
      ...news.flatMap((each) => each.lines),
      offered.length > 0 && `That machine has tools of its own: ${offered.join(", ")}.`,
    ].filter((line) => line !== false);
    const tools = [...toolsAt(place), ...offered, ...news.flatMap((each) => each.tools ?? [])];
    const more = Object.fromEntries(news.flatMap(({ data = {} }) => Object.entries(data)));
    return {
      target: place.target,
      text: [...lines.map(visible), await context.instructionsAt(place)].join("\n").trimEnd(),
      data: { hostname, os, shell, path, mode, sandbox, tools, instructions, ...more },
    };
  },
});

export const isConnect = (name: string) => modelName(name) === modelName(connect.name);

const disconnect = defineRouterTool({
  name: "RemoteToolHost.Disconnect",
  description:
    "Let go of every remote workspace that this conversation uses, which ends the commands still running there (not detached jobs), and work on the local machine.",
  group: "remote",
  input: z.object({}),
  readOnly: true,
  admitsItself: true,
  placeless: true,
  async run(_input, { agent, route, admit, services, conversationId, directory }) {
    const { hasLocal, only } = directory.reach;
    await route.disconnect(hasLocal ? "local" : (only ?? null), async () => {
      await admit(agent.local);
      await Promise.all(services.map(async (each) => each.release?.(conversationId, { here: false })));
    });
    const remote =
      only === undefined
        ? "This key does not reach the local machine, so connect again before the next call."
        : `This session works only on ${only}, so the next call connects to it again.`;
    const next = hasLocal ? "File and command tools now run on the local machine." : remote;
    return { text: `Disconnected. ${next}`, data: {} };
  },
});

/** Whether a tool is of use to a model that works at one place on another machine. */
export const suitsRemoteOnly = (tool: Tool | RouterTool) =>
  "plan" in tool ||
  tool === connect ||
  (tool !== disconnect && (tool.remote === true || tool.placeless === true || tool.localPart !== undefined));

/** They change where calls go and nothing on any disk, so plan mode has them too. */
export const routingTools: RouterTool[] = [list, connect, disconnect];
