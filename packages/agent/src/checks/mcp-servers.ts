import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { counted } from "@tool-host/core";
import { type CheckResult, type DoctorRun, fault, fine, note } from "@tool-host/platform";
import { messageOf } from "@tool-host/protocol";
import { commandEnvironment, type Definition, filledIn, loadSystemChecks } from "@tool-host/system";
import type { AgentState } from "../machines/agent-state.ts";
import { type Listed, ServerList } from "../mcp-servers/server-list.ts";

/** Far less than `mcpServerTimeoutSeconds` allows, since a person waits. */
const SECONDS = 20;

/** All that a server is given and might repeat. Any argument may be a key, unless it is a flag or a file. */
async function givenTo({ config }: DoctorRun, { endpoint, values, filled = {} }: Definition) {
  const own = [...Object.values(values), ...Object.values(filled)];
  if (endpoint.type !== "stdio") {
    const url = URL.parse(endpoint.url);
    if (!url) return [...own, endpoint.url];
    const inPath = url.pathname.split("/").filter(({ length }) => length >= 8);
    return [...own, url.username, url.password, ...url.searchParams.values(), ...inPath];
  }
  const env = await commandEnvironment(config);
  return [
    ...own,
    ...endpoint.args.map((word) => word.replace(/^-[\w-]*=?/, "")).filter((word) => !existsSync(word)),
    ...config.get("env.pass").flatMap((name) => env[name] ?? []),
    ...Object.values(config.family("env.set.")),
  ];
}

async function tryServer(
  doctor: DoctorRun,
  definition: Definition,
  closed: AbortSignal,
): Promise<CheckResult> {
  const { name } = definition;
  const [{ ThirdPartyServer }, { withTrialLease }] = await Promise.all([
    import("../mcp-servers/server.ts"),
    loadSystemChecks(),
  ]);
  // Doctor has no workspace, and whatever folder it is run in may hold code that nobody trusts.
  if (/\$\{(env:)?workspaceFolder\b/.test(JSON.stringify(definition)))
    return note("It was not tried, since it needs a workspace.", "In one: tool-host mcp-server list --check");
  const given = await givenTo(doctor, filledIn(definition, { ...process.env, userHome: homedir() }));
  return withTrialLease(doctor, closed, async (lease) => {
    const around = {
      lease,
      workspace: undefined,
      closed,
      register: () => () => undefined,
      notify: () => undefined,
    };
    const server = new ThirdPartyServer(name, () => Promise.resolve(definition), around);
    try {
      await server.connect();
      return fine(`It answers, and offers ${counted(server.tools.length, "tool")}.`);
    } catch (error) {
      return fault(`It cannot be used: ${doctor.quote(messageOf(error), given)}`, fixFor(name));
    } finally {
      await server.close();
    }
  });
}

const fixFor = (name: string) =>
  `Try it at length with tool-host mcp-server list --check, or drop it: tool-host mcp-server remove ${name}`;

/** Starts or dials each server that the person has added, and lists its tools. It calls none. */
export async function checkMcpServers(
  doctor: DoctorRun,
  state: AgentState,
  hasSecrets: boolean,
): Promise<void> {
  const list = new ServerList(state);
  const checkOne = (listed: Listed) =>
    doctor.check(
      { id: "mcp-server", subject: listed.name, seconds: SECONDS, fix: fixFor(listed.name) },
      async (signal) =>
        hasSecrets || Object.keys(listed.credentials).length === 0
          ? tryServer(doctor, await list.definitionOf(listed), signal)
          : note("It was not tried, since its secrets cannot be read."),
    );
  await Promise.all((doctor.read(list.file.path, () => list.all()) ?? []).map(checkOne));
}
