import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Machine } from "../../rig/machine.ts";
import { codeOf, pair } from "../../rig/pair.ts";
import { afterTest } from "../../rig/scratch.ts";

describe("the command line", () => {
  test.each([
    [["frobnicate"], 2, "unknown command"],
    [["policy", "set", "Exce", "deny"], 2, "Did you mean Exec?"],
    [["policy", "set", "Exec", "maybe"], 2, "allow, needs-approval, deny"],
    [["policy", "set", "Exec", "deny", "--for", "5"], 2, "with its unit"],
    [["config", "set", "heartbeatSeconds", "soon"], 2, "number of seconds"],
    [["config", "set", "heartbeatSeconds", "500"], 2, "must be a number of seconds from 0.1 to 120"],
    [["invite", "--expires", "soon"], 2, "number of hours, or a length of time"],
    [["audit", "--since", "yesterday"], 2, "2h or 1d, or a date"],
    [["approvals", "allow", "3fa9c2d1"], 1, "on the other machine"],
    [["invite", "--name", "a/b"], 2, "none of /"],
    [["call", "ReadFile", "{path"], 2, "not JSON"],
    [["test", "\x1b[2Jbox"], 1, "called \\u001b[2Jbox"],
    [["workspace", "add", "."], 1, "not paired"],
  ])("%j ends with %i, and says why without a stack trace", async (args, status, message) => {
    const result = await new Machine().run(args);
    expect(result).toEqual({ status, stdout: "", stderr: expect.stringContaining(message) });
    expect(result.stderr).not.toMatch(/^\s+at /m);
  });

  test.each(["pause", "resume", "disconnect"])("%s warns on a machine that is no host", async (command) => {
    expect(await new Machine().run([command])).toMatchObject({
      status: 0,
      stderr: expect.stringContaining("no pairing as a host"),
    });
  });

  test("faulty settings are named, and repaired one key at a time", async () => {
    const machine = new Machine();
    await machine.ok("setup");
    const path = join(machine.home, "config.json");
    writeFileSync(path, '{"version":1,"approvalTimeoutSeconds":"5m","bogus":1,"env.set.A":"b"}');
    expect(await machine.ok("status")).toContain("approvalTimeoutSeconds must be a number of seconds");
    expect(await machine.run(["config", "set", "approvalTimeoutSeconds", "9"])).toMatchObject({
      status: 0,
      stderr: expect.stringContaining("config unset bogus"),
    });
    await machine.ok("config", "unset", "bogus");
    expect(await machine.ok("config", "unset", "snapshots")).toBe(
      "snapshots is back to its default: required\n",
    );
    expect(JSON.parse(readFileSync(path, "utf8"))).toEqual({
      version: 1,
      approvalTimeoutSeconds: 9,
      "env.set.A": "b",
    });

    writeFileSync(path, '{"version":"1"}');
    writeFileSync(join(machine.home, "host/policy.json"), '{"version":1}');
    expect(await machine.ok("status")).toMatch(/rules is missing.*the number 1, without quotes/);
  });

  test("names are checked, and a machine is revoked, while an invite is open and the hub cannot start", async () => {
    const { agent, hub, inviter } = await pair();
    const { expiresAt } = await agent.json("invite", "--name", "bo", "--expires", "2d");
    expect(Math.round((Date.parse(expiresAt) - Date.now()) / 3_600_000)).toBe(48);
    expect((await agent.run(["invite", "--name", "bo"])).stderr).toContain("would be called bo-2");
    await hub.stop();
    const squatter = createServer((socket) => socket.destroy()).listen(hub.port, "127.0.0.1");
    afterTest(() => void squatter.close());
    await once(squatter, "listening");

    const warning = async (place) => (await agent.run(["mcp", "config", "cursor", "--on", place])).stderr;
    expect(await warning("boxx")).toContain("Did you mean box?");
    expect(await warning("box/appp")).toContain("Did you mean app?");
    expect(await warning("box/app")).not.toContain("Warning");
    expect(codeOf(await agent.json("revoke", "bo"))).toBe("HostNotRegistered");
    expect(await agent.json("revoke", "box")).toMatchObject({ name: "box", delivered: false });
    expect(inviter.state.machines.read().machines).toEqual([]);
  });

  test("a question reads plainly, and is answered while an MCP server is suspended", async () => {
    const { host, connect, waiting } = await pair();
    const called = (await connect()).call("Exec", { command: "echo hi" });
    const [{ id, from }] = await waiting();
    expect(codeOf(await host.json("approvals", "allow", id, "--terminal"))).toBe("InvalidInput");

    const mcp = host.start(["mcp"]);
    const send = (id, method, params) =>
      mcp.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
    send(1, "initialize", {
      protocolVersion: "2025-06-18",
      capabilities: {},
      clientInfo: { name: "test", version: "1" },
    });
    await mcp.says(/serverInfo/);
    send(2, "tools/call", {
      name: "Exec",
      arguments: { command: "true", target: "local" },
      _meta: { progressToken: 1 },
    });
    await mcp.says(/approvals allow/);
    mcp.child.kill("SIGSTOP");

    const { stdout, stderr } = await host.run(["approvals", "list"]);
    expect(stderr).toContain(`process ${mcp.child.pid} does not answer`);
    expect(stdout.trimEnd().split("\n")).toEqual([
      expect.stringContaining(`Approval ${id}: ${from} asks for Exec in app`),
      "  Approval is needed to run this command: the mode is “Work in the folder”",
      expect.stringMatching(/^ {2}Caution: A command can do anything/),
      expect.stringContaining("  [--choice hour] Allow this command for an hour."),
      `  => ${from} wants to run a command`,
      "     $ echo hi",
      "     May not be possible to undo",
    ]);
    await host.ok("approvals", "allow", id);
    expect(codeOf(await called)).toBe("ok");
  });

  test("activity names who acted and a chosen shell, and stays short", async () => {
    const { host, connect, serving, state } = await pair();
    await host.ok("policy", "mode", "read-only");
    const [talk, command] = [await connect(), `echo ${"x".repeat(100_000)}`];
    await talk.call("Exec", { command, shell: "/bin/sh" });
    await talk.agent.close();
    await connect();
    await host.ok("disconnect");
    await serving.says(/The owner ended this lease/);

    const text = await host.ok("audit");
    expect(text).toMatch(/the owner, for .*: set the mode to read-only/);
    for (const shown of [text, serving.stderr]) {
      expect(shown).toMatch(/Exec echo x{1,240}\.\.\..*\[shell \/bin\/sh, PolicyDenied\]/);
      expect(shown).not.toMatch(/: connected|let go|Connect again/);
    }
    const { entries } = await host.json("audit");
    expect(entries.map(({ change }) => change)).toEqual(
      expect.arrayContaining(["connected", "disconnected: The agent let go."]),
    );
    expect(entries.find(({ tool }) => tool === "Exec").command).toContain(
      `100005 bytes with SHA-256 ${createHash("sha256").update(command).digest("hex")}`,
    );
    expect(statSync(state.audit.path).size).toBeLessThan(10_000);
  });

  test("the audit log shows calls and changes as they come, and never file contents", async () => {
    const { host, connect, dir, state } = await pair({ files: { "a.txt": "private words" } });
    const following = host.start(["audit", "--follow"]);
    const talk = await connect();
    await talk.call("EditFile", { path: "a.txt", oldText: "private", newText: "secret" });
    await host.ok("policy", "mode", "read-only");
    await talk.call("Exec", { command: "true" });
    await following.says(/Exec true \[PolicyDenied\]/);

    const { stdout } = await host.run(["audit", "--since", "1h", "--json"]);
    // A visit's snapshot is recorded whenever it has been stored.
    const entries = JSON.parse(stdout).entries.filter(({ tool, event }) => tool || event === "policy");
    expect(entries.slice(-3)).toMatchObject([
      { tool: "EditFile", decision: "allow", writes: [`${dir}/a.txt`], outcome: "ok" },
      { event: "policy", change: "set the mode to read-only" },
      { tool: "Exec", decision: "deny", command: "true" },
    ]);
    expect(stdout).not.toMatch(/private|secret/);
    expect((await host.json("audit", "--since", "2999-01-01")).entries).toEqual([]);
    truncateSync(state.audit.path, 10);
    expect(await host.run(["audit", "verify"])).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("cut short"),
    });
  });
});

test("a path for the sandbox that is missing, or holds the home folder, gets a warning", async () => {
  const { stderr } = await new Machine().run(["config", "set", "sandbox.write", "~/absent,/usr/bin,/"]);
  expect(stderr).toMatch(/^Warning: ~\/absent does not exist.*\nWarning: \/ opens your home folder.*\n$/);
});

test("a setting is printed as it can be typed again", async () => {
  const machine = new Machine();
  await machine.ok("config", "set", "lsp.ts", '"/my tools/server" --stdio');
  expect(await machine.ok("config", "get", "lsp.ts")).toBe('"/my tools/server" --stdio\n');
  expect((await machine.run(["config", "set", "env.set.PATH", "/bin:$PATH"])).stderr).toContain(
    "used as it is",
  );
});
