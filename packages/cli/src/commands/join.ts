import type { Mode } from "@tool-host/core";
import type { Approver, HostState, Pairing } from "@tool-host/host";
import { expandHome } from "@tool-host/platform";
import { toFailure, ToolHostError } from "@tool-host/protocol";
import { type Command, Option } from "commander";
import { dataCommand } from "../declare.ts";
import { loadHost } from "../roles.ts";
import { choose, confirm, isInteractive, readLink } from "../terminal/input.ts";
import { type JsonFlag, notice, report, warn } from "../terminal/output.ts";
import { keepServing } from "./autostart.ts";

export const MODE_MEANINGS: Record<Mode, string> = {
  "read-only": "read the folder, and nothing else",
  workspace: "read and change the folder; commands, secrets and other folders need approval",
  sandbox: "read and change the folder, and run commands unasked in a sandbox that keeps them there",
  full: "do whatever you can do on this machine, without asking",
};

export const APPROVER_MEANINGS: Record<Approver, string> = {
  owner: "you, on this machine",
  agent: "the person who drives the agent; for a machine that nobody sits at",
};

export const AGENT_APPROVES =
  "Warning: whoever holds the agent's key can now approve its commands, which run with all your rights on this machine.";

export const noSandbox = (problem: string) =>
  `Warning: the sandbox does not work here, so in sandbox mode every command needs approval: ${problem}.`;

export function warnIfNoSandbox(state: HostState, mode: Mode): void {
  const problem = mode === "sandbox" ? state.sandboxProblem() : undefined;
  if (problem !== undefined) notice(noSandbox(problem.en));
}

function chooseMode(state: HostState): Promise<Mode> {
  const [problem, usual] = [state.sandboxProblem(), state.recommendedMode()];
  const meanings = { ...MODE_MEANINGS, [usual]: `${MODE_MEANINGS[usual]} (recommended)` };
  if (problem !== undefined)
    meanings.sandbox = `for now as workspace, since the sandbox does not work here: ${problem.en}`;
  return choose("What may it do?", meanings, usual);
}

export async function warnIfVast(path: string): Promise<void> {
  if ((await import("@tool-host/host")).isVast(path))
    warn(`${path} holds a whole disk or your home folder. A project's own folder is safer to share.`);
}

const foldersOf = ({ workspaces }: Pairing) => workspaces.map(({ path }) => path).join(", ") || "nothing";

async function confirmReplacing(earlier: Pairing): Promise<void> {
  notice(
    `This machine is already paired with ${earlier.agent.name}, and shares: ${foldersOf(earlier)}. Joining again replaces that pairing, with its folders and mode.`,
  );
  notice("To share one more folder instead, run: tool-host workspace add DIR");
  if (!(await confirm("Replace the pairing?")))
    throw new ToolHostError("Cancelled", "The pairing stays as it is, and the invite is unused.");
}

type JoinFlags = JsonFlag & {
  workspace?: string;
  mode?: Mode;
  approver?: Approver;
  policy?: string;
  autostart?: boolean;
};

/** With no folder named, the owner chooses one in the satellite's window. */
async function handToSatellite(state: HostState, words: string[], flags: JoinFlags): Promise<void> {
  const { callSatellite } = await import("@tool-host/satellite-tray");
  const hasTerms = (flags.mode ?? flags.approver ?? flags.policy ?? flags.autostart) !== undefined;
  if (hasTerms || !(await callSatellite(state, { open: false }))) {
    throw new ToolHostError(
      "InvalidInput",
      "Name the folder to share with --workspace DIR. To choose it in a window instead, run tool-host tray with the link.",
    );
  }
  await callSatellite(state, { link: await readLink(words), open: true });
  report(flags, { handedOver: true }, ["The satellite has the invite. Allow or decline it in its window."]);
}

function pairedAllTheSame(error: unknown): never {
  const { code, message } = toFailure(error);
  throw new ToolHostError(
    code === "InvalidInput" ? "Internal" : code,
    `This machine is paired and needs no new invite, but --autostart failed. ${message}`,
  );
}

