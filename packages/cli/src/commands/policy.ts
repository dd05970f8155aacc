import { sep } from "node:path";
import { effectKinds } from "@tool-host/capabilities";
import {
  type Decision,
  DECISIONS,
  describeRule,
  holdsFor,
  isLive,
  type Mode,
  type Rule,
} from "@tool-host/core";
import type { Approver, HostState, RuleKey, RuleMatches } from "@tool-host/host";
import { orUndefined, ToolHostError } from "@tool-host/protocol";
import { Argument, type Command, Option } from "commander";
import { command, dataCommand, PAIRING_FLAG, parseDuration } from "../declare.ts";
import { loadHost } from "../roles.ts";
import { confirmEndings, END_FLAG } from "../terminal/endings.ts";
import { readJson } from "../terminal/input.ts";
import { type JsonFlag, localTime, notice, report, warn } from "../terminal/output.ts";
import { AGENT_APPROVES, APPROVER_MEANINGS, MODE_MEANINGS, warnIfNoSandbox } from "./join.ts";

type Flags = JsonFlag & {
  pairing?: string;
  workspace?: string;
  read?: boolean;
  write?: boolean;
  for?: number;
  use?: string;
  yes?: boolean;
};

const ruled = effectKinds.flatMap(({ kind, rules }) =>
  rules ? [{ kind, placeholder: "match", ...rules }] : [],
);

/** What `check` takes in place of a tool. */
export const CHECKABLE = ruled.filter((rules) => "sample" in rules).map(({ kind }) => kind);

const usesOf = (some: typeof ruled) => some.flatMap(({ uses = {} }) => Object.keys(uses));
const useFlag = (about: string, some = ruled) => new Option("--use <use>", about).choices(usesOf(some));

/** What `unset` takes before a match, and how its help spells that match. */
export const MATCHES = new Map([
  ["path", "GLOB"],
  ["command", "PREFIX"],
  ...ruled.map(({ kind, placeholder }) => [kind, placeholder.toUpperCase()] as const),
]);
const RULE_FORMS = ["a tool", "group:NAME", ...[...MATCHES].map((form) => form.join(" "))]
  .join(", ")
  .replace(/, (?=[^,]*$)/, ", or ");

/** A rule as it is printed: one for a single pairing also has the agent's name. */
const withAgentName = (state: HostState, rule: Rule) => ({ ...rule, agent: state.agentOf(rule.pairing) });

function ruleLine(rule: ReturnType<typeof withAgentName>): string {
  const whom = rule.pairing === undefined ? "" : `, only for ${rule.agent ?? "a pairing that is gone"}`;
  const until = rule.expiresAt === undefined ? "" : `, until ${localTime(rule.expiresAt)}`;
  return describeRule(rule) + whom + until;
}

function matchesLine({ found, count, isPartial }: RuleMatches): string {
  if (count === 0) return isPartial ? "  No match was found in the time given." : "  It matches nothing now.";
  const more = count > found.length ? `, and ${count - found.length} more` : "";
  const paths = found.map(({ path, isFolder }) => (isFolder ? path + sep : path));
  return `  It matches ${paths.join(", ")}${more}${isPartial ? ", and perhaps others" : ""}`;
}

/** The host, and the id of the pairing that `--pairing` names, if it was given. */
async function loadFor({ pairing: which }: Flags) {
  const { host, state } = await loadHost();
  if (which === undefined) return { host, state };
  return { host, state, pairing: host.choosePairing(state.pairings.read().pairings, which).pairingId };
}

function toolOrGroup(typed: string): RuleKey {
  return typed.startsWith("group:")
    ? { kind: "group", match: typed.slice("group:".length) }
    : { kind: "tool", match: typed.replace(/^RemoteToolHost_/, "RemoteToolHost.") };
}

function requireUseFits(what: string, { use }: Flags): void {
  if (use !== undefined && !usesOf(ruled.filter(({ kind }) => kind === what)).includes(use))
    throw new ToolHostError("InvalidInput", `--use ${use} means nothing for ${what}. Leave it out.`);
}

