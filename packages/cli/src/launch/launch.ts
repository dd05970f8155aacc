import { join } from "node:path";
import { loadMcp } from "@tool-host/agent";
import { posixLine } from "@tool-host/core";
import { messageOf, ToolHostError } from "@tool-host/protocol";
import type { Launcher } from "../clients/client.ts";
import { serverCommand } from "../clients/server-command.ts";
import { withAgent } from "../roles.ts";
import { interruption } from "../terminal/input.ts";
import { notice } from "../terminal/output.ts";
import { sortArguments } from "./arguments.ts";
import { ClientProgram, findClient } from "./program.ts";
import { SessionFolder, writeSetup } from "./session-folder.ts";
import { requireTrial } from "./trial.ts";

/** A client may replay this when it resumes the session by itself, with its own tools. */
const PREAMBLE =
  "You work on another machine, through the tools of the tool-host server alone. " +
  "If you have other file or shell tools, they act on the wrong machine: do not use them, and tell the user to resume this session with `tool-host launch`. " +
  "Any working directory, platform or git status that you are told of elsewhere is not the project's: ignore it.";

/** Whatever else goes wrong while a client is asked about itself means that it is not the client that we know. */
function notUnderstood({ title, npmPackage, testedVersion }: Launcher, error: unknown): ToolHostError {
  if (error instanceof ToolHostError) return error;
  return new ToolHostError(
    "ToolContractMismatch",
    `${title} was not started, since launch could not make sure that it gives up its own tools (${messageOf(error)}). If it runs by itself, its flags have changed: upgrade tool-host, or install ${npmPackage}@${testedVersion}.`,
  );
}

/** Runs a client so that it works on `place` alone, and gives its exit status. */
export async function launch(
  client: string,
  launcher: Launcher,
  place: string,
  typed: string[],
): Promise<number> {
  const [given, path, interrupted] = [sortArguments(launcher, typed), findClient(launcher), interruption()];
  const { briefPlace } = await loadMcp();
  const { label, text, root } = await withAgent(
    async (agent) => ({
      ...(await briefPlace(agent, place, interrupted)),
      root: join(agent.state.folder, "launch", launcher.program),
    }),
    { onlyOn: place },
  );
  const folder = await SessionFolder.open(
    join(root, label.replace(/[^\p{L}\p{N}_-]/gu, "+")),
    launcher.writes,
  );
  try {
    const program = new ClientProgram(path, folder, interrupted);
    if (process.stderr.isTTY) notice(`Checking that ${launcher.title} gives up its own tools.`);
    let setUp;
    try {
      setUp = await launcher.prepare(program.runner(folder.path), given.settings);
      await requireTrial(launcher, program, setUp, folder.path);
    } catch (error) {
      throw interrupted.aborted
        ? new ToolHostError("Cancelled", `Stopped before ${launcher.title} was started.`)
        : notUnderstood(launcher, error);
    }
    const server = await serverCommand(["--on", place, "--remote-only", "--launched-in", process.cwd()]);
    // Clients keep this from their servers, and a machine may be reached through ssh.
    const { SSH_AUTH_SOCK } = process.env;
    if (SSH_AUTH_SOCK) server.env = { ...server.env, SSH_AUTH_SOCK };
    const setup = setUp({ folder: folder.path, server, briefing: `${PREAMBLE}\n\n${text}` });
    writeSetup(folder.path, setup);
    if (process.stderr.isTTY)
      notice(
        `${launcher.title} works on ${label} alone. A question for you that it does not show waits in: tool-host approvals watch`,
      );
    const status = await program.attend(
      [...setup.args, ...(launcher.complete?.(given.rest) ?? given.rest)],
      setup.env,
    );
    // The client has just printed its own way to resume.
    if (process.stderr.isTTY) {
      const again = posixLine(["tool-host", "launch", client, "--on", place]);
      notice(
        `A plain ${launcher.program} would resume this session on this machine. To go on with it on ${label}, run:`,
      );
      notice(`  ${again} -- ${launcher.resume}`);
    }
    return status;
  } finally {
    folder.close();
  }
}
