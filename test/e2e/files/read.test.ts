import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { appendFileSync, symlinkSync, truncateSync, utimesSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { needs } from "../../rig/programs.ts";
import { afterTest, scratch } from "../../rig/scratch.ts";
import { onBothTargets } from "../../rig/targets.ts";

const hex = (digits) => Buffer.from(digits, "hex");
const lines = (count, line = (n) => `line ${n}`) =>
  Array.from({ length: count }, (_, index) => `${line(index + 1)}\n`).join("");

onBothTargets((open) => {
  test("reads plain text for programs and numbered text for a model", async () => {
    const content = "one\r\ntwo\nthree";
    const { call } = await open({ files: { a: content, mac: "x\ry\rz\r", empty: "" } });
    const sha256 = createHash("sha256").update(content).digest("hex");
    expect(await call("ReadFile", { path: "a" })).toMatchObject({
      text: `1\tone\n2\ttwo\n3\tthree\n[sha256 ${sha256}]`,
      data: { content, encoding: "utf-8", totalLines: 3, sha256 },
    });
    const { data } = await call("ReadFile", { path: "mac", offset: 2, limit: 1 });
    expect(data).toMatchObject({ content: "y\r", totalLines: 3, nextOffset: 3 });
    expect((await call("ReadFile", { path: "empty" })).data).toMatchObject({ content: "", totalLines: 0 });
    expect((await call("ReadFile", { path: "a", offset: 9 })).text).toContain("it has 3 lines");
  });

  test("reads each encoding, says when it guessed, and takes an override", async () => {
    const texts = {
      gbk: "# 价格\nn=1",
      big5: "# 價格\nn=1",
      "windows-1251": "Файл не найден. Проверьте правильность пути и повторите попытку.",
      shift_jis: "# 表示テスト\nn=1",
      "windows-1252": "# café – 5 €\nn=1",
      "utf-16be": "no mark\n",
    };
    const files = Object.fromEntries(
      Object.entries(texts).map(([name, text]) => [name, iconv.encode(text, name)]),
    );
    const { call } = await open({ files: { ...files, le: hex("fffe6f006b00"), marked: hex("efbbbf6f6b") } });
    for (const [encoding, content] of Object.entries(texts)) {
      const { data, text } = await call("ReadFile", { path: encoding });
      expect(data).toMatchObject({ content, encoding, guessed: true });
      expect(text).toContain(`guessed to be ${encoding}`);
    }
    expect((await call("ReadFile", { path: "le" })).data).toMatchObject({
      content: "ok",
      encoding: "utf-16le",
    });
    expect((await call("ReadFile", { path: "marked" })).data.content).toBe("ok");
    expect((await call("ReadFile", { path: "gbk", encoding: "CP1252" })).data.content).toBe("# ¼Û¸ñ\nn=1");
    for (const encoding of ["klingon", "base64", "constructor"])
      expect((await call("ReadFile", { path: "gbk", encoding })).error.code).toBe("InvalidInput");
  });

  test("pages add up to the file, whether lines or bytes fill them", async () => {
    const wide = lines(1500, (n) => `${n} ${"ਊ一😀".repeat(80)}`);
    const files = { short: lines(4001), wide, utf16: Buffer.from(`\uFEFF${wide}`, "utf16le") };
    const { call } = await open({ files });
    for (const [path, whole] of Object.entries({ ...files, utf16: wide })) {
      const pages = [];
      for (let offset = 1; offset; offset = pages.at(-1).nextOffset)
        pages.push((await call("ReadFile", { path, offset, limit: 9999 })).data);
      expect(pages.map((page) => page.content).join("") === whole).toBe(true);
      expect(pages.length).toBeGreaterThan(2);
      expect(pages.map((page) => page.totalLines)).toEqual(pages.map(() => whole.split("\n").length - 1));
    }
  });

  test("pages a huge file, and stops looking for a far line when cancelled", async () => {
    const { dir, call } = await open({ files: { log: lines(3000), endless: lines(3000) } });
    truncateSync(join(dir, "log"), 40 * 2 ** 20);
    appendFileSync(join(dir, "log"), iconv.encode("\n最后一行\n", "gbk"));
    const { data } = await call("ReadFile", { path: "log" });
    expect(data).toEqual({ kind: "text", content: lines(2000), encoding: "utf-8", nextOffset: 2001 });
    const last = await call("ReadFile", { path: "log", offset: 3002 });
    expect(last.data).toMatchObject({ content: "最后一行\n", totalLines: 3002 });

    truncateSync(join(dir, "endless"), 2 ** 40);
    const signal = AbortSignal.timeout(50);
    expect((await call("ReadFile", { path: "endless", offset: 5000 }, { signal })).error.code).toBe(
      "Cancelled",
    );
  });

  test("what is remembered of a large file holds for no other encoding or version", async () => {
    const { dir, call } = await open({ files: { log: `${"é".repeat(99)}\n`.repeat(6000) } });
    const page = async (more) => (await call("ReadFile", { path: "log", offset: 3, limit: 1, ...more })).data;
    expect((await page({ offset: 2 })).content).toBe(`${"é".repeat(99)}\n`);
    expect((await page({ encoding: "windows-1252" })).content).toBe(`${"Ã©".repeat(99)}\n`);
    writeFileSync(join(dir, "log"), `\uFEFFa\rb\rc\r${"x".repeat(2 ** 20)}`, "utf16le");
    expect(await page({})).toMatchObject({ content: "c\r", encoding: "utf-16le" });
  });

  test("cuts a line that is longer than a page between characters", async () => {
    const { call } = await open({ files: { bundle: `a${"😀".repeat(100_000)}\nnext\n` } });
    const { data, text } = await call("ReadFile", { path: "bundle" });
    expect(data).toMatchObject({ cut: true, nextOffset: 2, totalLines: 2 });
    expect(data.content === `a${"😀".repeat(65_535)}`).toBe(true);
    expect(text.split("…")[0]).toBe(`1\ta${"😀".repeat(999)}`);
    expect((await call("ReadFile", { path: "bundle", offset: 2 })).data.content).toBe("next\n");
  });

  test("lists a folder, returns an image, and names a binary file", async () => {
    const png = hex("89504e470d0a1a0a0000000d49484452");
    const files = { "d/b\nc": "", "d/a/x": "", shot: png, big: png, elf: hex("7f454c4602010100000000") };
    const { dir, call } = await open({ files });
    truncateSync(join(dir, "big"), 4 * 2 ** 20);
    utimesSync(join(dir, "d/b\nc"), 1e9, 1e9);
    expect(await call("ReadFile", { path: "d" })).toMatchObject({
      text: "a/\nb\\nc\t0 B\t2001-09-09T01:46Z",
      data: {
        entries: ["a/", "b\nc"],
        details: [{ name: "a/" }, { name: "b\nc", bytes: 0, modified: "2001-09-09T01:46:40Z" }],
      },
    });
    expect((await call("ReadFile", { path: "d", limit: 1 })).data).toMatchObject({
      content: "a/",
      nextOffset: 2,
    });
    const { images } = await call("ReadFile", { path: "shot" });
    expect(images).toEqual([{ mimeType: "image/png", data: png.toString("base64") }]);
    expect((await call("ReadFile", { path: "big" })).error.code).toBe("LimitExceeded");
    expect((await call("ReadFile", { path: "elf" })).text).toContain("binary file of 11 bytes");
  });

  test("no tool waits on a FIFO, a socket or a device", async (context) => {
    const { dir, call } = await open();
    execFileSync(needs(context, "mkfifo"), [join(dir, "fifo")]);
    const server = createServer();
    await new Promise((listening) => server.listen(join(dir, "socket"), listening));
    afterTest(() => server.close());
    const calls = {
      ReadFile: {},
      GrepFiles: { pattern: "a" },
      WriteFile: { content: "a" },
      EditFile: { oldText: "a", newText: "b" },
    };
    for (const path of ["fifo", "socket"]) {
      for (const [tool, input] of Object.entries(calls))
        expect((await call(tool, { path, ...input })).error.code).toBe("NotAFile");
    }
    expect((await call("ReadFile", { path: "/dev/zero" })).error.code).toBe("NotAFile");
  });

  test("finds the file that a path means, or suggests it", async () => {
    const shot = "Bob’s shots/at 9.41\u202fAM.txt";
    const files = { "src/index.ts": "index", ["café".normalize("NFD")]: "coffee", [shot]: "shot" };
    const { dir, call } = await open({ files, env: { HOME: scratch({ note: "home" }) } });
    symlinkSync("src", join(dir, "link"));
    const meant = { "src\\index.ts": "index", "link/index.ts": "index", café: "coffee", "~/note": "home" };
    for (const [path, content] of Object.entries(meant))
      expect((await call("ReadFile", { path })).data.content).toBe(content);
    const near = { "Bob's shots/at 9.41 AM.txt": shot, "scr/Index.ts": "src/index.ts" };
    for (const [path, suggestion] of Object.entries(near))
      expect((await call("ReadFile", { path })).error).toMatchObject({
        code: "FileNotFound",
        detail: { suggestion },
      });
    const twin = await call("WriteFile", { path: "Bob's shots/at 9.41 AM.txt", content: "" });
    expect(twin.error).toMatchObject({ code: "NameRefused", detail: { suggestion: shot } });
  });
});
