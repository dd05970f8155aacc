import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../../rig/scratch.ts";
import { folderWithStore, snapshots } from "../../rig/snapshots.ts";

test("a visit's summary counts from a time on, keeps unsure files apart, and disturbs no work on the store", async () => {
  const { root, state, sh, begin, directory } = folderWithStore("echo 1 | tee changed deleted");
  const { tracker, ...visit } = await begin();
  await tracker.setAuthor("command");
  sh("mkdir folder; touch folder/early");
  await tracker.setAuthor("owner");
  const midnight = Date.now() + 1;
  await expect.poll(() => Date.now()).toBeGreaterThan(midnight);
  await tracker.setAuthor("command");
  sh("echo 2 > changed; rm deleted");
  await tracker.setAuthor("unsure");
  sh("touch perhaps-mine");
  await tracker.recheck();

  const recorded = readFileSync(tracker.journal.path);
  await snapshots.withStore(state, { root }, async () => {
    writeFiles(directory.folder, { "packs/0.pack.part": "being written" });
    expect(await snapshots.summarizeVisit(directory, visit)).toMatchObject({
      files: { added: 1, changed: 1, deleted: 1 },
      others: 1,
    });
    expect(await snapshots.summarizeVisit(directory, visit, midnight)).toEqual({
      files: { added: 0, changed: 1, deleted: 1, moved: 0 },
      undone: 0,
      named: [
        { path: "deleted", change: "deleted" },
        { path: "changed", change: "changed" },
      ],
      unsure: 1,
      others: 0,
      isBehind: true,
    });
  });
  expect(existsSync(join(directory.folder, "packs/0.pack.part"))).toBe(true);
  expect(readFileSync(tracker.journal.path)).toEqual(recorded);
});

test("an open visit's list and diffs do not wait for the store, and so keep no command waiting", async () => {
  const { root, state, sh, begin } = folderWithStore("echo 1 | tee a mine");
  const { tracker, id } = await begin();
  await tracker.setAuthor("command");
  sh("echo 2 | tee a mine");
  await tracker.setAuthor("owner");
  sh("echo 3 > mine");
  const asked = { root, id, asRecorded: true };
  await snapshots.withStore(state, { root }, async () => {
    expect((await snapshots.previewRestore(state, asked)).changes).toMatchObject([
      { path: "a", verdict: "restore" },
      { path: "mine", verdict: "later" },
    ]);
    const { changes } = await snapshots.diffSnapshots(state, { ...asked, paths: ["a"], patch: true });
    expect(changes).toMatchObject([{ diff: "@@ -1,1 +1,1 @@\n-1\n+2" }]);
  });
});
