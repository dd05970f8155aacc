import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync, constants, gzipSync } from "node:zlib";
import { PLUGIN_UPLOAD } from "@tool-host/capabilities/plugins";
import { listApprovals } from "@tool-host/core";
import { readAudit, setRule, verifyAudit } from "@tool-host/host";
import { serveLocal } from "@tool-host/platform";
import { socketIn } from "@tool-host/system";
import { afterAll, beforeAll, expect, test } from "vitest";
import { endOf, greedyClient, overLimit, times } from "../rig/greedy-client.ts";
import { Machine } from "../rig/machine.ts";
import { codeOf, pair, sharedByFile } from "../rig/pair.ts";
import { rawClient } from "../rig/raw-client.ts";
import { afterTest } from "../rig/scratch.ts";

// One host has two pairings. The test's own client goes past each limit on one, and the library works on the other.

const MIB = 2 ** 20;
const NODE_OPTIONS = "--max-old-space-size=256 --report-on-signal";
const { defer, cleanUp } = sharedByFile();
let greedy, polite, serving, talk;

beforeAll(async () => {
  const host = new Machine(defer, { NODE_OPTIONS });
  const picture = Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), Buffer.alloc(3.7 * MIB)]);
  greedy = await pair({ defer, host, mode: "full", files: { "a.txt": "a", "big.png": picture } });
  polite = await pair({ defer, host, mode: "full" });
  for (const paired of [greedy, polite]) {
    await paired.hub.stop();
    paired.agent.env.NODE_OPTIONS = NODE_OPTIONS;
    paired.hub = await paired.agent.startHub([]);
  }
  await greedy.state.config.set("snapshots", "off");
  await setRule(greedy.state, { kind: "path", match: "asks", decision: "needs-approval" });
  serving = await host.serve(2);
  talk = await polite.connect();
});
afterAll(cleanUp);

async function expectServed(content = String(Math.random())) {
  expect(codeOf(await talk.call("WriteFile", { path: "mine", content }))).toBe("ok");
  expect(readFileSync(join(polite.dir, "mine")).equals(Buffer.from(content))).toBe(true);
}

/** The largest file, as the text that takes the most heap. */
const widest = () => `价${"x".repeat(32 * MIB - 3)}`;

// First, since starting a command costs more once the host has grown.
test("commands, their output and jobs are limited for the whole pairing", async () => {
  const client = await greedyClient(greedy);
  const sleep = ({ call }, more = {}) =>
    endOf(call("Exec", { command: "exec sleep 60", yieldTimeMs: 0, ...more }));
  const roomy = await Promise.all(times(12, () => sleep(client, { maxOutputChars: 1_000_000 })));
  expect([roomy[0], roomy.at(-1)]).toMatchObject(["ok", overLimit("memory")]);
  await client.open({ type: "release", leaseId: client.leaseId }).next();

  const leases = await Promise.all(times(5, client.lease));
  const started = await Promise.all(leases.slice(1).flatMap((lease) => times(32, () => sleep(lease))));
  expect(new Set(started)).toEqual(new Set(["ok"]));
  expect(await sleep(leases[1])).toMatchObject(overLimit("the most for one lease"));
  expect(await sleep(leases[0])).toMatchObject(overLimit("128 commands"));
  expect((await talk.call("Exec", { command: "echo up" })).data.output).toBe("up\n");

  // One job is real. The other 31 are copies of its record, for whose keepers this process answers.
  expect(await sleep(leases[0], { detach: true })).toBe("ok");
  const [job] = greedy.state.jobs.stored();
  afterTest(() => greedy.state.jobs.end(job, "owner"));
  for (const folder of times(31, (n) => join(job.folder, "..", `j-${String(n).padStart(8, "0")}`))) {
    mkdirSync(folder);
    const supervisor = await serveLocal(socketIn(folder), (_, reply) => reply(true));
    cpSync(job.folder, folder, {
      recursive: true,
      filter: (path) => path === job.folder || path.endsWith(".json"),
    });
    afterTest(() => (rmSync(folder, { recursive: true }), supervisor.close()));
  }
  expect(await sleep(leases[0], { detach: true })).toMatchObject(overLimit("32 jobs"));
});

