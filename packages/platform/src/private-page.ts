import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import { randomId } from "@tool-host/protocol";
import { isOwnUser } from "./peer-user.ts";

export interface PrivatePage {
  /** The whole document. Its scripts and styles carry `nonce`. */
  html(nonce: string): string;
  /** `name` is what follows the page's own address. False if there is no such thing. */
  respond?(name: string, request: IncomingMessage, response: ServerResponse): boolean;
  upgrade?(request: IncomingMessage, socket: Duplex, head: Buffer): void;
}

/** Serves one page on loopback, at an address that holds a secret, and where the system can tell, to this user alone. */
export async function servePrivately(page: PrivatePage): Promise<{ url: string; close(): void }> {
  const [path, nonce] = [`/${randomId(16)}/`, randomId(16)];
  const admits = async ({ url, socket }: IncomingMessage) =>
    url?.startsWith(path) === true && (await isOwnUser(socket));
  async function respond(request: IncomingMessage, response: ServerResponse) {
    const name = (await admits(request)) ? request.url?.slice(path.length) : undefined;
    response.setHeader("cache-control", "no-store").setHeader("referrer-policy", "no-referrer");
    if (name === "") {
      const policy = `default-src 'none'; img-src data: blob:; connect-src 'self'; script-src 'nonce-${nonce}'; style-src 'nonce-${nonce}'; frame-ancestors 'none'`;
      response
        .writeHead(200, { "content-type": "text/html; charset=utf-8", "content-security-policy": policy })
        .end(page.html(nonce));
    } else if (name === undefined || !page.respond?.(name, request, response)) response.writeHead(404).end();
  }
  const server = createServer(
    (request, response) => void respond(request, response).catch(() => response.destroy()),
  );
  server.on("upgrade", (request, socket, head) => {
    socket.on("error", () => undefined);
    void admits(request).then((isAdmitted) =>
      isAdmitted && page.upgrade ? page.upgrade(request, socket, head) : socket.destroy(),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`,
    close: () => server.close().closeAllConnections(),
  };
}
