// The near end of `add` and `upgrade`.
import { homedir } from "node:os";
import { isAbsolute, relative, sep } from "node:path";
import { isDeepStrictEqual } from "node:util";
import {
  type Added,
  type AgentProcess,
  BRIDGES_AT_ONCE,
  type Machine,
  type RemoteShell,
  type ShellCommand,
  takenNames,
} from "@tool-host/agent";
import { isWithin } from "@tool-host/core";
import { VERSION } from "@tool-host/platform";
import {
  idOf,
  inviteLink,
  messageOf,
  newInvite,
  openClaim,
  throwIfAborted,
  toFailure,
  toName,
  ToolHostError,
  uniqueName,
  visible,
} from "@tool-host/protocol";
import pLimit from "p-limit";
import { Bootstrap, STEP_MS } from "./bootstrap.ts";
import { logIn } from "./login.ts";
import { COMMIT, Committed, Hello, type Plan, Trial } from "./messages.ts";
import { Uploads } from "./uploads.ts";

/** Its secret is held only in memory, so after a kill the invite pairs nobody. */
const INVITE_SECONDS = 120;
/** For the other end to take its changes back. */
const ROLLBACK_MS = 90_000;

export interface AddTerms extends Pick<Plan, "mode" | "approver"> {
  /** It pairs nothing, and leaves a stopped host so. */
  isUpgrade?: boolean;
  /** Needed for a new pairing. */
  workspace?: string;
  /** The mode and approver of a new pairing, where those above are left out. */
  ifNew?: Pick<Plan, "mode" | "approver">;
  name?: string;
  tags?: string[];
  /** Whether the machine is to try the hub, and by which address. */
  hub?: { host?: string };
}

export interface Outcome extends Omit<Trial, "claim"> {
  machine: Machine;
  /** What its owner types there. */
  command: string;
}

/** `gpu1` for `me@gpu1.example.org`. */
export function nameOf(command: ShellCommand): string {
  const host =
    "ssh" in command ? command.ssh.replace(/^ssh:\/\/(.*?)(:\d+)?\/?$/, "$1").replace(/.*@/, "") : "";
  return toName(/^[\d.]+$/.test(host) ? host : (host.split(".")[0] ?? ""), "machine");
}

const wordsOf = (command: ShellCommand) => ("ssh" in command ? command.ssh : command.via);

/** This machine's shell has put its own home folder in the place of a `~`. */
function spellingsOf(typed: string): string[] {
  const isInHome = isAbsolute(typed) && isWithin(homedir(), typed);
  return isInHome ? [`~/${relative(homedir(), typed).replaceAll(sep, "/")}`, typed] : [typed];
}

/** What did not go as the person may think. */
function notesOn(
  { ifNew, hub, isUpgrade }: AddTerms,
  trial: Trial,
  known?: Machine,
  former?: Machine,
): string[] {
  if (!known)
    return former
      ? [`It no longer had its pairing, so a new one takes the place of the earlier ${former.name}.`]
      : [];
  const differs = (key: "mode" | "approver") => (ifNew?.[key] ?? trial[key]) !== trial[key];
  const isOtherWay = !isUpgrade && (trial.dialsHub ? !hub : hub?.host !== undefined);
  return [
    ...(differs("mode") || differs("approver")
      ? [
          "Warning: it was paired already, and keeps its mode and approver. To change them, give --mode or --approver.",
        ]
      : []),
    ...(isOtherWay
      ? ["Warning: --host and --no-hub hold only for a new pairing. To use them, revoke it and add it again."]
      : []),
  ];
}

/** One run of `add` or `upgrade`, for any number of machines. */
export class Adding {
  private readonly uploads: Uploads;
  private readonly limit = pLimit(BRIDGES_AT_ONCE);

  constructor(
    private readonly agent: AgentProcess,
    private readonly signal: AbortSignal,
    nodeMirror: string | undefined,
  ) {
    this.uploads = new Uploads(nodeMirror, agent.state.notify);
  }

