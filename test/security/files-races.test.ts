import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { sweepLeases } from "@tool-host/system";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { guarded } from "../rig/guarded.ts";
import { afterTest, scratch } from "../rig/scratch.ts";

/** Starts Node, and resolves once it has printed something. Returns a function that kills it. */
async function started(args) {
  const child = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const kill = () => (child.kill("SIGKILL"), exited);
  afterTest(kill);
  await once(child.stdout, "data");
  return kill;
}

/** Puts the folder and the link at `d` in turn, and clears away a `d` that a write made in between. */
const SWAPPER = `
  const fs = require("node:fs");
  process.chdir(process.argv[1]);
  fs.writeSync(1, "swapping");
  const pause = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Math.random() ** 4 * 8);
  for (let stray = 0, end = Date.now() + 60_000; Date.now() < end; ) {
    for (const name of ["folder", "link"]) {
      for (;;) {
        try { fs.renameSync(name, "d"); break; } catch { fs.renameSync("d", ".git/" + stray++); }
      }
      pause();
      fs.renameSync("d", name);
    }
  }`;

test.runIf(process.platform === "linux")(
  "nothing outside is read or changed while a folder is swapped for a link",
  async () => {
    const names = Array.from({ length: 40 }, (_, n) => `f${n}`);
    const theirs = { ...Object.fromEntries(names.map((name) => [name, "a SECRET"])), "SECRET-name": "a" };
    const outside = scratch(theirs);
    const { root, call } = guarded({
      ...Object.fromEntries(names.map((name) => [`folder/${name}`, "a inside"])),
      ".git/HEAD": "",
    });
    fs.symlinkSync(outside, join(root, "link"));
    const kill = await started(["-e", SWAPPER, root]);

    const ends = new Set();
    for (let round = 0; round < 150 || !ends.has("ok") || !ends.has("LinkRefused"); round++) {
      const results = await Promise.all([
        call("GrepFiles", { pattern: "a", path: "d" }),
        call("FindFiles", { pattern: "*", path: "d" }),
        call("ReadFile", { path: "d" }),
        call("ReadFile", { path: "d/f0" }),
        call("WriteFile", { path: `d/new/${round}`, content: "x" }),
        call("EditFile", { path: "d/f1", oldText: "a", newText: "ba" }),
        call("MoveFiles", { moves: [{ from: `d/f${2 + (round % 19)}`, to: `d/moved${round}` }] }),
        call("DeleteFiles", { paths: [`d/f${21 + (round % 19)}`] }),
      ]);
      expect(JSON.stringify(results)).not.toContain("SECRET");
      for (const result of results) ends.add(result.error?.code ?? "ok");
    }
    await kill();
    expect(ends).not.toContain("Internal");
    const left = fs.readdirSync(outside).map((name) => [name, fs.readFileSync(join(outside, name), "utf8")]);
    expect(Object.fromEntries(left)).toEqual(theirs);
  },
);

/** Starts to replace a file, and stops for good halfway through its content. */
const WRITER = `
  import { LeaseContext } from "@tool-host/core";
  import { inParent, writeWhole } from "@tool-host/system";
  const [workspace, leasesFolder] = process.argv.slice(2);
  async function* content() {
    yield Buffer.from("half");
    console.log("halfway");
    await new Promise((resolve) => setTimeout(resolve, 60_000));
  }
  void inParent(workspace + "/d/a", {}, (folder, name) => writeWhole(
    new LeaseContext({ workspace, leasesFolder }),
    { folder, name, shown: name, content: content(), replaces: folder.look(name) },
    { signal: new AbortController().signal, recorder: {} },
  ));`;

test("a kill in the middle of a write leaves the old file, and the next start removes only its leftover", async () => {
  const lookAlike = `.tool-host-${"0".repeat(12)}-${crypto.randomUUID()}.tmp`;
  const { root, call } = guarded({ "d/a": "old", [`d/${lookAlike}`]: "another scope's" });
  const [scopes, outfile] = [scratch(), join(scratch(), "writer.cjs")];
  const resolveDir = fileURLToPath(new URL("../../packages/capabilities/src", import.meta.url));
  const bundling = { bundle: true, platform: "node", mainFields: ["module", "main"], logLevel: "error" };
  // For ignoreAnnotations, see requireInitialized in scripts/bundle.mjs.
  buildSync({
    stdin: { contents: WRITER, resolveDir },
    outfile,
    ignoreAnnotations: true,
    external: ["@napi-rs/*"],
    ...bundling,
  });
  const kill = await started([outfile, root, scopes]);

  await sweepLeases(scopes);
  await kill();
  expect(fs.readdirSync(join(root, "d"))).toHaveLength(3);
  expect((await call("ReadFile", { path: "d" })).data.entries).toEqual(["a"]);
  expect((await call("GrepFiles", { pattern: "half|old" })).text).toBe("d/a:1:old");
  await sweepLeases(scopes);
  expect([fs.readdirSync(join(root, "d")).sort(), fs.readdirSync(scopes)]).toEqual([[lookAlike, "a"], []]);
});
