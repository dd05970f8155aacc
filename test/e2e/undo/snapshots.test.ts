import * as fs from "node:fs";
import { join } from "node:path";
import { PinnedFolder } from "@tool-host/system";
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { loosen, READ_WRITE } from "../../../packages/snapshots/src/disk/permissions.ts";
import { withStore } from "../../../packages/snapshots/src/store/store.ts";
import { readTree as entriesOf, topEntry } from "../../../packages/snapshots/src/store/tree.ts";
import { collectOld } from "../../../packages/snapshots/src/upkeep.ts";
import { caseBlindDisk, smallDisk } from "../../rig/disks.ts";
import { needs } from "../../rig/programs.ts";
import { afterTest, readTree, scratch } from "../../rig/scratch.ts";
import { fingerprint, folderWithStore, leftAlone, snapshots } from "../../rig/snapshots.ts";

afterEach(() => void vi.useRealTimers());
const later = (ms: number) => vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + ms });
const packsOf = ({ directory }) => join(directory.folder, "packs");
const storedBytes = (folder) =>
  fs
    .readdirSync(packsOf(folder))
    .reduce((sum, name) => sum + fs.statSync(join(packsOf(folder), name)).size, 0);

const KINDS = {
  nothing: "",
  file: "echo 1 > x",
  "another file": "echo 2 > x; chmod 4711 x",
  "empty folder": "mkdir -m 2750 x",
  folder: "mkdir -p x/y; echo 3 > x/y/z; echo 4 > x/kept",
  "link out": 'ln -s "$OUT" x',
  "hard link out": 'ln "$OUT/kept" x',
};

test("any kind of entry comes back in place of any other, and nothing is written through a link", async () => {
  const outside = scratch({ kept: "outside", "y/z": "outside" });
  const pairs = Object.values(KINDS).flatMap((before) =>
    Object.values(KINDS).map((after) => [before, after]),
  );
  const inEach = (script) =>
    `OUT=${outside}\n${pairs.map((pair, at) => `mkdir -p ${at}; cd ${at}; rm -rf x; ${script(pair) || ":"}; cd ..`).join("\n")}`;
  const { root, visit, restore } = folderWithStore(inEach(([before]) => before));
  const was = [fingerprint(root), fingerprint(outside)];
  const id = await visit(inEach(([, after]) => after));
  const changed = fingerprint(root);

  const done = await restore(id);
  expect([leftAlone(done), fingerprint(root), fingerprint(outside)]).toEqual([{}, ...was]);
  await restore(done.safety);
  expect([fingerprint(root), fingerprint(outside)]).toEqual([changed, was[1]]);
});

test("odd names and sizes come back byte for byte, even when the workspace itself was removed", async () => {
  const { root, visit, restore } = folderWithStore(String.raw`
    mkdir $'\xff\xfe dir' many; for name in $'a\nb' $'\xff' $'\xfe' $'\xed\xa0\x80' $'e\xcc\x81' é -rf ' ' 'a\b' ${"n".repeat(255)}
    do echo "$name" > "./$name"; echo "$name" > $'\xff\xfe dir/'"$name"; done
    ln -s $'\xc0/../nowhere' dangling; ln -s . loop; : > empty; touch -d 1960-01-01 old; chmod 750 .
    for size in 1048575 1048576 1048577 3145728; do head -c $size /dev/urandom > $size; done`);
  const was = fingerprint(root);
  const { mtimeMs } = fs.statSync(join(root, "é"));
  const id = await visit('rm -rf "$PWD"');

  await restore(id, "\\udcff", "a\\nb");
  expect(fs.readdirSync(root, "latin1").sort()).toEqual(["a\nb", "\xff"]);
  await restore(id);
  expect(fingerprint(root)).toEqual(was);
  expect(fs.statSync(join(root, "é")).mtimeMs).toBeCloseTo(mtimeMs, 1);
  expect(fs.statSync(join(root, "old")).mtime.getFullYear()).toBe(1960);
});

