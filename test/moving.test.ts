import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { AgentProcess, loadAgentFiles, openPersonDesk, toDefinition } from "@tool-host/agent";
import { HostState, setRule, verifyAudit } from "@tool-host/host";
import { Credentials, resolveHome, SealedFile, writeSealed } from "@tool-host/platform";
import { expect, test } from "vitest";
import { exportMachine } from "../packages/cli/src/moving/export.ts";
import { importMachine } from "../packages/cli/src/moving/import.ts";
import { takeMoment } from "../packages/cli/src/moving/moment.ts";
import { Machine } from "./rig/machine.ts";
import { codeOf, pair } from "./rig/pair.ts";
import { probePlugin } from "./rig/plugins.ts";
import { afterTest, readTree, scratch, writeFiles } from "./rig/scratch.ts";

const passphrase = "several words are safer";
const SEALING = { TOOL_HOST_PASSPHRASE: passphrase };
const KILLER = `--import=${new URL("rig/kill-at.mjs", import.meta.url)}`;

const newMachine = () => new Machine(afterTest, SEALING);
const state = (value: object) => JSON.stringify({ version: 1, ...value });
const named = (name: string) => ({ "host/machine.json": state({ name, paused: false }) });

/** An export by the command's own code, with a key that is cheap to derive. */
async function exported(home: string, options = {}) {
  const file = join(scratch(), "machine.sealed");
  return exportMachine(home, file, { passphrase, cost: 4, ...options });
}

const imported = (home: string, file: string, pairs = [], options = {}) =>
  importMachine(home, file, { passphrase, pairs, ...options });

test("a running host is exported, and serves its agent from another home and workspace path", async () => {
  const files = { "a.txt": "old", "keys/k": "secret" };
  const old = await pair({ files, env: SEALING });
  await setRule(old.state, { kind: "path", match: join(old.dir, "keys"), decision: "deny" });
  await setRule(old.state, { kind: "path", match: join(old.host.env.HOME, "diary"), decision: "deny" });
  const before = await old.connect();
  expect(codeOf(await before.call("WriteFile", { path: "a.txt", content: "edited" }))).toBe("ok");

  const file = join(scratch(), "box.sealed");
  let isExporting = true;
  const exporting = old.host.json("export", file, "--snapshots").finally(() => (isExporting = false));
  for (let calls = 0; isExporting && calls < 100; calls++) await before.call("ReadFile", { path: "a.txt" });
  expect(await exporting).toMatchObject({ file, roles: ["host"] });
  expect(statSync(file).mode & 0o077).toBe(0);
  expect((await old.host.json("export", file)).error.code).toBe("FileExists");
  expect((await old.host.json("import", file)).error.message).toMatch(/in use.*the host/);
  expect((await old.agent.json("import", file)).error.message).toMatch(/in use.*hub stop/);
  await before.agent.close();
  await old.serving.stop();

  const [moved, dir] = [newMachine(), scratch({ ...files, "a.txt": "edited", "here.txt": "new" })];
  const { status, stdout } = await moved.run(["import", file, "--map", `${old.dir}=${dir}`, "--json"]);
  const outcome = JSON.parse(stdout);
  expect(outcome.doctor.findings.filter(({ level }) => level === "problem")).toEqual([]);
  expect(outcome).toMatchObject({
    workspaces: [{ id: "app", path: dir, exists: true }],
    doctor: { ok: true },
  });
  expect([status, outcome.next[0]]).toEqual([0, expect.stringMatching(/Stop the old copy/)]);
  const now = new HostState(moved.home);
  expect((await verifyAudit(now.audit)).ok).toBe(true);
  expect(readFileSync(now.audit.path, "utf8")).toMatch(/"WriteFile".*began an export.*imported the export/s);

  await moved.serve();
  const after = await old.connect();
  expect((await after.call("ReadFile", { path: "here.txt" })).data.content).toBe("new");
  for (const path of ["keys/k", join(moved.env.HOME, "diary")])
    expect(codeOf(await after.call("ReadFile", { path }))).toBe("PolicyDenied");
  await moved.ok("undo", "a.txt", "--yes");
  expect(readFileSync(join(dir, "a.txt"), "utf8")).toBe("old");
});

