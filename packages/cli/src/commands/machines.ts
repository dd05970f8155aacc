import type { AgentProcess, MachineInfo } from "@tool-host/agent";
import { notPairedWith, ToolHostError, TWIN_FIX } from "@tool-host/protocol";
import type { Command } from "commander";
import { dataCommand, EXPIRES_FLAG, parseInteger, repeated } from "../declare.ts";
import { loadHost, withAgent } from "../roles.ts";
import { nameEndings } from "../terminal/endings.ts";
import { type JsonFlag, listing, localTime, report, table, warn } from "../terminal/output.ts";

type InviteFlags = JsonFlag & {
  name?: string;
  host?: string;
  expires: number;
  count?: number;
  tag?: string[];
};

type Terms = Parameters<AgentProcess["directory"]["invite"]>[0];

async function inviteMany(count: number, terms: Terms, flags: InviteFlags): Promise<void> {
  const invites = await withAgent(async ({ directory }) => {
    const names = flags.name === undefined ? [] : await directory.freeNames(flags.name, count);
    const made = [];
    for (let at = 0; at < count; at++)
      made.push({ name: names[at], ...(await directory.invite({ ...terms, name: names[at] })) });
    return made;
  });
  report(flags, { invites }, [
    `Each link works once, until ${localTime(invites[0]?.expiresAt ?? "")}. Whoever holds one can pair, so send them privately.`,
    "On each machine, in the folder to share, run one of these, and then tool-host serve. With --autostart, the one line is enough.",
    "",
    ...table(invites.map(({ name, command }) => ["", ...(name === undefined ? [] : [name]), command])),
  ]);
}

/** The values of `--tag`, as they are stored. */
export async function tagsIn(typed: string[] | undefined): Promise<string[] | undefined> {
  const { toTag } = await (await import("@tool-host/agent")).loadTags();
  return typed && [...new Set(typed.flatMap((list) => list.split(",")).map(toTag))].sort();
}

async function invite(flags: InviteFlags): Promise<void> {
  const terms = { host: flags.host, hours: flags.expires, tags: await tagsIn(flags.tag) };
  if (flags.count !== undefined) return inviteMany(flags.count, terms, flags);
  const made = await withAgent((agent) => agent.directory.invite({ ...terms, name: flags.name }));
  report(flags, made, [
    `This link works once, until ${localTime(made.expiresAt)}. Whoever holds it can pair, so send it privately.`,
    "",
    `  ${made.url}`,
    "",
    ...(made.page === undefined
      ? ["Its owner can open the link in a browser. Or, in the folder to share, they run:"]
      : [
          `Its owner can click it, or paste it into tool-host's window. To install tool-host first: ${made.page}`,
          "Or, in the folder to share, they run:",
        ]),
    "",
    `  ${made.command}`,
    "  tool-host serve",
    "",
    "Once they have joined, compare the code in tool-host list with theirs.",
  ]);
}

function rowOf(
  { name, id, online, paused, workspaces, code, version = "unknown", tags = [] }: MachineInfo,
  isTagged: boolean,
): string[] {
  const folders = workspaces.map((workspace) => workspace.id + (workspace.busy ? " (busy)" : ""));
  const state = online ? (paused ? "paused" : "online") : "offline";
  return [name, id, state, code, folders.join(", "), ...(isTagged ? [tags.join(", ")] : []), version];
}

async function list(flags: JsonFlag): Promise<void> {
  const machines = await withAgent((agent) => agent.directory.list());
  for (const { name } of machines.filter(({ twin }) => twin))
    warn(`two live copies of ${name} exist, and calls go to the one that connected first. ${TWIN_FIX}`);
  const tagged = machines.some(({ tags }) => tags);
  const header = ["NAME", "ID", "STATE", "CODE", "WORKSPACES", ...(tagged ? ["TAGS"] : []), "VERSION"];
  const none = "No machine is paired. Pair one with tool-host add or tool-host invite.";
  report(
    flags,
    { machines },
    listing(
      header,
      machines.map((each) => rowOf(each, tagged)),
      none,
    ),
  );
}

