import { inputSchemaOf, isRecord, propertiesOf, type Tool } from "@tool-host/core";
import { ToolHostError } from "@tool-host/protocol";
import type { ToolInfo } from "../interface.ts";
import type { AgentTool } from "./agent-tool.ts";

// `target` is the router's argument: it is added when a tool is listed, and taken off again before the tool sees it.

const TARGET = {
  type: "string",
  description:
    'Where to run: "local", "remote" (the connected machine) or "MACHINE/WORKSPACE". Leave it out to follow the route.',
};

export function describeTool(tool: Tool | AgentTool): ToolInfo {
  const { name, description, group, readOnly } = tool;
  const {
    remote = false,
    deferred = false,
    plugin,
  }: Partial<AgentTool> = "plan" in tool ? { remote: true } : tool;
  const schema = inputSchemaOf(tool);
  const properties = { ...propertiesOf(schema), ...(remote && { target: TARGET }) };
  return {
    name,
    description,
    group,
    readOnly,
    remote,
    deferred,
    ...(plugin !== undefined && { plugin }),
    inputSchema: structuredClone({ ...schema, properties }),
  };
}

export function takeTarget(given: unknown): { target: string | undefined; rest: unknown } {
  if (!isRecord(given)) return { target: undefined, rest: given };
  const { target = null, ...rest } = given;
  if (target === null || (typeof target === "string" && target !== ""))
    return { target: target ?? undefined, rest };
  throw new ToolHostError(
    "InvalidInput",
    'target must be "local", "remote" or "MACHINE/WORKSPACE", or be left out.',
  );
}

/** A tool that only runs here accepts `target: "local"`, and refuses to be sent anywhere else. */
export function withoutLocalTarget(tool: AgentTool, input: unknown): unknown {
  if ("target" in propertiesOf(inputSchemaOf(tool))) return input;
  const { target = "local", rest } = takeTarget(input);
  if (target === "local") return rest;
  throw new ToolHostError("InvalidInput", `${tool.name} runs only on the agent's machine. Leave target out.`);
}
