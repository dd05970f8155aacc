import { toFailure } from "@tool-host/protocol";
import { type Command, Option } from "commander";
import { command, dataCommand, OWN_FAILURE } from "../declare.ts";
import { isList, type ManyFlags, withManyFlags } from "../many/flags.ts";
import type { CommandFlags } from "../streaming/program.ts";
import { report, showFailure } from "../terminal/output.ts";

type Flags = CommandFlags & ManyFlags & { rsh?: boolean };

const PLACE = ["<place>", "MACHINE, MACHINE/WORKSPACE or local"] as const;
const WORKSPACE_FLAG = ["--workspace <dir>", "the workspace of local (default: the current folder)"] as const;
const UNSANDBOXED_FLAG = ["--unsandboxed", "in sandbox mode, ask to run outside the sandbox"] as const;

async function stream(place: string, words: string[] | "shell", flags: Partial<Flags>): Promise<void> {
  const { StreamedCall } = await import("../streaming/streamed-call.ts");
  await new StreamedCall(place, words, flags).run(flags.timeout);
}

async function exec(place: string, rest: string[], flags: Flags, self: Command): Promise<void> {
  if (flags.rsh) self.error("error: --rsh comes straight after exec, and takes no other flag");
  const words = flags.all ? [place, ...rest] : rest;
  if (words.length === 0) self.error("error: missing required argument 'command'");
  // A place that was named beside --all would otherwise be run as a program, on every machine.
  if (flags.all && process.argv.at(-words.length - 1) !== "--")
    self.error("error: --all takes no place, and needs -- before the command");
  // A flag or a -- among the command's words was taken for one of ours, and the command would run without it.
  if (words.some((word, at) => word !== process.argv.at(at - words.length)))
    self.error("error: put -- before the command, and commas between several places");
  if (!flags.all && !isList(place)) {
    if (flags.detach) return (await import("../jobs.ts")).startJob(place, words, flags);
    if (!flags.json) return stream(place, words, flags);
  }
  if (flags.workspace !== undefined && (flags.all || !place.split(",").includes("local")))
    self.error("error: --workspace is only for the place local. Name a workspace as @TAG/WORKSPACE");
  try {
    await (await import("../many/exec.ts")).execOnMany(place, words, flags);
  } catch (error) {
    const failure = toFailure(error);
    showFailure(failure);
    report(flags, { ok: false, error: failure });
    process.exitCode = OWN_FAILURE;
  }
}

/** No word after `--rsh` is a flag of ours. */
export async function execAsRsh(words: readonly string[]): Promise<void> {
  try {
    const { place, line } = (await import("../streaming/rsh.ts")).rshCall(words);
    await stream(place, [line], {});
  } catch (error) {
    showFailure(toFailure(error));
    process.exitCode = OWN_FAILURE;
  }
}

export function declareExec(program: Command): void {
  withManyFlags(
    dataCommand(
      program,
      "exec",
      "Run a command, with its raw input, output and status",
      "workstation -- make -j8 test",
    ),
  )
    .argument("<place>", `${PLACE[1]}; or @TAG, or several with commas between`)
    .argument("[command...]", "after --: one shell line, or a program and its exact arguments")
    .option(...WORKSPACE_FLAG)
    .option(...UNSANDBOXED_FLAG)
    .option(
      "--rsh",
      "as the first flag: take the other arguments as ssh does, for rsync -e and GIT_SSH_COMMAND",
    )
    .addOption(
      new Option(
        "--detach",
        "start it as a job that outlives this command, and print the job's id",
      ).conflicts("timeout"),
    )
    .action(exec);
  command(program, "shell", "Open a login shell. Enter, then ~. leaves it at any time", "workstation")
    .argument(...PLACE)
    .option(...WORKSPACE_FLAG)
    .option(...UNSANDBOXED_FLAG)
    .action((place: string, flags: Flags) => stream(place, "shell", flags));
}
