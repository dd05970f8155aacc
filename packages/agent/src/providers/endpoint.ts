import { proxyFor, ToolHostError } from "@tool-host/protocol";
import { Agent, type Dispatcher, fetch as request, ProxyAgent } from "undici";
import * as z from "zod";
import { isOnThisMachine, type Provider } from "./providers.ts";

const LISTING_MS = 10_000;
/** Three times a stream of 128,000 tokens, with an event for each. */
const MAX_ANSWER_BYTES = 128 * 2 ** 20;
const Listing = z.object({ data: z.array(z.object({ id: z.string() })) });

function proxyTo({ name, baseUrl }: Provider): URL | undefined {
  try {
    return isOnThisMachine(baseUrl) ? undefined : proxyFor(baseUrl);
  } catch {
    throw new ToolHostError(
      "ModelFailed",
      `The proxy variables name no http:// or https:// address by which to reach ${name}. Correct them, or list it in NO_PROXY.`,
    );
  }
}

/** The way to one provider. Only this puts the key into a request. */
export class Endpoint {
  private readonly dispatcher: Dispatcher;

  /** Node's own fetch knows no proxy, and gives up after five minutes, which a model on a CPU may need. */
  constructor(
    readonly provider: Provider,
    readonly key: string | undefined,
    silenceMs: number,
    maxResponseSize = MAX_ANSWER_BYTES,
  ) {
    const proxy = proxyTo(provider);
    const limits = { headersTimeout: silenceMs, bodyTimeout: silenceMs, maxResponseSize };
    this.dispatcher = proxy ? new ProxyAgent({ uri: proxy.href, ...limits }) : new Agent(limits);
  }

  async fetch(url: string, init: RequestInit): Promise<Response> {
    const { key, provider, dispatcher } = this;
    const headers = new Headers(init.headers);
    for (const name of ["authorization", "x-api-key"]) headers.delete(name);
    const asBearer = provider.kind !== "anthropic" || provider.keyEnv === "ANTHROPIC_AUTH_TOKEN";
    if (key !== undefined)
      headers.set(asBearer ? "authorization" : "x-api-key", asBearer ? `Bearer ${key}` : key);
    // A redirect would carry the key and the conversation to an address that nobody chose.
    return request(url, { ...init, headers: [...headers], redirect: "manual", dispatcher });
  }

  /** The names of its models, if it tells. It rejects when the provider cannot be reached. */
  async models(signal: AbortSignal): Promise<{ status: number; offered?: string[] }> {
    const response = await this.fetch(`${this.provider.baseUrl}/models`, {
      headers: this.provider.kind === "anthropic" ? { "anthropic-version": "2023-06-01" } : {},
      signal: AbortSignal.any([signal, AbortSignal.timeout(LISTING_MS)]),
    });
    const listing = Listing.safeParse(await response.json().catch(() => undefined));
    return { status: response.status, offered: listing.data?.data.map(({ id }) => id) };
  }

  close(): Promise<void> {
    return this.dispatcher.destroy();
  }
}
