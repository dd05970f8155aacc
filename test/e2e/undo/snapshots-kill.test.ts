import { readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Machine } from "../../rig/machine.ts";
import { readTree } from "../../rig/scratch.ts";
import { fingerprint, folderWithStore, leftAlone, snapshots } from "../../rig/snapshots.ts";
import { atTerminal } from "../../rig/terminal.ts";

const KILLER = `--import=${new URL("../../rig/kill-at.mjs", import.meta.url)}`;
const BEFORE =
  "mkdir -p d/e keep; echo 1 | tee a d/e/f keep/g; ln -s a link; head -c 300000 /dev/urandom > large";
const WORK = "rm -r d a link; echo 2 | tee d keep/g added; mkdir a; echo 2 > a/b; chmod 700 keep; rm large";

/**
 * Each round has a fresh store, and kills the command at a later change to the disk, until it ends by itself.
 * With KILL_EVERYWHERE set, no change is skipped.
 */
async function killedAtEach(stride: number, round: (folder, run) => Promise<void>) {
  let [at, isKilled] = [1, true];
  for (; isKilled; at += process.env.KILL_EVERYWHERE ? 1 : stride) {
    const machine = new Machine();
    await round(folderWithStore(BEFORE, { home: machine.home }), async (...args) => {
      const { status, stderr } = await machine.run(args, { env: { NODE_OPTIONS: KILLER, KILL_AT: `${at}` } });
      expect(["SIGKILL", 0], stderr).toContain(status);
      isKilled = status !== 0;
      // A brief lock that the kill left would be waited out for seconds.
      for (const name of readdirSync(machine.home, { recursive: true }))
        if (name.endsWith(".lock")) utimesSync(join(machine.home, name), 0, 0);
    });
  }
  expect(at).toBeGreaterThan(2 * stride + 1);
}

test("a kill during a snapshot damages no earlier one", () =>
  killedAtEach(3, async ({ root, sh, take, restore }, run) => {
    const [was, { id }] = [fingerprint(root), await take()];
    sh(`${WORK}; head -c 600000 /dev/urandom > new`);
    const changed = fingerprint(root);
    await run("snapshot", "create");
    const { safety } = await restore(id);
    expect(fingerprint(root)).toEqual(was);
    await restore(safety);
    expect(fingerprint(root)).toEqual(changed);
  }));

test("a kill during a collection damages no snapshot that is kept", () =>
  killedAtEach(3, async ({ root, state, directory, sh, take, restore }, run) => {
    sh("echo hunter2 > dropped");
    await take();
    sh("rm dropped");
    const [was, { id }] = [fingerprint(root), await take()];
    await directory.catalog.update((catalog) => (catalog.snapshots[0].time = "2001-01-01T00:00:00Z"));
    await run("snapshot", "collect");
    await snapshots.collectSnapshots(state, { root });
    expect(Object.values(readTree(directory.folder)).join()).not.toContain("hunter2");
    sh("rm -r ./*");
    await restore(id);
    expect(fingerprint(root)).toEqual(was);
  }));

test("a restore that is killed can be run again, and then reversed", () =>
  killedAtEach(7, async ({ root, directory, visit, restore }, run) => {
    const [was, id, changed] = [fingerprint(root), await visit(WORK), fingerprint(root)];
    await run("undo", "--yes");
    expect([leftAlone(await restore(id)), fingerprint(root)]).toEqual([{}, was]);
    await restore(directory.catalog.read().restores[0].id);
    expect(fingerprint(root)).toEqual(changed);
  }));

test("an export comes back on another machine, and a damaged or wrongly keyed one changes nothing", async () => {
  const [here, there] = [new Machine(), new Machine()];
  const { root, visit } = folderWithStore(`${BEFORE}; echo hunter2 > secret`, { home: here.home });
  const [was, id, changed] = [fingerprint(root), await visit(WORK), fingerprint(root)];
  const file = join(here.root, "site.sealed");
  const terminal = atTerminal(here, 'tool-host snapshot export site.sealed; echo "status $?"');
  await terminal.after("Choose a passphrase", "correct horse \r");
  await terminal.after("again", "correct horse\r");
  await terminal.after("The two differ", "correct horse \rcorrect horse \r");
  await terminal.after("status 0");
  const sealed = readFileSync(file);
  expect(terminal.shown() + sealed.toString("latin1")).not.toMatch(/horse|hunter2/);

  const other = folderWithStore("", { home: there.home });
  const bring = (passphrase: string) =>
    there.run(["snapshot", "import", file, "--workspace", other.root], {
      env: { TOOL_HOST_PASSPHRASE: passphrase },
    });
  const untouched = fingerprint(there.root);
  expect(await bring("correct horse")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("does not open"),
  });
  writeFileSync(
    file,
    sealed.map((byte, at) => (at === sealed.length - 100 ? byte ^ 1 : byte)),
  );
  expect(await bring("correct horse ")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("damaged"),
  });
  expect(fingerprint(there.root)).toEqual(untouched);

  writeFileSync(file, sealed);
  const { stdout } = await bring("correct horse ");
  expect(readdirSync(other.root)).toEqual([]);
  await other.restore(/snapshot restore (\w+)/.exec(stdout)[1]);
  expect(fingerprint(other.root)).toEqual(changed);
  await other.restore(id);
  expect(fingerprint(other.root)).toEqual(was);
});
