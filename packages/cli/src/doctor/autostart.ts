import { existsSync } from "node:fs";
import {
  autostartEntries,
  type AutostartEntry,
  type AutostartRole,
  type CheckResult,
  type DoctorRun,
  fault,
  fine,
  loadPlatformChecks,
  note,
} from "@tool-host/platform";
import type { Role } from "./roles.ts";

const STARTERS: Record<Role, AutostartRole[]> = { hub: ["hub"], agent: [], host: ["serve", "tray"] };

const installing = (role?: AutostartRole) =>
  `tool-host autostart install${role === "serve" ? "" : ` --${role ?? ""}`}`;

async function prospectsOf(entry: AutostartEntry): Promise<CheckResult> {
  const { role, path, problem, outlivesLogout } = entry;
  const gone = (await loadPlatformChecks()).launchedBy(entry).find((file) => !existsSync(file));
  if (gone !== undefined) return fault(`${path} starts ${gone}, which is gone.`, installing(role));
  if (problem !== undefined)
    return fault(problem, `See to that, or drop the entry: ${installing(role).replace("install", "remove")}`);
  return outlivesLogout === false
    ? note(`tool-host ${role} starts at sign-in, and stops at logout.`, "loginctl enable-linger")
    : fine(`tool-host ${role} starts by itself.`);
}

export async function checkAutostart(doctor: DoctorRun, roles: Role[]): Promise<void> {
  const started = roles.filter((role) => STARTERS[role].length > 0);
  const checks = started.map((role) =>
    doctor.check({ id: "autostart", subject: role }, async () => {
      const entries = await autostartEntries(STARTERS[role]);
      if (entries.length > 0) return Promise.all(entries.map(prospectsOf));
      return note(`The ${role} does not start at sign-in.`, installing(STARTERS[role][0]));
    }),
  );
  await Promise.all(checks);
}
