import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { buildWith } from "../../rig/build-with.ts";
import { type Account, Machine } from "../../rig/machine.ts";
import { startInviter } from "../../rig/satellite.ts";
import { afterTest, scratch } from "../../rig/scratch.ts";

const KIND = "pretend-site";

const cleanups = [];
let account: Account;
beforeAll(async () => {
  const file = new URL("../../rig/sites-capability.ts", import.meta.url);
  account = await buildWith("pretendSites", file, (cleanup) => cleanups.push(cleanup));
});
afterAll(() => Promise.all(cleanups.map((cleanup) => cleanup())));

const machine = () =>
  Object.assign(new Machine(afterTest, { TOOL_HOST_PASSPHRASE: "a made-up passphrase" }), { account });
const rulesOf = async (host) => (await host.json("policy", "list")).rules;

test("an effect's own rules come with a join, decide calls, and move to another machine", async () => {
  const [host, { agent, link }] = [machine(), await startInviter()];
  const rule = { kind: KIND, match: "good.test", decision: "allow" };
  const dir = scratch({ "policy.json": JSON.stringify({ rules: [rule] }) });
  await host.ok("join", link, "--workspace", dir, "--policy", join(dir, "policy.json"));
  const [{ id }] = (await host.json("policy", "list")).pairings;
  await host.ok("policy", KIND, "bad.test", "deny", "--for", "1h", "--pairing", id);
  const rules = [
    rule,
    { kind: KIND, match: "bad.test", expiresAt: expect.any(String), agent: expect.any(String) },
  ];
  expect(await rulesOf(host)).toMatchObject(rules);

  const check = (name) => host.json("policy", "check", "Visit", JSON.stringify({ name }));
  expect(await Promise.all(["a.good.test", "bad.test", "other.test"].map(check))).toMatchObject([
    { decision: "allow", findings: [{ effect: KIND, code: "rule" }] },
    { decision: "deny", findings: [{ effect: KIND, code: "rule" }] },
    { decision: "needs-approval", findings: [{ effect: KIND, code: "mode" }] },
  ]);

  const serving = await host.serve();
  agent.account = account;
  const call = (name) => agent.json("call", "Visit", JSON.stringify({ name }), "--on", "box");
  expect(await call("good.test")).toMatchObject({ ok: true });
  expect(await call("bad.test")).toMatchObject({ error: { code: "PolicyDenied" } });
  await serving.stop();

  const [moved, file] = [machine(), join(scratch(), "state.export")];
  await host.ok("export", file);
  await moved.ok("import", file);
  expect(await rulesOf(moved)).toMatchObject(rules);
  for (const match of ["good.test", "bad.test"]) await moved.ok("policy", "unset", KIND, match);
  expect(await rulesOf(moved)).toEqual([]);
}, 120_000);

test("its command has help and completion, and only where the capability is", async () => {
  const host = machine();
  expect(await host.ok("policy", KIND, "--help")).toMatch(/pretend site.*--for.*--pairing.*example\.test/s);
  expect(await host.ok("policy", "unset", "--help")).toContain(KIND);
  for (const line of ["policy pretend", "policy unset pretend"]) {
    const env = { COMP_LINE: `tool-host ${line}`, COMP_WORD: "pretend" };
    expect((await host.run(["completion", "bash", "--answer"], { env })).stdout).toContain(KIND);
  }
  expect((await new Machine().run(["policy", KIND, "a.test", "deny"])).status).toBe(2);
});

test("a rule that could never match is refused, typed or in the file", async () => {
  const host = machine();
  expect((await host.json("policy", KIND, "a.test/page", "deny")).error).toMatchObject({
    code: "InvalidInput",
    message: "Give a name without a slash.",
  });
  await host.ok("policy", KIND, "a.test", "deny");
  const path = join(host.home, "host", "policy.json");
  const stored = readFileSync(path, "utf8");
  const faults = async () =>
    (await host.json("doctor")).findings.filter(({ subject, level }) => subject === path && level !== "ok");
  expect(await faults()).toEqual([]);

  for (const [from, to, told] of [
    [KIND, "pretend-sight", KIND],
    ["a.test", "a.test/page", "without a slash"],
  ]) {
    writeFileSync(path, stored.replace(from, to));
    expect((await host.json("policy", "list")).error).toMatchObject({
      code: "PolicyDenied",
      message: expect.stringContaining(told),
    });
    expect(JSON.stringify(await faults())).toContain(told);
  }
}, 120_000);
