import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import iconv from "iconv-lite";
import { locate, realPath } from "@tool-host/core";
import { expect, onTestFinished, test } from "vitest";
import { previewChange } from "./preview.ts";

const inFolder = (root: string) => ({ locate: (path: string) => locate(realPath(root), path) });

function preview(old: string | Buffer | undefined, change: object) {
  const root = mkdtempSync(join(tmpdir(), "th-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  if (old !== undefined) writeFileSync(join(root, "f"), old);
  return previewChange(inFolder(root), { path: "x/../f", ...change });
}

const edit = (oldText: string, newText: string, encoding?: string) => ({ oldText, newText, encoding });
const utf16 = (text: string) => Buffer.from(text, "utf16le");

test.each<[string, string | Buffer | undefined, object, string, object?]>([
  ["a new file", undefined, { content: "a\nb" }, "+a\n+b", { against: "nothing" }],
  ["an edit", "a\nb\n", edit("b", "c"), " a\n-b\n+c"],
  ["the same text", "a\n", { content: "a\n" }, ""],
  ["CRLF that is kept", "a\r\nb\r\n", { content: "a\nc\n" }, " a\n-b\n+c"],
  ["CR that is kept", "a\rb\r", edit("b", "c"), " a\n-b\n+c"],
  ["LF that becomes CRLF", "a\n", { content: "a\r\n" }, "-a\n+a\r"],
  ["one CRLF that becomes LF", "a\r\nb\r\n", edit("b\r\n", "b\n"), " a\r\n-b\r\n+b"],
  ["a last ending that goes", "a\n", { content: "a" }, "-a\n+a\n\\"],
  ["UTF-16 that is kept", utf16("\uFEFFa\n"), { content: "b\n" }, "-a\n+b"],
  ["another encoding", "a\n", { content: "a\n", encoding: "utf-16le" }, "", { encoding: "utf-16le" }],
  [
    "a new file in GBK",
    undefined,
    { content: "价", encoding: "gbk" },
    "+价",
    { against: "nothing", encoding: "gbk" },
  ],
  [
    "an edit that calls plain text UTF-16",
    "true\n\n",
    edit(Buffer.from("true").toString("utf16le"), Buffer.from("halt").toString("utf16le"), "utf-16le"),
    "-true\n+halt\n ",
    { encoding: "utf-16le" },
  ],
  [
    "a guess that is corrected",
    iconv.encode("да\n", "koi8-r"),
    edit("да", "нет", "koi8-r"),
    "-да\n+нет",
    { encoding: expect.toBeOneOf([undefined, "koi8-r"]) },
  ],
  ["a binary file", Buffer.from([0, 1, 2]), { content: "a" }, "+a", { against: "unknown" }],
  ["an edit that does not match", "a\n", edit("x", "y"), "-x\n+y", { against: "unknown" }],
])("%s", async (_, old, change, diff, rest) =>
  expect(await preview(old, change)).toEqual({ path: "f", against: "file", diff, more: 0, ...rest }),
);

test("what is left out is counted, and a line that is too long still shows its start", async () => {
  expect(await preview(undefined, { content: "a\n".repeat(2_005) })).toMatchObject({ more: 5 });
  expect(await preview(undefined, { content: `${"a".repeat(300_000)}\nb\n` })).toMatchObject({
    diff: `+${"a".repeat(199_999)}…`,
    more: 2,
  });
});

test("of more lines than can be compared, the first are shown and the rest counted", async () => {
  const preview = await previewChange(inFolder(tmpdir()), {
    path: "th-none/a",
    content: "a\n".repeat(600_000),
  });
  expect(preview).toMatchObject({ against: "nothing", diff: "+a\n".repeat(2000).trim(), more: 598_000 });
});
