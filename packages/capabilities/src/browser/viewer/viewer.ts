// The person's end of a live view.
import type { ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { loadPrivatePage } from "@tool-host/platform";
import type { Pipe } from "@tool-host/protocol";
import { Lane, liveViewStream } from "../live-view.ts";
import { pageWith } from "./page.ts";

export const VIEW_TOOL = liveViewStream.name;

const MAX_MESSAGE_BYTES = 64 * 1024;

/** Serves until the pipe closes. `onReady` gets the page's address once there is something to see. */
export async function serveViewer(pipe: Pipe, onReady: (url: string) => void): Promise<void> {
  /** The latest of each kind, for a page that is opened later. */
  const latest = new Map<string, string>();
  let watcher: ServerResponse | undefined;
  const page = await (
    await loadPrivatePage()
  ).servePrivately({
    html: pageWith,
    respond(name, request, response) {
      if (name === "events") {
        watcher?.end();
        watcher = response.writeHead(200, { "content-type": "text/event-stream" });
        watcher.write([...latest.values()].join(""));
        return true;
      }
      if (name !== "input" || !(Number(request.headers["content-length"]) <= MAX_MESSAGE_BYTES)) return false;
      buffer(request)
        .then((message) => pipe.send(Lane.message, message))
        .then(
          () => response.writeHead(204).end(),
          () => response.destroy(),
        );
      return true;
    },
  });
  try {
    for (let packet; (packet = await pipe.receive());) {
      if (latest.size === 0) onReady(page.url);
      const kind = packet.lane === Lane.picture ? "picture" : "news";
      const event = `event: ${kind}\ndata: ${packet.bytes.toString("base64")}\n\n`;
      latest.set(kind, event);
      watcher?.write(event);
    }
  } finally {
    page.close();
  }
}
