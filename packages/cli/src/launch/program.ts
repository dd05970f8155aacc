import { type ChildProcess, spawn, type StdioOptions } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { constants } from "node:os";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { text } from "node:stream/consumers";
import { onAbort, orUndefined, ToolHostError } from "@tool-host/protocol";
import { causeIn, findProgram } from "@tool-host/system";
import * as z from "zod";
import type { Launcher, RunClient, Setup } from "../clients/client.ts";
import type { SessionFolder } from "./session-folder.ts";

/** Ends a run that has hung. A busy machine may need a good part of it. */
const RUN_TIMEOUT_MS = 120_000;

const npmManifest = z.object({ bin: z.record(z.string(), z.string()) });

/** On Windows npm puts a batch file on the PATH, which no arguments survive. The package lies beside it. */
function findBehindBatchFile({ program, npmPackage }: Launcher): string | undefined {
  for (const folder of (process.env.PATH ?? "").split(delimiter).filter(isAbsolute)) {
    const root = join(folder, "node_modules", npmPackage);
    const bin = orUndefined(
      () => npmManifest.parse(JSON.parse(readFileSync(join(root, "package.json"), "utf8"))).bin[program],
    );
    if (bin !== undefined) return join(root, bin);
  }
  return undefined;
}

export function findClient(launcher: Launcher): string {
  const { title, program, npmPackage } = launcher;
  const found =
    findProgram(program, process.cwd(), { PATH: process.env.PATH ?? "" }) ??
    (process.platform === "win32" ? findBehindBatchFile(launcher) : undefined);
  if (found !== undefined) return found;
  throw new ToolHostError(
    "FileNotFound",
    `${title} was not found: there is no ${program} on the PATH. Install it, as with npm install -g ${npmPackage}.`,
  );
}

/** An installed client, as it runs in or under one session's folder. */
export class ClientProgram {
  constructor(
    private readonly path: string,
    private readonly session: SessionFolder,
    private readonly interrupted: AbortSignal,
  ) {}

  private start(
    args: string[],
    cwd: string,
    variables: Setup["env"],
    stdio: StdioOptions,
    detached = false,
  ): ChildProcess {
    // Otherwise git, and so the client, could take a repository above the folder for the project.
    const env = {
      ...process.env,
      ...variables,
      PWD: cwd,
      GIT_CEILING_DIRECTORIES: dirname(cwd),
      GIT_DIR: undefined,
      GIT_WORK_TREE: undefined,
    };
    const needsNode = process.platform === "win32" && this.path.endsWith(".js");
    return spawn(needsNode ? process.execPath : this.path, needsNode ? [this.path, ...args] : args, {
      cwd,
      env,
      stdio,
      detached,
    });
  }

  /** Each run has a process group of its own, so that what it started ends with it. */
  runner(folder: string, variables: Setup["env"] = {}): RunClient {
    return async (args, { env, input, signal } = {}) => {
      const grouped = process.platform !== "win32";
      const child = this.start(args, folder, { ...variables, ...env }, "pipe", grouped);
      await once(child, "spawn");
      child.stdin?.on("error", () => undefined).end(input);
      const target = Number(child.pid) * (grouped ? -1 : 1);
      const end = () => void orUndefined(() => process.kill(target, "SIGKILL"));
      const timeout = AbortSignal.timeout(RUN_TIMEOUT_MS);
      const stops = [this.interrupted, timeout, signal ?? timeout].map((each) => onAbort(each, end));
      stops.push(this.session.endsWithLaunch(target));
      const output = Promise.all(
        [child.stdout, child.stderr].map(async (stream) => (stream ? text(stream) : "")),
      );
      await once(child, "exit");
      end();
      for (const stop of stops) stop();
      const [stdout = "", stderr = ""] = await output;
      this.interrupted.throwIfAborted();
      if (child.exitCode === 0 || signal?.aborted) return stdout;
      throw new Error(
        timeout.aborted ? "it did not answer" : causeIn(stderr || stdout) || "it failed without a word",
      );
    };
  }

  /** Gives the client the terminal, and resolves with its status as a shell would give it. */
  async attend(args: string[], variables: Setup["env"]): Promise<number> {
    this.interrupted.throwIfAborted();
    const child = this.start(args, this.session.path, variables, "inherit");
    for (const name of ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"] as const) {
      // A terminal sends these two to the client as well, and a second Ctrl-C means something else to it.
      const typed =
        (name === "SIGINT" || name === "SIGQUIT") &&
        [process.stdin, process.stderr].some(({ isTTY }) => isTTY);
      process.removeAllListeners(name).on(name, () => typed || child.kill(name));
    }
    await once(child, "spawn");
    const forget = this.session.endsWithLaunch(Number(child.pid));
    await once(child, "exit");
    forget();
    return child.signalCode ? 128 + constants.signals[child.signalCode] : Number(child.exitCode);
  }
}