test("a folder whose list is longer than a chunk is compared entry by entry", async () => {
  const { root, visit, restore } = folderWithStore("seq -f '%0240g' 3500 | xargs touch");
  const done = await restore(await visit("rm *03499; echo new > ./*00007"));
  expect([done.changed, done.deleted, done.added, fs.readdirSync(root).length]).toEqual([1, 1, 0, 3500]);
});

test("a large folder in which one file has changed keeps the others, within the budget", async () => {
  const { root, state, sh, take, restore } = folderWithStore(
    "for n in $(seq 100 399); do echo $n > $n; done",
  );
  later(600_000);
  await take();
  sh("touch -r 200 time; echo 999 > 200; touch -r time 200; rm time; chmod 600 201");
  const [was, { id, files }] = [fingerprint(root), await take()];
  await state.config.set("snapshot.maxBytes", "400");
  expect([files, await take()]).toMatchObject([300, { files: 100, uncovered: 200 }]);
  sh("rm ./*");
  await restore(id);
  expect(fingerprint(root)).toEqual(was);
});

test("what changed again afterwards is left alone unless the file itself is named", async () => {
  const { root, sh, visit, restore } = folderWithStore("mkdir src; echo 1 | tee src/a src/b src/c gone");
  const id = await visit("echo 2 | tee src/a src/b src/c; rm gone; mkdir new; echo 2 > new/agent");
  sh("echo owner | tee src/b gone new/owner untouched; rm src/c");

  await expect(restore(id, "src/a", "untouched")).rejects.toThrow("no change to take back at untouched");
  expect(leftAlone(await restore(id, "src"))).toEqual({ "src/b": "later", "src/c": "later" });
  expect(readTree(root)).toMatchObject({ "src/a": "1\n", "new/agent": "2\n" });
  expect(leftAlone(await restore(id))).toEqual({
    "src/b": "later",
    "src/c": "later",
    gone: "later",
    new: "occupied",
  });
  await restore(id, "src/b", "src/c");
  const owners = { gone: "owner\n", "new/owner": "owner\n", untouched: "owner\n" };
  expect(readTree(root)).toEqual({ "src/a": "1\n", "src/b": "1\n", "src/c": "1\n", ...owners });
});

test("a repository that was used after the visit stays whole, and one that was not comes back exactly", async (context) => {
  needs(context, "git");
  const commit = "git add -A; git -c user.name=a -c user.email=a@example.org commit -qm work";
  const { root, sh, visit, restore } = folderWithStore(`git init -q --template=; echo 1 > a; ${commit}`);
  const before = fingerprint(root);
  await restore(await visit(`echo 2 > b; ${commit}`));
  expect(fingerprint(root)).toEqual(before);

  const id = await visit(`echo 2 > b; ${commit}; mkdir .git/hooks; touch .git/hooks/pre-push`);
  sh(`git checkout -qb mine; echo 3 > c; ${commit}`);
  await restore(id);
  expect(sh("git fsck --no-dangling; git show mine:b mine:c; ls; test ! -e .git/hooks")).toBe("2\n3\na\nc\n");

  const made = await visit(`git init -q --template= new; cd new; echo 4 > d; ${commit}`);
  sh(`cd new; echo 5 > e; ${commit}`);
  await restore(made);
  expect(sh("git --git-dir new/.git show HEAD:d HEAD:e")).toBe("4\n5\n");
});

test("git status after the visit does not keep the agent's work staged, and git add keeps the owner's", async (context) => {
  needs(context, "git");
  const commit = "git add -A; git -c user.name=a -c user.email=a@example.org commit -qm work";
  const { root, sh, visit, restore } = folderWithStore(`git init -q --template=; echo 1 > a; ${commit}`);
  const [before, index] = [fingerprint(root), () => sh("cksum .git/index")];
  const id = await visit(`echo 2 > a; echo 2 > a-longer-name; ${commit}; touch -t 200101010000 a`);
  const left = index();
  sh("git status");
  expect(index()).not.toBe(left);
  expect([leftAlone(await restore(id)), fingerprint(root)]).toEqual([{}, before]);
  sh("git status");
  expect(leftAlone(await restore(id))).toEqual({});

  const next = await visit(`echo 2 > a; ${commit}`);
  sh("echo 3 > a; git add a");
  await restore(next);
  expect(sh("git show :a")).toBe("3\n");
});

