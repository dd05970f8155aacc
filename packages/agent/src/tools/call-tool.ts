import { isRecord, parseInput } from "@tool-host/core";
import { orUndefined, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";

/** It has no `run`. The router takes it off and makes the call inside, which so meets every check of a direct one. */
export const callTool = {
  name: "CallTool",
  description: "Run a tool that ToolSearch found, when you cannot call it by its own name.",
  group: "search",
  input: z.object({
    name: z.string().min(1).describe("The tool's name"),
    arguments: z.looseObject({}).optional().describe("Its arguments, as ToolSearch gave their schema"),
    target: z
      .union([z.string().min(1), z.array(z.string())])
      .optional()
      .describe("Where to run it, if it takes a target"),
  }),
  readOnly: false,
  remote: true,
};

/** The call that is meant. `target` is CallTool's own. */
export function unwrapCall(
  name: string,
  input: unknown,
): { name: string; input: unknown; target?: string | string[] } {
  if (name !== callTool.name) return { name, input };
  const { arguments: inner = {}, ...call } = parseInput(callTool, input);
  if (call.name !== callTool.name) return { ...call, input: inner };
  throw new ToolHostError("InvalidInput", "CallTool cannot run itself. Name the tool that is to run.");
}

/** As `unwrapCall`, for whoever only names or shows a call. A faulty one is left for the router to refuse. */
export function meantCall(name: string, input: Record<string, unknown> = {}) {
  const inner = orUndefined(() => unwrapCall(name, input));
  if (!inner || !isRecord(inner.input)) return { name, input };
  const { target } = inner;
  return { name: inner.name, input: target === undefined ? inner.input : { ...inner.input, target } };
}
