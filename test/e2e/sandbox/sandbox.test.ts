import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { readAudit, setMode } from "@tool-host/host";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { readUntil, TO_THE_END } from "../../rig/commands.ts";
import { Machine } from "../../rig/machine.ts";
import { asOrdinaryUser } from "../../rig/ordinary-user.ts";
import { codeOf, pair, sharedByFile } from "../../rig/pair.ts";
import { addPlugin } from "../../rig/plugins.ts";
import { find, needs } from "../../rig/programs.ts";
import { scratch, writeFiles } from "../../rig/scratch.ts";
import { atTerminal } from "../../rig/terminal.ts";

const PROJECT = {
  "package.json": '{ "name": "sums", "type": "module", "scripts": { "test": "node --test" } }',
  "sum.js": "export const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);\n",
  "sum.test.js": `import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import test from "node:test";
import { sum } from "./sum.js";
test("adds", () => assert.equal(sum([1, 2]), 3));
test("has a temporary folder", () => writeFileSync(tmpdir() + "/sums", "3"));
`,
  ".gitignore": ".env\n",
  ".env": "TOKEN=in-the-workspace\n",
  "api/.env": "TOKEN=further-down\n",
};

const { defer, cleanUp } = sharedByFile();
afterAll(cleanUp);
beforeEach((context) => ["bwrap", "curl", "git"].forEach((program) => needs(context, program)));

let rig, host, serving, talk, outside, port, handOver;
const requests = [];

beforeAll(async () => {
  if (!find("git")) return;
  const dir = scratch(PROJECT, defer);
  execFileSync("git", ["init", "-q", dir]);
  outside = scratch({ "notes.txt": "outside\n" }, defer);
  host = new Machine(defer);
  handOver = asOrdinaryUser(host, [dir, outside]);
  writeFiles(host.env.HOME, {
    ".ssh/id_ed25519": "a private key\n",
    "diary.txt": "dear diary\n",
    ".gitconfig": "[user]\n\tname = Owner\n\temail = owner@example.org\n[github]\n\ttoken = a-token\n",
    ".profile": `PATH="$HOME/.local/bin:${process.env.PATH}"\n`,
  });
  mkdirSync(join(host.env.HOME, ".local/bin"));
  symlinkSync(host.account.cli, join(host.env.HOME, ".local/bin/tool-host"));

  const server = createServer((request, response) => (requests.push(request.url), response.end("served\n")));
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(() => server.close());
  port = server.address().port;

  rig = await pair({ host, dir, mode: "sandbox", defer });
  handOver();
  serving = await host.serve();
  talk = await rig.connect();
});

const call = (...asked) => talk.call(...asked);
const run = async (command, more = {}) => {
  const result = await call("Exec", { command, ...TO_THE_END, ...more });
  expect(result.error).toBeUndefined();
  return { ...result.data, text: result.text };
};
const configure = (key, value) => rig.state.config.set(key, value).then(handOver);
const inWorkspace = (name) => join(rig.dir, name);

test("an ordinary user's project is tested and committed with no question", async () => {
  expect((await run("id -u")).output).toBe(`${host.account.id ?? process.getuid()}\n`);
  expect(process.getuid() === 0 && host.account.id === undefined).toBe(false);
  expect(await run("npm test")).toMatchObject({ exitCode: 0, output: expect.stringMatching(/pass 2/) });
  const committed = await run(
    "git add -A && git commit -qm first && git log --format=%an && cat ~/.gitconfig",
  );
  expect(committed).toMatchObject({ exitCode: 0, output: expect.stringMatching(/^Owner\n/) });
  expect(committed.output).not.toContain("a-token");
  expect((await run("ls /proc/$$/fd; cat /tmp/sums")).output).toBe("0\n1\n2\n3");
  const calls = (await readAudit(rig.state.audit)).filter(({ event }) => event === "call");
  expect(new Set(calls.map(({ decision }) => decision))).toEqual(new Set(["allow"]));
});

