// The test plays the agent of a sync, with none of its checks. The same code serves a host's steps on the agent's machine.
import { createHash } from "node:crypto";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { LANE } from "@tool-host/capabilities/transfer";
import { PipeEnd } from "@tool-host/protocol";
import { expect, test } from "vitest";
import { SYNC_LANE } from "../../packages/capabilities/src/transfer/sync/wire.ts";
import { sendPages } from "../../packages/capabilities/src/transfer/wire.ts";
import { entriesOf } from "../rig/folders.ts";
import { codeOf, pair } from "../rig/pair.ts";
import { scratch } from "../rig/scratch.ts";

const sha256 = (text) => createHash("sha256").update(text).digest();
const fileOf = (text) => `f644:${text.length}:${sha256(text).toString("hex")}`;

async function hostileSync(terms = { watch: true }) {
  const paired = await pair({
    files: { "top/a": "a", "top/.env": "SECRET", "top/private/b": "SECRET", beside: "SECRET" },
  });
  await paired.host.ok("policy", "path", "top/private", "deny");
  const [talk, session, outside] = [
    paired.inviter.conversation({ route: "box" }),
    new PipeEnd(),
    scratch({ c: "SECRET" }),
  ];
  symlinkSync(outside, join(paired.dir, "top/link"));
  const ended = talk.stream("Transfer.Sync", { path: "top", id: "s", version: 3, ...terms }, session);
  await sendPages(session, SYNC_LANE.digests, []);
  await session.receive();
  let round = 0;
  async function take(tool, steps, fill) {
    const pipe = new PipeEnd();
    await Promise.all([sendPages(session, SYNC_LANE.steps, steps), fill(pipe)]);
    await pipe.send(LANE.stop, Buffer.alloc(0));
    const result = await talk.stream(tool, { id: "s", round: ++round }, pipe);
    let sent = "";
    for (let packet; (packet = await pipe.receive());) sent += packet.bytes.toString("latin1");
    return { code: codeOf(result), sent };
  }
  const disk = () => [entriesOf(paired.dir), entriesOf(outside)];
  return { take, ended, session, disk, talk };
}

test("a round reads nothing that policy hides, or that lies outside the folder", async () => {
  const { take, session, ended } = await hostileSync();
  const read = (path, text) =>
    take("Transfer.SyncSend", [[path, "-", fileOf(text)]], (pipe) => sendPages(pipe, LANE.wanted, [[0, 0]]));
  expect(await read("a", "a")).toEqual({ code: "ok", sent: `a${sha256("a").toString("latin1")}` });
  for (const path of [".env", "private/b", "link/c", "link", ".", "../beside"]) {
    const { code, sent } = await read(path, "SECRET");
    expect([path, code === "ok", sent]).toEqual([path, false, ""]);
  }
  expect(codeOf(await ended)).toBe("ProtocolMismatch");
  await expect(session.send(SYNC_LANE.end, Buffer.alloc(0))).rejects.toThrow("over");
});

test("a round writes and deletes nothing that policy would ask about, through no link, and only over what it names", async () => {
  const { take, disk, talk } = await hostileSync();
  const [before, secret] = [disk(), fileOf("SECRET")];
  const steps = [
    [".env", secret, "-"],
    [".mcp.json", "-", fileOf("no")],
    ["private/b", secret, fileOf("no")],
    ["link/c", secret, "-"],
    ["link/new", "-", fileOf("no")],
    ["a", fileOf("other"), "-"],
    ["out", "-", "l../beside"],
    [".git", "-", "la"],
    ["missing/new", "-", fileOf("no")],
  ];
  expect((await take("Transfer.SyncReceive", steps, () => undefined)).code).toBe("ok");
  expect(disk()).toEqual(before);
  await take("Transfer.SyncReceive", [["a", fileOf("a"), "-"]], () => undefined);
  expect(disk()[0]).not.toHaveProperty(["top/a"]);
  expect(codeOf(await talk.stream("Transfer.SyncReceive", { id: "another", round: 1 }, new PipeEnd()))).toBe(
    "LeaseLost",
  );
});

test("a dry run can neither write nor send, and a single sync cannot go on", async () => {
  const dry = await hostileSync({ dryRun: true });
  const before = dry.disk();
  expect((await dry.take("Transfer.SyncReceive", [["a", fileOf("a"), "-"]], () => undefined)).code).toBe(
    "ProtocolMismatch",
  );
  const wantFirst = (pipe) => sendPages(pipe, LANE.wanted, [[0, 0]]);
  expect(await dry.take("Transfer.SyncSend", [["a", "-", fileOf("a")]], wantFirst)).toEqual({
    code: "ProtocolMismatch",
    sent: "",
  });
  expect(dry.disk()).toEqual(before);

  const [once, codes] = [await hostileSync({}), []];
  while (codes.length < 7)
    codes.push((await once.take("Transfer.SyncReceive", [], () => undefined)).code === "ok");
  expect(codes).toEqual([true, true, true, true, true, true, false]);
});