  /** The machine that was added by this very command, or by the same words under this name. */
  addedBy(command: ShellCommand, name: string | undefined): Machine | undefined {
    const { paired } = this.agent.state;
    return (
      paired.find(
        (each) => each.name === name && each.added && wordsOf(each.added.command) === wordsOf(command),
      ) ?? paired.find(({ added }) => isDeepStrictEqual(added?.command, command))
    );
  }

  /** Installs, pairs and starts a host, as far as each is needed. If it rejects, both machines are as they were. */
  setUp(command: ShellCommand, terms: AddTerms, say: (news: string) => void): Promise<Outcome> {
    return this.limit(() => (throwIfAborted(this.signal), this.run(command, terms, say)));
  }

  private async run(command: ShellCommand, terms: AddTerms, say: (news: string) => void): Promise<Outcome> {
    const [{ signal }, earlier] = [this, this.addedBy(command, terms.name)];
    const name = terms.name ?? earlier?.name ?? nameOf(command);
    const undoing: (() => Promise<unknown>)[] = [];
    let hasBegun = false;
    say("Connecting.");
    const { shell, facts, prompts } = await logIn(command, signal);
    try {
      const bootstrap = new Bootstrap(
        shell,
        facts,
        { name, added: earlier?.added },
        { uploads: this.uploads, signal, say },
      );
      hasBegun = true;
      await bootstrap.startInstaller();
      const hello = await shell.hear(Hello, STEP_MS, signal);
      const known = await this.recognize(hello);
      // Under another name it is another machine, which the same command has come to lead to.
      const former = known ?? (earlier?.name === name ? earlier : undefined);
      this.requireFit(command, terms, known, former);
      say(known ? "Starting." : "Pairing and starting.");
      const { trial, paired } = await this.tryOut(shell, terms, known, undoing);
      const added = {
        ...{ command, root: bootstrap.root, home: hello.home },
        ...("ssh" in command && hello.node !== undefined && { node: hello.node }),
        ...(prompts && { prompts }),
        ...(!trial.dialsHub && { hubless: true }),
      };
      const machine = await this.store(
        { ...paired, name: terms.name ?? known?.name ?? name },
        added,
        terms,
        former,
        undoing,
      );
      if (trial.state !== "stopped" && !prompts) await this.requireOnline(machine, shell);
      void shell.send(`${COMMIT}\n`);
      const committed = await shell.hear(Committed, STEP_MS);
      undoing.length = 0;
      const notes = [...trial.notes, ...notesOn(terms, trial, known, former)];
      return { ...trial, ...committed, machine, notes };
    } finally {
      await shell.end(hasBegun ? ROLLBACK_MS : 0);
      for (const step of undoing.reverse())
        await step().catch((error: unknown) => say(`Warning: ${messageOf(error)}`));
    }
  }

  /** The paired machine that the host there is, if any. */
  private async recognize({ pairings, home }: Hello): Promise<Machine | undefined> {
    const { state, directory } = this.agent;
    const there = (machine: Machine) => pairings.find(({ pairingId }) => pairingId === machine.pairingId);
    const known = state.paired.find(there);
    if (!known || known.added || there(known)?.online) return known;
    const online = await directory.news.everything().catch(() => []);
    if (!online.some(({ pairingId }) => pairingId === known.pairingId)) return known;
    throw new ToolHostError(
      "InvalidInput",
      `It has a copy of the keys of ${known.name}, which is online elsewhere. To add it as a machine of its own, first remove ${visible(home)} there.`,
    );
  }

  /** `known` is paired with the host that was found. `former` is that, or else had this name and command, and has lost its state. */
  private requireFit(
    command: ShellCommand,
    { name, workspace, isUpgrade }: AddTerms,
    known?: Machine,
    former?: Machine,
  ): void {
    const invalid = (problem: string) => new ToolHostError("InvalidInput", problem);
    if (isUpgrade && known?.name !== name)
      throw new ToolHostError(
        "HostNotRegistered",
        "The host there no longer has this pairing. Run tool-host add again.",
      );
    if (!known && workspace === undefined)
      throw invalid("It is not paired. Name the folder to share with --workspace DIR.");
    if (known?.added && wordsOf(known.added.command) !== wordsOf(command) && name !== known.name)
      throw invalid(
        `This is ${known.name}, or a copy of its disk. To reach ${known.name} this way from now on, add --name ${known.name}. On a copy, first remove ${known.added.home}.`,
      );
    const others = takenNames(this.agent.state).filter((each) => each !== former?.name);
    if (name !== undefined && uniqueName(name, others) !== name)
      throw invalid(`The name ${name} is taken. Choose another, or revoke the machine that has it.`);
  }

