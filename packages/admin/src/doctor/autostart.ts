import { existsSync, readFileSync } from "node:fs";
import { isAbsolute } from "node:path";
import { type CheckResult, type DoctorRun, fault, fine, note } from "@tool-host/platform";
import { autostartCommand, autostartEntries, type AutostartEntry } from "../autostart/autostart.ts";
import type { AutostartRole } from "../autostart/starters.ts";
import type { MachineRole } from "../roles.ts";

const STARTERS: Record<MachineRole, AutostartRole[]> = { hub: ["hub"], agent: [], host: ["serve", "tray"] };

const captures = (text: string, pattern: RegExp) =>
  [...text.matchAll(pattern)].map(([whole, inner]) => inner ?? whole);
const unescaped = (text: string) => text.replace(/\\(.)/g, "$1");

/** For each kind of entry, the words in its text. */
const READERS: Record<AutostartEntry["method"], (text: string) => string[]> = {
  systemd: (text) =>
    captures(/^ExecStart=(.*)/m.exec(text)?.[1] ?? "", /"((?:\\.|[^"\\])*)"|\S+/g).map((word) =>
      unescaped(word).replace(/([%$])\1/g, "$1"),
    ),
  xdg: (text) =>
    captures(unescaped(/^Exec=(.*)/m.exec(text)?.[1] ?? ""), /"((?:\\.|[^"\\])*)"|\S+/g).map((word) =>
      unescaped(word).replaceAll("%%", "%"),
    ),
  launchd: (text) =>
    captures(/<array>(.*?)<\/array>/s.exec(text)?.[1] ?? "", /<string>(.*?)<\/string>/g).map((word) =>
      word.replace(/&#(\d+);/g, (_, code: string) => String.fromCharCode(Number(code))),
    ),
  "run-key": (text) =>
    captures(text, /^env\("TOOL_HOST_WORD_\d+"\) = (".*");/gm).map((word) => String(JSON.parse(word))),
};

/** The files that an autostart entry runs. An upgrade of Node often moves one. */
export function launchedBy({ method, path }: Pick<AutostartEntry, "method" | "path">): string[] {
  return READERS[method](readFileSync(path, "utf8")).filter((word) => isAbsolute(word));
}

function checkEntry(entry: AutostartEntry): CheckResult {
  const { role, path, problem, outlivesLogout } = entry;
  const gone = launchedBy(entry).find((file) => !existsSync(file));
  if (gone !== undefined)
    return fault(`${path} starts ${gone}, which is gone.`, autostartCommand("install", role));
  if (problem !== undefined)
    return fault(problem, `See to that, or drop the entry: ${autostartCommand("remove", role)}`);
  return outlivesLogout === false
    ? note(`tool-host ${role} starts at sign-in, and stops at logout.`, "loginctl enable-linger")
    : fine(`tool-host ${role} starts by itself.`);
}

export async function checkAutostart(doctor: DoctorRun, roles: MachineRole[]): Promise<void> {
  const started = roles.filter((role) => STARTERS[role].length > 0);
  const checks = started.map((role) =>
    doctor.check({ id: "autostart", subject: role }, async () => {
      const entries = await autostartEntries(STARTERS[role]);
      if (entries.length > 0) return entries.map(checkEntry);
      return note(`The ${role} does not start at sign-in.`, autostartCommand("install", STARTERS[role][0]));
    }),
  );
  await Promise.all(checks);
}
