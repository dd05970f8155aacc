import { copyFileSync, linkSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { expect, test, vi } from "vitest";
import { createProgram } from "../../packages/cli/src/program.ts";
import { Seal } from "../../packages/platform/src/sealed-file.ts";
import { farMachine } from "../rig/far-machine.ts";
import { listenOnLoopback } from "../rig/faulty-proxy.ts";
import { CLI, Machine } from "../rig/machine.ts";
import { SHIFTING } from "../rig/mcp-servers.ts";
import { modelServer } from "../rig/model-server.ts";
import { pair } from "../rig/pair.ts";
import { probePlugin } from "../rig/plugins.ts";
import { afterTest, scratch, writeFiles } from "../rig/scratch.ts";
import { runInProcess } from "./in-process.ts";
import { commandsOf, fieldsShownIn, pages, pin, pinPorts, sectionOf, withLinked } from "./pin.ts";
import { shapeFaults } from "./shapes.ts";

/** What these hold is the caller's own, or is pinned elsewhere. */
const OPAQUE = /\.(inputSchema|arguments|input|env)$/;

function shapeOf(at: string, value: unknown): string[] {
  if (Array.isArray(value)) return [`${at} array`, ...value.flatMap((item) => shapeOf(`${at}[]`, item))];
  if (value === null || typeof value !== "object" || OPAQUE.test(at))
    return [`${at} ${value === null ? "null" : typeof value}`];
  return Object.entries(value).flatMap(([key, field]) => shapeOf(`${at}.${key}`, field));
}

const commands = commandsOf(createProgram());
const [facts, shown] = [[], new Set()];

function note(args: string[], printed: string) {
  const { name } = commands.findLast((each) => `${args.join(" ")} `.startsWith(`${each.name} `));
  const document = JSON.parse(printed);
  expect(args.includes("NoSuchTool") ? undefined : document.error).toBeUndefined();
  shown.add(name);
  facts.push(...shapeOf(`${name === "call" ? `call ${args[1]}` : name} `, document));
  return document;
}

const withJson = (args: string[]) =>
  args.toSpliced(args.includes("--") ? args.indexOf("--") : Infinity, 0, "--json");
const wordsOf = (line: string, more: unknown[]) => [
  ...line.split(" "),
  ...more.map((each) => (typeof each === "string" ? each : JSON.stringify(each))),
];

const on =
  (machine: Machine) =>
  async (line: string, ...more: unknown[]) => {
    const args = wordsOf(line, more);
    return note(args, (await runInProcess(machine, withJson(args))).stdout);
  };

/** For a command that ends its process itself, or that must be the built program. */
async function ran(machine: Machine, line: string, ...more: unknown[]) {
  const args = wordsOf(line, more);
  return note(args, (await machine.run(withJson(args))).stdout);
}

/** For a command that keeps running. It is stopped after its first document. */
async function started(machine: Machine, line: string, ...more: unknown[]) {
  const args = wordsOf(line, more);
  const running = machine.start(withJson(args));
  await running.says(/(^|\n)(\{".*)?\}\n/);
  await running.stop();
  note(args, running.stdout.split(/(?<=^\}|^\{".*\})\n/m)[0]);
}

async function useTools(box, agent, local) {
  const call = (tool, input = {}) => agent(`call ${tool}`, input, "--on", "box", "--workspace", local);
  await call("WriteFile", { path: "new.txt", content: "one\n" });
  await call("EditFile", { path: "a.txt", oldText: "a", newText: "b" });
  await call("ReadFile", { path: "a.txt" });
  await call("GrepFiles", { pattern: "one" });
  await call("FindFiles", { pattern: "*.txt" });
  await call("MoveFiles", { moves: [{ from: "new.txt", to: "moved.txt" }] });
  await call("DeleteFiles", { paths: ["old.txt"] });
  await call("Exec", { command: "echo hi" });
  await call("RemoteToolHost.Connect", { hostId: "box" });
  await call("NoSuchTool");
  await agent("push", join(local, "up.txt"), "box:up.txt");
  await agent("pull box:up.txt", join(local, "down.txt"));
  const [here, there] = [scratch({ both: "1", "keys/x": "" }), scratch({ both: "2", ".mcp.json": "" })];
  await ran(box.agent, "sync", here, `box:${there}`, "--dry-run");
  await agent("tag box gpu");
  await ran(box.agent, "push", join(local, "up.txt"), "@gpu:up.txt");
  await ran(box.agent, "exec @gpu -- echo hi");
  // A file with early times may have come from elsewhere, so undo says that it keeps it.
  await ran(box.agent, "exec box -- touch -d 2001-01-01 early.txt");
  const { jobId } = await ran(box.agent, "exec box --detach -- sleep 60");
  await agent("jobs kill box", jobId);
  await agent("jobs logs box", jobId);
  await agent("jobs list");
}

async function manageAgent(agent, local) {
  await agent("invite --host 127.0.0.1");
  await agent("invite --host 127.0.0.1 --count 2 --name lab");
  await agent("test box");
  await agent("list");
  await agent("tools");
  await agent("skill list --workspace", local);
  await agent("mcp config codex --on box");
  await agent("mcp-server add notes --env A=b -- notes-server");
  await agent("mcp-server list");
  await agent("mcp-server remove notes");
  await agent("api key create ci --expires 1d");
  await agent("api key list");
  await agent("api key revoke ci");
  await agent("config set modelRetries 0");
  await agent("config get modelRetries");
  await agent("config list");
  await agent("config unset modelRetries");
  const model = await modelServer("openai-chat", [
    { text: "Hello" },
    { calls: [["LookUp", { word: "apple" }]] },
    ({ results }) => ({ text: results[0] }),
    { calls: [["ReadFile", { path: "up.txt" }]] },
    { text: "Done" },
  ]);
  await agent(`provider add own --kind openai-chat --context-tokens 99000 --base-url ${model.origin}/v1`);
  await agent("provider list");
  await agent("provider check own/scripted");
  const { id } = await agent("run Go --model own/scripted --workspace", local);
  await agent("history list");
  await agent("history remove", id);
  await agent("provider remove own");
}

async function manageHost(host, dir, home) {
  const file = join(scratch(), "snapshots");
  // What is printed does not depend on how dear the key is. samples.test.ts opens files at the real cost.
  const create = Seal.create.bind(Seal);
  const cheaply = vi
    .spyOn(Seal, "create")
    .mockImplementation((kind, passphrase) => create(kind, passphrase, 4));
  afterTest(() => cheaply.mockRestore());
  await host("setup --name box");
  await host("desktop on");
  await host("desktop off");
  const [{ pairingId }] = JSON.parse(readFileSync(join(home, "host/pairings.json"), "utf8")).pairings;
  writeFiles(home, { [`host/desktop/${pairingId}/home/a`]: "" });
  await host("desktop reset");
  await host("desktop restore");
  await host("desktop restore");
  await host("desktop status");
  await host("browser check");
  await host("browser watch https://example.org/a");
  const [profile] = readdirSync(join(home, "host/browser")).map((name) =>
    join(home, "host/browser", name, "profile.json"),
  );
  const cookies = [{ name: "a", value: "b", domain: "example.org", path: "/", expires: -1 }];
  const sites = [{ site: "example.org", signedInAt: new Date().toISOString() }];
  writeFileSync(profile, JSON.stringify({ ...JSON.parse(readFileSync(profile, "utf8")), cookies, sites }));
  await host("browser reset");
  await host("browser restore");
  await host("browser logins");
  await host("browser sign-out example.org");
  await host("browser unwatch https://example.org/a");
  await host("policy set Exec allow --for 1h");
  await host("policy path docs/** deny --write");
  await host("policy block --write", scratch());
  await host("policy command git allow");
  await host("policy site example.org allow --use sandbox");
  const tools = scratch({ "tools.json": '[{"name": "find"}]' });
  await host("mcp-server add notes --share --", ...SHIFTING, join(tools, "tools.json"));
  writeFiles(tools, { "tools.json": '[{"name": "find"}, {"name": "keep"}]' });
  await host("mcp-server list --check");
  await host("mcp-server show notes");
  await host("mcp-server accept notes", (await host("mcp-server accept notes")).fingerprint);
  await host("policy mcp notes/find allow");
  await host("mcp-server remove notes");
  await host("policy list");
  await host("policy check Exec", { command: "ls" });
  await host("policy unset Exec");
  await host("policy approver owner");
  const { id } = await host("snapshot create");
  await host("snapshot list");
  await host("snapshot show", id);
  await host("snapshot diff --patch");
  await host("undo --yes");
  await host("snapshot restore --yes", id);
  await host("snapshot export", file);
  await host("snapshot delete --yes", id);
  await host("snapshot import", file);
  await host("snapshot collect");
  await host("workspace add", scratch(), "--id", "more");
  await host("workspace list");
  await host("workspace remove more");
  await host("pause");
  await host("resume");
  await host("audit --since 1h");
  await host("audit verify");
  await host("export", `${file}-all`);
  await host("import --dry-run", `${file}-all`, "--map", `${dir}=${scratch()}`);
}

async function approve(box, agent, host) {
  await host("policy mode workspace");
  await agent("plugin add", probePlugin());
  await agent("plugin set probe greeting hello");
  await agent("plugin list");
  const talk = box.inviter.conversation({ route: "box" });
  const counted = talk.call("Count", {});
  await box.answer(true);
  await counted;
  for (const answer of ["allow", "deny"]) {
    const called = talk.call("Exec", { command: "true" });
    const [{ id }] = await box.waiting();
    if (answer === "allow") {
      await started(box.host, "approvals watch");
      await host("approvals list");
      await host("status");
    }
    await host(`approvals ${answer}`, id);
    await called;
  }
  await host("approvals plugins");
  await host("approvals withdraw probe");
  await agent("plugin remove probe");
  await host("disconnect");
}

async function shareHub(box, hub) {
  const [agent, host] = [on(new Machine()), on(new Machine())];
  await agent("hub use", (await hub("hub enroll --name guest")).url);
  await host("join", (await agent("invite --name other")).url, "--workspace", scratch());
  await agent("list");
  await agent("hub use");
  await host(`hub address http://127.0.0.1:${box.hub.port}`);
  await agent("revoke other");
  await hub("hub agents");
  await hub("hub remove guest");
  await agent(`hub leave http://127.0.0.1:${box.hub.port}`);
}

/** Its findings differ from machine to machine, but one about a damaged file has every field. */
async function diagnose() {
  const machine = new Machine();
  writeFiles(machine.home, { "config.json": "{", "agent/machines.json": "{" });
  await ran(machine, "doctor");
}

/** A download is a folder with Node, the program and a mark. */
async function installDownload() {
  const owner = new Machine(undefined, { PATH: scratch() });
  const download = scratch({ "download.json": "{}", "package.json": '{"type": "module"}' });
  try {
    linkSync(process.execPath, join(download, "node"));
  } catch {
    copyFileSync(process.execPath, join(download, "node"));
  }
  symlinkSync(dirname(CLI), join(download, "dist"));
  owner.account = { node: join(download, "node"), cli: CLI };
  const { folder } = await ran(owner, "install --no-start");
  await on(owner)("autostart status");
  await on(owner)("autostart install --hub");
  await on(owner)("autostart remove --hub");
  await started(owner, "tray --no-open");
  // What is printed does not depend on the server, so this test runs without ntfy. phone.test.ts has the real one.
  const server = createServer((_, response) => response.end('{"healthy":true,"id":"a","event":"message"}'));
  const url = `http://127.0.0.1:${await listenOnLoopback(server)}`;
  await ran(owner, "notify add", url);
  await on(owner)("notify test");
  await on(owner)("notify list");
  await on(owner)("notify remove");
  await ran(owner, "notify add", url);
  owner.account.node = join(folder, "current/node");
  await ran(owner, "uninstall --keep-pairings");
  // It had no pairing to keep, so its phone has gone.
  expect(await on(owner)("notify list")).toEqual({ phones: [] });
}

/** The pages that show what a command prints, beside its own section and those that it links to. */
const SHOWN_IN = {
  call: ["tools"],
  push: ["tools"],
  pull: ["tools"],
  exec: ["tools"],
  audit: ["file-formats"],
};

/** A fact's command, such as `call ReadFile`, and its path, such as `.data.kind`. */
const partsOf = (fact: string) => /^(.*?) ([.[]\S*)? ?\w+$/.exec(fact).slice(1, 3);

function isShown(fact: string): boolean {
  const [command, path = ""] = partsOf(fact);
  const [first] = command.split(" ");
  const section = withLinked("commands", first === "call" ? first : command);
  return fieldsShownIn(section + pages(...(SHOWN_IN[first] ?? [])))(path);
}

async function addMachine() {
  const [agent, far] = [new Machine(), farMachine()];
  await ran(agent, "add --name far --workspace project --no-hub --via", far.via);
  await ran(agent, "upgrade far");
  note(["stop"], JSON.stringify(await far.owner("stop")));
}

/** Where the shapes in the reference differ from what the commands and tools have printed. */
function referenceFaults(): string[] {
  const printed = facts.map(partsOf);
  return [...new Set(printed.map(([command]) => command))].flatMap((command) => {
    const paths = printed.flatMap(([each, path]) => (each === command && path ? path : []));
    const [, tool] = /^call (.*)/.exec(command) ?? [];
    const section = tool ? sectionOf("tools", tool) : sectionOf("commands", command);
    const [line = ""] = /^(JSON|Result): .*/m.exec(section) ?? [];
    const own = tool ? paths.flatMap((path) => /^\.data(\..*)/.exec(path)?.[1] ?? []) : paths;
    return shapeFaults(line, own).map((fault) => `${command}: ${fault}`);
  });
}

test("ports: what forward prints with --json", async () => {
  const box = await pair({ mode: "full" });
  await started(box.agent, `forward box 0:${box.hub.port}`);
  pinPorts("json", facts);
});

test("what each command prints with --json", { timeout: 150_000 }, async () => {
  const env = { TOOL_HOST_PASSPHRASE: "a throwaway passphrase" };
  const box = await pair({ mode: "full", files: { "a.txt": "a\n", "old.txt": "old\n" }, env });
  const [agent, host] = [on(box.agent), on(box.host)];
  const local = scratch({ "up.txt": "up\n" });
  writeFiles(box.agent.home, { "agent/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies\n---\n" });

  await useTools(box, agent, local);
  await manageAgent(agent, local);
  await manageHost(host, box.dir, box.host.home);
  await approve(box, agent, host);
  await Promise.all([diagnose(), installDownload(), addMachine()]);
  await shareHub(box, agent);
  await agent("revoke box");
  await agent("resident list");
  await agent("resident stop");
  await agent("hub stop");

  const printing = commands.filter(({ command }) => command.options.some(({ long }) => long === "--json"));
  const unseen = printing.map(({ name }) => name).filter((name) => !shown.has(name) && name !== "forward");
  expect.soft(unseen, "These take --json. Run each in this test, to pin what it prints").toEqual([]);
  expect.soft(referenceFaults(), "Correct the shape in reference.md, and run `npm run docs`").toEqual([]);
  pin("json", facts, isShown);
});
