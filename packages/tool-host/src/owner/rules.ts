import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import {
  describeRule,
  globAsSeen,
  holdsFor,
  isLive,
  look,
  prefixWords,
  realPath,
  type RecordedEvent,
  type Rule,
  splitGlob,
  strictest,
  tidyGlob,
} from "@tool-host/core";
import { expandHome } from "@tool-host/platform";
import { messageOf, suggest, ToolHostError } from "@tool-host/protocol";
import * as events from "../audit/events.ts";
import type { HostState } from "../state/host-state.ts";
import { addedTools, effectRules, oddCharacterIn, ruleProblem } from "../state/rule-check.ts";
import { restrictsRelatively } from "../state/rule-places.ts";
import { mayMatchIn } from "./rule-matches.ts";
import { successorOf } from "./rule-moves.ts";

/** What tells one rule from another. */
export type RuleKey = Pick<Rule, "kind" | "match" | "pairing" | "access" | "use">;

const prefixSpelling = (prefix: string) => prefixWords(prefix).join(" ");
const spelling = ({ kind, match, exact }: Rule) =>
  kind === "command" && !exact ? prefixSpelling(match) : (effectRules(kind)?.normalize?.(match) ?? match);
const topicOf = (rule: Rule) => [rule.kind, spelling(rule), rule.access, rule.use, rule.exact, rule.literal];

/** Whether two rules are about the same thing, whomever they hold for. */
export const isAboutSame = (a: Rule, b: Rule) => isDeepStrictEqual(topicOf(a), topicOf(b));
const replaces = (a: Rule, b: Rule) => a.pairing === b.pairing && isAboutSame(a, b);

/** The full path of the entry that `typed` names. If that is a link, it is the link's. */
function entryAt(typed: string): string {
  const path = resolve(expandHome(typed));
  return join(realPath(dirname(path)), basename(path));
}

/** The rule that keeps agents from one file or folder. It must be there, or a slip would pass for protection. */
export function blockOf(typed: string, more: Pick<Rule, "pairing" | "access"> = {}): Rule {
  const match = entryAt(typed);
  if (typed === "" || !look(match))
    throw new ToolHostError(
      "FileNotFound",
      `Nothing is at ${typed === "" ? "an empty path" : match}. Name a file or folder that exists.`,
    ).explained({
      en: `${match} is no longer there. Pick it where it is now.`,
      zh: `${match} 已不在原处。请到它现在的位置重新选择。`,
    });
  return { kind: "path", match, decision: "deny", literal: true, ...more };
}

/** One spelling for one rule. Paths are judged after links are resolved, so an absolute glob's fixed part is too. */
export function normalize(rule: Rule, state?: HostState): Rule {
  if (rule.kind === "command") return "exact" in rule ? rule : { ...rule, match: prefixSpelling(rule.match) };
  if (rule.kind === "tool") return addedTools.reduce((each, added) => added.normalizeRule(each, state), rule);
  if (rule.kind !== "path") return { ...rule, match: spelling(rule) };
  if (rule.literal) return { ...rule, match: entryAt(rule.match) };
  const { fixed, rest } = splitGlob(rule.match);
  return { ...rule, match: isAbsolute(fixed) ? join(realPath(fixed), rest) : tidyGlob(rule.match) };
}

/** Why a new path rule cannot be taken for what it looks like. Stored ones are not asked, so that they always open. */
export function lookAlikeProblem({ kind, match, decision, literal }: Rule): string | undefined {
  if (kind !== "path" || literal) return undefined;
  if (globAsSeen(match) === "") return "Say which path the rule is about.";
  if (match.includes("\u202e"))
    return "The glob holds U+202E, which shows letters in another order than they have. Type it anew.";
  const trimmed = decision === "allow" ? oddCharacterIn(match.replace(match.trim(), "")) : undefined;
  return (
    trimmed && `The glob begins or ends with ${trimmed}, so it could mean either of two names. Type it anew.`
  );
}

/** Applies `change` to the rules that have not expired. What cannot be recorded is not changed. */
async function changeRules(
  state: HostState,
  pairingId: string | undefined,
  change: (rules: Rule[]) => { rules: Rule[]; event: RecordedEvent },
): Promise<void> {
  state.rules(); // Rules that have vanished are not silently begun anew.
  await state.policy.update(async (policy) => {
    const { rules, event } = change(policy.rules.filter((rule) => isLive(rule, Date.now())));
    await state.audit.append({ ...event, agent: state.agentOf(pairingId) });
    policy.rules = rules;
  });
}

const listOf = (rules: Rule[]) => ({ rules, count: rules.length });

const without = (rules: Rule[], gone: Rule[]) => ({
  rules: rules.filter((rule) => !gone.includes(rule)),
  event: events.rulesUnset.of(listOf(gone)),
});

/** `gone`, and what they left behind when they followed a folder. The owner knows those as one rule. */
const withForerunners = (state: HostState, rules: Rule[], gone: Rule[]) =>
  rules.filter((rule) => gone.includes(rule) || successorOf(state, rule, gone));

