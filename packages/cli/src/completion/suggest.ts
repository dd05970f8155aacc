import { builtinTools } from "@tool-host/capabilities";
import { PLUGIN_GROUP } from "@tool-host/capabilities/plugins";
import { subjectOf } from "@tool-host/core";
import { EnrolledAgents, resolveHome } from "@tool-host/platform";
import { visible } from "@tool-host/protocol";
import type { Argument, Command, Option } from "commander";
import { CHECKABLE, MATCHES } from "../commands/policy.ts";
import { loadConfig, withAgent } from "../roles.ts";

export interface Suggestion {
  value: string;
  /** Always the program's own words. */
  about?: string;
  /** More of the word must follow, so the shell adds no space. */
  isPartial?: boolean;
}

type Paths = "files" | "folders";

/** A plain string is a suggestion with nothing more to it. */
type Values = (string | Suggestion)[];
type Source = (typed: string) => Values | Promise<Values>;

// The values that an argument or a flag may have. They come from this machine's state files alone.

const quietly = () => undefined;

async function pairedMachines() {
  const { AgentState } = await import("@tool-host/agent");
  return new AgentState(resolveHome(), quietly).machines.read().machines;
}

async function pairings() {
  const { HostState } = await import("@tool-host/host");
  return new HostState(resolveHome()).pairings.read().pairings;
}

const machines = async () => (await pairedMachines()).map(({ name }) => name);
const tags = async () => (await pairedMachines()).flatMap((machine) => machine.tags ?? []);
const agents = async () => (await pairings()).map(({ agent }) => agent.name);
const workspaces = async () =>
  (await pairings()).flatMap((pairing) => pairing.workspaces.map(({ id }) => id));

/** A machine with one workspace goes by its name alone, until a slash is typed. */
async function places(typed: string): Promise<string[]> {
  return (await pairedMachines()).flatMap(({ name, workspaces }) =>
    workspaces.length > 1 || typed.includes("/") ? workspaces.map((id) => `${name}/${id}`) : name,
  );
}

/** The last item of a list with commas, in which `@TAG` may stand too. */
const listOf = (items: (typed: string) => Promise<string[]>) => async (typed: string) => {
  const before = typed.slice(0, typed.lastIndexOf(",") + 1);
  const values = [...(await items(typed.slice(before.length))), ...(await tags()).map((tag) => `@${tag}`)];
  return values.filter((value) => !before.split(",").includes(value)).map((value) => before + value);
};

async function tools(): Promise<string[]> {
  const offered = await withAgent((agent) => agent.conversation().tools(), {
    oneCall: true,
    onNotice: quietly,
  });
  return offered.map(({ name }) => name);
}

/** What an owner's rule may name. */
function ruleSubjects(): string[] {
  const subjects = builtinTools.map(subjectOf);
  const groups = [...subjects.map(({ group }) => group), PLUGIN_GROUP];
  return [...subjects.map(({ name }) => name), ...groups.map((group) => `group:${group}`)];
}

const settings = async () => (await loadConfig()).list().map(({ key, about }) => ({ value: key, about }));

/**
 * By the placeholder that a command declares, so a new command that uses one completes with no change here.
 * `COMMAND LABEL`, for a command and those below it, goes first; a label is a placeholder or a flag.
 */
const SOURCES: Record<string, Source | Paths> = {
  dir: "folders",
  file: "files",
  local: "files",
  path: "files",
  paths: "files",
  agent: agents,
  machine: machines,
  machines: listOf(machines),
  "machine-or-job": machines,
  place: places,
  "place:path": async (typed) =>
    (await listOf(places)(typed)).map((value) => ({ value: `${value}:`, isPartial: true })),
  tag: tags,
  tags,
  tool: tools,
  "config key": settings,
  "exec place": listOf(places),
  "hub remove agent": () => new EnrolledAgents(resolveHome()).list().map(({ name }) => name),
  "jobs machine": listOf(machines),
  "revoke machine": async () => [...(await machines()), ...(await agents())],
  "policy --workspace": workspaces,
  "policy check tool": () => [...ruleSubjects(), ...CHECKABLE],
  "policy tool": ruleSubjects,
  "policy what": () => [...ruleSubjects(), ...MATCHES.keys()],
  "snapshot --workspace": workspaces,
  "undo --workspace": workspaces,
  "workspace remove id": workspaces,
};

