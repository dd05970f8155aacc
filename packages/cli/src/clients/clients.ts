import type { Client } from "./client.ts";

/** The clients that `launch` can start. Each is loaded when it is named. */
export const LAUNCHED_CLIENTS = {
  "claude-code": () => import("./claude-code.ts"),
  codex: () => import("./codex.ts"),
  gemini: () => import("./gemini.ts"),
  opencode: () => import("./opencode.ts"),
} satisfies Record<string, () => Promise<Required<Client>>>;

export const CLIENTS = { ...LAUNCHED_CLIENTS, cursor: () => import("./cursor.ts") } satisfies Record<
  string,
  () => Promise<Client>
>;
