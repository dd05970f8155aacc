import { visible } from "@tool-host/protocol";
import type { Argument, Command, Option } from "commander";
import { type Paths, type Suggestion, valuesOf } from "./values.ts";

/** What may stand at the cursor: whole words, or paths, which the shell lists better than we could. */
export type Suggested = Suggestion[] | Paths;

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

const visibleCommands = (command: Command) => command.createHelp().visibleCommands(command);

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

async function valuesFor(command: Command, declared: Argument | Option, typed: string): Promise<Suggested> {
  if (declared.argChoices) return declared.argChoices.map((value) => ({ value }));
  const placeholder = "flags" in declared ? /<(.*)>/.exec(declared.flags)?.[1] : declared.name();
  const label = "flags" in declared ? declared.long : placeholder;
  // Damaged state is for the command itself to report. A Tab must not write over the prompt.
  return valuesOf(command, label ?? "", placeholder ?? "", typed).catch(() => []);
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
    const below = visibleCommands(command).filter((each) => !isHelp || each.name() !== "help");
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
