// The flags of push and pull that copying a project needs.
import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { entriesOf } from "../../rig/folders.ts";
import { Machine } from "../../rig/machine.ts";
import { codeOf, pair, sharedByFile } from "../../rig/pair.ts";
import { needs } from "../../rig/programs.ts";
import { afterTest, readTree, scratch } from "../../rig/scratch.ts";

const MiB = 2 ** 20;
const { defer, cleanUp } = sharedByFile();
afterAll(cleanUp);
let usual;
const shared = () => (usual ??= pair({ mode: "full", defer }));

const link = (dir, links) =>
  Object.entries(links).forEach(([path, target]) => fs.symlinkSync(target, join(dir, path)));

describe.each(["push", "pull"])("%s", (command) => {
  const argumentsOf = (from: string[], to: string) =>
    command === "push"
      ? [command, ...from, `box:${to}`]
      : [command, ...from.map((each) => `box:${each}`), to];

  async function ends(files = {}, there = {}) {
    const [{ agent }, source, destination] = [await shared(), scratch(files), scratch(there)];
    const copyTo = (from, to, ...flags) => agent.json(...argumentsOf(from, to), ...flags);
    return {
      agent,
      source,
      destination,
      copyTo,
      copy: (...flags) => copyTo([source], destination, ...flags),
    };
  }

  test("names all links at once, and with --links copies those that stay inside", async () => {
    const { source, destination, copy } = await ends({ "lib/a": "a" });
    const outward = { absolute: "/etc", "lib/out": "../../x", "lib/round": "up/../x" };
    link(source, { near: "lib/a", "lib/up": "..", dangling: "none", ...outward });
    expect((await copy()).error.message).toMatch(
      /absolute.*dangling.*near.*out.*round.*up are links.*--links/,
    );
    expect((await copy("--links")).data).toMatchObject({
      files: 1,
      links: 3,
      skippedLinks: Object.keys(outward),
    });
    expect(entriesOf(destination)).toEqual({
      lib: "/",
      "lib/a": "a",
      "lib/up": "-> ..",
      near: "-> lib/a",
      dangling: "-> none",
    });

    fs.rmSync(join(source, "near"));
    link(source, { near: "lib" });
    expect(codeOf(await copy("--links"))).toBe("FileExists");
    expect((await copy("--links", "--overwrite")).data).toMatchObject({ links: 1, skipped: 3 });
    expect(fs.readlinkSync(join(destination, "near"))).toBe("lib");
  });

  test("writes nothing through a link that is in a folder's place", async () => {
    const [{ destination, copy }, elsewhere] = [await ends({ "sub/a": "new" }), scratch({ a: "old" })];
    link(destination, { sub: elsewhere });
    expect(codeOf(await copy("--links", "--overwrite"))).toBe("LinkRefused");
    expect(codeOf(await copy("--delete"))).toBe("ok");
    expect([entriesOf(destination), readTree(elsewhere)]).toEqual([
      { sub: "/", "sub/a": "new" },
      { a: "old" },
    ]);
  });

  test("--delete removes what the source lacks, but not what is left out or cannot be seen", async () => {
    const { source, destination, copy } = await ends(
      { ".gitignore": "*.o\n", kept: "k", "was-folder": "file", "was-file/a": "a" },
      {
        gone: "",
        "old/deep/a": "",
        "mixed/a": "",
        "mixed/a.o": "o",
        "x.log": "l",
        "was-folder/a": "",
        "was-file": "",
        "data/a": "d",
      },
    );
    link(source, { data: "/mnt/data" });
    const flags = ["--delete", "--gitignore", "--links", "--exclude", "*.log"];
    const before = entriesOf(destination);
    const { changes } = (await copy(...flags, "--dry-run")).data;
    expect([changes.filter(({ action }) => action === "delete").length, entriesOf(destination)]).toEqual([
      8,
      before,
    ]);
    expect((await copy(...flags)).data).toMatchObject({ files: 4, deleted: 8 });
    expect(readTree(destination)).toEqual({
      ...readTree(source),
      "mixed/a.o": "o",
      "x.log": "l",
      "data/a": "d",
    });
  });

  test("--delete refuses a source that is empty", async () => {
    const { destination, copy } = await ends({}, { a: "a" });
    expect((await copy("--delete")).error.message).toMatch(/source is empty/);
    expect(readTree(destination)).toEqual({ a: "a" });
  });

  test("--gitignore follows the repository's outer files, and keeps what git tracks", async (context) => {
    const { source, destination, copyTo } = await ends({
      ".gitignore": "build/\n*.log\n",
      "app/.gitignore": "!wanted.log\n",
      ...Object.fromEntries(
        ["a", "a.log", "wanted.log", "build/out", "build/tracked"].map((name) => [`app/${name}`, ""]),
      ),
    });
    for (const words of [
      ["init", "-q"],
      ["add", "-f", "app/build/tracked"],
    ])
      execFileSync(needs(context, "git"), words, { cwd: source });
    await copyTo([join(source, "app")], destination, "--gitignore");
    expect(Object.keys(readTree(destination)).sort()).toEqual([
      ".gitignore",
      "a",
      "build/tracked",
      "wanted.log",
    ]);
    await copyTo([source], join(destination, "all"), "--gitignore");
    expect(fs.readdirSync(join(destination, "all")).sort()).toEqual([".gitignore", "app"]);
  });

  test.each([
    ["Unix", Buffer.from("# logs\n*.log\n\nbuild/\n")],
    ["Notepad", Buffer.from("\ufeff*.log \r\nbuild/")],
    ["PowerShell", Buffer.from("\ufeff*.log\r\nbuild/\r\n", "utf16le")],
  ])("reads patterns as %s saves them", async (_how, patterns) => {
    const files = { a: "", "a.log": "", "build/b": "" };
    const [listed, ignored] = [await ends(files), await ends({ ...files, ".gitignore": patterns })];
    await listed.copy("--exclude-from", join(ignored.source, ".gitignore"));
    await ignored.copy("--gitignore", "--exclude", ".gitignore");
    expect([entriesOf(listed.destination), entriesOf(ignored.destination)]).toEqual([{ a: "" }, { a: "" }]);
  });

  test("puts a file into dir/, and several sources into the destination under their names", async () => {
    const { source, destination, copyTo } = await ends({
      a: "a",
      b: "b",
      other: "",
      "sub/c": "c",
      "far/a": "twin",
      "far/d": "d",
    });
    const all = (...paths) => paths.map((path) => join(source, path));
    await copyTo(all("a"), `${destination}/one/`);
    await copyTo(all("sub"), `${destination}/exact/`);
    expect((await copyTo(all("a", "b", "sub", "far/d"), `${destination}/many`)).data.files).toBe(4);
    expect((await copyTo(all("a", "far/a"), destination)).error.message).toMatch(/Two sources are called a/);
    expect(codeOf(await copyTo(all("a", "missing"), destination))).toBe("FileNotFound");
    expect(readTree(destination)).toEqual({
      "one/a": "a",
      "exact/c": "c",
      "many/a": "a",
      "many/b": "b",
      "many/sub/c": "c",
      "many/d": "d",
    });
  });

  test("warns when --overwrite replaces a newer file", async () => {
    const { agent, source, destination } = await ends(
      { older: "1", newer: "1" },
      { older: "22", newer: "22" },
    );
    for (const path of [join(source, "newer"), join(destination, "older")]) fs.utimesSync(path, 1e9, 1e9);
    expect(await agent.ok(...argumentsOf([source], destination), "--overwrite")).toMatch(
      /Warning: this replaced 1 newer file: \S*newer\.\n/,
    );
  });

  test.each([1, 40])("sends little of %i MiB after bytes were put in and taken out", async (size) => {
    const old = randomBytes(size * MiB);
    const edited = Buffer.concat([
      randomBytes(9),
      old.subarray(0, 500_000),
      randomBytes(77),
      old.subarray(503_001),
    ]);
    const { destination, copy } = await ends({ a: edited }, { a: old });
    expect((await copy("--overwrite")).data.sentBytes).toBeLessThan(15_000);
    expect(fs.readFileSync(join(destination, "a")).equals(edited)).toBe(true);
  });

  test("copies growing logs as they stood, and reports a file that keeps changing", async () => {
    const { source, destination, copy } = await ends({
      "big.log": randomBytes(20 * MiB),
      "small.log": "",
      busy: Buffer.alloc(30 * MiB),
      calm: "c",
    });
    const script = `const fs = require("fs"), busy = fs.openSync("busy", "r+"), pause = new Int32Array(new SharedArrayBuffer(4));
      for (let at = 0, end = Date.now() + 60000; Date.now() < end; at++) {
        for (const log of ["big.log", "small.log"]) fs.appendFileSync(log, "line " + at + "\\n");
        fs.writeSync(busy, String(at), 0);
        if (at === 0) fs.writeSync(1, "begun");
        Atomics.wait(pause, 0, 0, 0.2);
      }`;
    const writer = spawn(process.execPath, ["-e", script], { cwd: source });
    const stop = () => (writer.kill(), writer.signalCode ?? once(writer, "exit"));
    afterTest(stop);
    await once(writer.stdout, "data");
    const { error } = await copy();
    await stop();
    expect(error).toMatchObject({
      code: "FileChanged",
      message: expect.stringMatching(/\/busy changed/),
      detail: { files: 3 },
    });
    expect(fs.readdirSync(destination).sort()).toEqual(["big.log", "calm", "small.log"]);
    for (const name of ["big.log", "small.log"]) {
      const [copied, now] = [destination, source].map((dir) => fs.readFileSync(join(dir, name)));
      expect(copied.length > 0 && copied.equals(now.subarray(0, copied.length))).toBe(true);
    }
  });

  test("goes on mid-file after Ctrl-C, and leaves nothing behind", async () => {
    const paired = await pair({ mode: "full" });
    const content = randomBytes(256 * MiB);
    const [source, destination] = [scratch({ big: content }), scratch()];
    const kept = join((command === "push" ? paired.host : paired.agent).home, "partial");
    const [talk, stop] = [await paired.connect({ onApproval: () => true }), new AbortController()];
    const input =
      command === "push"
        ? { direction: "upload", localPath: source, remotePath: destination }
        : { direction: "download", localPath: destination, remotePath: source };
    const onProgress = ({ kind, done }) => kind === "transfer" && done > 16 * MiB && stop.abort();
    const stopped = await talk.call("RemoteToolHost.Transfer", input, { signal: stop.signal, onProgress });
    expect([codeOf(stopped), fs.readdirSync(destination), fs.readdirSync(kept).length]).toEqual([
      "Cancelled",
      [],
      1,
    ]);
    await talk.agent.close();
    expect((await paired.agent.json(...argumentsOf([source], destination))).data.sentBytes).toBeLessThan(
      245 * MiB,
    );
    expect([fs.readFileSync(join(destination, "big")).equals(content), fs.readdirSync(kept)]).toEqual([
      true,
      [],
    ]);
  });
});

