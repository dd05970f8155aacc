import { createHash } from "node:crypto";
import { messageOf, suggest, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import type { Tool } from "../tool.ts";

export type JsonSchema = Record<string, unknown>;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

const schemas = new WeakMap<z.ZodType, JsonSchema>();

/** A tool's input as the plain JSON Schema that every model API accepts. */
export function inputSchemaOf(tool: Pick<Tool, "input">): JsonSchema {
  let schema = schemas.get(tool.input);
  if (!schema) {
    const { $schema: _, ...plain } = z.toJSONSchema(tool.input, {
      io: "input",
      unrepresentable: "any",
      override: ({ jsonSchema }) => {
        if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
        if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      },
    });
    schemas.set(tool.input, (schema = plain));
  }
  return schema;
}

/** The input of a tool that a person has declared, in zod or in JSON Schema. With neither, it is any object. */
export function declaredInput(tool: { name: string; input?: object; inputSchema?: JsonSchema }): z.ZodType {
  const { name, input, inputSchema } = tool;
  try {
    const schema =
      (input as z.ZodType | undefined) ?? (inputSchema ? z.fromJSONSchema(inputSchema) : z.looseObject({}));
    if (inputSchemaOf({ input: schema }).type !== "object") throw new Error("it does not describe an object");
    return schema;
  } catch (error) {
    throw new ToolHostError(
      "InvalidInput",
      `The input of ${name} must be a zod 4 object schema or a JSON Schema of an object (${messageOf(error)}).`,
    );
  }
}

/** An input that only another machine checks. The schema is never compiled, which a crafted one could make slow. */
export function inputAsGiven(schema: JsonSchema): z.ZodType {
  const input = z.looseObject({});
  schemas.set(input, schema);
  return input;
}

export function propertiesOf(schema: unknown): Record<string, unknown> {
  return isRecord(schema) && isRecord(schema.properties) ? schema.properties : {};
}

function shapeOf(schema: unknown): unknown {
  if (!isRecord(schema)) return null;
  const fields = Object.entries(propertiesOf(schema)).sort(([a], [b]) => (a < b ? -1 : 1));
  return [schema.type, shapeOf(schema.items), fields.map(([name, field]) => [name, shapeOf(field)])];
}

const contracts = new WeakMap<JsonSchema, Record<string, string>>();

/**
 * A fingerprint of each argument's type. Two versions of a tool can serve a call when they agree on the arguments
 * that it uses, whatever their descriptions, limits or other arguments.
 */
export function contractOf(tool: Tool): Record<string, string> {
  const fingerprint = (field: unknown) =>
    createHash("sha256")
      .update(JSON.stringify(shapeOf(field)))
      .digest("base64url")
      .slice(0, 8);
  const schema = inputSchemaOf(tool);
  const contract =
    contracts.get(schema) ??
    Object.fromEntries(
      Object.entries(propertiesOf(schema)).map(([name, field]) => [name, fingerprint(field)]),
    );
  contracts.set(schema, contract);
  return contract;
}

/** Models often quote a number, a boolean or a list. */
function unquote(value: unknown, field: unknown): unknown {
  const type = isRecord(field) ? field.type : undefined;
  if (typeof value !== "string" || typeof type !== "string" || type === "string") return value;
  try {
    const parsed: unknown = JSON.parse(type === "boolean" ? value.toLowerCase() : value);
    // A lone name such as `2024` only happens to be JSON.
    return type === "array" && ["number", "boolean"].includes(typeof parsed) ? [value] : parsed;
  } catch {
    return type === "array" ? [value] : value;
  }
}

/** Arguments as a model meant them: `null` for an optional one is left out, and `"10"` for a number is 10. */
export function normalizeInput(tool: Pick<Tool, "name" | "input">, given: unknown): Record<string, unknown> {
  const invalid = (problem: string) => new ToolHostError("InvalidInput", `${tool.name} ${problem}`);
  const input = given ?? {};
  if (!isRecord(input)) throw invalid("takes its arguments as a JSON object.");
  const schema = inputSchemaOf(tool);
  const fields = propertiesOf(schema);
  const required: unknown[] = Array.isArray(schema.required) ? schema.required : [];
  const open = schema.additionalProperties !== undefined && schema.additionalProperties !== false;
  const present = Object.entries(input).filter(
    ([name, value]) => value !== undefined && (value !== null || required.includes(name)),
  );
  return Object.fromEntries(
    present.map(([name, value]) => {
      if (Object.hasOwn(fields, name)) return [name, unquote(value, fields[name])];
      // Ignoring a misspelt `expectedSha256` or `target` would do something that the caller did not ask for.
      if (!open) throw invalid(`has no argument ${name}. ${suggest(name, Object.keys(fields))}`);
      return [name, value];
    }),
  );
}

export function parseInput<Input>(tool: Pick<Tool<Input>, "name" | "input">, given: unknown): Input {
  const parsed = tool.input.safeParse(normalizeInput(tool, given), {
    error: (issue) => (issue.input === undefined ? "it is required" : undefined),
  });
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues
    .slice(0, 5)
    .map(({ path, message }) => `${path.join(".") || "arguments"}: ${message}`);
  throw new ToolHostError(
    "InvalidInput",
    `${tool.name} got a bad argument (${problems.join("; ")}). Correct it and call again.`,
  );
}
