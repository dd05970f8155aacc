import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { outputLength, OutputWriter, readOutput } from "./output.ts";
import { pageOf } from "./reading.ts";
import type { Job } from "./record.ts";

function written(limit: number, chunks: string[]) {
  const folder = mkdtempSync(join(tmpdir(), "th-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const writer = new OutputWriter(folder, limit);
  for (const chunk of chunks) writer.write(Buffer.from(chunk));
  writer.close();
  return folder;
}

const DIGITS = Array.from({ length: 500 }, (_, at) => String(at).padStart(3, "0")).join("");

test.each([1, 7, 10, 1500])("the start and the end are kept within the limit, in writes of %i", (size) => {
  const folder = written(80, DIGITS.match(new RegExp(`.{1,${size}}`, "g")) ?? []);
  const sizes = readdirSync(folder).map((name) => statSync(join(folder, name)).size);
  expect([sizes.reduce((a, b) => a + b), outputLength(folder)]).toEqual([80, 1500]);
  const read = (from: number, most: number) => {
    const { offset, bytes } = readOutput(folder, from, most);
    return [offset, bytes.toString()];
  };
  expect(read(0, 100)).toEqual([0, DIGITS.slice(0, 10)]);
  expect(read(10, 100)).toEqual([1430, DIGITS.slice(1430)]);
  expect(read(1445, 20)).toEqual([1445, DIGITS.slice(1445, 1465)]);
  expect(read(1500, 20)).toEqual([1500, ""]);
});

test("pages hold whole characters, and a progress bar as it ended", async () => {
  const pageIn = async (folder: string, from: number | undefined, most: number) =>
    (await pageOf({ id: "j-00000000", folder } as Job, { from, limit: most, forModel: false })).data;
  const folder = written(800, ["价格😀é价格"]);
  let [text, from] = ["", 0];
  while (from < outputLength(folder)) {
    const page = await pageIn(folder, from, 5);
    [text, from] = [text + String(page.output), Number(page.nextOffset)];
  }
  expect(text).toBe("价格😀é价格");
  expect((await pageIn(folder, undefined, 7)).output).toBe("价格");
  expect((await pageIn(written(800, ["10%\r60%\r\x1b[32m100%\n"]), 0, 99)).output).toBe("100%\n");
});