test("the audit log and its head agree, though the host writes on while they are copied", async () => {
  const [host, copy] = [new HostState(scratch()), scratch()];
  await host.audit.append({ event: "pause", change: "paused" });
  const { pinned } = await takeMoment(host);
  await host.audit.append({ event: "pause", change: "resumed" });
  for (const { name, content, close } of pinned) {
    writeFiles(copy, { [name]: Buffer.concat([...content]) });
    close();
  }
  expect(await verifyAudit(new HostState(copy).audit)).toMatchObject({ ok: true, entries: 1 });
});

test("an agent moves with its hub, plugins, skills, servers and history, and its host is none the wiser", async () => {
  const old = await pair({ files: { "a.txt": "hello" } });
  const { state: agent, plugins } = old.inviter;
  const { History, ServerList, Providers } = await loadAgentFiles();
  const [plugin, shelf] = [probePlugin(), scratch({ "far/SKILL.md": "far", private: "x" })];
  await plugins.added.add(plugin);
  await plugins.added.set("probe", "token", "t0ken", { secret: true });
  await agent.config.set("skillFolders", shelf);
  const server = { command: "absent-program", args: [`--root=${shelf}`], env: { DB: join(shelf, "db") } };
  await new ServerList(agent).add([toDefinition("notes", server, shelf)]);
  const saved = { model: "m", workspace: shelf, route: null, found: [], entries: [], holder: "a-1-b" };
  new History(agent).save({ id: "talk", saved });
  utimesSync(join(agent.folder, "history/talk.json"), 1000, 1000);
  const provider = { name: "mine", kind: "openai-chat", baseUrl: "http://127.0.0.1:1/v1", keyEnv: "MY_KEY" };
  writeFiles(agent.folder, {
    "providers.json": state({ providers: [provider] }),
    "of-a-later-release.json": state({}),
    "skills/near/yarn.lock": "lock",
  });
  symlinkSync(join(shelf, "private"), join(agent.folder, "skills/near/out"));
  symlinkSync(join(shelf, "far"), join(agent.folder, "skills/linked"));

  const { file, leftOut } = await exported(old.agent.home);
  expect(leftOut.join("\n")).toMatch(/Set .*MY_KEY.*near.out/s);
  await old.hub.stop();
  const moved = newMachine();
  const there = join(moved.root, "there");
  const pairs = [plugin, shelf].map((from, at) => ({ from, to: join(there, String(at)) }));
  const { remarks } = await imported(moved.home, file, pairs);
  expect(remarks.join("\n")).toMatch(/plugin .* is not here.*skills .* is not here.*Install absent-program/s);

  const now = new AgentProcess({ home: moved.home, workspace: scratch(), onNotice: () => {} });
  afterTest(() => now.close());
  const tree = readTree(now.state.folder);
  expect(tree).toMatchObject({ "skills/near/yarn.lock": "lock", "skills/linked/SKILL.md": "far" });
  expect([tree["of-a-later-release.json"], tree["skills/near/out"]]).toEqual([state({}), undefined]);
  expect(readTree(now.state.config.get("skillFolders")[0])).toEqual({ "far/SKILL.md": "far" });
  const added = now.plugins.added.get("probe");
  expect(readTree(added.path)).toEqual(readTree(plugin));
  expect(await now.plugins.added.settingsOf(added)).toEqual({ token: "t0ken" });
  const servers = new ServerList(now.state);
  expect(await servers.definitionOf(servers.all()[0])).toMatchObject({
    endpoint: { args: [`--root=${pairs[1].to}`], cwd: pairs[1].to },
    values: { DB: join(pairs[1].to, "db") },
  });
  const history = new History(now.state);
  expect(history.read("talk")).toEqual({ ...saved, workspace: pairs[1].to, holder: undefined });
  expect(history.list()[0].updatedAt).toBe(new Date(1_000_000).toISOString());
  expect(new Providers(now.state.folder).get("mine")).toMatchObject(provider);

  // The plugin's own folder is used where it has come along unchanged.
  const other = join(scratch(), "state");
  await imported(other, file);
  expect(readTree(other)["agent/plugins.json"]).toContain(JSON.stringify(plugin));
  expect(existsSync(join(other, "agent/plugins"))).toBe(false);

  const desk = await openPersonDesk(now.state);
  await expect(imported(moved.home, file)).rejects.toThrow(`an agent (end process ${process.pid})`);
  await desk.close();

  await moved.startHub([]);
  await old.serving.says(/Online for/, 2);
  const read = await moved.json("call", "ReadFile", '{"path": "a.txt"}', "--on", "box");
  expect(read.data.content).toBe("hello");
  const counted = await moved.json("call", "Count", "{}", "--workspace", scratch());
  expect(counted).toMatchObject({ ok: true, text: "1" });
});

