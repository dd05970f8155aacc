import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { builtinTools } from "@tool-host/capabilities";
import { BundleStore, listPlugin, packBundle } from "@tool-host/capabilities/plugins";
import { Config } from "@tool-host/platform";
import fc from "fast-check";
import { Header } from "tar";
import { expect, test } from "vitest";
import { propertyWith } from "../rig/property.ts";
import { readTree, scratch, writeFiles } from "../rig/scratch.ts";
import { damage, refusal } from "./inputs.ts";

const PLUGIN = {
  "plugin.json": '{"name": "p", "version": "1", "tools": [{"name": "T", "description": "t"}]}',
  "index.mjs": "export const tools = {};",
};

const pathsOf = (names: string[]) =>
  fc.array(fc.constantFrom(...names), { minLength: 1, maxLength: 3 }).map((path) => path.join("/"));

/** Adds an archive to a real store and unpacks it, deep inside a folder that must gain nothing else. */
function unpacker() {
  const [home, top] = [scratch(), scratch()];
  const [store, into] = [
    new BundleStore(join(home, "bundles"), new Config(home), builtinTools),
    join(top, "1/2/3/4"),
  ];
  return async (archive: Buffer) => {
    rmSync(into, { recursive: true, force: true });
    mkdirSync(into, { recursive: true });
    const bundle = await store.add(Readable.from([archive]), {}).catch(refusal);
    if (!bundle) return void expect(readdirSync(join(home, "bundles"))).toEqual([]);
    expect(bundle.fingerprint).toBe(createHash("sha256").update(archive).digest("hex"));
    await store.unpack(bundle, into);
    store.remove(bundle.fingerprint);
    const all = readdirSync(top, { recursive: true, withFileTypes: true }).filter(
      (entry) => !entry.isDirectory(),
    );
    expect(all.filter((entry) => !entry.isFile() || !entry.parentPath.startsWith(into))).toEqual([]);
    expect(all).toHaveLength(bundle.files);
    return readTree(into);
  };
}

test("a folder that is packed unpacks to the same files", async () => {
  const [unpack, folder] = [unpacker(), scratch()];
  const paths = pathsOf(["a", "node_modules", "名 前", "x=1", "n".repeat(90), "é".repeat(60)]).map(
    (path) => `${path}.js`,
  );
  await fc.assert(
    fc.asyncProperty(
      fc.dictionary(paths, fc.string({ maxLength: 600, size: "max" }), { maxKeys: 4 }),
      async (more) => {
        rmSync(folder, { recursive: true });
        writeFiles(folder, { ...PLUGIN, ...more });
        expect(await unpack(await buffer(packBundle(listPlugin(folder, 2 ** 20))))).toEqual({
          ...PLUGIN,
          ...more,
        });
      },
    ),
    propertyWith(15),
  );
});

/** Written by another library than the one that reads it. */
function archiveOf(entries): Buffer {
  const plugin = Object.entries(PLUGIN).map(([path, content]) => ({ path, content, type: "File" }));
  const blocks = [...plugin, ...entries].flatMap(({ content, ...fields }) => {
    const [header, body] = [Buffer.alloc(512), Buffer.alloc(Math.ceil(content.length / 512) * 512)];
    new Header({
      mode: 0o644,
      uid: 0,
      gid: 0,
      mtime: new Date(0),
      size: body.write(content),
      ...fields,
    }).encode(header);
    return [header, body];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

test("any archive is refused and not kept, or unpacks to plain files inside its folder", async () => {
  const unpack = unpacker();
  const entries = fc.record({
    path: pathsOf(["a", "a", "b", "b", "..", ".", "", "a\\b", "index.mjs", "x.node"]),
    type: fc.constantFrom(
      ...Array(6).fill("File"),
      "SymbolicLink",
      "Link",
      "Directory",
      "FIFO",
      "ExtendedHeader",
      "NextFileHasLongPath",
    ),
    linkpath: fc.constantFrom("", "..", "index.mjs"),
    content: fc.constantFrom(
      "",
      "x",
      "\x7fELF",
      "../b",
      "13 path=../b\n",
      "10 path=c\n",
      "10 size=9\n",
      "0 ",
    ),
  });
  const archives = fc
    .tuple(fc.array(entries, { maxLength: 3 }), fc.option(damage, { freq: 2 }))
    .map(([more, spoil]) => (spoil ? spoil(archiveOf(more)) : archiveOf(more)));
  expect(await unpack(archiveOf([]))).toEqual(PLUGIN);
  await fc.assert(
    fc.asyncProperty(archives, async (archive) => void (await unpack(archive))),
    propertyWith(60),
  );
});
