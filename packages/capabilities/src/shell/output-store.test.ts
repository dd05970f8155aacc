import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Allowance } from "@tool-host/protocol";
import { expect, onTestFinished, test } from "vitest";
import { OutputStore, SpillFile } from "./output-store.ts";

function newPath() {
  const dir = mkdtempSync(join(tmpdir(), "th-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return join(dir, "out");
}

test.for([1, 2, 3, 4, 5, 6, 7])(
  "a limit of %i halves no character, and counts what it leaves out",
  (limit) => {
    const store = new OutputStore(limit);
    for (let count = 0; count < 20; count++) store.append("😀");
    const { output, omittedChars } = store.read();
    expect(output).not.toMatch(/\p{Cs}/u);
    expect(omittedChars + 2 * (output.match(/😀/g)?.length ?? 0)).toBe(40);
  },
);

test("a later read names the line of the file at which its gap starts", () => {
  const store = new OutputStore(8, new SpillFile(newPath()));
  store.append("1\n2\n");
  expect(store.read()).toEqual({ output: "1\n2\n" });
  store.append("3\n4\n5\n6\n7\n8\n");
  const { output, outputPath } = store.read();
  expect(output).toBe(`3\n4\n[4 characters left out. ReadFile ${outputPath} from line 5 has them.]\n7\n8\n`);
  expect(readFileSync(outputPath, "utf8")).toBe("1\n2\n3\n4\n5\n6\n7\n8\n");
});

test("the file stops at its limit, between two characters, and the tail goes on", () => {
  const store = new OutputStore(4, new SpillFile(newPath(), 20));
  store.append("价".repeat(50));
  store.append("end");
  const { output, outputPath } = store.read();
  expect(readFileSync(outputPath, "utf8")).toBe("价".repeat(6));
  expect(output).toMatch(/stops after 6 characters.*\nnd$/);
});

test("files share a limit on the disk, and a store gives back its room as it ends, is read and is removed", () => {
  const [disk, memory] = [new Allowance(10, "the disk's share is used"), new Allowance(64, "no memory")];
  const open = () => new OutputStore(4, new SpillFile(newPath(), undefined, disk.part()), memory.part());
  const [first, second] = [open(), open()];
  expect(open).toThrow("no memory");
  for (const store of [first, second]) store.append("abcdefgh");
  expect(second.read().output).toMatch(/^ab\n.*the disk's share is used.*\ngh$/);
  for (const store of [first, second]) store.end();
  expect([disk.used, memory.used]).toEqual([8, 24]);
  expect(readFileSync(first.read().outputPath, "utf8")).toBe("abcdefgh");
  first.remove();
  expect([disk.used, memory.used]).toEqual([0, 0]);
});

test("a file that cannot be written costs only the middle", () => {
  const blocked = newPath();
  writeFileSync(blocked, "");
  const store = new OutputStore(4, new SpillFile(join(blocked, "out")));
  store.append("abcdefgh");
  expect(store.read()).toEqual({
    output: expect.stringMatching(/^ab\n.*writing failed.*\ngh$/),
    omittedChars: 4,
  });
});
