import { strayEscape } from "@tool-host/platform";
import { closest, suggest } from "@tool-host/protocol";
import {
  builtinTools,
  PLUGIN_GROUP,
  PluginToolName,
  prefixProblem,
  type Rule,
  subjectOf,
} from "@tool-host/tools";

/** Why a rule could never match anything, if that is so. A slip in a `deny` must not pass for protection. */
export function ruleProblem(rule: Rule, pluginTools: string[] = []): string | undefined {
  const { kind, match } = rule;
  const stray = strayEscape(match);
  if (stray !== undefined) return `Its match ${stray}.`;
  if (kind === "command") return prefixProblem(match);
  if (kind === "path")
    return match.startsWith("!") ? "A glob cannot start with !. Write a second rule instead." : undefined;
  if (kind === "tool" && rule.plugin)
    return PluginToolName.safeParse(match).success ? undefined : `No plugin's tool can be called ${match}.`;
  const subjects = builtinTools.map(subjectOf);
  const groups = [...new Set(subjects.map(({ group }) => group)), PLUGIN_GROUP];
  const known = kind === "tool" ? [...new Set(subjects.map(({ name }) => name)), ...pluginTools] : groups;
  if (known.includes(match)) return undefined;
  // The command line's `group:NAME`, with a slip or in a file.
  const name = match.slice(match.indexOf(":") + 1).trim();
  const group = kind === "tool" && name !== match ? closest(name, groups) : undefined;
  const next =
    group === undefined
      ? suggest(name, known)
      : `Did you mean group:${group}? In a file that is "kind": "group", "match": "${group}".`;
  return `There is no ${kind} ${match}. ${next}`;
}
