import { text } from "node:stream/consumers";
import type { CapabilityCheck } from "@tool-host/core";
import { type CheckResult, type DoctorRun, fine, note, REINSTALL } from "@tool-host/platform";
import { randomId } from "@tool-host/protocol";
import {
  commandEnvironment,
  loadSystemChecks,
  loginEnvironment,
  machineShell,
  Processes,
  shellInvocation,
  shellName,
} from "@tool-host/system";

/** The login shell alone may take two tries of 5 s. */
const SHELL_SECONDS = 20;
const SHOWN_CHARACTERS = 300;

/** Has the shell echo a word, as Exec would. Throws with what it said if it does not. */
async function echo(doctor: DoctorRun, signal: AbortSignal, terminal: boolean): Promise<void> {
  const { withTrialLease } = await loadSystemChecks();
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

async function shellResult(): Promise<CheckResult> {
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

export const checks: CapabilityCheck[] = [
  {
    id: "shell",
    before: "pty",
    seconds: SHELL_SECONDS,
    fix: "Check the shell, and the env.set settings in: tool-host config list",
    run: (doctor, signal) => echo(doctor, signal, false).then(shellResult),
  },
  {
    id: "pty",
    before: "ripgrep",
    seconds: SHELL_SECONDS,
    fix: `If the shell works, the terminal add-on is at fault. ${REINSTALL}`,
    run: (doctor, signal) => echo(doctor, signal, true).then(() => fine("A command runs on a terminal.")),
  },
];
