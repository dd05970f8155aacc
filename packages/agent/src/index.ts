export { AgentProcess } from "./agent.ts";
export { ApiKeys } from "./api/keys.ts";
export { groupOutcome, type PlaceResult, resultOf, tally } from "./groups/results.ts";
export type * from "./interface.ts";
export type { EndedCall, ShownCall } from "./loop/calling.ts";
export type { Loop, LoopOptions, TurnListener } from "./loop/loop.ts";
export type { Provider } from "./providers/providers.ts";
export { type Added, AgentState, type Machine, type ShellCommand } from "./machines/agent-state.ts";
export { PROMPT_MS, revokeByBridge, uninstallByBridge } from "./machines/bridge.ts";
export { BRIDGES_AT_ONCE, type MachineInfo } from "./machines/directory.ts";
export { takenNames } from "./machines/hub-news.ts";
export { canPrompt, RemoteShell } from "./machines/remote-shell.ts";
export { hubsInUse, leaveHub, useHub } from "./machines/hub-choice.ts";
export type { ChosenPlace } from "./machines/tags.ts";
export { KeptChannels } from "./remote/kept-channels.ts";
export { parsePlace } from "./remote/remotes.ts";
export { openPersonQueue, personQueuePaths } from "./person-approvals.ts";

/** Tags and lists of places, which a command on one place does not need. */
export const loadTags = () => import("./machines/tags.ts");

/** Likewise, one call on many places. */
export const loadGroups = () => import("./groups/index.ts");

/** The model loop and its providers, which only `chat`, `run` and their commands need. */
export const loadLoop = () => import("./loop/index.ts");

/** The MCP SDK is large, so only what serves MCP loads it. */
export const loadMcp = () => import("./mcp/index.ts");

/** Likewise fastify. */
export const loadApi = () => import("./api/server.ts");

export const loadKeyTerms = () => import("./api/key-terms.ts");

/** The checks that `doctor` makes of an agent. */
export const loadAgentChecks = () => import("./checks/index.ts");

export const loadAgentFiles = () => import("./agent-files.ts");
