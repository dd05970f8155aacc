// The far end of `add` and `upgrade`. It runs from the version that has just been uploaded.
import { existsSync, mkdirSync, readFileSync, realpathSync, rmdirSync, rmSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, resolve } from "node:path";
import { createInterface } from "node:readline";
import * as host from "@tool-host/host";
import {
  expandHome,
  fileError,
  replaceFile,
  resolveHome,
  VERSION,
  withFileErrors,
} from "@tool-host/platform";
import {
  Identity,
  markedFailure,
  markedLine,
  messageOf,
  orUndefined,
  toFailure,
  ToolHostError,
} from "@tool-host/protocol";
import { autostartEntries, installAutostart } from "../autostart/autostart.ts";
import { letLinger, starterOf } from "../autostart/starters.ts";
import { type InstallLayout, ownDownload, requireInstallation } from "../install/layout.ts";
import { linkOwnCommand, writeOwnCommand } from "../install/unix.ts";
import { dropUnusedVersions, switchTo, versionRunBy } from "../install/versions.ts";
import { eventually, inTurn } from "../processes.ts";
import {
  launchHost,
  runningHost,
  type RunningHost,
  startHost,
  startsAtBoot,
  stopForRestart,
} from "./host-process.ts";
import { COMMIT, type Hello, Plan, type Trial } from "./messages.ts";
import { StateCopy } from "./state-copy.ts";

/** A firewall that drops packets says nothing. */
const HUB_PROBE_MS = 3_000;

/** One change of a machine. Each step notes how to take it back. */
class Installation {
  private readonly notes: string[] = [];
  private readonly undoing: (() => unknown)[] = [];
  private readonly finishing: (() => unknown)[] = [];
  private readonly state: host.HostState;
  private readonly version = ownDownload();
  private copy: StateCopy | undefined;
  private wasUsed = false;

  /** With `isHomeShared`, other machines see this user's files too, and nothing is put where they would find it. */
  constructor(
    private readonly layout: InstallLayout,
    private readonly isHomeShared: boolean,
  ) {
    const home = resolveHome();
    this.state = new host.HostState(home, (note) => this.notes.push(note));
    // The state folder may be an agent's too.
    if (!existsSync(home)) this.undoing.push(() => orUndefined(() => rmdirSync(home)));
    if (!existsSync(this.state.folder))
      this.undoing.push(() => rmSync(this.state.folder, { recursive: true, force: true }));
    layout.refuseStateInVersions(home);
    process.env.TOOL_HOST_HOME = this.state.home;
    // A desktop's store stays locked until someone signs in there.
    if (this.state.credentials.store === undefined) process.env.TOOL_HOST_CREDENTIALS ??= "file";
  }

  async hello(): Promise<Hello> {
    const { state, isHomeShared } = this;
    const links = (await host.tellHost(state, "status"))?.links ?? [];
    const pairings = state.livePairings().map(({ pairingId }) => ({
      pairingId,
      online: links.some((link) => link.pairingId === pairingId && link.online),
    }));
    return { home: state.home, pairings, node: isHomeShared ? hostname() : undefined };
  }

  async carryOut(plan: Plan): Promise<Trial> {
    const { layout, state, version, notes } = this;
    const folder = this.findFolder(plan.workspace);
    const former = await runningHost(state);
    const staysStopped = !former && state.stopMark.holds && !plan.overridesStop;
    const isNewBuild = orUndefined(() => realpathSync(layout.current)) !== version;
    const isKept = former !== undefined && versionRunBy(layout, former.pid) === version;
    if (!isKept) await this.replace(former);
    if (isNewBuild) this.makeCurrent();
    const { id, claim } = await this.pair(plan, folder);
    this.copy?.beginTrial();
    this.undoing.push(() => (this.wasUsed = this.copy?.wasUsed ?? false));
    if (!staysStopped && !this.isHomeShared) await this.startAtBoot(former?.role ?? "serve");
    if (!isKept && !staysStopped) await this.start(former);

    const { hub, workspaces, mode, approver } = state.pairing(id);
    const problem = mode === "sandbox" ? state.sandboxProblem() : undefined;
    if (problem)
      notes.push(`Warning: the sandbox does not work there, so every command needs approval: ${problem.en}.`);
    return {
      ...{ claim, dialsHub: hub !== undefined, workspaces, mode, approver, isNewBuild, notes },
      state: staysStopped ? "stopped" : state.machine.read().paused ? "paused" : "running",
      startsAtBoot: await startsAtBoot(layout, state),
    };
  }

