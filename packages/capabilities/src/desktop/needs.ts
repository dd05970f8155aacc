import type { Config } from "@tool-host/platform";
import { ToolHostError } from "@tool-host/protocol";
import { findProgram, sandboxProblem } from "@tool-host/system";

/** Each program of a private desktop, with its package on Debian and Ubuntu. */
const PROGRAMS = { Xvnc: "tigervnc-standalone-server", openbox: "openbox", "dbus-daemon": "dbus" };
const SYSTEM_PATH = { PATH: "/usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin" };

export function requirePrivateDesktop(config: Config): void {
  const refuse = (en: string, zh: string) => new ToolHostError("DesktopFailed", en).explained({ en, zh });
  if (process.platform !== "linux")
    throw refuse("A private desktop needs Linux.", "专用桌面只能在 Linux 上使用。");
  const problem = sandboxProblem(config);
  if (problem)
    throw refuse(
      `A private desktop needs the sandbox, which does not work here: ${problem.en}.`,
      `专用桌面需要沙盒，但沙盒在这里无法工作：${problem.zh}。`,
    );
  const missing = Object.entries(PROGRAMS).flatMap(([program, name]) =>
    findProgram(program, "/", SYSTEM_PATH) ? [] : name,
  );
  const install = `sudo apt install ${[...missing, "at-spi2-core"].join(" ")}`;
  if (missing.length > 0)
    throw refuse(
      `A private desktop needs more programs. On Debian or Ubuntu: ${install}`,
      `专用桌面还需要一些程序。在 Debian 或 Ubuntu 上请运行：${install}`,
    );
}
