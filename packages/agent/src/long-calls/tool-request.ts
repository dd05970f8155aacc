import { createHash } from "node:crypto";
import { canonicalJson } from "@tool-host/protocol";

export interface ToolRequest {
  name: string;
  arguments?: Record<string, unknown>;
}

/** The same for the same request, in whatever order its fields come. */
export const digestOf = (request: ToolRequest) =>
  createHash("sha256")
    .update(canonicalJson([request.name, request.arguments ?? {}]))
    .digest("base64");
