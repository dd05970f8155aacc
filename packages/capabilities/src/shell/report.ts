import { withNotes } from "@tool-host/core";
import type { Output } from "@tool-host/protocol";
import { type Exit, leftHalfDone, signalMeantBy } from "@tool-host/system";
import type { Reading, Terminal } from "./terminal.ts";

function describeExit({ code, signal }: Exit): string {
  const meant = signalMeantBy(code);
  const cause = signal ?? (meant && `as after ${meant}`);
  return `Exit code ${code}${cause ? ` (${cause})` : ""}.`;
}

function verdict(
  { status, exit, lingering, leftRunning }: Reading,
  terminal: Terminal,
  oneCall: boolean,
): string {
  switch (status) {
    case "running":
      return `Still running. Call WriteStdin with sessionId ${terminal.id} to read more, type or kill it.`;
    case "timedOut":
      return `Timed out after ${terminal.timeoutMs ?? 0} ms and was ended. Raise timeoutMs, or use runInBackground.`;
    case "killed":
      return "Killed.";
    case "exited": {
      const ending = describeExit(exit ?? { code: 0 });
      if (!lingering && !leftRunning) return ending;
      const fate = oneCall
        ? "ends with this call"
        : `can be read or killed with sessionId ${terminal.id}, and ends when you disconnect`;
      return `${ending} What it left in the background ${fate}. To keep it running, use detach.`;
    }
  }
}

/** What Exec and WriteStdin both answer. With `oneCall` there is no terminal to come back to. */
export function report(terminal: Terminal, reading: Reading, oneCall = false): Output {
  const { exit, lingering: _, leftRunning, ...rest } = reading;
  const { output } = reading;
  const warning = terminal.survivors ? " Some of its processes could not be ended." : "";
  const lineBreak = output === "" || output.endsWith("\n") ? "" : "\n";
  const failed = reading.status === "timedOut" || (exit !== undefined && exit.code !== 0);
  const notes = terminal.sandbox?.take(failed || leftHalfDone(output) ? output : undefined);
  return {
    text: withNotes(`${output}${lineBreak}[${verdict(reading, terminal, oneCall)}${warning}]`, notes ?? []),
    data: {
      ...rest,
      ...(exit && { exitCode: exit.code }),
      ...(exit?.signal && { signal: exit.signal }),
      ...(leftRunning && { leftRunning }),
      ...(notes && { sandbox: { notes } }),
      ...(!oneCall && { sessionId: terminal.id }),
    },
  };
}
