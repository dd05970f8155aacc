import { loadHostProcess } from "@tool-host/admin";
import { answerApproval, type ApprovalQueue, type Language, watchApprovals } from "@tool-host/core";
import type { AuditEntry, HostOverview, HostState } from "@tool-host/host";
import { openLog } from "@tool-host/platform";
import { messageOf, onAbort } from "@tool-host/protocol";
import type { Command } from "commander";
import { command, dataCommand } from "../declare.ts";
import { loadHost } from "../roles.ts";
import { ApprovalPrompt } from "../terminal/approval-prompt.ts";
import { interruption, isInteractive } from "../terminal/input.ts";
import { type JsonFlag, type Line, localTime, notices, present, report, warn } from "../terminal/output.ts";
import { announceSetAside } from "../terminal/set-aside.ts";
import { noSandbox } from "./join.ts";
import { describePhone } from "./notify.ts";

const WAITING_FOR_JOIN =
  "This machine is not paired, so the host is waiting for a join. Ask for an invite, and run tool-host join in another terminal.";

function warningsOf({ pairings, paused, problem, sandbox, serving }: HostOverview): string[] {
  return present([
    pairings.length === 0 &&
      (serving ? WAITING_FOR_JOIN : "This machine is not paired. Ask for an invite, and run tool-host join."),
    paused && "This machine is paused. To let agents in again: tool-host resume.",
    problem,
    sandbox?.problem !== undefined && noSandbox(sandbox.problem),
  ]);
}

/** Typed on the agent's machine by mistake, the owner's controls would seem to have stopped something. */
function warnIfUnpaired(state: HostState): void {
  try {
    if (state.pairings.read().pairings.length > 0) return;
    warn(
      "this machine has no pairing as a host, so no agent is affected. Run this on the machine that shares the folder.",
    );
  } catch (error) {
    warn(messageOf(error));
  }
}

function followSetAside(queue: ApprovalQueue, say: (line: string) => void, language: Language): void {
  const announce = announceSetAside(say, language);
  const tell = () => announce(queue.list().filter(({ isStanding }) => isStanding));
  queue.watch(tell, () => false);
  tell();
}

/** Activity is printed this much later, so that no call waits for a terminal and a run of calls shares one write. */
const GATHER_MS = 25;

async function serve(): Promise<void> {
  const interrupted = interruption();
  const { host, state } = await loadHost();
  // A damaged file is reported now, and not as a link that never comes up. The tray starts, and offers the cure.
  state.pairings.read();
  state.config.requireReadable();
  const { describeEntry, isActivity } = await import("../terminal/activity.ts");
  const prompt = isInteractive()
    ? new ApprovalPrompt((id, answer) => answerApproval(state.controlPath, id, answer))
    : undefined;
  const unsaid: AuditEntry[] = [];
  const say = (line?: string) => {
    const lines = present([...unsaid.splice(0).map(describeEntry), line]);
    if (prompt) for (const each of lines) prompt.say(each);
    else if (lines.length > 0) notices(lines);
  };
  try {
    state.audit.onEntry = (entry) =>
      isActivity(entry) && unsaid.push(entry) === 1 && setTimeout(say, GATHER_MS);
    const running = await host.Host.start(state, {
      log: await openLog("host"),
      onLink: ({ agent }, problem) =>
        say(
          problem === undefined
            ? `Online for ${agent.name}.`
            : `Offline for ${agent.name}, and redialling. ${problem}`,
        ),
    });
    (await import("../compiler.ts")).optimizeSooner();
    (await host.hostStatus(state).then(warningsOf, (error: unknown) => [messageOf(error)])).forEach(say);
    const language = host.ownerLanguage(state);
    followSetAside(running.queue, say, language);
    if (prompt)
      watchApprovals(state.controlPath, (waiting) => prompt.update(waiting), interrupted, { language }).catch(
        () => undefined,
      );

    await new Promise<void>((stop) => {
      onAbort(interrupted, stop);
      void running.unpaired.then(() => say("The last pairing was revoked.")).then(stop);
    });
    await running.close();
  } finally {
    prompt?.close();
  }
}

