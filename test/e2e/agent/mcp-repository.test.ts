import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, readlinkSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { mcpClient, SDKS, YES } from "../../rig/mcp.ts";
import { pair } from "../../rig/pair.ts";
import { scratch } from "../../rig/scratch.ts";

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));

/** This repository's files, with its installed packages linked in. */
function copyOfRepository() {
  const dir = scratch();
  const tracked = spawnSync("git", ["ls-files", "-z"], { cwd: ROOT, encoding: "utf8" }).stdout;
  const filter = (path: string) =>
    existsSync(path) && !["node_modules", "dist", ".git"].includes(basename(path));
  for (const name of tracked ? tracked.split("\0").slice(0, -1) : readdirSync(ROOT))
    cpSync(join(ROOT, name), join(dir, name), { recursive: true, filter });
  for (const folder of [".", "packages/core"])
    symlinkSync(join(ROOT, folder, "node_modules"), join(dir, folder, "node_modules"), "junction");
  return dir;
}

/** The local addresses of the TCP sockets that a process listens on. */
function listeningOn(pid: number) {
  const held = readdirSync(`/proc/${pid}/fd`).flatMap((fd) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${fd}`);
    } catch {
      return []; // Closed since it was listed.
    }
  });
  return [`/proc/${pid}/net/tcp`, `/proc/${pid}/net/tcp6`]
    .filter((table) => existsSync(table))
    .flatMap((table) => readFileSync(table, "utf8").split("\n"))
    .map((row) => row.trim().split(/\s+/))
    .filter((cells) => cells[3] === "0A" && held.includes(`socket:[${cells[9]}]`))
    .map((cells) => cells[1]);
}

test.for(SDKS)("the %s SDK's client finds, reads, edits and tests this repository on a host", async (sdk) => {
  const { agent, hub, serving, dir } = await pair({ dir: copyOfRepository(), approver: "agent" });
  const { call, settle, localDir } = await mcpClient(agent, { sdk, onForm: () => YES });
  const [machine] = (await call("RemoteToolHost_List")).data.machines;
  await call("RemoteToolHost_Connect", { hostId: machine.id });

  // This one imports no other package, which each of the runs below would have to compile.
  const [testFile] = (await call("FindFiles", { pattern: "**/sensitive-files.test.ts" })).data.paths;
  const oldText = "export function isSecret";
  const [{ path, line }] = (await call("GrepFiles", { pattern: `^${oldText}`, include: "*.ts" })).data
    .matches;
  const original = readFileSync(join(dir, path), "utf8");
  expect((await call("ReadFile", { path, offset: line, limit: 1 })).text).toContain(oldText);

  async function runTests() {
    const command = `'${process.execPath}' node_modules/vitest/vitest.mjs run --no-cache --configLoader native ${testFile}`;
    let result = await settle(call("Exec", { command }));
    while (result.data.status === "running")
      result = await settle(call("WriteStdin", { sessionId: result.data.sessionId }));
    return result.data.exitCode;
  }
  const newText = "export function misnamed";
  await call("EditFile", { path, oldText, newText });
  expect(readFileSync(join(dir, path), "utf8")).toContain(newText);
  expect(await runTests()).toBe(1);
  await call("EditFile", { path, oldText: newText, newText: oldText });
  expect(await runTests()).toBe(0);
  expect([readFileSync(join(dir, path), "utf8"), readdirSync(localDir)]).toEqual([original, []]);

  if (process.platform !== "linux") return;
  expect(listeningOn(hub.child.pid)).toHaveLength(1);
  expect(listeningOn(serving.child.pid)).toEqual([]);
});
