import { randomBytes } from "node:crypto";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { HEADER_BYTES, requirePlaceFor, SealedFile, TAG_BYTES, writeSealed } from "./sealed-file.ts";

const dir = mkdtempSync(join(tmpdir(), "th-"));
afterAll(() => rmSync(dir, { recursive: true }));

const path = join(dir, "sealed");
const sealing = { kind: "tests", passphrase: "caf\u00e9 horse", cost: 4, overwrite: true };
const [CHUNK, START] = [256 * 1024, HEADER_BYTES + TAG_BYTES];

async function read(options = {}) {
  const file = await SealedFile.open(path, { ...sealing, ...options });
  const records: string[] = [];
  for await (const record of file.records()) records.push(record.toString("base64"));
  await file.close();
  return records;
}

test.each([[[]], [[0]], [[0, 1, 0]], [[CHUNK - 4]], [[CHUNK - 8, 0]], [[CHUNK - 6, 3 * CHUNK, 5]]])(
  "records of %j bytes come back",
  async (sizes) => {
    const records = sizes.map((size) => randomBytes(size));
    expect(await writeSealed(path, records, sealing)).toBe(statSync(path).size);
    expect(await read({ passphrase: "cafe\u0301 horse" })).toEqual(records.map((r) => r.toString("base64")));
  },
);

test("a change to any byte is refused", async () => {
  await writeSealed(path, [Buffer.from("a secret")], sealing);
  const whole = readFileSync(path);
  expect(whole.includes("secret")).toBe(false);
  for (let at = 0; at < whole.length; at++) {
    writeFileSync(
      path,
      whole.map((byte, index) => (index === at ? byte ^ 2 : byte)),
    );
    await expect(SealedFile.open(path, sealing), `byte ${at}`).rejects.toThrow(
      /damaged|not a file|passphrase/,
    );
  }
});

test("a file that was cut, extended or reordered is refused as it is opened", async () => {
  await writeSealed(path, [randomBytes(2.5 * CHUNK)], sealing);
  const whole = readFileSync(path);
  const chunk = (n: number) => whole.subarray(START + n * (CHUNK + TAG_BYTES)).subarray(0, CHUNK + TAG_BYTES);
  const start = whole.subarray(0, START);
  for (const parts of [
    [whole.subarray(0, 40)],
    [start],
    [start, chunk(0), chunk(1)],
    [whole.subarray(0, -1)],
    [whole, Buffer.alloc(1)],
    [start, chunk(1), chunk(0), chunk(2)],
    [start, chunk(0), chunk(2)],
  ]) {
    writeFileSync(path, Buffer.concat(parts));
    await expect(SealedFile.open(path, sealing)).rejects.toMatchObject({ code: "ChecksumMismatch" });
  }
});

test("a wrong passphrase and a wrong kind are told apart", async () => {
  await writeSealed(path, [], sealing);
  await expect(read({ passphrase: "other" })).rejects.toMatchObject({ code: "AuthenticationFailed" });
  await expect(read({ kind: "other" })).rejects.toThrow("holds an export of tests");
});

test("a folder, or a path in none, is no place for the file", () => {
  expect(() => requirePlaceFor(dir, true)).toThrow("is a folder");
  expect(() => requirePlaceFor(join(dir, "absent", "file"))).toThrow(`no folder ${join(dir, "absent")}.`);
});

test("a write that fails leaves the earlier file, and nothing else", async () => {
  await writeSealed(path, [Buffer.from("old")], sealing);
  function* failing() {
    yield randomBytes(2 * CHUNK);
    throw new Error("no more");
  }
  await expect(writeSealed(path, failing(), sealing)).rejects.toThrow("no more");
  await expect(writeSealed(path, [], { ...sealing, overwrite: false })).rejects.toThrow("already exists");
  expect([await read(), readdirSync(dir)]).toEqual([[btoa("old")], ["sealed"]]);
});
