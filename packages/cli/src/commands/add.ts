import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { type AddOutcome, type AddTerms, loadAdd } from "@tool-host/admin";
import type { AgentProcess, Machine, ShellCommand } from "@tool-host/agent";
import { type Mode, posixLine } from "@tool-host/core";
import type { Approver } from "@tool-host/host";
import { expandHome, findRunningHub, stopRunningHub, VERSION } from "@tool-host/platform";
import { checkName, type Failure, toFailure, ToolHostError } from "@tool-host/protocol";
import { type Command, Option } from "commander";
import { dataCommand, repeated } from "../declare.ts";
import { withAgent } from "../roles.ts";
import { choose, interruption, isInteractive } from "../terminal/input.ts";
import { type JsonFlag, type Line, notice, report } from "../terminal/output.ts";
import { APPROVER_MEANINGS, MODE_MEANINGS } from "./join.ts";
import { tagsIn } from "./machines.ts";

type UpgradeFlags = JsonFlag & { nodeMirror?: string };

type AddFlags = UpgradeFlags & {
  workspace?: string;
  via?: string;
  name?: string;
  mode?: Mode;
  approver?: Approver;
  tag?: string[];
  sshConfig?: string;
  host?: string;
  hub: boolean;
};

const NOT_BOUND = {
  ssh: "An agent that can run commands on this machine can also use your ssh keys, and the host's policy does not bind it there. Give it only tool-host's tools, as tool-host launch does.",
  via: "An agent that can run commands on this machine can also run that command, and the host's policy does not bind it there. Give it only tool-host's tools, as tool-host launch does.",
};

const invalid = (problem: string) => new ToolHostError("InvalidInput", problem);

function commandsOf(
  destinations: string[],
  { via, name, sshConfig: typedConfig, workspace }: AddFlags,
): ShellCommand[] {
  if (workspace !== undefined && /^[\s./]*$/.test(workspace) && workspace !== "/")
    throw invalid("--workspace names a folder on the other machine, such as ~/project.");
  if (name !== undefined) checkName(name, "A machine's name");
  if (via !== undefined) {
    if (destinations.length > 0 || via.trim() === "")
      throw invalid(
        '--via takes the whole command in quotes, and no destination: --via "docker exec -i box sh".',
      );
    if (name === undefined) throw invalid("With --via, name the machine with --name NAME.");
    return [{ via, cwd: process.cwd() }];
  }
  const all = [...new Set(destinations.flatMap((each) => each.split(",")))];
  const wrong = all.find((each) => !/^[^\s\p{C}-][^\s\p{C}]*$/u.test(each) || /^[^:/]+:[^:]*$/.test(each));
  if (all.length === 0 || wrong !== undefined)
    throw invalid("Give each machine as you would to ssh: HOST, USER@HOST or ssh://USER@HOST:PORT.");
  if (name !== undefined && all.length > 1)
    throw invalid("--name is for one machine. Several are named as you typed them.");
  const sshConfig = typedConfig === undefined ? undefined : resolve(expandHome(typedConfig));
  if (sshConfig !== undefined && !existsSync(sshConfig))
    throw new ToolHostError("FileNotFound", `${sshConfig} does not exist. Check --ssh-config.`);
  return all.map((ssh) => ({ ssh, ...(sshConfig && { sshConfig }) }));
}

async function chooseTerms({ mode, approver }: AddFlags): Promise<Pick<AddTerms, "mode" | "approver">> {
  const modes = {
    ...MODE_MEANINGS,
    sandbox: `${MODE_MEANINGS.sandbox} (recommended)`,
    full: "do whatever you can do there, without asking",
  };
  const approvers = { ...APPROVER_MEANINGS, owner: "you, on that machine or from your phone" };
  mode ??= await choose("What may an agent do there?", modes, "sandbox");
  if (mode === "workspace" || mode === "sandbox")
    approver ??= await choose("Who approves?", approvers, "owner");
  return { mode, approver };
}

