import { join } from "node:path";
import { builtinTools } from "@tool-host/capabilities";
import type { CapabilityCheck } from "@tool-host/core";
import { type CheckResult, type DoctorRun, fault, fine, loadPlatformChecks, note } from "@tool-host/platform";
import { ApiKeys } from "../api/keys.ts";
import { AgentState } from "../machines/agent-state.ts";
import { Skills } from "../skills/skills.ts";
import { checkMachines } from "./machines.ts";
import { checkMcpServers } from "./mcp-servers.ts";
import { checkProviders } from "./providers.ts";

async function skillResults(state: AgentState): Promise<CheckResult[]> {
  if (state.config.problem() !== undefined) return [];
  const all = new Skills(state, undefined);
  const { skills, problems } = await all.find();
  const fix = "Correct it, and see that it shows in: tool-host skill list";
  return [
    ...(skills.length > 0 ? [fine(`Skills that can be read: ${skills.length}.`)] : []),
    ...problems.map(({ path, problem }) => fault(`${path} is left out: ${problem}`, fix)),
    ...all.misplaced().map(({ path, problem }) => note(`${path} is not read: ${problem}`, fix)),
  ];
}

export async function checkAgent(doctor: DoctorRun, checks: readonly CapabilityCheck[]): Promise<void> {
  const state = new AgentState(doctor.home, () => undefined);
  doctor.read(join(state.folder, "api-keys.json"), () => new ApiKeys(state).all());
  const stored = doctor.read(state.machines.path, () => state.machines.read());
  const names = ["identity", ...(stored?.invites ?? []).map(({ id }) => id)];
  const keys = (await loadPlatformChecks()).checkKeys(doctor, "agent", names);
  await Promise.all([
    keys.then((secrets) => checkMachines(doctor, state, stored, secrets)),
    ...checks.map(async (check) => {
      const agent = { state, builtinTools, hasSecrets: (await keys) !== undefined };
      return doctor.check(check, (signal) => check.onAgent?.(doctor, signal, agent));
    }),
    keys.then((secrets) => checkMcpServers(doctor, state, secrets !== undefined)),
    checkProviders(doctor, state),
    doctor.check({ id: "skill" }, () => skillResults(state)),
  ]);
}
