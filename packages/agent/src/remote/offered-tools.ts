// Tools that a host has and this agent does not. All that a host says of them reaches a model, and none of it is trusted.
import { inputAsGiven, isRecord, SHARED_GROUP, type Tool } from "@tool-host/core";
import { type LeaseInfo, ToolHostError, visibleLines } from "@tool-host/protocol";
import {
  MAX_SHARED_TOOL_CHARACTERS,
  MAX_SHARED_TOOLS,
  mcpToolName,
  splitMcpToolName,
} from "@tool-host/system";
import * as z from "zod";

const MAX_TOOLS = 128;
const MAX_TOOL_CHARACTERS = 8 * 1024;
const MAX_DEPTH = 32;

/** Whether JSON is shallow enough to go through, and has no text that could steer a terminal or hide from a reader. */
function isPlain(value: unknown, levels = MAX_DEPTH): boolean {
  if (typeof value === "string") return visibleLines(value) === value;
  if (typeof value !== "object" || value === null) return true;
  return (
    levels > 0 && Object.entries(value).every(([key, inner]) => isPlain(key) && isPlain(inner, levels - 1))
  );
}

const Schema = z.looseObject({});

/** `target` is the router's, and a model's API takes no other names. */
const ArgumentName = z.string().regex(/^(?!target$)[\w.-]{1,64}$/);

/** Such a tool is always deferred, so there may be more of them, and longer ones. */
export const isOfMcpServer = (offer: unknown) =>
  isRecord(offer) && typeof offer.name === "string" && splitMcpToolName(offer.name) !== undefined;

const limitOf = (offer: unknown) => (isOfMcpServer(offer) ? MAX_SHARED_TOOL_CHARACTERS : MAX_TOOL_CHARACTERS);

const Offer = z
  .unknown()
  .refine((offer) => isPlain(offer) && JSON.stringify(offer).length <= limitOf(offer))
  .pipe(
    z.object({
      // Some of the agent's own tools are in no registry.
      name: z.string().regex(/^(?!RemoteToolHost|(ToolSearch|CallTool)$)[a-z][\w-]{0,63}$/i),
      description: z.string(),
      readOnly: z.boolean(),
      // Other keys are dropped: a model's API refuses the whole list for one schema of another shape.
      inputSchema: z.object({
        type: z.literal("object"),
        properties: z.record(ArgumentName, Schema).optional(),
        required: z.array(z.string()).optional(),
        additionalProperties: z.union([z.boolean(), Schema]).optional(),
        $defs: z.record(z.string(), Schema).optional(),
      }),
    }),
  );

function toTool({ inputSchema, ...about }: z.infer<typeof Offer>): Tool {
  return {
    ...about,
    // Whatever its host calls the group. It could otherwise name one that a key is limited to.
    group: SHARED_GROUP,
    input: inputAsGiven(inputSchema),
    plan() {
      throw new ToolHostError("ToolNotFound", `${about.name} runs only on a machine that offers it.`);
    },
  };
}

const parsed = new WeakMap<LeaseInfo, Tool[]>();

/** The offers that are sound. One that is not costs only itself. */
export function offeredTools(info: LeaseInfo): Tool[] {
  const { offered = [] } = info;
  const tools =
    parsed.get(info) ??
    [
      ...offered.filter((offer) => !isOfMcpServer(offer)).slice(0, MAX_TOOLS),
      ...offered.filter(isOfMcpServer).slice(0, MAX_SHARED_TOOLS),
    ]
      .flatMap((offer) => Offer.safeParse(offer).data ?? [])
      .map(toTool);
  parsed.set(info, tools);
  return tools;
}

/** A host's tool under the name that this agent's callers use. */
export interface OfferedTool extends Tool {
  /** The tool as its host knows it, if that is by another name. */
  original?: Tool;
}

const renamed = new WeakMap<Tool, OfferedTool>();

/**
 * The offers, as named beside the agent's own MCP servers. Where it has one of the same name, the host's is
 * `MACHINE_SERVER`. `ownServers` gives their names in lower case, or undefined if any name may be one.
 */
export function offersBeside(
  info: LeaseInfo,
  machine: string,
  ownServers: () => string[] | undefined,
): OfferedTool[] {
  const tools = offeredTools(info);
  if (!tools.some(isOfMcpServer)) return tools;
  const own = ownServers();
  const isOwn = (server: string) => own?.includes(server.toLowerCase()) ?? true;
  return tools.flatMap((tool) => {
    const parts = splitMcpToolName(tool.name);
    if (!parts || !isOwn(parts.server)) return tool;
    const server = `${machine.replace(/[^A-Za-z0-9-]+/g, "_")}_${parts.server}`;
    if (isOwn(server)) return [];
    const other = renamed.get(tool) ?? { ...tool, name: mcpToolName(server, parts.tool), original: tool };
    renamed.set(tool, other);
    return other;
  });
}
