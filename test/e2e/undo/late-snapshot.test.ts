// File tools and transfers do not wait for the visit's snapshot, which must show the folder from before them all the same.
import { hash, randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { deferred, orUndefined } from "@tool-host/protocol";
import { HAS_FD_PATHS, JournalRecorder, versionOf } from "@tool-host/system";
import { expect, test } from "vitest";
import { Background } from "../../../packages/snapshots/src/background.ts";
import { addVisit } from "../../../packages/snapshots/src/record.ts";
import { NEVER, withStore } from "../../../packages/snapshots/src/store/store.ts";
import * as upkeep from "../../../packages/snapshots/src/upkeep.ts";
import { smallDisk } from "../../rig/disks.ts";
import { afterTest, readTree, scratch, writeFiles } from "../../rig/scratch.ts";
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

/** Changes that are recorded as a tool's are. */
function toolsIn(root, journal) {
  const recorder = new JournalRecorder(
    { root, signal: NEVER, permitLoss: expect.unreachable },
    () => journal,
  );
  return {
    move(from, to, ...below) {
      const [source, real] = [join(root, from), join(root, to)];
      const [inside, replaces] = [["", ...below].map((each) => source + each), fs.existsSync(real)];
      return recorder.move({ source, inside, destination: { real, at: real }, replaces }, () =>
        fs.promises.rename(source, real),
      );
    },
    async write(path, content) {
      const [real, temporary] = [join(root, path), join(scratch({ content }), "content")];
      const after = versionOf(temporary, fs.statSync(temporary));
      after.sha256 = hash("sha256", content);
      await recorder.change({ real, at: real, after }, () => fs.promises.rename(temporary, real));
    },
  };
}

/** Begins a visit with no host, so that it has no snapshot until one is asked for. */
async function lateVisit({ root, state, directory }) {
  const visit = await withStore(state, { root }, (store) => addVisit(store, { id: "a", name: "agent" }));
  const journal = directory.journal(visit.id);
  afterTest(() => journal.close());
  return { ...visit, ...toolsIn(root, journal) };
}

/** Begins a visit as a host does, and runs `work` while its snapshot stands still: as soon as it can once `isThere`. */
async function visitWithPause({ root, state }, work, isThere = () => true) {
  const [opened, background] = [deferred<object>(), new Background()];
  let hasPaused = false;
  background.giveWay = async () => {
    if (hasPaused || !(hasPaused = isThere())) return;
    await work(toolsIn(root, (await opened.promise).tracker.journal));
  };
  const onOpen = (visit, tracker) => {
    afterTest(() => tracker.close());
    opened.resolve({ ...visit, tracker });
  };
  const context = { state, root, signal: NEVER, background };
  await upkeep.begin(context, { id: "a", name: "agent" }, onOpen, Promise.resolve());
  expect(hasPaused).toBe(true);
  return opened.promise;
}

async function runAndUndo({ sh, end, restore }, visit, line) {
  await visit.tracker.setAuthor("command");
  sh(line);
  await visit.tracker.setAuthor("owner");
  await end(visit);
  await restore(visit.id);
}

test("what the owner writes after a tool, before the snapshot gets there, outlasts the undo of a command", async () => {
  const folder = folderWithStore("mkdir src; echo first > src/f");
  const visit = await visitWithPause(folder, async ({ write }) => {
    await write("src/f", "tool\n");
    folder.sh("echo owner >> src/f");
  });
  await runAndUndo(folder, visit, "echo command > src/f");
  expect(readTree(folder.root)).toEqual({ "src/f": "tool\nowner\n" });
});

test("a move that fails during the snapshot does not make its files a command's own", async () => {
  const folder = folderWithStore("mkdir src; echo first > src/f");
  const visit = await visitWithPause(folder, ({ move }) =>
    expect(move("src", "nowhere/src", "/f")).rejects.toThrow("ENOENT"),
  );
  await runAndUndo(folder, visit, "echo command >> src/f");
  expect(readTree(folder.root)).toEqual({ "src/f": "first\n" });
});

test.for([
  ["whose move failed", "", ({ move }) => expect(move("film", "nowhere/film")).rejects.toThrow("ENOENT")],
  ["whose other name was moved", "ln film other", ({ move }) => move("other", "moved")],
])("the late snapshot holds a large file %s", async ([, script, work]) => {
  const folder = folderWithStore(`echo 1 > film; truncate -s 65M film; ${script}`);
  const visit = await lateVisit(folder);
  await work(visit);
  await snapshots.completeSnapshots(folder.state, folder);
  folder.sh("rm ./*");
  await folder.restore(visit.before, "film");
  expect(folder.sh("head -n 1 film")).toBe("1\n");
});

test.runIf(HAS_FD_PATHS)(
  "a folder that is moved while it is read gains nothing from its new place",
  async () => {
    const folder = folderWithStore("mkdir -p src/in; truncate -s 60M src/big; echo first > src/in/f");
    const was = fingerprint(folder.root);
    const opened = () =>
      fs.readdirSync("/proc/self/fd").map((fd) => orUndefined(() => fs.readlinkSync(`/proc/self/fd/${fd}`)));
    const work = async ({ move, write }) => {
      await move("src", "lib", "/big", "/in", "/in/f");
      await write("lib/in/new", "tool");
    };
    const visit = await visitWithPause(folder, work, () => opened().includes(join(folder.root, "src/big")));
    await folder.end(visit);
    await folder.restore(visit.before);
    expect(fingerprint(folder.root)).toEqual(was);
    expect(folder.directory.catalog.read().snapshots[0]).toMatchObject({ files: 2, uncovered: 0 });
  },
);

test("what tools bring in ahead of the snapshot crowds none of the owner's files out of it", async () => {
  const folder = folderWithStore(
    "yes | head -c 600 > thesis; touch notes; mkdir node_modules; yes | head -c 450 | tee node_modules/a > node_modules/b",
  );
  const { root, state, sh, take, restore } = folder;
  await state.config.set("snapshot.maxBytes", "1000");
  await take();
  const { before, move } = await lateVisit(folder);
  await move("node_modules/b", "notes");
  await move("node_modules", "vendor", "/a");
  await snapshots.completeSnapshots(state, { root });
  sh("rm thesis");
  await restore(before, "thesis", "notes");
  expect(sh("wc -c < thesis; wc -c < notes")).toBe("600\n0\n");
});

test("a moved file that was too large to copy comes back from a snapshot once it has gone", async () => {
  const dir = scratch();
  bash(dir, `mkdir node_modules; echo 1 > film; echo 2 > data; truncate -s 65M film; truncate -s 17M data`);
  const [was, { call, exec, undo }] = [fingerprint(dir), await visiting({ dir, mode: "full" })];
  await exec("true");
  const moves = [
    { from: "film", to: "moved" },
    { from: "data", to: "node_modules/data" },
  ];
  await call("MoveFiles", { moves });
  await exec("rm moved node_modules/data");
  await undo();
  expect(fingerprint(dir)).toEqual(was);
});

test("so it does if the owner wrote to it before the late snapshot", async () => {
  const folder = folderWithStore("echo 1 > data; truncate -s 17M data");
  const { root, sh, take, restore } = folder;
  const was = fingerprint(root);
  await take();
  const { before, move } = await lateVisit(folder);
  await move("data", "moved");
  sh("echo mine > moved");
  await restore(before);
  expect(fingerprint(root)).toEqual(was);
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
