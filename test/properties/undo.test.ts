// The sixth promise, against a real hub and host: owner, tools, transfers, commands and a job take turns in one folder.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { smallDisk } from "../rig/disks.ts";
import { pair } from "../rig/pair.ts";
import { propertyWith } from "../rig/property.ts";
import { afterTest, readTree, scratch, writeFiles } from "../rig/scratch.ts";
import { fingerprint, snapshots } from "../rig/snapshots.ts";

/** Snapshots see only the first three: the others are in an excluded folder and on another disk. */
const SEEN = ["a", "src/b", "src/in/c"];
const PATHS = [...SEEN, "node_modules/d", "node_modules/in/e", "disk/f", "disk/in/g"];
const FOLDERS = ["src", "src/in", "node_modules", "disk/in"];

const [path, anything] = [fc.constantFrom(...PATHS), fc.constantFrom(...PATHS, ...FOLDERS)];
const edit = fc.oneof(
  { weight: 3, arbitrary: fc.record({ write: path }) },
  { weight: 2, arbitrary: fc.record({ remove: anything }) },
  { weight: 1, arbitrary: fc.record({ from: path, to: path }) },
);
const by = (who: string, what: fc.Arbitrary<object>, weight: number) => ({
  weight,
  arbitrary: what.map((step) => ({ who, ...step })),
});
const step = fc.oneof(
  by("owner", edit, 5),
  by("tool", edit, 5),
  by("transfer", fc.record({ write: path }), 2),
  by("command", edit, 3),
  by("job", edit, 2),
  by("undo", fc.record({ reversed: fc.boolean(), all: fc.boolean() }), 2),
);
const sequence = fc.record({
  present: fc.subarray(PATHS),
  hasJob: fc.oneof({ weight: 3, arbitrary: fc.constant(false) }, fc.constant(true)),
  steps: fc.array(step, { minLength: 3, maxLength: 12 }),
});

function lineOf({ write, remove, from, to }, content: string) {
  if (write) return `mkdir -p ${dirname(write)}; printf ${content} > ${write}`;
  return remove ? `rm -rf ${remove}` : `test ! -e ${from} || { mkdir -p ${dirname(to)}; mv ${from} ${to}; }`;
}

function asOwner(dir: string, { write, remove, from, to }, content: string) {
  if (remove) return fs.rmSync(join(dir, remove), { recursive: true, force: true });
  if (write) return writeFiles(dir, { [write]: content });
  if (from !== to) execFileSync("sh", ["-c", lineOf({ from, to }, "")], { cwd: dir });
}

