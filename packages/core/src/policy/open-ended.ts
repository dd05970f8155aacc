import { programName } from "./simple-command.ts";
import { isSetting, names, SHELLS, TAKE_A_FILE, TAKE_A_LINE, WRAPPERS } from "./wrappers.ts";

type Words = readonly string[];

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
const operandIn = (args: Words) =>
  args.findIndex((word, at) => !isSetting(word) && !/^\+/.test(word) && !mayTakeValue(args[at - 1]));

/** For the words after a wrapper: no program is surely named yet, or one of those that may be meant is open. */
function launchesAnything(args: Words): boolean {
  const last = operandIn(args);
  return last < 0 || args.some((word, at) => at <= last && !isSetting(word) && runsAnything(args.slice(at)));
}

function interpretsAnything(name: string, args: Words): boolean {
  const [first, ...rest] = args;
  if (name.startsWith("py") && (first === "-u" || first === "-B")) return interpretsAnything(name, rest);
  if (name.startsWith("py") && first === "-m")
    return /^(timeit|pdb|runpy|trace|c?profile|code)$/i.test(rest[0] ?? "") || runsAnything(rest);
  if (name === "java" && first === "-jar") return rest.length === 0;
  // These make the shell run its input or a word that is not a script.
  if (SHELLS.has(name) && /^-[a-z]*[cs]/.test(first ?? "")) return true;
  return operandIn(args) < 0;
}

function leavesSubcommandOpen(
  name: string,
  args: Words,
  { program = "", script = "", open = "" }: Subcommands,
): boolean {
  const words = args.filter((word) => !GROUPS.has(word));
  const last = operandIn(words);
  if (last < 0) return true;
  return words.slice(0, last + 1).some((word, at) => {
    const rest = words.slice(at + 1);
    if (names(program).has(word)) return launchesAnything(rest);
    // npm has a script called env, and the others run a program where they find no script.
    const runsBare = (command: Words) => !/^(start|watch)$/.test(command[0] ?? "") && runsAnything(command);
    if (names(script).has(word)) return operandIn(rest) < 0 || runsBare(rest.slice(operandIn(rest)));
    return names(open).has(word) || (/^(pnpm|yarn)$/.test(name) && at === last && runsBare(words.slice(at)));
  });
}

/** Whether whoever chooses the words after these can run any program. Where the words leave doubt, they can. */
export function runsAnything([program, ...args]: Words): boolean {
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
