import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { type Exam, fault, fine, note, type Remark } from "@tool-host/platform";
import { onAbort, randomId } from "@tool-host/protocol";
import { attributesLibrary } from "../files/disk/extended-attributes.ts";
import { ripgrep } from "../files/search/ripgrep.ts";
import { commandEnvironment, machineShell, Processes, shellInvocation } from "../processes/index.ts";
import { loginEnvironment } from "../processes/login-shell.ts";
import { shellName } from "../processes/shell.ts";
import { Scope } from "../scope.ts";

const REINSTALL = "Install tool-host again on this machine, with its optional dependencies.";
/** The login shell alone may take two tries of 5 s. */
const SHELL_SECONDS = 20;
const SHOWN_CHARACTERS = 300;

/** Runs `work` in a scope that is no lease and keeps nothing in the state. Its processes end with it or with `signal`. */
export async function withTrialScope<T>(
  { scratch, config }: Exam,
  signal: AbortSignal,
  work: (scope: Scope) => Promise<T>,
): Promise<T> {
  const scope = new Scope({ workspace: scratch, scopesFolder: scratch, config });
  const forget = onAbort(signal, () => void scope.close().catch(() => undefined));
  try {
    return await work(scope);
  } finally {
    forget();
    await scope.close();
  }
}

/** Has the shell echo a word, as Exec would. Throws with what it said if it does not. */
function echo(exam: Exam, signal: AbortSignal, terminal: boolean): Promise<void> {
  return withTrialScope(exam, signal, async (scope) => {
    const [word, shell, processes] = [randomId(4), machineShell(), scope.use(Processes)];
    const env = await commandEnvironment(exam.config, { terminal });
    const launch = { ...shellInvocation(shell, `echo w${word}`), folder: scope.root, env };
    const child = await (terminal
      ? processes.startPty(launch, { columns: 80, rows: 24 })
      : processes.startPiped(launch, { stdin: false, merge: true }));
    const [said, { code }] = await Promise.all([text(child.stdout), child.exit]);
    if (code === 0 && said.includes(word)) return;
    const quoted = exam.quote(said.trim(), Object.values(exam.config.family("env.set.")));
    throw new Error(
      `${shell} ran no command: it ended with status ${code}. ${quoted.slice(0, SHOWN_CHARACTERS)}`,
    );
  });
}

async function shellRemark(): Promise<Remark> {
  const shell = machineShell();
  if (process.platform === "win32") return fine(`${shell} runs commands.`);
  if (shellName(shell) !== "bash")
    return note(`${shell} runs commands, though models write them for bash.`, "Install the package bash.");
  // Every shell sets this, and what stands in for a shell that did not answer has none.
  const { PWD, SHELL = "" } = await loginEnvironment();
  if (PWD !== undefined) return fine(`${shell} runs commands, with the PATH of the login shell.`);
  return note(
    `The login shell ${SHELL} did not tell its variables, so commands get only the system's PATH.`,
    'See what fails or waits in its start-up files: "$SHELL" -l -i -c env',
  );
}

async function searchRemark(cwd: string, signal: AbortSignal): Promise<Remark> {
  const stdin = Readable.from(["hay\nneedle\n"]);
  const found = await text(ripgrep(["--", "ne+dle", "-"], { cwd, signal, stdin }));
  return found.trim() === "needle" ? fine("ripgrep searches.") : fault("ripgrep finds nothing.", REINSTALL);
}

/** Tries the programs and add-ons behind the built-in tools. */
export async function checkPrograms(exam: Exam): Promise<void> {
  const fix = "Check the shell, and the env.set settings in: tool-host config list";
  await Promise.all([
    exam.check({ id: "shell", seconds: SHELL_SECONDS, fix }, (signal) =>
      echo(exam, signal, false).then(shellRemark),
    ),
    exam.check(
      {
        id: "pty",
        seconds: SHELL_SECONDS,
        fix: `If the shell works, the terminal add-on is at fault. ${REINSTALL}`,
      },
      (signal) => echo(exam, signal, true).then(() => fine("A command runs on a terminal.")),
    ),
    exam.check({ id: "ripgrep", fix: REINSTALL }, (signal) => searchRemark(exam.scratch, signal)),
    exam.check({ id: "attributes" }, () =>
      process.platform === "win32" || attributesLibrary()
        ? undefined
        : fault(
            "The add-on for extended attributes does not load, so edits and undo drop them, and ACLs too.",
            REINSTALL,
          ),
    ),
  ]);
}
