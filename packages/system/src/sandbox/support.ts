import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import type { SandboxSupport } from "@tool-host/core";
import type { Config } from "@tool-host/platform";
import { visible } from "@tool-host/protocol";
import { type Invocation, machineShell, shellName } from "../processes/shell.ts";
import { SYSTEM_ONLY } from "../processes/system-programs.ts";
import {
  AS_ROOT,
  bubblewrapPath,
  isolation,
  nsenter,
  seccompFilter,
  SURROUNDINGS,
  systemProgram,
} from "./bubblewrap-line.ts";
import * as obstacles from "./obstacles.ts";
import type { SandboxProblem } from "./obstacles.ts";

export type { SandboxProblem };

export const SANDBOX_EXEC = "/usr/bin/sandbox-exec";
const TRIAL_MS = 5_000;
/** The owner may be installing what was missing. */
const RETRY_MS = 5_000;

/** Why a trial run failed, if it did. */
function failureOf({ program, args, env }: Invocation & { env: Record<string, string> }): string | undefined {
  const options = { env, cwd: "/", timeout: TRIAL_MS, encoding: "utf8" } as const;
  const { status, stderr, error } = spawnSync(program, args, options);
  if (status === 0) return undefined;
  return visible(error?.message ?? (stderr.trim().split("\n").at(-1) || `status ${status ?? "none"}`));
}

/** Takes each step that starts a command: makes namespaces, enters them, mounts there, and starts a sandbox inside. */
const TRIAL = `bubblewrap=$1 mount=$2; shift 2
exec {answer}< <(exec "$bubblewrap" ${AS_ROOT.join(" ")} --unshare-net ${SURROUNDINGS.join(" ")} /bin/sh -c 'echo $$; exec sleep 5')
trap 'kill $pid 2>&-' EXIT
read -r pid <&"$answer" &&
  "$@" -t "$pid" -U -n -m "$mount" --make-rshared / &&
  "$@" -t "$pid" -U -n -m "$bubblewrap" ${isolation().join(" ")} --dev-bind / / --proc /proc --dev /dev /bin/sh -c :`;

function bubblewrapProblem(bubblewrap: string | undefined): SandboxProblem | undefined {
  if (bubblewrap === undefined) return obstacles.notInstalled("bubblewrap", "bubblewrap");
  if (!existsSync(bubblewrap)) return obstacles.misplaced(bubblewrap);
  if (shellName(machineShell()) !== "bash") return obstacles.notInstalled("bash", "bash");
  if (!seccompFilter(process.arch)) return obstacles.otherProcessor(process.arch);
  const mount = systemProgram("mount");
  if (mount === undefined || systemProgram("nsenter") === undefined)
    return obstacles.notInstalled(mount === undefined ? "mount" : "nsenter", "util-linux");
  const args = ["--norc", "-c", TRIAL, "trial", bubblewrap, mount, ...nsenter()];
  const failure = failureOf({ program: machineShell(), args, env: SYSTEM_ONLY });
  return failure === undefined ? undefined : obstacles.bubblewrapFails(bubblewrap, failure);
}

function findProblem(chosen: string): SandboxProblem | undefined {
  if (process.platform === "linux") return bubblewrapProblem(bubblewrapPath(chosen));
  if (process.platform !== "darwin") return obstacles.OTHER_SYSTEM;
  const args = ["-p", "(version 1)(allow default)", "/usr/bin/true"];
  const failure = failureOf({ program: SANDBOX_EXEC, args, env: {} });
  return failure === undefined ? undefined : obstacles.seatbeltFails(failure);
}

let known: { chosen: string; until: number; problem: SandboxProblem | undefined } | undefined;

/** Why this process can start no sandbox, found by starting one. It blocks meanwhile, because policy cannot wait. */
export function sandboxProblem(config: Config): SandboxProblem | undefined {
  const chosen = config.get("sandbox.bubblewrap");
  if (known?.chosen !== chosen || performance.now() > known.until) {
    const began = performance.now();
    const problem = findProblem(chosen);
    // A trial that hangs must not take up most of the time.
    const pause = problem ? Math.max(RETRY_MS, 100 * (performance.now() - began)) : Infinity;
    known = { chosen, until: performance.now() + pause, problem };
  }
  return known.problem;
}

export function sandboxSupport(config: Config): SandboxSupport {
  const problem = sandboxProblem(config);
  return problem ? { works: false, because: problem.en } : { works: true };
}
