import { ToolHostError } from "@tool-host/protocol";

/** Linux passes no argument this long to a shell. */
export const COMMAND_KIB = 128;

/** For planning, so that nobody is asked to read a command that could never start. */
export function requireShortEnough(line: string): void {
  const bytes = Buffer.byteLength(line);
  if (bytes < COMMAND_KIB * 1024) return;
  throw new ToolHostError(
    "LimitExceeded",
    `The command is ${bytes} bytes, and must be under ${COMMAND_KIB} KiB. Write it to a file and run that.`,
  );
}
