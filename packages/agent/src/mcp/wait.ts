import { inputSchemaOf, modelName } from "@tool-host/core";
import { type Result, toFailure, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import type { ToolInfo } from "../interface.ts";
import type { OpenCall } from "../long-calls/open-call.ts";

export const wait = {
  name: "RemoteToolHost.Wait",
  input: z.object({
    callId: z.string().min(1).describe("From the Pending answer"),
    cancel: z.boolean().optional().describe("Stop the call, and give what became of it"),
  }),
};

export const waitInfo: ToolInfo = {
  name: wait.name,
  description:
    "Go on waiting for a call that answered Pending. It gives that call's result, or Pending again. It cannot approve anything.",
  group: "remote",
  inputSchema: inputSchemaOf(wait),
  readOnly: true,
  remote: false,
  deferred: false,
};

/** What a call that is still open answers, before the client gives up on it. */
export function pending({ id, tool, target, latest }: OpenCall): Result {
  const error = new ToolHostError(
    "Pending",
    `${tool} has not finished, and goes on. Do not make the call again: call ${modelName(wait.name)} with callId ${id} for its result.`,
    { callId: id, ...(latest && { progress: latest }) },
  );
  return { ok: false, target, error: toFailure(error) };
}
