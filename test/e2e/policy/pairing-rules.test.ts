import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Machine } from "../../rig/machine.ts";
import { codeOf, pair } from "../../rig/pair.ts";
import { startInviter } from "../../rig/satellite.ts";
import { scratch } from "../../rig/scratch.ts";

async function twoPairings() {
  const host = new Machine();
  const files = { "keys/a": "" };
  const pairs = [await pair({ host, files }), await pair({ host, files })];
  const ids = (await host.json("policy", "list")).pairings.map(({ id }) => id);
  return { host, pairs, ids };
}

const decided = async (host, id, tool, input) =>
  (await host.json("policy", "check", tool, JSON.stringify(input), "--pairing", id)).decision;
const rulesOf = async (host, ...flags) => (await host.json("policy", "list", ...flags)).rules;

test("a rule with --pairing holds for that pairing alone, and goes with it", async () => {
  const { host, pairs, ids } = await twoPairings();
  const [one, two] = ids;
  await host.ok("policy", "path", "keys", "deny", "--pairing", one);
  await host.ok("policy", "set", "DeleteFiles", "deny", "--pairing", one);
  await host.ok("policy", "command", "true", "allow", "--pairing", two);
  await host.ok("policy", "command", "true", "deny", "--pairing", one);
  await host.ok("policy", "set", "group:lsp", "deny");

  await host.serve(2);
  const outcomes = async ({ connect }) => {
    const talk = await connect();
    return [
      codeOf(await talk.call("ReadFile", { path: "keys/a" })),
      codeOf(await talk.call("Exec", { command: "true" })),
    ];
  };
  expect(await Promise.all(pairs.map(outcomes))).toEqual([
    ["PolicyDenied", "PolicyDenied"],
    ["ok", "ok"],
  ]);
  expect(await decided(host, one, "DeleteFiles", { paths: ["keys/a"] })).toBe("deny");
  expect(await rulesOf(host, "--pairing", two)).toMatchObject([
    { match: "true", decision: "allow", agent: expect.any(String) },
    { match: "lsp" },
  ]);
  expect(await host.ok("policy", "list")).toMatch(/^path keys deny, only for \S+$/m);

  const refused = async (...args) => (await host.json("policy", ...args)).error.message;
  expect(await refused("path", "x", "deny", "--pairing", "nobody")).toContain("nobody");
  expect(await refused("unset", "path", "keys")).toContain("--pairing");
  expect(await refused("unset", "group:lsp", "--pairing", one)).toContain("Leave out --pairing");
  await host.ok("policy", "unset", "command", "true", "--pairing", two);
  expect(await decided(host, one, "Exec", { command: "true" })).toBe("deny");
  const outranked = await host.run(["policy", "set", "group:lsp", "allow", "--pairing", one]);
  expect(outranked.stderr).toContain("stricter, so it wins");

  await host.ok("revoke", one);
  expect(await rulesOf(host)).toEqual([{ kind: "group", match: "lsp", decision: "deny" }]);
}, 120_000);

test("pairing again keeps what restricted that agent, and a policy file loosens nothing for others", async () => {
  const [host, { link, invite }] = [new Machine(), await startInviter()];
  await pair({ host });
  await host.ok("policy", "set", "WriteFile", "deny");
  const rules = [
    { kind: "command", match: "true", decision: "allow" },
    { kind: "tool", match: "WriteFile", decision: "needs-approval" },
  ];
  const dir = scratch({ "policy.json": JSON.stringify({ rules }) });
  await host.ok("join", link, "--workspace", dir, "--policy", join(dir, "policy.json"));
  const [old, joined] = (await host.json("policy", "list")).pairings.map(({ id }) => id);
  expect(await decided(host, old, "Exec", { command: "true" })).toBe("needs-approval");
  expect(await decided(host, old, "WriteFile", { path: "a", content: "" })).toBe("deny");
  expect(await decided(host, joined, "Exec", { command: "true" })).toBe("allow");

  await host.ok("policy", "path", "keys", "deny", "--pairing", joined);
  await host.ok("join", await invite("again"), "--workspace", dir);
  expect(await decided(host, joined, "ReadFile", { path: "keys" })).toBe("deny");
  expect(await decided(host, joined, "Exec", { command: "true" })).toBe("needs-approval");
}, 120_000);

test("export keeps a pairing's rules, and import leaves out what one click allowed", async () => {
  const { host, pairs, ids } = await twoPairings();
  const [{ dir }] = pairs;
  const { rule } = await host.json("policy", "path", `${dir}/keys`, "deny", "--pairing", ids[0]);
  const path = join(host.home, "host/policy.json");
  const policy = JSON.parse(readFileSync(path, "utf8"));
  const hour = { kind: "command", decision: "allow", expiresAt: new Date(Date.now() + 3_600_000) };
  policy.rules.push(
    { ...hour, match: "cat 'a b'", pairing: rule.pairing, exact: { folder: dir, shell: "/bin/bash" } },
    // As the first release stored an hour's answer.
    { ...hour, match: "git status" },
  );
  writeFileSync(path, JSON.stringify(policy));

  const [there, moved, file] = [new Machine(), scratch(), join(scratch(), "state")];
  const env = { TOOL_HOST_PASSPHRASE: "a made-up passphrase for a test" };
  expect(await host.run(["export", file], { env })).toMatchObject({ status: 0 });
  expect(await there.run(["import", file, "--map", `${dir}=${moved}`], { env })).toMatchObject({ status: 0 });
  expect(await rulesOf(there)).toMatchObject([{ ...rule, match: `${moved}/keys` }, { match: "git status" }]);
  expect(await decided(there, ids[0], "ReadFile", { path: "keys/a" })).toBe("deny");
  expect(await decided(there, ids[1], "Exec", { command: "git status" })).toBe("allow");
}, 120_000);
