import { createHash } from "node:crypto";
import { chmodSync, lstatSync, readdirSync, readFileSync, rmSync, type Stats, symlinkSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync } from "node:zlib";
import { halfOf, LANE } from "@tool-host/capabilities/transfer";
import { isWithin, LeaseContext, NO_RECORDER } from "@tool-host/core";
import { Config } from "@tool-host/platform";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { propertyWith } from "../rig/property.ts";
import { scratch, writeFiles } from "../rig/scratch.ts";
import { bytes, damage, refusal, spoiled } from "./inputs.ts";

const PLAIN = ["a", "b", "A", "é", "名 前", "-x", "a\nb", "a\\b", "...", "~", "n".repeat(255)];
const UNFIT = [
  "..",
  ".",
  "",
  "link",
  "file-link",
  "\0",
  "\ud800",
  "n".repeat(256),
  "../../beside",
  "link/kept",
];
const COMPRESSED = 128;

/** A listing's entries with their contents, which are null for a folder. Each lies in an earlier folder. */
const treesOf = (names: fc.Arbitrary<string>) =>
  fc
    .array(fc.tuple(fc.nat(), names, fc.option(bytes(30), { freq: 3 }), fc.nat(0o7777)), { maxLength: 5 })
    .map((items) => {
      const entries = [{ path: "", content: null, mode: 0o755 }];
      for (const [where, name, content, mode] of items) {
        const folders = entries.filter((entry) => entry.content === null);
        const parent = folders[where % folders.length].path;
        const path = parent === "" ? name : `${parent}/${name}`;
        if (!entries.some((entry) => entry.path === path))
          entries.push({ path, content, mode: mode | 0o700 });
      }
      return entries;
    });
const trees = treesOf(fc.constantFrom(...PLAIN));

const listingOf = (tree) =>
  tree.map(({ path, content, mode }) => [path, content?.length ?? null, mode, 1e12]);
const batchOf = (tree) =>
  Buffer.concat(
    tree.flatMap(({ content }) => (content ? [content, createHash("sha256").update(content).digest()] : [])),
  );
const filesOf = (tree) =>
  Object.fromEntries(tree.filter(({ content }) => content).map(({ path, content }) => [path, content]));

/** Every entry below `folder`, without following a link. */
function walk(folder: string, above = ""): [string, Stats][] {
  return readdirSync(join(folder, above)).flatMap((name) => {
    const [path, stats] = [join(above, name), lstatSync(join(folder, above, name))];
    if (stats.isDirectory() && (stats.mode & 0o700) !== 0o700) chmodSync(join(folder, path), 0o700);
    return [[path, stats], ...(stats.isDirectory() ? walk(folder, path) : [])];
  });
}

/** The real receiving half, with links in its destination that lead out of it. */
function receiver() {
  const [top, home] = [scratch({ "outside/kept": "kept" }), scratch()];
  const [workspace, destination] = [join(top, "a/b/c"), join(top, "a/b/c/d/e/into")];
  writeFiles(destination, { x: "" });
  const lease = new LeaseContext({ workspace, leasesFolder: home, config: new Config(home) });
  onTestFinished(() => lease.close());
  const outside = () =>
    walk(top)
      .filter(([path]) => !isWithin(destination, join(top, path)))
      .map(([path, { mode, size, mtimeMs }]) => [path, mode, size, mtimeMs]);

  return async (listing: unknown, batch: Buffer, { cut = 0, compress = false } = {}) => {
    for (const name of readdirSync(destination)) rmSync(join(destination, name), { recursive: true });
    symlinkSync(join(top, "outside"), join(destination, "link"));
    symlinkSync(join(top, "outside/kept"), join(destination, "file-link"));
    const before = outside();
    const packets = [
      { lane: LANE.listing, bytes: Buffer.from(JSON.stringify(listing)) },
      { lane: LANE.listing, bytes: Buffer.alloc(0) },
      ...[batch.subarray(0, cut), batch.subarray(cut)].map((bytes) => ({ lane: LANE.data, bytes })),
    ].map(({ lane, bytes }) =>
      compress ? { lane: lane + COMPRESSED, bytes: brotliCompressSync(bytes) } : { lane, bytes },
    );
    const pipe = { send: async () => undefined, receive: async () => packets.shift() };
    const { tool, input } = halfOf("host", {
      direction: "upload",
      localPath: ".",
      remotePath: "d/e/into",
      overwrite: true,
    });
    const { signal } = new AbortController();
    let judged = [];
    const output = await tool
      .plan(input, lease, { signal, pipe })
      .then((plan) => {
        judged = [...plan.effects].map(({ path }) => path.real);
        return plan.run({ signal, progress() {}, recorder: NO_RECORDER, mayRead: () => true });
      })
      .catch(refusal);

    expect(outside()).toEqual(before);
    const made = walk(destination).filter(([, stats]) => !stats.isSymbolicLink());
    expect(judged).toEqual(expect.arrayContaining(made.map(([path]) => join(destination, path))));
    expect(made.filter(([, { mode }]) => mode & 0o7000)).toEqual([]);
    const files = made.filter(([, stats]) => stats.isFile()).map(([path]) => path);
    for (const path of files) chmodSync(join(destination, path), 0o600);
    return {
      output,
      files: Object.fromEntries(files.map((path) => [path, readFileSync(join(destination, path))])),
    };
  };
}

test("a tree arrives whole, wherever its batch is divided, compressed or not", async () => {
  const receive = receiver();
  await fc.assert(
    fc.asyncProperty(trees, fc.record({ cut: fc.nat(99), compress: fc.boolean() }), async (tree, how) => {
      const { output, files } = await receive(listingOf(tree), batchOf(tree), how);
      expect([output?.data.files, files]).toEqual([Object.keys(filesOf(tree)).length, filesOf(tree)]);
    }),
    propertyWith(20),
  );
});

test("a damaged batch stores only files that are right", async () => {
  const receive = receiver();
  await fc.assert(
    fc.asyncProperty(trees, damage, async (tree, spoil) => {
      const { output, files } = await receive(listingOf(tree), spoil(batchOf(tree)));
      expect(filesOf(tree)).toMatchObject(files);
      if (output) expect(files).toEqual(filesOf(tree));
    }),
    propertyWith(25),
  );
});

test("no listing writes outside the destination, or to a path that policy was not shown", async () => {
  const receive = receiver();
  const cases = treesOf(fc.constantFrom(...PLAIN, ...UNFIT)).chain((tree) => {
    const listing = fc.constant(listingOf(tree));
    return fc.tuple(fc.oneof(listing, listing, spoiled(listing)), fc.constant(batchOf(tree)));
  });
  await fc.assert(
    fc.asyncProperty(cases, async ([listing, batch]) => void (await receive(listing, batch))),
    propertyWith(60),
  );
});
