import { detect } from "@tool-host/system";
import fc from "fast-check";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { propertyWith } from "../../../../../test/rig/property.ts";
import { editBytes } from "./edit.ts";

const SEEDED = propertyWith(600);

const ALPHABETS = {
  "utf-8": "é价😀😁\uFFFD",
  "utf-16le": "é上ਊ😀😁",
  "utf-16be": "é上ਊ😀😁",
  gbk: "价格，丂€",
  big5: "價許功蓋。",
  shift_jis: "表ソあｱ∵",
  "windows-1252": "é€’ÿ",
};

const textOf = (encoding, breaks = ["\n", "\r\n", "\r"]) =>
  fc.string({ unit: fc.constantFrom(...ALPHABETS[encoding], ..."ab \t$&\\", ...breaks), maxLength: 30 });

const encodings = fc.constantFrom(...Object.keys(ALPHABETS));

async function edited(file, oldText, newText, named) {
  return (await editBytes("file", file, await detect(file, { named }), { oldText, newText })).bytes;
}

test("an edit leaves every other byte as it was, in any encoding and with any line endings", async () => {
  const cases = encodings.chain((encoding) =>
    fc.record({
      encoding: fc.constant(encoding),
      marked: encoding.startsWith("utf") ? fc.boolean() : fc.constant(false),
      before: textOf(encoding),
      after: textOf(encoding),
      old: textOf(encoding, ["\n", "\r\n"]),
      fresh: textOf(encoding, ["\n"]),
    }),
  );
  const property = fc.asyncProperty(cases, async ({ encoding, marked, before, after, old, fresh }) => {
    const [head, middle, tail] = [`${marked ? "\uFEFF" : ""}\n${before}<`, old, `>${after}`].map((text) =>
      iconv.encode(text, encoding),
    );
    const typed = old.replaceAll("\r\n", "\n");
    fc.pre(typed !== fresh);
    const result = await edited(Buffer.concat([head, middle, tail]), `<${typed}>`, `<${fresh}>`, encoding);
    expect([result.subarray(0, head.length), result.subarray(-tail.length)]).toEqual([head, tail]);
    expect(iconv.decode(result.subarray(head.length, -tail.length), encoding).replaceAll("\r\n", "\n")).toBe(
      fresh,
    );
  });
  await fc.assert(property, SEEDED);
});

test("it does so too under a guess, a wrong encoding, or among damaged bytes", async () => {
  const narrow = ["utf-8", "gbk", "big5", "shift_jis", "windows-1252"];
  const bytes = fc.oneof(
    fc.constantFrom(...narrow).chain((name) => textOf(name).map((text) => iconv.encode(text, name))),
    fc
      .array(fc.oneof(fc.integer({ min: 0x80, max: 0xfd }), fc.constantFrom(10, 13, 0x31, 0x5c)))
      .map(Buffer.from),
  );
  const readAs = fc.constantFrom(undefined, "gb18030", "euc-jp", ...narrow);
  const property = fc.asyncProperty(bytes, bytes, readAs, async (before, after, named) => {
    const around = (word) => Buffer.concat([before, Buffer.from(`   ${word} `), after]);
    expect(await edited(around("<old>"), "<old>", "<something new>", named)).toEqual(
      around("<something new>"),
    );
  });
  await fc.assert(property, SEEDED);
});

test("new text that a stray byte would swallow, or that stands for damaged bytes, is refused", async () => {
  const refused = { code: "EncodingError" };
  await expect(edited(Buffer.from("81203b", "hex"), " ;", "a;", "gbk")).rejects.toMatchObject(refused);
  await expect(edited(Buffer.from("61ff62", "hex"), "a\uFFFDb", "A\uFFFDB", "utf-8")).rejects.toMatchObject(
    refused,
  );
});
