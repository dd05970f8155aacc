import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { builtinTools } from "@tool-host/capabilities";
import { LeaseContext, storedCard } from "@tool-host/core";
import { Config } from "@tool-host/platform";
import { commandEnvironment, machineShell, Processes, sweepLeases } from "@tool-host/system";
import { build } from "esbuild";
import { expect, test, vi } from "vitest";
import { isRunning, writtenPids } from "../../rig/commands.ts";
import { needs } from "../../rig/programs.ts";
import { afterTest, scratch } from "../../rig/scratch.ts";

const context = { signal: new AbortController().signal, progress() {}, recheck() {}, confinement() {} };

function openLease(options = {}) {
  const [dir, home] = [scratch(), scratch()];
  const lease = new LeaseContext({
    workspace: dir,
    leasesFolder: home,
    config: new Config(home),
    ...options,
  });
  afterTest(() => lease.close());
  const plan = (name, input) => builtinTools.find((tool) => tool.name === name).plan(input, lease, context);
  const launch = async (program, ...args) => ({
    program,
    args,
    folder: dir,
    env: await commandEnvironment(lease.config),
  });
  return { dir, lease, plan, launch, run: (name, input) => plan(name, input).run(context) };
}

test("Exec touches its command, a given folder and a chosen shell", () => {
  const { plan, dir } = openLease();
  expect(plan("Exec", { command: "ls" }).effects).toEqual([
    { kind: "command", line: "ls", shell: machineShell(), folder: dir },
  ]);
  expect(plan("Exec", { command: "ls", workingDir: "a", shell: "zsh" }).effects).toMatchObject([
    { kind: "command", line: "ls", shell: "zsh" },
    { kind: "read", path: { real: join(dir, "a") } },
    { kind: "shell", program: "zsh" },
  ]);
});

test("WriteStdin types only when it has input, and never tells what is typed", async () => {
  const { plan, run } = openLease();
  const { sessionId } = (await run("Exec", { command: "cat", runInBackground: true })).data;
  const { summary, effects, card } = plan("WriteStdin", { sessionId, input: "hunter2\n" });
  expect(JSON.stringify(storedCard(card))).not.toContain("hunter2");
  expect([summary, effects]).toEqual([
    "Type into cat",
    [{ kind: "typing", terminal: sessionId, command: "cat", confined: false }],
  ]);
  for (const more of [{}, { closeStdin: true }, { kill: true }])
    expect(plan("WriteStdin", { sessionId, ...more }).effects).toEqual([
      { kind: "terminal", command: "cat" },
    ]);
});

test("a scope of one call waits for the exit, and offers no terminal or file", async () => {
  const { run, lease } = openLease({ oneCall: true });
  const input = {
    command: "cat; sleep 0.3; seq 1000",
    runInBackground: true,
    yieldTimeMs: 0,
    maxOutputChars: 10,
  };
  expect((await run("Exec", input)).data).toEqual({
    status: "exited",
    exitCode: 0,
    output: "1\n2\n[3884 characters left out.]\n1000\n",
    omittedChars: 3884,
  });
  expect(existsSync(lease.spillFolder)).toBe(false);
});

test("many short commands do not push out a terminal that has unread output", async () => {
  const { run, plan, dir } = openLease();
  const command = "read; echo late; echo $$ > pids";
  const { sessionId } = (await run("Exec", { command, runInBackground: true })).data;
  const first = (await run("Exec", { command: "true" })).data;
  const early = (await run("WriteStdin", { sessionId, input: "\n", yieldTimeMs: 0 })).data.output;
  await writtenPids(dir, 1);
  for (let count = 0; count < 40; count++) await run("Exec", { command: "true" });
  expect(early + (await run("WriteStdin", { sessionId })).data.output).toBe("late\n");
  expect(() => plan("WriteStdin", first)).toThrow("There is no terminal");
});

test("a start-up file that hangs is ended, and what came before it still counts", async () => {
  const home = scratch({
    ".bash_profile": "export GOPATH=/go; case $- in *i*) echo $$ > ~/pids; sleep 90;; esac",
  });
  vi.stubEnv("HOME", home).stubEnv("SHELL", "/bin/bash");
  afterTest(() => vi.unstubAllEnvs());
  expect((await openLease().run("Exec", { command: "echo $GOPATH" })).data.output).toBe("/go\n");
  expect((await writtenPids(home, 1)).filter(isRunning)).toEqual([]);
});