test("push copies from one host to another, under both owners' policies", async () => {
  const first = await pair({ files: { "out/a": "a", "out/big": randomBytes(20 * MiB), "private/b": "b" } });
  const [{ agent }, second, dir] = [first, new Machine(), scratch()];
  await second.ok("join", (await agent.json("invite", "--name", "gpu")).url, "--workspace", dir);
  await second.serve();
  await agent.ok("push", "box:out", "gpu:in");
  await agent.ok("push", "box:out/a", "gpu:");
  expect(readTree(dir)).toEqual({ a: "a", "in/a": "a", "in/big": readTree(first.dir)["out/big"] });
  await first.host.ok("policy", "path", "private", "deny");
  expect((await agent.json("push", "box:private", "gpu:x")).error).toMatchObject({
    code: "PolicyDenied",
    message: expect.stringMatching(/^box/),
  });
  await second.ok("policy", "mode", "read-only");
  expect((await agent.json("push", "box:out", "gpu:y")).error).toMatchObject({
    code: "PolicyDenied",
    message: expect.stringMatching(/^gpu/),
  });
});

test("--delete leaves what policy hides at either end, and the owner's card names what goes", async () => {
  const { agent, host, dir, readAndAllow } = await pair({
    files: { "www/a": "a", "www/old/.env": "A=1", "www/private/b": "b", "www/.mcp.json": "{}" },
  });
  await host.ok("policy", "path", "www/private", "deny");
  const local = scratch({ a: "a", "private/b": "mine", extra: "" });
  await agent.ok("pull", "box:www", local, "--delete", "--exclude", ".env");
  expect(readTree(local)).toEqual({ a: "a", "private/b": "mine", ".mcp.json": "{}" });

  const [pushed, question] = await Promise.all([
    agent.json("push", scratch({ a: "a" }), "box:www", "--delete"),
    readAndAllow(),
  ]);
  expect(question).toMatch(/delete up to 1 item/);
  expect([pushed.data.deleted, readTree(join(dir, "www"))]).toEqual([
    1,
    { a: "a", "old/.env": "A=1", "private/b": "b" },
  ]);
  await host.ok("undo", "--yes");
  expect(readTree(dir)["www/.mcp.json"]).toBe("{}");
});

test("undo --local takes back the last pull alone", async () => {
  const { agent } = await pair({ mode: "full", files: { "app/a": "a", "app/results/b": "b" } });
  const local = join(agent.root, "back");
  await agent.ok("pull", "box:app", local);
  await agent.ok("pull", "box:app/results", local, "--delete");
  await agent.ok("undo", "--local", "--yes");
  expect(readTree(local)).toEqual({ a: "a", "results/b": "b" });
});
