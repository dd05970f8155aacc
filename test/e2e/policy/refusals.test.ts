import { readFileSync } from "node:fs";
import { readAudit } from "@tool-host/host";
import { expect, test } from "vitest";
import { pair } from "../../rig/pair.ts";

test("each kind of refusal leaves an entry that says what was tried, and why it was refused", async () => {
  const box = await pair({ files: { "docs/a.txt": "a" }, config: { approvalTimeoutSeconds: "3" } });
  const { agent, host, dir, state } = box;
  const recorded = (entry) =>
    expect.poll(() => readAudit(state.audit)).toContainEqual(expect.objectContaining(entry));
  const talk = await box.connect();

  await Promise.all([talk.call("Exec", { command: "echo declined" }), box.answer(false)]);
  await recorded({ command: "echo declined", outcome: "ApprovalDeclined", declinedBy: "owner" });
  await talk.call("Exec", { command: "echo expired" });
  await recorded({ command: "echo expired", outcome: "ApprovalExpired" });

  await host.ok("policy", "set", "RemoteToolHost.Transfer", "deny");
  await talk.call("RemoteToolHost.Transfer", {
    direction: "download",
    remotePath: "docs",
    localPath: "copy",
  });
  const rule = { kind: "tool", match: "RemoteToolHost.Transfer", decision: "deny" };
  await recorded({
    reads: [`${dir}/docs`],
    outcome: "PolicyDenied",
    reason: { code: "rule", fields: { rule } },
  });

  await talk.call("Exec", { command: "true", workingDir: "x".repeat(300_000) });
  await recorded({
    tool: "Exec",
    decision: "deny",
    outcome: "LimitExceeded",
    limit: expect.stringContaining("an argument may hold"),
  });

  await agent.run(["exec", "box/elsewhere", "--", "echo", "unshared"]);
  await recorded({ workspace: "elsewhere", command: "echo unshared", outcome: "WorkspaceNotFound" });

  await host.ok("pause");
  await agent.run(["exec", "box", "--", "deploy", "--password", "hunter2"]);
  await recorded({ tool: "Exec", command: "deploy --password [hidden]", outcome: "HostPaused" });
  const fresh = await box.library();
  await fresh.conversation().call("WriteFile", { path: "b.txt", content: "contents", target: "box" });
  await recorded({ tool: "WriteFile", writes: [`${dir}/b.txt`], outcome: "HostPaused" });
  // The folder is named, and not walked.
  await fresh.conversation().call("DeleteFiles", { paths: ["docs"], recursive: true, target: "box" });
  await recorded({ tool: "DeleteFiles", writes: [`${dir}/docs`], outcome: "HostPaused" });
  await agent.run(["pull", "box:docs/a.txt", `${dir}/pulled`]);
  await recorded({ tool: "RemoteToolHost.Transfer", reads: [`${dir}/docs/a.txt`], outcome: "HostPaused" });
  await agent.run(["push", `${dir}/docs`, "box:pushed"]);
  await recorded({ tool: "RemoteToolHost.Transfer", writes: [`${dir}/pushed`], outcome: "HostPaused" });
  await expect(box.connect()).rejects.toThrow("paused");
  await recorded({ code: "connection-refused", fields: { error: "HostPaused" }, workspace: "app" });

  // A hook has not seen the arguments when the lease is asked for, so they stay on the agent's machine.
  await agent.ok("config", "set", "hook.before.guard", "exit 2");
  await agent.run(["call", "ReadFile", '{"path":"guarded.txt"}', "--on", "box"]);
  await recorded({ tool: "ReadFile", outcome: "HostPaused" });
  await agent.run(["pull", "box:guarded.txt", `${dir}/pulled`]);
  const transfers = async () =>
    (await readAudit(state.audit)).filter(({ tool }) => tool?.endsWith("Transfer"));
  await expect.poll(transfers).toHaveLength(4);

  expect(readFileSync(state.audit.path, "utf8")).not.toMatch(/hunter2|contents|guarded/);
  const shown = await host.ok("audit");
  expect(shown).toContain("Exec echo declined [ApprovalDeclined, declined by the owner]");
  expect(shown).toContain("was refused a connection (HostPaused)");
  expect(shown).toMatch(/LimitExceeded.*an argument may hold/);
  expect(shown).toMatch(/docs \[PolicyDenied\] Blocked by your rule/);
}, 120_000);
