import type { SharedV3ProviderMetadata } from "@ai-sdk/provider";
import { isRecord } from "@tool-host/core";
import { parseSettings } from "@tool-host/platform";
import { messageOf, randomId } from "@tool-host/protocol";
import * as z from "zod";

// A conversation as it is kept, in no provider's format. A result sits inside its call, so the two cannot be parted.

/** The provider's own, such as a signature. It goes back to it unchanged. */
const metadata = z.custom<SharedV3ProviderMetadata>(isRecord).optional();

const ModelCall = z.object({
  type: z.literal("call"),
  id: z.string(),
  name: z.string(),
  /** As the model wrote them, which need not be JSON. */
  arguments: z.string(),
  metadata,
  /** Absent until the call has ended. */
  result: z
    .object({
      ok: z.boolean(),
      text: z.string(),
      images: z.array(z.object({ mimeType: z.string(), data: z.string() })).optional(),
    })
    .optional(),
});
export type ModelCall = z.infer<typeof ModelCall>;

const Said = z.object({ type: z.enum(["text", "reasoning"]), text: z.string(), metadata });

const ModelStep = z.object({
  kind: z.literal("step"),
  model: z.string(),
  parts: z.array(z.discriminatedUnion("type", [Said, ModelCall])),
});
export type ModelStep = z.infer<typeof ModelStep>;

/** A `note` is the program's word to the model. */
export const TranscriptEntry = z.discriminatedUnion("kind", [
  z.object({ kind: z.enum(["prompt", "note"]), text: z.string() }),
  ModelStep,
]);
export type TranscriptEntry = z.infer<typeof TranscriptEntry>;

export const callsOf = (entry: TranscriptEntry): ModelCall[] =>
  entry.kind === "step" ? entry.parts.filter((part) => part.type === "call") : [];

/** Some servers send a call twice, and some give every call the same id. The first runs once; the others get new ids. */
export function toStep(model: string, parts: ModelStep["parts"], earlier: TranscriptEntry[]): ModelStep {
  const taken = new Set(["", ...earlier.flatMap(callsOf).map(({ id }) => id)]);
  const seen = new Set<string>();
  const kept = parts.flatMap((part): ModelStep["parts"] => {
    if (part.type !== "call") return [part];
    const whole = JSON.stringify([part.id, part.name, part.arguments]);
    if (seen.has(whole)) return [];
    seen.add(whole);
    const id = taken.has(part.id) ? `call_${randomId(8)}` : part.id;
    taken.add(id);
    return [{ ...part, id }];
  });
  return { kind: "step", model, parts: kept };
}

/** A call's arguments, or why they cannot be read. Nothing is guessed: half of a file must not be written. */
export function inputOf(call: ModelCall): Record<string, unknown> | string {
  const read = (text: string) => parseSettings(Buffer.from(text.trim() || "{}"));
  try {
    const once = read(call.arguments);
    // Small models put the whole object in quotes.
    const input = (typeof once === "string" ? read(once) : once) ?? {};
    return isRecord(input) ? { ...input } : "it is not an object";
  } catch (error) {
    return messageOf(error);
  }
}
