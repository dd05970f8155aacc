import { spawnSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { AgentProcess, loadAgentFiles, openPersonQueue } from "@tool-host/agent";
import { Plugins } from "@tool-host/capabilities/plugins";
import { endJobs, HostState, setRule, verifyAudit } from "@tool-host/host";
import { Credentials, EnrolledAgents, resolveHome, SealedFile, writeSealed } from "@tool-host/platform";
import { Identity } from "@tool-host/protocol";
import { SnapshotDirectory } from "@tool-host/snapshots";
import { toDefinition } from "@tool-host/system";
import { expect, test, vi } from "vitest";
import { captureState } from "../../../packages/admin/src/backup/capture.ts";
import { exportMachine, requireExportable } from "../../../packages/admin/src/backup/export.ts";
import { importMachine } from "../../../packages/admin/src/backup/import.ts";
import { CLI, Machine } from "../../rig/machine.ts";
import { codeOf, pair } from "../../rig/pair.ts";
import { probePlugin } from "../../rig/plugins.ts";
import { lacks, needs } from "../../rig/programs.ts";
import { afterTest, readTree, scratch, writeFiles } from "../../rig/scratch.ts";
import { folderWithStore } from "../../rig/snapshots.ts";

const passphrase = "several words are safer";
const SEALING = { TOOL_HOST_PASSPHRASE: passphrase };
const KILLER = `--import=${new URL("../../rig/kill-at.mjs", import.meta.url)}`;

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
  const old = await pair({ files, env: SEALING, mode: "full" });
  await setRule(old.state, { kind: "path", match: join(old.dir, "keys"), decision: "deny" });
  await setRule(old.state, { kind: "path", match: join(old.host.env.HOME, "diary"), decision: "deny" });
  const before = await old.connect();
  expect(codeOf(await before.call("WriteFile", { path: "a.txt", content: "edited" }))).toBe("ok");

  afterTest(() => endJobs(old.state, () => true, "owner"));
  const detach = async (command: string, yieldTimeMs: number) =>
    (await before.call("Exec", { command, detach: true, yieldTimeMs })).data.jobId;
  await detach("echo done", 60_000);
  const jobId = await detach("sleep 600", 0);

  const file = join(scratch(), "box.sealed");
  let isExporting = true;
  const exporting = old.host.json("export", file, "--snapshots").finally(() => (isExporting = false));
  for (let calls = 0; isExporting && calls < 100; calls++) await before.call("ReadFile", { path: "a.txt" });
  expect(await exporting).toMatchObject({ file, roles: ["host"] });
  expect((await exporting).leftOut.join("\n")).toMatch(RegExp(`1 running job: ${jobId}.*1 ended job`, "s"));
  expect((await exporting).leftOut.at(-1)).toMatch(/still at work.*snapshot restore \w{8}$/);
  expect(statSync(file).mode & 0o077).toBe(0);
  expect((await old.host.json("export", file)).error.code).toBe("FileExists");
  expect((await old.host.json("import", file)).error.message).toMatch(/in use.*the host/);
  expect((await old.agent.json("import", file)).error.message).toMatch(/in use.*hub stop/);
  await before.agent.close();
  await old.serving.stop();
  expect((await old.host.json("import", file)).error.message).toContain(`jobs kill ${jobId}`);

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
  expect(readFileSync(now.audit.path, "utf8")).toMatch(/"WriteFile".*"export-began".*"imported"/s);

  await moved.serve();
  const after = await old.connect();
  expect((await after.call("ReadFile", { path: "here.txt" })).data.content).toBe("new");
  for (const path of ["keys/k", join(moved.env.HOME, "diary")])
    expect(codeOf(await after.call("ReadFile", { path }))).toBe("PolicyDenied");
  await moved.ok("undo", "a.txt", "--yes");
  expect(readFileSync(join(dir, "a.txt"), "utf8")).toBe("old");
});

test("a visit that was open at the export can be undone in a copy of the folder, however late that is made", async () => {
  const old = await pair({ files: { "a.txt": "old" } });
  const talk = await old.connect();
  const write = async (path) =>
    expect(codeOf(await talk.call("WriteFile", { path, content: "new" }))).toBe("ok");
  for (const path of ["a.txt", "junk"]) await write(path);
  const { file } = await exported(old.host.home, { snapshots: true });
  await write("afterwards");
  expect(new SnapshotDirectory(old.state.snapshotsFolder, old.dir).catalog.read().visits).toHaveLength(2);

  const [moved, dir] = [newMachine(), scratch({ "a.txt": "new", junk: "new" })];
  await moved.ok("import", file, "--map", `${old.dir}=${dir}`);
  await new SnapshotDirectory(new HostState(moved.home).snapshotsFolder, dir).catalog.update(({ visits }) => {
    for (const visit of visits) visit.lastActive = "2020-01-01T00:00:00.000Z";
  });
  await moved.ok("undo", "--yes");
  expect([readdirSync(dir), readFileSync(join(dir, "a.txt"), "utf8")]).toEqual([["a.txt"], "old"]);

  renameSync(dir, join(scratch(), "elsewhere"));
  expect((await moved.run(["workspace", "remove", "app"])).stderr).toContain(
    "If it has moved, share it there",
  );
});

