import type { Launch } from "./child.ts";
import { posixLine } from "./quote.ts";
import { machineShell, shellInvocation, shellName } from "./shell.ts";

const VARIABLE = "TOOL_HOST_LINE";
/** Linux bounds a variable with its name as it bounds an argument, and the sandbox makes names longer. */
const MAX_LINE_BYTES = 128 * 1024 - 64;

/** The space keeps a line that starts with a dash from being an option. */
const EVALUATE = `tool_host_line=$${VARIABLE}; unset ${VARIABLE}; eval " $tool_host_line"`;

const QUOTED = /'[^']*'|"[^"$`\\]*"/g;
const PLAIN_WORDS = /^[\w./-]+(?: [^\n$`\\;&|<>()#'"]*)?$/;
const RUNS_IN_SHELL = /^(?:\.|source|eval|command|builtin|time|coproc|trap|noglob|nocorrect|repeat) /;

/** Bash then becomes that program, which leaves no shell to be listed and gives the program's own exit. */
const isOneProgram = (line: string) =>
  /^[\w./-]+(?: |$)/.test(line) && PLAIN_WORDS.test(line.replace(QUOTED, "_")) && !RUNS_IN_SHELL.test(line);

/**
 * The same launch, with the caller's command in a variable. Among the arguments of a shell or of the sandbox, `pgrep -f`
 * and `pkill -f` would match it, and every user of the machine could read its secrets. The shell runs `prelude` first.
 */
export function unlisted(launch: Launch, prelude = ":"): Launch {
  const { typed, program, args, confinement } = launch;
  if (typed === "words" && confinement) {
    const line = `exec ${posixLine([program, ...args])}`;
    return unlisted({ ...launch, ...shellInvocation(machineShell(), line) });
  }
  const line = args.at(-1) ?? "";
  if (typed !== "line" || Buffer.byteLength(line) > MAX_LINE_BYTES) return launch;
  if (!confinement && shellName(program) === "bash" && isOneProgram(line)) return launch;
  return {
    ...launch,
    args: [...args.slice(0, -1), `${prelude}; ${EVALUATE}`],
    env: { ...launch.env, [VARIABLE]: line },
  };
}
