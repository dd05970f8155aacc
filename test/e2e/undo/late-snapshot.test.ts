// File tools and transfers do not wait for the visit's snapshot, which must show the folder from before them all the same.
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { addVisit } from "../../../packages/snapshots/src/record.ts";
import { withStore } from "../../../packages/snapshots/src/store/store.ts";
import { smallDisk } from "../../rig/disks.ts";
import { readTree, scratch, writeFiles } from "../../rig/scratch.ts";
import { bash, fingerprint, folderWithStore, snapshots, visiting } from "../../rig/snapshots.ts";

const MIB = 1024 * 1024;
const FOLDER = `mkdir -p src/in gone/in moved/in node_modules/a; mkdir -m 700 private empty; ln -s edited link
  for f in edited twice swapped {src,gone,moved}/in/f private/f node_modules/a/f; do echo $f > $f; done
  chmod 750 edited gone/in; head -c ${17 * MIB} /dev/urandom | tee moved/large > wanders`;

/**
 * A host whose open visit has no snapshot, for as long as it is kept busy. It could not read the sparse file in the time
 * that a change waits for it.
 */
async function behind() {
  const dir = scratch();
  bash(dir, FOLDER);
  const rig = await visiting({ dir, mode: "full" });
  const { catalog } = snapshots.folderAt(rig.state, dir);
  await expect.poll(() => catalog.read().snapshots).toHaveLength(1);
  await snapshots.deleteSnapshots(rig.state, { root: dir }, "all");
  const was = fingerprint(dir);
  bash(dir, "truncate -s 3G sparse");
  let isBusy = true;
  const reading = (async () => {
    while (isBusy) await rig.call("ReadFile", { path: "src/in/f" });
  })();
  const rest = async () => {
    isBusy = false;
    await reading;
    fs.truncateSync(join(dir, "sparse"));
  };
  return { ...rig, was, rest, visit: () => catalog.read().visits.at(-1) };
}

async function changeWithTools({ call, write, remove, talk }) {
  const move = (from, to) => call("MoveFiles", { moves: [{ from, to }], overwrite: true });
  await call("EditFile", { path: "edited", oldText: "edited", newText: "other" });
  for (const content of ["1", "2"]) await write("twice", content);
  await write("new/in/f", "new");
  await remove("gone", "link", "swapped", "empty");
  await write("gone", "a file now");
  await write("swapped/f", "a folder now");
  // These two are too large to be copied when they move.
  await move("moved", "src/moved");
  await move("wanders", "new/wanders");
  await remove("new/wanders");
  await write("node_modules/a/added", "");
  writeFiles(talk.localDir, { "sent/f": "sent", "sent/more/g": "sent" });
  const upload = { direction: "upload", localPath: "sent", remotePath: "private", overwrite: true };
  await call("RemoteToolHost.Transfer", upload);
}

async function expectRestored({ dir, host, was, sh }) {
  const { snapshots: listed, visits } = await host.json("snapshot", "list");
  const before = listed.find(({ reason }) => reason === "visit-began");
  expect(before).toMatchObject({ id: visits[0].before, files: 10, uncovered: 0, excluded: 1 });
  await host.ok("snapshot", "restore", before.id, "--yes");
  sh("rm sparse node_modules/a/added");
  expect(fingerprint(dir)).toEqual(was);
}

test("tools go ahead of the snapshot, and a command that destroys the rest waits for it", async () => {
  const rig = await behind();
  await changeWithTools(rig);
  expect(rig.visit().lacksSnapshot).toBe(true);
  await rig.rest();
  await rig.exec("rm -r edited twice src private new");
  expect(rig.visit().lacksSnapshot).toBeUndefined();
  await expectRestored(rig);
});

test("the snapshot is right when the host is killed before it has taken it", async () => {
  const rig = await behind();
  await changeWithTools(rig);
  await rig.rest();
  await rig.serving.stop("SIGKILL");
  expect(rig.visit().lacksSnapshot).toBe(true);
  await expectRestored(rig);
});

test("a visit whose snapshot finds no room is undone from its journal", async (context) => {
  const { root, state, directory, restore } = folderWithStore("", { home: smallDisk(context, 2) });
  writeFiles(root, { owners: randomBytes(3 * MIB), added: "" });
  const { id } = await withStore(state, { root }, (store) => addVisit(store, { id: "a", name: "agent" }));
  const { ino: inode, uid, gid, mode, mtimeMs } = fs.statSync(join(root, "added"));
  const after = { kind: "file", mode: mode & 0o777, uid, gid, size: 0, mtime: Math.round(mtimeMs * 1000) };
  const journal = directory.journal(id);
  journal.add({ path: "added", time: Date.now(), after: { ...after, inode, born: 0 } });
  journal.close();
  await restore(id);
  await snapshots.collectSnapshots(state, { root });
  expect(Object.keys(readTree(root))).toEqual(["owners"]);
  expect(directory.catalog.read()).toMatchObject({ snapshots: [], visits: [{ id, undone: {} }] });
});