test("a wrong passphrase, a damaged export or a dry run changes nothing", async () => {
  const { file } = await exported(scratch({ ...named("new"), "agent/skills/a/big": "x".repeat(600_000) }));
  const [bytes, machine, absent] = [readFileSync(file), newMachine(), join(scratch(), "state")];
  writeFiles(machine.home, named("mine"));
  const wrong = await machine.run(["import", file], { env: { TOOL_HOST_PASSPHRASE: "another" } });
  expect(wrong).toMatchObject({ status: 1, stderr: expect.stringMatching(/passphrase does not open/) });
  expect(await machine.ok("import", file, "--dry-run", "--map", "/typo=/x")).toMatch(
    /Would import the agent and host.*--map \/typo changed nothing/s,
  );

  const copy = join(scratch(), "copy");
  const refuses = async (message: RegExp) => {
    for (const home of [machine.home, absent]) await expect(imported(home, copy)).rejects.toThrow(message);
  };
  const flipped = (at: number) => Buffer.from(bytes).fill(bytes.at(at) ^ 1, at, at + 1);
  for (const damaged of [
    flipped(40),
    flipped(300_000),
    bytes.subarray(0, -1),
    Buffer.concat([bytes, bytes]),
  ]) {
    writeFileSync(copy, damaged);
    await refuses(/damaged/);
  }
  // Sealed well, and wrong inside. Each replacement is as long as what it replaces.
  const sealed = await SealedFile.open(file, { kind: "machine", passphrase });
  const records = [];
  for await (const record of sealed.records()) records.push(record.toString());
  await sealed.close();
  for (const [from, to, message] of [
    ['"version":1,"name"', '"version":2,"name"', /In the export, host.machine.json was written by a newer/],
    ['"paused":false', '"paused":12345', /In the export, host.machine.json is damaged/],
  ]) {
    const changed = records.map((record) => Buffer.from(record.replace(from, to)));
    await writeSealed(copy, changed, { kind: "machine", passphrase, cost: 4, overwrite: true });
    await refuses(message);
  }
  expect([readdirSync(machine.home), readTree(machine.home)]).toEqual([["host"], named("mine")]);
  expect(existsSync(absent)).toBe(false);
});

test("what an import replaces is kept with its keys, and importing that folder goes back", async () => {
  const machine = newMachine();
  writeFiles(machine.home, { ...named("mine"), "config.json": state({ model: "a/b" }) });
  await new Credentials(join(machine.home, "agent")).add("identity-of-mine", "key");
  const before = readTree(machine.home);
  const { replaced } = await imported(machine.home, (await exported(scratch(named("new")))).file);
  expect([readTree(replaced), readdirSync(machine.home)]).toEqual([before, ["host", "replaced"]]);
  const back = await machine.json("import", replaced);
  expect(readTree(machine.home)).toMatchObject(before);
  expect(readTree(back.replaced)).toMatchObject(named("new"));
});

test("an import that is killed leaves the old state or the new, and loses neither", async () => {
  const both = (name: string) => ({ ...named(name), "config.json": state({ model: name }) });
  const [{ file }, template] = [await exported(scratch(both("new"))), scratch(both("old"))];
  const seen = new Set();
  // With KILL_EVERYWHERE set, no change is skipped.
  for (let [at, isKilled] = [1, true]; isKilled; at += process.env.KILL_EVERYWHERE ? 1 : 3) {
    const machine = newMachine();
    mkdirSync(machine.home);
    cpSync(template, machine.home, { recursive: true });
    const env = { NODE_OPTIONS: KILLER, KILL_AT: String(at) };
    isKilled = (await machine.run(["import", file], { env })).status === "SIGKILL";
    const host = new HostState(resolveHome(machine.home));
    const { name } = host.machine.read();
    expect(host.config.get("model")).toBe(name);
    const kept = join(machine.home, "replaced");
    if (name === "new") expect(readTree(join(kept, readdirSync(kept)[0]))).toEqual(both("old"));
    else await imported(machine.home, file);
    expect(readdirSync(machine.home)).toEqual(expect.not.arrayContaining(["import.part", "import.swap"]));
    if (isKilled) seen.add(name);
  }
  expect([...seen]).toEqual(["old", "new"]);
});