test("both exports name an open visit whose folder is away, and leave it to be undone", async () => {
  const machine = newMachine();
  const { root, sh, begin, directory } = folderWithStore("echo old > a.txt", { home: machine.home });
  writeFiles(machine.home, named("old"));
  const [{ before, tracker }, away] = [await begin(), join(scratch(), "away")];
  await tracker.setAuthor("command");
  sh("echo new | tee a.txt junk");
  await tracker.setAuthor("owner");
  renameSync(root, away);
  const advice = `tool-host snapshot restore ${before}`;
  expect((await exported(machine.home, { snapshots: true })).leftOut.at(-1)).toContain(advice);
  const alone = await machine.run(["snapshot", "export", join(scratch(), "file"), "--workspace", root]);
  expect(alone).toMatchObject({ status: 0, stderr: expect.stringContaining(advice) });
  expect(directory.catalog.read().visits[0].end).toBeUndefined();

  renameSync(away, root);
  await machine.ok("undo", "--yes", "--workspace", root);
  expect(readTree(root)).toEqual({ "a.txt": "old\n" });
});

test("the audit log and its head agree, though the host writes on while they are copied", async () => {
  const [host, copy] = [new HostState(scratch()), scratch()];
  await host.audit.append({ event: "pause", change: "paused" });
  const { pinned } = await captureState(host);
  await host.audit.append({ event: "pause", change: "resumed" });
  for (const { name, content, close } of pinned) {
    writeFiles(copy, { [name]: Buffer.concat([...content]) });
    close();
  }
  expect(await verifyAudit(new HostState(copy).audit)).toMatchObject({ ok: true, entries: 1 });
});

test("a rotated audit log moves whole, and so do a hub's enrolments and an agent's hubs", async () => {
  const hubs = state({ current: "h", hubs: [{ id: "h", url: "http://127.0.0.1:1" }] });
  const home = scratch({ "config.json": state({ auditMaxBytes: 1024 ** 2 }), "agent/hubs.json": hubs });
  const [{ audit }, { keys }] = [new HostState(home), new Identity(Identity.newSecret())];
  await new EnrolledAgents(home).add(keys);
  const reads = Array(100).fill("x".repeat(500));
  for (let count = 0; count < 30; count++) await audit.append({ event: "call", reads });
  const [{ file }, moved] = [await exported(home), scratch()];
  const before = await verifyAudit(audit);
  expect(before.dropped).toBeGreaterThan(0);
  await imported(moved, file);
  expect(await verifyAudit(new HostState(moved).audit)).toEqual({ ...before, entries: before.entries + 1 });
  expect([new EnrolledAgents(moved).has(keys), readTree(moved)["agent/hubs.json"]]).toEqual([true, hubs]);

  writeFiles(home, { "hub/agents.json": state({ agents: [] }) });
  await expect(requireExportable(home, file, true)).rejects.toThrow(/agents.json is damaged/);
});

test("a link that loops is left out of an export", async () => {
  const home = scratch({ "agent/skills/a/SKILL.md": "a" });
  symlinkSync("loop", join(home, "agent/skills/a/loop"));
  expect(await exported(home)).toMatchObject({
    files: 1,
    leftOut: [expect.anything(), expect.stringMatching(/loop/)],
  });
});

test("a dry run unpacks nowhere but in the state folder, which no tool can read", async () => {
  const [{ file }, home] = [await exported(scratch(named("new"))), join(scratch(), "state")];
  const absent = join(scratch(), "absent");
  afterTest(() => vi.unstubAllEnvs());
  vi.stubEnv("TMPDIR", absent);
  expect(await imported(home, file, [], { dryRun: true })).toMatchObject({ roles: ["host"] });
  expect(existsSync(home)).toBe(false);
});

