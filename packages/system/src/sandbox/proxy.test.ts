import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { DomainProxy } from "./proxy.ts";

async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return server;
}

/** A client of a proxy that lists only `server`. */
async function clientFor(server) {
  const listed = `127.0.0.1:${(await listening(server)).address().port}`;
  const proxy = new DomainProxy(await listening(net.createServer()), { get: () => [listed] });
  onTestFinished(() => proxy.close());
  return { listed, client: net.connect(proxy.port, "127.0.0.1") };
}

test("a listed server is asked for its own site, whatever Host the command names", async () => {
  const { listed, client } = await clientFor(
    http.createServer(({ headers }, response) => response.end(headers.host)),
  );
  client.write(`GET http://${listed}/ HTTP/1.1\r\nHost: other.invalid\r\nConnection: close\r\n\r\n`);
  expect((await text(client)).split("\r\n").at(-1)).toBe(listed);
});

test("a tunnel ends with its client, though the server would keep it open", async () => {
  const server = net.createServer({ allowHalfOpen: true });
  const { listed, client } = await clientFor(server);
  client.write(`CONNECT ${listed} HTTP/1.1\r\n\r\n`);
  const [[far]] = await Promise.all([once(server, "connection"), once(client, "data")]);
  client.destroy();
  await once(far.resume(), "end");
  const writing = setInterval(() => far.write("more"), 5);
  onTestFinished(() => clearInterval(writing));
  expect((await once(far, "error"))[0].code).toMatch(/EPIPE|ECONNRESET/);
});
