import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { randomId } from "@tool-host/protocol";

/** What to make of a request: the tools are known, or the client gets these events and asks again, or it is left waiting. */
export type Reading = { tools: string[] } | { events: { type: string }[] } | undefined;

/**
 * Learns which tools a client offers by standing in for its model, on loopback. `start` runs the client against `url`
 * until `signal` aborts.
 */
export async function toolsSentToModel(
  start: (url: string, signal: AbortSignal) => Promise<unknown>,
  read: (body: unknown) => Reading,
): Promise<string[]> {
  // Other users of this machine can reach the port, and must not be able to answer for the client.
  const [secretPath, done] = [`/${randomId(16)}`, new AbortController()];
  let tools: string[] = [];
  const server = createServer((request, response) => {
    const refuse = () => void response.writeHead(400).end();
    if (!request.url?.startsWith(secretPath)) return refuse();
    json(request)
      .then((body) => {
        const reading = read(body);
        if (!reading || done.signal.aborted) return;
        if ("tools" in reading) {
          ({ tools } = reading);
          return done.abort();
        }
        const events = reading.events.map(
          (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`,
        );
        response.writeHead(200, { "content-type": "text/event-stream" }).end(events.join(""));
      })
      .catch(refuse);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    await start(`http://127.0.0.1:${(server.address() as AddressInfo).port}${secretPath}`, done.signal);
    return tools;
  } finally {
    server.close().closeAllConnections();
  }
}

/** With these variables a client reaches the stand-in directly, also if its own settings name a proxy. */
export const NO_PROXY = Object.fromEntries(
  Object.entries({
    http_proxy: undefined,
    https_proxy: undefined,
    all_proxy: undefined,
    no_proxy: "127.0.0.1",
  }).flatMap(([name, value]) => [
    [name, value],
    [name.toUpperCase(), value],
  ]),
);
