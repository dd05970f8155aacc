import { inLatin, looksOf } from "../paths/look-alike.ts";
import { runsAnything } from "./open-ended.ts";
import type { Rule } from "./rules.ts";
import { programName, type SimpleCommand, type Word } from "./simple-command.ts";

const PLAIN_WORD = /^(?!~)[\p{L}\p{N}_@%+=:,./^~-]+$/u;
const KEYWORD = /^(if|then|elif|else|fi|for|select|while|until|do|done|case|esac|in|function|coproc|time)$/;

export const prefixWords = (prefix: string) => prefix.trim().split(/ +/);

/** Why `prefix` cannot be that of a command rule, if that is so. */
export function prefixProblem(prefix: string): string | undefined {
  const words = prefixWords(prefix);
  const odd = words.find(
    (word) => !PLAIN_WORD.test(process.platform === "win32" ? word.replaceAll("\\", "/") : word),
  );
  if (odd !== undefined)
    return `A command prefix is plain words, and "${odd}" is not one. Give the first words of one command, such as "git status".`;
  const [program = ""] = words;
  return KEYWORD.test(program) || /^(-|\w+\+?=)|\/$/.test(program)
    ? `${program} is not a program, so the rule could never match. Begin with the program's name.`
    : undefined;
}

/** What the owner should know about a rule that allows more than it seems to. */
export function ruleWarning(rule: Rule): string | undefined {
  const { kind, match, decision } = rule;
  return kind === "command" && !rule.exact && decision === "allow" && runsAnything(prefixWords(match))
    ? `${match} runs whatever it is given, so this rule allows everything. Consider a longer prefix.`
    : undefined;
}

/** The test for a rule that allows: the very words, spelled the same. */
export function beginsWith({ words }: SimpleCommand, prefix: string): boolean {
  return prefixWords(prefix).every((wanted, index) => words[index]?.exact && words[index].value === wanted);
}

const mayBe = ({ value, exact }: Word, wanted: string) =>
  exact ? value === wanted : wanted.startsWith(value);

/** Whether `args` may give the short options of `wanted`, such as `-rf`, in another order or apart. */
function mayRegroup(args: readonly Word[], wanted: string): boolean {
  const letters = args.flatMap(({ value }) => (/^-[a-z]+$/i.test(value) ? Array.from(value) : []));
  return /^-[a-z]{1,3}$/i.test(wanted) && Array.from(wanted).every((letter) => letters.includes(letter));
}

/**
 * The test for a rule that restricts: the words by how they look, the program by any path, and "maybe" where the words
 * leave it open.
 */
export function resembles(words: readonly Word[], prefix: string): "yes" | "maybe" | "no" {
  const [program, ...args] = words.map((word) => ({ ...word, value: inLatin(looksOf(word.value)) }));
  if (!program) return "no";
  if (!program.exact) return "maybe";
  const [name = "", ...wanted] = prefixWords(inLatin(looksOf(prefix)) || prefix);
  if (programName(program.value) !== programName(name)) return "no";
  const parting = wanted.findIndex((word, index) => !args[index]?.exact || args[index].value !== word);
  if (parting < 0) return "yes";
  const [rest, missing] = [args.slice(parting), wanted.slice(parting)];
  // Options can come between the words, as in `git -C app push`, and can be moved, as in `rm x -rf`.
  const movable = [rest[0]?.value, missing[0]].some((word) => word?.startsWith("-"));
  const open = movable || rest[0]?.exact === false;
  const mayBeThere = (word: string) => rest.some((arg) => mayBe(arg, word)) || mayRegroup(args, word);
  return open && missing.every(mayBeThere) ? "maybe" : "no";
}
