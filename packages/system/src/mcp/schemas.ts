import { isRecord, type JsonSchema, propertiesOf } from "@tool-host/core";

/** A server's schema as one object with properties. Model APIs refuse a union at the root. */
export function objectSchemaOf(given: JsonSchema): JsonSchema {
  const { anyOf, oneOf, allOf, $schema: _, $id: __, id: ___, ...schema } = given;
  const parts: unknown[] = [anyOf, oneOf, allOf, schema].flat();
  const properties = Object.fromEntries(parts.flatMap((part) => Object.entries(propertiesOf(part))));
  return { ...schema, properties };
}

/** A copy of JSON in which every text, keys too, has been through `change`. */
export function mapTexts(json: unknown, change: (text: string) => string): unknown {
  if (typeof json === "string") return change(json);
  if (Array.isArray(json)) return json.map((item) => mapTexts(item, change));
  if (!isRecord(json)) return json;
  return Object.fromEntries(
    Object.entries(json).map(([key, value]) => [change(key), mapTexts(value, change)]),
  );
}
