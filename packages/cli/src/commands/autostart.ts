import { type AutostartEntry, type AutostartRole, loadAutostart } from "@tool-host/admin";
import { type Command, Option } from "commander";
import { command, dataCommand } from "../declare.ts";
import { type JsonFlag, report, warn } from "../terminal/output.ts";

interface RoleFlags extends JsonFlag {
  tray?: boolean;
  hub?: boolean;
}

function chosenRole({ tray, hub }: RoleFlags): AutostartRole | undefined {
  if (hub) return "hub";
  return tray ? "tray" : undefined;
}

function describe({ role, path, problem, advice }: AutostartEntry): string[] {
  return [
    `tool-host ${role} ${problem === undefined ? "starts when you sign in" : "has an entry, but will not start"}: ${path}`,
    ...(problem === undefined ? advice : [problem, ...advice]).map((line) => `  ${line}`),
  ];
}

const describeRemoval = (role: AutostartRole) => `tool-host ${role} no longer starts by itself.`;

function warnOfProxy(): void {
  if (Object.keys(process.env).some((name) => /^(https?|all)_proxy$/i.test(name)))
    warn("proxy variables are not carried over. If the hub needs a proxy, set them for the whole session.");
}

/** Has the host run from now on, and at each sign-in. */
export async function keepServing(isServing: () => Promise<boolean>) {
  const entries = await (await loadAutostart()).keepServing(isServing, warnOfProxy);
  return { entries, lines: ["The host is running.", ...entries.flatMap(describe)] };
}

async function install(flags: RoleFlags): Promise<void> {
  const role = chosenRole(flags) ?? "serve";
  const { autostartEntries, installAutostart } = await loadAutostart();
  const removed = await installAutostart(role);
  const entries = await autostartEntries([role]);
  if (role !== "hub") warnOfProxy();
  report(flags, { installed: true, entries, removed }, [
    ...removed.map(describeRemoval),
    ...entries.flatMap(describe),
  ]);
}

async function remove(flags: RoleFlags): Promise<void> {
  const role = chosenRole(flags);
  const removed = await (await loadAutostart()).removeAutostart(role ? [role] : ["serve", "tray"]);
  report(flags, { removed }, [
    ...removed.map(describeRemoval),
    removed.length === 0 && "There was nothing to remove.",
  ]);
}

async function status(flags: RoleFlags): Promise<void> {
  const { autostartCommand, autostartEntries } = await loadAutostart();
  const role = chosenRole(flags);
  const entries = await autostartEntries(role && [role]);
  const installed = entries.length > 0;
  const none = `Autostart is not installed. To install it: ${autostartCommand("install", role)}`;
  report(flags, { installed, entries }, installed ? entries.flatMap(describe) : [none]);
}

export function declareAutostart(program: Command): void {
  const autostart = command(program, "autostart", "Start serve, the tray or the hub at sign-in", "install");
  const actions = [
    ["install", "Start serve at sign-in, in place of the tray", install],
    ["remove", "No longer start serve or the tray at sign-in", remove],
    ["status", "Show what starts at sign-in", status],
  ] as const;
  for (const [name, description, action] of actions) {
    dataCommand(autostart, name, description, "--tray")
      .addOption(new Option("--tray", "do this for the tray").conflicts("hub"))
      .option("--hub", "do this for the hub")
      .action(action);
  }
}
