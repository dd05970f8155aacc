import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hostStatus } from "@tool-host/host";
import { deferred } from "@tool-host/protocol";
import { describe, expect, test } from "vitest";
import { faultyPair, silentCommand, watchedCall } from "../../rig/faulty-pair.ts";
import { codeOf, pair } from "../../rig/pair.ts";
import { rawClient } from "../../rig/raw-client.ts";
import { readTree, writeFiles } from "../../rig/scratch.ts";

const QUICK = { heartbeatSeconds: "0.4" };

const appears = (dir, name) => expect.poll(() => existsSync(join(dir, name))).toBe(true);
const leasesOf = ({ state }) => expect.poll(async () => (await hostStatus(state)).leases);

/** Takes a leg down. Returns a function that brings it back. */
function takeDown(leg, how: "cut" | "blackhole" = "cut") {
  leg.arrivals = how === "cut" ? "close" : "swallow";
  leg[how]();
  return () => void (leg.arrivals = "pass");
}

const OUTAGES = {
  "a cut on the host's leg": ({ legs }) => takeDown(legs.host),
  "a blackhole on the agent's leg": ({ legs }) => takeDown(legs.agent, "blackhole"),
  "a blackhole on the host's leg": ({ legs }) => takeDown(legs.host, "blackhole"),
  "a restart of the hub": ({ killHub, startHub }) => killHub().then(() => startHub),
};

test.for(Object.keys(OUTAGES))(
  "a lease, its terminal, its calls and its approvals survive %s",
  async (name) => {
    const paired = await faultyPair({ config: QUICK, approver: "agent" });
    const { dir, answer, waiting } = paired;
    const talk = await paired.connect({ onApproval: () => true });
    const terminal = await talk.call("Exec", { command: "cat", interactive: true, yieldTimeMs: 1 });
    const running = watchedCall(talk, "Exec", silentCommand("running"));
    await appears(dir, "running.ran");

    // One question is left to the owner. The agent's person answers the other, while the link is down.
    const [person, asked] = [deferred<boolean>(), []];
    const ask = (who, reply) =>
      watchedCall(talk, "Exec", silentCommand(who), { onApproval: () => (asked.push(who), reply) });
    const calls = [running, ask("owner", deferred().promise)];
    await expect.poll(() => asked).toHaveLength(1);
    calls.push(ask("person", person.promise));
    await expect.poll(() => asked).toHaveLength(2);

    const mend = await OUTAGES[name](paired);
    // This one sets out before the loss is noticed, and never arrives.
    calls.push(watchedCall(talk, "Exec", silentCommand("unsent")));
    await Promise.all(calls.map((call) => call.hears("reconnecting")));
    person.resolve(true);
    // They are withdrawn for as long as nothing tells the agent from a dead one.
    await waiting(0);
    await mend();
    for (const started of ["person.ran", "unsent.ran"]) await appears(dir, started);
    expect((await answer(true)).summary).toContain("owner.ran");
    writeFiles(dir, { go: "" });

    for (const { result } of calls)
      expect(await result).toMatchObject({ ok: true, data: { output: "done\n" } });
    expect(running.kinds).toContain("reconnected");
    expect(asked).toEqual(["owner", "person"]);
    expect(Object.values(readTree(dir)).sort()).toEqual(["", "x\n", "x\n", "x\n", "x\n"]);
    const typed = await talk.call("WriteStdin", {
      sessionId: terminal.data.sessionId,
      input: "still here\n",
    });
    expect(typed.data).toMatchObject({ status: "running", output: expect.stringContaining("still here") });
  },
);

test("a large call gets through a link so slow that a ping waits twenty heartbeats behind it", async () => {
  const { connect, legs, dir } = await faultyPair({ config: { heartbeatSeconds: "0.3" } });
  legs.host.rate = 200_000;
  const content = "x".repeat(6 * legs.host.rate);
  expect(codeOf(await (await connect()).call("WriteFile", { path: "large", content }))).toBe("ok");
  expect(readTree(dir).large).toHaveLength(content.length);
});

describe("on a link that always drops before a megabyte has crossed", () => {
  const LARGE = 4_000_000;

  async function dropping() {
    const paired = await faultyPair({ mode: "full", config: { reconnectSeconds: "4" } });
    paired.legs.agent.quota = LARGE / 4;
    return { ...paired, talk: await paired.connect() };
  }

  test("a large call is given up, and is known not to have run", async () => {
    const { talk, dir } = await dropping();
    const { error } = await talk.call("WriteFile", { path: "large", content: "x".repeat(LARGE) });
    expect(error).toMatchObject({
      code: "HostOffline",
      retryable: true,
      message: expect.stringMatching(/keeps dropping.*did not run/),
    });
    expect(codeOf(await talk.call("WriteFile", { path: "small", content: "x" }))).toBe("ok");
    expect(readTree(dir)).toEqual({ small: "x" });
  });

  test("a large result is given up, and a call that is still running is not", async () => {
    const { talk, dir } = await dropping();
    const running = talk.call("Exec", silentCommand("running"));
    await appears(dir, "running.ran");
    writeFiles(dir, {
      "large.png": Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), Buffer.alloc(LARGE / 2)]),
    });
    expect((await talk.call("ReadFile", { path: "large.png" })).error).toMatchObject({
      code: "RemoteOutcomeUnknown",
      message: expect.stringMatching(/which has ended.*keeps dropping/),
    });
    writeFiles(dir, { go: "" });
    expect(await running).toMatchObject({ ok: true, data: { output: "done\n" } });
  });
});

