// Tools that a host has and this agent does not. All that a host says of them reaches a model, and none of it is trusted.
import { inputAsGiven, type Tool } from "@tool-host/core";
import { type LeaseInfo, ToolHostError, visibleLines } from "@tool-host/protocol";
import * as z from "zod";

/** The group of every such tool, whatever its host calls it. A host could otherwise name one that a key is limited to. */
export const SHARED_GROUP = "shared";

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

const Offer = z
  .unknown()
  .refine((offer) => isPlain(offer) && JSON.stringify(offer).length <= MAX_TOOL_CHARACTERS)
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
  const tools =
    parsed.get(info) ??
    (info.offered ?? [])
      .slice(0, MAX_TOOLS)
      .flatMap((offer) => Offer.safeParse(offer).data ?? [])
      .map(toTool);
  parsed.set(info, tools);
  return tools;
}
