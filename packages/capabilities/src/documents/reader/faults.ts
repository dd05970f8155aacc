// Each is the rest of a sentence that begins with the document's name.
import { ToolHostError } from "@tool-host/protocol";

export const damaged = (cause: string) =>
  new ToolHostError("EncodingError", `is a damaged document (${cause}). Save or fetch it again.`);

export const locked = () =>
  new ToolHostError("EncodingError", "is locked with a password. Ask its owner for a copy without one.");

export const tooLarge = (what: string, mostBytes: number) =>
  new ToolHostError(
    "LimitExceeded",
    `has ${what} over the limit of ${mostBytes / 2 ** 20} MiB. Read a smaller copy, or use a command.`,
  );
