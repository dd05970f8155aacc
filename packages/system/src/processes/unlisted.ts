import { posixLine } from "@tool-host/core";
import type { Launch } from "./child.ts";
import { machineShell, shellInvocation, shellName } from "./shell.ts";

const VARIABLE = "TOOL_HOST_LINE";
/** Linux bounds a variable with its name as it bounds an argument, and the sandbox makes names longer. */
const MAX_LINE_BYTES = 128 * 1024 - 64;

/** The space keeps a line that starts with a dash from being an option. */
const EVALUATE = `tool_host_line=$${VARIABLE}; unset ${VARIABLE}; eval " $tool_host_line"`;

const QUOTED = /'[^']*'|"[^"$`\\]*"/g;
const PLAIN_WORDS = /^[\w./-]+(?: [^\n$`\\;&|<>()#'"]*)?$/;
const RUNS_IN_SHELL = /^(?:\.|source|eval|command|builtin|time|coproc|trap|noglob|nocorrect|repeat) /;

/** The shell then becomes that program, which leaves no shell to be listed and gives the program's own exit. */
const isOneProgram = (line: string) =>
  /^[\w./-]+(?: |$)/.test(line) && PLAIN_WORDS.test(line.replace(QUOTED, "_")) && !RUNS_IN_SHELL.test(line);

const LITERAL = /\\[^]|'[^']*'|"(?:[^"`$\\]|\\[^]|\$(?![({]))*"/g;
const LAST_COMMAND =
  /(?<=^|&&|\|\||[;\n]) *(?:\w+=[^\s;&|<>(){}[\]]* +)*([\w./][\w./-]*)((?: [^\n;&|<>(){}[\]]*)?)$/;
const KEYWORD = /^(?:fi|done|esac|time|coproc)$/;
const MAY_BECOME = "tool_host_may_become";
/** Not a builtin or a function, and no trap waits for its end. */
const DEFINE_MAY_BECOME = `${MAY_BECOME}() { [[ $(type -t "$1"; trap -p EXIT ERR HUP INT TERM) == file ]]; }`;

/**
 * Bash becomes the last program of its argument, so that a signal which ends that program is known for what it is.
 * In `eval` it has to be told to. Undefined unless the line surely ends in a simple command.
 */
function becomingLast(line: string): string | undefined {
  const bare = line.replace(LITERAL, ({ length }) => "~".repeat(length)).trimEnd();
  if (/['"`#\\]|<</.test(bare) || /\$'|\btrap\b|\bset -\w*x/.test(line)) return undefined;
  const found = LAST_COMMAND.exec(bare);
  if (!found) return undefined;
  const { index, 1: program = "", 2: words = "" } = found;
  const last = line.slice(index, bare.length);
  // These tell of the command before, which would now be the check.
  if (KEYWORD.test(program) || /\$\{?[?_]|PIPESTATUS/.test(last)) return undefined;
  const at = last.length - program.length - words.length;
  const become = `${last.slice(0, at)}exec ${last.slice(at)}`;
  return `${line.slice(0, index)} { ${MAY_BECOME} ${program} 2>/dev/null && ${become}; ${last}; }`;
}

const fits = (line: string) => Buffer.byteLength(line) <= MAX_LINE_BYTES;

/**
 * The same launch, with the caller's command in a variable. Among the arguments of a shell or of the sandbox, `pgrep -f`
 * and `pkill -f` would match it, and every user of the machine could read its secrets.
 */
export function unlisted(launch: Launch): Launch {
  const { typed, program, args, confinement } = launch;
  if (typed === "words" && confinement) {
    const line = `exec ${posixLine([program, ...args])}`;
    return unlisted({ ...launch, ...shellInvocation(machineShell(), line) });
  }
  const line = args.at(-1) ?? "";
  if (typed !== "line" || !fits(line)) return launch;
  const shell = shellName(program);
  if (!confinement && (shell === "bash" || shell === "zsh") && isOneProgram(line)) return launch;
  const becoming = shell === "bash" ? becomingLast(line) : undefined;
  const [script, run] =
    becoming && fits(becoming) ? [`${DEFINE_MAY_BECOME}; ${EVALUATE}`, becoming] : [EVALUATE, line];
  return {
    ...launch,
    args: [...args.slice(0, -1), script],
    env: { ...launch.env, [VARIABLE]: run },
  };
}
