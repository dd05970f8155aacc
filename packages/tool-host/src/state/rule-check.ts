import { isAbsolute, resolve } from "node:path";
import { builtinTools, capabilities, effectKinds, toolGroups } from "@tool-host/capabilities";
import { looksOf, prefixProblem, type Rule, ruleSchema, subjectOf } from "@tool-host/core";
import { strayEscape } from "@tool-host/platform";
import { closest, suggest } from "@tool-host/protocol";

export const addedTools = capabilities.flatMap((capability) => capability.addedTools ?? []);

/** Undefined unless `kind` is an effect that has rules of its own. */
export const effectRules = (kind: string) => effectKinds.find((effect) => effect.kind === kind)?.rules;

/** The schema of a rule in which `problemOf` finds nothing wrong. */
export const checkedRule = (problemOf: (rule: Rule) => string | undefined) =>
  ruleSchema(effectKinds).check(({ value, issues }) => {
    const message = issues.length > 0 ? undefined : problemOf(value);
    if (message !== undefined) issues.push({ code: "custom", input: value, message });
  });

/** Why a rule could never match anything, if that is so. A typo in a `deny` must not pass for protection. */
export function ruleProblem(rule: Rule, addedNames: string[] = []): string | undefined {
  if (rule.exact)
    return rule.decision === "allow"
      ? undefined
      : "A rule for one exact line can only allow. Remove its exact.";
  if (rule.literal)
    return isAbsolute(rule.match) && resolve(rule.match) === rule.match
      ? undefined
      : "A literal rule takes a full path, with no slash at its end.";
  const problem = matchProblem(rule, addedNames);
  const odd = problem === undefined ? undefined : oddCharacterIn(rule.match.trim());
  return odd === undefined
    ? problem
    : `${problem} It holds ${odd}, which is not what it looks like: type it anew.`;
}

/** The first character of `text` that shows as another or not at all, as in `U+00A0`. */
export function oddCharacterIn(text: string): string | undefined {
  const odd = Array.from(text).find((character) => character > "~" && looksOf(character) !== character);
  return odd && `U+${odd.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
}

function matchProblem(rule: Rule, addedNames: string[]): string | undefined {
  const { kind, match } = rule;
  const stray = strayEscape(match);
  if (stray !== undefined) return `Its match ${stray}.`;
  if (kind === "command") return prefixProblem(match);
  if (kind === "path")
    return match.startsWith("!") ? "A glob cannot start with !. Write a second rule instead." : undefined;
  if (kind !== "tool" && kind !== "group") return effectRules(kind)?.problem?.(match);
  const added = kind === "tool" && addedTools.find((tools) => tools.isAbout(rule));
  if (added) return added.nameProblem(match, builtinTools);
  const subjects = builtinTools.map(subjectOf);
  const groups = [...new Set([...subjects.map(({ group }) => group), ...toolGroups.map(({ name }) => name)])];
  const known = kind === "tool" ? [...new Set(subjects.map(({ name }) => name)), ...addedNames] : groups;
  if (known.includes(match)) return undefined;
  // The command line's `group:NAME`, with a typo or in a file.
  const name = match.slice(match.indexOf(":") + 1).trim();
  const group = kind === "tool" && name !== match ? closest(name, groups) : undefined;
  const next =
    group === undefined
      ? suggest(name, known)
      : `Did you mean group:${group}? In a file that is "kind": "group", "match": "${group}".`;
  return `There is no ${kind} ${match}. ${next}`;
}