test("a message is refused for its size, depth, values and lists, and a request for its headers", async () => {
  const client = await greedyClient(greedy);
  const { leaseId, call, open, openBare } = client;
  const [huge, packet, deep] = [openBare(), openBare(), openBare()];
  huge.announce(64 * MIB + 1);
  packet.announce(MIB + 1, 0);
  deep.announce(MIB);
  deep.stream.write("[".repeat(MIB));
  const [tiny, millions] = [openBare(), `[${"{},".repeat(5_000_000)}{}]`];
  tiny.announce(millions.length);
  tiny.stream.write(millions);
  const refusals = [
    [huge, "64 MiB"],
    [packet, "1 MiB"],
    [deep, "64 deep"],
    [tiny, "100,000 values"],
    [open({ type: "settle", leaseId, settled: times(65_537, () => 1) }), "list of settled"],
    [open({ type: "prepare", leaseId, fingerprints: times(65, () => "0".repeat(64)) }), "64 items"],
    [open({ type: "release", processes: times(1025, String) }), "1024 items"],
    [call("DeleteFiles", { paths: `[${"{},".repeat(MIB)}{}]` }), "256 Ki characters"],
    [call("ReadFile", { ["x".repeat(MIB)]: 1 }), "256 Ki characters"],
    [call("ReadFile", { path: "a.txt" }, { seq: 5000 }), "too far ahead"],
  ];
  for (const [stream, words] of refusals) expect(await endOf(stream)).toMatchObject(overLimit(words));

  for (const headers of [{ long: "x".repeat(5000) }, Object.fromEntries(times(20, (n) => [`h${n}`, "x"]))]) {
    const [error] = await once(openBare(headers).stream, "error");
    expect(error.message).toContain("ENHANCE_YOUR_CALM");
  }
  expect(await endOf(call("ReadFile", { path: "a.txt" }))).toBe("ok");
  await expectServed();
});

test("messages that have begun are counted over all channels, and one that stalls is given up", async () => {
  const client = await greedyClient(greedy);
  for (const stream of times(4, () => client.openBare())) stream.announce(64 * MIB);
  await client.handled();
  // A channel takes the heartbeat that is set when it is made.
  await greedy.state.config.set("heartbeatSeconds", "1");
  const other = await rawClient(greedy);
  await other.open({ type: "ping" }).next();
  await greedy.state.config.set("heartbeatSeconds", "15");
  const [silent, stalled, fifth] = times(3, () => other.openBare());
  stalled.announce(10);
  fifth.announce(MIB);
  expect(await endOf(fifth)).toMatchObject(overLimit("256 MiB of calls"));
  await expectServed("x".repeat(MIB));
  for (const stream of [silent, stalled]) expect(await endOf(stream)).toMatchObject({ code: "Timeout" });
});

test("calls cannot fill the heap, and beside a pairing that tries, another writes the largest file", async () => {
  const { call, handled } = await greedyClient(greedy);
  const write = () => endOf(call("WriteFile", { path: "a", content: `价${"x".repeat(7 * MIB)}` }));
  const holding = call("Exec", { command: "sleep 60", runInBackground: true });
  const { sessionId } = (await holding.next("outcome")).outcome.data;
  // It waits for a command that does not end, and is charged for all that it brought.
  const keeping = call("WriteStdin", { sessionId, yieldTimeMs: 60_000 }, { ballast: widest() });
  await keeping.next("progress");
  expect(await write()).toMatchObject(overLimit("memory"));
  expect((await handled()).type).toBe("pong");
  await expectServed(widest());
  keeping.send({ type: "cancel" });
  await endOf(keeping);
  expect(await write()).toBe("ok");
});

test("neither an edit nor a change of line endings grows past the heap", async () => {
  const { call } = await greedyClient(greedy);
  const edit = (path, newText = "格") => endOf(call("EditFile", { path, oldText: "价", newText }));
  writeFileSync(join(greedy.dir, "lines"), Buffer.alloc(2 * MIB, "\n"));
  expect(await edit("lines")).toMatchObject(overLimit("memory"));
  expect(await edit("a.txt", "\n".repeat(MIB))).toMatchObject(overLimit("memory"));
  writeFileSync(join(greedy.dir, "crlf"), "a\r\n");
  expect(await endOf(call("WriteFile", { path: "crlf", content: "\n".repeat(8 * MIB) }))).toBe("ok");
  expect(statSync(join(greedy.dir, "crlf")).size).toBe(16 * MIB);
});

