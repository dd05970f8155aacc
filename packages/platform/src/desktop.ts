import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve, win32 } from "node:path";
import { messageOf, systemCode, ToolHostError, within } from "@tool-host/protocol";

/** An opener may stay for as long as the browser that it started. One that has not failed by now has worked. */
const OPENER_PATIENCE_MS = 2000;

/** Windows looks for a bare name in the current folder first, which may be a shared one. */
export const windowsProgram = (name: string, env = process.env) =>
  win32.join(env.SystemRoot ?? "C:\\Windows", "System32", name);

/** For `windowsProgram`. */
export const POWERSHELL = "WindowsPowerShell\\v1.0\\powershell.exe";

/** False on a server, where xdg-open might start a text browser that nobody sees. */
export const hasDesktop = () =>
  process.platform !== "linux" || [process.env.DISPLAY, process.env.WAYLAND_DISPLAY].some(Boolean);

const DISPLAY_VARIABLES =
  /^(DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XMODIFIERS|DBUS_SESSION_BUS_ADDRESS|XDG_(RUNTIME_DIR|CURRENT_DESKTOP|SESSION_(TYPE|ID))|GDK_(DPI_)?SCALE|QT_SCALE_FACTOR|(GTK|QT)_IM_MODULE)$/;

/** What a program needs of this process's variables to have a window on its desktop. */
export const displayVariables = () =>
  Object.fromEntries(
    Object.entries(process.env).flatMap(([name, value]) =>
      value && DISPLAY_VARIABLES.test(name) ? [[name, value]] : [],
    ),
  );

function openerOf(target: string): { program: string; args: string[]; env?: Record<string, string> } {
  // Other users can read a command line, but not a variable.
  if (process.platform === "darwin" && /^https?:/i.test(target)) {
    const args = ["-e", 'open location (system attribute "OPEN_THIS")'];
    return { program: "/usr/bin/osascript", args, env: { OPEN_THIS: target } };
  }
  if (process.platform !== "win32")
    return { program: process.platform === "darwin" ? "/usr/bin/open" : "xdg-open", args: [target] };
  // `start` and Explorer both parse their argument. Nothing parses the value of a variable.
  return {
    program: windowsProgram(POWERSHELL),
    args: ["-NoProfile", "-NonInteractive", "-Command", "[Diagnostics.Process]::Start($env:OPEN_THIS)"],
    env: { OPEN_THIS: target },
  };
}

export const NO_BROWSER = {
  en: "No web browser opened. Choose a default browser in this computer's settings, and try again.",
  zh: "没能打开浏览器。请在系统设置中选择默认浏览器，然后重试。",
};

const noFileManager = (path: string) => ({
  en: `The file manager did not open. Open it yourself, and go to “${path}”.`,
  zh: `没能打开文件管理器。请自行打开它，然后前往“${path}”。`,
});

/** Shows a folder in the file manager, or a web address in the browser. Errors leave out an address, which may hold a secret. */
export async function openWithDesktop(pathOrUrl: string): Promise<void> {
  const isUrl = /^(https?|file):\/\//i.test(pathOrUrl);
  // An absolute path cannot be taken for an option.
  const { program, args, env } = openerOf(isUrl ? pathOrUrl : resolve(pathOrUrl));
  const opener = spawn(program, args, {
    env: { ...process.env, ...env },
    stdio: "ignore",
    detached: process.platform !== "win32",
    windowsHide: true,
  });
  opener.unref();
  const ended = once(opener, "exit").then(
    ([status]) => (status === 0 ? undefined : `ended with status ${String(status)}`),
    (error: unknown) => `could not be started (${systemCode(error) ?? messageOf(error)})`,
  );
  const problem = await within(OPENER_PATIENCE_MS, ended);
  if (problem === undefined) return;
  throw new ToolHostError(
    "FileIoError",
    `The desktop did not open ${isUrl ? "the page" : pathOrUrl}: ${program} ${problem}. Open it by hand.`,
  ).explained(isUrl ? NO_BROWSER : noFileManager(pathOrUrl));
}