function keyOf(what: string, match: string | undefined, flags: Flags): RuleKey {
  const { read = false, write = false, use } = flags;
  requireUseFits(what, flags);
  if (match === undefined && !MATCHES.has(what)) return toolOrGroup(what);
  if (match === undefined || !MATCHES.has(what))
    throw new ToolHostError("InvalidInput", `Give ${RULE_FORMS}.`);
  return {
    kind: what,
    match,
    ...(use !== undefined && { use }),
    ...(what === "path" && read !== write && { access: read ? "read" : "write" }),
  };
}

/** `policy set` names a tool or a group. Each of the others is named after its kind of rule. */
async function set(match: string, decision: Decision, flags: Flags, self: Command): Promise<void> {
  const key = self.name() === "set" ? toolOrGroup(match) : keyOf(self.name(), match, flags);
  await impose({ ...key, decision }, flags);
}

async function block(path: string, flags: Flags): Promise<void> {
  const { host } = await loadHost();
  await impose(host.blockOf(path, flags.write ? { access: "write" } : {}), flags);
}

async function impose(given: Rule, flags: Flags): Promise<void> {
  const { host, state, pairing } = await loadFor(flags);
  await confirmEndings(await host.endedByRule(state, { ...given, pairing }), flags);
  const expiry = flags.for === undefined ? {} : { expiresAt: new Date(Date.now() + flags.for).toISOString() };
  const rule = await host.imposeRule(state, { ...given, ...expiry, pairing });
  for (const warning of host.warningsAbout(state, rule)) warn(warning);
  const shown = withAgentName(state, rule);
  const matches = rule.kind === "path" ? await host.matchesOf(state, rule) : undefined;
  const ignored = host.ignoredByCommands(state, [rule]);
  report(flags, { rule: shown, matches }, [
    `Rule set: ${ruleLine(shown)}`,
    matches !== undefined && matchesLine(matches),
    ignored ?? false,
  ]);
}

async function unset(what: string, match: string | undefined, flags: Flags): Promise<void> {
  const key = keyOf(what, match, flags);
  const { host, state, pairing } = await loadFor(flags);
  await host.unsetRule(state, { ...key, pairing });
  report(flags, { removed: key }, [`Rule removed: ${key.kind} ${key.match}`]);
}

async function list(flags: Flags): Promise<void> {
  const { host, state, pairing } = await loadFor(flags);
  const listed = state
    .rules()
    .filter((rule) => isLive(rule, Date.now()) && (pairing === undefined || holdsFor(rule, pairing)))
    .map(async (rule) => ({
      ...withAgentName(state, rule),
      matches: rule.kind === "path" ? await host.matchesOf(state, rule) : undefined,
    }));
  const rules = await Promise.all(listed);
  const pairings = state.pairings
    .read()
    .pairings.filter(({ pairingId }) => pairingId === (pairing ?? pairingId))
    .map(({ agent: { id, name }, mode, approver }) => ({ id, name, mode, approver }));
  report(flags, { pairings, rules }, [
    ...pairings.map(({ name, mode, approver }) => `${name}: ${mode} mode, approved by the ${approver}`),
    ...rules.flatMap((rule) => [ruleLine(rule), rule.matches !== undefined && matchesLine(rule.matches)]),
    rules.length === 0 && "There are no rules, so the mode decides.",
    host.ignoredByCommands(state, rules) ?? false,
  ]);
  const warned = new Map<string, string[]>();
  for (const rule of rules)
    for (const warning of host.warningsAbout(state, rule))
      warned.set(warning, [...(warned.get(warning) ?? []), `"${describeRule(rule)}"`]);
  for (const [warning, about] of warned) notice(`Warning about ${about.join(", ")}: ${warning}`);
}

async function setMode(mode: Mode, flags: Flags): Promise<void> {
  const { host, state } = await loadHost();
  const pairing = host.choosePairing(state.pairings.read().pairings, flags.pairing);
  await confirmEndings(await host.endedByMode(state, pairing, mode), flags);
  await host.setMode(state, flags.pairing, mode);
  warnIfNoSandbox(state, mode);
  const rules = orUndefined(() => state.rules())?.filter((rule) => holdsFor(rule, pairing.pairingId));
  report(flags, { mode }, [
    `The mode is ${mode}: the agent may ${MODE_MEANINGS[mode]}.`,
    (rules && host.ignoredByCommands(state, rules, pairing.pairingId)) ?? false,
  ]);
}

