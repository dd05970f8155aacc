import { inLatin, looksOf } from "../paths/look-alike.ts";
import type { Rule } from "./rules.ts";
import { programName, type SimpleCommand, type Word } from "./simple-command.ts";
import { isSetting, names, SHELLS, TAKE_A_FILE, TAKE_A_LINE, WRAPPERS } from "./wrappers.ts";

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

type Argv = readonly string[];

/** Whatever they have been given so far, more words can still be a command. */
const NEVER_SETTLED = names(
  "find xargs ssh awk gawk mawk cmd pwsh powershell wsl start osascript " +
    "tmux screen gdb lldb bwrap firejail systemd-run nix-shell",
);
const INTERPRETERS = /^(python|pypy|py|node|nodejs|tsx|ts-node|ruby|perl|php|lua|rscript|julia|java)[\d.]*$/;
/** They run the program that follows, like the wrappers, and may fetch it first. */
const LAUNCHERS = names("npx pnpx bunx uvx xvfb-run valgrind dotenv cross-env srun mpirun");

/** What follows a subcommand: a `program` and its arguments, the name of a `script`, or what may always be a command. */
type Subcommands = Partial<Record<"program" | "script" | "open", string>>;

const SUBCOMMANDS: [programs: RegExp, Subcommands][] = [
  [/^git$/, { open: "config rebase bisect submodule filter-branch difftool mergetool -c" }],
  [/^npm$/, { script: "run run-script", open: "exec x explore env" }],
  [/^(pnpm|yarn)$/, { script: "run", program: "dlx", open: "exec workspace workspaces" }],
  [/^(bun|deno)$/, { script: "run task", program: "x", open: "exec eval repl" }],
  [/^(uv|poetry|pipenv|pipx|pdm|hatch|rye|pixi|conda|mamba|micromamba)$/, { program: "run" }],
  [/^(bundle|rbenv|pyenv|asdf|mise|stack|cabal|opam|composer)$/, { program: "exec" }],
  [
    /^(docker|podman|nerdctl|docker-compose|kubectl|oc|flatpak|nix|rustup|direnv)$/,
    { open: "run exec create debug shell develop" },
  ],
  [/^go$/, { script: "run" }],
  [/^(cargo|pip3?)$/, {}],
];
/** They only lead to another subcommand. */
const GROUPS = names("compose container tool");

/** Beyond this, the readings of a line full of wrappers are not worth telling apart. */
const MAX_TOLD_WORDS = 24;

const mayTakeValue = (word = "") => /^-[^=]*$/.test(word) && word !== "--";

/** Where the first word is that can only be an operand. A word after an option may be that option's value. */
const operandIn = (args: Argv) =>
  args.findIndex((word, at) => !isSetting(word) && !/^\+/.test(word) && !mayTakeValue(args[at - 1]));

/** For the words after a wrapper: no program is surely named yet, or one of those that may be meant is open. */
function launchesAnything(args: Argv): boolean {
  const last = operandIn(args);
  return last < 0 || args.some((word, at) => at <= last && !isSetting(word) && runsAnything(args.slice(at)));
}

function interpretsAnything(name: string, args: Argv): boolean {
  const [first, ...rest] = args;
  if (name.startsWith("py") && (first === "-u" || first === "-B")) return interpretsAnything(name, rest);
  if (name.startsWith("py") && first === "-m")
    return /^(timeit|pdb|runpy|trace|c?profile|code)$/i.test(rest[0] ?? "") || runsAnything(rest);
  if (name === "java" && first === "-jar") return rest.length === 0;
  // These make the shell run its input or a word that is not a script.
  if (SHELLS.has(name) && /^-[a-z]*[cs]/.test(first ?? "")) return true;
  return operandIn(args) < 0;
}

function leavesSubcommandOpen(name: string, args: Argv, subcommands: Subcommands): boolean {
  const { program = "", script = "", open = "" } = subcommands;
  const words = args.filter((word) => !GROUPS.has(word));
  const last = operandIn(words);
  if (last < 0) return true;
  return words.slice(0, last + 1).some((word, at) => {
    const rest = words.slice(at + 1);
    if (names(program).has(word)) return launchesAnything(rest);
    // npm has a script called env, and the others run a program where they find no script.
    const runsBare = (command: Argv) => !/^(start|watch)$/.test(command[0] ?? "") && runsAnything(command);
    if (names(script).has(word)) return operandIn(rest) < 0 || runsBare(rest.slice(operandIn(rest)));
    return names(open).has(word) || (/^(pnpm|yarn)$/.test(name) && at === last && runsBare(words.slice(at)));
  });
}

/** Whether whoever chooses the words after these can run any program. Where the words leave doubt, they can. */
function runsAnything([program, ...args]: Argv): boolean {
  if (program === undefined) return true;
  if (args[0] === "--version" || args[0] === "--help") return false;
  const name = programName(program);
  if (NEVER_SETTLED.has(name) || TAKE_A_LINE.has(name) || TAKE_A_FILE.has(name)) return true;
  if (SHELLS.has(name) || INTERPRETERS.test(name)) return interpretsAnything(name, args);
  const subcommands = SUBCOMMANDS.find(([programs]) => programs.test(name))?.[1];
  if (!subcommands && !WRAPPERS.has(name) && !LAUNCHERS.has(name)) return false;
  if (args.length > MAX_TOLD_WORDS) return true;
  return subcommands ? leavesSubcommandOpen(name, args, subcommands) : launchesAnything(args);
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
