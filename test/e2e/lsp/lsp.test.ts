import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isRunning, TO_THE_END } from "../../rig/commands.ts";
import { PYRIGHT, PYTHON_PROJECT, recordingPid, SERVERS_ON_PATH, TYPESCRIPT_PROJECT } from "../../rig/lsp.ts";
import { codeOf } from "../../rig/pair.ts";
import { writeFiles } from "../../rig/scratch.ts";
import { onBothTargets } from "../../rig/targets.ts";

const SLOW = { timeout: 240_000 };

/** Gives each result of an operation as a line of its text. */
const asking = (call) => async (operation, filePath, line?, character?, query?) => {
  const result = await call("LSP", { operation, filePath, line, character, query });
  expect(result.error).toBeUndefined();
  expect(result.data.incomplete).toBeUndefined();
  return result.text.split("\n");
};
const placesOf = (lines) => lines.map((line) => line.split(": ")[0]);
const CLEAN = ["No problems found."];

onBothTargets((open) => {
  test("a main extension's setting covers the others, and a failed start shows its cause", SLOW, async () => {
    const config = { "lsp.py": recordingPid(PYRIGHT.replace(" --stdio", "")), "lsp.ts": "absent-server" };
    const { call } = await open({ files: { "a.pyi": "", "a.tsx": "" }, config });
    const failure = async (filePath) =>
      (await call("LSP", { operation: "diagnostics", filePath })).error.message;
    expect(await failure("a.pyi")).toMatch(/It said: Error: Connection input stream is not set[^\\]*$/);
    expect(await failure("a.tsx")).toMatch(/absent-server .* lsp\.ts ".*--stdio"/);
  });

  test("typescript-language-server answers all ten operations, and follows the disk", SLOW, async () => {
    const { call, dir } = await open({ files: TYPESCRIPT_PROJECT, config: SERVERS_ON_PATH });
    const ask = asking(call);

    expect(await ask("goToDefinition", "main.ts", 1, 8)).toContainEqual(
      expect.stringContaining("no word at line 1"),
    );
    expect(await ask("hover", "main.ts", 3, 4)).toContain("[The word at line 3, character 4 is `return`.]");

    // The first answer already covers files that were never opened.
    expect(placesOf(await ask("findReferences", "shapes.ts", 5, 17))).toEqual([
      "größe 1.ts:1:10",
      "größe 1.ts:2:42",
      "main.ts:1:10",
      "main.ts:3:10",
      "shapes.ts:5:17",
    ]);
    const definition = { operation: "goToDefinition", filePath: "größe 1.ts", line: 2, character: 42 };
    expect((await call("LSP", definition)).data).toEqual({
      locations: [{ path: "shapes.ts", line: 5, character: 17, text: "export function unit(): number {" }],
      truncated: false,
    });
    expect(await ask("hover", "main.ts", 3, 10)).toContainEqual(expect.stringContaining("unit(): number"));
    expect(await ask("documentSymbol", "shapes.ts")).toContain("shapes.ts:3:3: method area in Square");
    expect(await ask("workspaceSymbol", "main.ts", null, null, "Squa")).toEqual([
      "shapes.ts:2:1: class Square",
    ]);
    expect(placesOf(await ask("goToImplementation", "shapes.ts", 1, 18))).toEqual(["shapes.ts:2:14"]);
    expect(await ask("prepareCallHierarchy", "main.ts", 3, 10)).toEqual(["shapes.ts:5:17: function unit"]);
    expect(await ask("incomingCalls", "shapes.ts", 5, 17)).toContain("main.ts:3:10: function label");
    expect(await ask("outgoingCalls", "main.ts", 2, 17)).toEqual(["shapes.ts:5:17: function unit"]);

    expect(await ask("diagnostics", "main.ts")).toEqual([
      "main.ts:3:3: error: Type 'number' is not assignable to type 'string'. (2322)",
    ]);
    await call("Exec", { command: "sed -i.old 's/unit(): number/unit(): any/' shapes.ts", ...TO_THE_END });
    expect(await ask("diagnostics", "main.ts")).toEqual(CLEAN);

    writeFiles(dir, { "main.ts": 'import { limit } from "./limit";\nexport const most: string = limit;\n' });
    expect(await ask("diagnostics", "main.ts")).toEqual([expect.stringContaining("Type 'number'")]);
    writeFiles(dir, { "limit.ts": 'export const limit = "";\n' });
    expect(await ask("diagnostics", "main.ts")).toEqual(CLEAN);
    rmSync(join(dir, "limit.ts"));
    expect(await ask("diagnostics", "main.ts")).toEqual([expect.stringContaining("Cannot find module")]);

    const uses = `import { unit } from "./shapes";\n${"unit();\n".repeat(30)}`;
    writeFiles(dir, Object.fromEntries(Array.from({ length: 10 }, (_, n) => [`m${n}.ts`, uses])));
    const many = await ask("findReferences", "shapes.ts", 5, 17);
    expect([many.length, many.at(-1)]).toEqual([201, "[Showing the first 200 of 313.]"]);

    writeFiles(dir, { "main.ts": 'import { size } from "ruler";\nexport const most: number = size;\n' });
    expect(await ask("diagnostics", "main.ts")).toEqual([expect.stringContaining("Cannot find module")]);
    writeFiles(dir, { "node_modules/ruler/index.d.ts": "export const size: number;\n" });
    expect(await ask("diagnostics", "main.ts")).toEqual(CLEAN);
  });

  test("pyright follows the disk, is restarted after a crash, and ends with the lease", SLOW, async () => {
    const config = { "lsp.py": recordingPid(PYRIGHT) };
    const { call, dir, endLease } = await open({ files: PYTHON_PROJECT, config });
    const ask = asking(call);
    const pids = () => readFileSync(join(dir, "pids"), "utf8").trim().split("\n").map(Number);

    const references = ["main.py:1:20", "main.py:2:23", "other.py:2:8", "shapes.py:1:5"];
    expect(placesOf(await ask("findReferences", "shapes.py", 1, 5))).toEqual(references);
    expect(await ask("goToDefinition", "main.py", 2, 23)).toEqual(["shapes.py:1:5: def unit() -> int:"]);
    const { data } = await call("LSP", { operation: "diagnostics", filePath: "main.py" });
    expect(data.diagnostics).toMatchObject([
      { path: "main.py", line: 2, character: 23, severity: "error", code: "reportAssignmentType" },
    ]);
    await call("Exec", { command: `echo 'def unit() -> str: return ""' > shapes.py`, ...TO_THE_END });
    expect(await ask("diagnostics", "main.py")).toEqual(CLEAN);

    writeFiles(dir, { "third.py": "from shapes import unit\ndef brand_new(): pass\n" });
    rmSync(join(dir, "other.py"));
    expect(await ask("workspaceSymbol", "main.py", null, null, "brand_new")).toEqual([
      "third.py:2:5: function brand_new",
    ]);
    expect(placesOf(await ask("findReferences", "shapes.py", 1, 5))).toEqual([
      ...references.filter((place) => !place.startsWith("other")),
      "third.py:1:20",
    ]);

    expect(pids()).toHaveLength(1);
    process.kill(pids()[0], "SIGKILL");
    expect(await ask("documentSymbol", "shapes.py")).toEqual(["shapes.py:1:5: function unit"]);
    expect(pids().map(isRunning)).toEqual([false, true]);
    await endLease();
    await expect.poll(() => pids().filter(isRunning)).toEqual([]);
  });

  test("a call that cannot be answered says why", async () => {
    const { call } = await open({
      files: { "a.go": "", "a.zig": "", "a.x": "é😀\n", "nul.x": "\0\x01\0" },
      config: { "env.set.PATH": "/nowhere", "lsp.x": '/bin/sh -c "echo no licence >&2; read line; exit 3"' },
    });
    const failure = async (input) => {
      const result = await call("LSP", { operation: "diagnostics", filePath: "a.x", ...input });
      return `${codeOf(result)} ${result.error?.message}`;
    };
    expect(await failure({ filePath: "a.go" })).toMatch(/^LspUnavailable .*go install golang/);
    expect(await failure({ filePath: "a.zig" })).toMatch(/^LspUnavailable .*config set lsp\.zig/);
    expect(await failure({})).toMatch(/^LspUnavailable .*status 3.*no licence/);
    expect(await failure({ filePath: "b.x" })).toMatch(/^FileNotFound/);
    expect(await failure({ filePath: "nul.x" })).toMatch(/^EncodingError/);
    expect(await failure({ operation: "hover" })).toMatch(/^InvalidInput .*needs `line`/);
    expect(await failure({ operation: "workspaceSymbol" })).toMatch(/^InvalidInput .*needs `query`/);
    expect(await failure({ operation: "hover", line: 9, character: 1 })).toMatch(
      /^InvalidInput .*has 1 line/,
    );
    expect(await failure({ operation: "hover", line: 1, character: 4 })).toMatch(/only 2 characters/);
  });
});
