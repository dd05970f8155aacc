import { execFileSync, spawn, spawnSync } from "node:child_process";
import { closeSync, existsSync, openSync, readdirSync, readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { orUndefined, systemCode, ToolHostError } from "@tool-host/protocol";
import type { InstallLayout } from "./layout.ts";
import { powershell } from "./windows.ts";

const PATIENCE_MS = 30_000;

/** The process id of the host that runs on this state folder, if one does. */
export type FindHost = () => Promise<number | undefined>;

function programOf(pid: number): string {
  if (process.platform === "linux") return readlinkSync(`/proc/${pid}/exe`);
  if (process.platform === "win32") return powershell(`(Get-Process -Id ${pid}).Path`);
  return execFileSync("/bin/ps", ["-o", "comm=", "-p", String(pid)], { encoding: "utf8" }).trim();
}

/** Whether any process runs this program file, whatever its role or state folder. It throws where it cannot tell. */
export function isRunning(program: string): boolean {
  if (!existsSync(program)) return false;
  if (process.platform === "darwin") {
    const { stdout, error } = spawnSync("/usr/sbin/lsof", ["-t", "--", program], { encoding: "utf8" });
    if (error) throw error;
    return stdout !== "";
  }
  try {
    if (process.platform === "win32") closeSync(openSync(program, "r+"));
  } catch {
    // Windows lets nobody write to a program that runs.
    return true;
  }
  const real = realpathSync(program);
  const runsIt = (pid: string) => {
    return orUndefined(() => /^\d+$/.test(pid) && programOf(Number(pid)) === real) ?? false;
  };
  return process.platform === "linux" && readdirSync("/proc").some(runsIt);
}

/** The version of this installation that a process runs. Undefined for any other process, and for one that has ended. */
export function versionRunBy(layout: InstallLayout, pid: number | undefined): string | undefined {
  try {
    const folder = pid === undefined ? undefined : realpathSync(dirname(programOf(pid)));
    return folder && dirname(folder) === realpathSync(layout.versions) ? folder : undefined;
  } catch {
    return undefined;
  }
}

async function eventually(holds: () => boolean | Promise<boolean>, otherwise: string): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await holds())) {
    if (Date.now() > deadline) throw new ToolHostError("Timeout", otherwise);
    await sleep(50);
  }
}

/** Ends a process, but only one that runs from this installation. */
export async function stopIfOurs(layout: InstallLayout, pid: number | undefined): Promise<void> {
  if (pid === undefined || versionRunBy(layout, pid) === undefined) return;
  try {
    process.kill(pid, "SIGTERM");
  } catch (error) {
    // `serve` ends by itself when its last pairing is revoked.
    if (systemCode(error) !== "ESRCH") throw error;
  }
  await eventually(
    () => versionRunBy(layout, pid) === undefined,
    `tool-host (process ${pid}) did not stop. Quit it, and try again.`,
  );
}

/** Starts the satellite so that it outlives this process, and waits until its host answers. */
export async function startSatellite(
  { program: [node, cli] }: InstallLayout,
  findHost: FindHost,
): Promise<void> {
  const failure = "tool-host is installed, but did not start. To see why, run: tool-host tray";
  const satellite = spawn(node, [cli, "tray"], {
    cwd: homedir(),
    stdio: "ignore",
    detached: true,
    windowsHide: true,
  });
  satellite.on("error", () => undefined).unref();
  await eventually(async () => {
    if ((await findHost()) !== undefined) return true;
    if ((satellite.exitCode ?? satellite.signalCode) !== null) throw new ToolHostError("Internal", failure);
    return false;
  }, failure);
}
