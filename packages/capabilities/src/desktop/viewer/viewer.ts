// The person's end of a live view: noVNC, on a page that only they can open.
import { readFileSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { loadPrivatePage } from "@tool-host/platform";
import type { Pipe } from "@tool-host/protocol";
import { type WebSocket, WebSocketServer } from "ws";
import { Lane, liveViewStream, NOTHING } from "../live-view.ts";

export const VIEW_TOOL = liveViewStream.name;

const MAX_MESSAGE_BYTES = 64 * 1024;

const html = (nonce: string) => `<!doctype html>
<html lang="en">
<title>The assistant's desktop · tool-host</title>
<style nonce="${nonce}">
  body { margin: 0; height: 100vh; display: grid; grid-template-rows: auto 1fr; font: 15px system-ui, sans-serif; color: #1c1c1e; }
  header { display: flex; gap: 12px; align-items: center; justify-content: space-between; padding: 8px 12px; }
  main { min-height: 0; overflow: hidden; }
  button { font: inherit; padding: 6px 14px; border: 0; border-radius: 6px; color: #fff; background: #1a56c4; }
</style>
<header><span role="status"></span><strong role="alert"></strong><button></button></header>
<main></main>
<script type="module" nonce="${nonce}">
  import RFB from "./novnc.js";
  const [status, wish, done, screen] = ["span", "strong", "button", "main"].map((name) => document.querySelector(name));
  const say = (element, en, zh) => (element.textContent = navigator.language.startsWith("zh") ? zh : en);
  const viewer = new RFB(screen, "ws" + location.href.slice(4));
  viewer.scaleViewport = viewer.viewOnly = true;
  const take = (isTaken) => {
    viewer.viewOnly = !isTaken;
    if (isTaken) viewer.focus();
    say(status, isTaken ? "You have the desktop." : "You are watching.", isTaken ? "现在由你操作桌面。" : "你正在观看。");
    say(done, isTaken ? "Done, hand it back" : "Take over", isTaken ? "已完成，交还" : "接手");
  };
  take(false);
  done.onclick = async () => {
    const isTaking = viewer.viewOnly;
    await fetch(isTaking ? "take" : "done", { method: "POST" });
    take(isTaking);
  };
  const wishes = new EventSource("wishes");
  wishes.onerror = () => wishes.close();
  wishes.onmessage = ({ data }) => {
    const reason = JSON.parse(data);
    say(wish, reason && "The assistant asks you to take over. Its reason: " + reason, reason && "助手请你接手。它的理由：" + reason);
  };
  viewer.addEventListener("disconnect", () => say(document.body, "This view has ended. You can close the page.", "观看已结束，可以关闭此页面。"));
</script>`;

/** Serves until the pipe closes. `onReady` gets the page's address once there is something to see. */
export async function serveViewer(pipe: Pipe, onReady: (url: string) => void): Promise<void> {
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_MESSAGE_BYTES });
  const send = (lane: number, bytes: Buffer = NOTHING) => void pipe.send(lane, bytes).catch(() => undefined);
  let viewer: WebSocket | undefined;
  /** While the host has yet to confirm a new connection, bytes are the last one's. */
  let unconfirmed = 0;
  let [wish, listener] = ["", undefined as ServerResponse | undefined];
  const tell = () => listener?.write(`data: ${JSON.stringify(wish)}\n\n`);
  function adopt(socket: WebSocket): void {
    viewer?.removeAllListeners("close").removeAllListeners("message").close();
    viewer = socket.on("error", () => undefined).on("close", () => send(Lane.close));
    socket.on("message", (bytes: Buffer) => send(Lane.bytes, Buffer.from(bytes)));
    unconfirmed++;
    send(Lane.open);
  }
  const page = await (
    await loadPrivatePage()
  ).servePrivately({
    html,
    respond(name, { method }, response) {
      if (name === "novnc.js")
        response
          .writeHead(200, { "content-type": "text/javascript" })
          .end(readFileSync(new URL("novnc.js", import.meta.url)));
      else if (name === "wishes") {
        listener?.end();
        listener = response.writeHead(200, { "content-type": "text/event-stream" });
        tell();
      } else if ((name === "take" || name === "done") && method === "POST") {
        send(Lane[name]);
        response.writeHead(204).end();
      }
      return response.headersSent;
    },
    upgrade: (request, socket, head) => sockets.handleUpgrade(request, socket, head, adopt),
  });
  try {
    for (let packet; (packet = await pipe.receive());) {
      const { lane, bytes } = packet;
      if (lane === Lane.ready) onReady(page.url);
      else if (lane === Lane.open) unconfirmed--;
      else if (lane === Lane.wish) {
        wish = bytes.toString();
        tell();
      } else if (unconfirmed === 0) viewer?.send(Buffer.from(bytes));
    }
  } finally {
    viewer?.terminate();
    listener?.end();
    page.close();
  }
}
