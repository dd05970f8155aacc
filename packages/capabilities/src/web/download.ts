// One GET, with every connection that it makes judged by the owner's rules.
import { type Destination, destinationOfUrl, patientTimeout, siteName } from "@tool-host/core";
import { VERSION } from "@tool-host/platform";
import { throwIfAborted, ToolHostError, visible } from "@tool-host/protocol";
import { type DialOptions, loadSites } from "@tool-host/system";
import { Agent, buildConnector, fetch, type Response } from "undici";

const MAX_BODY_BYTES = 16 * 2 ** 20;
const MAX_REDIRECTS = 10;
/** Counted while no question waits. */
const FETCH_MS = 60_000;

const HEADERS = {
  "user-agent": `Mozilla/5.0 (compatible; tool-host/${VERSION})`,
  accept: "text/markdown, text/html;q=0.9, */*;q=0.8",
};

export interface Downloaded {
  url: string;
  status: number;
  /** The whole header. */
  contentType: string;
  bytes: Buffer;
}

type Way = Pick<DialOptions, "gate" | "loopback"> & { isAsking: () => boolean };

const secure = buildConnector({});

async function bodyOf({ body }: Response): Promise<Buffer> {
  const pieces: Uint8Array[] = [];
  let size = 0;
  for await (const piece of (body ?? []) as AsyncIterable<Uint8Array>) {
    if ((size += piece.length) > MAX_BODY_BYTES)
      throw new ToolHostError(
        "LimitExceeded",
        `That is larger than ${MAX_BODY_BYTES / 2 ** 20} MiB. Download it with Browser or a command.`,
      );
    pieces.push(piece);
  }
  return Buffer.concat(pieces);
}

export async function download(first: URL, way: Way, cancelled: AbortSignal): Promise<Downloaded> {
  const { dial, Refusal, whyUnreached } = await loadSites();
  const limit = patientTimeout(FETCH_MS, way.isAsking, cancelled);
  const { signal } = limit;
  let url = first.href;
  let destination = destinationOfUrl(url) as Destination;
  const dispatcher = new Agent({
    connect(options, done) {
      const scheme = options.protocol === "https:" ? "https" : "http";
      dial(destination, { ...way, scheme, signal }).then(
        ({ socket }) =>
          scheme === "https" ? secure({ ...options, httpSocket: socket }, done) : done(null, socket),
        (error: unknown) => done(error as Error, null),
      );
    },
  });
  try {
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await fetch(url, { headers: HEADERS, redirect: "manual", dispatcher, signal });
      const { status, headers } = response;
      const location = status >= 300 && status < 400 ? headers.get("location") : null;
      if (location === null)
        return { url, status, contentType: headers.get("content-type") ?? "", bytes: await bodyOf(response) };
      await response.body?.cancel();
      const next = new URL(location, url);
      const leadsTo = next.protocol.startsWith("http") ? destinationOfUrl(next.href) : undefined;
      if (!leadsTo) throw new Error("it redirects to something other than a web page");
      next.username = next.password = "";
      [url, destination] = [next.href, leadsTo];
    }
    throw new Error("it redirects too often. If it wants cookies, use Browser");
  } catch (error) {
    throwIfAborted(cancelled);
    if (signal.aborted)
      throw new ToolHostError(
        "Timeout",
        `${siteName(destination)} did not send the page within ${FETCH_MS / 1000} s.`,
      );
    const cause = error instanceof TypeError ? (error.cause ?? error) : error;
    if (cause instanceof Refusal) throw cause.about(destination);
    if (cause instanceof ToolHostError) throw cause;
    throw new ToolHostError(
      "FetchFailed",
      `Nothing could be fetched from ${siteName(destination)}: ${visible(whyUnreached(cause))}`,
    );
  } finally {
    limit.end();
    void dispatcher.destroy();
  }
}
