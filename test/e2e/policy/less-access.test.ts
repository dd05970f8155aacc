import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { blockOf, endedByMode, readAudit, setMode, setRule } from "@tool-host/host";
import { expect, test, vi } from "vitest";
import { pair } from "../../rig/pair.ts";
import { addPlugin } from "../../rig/plugins.ts";
import { needs } from "../../rig/programs.ts";
import { afterTest } from "../../rig/scratch.ts";
import { atTerminal } from "../../rig/terminal.ts";

async function start(mode) {
  const rig = await pair({ mode, files: { "Private/a": "" } });
  const talk = await rig.connect();
  /** Starts a command, and approves it if it `asks`. Resolves to what looks it up. */
  async function run(command, more, asks = false) {
    const [{ data }] = await Promise.all([talk.call("Exec", { command, ...more }), asks && rig.answer(true)]);
    const { jobId, sessionId } = data;
    return () =>
      jobId
        ? talk.call("RemoteToolHost.Jobs", { action: "logs", jobId })
        : talk.call("WriteStdin", { sessionId, yieldTimeMs: 0 });
  }
  return { ...rig, run, talk };
}

const statuses = (...runs) => Promise.all(runs.map(async (look) => (await look()).data.status));

test("read-only mode ends jobs, terminals and what commands left behind, and a script is not asked", async () => {
  const { host, dir, state, run } = await start("full");
  const job = await run("sleep 601", { detach: true });
  const terminal = await run("sleep 602", { interactive: true, yieldTimeMs: 1 });
  await run("setsid sleep 603 >/dev/null 2>&1 & echo $! > left");
  const left = `/proc/${readFileSync(join(dir, "left"), "utf8").trim()}/cwd`;
  expect(existsSync(left)).toBe(true);

  const { stdout, stderr } = await host.run(["policy", "mode", "read-only", "--json"]);
  expect(JSON.parse(stdout)).toEqual({ mode: "read-only" });
  expect(stderr).toMatch(/job j-\w+: sleep 601\n.*command: sleep 602\n.*earlier commands left running/);
  expect(existsSync(left)).toBe(false);
  expect((await job()).data).toMatchObject({ status: "killed", reason: "the owner changed the mode" });
  await setMode(state, undefined, "full");
  expect((await terminal()).text).toContain("Killed: the owner changed the mode.");
});

test("what ran unasked ends once commands need approval, also after an edit by hand", async () => {
  const { state, run } = await start("workspace");
  const approved = await run("sleep 600", { runInBackground: true }, true);
  await setMode(state, undefined, "full");
  const unasked = await run("sleep 600", { detach: true });
  expect(await statuses(approved, unasked)).toEqual(["running", "running"]);
  await state.pairings.update(({ pairings }) => (pairings[0].mode = "workspace"));
  await expect.poll(() => statuses(unasked), { timeout: 30_000 }).toEqual(["killed"]);
});

test("the sandbox ends what runs outside it, and a block ends the sandboxes that show its folder", async (context) => {
  needs(context, "bwrap");
  const { host, dir, state, run } = await start("sandbox");
  const inside = [
    await run("sleep 601", { runInBackground: true }),
    await run("sleep 602", { detach: true }, true),
  ];
  await setMode(state, undefined, "workspace");
  const outside = [
    await run("sleep 603", { runInBackground: true }, true),
    await run("sleep 604", { detach: true }, true),
  ];
  await setMode(state, undefined, "sandbox");
  expect(await statuses(...inside, ...outside)).toEqual(["running", "running", "killed", "killed"]);

  await host.ok("policy", "path", "absent/**", "deny");
  expect(await statuses(...inside)).toEqual(["running", "running"]);
  expect((await host.run(["policy", "block", join(dir, "Private")])).stderr).toMatch(
    /sleep 602\n.*sleep 601/,
  );
  expect(await statuses(...inside)).toEqual(["killed", "killed"]);
  const later = await run("sleep 605", { runInBackground: true });
  for (const hidden of ["Private", "Private/a"])
    expect((await host.run(["policy", "block", join(dir, hidden)])).stderr).not.toContain("This ends");
  expect(await statuses(later)).toEqual(["running"]);
});

