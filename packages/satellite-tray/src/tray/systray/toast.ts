import { execFile } from "node:child_process";
import { POWERSHELL, windowsProgram } from "@tool-host/platform";
import type { DesktopNotice } from "../backend.ts";

// Both scripts are fixed. The text reaches them in variables, so it is never code and never on a command line.

const MAC_SCRIPT = `const app = Application.currentApplication();
app.includeStandardAdditions = true;
const read = (name) => $.NSProcessInfo.processInfo.environment.objectForKey(name).js;
app.displayNotification(read("NOTICE_BODY"), { withTitle: "tool-host", subtitle: read("NOTICE_TITLE") });`;

// Windows shows a toast only for a registered application, so this one borrows PowerShell's id.
const WINDOWS_SCRIPT = [
  "$toasts = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]",
  "$xml = $toasts::GetTemplateContent('ToastText02')",
  "$lines = $xml.GetElementsByTagName('text')",
  "$lines.Item(0).InnerText = 'tool-host: ' + $env:NOTICE_TITLE",
  "$lines.Item(1).InnerText = $env:NOTICE_BODY",
  "$id = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\\WindowsPowerShell\\v1.0\\powershell.exe'",
  "$toasts::CreateToastNotifier($id).Show([Windows.UI.Notifications.ToastNotification]::new($xml))",
].join("; ");

/** A notification on macOS or Windows. */
export function toast({ title, body }: DesktopNotice): void {
  const [program, args] =
    process.platform === "win32"
      ? [windowsProgram(POWERSHELL), ["-NoProfile", "-NonInteractive", "-Command", WINDOWS_SCRIPT]]
      : ["/usr/bin/osascript", ["-l", "JavaScript", "-e", MAC_SCRIPT]];
  const env = { ...process.env, NOTICE_TITLE: title, NOTICE_BODY: body };
  execFile(program, args, { env, windowsHide: true, timeout: 30_000 }, () => undefined);
}
