import { createHash } from "node:crypto";

export interface ToolRequest {
  name: string;
  arguments?: Record<string, unknown>;
}

const sorted = (_key: string, value: unknown) =>
  typeof value === "object" && value !== null && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

/** The same for the same request, in whatever order its fields come. */
export const digestOf = (request: ToolRequest) =>
  createHash("sha256")
    .update(JSON.stringify([request.name, request.arguments ?? {}], sorted))
    .digest("base64");