test("an agent moves with its hub, plugins, skills, servers and history, and its host is none the wiser", async () => {
  const old = await pair({ files: { "a.txt": "hello" } });
  const { state: agent, plugins } = old.inviter;
  const { History, ServerList, Providers } = await loadAgentFiles();
  const [plugin, directory] = [probePlugin(), scratch({ "far/SKILL.md": "far", private: "x" })];
  await plugins.added.add(plugin);
  await plugins.added.set("probe", "token", "t0ken", { secret: true });
  await agent.config.set("skillFolders", directory);
  const server = {
    command: "absent-program",
    args: [`--root=${directory}`],
    env: { DB: join(directory, "db") },
  };
  await new ServerList(agent).add([toDefinition("notes", server, directory)]);
  const saved = { model: "m", workspace: directory, route: null, found: [], entries: [], holder: "a-1-b" };
  new History(agent).save({ id: "talk", saved });
  utimesSync(join(agent.folder, "history/talk.json"), 1000, 1000);
  const provider = { name: "mine", kind: "openai-chat", baseUrl: "http://127.0.0.1:1/v1", keyEnv: "MY_KEY" };
  writeFiles(agent.folder, {
    "providers.json": state({ providers: [provider] }),
    "of-a-later-release.json": state({}),
    "skills/near/yarn.lock": "lock",
  });
  symlinkSync(join(directory, "private"), join(agent.folder, "skills/near/out"));
  symlinkSync(join(directory, "far"), join(agent.folder, "skills/linked"));

  const { file, leftOut } = await exported(old.agent.home);
  expect(leftOut.join("\n")).toMatch(/Set .*MY_KEY.*near.out/s);
  await old.hub.stop();
  const moved = newMachine();
  const there = join(moved.root, "there");
  const pairs = [plugin, directory].map((from, at) => ({ from, to: join(there, String(at)) }));
  const { remarks } = await imported(moved.home, file, pairs);
  expect(remarks.join("\n")).toMatch(/plugin .* is not here.*skills .* is not here.*Install absent-program/s);

  const now = new AgentProcess({ home: moved.home, workspace: scratch(), onNotice: () => {} });
  afterTest(() => now.close());
  const tree = readTree(now.state.folder);
  expect(tree).toMatchObject({ "skills/near/yarn.lock": "lock", "skills/linked/SKILL.md": "far" });
  expect([tree["of-a-later-release.json"], tree["skills/near/out"]]).toEqual([state({}), undefined]);
  expect(readTree(now.state.config.get("skillFolders")[0])).toEqual({ "far/SKILL.md": "far" });
  const added = now.use(Plugins).added.get("probe");
  expect(readTree(added.path)).toEqual(readTree(plugin));
  expect(await now.use(Plugins).added.settingsOf(added)).toEqual({ token: "t0ken" });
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

  const queue = await openPersonQueue(now.state);
  await expect(imported(moved.home, file)).rejects.toThrow(`an agent (end process ${process.pid})`);
  await queue.close();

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

/** A state folder as an import left it, which was killed when the old host had made way. */
const halfSwapped = (more = {}) =>
  scratch({
    "import.swap/swap.json": JSON.stringify({
      outgoing: ["host"],
      keepIn: "replaced/first",
      from: "import.part",
      incoming: ["host"],
    }),
    "import.swap/cleared/host/machine.json": "old",
    "import.part/host/machine.json": "new",
    ...more,
  });

test("what a process wrote while an import was cut short is kept, and does not block the rest", () => {
  expect(readTree(resolveHome(halfSwapped({ "host/audit.jsonl": "stray" })))).toEqual({
    "host/machine.json": "new",
    "replaced/first/host/machine.json": "old",
    "replaced/first/host.late/audit.jsonl": "stray",
  });
});

test("an import first completes one that was killed while it waited for its passphrase", async () => {
  const home = halfSwapped();
  const { replaced } = await imported(home, (await exported(scratch(named("newer")))).file);
  expect(readTree(replaced)).toEqual({ "host/machine.json": "new" });
  expect(readTree(home)).toMatchObject({ ...named("newer"), "replaced/first/host/machine.json": "old" });
});

test("a mount point in the state stops an import before anything has moved", async (context) => {
  const [unshare, inside] = [needs(context, "unshare"), ["--user", "--map-root-user", "--mount"]];
  needs(context, "mount");
  if (spawnSync(unshare, [...inside, "true"]).status !== 0) lacks(context, "user namespaces");
  const [{ file }, machine] = [await exported(scratch(named("new"))), newMachine()];
  const before = { ...named("old"), "config.json": state({}) };
  writeFiles(machine.home, before);
  for (const name of ["host", "config.json"]) {
    const mounted = ["sh", "-c", 'mount --bind "$0" "$0" && exec "$@"', join(machine.home, name)];
    const command = [...inside, ...mounted, process.execPath, CLI, "import", file];
    const { stderr } = spawnSync(unshare, command, { env: machine.env, encoding: "utf8" });
    expect(stderr).toContain(`${name} cannot be set aside`);
    expect([readdirSync(machine.home), readTree(machine.home)]).toEqual([["config.json", "host"], before]);
  }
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
