import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { afterTest, scratch } from "../../rig/scratch.ts";
import { onBothTargets } from "../../rig/targets.ts";

/** Every file's text and every link's target, by path. */
function contents(dir, prefix = "") {
  const entries = fs.readdirSync(dir, { withFileTypes: true }).map((entry) => {
    const path = join(dir, entry.name);
    if (entry.isDirectory()) return contents(path, `${prefix}${entry.name}/`);
    return {
      [prefix + entry.name]: entry.isFile() ? fs.readFileSync(path, "utf8") : `-> ${fs.readlinkSync(path)}`,
    };
  });
  return Object.assign({}, ...entries);
}

const moving = (...pairs) => ({ moves: pairs.map(([from, to]) => ({ from, to })) });

function onAnotherDisk(context) {
  if (!fs.existsSync("/dev/shm") || fs.statSync("/dev/shm").dev === fs.statSync(scratch()).dev)
    context.skip("needs a second file system at /dev/shm");
  const far = fs.mkdtempSync("/dev/shm/th-");
  afterTest(() => fs.rmSync(far, { recursive: true }));
  return far;
}

onBothTargets((open) => {
  test("moves files, folders and links, each after the one that frees its place", async () => {
    const { dir, call } = await open({ files: { log: "0", "log.1": "1", "d/e/f": "f" } });
    fs.symlinkSync("d", join(dir, "link"));
    const input = moving(["log", "log.1"], ["log.1", "old/log.2"], ["d", "new/d"], ["link", "old/link"]);
    expect((await call("MoveFiles", input)).data).toEqual({ count: 4 });
    expect(contents(dir)).toEqual({ "log.1": "0", "old/log.2": "1", "new/d/e/f": "f", "old/link": "-> d" });
  });

  test("overwrite replaces a file, also another name of the same one", async () => {
    const { dir, call } = await open({ files: { a: "a", b: "b", c: "c" } });
    fs.linkSync(join(dir, "c"), join(dir, "same"));
    await call("MoveFiles", { ...moving(["a", "b"], ["c", "same"]), overwrite: true });
    expect(contents(dir)).toEqual({ b: "a", same: "c" });
  });

  test("one bad move stops the whole list", async () => {
    const files = { ok: "ok", a: "a", b: "b", locked: "locked", "d/f": "f" };
    const { dir, call } = await open({ files });
    fs.chmodSync(join(dir, "locked"), 0o444);
    const refusals = [
      ["FileNotFound", false, ["none", "x"]],
      ["FileNotFound", false, ["a", "b/x"]],
      ["FileExists", false, ["a", "b"]],
      ["FileExists", true, ["a", "d"]],
      ["FileExists", true, ["d", "a"]],
      ["FileIoError", true, ["a", "locked"]],
      ["NameRefused", false, ["a", "n".repeat(300)]],
      ["InvalidInput", false, ["a", "new/"]],
      ["InvalidInput", false, ["d", "d/inside"]],
      ["InvalidInput", true, ["a", "x"], ["b", "x"]],
      ["InvalidInput", true, ["a", "b"], ["b", "a"]],
      ["InvalidInput", false, ["d", "x"], ["d/f", "y"]],
      ["InvalidInput", false, ["a", "a"]],
      ["InvalidInput", false, ["a", "x"], ["a", "y"]],
      ["InvalidInput", false, ["a", "x/deep/in"], ["b", "x"]],
      ["InvalidInput", false, ["d/f", "y"], ["a", "d"]],
      ["InvalidInput", false, [".", "../elsewhere"]],
    ];
    for (const [code, overwrite, ...pairs] of refusals) {
      const { error } = await call("MoveFiles", { ...moving(["ok", "moved"], ...pairs), overwrite });
      expect([pairs, error?.code, contents(dir)]).toEqual([pairs, code, files]);
    }
  });

  test("moves a folder to another disk", async (context) => {
    const far = onAnotherDisk(context);
    const { dir, call } = await open({ files: { "d/bin/run": "run", a: "new" } });
    fs.symlinkSync("bin/run", join(dir, "d/link"));
    fs.chmodSync(join(dir, "d/bin/run"), 0o755);
    fs.chmodSync(join(dir, "d/bin"), 0o750);
    fs.utimesSync(join(dir, "d/bin/run"), 1000, 1000);
    fs.writeFileSync(join(far, "a"), "old");
    await call("MoveFiles", { ...moving(["d", join(far, "d")], ["a", join(far, "a")]), overwrite: true });
    expect(contents(far)).toEqual({ "d/bin/run": "run", "d/link": "-> bin/run", a: "new" });
    expect(fs.statSync(join(far, "d/bin/run"))).toMatchObject({ mode: 0o100755, mtimeMs: 1_000_000 });
    expect([fs.statSync(join(far, "d/bin")).mode, fs.readdirSync(dir)]).toEqual([0o40750, []]);
  });

  test("a move to another disk that fails part-way leaves no copy", async (context) => {
    // The innermost file is copied last, and its path there is longer than the system allows.
    const long = "n".repeat(250);
    const deep = join(onAnotherDisk(context), ...Array(15).fill(long));
    const files = { "d/a": "a", [`d/${long}/${long}/z`]: "z" };
    const { dir, call } = await open({ files });
    expect((await call("MoveFiles", moving(["d", join(deep, "d")]))).error.detail).toEqual({ count: 0 });
    expect([contents(dir), fs.readdirSync(deep)]).toEqual([files, []]);
  });

  test("deletes what is named, and a link without what it leads to", async () => {
    const { dir, call } = await open({ files: { a: "", "d/e/f": "", "one/x": "", "kept/k": "k" } });
    for (const link of ["link", "d/link"]) fs.symlinkSync(join(dir, "kept"), join(dir, link));
    expect((await call("DeleteFiles", { paths: ["a", "./a", "one", "one/x"] })).data).toEqual({ count: 3 });
    expect((await call("DeleteFiles", { paths: ["d", "d/e", "link/"], recursive: true })).data).toEqual({
      count: 3,
    });
    expect([fs.readdirSync(dir), contents(dir)]).toEqual([["kept"], { "kept/k": "k" }]);
  });

  test("one bad path stops the whole deletion", async () => {
    const files = { "the-longest-name": "", "d/f": "" };
    const { dir, call } = await open({ files });
    const refusals = { none: "FileNotFound", d: "InvalidInput" };
    for (const [path, code] of Object.entries(refusals))
      expect((await call("DeleteFiles", { paths: ["the-longest-name", path] })).error.code).toBe(code);
    expect(contents(dir)).toEqual(files);
  });

  test("never deletes the workspace or a folder above it", async () => {
    const { dir, call } = await open({ files: { "d/f": "" } });
    fs.symlinkSync(dirname(dir), join(dir, "up"));
    for (const path of [".", "d/..", dir, `up/${basename(dir)}`, ".."])
      expect((await call("DeleteFiles", { paths: [path] })).error.message).toContain("is the workspace");
  });
});