/** How to type the owner's command from here, as far as that is known. */
function typedThere({ machine, command }: AddOutcome, ...words: string[]): string {
  const way = machine.added?.command;
  const line = posixLine([command, ...words]);
  if (!way || !("ssh" in way)) return `${line}, there`;
  return posixLine([
    "ssh",
    "-t",
    ...(way.sshConfig === undefined ? [] : ["-F", way.sshConfig]),
    way.ssh,
    line,
  ]);
}

function describeAdded(outcome: AddOutcome): Line[] {
  const { machine, workspaces, mode, approver, dialsHub, startsAtBoot } = outcome;
  const asks = mode === "workspace" || mode === "sandbox";
  return [
    `is ready, in ${mode} mode. It shares ${workspaces.map(({ id, path }) => `${path} as ${id}`).join(", and ")}.`,
    `${dialsHub ? "It dials the hub" : "It is reached through your command"}, and ${startsAtBoot ? "starts at boot" : "after a reboot the next call starts it"}.`,
    asks && approver === "owner" && `To answer its questions: ${typedThere(outcome, "approvals", "watch")}`,
    asks &&
      approver === "agent" &&
      "Warning: whoever holds this agent's key can approve its commands, which run with all your rights there.",
    !dialsHub &&
      machine.added?.prompts &&
      "Warning: each link needs a login that asks you, so only commands in a terminal reach it. For an agent, set up a key, or ssh's ControlMaster, and add it again.",
  ];
}

const describeUpgraded = ({ isNewBuild }: AddOutcome): Line[] => [
  isNewBuild ? `now has tool-host ${VERSION}.` : "has this version already.",
];

interface Task {
  label: string;
  id?: string;
  run: (say: (news: string) => void) => Promise<AddOutcome>;
}

/** Runs the tasks side by side, and reports on each. */
async function runAll(
  tasks: Task[],
  flags: JsonFlag,
  describe: (outcome: AddOutcome) => Line[],
  last?: string,
) {
  const ends = await Promise.all(
    tasks.map(async (task): Promise<Task & { outcome?: AddOutcome; error?: Failure }> => {
      try {
        return { ...task, outcome: await task.run((news) => notice(`${task.label}: ${news}`)) };
      } catch (error) {
        return { ...task, error: toFailure(error) };
      }
    }),
  );
  const lines = ends.flatMap(({ outcome }) => {
    if (!outcome) return [];
    const [first, ...rest] = describe(outcome);
    const held = outcome.state !== "running" && `Its owner has ${outcome.state} it, and it stays so.`;
    return [
      `${outcome.machine.name} ${first || ""}`,
      ...[...rest, held, ...outcome.notes].map((line) => line && `  ${line}`),
    ];
  });
  const machines = ends.map(({ label, id = null, outcome, error }) =>
    outcome
      ? { id: outcome.machine.id, name: outcome.machine.name, ok: true, version: VERSION }
      : { id, name: label, ok: false, error },
  );
  report(flags, { machines }, lines);
  if (last !== undefined && lines.length > 0) notice(last);
  for (const { label, error } of ends)
    if (error) notice(`tool-host: ${label}: ${error.message} [${error.code}]`);
  if (ends.some(({ error }) => error)) process.exitCode = 1;
}

/** One that was started only so that machines could try it. */
async function stopUnusedHub({ state }: AgentProcess): Promise<void> {
  const { machines, invites } = state.machines.read();
  const isUsed = [...machines.filter(({ added }) => !added?.hubless), ...invites].some(
    ({ hub }) => hub === undefined,
  );
  if (isUsed || !(await findRunningHub(state.home))?.background) return;
  await stopRunningHub(state.home);
  notice("No machine dials the hub, so it was stopped again.");
}

