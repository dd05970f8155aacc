import * as fs from "node:fs";
import { join } from "node:path";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { onBothTargets } from "../../rig/targets.ts";

const raw = (text) => Buffer.from(text, "latin1");
const gbk = (text) => iconv.encode(text, "gbk");
/** Enough text for a sure guess. */
const PRICES = "# 这里是商品的价格和数量";
const utf16 = (text) => Buffer.from(`\uFEFF${text}`, "utf16le");

/** The file, oldText, newText, and the file afterwards. */
const EDITS = {
  "mixed endings": ["p\nq\r\nr\ns\r\n", "p\nq\nr", "p\nq\nnew\nR", "p\nq\r\nnew\r\nR\ns\r\n"],
  "changed lines keep their endings": ["p\nq\r\nr\n", "p\nq\nr", "P\nQ\nR", "P\nQ\r\nR\n"],
  "CRLF typed for an LF file": ["a\nb\n", "a\r\nb", "a\r\nx\r\nb", "a\nx\nb\n"],
  "a match that starts at a line's end": ["a\r\nb\r\n", "\nb", "", "a\r\n"],
  "CR endings": ["a\rb\r", "a\nb", "a\nx\nb", "a\rx\rb\r"],
  "an edit of an ending itself": ["a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n"],
  "a byte-order mark": ["\uFEFFok", "ok", "fine", "\uFEFFfine"],
  "UTF-16": [utf16("ok"), "ok", "ok😀", utf16("ok😀")],
  GBK: [gbk(`${PRICES}\nn=1`), "n=1", "数量=1", gbk(`${PRICES}\n数量=1`)],
  "Shift-JIS with two codes for ∵": [
    raw("\x82\xa0\x82\xa2\xfa\x5ba"),
    "∵a",
    "∵b",
    raw("\x82\xa0\x82\xa2\xfa\x5bb"),
  ],
  "a damaged byte": [raw("\xc3\xa9\xc3\xa9\xffa"), "\uFFFDa", "\uFFFDb", raw("\xc3\xa9\xc3\xa9\xffb")],
  "dollar signs": ["x", "x", "a$&b$$c", "a$&b$$c"],
  "characters that share a half": ["😀", "😀", "😁", "😁"],
  "trailing spaces": [
    "（甲），“x” \na  \r\nb\t\nc \n",
    "a\nb \nc",
    "a\nB\nc",
    "（甲），“x” \na  \r\nB\nc \n",
  ],
};

