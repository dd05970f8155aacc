import { utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { onBothTargets } from "../../rig/targets.ts";

const rows = ({ data }) => data.matches.map(({ path, line, text }) => `${path}:${line}:${text}`);

onBothTargets((open) => {
  test("searches dotfiles, but not .git, binary or ignored files", async () => {
    const names = [".hidden.ts", "src/a.ts", "src/odd\n:1:name", "out/b.ts", "src/c.log"];
    const files = {
      ...Object.fromEntries(names.map((name) => [name, "needle"])),
      ".gitignore": "out\n*.log\n",
    };
    for (const more of [{}, { ".git/HEAD": "needle" }]) {
      const { call } = await open({ files: { ...files, ...more, binary: "\0\x01needle" } });
      const grep = async (input) =>
        (await call("GrepFiles", { pattern: "needle", ...input })).data.matches.map(({ path }) => path);
      expect(await grep({})).toEqual(names.slice(0, 3));
      expect(await grep({ include: "*" })).toEqual(names.slice(0, 3));
      expect(await grep({ include: "*.{ts,log}" })).toEqual(names.slice(0, 2));
      expect(await grep({ include: "!*.ts", path: "src" })).toEqual([names[2]]);
      expect(await grep({ path: "src/c.log" })).toEqual(["src/c.log"]);
      expect(await grep({ path: "out" })).toEqual(["out/b.ts"]);
      const { paths } = (await call("FindFiles", { pattern: "**/*" })).data;
      expect(paths.sort()).toEqual([".gitignore", ".hidden.ts", "binary", names[1], names[2]]);
    }
  });

  test("a list of globs is taken, and a slip gets a hint", async () => {
    const names = ["a,b", "ts/x.py", "ts/x.test.ts", "ts/x.ts"];
    const { call } = await open({ files: Object.fromEntries(names.map((name) => [name, "hit"])) });
    const grep = (input) => call("GrepFiles", { pattern: "hit", ...input });
    const paths = async (include) => (await grep({ include })).data.matches.map(({ path }) => path);
    expect(await paths("*.ts, *.py")).toEqual(names.slice(1));
    expect(await paths("*.{ts,py},!*.test.ts")).toEqual(["ts/x.py", "ts/x.ts"]);
    expect(await paths("a,b")).toEqual(["a,b"]);
    expect((await grep({ path: "ts/*.ts" })).error.message).toContain("`include`");
    expect((await call("ReadFile", { path: "a.ts" })).error.message).not.toContain("Did you mean");
    const edit = await call("EditFile", { path: "new", oldText: "", newText: "x" });
    expect(edit.error.message).toContain("WriteFile");
  });

  test("a name that is not UTF-8 is explained, and a line break in one is escaped", async () => {
    const { call, dir } = await open({ files: { "real\uFFFD": "hit" } });
    writeFileSync(Buffer.from(join(dir, "bad\xe9.txt"), "latin1"), "hit");
    const path = "bad\uFFFD.txt";
    for (const [tool, pattern] of Object.entries({ GrepFiles: "hit", FindFiles: "*" }))
      expect((await call(tool, { pattern })).text).toMatch(/^real\uFFFD.*\n.*such as bad\uFFFD.txt\. /);
    const calls = {
      ReadFile: { path },
      WriteFile: { path, content: "" },
      EditFile: { path, oldText: "a", newText: "b" },
      MoveFiles: { moves: [{ from: path, to: "good" }] },
      DeleteFiles: { paths: [path] },
    };
    for (const [tool, input] of Object.entries(calls))
      expect((await call(tool, input)).error.message, tool).toContain("not UTF-8");

    expect((await call("WriteFile", { path: "a\nb", content: "" })).text).toContain("a\\nb");
    const moved = await call("MoveFiles", { moves: [{ from: "a\nb", to: "c\nd" }] });
    expect(moved.text).toContain("a\\nb to c\\nd");
    expect((await call("DeleteFiles", { paths: ["c\nd"] })).text).toBe("Deleted 1 path: c\\nd.");
  });

  test("an ignore file above a repository does not hide it", async () => {
    const { call } = await open({ files: { ".gitignore": "*\n", "app/.git/HEAD": "", "app/a": "needle" } });
    expect(rows(await call("GrepFiles", { pattern: "needle", path: "app" }))).toEqual(["app/a:1:needle"]);
  });

  test("takes case, context and a limit", async () => {
    const { call } = await open({ files: { a: "1\r\n--Hit\r\n3\r\n4\r\n5\r\n--hit" } });
    const all = await call("GrepFiles", { pattern: "--hit$", ignoreCase: true, context: 1, limit: 2 });
    expect(all.text).toBe("a-1-1\na:2:--Hit\na-3-3\n--\na-5-5\na:6:--hit");
    expect(all.data).toMatchObject({ matches: [{ line: 2 }, { line: 6 }], truncated: false });
    const some = await call("GrepFiles", { pattern: "it", limit: 1 });
    expect(some.data).toEqual({ matches: [{ path: "a", line: 2, text: "--Hit" }], truncated: true });
    expect((await call("GrepFiles", { pattern: "HIT" })).data).toEqual({ matches: [], truncated: false });
  });

  test("a bad pattern or path is an error", async () => {
    const { call } = await open({ files: { "src/a": "a" } });
    for (const pattern of ["f(", "a\nb", "(?<=a)b", "\0"])
      expect((await call("GrepFiles", { pattern })).error.code).toBe("InvalidInput");
    for (const tool of ["GrepFiles", "FindFiles"])
      expect((await call(tool, { pattern: "a", path: "scr" })).error.message).toContain("Did you mean src?");
  });

  test("finds text in every encoding", async () => {
    const line = "<中文表示>";
    const encoded = (name, text = `x\r\n${line}\r\n`) => iconv.encode(text, name);
    const files = {
      big5: encoded("big5"),
      gbk: encoded("gbk"),
      mac: `x\r${line}\r`,
      marked: `\uFEFFx\n${line}`,
      shift_jis: encoded("shift_jis"),
      utf16be: encoded("utf-16be", `\uFEFFx\n${line}`),
      utf16le: encoded("utf-16le", `\uFEFFx\n${line}\n`),
      utf8: encoded("utf-8"),
    };
    const late = encoded("gbk", `${"padding\n".repeat(150_000)}价格 = 1\n`);
    const { call } = await open({
      files: { ...files, late, western: encoded("windows-1252", "un café noir") },
    });
    const everywhere = Object.keys(files).map((name) => `${name}:2:${line}`);
    for (const pattern of ["中文", "<.*>", "<\\p{Han}{4}>"])
      expect(rows(await call("GrepFiles", { pattern }))).toEqual(everywhere);
    const around = await call("GrepFiles", { pattern: "中文", context: 2 });
    expect(around.data.context).toEqual(Object.keys(files).map((path) => ({ path, line: 1, text: "x" })));
    expect(rows(await call("GrepFiles", { pattern: "表示", path: "gbk" }))).toEqual([`gbk:2:${line}`]);
    expect(rows(await call("GrepFiles", { pattern: "CAFÉ", ignoreCase: true }))).toEqual([
      "western:1:un café noir",
    ]);
    for (const pattern of ["价格", "= 1"])
      expect(rows(await call("GrepFiles", { pattern }))).toEqual(["late:150001:价格 = 1"]);
    // The second byte of 表 in Shift-JIS is a backslash.
    expect(rows(await call("GrepFiles", { pattern: "\\\\" }))).toEqual([]);
  });

  test("finds an accent whether it is stored with its letter or after it", async () => {
    const { call } = await open({ files: { a: "caf\u00e9s\ncafe\u0301s\ncafes\n" } });
    for (const pattern of ["caf\u00e9+s", "cafe\u0301s"])
      expect((await call("GrepFiles", { pattern })).data.matches).toMatchObject([{ line: 1 }, { line: 2 }]);
  });

  test("shows the matching part of a minified line, and bounds the whole result", async () => {
    const filler = "é😀".repeat(300_000);
    const { call } = await open({
      files: { bundle: `${filler}needle(1)${filler}`, wide: `${"wide ".repeat(99)}\n`.repeat(2000) },
    });
    const [{ text }] = (await call("GrepFiles", { pattern: "needle" })).data.matches;
    expect(text).toMatch(/^…[é😀]{40,60}needle\(1\)[é😀]{100,120}…$/u);
    const { data } = await call("GrepFiles", { pattern: "wide", limit: 5000 });
    expect([data.matches.length, data.truncated]).toEqual([Math.floor((256 * 1024) / 495), true]);
  });

  test("finds files by glob, newest first", async () => {
    const names = ["a.ts", "src/b.ts", "src/(admin)/[id].ts", "src/deep/c.js"];
    const { dir, call } = await open({ files: Object.fromEntries(names.map((name) => [name, ""])) });
    names.forEach((name, age) => utimesSync(join(dir, name), 1000, 1000 - age));
    const find = async (pattern, more = {}) => (await call("FindFiles", { pattern, ...more })).data;
    expect(await find("*.ts")).toMatchObject({ paths: names.slice(0, 3), truncated: false });
    expect(await find("*", { limit: 1 })).toEqual({
      paths: ["a.ts"],
      details: [{ path: "a.ts", bytes: 0, modified: "1970-01-01T00:16:40Z" }],
      truncated: true,
      nextOffset: 1,
    });
    for (const pattern of ["src/*.ts", "./src/b.ts", "src\\*.ts", `${dir}/src/*.ts`])
      expect((await find(pattern)).paths).toEqual(["src/b.ts"]);
    expect((await find("src/(admin)/[id].ts")).paths).toEqual([names[2]]);
    expect((await find("deep/*", { path: "src" })).paths).toEqual([names[3]]);
    expect((await find("../*.ts", { path: "src" })).paths).toEqual(["a.ts"]);
  });
});
