// How a tool is listed, on every surface.
import { inputSchemaOf, isRecord, type JsonSchema, propertiesOf, type Tool } from "@tool-host/core";
import type { ToolInfo } from "./interface.ts";
import { hasOwnTarget, takesTarget, TARGET } from "./target-argument.ts";
import type { RouterTool } from "./tools/routing.ts";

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
  const properties: JsonSchema = { ...propertiesOf(schema), ...(remote && { target: TARGET }) };
  if (onePlace && !hasOwnTarget(tool)) delete properties.target;
  const inputSchema = portable({ ...schema, properties }) as JsonSchema;
  return { name, description, group, readOnly, remote, deferred, ...(plugin && { plugin }), inputSchema };
}