test("a block that is added by hand ends the sandboxes that show it, and none that starts under it", async (context) => {
  needs(context, "bwrap");
  const { dir, state, run } = await start("sandbox");
  const earlier = [
    await run("sleep 601", { runInBackground: true }),
    await run("sleep 602", { detach: true }, true),
  ];
  const rules = [{ kind: "path", match: "Private/**", decision: "deny" }];
  writeFileSync(state.policy.path, JSON.stringify({ version: 1, rules }));
  await expect.poll(() => statuses(...earlier), { timeout: 30_000 }).toEqual(["killed", "killed"]);

  const between = await run("sleep 603", { runInBackground: true });
  writeFileSync(join(dir, "diary"), "");
  await setRule(state, blockOf(join(dir, "diary")));
  const later = await run("sleep 604", { runInBackground: true });
  await setMode(state, undefined, "sandbox");
  expect(await statuses(between, later)).toEqual(["killed", "running"]);
});

test("nothing that starts during a switch to the sandbox stays outside it", async (context) => {
  needs(context, "bwrap");
  const { state, talk } = await start("full");
  // In the sandbox a job is asked about, and nobody answers.
  await state.config.set("approvalTimeoutSeconds", "1");
  const calls = [{ detach: true }, { interactive: true, yieldTimeMs: 1 }, { runInBackground: true }].map(
    (how) => talk.call("Exec", { command: "sleep 600", ...how }),
  );
  // A call is recorded once it has been allowed, and starts its command a moment later.
  const isAllowed = async () => (await readAudit(state.audit)).some(({ event }) => event === "started");
  await vi.waitUntil(isAllowed, { interval: 1, timeout: 30_000 });
  await setMode(state, undefined, "sandbox");
  await Promise.all(calls);
  const outside = await endedByMode(state, { ...state.livePairings()[0], mode: "full" }, "sandbox");
  expect(outside).toEqual([]);
});

test("to stop sharing, and to revoke, names the jobs that end, and a person may say no", async () => {
  const { host, state, dir, run, talk } = await start("full");
  const job = await run("sleep 601", { detach: true });
  const terminal = atTerminal(host, "tool-host policy mode read-only; tool-host workspace remove app");
  for (let asked = 0; asked < 2; asked++) {
    await terminal.after("sleep 601");
    await terminal.after("Go on?", "n\r");
    await terminal.after("Nothing was changed");
  }
  expect(await statuses(job)).toEqual(["running"]);
  expect((await host.run(["workspace", "remove", "app"])).stderr).toMatch(
    /This ends:\n +job j-\w+: sleep 601/,
  );
  await host.ok("workspace", "add", dir, "--id", "app");
  await talk.call("RemoteToolHost.Connect", { hostId: "box" });
  await run("sleep 602", { detach: true });
  expect((await host.run(["revoke", state.livePairings()[0].agent.id])).stderr).toMatch(/ends:\n.*sleep 602/);
});

test("read-only mode ends a language server", async () => {
  const { state, dir, talk } = await start("full");
  await state.config.set("lsp.js", '/bin/sh -c "echo $$ > server.pid; exec sleep 600"');
  writeFileSync(join(dir, "a.js"), "");
  const asking = talk.call("LSP", { operation: "diagnostics", filePath: "a.js" });
  const pid = () => Number(readFileSync(join(dir, "server.pid"), "utf8"));
  await expect.poll(pid).toBeGreaterThan(0);
  await setMode(state, undefined, "read-only");
  expect([existsSync(`/proc/${pid()}/cwd`), (await asking).ok]).toEqual([false, false]);
});

test("read-only mode names a plugin, and ends it", async () => {
  const { host, inviter, library } = await pair({ mode: "full" });
  await addPlugin(inviter);
  const agent = await library();
  afterTest(() => agent.close());
  const { data } = await agent.conversation({ route: "box" }).call("Count", {});
  expect(existsSync(`/proc/${data.pid}/cwd`)).toBe(true);
  expect((await host.run(["policy", "mode", "read-only"])).stderr).toBe("This ends:\n  a plugin: probe\n");
  expect(existsSync(`/proc/${data.pid}/cwd`)).toBe(false);
});

test("read-only mode ends a job while no host runs", async () => {
  const { state, serving, run } = await start("full");
  await run("sleep 600", { detach: true });
  await serving.stop();
  await setMode(state, undefined, "read-only");
  expect(await state.jobs.list()).toMatchObject([{ ending: { reason: "the owner changed the mode" } }]);
});
