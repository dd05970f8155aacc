import type { LanguageModelV3, LanguageModelV3CallOptions } from "@ai-sdk/provider";
import { throwIfAborted, ToolHostError } from "@tool-host/protocol";
import type { AgentState } from "../machines/agent-state.ts";
import { Endpoint } from "./endpoint.ts";
import { ModelError, toModelError } from "./model-error.ts";
import { type Provider, Providers } from "./providers.ts";
import { readReply } from "./reply.ts";

/** Everything that differs between the wire formats. */
interface Format {
  load(
    id: string,
    settings: { baseURL: string; apiKey: string; fetch: typeof fetch },
  ): Promise<LanguageModelV3>;
  adapt(request: LanguageModelV3CallOptions, id: string): LanguageModelV3CallOptions;
  /** Whether a tool's result can hold an image. */
  imagesInResults: boolean;
  contextTokens: number;
}

const CACHED = { anthropic: { cacheControl: { type: "ephemeral" } } };

const FORMATS: Record<Provider["kind"], Format> = {
  "openai-chat": {
    async load(id, settings) {
      const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
      // The SDK files Gemini's thought signatures under this name, and sends back only those under "google".
      return createOpenAICompatible({ ...settings, name: "google", includeUsage: true }).chatModel(id);
    },
    adapt: (request) => request,
    imagesInResults: false,
    contextTokens: 128_000,
  },

  "openai-responses": {
    load: async (id, settings) => (await import("@ai-sdk/openai")).createOpenAI(settings).responses(id),
    adapt: (request) => ({
      ...request,
      // Strict mode, the default here, would have the model fill in every optional argument.
      tools: request.tools?.map((tool) => ({ ...tool, strict: false })),
      // History stays on this machine.
      providerOptions: { openai: { store: false } },
    }),
    imagesInResults: true,
    contextTokens: 128_000,
  },

  anthropic: {
    load: async (id, settings) => (await import("@ai-sdk/anthropic")).createAnthropic(settings).messages(id),
    adapt: (request, id) => ({
      ...request,
      // This format caches only up to a mark, and the others by themselves.
      prompt: request.prompt.map((message, at, all) =>
        at === 0 || at === all.length - 1 ? { ...message, providerOptions: CACHED } : message,
      ),
      // The format requires a limit, and counts it against the context.
      maxOutputTokens: id.includes("claude") ? 32_000 : 8_192,
      providerOptions: { anthropic: { toolStreaming: false } },
    }),
    imagesInResults: true,
    contextTokens: 200_000,
  },
};

const MAX_NAMED_MODELS = 30;

/** A server answered, and not with a stream. */
export class NoStream extends ModelError {}

/** One model at one provider. */
export class Model {
  /** `PROVIDER/MODEL`. */
  readonly name: string;
  readonly format: Format;
  readonly contextTokens: number;
  private sdk: Promise<LanguageModelV3> | undefined;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly id: string,
  ) {
    const { name, kind, contextTokens } = endpoint.provider;
    this.name = `${name}/${id}`;
    this.format = FORMATS[kind];
    this.contextTokens = contextTokens ?? this.format.contextTokens;
  }

  /** Makes one request. It resolves only to a whole reply, so that nothing is ever done on the word of half of one. */
  async ask(request: LanguageModelV3CallOptions, signal: AbortSignal, onText: (text: string) => void) {
    const { provider, key } = this.endpoint;
    try {
      // Without some key, the SDK would look for one in the environment. The endpoint replaces it.
      const settings = { baseURL: provider.baseUrl, apiKey: "none", fetch: this.fetch };
      const sdk = await (this.sdk ??= this.format.load(this.id, settings));
      const { stream } = await sdk.doStream(this.format.adapt({ ...request, abortSignal: signal }, this.id));
      const reply = await readReply(stream, onText);
      if (reply) return reply;
      throw new ModelError("ModelFailed", `The answer from ${provider.name} was cut short.`, "retry");
    } catch (error) {
      throwIfAborted(signal);
      throw toModelError(error, provider, key);
    }
  }

  close(): Promise<void> {
    return this.endpoint.close();
  }

  private readonly fetch: typeof fetch = async (url, init = {}) => {
    const response = await this.endpoint.fetch(url instanceof Request ? url.url : String(url), init);
    const type = /^(application\/json|text\/html)/.exec(response.headers.get("content-type") ?? "")?.[0];
    if (!response.ok || type === undefined) return response;
    await response.body?.cancel();
    const { name, baseUrl, kind } = this.endpoint.provider;
    throw new NoStream(
      "ModelFailed",
      `${name} answered with ${type} where a stream was asked for. Check that ${baseUrl} speaks ${kind}, and streams.`,
    );
  };
}

/** A model's own name may hold slashes, so only the first one divides. */
function split(providers: Providers, typed: string): { provider: Provider; id: string } {
  const [first = "", ...rest] = typed.split("/");
  if (rest.length > 0 || providers.names().includes(first))
    return { provider: providers.get(first), id: rest.join("/") };
  const [provider, ...others] = providers.list().filter(({ source }) => source !== "default");
  if (provider && others.length === 0) return { provider, id: typed };
  throw new ToolHostError(
    "InvalidInput",
    provider
      ? `Name the model as PROVIDER/MODEL, with --model or tool-host config set model. Set up here: ${[provider, ...others].map(({ name }) => name).join(", ")}.`
      : "No provider is set up. Set ANTHROPIC_API_KEY or OPENAI_API_KEY, give --model ollama/MODEL, or see tool-host provider add --help.",
  );
}

/** The model that a person named. Where there is only one provider, or it has only one model, that needs no naming. */
export async function openModel(state: AgentState, typed: string | undefined, signal: AbortSignal) {
  const providers = new Providers(state.folder);
  const { provider, id } = split(providers, typed ?? state.config.get("model"));
  const key = providers.keyOf(provider);
  const endpoint = new Endpoint(provider, key, state.config.get("modelTimeoutSeconds") * 1000);
  if (id !== "") return new Model(endpoint, id);
  try {
    const { offered = [] } = await endpoint.models(signal);
    if (offered.length === 1) return new Model(endpoint, offered.join());
    const some = offered.length > 0 ? ` It offers: ${offered.slice(0, MAX_NAMED_MODELS).join(", ")}.` : "";
    throw new ToolHostError(
      "InvalidInput",
      `Name a model, with --model ${provider.name}/MODEL or tool-host config set model ${provider.name}/MODEL.${some}`,
    );
  } catch (error) {
    await endpoint.close();
    throwIfAborted(signal);
    throw toModelError(error, provider, key);
  }
}
