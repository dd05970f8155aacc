import { maskSecretsAs, namesSecret } from "@tool-host/protocol";
import type { ModelCall, ModelStep, TranscriptEntry } from "./transcript.ts";

/** Stands for a secret. Calls that hold it are refused, so it cannot be `[hidden]`, which is also a CSS selector. */
export const NOT_KEPT = "[hidden-secret]";

export const lacksSecrets = (entries: readonly TranscriptEntry[]) =>
  JSON.stringify(entries).includes(NOT_KEPT);

const maskSecrets = (text: string) => maskSecretsAs(NOT_KEPT, text);

/** Text by text, since JSON's escapes would hide how a command is quoted. */
function maskedArguments(json: string): string {
  try {
    const input: unknown = JSON.parse(json);
    const masked = JSON.stringify(input, (name, value: unknown) =>
      typeof value !== "string" ? value : namesSecret(name) ? NOT_KEPT : maskSecrets(value),
    );
    return masked === JSON.stringify(input) ? json : masked;
  } catch {
    return maskSecrets(json);
  }
}

/** A conversation is saved at every step, and its texts do not change. */
const masked = new WeakMap<object, string>();

function once(holder: object, mask: () => string): string {
  const text = masked.get(holder) ?? mask();
  masked.set(holder, text);
  return text;
}

const withMaskedText = <T extends { text: string }>(said: T): T => ({
  ...said,
  text: once(said, () => maskSecrets(said.text)),
});

const maskedCall = (call: ModelCall): ModelCall => ({
  ...call,
  arguments: once(call, () => maskedArguments(call.arguments)),
  result: call.result && withMaskedText(call.result),
});

function maskedPart(part: ModelStep["parts"][number]): ModelStep["parts"] {
  if (part.type === "call") return [maskedCall(part)];
  const said = withMaskedText(part);
  // A provider signs reasoning, and refuses it once it is changed.
  return part.type === "reasoning" && said.text !== part.text ? [] : [said];
}

/** An entry as it is stored. The conversation that is open keeps its own. */
export const maskedEntry = (entry: TranscriptEntry): TranscriptEntry =>
  entry.kind === "step" ? { ...entry, parts: entry.parts.flatMap(maskedPart) } : withMaskedText(entry);
