import * as z from "zod";

interface Definition<T, Name> {
  name: Name;
  about: string;
  schema: z.ZodType<T>;
  /** What the schema accepts, to follow "must be". */
  expected: string;
  /** Reads the value as it is typed on a command line. */
  fromText(text: string): unknown;
  /** The setting that `config list` shows next. Without it, this one comes last. */
  before?: string;
}

/** One key of config.json. */
export interface Setting<T = unknown, Name extends string = string> extends Definition<T, Name> {
  /** The default. */
  initial: T;
}

/** Keys that begin alike and have no default, such as `lsp.py` and `lsp.rs`. Its `name` is their prefix, with the dot. */
export interface SettingFamily<T = unknown, Name extends string = string> extends Definition<T, Name> {
  /** What may follow the prefix. */
  member: RegExp;
  /** The part of a value in which no tab or line break can be meant. Anywhere else, one only draws a warning. */
  plainPart?(value: unknown): unknown;
}

export type SettingDefinition = Setting | SettingFamily;

export const isFamily = (definition: SettingDefinition): definition is SettingFamily =>
  "member" in definition;

/** These two infer the value's type from the schema. */
export const defineSetting = <T, Name extends string>(
  setting: Definition<T, Name> & { initial: NoInfer<T> },
): Setting<T, Name> => setting;
export const defineSettingFamily = <T, Name extends string>(family: SettingFamily<T, Name>) => family;

export const numberFromText = (text: string) => (text.trim() === "" ? NaN : Number(text));

/** Reads a list whose items are `word`s or stand in double quotes. */
export const listFromText = (word: RegExp) => (text: string) =>
  [...text.matchAll(new RegExp(`"([^"]*)"|${word.source}`, "g"))].map(([whole, quoted]) => quoted ?? whole);

export function secondsSetting<Name extends string>({
  least = 0.1,
  most = 86_400,
  ...setting
}: Pick<Setting<number, Name>, "name" | "about" | "initial" | "before"> & { least?: number; most?: number }) {
  const expected = `a number of seconds from ${least} to ${most}`;
  const schema = z.number().min(least).max(most);
  return defineSetting({ ...setting, schema, expected, fromText: numberFromText });
}

const BYTE_UNITS = ["b", "k", "m", "g", "t"];

/** `1000`, `500MB` or `20 GiB`. */
function bytesFromText(text: string): number {
  const [, amount, unit = "b", binary] =
    /^(\d+(?:\.\d+)?) ?(?:([kmgt])(i)?)?b?$/.exec(text.trim().toLowerCase()) ?? [];
  return Math.floor(Number(amount) * (binary ? 1024 : 1000) ** BYTE_UNITS.indexOf(unit));
}

export function sizeSetting<Name extends string>({
  least = 0,
  expected = "a size, such as 1000, 500MB or 20GiB",
  ...setting
}: Pick<Setting<number, Name>, "name" | "about" | "initial" | "before"> & {
  least?: number;
  expected?: string;
}) {
  const inBytes = (given: unknown) => (typeof given === "string" ? bytesFromText(given) : given);
  const schema = z.preprocess(inBytes, z.int().min(least));
  return defineSetting({ ...setting, schema, expected, fromText: bytesFromText });
}

/** `items` in their order, except that each stands just ahead of the one that its `before` names. */
export function inDeclaredOrder<T extends { before?: string }>(items: T[], nameOf: (item: T) => string): T[] {
  const withThoseAhead = (item: T): T[] => [
    ...items.filter(({ before }) => before === nameOf(item)).flatMap(withThoseAhead),
    item,
  ];
  const isAnchored = ({ before }: T) => items.some((item) => nameOf(item) === before);
  // Items that name each other in a ring are reached from none of the others.
  return [...new Set([...items.filter((item) => !isAnchored(item)).flatMap(withThoseAhead), ...items])];
}
