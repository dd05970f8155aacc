import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildStamp } from "../../scripts/build-stamp.mjs";
import { scratch, writeFiles } from "../rig/scratch.ts";

const SOURCE = "packages/cli/src/main.ts";
const edit = (name) => (root) => writeFiles(root, { [name]: "new" });

function built(whileBuilding = (root) => root) {
  const root = scratch({ [SOURCE]: "old", "node_modules/a": "" });
  const stamp = buildStamp(root);
  expect(stamp.holds()).toBe(false);
  whileBuilding(root);
  writeFiles(root, { "dist/cli.js": "old" });
  stamp.write();
  return root;
}

test.for([
  ["a source is edited", edit(SOURCE)],
  ["a source is renamed", (root) => renameSync(join(root, SOURCE), join(root, `${SOURCE}x`))],
  ["a build script is added", edit("scripts/more.mjs")],
  ["the lockfile changes", edit("pnpm-lock.yaml")],
  ["the version changes", edit("package.json")],
  ["the bundle is edited", edit("dist/cli.js")],
  ["dist/ is removed", (root) => rmSync(join(root, "dist"), { recursive: true })],
])("the build runs again when %s", ([, change]) => {
  const root = built();
  change(root);
  expect(buildStamp(root).holds()).toBe(false);
});

test("the build runs again when a source was saved during the last one", () => {
  expect(buildStamp(built(edit(SOURCE))).holds()).toBe(false);
});

test("the build runs again when such a change has been taken back", () => {
  const root = built(edit(SOURCE));
  writeFiles(root, { [SOURCE]: "old" });
  expect(buildStamp(root).holds()).toBe(false);
});

test("tests, docs and bytecode call for no build", () => {
  const root = built();
  writeFiles(root, { "packages/cli/src/main.test.ts": "", "docs/cli.md": "", "dist/bytecode/hub/a": "" });
  expect(buildStamp(root).holds()).toBe(true);
});
