import { createReadStream } from "node:fs";
import type { IncomingMessage } from "node:http";
import { hasCode, idOf } from "@tool-host/protocol";
import type { FastifyInstance } from "fastify";
import type { PairingRecord } from "../records.ts";
import type { HubServices } from "../services.ts";
import { CONTENT_POLICY } from "./assets.ts";
import { gonePage, invitePage, visitorOf } from "./page.ts";

const HEADERS = {
  "cache-control": "no-store",
  "content-security-policy": CONTENT_POLICY,
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "x-robots-tag": "noindex",
};

/** A download may be slow, but not stand still. */
const STALL_MS = 60_000;

/** An invite's page, and below it the downloads, which only the invited can fetch. Neither spends the invite. */
export function serveInvitePage(
  app: FastifyInstance,
  { pairings, downloads, pendingLogins, quotas, counters }: HubServices,
  clientOf: (request: IncomingMessage) => string,
): void {
  function unspent(id: string, request: IncomingMessage): PairingRecord | undefined {
    try {
      return pairings.unspent(id, clientOf(request));
    } catch (error) {
      if (hasCode(error, "InviteInvalid")) return undefined;
      throw error;
    }
  }

  app.route<{ Params: { id: string; name?: string }; Querystring: { lang?: unknown } }>({
    method: ["GET", "HEAD"],
    url: "/i/:id/:name?",
    errorHandler(error, _request, reply) {
      void reply.headers(HEADERS).type("text/plain; charset=utf-8");
      if (!hasCode(error, "LimitExceeded"))
        return void reply.code(500).send("The hub could not show this.\n");
      counters.refusals.add(String(error.detail?.limit));
      void reply.code(429).header("retry-after", 60).send(`${error.message}\n`);
    },
    async handler({ method, headers, params, query, raw }, reply) {
      const [visitor, invite] = [visitorOf(headers, query.lang), unspent(params.id, raw)];
      void reply.headers(HEADERS).type("text/html; charset=utf-8");
      if (!invite) return reply.code(410).send(gonePage(visitor));
      // A stray slash would break the page's relative links. The browser carries the fragment over.
      if (params.name === "") return reply.redirect(`../${invite.inviteId}`);
      const offered = await downloads.list();
      if (params.name === undefined) return reply.send(invitePage(invite, visitor, offered));

      // The name only picks from the list, and never becomes a path.
      const download = offered.find(({ name }) => name === params.name);
      if (!download)
        return reply
          .code(404)
          .type("text/plain")
          .send("The hub has no such download. Reload the invite's page.\n");
      if (raw.socket.destroyed) return reply.hijack();
      raw.socket.once("close", quotas.downloads.take(idOf(invite.inviter.keys)));
      pendingLogins.leave(raw.socket.setTimeout(STALL_MS));
      return reply
        .type("application/octet-stream")
        .header("content-length", download.bytes)
        .header("content-disposition", `attachment; filename="${download.name}"`)
        .send(method === "HEAD" ? undefined : createReadStream(download.path));
    },
  });
}