  /** Resolves to the command that the owner types here. */
  async commit(): Promise<string> {
    const { layout, state } = this;
    const command = writeOwnCommand(layout, state.home);
    replaceFile(layout.receipt, `${VERSION}\n`);
    this.undoing.length = 0;
    for (const step of this.finishing) await step();
    return (this.isHomeShared ? undefined : orUndefined(() => linkOwnCommand(layout))) ?? command;
  }

  /** Resolves to what went wrong with that, if anything. One step's failure does not keep the others from being tried. */
  async takeBack(): Promise<string[]> {
    const failures: string[] = [];
    for (const step of this.undoing.splice(0).reverse())
      await Promise.resolve()
        .then(step)
        .catch((error: unknown) => failures.push(messageOf(error)));
    return failures;
  }

  private findFolder(spellings: string[]): string | undefined {
    const paths = spellings.map((each) => resolve(expandHome(each)));
    const path = paths.find((each) => existsSync(each)) ?? paths[0];
    if (path === undefined) return undefined;
    const made = withFileErrors(path, () => mkdirSync(path, { recursive: true }));
    if (made !== undefined) {
      this.notes.push(`${path} did not exist, and was made.`);
      this.undoing.push(() => {
        for (let each = path; each.startsWith(made); each = dirname(each)) rmdirSync(each);
      });
    }
    if (host.isVast(path))
      this.notes.push(
        `Warning: ${path} holds a whole disk or the home folder. A project's own folder is safer to share.`,
      );
    return host.toWorkspace(this.state, path).path;
  }

  private async replace(former: RunningHost | undefined): Promise<void> {
    const { state } = this;
    if (former) {
      this.undoing.push(() => launchHost(state, former));
      await stopForRestart(state, former.pid);
    }
    const copy = (this.copy = new StateCopy(state));
    this.undoing.push(() => {
      if (copy.restore(this.wasUsed))
        throw new Error(
          "What its owner changed meanwhile may be lost, so it is paused. Check its pairings and rules, and run tool-host resume there.",
        );
    });
    this.finishing.push(() => copy.drop());
  }

  private makeCurrent(): void {
    const { layout, version } = this;
    const previous = switchTo(layout, version);
    this.undoing.push(() => (previous === undefined ? rmSync(layout.current) : switchTo(layout, previous)));
    this.finishing.push(() => dropUnusedVersions(layout, [version, previous]));
  }

  private async pair({ pairing, mode, approver }: Plan, folder: string | undefined) {
    const { state } = this;
    if ("id" in pairing) {
      const before = state.pairing(pairing.id);
      const { machineId } = before;
      if (folder !== undefined && !before.workspaces.some(({ path }) => path === folder)) {
        const { id } = await host.addWorkspace(state, machineId, folder);
        this.undoing.push(() => host.removeWorkspace(state, machineId, id));
      }
      if (mode !== undefined && mode !== before.mode) {
        await host.setMode(state, machineId, mode);
        this.undoing.push(() => host.setMode(state, machineId, before.mode));
      }
      if (approver !== undefined && approver !== before.approver) {
        await host.setApprover(state, machineId, approver);
        this.undoing.push(() => host.setApprover(state, machineId, before.approver));
      }
      return { id: pairing.id };
    }
    const { inviter, inviteId, secret, link } = pairing;
    const byHub =
      link === undefined ? undefined : await host.examineInvite(link, HUB_PROBE_MS).catch(() => undefined);
    const offer = byHub ?? {
      invite: { id: inviteId, secret },
      agent: host.agentOf(inviter),
      secret: Identity.newSecret(),
    };
    const workspace = host.toWorkspace(state, folder ?? "");
    const terms = { workspace, mode: mode ?? "workspace", approver: approver ?? "owner" };
    const { claim } = await host.acceptInvite(state, offer, terms);
    this.undoing.push(async () => {
      await host.dropPairing(state, state.pairing(claim.pairingId), "agent");
      await host.tellHost(state, "reload");
    });
    return { id: claim.pairingId, claim };
  }

