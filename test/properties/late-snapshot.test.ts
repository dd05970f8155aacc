// Whenever a visit's snapshot is taken, undo does what it would have done had the snapshot come first.
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { pair } from "../rig/pair.ts";
import { propertyWith } from "../rig/property.ts";
import { scratch, writeFiles } from "../rig/scratch.ts";
import { bash, fingerprint, snapshots } from "../rig/snapshots.ts";

const FOLDER = `rm -rf ./*; mkdir -p b/in y/in; chmod 750 b/in; ln -s nowhere/at-all link
  for f in a z {b,y}/{f,in/g}; do echo $f > $f; done; chmod 700 z`;
const PATHS = ["a", "z", "link", ...["b", "y", "new"].flatMap((top) => [top, `${top}/f`, `${top}/in`])];

const path = fc.constantFrom(...PATHS);
const edit = fc.oneof(
  fc.record({ write: path }),
  fc.record({ remove: path }),
  fc.record({ from: path, to: path }),
);
const by = (who: string, what: fc.Arbitrary<object>, weight: number) => ({
  weight,
  arbitrary: what.map((step) => ({ who, ...step })),
});
const sequence = fc.record({
  /** The snapshot gets as far as this name while the tools work. */
  stopsAt: fc.constantFrom("0", "m", "zz"),
  steps: fc.array(
    fc.oneof(
      by("tool", edit, 8),
      by("transfer", fc.record({ write: path }), 2),
      by("owner", edit, 3),
      by("command", edit, 1),
    ),
    { minLength: 4, maxLength: 10 },
  ),
  isKilled: fc.oneof({ weight: 3, arbitrary: fc.constant(false) }, fc.constant(true)),
});

/** A private folder must not come back open. */
const REMADE = {
  stopsAt: "m",
  steps: [
    { who: "tool", remove: "b/in" },
    { who: "tool", write: "b/in/other" },
  ],
  isKilled: false,
};

function lineOf({ write, remove, from, to }, content: string) {
  if (write) return `mkdir -p ${dirname(write)}; printf ${content} > ${write}`;
  return remove ? `rm -rf ${remove}` : `mkdir -p ${dirname(to)}; mv -T ${from} ${to}`;
}

test("a late snapshot gives the same undo as an early one", { timeout: 0 }, async () => {
  const dir = scratch();
  const rig = await pair({ dir, mode: "full" });
  const { state } = rig;
  const { catalog } = snapshots.folderAt(state, dir);
  let [talk, serving] = [await rig.connect(), rig.serving];

  /** Many steps make no sense where they come, and fail alike in both runs. */
  async function act({ who, ...what }, content) {
    const { write, remove, from, to } = what;
    if (who === "owner") spawnSync("sh", ["-c", lineOf(what, content)], { cwd: dir });
    else if (who === "command") await talk.call("Exec", { command: lineOf(what, content) });
    else if (who === "transfer") {
      writeFiles(talk.localDir, { "sent/f": content, "sent/in/more/h": content });
      const upload = { direction: "upload", localPath: "sent", remotePath: write, overwrite: true };
      await talk.call("RemoteToolHost.Transfer", upload);
    } else if (write) await talk.call("WriteFile", { path: write, content });
    else if (remove) await talk.call("DeleteFiles", { paths: [remove], recursive: true });
    else await talk.call("MoveFiles", { moves: [{ from, to }], overwrite: true });
  }

  /** Holds the snapshot up with a huge file and a stream of calls, until the function that it gives is called. */
  function holdUp(name) {
    bash(dir, `truncate -s 3G ${name}`);
    let isBusy = true;
    const reading = (async () => {
      while (isBusy) await talk.call("ReadFile", { path: "a" });
    })();
    return async () => {
      isBusy = false;
      await reading;
      fs.truncateSync(join(dir, name));
    };
  }

  async function run({ stopsAt, steps, isKilled }, isLate) {
    await snapshots.deleteSnapshots(state, { root: dir }, "all");
    bash(dir, FOLDER);
    const seen = () => (fs.rmSync(join(dir, stopsAt), { force: true }), fingerprint(dir));
    const was = seen();
    await talk.call("RemoteToolHost.Connect", { hostId: "box", workspaceId: "app" });
    const letGo = isLate ? holdUp(stopsAt) : undefined;
    if (!isLate) await talk.call("Exec", { command: "true" });
    await talk.call("WriteFile", { path: "first", content: "" });
    expect(catalog.read().visits[0].lacksSnapshot ?? false).toBe(isLate);
    for (const [at, step] of steps.entries()) {
      if (step.who === "command") await letGo?.();
      await act(step, `${step.who}${at}`);
    }
    await letGo?.();
    if (isLate && isKilled) await serving.stop("SIGKILL");
    const [{ id, before }] = catalog.read().visits;
    await snapshots.completeSnapshots(state, { root: dir });
    const changed = seen();
    await snapshots.restore(state, { root: dir, id });
    const undone = seen();
    await snapshots.restore(state, { root: dir, id: before });
    const restored = seen();
    if (isLate && isKilled) [serving, talk] = [await rig.host.serve(), await rig.connect()];

    // What the owner changes before the folder has been read can be in the snapshot.
    const owners = steps.flatMap(({ who, ...what }) => (who === "owner" ? Object.values(what) : []));
    const isNear = (one, other) => `${one}/`.startsWith(`${other}/`) || `${other}/`.startsWith(`${one}/`);
    const isOwners = (each) => owners.some((one) => isNear(each, `/${one}`));
    const rest = (tree) => Object.fromEntries(Object.entries(tree).filter(([each]) => !isOwners(each)));
    expect(rest(restored)).toEqual(rest(was));
    if (owners.length === 0) expect(undone).toEqual(was);
    return { changed, undone };
  }

  const property = fc.asyncProperty(sequence, async (each) => {
    expect(await run(each, true)).toEqual(await run(each, false));
  });
  await fc.assert(property, { ...propertyWith(5), examples: [[REMADE]] });
});