test("streams are refused, and a channel that leaves the refused ones open is closed", async () => {
  // It is cleaned up last, when the others have closed: its release needs a stream.
  const clients = [await greedyClient(greedy), ...(await Promise.all(times(4, () => rawClient(greedy))))];
  const hold = async ({ openBare, open }) => {
    // They do not read, so they never end their side.
    for (const { stream } of times(1023, () => openBare())) stream.pause();
    return open({ type: "ping" }).next();
  };
  expect((await hold(clients[1])).type).toBe("pong");
  await hold(clients[2]);
  expect((await hold(clients[3])).error).toMatchObject(overLimit("2048 streams"));
  await expectServed();
  await Promise.all([hold(clients[4]), clients[0].handled()]);
  times(100, () => clients[0].openBare().stream.pause());
  await clients[0].channel.closed;
  await expectServed();
});

test("streams that are kept between calls leave room for new ones", async () => {
  const clients = [await greedyClient(greedy), await greedyClient(greedy), await greedyClient(greedy)];
  // As many as 256 agent processes would keep, at eight each.
  for (let round = 0; round < 32; round++) {
    const { call, open, leaseId } = clients[round % 3];
    const first = 64 * Math.floor(round / 3) + 1;
    const ends = times(64, () => endOf(call("ReadFile", { path: "a.txt" }, { keepStream: true })));
    expect(await Promise.all(ends)).toEqual(times(64, () => "ok"));
    await open({ type: "settle", leaseId, settled: times(64, (at) => first + at) }).next();
  }
  expect((await clients[0].handled()).type).toBe("pong");
});

test("leases, calls and pipes are counted for the whole pairing", async () => {
  const client = await greedyClient(greedy);
  const leases = await Promise.all(times(255, client.lease));
  expect(await endOf(client.open({ type: "lease", process: "raw" }))).toMatchObject(overLimit("256 leases"));

  const upload = (at = 64) =>
    client.call("Transfer.Receive", { path: `up${at}`, version: 3, dryRun: true }, { piped: true });
  times(64, upload);
  expect(await endOf(upload())).toMatchObject(overLimit("64 transfers, forwards"));

  const read = ({ call }) => endOf(call("ReadFile", { path: "a.txt" }));
  await Promise.all(times(512, () => read(leases[0])));
  expect(await read(leases[0])).toMatchObject(overLimit("on this lease"));
  await Promise.all(times(1024 - 512 - 64, () => read(leases[1])));
  expect(await read(leases[2])).toMatchObject(overLimit("1024 calls"));
  await expectServed();
  await client.open({ type: "settle", leaseId: leases[0].leaseId, settled: [1] }).next();
  expect(await read(leases[2])).toBe("ok");
});

test("a pipe takes no more than its window", async () => {
  const { call, open, leaseId } = await greedyClient(greedy);
  // While it waits for approval, nothing reads its pipe.
  const stream = call("ReadFile", { path: "asks" }, { piped: true });
  await stream.next("progress");
  for (let count = 0; count < 9; count++)
    void stream.frames.sendPacket({ lane: 0, bytes: Buffer.alloc(MIB) });
  await endOf(stream);
  const asked = open({ type: "attach", leaseId, seq: 1, received: 0 });
  expect(await endOf(asked)).toMatchObject(overLimit("more than the pipe holds"));
});

test("a transfer's listing counts as memory, also when it comes compressed", async () => {
  const { call } = await greedyClient(greedy);
  const stream = call("Transfer.Receive", { path: "tree", version: 3 }, { piped: true });
  const page = JSON.stringify(times(250, () => ["x".repeat(4000), 0, 0, 0]));
  const bytes = brotliCompressSync(page, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } });
  for (let count = 0; count < 100; count++) void stream.frames.sendPacket({ lane: 128, bytes });
  expect(await endOf(stream)).toMatchObject(overLimit("memory"));
});

test("results that are not settled or not read stop new calls, but not the lease that could clear them", async () => {
  const client = await greedyClient(greedy);
  const read = () => endOf(client.call("ReadFile", { path: "a.txt" }));
  const stopReading = ({ channel }) =>
    new Promise((resolve) => channel.session.settings({ initialWindowSize: 0 }, resolve));
  const [killed, deaf] = [await rawClient(greedy), await rawClient(greedy)];
  const [leaseIds, seqs] = [await Promise.all(times(2, killed.lease)), times(26, (n) => n + 1)];
  await stopReading(killed);
  // 52 results of 5 MiB.
  for (const leaseId of leaseIds) {
    for (const seq of seqs)
      killed.open({ type: "call", leaseId, seq, tool: "ReadFile", input: { path: "big.png" } });
    const ended = () => readFileSync(greedy.state.audit.path, "latin1").split(leaseId).length - 1;
    await expect.poll(ended, { interval: 200 }).toBe(26);
  }
  killed.channel.close();
  await expect
    .poll(async () => (await client.open({ type: "lease", process: "raw" }).next()).type)
    .toBe("leased");
  expect(await read()).toMatchObject(overLimit("256 MiB of results"));

  for (const leaseId of leaseIds)
    await deaf.open({ type: "resume", leaseId, lastSeq: 26, open: seqs, cancelled: [] }).next();
  await stopReading(deaf);
  for (const leaseId of leaseIds) {
    for (const seq of seqs) deaf.open({ type: "attach", leaseId, seq, received: 0 });
    deaf.open({ type: "settle", leaseId, settled: seqs });
  }
  await deaf.channel.flush();
  expect(await read()).toMatchObject(overLimit("256 MiB of results"));
  await expectServed();
  deaf.channel.close();
  await expect.poll(read).toBe("ok");
});

