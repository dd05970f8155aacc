import * as fs from "node:fs";
import { join } from "node:path";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { guarded } from "../../rig/guarded.ts";
import { scratch, writeFiles } from "../../rig/scratch.ts";

const deny = (match) => [{ kind: "path", match, decision: "deny" }];

test("listings, searches and suggestions are the same with and without hidden files", async () => {
  const open = { "a.txt": "key 价格" };
  const hidden = {
    ".env": "key 价格\n".repeat(9),
    "id.pem": iconv.encode("key 价格", "gbk"),
    "private/b.txt": "key",
  };
  const [bare, full] = [open, { ...open, ...hidden }].map((files) =>
    guarded(files, { rules: deny("private") }),
  );
  for (const { root } of [bare, full]) fs.utimesSync(join(root, "a.txt"), 1e9, 1e9);
  fs.symlinkSync(scratch({ "c.txt": "key" }), join(full.root, "out"));
  fs.writeFileSync(Buffer.from(join(full.root, "private/bad\xe9.txt"), "latin1"), "key");
  fs.writeFileSync(Buffer.from(join(full.root, "bad\xe9.pem"), "latin1"), "key");
  const calls = [
    ["GrepFiles", { pattern: "key" }],
    ["GrepFiles", { pattern: "key", output: "count" }],
    ["GrepFiles", { pattern: "key", output: "files", limit: 1 }],
    ["GrepFiles", { pattern: "key.*", multiline: true, offset: 1 }],
    ["ReadFile", { path: "." }],
    ["ReadFile", { path: ".enf" }],
    ["ReadFile", { path: "privat/b.txt" }],
    ["FindFiles", { pattern: "*", limit: 1 }],
    ["GrepFiles", { pattern: "key", limit: 1 }],
    ["GrepFiles", { pattern: "价格", limit: 1 }],
    ["GrepFiles", { pattern: "key", include: ".env" }],
  ];
  for (const [tool, input] of calls)
    expect(await full.call(tool, input)).toEqual(await bare.call(tool, input));
  expect((await full.call("GrepFiles", { pattern: "key" })).text).toBe("a.txt:1:key 价格");
});

test("a refusal does not tell whether the path exists", async () => {
  const [bare, full] = [{}, { "private/a": "x" }].map((files) => guarded(files, { rules: deny("private") }));
  const path = "private/a";
  const calls = {
    ReadFile: { path },
    GrepFiles: { path, pattern: "x" },
    FindFiles: { path, pattern: "*" },
    WriteFile: { path, content: "" },
    EditFile: { path, oldText: "x", newText: "y" },
    MoveFiles: { moves: [{ from: path, to: "b" }] },
    DeleteFiles: { paths: [path], recursive: true },
  };
  for (const [tool, input] of Object.entries(calls)) {
    const { error } = await full.call(tool, input);
    expect([error.code, error]).toEqual(["PolicyDenied", (await bare.call(tool, input)).error]);
  }
});

test.for([
  ["EditFile", { path: "d/.env", oldText: "k", newText: "x" }, "read", "d/.env"],
  ["WriteFile", { path: "d/.env", content: "", expectedSha256: "0".repeat(64) }, "read", "d/.env"],
  ["MoveFiles", { moves: [{ from: "d/.env", to: "plain" }] }, "read", "d/.env"],
  ["MoveFiles", { moves: [{ from: "d", to: "e" }] }, "read", "d/.env"],
  ["MoveFiles", { moves: [{ from: "editor", to: ".vscode" }] }, "write", ".vscode/tasks.json"],
  ["DeleteFiles", { paths: ["d"], recursive: true }, "write", "d/.mcp.json"],
])("%s %j asks to %s %s", async ([tool, input, effect, path]) => {
  const { root, call, questions } = guarded({ "d/.env": "k", "d/.mcp.json": "", "editor/tasks.json": "" });
  expect((await call(tool, input)).error.code).toBe("ApprovalDeclined");
  expect(questions).toHaveLength(1);
  const code = effect === "read" ? "secret" : "self-running";
  expect(questions[0].grounds).toContainEqual({ effect, code, text: expect.stringContaining(path) });
  expect(fs.readdirSync(root, { recursive: true })).toHaveLength(5);
});

test.for([
  ["DeleteFiles", { paths: ["a", "d"], recursive: true }, "d/late", "Delete a, d (and 1 entry in it)"],
  ["MoveFiles", { moves: [{ from: "d", to: "e" }] }, "d/late", "Move d (and 1 entry in it) to e"],
  [
    "MoveFiles",
    { moves: [{ from: "a", to: "b" }], overwrite: true },
    "b",
    "Move a to b, replacing files in the way",
  ],
])("%s %j spares %s, which appears during the approval", async ([tool, input, late, summary]) => {
  const rules = [{ kind: "group", match: "write", decision: "needs-approval" }];
  const answer = (root) => writeFiles(root, { [late]: "late" });
  const { root, call, questions } = guarded({ a: "", "d/f": "" }, { rules, answer });
  expect((await call(tool, input)).error.code).toBe("FileChanged");
  expect(questions).toMatchObject([{ summary }]);
  expect(fs.readdirSync(root, { recursive: true }).sort()).toEqual(["a", "d", "d/f", late].sort());
});
