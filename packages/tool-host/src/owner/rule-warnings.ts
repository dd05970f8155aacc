import { existsSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import {
  describeRule,
  entriesIn,
  holdsFor,
  isBlock,
  isLive,
  isSecret,
  isWithin,
  posixLine,
  type Rule,
  ruleWarning,
  runsByItself,
  SHARED_GROUP,
  splitGlob,
  splitRule,
  strictest,
  tidyGlob,
} from "@tool-host/core";
import type { HostState } from "../state/host-state.ts";
import type { Pairing } from "../state/pairing.ts";
import { lookAlikes, startsAtWorkspace } from "../state/rule-places.ts";
import { isGone } from "./rule-matches.ts";
import { hasFollowed } from "./rule-moves.ts";
import { isAboutSame } from "./rules.ts";

/** `$HOME`, `${HOME}`, `$env:USERPROFILE` or `%USERPROFILE%`. Further on, `$id` is more likely a file's name. */
const VARIABLE = /^\$[a-z_]|\$[A-Z_{]|%\w+%/;

/** As in a `private` whose `a` was typed on a Russian keyboard. */
const MIXED_ALPHABETS = /[a-z][\p{sc=Cyrillic}\p{sc=Greek}]|[\p{sc=Cyrillic}\p{sc=Greek}][a-z]/iu;

/** `glob` without its `{…}` and `[…]`, however they are nested. */
function withoutChoices(glob: string): string {
  const fewer = glob.replace(/\{[^{}]*\}|\[[^\]]*\]/g, "");
  return fewer === glob ? glob : withoutChoices(fewer);
}

/** Why a rule seems not to match the paths that its owner has in mind, given the shared folders. */
export function pathWarning(rule: Rule, roots: string[]): string | undefined {
  const { kind, match, decision } = rule;
  if (kind !== "path") return undefined;
  if (rule.literal)
    return isGone(rule)
      ? "Nothing is there now, so it protects nothing. If it was renamed or moved, block it where it is now."
      : undefined;
  const [glob, { fixed, rest }] = [tidyGlob(match), splitGlob(match)];
  const isShared = (path: string) => roots.some((root) => existsSync(resolve(root, path)));
  if (VARIABLE.test(glob) && !(VARIABLE.test(fixed) && isShared(fixed)))
    return "A variable is not filled in, except the home folder's in a rule that restricts. Write the path itself, or ~ for the home folder.";
  const alike = isShared(fixed)
    ? undefined
    : roots.flatMap((root) => lookAlikes(match, root)).find((path) => existsSync(path));
  if (alike !== undefined) {
    const differsInAccents = roots.some((root) => resolve(root, fixed).normalize() === alike.normalize());
    if (decision !== "allow" || differsInAccents) return undefined;
    return `It only looks like ${alike}, and so does not allow that. Copy the name from a listing.`;
  }
  if (MIXED_ALPHABETS.test(glob) && !(MIXED_ALPHABETS.test(fixed) && isShared(fixed)))
    return "It mixes Latin letters with Cyrillic or Greek ones, which may look the same. Type it anew.";
  if (withoutChoices(rest).includes(",")) return "A comma only matches a comma. One rule takes one glob.";
  const nothing = `Nothing is at ${fixed.replace(/\/$/, "")} now.`;
  if (isAbsolute(fixed)) {
    const notRelative = "A full path is not relative to the workspace";
    const isEverywhere = /^\/+$/.test(fixed) && (rest === "" || rest.startsWith("**"));
    const own = !isEverywhere && isShared(join(".", fixed)) && `${notRelative}: for its own, write .${glob}`;
    if (own && decision !== "allow" && startsAtWorkspace(glob))
      return `${nothing} So it restricts the workspace's own. To be sure of that, write .${glob}`;
    if (existsSync(resolve(fixed))) return own || undefined;
    return `${nothing} ${own || `${notRelative}, and does not follow a folder that has moved.`}`;
  }
  if (roots.length === 0 || isShared(fixed)) return undefined;
  const [top = ""] = fixed.replace(/^\.\//, "").split("/");
  const twin = roots
    .flatMap((root) => entriesIn(root).map(({ name }) => name))
    .find((name) => name !== top && name.toLowerCase() === top.toLowerCase());
  if (twin !== undefined)
    return decision === "allow" ? `Case counts here, so it does not match ${twin}.` : undefined;
  if (!/[/,]/.test(glob)) return undefined;
  return glob.includes(",") ? `${nothing} One rule takes one glob.` : nothing;
}

/** The rules with a full path that leads to none of `roots`, each with the part of it before any wildcard. */
function outside(rules: Rule[], roots: string[]): { rule: Rule; path: string }[] {
  return rules.flatMap((rule) => {
    const { fixed } = splitRule(rule);
    if (rule.kind !== "path" || !isAbsolute(fixed) || !isLive(rule, Date.now())) return [];
    const path = resolve(fixed);
    return roots.some((root) => isWithin(root, path) || isWithin(path, root)) ? [] : [{ rule, path }];
  });
}

const RELATIVE_HOLDS = "A rule with a relative path holds in every workspace.";

/** The rules that stay at `folder` when it is no longer among `roots`. */
export function rulesLeftAt(folder: string, rules: Rule[], roots: string[]): string[] {
  return outside(rules, roots)
    .filter(({ path }) => isWithin(folder, path))
    .map(
      ({ rule }) =>
        `The rule "${describeRule(rule)}" stays, and will not follow the folder. ${RELATIVE_HOLDS}`,
    );
}

/** The rules that restrict somewhere else than in `roots`, and so may be meant for where `folder` used to be. */
export function rulesAwayFrom(folder: string, rules: Rule[], roots: string[]): string[] {
  return outside(rules, roots)
    .filter(({ rule }) => rule.decision !== "allow")
    .map(({ rule }) => `The rule "${describeRule(rule)}" covers nothing in ${folder}. ${RELATIVE_HOLDS}`);
}

function stillAsks({ kind, match, decision }: Rule): string | undefined {
  const sample = match.replaceAll("*", "");
  const isWide = kind === "path" && decision === "allow" && splitGlob(match).rest !== "";
  return isWide && (isSecret(sample) || runsByItself(sample))
    ? "Secret files and files that run by themselves still ask. Only a rule that names one exactly lifts that."
    : undefined;
}

/** A pairing's own rule can only add to a rule for all about the same thing. */
function outranked(state: HostState, rule: Rule): string | undefined {
  if (rule.pairing === undefined) return undefined;
  const forAll = state
    .rules()
    .filter((other) => other.pairing === undefined && isLive(other, Date.now()) && isAboutSame(other, rule));
  const winner = strictest([rule, ...forAll]) ?? rule;
  return winner === rule
    ? undefined
    : `The rule "${describeRule(winner)}" is for all pairings and stricter, so it wins.`;
}

/** Whether the commands of a pairing run outside a sandbox, where no path rule binds them. */
export const runsUnconfined = (state: HostState, { mode }: Pairing) =>
  mode !== "read-only" && (mode !== "sandbox" || state.sandboxProblem() !== undefined);

/** Said of a block, and of a rule that lets commands run unasked beside one. */
export function ignoredByCommands(state: HostState, rules: Rule[], pairingId?: string): string | undefined {
  const blocks = state.rules().filter((rule) => isBlock(rule) && isLive(rule, Date.now()));
  const bears = (rule: Rule) => isBlock(rule) || (rule.kind === "command" && rule.decision === "allow");
  const pairing = state.livePairings().find((each) => {
    if (each.pairingId !== (pairingId ?? each.pairingId)) return false;
    const holds = (rule: Rule) => holdsFor(rule, each.pairingId);
    return blocks.some(holds) && rules.filter(bears).some(holds) && runsUnconfined(state, each);
  });
  if (!pairing) return undefined;
  const problem = state.sandboxProblem();
  const cure = problem
    ? `There is no sandbox here (${problem.en}), so only read-only mode makes them hold.`
    : `To make them hold: ${posixLine(["tool-host", "policy", "mode", "sandbox", "--pairing", pairing.agent.name])}`;
  return `Outside the sandbox, commands ignore path rules, and can reach what those deny. ${cure}`;
}

const isAboutShared = ({ kind, match }: Rule) =>
  kind === "mcp" || (kind === "tool" && (match.startsWith("mcp__") || match === `group:${SHARED_GROUP}`));

/** Ways in which a rule may not do what its owner thinks. */
export function warningsAbout(state: HostState, rule: Rule): string[] {
  const pairings = state.livePairings().filter(({ pairingId }) => holdsFor(rule, pairingId));
  if (rule.pairing !== undefined && pairings.length === 0)
    return ["It is for a pairing that this machine does not have, so it holds for nobody."];
  const roots = pairings.flatMap(({ workspaces }) => workspaces.map(({ path }) => path));
  const isOverruled = rule.decision === "allow" && pairings.some(({ mode }) => mode === "read-only");
  return [
    ruleWarning(rule),
    outranked(state, rule),
    stillAsks(rule) ?? (!hasFollowed(state, rule) && pathWarning(rule, roots)),
    isOverruled &&
      (isAboutShared(rule)
        ? "In read-only mode it allows only the tools that say they only read. Nothing checks that they do."
        : "No rule allows what read-only mode denies. To change the mode: tool-host policy mode."),
    pairings.length === 0 &&
      "This machine shares no folder. Rules hold on the machine that ran tool-host join, and only there.",
  ].filter((warning) => typeof warning === "string");
}
