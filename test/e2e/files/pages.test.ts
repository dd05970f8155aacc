// What a model is given fits its client, and following each result's note shows it everything.
import { utimesSync } from "node:fs";
import { join } from "node:path";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { Machine } from "../../rig/machine.ts";
import { mcpClient } from "../../rig/mcp.ts";
import { scratch } from "../../rig/scratch.ts";
import { onBothTargets } from "../../rig/targets.ts";

const many = (count: number, each: (n: number) => string) =>
  Array.from({ length: count }, (_, n) => each(n + 1));
const fileOf = (lines: string[]) => `${lines.join("\n")}\n`;

/** The rows of every page, read as a model would: by the text alone. */
async function follow(call, tool: string, input: object) {
  const rows: string[] = [];
  for (let next: object | undefined = {}; next;) {
    const { text } = await call(tool, { ...input, ...next });
    expect(Buffer.byteLength(JSON.stringify(text))).toBeLessThan(39_000);
    expect(text.split("\n").length).toBeLessThan(2000);
    rows.push(...text.split("\n").filter((row) => !row.startsWith("[")));
    const [, offset, skip] = /^\[.*ontinue with offset (\d+)(?: and skipBytes (\d+))?/m.exec(text) ?? [];
    next = offset && { offset: Number(offset), ...(skip && { skipBytes: Number(skip) }) };
  }
  return rows;
}

async function linesSeen(call, path: string) {
  const lines: string[] = [];
  for (const row of await follow(call, "ReadFile", { path })) {
    const [, number, text] = /^(\d+)\t(.*)$/s.exec(row);
    lines[Number(number) - 1] = (lines[Number(number) - 1] ?? "") + text;
  }
  return lines;
}

test("an MCP client is given pages that fit", async () => {
  const lines = many(2000, (n) => `const value${n} = "${"x".repeat(60)}";`);
  const { call } = await mcpClient(new Machine(), {
    flags: ["--on", "local", "--workspace", scratch({ a: fileOf(lines) })],
  });
  expect(await linesSeen(call, "a")).toEqual(lines);
  const { data, text } = await call("ReadFile", { path: "a" });
  expect(text).toContain(`Continue with offset ${data.nextOffset}.`);
});

onBothTargets((open) => {
  test("a model sees every line, whatever its script, length or encoding", async () => {
    const chinese = ["# 价格表", "这是很长的一行文字x".repeat(20_000), "完"];
    const emoji = ["a", `b${"😀".repeat(80_000)}`, "c".repeat(5000), "😀".repeat(30_000)];
    const texts = {
      short: many(4001, String),
      cjk: many(2000, (n) => `第${n}行：${"价格".repeat(20)}`),
      quoted: many(2000, () => '"\\\t'.repeat(20)),
      emoji,
    };
    const files = {
      ...Object.fromEntries(Object.entries(texts).map(([name, lines]) => [name, fileOf(lines)])),
      gbk: iconv.encode(fileOf(chinese), "gbk"),
      utf16: Buffer.from(`\uFEFF${emoji.join("\r\n")}`, "utf16le"),
    };
    const { call } = await open({ files, forModel: true });
    for (const [path, lines] of Object.entries({ ...texts, gbk: chinese, utf16: emoji }))
      expect(fileOf(await linesSeen(call, path)) === fileOf(lines), path).toBe(true);
    const past = await call("ReadFile", { path: "emoji", skipBytes: 9 });
    expect(past.error.message).toContain("Line 1 ends within 9 bytes");
  });

  test("a program still gets a whole page, and can ask for long lines whole", async () => {
    const lines = [...many(1999, () => "x".repeat(100)), "y".repeat(3000)];
    const { call } = await open({ files: { a: fileOf(lines) } });
    const { data, text } = await call("ReadFile", { path: "a" });
    expect(data.content === fileOf(lines)).toBe(true);
    expect(text).toContain("read offset 2000 with skipBytes 0");
    expect((await call("ReadFile", { path: "a", offset: 2000, skipBytes: 0 })).text).toContain(lines.at(-1));
  });

  test("pages of a large file are right in whatever order they are read", async () => {
    const lines = many(100_000, (n) => `${n} ${"x".repeat(n % 190)}`);
    const files = { narrow: fileOf(lines), wide: iconv.encode(fileOf(lines), "utf-16") };
    const { call } = await open({ files });
    for (const path of Object.keys(files))
      for (const offset of [60_000, 99_999, 45_000, 3, 85_000, 100_001, 100_000, 70_000]) {
        const { data } = await call("ReadFile", { path, offset, limit: 1 });
        expect(data.content).toBe(offset > lines.length ? "" : `${lines[offset - 1]}\n`);
        expect(data.totalLines).toBe(lines.length);
      }
  });

  test("listings and searches go on exactly where they stopped", async () => {
    const names = many(500, (n) => `${String(n).padStart(3, "0")}-${"名".repeat(30)}`);
    const content = `before\nhit ${"价".repeat(30)}\nhit\n`;
    const files = Object.fromEntries(names.map((name) => [name, content]));
    const { dir, call } = await open({ files, forModel: true });
    for (const name of names) utimesSync(join(dir, name), 1e9, 1e9);
    const listing = names.map((name) => `${name}\t106 B\t2001-09-09T01:46Z`);
    expect(await follow(call, "ReadFile", { path: "." })).toEqual(listing);
    for (const limit of [200, 2000])
      expect(await follow(call, "FindFiles", { pattern: "*", limit })).toEqual(listing);

    const grep = (more) => follow(call, "GrepFiles", { pattern: "hit", limit: 2000, offset: 0, ...more });
    const hits = names.flatMap((name) => [`${name}:2:hit ${"价".repeat(30)}`, `${name}:3:hit`]);
    expect(await grep({ limit: 333 })).toEqual(hits);
    expect((await grep({ context: 1 })).filter((row) => row.includes(":hit"))).toEqual(hits);
    expect(await grep({ output: "files" })).toEqual(names);
    expect(await grep({ output: "count" })).toEqual(names.map((name) => `${name}:2`));
  });
});
