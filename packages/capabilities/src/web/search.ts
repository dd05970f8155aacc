import { clipped, isLoopback } from "@tool-host/core";
import { proxyFor, throwIfAborted, ToolHostError, visible } from "@tool-host/protocol";
import { loadSites } from "@tool-host/system";
import { decodeHTML } from "entities";
import { Agent, fetch, ProxyAgent } from "undici";
import * as z from "zod";

const MAX_RESULTS = 10;
const SEARCH_MS = 20_000;
const MAX_ANSWER_BYTES = 4 * 2 ** 20;
const BRAVE_KEY = "BRAVE_API_KEY";

const Hit = z.object({
  url: z.string(),
  title: z.string().nullish(),
  content: z.string().nullish(),
  description: z.string().nullish(),
});

interface Service {
  name: string;
  url: URL;
  headers?: Record<string, string>;
  hitsIn(answer: unknown): z.infer<typeof Hit>[];
  /** What to do about an HTTP status. */
  advice: Record<number, string>;
}

const failed = (message: string) => new ToolHostError("FetchFailed", message);

function brave(query: string): Service {
  const key = process.env[BRAVE_KEY]?.trim() ?? "";
  if (!/^[!-~]+$/.test(key)) throw failed(`Brave needs its key in the agent's variable ${BRAVE_KEY}.`);
  const Answer = z.object({ web: z.object({ results: z.array(Hit) }).optional() });
  const parameters = new URLSearchParams({ q: query, count: String(MAX_RESULTS), text_decorations: "false" });
  const badKey = `Check the key in ${BRAVE_KEY}.`;
  return {
    name: "Brave",
    url: new URL(`https://api.search.brave.com/res/v1/web/search?${parameters.toString()}`),
    headers: { "x-subscription-token": key },
    hitsIn: (answer) => Answer.parse(answer).web?.results ?? [],
    advice: { 401: badKey, 403: badKey, 422: badKey, 429: "The key's quota is used up for now." },
  };
}

function searxng(address: string, query: string): Service {
  const Answer = z.object({ results: z.array(Hit), unresponsive_engines: z.array(z.unknown()).default([]) });
  const parameters = new URLSearchParams({ q: query, format: "json" });
  return {
    name: "SearXNG",
    url: new URL(`${address.replace(/(\/search)?\/*$/, "")}/search?${parameters.toString()}`),
    hitsIn(answer) {
      const { results, unresponsive_engines: silent } = Answer.parse(answer);
      if (results.length > 0 || silent.length === 0) return results;
      throw failed(
        `SearXNG found nothing, and some of its engines failed: ${visible(clipped(silent.flat().join(" "), 300))}`,
      );
    },
    advice: {
      403: "Add json to search.formats in its settings.yml.",
      429: "Its limiter refuses programs. Use a server of your own.",
    },
  };
}

const plain = (text: string | null | undefined, most: number) =>
  visible(
    clipped(
      decodeHTML(text ?? "")
        .replace(/\s+/g, " ")
        .trim(),
      most,
    ),
  );

/** `setting` is the value of `webSearch`. */
export async function search(setting: string, query: string, cancelled: AbortSignal) {
  if (setting === "")
    throw failed(
      "No search service is set. The agent's person can run tool-host config set webSearch, with brave or the address of a SearXNG server.",
    );
  const service = setting === "brave" ? brave(query) : searxng(setting, query);
  const { name, url, advice } = service;
  const proxy = isLoopback(url.hostname) ? undefined : proxyFor(url.href);
  const limits = { maxResponseSize: MAX_ANSWER_BYTES };
  const dispatcher = proxy ? new ProxyAgent({ uri: proxy.href, ...limits }) : new Agent(limits);
  try {
    const signal = AbortSignal.any([cancelled, AbortSignal.timeout(SEARCH_MS)]);
    const headers = { accept: "application/json", ...service.headers };
    // A redirect would carry the key to an address that nobody chose.
    const response = await fetch(url, { headers, redirect: "manual", dispatcher, signal });
    if (!response.ok)
      throw failed(
        `${name} answered ${response.status}. ${advice[response.status] ?? "Check the setting webSearch, or try again later."}`,
      );
    return service
      .hitsIn(await response.json())
      .slice(0, MAX_RESULTS)
      .map((hit) => ({
        title: plain(hit.title, 200),
        url: visible(clipped(hit.url, 2000)),
        snippet: plain(hit.content ?? hit.description, 400),
      }));
  } catch (error) {
    throwIfAborted(cancelled);
    if (error instanceof ToolHostError) throw error;
    if (error instanceof SyntaxError || error instanceof z.ZodError)
      throw failed(`The answer is not one of ${name}'s. Check the setting webSearch.`);
    const { whyUnreached } = await loadSites();
    throw failed(
      `${name} could not be reached: ${visible(whyUnreached(error instanceof TypeError ? (error.cause ?? error) : error))}`,
    );
  } finally {
    void dispatcher.destroy();
  }
}
