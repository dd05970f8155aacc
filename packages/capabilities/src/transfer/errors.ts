// Why one file of a transfer did not arrive.
import { grouped } from "@tool-host/core";
import { ToolHostError, visible } from "@tool-host/protocol";

/** The first few names, and how many more there are. */
export const someOf = (names: readonly string[], most = 5) =>
  visible(names.slice(0, most).join(", ")) +
  (names.length > most ? ` and ${grouped(names.length - most)} more` : "");

export const sourcesChanged = (shown: readonly string[]) =>
  new ToolHostError(
    "FileChanged",
    `${someOf(shown, 20)} changed during the transfer, so ${shown.length > 1 ? "they were" : "it was"} not copied.`,
  );

export const outgrown = (shown: string) =>
  new ToolHostError("FileChanged", `${shown} has grown past what was permitted, so it was not copied.`);

/** For a file that does not end where its size says. Those under /proc and /sys never do. */
export const missized = (shown: string) =>
  new ToolHostError(
    "NotAFile",
    `${shown} is not as long as the system says, so it was not copied. Save it to a regular file first, or exclude it.`,
  );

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
