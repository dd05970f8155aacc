// The settings that belong to no one capability. Host and agent share config.json, so each must know the other's.
import { isAbsolute } from "node:path";
import * as z from "zod";
import { expandHome } from "./home.ts";
import {
  defineSetting,
  defineSettingFamily,
  listFromText,
  numberFromText,
  secondsSetting,
  sizeSetting,
} from "./setting.ts";

const VARIABLE = /^[A-Za-z_][A-Za-z0-9_]*$/;
const DOMAIN = /^((\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*|\[[0-9a-f:]+\])(:[1-9]\d{0,4})?$/;
const PATH = /^(\/|~(\/|$))[^\0]*$/;
const EXCLUDED =
  "node_modules/ .pnpm-store/ .next/ .turbo/ .venv/ venv/ __pycache__/ .mypy_cache/ .pytest_cache/ .ruff_cache/ " +
  ".tox/ .gradle/ .cache/ /target/";

const words = (text: string) => text.split(/[\s,]+/).filter(Boolean);

const seconds = <Name extends string>(name: Name, about: string, initial: number, range = {}) =>
  secondsSetting({ name, about, initial, ...range });

const sandboxPaths = <Name extends string>(name: Name, verb: string) =>
  defineSetting({
    name,
    about: `More files and folders that commands in the sandbox may ${verb}`,
    schema: z.array(z.string().regex(PATH)),
    expected: "a list of paths that begin with / or ~, in double quotes if they hold a space or a comma",
    initial: [],
    fromText: listFromText(/[^\s,]+/),
  });

const hooks = <When extends string>(when: When) =>
  defineSettingFamily({
    name: `hook.${when}.` as const,
    about: `A shell line that runs ${when} each call that this agent makes, and may block it`,
    member: /^[\w-]+$/,
    schema: z.string().regex(/^[^\0]+$/),
    expected: "a shell line",
    fromText: (text) => text.trim(),
  });

export const SHARED_SETTINGS = [
  sizeSetting({
    name: "maxJobOutputBytes",
    about: "The most output that is kept of one job: its start and its end",
    initial: 32 * 1024 ** 2,
  }),
  sizeSetting({
    name: "auditMaxBytes",
    about: "The most that the audit log keeps; the oldest entries go first",
    initial: 2 * 1024 ** 3,
    least: 1024 ** 2,
    expected: "a size of at least 1MiB, such as 500MB or 2GiB",
  }),
  defineSetting({
    name: "snapshots",
    about: "Whether a change is refused when the snapshot for undoing it fails, goes ahead, or has none",
    schema: z.enum(["required", "optional", "off"]),
    expected: "required, optional or off",
    initial: "required",
    fromText: (text) => text.trim().toLowerCase(),
  }),
  sizeSetting({
    name: "snapshot.maxBytes",
    about: "The most that one snapshot holds; the largest files go first",
    initial: 4 * 1024 ** 3,
  }),
  defineSetting({
    name: "snapshot.exclude",
    about: "What snapshots leave out, in patterns as in .gitignore",
    schema: z.array(z.string().regex(/^[^!\0][^\0]*$/)),
    expected: "a list of patterns such as node_modules/ or /data/*.bin, none of which begins with !",
    initial: EXCLUDED.split(" "),
    fromText: listFromText(/(?:\{[^}]*\}|[^\s,])+/),
  }),
  seconds("visitIdleSeconds", "How long an agent must be idle for its visit to end", 1800, { least: 1 }),
  seconds(
    "approvalTimeoutSeconds",
    "How long an approval waits for an answer; unless it is set, an hour with a phone",
    300,
  ),
  seconds("heartbeatSeconds", "Time between pings; three silent ones mean that a link is dead", 15, {
    most: 120,
  }),
  seconds("leaseGraceSeconds", "How long a workspace is kept from other agents while a link is down", 60, {
    least: 0,
  }),
  seconds("reconnectSeconds", "How long an open call waits for a lost link before it fails", 120, {
    least: 0,
  }),
  seconds(
    "residentIdleSeconds",
    "How long a resident process keeps links open for the next command; 0 starts none",
    600,
    { least: 0 },
  ),
  seconds("mcpPendingSeconds", "When an open MCP call answers Pending", 45),
  defineSetting({
    name: "model",
    about: "The model of chat and run, as PROVIDER/MODEL",
    schema: z.string(),
    expected: "a model, such as ollama/qwen3",
    initial: "",
    fromText: (text) => text.trim(),
  }),
  defineSetting({
    name: "modelRetries",
    about: "How often a request to a model is made again after a rate limit or a passing fault",
    schema: z.int().min(0).max(100),
    expected: "a whole number from 0 to 100",
    initial: 8,
    fromText: numberFromText,
  }),
  seconds("modelTimeoutSeconds", "How long a model may be silent", 600),
  seconds("hookTimeoutSeconds", "How long a hook's command may take before it blocks the call", 60),
  seconds("mcpServerTimeoutSeconds", "How long a third-party MCP server may be silent", 120),
  seconds("apiIdleSeconds", "How long the HTTP API keeps a conversation that nobody uses", 3600, {
    most: 2_592_000,
  }),
  defineSetting({
    name: "apiRequestsPerMinute",
    about: "The most requests that the HTTP API takes in a minute, from all keys together",
    schema: z.int().positive(),
    expected: "a whole number above 0",
    initial: 6000,
    fromText: numberFromText,
  }),
  defineSetting({
    name: "skillFolders",
    about: "More folders that hold skills",
    schema: z.array(z.string().refine((path) => isAbsolute(expandHome(path)))),
    expected: "a list of full paths",
    initial: [],
    fromText: (text) => text.split(/\s*,\s*/).filter(Boolean),
  }),
  defineSetting({
    name: "env.pass",
    about: "More variables that commands get, from the login shell or else the host process",
    schema: z.array(z.string().regex(VARIABLE)),
    expected: "a list of names of environment variables",
    initial: [],
    fromText: words,
  }),
  defineSetting({
    name: "sandbox.domains",
    about: "The hosts that commands in the sandbox may reach",
    schema: z.array(z.string().regex(DOMAIN)),
    expected:
      "a list of host names with no scheme or path, such as example.org, *.example.org or localhost:8080",
    initial: [],
    fromText: (text) => words(text.toLowerCase()),
  }),
  sandboxPaths("sandbox.read", "read"),
  sandboxPaths("sandbox.write", "change"),
  defineSetting({
    name: "sandbox.gpu",
    about: "Whether commands in the sandbox get the GPU devices",
    schema: z.boolean(),
    expected: "true or false",
    initial: false,
    fromText: (text) => (/^(true|false)$/.test(text) ? text === "true" : text),
  }),
  defineSetting({
    name: "sandbox.bubblewrap",
    about: "The bwrap program, if it is not in the system's own folders",
    schema: z.union([z.literal(""), z.string().regex(PATH)]),
    expected: "a path that begins with / or ~",
    initial: "",
    fromText: (text) => text,
  }),
  defineSettingFamily({
    name: "env.set.",
    about: "A variable that every command gets",
    member: VARIABLE,
    schema: z.string().regex(/^[^\0]*$/),
    expected: "text, in quotes in the file, without a NUL character",
    fromText: (text) => text,
  }),
  hooks("before"),
  hooks("after"),
];
