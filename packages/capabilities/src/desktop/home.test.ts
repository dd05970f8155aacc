import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Home } from "./home.ts";

test("resets of an empty home folder do not push out the copy that has the files", async () => {
  const folder = mkdtempSync(join(tmpdir(), "home-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const home = new Home(folder, "pairing");
  mkdirSync(home.path, { recursive: true });
  writeFileSync(join(home.path, "note.txt"), "kept");
  for (let round = 0; round < 5; round++) {
    await home.reset();
    await home.prepare();
  }
  expect([home.generations().length, await home.restore()]).toEqual([1, undefined]);
  expect(readFileSync(join(home.path, "note.txt"), "utf8")).toBe("kept");
});