test("an id in the wrong place is answered with the command that takes it", async () => {
  const { root, state, take, visit, restore } = folderWithStore();
  const [{ id: taken }, id] = [await take(), await visit("touch a.md")];
  expect(() => snapshots.chooseId(state, root, id, ["snapshot"])).toThrow(`undo --visit ${id}`);
  expect(() => snapshots.chooseId(state, root, taken, ["visit"])).toThrow(`snapshot restore ${taken}`);
  await expect(restore(id, id)).rejects.toThrow(`undo --visit ${id}`);
  await expect(restore(id, "*.md")).rejects.toThrow("no wildcard");
});

test("a link that is swapped in after the visit is not followed, even to a named file", async () => {
  const outside = scratch({ a: "2\n" });
  const { sh, visit, restore } = folderWithStore("mkdir src; echo 1 > src/a");
  const id = await visit("echo 2 > src/a; echo 2 > src/b");
  sh(`rm -r src; ln -s ${outside} src`);
  expect(leftAlone(await restore(id, "src/a"))).toEqual({ "src/a": "later" });
  expect(readTree(outside)).toEqual({ a: "2\n" });
});

test("what changes between the restore's own snapshot and its work is kept", async () => {
  const outside = scratch({ a: "2\n", b: "2\n" });
  const { root, state, sh, visit, restore } = folderWithStore(
    "mkdir src; echo 1 | tee src/a edited gone fine",
  );
  const id = await visit("echo 2 | tee src/a src/b edited added fine; rm gone");
  state.audit.onEntry = ({ change }) =>
    change.startsWith("began to undo") &&
    sh(`rm -r src; ln -s ${outside} src; echo 3 | tee edited added gone`);
  const done = await restore(id);
  expect(Object.entries(leftAlone(done))).toEqual(
    ["added", "edited", "gone", "src/a", "src/b"].map((p) => [p, "failed"]),
  );
  expect(readTree(root)).toMatchObject({ added: "3\n", edited: "3\n", gone: "3\n", fine: "1\n" });
  expect([readTree(outside), fs.readdirSync(root).length]).toEqual([{ a: "2\n", b: "2\n" }, 5]);
});

test("what a command did where no snapshot looks is named and left alone, but a file past the budget is undone", async () => {
  const root = scratch();
  const { state, visit, restore, sh } = folderWithStore(
    `mkdir -p node_modules .venv .git/refs/venv src/target target; echo 1 | tee grows replaced
     echo 1 | tee {node_modules,.venv,.git/refs/venv,src/target,target}/f`,
    { root, home: join(root, "state") },
  );
  await state.config.set("snapshot.maxBytes", "1000");
  const id =
    await visit(`rm -r .venv .git src; echo 2 > node_modules/f; mkdir -p new/node_modules; echo 2 > new/node_modules/f
    head -c 2000 /dev/zero | tee -a grows huge; rm replaced; mkfifo replaced; mkdir -p deep/${"d/".repeat(205)}`);
  const left = leftAlone(await restore(id));
  expect(left).toMatchObject({
    ".venv": "excluded",
    "new/node_modules": "excluded",
    new: "occupied",
    replaced: "special",
    [`deep${"/d".repeat(200)}`]: "deep",
  });
  expect(Object.keys(left).filter((path) => path.startsWith("state"))).toEqual([]);
  expect(sh("cat {node_modules,new/node_modules,.git/refs/venv,src/target}/f grows; test ! -e huge")).toBe(
    "2\n2\n1\n1\n1\n",
  );
  sh("rm replaced");
  await restore(id);
  expect(sh("cat grows replaced")).toBe("1\n1\n");
});

