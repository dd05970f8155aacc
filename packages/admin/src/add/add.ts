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
  /** Left out in an upgrade, which pairs nothing. */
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
  isNew: boolean;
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
    const undoing: (() => Promise<unknown>)[] = [];
    say("Connecting.");
    const { shell, facts, prompts } = await logIn(command, signal);
    try {
      const name = terms.name ?? earlier?.name ?? nameOf(command);
      const bootstrap = new Bootstrap(
        shell,
        facts,
        { name, added: earlier?.added },
        { uploads: this.uploads, signal, say },
      );
      await bootstrap.startInstaller();
      const { home, pairingIds } = await shell.hear(Hello, STEP_MS, signal);
      const known = this.agent.state.paired.find(({ pairingId }) => pairingIds.includes(pairingId));
      this.requireFit(command, terms, known, earlier);
      say(known ? "Starting." : "Pairing and starting.");
      const { trial, paired } = await this.tryOut(shell, terms, known, undoing);
      const added = {
        command,
        root: bootstrap.root,
        home,
        ...(prompts && { prompts }),
        ...(!trial.dialsHub && { hubless: true }),
      };
      const machine = await this.store(
        { ...paired, name: terms.name ?? known?.name ?? name },
        added,
        terms,
        known ?? earlier,
        undoing,
      );
      if (trial.state !== "stopped" && !prompts) await this.requireOnline(machine, shell);
      void shell.send(`${COMMIT}\n`);
      const committed = await shell.hear(Committed, STEP_MS);
      undoing.length = 0;
      return { ...trial, ...committed, machine, isNew: !known };
    } finally {
      await shell.end(ROLLBACK_MS);
      for (const step of undoing.reverse())
        await step().catch((error: unknown) => say(`Warning: ${messageOf(error)}`));
    }
  }

  /** `known` is paired with the host that was found. `earlier` was once added by this command, and may since have lost its state. */
  private requireFit(
    command: ShellCommand,
    { name, workspace }: AddTerms,
    known?: Machine,
    earlier?: Machine,
  ): void {
    const invalid = (problem: string) => new ToolHostError("InvalidInput", problem);
    if (workspace === undefined && known?.id !== earlier?.id)
      throw new ToolHostError(
        "HostNotRegistered",
        "The host there no longer has this pairing. Run tool-host add again.",
      );
    if (known?.added && wordsOf(known.added.command) !== wordsOf(command) && name !== known.name)
      throw invalid(
        `This is ${known.name}, or a copy of its disk. To reach ${known.name} this way from now on, add --name ${known.name}. On a copy, first remove ${known.added.home}.`,
      );
    const own = known ?? earlier;
    const others = takenNames(this.agent.state).filter((each) => each !== own?.name);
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
        overridesStop: workspace !== undefined,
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
