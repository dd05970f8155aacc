import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { codeOf, pair } from "../../rig/pair.ts";
import { rawClient } from "../../rig/raw-client.ts";
import { readTree } from "../../rig/scratch.ts";

describe("a call runs at most once, and where it was sent", () => {
  test.each(["SIGTERM", "SIGKILL"])(
    "with the host stopped by %s, a routed call fails and nothing runs locally",
    async (signal) => {
      const { connect, serving, host, dir, target, agent } = await pair({
        mode: "full",
        config: { reconnectSeconds: "2" },
      });
      const talk = await connect();
      await serving.stop(signal);
      await expect
        .poll(async () => (await talk.call("RemoteToolHost.List")).data.machines[0].online)
        .toBe(false);
      expect(await talk.call("Exec", { command: "touch ran" })).toMatchObject({
        ok: false,
        target,
        error: { code: "HostOffline", retryable: true },
      });
      expect(codeOf(await talk.call("WriteFile", { path: "ran", content: "" }))).toBe("HostOffline");
      expect((await agent.run(["test", "box"])).status).toBe(1);
      expect([readTree(talk.localDir), readTree(dir)]).toEqual([{}, {}]);

      await host.serve();
      await agent.ok("config", "unset", "reconnectSeconds");
      const after = await talk.call("Exec", { command: "touch ran" });
      expect(after).toMatchObject({ ok: true, target, text: expect.stringContaining("terminals are gone") });
      expect([readTree(talk.localDir), readTree(dir)]).toEqual([{}, { ran: "" }]);
    },
  );

  test("the host runs no id twice, and takes no call over a channel that was replaced", async () => {
    const paired = await pair({ mode: "full" });
    const old = await rawClient(paired);
    const leaseId = await old.lease();
    const call = (seq) => ({
      type: "call",
      leaseId,
      seq,
      tool: "Exec",
      input: { command: `echo ${seq} >> ran` },
    });
    expect((await old.open(call(1)).next("outcome")).outcome.ok).toBe(true);
    expect((await old.open(call(1)).next()).type).toBe("refused");

    const fresh = await rawClient(paired);
    await fresh.open({ type: "resume", leaseId, lastSeq: 2, open: [1, 2], cancelled: [] }).next("leased");
    const ask = (seq) => fresh.open({ type: "attach", leaseId, seq, received: 0 });
    expect((await ask(1).next("outcome")).outcome.ok).toBe(true);
    expect(await ask(2).next()).toEqual({ type: "absent" });
    expect(await old.open(call(2)).next()).toBeUndefined();
    await fresh.open({ ...call(2), settled: [1] }).next("outcome");
    expect((await fresh.open(call(1)).next()).type).toBe("refused");
    expect(readTree(paired.dir)).toEqual({ ran: "1\n2\n" });
  });

  test("calls that follow each other on one stream run once each, and a late cancel ends none", async () => {
    const paired = await pair({ mode: "full" });
    const client = await rawClient(paired);
    const leaseId = await client.lease();
    const call = (seq) => {
      const input = { command: `echo ${seq} >> ran` };
      return { type: "call", leaseId, seq, tool: "Exec", input, keepStream: true };
    };
    const stream = client.open(call(1));
    const kept = { outcome: { ok: true }, keepStream: true };
    expect(await stream.next("outcome")).toMatchObject(kept);
    stream.send({ type: "cancel" });
    stream.send(call(2));
    expect(await stream.next("outcome", "refused")).toMatchObject(kept);

    // Asking about an earlier call takes the stream from no later one.
    const asked = client.open({ type: "attach", leaseId, seq: 1, received: 0 });
    expect((await asked.next("outcome")).outcome.ok).toBe(true);
    expect(await asked.next()).toBeUndefined();
    stream.send(call(2));
    expect((await stream.next()).type).toBe("refused");
    expect(await stream.next()).toBeUndefined();
    expect(readTree(paired.dir)).toEqual({ ran: "1\n2\n" });
  });

  test("a call that a killed host was running is reported as unknown, and is not run again", async () => {
    const { connect, serving, host, dir } = await pair({ mode: "full" });
    const talk = await connect();
    const result = talk.call("Exec", { command: "echo x >> ran; sleep 600", yieldTimeMs: 300_000 });
    await expect.poll(() => existsSync(join(dir, "ran"))).toBe(true);
    await serving.stop("SIGKILL");
    await host.serve();
    expect((await result).error).toMatchObject({
      code: "RemoteOutcomeUnknown",
      retryable: false,
      detail: { callId: expect.stringMatching(/:1$/) },
    });
    expect(readTree(dir)).toEqual({ ran: "x\n" });
  });

  test("killing and restarting the hub brings the host back by itself, with its open call and its terminals", async () => {
    const { connect, hub, agent, serving, dir, answer, waiting } = await pair();
    const talk = await connect();
    const started = talk.call("Exec", { command: "sleep 600", runInBackground: true });
    await answer(true);
    const { sessionId } = (await started).data;
    const kinds = [];
    const open = talk.call(
      "Exec",
      { command: "echo x >> ran" },
      { onProgress: ({ kind }) => kinds.push(kind) },
    );
    await waiting();

    await hub.stop("SIGKILL");
    await serving.says(/Offline for/);
    await agent.startHub([]);
    // The question is withdrawn while the link is down, and comes back with it.
    await answer(true);
    expect(codeOf(await open)).toBe("ok");
    expect(kinds).toContain("reconnecting");
    expect(readTree(dir)).toEqual({ ran: "x\n" });
    expect((await talk.call("WriteStdin", { sessionId, yieldTimeMs: 1 })).data.status).toBe("running");
  });

  test("a command that has to start the hub waits for the host to redial", async () => {
    const { agent, hub, serving } = await pair();
    serving.child.kill("SIGSTOP");
    await hub.stop("SIGKILL");
    const testing = agent.start(["test", "box"]);
    await testing.says(/Waiting up to 30 s for box/);
    serving.child.kill("SIGCONT");
    expect(await testing.exited).toBe(0);
  });

  test("a call made beside a Connect that fails does not run on this machine", async () => {
    const talk = (await (await pair()).library()).conversation();
    const results = await Promise.all([
      talk.call("RemoteToolHost.Connect", { hostId: "box", workspaceId: "nope" }),
      talk.call("Exec", { command: "true" }),
    ]);
    expect(results.map(codeOf)).toEqual(["WorkspaceNotFound", "NotConnected"]);
  });

  test("a new process of the agent ends the leases of one that died", async () => {
    const { agent, host, serving, connect } = await pair({ mode: "full" });
    const doomed = agent.start(["call", "Exec", '{"command":"sleep 600"}', "--on", "box"]);
    await serving.says(/sleep 600/);
    await agent.crash(doomed);
    await expect
      .poll(async () => (await host.json("status")).leases)
      .toMatchObject([{ connected: false, calls: 1 }]);
    await connect();
    expect((await host.json("status")).leases).toMatchObject([{ connected: true, calls: 0 }]);
  });
});
