import { type Command, forEachChild, parse, type Redirection, type SyntaxNode } from "unbash";
import type { Fact } from "../fact.ts";
import {
  literal,
  OBSTACLES,
  programName,
  type ReadLine,
  type SimpleCommand,
  UNKNOWN,
  unreadable,
  type Word,
} from "./simple-command.ts";

/** Linux passes no longer argument to a shell. */
const MAX_LINE = 128 * 1024;

const QUOTED = /\\.|'[^']*'|"(?:[^"\\$`]|\\.|\$(?="))*"/g;
/** What may stand outside quotes, wildcards included. */
const BARE = /^[\w@%+=:,./^~#!{}*?[\]\u0080-\uffff-]+$/;

/** Whether a word is literal is settled from its text, so that an expansion which the parser misses is no literal. */
function readWord({ text, value }: { text: string; value: string }): Word {
  const bare = text.replace(QUOTED, "_");
  const braces = bare.includes("{") && /,|\.\./.test(bare);
  if (!BARE.test(bare) || braces || /^~|=~|=.*:~/.test(bare)) return UNKNOWN;
  if (bare === "[" || !/[*?[]/.test(bare)) return literal(value);
  return { value: /^[\w./-]*/.exec(text)?.[0] ?? "", exact: false };
}

/** A wildcard after a fixed start, as in `src/*.ts`, gives only file names. A bare `*` may give `--force`. */
const mayBeOption = ({ value, exact }: Word) => !exact && (value === "" || value.startsWith("-"));

function opensNoFile(redirect: Redirection): boolean {
  if (redirect.type !== "Redirect") return false;
  const { descriptor, operator, target } = redirect;
  if (descriptor && (descriptor.type !== "FileDescriptor" || descriptor.end - descriptor.pos > 1))
    return false;
  return operator.endsWith("&") ? /^[0-2-]$/.test(target?.text ?? "") : target?.text === "/dev/null";
}

function obstacleOf({ prefix, args, redirects }: Command, words: Word[]): Fact | undefined {
  // With -v these built-ins take a variable, and run what its subscript holds.
  const namesVariable =
    ["printf", "test", "["].includes(words[0]?.value ?? "") &&
    words.some(({ value }) => value.startsWith("-v"));
  if (namesVariable || [...prefix, ...args].some(({ type }) => type === "Assignment"))
    return OBSTACLES.variable;
  if (!redirects.every(opensNoFile)) return OBSTACLES.redirection;
  return words.some(mayBeOption) ? OBSTACLES.expansion : undefined;
}

/** The parser steps over a stray `(` after a word, with no error. A line that it has misread is not vouched for. */
function skipsText({ name, args }: Command, source: string): boolean {
  return [name, ...args].some((word) => word && /^(?:[ \t]|\\\n)*\(/.test(source.slice(word.end)));
}

function readCommand(node: Command, text: string, source: string): SimpleCommand {
  const words = [...(node.name ? [node.name] : []), ...node.args].map((word) =>
    word.type === "Word" ? readWord(word) : UNKNOWN,
  );
  const obstacle = obstacleOf(node, words) ?? (skipsText(node, source) ? OBSTACLES.unparsed : undefined);
  return { text, words, obstacle };
}

/** A plain sh reads these otherwise: to dash, `a &>/dev/null b` is two commands. */
function needsBash(node: SyntaxNode): boolean {
  if (node.type === "Redirect") return node.operator.startsWith("&");
  return ["AnsiCQuoted", "TestCommand", "ArithmeticCommand"].includes(node.type);
}

/** Syntax that only joins or groups commands, and does nothing itself. */
const JOINS = new Set(["Command", "AndOr", "Pipeline", "Negation", "Subshell", "BraceGroup", "Redirected"]);
const HOLDS_COMMANDS = new Set(["Statement", "AndOr", "Pipeline"]);

function readBash(line: string, isBash: boolean): SimpleCommand[] {
  const found: SimpleCommand[] = [];
  const visit = (node: SyntaxNode, outerSource: string, isCommand: boolean): void => {
    const source = (node.type === "Script" ? node.source : undefined) ?? outerSource;
    const text = source.slice(node.pos, node.end);
    if (node.type === "Script" && node.errors?.length) found.push(unreadable(text, OBSTACLES.unparsed));
    else if (!isBash && needsBash(node)) found.push(unreadable(text, OBSTACLES.notSh));
    else if (node.type === "Command") found.push(readCommand(node, text, source));
    else if (node.type === "Redirected" && !node.redirects.every(opensNoFile))
      found.push({ text, words: [], obstacle: OBSTACLES.redirection });
    else if (isCommand && !JOINS.has(node.type))
      found.push({ text, words: [], obstacle: OBSTACLES.compound });

    const holdsCommands = HOLDS_COMMANDS.has(node.type) || node.type === "Redirected";
    const redirects: readonly SyntaxNode[] = node.type === "Redirected" ? node.redirects : [];
    forEachChild(node, (child) => visit(child, source, holdsCommands && !redirects.includes(child)));
  };
  visit(parse(line), line, false);
  return found;
}

/** For a syntax that has no parser here. What looks like a command in it is given too, for rules that restrict. */
function readPlainWords(line: string, shell: string): SimpleCommand[] {
  const wordsOf = (text: string) => (text.match(/\S+/g) ?? []).map(literal);
  const plain = ["pwsh", "powershell", "cmd"].includes(shell) ? /^[\w ./:=+\\-]*$/ : /^[\w ./:+-]*$/;
  if (plain.test(line)) return [{ text: line, words: wordsOf(line) }];
  const obstacle = {
    code: "foreign-syntax",
    en: `it is more than plain words for ${shell}`,
    zh: `这条命令含有对 ${shell} 有特殊含义的符号`,
  };
  const pieces = line.split(/[;&|(){}\r\n]/).filter((piece) => /\S/.test(piece) && piece !== line);
  return [
    unreadable(line, obstacle),
    ...(pieces.length > 0 ? pieces : [line]).map((piece) => ({
      text: piece.trim(),
      words: wordsOf(piece.replace(/["'`^]/g, "")),
      obstacle,
    })),
  ];
}

export const readLine: ReadLine = (line, shell) => {
  if (line.length > MAX_LINE) return [unreadable(line, OBSTACLES.long)];
  const name = programName(shell);
  if (!["bash", "sh", "dash", "ash"].includes(name)) return readPlainWords(line, name);
  try {
    return readBash(line, name === "bash");
  } catch {
    // Nesting can exhaust the stack.
    return [unreadable(line, OBSTACLES.unparsed)];
  }
};