  /** Without lingering, systemd would stop the host at each logout. An entry that the owner made is kept all the same. */
  private async startAtBoot(role: RunningHost["role"]): Promise<void> {
    const [entry] = await autostartEntries(["serve", "tray"]);
    const isAllowed = process.platform === "darwin" || (role === "serve" && (await letLinger()));
    if (!entry && !isAllowed) return;
    const [starter, before] = [starterOf(entry?.role ?? role), entry && readFileSync(entry.path, "utf8")];
    this.undoing.push(() => (before === undefined ? starter.remove() : replaceFile(starter.path, before)));
    await installAutostart(entry?.role ?? role, this.layout.program);
  }

  private async start(former: RunningHost | undefined): Promise<void> {
    const { layout, state, version } = this;
    this.undoing.push(async () => {
      const started = await runningHost(state);
      if (started && versionRunBy(layout, started.pid) === version) await stopForRestart(state, started.pid);
    });
    await startHost(layout, state, former);
    const wanted = former?.online.filter((id) => state.livePairing(id)) ?? [];
    await eventually(async () => {
      const now = await runningHost(state);
      if (now && versionRunBy(layout, now.pid) === version)
        return wanted.every((id) => now.online.includes(id));
      const why = now
        ? "Something there starts the earlier version again. Switch that off."
        : "The new version ended as soon as it had started.";
      throw new ToolHostError("Internal", why);
    }, "The new version did not get back to its hub.");
  }
}

/** On a home folder that machines share, the usual state is this machine's only if its host runs here. */
async function chooseHome(ownHome: string): Promise<boolean> {
  const isTaken =
    ownHome !== "" &&
    !process.env.TOOL_HOST_HOME &&
    !(await host.tellHost(new host.HostState(resolveHome()), "status").catch(() => undefined));
  if (isTaken) process.env.TOOL_HOST_HOME = ownHome;
  return ownHome !== "" && resolveHome() !== expandHome("~/.tool-host");
}

/** Unless it is told to commit, as when the connection is lost, it leaves the machine as it was. */
export async function runInstaller(ownHome: string): Promise<void> {
  const input = createInterface({ input: process.stdin });
  const lines = input[Symbol.asyncIterator]();
  for (const name of ["SIGHUP", "SIGINT", "SIGTERM"]) process.on(name, () => input.close());
  const ask = async (message: object) => {
    process.stdout.write(markedLine(message));
    const line = await lines.next();
    if (line.done) throw new ToolHostError("Cancelled", "It was stopped.");
    return line.value;
  };
  try {
    const layout = requireInstallation();
    await inTurn(layout.lock, async () => {
      const installation = new Installation(layout, await chooseHome(ownHome));
      try {
        const plan = Plan.parse(JSON.parse(await ask(await installation.hello())));
        if ((await ask(await installation.carryOut(plan))) !== COMMIT)
          throw new ToolHostError("Cancelled", "It was stopped.");
        process.stdout.write(markedLine({ command: await installation.commit() }));
      } catch (error) {
        const [{ code, message }, failures] = [
          toFailure(fileError(error, layout.root)),
          await installation.takeBack(),
        ];
        const outcome =
          failures.length > 0
            ? `It could not be put back whole: ${failures.join(" ")}`
            : "The machine is as it was.";
        throw new ToolHostError(code, `${message} ${outcome}`);
      }
    });
  } catch (error) {
    process.stdout.write(markedFailure(error));
    process.exitCode = 1;
  } finally {
    process.stdin.destroy();
  }
}
