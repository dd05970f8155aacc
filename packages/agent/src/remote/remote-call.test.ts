import { randomBytes } from "node:crypto";
import { once } from "node:events";
import net from "node:net";
import { acceptChannel, AgentChannel, MAX_MESSAGE_BYTES, toFailure } from "@tool-host/protocol";
import { expect, onTestFinished, test } from "vitest";
import { RemoteCall } from "./remote-call.ts";

/** Makes call 2, which is to settle call 1, over a real channel to a host that answers as `answer` does. */
async function callTo(answer, prepare?) {
  const options = { key: randomBytes(32), heartbeatSeconds: 120 };
  const server = net.createServer((stream) => {
    void acceptChannel({ stream, bytesRead: 0 }, options, (frames) =>
      frames.listen({ message: (request) => answer(frames, request), closed() {} }),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  async function dial() {
    const stream = net.connect(server.address().port, "127.0.0.1");
    await once(stream, "connect");
    const channel = await AgentChannel.connect({ stream, bytesRead: 0 }, options);
    onTestFinished(() => channel.close());
    await prepare?.(channel);
    return channel;
  }
  const [settled, asked] = [[], []];
  const lease = {
    info: { leaseId: "l" },
    link: { machine: {}, config: { get: () => 60 } },
    begin: () => 2,
    takeSettled: () => [1],
    settle: (seq) => settled.push(seq),
    reconnected: dial,
  };
  const call = {
    tool: { name: "Exec", readOnly: false },
    input: {},
    signal: new AbortController().signal,
    progress() {},
    ask: ({ id }) => new Promise(() => asked.push(id)),
  };
  const error = await new RemoteCall(lease, call).run(await dial()).then(({ error }) => error, toFailure);
  return { error, settled, asked };
}

const REFUSED = { type: "refused", error: { code: "LimitExceeded", message: "Full.", retryable: false } };

test("what a refused call was to settle is settled later", async () => {
  const { error, settled } = await callTo((frames) => frames.send(REFUSED));
  expect([error.code, settled]).toEqual(["LimitExceeded", [1, 2]]);
});

test("a refusal to tell of a call is not taken to mean that it did not run", async () => {
  const { error } = await callTo((frames, { type }) =>
    type === "call" ? frames.end() : frames.send(REFUSED),
  );
  expect(error.code).toBe("RemoteOutcomeUnknown");
});

test("a host cannot ask the person without end", async () => {
  const request = { tool: "", summary: "", reasons: [], arguments: {}, target: "", expiresAt: "" };
  const { error, asked } = await callTo((frames) => {
    for (let id = 0; id < 100; id++)
      frames.send({ type: "question", request: { ...request, id: String(id) }, leftMs: 1000 });
  });
  expect([error.message, asked.length]).toEqual([expect.stringContaining("8 questions"), 8]);
});

test("a result that is nested too deep ends its call", async () => {
  const { error } = await callTo((frames) => frames.sendEncoded(Buffer.from("[".repeat(200))));
  expect(error).toMatchObject({ code: "RemoteOutcomeUnknown", message: expect.stringContaining("128 deep") });
});

test("results that have begun to arrive are counted over the whole channel", async () => {
  const header = Buffer.alloc(5, 255);
  header.writeUInt32BE(MAX_MESSAGE_BYTES, 1);
  const refused = [];
  async function beginEight(channel) {
    const others = Array.from({ length: 8 }, () => channel.open());
    for (const frames of others) {
      frames.listen({ message() {}, closed: (error) => error && refused.push(error) });
      frames.send({ type: "ping" });
    }
    await expect.poll(() => others.every(({ bytesRead }) => bytesRead === header.length)).toBe(true);
  }
  const { error } = await callTo((frames) => frames.stream.write(header), beginEight);
  expect(refused).toEqual([]);
  expect(error).toMatchObject({ code: "RemoteOutcomeUnknown", message: expect.stringContaining("512 MiB") });
});
