import { systemCode, toFailure } from "@tool-host/protocol";
import { type Command, CommanderError } from "commander";
import { createRoot } from "./declare.ts";
import { type JsonFlag, notice, report, showFailure } from "./terminal/output.ts";

const [FAILED, WRONG_USAGE] = [1, 2];

async function loadProgram(first = ""): Promise<Command> {
  return first === "--version" ? createRoot() : (await import("./program.ts")).createProgram();
}

/** Reports an error as the conventions ask, and sets the exit status. */
export function explain(error: unknown, flags: JsonFlag = {}): void {
  if (error instanceof CommanderError)
    return void (process.exitCode = error.exitCode === 0 ? 0 : WRONG_USAGE);
  const failure = toFailure(error);
  showFailure(failure);
  if (process.env.TOOL_HOST_LOG === "debug" && error instanceof Error)
    error.stack?.split("\n").forEach(notice);
  report(flags, { ok: false, error: failure });
  process.exitCode = failure.code === "InvalidInput" ? WRONG_USAGE : FAILED;
}

/** A reader that stops early, such as `head`, is no failure; and a host must not die with its terminal. */
export function outliveReaders(): void {
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error) => {
      if (systemCode(error) !== "EPIPE" && systemCode(error) !== "EIO") process.exitCode = FAILED;
    });
  }
}

/** Runs the command in `process.argv`, and sets the exit status. */
export async function runCommand(): Promise<void> {
  const flags = { json: false };
  // Node exits when nothing is left to wait for. A command that has not ended by then must not pass for a success.
  const stranded = () =>
    explain(new Error("The command was left waiting for something that cannot happen."), flags);
  outliveReaders();
  process.once("beforeExit", stranded);
  try {
    if (process.argv[2] === "exec" && process.argv[3] === "--rsh" && process.argv[4] !== "--help")
      return await (await import("./commands/exec.ts")).execAsRsh(process.argv.slice(4));
    const program = await loadProgram(process.argv[2]);
    await program
      .hook("preAction", (_, action) => void (flags.json = action.optsWithGlobals().json === true))
      .parseAsync();
  } catch (error) {
    explain(error, flags);
  } finally {
    process.off("beforeExit", stranded);
  }
}