function withFormerRoots(rule: Rule, roots: readonly string[]): Rule {
  const formerRoots = [...new Set([...(rule.formerRoots ?? []), ...roots])];
  return formerRoots.length > 0 && restrictsRelatively(rule) ? { ...rule, formerRoots } : rule;
}

/** `rule`, restricting wherever those that it takes the place of did. */
const inPlaceOf = (rule: Rule, old: Rule[]) =>
  withFormerRoots(
    rule,
    old.flatMap((other) => (replaces(rule, other) && other.formerRoots) || []),
  );

/**
 * Comes before a pairing loses the folders `roots`, so that what is restricted in them stays so when a folder above or
 * below is shared. A failure must not keep access from ending, so it is only told.
 */
export async function keepRestrictionsAt(state: HostState, pairingId: string, roots: string[]) {
  // Where a rule protects nothing it leaves no trace, or folders that come and go would pile up in it.
  const atStake = (rule: Rule) =>
    holdsFor(rule, pairingId) && restrictsRelatively(rule)
      ? roots.filter((root) => mayMatchIn(rule, root))
      : [];
  const kept = (rules: Rule[]) => rules.map((rule) => withFormerRoots(rule, atStake(rule)));
  try {
    const { rules } = state.policy.read();
    if (!isDeepStrictEqual(rules, kept(rules)))
      await state.policy.update((policy) => (policy.rules = kept(policy.rules)));
  } catch (error) {
    state.notify(`Relative rules may no longer hold in ${roots.join(", ")}: ${messageOf(error)}`);
  }
}

/** Removes the rules that allow something, among those that are meant, for all pairings. */
export async function dropAllowing(state: HostState, isMeant: (rule: Rule) => boolean): Promise<void> {
  const goes = (rule: Rule) => rule.decision === "allow" && isLive(rule, Date.now()) && isMeant(rule);
  if (state.rules().some(goes))
    await changeRules(state, undefined, (rules) => without(rules, rules.filter(goes)));
}

/** Rules that cannot be read deny everything, and must not keep access from ending. So this only tells of a failure. */
async function dropRules(state: HostState, pairingId: string, isMeant: (rule: Rule) => boolean) {
  const goes = (rule: Rule) => rule.pairing === pairingId && isLive(rule, Date.now()) && isMeant(rule);
  try {
    if (!state.policy.read().rules.some(goes)) return;
    await changeRules(state, pairingId, (rules) => without(rules, rules.filter(goes)));
  } catch (error) {
    state.notify(`The pairing's own rules could not be removed: ${messageOf(error)}`);
  }
}

export const dropRulesOf = (state: HostState, pairingId: string) => dropRules(state, pairingId, () => true);

/** Ends what the owner allowed with one click, since the terms on which they did so have changed. */
export const endAllowances = (state: HostState, pairingId: string) =>
  dropRules(state, pairingId, (rule) => rule.exact !== undefined);

/** Pairing again with the same agent must not lift what the owner had kept from that agent. */
export async function inheritRestrictions(state: HostState, from: string, to: string): Promise<void> {
  const isKept = (rule: Rule) =>
    rule.pairing === from && rule.decision !== "allow" && isLive(rule, Date.now());
  if (!state.rules().some(isKept)) return;
  await changeRules(state, from, (rules) => {
    const kept = rules.filter(isKept).map((rule) => ({ ...rule, pairing: to }));
    return { rules: [...rules, ...kept], event: events.rulesInherited.of(listOf(kept)) };
  });
}

function howToType({ kind }: Rule): string {
  if (kind === "path")
    return "这个匹配模式无法使用：它不能以感叹号开头，也不能含有看不见的字符。请重新输入，或改从列表中选择。";
  if (kind === "command")
    return "这里只能填写一条命令开头的几个普通单词，不能含有引号、通配符或其他特殊符号。请重新输入。";
  return "这条规则的写法无法使用。请清空输入框，参照其中的示例重新输入。";
}

/** A new rule as it would be stored. Throws if it cannot be meant. */
export function checkRule(state: HostState, given: Rule): Rule {
  if (!given.literal && given.match.trim() === "")
    throw new ToolHostError("InvalidInput", `Say which ${given.kind} the rule is about.`).explained({
      en: "Type what the rule is about. Spaces alone are no rule.",
      zh: "请输入规则针对的内容，不能只有空格。",
    });
  const rule = normalize(given, state);
  const known = given.kind === "tool" ? addedTools.flatMap((added) => added.names(state)) : [];
  const [miss] = addedTools.flatMap((added) => added.missProblem?.(rule, state) ?? []);
  const problem = lookAlikeProblem(given) ?? miss ?? ruleProblem(rule, known);
  if (problem !== undefined)
    throw new ToolHostError("InvalidInput", problem).explained({ en: problem, zh: howToType(rule) });
  return rule;
}

/**
 * Adds a rule, in place of any about the same thing. A rule that expires stands beside a lasting one only when that
 * can work: it must be the stricter, or the lasting one would hide it.
 */
