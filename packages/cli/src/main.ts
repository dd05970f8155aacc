import { systemCode, toFailure } from "@tool-host/protocol";
import { type Command, CommanderError } from "commander";
import { createRoot } from "./declare.ts";
import { keepHeapHeadroom } from "./heap.ts";
import { notice, report, showFailure } from "./terminal/output.ts";

const [FAILED, WRONG_USAGE] = [1, 2];

/** Scripts run these over and over, so they do without the code of the other commands. */
async function loadProgram(first = ""): Promise<Command> {
  if (first === "--version") return createRoot();
  if (first !== "exec") return (await import("./program.ts")).createProgram();
  const program = createRoot();
  (await import("./commands/exec.ts")).declareExec(program);
  return program;
}

/** Whether the command that runs was given `--json`. */
let json = false;

/** Reports an error as the conventions ask, and gives the exit status. */
function explain(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : WRONG_USAGE;
  const failure = toFailure(error);
  showFailure(failure);
  if (process.env.TOOL_HOST_LOG === "debug" && error instanceof Error)
    error.stack?.split("\n").forEach(notice);
  report({ json }, { ok: false, error: failure });
  return failure.code === "InvalidInput" ? WRONG_USAGE : FAILED;
}

// A reader that stops early, such as `head`, is no failure; and a host must not die with its terminal.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    if (systemCode(error) !== "EPIPE" && systemCode(error) !== "EIO") process.exitCode = FAILED;
  });
}

keepHeapHeadroom();

/** Node exits when nothing is left to wait for. A command that has not ended by then must not pass for a success. */
function stranded(): void {
  process.exitCode = explain(new Error("The command was left waiting for something that cannot happen."));
}

process.once("beforeExit", stranded);
loadProgram(process.argv[2])
  .then((program) =>
    program
      .hook("preAction", (_, action) => void (json = action.optsWithGlobals().json === true))
      .parseAsync(),
  )
  .catch((error: unknown) => (process.exitCode = explain(error)))
  .finally(() => process.off("beforeExit", stranded));
