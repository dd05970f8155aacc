// A yes runs nothing for an agent that is gone, and once for one that comes back.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { answerApproval } from "@tool-host/core";
import { readAudit } from "@tool-host/host";
import { expect, test } from "vitest";
import { faultyPair, watchedCall } from "../../rig/faulty-pair.ts";
import { codeOf, pair } from "../../rig/pair.ts";

const NOTE = { command: "echo x >> ran" };

test("a question is withdrawn while the hub is down, and is the same question when that is back", async () => {
  const { connect, waiting, killHub, startHub, host, dir } = await faultyPair();
  const call = watchedCall(await connect(), "Exec", NOTE);
  const [{ id }] = await waiting();
  await killHub();
  await waiting(0);
  expect((await host.run(["approvals", "allow", id])).stderr).toContain("withdrawn");

  await startHub();
  expect(await waiting()).toMatchObject([{ id }]);
  expect(existsSync(join(dir, "ran"))).toBe(false);
  await host.ok("approvals", "allow", id);
  expect(codeOf(await call.result)).toBe("ok");
  expect(readFileSync(join(dir, "ran"), "utf8")).toBe("x\n");
});

test("a yes is held for an agent that has stopped without closing its link", async () => {
  // The process that is stopped must be the one that has the link.
  const { agent, host, state, waiting, dir } = await pair({ config: { residentIdleSeconds: "0" } });
  async function allowedWhileStopped(name: string) {
    const calling = agent.start([
      "call",
      "Exec",
      JSON.stringify({ command: `echo x >> ${name}` }),
      "--on",
      "box",
    ]);
    const [{ id }] = await waiting();
    calling.child.kill("SIGSTOP");
    expect(await answerApproval(state.controlPath, id, { approved: true })).toBe(true);
    return calling;
  }
  await (await allowedWhileStopped("dead")).stop("SIGKILL");
  (await allowedWhileStopped("woken")).child.kill("SIGCONT");

  // The later process tells the host of the earlier one's death, which ends its call.
  const outcomes = async () =>
    (await host.json("audit")).entries
      .flatMap(({ event, outcome }) => (event === "call" ? outcome : []))
      .sort();
  await expect.poll(outcomes).toEqual(["LeaseLost", "ok"]);
  expect([existsSync(join(dir, "dead")), readFileSync(join(dir, "woken"), "utf8")]).toEqual([false, "x\n"]);
});

test("a question whose time runs out after its agent has died is recorded as withdrawn, not as unanswered", async () => {
  const { agent, host, state, waiting } = await pair({ config: { approvalTimeoutSeconds: "5" } });
  const calling = agent.start(["call", "Exec", JSON.stringify(NOTE), "--on", "box"]);
  await waiting();
  await agent.crash(calling);
  const entry = async () => (await readAudit(state.audit)).find(({ event }) => event === "call");
  await expect.poll(entry, { timeout: 30_000 }).toBeDefined();
  expect(await entry()).toMatchObject({ outcome: "ApprovalExpired", withdrawn: true });
  expect(await host.ok("audit")).toContain("withdrawn");
});
