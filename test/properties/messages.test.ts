import { PassThrough } from "node:stream";
import {
  decode,
  decodeKnown,
  Frames,
  FromAgent,
  FromHost,
  FromHub,
  HubRequest,
  ToHub,
} from "@tool-host/protocol";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { property } from "../rig/property.ts";
import { bytes, damage, json, refusal, spoiled, unlessRefused, validFor } from "./inputs.ts";

describe.each(Object.entries({ HubRequest, ToHub, FromHub, FromAgent, FromHost }))("%s", (_, family) => {
  const valid = validFor(family);

  test("a message keeps what it says, and loses a field that this version does not know", () => {
    fc.assert(
      fc.property(valid, json, (message, newer) => {
        const read = decode(family, { ...message, newer });
        expect(read).toMatchObject(message);
        expect(read).not.toHaveProperty("newer");
      }),
      property,
    );
  });

  test("a spoiled message is refused or passed over, or reads the same when it is sent on", () => {
    fc.assert(
      fc.property(spoiled(valid), (message) => {
        const read = unlessRefused(() => decodeKnown(family, message));
        if (read) expect(decode(family, JSON.parse(JSON.stringify(read)))).toEqual(read);
      }),
      property,
    );
  });
});

const frames = fc.array(
  fc.oneof(fc.record({ message: json }), fc.record({ lane: fc.nat(254), bytes: bytes(40) })),
  { maxLength: 6 },
);
const pieceSizes = fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1 });

async function written(sent): Promise<Buffer> {
  const chunks: Buffer[] = [];
  const stream = new PassThrough({ transform: (chunk, _, done) => (chunks.push(chunk), done()) });
  const out = new Frames(stream);
  for (const frame of sent) {
    if ("message" in frame) out.send(frame.message);
    else await out.sendPacket(frame);
  }
  await new Promise((finished) => (stream.once("finish", finished), out.end()));
  return Buffer.concat(chunks);
}

/** Resolves once the reader has said that nothing more will come. */
function read(wire: Buffer, sizes: number[]): Promise<{ got: unknown[]; error: unknown }> {
  const [stream, got] = [new PassThrough(), []];
  return new Promise((resolve) => {
    new Frames(stream).listen({
      message: (message) => got.push({ message }),
      packet: (packet) => got.push(packet),
      closed: (error) => resolve({ got, error }),
    });
    for (let [at, turn] = [0, 0]; at < wire.length; turn++)
      stream.push(wire.subarray(at, (at += sizes[turn % sizes.length])));
    stream.push(null);
  });
}

test("frames arrive as they were sent, wherever the stream divides them", async () => {
  await fc.assert(
    fc.asyncProperty(frames, pieceSizes, async (sent, sizes) => {
      expect(await read(await written(sent), sizes)).toEqual({ got: sent, error: undefined });
    }),
    property,
  );
});

test("a damaged stream ends, with the same frames and refusal wherever it is divided", async () => {
  await fc.assert(
    fc.asyncProperty(frames, damage, pieceSizes, async (sent, spoil, sizes) => {
      const wire = spoil(await written(sent));
      const whole = await read(wire, [wire.length]);
      if (whole.error) refusal(whole.error);
      expect(await read(wire, sizes)).toEqual(whole);
    }),
    property,
  );
});
