import { loadApprovals, type LocalApprovals } from "@tool-host/admin";
import { PluginApprovals } from "@tool-host/capabilities/plugins";
import type { Waiting } from "@tool-host/core";
import { resolveHome } from "@tool-host/platform";
import { visibleJson } from "@tool-host/protocol";
import { type Command, Option } from "commander";
import { command, dataCommand } from "../declare.ts";
import { loadHost } from "../roles.ts";
import { ApprovalPrompt, describeApproval } from "../terminal/approval-prompt.ts";
import { interruption, isInteractive } from "../terminal/input.ts";
import { type JsonFlag, listing, localTime, notice, print, report, warn } from "../terminal/output.ts";
import { QUESTION_WORDS } from "../terminal/question-words.ts";
import { announceSetAside } from "../terminal/set-aside.ts";

async function openQueues(withCards = false) {
  return new (await loadApprovals()).LocalApprovals(resolveHome(), notice, { withCards });
}

async function list(flags: JsonFlag): Promise<void> {
  const queues = await openQueues(!flags.json);
  const { approvals, complete } = await queues.list();
  // Apart from the calls, so that a script that allows those keeps no file.
  const setAside = complete ? await queues.listSetAside() : [];
  const lines = [...setAside, ...approvals].flatMap((each) => describeApproval(each, queues.machines()));
  const none = complete
    ? QUESTION_WORDS[queues.language ?? "en"].nothing
    : "Nothing is waiting in the processes that answered.";
  report(flags, { approvals, setAside }, lines.length > 0 ? lines : [none]);
}

type AnswerFlags = JsonFlag & { choice?: string };

const answer = (approved: boolean) => async (id: string, flags: AnswerFlags) => {
  const { choice } = flags;
  await (await openQueues()).answer(id, { approved, choice });
  report(flags, { id, approved, choice }, [
    `${approved ? "Allowed" : "Declined"} ${id}${choice ? ` (${choice})` : ""}.`,
  ]);
};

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
  const [signal, queues] = [interruption(), await openQueues(!flags.json)];
  notice("Watching for approvals. Ctrl-C stops.");
  const prompt =
    isInteractive() && !flags.json
      ? new ApprovalPrompt((id, answer) => queues.answerShown(id, answer), queues.machines)
      : undefined;
  await Promise.all([
    queues.watch(prompt ? (waiting) => prompt.update(waiting) : printer(flags, queues), signal),
    queues.watchSetAside(
      announceSetAside(prompt ? (line) => prompt.say(line) : notice, queues.language),
      signal,
    ),
  ]);
  prompt?.close();
}

const SHOWN_DIGITS = 16;

async function listPlugins(flags: JsonFlag): Promise<void> {
  const plugins = new PluginApprovals((await loadHost()).state).list();
  const rows = plugins.map(({ name, version, fingerprint, agent, approvedAt, tools }) => [
    name,
    version,
    fingerprint.slice(0, SHOWN_DIGITS),
    agent,
    localTime(approvedAt),
    tools.join(", "),
  ]);
  const header = ["PLUGIN", "VERSION", "FINGERPRINT", "FOR", "SINCE", "TOOLS"];
  report(flags, { plugins }, listing(header, rows, "No plugin is approved on this machine."));
}

async function withdraw(plugin: string, flags: JsonFlag): Promise<void> {
  const { host, state } = await loadHost();
  const withdrawn = await new PluginApprovals(state).withdraw(plugin);
  await host.tellHost(state, "reload");
  if (state.livePairings().some(({ mode }) => mode === "full"))
    warn("in full mode a plugin needs no approval. To stop plugins: tool-host policy set group:plugin deny.");
  const lines = withdrawn.map(
    ({ name, version, fingerprint, agent }) =>
      `${name} ${version} (${fingerprint.slice(0, SHOWN_DIGITS)}) is no longer approved for ${agent}.`,
  );
  report(flags, { withdrawn }, lines);
}

export function declareApprovals(program: Command): void {
  const approvals = command(program, "approvals", "Answer the calls that wait for a person", "watch");
  dataCommand(approvals, "list", "Show what is waiting", "", { isDefault: true }).action(list);
  dataCommand(approvals, "allow <id>", "Let one call run", "3fa9c2d1")
    .option("--choice <name>", "make the yes last, by one of the choices that the question lists")
    .addOption(new Option("--terminal", "the same as --choice terminal").implies({ choice: "terminal" }))
    .action(answer(true));
  dataCommand(approvals, "deny <id>", "Decline one call", "3fa9c2d1").action(answer(false));
  command(approvals, "watch", "Show questions as they come, and on a terminal ask them")
    .option("--json", "print one line of JSON for each")
    .action(watch);
  dataCommand(approvals, "plugins", "Show the plugins that the owner has approved").action(listPlugins);
  dataCommand(approvals, "withdraw", "Take back a plugin's approval, and end it", "counter")
    .argument("<plugin>", "its name, for every version, or the start of one fingerprint")
    .action(withdraw);
}