test("past the budget the largest files go, and exactly those are listed", async () => {
  const { root, state, sh, take } = folderWithStore(
    "for n in 900 300 100; do yes $n | head -c $n | tee a$n b$n; done",
  );
  const omitted = async () => {
    const { snapshot, leftOut } = await snapshots.showSnapshot(state, { root }, (await take()).id);
    return [snapshot.bytes, snapshot.uncovered, ...leftOut.map(({ path, bytes }) => `${path} ${bytes}`)];
  };
  expect(await omitted()).toEqual([2600, 0]);
  await state.config.set("snapshot.maxBytes", "1000");
  expect(await omitted()).toEqual([800, 2, "a900 900", "b900 900"]);
  sh("cp a300 c300");
  expect(await omitted()).toEqual([800, 3, "a900 900", "b900 900", "c300 300"]);
  await state.config.set("snapshot.exclude", "*900, /{a,b}3*");
  expect((await omitted()).slice(0, 2)).toEqual([500, 0]);
});

test("what visits add has a budget of its own, so it crowds out none of the owner's files", async () => {
  const { root, state, sh, take, visit, restore } = folderWithStore("yes | head -c 600 > thesis");
  await state.config.set("snapshot.maxBytes", "1000");
  const id = await visit("mkdir many; for n in $(seq 10 21); do yes $n | head -c 100 > many/$n; done");
  sh("yes | head -c 300 > appendix");
  const omitted = async () =>
    (await snapshots.showSnapshot(state, { root }, (await take()).id)).leftOut.map(({ path }) => path);
  later(600_000);
  for (let round = 0; round < 2; round++) expect(await omitted()).toEqual(["many/20", "many/21"]);
  await restore(await visit("rm thesis appendix"));
  await restore(id);
  expect(sh("cat thesis appendix | wc -c; ls")).toBe("900\nappendix\nthesis\n");
});

test("what was moved in stays unless it is named, and a restore that may hold an only copy is kept", async () => {
  const outside = scratch({ letter: "only\n", "album/photo": "only\n", over: "only\n", far: "far\n" });
  const { root, state, sh, directory, visit, restore } = folderWithStore(
    `mkdir src node_modules; echo 1 | tee over src/a edited node_modules/patched
     touch -d 2001-01-01 src/a ${outside}/far; sleep 0.05`,
  );
  const renames = await restore(await visit("mv src lib; mv edited renamed; echo 2 >> renamed; touch new"));
  expect([leftAlone(renames), renames.isKept]).toEqual([{}, undefined]);

  const id = await visit(`mv ${outside}/{letter,album,over} node_modules/patched .; echo more >> letter`);
  const moved = { letter: "moved-in", "album/photo": "moved-in", over: "moved-in", patched: "moved-in" };
  expect(leftAlone(await restore(id))).toEqual({ ...moved, album: "occupied" });
  const named = await restore(id, "over");
  expect(sh("cat letter album/photo over")).toBe("only\nmore\nonly\n1\n");

  // As mv does between two disks.
  const copied = await restore(await visit(`cp -p ${outside}/far .; rm ${outside}/far`));
  later(400 * 86_400_000);
  await snapshots.collectSnapshots(state, { root });
  expect(directory.catalog.read().restores.map(({ id }) => id)).toEqual([named.safety, copied.safety]);
  vi.useRealTimers();
  await restore(copied.safety, "far");
  expect(sh("cat far")).toBe("far\n");
});

