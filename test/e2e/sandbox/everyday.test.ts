// What an agent does on any day, and would otherwise get wrong in the sandbox with no word of why.
import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { TO_THE_END } from "../../rig/commands.ts";
import { guarded } from "../../rig/guarded.ts";
import { CLI, Machine } from "../../rig/machine.ts";
import { pair } from "../../rig/pair.ts";
import { needs } from "../../rig/programs.ts";
import { afterTest, scratch, writeFiles } from "../../rig/scratch.ts";

let home;
beforeEach((context) => {
  for (const program of ["bwrap", "git", "npm"]) needs(context, program);
  vi.stubEnv("HOME", (home = scratch()));
  afterTest(() => vi.unstubAllEnvs());
});

async function sandboxed(files, rules = []) {
  const { call, config } = guarded(files, { mode: "sandbox", rules });
  await config.set("env.set.PATH", process.env.PATH);
  return (command) => call("Exec", { command, ...TO_THE_END });
}

test("npm uses the owner's and the project's registries, and gets none of their secrets", async () => {
  writeFiles(home, { ".npmrc": "registry=https://own.example/\n//own.example/:_authToken=secret-one\n" });
  const files = { "package.json": "{}", ".npmrc": "@team:registry=https://me:secret-two@team.example/\n" };
  const look = "npm config get registry @team:registry; cat ~/.npmrc";
  const { output } = (await (await sandboxed(files))(look)).data;
  expect(output).toMatch(/^registry=https:\/\/own\.example\/\n@team:registry=https:\/\/team\.example\/\n/);
  expect(output).not.toContain("secret");

  const denied = await sandboxed(files, [{ kind: "path", match: "./.npmrc", decision: "deny" }]);
  expect((await denied("cat ~/.npmrc")).data.output).toBe("registry=https://own.example/\n");
});

test("a program that takes a hidden file for a missing one is explained", async () => {
  const run = await sandboxed({ ".env": "TOKEN=1" });
  expect((await run("node --env-file=.env -e 0")).text).toContain("it hides .env");
});

test("a command can search the saved output of another, and cannot change it", async () => {
  const run = await sandboxed({});
  const { outputPath } = (await run("seq 100000")).data;
  const { output } = (await run(`grep -c 99 ${outputPath}; rm ${outputPath}`)).data;
  expect(output).toMatch(/^3691\n.*Read-only/);
});

test("git adds neither what the owner ignores everywhere nor what was set aside", async () => {
  writeFiles(home, { ".gitconfig": "[core]\n\texcludesFile = ~/ignored\n", ignored: "*.swp" });
  const run = await sandboxed({ "a.txt": "", "a.swp": "", ".mcp.json.set-aside": "" });
  expect((await run("git init -q && git add -A && git ls-files")).data.output).toBe("a.txt\n");
});

test("a descriptor that the host inherited does not reach a command", async () => {
  const [host, bin] = [
    new Machine(),
    scratch({ node: `#!/bin/bash\nexec 60</; exec ${process.execPath} "$@"` }),
  ];
  chmodSync(join(bin, "node"), 0o755);
  host.account = { node: join(bin, "node"), cli: CLI };
  const rig = await pair({ host, mode: "sandbox" });
  const { child } = await host.serve();
  expect(existsSync(`/proc/${child.pid}/fd/60`)).toBe(true);
  const { data } = await (
    await rig.connect()
  ).call("Exec", { command: "ls /proc/$$/fd; true", ...TO_THE_END });
  expect(data.output).toBe("0\n1\n2\n");
});
