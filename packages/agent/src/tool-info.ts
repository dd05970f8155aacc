// How a tool is listed, on every surface.
import { inputSchemaOf, isRecord, type JsonSchema, propertiesOf, type Tool } from "@tool-host/core";
import type { ToolInfo } from "./interface.ts";
import { GROUP_TARGET, hasOwnTarget, takesTarget, TARGET } from "./target-argument.ts";
import type { RouterTool } from "./tools/routing.ts";

/** The most that the built-in tools may take of a model's list. */
const LIST_BYTES = 20_000;
/** What MCP adds to the list: annotations for each tool, and a tool to wait with. */
const [ANNOTATION_BYTES, WAIT_BYTES] = [110, 700];
/** ToolSearch and CallTool, which come with the first deferred tool. */
const SEARCH_BYTES = 1300;

/** A grammar spends a rule on each repetition, and llama.cpp refuses one of 2,000, counting nested ones multiplied. */
const MAX_REPETITIONS = 40;
/** A bound on a number past this tells a model nothing. */
const MAX_NUMBER = 65_535;

/** Keywords whose value is data, and those whose value has a schema under each of its keys. */
const DATA = new Set(["const", "enum", "default", "examples", "required"]);
const MAPS = new Set(["properties", "$defs", "definitions", "dependentSchemas"]);

function upsetsGrammar(keyword: string, value: unknown): boolean {
  if (keyword === "pattern" || keyword === "patternProperties") return true;
  if (typeof value !== "number") return false;
  if (/^(min|max)(Length|Items|Properties)$/.test(keyword)) return value > MAX_REPETITIONS;
  return /^(min|max|exclusiveM(in|ax))imum$/.test(keyword) && Math.abs(value) > MAX_NUMBER;
}

const mapValues = (record: JsonSchema, change: (value: unknown, key: string) => unknown) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));

/**
 * A copy without patterns and large bounds. llama.cpp and LM Studio compile all schemas into one grammar, and refuse
 * the whole request for one that they cannot. Calls are still checked against the original.
 */
function portable(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(portable);
  if (!isRecord(schema)) return schema;
  const kept = Object.fromEntries(Object.entries(schema).filter((entry) => !upsetsGrammar(...entry)));
  // Without its patterns, a closed object would admit none of the keys that they stood for.
  if ("patternProperties" in schema) kept.additionalProperties = true;
  return mapValues(kept, (value, keyword) => {
    if (DATA.has(keyword)) return structuredClone(value);
    return MAPS.has(keyword) && isRecord(value) ? mapValues(value, portable) : portable(value);
  });
}

/** With `onePlace` there is no target to choose. */
export function describeTool(tool: Tool | Omit<RouterTool, "run">, onePlace: boolean): ToolInfo {
  const { name, description, group, readOnly, deferred = false, plugin }: Omit<RouterTool, "run"> = tool;
  const remote = takesTarget(tool);
  const schema = inputSchemaOf(tool);
  const target = tool.fansOut ? GROUP_TARGET : TARGET;
  const properties: JsonSchema = { ...propertiesOf(schema), ...(remote && { target }) };
  if (onePlace && !hasOwnTarget(tool)) delete properties.target;
  const inputSchema = portable({ ...schema, properties }) as JsonSchema;
  return { name, description, group, readOnly, remote, deferred, ...(plugin && { plugin }), inputSchema };
}

function bytesOf(tool: Tool | RouterTool): number {
  const { name, description, inputSchema } = describeTool(tool, false);
  return Buffer.byteLength(JSON.stringify({ name, description, inputSchema })) + ANNOTATION_BYTES;
}

/** The fewest of the rare tools without which a list of `tools` fits: so the largest, and none while all fit. */
export function toolsToDefer(tools: readonly (Tool | RouterTool)[]): (Tool | RouterTool)[] {
  const sized = tools.map((tool) => ({ tool, bytes: bytesOf(tool) }));
  let excess = sized.reduce((sum, { bytes }) => sum + bytes, WAIT_BYTES - LIST_BYTES);
  if (excess < 0) return [];
  excess += SEARCH_BYTES;
  const deferred: (Tool | RouterTool)[] = [];
  for (const { tool, bytes } of sized.sort((a, b) => b.bytes - a.bytes)) {
    if (!tool.rare || excess < 0) continue;
    deferred.push(tool);
    // ToolSearch's description names it.
    excess -= bytes - `${tool.name}, `.length;
  }
  return deferred;
}
