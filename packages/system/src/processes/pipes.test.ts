import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { startPiped } from "./pipes.ts";
import { posixSpawner } from "./posix-spawn.ts";

async function run(program: string, args: string[], { folder = "/", env = {} } = {}) {
  const { pid, stdout, exit } = await startPiped(
    { program, args, folder, env },
    { stdin: false, merge: true },
  );
  return { pid, output: await text(stdout), ...(await exit) };
}

describe.runIf(process.platform === "linux")("a child", () => {
  test("leads a session, and gets no variable, pipe or way of taking signals from this process", async () => {
    const { pid, output } = await run("/bin/cat", ["/proc/self/stat", "/proc/self/status"]);
    expect(output).toMatch(new RegExp(`^${pid} \\(cat\\) . ${process.pid} ${pid} ${pid} `));
    expect(output).toMatch(/SigBlk:\s0+\nSigIgn:\s0+\n/);
    expect((await run("/usr/bin/env", [], { env: { A: "é =\n", B: "" } })).output).toBe("A=é =\n\nB=\n");
    const listing = execFileSync("/bin/ls", ["/proc/self/fd"], { encoding: "utf8" });
    expect((await run("/bin/ls", ["/proc/self/fd"])).output).toBe(listing);
  });

  test.each(["new", "old"])(
    "may be a bare script, and runs in its folder, with a C library that is %s",
    async (age) => {
      const { libc } = posixSpawner();
      const { addChdir } = libc;
      if (age === "old") libc.addChdir = undefined;
      onTestFinished(() => void (libc.addChdir = addChdir));
      const folder = realpathSync(mkdtempSync(join(tmpdir(), "th-文=")));
      onTestFinished(() => rmSync(folder, { recursive: true }));
      writeFileSync(join(folder, "script"), 'pwd; echo "$1"; exit 7', { mode: 0o755 });
      const ran = await run(join(folder, "script"), ["a b"], { folder });
      expect(ran).toMatchObject({ output: `${folder}\na b\n`, code: 7 });
    },
  );

  test("gets many and long words as they are", async () => {
    const words = Array.from({ length: 5_000 }, (_, at) => "é文😀 \n".repeat(at % 7));
    words.push(...[1, 2, 3, 4].map((pad) => "a".repeat(pad) + "😀".repeat(30_000)));
    const { output } = await run("/usr/bin/printf", ["%s\\0", ...words, "\ud800"]);
    expect(output.split("\0")).toEqual([...words, "\ufffd", ""]);
  });

  test("that cannot start says why, and leaves nothing open", async () => {
    const before = readdirSync("/proc/self/fd").length;
    await expect(run("/bin/sh", [], { folder: "/dev/null/below" })).rejects.toMatchObject({
      code: "ENOTDIR",
    });
    await expect(run("/bin/sh", ["x".repeat(1 << 18)])).rejects.toMatchObject({ code: "E2BIG" });
    await expect(run("/bin/sh", [], { env: { A: "b\0c" } })).rejects.toMatchObject({ code: "InvalidInput" });
    expect(readdirSync("/proc/self/fd").length).toBeLessThanOrEqual(before);
  });

  test("gets its own status among many that end at once", async () => {
    const codes = Array.from({ length: 40 }, (_, code) => code);
    const ran = await Promise.all(codes.map((code) => run("/bin/sh", ["-c", `exit ${code}`])));
    expect(ran.map(({ code }) => code)).toEqual(codes);
  });
});