  /** Has the installer carry the plan out, and gives the pairing that results. */
  private async tryOut(
    shell: RemoteShell,
    terms: AddTerms,
    known: Machine | undefined,
    undoing: (() => Promise<unknown>)[],
  ) {
    const [{ directory, state }, { workspace, mode, approver }] = [
      this.agent,
      known ? terms : { ...terms, ...terms.ifNew },
    ];
    const carryOut = async (pairing: Plan["pairing"]) => {
      const spellings = workspace === undefined ? [] : spellingsOf(workspace);
      const plan: Plan = {
        pairing,
        workspace: spellings,
        mode,
        approver,
        overridesStop: !terms.isUpgrade,
      };
      void shell.send(`${JSON.stringify(plan)}\n`);
      const trial = await shell.hear(Trial, STEP_MS, this.signal);
      return { trial, seen: { workspaces: trial.workspaces.map(({ id }) => id), version: VERSION } };
    };
    if (known) {
      const { trial, seen } = await carryOut({ id: known.pairingId });
      return { trial, paired: { ...known, ...seen } };
    }
    const inviter = await directory.inviter();
    const posted =
      terms.hub &&
      (await directory.postInvite(INVITE_SECONDS, terms.hub.host).catch((error: unknown) => {
        if (toFailure(error).code !== "HubUnavailable") throw error;
        state.notify(`Warning: going on without a hub. ${messageOf(error)}`);
        return undefined;
      }));
    if (posted) undoing.push(posted.withdraw);
    const { id: inviteId, secret } = posted?.invite ?? newInvite("", inviter.keys, inviter.name);
    const { trial, seen } = await carryOut({
      inviter,
      inviteId,
      secret,
      link: posted && inviteLink(posted.invite),
    });
    const { claim, dialsHub } = trial;
    if (!claim || !(await openClaim(await state.identity(), secret, claim)))
      throw new ToolHostError("AuthenticationFailed", "The machine did not prove the pairing's secret.");
    if (!dialsHub) await posted?.withdraw();
    const { pairingId, keys } = claim;
    const paired = {
      id: idOf(keys),
      pairingId,
      keys,
      pairedAt: new Date().toISOString(),
      hub: dialsHub ? posted?.hub : undefined,
    };
    return { trial, paired: { ...paired, ...seen } };
  }

  /** Stores the machine in the place of `former`, whose tags it keeps. */
  private async store(
    paired: Machine,
    added: Added,
    terms: AddTerms,
    former: Machine | undefined,
    undoing: (() => Promise<unknown>)[],
  ): Promise<Machine> {
    const { state } = this.agent;
    const tags = [...new Set([...(former?.tags ?? []), ...(terms.tags ?? [])])].sort();
    const machine = { ...paired, added, tags: tags.length > 0 ? tags : undefined };
    const swap = (out: Machine | undefined, into: Machine | undefined) =>
      state.machines.update(({ machines }) => {
        const at = machines.findIndex(({ id }) => id === out?.id);
        const others = takenNames(state).filter((name) => name !== out?.name);
        if (into) into.name = uniqueName(into.name, others);
        machines.splice(at < 0 ? machines.length : at, 1, ...(into ? [into] : []));
      });
    await swap(former, machine);
    undoing.push(() => swap(machine, former && { ...former }));
    return machine;
  }

  private async requireOnline(machine: Machine, shell: RemoteShell): Promise<void> {
    try {
      await this.agent.remotes.ping(machine);
    } catch (error) {
      void shell.send("\n");
      const outcome = await shell.hear(Committed, ROLLBACK_MS).then(() => "", messageOf);
      throw new ToolHostError("HostOffline", `It did not come online (${messageOf(error)}). ${outcome}`);
    }
  }
}
