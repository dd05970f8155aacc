import { mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { ToolHostError } from "@tool-host/protocol";
import fc from "fast-check";
import { expect, test } from "vitest";
import { property, propertyWith } from "../../../../test/rig/property.ts";
import { readTree, scratch } from "../../../../test/rig/scratch.ts";
import { type ExportManifest, pack, unpack } from "./archive.ts";

const MANIFEST: ExportManifest = {
  exportedAt: "2031-05-04T15:30:00.000Z",
  machine: "old",
  platform: "linux",
  userHomes: ["/home/a"],
  stateFolders: ["/home/a/.tool-host"],
  secrets: { host: { key: "hush-hush" } },
  carried: [],
  leftOut: [],
};

const json = (value: unknown) => Buffer.from(JSON.stringify(value));
const header = (name: string, size = 0) => json({ name, size, executable: false, mtimeMs: 0 });
const START = json({ version: 1, ...MANIFEST });

/** Unpacks into `around`/state, so that anything written beside that shows. */
function place(top: string) {
  const around = join(top, String(readdirSync(top).length));
  mkdirSync(join(around, "state"), { recursive: true });
  return { around, folder: join(around, "state") };
}

const files = fc.uniqueArray(
  fc.record({
    name: fc.stringMatching(/^[a-z][a-z 价]{0,8}x$/).map((name) => `agent/skills/s/${name}.lock`),
    pieces: fc.array(fc.uint8Array({ minLength: 1, maxLength: 40 }), { maxLength: 3 }),
    executable: fc.boolean(),
    mtimeMs: fc.integer({ min: 0, max: 2 ** 31 }).map((seconds) => seconds * 1000),
  }),
  { selector: ({ name }) => name, maxLength: 3 },
);

function recordsOf(given: typeof files extends fc.Arbitrary<infer T> ? T : never): Buffer[] {
  const entries = given.map(({ pieces, ...rest }) => ({
    ...rest,
    size: Buffer.concat(pieces).length,
    content: pieces.map((piece) => Buffer.from(piece)),
  }));
  return [...pack(MANIFEST, entries, { files: 0, bytes: 0 })];
}

test("what is packed is unpacked as it was", async () => {
  const top = scratch();
  const roundTrip = fc.asyncProperty(files, async (given) => {
    const { folder } = place(top);
    const read = await unpack(recordsOf(given).values(), folder);
    expect(read).toMatchObject({ manifest: MANIFEST, files: given.length });
    for (const { name, pieces, executable, mtimeMs } of given) {
      expect(readFileSync(join(folder, name))).toEqual(Buffer.concat(pieces));
      expect(statSync(join(folder, name)).mtimeMs).toBe(mtimeMs);
      if (process.platform !== "win32")
        expect(statSync(join(folder, name)).mode & 0o777).toBe(executable ? 0o700 : 0o600);
    }
  });
  await fc.assert(roundTrip, propertyWith(30));
});

test("any records are unpacked inside the folder, or refused without being quoted", async () => {
  const top = scratch();
  const step = fc.oneof(
    fc.constantFrom("host", "agent", "skills", "..", ".", "", "a", "config.json", "leases", "C:", "..\\a"),
    fc.string({ unit: "binary", maxLength: 3 }),
  );
  const stray = fc.oneof(
    fc.array(step, { maxLength: 5 }).map((steps) => header(steps.join("/"))),
    fc.integer({ min: -1, max: 50 }).map((size) => header("host/a", size)),
    fc.jsonValue().map(json),
    fc.uint8Array().map((bytes) => Buffer.from(bytes)),
    fc.constant(START.subarray(0, -1)),
  );
  const edit = fc.tuple(fc.nat(), fc.nat(1), fc.array(stray, { maxLength: 1 }));
  const contained = fc.asyncProperty(
    files,
    fc.array(edit, { minLength: 1, maxLength: 3 }),
    async (given, edits) => {
      const [{ around, folder }, records] = [place(top), recordsOf(given)];
      for (const [at, gone, added] of edits) records.splice(at % (records.length + 1), gone, ...added);
      const outcome = await unpack(records.values(), folder).catch((error: unknown) => error);
      if (outcome instanceof Error) {
        expect(outcome).toBeInstanceOf(ToolHostError);
        expect(outcome.message).toMatch(/Nothing was changed|cannot be made/);
        expect(outcome.message).not.toContain("hush");
      } else expect(outcome).toMatchObject({ files: Object.keys(readTree(folder)).length });
      expect(readdirSync(around)).toEqual(["state"]);
      for (const name of readdirSync(folder)) expect(name).toMatch(/^(host|agent|hub|[\w-]+\.json)$/);
    },
  );
  await fc.assert(contained, property);
});

test.each([
  ["a name that leads out", [START, header("host/../../x")], /not the name of a file/],
  ["a full path", [START, header("/host/x")], /not the name of a file/],
  ["a name beside the state", [START, header("import.swap/swap.json")], /not the name of a file/],
  ["a record of processes to end", [START, header("host/leases/1/x")], /not the name of a file/],
  ["names in the credential store", [START, header("host/credentials.json")], /not the name of a file/],
  ["a name twice", [START, header("host/a"), header("host/a")], /cannot tell/],
  ["a file as a folder", [START, header("host/a"), header("host/a/b")], /cannot tell/],
  ["too much content", [START, header("host/a", 1), Buffer.from("ab")], /stated size/],
  ["no end", [START, header("host/a")], /ends too soon/],
  ["records past the end", [START, json({ files: 0 }), header("host/a")], /misplaced/],
  ["a newer format", [json({ version: 2 })], /newer tool-host \(format 2\)/],
  [
    "a copy in the place of state",
    [json({ version: 1, ...MANIFEST, carried: [{ kind: "tls", from: "/a", to: "host/policy.json" }] })],
    /no place for a copy/,
  ],
])("%s is refused", async (_, records, message) => {
  await expect(unpack(records.values(), scratch())).rejects.toThrow(message);
});
