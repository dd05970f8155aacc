import type { JsonSchema } from "@tool-host/core";
import { visible } from "@tool-host/protocol";
import { mapTexts, MAX_SHARED_TOOL_CHARACTERS, MAX_SHARED_TOOLS, type McpTool } from "@tool-host/system";
import { offerOf } from "./offer.ts";
import type { Pin } from "./store.ts";

/** Both leave room for what an offer puts around a tool. */
const MAX_DEPTH = 28;
const MAX_CHARACTERS = MAX_SHARED_TOOL_CHARACTERS - 256;
const MAX_NAME_CHARACTERS = 128;

const isShallow = (value: unknown, levels = MAX_DEPTH): boolean =>
  typeof value !== "object" ||
  value === null ||
  (levels > 0 && Object.values(value).every((inner) => isShallow(inner, levels - 1)));

/** A password may be an everyday word. An argument with that word in its name keeps the name, or could not be given. */
function schemaWithout(hide: (text: string) => string, schema: object): JsonSchema {
  const isName = (text: string) => /^[a-z_-]+$/i.test(text) && JSON.stringify(schema).includes(`"${text}":`);
  return mapTexts(schema, (text) => {
    const hidden = hide(text);
    return hidden !== text && isName(text) ? text : hidden;
  }) as JsonSchema;
}

function pinOf(tool: McpTool, hide: (text: string) => string): Pin | undefined {
  const { name, title = name, description = title, annotations, inputSchema } = tool;
  // An owner must be able to read the name, and to type it in a rule.
  const isLegible = name !== "" && name.length <= MAX_NAME_CHARACTERS && visible(name.trim()) === name;
  if (!isLegible || !isShallow(inputSchema)) return undefined;
  const pin = {
    name,
    description: hide(description),
    readOnly: annotations?.readOnlyHint === true,
    inputSchema: schemaWithout(hide, inputSchema),
  };
  const fits = (form: object) => JSON.stringify(form).length <= MAX_CHARACTERS;
  return fits(pin) && fits(offerOf(pin)) ? pin : undefined;
}

/** A server's tools without its secrets, and the names of those that no agent could be offered. */
export function pinsOf(tools: McpTool[], hide: (text: string) => string) {
  const pins = new Map<string, Pin>();
  const leftOut: string[] = [];
  for (const tool of tools) {
    const pin = pins.size < MAX_SHARED_TOOLS && !pins.has(tool.name) ? pinOf(tool, hide) : undefined;
    if (pin) pins.set(pin.name, pin);
    else leftOut.push(tool.name.slice(0, MAX_NAME_CHARACTERS));
  }
  return { pins: [...pins.values()], leftOut };
}
