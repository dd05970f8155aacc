import { spawnSync } from "node:child_process";
import { rgPath } from "@vscode/ripgrep";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { onBothTargets } from "../../rig/targets.ts";

const FILES = {
  "a.c": "struct a {\n  int x; int y;\n};\nstruct b {\n};\n\nint last",
  "b.c": "first;\nint z;\n",
  "long.c": `${"-".repeat(400)} struct c {\n  char w;\n};\n`,
  "none.c": "\n",
};
const SPANNING = ["--multiline", "--multiline-dotall"];
const OUTPUTS = { matches: ["--line-number"], files: ["--files-with-matches"], count: ["--count"] };

onBothTargets((open) => {
  test("each output says what ripgrep says", async () => {
    const { dir, call } = await open({ files: FILES });
    const spanning = ["struct.*?\\}", "\\{\\n\\s+\\w+", ";\n^int", "last.*first", "^\\};$", "z;\\n"];
    const queries = [
      ...["int", "^\\};$"].map((each) => [each, false]),
      ...spanning.map((each) => [each, true]),
    ];
    for (const [pattern, multiline] of queries) {
      for (const [output, flags] of Object.entries(OUTPUTS)) {
        const args = ["--no-config", "--sort=path", ...flags, ...(multiline ? SPANNING : []), "-e", pattern];
        const { stdout } = spawnSync(rgPath, args, { cwd: dir, stdio: ["ignore", "pipe"], encoding: "utf8" });
        const { text } = await call("GrepFiles", { pattern, output, multiline });
        expect(text.replace(/\n\[.*\]$/, ""), `${output} of ${pattern}`).toBe(
          stdout.trimEnd() || "No matches.",
        );
      }
    }
  });

  test("a count's total is of all files, and a list of files says when there are more", async () => {
    const { call } = await open({ files: FILES });
    expect((await call("GrepFiles", { pattern: "int", output: "count", limit: 1 })).data).toEqual({
      counts: [{ path: "a.c", count: 2 }],
      total: 3,
      truncated: true,
      nextOffset: 1,
    });
    expect((await call("GrepFiles", { pattern: ";", output: "files", limit: 2, offset: 0 })).data).toEqual({
      files: ["a.c", "b.c"],
      truncated: true,
      nextOffset: 2,
    });
  });

  test("a match spans lines in any encoding and with any line ending, and what is passed over is named", async () => {
    const text = "# 这是我们今年所有产品的价格表\n数量 = 1\n";
    const files = {
      cr: text.replaceAll("\n", "\r"),
      crlf: text.replaceAll("\n", "\r\n"),
      gbk: iconv.encode(text, "gbk"),
      utf16: Buffer.from(`\uFEFF${text}`, "utf16le"),
      wide: `${"-".repeat(5000)}# 表\n数量 = 2\n`,
      huge: text.repeat(400_000),
      binary: `\0\x01\x02${text}`,
    };
    const { call } = await open({ files });
    for (const pattern of ["表\\n数量", "# [^\\n]+\\n\\S+ ="]) {
      const { data } = await call("GrepFiles", { pattern, multiline: true });
      const second = data.matches.filter(({ line }) => line === 2).map((each) => `${each.path} ${each.text}`);
      expect(second).toEqual([
        ...["cr", "crlf", "gbk", "utf16"].map((name) => `${name} 数量 = 1`),
        "wide 数量 = 2",
      ]);
      expect(data.skipped.map(({ why, paths }) => [why, ...paths])).toEqual([
        ["binary", "binary"],
        ["large", "huge"],
      ]);
    }
    expect((await call("GrepFiles", { pattern: "a\\nb" })).error.message).toContain("multiline");
    expect((await call("GrepFiles", { pattern: "(", multiline: true })).error.code).toBe("InvalidInput");
  });
});