test("waiting approvals are counted and weighed for each pairing, and the owner can still answer", async () => {
  const { call, handled } = await greedyClient(greedy);
  const write = (content = "") => call("WriteFile", { path: "asks", content });
  expect(await endOf(write("x".repeat(16 * MIB)))).toMatchObject(overLimit("wait for approval may hold"));
  await Promise.all(times(64, () => write().next("progress")));
  expect(await endOf(write())).toMatchObject(overLimit("64 calls already wait"));
  await handled();

  const asked = talk.call("WriteFile", { path: "asks", content: "polite" });
  const waiting = await polite.waiting(65);
  await greedy.host.ok("approvals", "allow", waiting.at(-1).id);
  expect(codeOf(await asked)).toBe("ok");
  expect(await listApprovals(greedy.state.controlPath)).toHaveLength(64);
});

test("a bundle is refused for the size that it announces or has, and few arrive at once", async () => {
  const { call } = await greedyClient(greedy);
  await greedy.state.config.set("maxPluginBytes", "1MiB");
  const upload = (bytes: number) =>
    call(PLUGIN_UPLOAD, { fingerprint: "0".repeat(64), bytes }, { piped: true });
  expect(await endOf(upload(2 * MIB))).toMatchObject(overLimit("maxPluginBytes"));
  const understated = upload(1);
  await understated.frames.sendPacket({ lane: 0, bytes: gzipSync(Buffer.alloc(2 * MIB)) });
  expect(await endOf(understated)).toMatchObject(overLimit("maxPluginBytes"));
  times(4, () => upload(1));
  expect(await endOf(upload(1))).toMatchObject(overLimit("4 plugins at once"));
  await expectServed();
});

test("a flood of calls neither pushes a deed out of the audit log nor stops anyone else", async () => {
  const { call } = await greedyClient(greedy);
  const { state, host } = greedy;
  expect(await endOf(call("WriteFile", { path: "deed", content: "" }))).toBe("ok");
  await state.config.set("auditMaxBytes", "1MiB");
  // Each is refused by policy and recorded in 24 KiB: together, over twice what the log holds.
  const command = "\x01".repeat(4096);
  await setRule(state, { kind: "tool", match: "Exec", decision: "deny" });
  const ends = [];
  for (let count = 0; count < 100; count++) ends.push(await endOf(call("Exec", { command })));
  expect(ends.at(-1)).toMatchObject(overLimit("auditMaxBytes"));
  await expectServed();
  await host.ok("policy", "unset", "Exec");

  const entries = await readAudit(state.audit);
  expect(entries.some(({ writes }) => writes?.[0].endsWith("/deed"))).toBe(true);
  expect(entries.filter(({ change }) => change?.includes("filled its part"))).toHaveLength(1);
  expect(await verifyAudit(state.audit)).toMatchObject({ ok: true });
  await state.config.set("auditMaxBytes", "256MiB");
  expect(await endOf(call("ReadFile", { path: "a.txt" }))).toBe("ok");
});

test.skipIf(process.platform === "win32")("the heaps of host and hubs are still capped", async () => {
  // V8 adds the young generation, whose size depends on Node's version.
  const capped = execFileSync(process.execPath, [
    "--max-old-space-size=256",
    "-p",
    "v8.getHeapStatistics().heap_size_limit",
  ]);
  for (const [running, { root }] of [
    [serving, greedy.host],
    [greedy.hub, greedy.agent],
    [polite.hub, polite.agent],
  ]) {
    running.child.kill("SIGUSR2");
    const [, name] = await running.says(/report to file: (\S+)\s+Node.js report completed/);
    const { memoryLimit } = JSON.parse(readFileSync(join(root, name), "utf8")).javascriptHeap;
    expect(memoryLimit).toBe(Number(capped));
  }
});
