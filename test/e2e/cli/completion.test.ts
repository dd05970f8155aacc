import { execFile } from "node:child_process";
import { chmodSync, existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { spawn } from "@lydell/node-pty";
import { AgentState } from "@tool-host/agent";
import { HostState } from "@tool-host/host";
import { Identity } from "@tool-host/protocol";
import { afterAll, afterEach, beforeAll, beforeEach, expect, test, vi } from "vitest";
import { answerFor, scriptFor } from "../../../packages/cli/src/completion/shells.ts";
import { createProgram } from "../../../packages/cli/src/program.ts";
import { CLI, Machine } from "../../rig/machine.ts";
import { sharedByFile } from "../../rig/pair.ts";
import { mayUse, needs } from "../../rig/programs.ts";
import { afterTest, readTree, scratch, writeFiles } from "../../rig/scratch.ts";

/** Any shell that evaluates some part of this makes the file `ran`. It is a name that a host may give itself. */
const HOSTILE = "evil $(touch ran)';touch ran;’(touch ran) !! *中";

const { defer, cleanUp } = sharedByFile();
const program = createProgram();
let machine;
afterAll(cleanUp);

beforeAll(async () => {
  machine = new Machine(defer);
  const { id, keys } = new Identity(Identity.newSecret());
  const common = { pairingId: "0".repeat(64), pairedAt: "2031-05-04T15:30:00Z" };
  await new AgentState(machine.home, () => {}).machines.update(({ machines }) => {
    const add = (name, workspaces, tags?) => machines.push({ ...common, id, keys, name, workspaces, tags });
    add("box", ["app"], ["gpu"]);
    add("lab-01", ["data", "docs"], ["gpu", "lab"]);
    add(HOSTILE, ["app"]);
    add('quote"&touch ran', ["app"]);
    add("with`reboot`", ["app"]);
    add("two\nlines", ["app"]);
  });
  await new HostState(machine.home).pairings.update(({ pairings }) => {
    const [agent, hub] = [
      { id, name: "laptop", keys },
      { url: "http://127.0.0.1:1", id: "hub" },
    ];
    const workspaces = [{ id: "shared", path: machine.root }];
    pairings.push({ ...common, machineId: id, agent, hub, mode: "full", approver: "owner", workspaces });
  });
  // For anything but completion, the program on PATH shows the arguments that the shell has made of the line.
  writeFiles(machine.root, {
    "bin/tool-host": `#!/bin/sh
[ "$1" = completion ] && exec "${process.execPath}" "${CLI}" "$@"
printf got; printf '<%s>' "$@"; echo end`,
    "work/my notes.txt": "",
    "work/src.txt": "",
    "work/src-tree/a": "",
  });
  chmodSync(join(machine.root, "bin/tool-host"), 0o755);
  machine.env.PATH = join(machine.root, "bin") + delimiter + process.env.PATH;
});

beforeEach(() => void vi.stubEnv("TOOL_HOST_HOME", machine.home));
afterEach(() => void vi.unstubAllEnvs());

async function offered(line) {
  const [kind, ...lines] = (await answerFor("fish", program, `tool-host ${line}`, "")).trimEnd().split("\n");
  return ["files", "folders"].includes(kind) ? kind : lines.map((each) => each.split("\t")[0]);
}

test.for([
  ["pol", ["policy"]],
  ["help pol", ["policy"]],
  ["api key re", ["revoke"]],
  ["mcp --on box con", ["config"]],
  ["hub --back", []],
  ["policy mode ", ["read-only", "workspace", "sandbox", "full"]],
  ["policy set --for 1h Exec n", ["needs-approval"]],
  ["join --mode=s", ["--mode=sandbox"]],
  ["join --workspace ", "folders"],
  ["push --exclude x ", "files"],
  ["undo a b ", "files"],
  ["test l", ["lab-01"]],
  ["test t", []],
  ["test box ", []],
  ["shell l", ["lab-01/data", "lab-01/docs"]],
  ["shell @", []],
  ["call --on 'box/", ["box/app"]],
  ["exec @", ["@gpu", "@lab"]],
  ["exec @gpu,box,@", ["@gpu,box,@lab"]],
  ["exec box -- --", []],
  ["pull b", ["box:"]],
  ["pull box:a ", "files"],
  ["tag box,l", ["box,lab-01"]],
  ["tag box gpu l", ["lab"]],
  ["jobs list @g", ["@gpu"]],
  ["revoke la", ["lab-01", "laptop"]],
  ["call RemoteToolHost.Con", ["RemoteToolHost.Connect"]],
  ["policy set RemoteToolHost.Con", []],
  ["policy set group:ex", ["group:exec"]],
  ["policy unset pa", ["path"]],
  ["policy mode --pairing ", ["laptop"]],
  ["hub remove ", []],
  ["policy check --workspace ", ["shared"]],
  ["snapshot list --workspace ", ["shared"]],
  ["undo --workspace ", ["shared"]],
  ["workspace remove ", ["shared"]],
  ["config set heart", ["heartbeatSeconds"]],
  ["plugin set csv heart", []],
  ["nonsense ", []],
])("after %j come %j", async ([line, expected]) => {
  expect(await offered(line)).toEqual(expected);
});

test("every command and flag that help shows is offered", async () => {
  async function walk(command, line) {
    const flags = command.options.filter(({ hidden }) => !hidden).map(({ long }) => long);
    expect(await offered(`${line}--`)).toEqual([...flags, "--help"]);
    for (const below of command.commands) {
      expect(await offered(line + below.name())).toContain(below.name());
      await walk(below, `${line}${below.name()} `);
    }
  }
  await walk(program, "");
});

test("it creates nothing, and keeps quiet about damaged state", async () => {
  const lines = ["exec ", "call ", "revoke ", "config get ", "hub remove ", "undo --workspace "];
  const files = { "config.json": "{", "agent/machines.json": "{", "host/pairings.json": "{" };
  const [empty, damaged] = [scratch(), scratch(files)];
  for (const home of [join(empty, "state"), damaged]) {
    vi.stubEnv("TOOL_HOST_HOME", home);
    for (const line of lines) await offered(line);
    expect(await offered("exec ")).toEqual([]);
  }
  expect([readdirSync(empty), readTree(damaged)]).toEqual([[], files]);
});

test("a name is left out where no escape is safe", async () => {
  const after = (typed, word) => answerFor("bash", program, `tool-host test ${typed}`, word);
  for (const shell of ["bash", "zsh"])
    expect(await answerFor(shell, program, "tool-host test w", "w")).toBe("words\n");
  expect(await offered("test w")).toEqual(["with`reboot`"]);
  expect(await after("'ev", "ev")).toBe("words\n");
  expect(await after('"ev', "ev")).toBe("words\n");
  expect(await after("'qu", "qu")).toBe('words\nquote"&touch ran\n');
});

const SHELLS = {
  bash: { find: needs, flags: ["--norc"], load: 'eval "$(tool-host completion bash)"' },
  zsh: {
    find: needs,
    flags: ["-f"],
    load: "autoload compinit; compinit -u -D; source <(tool-host completion zsh)",
  },
  fish: {
    find: mayUse,
    flags: ["--no-config", "--private"],
    load: "set fish_autosuggestion_enabled 0; tool-host completion fish | source",
  },
};

test("the help gives the line that sets each shell up", () => {
  let help = "";
  const completion = createProgram().commands.find((command) => command.name() === "completion");
  completion.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  // The last step of each is what the next test loads.
  for (const { load } of Object.values(SHELLS)) expect(help).toContain(load.split("; ").at(-1));
  expect(help).toContain("tool-host completion powershell | Out-String | Invoke-Expression");
});

const TYPED = [
  ["test ev\t", ["test", HOSTILE]],
  ["push my\tb\twww", ["push", "my notes.txt", "box:www"]],
  ["policy set group:ex\tdeny", ["policy", "set", "group:exec", "deny"]],
  ["exec box,@l\t--workspace=sr\t", ["exec", "box,@lab", expect.stringMatching(/^--workspace=src-tree\/?$/)]],
];

test.for(Object.entries(SHELLS))("Tab completes in %s, and runs no name", async ([name, shell], context) => {
  const cwd = join(machine.root, "work");
  // An empty folder of this name keeps fish from reading every manual page in the background.
  writeFiles(machine.env.HOME, { ".local/share/fish/generated_completions/.keep": "" });
  const pty = spawn(shell.find(context, name), shell.flags, {
    name: "xterm",
    cols: 200,
    cwd,
    env: machine.env,
  });
  const exited = new Promise((resolve) => pty.onExit(resolve));
  afterTest(() => (pty.kill("SIGKILL"), exited));
  let shown = "";
  pty.onData((text) => {
    shown += text;
    // fish 4 waits for a terminal to say what it is.
    if (/\[0?c/.test(text)) pty.write("\x1b[?62c");
  });
  const got = () => [...shown.matchAll(/got<(.*)>end/g)].map(([, words]) => words.split("><"));
  pty.write(`${shell.load}; tool-host loaded\r`);
  await expect.poll(got).toEqual([["loaded"]]);
  for (const [keys, words] of TYPED) {
    shown = "";
    pty.write(`tool-host ${keys}\r`);
    await expect.poll(got).toHaveLength(1);
    expect.soft(got()).toEqual([words]);
  }
  expect(existsSync(join(cwd, "ran"))).toBe(false);
});

test("PowerShell completes, and runs no name", async (context) => {
  const script = `${scriptFor("powershell")}
foreach ($line in 'test ev', "exec '@g", 'exec box --uns', 'test qu', 'pull box:a my') {
  $line = "tool-host $line"
  $found = TabExpansion2 $line $line.Length
  $word = $found.CompletionMatches | Select-Object -First 1 -ExpandProperty CompletionText
  Invoke-Expression ($line.Substring(0, $found.ReplacementIndex) + $word)
}`;
  const cwd = join(machine.root, "work");
  const env = { ...machine.env, POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off" };
  const file = join(scratch({ "try.ps1": script }), "try.ps1");
  const { stdout } = await promisify(execFile)(mayUse(context, "pwsh"), ["-NoProfile", file], { cwd, env });
  expect(stdout.trim().split("\n")).toEqual([
    `got<test><${HOSTILE}>end`,
    "got<exec><@gpu>end",
    "got<exec><box><--unsandboxed>end",
    "got<test>end",
    "got<pull><box:a><./my notes.txt>end",
  ]);
  expect(existsSync(join(cwd, "ran"))).toBe(false);
});
