// Starting and stopping a host that no terminal holds.
import { execFileSync, spawn } from "node:child_process";
import { readFileSync, readlinkSync } from "node:fs";
import { homedir } from "node:os";
import { type HostState, tellHost } from "@tool-host/host";
import { orUndefined, ToolHostError } from "@tool-host/protocol";
import { autostartEntries, launchOf, removeAutostart } from "../autostart/autostart.ts";
import { starterOf } from "../autostart/starters.ts";
import { type InstallLayout, ownInstallation } from "../install/layout.ts";
import { eventually, inTurn } from "../processes.ts";

/** How a host was started, and so how to start it again. */
export interface HostLaunch {
  argv: string[];
  env: NodeJS.ProcessEnv;
  cwd: string;
}

export interface RunningHost extends HostLaunch {
  pid: number;
  role: "serve" | "tray";
  /** The pairings that it is online for. */
  online: string[];
}

const listIn = (pid: number, name: string) =>
  readFileSync(`/proc/${pid}/${name}`, "utf8").split("\0").slice(0, -1);

/** Undefined once the process has ended. Only Linux tells its variables and folder. */
function launchOfProcess(pid: number): HostLaunch | undefined {
  return orUndefined(() => {
    if (process.platform !== "linux") {
      const line = execFileSync("/bin/ps", ["-o", "args=", "-p", String(pid)], { encoding: "utf8" });
      return { argv: line.trim().split(/ (?=\/|-|serve|tray)/), env: process.env, cwd: homedir() };
    }
    const linked = (name: string) => readlinkSync(`/proc/${pid}/${name}`).replace(/ \(deleted\)$/, "");
    const pairs = listIn(pid, "environ").map((each) => each.split(/=(.*)/s, 2) as [string, string]);
    return {
      argv: [linked("exe"), ...listIn(pid, "cmdline").slice(1)],
      env: Object.fromEntries(pairs),
      cwd: linked("cwd"),
    };
  });
}

export async function runningHost(state: HostState): Promise<RunningHost | undefined> {
  const status = await tellHost(state, "status");
  if (!status) return undefined;
  const { pid, links } = status;
  const launch = launchOfProcess(pid);
  const role = (["serve", "tray"] as const).find((each) => launch?.argv.includes(each));
  // In another container the id is some other process's, and to end the first process would end the container.
  if (!launch || !role || pid === 1)
    throw new ToolHostError(
      "FileInUse",
      "The host that runs on this state folder cannot be stopped from here. Stop it as it was started.",
    );
  return {
    ...launch,
    pid,
    role,
    online: links.flatMap(({ pairingId, online }) => (online ? pairingId : [])),
  };
}

/** It ends its commands. Jobs go on. */
async function stopHost(pid: number): Promise<void> {
  orUndefined(() => process.kill(pid, "SIGTERM"));
  await eventually(
    () => !launchOfProcess(pid),
    `The host (process ${pid}) did not stop. End it, and try again.`,
  );
}

/** Whatever happens next, this is not taken for the owner's stop. */
export function stopForRestart(state: HostState, pid: number): Promise<void> {
  state.stopMark.announceRestart();
  return stopHost(pid);
}

/** The owner's `stop`: neither a call nor a reboot starts the host again. Resolves to whether it ran. */
export function stopForGood(state: HostState): Promise<boolean> {
  // A call may be starting it just now.
  const layout = ownInstallation();
  return layout ? inTurn(layout.lock, () => stopAndMark(state)) : stopAndMark(state);
}

async function stopAndMark(state: HostState): Promise<boolean> {
  const running = await runningHost(state);
  state.stopMark.setForGood();
  if (running) await stopHost(running.pid);
  await removeAutostart(["serve", "tray"]);
  return running !== undefined;
}

const isServing = async (state: HostState) => (await tellHost(state, "status")) !== undefined;

/** Starts it apart from this session, and waits until it answers. */
export async function launchHost(state: HostState, { argv: [program = "", ...args], env, cwd }: HostLaunch) {
  const child = spawn(program, args, { cwd, env, detached: true, stdio: ["ignore", "ignore", "pipe"] });
  let [said, hasEnded] = ["", false];
  child.stderr.setEncoding("utf8").on("data", (text: string) => (said = (said + text).slice(-500)));
  child.on("error", ({ message }) => (said = message)).once("close", () => (hasEnded = true));
  try {
    await eventually(async () => {
      if (await isServing(state)) return true;
      if (hasEnded)
        throw new ToolHostError("Internal", `The host did not start: ${said.trim().replace(/\s+/g, " ")}`);
      return false;
    }, "The host did not come online.");
  } catch (error) {
    child.kill("SIGKILL");
    throw error;
  } finally {
    child.stderr.destroy();
    child.unref();
  }
}

/** Whether systemd starts this installation on this state at boot, and keeps it after a logout. */
export async function startsAtBoot({ current }: InstallLayout, { home }: HostState): Promise<boolean> {
  const [entry] = await autostartEntries(["serve"]);
  if (!entry?.outlivesLogout || entry.problem !== undefined) return false;
  const unit = readFileSync(entry.path, "utf8");
  return unit.includes(current) && unit.includes(`TOOL_HOST_HOME=${home}"`);
}

/** Starts the installation's current version, in the manner of the host that it replaces. */
export async function startHost(
  layout: InstallLayout,
  state: HostState,
  former?: RunningHost,
): Promise<void> {
  const role = former?.role ?? "serve";
  if (role === "serve" && (await startsAtBoot(layout, state)) && (await starterOf(role).start?.()))
    return eventually(
      () => isServing(state),
      "The host did not start. See: journalctl --user -u tool-host-serve",
    );
  const env = { ...(former?.env ?? process.env), TOOL_HOST_HOME: state.home };
  await launchHost(state, { argv: launchOf(role, layout.program).argv, env, cwd: homedir() });
}
