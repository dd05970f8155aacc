// A pinned tool in the form that agents take. They pass over any other.
import { isRecord, type JsonSchema, propertiesOf } from "@tool-host/core";
import { visibleLines } from "@tool-host/protocol";
import { mapTexts, objectSchemaOf } from "@tool-host/system";
import type { Pin } from "./store.ts";

const MAX_ARGUMENT_CHARACTERS = 64;

const plain = (text: string) => visibleLines(text.replaceAll("\r\n", "\n"));

/** `target` is the router's, and a model's API takes few characters in a name. */
function namesFor(own: string[]): Map<string, string> {
  const taken = new Set(["target", ...own]);
  const free = (name: string) => {
    const stem = name.replace(/[^\w.-]/g, "_").slice(0, MAX_ARGUMENT_CHARACTERS - 5);
    let other = stem === "" || stem === name ? `${stem}_` : stem;
    for (let count = 2; taken.has(other); count++) other = `${stem}_${count}`;
    taken.add(other);
    return other;
  };
  return new Map(own.map((name) => [name, /^(?!target$)[\w.-]{1,64}$/.test(name) ? name : free(name)]));
}

const onlyObjects = (schemas: [string, unknown][]) =>
  Object.fromEntries(schemas.map(([name, schema]) => [name, isRecord(schema) ? schema : {}]));

export function offerOf(pin: Pin) {
  const schema = objectSchemaOf(pin.inputSchema);
  const { required, additionalProperties: more = true, definitions, $defs } = schema;
  const names = namesFor(Object.keys(propertiesOf(schema)));
  const defined = [definitions, $defs].filter(isRecord).flatMap((each) => Object.entries(each));
  const shaped = {
    type: "object",
    properties: onlyObjects(
      Object.entries(propertiesOf(schema)).map(([name, field]) => [names.get(name) ?? name, field]),
    ),
    ...(Array.isArray(required) && { required: required.map(String).map((name) => names.get(name) ?? name) }),
    // Where a tool names its arguments and is silent on others, one that it does not name is most likely a slip.
    ...((names.size === 0 || "additionalProperties" in schema || "patternProperties" in schema) && {
      additionalProperties: isRecord(more) ? more : more !== false || "patternProperties" in schema,
    }),
    ...(defined.length > 0 && { $defs: onlyObjects(defined) }),
  };
  const renamed = [...names].filter(([own, offered]) => own !== offered);
  const notes = renamed.map(([own, offered]) => `\nGive the argument ${own} as ${offered}.`);
  const ownNames = new Map(renamed.map(([own, offered]) => [offered, own]));
  return {
    description: plain(pin.description + notes.join("")),
    inputSchema: mapTexts(shaped, (text) =>
      plain(text.replace(/^#\/definitions\//, "#/$$defs/")),
    ) as JsonSchema,
    /** The arguments of a call, under the server's own names. */
    argumentsOf: (input: Record<string, unknown>) =>
      Object.fromEntries(Object.entries(input).map(([name, value]) => [ownNames.get(name) ?? name, value])),
  };
}
