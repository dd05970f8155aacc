import { modelName, SHARED_GROUP } from "@tool-host/core";
import type { Result } from "@tool-host/protocol";
import * as z from "zod";
import type { ToolInfo } from "../interface.ts";
import { callTool } from "./call-tool.ts";
import { defineRouterTool, type RouterTool } from "./routing.ts";

const USUAL_LIMIT = 5;
const MAX_NAMED = 200;

/** `CountLines`, `count_lines` and "counts lines" all have the words `count` and `line`. */
function wordsOf(text: string): string[] {
  const words = text
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu);
  return [...new Set(words?.map((word) => word.replace(/(?<=...)s$/, "")))];
}

/** The tools that `query` names, or else those that share words with it, best first. A rare word counts for more. */
export function rank(tools: readonly ToolInfo[], query: string): ToolInfo[] {
  const typed = query.toLowerCase().split(/[^\w.-]+/);
  const named = tools.filter(({ name }) => typed.map(modelName).includes(modelName(name).toLowerCase()));
  const words = wordsOf(query);
  if (words.length === 0) return [...tools];
  if (named.length === typed.filter(Boolean).length && named.length > 0) return named;
  const scored = tools.map((tool) => ({ tool, score: named.includes(tool) ? words.length * 3 : 0 }));
  for (const word of words) {
    const has = (text: string) => text.toLowerCase().includes(word);
    const hits = scored.filter(({ tool }) => has(tool.name) || has(tool.description));
    for (const hit of hits) hit.score += (has(hit.tool.name) ? 3 : 1) / hits.length;
  }
  return scored
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ tool }) => tool);
}

function namesOf(tools: readonly ToolInfo[]): string {
  const names = tools.slice(0, MAX_NAMED).map(({ name }) => modelName(name));
  return names.join(", ") + (tools.length > MAX_NAMED ? ` and ${tools.length - MAX_NAMED} more` : "");
}

const definitionOf = ({ name, description, inputSchema }: ToolInfo) =>
  `${modelName(name)}: ${description}\nArguments: ${JSON.stringify(inputSchema)}`;

const HOW_TO_CALL =
  'If a tool is still not in your list, call CallTool with {"name": "ITS_NAME", "arguments": {...}}.';

/** Beside the deferred tools, a client that lists tools only once may lack those that can come later. */
export const isFindable = ({ deferred, plugin, group }: ToolInfo) =>
  deferred || plugin !== undefined || group === SHARED_GROUP;

export const toolSearch = defineRouterTool({
  name: "ToolSearch",
  description: "Find tools that are not in your list yet. Call one by its name, or else through CallTool.",
  group: "search",
  input: z.object({
    query: z.string().max(1000).describe("Names of tools, or a few words for what you want to do"),
    limit: z.int().min(1).max(50).optional().describe(`The most tools to give (default ${USUAL_LIMIT})`),
  }),
  readOnly: true,
  placeless: true,
  run({ query, limit = USUAL_LIMIT }, context) {
    const all = context.tools();
    const deferred = all.filter((tool) => tool.deferred);
    const tools = rank(all.filter(isFindable), query).slice(0, limit);
    const none =
      deferred.length > 0
        ? `No tool matches. There are: ${namesOf(deferred)}.`
        : "There is nothing to find: every tool is in your list already.";
    const text = tools.length > 0 ? [...tools.map(definitionOf), HOW_TO_CALL].join("\n\n") : none;
    return Promise.resolve({ text, data: { tools } });
  },
});

/** These two are in no registry, and no other tool may pass for one. */
export const isSearchName = (name: string) =>
  [toolSearch, callTool].some((tool) => tool.name.toLowerCase() === name.toLowerCase());

const Found = z.object({ tools: z.array(z.object({ name: z.string() })) });

/** The names of the deferred tools that a call has found, which a model is offered from then on. */
export function foundBy(tool: string, result: Result): string[] {
  if (tool !== toolSearch.name || !result.ok) return [];
  return Found.safeParse(result.data).data?.tools.map(({ name }) => name) ?? [];
}

/** ToolSearch as it is listed. A model searches only for what it knows to be there. */
export function toolSearchFor(deferred: readonly ToolInfo[]): RouterTool {
  const known =
    deferred.length > 0
      ? `There are: ${namesOf(deferred)}.`
      : "A paired machine shares programs, whose tools it finds once you work there.";
  return { ...toolSearch, description: `${toolSearch.description} ${known}` };
}