describe("while the link is down", () => {
  test("a question is withdrawn, and the outcome of a call that was allowed waits for the agent", async () => {
    const { connect, legs, dir, answer, waiting } = await faultyPair();
    const allowed = silentCommand("allowed");
    const talk = await connect();
    const call = watchedCall(talk, "Exec", { ...allowed, command: `${allowed.command}; touch ended` });
    await answer(true);
    await appears(dir, "allowed.ran");
    const asked = talk.call("Exec", silentCommand("asked"));
    await waiting();
    const mend = takeDown(legs.agent);
    await call.hears("reconnecting");
    await waiting(0);
    writeFileSync(join(dir, "go"), "");
    await appears(dir, "ended");
    mend();
    expect((await call.result).data.output).toBe("done\n");
    await answer(false);
    expect((await asked).error.code).toBe("ApprovalDeclined");
    expect(readTree(dir)).toEqual({ "allowed.ran": "x\n", go: "", ended: "" });
  });

  test("calls fail after reconnectSeconds, and say whether they may have run", async () => {
    const paired = await faultyPair({ mode: "full", config: { reconnectSeconds: "0.5" } });
    const { legs, dir } = paired;
    const talk = await paired.connect();
    const sent = talk.call("Exec", silentCommand("sent"));
    await appears(dir, "sent.ran");
    const mend = takeDown(legs.agent);
    expect((await sent).error).toMatchObject({
      code: "RemoteOutcomeUnknown",
      retryable: false,
      message: expect.stringContaining("may or may not have run"),
      detail: { callId: expect.stringMatching(/:1$/) },
    });
    expect((await talk.call("Exec", silentCommand("unsent"))).error).toMatchObject({
      code: expect.stringMatching(/^(HubUnavailable|HostOffline)$/),
      retryable: true,
    });
    mend();
    await expect.poll(async () => codeOf(await talk.call("ReadFile", { path: "sent.ran" }))).toBe("ok");
    await leasesOf(paired).toMatchObject([{ connected: true, calls: 1 }]);
    expect(readTree(dir)).toEqual({ "sent.ran": "x\n" });
  });

  test("a cancel is kept, and ends the command and the question when the link is back", async () => {
    const paired = await faultyPair();
    const { legs, dir, answer, waiting } = paired;
    const [talk, cancel] = [await paired.connect(), new AbortController()];
    const start = (command) =>
      watchedCall(talk, "Exec", { command, yieldTimeMs: 300_000 }, { signal: cancel.signal });
    const calls = [start("echo $$ > new; mv new pid; exec sleep 600")];
    await answer(true);
    await appears(dir, "pid");
    calls.push(start("touch asked"));
    await waiting();
    const mend = takeDown(legs.agent);
    await Promise.all(calls.map((call) => call.hears("reconnecting")));
    cancel.abort();
    for (const { result } of calls) expect((await result).error.message).toContain("the host will be told");
    const isRunning = isAlive.bind(null, Number(readFileSync(join(dir, "pid"), "utf8")));
    expect(isRunning()).toBe(true);

    mend();
    await expect.poll(isRunning).toBe(false);
    await waiting(0);
    expect(Object.keys(readTree(dir))).toEqual(["pid"]);
  });

  test("a Disconnect is kept, and ends the lease when the agent next reaches the host", async () => {
    const paired = await faultyPair();
    const talk = await paired.connect();
    const mend = takeDown(paired.legs.agent);
    expect(codeOf(await talk.call("RemoteToolHost.Disconnect"))).toBe("ok");
    await leasesOf(paired).toMatchObject([{ connected: false }]);
    mend();
    expect(codeOf(await talk.call("RemoteToolHost.Connect", { hostId: "box" }))).toBe("ok");
    await leasesOf(paired).toMatchObject([{ connected: true }]);
  });

  test("another agent is refused for leaseGraceSeconds, then takes over, and the first is told", async () => {
    const first = await faultyPair({ mode: "full", config: { leaseGraceSeconds: "3600" } });
    const { host, dir, legs, state, serving } = first;
    const second = await pair({ host, dir });
    await serving.says(/Online for/, 2);
    const talk = await first.connect();
    const open = talk.call("Exec", silentCommand("open"));
    await appears(dir, "open.ran");
    const mend = takeDown(legs.agent);
    await leasesOf(first).toMatchObject([{ connected: false }]);

    const rival = (await second.library()).conversation();
    const take = async () => codeOf(await rival.call("RemoteToolHost.Connect", { hostId: "box" }));
    expect(await take()).toBe("WorkspaceBusy");
    await state.config.set("leaseGraceSeconds", "0.2");
    await expect.poll(take).toBe("ok");

    mend();
    expect((await open).error).toMatchObject({
      code: "RemoteOutcomeUnknown",
      message: expect.stringContaining("Another agent took the workspace"),
    });
    expect(codeOf(await talk.call("Exec", { command: "touch late" }))).toBe("WorkspaceBusy");
    expect(readTree(dir)).toEqual({ "open.ran": "x\n" });
  });
});

test("an idle agent takes its lease back from a resume that arrives late, on a channel that it gave up", async () => {
  const paired = await pair();
  const talk = await paired.connect();
  await talk.call("WriteFile", { path: "a", content: "" });
  const { entries } = await paired.host.json("audit");
  const [leaseId] = entries.findLast(({ callId }) => callId).callId.split(":");
  const late = await rawClient(paired);
  const stream = late.open({ type: "resume", leaseId, lastSeq: 0, open: [], cancelled: [] });
  await stream.next("leased");
  expect(await stream.next()).toBeUndefined();
  await leasesOf(paired).toMatchObject([{ connected: true }]);
});

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
