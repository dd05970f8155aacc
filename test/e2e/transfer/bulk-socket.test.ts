// A piped call that carries much moves to a socket of its own. Each test sees that socket at a proxy on the host's leg.
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { INPUT_PACKET_BYTES, Lane, STREAM_TOOL } from "@tool-host/capabilities/shell";
import { openHub, pairingKey, PipeEnd } from "@tool-host/protocol";
import { expect, test } from "vitest";
import { FaultyProxy } from "../../rig/faulty-proxy.ts";
import { Machine } from "../../rig/machine.ts";
import { codeOf, pair, type PairOptions } from "../../rig/pair.ts";
import { rawClient } from "../../rig/raw-client.ts";

const MiB = 2 ** 20;

async function proxiedPair(options?: PairOptions) {
  const proxy = new FaultyProxy();
  return { proxy, ...(await pair({ mode: "full", via: (port) => proxy.open(port), ...options })) };
}

/** A remote `cat`, which notes each of its starts in the file `ran`. */
async function echoing(options?: PairOptions) {
  const paired = await proxiedPair(options);
  const [pipe, cancel, kinds] = [new PipeEnd(), new AbortController(), []];
  const result = paired.inviter
    .conversation({ route: "box" })
    .stream(STREAM_TOOL, { command: "echo x >> ran; cat" }, pipe, {
      signal: cancel.signal,
      onProgress: ({ kind }) => kinds.push(kind),
    });
  let credit = (await pipe.receive()).bytes[0];
  const known = paired.proxy.live;
  const dialsBefore = paired.proxy.arrived.length;

  /** Sends 2 MiB, and requires the same back. `meanwhile` runs when part of it is on its way. */
  async function echo(meanwhile = () => {}) {
    const [sent, back] = [randomBytes(2 * MiB), []];
    for (let [at, length] = [0, 0]; length < sent.length;) {
      for (; credit > 0 && at < sent.length; credit--) {
        await pipe.send(Lane.stdin, sent.subarray(at, (at += INPUT_PACKET_BYTES)));
        if (at === MiB) meanwhile();
      }
      const { lane, bytes } = await pipe.receive();
      if (lane === Lane.credit) credit += bytes[0];
      else length += back[back.push(bytes) - 1].length;
    }
    expect(Buffer.concat(back).equals(sent)).toBe(true);
  }

  /** Echoes until a new connection carries that, and gives the connection. */
  async function moved() {
    for (;;) {
      await echo();
      const bulk = paired.proxy.live.find((each) => !known.includes(each) && each.client.bytesRead > MiB);
      if (bulk) return bulk;
    }
  }

  async function finish() {
    await pipe.send(Lane.endOfInput, Buffer.alloc(0));
    expect(await result).toMatchObject({ ok: true, data: { exitCode: 0 } });
    expect(readFileSync(join(paired.dir, "ran"), "utf8")).toBe("x\n");
  }

  const dials = () => paired.proxy.arrived.length - dialsBefore;
  return { ...paired, pipe, cancel, kinds, result, known, dials, echo, moved, finish };
}

const closing = (passage) => expect.poll(() => passage.client.destroyed).toBe(true);

test("a small call dials nothing, and a large one moves, with no byte sent twice", async () => {
  const { proxy, echo, moved, finish, dials, kinds, pipe } = await echoing();
  await echo();
  expect(dials()).toBe(0);
  const bulk = await moved();
  const crossed = proxy.live.reduce((sum, { client, hub }) => sum + client.bytesRead + hub.bytesRead, 0);
  expect(crossed).toBeLessThan(1.01 * pipe.crossedBytes + 1.1 * MiB);
  await finish();
  await closing(bulk);
  expect([dials(), kinds]).toEqual([1, []]);
});

test.each(["cut", "stall", "swallow"])(
  "after a %s of its socket, a call goes on over the channel",
  async (fault) => {
    const { echo, moved, finish } = await echoing({ config: { heartbeatSeconds: "0.5" } });
    const bulk = await moved();
    await echo(() => bulk[fault]());
    bulk.flow(); // What a stall held back comes late.
    await echo();
    await finish();
  },
);

test("the socket ends with the channel, and the call moves again from the next", async () => {
  const { echo, moved, finish, known, kinds, proxy } = await echoing();
  const bulk = await moved();
  await echo(() => known.at(-1).cut());
  await closing(bulk);
  expect(kinds).toEqual(["reconnecting", "reconnected"]);
  known.push(proxy.live[1]);
  await moved();
  await finish();
});

test("a call stays on the channel if the second dial fails", async () => {
  const { proxy, echo, finish, dials } = await echoing();
  proxy.arrivals = "close";
  while (dials() === 0) await echo();
  await echo();
  await finish();
});

