// Why one file of a transfer did not arrive.
import { ToolHostError } from "@tool-host/protocol";
import type { OpenFile } from "@tool-host/system";

export const sourceChanged = (shown: string) =>
  new ToolHostError("FileChanged", `${shown} changed during the transfer, so it was not copied.`);

/** For a file that does not end where its size says. Those under /proc and /sys never do. */
export function missized(file: Pick<OpenFile, "hasChanged">, shown: string): ToolHostError {
  if (file.hasChanged()) return sourceChanged(shown);
  return new ToolHostError(
    "NotAFile",
    `${shown} is not as long as the system says, so it was not copied. Save it to a regular file first, or exclude it.`,
  );
}

export const destinationChanged = (shown: string) =>
  new ToolHostError(
    "FileChanged",
    `Another program changed ${shown} during the transfer, and its version was kept.`,
  );

export const checksumMismatch = (shown: string) =>
  new ToolHostError(
    "ChecksumMismatch",
    `What arrived for ${shown} does not match its size and SHA-256, so it was not stored.`,
  );
