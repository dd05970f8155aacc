import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { caseBlindDisk, smallDisk } from "../../rig/disks.ts";
import { asOrdinaryUser } from "../../rig/ordinary-user.ts";
import { codeOf, pair, sharedByFile } from "../../rig/pair.ts";
import { lacks } from "../../rig/programs.ts";
import { afterTest, readTree, scratch, writeFiles } from "../../rig/scratch.ts";

const MiB = 2 ** 20;
const TOOL = "RemoteToolHost.Transfer";
const NOTHING = { files: 0, bytes: 0, skipped: 0 };
const { defer, cleanUp } = sharedByFile();
afterAll(cleanUp);
let usual;

describe.each(["upload", "download"])("a transfer's %s", (direction) => {
  async function copy(from, to, more = {}, options?) {
    const talk = await (usual ??= pair({ mode: "full", defer }).then(({ connect }) =>
      connect({ onApproval: () => true }),
    ));
    const [localPath, remotePath] = direction === "upload" ? [from, to] : [to, from];
    return talk.call(TOOL, { direction, localPath, remotePath, ...more }, options);
  }

  test.for([
    ["less", "/sys/devices/system/cpu/online"],
    ["more", "/proc/version"],
  ])("refuses a file that holds %s than its size says", async ([, path], context) => {
    if (!fs.existsSync(path)) lacks(context, path);
    const destination = scratch();
    expect((await copy(path, join(destination, "copy"))).error).toMatchObject({
      code: "NotAFile",
      detail: NOTHING,
    });
    expect(readTree(destination)).toEqual({});
  });

  test("gives folders their modes when it takes a second run", async (context) => {
    const [source, disk] = [
      scratch({ "shared/a": "a", "shared/big": randomBytes(3 * MiB) }),
      smallDisk(context, 2),
    ];
    fs.chmodSync(join(source, "shared"), 0o777);
    expect(codeOf(await copy(source, disk))).toBe("DiskFull");
    expect(codeOf(await copy(source, disk, { exclude: ["big"] }))).toBe("ok");
    expect(fs.statSync(join(disk, "shared")).mode & 0o777).toBe(0o777);
  });

  test("excludes from the top or at any depth, and refuses a glob that could take hours", async () => {
    const long = "a".repeat(80);
    const source = scratch({ "out/a": "", "x/out/a": "", "x/y/z": "", "x/[id]/b": "", [long]: "" });
    const destination = scratch();
    expect(codeOf(await copy(source, destination, { exclude: [`${"*a".repeat(10)}*b`] }))).toBe(
      "InvalidInput",
    );
    expect(codeOf(await copy(source, destination, { exclude: ["/out", "x/y/", "[id]"] }))).toBe("ok");
    expect(readTree(destination)).toEqual({ "x/out/a": "", [long]: "" });
  });

  test("keeps the old file when it is cancelled mid-file, and counts what is done", async () => {
    const source = scratch({ a: "first", "b/big": Buffer.alloc(48 * MiB, 1) });
    const [destination, cancel] = [scratch({ "b/big": Buffer.alloc(40 * MiB) }), new AbortController()];
    const watcher = fs.watch(join(destination, "b"), () => (watcher.close(), cancel.abort()));
    const { error } = await copy(source, destination, { overwrite: true }, { signal: cancel.signal });
    expect(error).toMatchObject({ code: "Cancelled", detail: { files: 1, bytes: 5, skipped: 0 } });
    expect(fs.readdirSync(join(destination, "b"))).toEqual(["big"]);
    expect(fs.readFileSync(join(destination, "b/big")).equals(Buffer.alloc(40 * MiB))).toBe(true);
  });

  test.runIf(process.platform === "linux")("keeps a shared folder's group going down", async () => {
    const destination = scratch();
    fs.chmodSync(destination, 0o2770);
    expect(codeOf(await copy(scratch({ "sub/a": "a" }), destination))).toBe("ok");
    expect(fs.statSync(join(destination, "sub")).mode & 0o7000).toBe(0o2000);
  });

  test("has counts even when there is no such machine", async () => {
    expect((await copy("a", "b", { target: "nowhere" })).error.detail).toMatchObject(NOTHING);
  });
});

test("a download tells nothing about a folder while its approval is open", async () => {
  const { connect, answer } = await pair();
  const talk = await connect();
  const outside = scratch({ a: "secret" });
  async function heard() {
    const messages = [];
    const input = { direction: "download", localPath: "back", remotePath: outside };
    const onProgress = ({ message }) => messages.push(message.split(". ")[0]);
    const [{ error }] = await Promise.all([talk.call(TOOL, input, { onProgress }), answer(false)]);
    expect([error.code, messages.length]).toEqual(["ApprovalDeclined", 1]);
    return [messages, error];
  }
  const before = await heard();
  writeFiles(outside, { b: "another" });
  expect(await heard()).toEqual(before);
});

describe("a transfer by an ordinary user", () => {
  /** Gives `push` and `pull`, run without root's rights, and a folder of that user's. */
  async function ordinary(files) {
    const { agent, dir } = await pair({ mode: "full", files });
    asOrdinaryUser(agent, [])();
    afterTest(() => execFileSync("chmod", ["-R", "u+rwX", dir, agent.root]));
    return { run: (...args) => agent.json(...args), dir, local: agent.root };
  }

  test("fills read-only folders, and finds what is out of reach before it writes", async () => {
    const { run, dir, local } = await ordinary({ "locked/a": "a", z: "z" });
    fs.chmodSync(join(dir, "locked/a"), 0o444);
    fs.chmodSync(join(dir, "locked"), 0o555);
    expect((await run("pull", "box:", "copy")).data).toMatchObject({ files: 2 });
    expect(fs.statSync(join(local, "copy/locked")).mode & 0o777).toBe(0o555);

    fs.chmodSync(join(dir, "locked"), 0o755);
    writeFiles(dir, { first: "", "locked/b": "b" });
    expect((await run("pull", "box:", "copy")).error).toMatchObject({
      code: "FileIoError",
      detail: { files: 0 },
    });
    fs.chmodSync(join(local, "copy/locked/a"), 0);
    expect((await run("push", "copy", "box:back")).error).toMatchObject({
      code: "FileIoError",
      detail: NOTHING,
    });
  });

  test("works on a disk that refuses modes and times", async (context) => {
    const disk = caseBlindDisk(context);
    const { run, dir } = await ordinary({ "sub/a": "old" });
    expect(codeOf(await run("pull", "box:", disk))).toBe("ok");
    writeFiles(dir, { "sub/a": "new" });
    expect(codeOf(await run("pull", "box:", disk, "--overwrite"))).toBe("ok");
    expect(readTree(disk)).toEqual({ "sub/a": "new" });
  });
});