test("a snapshot stores only what is new, and trusts times only of files that have settled", async () => {
  const folder = folderWithStore(
    "head -c 5000000 /dev/urandom > log; cp log copy; echo 1 > f; touch -d 2001-01-01 f",
  );
  const { root, state, sh, take } = folder;
  const trusted = ({ top }) =>
    withStore(state, { root }, async ({ objects }) =>
      [...entriesOf(objects, topEntry(top))].map(({ stamp }) => stamp > 0),
    );
  // Within a tick of the disk's clock, a second write would leave the same times.
  vi.useFakeTimers({ toFake: ["Date"], now: fs.statSync(join(root, "log")).ctimeMs + 10 });
  expect(await trusted(await take())).toEqual([false, false, false]);
  later(600_000);
  const settled = await take();
  expect(await trusted(settled)).toEqual([true, true, true]);
  sh("echo more >> log; echo 2 > f; touch -d 2001-01-01 f");
  const { changes } = await snapshots.diffSnapshots(state, { root, id: settled.id, patch: true });
  expect(changes.map(({ path, diff, noDiff }) => [path, diff ?? noDiff])).toEqual([
    ["f", "@@ -1,1 +1,1 @@\n-1\n+2"],
    ["log", "large"],
  ]);
  expect(storedBytes(folder)).toBeLessThan(6_000_000);
});

test.each([
  "echo 2 > a/b/f; touch -d 2001-01-01 a/b/f",
  "chmod 600 a/b/f",
  "chmod 700 a/b",
  "ln -sfn g a/b/link",
  "mv a/b/f a/b/g",
  "mv a/b t; mv a/c a/b; mv t a/c",
])("a folder that is passed over while unchanged is read again after: %s", async (line) => {
  const { root, take, visit, restore } = folderWithStore(
    "mkdir -p a/{b,c}/node_modules; echo 1 > a/b/f; echo 3 > a/c/f; ln -s f a/b/link; touch -d 2001-01-01 a/?/f",
  );
  later(600_000);
  const [was, { top, files, bytes, excluded }] = [fingerprint(root), await take()];
  expect([top.stamp > 0, await take()]).toMatchObject([true, { top, files, bytes, excluded }]);
  await restore(await visit(`sleep 0.02; ${line}`));
  expect(fingerprint(root)).toEqual(was);
});

test("what follows a host's kill during a command is unsure, and the owner's once the visit was due to end", async () => {
  const { root, sh, begin, directory, restore } = folderWithStore("echo 1 | tee agent owner gone");
  const { id, tracker } = await begin();
  await tracker.setAuthor("command");
  tracker.close();
  sh("echo 2 > agent; rm gone; sleep 0.05; echo 2 | tee owner new");
  const lastActive = new Date(fs.statSync(join(root, "agent")).ctimeMs + 20 - 1800_000).toISOString();
  await directory.catalog.update(({ visits }) => (visits[0].lastActive = lastActive));
  later(86_400_000);
  expect(leftAlone(await restore(id))).toEqual({ agent: "unsure" });
  expect(readTree(root)).toEqual({ agent: "2\n", owner: "2\n", new: "2\n", gone: "1\n" });
});

test("a visit takes back its repository also when the folder is a copy", async () => {
  const { root, sh, visit, restore } = folderWithStore();
  const id = await visit("mkdir -p .git/objects; echo 1 | tee .git/HEAD .git/objects/a");
  sh("sleep 0.05; cp -r .git copy; rm -r .git; mv copy .git");
  expect([leftAlone(await restore(id)), fs.readdirSync(root)]).toEqual([{}, []]);
});

test("damaged content is never restored, and a damaged pack is made up for by the next snapshot", async () => {
  const folder = folderWithStore("echo precious > a; echo other > b");
  const { root, sh, take, visit, restore } = folder;
  await take();
  const pack = join(packsOf(folder), fs.readdirSync(packsOf(folder))[0]);
  const id = await visit("echo 2 | tee a b");
  fs.writeFileSync(pack, fs.readFileSync(pack, "latin1").replace("precious", "spurious"), "latin1");
  expect([leftAlone(await restore(id)), readTree(root)]).toEqual([
    { a: "failed" },
    { a: "2\n", b: "other\n" },
  ]);

  later(600_000);
  await take();
  for (const name of fs.readdirSync(packsOf(folder))) fs.truncateSync(join(packsOf(folder), name), 20);
  const fresh = await take();
  sh("rm a b");
  await restore(fresh.id);
  expect(readTree(root)).toEqual({ a: "2\n", b: "other\n" });
});

