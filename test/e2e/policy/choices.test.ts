import { expect, test } from "vitest";
import { codeOf, pair } from "../../rig/pair.ts";
import { atTerminal } from "../../rig/terminal.ts";

test("the terminal offers a command's hour and a terminal's typing, with the window's cautions", async () => {
  const { host, connect, state } = await pair();
  const [talk, terminal] = [await connect(), atTerminal(host, "tool-host approvals watch")];
  const start = () => talk.call("Exec", { command: "cat", runInBackground: true });
  const first = start();
  await terminal.after("Caution: A command can do anything");
  await terminal.after("[h] Allow this command for an hour");
  await terminal.after("[y/N/h]", "t\r");
  await terminal.after("Type y, h or n.", "h\r");
  const { sessionId } = (await first).data;
  expect(state.rules()).toMatchObject([{ match: "cat", exact: {}, expiresAt: expect.any(String) }]);
  expect(codeOf(await start())).toBe("ok");

  const type = () => talk.call("WriteStdin", { sessionId, input: "a\n", yieldTimeMs: 1 });
  const typing = type();
  await terminal.after("[y/N/t]", "terminal\r");
  expect([codeOf(await typing), codeOf(await type())]).toEqual(["ok", "ok"]);
});

test("allow --choice takes only what the question lists", async () => {
  const { host, connect, waiting, state } = await pair();
  const running = (await connect()).call("Exec", { command: "true" });
  const [{ id }] = await waiting();
  expect((await host.run(["approvals", "list"])).stdout).toContain("[--choice hour]");
  const wrong = await host.json("approvals", "allow", id, "--choice", "always");
  expect([wrong.error.message, state.rules()]).toEqual([expect.stringContaining("or choose hour"), []]);
  await host.ok("approvals", "allow", id, "--choice", "hour");
  expect([codeOf(await running), state.rules().length]).toEqual(["ok", 1]);
});

test("policy site stores one spelling for each use, and check and unset find it by another", async () => {
  const { host, state } = await pair({ mode: "sandbox" });
  const check = async (...words) => (await host.json("policy", "check", "site", ...words)).decision;
  await host.ok("policy", "site", "https://Example.org./", "allow");
  await host.ok("policy", "site", "example.org\u00a0", "deny", "--use", "web");
  expect((await host.run(["policy", "list"])).stdout).toContain(
    "site example.org allow\nsite example.org (web) deny\n",
  );
  const decisions = [check("EXAMPLE.org"), check("example.org", "--use", "web"), check("a.example.org")];
  expect(await Promise.all(decisions)).toEqual(["allow", "deny", "needs-approval"]);
  const partial = await host.json("policy", "site", "https://Example.org/path", "allow");
  expect(partial.error).toMatchObject({
    code: "InvalidInput",
    message: expect.stringMatching(/give example\.org$/),
  });
  expect(codeOf(await host.json("policy", "unset", "site", "example.org", "--use", "browser"))).toBe(
    "InvalidInput",
  );
  await host.ok("policy", "unset", "site", "Example.org", "--use", "web");
  expect(state.rules()).toEqual([{ kind: "site", match: "example.org", decision: "allow" }]);
});
