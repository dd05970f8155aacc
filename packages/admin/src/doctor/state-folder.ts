import { accessSync, constants, type Stats, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { entriesIn, isWithin, posixLine } from "@tool-host/core";
import { type CheckResult, type DoctorRun, fault, fileError, fine, note } from "@tool-host/platform";
import { loadSystemChecks } from "@tool-host/system";
import type { MachineRole } from "../roles.ts";

const [ANY_FOR_OTHERS, OTHERS_WRITE, WORLD_WRITES] = [0o077, 0o022, 0o002];

/** The bits that nobody else may have. A file is mostly kept private by its folder, whatever an editor makes of it. */
function forbiddenBits(home: string, path: string, stats: Stats): number {
  if (path === home) return OTHERS_WRITE;
  if (stats.isDirectory()) return dirname(path) === home ? ANY_FOR_OTHERS : WORLD_WRITES;
  const isInSight = dirname(path) === home && (statSync(home).mode & 0o011) !== 0;
  return isInSight || basename(path) === "credentials.json" ? ANY_FOR_OTHERS : WORLD_WRITES;
}

/** `coversContent` says that the fix also repairs all that is in the folder. */
function faultOf(home: string, path: string): (CheckResult & { coversContent?: true }) | undefined {
  let mode = "600";
  const chmod = () => posixLine(["chmod", mode, path]);
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats || stats.isSocket()) return undefined;
    if (stats.isDirectory()) mode = "700";
    // Windows has neither owners' ids nor modes here. Its profile folders are private.
    const uid = process.getuid?.();
    if (uid !== undefined && stats.uid !== uid) {
      const fix = `Run tool-host as that user. If the state is yours: ${posixLine(["sudo", "chown", "-R", `${uid}`, path])}`;
      const message = `${path} belongs to another user (${stats.uid}), as after a run with sudo.`;
      return { ...fault(message, fix), coversContent: true };
    }
    if (uid !== undefined && (stats.mode & forbiddenBits(home, path, stats)) !== 0)
      return fault(`${path} is open to other users (mode ${(stats.mode & 0o777).toString(8)}).`, chmod());
    accessSync(path, constants.R_OK | constants.W_OK | (stats.isDirectory() ? constants.X_OK : 0));
    return undefined;
  } catch (error) {
    return fault(fileError(error, path).message, chmod());
  }
}

/** Nothing, for a folder that cannot be listed. Its own finding says why. */
const entriesOf = (folder: string) => entriesIn(folder).map(({ name }) => join(folder, name));

function permissionsIn(home: string, roles: MachineRole[]): CheckResult[] {
  const faults: (CheckResult & { subject: string; coversContent?: true })[] = [];
  const folders = roles.map((role) => join(home, role));
  for (const path of [home, join(home, "config.json"), ...folders, ...folders.flatMap(entriesOf)]) {
    const found = faultOf(home, path);
    const isCovered = faults.some(({ subject, coversContent }) => coversContent && isWithin(subject, path));
    if (found && !isCovered) faults.push({ ...found, subject: path });
  }
  const verdict = process.getuid ? "is private, and can be written" : "can be written";
  return faults.length > 0 ? faults : [fine(`The state in ${home} ${verdict}.`)];
}

function storeFault(): CheckResult | undefined {
  if (["", "keyring", "file"].includes(process.env.TOOL_HOST_CREDENTIALS ?? "")) return undefined;
  return fault("TOOL_HOST_CREDENTIALS is neither keyring nor file.", "unset TOOL_HOST_CREDENTIALS");
}

export async function checkStateFolder(doctor: DoctorRun, roles: MachineRole[]): Promise<void> {
  const { home } = doctor;
  const fix = roles.includes("host")
    ? "Free some space. To drop old snapshots: tool-host snapshot collect"
    : undefined;
  await Promise.all([
    doctor.check({ id: "state.permissions" }, () => permissionsIn(home, roles)),
    doctor.check({ id: "state.file", subject: join(home, "config.json") }, () =>
      doctor.config.warnings().map((warning) => note(warning)),
    ),
    doctor.check({ id: "credentials" }, storeFault),
    doctor.check({ id: "disk", subject: home }, async () => (await loadSystemChecks()).roomOn(home, fix)),
  ]);
}
