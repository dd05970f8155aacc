import { readFileSync } from "node:fs";
import { join } from "node:path";
import { AgentState, ApiKeys, loadAgentFiles } from "@tool-host/agent";
import { HostState } from "@tool-host/host";
import { hubSettingsFile, readRecord, recordPaths } from "@tool-host/hub";
import { Credentials, EnrolledAgents, parseState } from "@tool-host/platform";
import * as z from "zod";
import { namesIn, ROLES } from "./layout.ts";
import { coreFiles } from "./moment.ts";

const ANY_STATE = { version: 1, schema: z.looseObject({}) };

/** Reads every state file in `home` as its own role does, and throws for the first that is damaged or newer. */
export async function checkState(home: string): Promise<void> {
  const { AddedPlugins, History, Providers, ServerList } = await loadAgentFiles();
  const [host, agent] = [new HostState(home), new AgentState(home, () => undefined)];
  host.config.requireReadable();
  for (const file of [host.machine, host.pairings, host.policy, host.plugins, agent.machines, agent.hubs])
    file.read();
  for (const role of ROLES) new Credentials(join(home, role)).names();
  new EnrolledAgents(home).list();
  hubSettingsFile(home).read();
  recordPaths(home).forEach(readRecord);
  new AddedPlugins(agent).list();
  new ServerList(agent).all();
  new ApiKeys(agent).all();
  new Providers(agent.folder).names();
  const history = new History(agent);
  for (const name of namesIn(join(agent.folder, "history")))
    if (name.endsWith(".json")) history.read(name.slice(0, -".json".length));
  for (const { path } of coreFiles(home)) parseState(path, readFileSync(path), ANY_STATE);
}
