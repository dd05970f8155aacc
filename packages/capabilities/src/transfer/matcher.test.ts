import { createCipheriv } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { property } from "../../../../test/rig/property.ts";
import { Basis, offsetsIn } from "./blocks.ts";
import { Matcher } from "./matcher.ts";

const noise = (length: number, seed: number) =>
  createCipheriv("aes-128-ctr", Buffer.alloc(16, seed), Buffer.alloc(16)).update(Buffer.alloc(length));
const fileOf = (bytes: Buffer) => ({
  readInto: async (into, at) => into.subarray(0, bytes.copy(into, 0, Math.min(at, bytes.length))),
});
const pace = async () => undefined;

async function matchesOf(old: Buffer, now: Buffer, blockBytes: number) {
  const [signatures, matches, all] = [[], [], [[0, old.length]]];
  const out = { write: async (bytes) => void signatures.push(bytes), flush: pace };
  await new Basis([[fileOf(old), old.length]]).describe(all, blockBytes, out, pace);
  await new Matcher(blockBytes, offsetsIn(all, blockBytes), Buffer.concat(signatures)).search(
    fileOf(now),
    [0, now.length],
    matches,
    pace,
  );
  for (const { start, end, from } of matches)
    expect(now.subarray(start, end).equals(old.subarray(from, from + end - start))).toBe(true);
  return { matches, missed: matches.reduce((left, { start, end }) => left - (end - start), now.length) };
}

test("each edit costs its own bytes and a few blocks, wherever it leaves the rest", async () => {
  const edits = fc.array(fc.record({ at: fc.nat(200_000), out: fc.nat(3000), in: fc.nat(3000) }), {
    maxLength: 5,
  });
  const isCheap = fc.asyncProperty(edits, fc.integer({ min: 64, max: 2000 }), async (list, blockBytes) => {
    const old = noise(200_000, 0);
    const now = list.reduce(
      (bytes, edit, at) =>
        Buffer.concat([
          bytes.subarray(0, edit.at),
          noise(edit.in, at + 1),
          bytes.subarray(edit.at + edit.out),
        ]),
      old,
    );
    const most = list.reduce((sum, edit) => sum + edit.in + 5 * blockBytes, blockBytes);
    expect((await matchesOf(old, now, blockBytes)).missed).toBeLessThanOrEqual(most);
  });
  await fc.assert(isCheap, property);
});

test("it finds the rest after a long insertion, and takes equal blocks as one run", async () => {
  const old = noise(3e6, 0);
  expect((await matchesOf(old, Buffer.concat([noise(6e6 + 1, 1), old]), 4096)).missed).toBeLessThan(
    6e6 + 20 * 4096,
  );
  expect((await matchesOf(Buffer.alloc(2 ** 20), Buffer.alloc(2 ** 20), 4096)).matches).toHaveLength(1);
});
