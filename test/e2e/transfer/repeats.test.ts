// Copying a tree again: what the index and the digests spare, and what they must never hide.
import * as fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { halfOf, LANE } from "@tool-host/capabilities/transfer";
import { farEndOf, PipeEnd } from "@tool-host/protocol";
import { HashIndex, isSettled, SETTLE_MS, TrustedDisks } from "@tool-host/system";
import { describe, expect, test } from "vitest";
import { guarded } from "../../rig/guarded.ts";
import { pair } from "../../rig/pair.ts";
import { readTree, scratch, writeFiles } from "../../rig/scratch.ts";

const FILES = Object.fromEntries(
  ["one", "two"].flatMap((folder) => [..."abcdefghij"].map((name) => [`${folder}/${name}.txt`, `${name}1`])),
);
const TIME = new Date(1e12);
const isTrusted = () => {
  const folder = scratch();
  return new TrustedDisks().has(fs.statSync(folder).dev, folder);
};
/** Until all that was written so far may be trusted. */
const settle = () => sleep(1.5 * SETTLE_MS);

/** Other contents, in the same inode, with the same size and mtime. */
function rewrite(path: string, text: string) {
  const { atime, mtime } = fs.statSync(path);
  fs.writeFileSync(path, text);
  fs.utimesSync(path, atime, mtime);
}

function sourceAt(root: string, files = FILES) {
  writeFiles(root, files);
  for (const path of Object.keys(files)) fs.utimesSync(join(root, path), TIME, TIME);
  return root;
}

/** Two ends in this process. `said` is what the sender sent, and `heard` what the host did. */
function ends(options = {}, files = FILES) {
  const [agent, host] = [guarded({}, { mode: "full" }), guarded({}, options)];
  const [from, to] = [sourceAt(join(agent.root, "from"), files), join(host.root, "to")];
  async function push(more = {}, to = host) {
    const transfer = { direction: "upload", localPath: "from", remotePath: "to", overwrite: true, ...more };
    const [near, said, heard] = [new PipeEnd(), [], []];
    const far = farEndOf(near);
    const spied = (end, log) => ({
      receive: () => end.receive(),
      send: (lane, bytes) => (log.push([lane, bytes.toString()]), end.send(lane, bytes)),
    });
    const [sending, receiving] = [halfOf("agent", transfer), halfOf("host", transfer)];
    const [, outcome] = await Promise.all([
      agent.run(sending.tool, sending.input, spied(near, said)),
      to
        .run(receiving.tool, receiving.input, spied(far, heard))
        .finally(() => [far, near].forEach((end) => end.close())),
    ]);
    const onLane = (lane) => said.flatMap(([each, text]) => (each === lane ? text : [])).join("");
    return { ...outcome, heard, listed: onLane(LANE.listing), digests: onLane(LANE.digests) };
  }
  /** Leaves both indexes knowing every file. */
  async function prime() {
    for (let times = 0; times < 2; times++) await settle().then(() => push());
  }
  return { agent, host, from, to, push, prime };
}

test("only the folders that have changed are listed again", async (context) => {
  if (!isTrusted()) context.skip();
  const { from, to, push } = ends();
  await settle();
  expect((await push()).listed).toContain("one/a.txt");
  const again = await push();
  expect([again.data, again.digests]).toMatchObject([{ files: 0, skipped: 20 }, ""]);
  expect(again.listed).not.toContain(".txt");
  rewrite(join(from, "two/c.txt"), "c2");
  const changed = await push();
  expect([changed.data, changed.digests]).toMatchObject([{ files: 1, skipped: 19 }, ""]);
  expect([changed.listed.includes("one/"), changed.listed.includes("two/a.txt")]).toEqual([false, true]);
  expect(readTree(to)).toEqual(readTree(from));
});

test("a receiver that does not know a digest asks for its entries", async () => {
  const { from, push, prime } = ends();
  await prime();
  const other = guarded({});
  const { data, heard } = await push({}, other);
  expect([data.files, heard[0]]).toEqual([20, [LANE.listing, "[0,1,2]"]]);
  expect(readTree(join(other.root, "to"))).toEqual(readTree(from));
});

test.each(["from", "to"])(
  "a change at `%s` that keeps size and mtime is noticed, however soon",
  async (end) => {
    const rig = ends();
    await rig.prime();
    // From the second on, each comes right after a transfer has read or written the file.
    for (const text of ["a2", "a3", "a4", "a5"]) {
      rewrite(join(rig[end], "one/a.txt"), text);
      expect((await rig.push()).data).toMatchObject({ files: 1, skipped: 19 });
      expect(readTree(rig.to)).toEqual(readTree(rig.from));
    }
  },
);

test("a name that comes or goes at the source is noticed, though its folder's mtime is set back", async () => {
  const { from, to, push, prime } = ends();
  fs.utimesSync(join(from, "one"), TIME, TIME);
  await prime();
  fs.renameSync(join(from, "one/b.txt"), join(from, "one/z.txt"));
  fs.utimesSync(join(from, "one"), TIME, TIME);
  expect((await push()).data).toMatchObject({ files: 1, skipped: 19 });
  expect(readTree(to)).toEqual({ ...FILES, "one/z.txt": "b1" });
});

test("what has gone from the destination, or become a link, is noticed", async () => {
  const { from, to, push, prime } = ends();
  await prime();
  fs.rmSync(join(to, "one/b.txt"));
  expect((await push()).data).toMatchObject({ files: 1, skipped: 19 });
  expect(readTree(to)).toEqual(readTree(from));
  fs.renameSync(join(to, "two"), join(to, "moved"));
  fs.symlinkSync("moved", join(to, "two"));
  expect((await push()).error.code).toBe("LinkRefused");
});

