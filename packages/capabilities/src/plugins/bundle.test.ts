import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { Config } from "@tool-host/platform";
import { pack } from "tar-stream";
import { describe, expect, onTestFinished, test } from "vitest";
import { builtinTools } from "../index.ts";
import { parseManifest } from "./manifest.ts";
import { buildsOf, requireOwnBuild } from "./native.ts";
import { listPlugin, packBundle } from "./pack.ts";
import { maxPluginBytes } from "./settings.ts";
import { BundleStore } from "./store.ts";

const manifest = (tool = {}, more = {}) =>
  JSON.stringify({ name: "p", version: "1", tools: [{ name: "T", description: "t", ...tool }], ...more });
const FILES = { "plugin.json": manifest(), "index.mjs": "export const tools = {};" };

function folderOf(files = {}) {
  const dir = fs.mkdtempSync(join(tmpdir(), "th-"));
  onTestFinished(() => fs.rmSync(dir, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(dir, name)), { recursive: true });
    fs.writeFileSync(join(dir, name), content);
  }
  return dir;
}

function newStore() {
  const home = folderOf();
  const [folder, config] = [join(home, "bundles"), new Config(home, [{ settings: [maxPluginBytes] }])];
  return { store: new BundleStore(folder, config, builtinTools), folder, config };
}

const bundleOf = (dir, { store } = newStore()) => store.add(packBundle(listPlugin(dir, 2 ** 30)), {});

async function archiveOf(...headers) {
  const tar = pack();
  for (const [name, content] of Object.entries(FILES)) tar.entry({ name }, content);
  for (const header of headers) tar.entry(header, header.type ? undefined : "x");
  tar.finalize();
  return buffer(tar);
}

describe("packing", () => {
  const more = { [`node_modules/${"long".repeat(40)}/名前.js`]: "1", "node_modules/d/.data": "", "a/b": "2" };

  test("the same files have one fingerprint, whatever their place, order, times and owner's bits", async () => {
    const one = folderOf({ ...FILES, ...more });
    const other = folderOf({
      ...more,
      ...FILES,
      ".env": "KEY=1",
      ".git/HEAD": "",
      "node_modules/.bin/x": "",
    });
    fs.utimesSync(join(other, "a/b"), 5, 5);
    fs.chmodSync(join(other, "a/b"), 0o600);
    const place = newStore();
    const bundle = await bundleOf(one, place);
    expect(await bundleOf(other)).toEqual(bundle);
    const archive = fs.readFileSync(place.store.pathOf(bundle.fingerprint));
    expect(createHash("sha256").update(archive).digest("hex")).toBe(bundle.fingerprint);

    const into = folderOf();
    await place.store.unpack(bundle, into);
    for (const [name, content] of Object.entries(more))
      expect(fs.readFileSync(join(into, name), "utf8")).toBe(content);
  });

  test("a byte, a name or the run bit makes another", async () => {
    const dirs = [{ a: "1" }, { a: "2" }, { b: "1" }, { a: "1" }].map((files) =>
      folderOf({ ...FILES, ...files }),
    );
    fs.chmodSync(join(dirs[3], "a"), 0o755);
    const bundles = await Promise.all(dirs.map((dir) => bundleOf(dir)));
    expect(new Set(bundles.map(({ fingerprint }) => fingerprint)).size).toBe(4);
  });

  test("a link is refused, and not followed", () => {
    const dir = folderOf(FILES);
    fs.symlinkSync(folderOf({ key: "secret" }), join(dir, "node_modules"));
    expect(() => listPlugin(dir, 2 ** 30)).toThrow(/node_modules is a link.*--install-links/);
  });
});