test("a child on pipes gets its arguments and bytes as they are, and keeps its streams apart", async () => {
  const { lease, launch } = openLease();
  const script = await launch("sh", "-c", 'cat; echo "$0" > /dev/stderr', "a 'b' $c");
  const child = await lease.use(Processes).startPiped(script, { stdin: true });
  const bytes = Buffer.from(Array.from({ length: 500_000 }, (_, at) => at % 256));
  child.stdin.end(bytes);
  expect((await buffer(child.stdout)).equals(bytes)).toBe(true);
  expect([await text(child.stderr), await child.exit]).toEqual(["a 'b' $c\n", { code: 0 }]);
});

test("a child on a PTY can be resized, and its raw bytes wait for a late reader", async () => {
  const { lease, launch } = openLease();
  const script = await launch("sh", "-c", String.raw`read x; stty size; printf '\377\033[m'`);
  const child = await lease.use(Processes).startPty(script, { columns: 80, rows: 24 });
  child.resize({ columns: 100, rows: 30 });
  child.stdin.write("\r");
  await child.exit;
  expect((await buffer(child.stdout)).toString("latin1")).toBe("\r\n30 100\r\n\xff\x1b[m");
});

const DOOMED_HOST = `
  import { Config } from "@tool-host/platform";
  import { builtinTools } from "@tool-host/capabilities";
  import { LeaseContext, storedCard } from "@tool-host/core";
  const [workspace, scopesFolder] = process.argv.slice(2);
  const scope = new LeaseContext({ workspace, leasesFolder: scopesFolder, config: new Config(workspace) });
  const context = { signal: new AbortController().signal, progress() {}, recheck() {}, confinement() {} };
  const run = (input) => builtinTools.find(({ name }) => name === "Exec").plan(input, scope).run(context);
  const child = "sh -c 'echo $$ >> pids; exec sleep 90'";
  (async () => {
    await run({ command: "env -i " + child + " & setsid " + child + " &" });
    await run({ command: "env -i " + child, yieldTimeMs: 0 });
    await run({ command: "trap '' HUP; " + child, interactive: true, yieldTimeMs: 0 });
    console.log("ready");
  })();`;

test("the terminals of a killed host end at the next start, and a process with a reused id does not", async (context) => {
  needs(context, "setsid");
  const [dir, scopes, built] = [scratch(), scratch(), scratch()];
  symlinkSync(join(import.meta.dirname, "../../../node_modules"), join(built, "node_modules"));
  await build({
    stdin: { contents: DOOMED_HOST, resolveDir: import.meta.dirname },
    outfile: join(built, "host.mjs"),
    banner: { js: 'const require = (await import("node:module")).createRequire(import.meta.url);' },
    external: ["@lydell/node-pty", "@vscode/ripgrep"],
    ignoreAnnotations: true, // See requireInitialized in scripts/bundle.mjs.
    ...{ bundle: true, platform: "node", format: "esm", mainFields: ["module", "main"] },
  });
  const host = spawn(process.execPath, [join(built, "host.mjs"), dir, scopes], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  afterTest(() => sweepLeases(scopes));
  afterTest(() => host.kill("SIGKILL"));
  await once(host.stdout, "data");
  const pids = await writtenPids(dir, 4);
  await sweepLeases(scopes);
  host.kill("SIGKILL");
  await once(host, "exit");
  expect(pids.filter(isRunning)).toEqual(pids);

  const stranger = spawn("sleep", ["90"], { detached: true, stdio: "ignore" });
  afterTest(() => stranger.kill());
  const records = join(scopes, readdirSync(scopes)[0], "processes");
  const [clock, , from, until] = readFileSync(records, "utf8").split(/\s/);
  appendFileSync(
    records,
    `${clock} ${stranger.pid} ${from} ${until}\nanother-boot ${stranger.pid} 0 ${2 ** 50}\n`,
  );

  await sweepLeases(scopes);
  expect([...pids, stranger.pid].filter(isRunning)).toEqual([stranger.pid]);
  expect(readdirSync(scopes)).toEqual([]);
});
