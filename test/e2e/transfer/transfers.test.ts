import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { caseBlindDisk, smallDisk } from "../../rig/disks.ts";
import { meddler } from "../../rig/meddler.ts";
import { codeOf, pair, sharedByFile } from "../../rig/pair.ts";
import { needs } from "../../rig/programs.ts";
import { afterTest, readTree, scratch, writeFiles } from "../../rig/scratch.ts";

const MiB = 2 ** 20;
const { defer, cleanUp } = sharedByFile();
afterAll(cleanUp);
let usual;

const pathsOf = (direction, from, to) =>
  direction === "upload" ? { localPath: from, remotePath: to } : { localPath: to, remotePath: from };
const same = (one, other) => fs.readFileSync(one).equals(fs.readFileSync(other));

describe.each(["upload", "download"])("a transfer's %s", (direction) => {
  /** Two folders and a way to copy between them, where nothing is refused for want of an approval. */
  async function ends(files = {}, paired?) {
    const { library } = paired ?? (await (usual ??= pair({ mode: "full", defer })));
    const agent = await library({ onApproval: () => true });
    afterTest(() => agent.close());
    const [talk, source, destination] = [
      agent.conversation({ route: "box" }),
      scratch(files),
      join(scratch(), "copy"),
    ];
    const copy = ({ from = source, to = destination, ...more } = {}, options?) =>
      talk.call("RemoteToolHost.Transfer", { direction, ...pathsOf(direction, from, to), ...more }, options);
    return { source, destination, copy };
  }

  test("brings odd entries as they were, without set-id bits", async () => {
    const long = "n".repeat(250);
    const { source, destination, copy } = await ends({
      empty: "",
      "bin/run.sh": "#!/bin/sh\n",
      [long]: "long",
      "-a b\n\\ü": "odd",
      setid: "s",
    });
    fs.mkdirSync(join(source, "hollow"), 0o750);
    fs.chmodSync(join(source, "bin/run.sh"), 0o755);
    fs.chmodSync(join(source, "setid"), 0o6755);
    for (const name of ["bin/run.sh", "hollow", "bin"]) fs.utimesSync(join(source, name), 1e9, 1e9);

    expect((await copy()).data).toMatchObject({ files: 5, bytes: 18, skipped: 0 });
    expect(readTree(destination)).toEqual(readTree(source));
    const facts = (name) => [
      fs.statSync(join(destination, name)).mode & 0o7777,
      fs.statSync(join(destination, name)).mtimeMs,
    ];
    expect([facts("bin/run.sh"), facts("hollow"), facts("bin")[1], facts("setid")[0]]).toEqual([
      [0o755, 1e12],
      [0o750, 1e12],
      1e12,
      0o755,
    ]);
  });

  test("merges, skips what is identical, and replaces only when told to", async () => {
    const { destination, copy } = await ends({
      a: "same",
      b: "new!",
      c: "added",
      "x/node_modules/m": "",
      "x/y.log": "",
    });
    const before = { a: "same", b: "old!", extra: "stays" };
    writeFiles(destination, before);
    const exclude = ["node_modules/", "*.log"];
    expect((await copy({ exclude })).error).toMatchObject({
      code: "FileExists",
      message: expect.stringContaining("copy/b"),
      detail: { files: 0, bytes: 0 },
    });
    const rehearsed = await copy({ exclude, overwrite: true, dryRun: true });
    expect(rehearsed.data).toMatchObject({
      files: 2,
      bytes: 9,
      skipped: 1,
      changes: [{ action: "replace" }, { action: "create" }],
    });
    expect([readTree(destination), fs.existsSync(join(destination, "x"))]).toEqual([before, false]);
    expect((await copy({ exclude, overwrite: true })).data).toMatchObject({ files: 2, bytes: 9, skipped: 1 });
    expect(readTree(destination)).toEqual({ a: "same", b: "new!", c: "added", extra: "stays" });
  });

  test("takes a comma in an exclude as part of the name", async () => {
    const { destination, copy } = await ends({ a: "", "b.csv": "", "a,b.csv": "" });
    await copy({ exclude: ["a,b.csv"] });
    expect(readTree(destination)).toEqual({ a: "", "b.csv": "" });
  });

  test("takes a single file to its exact destination", async () => {
    const { source, destination, copy } = await ends({ a: "one" });
    expect(codeOf(await copy({ from: join(source, "a"), to: join(destination, "deep/b") }))).toBe("ok");
    expect(codeOf(await copy({ from: join(source, "a"), overwrite: true }))).toBe("FileExists");
    expect(codeOf(await copy({ from: join(source, "a"), to: `${destination}/new/` }))).toBe("ok");
    expect(codeOf(await copy({ from: join(source, "nope") }))).toBe("FileNotFound");
    expect(readTree(destination)).toEqual({ "deep/b": "one", "new/a": "one" });
  });

  test("refuses links at either end, and a FIFO, before it writes anything", async (context) => {
    const { source, destination, copy } = await ends({ a: "a", "sub/b": "b" });
    const elsewhere = scratch();
    fs.symlinkSync("a", join(source, "link"));
    execFileSync(needs(context, "mkfifo"), [join(source, "pipe")]);
    expect([codeOf(await copy({ exclude: ["pipe"] })), codeOf(await copy({ exclude: ["link"] }))]).toEqual([
      "LinkRefused",
      "NotAFile",
    ]);
    fs.mkdirSync(destination);
    fs.symlinkSync(elsewhere, join(destination, "sub"));
    expect(codeOf(await copy({ exclude: ["link", "pipe"], overwrite: true }))).toBe("LinkRefused");
    expect([fs.readdirSync(destination), readTree(elsewhere)]).toEqual([["sub"], {}]);
  });

  test("refuses names that the disk cannot tell apart, even with overwrite", async (context) => {
    const [disk, { copy }] = [caseBlindDisk(context), await ends({ Note: "1", note: "2", a: "" })];
    expect((await copy({ to: disk, overwrite: true })).error).toMatchObject({
      code: "NameRefused",
      message: expect.stringMatching(/note.*Note/),
    });
    expect(fs.readdirSync(disk)).toEqual([]);
    expect(codeOf(await copy({ to: disk, exclude: ["note"] }))).toBe("ok");
    expect(codeOf(await copy({ to: disk, exclude: ["Note"], overwrite: true }))).toBe("NameRefused");
    expect(readTree(disk)).toEqual({ Note: "1", a: "" });
    expect(codeOf(await copy())).toBe("ok");
  });

  test("does not commit a file that changes mid-copy, and a second run finishes the job", async () => {
    const { source, destination, copy } = await ends({ a: "first", "b/big": Buffer.alloc(48 * MiB) });
    fs.mkdirSync(join(destination, "b"), { recursive: true });
    const watcher = fs.watch(join(destination, "b"), () => {
      watcher.close();
      fs.writeFileSync(join(source, "b/big"), "x", { flag: "r+" });
    });
    expect((await copy()).error).toMatchObject({ code: "FileChanged", detail: { files: 1, bytes: 5 } });
    expect(readTree(destination)).toEqual({ a: "first" });
    expect((await copy()).data).toMatchObject({ files: 1, skipped: 1 });
    expect(same(join(source, "b/big"), join(destination, "b/big"))).toBe(true);
  });

  test("reports a full disk with counts, leaves no partial file, and goes on working", async (context) => {
    const [disk, { copy }] = [
      smallDisk(context, 2),
      await ends({ a: "first", b: randomBytes(20 * MiB), c: "third" }),
    ];
    expect((await copy({ to: disk })).error).toMatchObject({
      code: "DiskFull",
      detail: { files: 2, bytes: 10, skipped: 0 },
    });
    expect(fs.readdirSync(disk).sort()).toEqual(["a", "c"]);
    expect((await copy({ to: disk, exclude: ["b"] })).data).toMatchObject({ files: 0, skipped: 2 });
  });

  test.each([
    [
      "changed in place",
      (old) =>
        Buffer.from(old)
          .fill(1, 1e6, 1e6 + 40_000)
          .fill(2, 3e6, 3e6 + 1),
      80_000,
    ],
    ["grown", (old) => Buffer.concat([old, randomBytes(MiB + 5)]), MiB + 20_000],
    ["cut short", (old) => old.subarray(0, 2 * MiB + 3), 5000],
  ])("sends only the blocks that differ of a large file that was %s", async (_how, change, most) => {
    const old = randomBytes(4 * MiB + 777);
    const { source, destination, copy } = await ends({ one: change(old), small: "new", two: change(old) });
    writeFiles(destination, { one: old, small: "old", two: old });
    expect((await copy({ overwrite: true })).data.sentBytes).toBeLessThan(2 * most);
    for (const name of ["one", "small", "two"])
      expect(same(join(source, name), join(destination, name))).toBe(true);
  });

  test("resumes mid-file after a cut, and takes no more round trips for more files", async () => {
    const tap = meddler();
    const many = Object.fromEntries(
      Array.from({ length: 2000 }, (_, at) => [`many/${at % 20}/${at}`, `file ${at}`]),
    );
    const { source, destination, copy } = await ends(
      { ...many, big: randomBytes(64 * MiB) },
      await pair({ mode: "full", via: tap.via }),
    );
    const [forth, back] = direction === "upload" ? ["toHost", "toHub"] : ["toHub", "toHost"];
    let [sent, cuts, turns, last] = [0, 0, 0, forth];
    for (const way of [forth, back]) {
      tap[way] = (bytes, binary, { host }) => {
        if (binary && way !== last) [turns, last] = [turns + 1, way];
        if (binary && way === forth && (sent += bytes.length) > (cuts + 1) * 28 * MiB && cuts < 2)
          host.terminate(cuts++);
        tap.recorded.length = 0;
        return bytes;
      };
    }
    expect((await copy({ exclude: ["big"] })).data.files).toBe(2000);
    expect(turns).toBeLessThan(50);
    expect((await copy()).data).toMatchObject({ files: 1, skipped: 2000 });
    expect([cuts, sent < 90 * MiB]).toEqual([2, true]);
    expect(same(join(source, "big"), join(destination, "big"))).toBe(true);
  });

  test("is held to the host's limit, to the byte", async () => {
    const paired = await pair({ mode: "full" });
    await paired.host.ok("config", "set", "maxTransferBytes", "1KiB");
    const { destination, copy } = await ends({ a: Buffer.alloc(1024), b: "x" }, paired);
    expect([codeOf(await copy()), fs.existsSync(destination)]).toEqual(["LimitExceeded", false]);
    expect(codeOf(await copy({ exclude: ["b"] }))).toBe("ok");
  });
});

