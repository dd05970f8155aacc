import { join } from "node:path";
import { type Exam, fault, fine, loadPlatformChecks, note, type Remark } from "@tool-host/platform";
import { ApiKeys } from "../api/keys.ts";
import { AgentState } from "../machines/agent-state.ts";
import { Skills } from "../skills/skills.ts";
import { checkMachines } from "./machines.ts";
import { checkMcpServers } from "./mcp-servers.ts";
import { checkPlugins } from "./plugins.ts";
import { checkProviders } from "./providers.ts";

async function skillRemarks(state: AgentState): Promise<Remark[]> {
  if (state.config.problem() !== undefined) return [];
  const shelves = new Skills(state, undefined);
  const { skills, problems } = await shelves.find();
  const fix = "Correct it, and see that it shows in: tool-host skill list";
  return [
    ...(skills.length > 0 ? [fine(`Skills that can be read: ${skills.length}.`)] : []),
    ...problems.map(({ path, problem }) => fault(`${path} is left out: ${problem}`, fix)),
    ...shelves.misplaced().map(({ path, problem }) => note(`${path} is not read: ${problem}`, fix)),
  ];
}

export async function checkAgent(exam: Exam): Promise<void> {
  const state = new AgentState(exam.home, () => undefined);
  exam.read(join(state.folder, "api-keys.json"), () => new ApiKeys(state).all());
  const stored = exam.read(state.machines.path, () => state.machines.read());
  const names = ["identity", ...(stored?.invites ?? []).map(({ id }) => id)];
  const keys = (await loadPlatformChecks()).checkKeys(exam, "agent", names);
  await Promise.all([
    keys.then((secrets) => checkMachines(exam, state, stored, secrets)),
    keys.then((secrets) => checkPlugins(exam, state, secrets !== undefined)),
    keys.then((secrets) => checkMcpServers(exam, state, secrets !== undefined)),
    checkProviders(exam, state),
    exam.check({ id: "skill" }, () => skillRemarks(state)),
  ]);
}
