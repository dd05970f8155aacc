import { expect, test } from "vitest";
import { HitParser, textOf } from "./hits.ts";

test("ripgrep's output is read alike wherever its chunks fall", () => {
  const output = Buffer.from(
    `./a\n\x0012:1001:40:${"x".repeat(1000)}hit${"y".repeat(1000)}\n` +
      './a\n: WARNING: stopped searching binary file after match (found "\\0" byte around offset 9)\n' +
      "./é\x003-7-é\r\n",
  );
  for (const size of [1, 7, 600, output.length]) {
    const [parser, hits] = [new HitParser(), []];
    for (let at = 0; at < output.length; at += size)
      hits.push(...parser.push(output.subarray(at, at + size)));
    expect(hits.map((hit) => [hit.path, hit.line, hit.matches, hit.position, textOf(hit)])).toEqual([
      ["./a\n", 12, true, 890, `…${"x".repeat(150)}hit${"y".repeat(347)}…`],
      ["./é", 3, false, 7, "é"],
    ]);
  }
});
