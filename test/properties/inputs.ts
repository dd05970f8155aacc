import { ToolHostError } from "@tool-host/protocol";
import fc from "fast-check";
import * as z from "zod";

/** Text made of a format's own pieces, which gets further into a parser than random characters do. */
export const textOf = (pieces: string[], maxLength = 10) =>
  fc
    .array(
      fc.oneof(
        { arbitrary: fc.constantFrom(...pieces), weight: 12 },
        { arbitrary: fc.string({ unit: "binary", maxLength: 2 }), weight: 1 },
      ),
      { maxLength, size: "max" },
    )
    .map((parts) => parts.join(""));

export const bytes = (maxLength: number) =>
  fc.uint8Array({ maxLength, size: "max" }).map((array) => Buffer.from(array));

/** Functions that overwrite, insert or drop a few bytes, or cut the end off. */
export const damage = fc
  .array(fc.tuple(fc.noBias(fc.nat()), fc.constantFrom(0, 1, 1, 1, 4, Infinity), bytes(2)), {
    minLength: 1,
    maxLength: 3,
  })
  .map(
    (edits) => (whole: Buffer) =>
      edits.reduce((now, [where, dropped, added]) => {
        const at = where % (now.length + 1);
        return Buffer.concat([now.subarray(0, at), added, now.subarray(at + dropped)]);
      }, whole),
  );

/** As it is after one trip through JSON, which has no -0. */
export const json = fc.jsonValue({ maxDepth: 2 }).map((value) => JSON.parse(JSON.stringify(value)));

function fromJsonSchema(schema): fc.Arbitrary<unknown> {
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return fc.oneof(...choices.map(fromJsonSchema));
  if ("const" in schema || schema.enum) return fc.constantFrom(...(schema.enum ?? [schema.const]));
  switch (schema.type) {
    case "object": {
      const fields = Object.entries(schema.properties ?? {});
      const model = Object.fromEntries(fields.map(([key, field]) => [key, fromJsonSchema(field)]));
      return fc.record(model, { requiredKeys: schema.required ?? [], noNullPrototype: true });
    }
    case "array":
      return fc.array(fromJsonSchema(schema.items ?? {}), { maxLength: 3 });
    case "string":
      if (schema.format === "date-time") return fc.constant("2031-05-04T15:30:00.000Z");
      if (schema.pattern?.includes("\\p")) return fc.constantFrom("a", "实验室");
      return schema.pattern ? fc.stringMatching(new RegExp(schema.pattern)) : fc.string({ unit: "binary" });
    case "integer":
    case "number":
      return fc.integer({
        min: Math.max(Math.ceil(schema.minimum ?? 1), -(2 ** 31)),
        max: Math.min(schema.maximum ?? Infinity, 2 ** 31 - 1),
      });
    case "boolean":
      return fc.boolean();
    default:
      return json;
  }
}

/** Values that `schema` accepts. They follow it, so a new message or field is covered as soon as it exists. */
export const validFor = (schema: z.ZodType) =>
  fromJsonSchema(z.toJSONSchema(schema, { io: "input", unrepresentable: "any" })).filter(
    (value) => schema.safeParse(value).success,
  );

/** A valid value in which one part, at any depth, is gone or is something else. */
export const spoiled = (valid: fc.Arbitrary<unknown>) =>
  fc
    .tuple(valid, fc.array(fc.nat(), { minLength: 1, maxLength: 3 }), fc.option(json, { nil: undefined }))
    .map(([value, steps, other]) => {
      const swap = (part, [step, ...rest]: number[]) => {
        const keys = typeof part === "object" && part !== null ? Object.keys(part) : [];
        if (step === undefined || keys.length === 0) return other;
        const key = keys[step % keys.length];
        return Object.assign(Array.isArray(part) ? [...part] : { ...part }, { [key]: swap(part[key], rest) });
      };
      return JSON.parse(JSON.stringify(swap(value, steps) ?? null));
    });

/** Undefined for a refusal that is meant. Any other error is a fault, and is thrown on. */
export function refusal(error: unknown): undefined {
  if (error instanceof ToolHostError && error.code !== "Internal") return undefined;
  throw error;
}

export function unlessRefused<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    return refusal(error);
  }
}
