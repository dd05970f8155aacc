import { once } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { HubPeer } from "./peer.ts";

test.each([true, false])(
  "a relay's leg is closed even if its reader has stopped (bare: %s)",
  async (bare) => {
    const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
    await once(server, "listening");
    const client = new WebSocket(`ws://127.0.0.1:${server.address().port}`);
    const [[socket, request]] = await Promise.all([once(server, "connection"), once(client, "open")]);
    onTestFinished(() => (vi.useRealTimers(), client.terminate(), server.close()));
    client.pause();
    const peer = Object.assign(new HubPeer(socket, request.socket), { wantsBare: bare });
    peer.toRelay().write(Buffer.alloc(32 * 2 ** 20));

    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    // Anyone can send a revocation again, and each has the relay finished.
    for (let at = 0; at < 3; at++) peer.finish();
    expect(vi.getTimerCount()).toBe(1);
    vi.advanceTimersByTime(29_000);
    expect(request.socket.destroyed).toBe(false);
    vi.advanceTimersByTime(1_000);
    expect(request.socket.destroyed).toBe(true);
  },
);

test("a client that never reads cannot make answers pile up", async () => {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0, autoPong: false });
  await once(server, "listening");
  const client = new WebSocket(`ws://127.0.0.1:${server.address().port}`);
  const [[socket, request]] = await Promise.all([once(server, "connection"), once(client, "open")]);
  onTestFinished(() => (client.terminate(), server.close()));
  client.pause();
  const peer = new HubPeer(socket, request.socket);
  peer.reply({ fills: "a".repeat(32 * 2 ** 20) });

  const before = socket.bufferedAmount;
  for (let at = 0; at < 1_000; at++) client.ping(Buffer.alloc(125));
  await new Promise((read) => ((peer.onMessage = read), client.send('{"type":"status","status":""}')));
  expect(socket.bufferedAmount - before).toBe(64 * 127);
  peer.send({ type: "ring", ticket: "" });
  expect(request.socket.destroyed).toBe(true);
});