async function setApprover(approver: Approver, flags: Flags): Promise<void> {
  const { host, state } = await loadHost();
  await host.setApprover(state, flags.pairing, approver);
  if (approver === "agent") notice(AGENT_APPROVES);
  report(flags, { approver }, [`Approvals go to ${APPROVER_MEANINGS[approver]}.`]);
}

async function check(tool: string, json: string, flags: Flags): Promise<void> {
  const { host, state } = await loadHost();
  requireUseFits(tool, flags);
  const verdict = CHECKABLE.includes(tool)
    ? await host.checkEffect(state, keyOf(tool, json, flags), flags)
    : await host.checkCall(state, tool, await readJson(json), flags);
  report(flags, verdict, [
    verdict.decision,
    ...verdict.findings.map(({ about, decision, because }) => `  ${about}: ${decision} (${because})`),
  ]);
}

export function declarePolicy(program: Command): void {
  const policy = command(program, "policy", "Say what agents may do here", "set Exec deny");
  const oneOf = (name: string, about: string, choices: readonly string[]) =>
    new Argument(`<${name}>`, about).choices(choices);
  const ruleCommand = (usage: string, description: string, example: string) =>
    dataCommand(policy, usage, description, example)
      .addArgument(oneOf("decision", "what to do", DECISIONS))
      .option("--for <time>", "let the rule expire, such as 1h", parseDuration)
      .option(PAIRING_FLAG[0], "only for this pairing (default: for all)")
      .action(set);

  dataCommand(policy, "list", "Show the modes and rules")
    .option(PAIRING_FLAG[0], "only what holds for this pairing")
    .action(list);
  ruleCommand("set <tool>", "Set the rule for a tool, or for group:NAME", "group:write needs-approval");
  ruleCommand("path <glob>", "Set the rule for some paths", '"migrations/**" deny --write')
    .option("--read", "only for reading")
    .option("--write", "only for writing")
    .option(...END_FLAG);
  dataCommand(
    policy,
    "block <path>",
    "Keep agents out of one folder or file, whatever its name",
    "~/project/Private",
  )
    .option("--write", "let them read it, but not change it")
    .option(PAIRING_FLAG[0], "only for this pairing (default: for all)")
    .option(...END_FLAG)
    .action(block);
  ruleCommand(
    "command <prefix>",
    "Set the rule for commands that begin with some words",
    '"git status" allow',
  );
  for (const rules of ruled) {
    const made = ruleCommand(`${rules.kind} <${rules.placeholder}>`, rules.about, `"${rules.example}" allow`);
    if (rules.uses) made.addOption(useFlag("only for this use (default: for all)", [rules]));
  }
  dataCommand(policy, "unset <what> [match]", `Remove the rule for ${RULE_FORMS}`, 'path "migrations/**"')
    .option("--read", "only the path's rule for reading")
    .option("--write", "only the path's rule for writing")
    .addOption(useFlag("only the rule for this use"))
    .option(PAIRING_FLAG[0], "this pairing's own rule (default: the rule for all)")
    .action(unset);
  dataCommand(policy, "mode", "Set a pairing's mode, and end what runs with more access", "read-only")
    .addArgument(oneOf("mode", "what the agent may do", Object.keys(MODE_MEANINGS)))
    .option(...PAIRING_FLAG)
    .option(...END_FLAG)
    .action(setMode);
  dataCommand(policy, "approver", "Set who answers a pairing's approvals", "owner")
    .addArgument(oneOf("who", "who answers", Object.keys(APPROVER_MEANINGS)))
    .option(...PAIRING_FLAG)
    .action(setApprover);
  dataCommand(
    policy,
    "check <tool> <json>",
    `Say what would be decided about a call or a ${CHECKABLE.join(" or ")}, and why`,
    `ReadFile '{"path": ".env"}'`,
  )
    .addOption(useFlag("which use to judge, where rules can differ by use"))
    .option("--workspace <id>", "which workspace, when the pairing has several")
    .option(...PAIRING_FLAG)
    .action(check);
}