export async function setRule(state: HostState, given: Rule): Promise<Rule> {
  const rule = checkRule(state, given);
  await changeRules(state, rule.pairing, (rules) => {
    const same = rules.filter((other) => replaces(rule, other));
    const lasting =
      rule.expiresAt === undefined ? undefined : same.find((other) => other.expiresAt === undefined);
    if (lasting && strictest([lasting, rule]) === lasting) {
      throw new ToolHostError(
        "InvalidInput",
        `The lasting rule "${describeRule(lasting)}" would win over this one. Remove it first with tool-host policy unset.`,
      ).explained({
        en: "One of your rules is about the same thing, and would win over this one. Remove it under Rules first.",
        zh: "你已有一条针对同一内容的规则，它会优先生效。请先在“规则”中移除它。",
      });
    }
    return {
      rules: [...rules.filter((other) => other === lasting || !same.includes(other)), inPlaceOf(rule, same)],
      event: events.ruleSet.of({ rule }),
    };
  });
  return rule;
}

/**
 * Adds rules that have been checked, all at once, in place of any about the same things. They come with one pairing,
 * so they loosen nothing for the `others`.
 */
export function adoptRules(state: HostState, given: Rule[], pairing: string, others: boolean): Promise<void> {
  return changeRules(state, undefined, (rules) => {
    const loosens = (rule: Rule) =>
      rule.decision === "allow" || strictest([rule, ...rules.filter((old) => replaces(rule, old))]) !== rule;
    const adopted = given.map((rule) =>
      inPlaceOf(others && loosens(rule) ? { ...rule, pairing } : rule, rules),
    );
    return {
      rules: [...rules.filter((old) => !adopted.some((rule) => replaces(rule, old))), ...adopted],
      event: events.rulesAdopted.of(listOf(adopted)),
    };
  });
}

/** Removes one rule, as it is listed, and no other about the same thing. */
export function removeRule(
  state: HostState,
  listed: RuleKey & Pick<Rule, "expiresAt" | "literal">,
): Promise<void> {
  const keys = ["kind", "match", "access", "use", "pairing", "expiresAt", "literal"] as const;
  return changeRules(state, listed.pairing, (rules) => {
    const gone = rules.filter((rule) => keys.every((key) => rule[key] === listed[key]));
    if (gone.length === 0)
      throw new ToolHostError("InvalidInput", "That rule is no longer there.").explained({
        en: "That rule is no longer there.",
        zh: "这条规则已经不存在了。",
      });
    return without(rules, withForerunners(state, rules, gone));
  });
}

/** The rules about what `key` names, for any pairing. If none is spelled so, those that look so. */
function rulesNamed(rules: Rule[], key: RuleKey): Rule[] {
  const normal = normalize({ ...key, decision: "deny" }).match;
  const spellings = [key.match, normal, `./${normal}`];
  const ofKind = rules.filter((rule) => rule.kind === key.kind);
  const fitting = ofKind.filter(
    ({ access, use }) => (key.access ?? access) === access && (key.use ?? use) === use,
  );
  // A blocked path is named as it was when it was blocked: from the current folder.
  const typed = fitting.filter((rule) => spellings.includes(spelling(rule)));
  const isBlocked = ({ literal, match }: Rule) => literal && match === entryAt(key.match);
  const spelled = typed.length > 0 ? typed : fitting.filter(isBlocked);
  const seen = spellings.map(globAsSeen);
  const named =
    spelled.length > 0 ? spelled : fitting.filter(({ match }) => seen.includes(globAsSeen(match)));
  if (named.length > 0) return named;
  if (key.use !== undefined && ofKind.some((rule) => spellings.includes(spelling(rule))))
    throw new ToolHostError("InvalidInput", `No rule for ${normal} is only for ${key.use}. Leave out --use.`);
  const other = rules.find((rule) => rule.kind !== key.kind && spellings.includes(rule.match));
  const prefix = other?.kind === "group" ? "group:" : `${other?.kind ?? ""} `;
  const matches = ofKind.map((rule) => rule.match);
  const next = other ? `Did you mean: policy unset ${prefix}${other.match}?` : suggest(key.match, matches);
  throw new ToolHostError("InvalidInput", `There is no ${key.kind} rule for ${key.match}. ${next}`);
}

/**
 * Removes the rules about one thing: the pairing's, or else those for all. Without `access`, those for reading and for
 * writing both go, and without `use` those for every use. As everywhere, a machine's only pairing need not be named.
 */
export function unsetRule(state: HostState, key: RuleKey): Promise<void> {
  return changeRules(state, key.pairing, (rules) => {
    const named = rulesNamed(rules, key);
    const own = named.filter(({ pairing }) => pairing === key.pairing);
    if (own.length > 0) return without(rules, withForerunners(state, rules, own));
    const pairings = state.livePairings();
    const holders = pairings.filter(({ pairingId }) => named.some(({ pairing }) => pairing === pairingId));
    if (key.pairing === undefined && (pairings.length === 1 || holders.length === 0))
      return without(rules, withForerunners(state, rules, named));
    const names = holders.map(({ agent }) => agent.name).join(", ");
    throw new ToolHostError(
      "InvalidInput",
      holders.length > 0
        ? `That rule is only for ${names}. Name the pairing with --pairing.`
        : "That rule is not this pairing's own. Leave out --pairing to remove it for all.",
    );
  });
}