test("a cancellation does not wait for a socket that has stalled", async () => {
  const { moved, cancel, result } = await echoing({ config: { heartbeatSeconds: "120" } });
  (await moved()).stall();
  cancel.abort();
  expect(codeOf(await result)).toBe("Cancelled");
});

test("a pause holds the socket's packets back until the owner resumes", async () => {
  const { moved, echo, finish, host, kinds } = await echoing();
  const bulk = await moved();
  await host.ok("pause");
  const sentBefore = bulk.client.bytesRead;
  const echoed = echo();
  await expect.poll(() => kinds).toContain("paused");
  expect(bulk.client.bytesRead - sentBefore).toBeLessThan(INPUT_PACKET_BYTES);
  await host.ok("resume");
  await echoed;
  await finish();
});

test.each(["disconnect", "revoke"])("the owner's %s ends the call and its socket", async (command) => {
  const { moved, host, state, result } = await echoing();
  const bulk = await moved();
  await host.ok(command, ...(command === "revoke" ? [state.pairings.read().pairings[0].agent.name] : []));
  expect((await result).ok).toBe(false);
  await closing(bulk);
});

// The larger is written behind its arrival.
test.each([48, 128])("%i MiB arrive whole in both directions, though buffers are used again", async (mib) => {
  const { connect, dir } = await proxiedPair();
  const [talk, content] = [await connect(), randomBytes(mib * MiB + 1)];
  writeFileSync(join(talk.localDir, "up"), content);
  for (const [direction, localPath] of [
    ["upload", "up"],
    ["download", "down"],
  ]) {
    const result = await talk.call("RemoteToolHost.Transfer", { direction, localPath, remotePath: "copy" });
    expect(codeOf(result)).toBe("ok");
  }
  for (const path of [join(dir, "copy"), join(talk.localDir, "down")])
    expect(readFileSync(path).equals(content)).toBe(true);
});

async function dialBulk({ inviter, hub }, channel, key?: Buffer) {
  const [{ pairingId, keys }, identity] = [
    await inviter.directory.find("box"),
    await inviter.state.identity(),
  ];
  const { socket } = await openHub(
    { url: hub.url },
    { type: "dial", pairingId },
    { login: { role: "agent", identity } },
  );
  key ??= pairingKey("channel", identity, keys, pairingId);
  return channel.connectBulk(socket, { key, heartbeatSeconds: 120 });
}

function ask(bulk, request: object) {
  bulk.send(request);
  return new Promise((resolve) => bulk.listen({ message: resolve, closed: () => resolve("closed") }));
}

test("a bulk socket can only follow a piped call that has no stream", async () => {
  const paired = await pair({ mode: "full" });
  const { channel, open, lease } = await rawClient(paired);
  const answerTo = async (request: object, key?: Buffer) =>
    ask(await dialBulk(paired, channel, key), request);
  const leaseId = await lease();
  const call = { type: "call", leaseId, seq: 1, tool: STREAM_TOOL, input: { command: "cat" }, piped: true };
  const attach = { type: "attach", leaseId, seq: 1, received: 0 };
  for (const request of [call, attach, { type: "lease", process: "raw" }, { ...attach, leaseId: "other" }])
    expect(await answerTo(request)).toBe("closed");

  const stream = open(call);
  await open({ type: "ping" }).next();
  expect(await answerTo(attach)).toBe("closed");
  stream.frames.end();
  await stream.next("nothing but the end");
  await expect(answerTo(attach, randomBytes(32))).rejects.toMatchObject({ code: "AuthenticationFailed" });
  expect(await answerTo(attach)).toMatchObject({ type: "attached", finished: false });
});

test("a bulk socket reaches no call of another pairing, and ends with its own though it is idle", async () => {
  const host = new Machine();
  const [own, other] = [await pair({ host, mode: "full" }), await pair({ host, mode: "full" })];
  await host.serve(2);
  const [{ channel, open, lease }, stranger] = [await rawClient(own), await rawClient(other)];
  const call = { leaseId: await lease(), seq: 1 };
  const stream = open({ type: "call", ...call, tool: STREAM_TOOL, input: { command: "cat" }, piped: true });
  await open({ type: "ping" }).next();
  stream.frames.end();
  await stream.next("nothing but the end");
  const attach = { type: "attach", ...call, received: 0 };
  expect(await ask(await dialBulk(other, stranger.channel), attach)).toBe("closed");

  // Tied to the other channel, so that this process does not close them itself.
  const [bulk, idle] = [await dialBulk(own, stranger.channel), await dialBulk(own, stranger.channel)];
  expect(await ask(bulk, attach)).toMatchObject({ type: "attached" });
  const { pairingId } = await own.inviter.directory.find("box");
  await host.ok("revoke", own.state.pairing(pairingId).agent.id);
  await Promise.all([bulk.closed, idle.closed, channel.closed]);
  expect(stranger.channel.isOpen).toBe(true);
});
