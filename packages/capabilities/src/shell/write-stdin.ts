import { defineTool, MAX_WAIT_MS, withNotes } from "@tool-host/core";
import { ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import { terminalCard } from "./cards.ts";
import { terminalEffect, typingEffect } from "./effects.ts";
import { report, UNTIL_QUIET } from "./terminal.ts";
import { Terminals } from "./terminals.ts";

const CTRL_C = "\x03";
const NO_INTERRUPT = "This command has no PTY, so Ctrl-C was only a byte of input. To end it, use `kill`.";

const VERBS = { kill: "Kill", type: "Type into", close: "Close the input of", read: "Read from" };

export const writeStdin = defineTool({
  name: "WriteStdin",
  title: { en: "Running program", zh: "运行中的程序" },
  group: "exec",
  bulkArguments: ["input"],
  readOnly: false,
  handle: "sessionId",
  description:
    "Goes back to a command that Exec started: types into it, closes its stdin, kills it, or with only a sessionId " +
    "just reads. Answers as Exec does, with the output since the last read; for a full-screen program, its screen.",
  input: z.object({
    sessionId: z.string().describe("As Exec gave it."),
    input: z
      .string()
      .optional()
      .describe(
        "Text to type. End a line with \\n. On an interactive terminal \\u0003 is Ctrl-C and \\u001b is Escape.",
      ),
    yieldTimeMs: z
      .int()
      .min(0)
      .max(MAX_WAIT_MS)
      .optional()
      .describe(
        `How long to wait for the exit before answering. Default: until output comes and pauses, ${UNTIL_QUIET.ms} at most.`,
      ),
    closeStdin: z.boolean().optional().describe("End the command's input, after typing any."),
    kill: z.boolean().optional().describe("End the command and all that it started."),
  }),
  plan({ sessionId, input, yieldTimeMs, closeStdin, kill }, lease) {
    if (input && kill)
      throw new ToolHostError(
        "InvalidInput",
        "A killed command would not read the input. Give input or kill.",
      );
    const terminal = lease.use(Terminals).get(sessionId);
    const { id, command } = terminal;
    const confined = terminal.child.sandbox !== undefined;
    const use = kill ? "kill" : input ? "type" : closeStdin ? "close" : "read";
    return {
      // What is typed may be a password, so it is in neither the summary nor the effects.
      summary: `${VERBS[use]} ${command}`,
      card: terminalCard.of({ use, command, input }),
      effects: [
        input ? typingEffect.of({ terminal: id, command, confined }) : terminalEffect.of({ command }),
      ],
      // A look at a server or an idle terminal waits for nothing in particular.
      awaitsProcess: terminal.status === "running" && (!!input || !terminal.child.stdin),
      async run(context) {
        if (input) await terminal.type(input);
        if (closeStdin) terminal.closeInput();
        if (kill) await terminal.stop("killed");
        const wait = yieldTimeMs === undefined ? UNTIL_QUIET : { ms: yieldTimeMs };
        const answer = report(terminal, await terminal.read(wait, context));
        const unheeded = !terminal.onPty && terminal.status === "running" && input?.includes(CTRL_C) === true;
        return { ...answer, text: withNotes(answer.text, [unheeded && NO_INTERRUPT]) };
      },
    };
  },
});
