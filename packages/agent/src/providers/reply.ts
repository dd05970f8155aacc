import type { LanguageModelV3StreamPart } from "@ai-sdk/provider";
import type { ModelStep } from "../loop/transcript.ts";

type ReplyPart = ModelStep["parts"][number];

export interface Usage {
  inputTokens: number;
  outputTokens: number;
}

/** One whole answer of a model. */
export interface ModelReply {
  parts: ReplyPart[];
  /** `length`: it reached its output limit. `filtered`: the provider stopped it. */
  end: "whole" | "length" | "filtered";
  usage: Usage;
}

export const textOf = (parts: readonly ReplyPart[]) =>
  parts.map((part) => (part.type === "text" ? part.text : "")).join("");

/** Resolves to undefined if the stream ends before the provider has said that the answer is complete. */
export async function readReply(
  stream: AsyncIterable<LanguageModelV3StreamPart>,
  onText: (text: string) => void,
): Promise<ModelReply | undefined> {
  const parts: ReplyPart[] = [];
  const open = new Map<string, Extract<ReplyPart, { text: string }>>();
  let reply: ModelReply | undefined;
  for await (const event of stream) {
    switch (event.type) {
      case "text-start":
      case "text-delta":
      case "text-end":
      case "reasoning-start":
      case "reasoning-delta":
      case "reasoning-end": {
        const type = event.type.startsWith("text") ? "text" : "reasoning";
        let part = open.get(type + event.id);
        if (!part || event.type.endsWith("start")) {
          open.set(type + event.id, (part = { type, text: "" }));
          parts.push(part);
        }
        part.metadata = event.providerMetadata ?? part.metadata;
        if (!("delta" in event)) break;
        part.text += event.delta;
        if (type === "text") onText(event.delta);
        break;
      }
      case "tool-call": {
        const { toolCallId: id, toolName: name, input, providerMetadata: metadata } = event;
        if (!event.providerExecuted) parts.push({ type: "call", id, name, arguments: input, metadata });
        break;
      }
      case "finish": {
        const { unified, raw } = event.finishReason;
        // The SDK makes up a finish for a stream that merely stopped.
        if (unified === "error" || (unified === "other" && raw === undefined)) return undefined;
        const { inputTokens, outputTokens } = event.usage;
        reply = {
          parts,
          end: unified === "length" ? "length" : unified === "content-filter" ? "filtered" : "whole",
          usage: { inputTokens: inputTokens.total ?? 0, outputTokens: outputTokens.total ?? 0 },
        };
        break;
      }
      case "error":
        throw event.error;
      default:
    }
  }
  return reply;
}
