import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { resolveHome } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import { lastingPath } from "../install/layout.ts";
import { eventually, startDetached } from "../processes.ts";
import {
  type AutostartRole,
  type Prospects,
  type StartCommand,
  type Starter,
  starterOf,
} from "./starters.ts";

export interface AutostartEntry extends Prospects, Pick<Starter, "method" | "path"> {
  role: AutostartRole;
}

const ALL_ROLES: AutostartRole[] = ["serve", "tray", "hub"];
const COMMANDS = { serve: ["serve"], tray: ["tray", "--no-open"], hub: ["hub"] };

/** Each of these two runs the host, and a state folder has only one. */
const RIVALS: Record<AutostartRole, AutostartRole[]> = { serve: ["tray"], tray: ["serve"], hub: [] };

/** Every file of the bundle lies beside its entry point. */
const thisProgram = () =>
  [process.execPath, fileURLToPath(new URL("cli.js", import.meta.url))].map(lastingPath);

/** What a person types to add or drop a role's entry. */
export const autostartCommand = (verb: "install" | "remove", role: AutostartRole = "serve") =>
  `tool-host autostart ${verb}${role === "serve" ? "" : ` --${role}`}`;

/** Proxy variables stay behind: they may hold a password, and an entry may put its variables on a command line. */
export function launchOf(role: AutostartRole, program: string[]): StartCommand {
  const { TOOL_HOST_HOME, TOOL_HOST_CREDENTIALS, NODE_EXTRA_CA_CERTS } = process.env;
  const argv = [...program, ...COMMANDS[role]];
  const env: Record<string, string> = {};
  if (TOOL_HOST_HOME) env.TOOL_HOST_HOME = resolveHome();
  if (TOOL_HOST_CREDENTIALS) env.TOOL_HOST_CREDENTIALS = TOOL_HOST_CREDENTIALS;
  if (NODE_EXTRA_CA_CERTS) env.NODE_EXTRA_CA_CERTS = resolve(NODE_EXTRA_CA_CERTS);
  const unwritable = [...argv, ...Object.values(env)].find((word) => /\p{Cc}/u.test(word));
  if (unwritable !== undefined) {
    throw new ToolHostError(
      "InvalidInput",
      `${unwritable} holds a control character, which an autostart entry cannot. Use another path.`,
    );
  }
  return { role, argv, env };
}

/** Those of `roles` that start by themselves. */
export async function autostartEntries(roles = ALL_ROLES): Promise<AutostartEntry[]> {
  const entries: AutostartEntry[] = [];
  for (const role of roles) {
    const starter = starterOf(role);
    const { method, path } = starter;
    if (await starter.isInstalled())
      entries.push({ role, method, path, advice: [], ...(await starter.prospects?.()) });
  }
  return entries;
}

/** Resolves to those of `roles` that were installed. */
export async function removeAutostart(roles: AutostartRole[]): Promise<AutostartRole[]> {
  const removed: AutostartRole[] = [];
  for (const role of roles) {
    const starter = starterOf(role);
    if (await starter.isInstalled()) removed.push(role);
    await starter.remove();
  }
  return removed;
}

/** `program` is the words that run tool-host. Resolves to the roles that had to make way, which they do only on success. */
export async function installAutostart(role: AutostartRole, program = thisProgram()) {
  await starterOf(role).install(launchOf(role, program));
  return removeAutostart(RIVALS[role]);
}

/** Has the host run from now on, and at each sign-in. A tray that starts by itself stays, since it is the host. */
export async function keepServing(isServing: () => Promise<boolean>, onInstalled: () => void) {
  const role = (await autostartEntries(["tray"])).length > 0 ? "tray" : "serve";
  if (role === "serve") await installAutostart(role);
  onInstalled();
  // Under the system if it can, else as a process that outlives this one.
  if (!(await isServing()) && !(await starterOf(role).start?.())) {
    const { argv, env } = launchOf(role, thisProgram());
    startDetached(argv, env);
  }
  await eventually(isServing, `The host did not start. To see why, run: tool-host ${role}`);
  return autostartEntries([role]);
}
