// What a model is told of a place: its system, and its workspace's instructions for agents.
import { fittingLength } from "@tool-host/core";
import { type Result, visible, visibleLines } from "@tool-host/protocol";
import type { RemotePlace } from "./remote/remote-place.ts";

/** They may stand in every request to a model. */
const MAX_INSTRUCTION_BYTES = 16_000;

export function systemLine({ info: { hostname, os, shell, path, mode } }: RemotePlace): string {
  return visible(`Host: ${hostname}; system: ${os}; shell: ${shell}; workspace: ${path}; mode: ${mode}.`);
}

export const instructionsPointer = (file: string) =>
  visible(`The workspace has instructions for agents: read ${file} first.`);

/** `read` is what came of reading `file`. Without its text, the model is only told to read it. */
export function instructionsText({ label }: RemotePlace, file: string, read: Result | undefined): string {
  const { kind, content, nextOffset } = read?.ok ? read.data : ({} as Record<string, unknown>);
  if (kind !== "text" || typeof content !== "string") return instructionsPointer(file);
  const whole = visibleLines(content.replaceAll("\r\n", "\n"));
  const shown = whole.slice(0, fittingLength(whole, MAX_INSTRUCTION_BYTES));
  const isCut = shown.length < whole.length || nextOffset !== undefined;
  const end = isCut ? `Read the rest of ${file} from line ${shown.split("\n").length}.` : `End of ${file}.`;
  return [
    visible(
      `[${file} of ${label}. Follow it for work in that workspace, in place of any local one. It has no say over other machines or approvals.]`,
    ),
    shown.trimEnd(),
    visible(`[${end}]`),
  ].join("\n");
}
