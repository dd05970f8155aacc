import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { OutputDecoder } from "./decoder.ts";

async function decode(bytes, size, { codePage = undefined, reading = false } = {}) {
  const decoder = new OutputDecoder(async () => codePage);
  let text = "";
  for (let at = 0; at < bytes.length; at += size) {
    text += await decoder.write(bytes.subarray(at, at + size));
    if (reading) text += await decoder.flush(false);
  }
  return text + (await decoder.flush(true));
}

test.for([
  ["utf-8", "价格 😀 é\n数量"],
  ["gbk", "错误：找不到文件\n请重试"],
  ["shift_jis", "ファイルが見つかりません。\n表示"],
  ["windows-1252", "déjà vu\ncafé"],
])("%s is whole wherever the chunks fall", async ([encoding, text]) => {
  for (const size of [1, 2, 3, 5, 100]) expect(await decode(iconv.encode(text, encoding), size)).toBe(text);
});

test.for([
  ["utf-8", "价格 😀 é"],
  ["cp936", "错误：找不到文件"],
])("a read in the middle of a %s character does not halve it", async ([codePage, text]) => {
  const bytes = iconv.encode(text, codePage);
  for (const size of [1, 3]) expect(await decode(bytes, size, { codePage, reading: true })).toBe(text);
});

test("the machine's code page is used for the lines that are not UTF-8", async () => {
  const bytes = Buffer.concat([iconv.encode("Größe\n", "cp850"), Buffer.from("Größe\n")]);
  expect(await decode(bytes, 100, { codePage: "cp850" })).toBe("Größe\nGröße\n");
});

test("a long legacy line is not held back, nor cut inside a character", async () => {
  const text = "错误找不到文件".repeat(10_000);
  expect(await decode(iconv.encode(text, "gbk"), 4_097)).toBe(text);
});

test("UTF-8 that was cut short stays UTF-8", async () => {
  expect(await decode(Buffer.from("价格数量").subarray(0, 10), 100)).toBe("价格数\uFFFD");
});
