import { join } from "node:path";
import { closest, messageOf, orUndefined, suggest, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import {
  inDeclaredOrder,
  isFamily,
  type Setting,
  type SettingDefinition,
  type SettingFamily,
} from "./setting.ts";
import { strayEscape } from "./settings-text.ts";
import { SHARED_SETTINGS } from "./shared-settings.ts";
import { StateFile } from "./state-file.ts";

type Shared = (typeof SHARED_SETTINGS)[number];
type SharedValue<Name> = z.infer<Extract<Shared, { name: Name }>["schema"]>;

/** The known key that `key` is nearest to. A family's member keeps the name that was typed. */
function suggestKey(key: string, definitions: readonly SettingDefinition[]): string {
  const last = key.slice(key.lastIndexOf(".") + 1);
  const members = definitions
    .filter(isFamily)
    .flatMap(({ name, member }) =>
      [last, last.toLowerCase()].filter((each) => member.test(each)).map((each) => name + each),
    );
  const singles = definitions.filter((each) => !isFamily(each)).map(({ name }) => name);
  const families = definitions.filter(isFamily).map(({ name }) => `${name}NAME`);
  const meant = closest(key, singles) ?? closest(key, members) ?? closest(`${key}.NAME`, families);
  return meant === undefined ? suggest(key, [...singles, ...families]) : `Did you mean ${meant}?`;
}

const defines = (definition: SettingDefinition, key: string) =>
  isFamily(definition)
    ? key.startsWith(definition.name) && definition.member.test(key.slice(definition.name.length))
    : key === definition.name;

/** A line end after a value came from a script that gave it to `config set`, not from a backslash. */
const strayIn = (value: unknown) =>
  [value]
    .flat()
    .map((each) => (typeof each === "string" ? strayEscape(each.replace(/\r?\n?$/, "")) : undefined))
    .find((stray) => stray !== undefined);

function checked(definition: SettingDefinition, key: string, value: unknown): unknown {
  const { schema, expected } = definition;
  const stray = strayIn(isFamily(definition) ? definition.plainPart?.(value) : value);
  if (stray !== undefined) throw new ToolHostError("InvalidInput", `${key} ${stray}.`);
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const bare = typeof value === "string" ? definition.fromText(value) : undefined;
  const isQuoted = ["number", "boolean"].includes(typeof bare) && schema.safeParse(bare).success;
  throw new ToolHostError("InvalidInput", `${key} must be ${expected}${isQuoted ? ", without quotes" : ""}.`);
}

function problemOf(attempt: () => unknown): string | undefined {
  try {
    attempt();
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

const Unchecked = z.record(z.string(), z.unknown());

/** This machine's settings. Each read sees the file as it is now. */
export class Config {
  /** In the order of `config list`. */
  readonly definitions: readonly SettingDefinition[];
  private readonly file: StateFile<Record<string, unknown>>;
  private readonly unchecked: StateFile<Record<string, unknown>>;

  /**
   * Given the list of capabilities, it knows every setting, and any other key in the file is a fault. Code that lies
   * below that list gives none: it cannot judge a key that it does not know, and leaves it as it is.
   */
  constructor(
    readonly home: string,
    private readonly capabilities?: readonly { settings?: readonly SettingDefinition[] }[],
  ) {
    const added = capabilities?.flatMap(({ settings = [] }) => settings) ?? [];
    this.definitions = inDeclaredOrder([...SHARED_SETTINGS, ...added], ({ name }) => name);
    const schema = Unchecked.check(({ value, issues }) => {
      for (const [key, input] of Object.entries(value)) {
        const fault = this.faultOf(key, input);
        if (fault === undefined) continue;
        const message = `${fault} To drop it: tool-host config unset ${key}`;
        issues.push({ code: "custom", input, path: [key], message, params: { namesItself: true } });
      }
    });
    this.file = new StateFile(join(home, "config.json"), { version: 1, schema }, () => ({}));
    this.unchecked = new StateFile(this.file.path, { version: 1, schema: Unchecked }, () => ({}));
  }

  /** A shared setting by its name, or a capability's by its definition. */
  get<Name extends Extract<Shared, Setting>["name"]>(name: Name): SharedValue<Name>;
  get<T>(setting: Setting<T>): T;
  get(wanted: string | Setting): unknown {
    const setting = typeof wanted === "string" ? (this.definitionOf(wanted) as Setting) : wanted;
    const stored = this.file.read()[setting.name];
    // A size stays in the file as it was written, such as "500MB".
    return stored === undefined ? setting.initial : checked(setting, setting.name, stored);
  }

  /** A shared setting's default, for which no file is read. */
  initial<Name extends Extract<Shared, Setting>["name"]>(name: Name): SharedValue<Name> {
    return (this.definitionOf(name) as Setting).initial as SharedValue<Name>;
  }

  /** Whether the owner has chosen its value, even one that equals the default. */
  isSet(name: Extract<Shared, Setting>["name"]): boolean {
    return this.file.read()[name] !== undefined;
  }

  /** Whether any setting whose name begins so has been given a value. */
  isAnySet(prefix: string): boolean {
    return Object.keys(this.file.read()).some((key) => key.startsWith(prefix));
  }

  /** The members of a family, by the name after its prefix. */
  family<Name extends Extract<Shared, SettingFamily>["name"]>(name: Name): Record<string, SharedValue<Name>>;
  family<T>(family: SettingFamily<T>): Record<string, T>;
  family(wanted: string | SettingFamily): Record<string, unknown> {
    const prefix = typeof wanted === "string" ? wanted : wanted.name;
    const members = Object.entries(this.file.read()).filter(([key]) => key.startsWith(prefix));
    return Object.fromEntries(
      members.map(([key, value]) => [
        key.slice(prefix.length),
        typeof wanted === "string" ? value : checked(wanted, key, value),
      ]),
    );
  }

  /** One setting by the name that a person typed. A family member that is not set has the value null. */
  describe(key: string): { key: string; value: unknown; about: string } {
    const definition = this.definitionOf(key);
    const value = isFamily(definition) ? (this.file.read()[key] ?? null) : this.get(definition);
    return { key, value, about: definition.about };
  }

  list(): { key: string; value: unknown; about: string }[] {
    const singles = this.definitions.filter((each) => !isFamily(each)).map(({ name }) => name);
    const stored = Object.keys(this.file.read()).filter((key) => this.find(key));
    return [...new Set([...singles, ...stored])].map((key) => this.describe(key));
  }

  /** Values that are read, but perhaps not as they were meant. */
  warnings(): string[] {
    return Object.entries(this.file.read()).flatMap(([key, value]) => {
      const stray = strayIn(value);
      return stray === undefined ? [] : [`${key} ${stray}, unless that is meant.`];
    });
  }

  requireReadable(): void {
    this.file.read();
  }

  /** Why the settings cannot be read, if they cannot. */
  problem(): string | undefined {
    return problemOf(() => this.file.read());
  }

  /** The first key that is unknown or has a wrong value, in a file that is otherwise sound. */
  faultyKey(): string | undefined {
    const stored = orUndefined(() => this.unchecked.read()) ?? {};
    return Object.keys(stored).find((key) => this.faultOf(key, stored[key]));
  }

  /** Resolves to the new value. */
  async set(key: string, text: string): Promise<unknown> {
    const definition = this.definitionOf(key);
    const value = checked(definition, key, definition.fromText(text));
    await this.fileFor(key).update((stored) => (stored[key] = value));
    return value;
  }

  /** Resolves to the default, or to null if there is none. */
  async unset(key: string): Promise<unknown> {
    const file = this.fileFor(key);
    const definition = file === this.file ? this.definitionOf(key) : this.find(key);
    await file.update((stored) => Reflect.deleteProperty(stored, key));
    return definition && !isFamily(definition) ? definition.initial : null;
  }

  private find(key: string): SettingDefinition | undefined {
    return this.definitions.find((definition) => defines(definition, key));
  }

  private definitionOf(key: string): SettingDefinition {
    const definition = this.find(key);
    if (definition) return definition;
    throw new ToolHostError(
      "InvalidInput",
      `There is no setting ${key}. ${suggestKey(key, this.definitions)}`,
    );
  }

  private faultOf(key: string, value: unknown): string | undefined {
    if (!this.capabilities && !this.find(key)) return undefined;
    return problemOf(() => checked(this.definitionOf(key), key, value));
  }

  /** A faulty file takes only a change that repairs one of its faults. */
  private fileFor(key: string): StateFile<Record<string, unknown>> {
    const stored = this.unchecked.read();
    const isFaulty = Object.hasOwn(stored, key) && this.faultOf(key, stored[key]) !== undefined;
    return isFaulty ? this.unchecked : this.file;
  }
}