async function join(words: string[], flags: JoinFlags): Promise<void> {
  const { host, state } = await loadHost();
  if (flags.workspace === undefined) return handToSatellite(state, words, flags);
  const workspace = host.toWorkspace(state, flags.workspace);
  const policy = flags.policy === undefined ? undefined : host.readPolicyFile(expandHome(flags.policy));
  const offer = await host.examineInvite(await readLink(words));
  await warnIfVast(workspace.path);

  let { mode = policy?.mode, approver = policy?.approver } = flags;
  if (isInteractive()) {
    notice(
      `${offer.agent.name} (${offer.agent.id}), through ${offer.hub.url}, asks to work in ${workspace.path}.`,
    );
    const earlier = state.pairings.read().pairings.find(({ agent }) => agent.id === offer.agent.id);
    if (earlier) await confirmReplacing(earlier);
    mode ??= await chooseMode(state);
    if (mode === "workspace" || mode === "sandbox")
      approver ??= await choose("Who approves?", APPROVER_MEANINGS, "owner");
  }
  const terms = { workspace, mode: mode ?? "workspace", approver: approver ?? "owner", rules: policy?.rules };
  const { replaced, machineId, workspaceId, code } = await host.acceptInvite(state, offer, terms);

  warnIfNoSandbox(state, terms.mode);
  if (terms.approver === "agent") notice(AGENT_APPROVES);
  if (replaced)
    notice(
      `This replaces the earlier pairing with ${replaced.agent.name}, which shared: ${foldersOf(replaced)}. To share more folders, use tool-host workspace add.`,
    );
  const rules = policy?.rules ?? [];
  for (const warning of new Set(rules.flatMap((rule) => host.warningsAbout(state, rule)))) warn(warning);
  if (rules.length > 0 && state.livePairings().length > 1)
    notice(
      "The file's rules that restrict hold for every pairing of this machine; those that allow, only for this one.",
    );

  const isServing = async () => (await host.hostStatus(state)).serving;
  const started = flags.autostart ? await keepServing(isServing).catch(pairedAllTheSame) : undefined;
  const next = started?.lines ?? [
    (await isServing()) ? "The running host has picked it up." : "To go online, run: tool-host serve",
  ];
  report(flags, { machineId, workspaceId, code, autostart: started?.entries }, [
    `Paired with ${offer.agent.name}: ${workspace.path} is shared as ${workspace.id}, in ${terms.mode} mode.`,
    `The code is ${code}. The inviter's tool-host list should show the same.`,
    policy && `Rules set from the policy file: ${rules.length}.`,
    ...next,
  ]);
}

async function setup(flags: JsonFlag & { name?: string }): Promise<void> {
  const { host, state } = await loadHost();
  const name = await host.setUp(state, flags.name);
  report(flags, { name, home: state.home }, [
    `This machine will introduce itself as ${name}. Its state is in ${state.home}.`,
  ]);
}

export function declareJoin(program: Command): void {
  const [modes, approvers] = [Object.keys(MODE_MEANINGS), Object.keys(APPROVER_MEANINGS)];
  dataCommand(
    program,
    "setup",
    "Name this machine and make its state (join does it with defaults)",
    "--name workstation",
  )
    .option("--name <name>", "the name to give when joining")
    .action(setup);
  dataCommand(
    program,
    "join",
    "Accept an invite, and share a folder",
    '"http://192.0.2.7:47600/i/ID#SECRET" --workspace ~/project',
  )
    .argument("<url...>", "the invite link, or - to read it from standard input")
    .option("--workspace <dir>", "the folder to share; without it, a running satellite asks in its window")
    .addOption(
      new Option(
        "--mode <mode>",
        "what the agent may do (default: asked on a terminal, else workspace)",
      ).choices(modes),
    )
    .addOption(new Option("--approver <who>", "who answers approvals (default: owner)").choices(approvers))
    .option("--policy <file>", "take the mode, the approver and rules from a JSON file")
    .option("--autostart", "go online now, and at each sign-in")
    .action(join);
}