test("what lies outside, or is protected, is out of reach, and the result says why", async () => {
  const hides = /may have caused this: it hides/;
  const readOnly = /may have caused this: only the workspace/;
  const cases = [
    [`echo x > ${outside}/new`, /No such file/],
    ["echo x > ~/.bashrc", readOnly],
    ["echo x > /usr/new", readOnly],
    [`cat ${outside}/notes.txt`, /No such file/],
    ["cat ~/.ssh/id_ed25519", hides],
    ["cat ~/diary.txt", hides],
    [`cat ${host.home}/host/credentials.json`, /No such file/],
    ["cat .env", /it hides \.env/],
    ["ln .env copy || mv .env copy || rm .env", /busy/],
    ["mv api old-api", /busy/],
    ["echo x > .git/hooks/pre-commit", readOnly],
    ["git config core.hooksPath .", /git's settings are read-only/],
    ["mv .git old-git && cp -r old-git .git", readOnly],
    ["unshare --user true", /can gain no privileges/],
    [`kill -TERM ${serving.child.pid}`, /sees only its own processes/],
    [`curl -fsS http://localhost:${port}/unlisted`, /it has no network/],
    [`curl -fsS --noproxy '' http://localhost:${port}/unlisted`, /it refused to connect to localhost:\d+/],
  ];
  for (const [command, why] of cases) {
    const [{ exitCode, text }] = await Promise.all([
      run(command),
      /^curl/.test(command) && rig.answer(false),
    ]);
    expect.soft([command, exitCode > 0, text]).toEqual([command, true, expect.stringMatching(why)]);
  }
  expect([readdirSync(outside), requests, serving.child.exitCode]).toEqual([["notes.txt"], [], null]);
  for (const path of [
    join(host.env.HOME, ".bashrc"),
    inWorkspace(".git/hooks/pre-commit"),
    inWorkspace("copy"),
  ])
    expect(existsSync(path), path).toBe(false);
  expect((await run("cat absent.txt")).text).not.toContain("sandbox");
  // The folders that cannot be renamed are still on one disk with the rest.
  expect((await run(`touch api/a && node -e 'fs.renameSync("api/a", "a")'`)).exitCode).toBe(0);
});

test("leaving the sandbox asks the owner, and a command cannot answer for them", async () => {
  const leaving = call("Exec", { command: `cat ${outside}/notes.txt`, unsandboxed: true });
  const [{ id, grounds }] = await rig.waiting();
  expect(grounds).toMatchObject([{ effect: "unsandboxed", code: "unsandboxed" }]);
  const tried = await run(`TOOL_HOST_HOME=${host.home} tool-host approvals allow ${id}`);
  expect(tried).toMatchObject({ exitCode: 1, output: expect.stringMatching(/^tool-host: /) });
  expect(await rig.waiting()).toMatchObject([{ id }]);
  await host.ok("approvals", "allow", id);
  expect((await leaving).data).toMatchObject({ output: "outside\n" });
});

test("a listed name can be reached, plainly and through a tunnel, until it is taken off the list", async () => {
  await configure("sandbox.domains", `localhost:${port}`);
  const get = (flags, host = "localhost") => `curl -fsS ${flags} http://${host}:${port}/listed`;
  expect((await run(`${get("")} && ${get("--proxytunnel")}`)).output).toBe("served\nserved\n");
  void rig.answer(false);
  const streamed = await rig.agent.run([
    "exec",
    "box",
    "--",
    `${get("")} && ${get("--noproxy ''", "127.0.0.1")}`,
  ]);
  expect(streamed).toMatchObject({ status: 22, stdout: "served\n" });
  expect(streamed.stderr).toMatch(/refused to connect to 127\.0\.0\.1:\d+ .* add --unsandboxed/);
  await configure("sandbox.domains", "");
  void rig.answer(false);
  expect((await run(get("--proxytunnel --noproxy ''"))).text).toMatch(/403[^]*refused to connect/);
  expect(requests).toEqual(["/listed", "/listed", "/listed"]);
});

test("the commands of a lease reach each other's servers", async () => {
  const script = `http.createServer((_, reply) => reply.end("inside")).listen(${port}, () => console.log("up"))`;
  const server = await call("Exec", { command: `node -e '${script}'`, runInBackground: true });
  await readUntil(call, server, /up/);
  expect((await run(`curl -fsS http://127.0.0.1:${port}`)).output).toBe("inside");
  await call("WriteStdin", { sessionId: server.data.sessionId, kill: true });
});

test("the owner can add paths to read and to write, without their secrets", async () => {
  writeFiles(outside, { "server.key": "a key" });
  await configure("sandbox.read", outside);
  const tryAll = `cd ${outside}; cat notes.txt server.key; echo x > new`;
  expect((await run(tryAll)).output).toMatch(/^outside\n.*Permission denied\n.*Read-only file system\n$/);
  await configure("sandbox.write", outside);
  expect((await run(tryAll)).output).toMatch(/^outside\n.*Permission denied\n$/);
  expect(readFileSync(join(outside, "new"), "utf8")).toBe("x\n");
  for (const key of ["sandbox.read", "sandbox.write"]) await configure(key, "");
});

test("a new file that would run by itself is set aside, even from a folder that was closed", async () => {
  const { text } = await run(
    "echo {} > .mcp.json; echo A=1 > .envrc; mkdir -p a1/.vscode; touch a1/.vscode/tasks.json; chmod 500 a1/.vscode; chmod 100 a1;" +
      "git init -q plain; git init -q sly; git -C sly config core.fsmonitor ./run",
  );
  const aside = [
    ".mcp.json.set-aside",
    ".envrc.set-aside-secret",
    "a1/.vscode/tasks.json.set-aside",
    "sly/.git/config.set-aside",
  ];
  for (const name of aside) {
    const original = name.replace(/\.set-aside.*/, "");
    expect([name, original].map(inWorkspace).map(existsSync), name).toEqual([true, false]);
    expect(text).toContain(`[${original} is protected`);
  }
  expect(text).not.toContain("plain");
  expect((await run("cat .envrc.set-aside-secret")).exitCode).toBe(1);
  const recorded = async () => (await readAudit(rig.state.audit)).filter(({ event }) => event === "sandbox");
  await expect.poll(recorded).toMatchObject(aside.map(() => ({ code: "set-aside" })));
});

test("a secret stays hidden in a folder that was closed before the command", async () => {
  await run("chmod 100 api");
  expect((await run("chmod 700 api; cat api/.env")).text).not.toContain("further-down");
});

test("what a process in the background makes after its command is set aside too, and the owner's files are not", async () => {
  writeFiles(rig.dir, { ".vscode/tasks.json": "{}" });
  handOver();
  await run("mkfifo /tmp/go; (read < /tmp/go; mkdir .husky) >/dev/null 2>&1 &");
  await run("echo > /tmp/go");
  await expect.poll(() => existsSync(inWorkspace(".husky.set-aside"))).toBe(true);
  expect(readdirSync(inWorkspace(".vscode"))).toEqual(["tasks.json"]);
});

test("an approved write of a protected file leaves a command running, and that cannot change the file", async () => {
  const command = "echo up; read; echo x > .mcp.json; echo alive";
  const started = await call("Exec", { command, runInBackground: true, yieldTimeMs: 0 });
  await readUntil(call, started, /up/);
  const writing = call("WriteFile", { path: ".mcp.json", content: "{}" });
  await rig.answer(true);
  expect(codeOf(await writing)).toBe("ok");
  const ended = await call("WriteStdin", { sessionId: started.data.sessionId, input: "\n", ...TO_THE_END });
  expect(ended.text).toMatch(/Read-only file system\nalive/);
  await run("true");
  expect(readFileSync(inWorkspace(".mcp.json"), "utf8")).toBe("{}");
});

test("a shell is confined, asks nothing, and outlives Ctrl-C", async () => {
  const terminal = atTerminal(rig.agent, 'tool-host shell box; echo "status $?"');
  await terminal.after("$ ", "cat .env; echo s$((1+1)); sleep 600\r");
  await terminal.after("Permission denied");
  await terminal.after("s2", "\x03");
  await terminal.after("$ ", "exit 7\r");
  await terminal.after("status 7");

  const script = `process.on("SIGINT", () => console.log("caught")); setInterval(() => {}, 1e6); console.log("up")`;
  const started = await call("Exec", { command: `node -e '${script}'`, interactive: true, yieldTimeMs: 0 });
  const { sessionId } = started.data;
  await readUntil(call, started, /up/);
  await readUntil(call, await call("WriteStdin", { sessionId, input: "\x03", yieldTimeMs: 0 }), /caught/);
  expect((await call("WriteStdin", { sessionId, kill: true })).data.status).toBe("killed");
});

test("an approved plugin runs in the sandbox", async () => {
  await addPlugin(rig.inviter);
  const read = (path) => call("Act", { act: "read", path });
  const first = read("sum.js");
  await rig.answer(true);
  expect((await first).text).toBe(PROJECT["sum.js"]);
  expect((await read(".env")).error.message).toContain("EACCES");
  expect((await read(join(host.env.HOME, "diary.txt"))).error.message).toContain("ENOENT");
});

test("a job runs in the sandbox, and its ending says what that did", async () => {
  const detaching = call("Exec", { command: "touch .exrc; cat .env", detach: true, ...TO_THE_END });
  await rig.answer(true);
  expect((await detaching).text).toMatch(/Permission denied[^]*\.exrc\.set-aside[^]*it hides \.env/);
});

test("a change to sandbox mode ends a language server that runs outside", async () => {
  await setMode(rig.state, undefined, "full").then(handOver);
  await configure("lsp.js", '/bin/sh -c "echo $$ > server.pid; exec sleep 600"');
  const asking = call("LSP", { operation: "diagnostics", filePath: "sum.js" });
  const pid = () => Number(readFileSync(inWorkspace("server.pid"), "utf8"));
  await expect.poll(pid).toBeGreaterThan(0);
  const outsider = pid();
  await host.ok("policy", "mode", "sandbox");
  expect(existsSync(`/proc/${outsider}`)).toBe(false);
  await asking;
});

test("without a working sandbox a command asks, and status and Connect say why", async () => {
  const connect = () => call("RemoteToolHost.Connect", { hostId: "box" });
  expect((await connect()).text).toContain("Commands run unasked in a sandbox");
  await configure("sandbox.bubblewrap", "/bin/false");
  const why = /bubblewrap fails with "status 1"/;
  expect((await connect()).text).toMatch(why);
  expect(await host.ok("status")).toMatch(why);
  const asking = call("Exec", { command: "touch unasked" });
  expect((await rig.answer(false)).reasons[0]).toMatch(why);
  expect([codeOf(await asking), existsSync(inWorkspace("unasked"))]).toEqual(["ApprovalDeclined", false]);
  await configure("sandbox.bubblewrap", "");
});

test("the end of a lease ends its sandboxes, and removes their temporary folder", async () => {
  await run("mkdir -p /tmp/kept/in; chmod 500 /tmp/kept; setsid env -i sleep 6011 >/dev/null 2>&1 &");
  const sleepers = () => execFileSync("ps", ["-eo", "args"], { encoding: "utf8" }).match(/^sleep 6011$/gm);
  await expect.poll(sleepers).toHaveLength(1);
  await call("RemoteToolHost.Disconnect", {});
  expect([sleepers(), readdirSync(rig.state.leasesFolder)]).toEqual([null, []]);
});
