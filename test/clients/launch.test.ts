import { chmodSync, existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { pair, sharedByFile } from "../rig/pair.ts";
import { scratch } from "../rig/scratch.ts";
import { atTerminal } from "../rig/terminal.ts";

// What launch does around any client. real-clients.test.ts has what it does to each.

const { defer, cleanUp } = sharedByFile();
let paired;
beforeAll(async () => {
  paired = await pair({ files: { "AGENTS.md": "Use tabs." }, defer });
});
afterAll(cleanUp);

const OURS = "mcp__tool-host__ReadFile";

/** A `claude` that names `tools` in a trial, and otherwise runs the lines of `session`. It lies as npm would put it. */
function claude(session: string, tools = [OURS]) {
  const bin = join(
    scratch({
      "node_modules/claude": `#!/bin/bash
        if [ "\${!#}" = --print ]; then echo '${JSON.stringify({ subtype: "init", tools })}'; exit; fi
        touch "$0.started"
        ${session}`,
    }),
    "node_modules",
  );
  const path = join(bin, "claude");
  chmodSync(path, 0o755);
  const env = { PATH: `${bin}:${process.env.PATH}` };
  const words = (args, on = "box") => ["launch", "claude-code", "--on", on, "--", ...args];
  return {
    path,
    env,
    start: (...args) => paired.agent.start(words(args), { env }),
    run: (args = [], on = "box") => paired.agent.run(words(args, on), { env }),
    started: () => existsSync(`${path}.started`),
  };
}

const sessionFolders = () => readdirSync(join(paired.agent.home, "agent/launch/claude"));

test("passes arguments on, with paths from the person's folder, and has the client's status", async () => {
  const { status, stdout } = await claude('printf "%s\\n" "$@"; cat .launch/prompt.md; exit 7').run([
    ...["-p", "- a list", "--model=opus", "--debug-file", "debug.log", "--append-system-prompt", "Be brief."],
  ]);
  expect(status).toBe(7);
  expect(stdout).toContain(`\n-p\n- a list\n--model\nopus\n--debug-file\n${paired.agent.root}/debug.log\n`);
  expect(stdout).toMatch(/box\/app.*Use tabs\..*Be brief\./s);
  expect(sessionFolders()).toEqual([]);
  expect((await paired.host.json("status")).leases).toEqual([]);
});

test.for([
  { tools: [OURS, "Teleport"], says: "may work on this machine: Teleport" },
  { tools: [], says: "would not get tool-host's tools" },
])("starts no client that offers $tools", async ({ tools, says }) => {
  const client = claude("", tools);
  expect(await client.run()).toMatchObject({ status: 1, stderr: expect.stringContaining(says) });
  expect(client.started()).toBe(false);
});

test("repeats a client's complaint about a flag", async () => {
  const client = claude("");
  writeFileSync(client.path, `#!/bin/sh\necho "error: unknown option '--tools'" >&2; exit 1`);
  expect((await client.run()).stderr).toMatch(
    /was not started.*unknown option '--tools'.*its flags have changed/,
  );
});

test.for([
  ["claude-code", "--tools=default"],
  ["claude-code", "--model", "--tools=default"],
  ["claude-code", "--mcp-config", "other.json"],
  ["claude-code", "attach"],
  ["codex", "exec", "--enable", "shell_tool"],
  ["codex", "-cfeatures.shell_tool=true"],
  ["codex", "-c", "features.shell_tool=true"],
  ["codex", "--config=model_catalog_json=mine.json"],
  ["codex", "-C", "."],
  ["gemini", "--policy", "mine.toml"],
  ["opencode", "."],
  ["opencode", "run", "--attach", "http://127.0.0.1:1"],
])("refuses to give %s the arguments %s %s", async ([client, ...args]) => {
  const bin = scratch(
    Object.fromEntries(["claude", "codex", "gemini", "opencode"].map((name) => [name, "#!/bin/sh\nexit 9"])),
  );
  for (const name of readdirSync(bin)) chmodSync(join(bin, name), 0o755);
  const refused = await paired.agent.run(["launch", client, "--on", "box", "--", ...args], {
    env: { PATH: bin },
  });
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringMatching(/does not pass|needs a value/) });
});

test("names a missing client, and how to install it", async () => {
  const { status, stderr } = await paired.agent.run(["launch", "gemini", "--on", "box"], {
    env: { PATH: scratch() },
  });
  expect([status, stderr]).toEqual([1, expect.stringContaining("npm install -g @google/gemini-cli")]);
});

test("starts nothing for a place that is local, unknown or offline", async () => {
  const client = claude("");
  for (const [place, code] of [
    ["local", "InvalidInput"],
    ["bax", "HostNotRegistered"],
    ["box/nowhere", "WorkspaceNotFound"],
  ])
    expect((await client.run([], place)).stderr).toContain(code);
  const { agent, serving } = await pair();
  await serving.stop();
  expect((await agent.run(["launch", "claude-code", "--on", "box"], { env: client.env })).stderr).toContain(
    "HostOffline",
  );
  expect(client.started()).toBe(false);
});

test("gives two sessions a folder each, passes signals on, and keeps a file that the client saved", async () => {
  const client = claude(
    'trap "echo mine > export.txt; exit 5" TERM; echo "in $PWD"; while sleep 0.1; do :; done',
  );
  const first = client.start();
  const [, one] = await first.says(/in (.*)\n/);
  const second = client.start();
  const [, other] = await second.says(/in (.*)\n/);
  expect(other).not.toBe(one);
  expect([await second.stop("SIGHUP"), await first.stop("SIGTERM")]).toEqual([129, 5]);
  expect(existsSync(other)).toBe(false);
  expect(readdirSync(one)).toEqual(["export.txt"]);
});

test("leaves Ctrl-C to the client, which gets it once", async () => {
  const { env } = claude('trap "echo caught" INT; echo ready; until read -r line; do :; done; exit 3');
  const terminal = atTerminal(
    paired.agent,
    `trap : INT; PATH=${env.PATH} tool-host launch claude-code --on box; echo "status $?"`,
  );
  await terminal.after("ready", "\x03");
  await terminal.after("caught", "\r");
  await terminal.after("status 3");
  expect(terminal.shown().split("caught")).toHaveLength(2);
});