onBothTargets((open) => {
  const openWith = async (files) => {
    const { dir, call } = await open({ files });
    const edit = (path, oldText, newText, more = {}) => call("EditFile", { path, oldText, newText, ...more });
    return { dir, call, edit, bytes: (name) => fs.readFileSync(join(dir, name)) };
  };

  test("an edit changes only the bytes asked for", async () => {
    const cases = Object.entries(EDITS);
    const { edit, bytes } = await openWith(
      Object.fromEntries(cases.map(([name, [before]]) => [name, before])),
    );
    for (const [name, [, oldText, newText, after]] of cases) {
      const result = await edit(name, oldText, newText);
      expect(result, name).toMatchObject({ ok: true, data: { replacements: 1 } });
      expect(bytes(name).toString("latin1"), name).toBe(Buffer.from(after).toString("latin1"));
      expect(result.text.includes("trailing spaces ignored"), name).toBe(name === "trailing spaces");
    }
  });

  test("replaces every match on request, and shows a diff", async () => {
    const { edit } = await openWith({ a: "x\n2\n3\n4\n5\n6\n7\n8\n9\nx\n" });
    expect((await edit("a", "x", "y")).error).toMatchObject({
      code: "EditMismatch",
      detail: { lines: [1, 10] },
    });
    expect((await edit("a", "x", "x\ny", { replaceAll: true })).data).toMatchObject({
      replacements: 2,
      diff: "--- a\n+++ a\n@@ -1,4 +1,5 @@\n x\n+y\n 2\n 3\n 4\n@@ -7,4 +8,5 @@\n 7\n 8\n 9\n x\n+y",
    });
  });

  test("a refused edit says why and changes nothing", async () => {
    const files = {
      code: "const letter = 1;\n\nfunction total(items) {\n\treturn 0;\n}\n",
      twice: "a \nb\na  \nb\naaa",
      gbk: gbk(`${PRICES}\nn=1`),
      binary: "\0\x01\x02a",
      accent: "un cafe\u0301 noir",
      empty: "",
    };
    const { dir, edit, bytes } = await openWith(files);
    const refusals = [
      ["code", "function total(items) {\n  return 0;", "x", "EditMismatch", "4\t\treturn 0;"],
      ["code", "function totals(item)", "x", "EditMismatch", "3\tfunction total(items) {"],
      ["code", "const let ", "x", "EditMismatch", "is not in"],
      ["twice", "a\nb", "x", "EditMismatch", "is not in"],
      ["accent", "un café", "x", "EditMismatch", "only look the same"],
      ["empty", "a", "x", "EditMismatch", "is empty"],
      ["twice", "aa", "x", "EditMismatch", "2 times"],
      ["code", "total", "total", "InvalidInput", "the same"],
      ["code", "total", "\ud83d", "EncodingError", "U+D83D"],
      ["gbk", "n=1", "n=😀", "EncodingError", "gbk cannot hold 😀"],
      ["binary", "a", "b", "EncodingError", "binary"],
      ["none/a", "a", "b", "FileNotFound", "does not exist"],
    ];
    for (const [path, oldText, newText, code, words] of refusals)
      expect((await edit(path, oldText, newText)).error).toMatchObject({
        code,
        message: expect.stringContaining(words),
      });
    for (const [name, content] of Object.entries(files)) expect(bytes(name)).toEqual(Buffer.from(content));
    expect(fs.readdirSync(dir).sort()).toEqual(Object.keys(files).sort());
  });

  test("twenty edits at once all land, through either name of the file", async () => {
    const numbers = Array.from({ length: 20 }, (_, n) => n);
    const { dir, edit, bytes } = await openWith({ a: numbers.map((n) => `<${n}>`).join("\n") });
    fs.symlinkSync("a", join(dir, "link"));
    await Promise.all(numbers.map((n) => edit(n % 2 ? "a" : "link", `<${n}>`, `[${n}]`)));
    expect(bytes("a").toString()).toBe(numbers.map((n) => `[${n}]`).join("\n"));
    expect(fs.readlinkSync(join(dir, "link"))).toBe("a");
  });

  test("mode, owner and group stay, and a hard link's other name keeps the old text", async () => {
    const { dir, edit, bytes } = await openWith({ run: "old" });
    const script = join(dir, "run");
    if (process.getuid() === 0) fs.chownSync(script, 1234, 5678);
    fs.chmodSync(script, 0o755);
    fs.linkSync(script, join(dir, "other"));
    const { mode, uid, gid } = fs.statSync(script);
    expect((await edit("run", "old", "new")).text).toContain("under this name only");
    expect(fs.statSync(script)).toMatchObject({ mode, uid, gid });
    expect([bytes("run"), bytes("other")].map(String)).toEqual(["new", "old"]);
  });

  test("a read-only file is not replaced", async () => {
    const { dir, call, edit, bytes } = await openWith({ a: "old" });
    fs.chmodSync(join(dir, "a"), 0o444);
    for (const { error } of [
      await edit("a", "old", "new"),
      await call("WriteFile", { path: "a", content: "new" }),
    ])
      expect(error).toMatchObject({ code: "FileIoError", message: expect.stringContaining("read-only") });
    expect(bytes("a").toString()).toBe("old");
  });

  test("expectedSha256 refuses a file that changed or went", async () => {
    const { dir, call, edit, bytes } = await openWith({});
    const written = await call("WriteFile", { path: "new/deep/a", content: "één" });
    expect(written.data).toMatchObject({ bytes: 5 });
    const edited = await edit("new/deep/a", "één", "twee", { expectedSha256: written.data.sha256 });
    const { sha256: expectedSha256 } = (await call("ReadFile", { path: "new/deep/a" })).data;
    expect(edited.data.sha256).toBe(expectedSha256);

    fs.appendFileSync(join(dir, "new/deep/a"), "!");
    expect((await edit("new/deep/a", "twee", "x", { expectedSha256 })).error.code).toBe("FileChanged");
    for (const path of ["new/deep/a", "gone/a"])
      expect((await call("WriteFile", { path, content: "x", expectedSha256 })).error.code).toBe(
        "FileChanged",
      );
    expect([bytes("new/deep/a").toString(), fs.readdirSync(dir)]).toEqual(["twee!", ["new"]]);
  });

  test("WriteFile keeps a file's mark, encoding and line endings", async () => {
    const writes = {
      marked: ["\uFEFFa\r\n", { content: "b\nc\r\n" }, "\uFEFFb\r\nc\r\n"],
      twice: ["\uFEFFa", { content: "\uFEFFb" }, "\uFEFFb"],
      utf16: [utf16("a\r\n"), { content: "b\n" }, utf16("b\r\n")],
      gbk: [gbk(`${PRICES}\n`), { content: `${PRICES}表\n` }, gbk(`${PRICES}表\n`)],
      mixed: ["a\r\nb\n", { content: "c\r\nd\n" }, "c\r\nd\n"],
      converted: [gbk("# 价格\n"), { content: "😀\n", encoding: "utf-8" }, "😀\n"],
      ["n".repeat(250)]: ["\0\x01\x02", { content: "", replaceBinary: true }, ""],
    };
    const cases = Object.entries(writes);
    const { call, bytes } = await openWith(
      Object.fromEntries(cases.map(([name, [before]]) => [name, before])),
    );
    for (const [path, [, input, after]] of cases) {
      expect((await call("WriteFile", { path, ...input })).ok, path).toBe(true);
      expect(bytes(path), path).toEqual(Buffer.from(after));
    }
    expect((await call("WriteFile", { path: "gbk", content: "😀" })).error.code).toBe("EncodingError");
  });

  test("WriteFile refuses a folder and too much text", async () => {
    const { dir, call } = await openWith({ "d/a": "" });
    for (const path of ["d", "new/", "."])
      expect((await call("WriteFile", { path, content: "" })).error.code).toBe("NotAFile");
    const content = "x".repeat(32 * 2 ** 20 + 1);
    expect((await call("WriteFile", { path: "big", content })).error.code).toBe("LimitExceeded");
    expect(fs.readdirSync(dir)).toEqual(["d"]);
  });
});