test("the index learns what a transfer has read and written", async (context) => {
  if (!isTrusted()) context.skip();
  const { agent, host, from, to, push } = ends();
  await settle();
  await push();
  const known = async ({ lease }, top) => (await HashIndex.open(lease, top)).recall("two/j.txt")?.sha256;
  const read = await known(agent, from);
  expect(read).toHaveLength(64);
  await expect.poll(() => known(host, to)).toBe(read);
});

test.for(["agent", "host"])(
  "checksum reads a file that the %s's index is wrong about",
  async (side, context) => {
    if (!isTrusted()) context.skip();
    const rig = ends();
    await rig.prime();
    const top = side === "agent" ? rig.from : rig.to;
    const index = await HashIndex.open(rig[side].lease, top);
    const { sha256 } = index.recall("one/a.txt");
    // As after a write through a memory map, which may leave all times as they are.
    rewrite(join(top, "one/a.txt"), "a2");
    await settle();
    index.set("one/a.txt", fs.statSync(join(top, "one/a.txt")), sha256, Date.now());
    expect((await rig.push()).data.files).toBe(0);
    expect((await rig.push({ checksum: true })).data.files).toBe(1);
    expect(readTree(rig.to)).toEqual(readTree(rig.from));
  },
);

test("no stamp is trusted that a write could leave as it is", () => {
  const now = 1e12 + 0.5;
  const stamp = (age: number, more = {}) => ({ ino: 1, size: 1, mtimeMs: 0, ctimeMs: now - age, ...more });
  expect(isSettled(stamp(500), now)).toBe(true);
  const racy = [
    stamp(20),
    stamp(-500),
    stamp(2000.5),
    stamp(500, { size: 2 ** 30 }),
    stamp(500, { mtimeMs: now }),
  ];
  expect(racy.filter((each) => isSettled(each, now))).toEqual([]);
  if (process.platform === "linux") expect(new TrustedDisks().has(0, "/proc")).toBe(false);
});

describe("a tree that is known by its digests", () => {
  const rule = (decision, access) => ({ kind: "path", match: "to/one/c.txt", decision, access });

  test("is judged path by path, by the policy of the moment", async () => {
    const rules = [];
    const { host, push, prime } = ends({ rules });
    await prime();
    rules.push(rule("deny", "write"));
    expect((await push()).error).toMatchObject({ code: "PolicyDenied", message: /one\/c.txt/ });
    rules[0] = rule("needs-approval", "read");
    expect((await push({ overwrite: false })).error.code).toBe("ApprovalDeclined");
    expect(host.questions).toHaveLength(1);
  });

  test("does not tell whether a file that may not be read is the same", async () => {
    const answers = [];
    for (const decision of ["deny", "needs-approval"])
      for (const text of [undefined, "c2"]) {
        const rules = [];
        const { to, push, prime } = ends({ rules });
        await prime();
        if (text) rewrite(join(to, "one/c.txt"), text);
        rules.push(rule(decision, "read"));
        const [refused, allowed] = [await push({ overwrite: false }), await push()];
        answers.push([refused.heard, refused.error.code, allowed.heard, allowed.data]);
      }
    expect([answers[1], answers[3]]).toEqual([answers[0], answers[2]]);
    expect(answers[0][3]).toMatchObject({ files: 1, skipped: 19 });
  });

  test("is looked at again after a question", async () => {
    const rules = [];
    const answer = (root) => rewrite(join(root, "to/one/a.txt"), "a2");
    const { push, prime } = ends({ rules, answer });
    await prime();
    rules.push(rule("needs-approval", "write"));
    expect((await push({ overwrite: false })).error.code).toBe("FileExists");
  });
});

test("the cache outlasts a process, and may be damaged or deleted", async (context) => {
  if (!isTrusted()) context.skip();
  const { agent, dir } = await pair({ mode: "full" });
  const [source, back] = [sourceAt(scratch()), join(scratch(), "back")];
  const cache = join(agent.home, "cache");
  await settle();
  await agent.ok("push", source, "box:to");
  await agent.ok("pull", "box:to", back);
  const kinds = () => new Set(fs.readdirSync(cache).map((name) => name.split("-")[0]));
  await expect.poll(kinds).toEqual(new Set(["hashes", "received", "sent"]));
  for (const name of fs.readdirSync(cache)) {
    const path = join(cache, name);
    fs.writeFileSync(path, fs.readFileSync(path, "utf8").replace("one/a.txt", "one/z.txt"));
  }
  expect((await agent.json("pull", "box:to", back)).data).toMatchObject({ files: 0, skipped: 20 });
  fs.rmSync(cache, { recursive: true });
  rewrite(join(source, "two/a.txt"), "a2");
  const { data } = await agent.json("push", source, "box:to", "--overwrite", "--checksum");
  expect([data.files, readTree(join(dir, "to")), readTree(back)]).toEqual([1, readTree(source), FILES]);
});

test.each(["upload", "download"])(
  "an %s of the first version is told which side to upgrade",
  async (direction) => {
    const { root, run } = guarded({ "d/a": "" }, { mode: "full" });
    const { tool, input } = halfOf("host", { direction, localPath: ".", remotePath: "d" });
    const { error } = await run(tool, { ...input, version: undefined }, new PipeEnd());
    expect(error.code).toBe("ToolContractMismatch");
    expect([error.message, readTree(root)]).toEqual([
      expect.stringContaining("the agent's machine"),
      { "d/a": "" },
    ]);
  },
);
