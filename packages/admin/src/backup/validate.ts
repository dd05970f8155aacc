import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { AgentState, ApiKeys, loadAgentFiles } from "@tool-host/agent";
import { builtinTools } from "@tool-host/capabilities";
import { serverCommands } from "@tool-host/capabilities/lsp";
import { AddedPlugins } from "@tool-host/capabilities/plugins";
import { describeRule, isWithin, splitRule } from "@tool-host/core";
import { HostState, verifyAudit } from "@tool-host/host";
import { hubSettingsFile, readRecord, recordPaths } from "@tool-host/hub";
import { Credentials, EnrolledAgents, expandHome, parseState } from "@tool-host/platform";
import { findProgram } from "@tool-host/system";
import * as z from "zod";
import { ROLES } from "../roles.ts";
import { coreFiles } from "./capture.ts";
import { namesIn } from "./layout.ts";
import type { PathMap } from "./path-map.ts";
import type { MovedWorkspace } from "./remap.ts";

/** What the state in `stage` names and this machine lacks, each with its fix. */
export async function findMissing(stage: string, home: string, map: PathMap, workspaces: MovedWorkspace[]) {
  const { ServerList } = await loadAgentFiles();
  const [host, agent] = [new HostState(stage), new AgentState(stage, () => undefined)];
  const lines = workspaces
    .filter(({ exists }) => !exists)
    .map(
      ({ id, from, path }) =>
        `The folder ${path} of the workspace ${id} does not exist here. Copy it there, or import again with --map "${from}=FOLDER".`,
    );
  const folder = (path: string, of: string) => {
    if (map.isLocal(path) && !isWithin(home, path) && !path.includes("${") && !existsSync(path))
      lines.push(`${path}, ${of}, does not exist here. Copy it there, or import again with a --map for it.`);
  };
  const program = (name: string, cwd: string, of: string) => {
    const env = { PATH: process.env.PATH ?? "" };
    if (!name.includes("${") && findProgram(name, cwd, env) === undefined)
      lines.push(`Install ${name}, ${of}.`);
  };
  for (const rule of host.policy.read().rules)
    if (rule.kind === "path" && rule.decision !== "allow")
      folder(splitRule(rule).fixed.slice(0, -1), `which the rule "${describeRule(rule)}" guards`);
  for (const { name, path } of new AddedPlugins(agent, builtinTools).list())
    folder(path, `the folder of the plugin ${name}`);
  for (const key of ["skillFolders", "sandbox.read", "sandbox.write"] as const)
    for (const path of host.config.get(key)) folder(expandHome(path), `in the setting ${key}`);
  for (const { name, endpoint } of new ServerList(agent).all()) {
    if (endpoint.type !== "stdio") continue;
    folder(expandHome(endpoint.cwd), `where the MCP server ${name} starts`);
    program(endpoint.command, expandHome(endpoint.cwd), `which is the MCP server ${name}`);
  }
  for (const [extension, [name = ""]] of Object.entries(host.config.family(serverCommands)))
    program(name, home, `which is the language server for .${extension} files`);
  const audit = existsSync(host.audit.path) ? await verifyAudit(host.audit) : undefined;
  if (audit?.problem !== undefined)
    lines.push(`The audit log was not intact when it was exported: ${audit.problem}`);
  return lines;
}

const ANY_STATE = { version: 1, schema: z.looseObject({}) };

/** Reads every state file in `home` as its own role does, and throws for the first that is damaged or newer. */
export async function checkState(home: string): Promise<void> {
  const { History, Providers, ServerList } = await loadAgentFiles();
  const [host, agent] = [new HostState(home), new AgentState(home, () => undefined)];
  host.config.requireReadable();
  const own = host.services.flatMap(({ files = [] }) => files);
  for (const file of [
    host.machine,
    host.pairings,
    host.policy,
    host.phone,
    ...own,
    agent.machines,
    agent.hubs,
  ])
    file.read();
  for (const role of ROLES) new Credentials(join(home, role)).names();
  new EnrolledAgents(home).list();
  hubSettingsFile(home).read();
  recordPaths(home).forEach(readRecord);
  new AddedPlugins(agent, builtinTools).list();
  new ServerList(agent).all();
  new ApiKeys(agent).all();
  new Providers(agent.folder).names();
  const history = new History(agent);
  for (const name of namesIn(join(agent.folder, "history")))
    if (name.endsWith(".json")) history.read(name.slice(0, -".json".length));
  for (const { path } of coreFiles(home)) parseState(path, readFileSync(path), ANY_STATE);
}