function test(typed: string, flags: JsonFlag): Promise<void> {
  return withAgent(async ({ directory, remotes }) => {
    const machine = await directory.find(typed);
    const { ms, paused } = await remotes.ping(machine);
    const said = `${machine.name} answered in ${ms.toFixed(1)} ms, end to end.${paused ? " Its owner has paused it." : ""}`;
    report(flags, { ok: true, id: machine.id, name: machine.name, ms, paused }, [said]);
  });
}

/** A state folder may hold both roles, so the name is looked for in both. */
function revoke(typed: string, flags: JsonFlag & { uninstall?: boolean }): Promise<void> {
  return withAgent(async ({ directory, state: agentState }) => {
    const { host, state } = await loadHost();
    const { pairings } = state.pairings.read();
    const [machine, pairing] = [await directory.lookUp(typed), host.findPairing(pairings, typed)];
    if (machine && pairing && machine.pairingId !== pairing.pairingId) {
      throw new ToolHostError(
        "InvalidInput",
        `${typed} could mean the machine ${machine.id} or the agent ${pairing.agent.id}. Give the id.`,
      );
    }
    const { id, name } = machine ?? pairing?.agent ?? {};
    if (!machine && pairing) nameEndings(await host.endedByUnsharing(state, pairing));
    const revoked = machine && (await directory.revoke(machine));
    const ended = revoked ?? (pairing && (await host.revokePairing(state, pairing)));
    if (!ended) {
      const known = [...agentState.machines.read().machines, ...pairings.map(({ agent }) => agent)];
      const names = known.map((each) => each.name);
      throw notPairedWith(typed, names);
    }
    const later = `The hub could not be reached. It will be told by the next tool-host ${machine ? "list" : "serve"}.`;
    const { afterRevokingAdded, afterRevokingHere } = await import("../terminal/last-pairing.ts");
    const after = revoked
      ? machine.added &&
        (await afterRevokingAdded(machine.name, machine.added, revoked.revocation, flags.uninstall))
      : await afterRevokingHere(state, flags.uninstall);
    const delivered = ended.delivered || after?.delivered === true;
    report(flags, { id, name, delivered, ...(after?.uninstalled && { uninstalled: true }) }, [
      `The pairing with ${name ?? typed} is revoked.`,
      !delivered && !machine?.added?.hubless && later,
      after?.line,
    ]);
  });
}

async function tag(list: string, tags: string[], flags: JsonFlag & { remove?: boolean }): Promise<void> {
  const { remove = false } = flags;
  if (remove && tags.length === 0) throw new ToolHostError("InvalidInput", "Name the tags to remove.");
  const { retag } = await (await import("@tool-host/agent")).loadTags();
  const changed = await withAgent(({ directory, state }) =>
    directory.all().then(() => retag(state, list, tags, remove)),
  );
  const machines = changed.map(({ id, name, tags = [] }) => ({ id, name, tags }));
  const rows = machines.map(({ name, tags }) => [
    name,
    tags.map((each) => `@${each}`).join(" ") || "no tags",
  ]);
  report(flags, { machines }, table(rows));
}

export function declareMachines(program: Command): void {
  dataCommand(
    program,
    "invite",
    "Make a link that pairs one machine with this agent",
    "--name workstation --host 192.0.2.7",
  )
    .option("--name <name>", "what to call the invited machine")
    .option("--host <address[:port]>", "how that machine reaches the hub (default: the hub's own address)")
    .option(...EXPIRES_FLAG)
    .option(
      "--count <count>",
      "make this many links; --name then gives NAME-01, NAME-02, ...",
      parseInteger(1, 500),
    )
    .option("--tag <tag>", "tag the machine when it joins; may be repeated", repeated)
    .action(invite);
  dataCommand(program, "list", "Show the paired machines", "--json").action(list);
  dataCommand(program, "test <machine>", "Time a round trip to a machine", "workstation").action(test);
  dataCommand(program, "revoke <machine>", "End a pairing, from either machine", "workstation")
    .option("--uninstall", "if it was the last, also remove the program that add or a download installed")
    .action(revoke);
  dataCommand(program, "tag", "Group machines, so that @TAG stands for them", "lab-01,lab-02 gpu")
    .argument("<machines>", "MACHINE or @TAG, or several with commas between")
    .argument("[tags...]", "the tags to add; without any, they are shown")
    .option("--remove", "remove these tags instead")
    .action(tag);
}