test("the owner loses nothing, whoever changes what in whichever order", { timeout: 0 }, async (context) => {
  const [dir, pipes] = [scratch(), scratch()];
  fs.mkdirSync(join(dir, "disk"));
  execFileSync("mount", ["--bind", smallDisk(context, 8), join(dir, "disk")]);
  afterTest(() => execFileSync("umount", ["--lazy", join(dir, "disk")]));
  execFileSync("mkfifo", ["orders", "done"], { cwd: pipes });
  const { state, connect } = await pair({ dir, mode: "full" });
  const talk = await connect();
  const { catalog } = snapshots.folderAt(state, dir);
  const restore = (id, choice = {}) => snapshots.restore(state, { root: dir, id, ...choice });
  let written = 0;

  async function call(tool, input) {
    let result = await talk.call(tool, input);
    // An undo has ended the lease, and the call did not run.
    if (result.error?.code === "LeaseLost") result = await talk.call(tool, input);
    expect(["ok", "FileNotFound", "InvalidInput"], result.error?.message).toContain(
      result.error?.code ?? "ok",
    );
  }

  async function act({ who, ...what }, content) {
    const { write, remove, from, to } = what;
    if (who === "owner") asOwner(dir, what, content);
    else if (who === "command") await call("Exec", { command: lineOf(what, content) });
    else if (who === "job") {
      await fs.promises.writeFile(join(pipes, "orders"), lineOf(what, content));
      await fs.promises.readFile(join(pipes, "done"));
    } else if (who === "transfer") {
      writeFiles(talk.localDir, { sent: content });
      await call("RemoteToolHost.Transfer", {
        direction: "upload",
        localPath: "sent",
        remotePath: write,
        overwrite: true,
      });
    } else if (write) await call("WriteFile", { path: write, content });
    else if (remove) await call("DeleteFiles", { paths: [remove], recursive: true });
    else await call("MoveFiles", { moves: [{ from, to }], overwrite: true });
  }

  async function run({ present, hasJob, steps }) {
    for (const name of ["a", "src", "node_modules", "disk/f", "disk/in"])
      fs.rmSync(join(dir, name), { recursive: true, force: true });
    writeFiles(dir, Object.fromEntries(present.map((each) => [each, `first${written++}`])));
    /** Contents that a tool or a transfer destroyed, each with its path. */
    const destroyed = new Map();
    /** By path: the contents since the owner last changed it, and whether undo must give exactly the first of them. */
    let since;
    let [isJobRunning, isVisitOpen] = [false, false];
    const beginAnew = () => {
      const tree = readTree(dir);
      since = Object.fromEntries(PATHS.map((each) => [each, { contents: [tree[each]], isExact: true }]));
    };
    beginAnew();

    async function change(next) {
      if (next.who === "job" && !isJobRunning) {
        if (!hasJob) return;
        const command = `while :; do eval "$(cat ${pipes}/orders)"; : > ${pipes}/done; done`;
        await call("Exec", { command, detach: true, yieldTimeMs: 0 });
        isJobRunning = true;
      }
      const before = readTree(dir);
      await act(next, `${next.who}${written++}`);
      const after = readTree(dir);
      isVisitOpen = catalog.read().visits.some(({ end }) => !end);
      for (const each of PATHS.filter((one) => before[one] !== after[one])) {
        const isTool = next.who === "tool" || next.who === "transfer";
        const isMoved = each === next.from;
        if (isTool && before[each] !== undefined && !isMoved) destroyed.set(before[each], each);
        const earlier = since[each].asLeft ?? since[each];
        // Beside a job, nobody can tell whose a deletion is, and it is undone.
        if (next.who === "owner" && isJobRunning && after[each] === undefined) since[each].isExact = false;
        // The owner's changes have come to nothing if the path is again as the agent left it.
        else if (next.who === "owner" && earlier.contents.at(-1) === after[each])
          since[each] = { ...earlier, isExact: false };
        else if (next.who === "owner") since[each] = { contents: [], isExact: true, asLeft: earlier };
        else since[each].asLeft = undefined;
        since[each].contents.push(after[each]);
        const isUnseen = next.who === "job" || (next.who === "command" && !SEEN.includes(each));
        // A file that was moved stays where it is if it cannot go back.
        if (isUnseen || (next.who !== "owner" && each === next.to)) since[each].isExact = false;
        // Undo may bring back what was deleted earlier, if it cannot know of this deletion or whose it is.
        since[each].mayBeOlder ||=
          after[each] === undefined && (isUnseen || (isJobRunning && next.who === "owner"));
      }
      // Undo makes no folder again that it does not know the agent to have removed.
      if (FOLDERS.includes(next.remove) && next.who !== "tool")
        for (const each of PATHS.filter((one) => one.startsWith(next.remove)))
          since[each].isExact &&= next.who === "command" && SEEN.includes(each);
    }

    async function undo({ reversed, all }) {
      if (!isVisitOpen) return;
      const [was, tree, id] = [fingerprint(dir), readTree(dir), catalog.read().visits.at(-1).id];
      const choice = { all: all && !isJobRunning };
      const { plan } = await snapshots.previewRestore(state, { root: dir, id, ...choice });
      const { safety, verdicts, plan: done } = await restore(id, { ...choice, plan });
      expect([done, verdicts.failed]).toEqual([plan, 0]);
      const now = readTree(dir);
      for (const each of PATHS) {
        const { contents, isExact, mayBeOlder } = since[each];
        if (isExact) expect(now[each], each).toBe(contents[0]);
        else if (!mayBeOlder) expect(contents, each).toContain(now[each]);
        // What is there may be the owner's, so nothing but an agent's later change at that path removes it.
        if (tree[each]?.startsWith("owner") && contents.length === 1)
          expect(now[each], each).toBe(tree[each]);
      }
      if (reversed && safety !== undefined) {
        await restore(safety);
        expect(fingerprint(dir)).toEqual(was);
      }
      [isJobRunning, isVisitOpen] = [false, false];
      beginAnew();
    }

    for (const next of steps) await (next.who === "undo" ? undo(next) : change(next));
    await undo({ reversed: true });

    for (const { id } of catalog.read().visits)
      for (const { path: at, version } of await snapshots.listVersions(state, { root: dir, id })) {
        if (![...destroyed.values()].includes(at)) continue;
        await restore(id, { paths: [at], version });
        destroyed.delete(readTree(dir)[at]);
      }
    expect(destroyed).toEqual(new Map());
  }

  const afterEach = async () => {
    await state.jobs.endAll(() => true, "owner");
    await snapshots.deleteSnapshots(state, { root: dir }, "all");
  };
  await fc.assert(fc.asyncProperty(sequence, run).afterEach(afterEach), propertyWith(50));
});
