import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Answer, answerApproval, listApprovals, type Waiting, watchApprovals } from "@tool-host/core";
import { hasCode, ToolHostError, visibleJson } from "@tool-host/protocol";
import type { Command } from "commander";
import { command, dataCommand } from "../declare.ts";
import { loadAgentState, loadHost } from "../roles.ts";
import { ApprovalPrompt, describeApproval } from "../terminal/approval-prompt.ts";
import { interruption, isInteractive } from "../terminal/input.ts";
import { type JsonFlag, notice, print, report } from "../terminal/output.ts";
import { declareApprovedPlugins } from "./approved-plugins.ts";

const FIND_QUEUES_MS = 500;
/** A queue answers from memory, so one that takes this long is taken to be suspended. */
const SILENT_MS = 3_000;

/** Finds every queue on this machine: the host's, and one for each agent process that cannot ask by itself. */
async function openQueues() {
  const [{ state }, agentState, { personQueuePaths }] = await Promise.all([
    loadHost(),
    loadAgentState(),
    import("@tool-host/agent"),
  ]);
  return {
    find: () => [state.controlPath, ...personQueuePaths(agentState)],
    holderOf: (queue: string) =>
      queue === state.controlPath
        ? "tool-host serve"
        : `the agent process ${basename(queue).split("-")[1] ?? ""}`,
    machines: () => agentState.machines.read().machines,
  };
}
type Queues = Awaited<ReturnType<typeof openQueues>>;

/** What waits at each queue. A silent one is warned about, and does not hold up the others. */
async function survey({
  find,
  holderOf,
}: Queues): Promise<{ lists: Map<string, Waiting[]>; complete: boolean }> {
  let complete = true;
  const ask = (queue: string) =>
    listApprovals(queue, SILENT_MS).catch((error: unknown) => {
      if (!hasCode(error, "Timeout")) throw error;
      notice(
        `Warning: ${holderOf(queue)} does not answer, so its questions are left out. It may be suspended: resume or end it.`,
      );
      complete = false;
      return [];
    });
  const lists = new Map(await Promise.all(find().map(async (queue) => [queue, await ask(queue)] as const)));
  return { lists, complete };
}

/** A question stands at two queues when host and agent share a machine. */
const merged = (lists: Waiting[][]) =>
  lists.flat().filter(({ id }, at, all) => all.findIndex((other) => other.id === id) === at);

/** Only a queue that has shown the question is sent the answer: a suspended one would act on it when it wakes. */
async function answerAt(
  lists: Map<string, Waiting[]>,
  id: string,
  answer: Omit<Answer, "by">,
): Promise<boolean> {
  for (const [queue, waiting] of [...lists])
    if (waiting.some((each) => each.id === id) && (await answerApproval(queue, id, answer))) return true;
  return false;
}

async function answerAnywhere(id: string, answer: Omit<Answer, "by">): Promise<void> {
  const { lists, complete } = await survey(await openQueues());
  if (await answerAt(lists, id, answer)) return;
  if (!complete) {
    throw new ToolHostError(
      "Timeout",
      `Approval ${id} was not found, and may wait in the process that does not answer. Resume that, and try again.`,
    );
  }
  throw new ToolHostError(
    "ApprovalExpired",
    `No approval ${id} is waiting on this machine. It was answered, withdrawn or has expired, or it waits on the other machine: the owner answers where tool-host serve runs. See tool-host approvals list.`,
  );
}

async function list(flags: JsonFlag): Promise<void> {
  const queues = await openQueues();
  const { lists, complete } = await survey(queues);
  const approvals = merged([...lists.values()]);
  const lines = approvals.flatMap((each) => describeApproval(each, queues.machines()));
  const none = complete
    ? "Nothing is waiting for approval."
    : "Nothing is waiting in the processes that answered.";
  report(flags, { approvals }, lines.length > 0 ? lines : [none]);
}

/** Prints each question once, as it comes. */
function printer({ json }: JsonFlag, { machines }: Queues): (waiting: Waiting[]) => void {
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
  const lists = new Map<string, Waiting[]>();
  const prompt =
    isInteractive() && !flags.json
      ? new ApprovalPrompt((id, answer) => answerAt(lists, id, answer), queues.machines)
      : undefined;
  const show = prompt ? (waiting: Waiting[]) => prompt.update(waiting) : printer(flags, queues);
  const follow = async (queue: string) => {
    lists.set(queue, []);
    await watchApprovals(
      queue,
      (waiting) => show(merged([...lists.set(queue, waiting).values()])),
      signal,
    ).catch(() => undefined);
    const had = lists.get(queue)?.length ?? 0;
    lists.delete(queue);
    if (had > 0) show(merged([...lists.values()]));
  };
  while (!signal.aborted) {
    for (const queue of queues.find()) if (!lists.has(queue)) void follow(queue);
    await sleep(FIND_QUEUES_MS, undefined, { signal }).catch(() => undefined);
  }
  prompt?.close();
}

export function declareApprovals(program: Command): void {
  const approvals = command(
    program,
    "approvals",
    "Answer the calls that wait for a person",
    "approvals watch",
  );
  dataCommand(approvals, "list", "Show what is waiting", "approvals list", { isDefault: true }).action(list);
  dataCommand(approvals, "allow <id>", "Let one call run", "approvals allow 3fa9c2d1")
    .option("--terminal", "for typing: allow all typing into that terminal")
    .action(async (id: string, flags: JsonFlag & { terminal?: boolean }) => {
      await answerAnywhere(id, { approved: true, forTerminal: flags.terminal });
      report(flags, { id, approved: true }, [`Allowed ${id}.`]);
    });
  dataCommand(approvals, "deny <id>", "Decline one call", "approvals deny 3fa9c2d1").action(
    async (id: string, flags: JsonFlag) => {
      await answerAnywhere(id, { approved: false });
      report(flags, { id, approved: false }, [`Declined ${id}.`]);
    },
  );
  command(approvals, "watch", "Show questions as they come, and on a terminal ask them", "approvals watch")
    .option("--json", "print one line of JSON for each")
    .action(watch);
  declareApprovedPlugins(approvals);
}
