import { randomBytes } from "node:crypto";
import { brotliCompressSync } from "node:zlib";
import { farEndOf, MAX_PACKET_BYTES, PipeEnd } from "@tool-host/protocol";
import { expect, test } from "vitest";
import { compressing, expanding } from "./compression.ts";

const TEXT = Buffer.from("export const answer = 42;\n".repeat(1000));

test("text shrinks on the link, noise does not grow, and both arrive as they were", async () => {
  const [near, watched] = [new PipeEnd(), new PipeEnd()];
  const [far, raw] = [expanding(farEndOf(near)), farEndOf(watched)];
  for (const [bytes, most] of [
    [TEXT, TEXT.length / 10],
    [randomBytes(5000), 5000],
  ]) {
    for (const end of [near, watched]) await compressing(end).send(5, bytes);
    expect(await far.receive()).toEqual({ lane: 5, bytes });
    expect((await raw.receive()).bytes.length).toBeLessThanOrEqual(most);
  }
});

test.each([
  ["damaged", brotliCompressSync(TEXT).subarray(0, 20)],
  ["too large", brotliCompressSync(Buffer.alloc(MAX_PACKET_BYTES + 1))],
])("a compressed packet that is %s is refused", async (_, bytes) => {
  const near = new PipeEnd();
  const far = expanding(farEndOf(near));
  await near.send(133, bytes);
  await expect(far.receive()).rejects.toMatchObject({ code: "ProtocolMismatch" });
});
