// The person's end of a live view: a page on this machine's loopback, whose address holds a secret.
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { type Pipe, randomId } from "@tool-host/protocol";
import { Lane, liveViewStream } from "../live-view.ts";
import { pageWith } from "./page.ts";

export const VIEW_TOOL = liveViewStream.name;

const MAX_MESSAGE_BYTES = 64 * 1024;

/** Serves until the pipe closes. `onReady` gets the page's address once there is something to see. */
export async function serveViewer(pipe: Pipe, onReady: (url: string) => void): Promise<void> {
  const [path, nonce] = [`/${randomId(16)}/`, randomId(16)];
  const headers = {
    "cache-control": "no-store",
    "referrer-policy": "no-referrer",
    "content-security-policy": `default-src 'none'; img-src data:; connect-src 'self'; script-src 'nonce-${nonce}'; style-src 'nonce-${nonce}'; frame-ancestors 'none'`,
  };
  /** The latest of each kind, for a page that is opened later. */
  const latest = new Map<string, string>();
  let watcher: ServerResponse | undefined;
  const server = createServer((request, response) => {
    const answer = (status: number, type: string) =>
      response.writeHead(status, { ...headers, "content-type": type });
    if (request.url === path) answer(200, "text/html; charset=utf-8").end(pageWith(nonce));
    else if (request.url === `${path}events`) {
      watcher?.end("event: over\ndata:\n\n");
      watcher = answer(200, "text/event-stream");
      watcher.write([...latest.values()].join(""));
    } else if (
      request.url === `${path}input` &&
      Number(request.headers["content-length"]) <= MAX_MESSAGE_BYTES
    )
      void buffer(request)
        .then((message) => pipe.send(Lane.message, message))
        .then(
          () => answer(204, "text/plain").end(),
          () => response.destroy(),
        );
    else answer(404, "text/plain").end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  try {
    for (let packet; (packet = await pipe.receive());) {
      if (latest.size === 0) onReady(`http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`);
      const kind = packet.lane === Lane.picture ? "picture" : "news";
      const event = `event: ${kind}\ndata: ${packet.bytes.toString("base64")}\n\n`;
      latest.set(kind, event);
      watcher?.write(event);
    }
  } finally {
    if (watcher)
      await new Promise(
        (sent) => watcher?.on("close", sent).end("event: over\ndata:\n\n") && setTimeout(sent, 500).unref(),
      );
    server.close().closeAllConnections();
  }
}
