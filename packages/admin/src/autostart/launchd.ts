import { existsSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { join } from "node:path";
import { replaceFile } from "@tool-host/platform";
import { type AutostartRole, complaintOf, removeEntry, type StartCommand, type Starter } from "./starter.ts";

const labelOf = (role: AutostartRole) => `tool-host.${role}`;
const string = (text: string) =>
  `<string>${text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`)}</string>`;

/** It is started again only after a failure: Quit and the last revocation both end with status 0. */
export function launchdAgent({ role, argv, env }: StartCommand): string {
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${string(labelOf(role))}
  <key>ProgramArguments</key>
  <array>${argv.map(string).join("")}</array>
  <key>EnvironmentVariables</key>
  <dict>${Object.entries(env)
    .map(([name, value]) => `<key>${name}</key>${string(value)}`)
    .join("")}</dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ProcessType</key><string>Interactive</string>
</dict>
</plist>
`;
}

export function launchdStarter(role: AutostartRole): Starter {
  const path = join(homedir(), "Library/LaunchAgents", `${labelOf(role)}.plist`);
  return {
    method: "launchd",
    path,
    isInstalled: () => existsSync(path),
    install: (launch) => replaceFile(path, launchdAgent(launch)),
    async remove() {
      if (!existsSync(path)) return;
      removeEntry(path);
      // It complains if the agent was never loaded, which is as good.
      await complaintOf("/bin/launchctl", "bootout", `gui/${userInfo().uid}/${labelOf(role)}`);
    },
  };
}