const STATE_MEANINGS = {
  offline: "no agent can reach it",
  paused: "calls are refused",
  connected: "an agent is working here",
  standby: "online, and no agent is connected",
};

function describeStatus(status: HostOverview): Line[] {
  return [
    `${status.state}: ${status.serving ? STATE_MEANINGS[status.state] : "tool-host serve is not running"}`,
    ...warningsOf(status),
    ...status.pairings.flatMap((pairing) => [
      "",
      `${pairing.name} (${pairing.id}): ${pairing.mode} mode, approved by the ${pairing.approver}, code ${pairing.code}`,
      `  ${pairing.hub === null ? "no hub, only ssh or another command" : `hub ${pairing.hub}`}: ${pairing.online ? "online" : (pairing.problem ?? "offline")}`,
      pairing.online && pairing.problem !== undefined && `  Warning: ${pairing.problem}`,
      ...pairing.workspaces.map(({ id, path }) => `  workspace ${id}: ${path}`),
    ]),
    ...status.leases.map(
      ({ agent, workspace, since, connected, calls }) =>
        `${agent} has held ${workspace} since ${localTime(since)}; open calls: ${calls}${connected ? "" : "; its link is down"}`,
    ),
    describePhone(status),
    status.jobs > 0 && `Running jobs: ${status.jobs}. See tool-host jobs list.`,
    status.approvals > 0 && `Waiting for approval: ${status.approvals}. See tool-host approvals list.`,
  ];
}

export function declareServe(program: Command): void {
  command(
    program,
    "serve",
    "Go online for the paired agents, show what they do, and ask for approvals",
  ).action(serve);

  dataCommand(
    program,
    "status",
    "Show whether this machine is online, and who is working on it",
    "--json",
  ).action(async (flags: JsonFlag) => {
    const { host, state } = await loadHost();
    const status = await host.hostStatus(state);
    report(flags, status, describeStatus(status));
  });

  dataCommand(program, "stop", "Stop the host, so that neither a call nor a reboot starts it again").action(
    async (flags: JsonFlag) => {
      const { state } = await loadHost();
      const stopped = await (await loadHostProcess()).stopForGood(state);
      warnIfUnpaired(state);
      report(flags, { stopped }, [
        `${stopped ? "Stopped" : "It was not running"}. To start it: tool-host serve here, or tool-host add on the agent's machine.`,
        state.jobs.stored(({ ending }) => !ending).length > 0 && "Jobs go on. See tool-host jobs list.",
      ]);
    },
  );

  dataCommand(program, "pause", "Refuse new calls and withdraw waiting approvals, until resume").action(
    async (flags: JsonFlag) => {
      const { host, state } = await loadHost();
      await host.pause(state);
      warnIfUnpaired(state);
      report(flags, { paused: true }, [
        "Paused. Commands that are already running go on; tool-host disconnect ends them.",
      ]);
    },
  );

  dataCommand(program, "resume", "Accept calls again").action(async (flags: JsonFlag) => {
    const { host, state } = await loadHost();
    await host.resume(state);
    warnIfUnpaired(state);
    report(flags, { paused: false }, ["Resumed."]);
  });

  dataCommand(program, "disconnect", "End every lease and its commands").action(async (flags: JsonFlag) => {
    const { host, state } = await loadHost();
    const leases = await host.disconnect(state);
    warnIfUnpaired(state);
    report(flags, { leases }, [
      leases > 0
        ? "Disconnected. An agent can connect again; tool-host pause prevents that."
        : "No agent was connected.",
      state.jobs.stored(({ ending }) => !ending).length > 0 && "Jobs go on. See tool-host jobs list.",
    ]);
  });
}
