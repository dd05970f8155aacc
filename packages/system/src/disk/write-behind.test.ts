import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { closeSync, openSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { afterTest, scratch } from "../../../../test/rig/scratch.ts";
import { HAS_FD_PATHS } from "./pinned-folder.ts";
import { WriteBehind } from "./write-behind.ts";

const MiB = 2 ** 20;

/** Hands `content` over in pieces, all in one buffer. */
async function writeTo(path: string, content: Buffer, pieceBytes: number): Promise<void> {
  const fd = openSync(path, "w");
  afterTest(() => closeSync(fd));
  const [behind, piece] = [new WriteBehind(fd), Buffer.alloc(pieceBytes)];
  try {
    for (let at = 0; at < content.length; at += pieceBytes)
      await behind.add(piece.subarray(0, content.copy(piece, 0, at)));
    await behind.finish();
  } finally {
    await behind.close();
  }
}

test.each([
  [8 * MiB, 256 * 1024],
  [9 * MiB + 1, 100_003],
  [11 * MiB - 1, 5 * MiB],
  [1, 1],
])("%i bytes in pieces of %i arrive as they were", async (size, pieceBytes) => {
  const [path, content] = [join(scratch(), "file"), randomBytes(size)];
  await writeTo(path, content, pieceBytes);
  expect(readFileSync(path).equals(content)).toBe(true);
});

test.runIf(HAS_FD_PATHS).each([1, 2 * MiB, 9 * MiB])("a full disk is reported for %i bytes", async (size) => {
  await expect(writeTo("/dev/full", Buffer.alloc(size), MiB)).rejects.toHaveProperty("code", "ENOSPC");
});

test.runIf(HAS_FD_PATHS).each([3 * MiB, 4 * MiB])(
  "a write that is cut short at %i bytes is reported, and leaves nothing open",
  async (room) => {
    const limit = (bytes: number | string) =>
      execFileSync("prlimit", [`--pid=${process.pid}`, `--fsize=${bytes}:`]);
    const [path, open] = [join(scratch(), "file"), readdirSync("/proc/self/fd").length];
    limit(room);
    const failure = await writeTo(path, Buffer.alloc(6 * MiB), MiB).catch((error: unknown) => error);
    limit("unlimited");
    expect(failure).toHaveProperty("code", "EFBIG");
    expect(readdirSync("/proc/self/fd").length).toBeLessThanOrEqual(open + 1);
  },
);
