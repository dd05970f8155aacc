import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { CLI, Machine } from "../rig/machine.ts";
import { scratch } from "../rig/scratch.ts";

test("the program keeps its bytecode, replaces a cache that is damaged, and runs where it can keep none", () => {
  const [dist, { env }] = [scratch({ "package.json": '{ "type": "module" }' }), new Machine()];
  cpSync(dirname(CLI), dist, { recursive: true, filter: (path) => !path.endsWith("bytecode") });
  const run = (command, ...args) =>
    execFileSync(process.execPath, [join(dist, "cli.js"), command, ...args], {
      env,
      stdio: "pipe",
    }).toString();
  const cacheOf = (command) => join(dist, "bytecode", `${command}-${process.version}`);

  const printed = run("config", "list");
  const file = join(cacheOf("config"), readdirSync(cacheOf("config"))[0]);
  const kept = readFileSync(file);
  expect(run("config", "list")).toBe(printed);
  expect(readFileSync(file).equals(kept)).toBe(true);

  // As a power cut may leave it: the right length and header, and then zeros.
  const damaged = Buffer.from(kept).fill(0, 100);
  writeFileSync(file, damaged);
  expect(run("config", "list")).toBe(printed);
  expect(readFileSync(file).equals(damaged)).toBe(false);

  expect(() => run("mistyped")).toThrow("unknown command");
  expect(existsSync(cacheOf("mistyped"))).toBe(false);

  writeFileSync(cacheOf("list"), "in the way");
  expect(JSON.parse(run("list", "--json"))).toEqual({ machines: [] });
});