async function add(destinations: string[], flags: AddFlags): Promise<void> {
  const [commands, tags] = [commandsOf(destinations, flags), await tagsIn(flags.tag)];
  const { Adding, nameOf } = await loadAdd();
  await withAgent(async (agent) => {
    // A machine that was paired by hand may have joined unheard.
    await agent.directory.all().catch(() => undefined);
    const adding = new Adding(agent, interruption(), flags.nodeMirror);
    const { workspace, name, mode, approver, host } = flags;
    const isAnyNew = commands.some((command) => !adding.addedBy(command, name));
    if (isAnyNew && workspace === undefined)
      throw invalid("Name the folder to share there with --workspace DIR.");
    const hadHub = (await findRunningHub(agent.state.home)) !== undefined;
    const ifNew = isInteractive() && isAnyNew ? await chooseTerms(flags) : {};
    const terms = { workspace, name, mode, approver, ifNew, tags, hub: flags.hub ? { host } : undefined };
    const tasks = commands.map((command): Task => ({
      label: name ?? nameOf(command),
      run: (say) => adding.setUp(command, terms, say),
    }));
    await runAll(tasks, flags, describeAdded, NOT_BOUND[flags.via === undefined ? "ssh" : "via"]);
    if (!hadHub) await stopUnusedHub(agent);
  });
}

async function machinesIn({ directory }: AgentProcess, typed: string[]): Promise<Machine[]> {
  const { placesIn } = await (await import("@tool-host/agent")).loadTags();
  const known = await directory.all();
  const places = typed.flatMap((list) => placesIn(known, list));
  if (places.some(({ machine }) => !machine)) throw invalid("This machine is upgraded as it was installed.");
  return [...new Set(places.flatMap(({ machine }) => machine ?? []))];
}

async function upgrade(typed: string[], flags: UpgradeFlags): Promise<void> {
  const { Adding } = await loadAdd();
  await withAgent(async (agent) => {
    const adding = new Adding(agent, interruption(), flags.nodeMirror);
    const tasks = (await machinesIn(agent, typed)).map(({ id, name, added }): Task => ({
      id,
      label: name,
      run: async (say) => {
        if (added) return adding.setUp(added.command, { name, isUpgrade: true }, say);
        throw invalid(
          "It was paired by hand. Run tool-host add for it once, which upgrades it and keeps the pairing.",
        );
      },
    }));
    await runAll(tasks, flags, describeUpgraded);
  });
}

const MIRROR_FLAG = [
  "--node-mirror <url>",
  "where to fetch Node for the machine (default: this machine's own, or nodejs.org)",
] as const;

export function declareAdd(program: Command): void {
  dataCommand(
    program,
    "add",
    "Install, pair and start a host, over ssh or any command that gives a shell",
    "gpu1 gpu2 --workspace ~/project",
  )
    .argument("[destinations...]", "the machines, as you would give them to ssh")
    .option(
      "--workspace <dir>",
      "the folder to share there; it is made if it is missing, and needed only the first time",
    )
    .addOption(
      new Option("--via <command>", 'use this in place of ssh, such as "docker exec -i box sh"').conflicts(
        "sshConfig",
      ),
    )
    .option("--name <name>", "what to call the machine (default: as you typed it)")
    .addOption(
      new Option(
        "--mode <mode>",
        "what the agent may do (default: asked on a terminal, else workspace)",
      ).choices(Object.keys(MODE_MEANINGS)),
    )
    .addOption(
      new Option("--approver <who>", "who answers approvals (default: owner)").choices(
        Object.keys(APPROVER_MEANINGS),
      ),
    )
    .option("--tag <tag>", "tag each machine; may be repeated", repeated)
    .option("--ssh-config <file>", "ssh's settings, in place of ~/.ssh/config")
    .addOption(
      new Option(
        "--host <address[:port]>",
        "how the machine would reach the hub (default: the hub's own address)",
      ).conflicts("hub"),
    )
    .option("--no-hub", "always go through the command, even if the machine could dial the hub")
    .option(...MIRROR_FLAG)
    .action(add);
  dataCommand(program, "upgrade", "Bring machines that add set up to this version", "@lab")
    .argument("<machines...>", "MACHINE or @TAG")
    .option(...MIRROR_FLAG)
    .action(upgrade);
}
