import { Duplex } from "node:stream";
import { expect, test } from "vitest";
import { Allowance } from "./allowance.ts";
import { Frames } from "./frames.ts";

/** Frames over a stream whose peer never reads. */
function framesWith(limits = {}) {
  const stream = new Duplex({ read() {}, write() {}, highWaterMark: 1 });
  const [frames, heard] = [new Frames(stream), []];
  frames.limit(limits);
  const hear = (what) => void heard.push(what);
  frames.listen({ message: hear, packet: hear, closed: hear });
  return { frames, stream, heard };
}

function frame(lane: number, body: string) {
  const header = Buffer.of(lane, 0, 0, 0, 0);
  header.writeUInt32BE(Buffer.byteLength(body), 1);
  return Buffer.concat([header, Buffer.from(body)]);
}

test.each([1, 2, 5, 7, 100])("frames arrive whole in chunks of %i bytes", (size) => {
  const { stream, heard } = framesWith();
  const bytes = Buffer.concat([frame(255, '["价"]'), frame(3, "abc"), frame(255, "1"), frame(0, "")]);
  for (let at = 0; at < bytes.length; at += size) stream.emit("data", bytes.subarray(at, at + size));
  expect(heard).toEqual([["价"], { lane: 3, bytes: Buffer.from("abc") }, 1, { lane: 0, bytes: Buffer.of() }]);
});

test("a long message keeps every character", () => {
  const { stream, heard } = framesWith();
  const text = "é价😀\uFEFF\ud800x".repeat(100_000);
  stream.emit("data", frame(255, JSON.stringify(text)));
  expect(heard[0] === text).toBe(true);
});

test("a stream that is never read is cut, and gives back all that it held", async () => {
  const [unread, arriving] = [new Allowance(100_000), new Allowance(100_000)];
  const { frames, stream } = framesWith({ unread, arriving });
  stream.emit("data", frame(255, "x".repeat(50_000)).subarray(0, 100));
  expect(arriving.used).toBe(50_000);
  for (let count = 0; count < 100; count++) frames.send({ type: "progress" });
  expect(stream.destroyed).toBe(true);
  await new Promise((resolve) => frames.onGone(resolve));
  expect([unread.used, arriving.used]).toEqual([0, 0]);
});

test("an allowance that is part of a full one still has its assured amount, and gives back once", () => {
  const host = new Allowance(10, "host");
  const [one, other] = [new Allowance(10, "one", host), new Allowance(10, "other", host, 2)];
  const part = one.part(10);
  other.take(2);
  expect(() => other.take()).toThrow("host");
  expect(() => one.take()).toThrow("one");
  part.release();
  part.give(10);
  part.release();
  expect([host.used, one.used]).toEqual([2, 0]);
});
