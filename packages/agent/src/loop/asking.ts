import { setTimeout as sleep } from "node:timers/promises";
import type { LanguageModelV3Message, LanguageModelV3ToolResultOutput } from "@ai-sdk/provider";
import { modelName } from "@tool-host/core";
import { throwIfAborted } from "@tool-host/protocol";
import type { ToolInfo } from "../interface.ts";
import { ModelError } from "../providers/model-error.ts";
import type { Model } from "../providers/model.ts";
import type { ModelReply } from "../providers/reply.ts";
import { ContextWindow } from "./context-window.ts";
import { callsOf, inputOf, type ModelCall, type ModelStep, type TranscriptEntry } from "./transcript.ts";

type Content<Role> = Extract<LanguageModelV3Message, { role: Role }>["content"];

const UNKNOWN_OUTCOME =
  "The program ended before this call had a result, so it may or may not have run. Look before making it again.";

/** A provider refuses a whole conversation over one name or id that a model once made up. */
const acceptable = (name: string) => name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";

function outputOf({ result }: ModelCall, withImages: boolean): LanguageModelV3ToolResultOutput {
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

function messagesOf(step: ModelStep, { name, format }: Model): LanguageModelV3Message[] {
  // Reasoning and signatures mean something only to the model that wrote them.
  const isOwn = step.model === name;
  const about = ({ id, name }: ModelCall) => ({
    toolCallId: isOwn ? id : acceptable(id),
    toolName: acceptable(name),
  });
  const said = step.parts.flatMap((part): Content<"assistant"> => {
    const providerOptions = isOwn ? part.metadata : undefined;
    if (part.type === "call") {
      const read = inputOf(part);
      const input = typeof read === "string" ? {} : read;
      return [{ type: "tool-call", ...about(part), input, providerOptions }];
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

type Offered = Pick<ToolInfo, "name" | "description" | "inputSchema">;

/** A conversation as the SDK takes it. */
function toPrompt(model: Model, instructions: string, entries: readonly TranscriptEntry[]) {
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
  return prompt;
}

const toFunction = ({ name, description, inputSchema }: Offered) =>
  ({ type: "function", name: modelName(name), description, inputSchema }) as const;

const [FIRST_WAIT_MS, LONGEST_WAIT_MS] = [500, 30_000];
/** A provider that asks for more than this has closed for the hour or the day. */
const LONGEST_ASKED_MS = 300_000;
const MAX_SHORTENINGS = 4;

export interface ModelListener {
  signal: AbortSignal;
  onText: (text: string) => void;
  onNotice: (notice: string) => void;
}

/** Gets a model's next reply, through rate limits, cut streams and a full context. No tool runs here, so it may repeat. */
export class ModelRequester {
  private readonly window: ContextWindow;

  constructor(
    readonly model: Model,
    private readonly maxRetries: number,
  ) {
    this.window = new ContextWindow(model.contextTokens);
  }

  async next(
    instructions: string,
    all: readonly TranscriptEntry[],
    tools: readonly Offered[],
    { signal, onText, onNotice }: ModelListener,
  ): Promise<ModelReply & { retries: number }> {
    const { model, window } = this;
    const fixedBytes = Buffer.byteLength(instructions + JSON.stringify(tools));
    for (let [retries, shortenings] = [0, 0]; ;) {
      const { entries, shortened } = window.fit(all, fixedBytes);
      if (shortened) onNotice("The conversation was shortened to fit the model's context.");
      try {
        const request = { prompt: toPrompt(model, instructions, entries), tools: tools.map(toFunction) };
        const reply = await model.ask(request, signal, onText);
        window.counted(reply.usage.inputTokens);
        return { ...reply, retries };
      } catch (error) {
        if (!(error instanceof ModelError)) throw error;
        const waitMs = waitAfter(error, retries);
        if (error.remedy === "shorten" && shortenings++ < MAX_SHORTENINGS) window.overflowed();
        else if (error.remedy === "dropImages" && window.dropImages())
          onNotice(`${error.message} Going on without images.`);
        else if (error.remedy === "retry" && retries++ < this.maxRetries && waitMs <= LONGEST_ASKED_MS) {
          onNotice(
            `${error.message} Trying again in ${(waitMs / 1000).toFixed(1)} s (${retries} of ${this.maxRetries}).`,
          );
          await sleep(waitMs, undefined, { signal }).catch(() => throwIfAborted(signal));
        } else {
          window.reset();
          throw error;
        }
      }
    }
  }
}

function waitAfter({ retryAfterMs }: ModelError, retries: number): number {
  return retryAfterMs ?? Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** retries) * (0.5 + Math.random() / 2);
}
