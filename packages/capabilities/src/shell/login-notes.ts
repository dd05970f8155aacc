// Commands get no functions or aliases of the login shell, since rules judge a line as it is typed, and only some of
// its variables, since others are secrets. These notes say so where it matters, and what to type in their place.
import { type LeaseContext, withNotes } from "@tool-host/core";
import type { Output } from "@tool-host/protocol";
import { commandEnvironment, type LoginShell, loginShell, shellName } from "@tool-host/system";

/** An expression must not be run over all that a command can print. */
const EXAMINED_CHARS = 30_000;
const MAX_NAMED = 5;

const NOT_FOUND = /(?<=: )([\w.+-]+): (?:command )?not found$|command not found: ([\w.+-]+)$/gm;
/** With this status, any name that a complaint is about will do, since the shell may speak another language. */
const NOT_FOUND_STATUS = 127;
const COMPLAINED_OF = /(?<=: |：)([\w.+-]+)(?= ?: |：)/g;
const ACTIVATES = /\b(conda|mamba|micromamba) +(?:de)?activate\b/;
const NOT_INITIALIZED = /\b(?:conda|mamba) (?:shell )?init\b|Shell not initialized/;
const REFERENCE = /(?<=\$\{?)[A-Za-z_]\w*/g;
const VARIABLE_NAME = /\b[A-Z][A-Z\d]*_[A-Z\d_]+\b|\b\w+(?=: (?:unbound variable|parameter not set))/g;
/** Every shell sets these for itself. */
const OF_THE_SHELL = /^(?:_|PWD|OLDPWD|SHLVL|PS\d|HOSTNAME)$/;

/** What sets up a well-known function, and reads no start-up file. */
function setupOf(name: string, { variables }: LoginShell): string | undefined {
  const program = (variable: string) => (variables[variable] ? `"$${variable}"` : name);
  if (name === "conda") return `eval "$(${program("CONDA_EXE")} shell.bash hook)"`;
  if (name === "mamba" || name === "micromamba")
    return `eval "$(${program("MAMBA_EXE")} shell hook -s bash)"`;
  return name === "nvm" && variables.NVM_DIR ? '. "$NVM_DIR/nvm.sh"' : undefined;
}

/**
 * Runs its last argument with the login shell's functions and aliases. Only their definitions leave that shell, since
 * `bash -lic` itself would give the command every secret that the start-up files export. With `set -u`, a function
 * stops at a variable that it now lacks, where it might have run `rm -r $BUILD/*`.
 */
function withDefinitions({ variables }: LoginShell): string {
  const [flags, aliases] =
    shellName(variables.SHELL ?? "") === "zsh"
      ? ["-f", "alias -L"]
      : ["--norc -O extglob -O expand_aliases", "alias"];
  const definitions = `"$SHELL" -lic "echo; echo @@; typeset -f; ${aliases}" 2>/dev/null | sed "1,/^@@/d"`;
  return `"$SHELL" ${flags} -c 'unalias -a; eval "$(${definitions})"; set -u; eval "$1"' sh`;
}

/** The function or alias that `command` missed. */
function missedName(command: string, output: string, status: unknown, { defined }: LoginShell) {
  const uninitialized = NOT_INITIALIZED.test(output) ? ACTIVATES.exec(command)?.[1] : undefined;
  const complaints = [NOT_FOUND, ...(status === NOT_FOUND_STATUS ? [COMPLAINED_OF] : [])];
  const named = complaints.flatMap((each) => [...output.matchAll(each)].map((hit) => hit[1] ?? hit[2] ?? ""));
  return uninitialized ?? named.find((each) => defined.has(each));
}

/** Undefined if `command` has tried that way already. */
function functionNote(name: string, command: string, login: LoginShell): string | undefined {
  const setup = setupOf(name, login);
  const way = setup ?? withDefinitions(login);
  if (command.includes(way)) return undefined;
  if (setup)
    return `${name} is a shell function, and each call has a new shell. Begin each command that needs it with: ${way} &&`;
  return (
    `${name} is a function or alias of the owner's login shell, which commands do not get. ` +
    `Run the program that it stands for, or use exactly this line, which keeps the owner's secrets from it: ${way} '${name} …'`
  );
}

async function variableNote(command: string, failure: string, login: LoginShell, lease: LeaseContext) {
  const named = new Set([...(command.match(REFERENCE) ?? []), ...(failure.match(VARIABLE_NAME) ?? [])]);
  const owners = [...named].filter(
    (name) =>
      Object.hasOwn(login.variables, name) && !OF_THE_SHELL.test(name) && !command.includes(`${name}=`),
  );
  if (owners.length === 0) return undefined;
  const given = await commandEnvironment(lease.config);
  const withheld = owners.filter((name) => !Object.hasOwn(given, name)).slice(0, MAX_NAMED);
  if (withheld.length === 0) return undefined;
  return (
    `Commands do not get ${withheld.join(", ")} from the owner's login shell. ` +
    "The owner can add a name to the setting env.pass, with `tool-host config set`."
  );
}

/** The `answer` to `command`, and how to get what it missed of the login shell. */
export async function withLoginNotes(
  answer: Output,
  command: string,
  lease: LeaseContext,
  confined: boolean,
) {
  if (process.platform === "win32") return answer;
  const { output: printed, exitCode } = answer.data;
  const [output, login] = [String(printed).slice(0, EXAMINED_CHARS), await loginShell()];
  const name = missedName(command, output, exitCode, login);
  const notes = [
    name && functionNote(name, command, login),
    name &&
      confined &&
      `The sandbox hides the owner's home folder. If ${name} comes from there, pass unsandboxed.`,
    await variableNote(command, exitCode ? output : "", login, lease),
  ];
  return {
    ...answer,
    text: withNotes(
      answer.text,
      notes.filter((note) => typeof note === "string"),
    ),
  };
}
