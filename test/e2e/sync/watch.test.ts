import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { entriesOf } from "../../rig/folders.ts";
import { codeOf, pair } from "../../rig/pair.ts";
import { readTree, scratch, writeFiles } from "../../rig/scratch.ts";
import { syncing } from "../../rig/sync.ts";

const comesToHold = (dir, files) => expect.poll(() => readTree(dir)).toEqual(files);

test("a watch follows both sides, tells of a conflict, and sums up at Ctrl-C", async () => {
  const paired = await pair({ mode: "full" });
  const { local, remote, watch, sync } = syncing(
    paired,
    scratch({ a: "1", both: "L" }),
    scratch({ both: "R" }),
  );
  const running = await watch();
  expect([running.stderr, codeOf(await sync())]).toEqual([
    expect.stringContaining("conflict: both"),
    "WorkspaceBusy",
  ]);
  writeFiles(local, { both: "R", "new/deep/b": "b", ".gitignore": "*.o", "x.o": "" });
  await running.says(/In step\. Watching/);
  await comesToHold(remote, { a: "1", both: "R", "new/deep/b": "b", ".gitignore": "*.o" });
  fs.renameSync(join(remote, "new"), join(remote, "moved"));
  writeFiles(remote, { a: "2", "moved/deep/c": "c" });
  fs.rmSync(join(local, "x.o"));
  const all = { a: "2", both: "R", "moved/deep/b": "b", "moved/deep/c": "c", ".gitignore": "*.o" };
  for (const dir of [local, remote]) await comesToHold(dir, all);
  await expect.poll(() => entriesOf(local)).toEqual(entriesOf(remote));
  expect([await running.stop("SIGINT"), running.stdout]).toEqual([
    0,
    expect.stringMatching(/^Sent \d+ files.* In step\.\n$/),
  ]);
});

test("it outlasts a restart of the host and of the hub, and a pause", async () => {
  const paired = await pair({ mode: "full" });
  const { local, remote, watch } = syncing(paired, scratch({ a: "1", b: "1" }));
  await watch();
  await paired.serving.stop("SIGKILL");
  writeFiles(local, { a: "2" });
  fs.rmSync(join(remote, "b"));
  await paired.host.serve();
  for (const dir of [local, remote]) await comesToHold(dir, { a: "2" });
  await paired.hub.stop("SIGKILL");
  writeFiles(remote, { a: "3" });
  await paired.agent.startHub([]);
  await comesToHold(local, { a: "3" });
  await paired.host.ok("pause");
  writeFiles(local, { c: "c" });
  writeFiles(remote, { d: "d" });
  await paired.host.ok("resume");
  for (const dir of [local, remote]) await comesToHold(dir, { a: "3", c: "c", d: "d" });
});

test("it goes on after its machine has slept", async () => {
  const paired = await pair({ mode: "full", config: { heartbeatSeconds: "1" } });
  const { local, remote, watch } = syncing(paired, scratch({ a: "1" }));
  const sleepers = [await watch(), paired.hub];
  for (const { child } of sleepers) child.kill("SIGSTOP");
  await paired.serving.says(/Offline for/);
  writeFiles(remote, { a: "2" });
  writeFiles(local, { b: "b" });
  for (const { child } of sleepers) child.kill("SIGCONT");
  for (const dir of [local, remote]) await comesToHold(dir, { a: "2", b: "b" });
});

test("it stops, and deletes nothing, when a folder is moved away", async () => {
  const { local, remote, watch } = syncing(await pair({ mode: "full" }), scratch({ a: "a", "d/b": "b" }));
  const running = await watch();
  fs.renameSync(remote, join(scratch(), "away"));
  expect([await running.exited, running.stderr]).toEqual([1, expect.stringContaining("is missing")]);
  expect(readTree(local)).toEqual({ a: "a", "d/b": "b" });
});

test("a log that is rewritten all day does not fill the disk, and undo still goes back to before it", async () => {
  const paired = await pair({ mode: "full" });
  const { local, remote, watch } = syncing(paired, scratch({ log: "mine" }));
  const running = await watch("--exclude", "*~");
  for (let round = 1; round <= 5; round++) {
    fs.writeFileSync(join(remote, "next.tmp~"), Buffer.alloc(9e6, round));
    fs.renameSync(join(remote, "next.tmp~"), join(remote, "log"));
    await expect.poll(() => fs.readFileSync(join(local, "log"))[0]).toBe(round);
  }
  await running.stop("SIGINT");
  const kept = Object.values(readTree(join(paired.agent.home, "agent/undo")));
  expect(kept.filter(({ length }) => length === 9e6)).toHaveLength(1);
  await paired.agent.ok("undo", "--local", "--yes");
  expect(readTree(local)).toEqual({ log: "mine" });
});

test("it tries a refused step again by itself, and remembers a secret that was ignored while it ran", async () => {
  const { local, remote, watch } = syncing(
    await pair({ mode: "full" }),
    scratch({ ".gitignore": "*.o\n.env\n", "d/a": "" }),
  );
  const running = await watch();
  writeFiles(local, { ".env": "A=1" });
  writeFiles(remote, { "d/x.o": "" });
  fs.rmSync(join(local, "d"), { recursive: true });
  await running.says(/skipped: d /);
  fs.rmSync(join(remote, "d/x.o"));
  writeFiles(remote, { ".gitignore": "*.o\n" });
  await running.says(/skipped: \.env \(it was ignored before/);
  await expect.poll(() => entriesOf(remote)).toEqual({ ".gitignore": "*.o\n" });
});
