import { isRecord, type JsonSchema } from "@tool-host/core";
import { misspeltKey, typoFor } from "@tool-host/platform";
import { messageOf, suggest } from "@tool-host/protocol";
import * as z from "zod";

interface SchemaTypo {
  path: string[];
  problem: string;
}

const TYPES = ["string", "number", "integer", "boolean", "object", "array", "null"];

/** The keywords that hold schemas by name, and those that hold one or a list of them. */
const NAMING = ["properties", "patternProperties", "$defs", "definitions"];
const NESTING =
  "items prefixItems additionalItems additionalProperties propertyNames contains anyOf oneOf allOf".split(
    " ",
  );
const BOUNDS = ["imum", "Length", "Items", "Properties", "Contains"].flatMap((of) => [
  `min${of}`,
  `max${of}`,
]);
/** JSON Schema passes over any other key, so a typo of one of these would check nothing. */
const KEYWORDS = [
  ..."type required enum const default description pattern format $ref".split(" "),
  ..."multipleOf uniqueItems exclusiveMinimum exclusiveMaximum".split(" "),
  ...NAMING,
  ...NESTING,
  ...BOUNDS,
];

function ownTypo(schema: JsonSchema): SchemaTypo | undefined {
  const at = (key: string, problem: string) => ({ path: [key], problem });
  const keys = Object.keys(schema).filter((key) => !key.startsWith("x-"));
  const misspelt = misspeltKey(keys, KEYWORDS);
  if (misspelt) return at(misspelt.key, misspelt.problem);
  const { type = [], required = [], properties = {} } = schema;
  const odd = [type]
    .flat()
    .map((each) => (typeof each === "string" ? each : `${JSON.stringify(each)} without quotes`))
    .find((each) => !TYPES.includes(each));
  if (odd !== undefined) return at("type", `there is no type ${odd}. ${suggest(odd, TYPES)}`);
  if (!isRecord(properties)) return at("properties", "properties must be an object in { }");
  const needed = z.array(z.string()).safeParse(required).data;
  if (!needed) return at("required", "required must be a list of names in [ ], next to properties");
  for (const name of needed) {
    const meant = typoFor(name, Object.keys(properties));
    if (meant !== undefined && !needed.includes(meant))
      return at("required", `there is no property ${name}. Did you mean ${meant}?`);
  }
  return undefined;
}

function typoIn(schema: unknown, path: string[]): SchemaTypo | undefined {
  if (typeof schema === "boolean") return undefined;
  if (!isRecord(schema)) return { path, problem: 'it must be a schema, such as {"type": "string"}' };
  const own = ownTypo(schema);
  if (own) return { ...own, path: [...path, ...own.path] };
  for (const [key, value] of Object.entries(schema)) {
    if (!NAMING.includes(key) && !NESTING.includes(key)) continue;
    const inner: [string[], unknown][] =
      Array.isArray(value) || (NAMING.includes(key) && isRecord(value))
        ? Object.entries(value).map(([step, each]) => [[key, step], each])
        : [[[key], value]];
    for (const [steps, each] of inner) {
      const typo = typoIn(each, [...path, ...steps]);
      if (typo) return typo;
    }
  }
  return undefined;
}

/** The first thing in a tool's schema that cannot be used, or that would check less than its author thinks. */
export function schemaTypo(schema: JsonSchema): SchemaTypo | undefined {
  const typo = typoIn(schema, []);
  if (typo) return typo;
  const stray = Object.keys(schema).find(
    (key) =>
      !KEYWORDS.includes(key) && !key.startsWith("x-") && isRecord(schema[key]) && "type" in schema[key],
  );
  if (stray !== undefined && schema.properties === undefined)
    return { path: [stray], problem: `the argument ${stray} belongs inside "properties"` };
  try {
    z.fromJSONSchema(schema);
    return undefined;
  } catch (error) {
    return { path: [], problem: messageOf(error) };
  }
}
