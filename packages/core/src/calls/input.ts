import { createHash } from "node:crypto";
import { messageOf, suggest, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import type { Tool } from "../tool.ts";
import { admits, isBlank, isEmpty } from "./placeholders.ts";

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

const uncompiled = new WeakSet<JsonSchema>();

/** An input that only another machine checks. The schema is never compiled, which a crafted one could make slow. */
export function inputAsGiven(schema: JsonSchema): z.ZodType<Record<string, unknown>> {
  const input = z.looseObject({});
  schemas.set(input, schema);
  uncompiled.add(schema);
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
function unquote(value: unknown, { type }: JsonSchema): unknown {
  if (typeof value !== "string" || typeof type !== "string" || type === "string") return value;
  if (value.trim() === "") return value;
  try {
    const parsed: unknown = JSON.parse(type === "boolean" ? value.toLowerCase() : value);
    // A lone name such as `2024` only happens to be JSON.
    return type === "array" && ["number", "boolean"].includes(typeof parsed) ? [value] : parsed;
  } catch {
    return type === "array" ? [value] : value;
  }
}

const typeOf = (field: unknown) => (isRecord(field) ? field.type : undefined);

/** What `field` says of a value that is not null: a reference is followed, and "this or null" is this. */
function shapeIn(root: JsonSchema, field: unknown): JsonSchema {
  const follow = (schema: unknown) => {
    if (!isRecord(schema) || typeof schema.$ref !== "string") return schema;
    const [, section = "", name = ""] = schema.$ref.split("/");
    return isRecord(root[section]) ? root[section][name] : undefined;
  };
  const schema = follow(field);
  if (!isRecord(schema)) return {};
  if (!Array.isArray(schema.type) && !schema.anyOf && !schema.oneOf) return schema;
  const ofTypes = Array.isArray(schema.type) ? schema.type.map((type: unknown) => ({ ...schema, type })) : [];
  const options = [schema.anyOf ?? schema.oneOf ?? ofTypes].flat().map(follow);
  const [only, other] = options.filter((option) => typeOf(option) !== "null");
  return isRecord(only) && other === undefined ? only : schema;
}

const mayBeNull = (field: unknown) =>
  isRecord(field) && [field.type, [field.anyOf ?? field.oneOf].flat().map(typeOf)].flat().includes("null");

type Described = Pick<Tool, "name" | "input"> & Partial<Pick<Tool, "readOnly">>;

/** Goes through a call's arguments, at every depth that its schema describes. */
class Normalizer {
  private readonly root: JsonSchema;

  constructor(private readonly tool: Described) {
    this.root = inputSchemaOf(tool);
  }

  object(given: Record<string, unknown>, schema = this.root): Record<string, unknown> {
    const fields = propertiesOf(schema);
    const required: unknown[] = Array.isArray(schema.required) ? schema.required : [];
    const entries: [string, unknown][] = [];
    for (const [name, value] of Object.entries(given)) {
      if (value === undefined) continue;
      if (Object.hasOwn(fields, name)) {
        const meant = this.value(value, fields[name]);
        if (required.includes(name) || !this.isPlaceholder(meant, fields[name])) entries.push([name, meant]);
      } else if (value !== null || schema !== this.root) {
        // Inside an argument, a key that no schema names is the caller's data.
        entries.push([name, value]);
      }
    }
    return Object.fromEntries(entries);
  }

  private value(given: unknown, field: unknown): unknown {
    const shape = shapeIn(this.root, field);
    const value = unquote(given, shape);
    if (Array.isArray(value)) return value.map((item) => this.value(item, shape.items));
    return isRecord(value) && "properties" in shape ? this.object(value, shape) : value;
  }

  /** Only a value that the argument could not take is one. */
  private isPlaceholder(value: unknown, field: unknown): boolean {
    const { tool, root } = this;
    if (value === null) return !mayBeNull(field);
    if (!isRecord(field) || uncompiled.has(root)) return false;
    // To someone else's tool that changes things, no `ids` may mean all of them where `ids: []` meant none.
    const isHarmless = tool.readOnly !== false || "plan" in tool;
    const isSuspect = isBlank(value) || (isHarmless && isEmpty(value, shapeIn(root, field).type));
    return isSuspect && !admits(field, root, value);
  }
}

/** Arguments as a model meant them: a placeholder for an optional one is left out, and `"10"` for a number is 10. */
export function normalizeInput(tool: Described, given: unknown): Record<string, unknown> {
  const invalid = (problem: string) => new ToolHostError("InvalidInput", `${tool.name} ${problem}`);
  const input = given ?? {};
  if (!isRecord(input)) throw invalid("takes its arguments as a JSON object.");
  const schema = inputSchemaOf(tool);
  const [fields, meant] = [propertiesOf(schema), new Normalizer(tool).object(input)];
  const open = schema.additionalProperties !== undefined && schema.additionalProperties !== false;
  // Ignoring a misspelt `expectedSha256` or `target` would do something that the caller did not ask for.
  const unknown = open ? undefined : Object.keys(meant).find((name) => !Object.hasOwn(fields, name));
  if (unknown !== undefined)
    throw invalid(`has no argument ${unknown}. ${suggest(unknown, Object.keys(fields))}`);
  return meant;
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