describe("a transfer's policy", () => {
  const tree = {
    "site/index.html": "hello",
    "site/.env": "A=1",
    "site/.mcp.json": "{}",
    "site/.git/hooks/pre-push": "",
  };
  const upload = { direction: "upload", localPath: "site", remotePath: "www" };
  const download = { direction: "download", localPath: "back", remotePath: "www" };

  test("is both ends', with one question each for the whole job", async () => {
    const { connect, answer, dir, host } = await pair();
    const asked = [];
    const talk = await connect({ onApproval: (request) => (asked.push(request), true) });
    writeFiles(talk.localDir, tree);
    const transfer = (input) => talk.call("RemoteToolHost.Transfer", input);

    expect(codeOf((await Promise.all([transfer(upload), answer(false)]))[0])).toBe("ApprovalDeclined");
    expect(fs.readdirSync(dir)).toEqual([]);
    const secret = { effect: "read", code: "secret", text: expect.stringContaining("site/.env") };
    expect(asked).toMatchObject([{ target: "local", grounds: [secret] }]);
    const [result, question] = await Promise.all([transfer(upload), answer(true)]);
    expect([result.data.files, question.tool, question.summary]).toEqual([
      4,
      "RemoteToolHost.Transfer",
      expect.stringContaining("4 files"),
    ]);
    expect(question.reasons.join()).toMatch(/\.mcp\.json.*pre-push/);

    await host.ok("policy", "mode", "read-only");
    expect([codeOf(await transfer(upload)), codeOf(await transfer(download))]).toEqual([
      "PolicyDenied",
      "PolicyDenied",
    ]);
    expect((await transfer({ ...download, exclude: [".env"] })).data.files).toBe(3);
    await host.ok("policy", "set", "RemoteToolHost.Transfer", "deny");
    expect(codeOf(await transfer({ ...download, exclude: [".env"] }))).toBe("PolicyDenied");
    expect(
      (await host.json("policy", "check", "RemoteToolHost.Transfer", JSON.stringify(download))).decision,
    ).toBe("deny");
    const { entries } = await host.json("audit");
    expect(entries.find(({ tool, outcome }) => tool && outcome === "ok")).toMatchObject({
      approvedBy: "owner",
      writes: expect.arrayContaining([`${dir}/www/.env`]),
    });
  });

  test("holds in plan mode, without a machine, for the state folder, and when the local side declines", async () => {
    const { connect, library, host, dir } = await pair({ mode: "full" });
    const talk = await connect();
    writeFiles(talk.localDir, tree);
    const code = async (conversation, input) =>
      codeOf(await conversation.call("RemoteToolHost.Transfer", input));
    expect(await code(await connect({}, { plan: true }), download)).toBe("PlanMode");
    expect(await code((await library()).conversation(), download)).toBe("NotConnected");
    expect(await code(talk, { ...download, remotePath: host.root })).toBe("PolicyDenied");
    await host.ok("policy", "path", "vault", "deny");
    writeFiles(dir, { "vault/plans": "" });
    const denial = async (exclude) =>
      (await talk.call("RemoteToolHost.Transfer", { ...download, remotePath: "vault", exclude })).error;
    expect(await denial(["p*"])).toEqual({ ...(await denial([])), code: "PolicyDenied" });
    fs.rmSync(join(dir, "vault"), { recursive: true });
    expect(await code(talk, upload)).toBe("ApprovalDeclined");
    expect(codeOf(await talk.call("Transfer.Send", { path: "." }))).toBe("ToolNotFound");
    expect([fs.readdirSync(dir), fs.readdirSync(talk.localDir)]).toEqual([[], ["site"]]);
  });

  test("push and pull do not ask about what a person typed", async () => {
    const { agent, dir } = await pair({ mode: "full" });
    const source = join(scratch(tree), "site");
    expect(
      await agent.ok("push", source, "box:www", "--dry-run", "--exclude", ".git", "--exclude", "*.json"),
    ).toContain("create www/index.html\nWould copy 2 files");
    expect(fs.readdirSync(dir)).toEqual([]);
    expect(await agent.ok("push", source, "box/app:www")).toContain("Copied 4 files");
    expect(await agent.json("pull", "box:www", "back")).toMatchObject({
      ok: true,
      data: { files: 4, bytes: 10, skipped: 0 },
    });
    expect(readTree(join(agent.root, "back"))).toEqual(readTree(source));
    expect((await agent.run(["push", "box:www", "./back"])).status).toBe(2);
  });
});
