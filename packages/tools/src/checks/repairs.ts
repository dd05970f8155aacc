import { accessSync, constants, existsSync } from "node:fs";
import { systemCode } from "@tool-host/protocol";
import { posixLine } from "../processes/quote.ts";

/** The command that moves something damaged out of the way, and not over what was moved there before. */
export function moveAside(path: string): string {
  let to = `${path}.damaged`;
  for (let count = 2; existsSync(to); count++) to = `${path}.${count}.damaged`;
  return posixLine(["mv", path, to]);
}

function isBarred(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return false;
  } catch (error) {
    return systemCode(error) === "EACCES";
  }
}

/** The fix, if this user may not read one of `paths` in the state folder `home`. It may be whole, and must not be set aside. */
export function regainAccess(home: string, paths: string[]): string | undefined {
  if (!paths.some(isBarred)) return undefined;
  const chown = posixLine(["sudo", "chown", "-R", `${process.getuid?.() ?? ""}`, home]);
  return `If another user owns it, first run ${chown}. To make it readable: ${posixLine(["chmod", "-R", "u+rwX", home])}`;
}
