import { accessSync, constants, existsSync } from "node:fs";
import { posixLine } from "@tool-host/core";
import { systemCode } from "@tool-host/protocol";

/** Where something damaged goes to be out of the way, and not over what was moved there before. */
export function asideName(path: string): string {
  let to = `${path}.damaged`;
  for (let count = 2; existsSync(to); count++) to = `${path}.${count}.damaged`;
  return to;
}

/** The command that moves it there. */
export const moveAside = (path: string) => posixLine(["mv", path, asideName(path)]);

/** Whether the system keeps this user from reading it. */
export function isBarred(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return false;
  } catch (error) {
    return systemCode(error) === "EACCES";
  }
}

/** The fix, if this user may not read one of `paths` in the state folder `home`. It may be whole, and must not be set aside. */
export function regainAccess(home: string, paths: Iterable<string>): string | undefined {
  const chown = posixLine(["sudo", "chown", "-R", `${process.getuid?.() ?? ""}`, home]);
  const chmod = posixLine(["chmod", "-R", "u+rwX", home]);
  for (const path of paths)
    if (isBarred(path))
      return `Run tool-host as the user whose state this is. If that is you, take back what a run with sudo left (${chown}), and make it readable: ${chmod}`;
  return undefined;
}
