import type { StreamInput } from "@tool-host/capabilities/shell";
import { ToolHostError } from "@tool-host/protocol";

/** One word is a shell line, and several reach the program as they are. */
export const commandOf = (words: string[]): StreamInput =>
  words.length === 1 ? { command: words[0] } : { argv: words };

export function refuseStrayWorkspace(place: string, { workspace }: { workspace?: string }): void {
  if (workspace === undefined || place === "local") return;
  throw new ToolHostError(
    "InvalidInput",
    "--workspace is only for the place local. Name a machine's workspace as MACHINE/WORKSPACE, or a folder in it with cd.",
  );
}
