import type { LanguageModelV3Message, LanguageModelV3ToolResultOutput } from "@ai-sdk/provider";
import { modelName } from "@tool-host/core";
import type { ToolInfo } from "../interface.ts";
import type { Model, ModelRequest } from "../providers/model.ts";
import { type Call, callsOf, type Entry, inputOf, type Step } from "./transcript.ts";

type Content<Role> = Extract<LanguageModelV3Message, { role: Role }>["content"];

const UNKNOWN_OUTCOME =
  "The program ended before this call had a result, so it may or may not have run. Look before making it again.";

/** A provider refuses a whole conversation over one name or id that a model once made up. */
const acceptable = (name: string) => name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";

function outputOf({ result }: Call, withImages: boolean): LanguageModelV3ToolResultOutput {
  if (!result?.ok) return { type: "error-text", value: result?.text ?? UNKNOWN_OUTCOME };
  const text = result.text || "(no output)";
  if (!withImages || !result.images?.length) return { type: "text", value: text };
  const images = result.images.map(({ mimeType, data }) => ({
    type: "image-data" as const,
    mediaType: mimeType,
    data,
  }));
  return { type: "content", value: [{ type: "text", text }, ...images] };
}

function messagesOf(step: Step, { name, format }: Model): LanguageModelV3Message[] {
  // Reasoning and signatures mean something only to the model that wrote them.
  const isOwn = step.model === name;
  const about = ({ id, name }: Call) => ({
    toolCallId: isOwn ? id : acceptable(id),
    toolName: acceptable(name),
  });
  const said = step.parts.flatMap((part): Content<"assistant"> => {
    const providerOptions = isOwn ? part.metadata : undefined;
    if (part.type === "call") {
      const input = inputOf(part);
      return [
        { type: "tool-call", ...about(part), input: typeof input === "string" ? {} : input, providerOptions },
      ];
    }
    const isSent = part.type === "text" ? part.text.trim() !== "" : isOwn;
    return isSent ? [{ type: part.type, text: part.text, providerOptions }] : [];
  });
  if (said.every(({ type }) => type === "reasoning")) return [];
  const calls = callsOf(step);
  const results = calls.map((call) => ({
    type: "tool-result" as const,
    ...about(call),
    output: outputOf(call, format.imagesInResults),
  }));
  const images = (format.imagesInResults ? [] : calls)
    .flatMap(({ result }) => result?.images ?? [])
    .map(({ mimeType, data }) => ({ type: "file" as const, mediaType: mimeType, data }));
  const shown: Content<"user"> = [
    { type: "text", text: "[tool-host] The images of those results:" },
    ...images,
  ];
  return [
    { role: "assistant", content: said },
    ...(results.length > 0 ? [{ role: "tool" as const, content: results }] : []),
    ...(images.length > 0 ? [{ role: "user" as const, content: shown }] : []),
  ];
}

export type Offered = Pick<ToolInfo, "name" | "description" | "inputSchema">;

/** A conversation as the SDK takes it. */
export function toRequest(
  model: Model,
  instructions: string,
  entries: readonly Entry[],
  tools: readonly Offered[],
): ModelRequest {
  const prompt: LanguageModelV3Message[] = [{ role: "system", content: instructions }];
  for (const entry of entries) {
    if (entry.kind === "step") {
      prompt.push(...messagesOf(entry, model));
      continue;
    }
    const text = entry.kind === "note" ? `[tool-host] ${entry.text}` : entry.text;
    const last = prompt.at(-1);
    const before = last?.role === "user" ? last.content[0] : undefined;
    // Many chat templates refuse two user messages in a row.
    if (before?.type === "text") before.text += `\n\n${text}`;
    else prompt.push({ role: "user", content: [{ type: "text", text }] });
  }
  return {
    prompt,
    tools: tools.map(({ name, description, inputSchema }) => ({
      type: "function",
      name: modelName(name),
      description,
      inputSchema,
    })),
  };
}
