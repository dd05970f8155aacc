import { existsSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";
import { isRecord, type McpServerDefinition } from "@tool-host/core";
import { misspeltKey, strayEscape, typoFor } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import { MCP_SERVER_NAME } from "./names.ts";

export const ServerName = z.string().regex(MCP_SERVER_NAME);

export const McpEndpoint = z.discriminatedUnion("type", [
  z.object({ type: z.literal("stdio"), command: z.string(), args: z.array(z.string()), cwd: z.string() }),
  z.object({ type: z.enum(["http", "sse"]), url: z.string() }),
]);
export type McpEndpoint = z.infer<typeof McpEndpoint>;

/** By the server's own names. Without `only`, all but those in `except` are offered. */
export const ToolFilter = z.object({ only: z.array(z.string()).optional(), except: z.array(z.string()) });

export interface Definition extends McpServerDefinition {
  /** It serves other people's agents, who are told less of it than its own person would be. */
  isShared?: boolean;
  /** The variables of the environment that have been filled in. */
  filled?: Record<string, string>;
}

const Text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const Values = z.record(z.string(), Text).nullish();
const ToolNames = z.array(z.string()).nullish();

/** An entry as Claude, Cursor, VS Code, Windsurf, Gemini or opencode keep it. */
const Entry = z.object({
  type: z.string().optional(),
  command: z.union([z.string().min(1), z.array(Text).min(1)]).optional(),
  args: z.array(Text).nullish(),
  cwd: z.string().optional(),
  env: Values,
  environment: Values,
  envFile: z.never().optional(),
  url: z.string().optional(),
  serverUrl: z.string().optional(),
  httpUrl: z.string().optional(),
  headers: Values,
  disabled: z.boolean().nullish(),
  enabled: z.boolean().nullish(),
  includeTools: ToolNames,
  enabledTools: ToolNames,
  excludeTools: ToolNames,
  disabledTools: ToolNames,
});
const KEYS = Object.keys(Entry.shape);
const TYPES = ["stdio", "http", "sse", "local", "remote"];
/** What other programs call their list of servers. */
const LISTS = ["mcpServers", "servers", "mcp"];

/** Says where a key of a document is, such as `mcp.json, line 4`. */
type Locate = (path: string[]) => string;
const located = (locate: Locate | undefined, path: string[]) => (locate ? ` (${locate(path)})` : "");
const sentence = (problem: string) => (problem.endsWith("?") ? problem : `${problem}.`);
const notAdded = (name: string, problem: string, where: string) =>
  new ToolHostError("InvalidInput", `The MCP server ${name}${where} was not added: ${sentence(problem)}`);

const EXPECTED: Record<string, string> = {
  args: "args must be a list of words in [ ]",
  command: "command must name a program",
  disabled: "disabled must be true or false",
  enabled: "enabled must be true or false",
  envFile: "envFile is not read: put its variables in env",
  env: "env must be an object of names and texts",
  headers: "headers must be an object of names and texts",
};

const NO_SCHEME = "its url must begin with http:// or https://";
/** Such as `localhost:3000/mcp`. */
const BARE_ADDRESS = /^[\w.-]{2,}:\d+(\/|$)/;
/** Such as `npx -y server`. A first word with a slash or a variable may be part of a path that has spaces. */
const COMMAND_LINE = /^[\w.-]+ +\S/;

function checkUrl(url: string): string | undefined {
  if (url.includes("${")) return undefined;
  const parsed = URL.parse(url);
  if (!parsed || !/^https?:$/.test(parsed.protocol)) return NO_SCHEME;
  if (parsed.username || parsed.password) return "its url holds a password: give an Authorization header";
  return undefined;
}

/** Left relative, it would start the code of whichever project is open at the time. */
const anchored = (cwd: string, folder: string) =>
  isAbsolute(cwd) || /^(~($|[/\\])|\$\{)/.test(cwd) ? cwd : join(folder, cwd);

/** Checks one entry. A program starts in `folder` unless the entry names another. No error quotes a value. */
export function toDefinition(name: string, given: unknown, folder: string, locate?: Locate): Definition {
  const refuse = (problem: string, ...path: string[]) => notAdded(name, problem, located(locate, path));
  if (!ServerName.safeParse(name).success)
    throw refuse(
      name === ""
        ? "it needs a name"
        : "a name is up to 32 letters and digits, with single - or _ between them",
    );
  const typo = misspeltKey(Object.keys(isRecord(given) ? given : {}), KEYS);
  if (typo) throw refuse(typo.problem, typo.key);
  const { data: entry, error } = Entry.safeParse(given);
  if (!entry) {
    const path = error.issues[0]?.path.map(String) ?? [];
    const [field = "its entry"] = path;
    throw refuse(EXPECTED[field] ?? `${field} has the wrong form`, ...path);
  }
  const type = entry.type?.toLowerCase() ?? "";
  const meant = typoFor(type, TYPES);
  if (meant !== undefined) throw refuse(`its type is unknown. Did you mean ${meant}?`, "type");
  const url = entry.url ?? entry.serverUrl ?? entry.httpUrl;
  const [command, ...first] = [entry.command ?? []].flat();
  const checked = (values: Record<string, string>, kind: string, names: RegExp, forbidden: RegExp) => {
    for (const [key, value] of Object.entries(values)) {
      const path = [kind === "header" ? "headers" : "env", key];
      if (!names.test(key)) throw refuse(`one of its ${kind}s has a name that no ${kind} can have`, ...path);
      if (forbidden.test(value)) throw refuse(`${key} holds a character that no ${kind} can hold`, ...path);
    }
    return values;
  };
  const only = entry.includeTools ?? entry.enabledTools ?? undefined;
  const except = [...(entry.excludeTools ?? []), ...(entry.disabledTools ?? [])];
  const filter = only || except.length > 0 ? { only, except } : undefined;
  if (command !== undefined && url === undefined) {
    if (Object.keys(entry.headers ?? {}).length > 0)
      throw refuse("headers are for a url; a command takes env", "headers");
    const args = [...first, ...(entry.args ?? [])];
    if (args.length === 0 && BARE_ADDRESS.test(command)) throw refuse(NO_SCHEME, "command");
    if (args.length === 0 && COMMAND_LINE.test(command) && !existsSync(resolve(entry.cwd ?? folder, command)))
      throw refuse(
        "its command is a whole line. Give the program and each argument apart, not in one pair of quotes",
        "command",
      );
    const values = checked({ ...entry.environment, ...entry.env }, "variable", /^[\w.-]+$/, /\0/);
    const cwd = anchored(entry.cwd ?? folder, folder);
    return { name, endpoint: { type: "stdio", command, args, cwd }, values, filter };
  }
  if (url === undefined || command !== undefined) throw refuse("it needs either a command or a url");
  const problem = checkUrl(url);
  if (problem !== undefined) throw refuse(problem, "url");
  if (Object.keys(entry.env ?? {}).length > 0)
    throw refuse("env is for a command; a url takes headers", "env");
  const values = checked({ ...entry.headers }, "header", /^[\w!#$%&'*+.^`|~-]+$/, /[^\t -~]/);
  return { name, endpoint: { type: type === "sse" ? "sse" : "http", url }, values, filter };
}

const PLACES = ["command", "cwd", "url", "serverUrl", "httpUrl"];
/** What JSON makes of `C:\tools`, `.\bin` or `%APPDATA%\npm`, and of any path with `\b` or `\f`. */
const SPOILT_PATH = /(^|[\s="';])([a-z]:|\.\.?|~|%\w+%|\$\{[\w:]+\})[\n\r\t]\S|[\b\f]/i;

/** Refuses a control character that cannot be meant, and gives a warning for each that may be. */
function strayEscapes(name: string, entry: unknown, locate?: Locate): string[] {
  const within = (value: unknown, path: string[]): [string[], unknown][] =>
    typeof value === "object" && value !== null
      ? Object.entries(value).flatMap(([key, inner]) => within(inner, [...path, key]))
      : [[path, value]];
  return within(entry, []).flatMap(([path, value]) => {
    const [field = "", item = "0"] = path;
    if (typeof value !== "string" || !KEYS.includes(field)) return [];
    const stray = strayEscape(value);
    if (stray === undefined) return [];
    const problem = `${path.join(".")} ${stray}`;
    if ((PLACES.includes(field) && item === "0") || SPOILT_PATH.test(value))
      throw notAdded(name, problem, located(locate, path));
    return [`In ${name}${located(locate, path)}, ${problem}, unless that is meant.`];
  });
}

/** Other programs allow any name. */
const tidied = (name: string) =>
  ServerName.safeParse(name).success
    ? name
    : (name.match(/[A-Za-z0-9]+/g)?.join("-") ?? name).slice(-32).replace(/^-/, "");

/**
 * The servers of a `{"mcpServers": {...}}` document, the names of those that it has switched off, the keys that
 * only other programs use, and warnings about values.
 */
export function definitionsIn(json: unknown, folder: string, locate?: Locate) {
  const top = isRecord(json) ? json : {};
  const list = LISTS.filter((key) => (top[key] ?? null) !== null).slice(0, 1);
  const servers = list[0] === undefined ? top : top[list[0]];
  const entries = Object.entries(isRecord(servers) ? servers : {});
  // A list of servers holds only objects, which tells it from one server that is called `server`.
  const isList = (value: unknown) => isRecord(value) && Object.values(value).every(isRecord);
  const lists = servers === top ? Object.keys(top).filter((key) => isList(top[key])) : [];
  const typo = misspeltKey(lists, LISTS);
  if (typo || entries.length === 0 || (servers === top && !isList(top))) {
    throw new ToolHostError(
      "InvalidInput",
      typo
        ? `That JSON${located(locate, [typo.key])} names no server: ${typo.problem}`
        : `That JSON${located(locate, list)} names no server. It should look like {"mcpServers": {"NAME": {"command": "...", "args": []}}}.`,
    );
  }
  const isOff = (entry: unknown) => isRecord(entry) && (entry.disabled === true || entry.enabled === false);
  const on = entries.filter(([, entry]) => !isOff(entry));
  const inside = (name: string): Locate | undefined => locate && ((path) => locate([...list, name, ...path]));
  return {
    warnings: on.flatMap(([name, entry]) => strayEscapes(tidied(name), entry, inside(name))),
    definitions: on.map(([name, entry]) => toDefinition(tidied(name), entry, folder, inside(name))),
    off: entries.filter(([, entry]) => isOff(entry)).map(([name]) => name),
    unused: on.flatMap(([name, entry]) =>
      Object.keys(entry ?? {}).flatMap((key) => (KEYS.includes(key) ? [] : [`${name}.${key}`])),
    ),
  };
}

const REFERENCE = /\$\{(?:env:)?([^}]+?)(?::-([^}]*))?\}/g;

/** Fills in `${NAME}`, `${env:NAME}` and `${NAME:-default}`. */
export function filledIn(definition: Definition, variables: NodeJS.ProcessEnv): Definition {
  const { endpoint: given, values } = definition;
  const filled: Record<string, string> = {};
  const fill = (text: string) =>
    text.replace(REFERENCE, (_, variable: string, fallback: string | undefined) => {
      const value = variables[variable] === "" ? (fallback ?? "") : (variables[variable] ?? fallback);
      if (value === undefined && variable.startsWith("input:"))
        throw new Error(`only VS Code can ask for \${${variable}}, so put the value in its place`);
      if (value === undefined) throw new Error(`it needs the variable ${variable}, which is not set`);
      return (filled[variable] = value);
    });
  const endpoint =
    given.type === "stdio"
      ? { ...given, command: fill(given.command), args: given.args.map(fill), cwd: fill(given.cwd) }
      : { ...given, url: fill(given.url) };
  const entries = Object.entries(values).map(([key, value]) => [key, fill(value)] as const);
  return { ...definition, filled, endpoint, values: Object.fromEntries(entries) };
}
