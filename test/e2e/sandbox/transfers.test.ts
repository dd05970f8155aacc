// Commands that run while a transfer's files have yet to get their names.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { halfOf, LANE } from "@tool-host/capabilities/transfer";
import { deferred, farEndOf, PipeEnd } from "@tool-host/protocol";
import { beforeEach, expect, test, vi } from "vitest";
import { TO_THE_END } from "../../rig/commands.ts";
import { guarded } from "../../rig/guarded.ts";
import { lacks, needs } from "../../rig/programs.ts";
import { readTree, writeFiles } from "../../rig/scratch.ts";

beforeEach((context) => {
  if (process.platform !== "linux") lacks(context, "Linux");
  needs(context, "bwrap");
});

/** More than one packet holds. */
const many = (folder: string) =>
  Object.fromEntries(Array.from({ length: 100 }, (_, at) => [`${folder}/${at}.db`, "PRIVATE\n".repeat(600)]));

/** Starts an upload to `to`, whose link stalls after the first data. `staged` is a file that has come by then. */
async function stalled(host, files) {
  const agent = guarded(files, { mode: "full" });
  const transfer = { direction: "upload", localPath: ".", remotePath: "up/to" };
  const [near, link] = [new PipeEnd(), deferred()];
  const far = farEndOf(near);
  let sent = 0;
  const stalling = {
    receive: () => near.receive(),
    async send(lane, bytes) {
      if (lane === LANE.data && sent > 1024) await link.promise;
      if (lane === LANE.data) sent += bytes.length;
      return near.send(lane, bytes);
    },
  };
  const [sending, receiving] = [halfOf("agent", transfer), halfOf("host", transfer)];
  const ends = Promise.all([
    host.run(receiving.tool, receiving.input, far),
    agent.run(sending.tool, sending.input, stalling),
  ]);
  const isFilled = (path: string) => {
    const stats = statSync(join(host.root, path));
    return path.includes(".tool-host-") && stats.isFile() && stats.size > 0;
  };
  const staged = await vi.waitUntil(
    () => (readdirSync(host.root, { recursive: true }) as string[]).find(isFilled),
    { timeout: 20_000 },
  );
  return { staged, finish: async () => (link.resolve(), (await ends)[0]) };
}

const sh = async (host, command: string) => (await host.call("Exec", { command, ...TO_THE_END })).text;

test.each([
  ["in a new folder", { "up/plain": "seen" }, many("d")],
  ["in a folder that is there", { "up/plain": "seen", "up/to/d/old": "" }, many("d")],
  ["that is large", { "up/plain": "seen" }, { "d/1.db": "PRIVATE\n".repeat(2 ** 20) }],
])("a file %s cannot be read on its way to a path that a rule hides", async (_, there, files) => {
  const rules = [{ kind: "path", match: "up/to/d/*.db", decision: "deny", access: "read" }];
  const host = guarded(there, { mode: "sandbox", rules });
  const { staged, finish } = await stalled(host, files);
  const output = await sh(host, "grep -rls PRIVATE . | wc -l; cat up/plain");
  expect(output).toMatch(/^0\nseen/);
  expect((await host.call("ReadFile", { path: staged })).error?.code).toBe("ApprovalDeclined");
  expect((await finish()).data).toMatchObject({ files: Object.keys(files).length });
  expect(readTree(join(host.root, "up/to"))).toMatchObject(files);
  expect(readdirSync(host.root, { recursive: true }).join()).not.toContain(".tool-host-");
});

test("a command that runs meanwhile costs a transfer no file, and is then free to use what came", async () => {
  const rules = [{ kind: "path", match: "up/to/.vscode/tasks.json", decision: "allow" }];
  rules.push({ kind: "path", match: "up/to/.vscode", decision: "allow" });
  const host = guarded({ "up/plain": "" }, { mode: "sandbox", rules });
  const files = { ".vscode/tasks.json": '{ "tasks": [{ "command": "make" }] }', ...many("d") };
  const { finish } = await stalled(host, files);
  const command = "touch started; until [ -e go ]; do sleep 0.01; done; uniq up/to/d/0.db";
  const running = sh(host, `${command}; mv up moved && mv moved up`);
  await expect.poll(() => readdirSync(host.root), { timeout: 20_000 }).toContain("started");
  await finish();
  writeFiles(host.root, { go: "" });
  expect(await running).toMatch(/^PRIVATE\n+\[Exit code 0/);
  expect(readTree(join(host.root, "up/to"))).toEqual(files);
});