/** `workspace remove` and `workspace`, for the first of these. */
function pathsOf(command: Command): string[] {
  if (!command.parent) return [];
  const above = pathsOf(command.parent);
  return [[...above.slice(0, 1), command.name()].join(" "), ...above];
}

async function valuesFor(command: Command, declared: Argument | Option, typed: string): Promise<Suggested> {
  if (declared.argChoices) return declared.argChoices.map((value) => ({ value }));
  const placeholder = ("flags" in declared ? /<(.*)>/.exec(declared.flags)?.[1] : declared.name()) ?? "";
  const label = "flags" in declared ? (declared.long ?? "") : placeholder;
  const keys = [...pathsOf(command).map((path) => `${path} ${label}`), placeholder];
  const source = SOURCES[keys.find((key) => Object.hasOwn(SOURCES, key)) ?? ""];
  if (typeof source !== "function") return source ?? [];
  try {
    return (await source(typed)).map((value) => (typeof value === "string" ? { value } : value));
  } catch {
    // Damaged state is for the command itself to report. A Tab must not write over the prompt.
    return [];
  }
}

/** What may stand at the cursor: whole words, or paths, which the shell lists better than we could. */
type Suggested = Suggestion[] | Paths;

interface Position {
  command: Command;
  /** The words so far that are arguments of `command`. */
  operands: string[];
  /** The flag whose value comes next. */
  awaited?: Option;
  /** After `--`. */
  isLiteral: boolean;
  /** After `help`, which takes the name of one command. */
  isHelp: boolean;
}

/** A command also takes the flags of those above it. */
function optionOf(command: Command | null, flag: string): Option | undefined {
  if (!command) return undefined;
  return (
    command.options.find(({ long, short }) => [long, short].includes(flag)) ?? optionOf(command.parent, flag)
  );
}

function positionAfter(program: Command, words: string[]): Position {
  const at: Position = { command: program, operands: [], isLiteral: false, isHelp: false };
  for (const word of words) {
    if (at.awaited) at.awaited = undefined;
    else if (at.isLiteral) at.operands.push(word);
    else if (word === "--") at.isLiteral = true;
    else if (/^-./.test(word)) {
      const option = optionOf(at.command, word);
      at.awaited = option?.required ? option : undefined;
    } else {
      const mayDescend = at.operands.length === 0 && !at.isHelp && at.command.commands.length > 0;
      const below = mayDescend ? at.command.commands.find((each) => each.name() === word) : undefined;
      if (below) at.command = below;
      else if (mayDescend && word === "help") at.isHelp = true;
      else at.operands.push(word);
    }
  }
  return at;
}

async function candidatesAt({ command, operands, awaited, isLiteral, isHelp }: Position, typed: string) {
  if (awaited) return valuesFor(command, awaited, typed);
  if (!isLiteral && typed.startsWith("-")) {
    const [, flag, value = ""] = /^(--[^=]+)=(.*)$/s.exec(typed) ?? [];
    if (flag === undefined) {
      const options = command.createHelp().visibleOptions(command);
      return options.map(({ long = "", description }) => ({ value: long, about: description }));
    }
    const option = optionOf(command, flag);
    const values = option?.required ? await valuesFor(command, option, value) : [];
    return Array.isArray(values)
      ? values.map((each) => ({ ...each, value: `${flag}=${each.value}` }))
      : values;
  }
  if (command.commands.length > 0 && operands.length === 0) {
    const all = command.createHelp().visibleCommands(command);
    const below = all.filter((each) => !isHelp || each.name() !== "help");
    return below.map((each) => ({ value: each.name(), about: each.description() }));
  }
  const declared = command.registeredArguments;
  const argument = declared[operands.length] ?? declared.find(({ variadic }) => variadic);
  return argument && !isLiteral ? valuesFor(command, argument, typed) : [];
}

/** What may complete `current`, after `words`, which do not include the program's name. */
export async function suggest(program: Command, words: string[], current: string): Promise<Suggested> {
  const candidates: Suggested = await candidatesAt(positionAfter(program, words), current);
  if (!Array.isArray(candidates)) return candidates;
  // A hand-edited state file could hold a name that would break a line of the answer, or steer the terminal.
  const fitting = candidates.filter(({ value }) => value.startsWith(current) && visible(value) === value);
  return [...new Map(fitting.map((each) => [each.value, each])).values()];
}
