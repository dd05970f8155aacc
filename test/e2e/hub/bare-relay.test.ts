import { execFileSync } from "node:child_process";
import { Socket } from "node:net";
import { AgentChannel, openHub, pairingKey } from "@tool-host/protocol";
import { expect, test } from "vitest";
import { faultyPair } from "../../rig/faulty-pair.ts";
import { CLI } from "../../rig/machine.ts";
import { pair } from "../../rig/pair.ts";
import { needs } from "../../rig/programs.ts";
import { rawClient } from "../../rig/raw-client.ts";

test("a leg drops its WebSocket frames only when it is direct, and takes them back if that fails", async () => {
  const { inviter, legs } = await faultyPair();
  const [{ pairingId, keys }, identity] = [
    await inviter.directory.find("box"),
    await inviter.state.identity(),
  ];
  const options = { key: pairingKey("channel", identity, keys, pairingId), heartbeatSeconds: 15 };
  async function isBare(port, { host = "127.0.0.1", handshake = true } = {}) {
    const dial = { type: "dial", pairingId };
    const { socket } = await openHub({ url: `http://${host}:${port}` }, dial, {
      login: { role: "agent", identity },
    });
    if (handshake) await (await AgentChannel.connect(socket, options)).flush();
    socket.close();
    await socket.closed;
    return socket.stream instanceof Socket;
  }
  const [{ client, hub }] = legs.host.live;
  const [proxied, direct] = [client.localPort, hub.remotePort];
  expect(await isBare(proxied)).toBe(false);
  expect(await isBare(direct)).toBe(true);
  // Where bare legs have worked, a failure may just as well be the other end's.
  for (let failures = 0; failures < 5; failures++)
    expect(await isBare(direct, { handshake: false })).toBe(true);
  expect(await isBare(direct)).toBe(false);
  expect(await isBare(direct, { host: "localhost", handshake: false })).toBe(true);
  expect(await isBare(direct, { host: "localhost" })).toBe(false);
});

test("a bare leg that is reset under a write, with answers still unread, closes without a heartbeat", async (context) => {
  const ps = needs(context, "ps");
  const paired = await pair();
  const { channel, open } = await rawClient(paired);
  await open({ type: "ping" }).next();
  for (let count = 0; count < 50; count++) open({ type: "ping" });
  for (let turn = 0; turn < 2; turn++) await new Promise(setImmediate);

  // All of this blocks, so that this process reads nothing meanwhile.
  const frames = channel.open();
  execFileSync(process.execPath, [CLI, "test", "box"], { env: paired.agent.env });
  paired.hub.child.kill("SIGKILL");
  while (!execFileSync(ps, ["-o", "stat=", "-p", String(paired.hub.pid)]).includes("Z"));
  for (let count = 0; count < 8; count++) void frames.sendPacket({ lane: 1, bytes: Buffer.alloc(2 ** 20) });
  await channel.closed;
  expect(channel.isOpen).toBe(false);
});
