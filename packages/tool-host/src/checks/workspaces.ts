import { spawn } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { describeRule, isLive, posixLine } from "@tool-host/core";
import { type CheckResult, type DoctorRun, fault, fileError, fine, note } from "@tool-host/platform";
import { orUndefined, systemCode } from "@tool-host/protocol";
import { loadSystemChecks } from "@tool-host/system";
import { folderFault } from "../owner/faults.ts";
import { hasFollowed } from "../owner/rule-moves.ts";
import { pathWarning } from "../owner/rule-warnings.ts";
import { isVast } from "../owner/workspaces.ts";
import type { HostState } from "../state/host-state.ts";
import type { Pairing, Workspace } from "../state/pairing.ts";

/** Resolves once the folder's disk has answered. Another process asks, since a dead network disk holds whoever does. */
async function waitForDisk(path: string, signal: AbortSignal): Promise<void> {
  const program = "require('fs').opendirSync(process.argv[1]).readSync()";
  const options = { signal, killSignal: "SIGKILL", stdio: "ignore", windowsHide: true } as const;
  const child = spawn(process.execPath, ["--input-type=commonjs", "-e", program, path], options);
  child.unref();
  await once(child, "exit");
}

function inspectWorkspace({ id, path }: Workspace, { agent, mode }: Pairing): CheckResult {
  const line = (...words: string[]) => posixLine(["tool-host", ...words, "--pairing", agent.id]);
  const unshare = line("workspace", "remove", id);
  const found = folderFault(path, mode);
  if (found?.kind === "leads-elsewhere")
    return fault(
      `${path} now leads to ${found.real}.`,
      `To share that: ${unshare} && ${line("workspace", "add", found.real, "--id", id)}`,
    );
  if (found?.kind === "not-a-folder") return fault(`${path} is no longer a folder.`, unshare);
  if (found) {
    const { error } = found;
    const code = systemCode(error);
    const cure =
      code === "EACCES"
        ? posixLine(["chmod", "u+rwx", path])
        : code === "EROFS"
          ? line("policy", "mode", "read-only")
          : `Put it back or mount its disk. If it is gone: ${unshare}. If it has moved: ${unshare} && ${line("workspace", "add", "NEW", "--id", id)}`;
    return fault(fileError(error, path).message, cure);
  }
  return isVast(path)
    ? note(`${path} is shared, which is a whole disk or holds the home folder.`, `Share less: ${unshare}`)
    : fine(`${path} is shared with ${agent.name}, in ${mode} mode.`);
}

/** Only notes, since a rule may be there for a path that does not exist yet. */
async function checkRules(doctor: DoctorRun, state: HostState, folders: string[]): Promise<void> {
  const { policy } = state;
  const rules = orUndefined(() => policy.read().rules.filter((rule) => isLive(rule, Date.now())));
  if (!rules) return; // The file's own finding says why.
  await doctor.check({ id: "state.file", subject: policy.path }, () =>
    rules.flatMap((rule) => {
      const warning = hasFollowed(state, rule, rules) ? undefined : pathWarning(rule, folders);
      const fix = "If that is not meant, set it anew with tool-host policy path, and unset this one.";
      return warning === undefined ? [] : note(`The rule "${describeRule(rule)}" may miss. ${warning}`, fix);
    }),
  );
}

/** Resolves to the folders that can be used. */
export async function checkWorkspaces(doctor: DoctorRun, state: HostState, pairings: Pairing[]) {
  const usable = new Set<string>();
  async function checkOne(workspace: Workspace, pairing: Pairing): Promise<void> {
    const { id: subject, path } = workspace;
    const fix = `Check the disk of ${posixLine([path])}, and mount it again.`;
    const works = await doctor.check({ id: "workspace", subject, fix }, (signal) =>
      waitForDisk(path, signal).then(() => inspectWorkspace(workspace, pairing)),
    );
    if (!works) return;
    usable.add(path);
    await doctor.check({ id: "disk", subject: path }, async () => {
      if (pairing.mode === "read-only" || statSync(path).dev === statSync(doctor.home).dev) return undefined;
      return (await loadSystemChecks()).roomOn(path);
    });
  }
  await Promise.all(
    pairings.flatMap((pairing): Promise<unknown>[] => {
      const { agent, workspaces } = pairing;
      if (workspaces.length > 0) return workspaces.map((workspace) => checkOne(workspace, pairing));
      const fix = posixLine(["tool-host", "workspace", "add", "DIR", "--pairing", agent.id]);
      return [doctor.check({ id: "workspace" }, () => note(`No folder is shared with ${agent.name}.`, fix))];
    }),
  );
  // A rule may name a path on a disk that has just failed to answer.
  if (pairings.every(({ workspaces }) => workspaces.every(({ path }) => usable.has(path))))
    await checkRules(doctor, state, [...usable]);
  return [...usable];
}
