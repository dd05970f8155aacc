import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isRunning, writtenPids } from "../../rig/commands.ts";
import { recordingPid, SERVERS_ON_PATH, TYPESCRIPT_PROJECT, WAYWARD } from "../../rig/lsp.ts";
import { codeOf, pair } from "../../rig/pair.ts";
import { scratch, writeFiles } from "../../rig/scratch.ts";
import { onBothTargets } from "../../rig/targets.ts";

const wayward = { files: { "a.x": "first" }, config: { "lsp.x": recordingPid(WAYWARD) } };
const CHECK = { operation: "diagnostics", filePath: "a.x" };
const order = (query) => ({ operation: "workspaceSymbol", filePath: "a.x", query });

test("the owner is asked once a lease, and can still stop further calls", { timeout: 120_000 }, async () => {
  const { connect, answer, host, dir } = await pair(wayward);
  const talk = await connect({}, { plan: true });
  expect(codeOf(await talk.call("LSP", { ...CHECK, filePath: "a.zig" }))).toBe("LspUnavailable");
  expect(await host.ok("policy", "check", "LSP", JSON.stringify(CHECK))).toMatch(/start the language server/);
  const [declined] = await Promise.all([talk.call("LSP", CHECK), answer(false)]);
  expect(codeOf(declined)).toBe("ApprovalDeclined");

  const [asked, ...results] = await Promise.all([
    answer(true),
    talk.call("LSP", CHECK),
    talk.call("LSP", CHECK),
  ]);
  expect([asked.summary, ...results.map(codeOf)]).toEqual([expect.stringContaining("wayward"), "ok", "ok"]);
  process.kill((await writtenPids(dir, 1))[0], "SIGKILL");
  expect(codeOf(await talk.call("LSP", CHECK))).toBe("ok");
  const entries = readFileSync(join(host.home, "host/audit.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const starts = entries.filter(({ event }) => event === "started");
  expect(starts).toMatchObject([
    { tool: "LSP", languageServer: expect.stringContaining("wayward"), approvedBy: "owner" },
    { tool: "LSP", languageServer: expect.stringContaining("wayward") },
  ]);

  await host.ok("policy", "mode", "read-only");
  expect(codeOf(await talk.call("LSP", CHECK))).toBe("PolicyDenied");
  await host.ok("policy", "mode", "full");
  await host.ok("policy", "set", "group:lsp", "deny");
  expect(codeOf(await talk.call("LSP", CHECK))).toBe("PolicyDenied");
});

test("results leave out what policy hides", { timeout: 120_000 }, async () => {
  const outside = scratch({
    "notes.ts": 'export const note = "opensesame";\n',
    "node_modules/paid/index.d.ts": "export declare function licensed(): void;\n",
  });
  const files = {
    ...TYPESCRIPT_PROJECT,
    "vault/key.ts":
      'import { unit } from "../shapes";\nexport const key = "opensesame";\nexport function open() { unit(); }\n',
    "buy.ts": `import { licensed } from "${outside}/node_modules/paid";\nlicensed();\n`,
    "use.ts": `import { key, open } from "./vault/key";\nimport { note } from "${outside}/notes";\nkey;\nnote;\nopen();\nparseInt("1");\n`,
  };
  const { connect, host } = await pair({ files, config: SERVERS_ON_PATH, approver: "agent" });
  await host.ok("policy", "path", "vault", "deny");
  const talk = await connect({ onApproval: () => true });
  const ask = (operation, filePath, line, character, query?) =>
    talk.call("LSP", { operation, filePath, line, character, query });

  expect(codeOf(await ask("hover", "vault/key.ts", 2, 14))).toBe("PolicyDenied");
  expect((await ask("findReferences", "shapes.ts", 5, 17)).data.locations).toHaveLength(5);
  for (const result of [
    await ask("incomingCalls", "shapes.ts", 5, 17),
    await ask("hover", "use.ts", 3, 1),
    await ask("hover", "use.ts", 4, 1),
    await ask("goToDefinition", "use.ts", 3, 1),
    await ask("goToDefinition", "use.ts", 4, 1),
  ]) {
    expect(codeOf(result)).toBe("ok");
    expect(JSON.stringify(result)).not.toMatch(/opensesame|vault|notes/);
  }
  expect((await ask("outgoingCalls", "use.ts", 5, 1)).data.calls).toEqual([]);
  expect((await ask("goToDefinition", "use.ts", 6, 1)).data).toMatchObject({
    locations: [],
    contents: expect.stringContaining("function parseInt(string: string"),
  });

  const ofLibrary = async () =>
    JSON.stringify([await ask("hover", "buy.ts", 2, 1), await ask("goToDefinition", "buy.ts", 2, 1)]);
  expect(await ofLibrary()).toContain("licensed(): void");
  await host.ok("policy", "path", join(outside, "node_modules"), "deny");
  expect(await ofLibrary()).not.toMatch(/void|node_modules/);

  await host.ok("policy", "path", outside, "allow", "--read");
  expect((await ask("hover", "use.ts", 4, 1)).text).toContain("opensesame");
});

onBothTargets((open) => {
  test("a server gives only fresh diagnostics, edits nothing, can be cancelled, and may not crash for ever", async () => {
    const { call, dir } = await open(wayward);
    const heard = () => readFileSync(join(dir, "heard"), "utf8");
    expect((await call("LSP", CHECK)).text).toBe("a.x:1:1: error: first");
    writeFiles(dir, { "a.x": "second" });
    expect((await call("LSP", CHECK)).text).toBe("a.x:1:1: error: second");

    await call("LSP", order("edit"));
    expect([heard(), readFileSync(join(dir, "a.x"), "utf8")]).toEqual(["edit\nrefused\n", "second"]);

    const stop = new AbortController();
    const hanging = call("LSP", order("hang"), { signal: stop.signal });
    await expect.poll(heard).toContain("hang");
    stop.abort();
    expect(codeOf(await hanging)).toBe("Cancelled");
    await expect.poll(heard).toContain("cancelled");

    expect(codeOf(await call("LSP", order("crash")))).toBe("LspUnavailable");
    expect((await call("LSP", CHECK)).error.message).toContain("crashed 3 times");
    await writtenPids(dir, 3);
  });

  test("a server that does not answer is ended", async () => {
    const config = { "lsp.x": recordingPid("sleep 600"), lspTimeoutSeconds: "1" };
    const { call, dir } = await open({ ...wayward, config });
    expect(codeOf(await call("LSP", CHECK))).toBe("Timeout");
    expect((await writtenPids(dir, 1)).filter(isRunning)).toEqual([]);
  });
});
