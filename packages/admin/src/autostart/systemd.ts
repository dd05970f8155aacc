import { existsSync, symlinkSync } from "node:fs";
import { userInfo } from "node:os";
import { dirname, join } from "node:path";
import { fileError, makePrivateFolder, replaceFile } from "@tool-host/platform";
import { orUndefined } from "@tool-host/protocol";
import { xdgConfigFolder } from "../user-folders.ts";
import {
  type AutostartRole,
  behindEnv,
  complaintOf,
  type Prospects,
  removeEntry,
  type StartCommand,
  type Starter,
} from "./starter.ts";

const quote = (word: string) => `"${word.replace(/["\\]/g, "\\$&").replaceAll("%", "%%")}"`;

export function systemdUnit({ role, argv, env }: StartCommand): string {
  // systemd refuses quotes and backslashes in a program's path, and reads `$` there unlike in an argument.
  const words = /["'\\$]/.test(argv[0] ?? "") ? behindEnv(argv) : argv;
  return [
    "[Unit]",
    `Description=tool-host ${role}`,
    "",
    "[Service]",
    `ExecStart=${words.map((word) => quote(word).replaceAll("$", () => "$$")).join(" ")}`,
    ...Object.entries(env).map(([name, value]) => `Environment=${quote(`${name}=${value}`)}`),
    // Status 0 means that the last pairing was revoked, or that the hub was told to stop.
    "Restart=on-failure",
    "RestartSec=10",
    // Jobs outlive the host, which ends every other command itself. By default a restart would end them too.
    ...(role === "hub" ? [] : ["KillMode=process"]),
    "",
    "[Install]",
    "WantedBy=default.target",
    "",
  ].join("\n");
}

const systemctl = (...args: string[]) => complaintOf("systemctl", "--user", ...args);

/** logind keeps an empty file for each user whose units run without a session. */
function lingers(): boolean {
  // This user id has no name.
  return orUndefined(() => existsSync(join("/var/lib/systemd/linger", userInfo().username))) ?? false;
}

async function prospectsOf(role: AutostartRole, unit: string): Promise<Prospects> {
  const outlivesLogout = lingers();
  const advice = [
    outlivesLogout
      ? "It starts at boot and outlives logout, because lingering is on for this user."
      : "It stops at logout. To start it at boot and keep it running: loginctl enable-linger",
  ];
  const complaint = await systemctl("show", "--property=Version");
  if (complaint !== undefined) {
    const problem = `No systemd answers for this user (${complaint}), so nothing starts the unit yet. If this machine has systemd, sign in directly, not through su or sudo. If not, have its own supervisor run: tool-host ${role}`;
    return { outlivesLogout, advice, problem };
  }
  if ((await systemctl("is-active", unit)) !== undefined)
    advice.push(`To start it now: systemctl --user start ${unit}`);
  return { outlivesLogout, advice };
}

export function systemdStarter(role: AutostartRole): Starter {
  const unit = `tool-host-${role}.service`;
  const path = join(xdgConfigFolder(), "systemd/user", unit);
  // The link that `systemctl enable` makes. Making it here needs no running systemd, as when an image is built.
  const link = join(dirname(path), "default.target.wants", unit);
  return {
    method: "systemd",
    path,
    isInstalled: () => existsSync(link),
    async install(launch) {
      replaceFile(path, systemdUnit(launch));
      removeEntry(link);
      try {
        makePrivateFolder(dirname(link));
        symlinkSync(path, link);
      } catch (error) {
        throw fileError(error, link);
      }
      await systemctl("daemon-reload");
    },
    async remove() {
      removeEntry(link);
      if (!existsSync(path)) return;
      await systemctl("stop", unit);
      removeEntry(path);
      await systemctl("daemon-reload");
    },
    start: async () => (await systemctl("start", unit)) === undefined,
    prospects: () => prospectsOf(role, unit),
  };
}