const lastLogged = ({ state }) =>
  JSON.parse(fs.readFileSync(state.audit.path, "utf8").trim().split("\n").at(-1));

test("the daily check repairs a damaged copy from the folder, and history says so", async () => {
  const folder = folderWithStore("echo precious > a");
  const { root, state, sh, take, restore } = folder;
  const { id } = await take();
  const pack = join(packsOf(folder), fs.readdirSync(packsOf(folder))[0]);
  fs.writeFileSync(pack, fs.readFileSync(pack, "latin1").replace("precious", "spurious"), "latin1");
  state.workspaceAt = (path) => ({ id: "app", path });
  await collectOld({ state, root, signal: new AbortController().signal });
  expect(JSON.stringify(lastLogged(folder))).toContain("snapshots-repaired");
  sh("rm a");
  await restore(id);
  expect(readTree(root)).toEqual({ a: "precious\n" });
});

test("an undo that is stopped part way is in history as such, and can be run again", async () => {
  const folder = folderWithStore("echo 1 | tee a b");
  const { root, state, visit, restore } = folder;
  const [id, stop] = [await visit("rm a b"), new AbortController()];
  const append = state.audit.tryAppend.bind(state.audit);
  // Its first entry says that it has begun.
  state.audit.tryAppend = (event) => (stop.abort(), append(event));
  await expect(snapshots.restore(state, { root, id, signal: stop.signal })).rejects.toThrow(
    "stopped part way",
  );
  expect(JSON.stringify(lastLogged(folder))).toMatch(/restore-stopped.*Cancelled/);
  await restore(id);
  expect(readTree(root)).toEqual({ a: "1\n", b: "1\n" });
});

test("deleting a snapshot removes what only it held, and collection keeps a week and four generations", async () => {
  const folder = folderWithStore("echo kept > a; echo hunter2 > secret");
  const { root, state, sh, directory, take, restore } = folder;
  const first = await take();
  sh("rm secret");
  const monday = Date.parse("2031-05-05T12:00:00Z");
  const ids = new Map();
  for (const day of [0, 1, 7, 8, 14, 20, 21, 28, 28.1, 29, 30, 31, 36]) {
    vi.useFakeTimers({ toFake: ["Date"], now: monday + day * 86_400_000 });
    fs.writeFileSync(join(root, "day"), `${day}`);
    ids.set((await take()).id, day);
  }
  await snapshots.deleteSnapshots(state, { root }, [first.id]);
  expect(Object.values(readTree(packsOf(folder))).join()).not.toContain("hunter2");

  later(3600_000);
  await snapshots.collectSnapshots(state, { root });
  const kept = directory.catalog.read().snapshots.map(({ id }) => id);
  expect(kept.map((id) => ids.get(id))).toEqual([7, 14, 21, 28, 30, 31, 36]);
  for (const id of kept) {
    await restore(id);
    expect(readTree(root)).toEqual({ a: "kept\n", day: `${ids.get(id)}` });
  }
  later(40 * 86_400_000);
  await snapshots.collectSnapshots(state, { root });
  expect(fs.existsSync(directory.folder)).toBe(false);
});

test("a restore needs room only for what it replaces, and leaves a file for which there is none", async (context) => {
  const { root, sh, visit, restore } = folderWithStore("echo 1 > a", { home: smallDisk(context, 2) });
  const id = await visit("echo 2 > a; head -c 3000000 /dev/urandom > agents");
  sh("head -c 3000000 /dev/urandom > owners");
  expect([leftAlone(await restore(id)), sh("cat a; ls")]).toEqual([
    { agents: "failed" },
    "1\na\nagents\nowners\n",
  ]);
  expect(fs.statSync(join(root, "agents")).size).toBe(3_000_000);
});