describe("the store", () => {
  test.each([
    [{ name: "../out" }, /not a plain path/],
    [{ name: "/absolute" }, /not a plain path/],
    [{ name: "a/./b" }, /not a plain path/],
    [{ name: "a\\..\\b" }, /not a plain path/],
    [{ name: "line\nbreak" }, /line\\nbreak is not a plain path/],
    [{ name: "d/".repeat(400) + "x" }, /not a plain path/],
    [{ name: "link", type: "symlink", linkname: ".." }, /not a regular file/],
    [{ name: "link", type: "link", linkname: "index.mjs" }, /not a regular file/],
    [{ name: "fifo", type: "fifo" }, /not a regular file/],
    [{ name: "index.mjs" }, /earlier entry/],
    [{ name: "index.mjs/below" }, /earlier entry/],
    [{ name: "a", pax: { comment: "b" } }, /unusual way/],
  ])("refuses an entry %j, and keeps nothing", async (header, message) => {
    const { store, folder } = newStore();
    await expect(store.add(Readable.from([await archiveOf(header)]), {})).rejects.toThrow(message);
    expect(fs.readdirSync(folder)).toEqual([]);
  });

  test("refuses what is cut, hidden behind the end, too large, or not as announced", async () => {
    const [{ store, folder, config }, archive] = [newStore(), await archiveOf()];
    const add = (bytes, told = {}) => store.add(Readable.from([bytes]), told);
    const hidden = (await archiveOf({ name: "hidden" })).subarray(archive.length - 1024);
    await expect(add(archive.subarray(0, 1540))).rejects.toThrow(/no whole tar/);
    await expect(add(Buffer.alloc(2048, "junk"))).rejects.toThrow(/no whole tar/);
    await expect(add(Buffer.alloc(0))).rejects.toThrow(/no plugin.json/);
    await expect(add(archive.subarray(0, 1024))).rejects.toThrow(/no index.mjs/);
    await expect(add(Buffer.concat([archive, hidden]))).rejects.toThrow(/hidden is stored in an unusual/);
    await expect(add(archive, { fingerprint: "0".repeat(64) })).rejects.toThrow(/not arrive as announced/);
    await config.set("maxPluginBytes", "1000");
    await expect(add(archive)).rejects.toThrow(/may hold 1000 B/);
    expect(fs.readdirSync(folder)).toEqual([]);
  });

  test("counts folders against the limit on entries", async () => {
    const deep = Array.from({ length: 170 }, (_, at) => ({ name: `${at}/${"d/".repeat(300)}x` }));
    const archive = await archiveOf(...deep);
    await expect(newStore().store.add(Readable.from([archive]), {})).rejects.toThrow(/50000 files/);
  });

  test("drops the bundles that were used longest ago", async () => {
    const place = newStore();
    await place.config.set("maxPluginBytes", "4096");
    const added = [];
    for (const at of [0, 1, 2, 3, 4]) {
      added.push((await bundleOf(folderOf({ ...FILES, a: String(at) }), place)).fingerprint);
      fs.utimesSync(place.store.pathOf(added[at]), at + 1, at + 1);
    }
    expect(place.store.list().map(({ fingerprint }) => fingerprint)).toEqual(added.slice(1).reverse());
  });
});

test.each([
  [manifest({ name: "readfile" }), /tools\[0\].name: this name belongs to a built-in/],
  [manifest({ name: "RemoteToolHost_Connect" }), /built-in/],
  [manifest({ name: "LoadPlugin" }), /built-in/],
  [manifest({ remot: true }), /has no place for "remot"/],
  [manifest({ inputSchema: { type: "object", properties: { target: {} } } }), /argument target/],
  [manifest({ inputSchema: { type: "object", a: JSON.parse("[".repeat(40) + "]".repeat(40)) } }), /deeply/],
  [manifest({}, { version: "1\u001b[2J" }), /version must be/],
  [manifest({}, { tools: [] }), /must name a tool/],
  ['{\n"name": "p"\n"version": "1"}', /line 3: comma expected/],
])("the manifest %s is refused", (text, message) => {
  expect(() => parseManifest(Buffer.from(text), builtinTools)).toThrow(message);
});

test("a manifest is read as editors save it", () => {
  const saved = Buffer.from(
    `\ufeff// Mine\r\n${manifest({}, { main: "./lib\\main.mjs" }).slice(0, -1)},}`,
    "utf16le",
  );
  expect(parseManifest(saved, builtinTools)).toMatchObject({
    main: "lib/main.mjs",
    tools: [{ remote: false }],
  });
});

test("native code is told by its header, and refused only where none of it fits", () => {
  const windows = Buffer.alloc(128);
  windows.write("MZ");
  windows.writeUInt32LE(64, 60);
  windows.writeUInt16LE(0x8664, 68);
  const builds = [
    buildsOf("a.node", windows),
    buildsOf("b.node", Buffer.from("cffaedfe0c000001", "hex")),
    buildsOf("c.node", Buffer.from(`7f454c460201${"00".repeat(12)}b700`, "hex")),
    buildsOf("package.json", Buffer.from('{"os": ["freebsd"], "cpu": ["x64"]}')),
    buildsOf("package.json", Buffer.from('{"os": ["!win32"]}')),
  ].flat();
  expect(builds).toEqual(["win32-x64", "darwin-arm64", "linux-arm64", "freebsd-x64"]);
  requireOwnBuild("p", builds, { platform: "linux", arch: "arm64" });
  expect(() => requireOwnBuild("p", builds, { platform: "linux", arch: "x64" })).toThrow(
    /--os=linux --cpu=x64/,
  );
});
