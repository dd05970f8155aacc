import { fstatSync } from "node:fs";
import { notice } from "../terminal/output.ts";

/** Stdin is not read to find out whether it holds anything: it may be the list of a `while read` loop. */
export function warnOfInput(): void {
  if (!process.stdin.isTTY && !fstatSync(0).isCharacterDevice())
    notice("A job gets no input: whatever is piped to this command is not passed on. Push it as a file.");
}