test("a change of case is undone on a disk that ignores case, and another disk is left alone", async (context) => {
  const { root, visit, restore } = folderWithStore("echo 1 > README; echo 1 > notes", {
    root: caseBlindDisk(context),
  });
  await restore(await visit("rm README notes; echo 2 | tee readme NOTES"));
  expect(readTree(root)).toEqual({ README: "1\n", notes: "1\n" });

  const [outer, disk] = [folderWithStore(), smallDisk(context, 1)];
  afterTest(() => outer.sh("umount disk"));
  const id = await outer.visit(`mkdir disk; mount --bind ${disk} disk; echo 1 > disk/a`);
  expect([leftAlone(await outer.restore(id)), readTree(disk)]).toEqual([{ disk: "mount" }, { a: "1\n" }]);
});

describe("as an ordinary user", () => {
  const isRoot = process.getuid() === 0;
  beforeAll(() => void (isRoot && (process.setegid(54_321), process.seteuid(54_321))));
  afterAll(() => void (isRoot && (process.seteuid(0), process.setegid(0))));
  function ordinary(script: string) {
    const folder = folderWithStore(script);
    afterTest(() => (fs.chmodSync(folder.root, 0o700), folder.sh("chmod -R u+rwx .")));
    return folder;
  }

  test("read-only folders get their files back, and chmod 000 puts nothing beyond undoing", async () => {
    const { root, visit, restore, directory } = ordinary(
      "mkdir -p ro/in gone/in shut/in; echo 1 | tee {ro,gone,shut}/in/f file; chmod -R a-w ro gone",
    );
    const was = fingerprint(root);
    const id =
      await visit(`chmod -R u+w ro gone; rm -r gone; mkdir -p new/in; echo 2 | tee {ro,new,shut}/in/{f,g} file
      chmod -R a-w ro; chmod 0 file {new,shut}/in/f {new,shut}/in new shut .`);
    expect(fs.statSync(root).mode & 0o777).toBe(0);
    expect([leftAlone(await restore(id)), fingerprint(root), directory.catalog.read().loosened]).toEqual([
      {},
      was,
      [],
    ]);
  });

  test("the window's list opens a shut folder only while it holds the store", async () => {
    const { root, state, visit } = ordinary("mkdir shut; echo 1 > shut/f");
    const id = await visit("echo 2 > shut/f; chmod 0 shut");
    const { ctimeMs } = fs.statSync(join(root, "shut"));
    let listing;
    await withStore(state, { root }, async () => {
      await new Promise((onWait) => {
        listing = snapshots.previewRestore(state, { root, id, asRecorded: true, onWait }).finally(onWait);
      });
      expect(fs.statSync(join(root, "shut")).ctimeMs).toBe(ctimeMs);
    });
    expect((await listing).verdicts.restore).toBe(2);
  });

  test("what the owner had shut stays shut, and a mode that a kill left loose is put back", async () => {
    const { root, state, sh, visit, restore, take } = ordinary(
      "mkdir shut ro; echo 1 > shut/f; chmod 0 shut; chmod 555 ro",
    );
    const { ctimeMs } = fs.statSync(join(root, "shut"));
    expect((await restore(await visit("echo 2 > f"))).changes).toHaveLength(1);
    expect(fs.statSync(join(root, "shut")).ctimeMs).toBe(ctimeMs);

    await withStore(state, { root }, async (store) => {
      const pin = PinnedFolder.openRaw(join(root, "ro"));
      await loosen(store, pin, "ro", READ_WRITE).finally(() => pin.close());
      sh(`touch ro/.tool-host-${store.key}-${crypto.randomUUID()}.tmp`);
    });
    expect([(await take()).uncovered, sh("stat -c %a ro; ls -A ro")]).toEqual([1, "555\n"]);
  });
});
