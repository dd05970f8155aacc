import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { LeaseContext } from "@tool-host/core";
import { type CheckResult, type DoctorRun, fault, fine, note } from "@tool-host/platform";
import { onAbort, randomId } from "@tool-host/protocol";
import { attributesLibrary } from "../disk/extended-attributes.ts";
import { commandEnvironment } from "../processes/environment.ts";
import { loginEnvironment } from "../processes/login-shell.ts";
import { Processes } from "../processes/processes.ts";
import { machineShell, shellInvocation, shellName } from "../processes/shell.ts";
import { ripgrep } from "../search/ripgrep.ts";

const REINSTALL = "Install tool-host again on this machine, with its optional dependencies.";
/** The login shell alone may take two tries of 5 s. */
const SHELL_SECONDS = 20;
const SHOWN_CHARACTERS = 300;

/** Runs `work` in a lease that is no lease and keeps nothing in the state. Its processes end with it or with `signal`. */
export async function withTrialLease<T>(
  { scratch, config }: DoctorRun,
  signal: AbortSignal,
  work: (lease: LeaseContext) => Promise<T>,
): Promise<T> {
  const lease = new LeaseContext({ workspace: scratch, leasesFolder: scratch, config });
  const forget = onAbort(signal, () => void lease.close().catch(() => undefined));
  try {
    return await work(lease);
  } finally {
    forget();
    await lease.close();
  }
}

/** Has the shell echo a word, as Exec would. Throws with what it said if it does not. */
function echo(doctor: DoctorRun, signal: AbortSignal, terminal: boolean): Promise<void> {
  return withTrialLease(doctor, signal, async (lease) => {
    const [word, shell, processes] = [randomId(4), machineShell(), lease.use(Processes)];
    const env = await commandEnvironment(doctor.config, { terminal });
    const launch = { ...shellInvocation(shell, `echo w${word}`), folder: lease.root, env };
    const child = await (terminal
      ? processes.startPty(launch, { columns: 80, rows: 24 })
      : processes.startPiped(launch, { stdin: false, merge: true }));
    const [said, { code }] = await Promise.all([text(child.stdout), child.exit]);
    if (code === 0 && said.includes(word)) return;
    const quoted = doctor.quote(said.trim(), Object.values(doctor.config.family("env.set.")));
    throw new Error(
      `${shell} ran no command: it ended with status ${code}. ${quoted.slice(0, SHOWN_CHARACTERS)}`,
    );
  });
}

async function shellRemark(): Promise<CheckResult> {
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

async function searchRemark(cwd: string, signal: AbortSignal): Promise<CheckResult> {
  const stdin = Readable.from(["hay\nneedle\n"]);
  const found = await text(ripgrep(["--", "ne+dle", "-"], { cwd, signal, stdin }));
  return found.trim() === "needle" ? fine("ripgrep searches.") : fault("ripgrep finds nothing.", REINSTALL);
}

/** Tries the programs and add-ons behind the built-in tools. */
export async function checkPrograms(doctor: DoctorRun): Promise<void> {
  const fix = "Check the shell, and the env.set settings in: tool-host config list";
  await Promise.all([
    doctor.check({ id: "shell", seconds: SHELL_SECONDS, fix }, (signal) =>
      echo(doctor, signal, false).then(shellRemark),
    ),
    doctor.check(
      {
        id: "pty",
        seconds: SHELL_SECONDS,
        fix: `If the shell works, the terminal add-on is at fault. ${REINSTALL}`,
      },
      (signal) => echo(doctor, signal, true).then(() => fine("A command runs on a terminal.")),
    ),
    doctor.check({ id: "ripgrep", fix: REINSTALL }, (signal) => searchRemark(doctor.scratch, signal)),
    doctor.check({ id: "attributes" }, () =>
      process.platform === "win32" || attributesLibrary()
        ? undefined
        : fault(
            "The add-on for extended attributes does not load, so edits and undo drop them, and ACLs too.",
            REINSTALL,
          ),
    ),
  ]);
}
