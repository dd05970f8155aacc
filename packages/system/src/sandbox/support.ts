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
  systemProgram,
} from "./bubblewrap-line.ts";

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
exec {answer}< <(exec "$bubblewrap" ${AS_ROOT.join(" ")} --unshare-net --dev-bind / / /bin/sh -c 'echo $$; exec sleep 5')
trap 'kill $pid 2>&-' EXIT
read -r pid <&"$answer" &&
  "$@" -t "$pid" -U -n -m "$mount" --make-rshared / &&
  "$@" -t "$pid" -U -n -m "$bubblewrap" ${isolation().join(" ")} --dev-bind / / --proc /proc --dev /dev /bin/sh -c :`;

function bubblewrapProblem(bubblewrap: string | undefined): string | undefined {
  if (bubblewrap === undefined) return "bubblewrap is not installed; install the package bubblewrap";
  if (!existsSync(bubblewrap))
    return `there is no bubblewrap at ${visible(bubblewrap)}; correct sandbox.bubblewrap`;
  if (shellName(machineShell()) !== "bash") return "bash is not installed";
  if (!seccompFilter(process.arch)) return `there is none for ${process.arch} processors`;
  const mount = systemProgram("mount");
  if (mount === undefined || systemProgram("nsenter") === undefined)
    return "nsenter or mount is not installed; install the package util-linux";
  const args = ["--norc", "-c", TRIAL, "trial", bubblewrap, mount, ...nsenter()];
  const failure = failureOf({ program: machineShell(), args, env: SYSTEM_ONLY });
  if (failure === undefined) return undefined;
  const cure = failure.includes("Unknown option")
    ? "upgrade bubblewrap"
    : "this system or container may forbid user namespaces";
  return `bubblewrap fails with "${failure}"; ${cure}`;
}

function findProblem(chosen: string): string | undefined {
  if (process.platform === "linux") return bubblewrapProblem(bubblewrapPath(chosen));
  if (process.platform !== "darwin") return "there is one only for Linux and macOS";
  const args = ["-p", "(version 1)(allow default)", "/usr/bin/true"];
  const failure = failureOf({ program: SANDBOX_EXEC, args, env: {} });
  return failure === undefined ? undefined : `Seatbelt fails with "${failure}"`;
}

let known: { chosen: string; until: number; support: SandboxSupport } | undefined;

/** Whether this process can start a sandbox, found by starting one. It blocks meanwhile, because policy cannot wait. */
export function sandboxSupport(config: Config): SandboxSupport {
  const chosen = config.get("sandbox.bubblewrap");
  if (known?.chosen !== chosen || performance.now() > known.until) {
    const began = performance.now();
    const because = findProblem(chosen);
    // A trial that hangs must not take up most of the time.
    const until = performance.now() + Math.max(RETRY_MS, 100 * (performance.now() - began));
    known =
      because === undefined
        ? { chosen, until: Infinity, support: { works: true } }
        : { chosen, until, support: { works: false, because } };
  }
  return known.support;
}
