import { loadApprovals, type LocalApprovals } from "@tool-host/admin";
import type { Waiting } from "@tool-host/core";
import { resolveHome } from "@tool-host/platform";
import { visibleJson } from "@tool-host/protocol";
import type { Command } from "commander";
import { command, dataCommand } from "../declare.ts";
import { ApprovalPrompt, describeApproval } from "../terminal/approval-prompt.ts";
import { interruption, isInteractive } from "../terminal/input.ts";
import { type JsonFlag, notice, print, report } from "../terminal/output.ts";
import { declareApprovedPlugins } from "./approved-plugins.ts";

async function openQueues() {
  return new (await loadApprovals()).LocalApprovals(resolveHome(), notice);
}

async function list(flags: JsonFlag): Promise<void> {
  const queues = await openQueues();
  const { approvals, complete } = await queues.list();
  const lines = approvals.flatMap((each) => describeApproval(each, queues.machines()));
  const none = complete
    ? "Nothing is waiting for approval."
    : "Nothing is waiting in the processes that answered.";
  report(flags, { approvals }, lines.length > 0 ? lines : [none]);
}

/** Prints each question once, as it comes. */
function printer({ json }: JsonFlag, { machines }: LocalApprovals): (waiting: Waiting[]) => void {
  let known = new Set<string>();
  return (waiting) => {
    for (const each of waiting)
      if (!known.has(each.id)) print(...(json ? [visibleJson(each)] : describeApproval(each, machines())));
    known = new Set(waiting.map(({ id }) => id));
  };
}

async function watch(flags: JsonFlag): Promise<void> {
  const [signal, queues] = [interruption(), await openQueues()];
  notice("Watching for approvals. Ctrl-C stops.");
  const prompt =
    isInteractive() && !flags.json
      ? new ApprovalPrompt((id, answer) => queues.answerShown(id, answer), queues.machines)
      : undefined;
  await queues.watch(prompt ? (waiting) => prompt.update(waiting) : printer(flags, queues), signal);
  prompt?.close();
}

export function declareApprovals(program: Command): void {
  const approvals = command(program, "approvals", "Answer the calls that wait for a person", "watch");
  dataCommand(approvals, "list", "Show what is waiting", "", { isDefault: true }).action(list);
  dataCommand(approvals, "allow <id>", "Let one call run", "3fa9c2d1")
    .option("--terminal", "for typing: allow all typing into that terminal")
    .action(async (id: string, flags: JsonFlag & { terminal?: boolean }) => {
      await (await openQueues()).answer(id, { approved: true, forTerminal: flags.terminal });
      report(flags, { id, approved: true }, [`Allowed ${id}.`]);
    });
  dataCommand(approvals, "deny <id>", "Decline one call", "3fa9c2d1").action(
    async (id: string, flags: JsonFlag) => {
      await (await openQueues()).answer(id, { approved: false });
      report(flags, { id, approved: false }, [`Declined ${id}.`]);
    },
  );
  command(approvals, "watch", "Show questions as they come, and on a terminal ask them")
    .option("--json", "print one line of JSON for each")
    .action(watch);
  declareApprovedPlugins(approvals);
}
