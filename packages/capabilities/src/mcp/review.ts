import { createHash } from "node:crypto";
import type { ServerReview } from "@tool-host/core";
import { visibleLines } from "@tool-host/protocol";
import { structuredPatch } from "diff";
import { type Change, changesOf, inBrief, type Pin, type StoredServer } from "./store.ts";

const FINGERPRINT_CHARACTERS = 16;
const CONTEXT_LINES = 3;

export const fingerprintOf = (server: StoredServer) =>
  createHash("sha256")
    .update(JSON.stringify([server.id, changesOf(server)]))
    .digest("hex")
    .slice(0, FINGERPRINT_CHARACTERS);

/** All of a pin, so that no change can be missing from what the owner sees. */
function textOf(pin: Pin | undefined): string {
  if (!pin) return "";
  const { description, readOnly, inputSchema } = pin;
  return `${description}\n\nreadOnlyHint: ${readOnly}\ninputSchema: ${JSON.stringify(inputSchema, null, 2)}\n`;
}

function diffOf({ before, after }: Change): string {
  const { hunks } = structuredPatch("", "", textOf(before), textOf(after), "", "", {
    context: CONTEXT_LINES,
  });
  return visibleLines(hunks.map(({ lines }) => lines.join("\n")).join("\n@\n"));
}

export const reviewOf = (server: StoredServer): ServerReview => ({
  fingerprint: fingerprintOf(server),
  changes: changesOf(server).map((change) => ({ ...inBrief(change), diff: diffOf(change) })),
});
