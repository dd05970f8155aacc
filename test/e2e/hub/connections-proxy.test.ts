import http from "node:http";
import net from "node:net";
import { openHub } from "@tool-host/protocol";
import { expect, test, vi } from "vitest";
import { certificate } from "../../rig/certificate.ts";
import { listenOnLoopback } from "../../rig/faulty-proxy.ts";
import { invited } from "../../rig/invited.ts";
import { codeOf } from "../../rig/pair.ts";
import { afterTest, readTree } from "../../rig/scratch.ts";

const LOGIN = "me:sesame%40100%";

/** A proxy that wants a password, and opens tunnels to the test's hub alone. It notes where each was asked to lead. */
async function forwardProxy(hubPort: number) {
  const asked: string[] = [];
  const server = http.createServer().on("connect", ({ url, headers }, client) => {
    asked.push(url);
    if (headers["proxy-authorization"] !== `Basic ${btoa("me:sesame@100%")}`)
      return void client.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    const hub = net.connect(hubPort, "127.0.0.1").on("error", () => client.destroy());
    client.on("close", () => hub.destroy()).write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(hub).pipe(client);
  });
  return { asked, address: `127.0.0.1:${await listenOnLoopback(server)}` };
}

test.for(["HTTP_PROXY", "HTTPS_PROXY"])(
  "join and serve go through %s, and never show its password",
  async (name, context) => {
    const tls = name === "HTTPS_PROXY" && certificate(context, "IP:127.0.0.1");
    const flags = tls ? ["--tls-cert", tls.cert, "--tls-key", tls.key] : [];
    const { hub, host, joins, goOnline, connect } = await invited([
      "--listen",
      "127.0.0.1",
      "--port",
      "0",
      ...flags,
    ]);
    const { asked, address } = await forwardProxy(hub.port);
    const through = (proxy) => ({
      [name]: proxy,
      NODE_EXTRA_CA_CERTS: tls.cert,
      TOOL_HOST_LOG: "debug",
      DEBUG: "*",
    });

    // Without a scheme it is a plain HTTP proxy, whatever the hub speaks.
    const refused = await joins(through(`me:sesame-not@${address}`));
    expect(refused.stderr).toMatch(new RegExp(`through the proxy ${address} .*407.*user name and password`));
    const { joined, serving } = await goOnline(through(`http://${LOGIN}@${address}`));
    expect(codeOf(await (await connect()).call("ReadFile", { path: "." }))).toBe("ok");
    // The refused try; a look at the invite, and its claim; the socket that waits, and the one for the channel.
    expect(asked).toEqual(Array(5).fill(`127.0.0.1:${hub.port}`));

    await hub.stop();
    await serving.says(/Offline for.* through the proxy/);
    const shown = [
      refused,
      joined,
      serving.stdout,
      serving.stderr,
      await host.json("status"),
      readTree(host.home),
    ];
    expect(JSON.stringify(shown)).not.toMatch(new RegExp(`sesame|${btoa("me:sesame")}`));
  },
);

test("join and serve go straight to a hub that NO_PROXY lists", async () => {
  const { hub, joins, goOnline, connect } = await invited();
  const { asked, address } = await forwardProxy(hub.port);
  for (const unusable of [`socks5://${LOGIN}@${address}`, `http://127.0.0.1:${hub.port}/sesame@${address}`]) {
    const { stderr } = await joins({ HTTP_PROXY: unusable });
    expect(stderr).toContain("is not an http:// or https:// address");
    expect(stderr).not.toContain("sesame");
  }
  await goOnline({ HTTP_PROXY: `http://${LOGIN}@${address}`, NO_PROXY: "example.com, 127.0.0.1" });
  expect(codeOf(await (await connect()).call("ReadFile", { path: "." }))).toBe("ok");
  expect(asked).toEqual([]);
});

test("no connection is left open to a proxy that never answers", async () => {
  const [sockets, giveUp] = [[], new AbortController()];
  const server = net.createServer((socket) => (sockets.push(socket.resume()), giveUp.abort()));
  const url = `http://127.0.0.1:${await listenOnLoopback(server)}`;
  for (const [name, value] of Object.entries({ http_proxy: url, no_proxy: "", NO_PROXY: "" }))
    vi.stubEnv(name, value);
  afterTest(() => vi.unstubAllEnvs());
  const opening = openHub({ url }, { type: "peek", inviteId: "0".repeat(20) }, { signal: giveUp.signal });
  await expect(opening).rejects.toThrow("through the proxy");
  await expect.poll(() => sockets.map(({ destroyed }) => destroyed)).toEqual([true]);
});
