import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { pair } from "../../rig/pair.ts";
import { scratch, writeFiles } from "../../rig/scratch.ts";
import { onBothTargets } from "../../rig/targets.ts";

const raw = (text) => Buffer.from(text, "latin1");

const TEXTS = {
  "windows-1250":
    "Nie można znaleźć pliku. Sprawdź ścieżkę, a następnie spróbuj ponownie. Dziękujemy za cierpliwość, wkrótce będzie działać.\n",
  cp866: "Файл не найден. Проверьте правильность пути и повторите попытку.\n",
  "tis-620": "ไม่พบไฟล์ กรุณาตรวจสอบเส้นทางแล้วลองอีกครั้ง\n",
  "koi8-r": "Не удалось открыть файл, так как он занят другой программой.\n",
  "windows-1257":
    "Failas nerastas. Patikrinkite kelią ir bandykite dar kartą. Ačiū už jūsų kantrybę, šį įrašą išsaugosime vėliau.\n",
};

onBothTargets((open) => {
  const openWith = async (files) => {
    const { dir, call } = await open({ files });
    return { call, bytes: (name) => readFileSync(join(dir, name)) };
  };

  test("text in a legacy encoding is read, found and written as what it is", async () => {
    // As in a source file, most of it is ASCII. "BM" is also how a bitmap begins.
    const lead = `BM\n${"let count = 0;\n".repeat(1500)}`;
    const cases = Object.entries(TEXTS);
    const { call, bytes } = await openWith(
      Object.fromEntries(cases.map(([name, text]) => [name, iconv.encode(lead + text, name)])),
    );
    for (const [path, text] of cases) {
      expect((await call("ReadFile", { path, offset: 1502 })).data.content).toBe(text);
      const pattern = text.slice(0, 30);
      expect((await call("GrepFiles", { pattern })).data.matches).toMatchObject([{ path, line: 1502 }]);
      const { unsure } = (await call("ReadFile", { path })).data;
      await call("EditFile", { path, oldText: "BM\n", newText: text, ...(unsure && { encoding: path }) });
      expect(bytes(path).equals(iconv.encode(text + lead.slice(3) + text, path)), path).toBe(true);
    }
  });

  test("when the guess is unsure, text that is not ASCII needs `encoding`", async () => {
    const old = iconv.encode("name = Dvořák\nn = 1\n", "windows-1250");
    const { call, bytes } = await openWith({ a: old });
    expect((await call("ReadFile", { path: "a" })).data).toMatchObject({ guessed: true, unsure: true });
    const calls = { EditFile: { oldText: "n = 1", newText: "n = è" }, WriteFile: { content: "è" } };
    for (const [tool, input] of Object.entries(calls))
      expect((await call(tool, { path: "a", ...input })).error).toMatchObject({
        code: "EncodingError",
        message: expect.stringContaining("`encoding`"),
      });
    expect(bytes("a")).toEqual(old);
    await call("EditFile", { path: "a", oldText: "1", newText: "2" });
    await call("EditFile", { path: "a", oldText: "n = 2", newText: "č = 2", encoding: "windows-1250" });
    expect(iconv.decode(bytes("a"), "windows-1250")).toBe("name = Dvořák\nč = 2\n");
  });

  test("WriteFile says when it keeps a file's line endings, and takes others", async () => {
    const { call, bytes } = await openWith({ "run.sh": "old\r\n", mac: "old\r" });
    const write = (more, path = "run.sh") => call("WriteFile", { path, content: "a\nb\n", ...more });
    const kept = await write({});
    expect(kept).toMatchObject({
      text: expect.stringMatching(/CRLF.*`lineEndings`/),
      data: { lineEndings: "crlf" },
    });
    expect((await write({ content: "a\r\n" })).text).not.toContain("CRLF");
    expect((await write({}, "mac")).data.lineEndings).toBe("cr");
    for (const [lineEndings, after] of Object.entries({
      "as-given": "a\r\nb\n",
      crlf: "a\r\nb\r\n",
      lf: "a\nb\n",
    })) {
      for (const path of ["run.sh", `new-${lineEndings}`]) {
        await write({ content: "a\r\nb\n", lineEndings }, path);
        expect(bytes(path).toString()).toBe(after);
      }
    }
  });

  test("WriteFile replaces a binary file only when told to", async () => {
    const files = {
      "contract.docx": raw("PK\x03\x04\x14\0\x06\0\x08\0\0\0!\0[Content_Types].xml"),
      "usual.pdf": raw("%PDF-1.7\n%\xe2\xe3\xcf\xd3\n1 0 obj\n<< >>\nendobj\n"),
      "ascii.pdf": "%PDF-1.4\n1 0 obj\n<< >>\nendobj\n",
      "installer.sh": Buffer.concat([raw("# unpack the rest\n".repeat(1000)), gzipSync("payload")]),
      "message.pb": "\x08\x01\x12\x03abc",
      "sound.mp1": raw("\xff\xfe\0\0\x01\0\0\0\x02\0\0\0"),
      "photo.jpg": raw("\xff\xd8\xff\xe0 made up"),
      numbers: Buffer.from(Uint16Array.from({ length: 200 }, (_, n) => n).buffer),
    };
    const { call, bytes } = await openWith(files);
    for (const [path, old] of Object.entries(files)) {
      for (const more of [{}, { encoding: "utf-8" }, { content: "" }])
        expect((await call("WriteFile", { path, content: "text\n", ...more })).error, path).toMatchObject({
          code: "EncodingError",
          message: expect.stringContaining("`replaceBinary`"),
        });
      expect(bytes(path)).toEqual(Buffer.from(old));
      await call("WriteFile", { path, content: "téxt\n", replaceBinary: true });
      expect(bytes(path).toString()).toBe("téxt\n");
    }
  });

  test("WriteFile does not write back the sign that stood for a damaged byte", async () => {
    const old = Buffer.concat([Buffer.from("价格和数量"), Buffer.of(0xff)]);
    const { call, bytes } = await openWith({ a: old });
    const { content } = (await call("ReadFile", { path: "a" })).data;
    expect((await call("WriteFile", { path: "a", content })).error.code).toBe("EncodingError");
    expect(bytes("a")).toEqual(old);
  });
});

