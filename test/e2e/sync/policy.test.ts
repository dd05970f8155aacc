import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { codeOf, pair } from "../../rig/pair.ts";
import { readTree, scratch, writeFiles } from "../../rig/scratch.ts";
import { QUIET, syncing } from "../../rig/sync.ts";

const pathsOf = ({ skipped }) => skipped.map(({ path }) => path).sort();

test("the owner is asked once about a folder outside the workspace, and history has each change", async () => {
  const paired = await pair();
  const { local, remote, sync, watch } = syncing(paired, scratch({ a: "1" }), scratch({ b: "1" }));
  expect([codeOf((await Promise.all([sync(), paired.answer(false)]))[0]), readTree(local)]).toEqual([
    "ApprovalDeclined",
    { a: "1" },
  ]);
  const [running, question] = await Promise.all([watch(), paired.readAndAllow()]);
  expect(question).toMatch(/wants to keep your folder .* the same as a copy/);
  writeFiles(local, { a: "2", ".mcp.json": "{}" });
  writeFiles(remote, { b: "2" });
  await running.says(/skipped: \.mcp\.json \(policy/);
  await expect.poll(() => [readTree(remote), readTree(local).b]).toEqual([{ a: "2", b: "2" }, "2"]);
  const { entries } = await paired.host.json("audit");
  expect(entries).toContainEqual(
    expect.objectContaining({ outcome: "ok", approvedBy: "owner", writes: [join(remote, "a")] }),
  );

  await paired.host.ok("policy", "mode", "read-only");
  writeFiles(local, { a: "3" });
  expect([await running.exited, running.stderr, readTree(remote).a]).toEqual([
    1,
    expect.stringContaining("PolicyDenied"),
    "2",
  ]);
});

test("what policy denies or asks about is skipped, never named, and not taken for deleted", async () => {
  const paired = await pair({ files: { "keys/hidden-name.pem": "k", "later/a": "a" } });
  const { local, remote, sync } = syncing(paired, scratch({ ".env": "A=1", b: "b" }), paired.dir, ".");
  const first = await sync();
  expect([pathsOf(first), readTree(local), readTree(remote)[".env"]]).toEqual([
    [".env", "keys/"],
    { ".env": "A=1", b: "b", "later/a": "a" },
    undefined,
  ]);
  expect(JSON.stringify([first, readTree(paired.agent.home)])).not.toContain("hidden-name");
  await paired.host.ok("policy", "path", "later", "deny");
  expect(await sync()).toMatchObject({
    deleted: 0,
    skipped: expect.arrayContaining([{ path: "later", why: expect.stringContaining("policy") }]),
  });
  writeFiles(local, { "later/a": "edited", "later/new": "" });
  await sync();
  expect([readTree(local)["later/a"], readTree(join(remote, "later"))]).toEqual(["edited", { a: "a" }]);
});

test("a secret that a plain pattern ignores is not mentioned, and no other pattern spells its name", async () => {
  const paired = await pair({ files: { ".env": "A=1", ".gitignore": ".env\n" } });
  const { remote, sync } = syncing(paired, scratch(), paired.dir, ".");
  expect(await sync()).toEqual({ ...QUIET, toLocal: 1 });
  writeFiles(remote, { ".gitignore": "" });
  for (const guess of [".e*", ".x*"]) expect(pathsOf(await sync("--exclude", guess))).toEqual(["./"]);
});

test("a host changes nothing here that runs by itself, and cannot ask for a secret by editing .gitignore", async () => {
  const paired = await pair({ mode: "full" });
  const mine = { ".gitignore": ".env\nkeys/\n", ".env": "A=1", "keys/id.pem": "k", ".mcp.json": "mine" };
  const { local, remote, sync } = syncing(paired, scratch(mine));
  await sync();
  writeFiles(remote, {
    ".gitignore": "",
    ".vscode/tasks.json": "{}",
    ".git/hooks/pre-commit": "",
    "sub/.git": "gitdir: x",
  });
  fs.rmSync(join(remote, ".mcp.json"));
  expect(pathsOf(await sync())).toEqual([".env", ".mcp.json", ".vscode/tasks.json", "keys"]);
  expect(readTree(local)).toEqual({ ...mine, ".gitignore": "" });
  expect(Object.values(readTree(remote))).not.toEqual(expect.arrayContaining(["A=1"]));
});

test("a watch ends when the owner disconnects it, and the owner can undo a sync", async () => {
  const paired = await pair({ files: { a: "owner's", b: "b" } });
  const { local, remote, watch } = syncing(paired, scratch(), paired.dir, ".");
  const running = await watch();
  writeFiles(local, { a: "agent's" });
  fs.rmSync(join(local, "b"));
  await expect.poll(() => readTree(remote)).toEqual({ a: "agent's" });
  await paired.host.ok("disconnect");
  expect(await running.exited).toBe(1);
  await paired.host.ok("undo", "--yes");
  expect(readTree(remote)).toEqual({ a: "owner's", b: "b" });
});

test("neither a link nor a pattern tells a denied name", async () => {
  const paired = await pair({ files: { "merger-acme.txt": "m" } });
  fs.symlinkSync("merger-acme.txt", join(paired.dir, "latest"));
  await paired.host.ok("policy", "path", "**/merger-*", "deny");
  const { local, sync } = syncing(paired, scratch(), paired.dir, ".");
  const [right, wrong] = [
    await sync("--exclude", "merger-acme.txt"),
    await sync("--exclude", "merger-other.txt"),
  ];
  expect([right, pathsOf(right), fs.readdirSync(local)]).toEqual([wrong, ["./", "latest"], []]);
});
