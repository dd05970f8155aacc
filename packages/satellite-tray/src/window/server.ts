import { readFile } from "node:fs/promises";
import type { ServerResponse } from "node:http";
import { explain, type Explanation } from "@tool-host/core";
import { visible, visibleLines } from "@tool-host/protocol";
import type { FastifyError, FastifyReply, FastifyRequest } from "fastify";
import * as z from "zod";
import { act, type Actions } from "./actions.ts";
import { isOwnUser } from "@tool-host/platform";
import { WindowAuth } from "./auth.ts";

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; " +
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  "x-frame-options": "DENY",
  "x-content-type-options": "nosniff",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "same-origin",
  "cache-control": "no-store",
};

/** The build puts these beside the program. They hold nothing of the owner's, so they need no secret. */
const FILES = {
  "/": ["window.html", "text/html"],
  "/window.js": ["window.js", "text/javascript"],
  "/window.css": ["window.css", "text/css"],
  "/window.svg": ["window.svg", "image/svg+xml"],
} as const;

/** Every reply passes through here, so no text can reach the page with a hidden character in it. */
function shown(key: string, value: unknown): unknown {
  if (typeof value !== "string" || key === "raw") return value;
  return ["command", "text", "diff", "report"].includes(key) ? visibleLines(value) : visible(value);
}

const send = (reply: FastifyReply, status: number, body: object) =>
  reply.code(status).type("application/json").send(JSON.stringify(body, shown));

const LOCKED: Explanation = {
  code: "AuthenticationFailed",
  en: "Open this window from the tray icon, or by starting tool-host again.",
  zh: "请通过托盘图标打开这个窗口，或再次启动 tool-host。",
};

/** Only the page posts. Whatever else comes may be a person at a wrong address, who gets a sentence in their language. */
function refuse(reply: FastifyReply, status: number) {
  const { method, headers } = reply.request;
  if (method !== "GET") return send(reply, status, { error: LOCKED });
  const language = headers["accept-language"]?.startsWith("zh") ? "zh" : "en";
  return reply.code(status).type("text/plain; charset=utf-8").send(LOCKED[language]);
}

/** An undo names each path that the owner has unticked. */
const MAX_UNDO_BYTES = 64 * 1024 * 1024;

/** The time that a tab has to ask again after an answer. */
const BETWEEN_MS = 1000;

const FromVisibleTab = z.object({ wait: z.literal(true) });

/** Whether anyone can see the window. A tab that is on screen always waits for the next view, and a hidden one never. */
class Presence {
  private waiting = 0;
  private answeredAt = 0;

  get isOnScreen(): boolean {
    return this.waiting > 0 || Date.now() - this.answeredAt < BETWEEN_MS;
  }

  /** Takes note of a request for the view. */
  note(body: unknown, response: ServerResponse): void {
    if (!FromVisibleTab.safeParse(body).success) return;
    this.waiting++;
    response.once("close", () => {
      this.waiting--;
      if (response.writableEnded) this.answeredAt = Date.now();
    });
  }
}

export interface WindowServer {
  /** The address with the lasting secret. */
  url: string;
  /** Whether some tab shows the window just now. */
  readonly isOnScreen: boolean;
  /** An address that works once, and is fit for a command line. `at` says what the window shows first. */
  ticketUrl(at?: Record<string, string>): string;
  close(): Promise<void>;
}

/** Serves the owner's window on loopback. `settle` is awaited after each change, so that the next view shows it. */
export async function serveWindow(actions: Actions, settle: () => Promise<void>): Promise<WindowServer> {
  const { default: fastify } = await import("fastify");
  const app = fastify({ forceCloseConnections: true });
  const [auth, presence] = [new WindowAuth(), new Presence()];
  let origin = "";

  app.addHook("onRequest", async ({ headers, method }, reply) => {
    reply.headers(HEADERS);
    // A name that was pointed at loopback has another Host, and another page has another Origin.
    const isOurs = headers.origin === origin || (headers.origin === undefined && method === "GET");
    if (`http://${headers.host ?? ""}` !== origin || !isOurs) await refuse(reply, 403);
  });
  app.setNotFoundHandler((_, reply) => refuse(reply, 404));
  // What fails before an action runs, such as a request that is too large.
  app.setErrorHandler((error: FastifyError, _, reply) =>
    send(reply, error.statusCode ?? 500, { error: explain(error) }),
  );
  for (const [path, [name, type]] of Object.entries(FILES)) {
    // Read now, because an upgrade may replace the files under a running satellite.
    const content = await readFile(new URL(name, import.meta.url));
    app.get(path, (_, reply) => reply.type(`${type}; charset=utf-8`).send(content));
  }
  app.post("/enter", async ({ headers, socket }, reply) => {
    const ticket = headers.authorization?.replace("Ticket ", "");
    const secret = (await isOwnUser(socket)) ? auth.redeem(ticket) : undefined;
    return secret === undefined ? refuse(reply, 401) : send(reply, 200, { value: secret });
  });
  // Before the body is read, so that only the owner can send a large one.
  const onRequest = async ({ headers }: FastifyRequest, reply: FastifyReply) => {
    if (!auth.admits(headers.authorization)) await refuse(reply, 401);
  };
  for (const name of Object.keys(actions) as (keyof Actions)[]) {
    const bodyLimit = name === "undo" || name === "undoPlan" ? MAX_UNDO_BYTES : undefined;
    app.post(`/api/${name}`, { onRequest, bodyLimit }, async ({ headers, body }, reply) => {
      if (!auth.admits(headers.authorization)) return refuse(reply, 401);
      if (name === "view") presence.note(body, reply.raw);
      try {
        const value = await act(actions, name, body).finally(name === "view" ? undefined : settle);
        // A view is long in coming, and its secret may have been withdrawn since.
        return await (auth.admits(headers.authorization) ? send(reply, 200, { value }) : refuse(reply, 401));
      } catch (error) {
        return send(reply, 400, { error: explain(error) });
      }
    });
  }

  origin = await app.listen({ host: "127.0.0.1", port: 0 });
  return {
    url: `${origin}/#secret=${auth.secret}`,
    get isOnScreen() {
      return presence.isOnScreen;
    },
    ticketUrl: (at) => `${origin}/#${new URLSearchParams({ ticket: auth.newTicket(), ...at }).toString()}`,
    close: () => app.close(),
  };
}
