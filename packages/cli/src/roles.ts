import type { AgentProcess, KeptChannels } from "@tool-host/agent";
import { Config, resolveHome } from "@tool-host/platform";
import { notice } from "./terminal/output.ts";

// A role's code is loaded by the commands that use it, so that the others start sooner.

export async function loadHost() {
  const host = await import("@tool-host/host");
  return { host, state: new host.HostState(resolveHome(), notice) };
}

export async function loadAgentState() {
  const { AgentState } = await import("@tool-host/agent");
  return new AgentState(resolveHome(), notice);
}

export async function loadConfig() {
  const { capabilities } = await import("@tool-host/capabilities");
  return new Config(resolveHome(), capabilities);
}

export async function loadLoop() {
  return (await import("@tool-host/agent")).loadLoop();
}

export async function loadProviders() {
  return new (await loadLoop()).Providers((await loadAgentState()).folder);
}

export type AgentProcessOptions = ConstructorParameters<typeof AgentProcess>[0];

/** For a call that a person typed, so that this machine does not ask. */
export const TYPED = { oneCall: true, typed: true };

let keptChannels: KeptChannels | undefined;

/** From now on, each agent of this process leaves its channels there for the next. */
export function keepChannelsIn(kept: KeptChannels): void {
  keptChannels = kept;
}

/** Runs `work` with an agent, and lets go of its leases afterwards. */
export async function withAgent<T>(
  work: (agent: AgentProcess) => T | Promise<T>,
  options: AgentProcessOptions = {},
): Promise<T> {
  const { AgentProcess } = await import("@tool-host/agent");
  const agent = new AgentProcess({ onNotice: notice, keptChannels, ...options });
  try {
    return await work(agent);
  } finally {
    await agent.close();
  }
}
