import { isAbsolute, join } from "node:path";
import { closest, messageOf, suggest, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import { expandHome } from "./home.ts";
import { SANDBOX_SETTINGS } from "./sandbox-settings.ts";
import { strayEscape } from "./settings-text.ts";
import { StateFile } from "./state-file.ts";

export interface Setting<T> {
  about: string;
  schema: z.ZodType<T>;
  /** What the schema accepts, to follow "must be". */
  expected: string;
  initial: T;
  /** Reads the value as it is typed on a command line. */
  fromText(text: string): unknown;
}

function seconds(about: string, initial: number, least: number, most: number): Setting<number> {
  const fromText = (text: string) => (text.trim() === "" ? NaN : Number(text));
  const expected = `a number of seconds from ${least} to ${most}`;
  return { about, initial, fromText, expected, schema: z.number().min(least).max(most) };
}

const VariableName = z.string().regex(/^[A-Za-z_][A-Za-z0-9_]*$/);

const BYTE_UNITS = ["b", "k", "m", "g", "t"];

/** `1000`, `500MB` or `20 GiB`. */
function bytesFromText(text: string): number {
  const [, amount, unit = "b", binary] =
    /^(\d+(?:\.\d+)?) ?(?:([kmgt])(i)?)?b?$/.exec(text.trim().toLowerCase()) ?? [];
  return Math.floor(Number(amount) * (binary ? 1024 : 1000) ** BYTE_UNITS.indexOf(unit));
}

function size(about: string, initial: number, least = 0): Setting<number> {
  const expected = "a size, such as 1000, 500MB or 20GiB";
  const inBytes = (given: unknown) => (typeof given === "string" ? bytesFromText(given) : given);
  return {
    about,
    initial,
    fromText: bytesFromText,
    expected,
    schema: z.preprocess(inBytes, z.int().min(least)),
  };
}

const SNAPSHOT_NEEDS = ["required", "optional", "off"] as const;
const EXCLUDED =
  "node_modules/ .pnpm-store/ .next/ .turbo/ .venv/ venv/ __pycache__/ .mypy_cache/ .pytest_cache/ .ruff_cache/ " +
  ".tox/ .gradle/ .cache/ /target/";

const SETTINGS = {
  maxTransferBytes: size("The most that one transfer to or from this host may hold", 10 * 1024 ** 3),
  maxJobOutputBytes: size("The most output that is kept of one job: its start and its end", 32 * 1024 ** 2),
  auditMaxBytes: {
    ...size("The most that the audit log keeps; the oldest entries go first", 2 * 1024 ** 3, 1024 ** 2),
    expected: "a size of at least 1MiB, such as 500MB or 2GiB",
  },
  snapshots: {
    about: "Whether a change is refused when the snapshot for undoing it fails, goes ahead, or has none",
    schema: z.enum(SNAPSHOT_NEEDS),
    expected: "required, optional or off",
    initial: "required" as (typeof SNAPSHOT_NEEDS)[number],
    fromText: (text: string) => text.trim().toLowerCase(),
  },
  "snapshot.maxBytes": size("The most that one snapshot holds; the largest files go first", 4 * 1024 ** 3),
  "snapshot.exclude": {
    about: "What snapshots leave out, in patterns as in .gitignore",
    schema: z.array(z.string().regex(/^[^!\0][^\0]*$/)),
    expected: "a list of patterns such as node_modules/ or /data/*.bin, none of which begins with !",
    initial: EXCLUDED.split(" "),
    fromText: (text) =>
      [...text.matchAll(/"([^"]*)"|((?:\{[^}]*\}|[^\s,])+)/g)].map(([, quoted, word]) => quoted ?? word),
  } satisfies Setting<string[]> as Setting<string[]>,
  visitIdleSeconds: seconds("How long an agent must be idle for its visit to end", 1800, 1, 86_400),
  maxPluginBytes: size("The most that one plugin may hold, with its dependencies", 256 * 1024 ** 2),
  pluginTimeoutSeconds: seconds("How long one call of a plugin's tool may take", 120, 0.1, 86_400),
  approvalTimeoutSeconds: seconds("How long an approval waits for an answer", 300, 0.1, 86_400),
  heartbeatSeconds: seconds("Time between pings; three silent ones mean that a link is dead", 15, 0.1, 120),
  leaseGraceSeconds: seconds(
    "How long a workspace is kept from other agents while a link is down",
    60,
    0,
    86_400,
  ),
  reconnectSeconds: seconds("How long an open call waits for a lost link before it fails", 120, 0, 86_400),
  lspTimeoutSeconds: seconds("How long a language server may take to answer", 120, 0.1, 86_400),
  mcpPendingSeconds: seconds("When an open MCP call answers Pending", 45, 0.1, 86_400),
  model: {
    about: "The model of chat and run, as PROVIDER/MODEL",
    schema: z.string(),
    expected: "a model, such as ollama/qwen3",
    initial: "",
    fromText: (text) => text.trim(),
  } satisfies Setting<string> as Setting<string>,
  modelRetries: {
    about: "How often a request to a model is made again after a rate limit or a passing fault",
    schema: z.int().min(0).max(100),
    expected: "a whole number from 0 to 100",
    initial: 8,
    fromText: (text) => (text.trim() === "" ? NaN : Number(text)),
  } satisfies Setting<number> as Setting<number>,
  modelTimeoutSeconds: seconds("How long a model may be silent", 600, 0.1, 86_400),
  hookTimeoutSeconds: seconds(
    "How long a hook's command may take before it blocks the call",
    60,
    0.1,
    86_400,
  ),
  mcpServerTimeoutSeconds: seconds("How long a third-party MCP server may be silent", 120, 0.1, 86_400),
  apiIdleSeconds: seconds(
    "How long the HTTP API keeps a conversation that nobody uses",
    3600,
    0.1,
    2_592_000,
  ),
  apiRequestsPerMinute: {
    about: "The most requests that the HTTP API takes in a minute, from all keys together",
    schema: z.int().positive(),
    expected: "a whole number above 0",
    initial: 6000,
    fromText: Number,
  },
  skillFolders: {
    about: "More folders that hold skills",
    schema: z.array(z.string().refine((path) => isAbsolute(expandHome(path)))),
    expected: "a list of full paths",
    initial: [],
    fromText: (text) => text.split(/\s*,\s*/).filter(Boolean),
  } satisfies Setting<string[]> as Setting<string[]>,
  "env.pass": {
    about: "More variables that commands get, from the login shell or else the host process",
    schema: z.array(VariableName),
    expected: "a list of names of environment variables",
    initial: [],
    fromText: (text) => text.split(/[\s,]+/).filter(Boolean),
  } satisfies Setting<string[]> as Setting<string[]>,
  ...SANDBOX_SETTINGS,
};

const hook = (when: string) => ({
  about: `A shell line that runs ${when} each call that this agent makes, and may block it`,
  name: z.string().regex(/^[\w-]+$/),
  schema: z.string().regex(/^[^\0]+$/),
  expected: "a shell line",
  fromText: (text: string): unknown => text.trim(),
});

/** Settings that come as a family, one for each name after the prefix. */
const FAMILIES = {
  "env.set.": {
    about: "A variable that every command gets",
    name: VariableName,
    schema: z.string().regex(/^[^\0]*$/),
    expected: "text, in quotes in the file, without a NUL character",
    fromText: (text: string): unknown => text,
  },
  "hook.before.": hook("before"),
  "hook.after.": hook("after"),
  "lsp.": {
    about: "The command that starts the language server for files with this extension",
    name: z.string().regex(/^[a-z0-9_+-]+$/),
    schema: z.array(z.string().regex(/^[^\0]+$/)).min(1),
    expected: "a list of a program and its arguments",
    fromText: (text: string): unknown =>
      [...text.matchAll(/"([^"]*)"|(\S+)/g)].map(([, quoted, word]) => quoted ?? word),
  },
};

type Key = keyof typeof SETTINGS;
type Family = keyof typeof FAMILIES;

const familyOf = (key: string) =>
  (Object.keys(FAMILIES) as Family[]).find((prefix) => key.startsWith(prefix));

/** The known key that `key` is nearest to. A family's member keeps the name that was typed. */
function suggestKey(key: string): string {
  const name = key.slice(key.lastIndexOf(".") + 1);
  const members = Object.entries(FAMILIES).flatMap(([prefix, family]) =>
    [name, name.toLowerCase()]
      .filter((each) => family.name.safeParse(each).success)
      .map((each) => prefix + each),
  );
  const families = Object.keys(FAMILIES).map((prefix) => `${prefix}NAME`);
  const known = [...Object.keys(SETTINGS), ...families];
  const meant =
    closest(key, Object.keys(SETTINGS)) ?? closest(key, members) ?? closest(`${key}.NAME`, families);
  return meant === undefined ? suggest(key, known) : `Did you mean ${meant}?`;
}

function definitionOf(key: string): Omit<Setting<unknown>, "initial"> {
  if (Object.hasOwn(SETTINGS, key)) return SETTINGS[key as Key];
  const prefix = familyOf(key);
  if (prefix && FAMILIES[prefix].name.safeParse(key.slice(prefix.length)).success) return FAMILIES[prefix];
  throw new ToolHostError("InvalidInput", `There is no setting ${key}. ${suggestKey(key)}`);
}

/** A line end after a value came from a script that gave it to `config set`, not from a backslash. */
const strayIn = (value: unknown) =>
  [value]
    .flat()
    .map((each) => (typeof each === "string" ? strayEscape(each.replace(/\r?\n?$/, "")) : undefined))
    .find((stray) => stray !== undefined);

function checked(key: string, value: unknown): unknown {
  const definition = definitionOf(key);
  const { schema, expected } = definition;
  // A tab or a line break may be meant in a variable, a shell line or a program's arguments.
  const family = familyOf(key);
  const stray = strayIn(family === "lsp." ? [value].flat()[0] : family ? undefined : value);
  if (stray !== undefined) throw new ToolHostError("InvalidInput", `${key} ${stray}.`);
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const bare = typeof value === "string" ? definition.fromText(value) : undefined;
  const isQuoted = ["number", "boolean"].includes(typeof bare) && schema.safeParse(bare).success;
  throw new ToolHostError("InvalidInput", `${key} must be ${expected}${isQuoted ? ", without quotes" : ""}.`);
}

function faultOf(key: string, value: unknown): string | undefined {
  try {
    checked(key, value);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

const Unchecked = z.record(z.string(), z.unknown());

const Stored = Unchecked.check(({ value, issues }) => {
  for (const [key, input] of Object.entries(value)) {
    const fault = faultOf(key, input);
    if (fault === undefined) continue;
    const message = `${fault} To drop it: tool-host config unset ${key}`;
    issues.push({ code: "custom", input, path: [key], message, params: { namesItself: true } });
  }
});

/** This machine's settings. Each read sees the file as it is now. */
export class Config {
  private readonly file: StateFile<Record<string, unknown>>;
  private readonly unchecked: StateFile<Record<string, unknown>>;

  constructor(home: string) {
    this.file = new StateFile(join(home, "config.json"), { version: 1, schema: Stored }, () => ({}));
    this.unchecked = new StateFile(this.file.path, { version: 1, schema: Unchecked }, () => ({}));
  }

  get<K extends Key>(key: K): (typeof SETTINGS)[K]["initial"] {
    const stored = this.file.read()[key];
    // A size stays in the file as it was written, such as "500MB".
    const value = typeof stored === "string" ? SETTINGS[key].schema.parse(stored) : stored;
    return (value ?? SETTINGS[key].initial) as (typeof SETTINGS)[K]["initial"];
  }

  /** The members of a family, by the name after its prefix. */
  family<F extends Family>(prefix: F): Record<string, z.infer<(typeof FAMILIES)[F]["schema"]>> {
    const members = Object.entries(this.file.read()).filter(([key]) => key.startsWith(prefix));
    const named = members.map(([key, value]) => [key.slice(prefix.length), value]);
    return Object.fromEntries(named) as Record<string, z.infer<(typeof FAMILIES)[F]["schema"]>>;
  }

  /** One setting by the name that a person typed. A family member that is not set has the value null. */
  describe(key: string): { key: string; value: unknown; about: string } {
    const { about } = definitionOf(key);
    const value = familyOf(key) ? (this.file.read()[key] ?? null) : this.get(key as Key);
    return { key, value, about };
  }

  list(): { key: string; value: unknown; about: string }[] {
    return [...new Set([...Object.keys(SETTINGS), ...Object.keys(this.file.read())])].map((key) =>
      this.describe(key),
    );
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
    try {
      this.requireReadable();
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  }

  /** Resolves to the new value. */
  async set(key: string, text: string): Promise<unknown> {
    const value = checked(key, definitionOf(key).fromText(text));
    await this.fileFor(key).update((stored) => (stored[key] = value));
    return value;
  }

  /** Resolves to the default, or to null if there is none. */
  async unset(key: string): Promise<unknown> {
    const file = this.fileFor(key);
    if (file === this.file) definitionOf(key);
    await file.update((stored) => Reflect.deleteProperty(stored, key));
    return Object.hasOwn(SETTINGS, key) ? SETTINGS[key as Key].initial : null;
  }

  /** A faulty file takes only a change that repairs one of its faults. */
  private fileFor(key: string): StateFile<Record<string, unknown>> {
    const stored = this.unchecked.read();
    return Object.hasOwn(stored, key) && faultOf(key, stored[key]) !== undefined ? this.unchecked : this.file;
  }
}
