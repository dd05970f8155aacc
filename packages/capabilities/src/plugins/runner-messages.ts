import * as z from "zod";

// What crosses the stdin and stdout of a plugin's process, as lines of JSON. It has one request open at a time.

export const MAX_REPLY_CHARACTERS = 1024 * 1024;

/** The first line. A reply begins with `mark`, which tells it from whatever else the plugin prints. */
export interface RunnerSetup {
  mark: string;
  main: string;
  workspace: string;
}

export interface CallRequest {
  type: "call";
  tool: string;
  inputSchema: Record<string, unknown>;
  input: unknown;
  settings: Record<string, string>;
  conversationId: string;
}

export type RunnerRequest = CallRequest | { type: "dispose"; conversationId: string };

export type ToRunner = RunnerRequest | { type: "abort" };

export const RunnerReply = z.union([
  z.object({ text: z.string(), data: z.record(z.string(), z.unknown()) }),
  z.object({ fault: z.enum(["load", "input", "call"]), message: z.string() }),
]);
export type RunnerReply = z.infer<typeof RunnerReply>;
