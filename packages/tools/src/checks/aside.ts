import { existsSync } from "node:fs";
import { posixLine } from "../processes/quote.ts";

/** The command that moves something damaged out of the way, and not over what was moved there before. */
export function moveAside(path: string): string {
  let to = `${path}.damaged`;
  for (let count = 2; existsSync(to); count++) to = `${path}.${count}.damaged`;
  return posixLine(["mv", path, to]);
}
