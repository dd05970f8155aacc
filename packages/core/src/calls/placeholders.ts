// What models put in an optional argument that they mean to leave out.
import { orUndefined } from "@tool-host/protocol";
import * as z from "zod";

const BLANK = String.raw`(\s*|null|undefined|None)$`;
const IS_BLANK = new RegExp(`^${BLANK}`);

/** A text that no placeholder could be meant for, so that one counts as left out. */
export const nameArgument = z.string().regex(new RegExp(`^(?!${BLANK})`));

/** No value at all, or a word for none. */
export const isBlank = (value: unknown) =>
  value === undefined || value === null || (typeof value === "string" && IS_BLANK.test(value));

/** A zero where a number goes, or a list or an object with nothing in it. A zero for a boolean may mean false. */
export function isEmpty(value: unknown, type: unknown): boolean {
  if (value === 0) return type === "integer" || type === "number";
  return typeof value === "object" && value !== null && Object.keys(value).length === 0;
}

const validators = new WeakMap<object, z.ZodType>();

/** Whether `field`, a part of the schema `root`, admits a value. What cannot be told is left to the tool's own check. */
export function admits(field: object, root: Record<string, unknown>, value: unknown): boolean {
  const { $defs, definitions } = root;
  const validator =
    validators.get(field) ??
    orUndefined(() => z.fromJSONSchema({ $defs, definitions, ...field } as Record<string, unknown>)) ??
    z.unknown();
  validators.set(field, validator);
  return validator.safeParse(value).success;
}