test.for(["local", "remote"])(
  "approval to change a file tells nothing of what it holds: %s",
  async (target) => {
    const { connect, dir, answer, host } = await pair();
    const talk = await connect({ onApproval: () => true });
    const root = target === "local" ? talk.localDir : dir;
    const approved = async (tool, input) => {
      const result = talk.call(tool, { ...input, target });
      if (target === "remote") await answer(true);
      return result;
    };
    const versions = [
      "TOKEN=made-up-1\nPORT=1\nTWICE\nTWICE\n",
      "TWICE TWICE TWICE\nKEY=déjà\nPORT=1  \nOTHER=made-up-2\n",
    ];
    const edits = [
      { oldText: "PORT=1\n", newText: "PORT=2\n" },
      { oldText: "TWICE", newText: "x", replaceAll: true },
      { oldText: "TWICE", newText: "x" },
      { oldText: "TOKEN=made-up", newText: "x\ud83d" },
      { oldText: "TOKEN=made-up-0", newText: "x" },
    ];
    const calls = [...edits.map((edit) => ["EditFile", edit]), ["WriteFile", { content: "PORT=2\n" }]];
    for (const path of [join(root, ".env"), join(scratch(), "outside.txt")]) {
      for (const [tool, input] of calls) {
        const results = [];
        for (const content of versions) {
          writeFiles("/", { [path]: content });
          results.push(await approved(tool, { path, ...input, expectedSha256: hash("sha256", content) }));
          expect(readFileSync(path).equals(Buffer.from(content))).toBe(!results.at(-1).ok);
        }
        expect(results[1], JSON.stringify(input)).toEqual(results[0]);
        expect(JSON.stringify(results)).not.toContain("made-up");
      }

      // What follows from the call and the file's form is still told.
      writeFiles("/", { [path]: "old\r\n" });
      const sha256 = hash("sha256", "a\r\n");
      const written = await approved("WriteFile", { path, content: "a\n" });
      expect(written.data).toEqual({ bytes: 3, sha256, encoding: "utf-8", lineEndings: "crlf" });
      const edited = await approved("EditFile", { path, oldText: "a", newText: "b" });
      expect(edited.data).toEqual({ replacements: 1, encoding: "utf-8" });
    }

    if (target === "local") return;
    // Where only writing is asked about, the diff is no secret.
    await host.ok("policy", "set", "group:write", "needs-approval");
    writeFiles(dir, { plain: "before\nold\n" });
    expect((await approved("EditFile", { path: "plain", oldText: "old", newText: "new" })).text).toContain(
      "before",
    );
  },
);

test.runIf(process.platform === "linux").for([
  ["ja_JP", "euc-jp", "日本"],
  ["ko_KR", "euc-kr", "한국"],
  ["zh_CN", "gbk", "中文"],
  ["ru_RU", "windows-1251", "да"],
])("on a %s machine, two characters are read in its language", async ([locale, encoding, text]) => {
  const { connect } = await pair({
    files: { a: iconv.encode(text, encoding) },
    env: { LC_ALL: `${locale}.UTF-8` },
  });
  const { data } = await (await connect()).call("ReadFile", { path: "a" });
  expect(data).toMatchObject({ content: text, unsure: true });
});
