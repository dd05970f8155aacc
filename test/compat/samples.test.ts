// Opens the state that each release wrote. make-sample.mjs tells what each story did.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { extract, list } from "tar";
import { expect, test } from "vitest";
import { createAgent } from "../../dist/index.js";
import { importMachine } from "../../packages/admin/src/backup/import.ts";
import { splitPair } from "../../packages/admin/src/backup/path-map.ts";
import { Machine } from "../rig/machine.ts";
import { modelServer } from "../rig/model-server.ts";
import { windowAt } from "../rig/satellite.ts";
import { afterTest, readTree, scratch } from "../rig/scratch.ts";
import { runInProcess } from "./in-process.ts";

const [ROOT, FOLDER] = ["../..", "samples"].map((path) => join(import.meta.dirname, path));
const SAMPLES = readdirSync(FOLDER, { recursive: true }).filter((name) => name.endsWith(".tar.gz"));
const PASSPHRASE = "the sample's passphrase";
const MADE_AT = "/tmp/tool-host-sample";
const BEFORE_THE_VISIT = { "notes.txt": "first\n", "src/main.py": "print('价格')\n" };

/** What a command that must succeed prints with `--json`. */
async function json(machine: Machine, ...args: string[]) {
  const { status, stdout } = await runInProcess(machine, [...args, "--json"]);
  expect(status, stdout).toBe(0);
  return JSON.parse(stdout);
}

/** A sample, unpacked in a throwaway folder. */
function unpack(name) {
  const root = scratch();
  extract({ file: join(FOLDER, name), cwd: root, sync: true });
  const at = (path) => join(root, path);
  const machine = (state) => {
    const env = { TOOL_HOST_HOME: at(state), TOOL_HOST_PASSPHRASE: PASSPHRASE };
    const made = new Machine(afterTest, env);
    return Object.assign(made, { home: at(state) });
  };
  /** Only paths and ports are changed: they cannot be as they were. */
  const rewrite = (path, from = MADE_AT, to = root) =>
    writeFileSync(at(path), readFileSync(at(path), "utf8").replaceAll(from, to));
  const redirect = (path, { port }) => rewrite(path, /127\.0\.0\.1:\d+/g, `127.0.0.1:${port}`);
  return { at, machine, rewrite, redirect, agent: machine("laptop"), host: machine("workstation") };
}

async function conversationOf({ agent, at }) {
  const library = await createAgent({ home: agent.home, workspace: at("local") });
  afterTest(() => library.close());
  const talk = library.conversation({ route: "box" });
  return async (tool, input = {}) => {
    const result = await talk.call(tool, input);
    return result.ok ? result : result.error.code;
  };
}

function moveSnapshots({ at, rewrite }) {
  const store = (root) =>
    `workstation/host/snapshots/${createHash("sha256").update(root).digest("hex").slice(0, 12)}`;
  renameSync(at(store(`${MADE_AT}/app`)), at(store(at("app"))));
  rewrite(`${store(at("app"))}/catalog.json`);
}

async function openSnapshots({ at, host, rewrite }) {
  moveSnapshots({ at, rewrite });
  expect((await json(host, "snapshot", "list")).snapshots).toHaveLength(3);
  expect(readTree(at("app"))).toEqual({ ...BEFORE_THE_VISIT, "notes.txt": "second\n" });
  await json(host, "undo", "--yes");
  expect(readTree(at("app"))).toEqual(BEFORE_THE_VISIT);

  const [other, dir] = [new Machine(afterTest, { TOOL_HOST_PASSPHRASE: PASSPHRASE }), scratch()];
  const { snapshots } = await json(other, "snapshot", "import", at("snapshots.sealed"), "--workspace", dir);
  await json(other, "snapshot", "restore", snapshots[0], "--yes", "--workspace", dir);
  expect(readTree(dir)).toEqual(BEFORE_THE_VISIT);
}

/** What the everyday story leaves on both machines, and in their exports. */
async function expectEverydayState({ at, rewrite }, agent: Machine, host: Machine) {
  const { rules } = await json(host, "policy", "list");
  // One more rule has expired by now, or will.
  expect(rules.slice(0, 3)).toMatchObject([
    { kind: "tool", match: "Exec", decision: "allow" },
    { kind: "path", match: "secrets/**", access: "read", decision: "deny" },
    { kind: "command", match: "rm", decision: "needs-approval" },
  ]);
  const { entries } = await json(host, "audit");
  expect(entries.find(({ tool }) => tool)).toMatchObject({ tool: "WriteFile", agent: "laptop" });
  expect(await json(host, "audit", "verify")).toMatchObject({ ok: true });
  expect((await json(agent, "config", "get", "modelRetries")).value).toBe(3);
  expect((await json(agent, "mcp-server", "list")).servers).toMatchObject([
    { name: "notes", values: ["TOKEN"] },
  ]);

  const [origin] = await agent.start(["api", "--port", "0"]).says(/http:\/\/127\.0\.0\.1:\d+/);
  const headers = { authorization: `Bearer ${readFileSync(at("api-key.txt"), "utf8")}` };
  const { tools } = await (await fetch(`${origin}/v1/tools`, { headers })).json();
  expect(new Set(tools.map(({ group }) => group))).toEqual(new Set(["read"]));

  const { conversations } = await json(agent, "history", "list");
  expect(conversations).toMatchObject([{ model: "own/scripted", title: "Say hello" }]);
  const model = await modelServer("openai-chat", [{ text: "Again." }]);
  rewrite(`${basename(agent.home)}/agent/providers.json`, /http:\/\/127\.0\.0\.1:\d+/g, model.origin);
  await agent.ok("run", "Go on", "--resume", conversations[0].id, "--workspace", at("local"));
  expect(model.requests).toMatchObject([
    {
      prompts: ["Say hello", expect.stringContaining("Go on")],
      results: [expect.stringContaining("1\tlocal")],
    },
  ]);
}

async function openExports(sample) {
  const { at, machine, redirect } = sample;
  const [agent, host] = [machine("new-laptop"), machine("new-workstation")];
  // The command would end with doctor, which dials the sample's hub at a port that is not this test's.
  const pairs = ["app", "local", "plugin"].map((name) => splitPair(`${MADE_AT}/${name}=${at(name)}`));
  const asked = { passphrase: PASSPHRASE, pairs, signal: new AbortController().signal };
  await importMachine(agent.home, at("laptop.sealed"), asked);
  await importMachine(host.home, at("workstation.sealed"), asked);
  const { snapshots } = await json(host, "snapshot", "list");
  expect(snapshots).toHaveLength(3);
  const [oldest] = snapshots.toSorted((a, b) => a.time.localeCompare(b.time));
  await json(host, "snapshot", "restore", oldest.id, "--yes");
  expect(readTree(at("app"))).toEqual(BEFORE_THE_VISIT);
  await expectEverydayState(sample, agent, host);

  redirect("new-workstation/host/pairings.json", await agent.startHub());
  await host.serve();
  const call = await conversationOf({ agent, at });
  expect((await call("Greet")).text).toBe(`Hello ${"throwaway".length}`);
}

const STORIES = {
  async everyday(sample) {
    const { at, agent, host, rewrite, redirect } = sample;
    for (const path of ["workstation/host/pairings.json", "laptop/agent/plugins.json"]) rewrite(path);
    const written = readFileSync(at("workstation/host/audit.jsonl"), "utf8");
    // Before the host runs, which drops old snapshots.
    await openSnapshots(sample);
    await expectEverydayState(sample, agent, host);
    // The end of a call stands for its beginning too.
    const entries = written
      .trim()
      .split("\n")
      .map((line) =>
        JSON.parse(line, (key, value) => (["version", "hash"].includes(key) ? undefined : value)),
      )
      .filter(({ event }) => event !== "started");
    expect((await json(host, "audit")).entries.slice(0, entries.length)).toMatchObject(entries);

    redirect("workstation/host/pairings.json", await agent.startHub());
    const [, url] = await host.start(["tray", "--no-open", "--json"]).says(/"url": "(.*)"/);
    const { view } = windowAt(url);
    await expect.poll(async () => (await view()).pairings).toMatchObject([{ name: "laptop", online: true }]);
    expect((await view()).preferences).toEqual({ theme: "dark" });

    const call = await conversationOf(sample);
    const bundles = () =>
      readdirSync(at("workstation/host/bundles")).map(
        (name) => statSync(at(`workstation/host/bundles/${name}`)).ino,
      );
    const stored = bundles();
    expect((await call("RemoteToolHost.List")).data.machines).toMatchObject([{ name: "box", tags: ["gpu"] }]);
    expect((await call("Exec", { command: "echo $GREETING" })).data.output).toBe("hello\n");
    expect(await call("ReadFile", { path: "secrets/a" })).toBe("PolicyDenied");
    expect((await call("SkillView", { name: "tidy" })).text).toContain("Be tidy.");
    // Nobody is asked and nothing is sent: the approval, the bundle and both settings are the stored ones.
    expect((await call("Greet")).text).toBe(`Hello ${"throwaway".length}`);
    expect(bundles()).toEqual(stored);
    for (const target of ["box", "local"]) {
      const { jobs } = (await call("RemoteToolHost.Jobs", { action: "list", target })).data;
      expect(jobs).toMatchObject([{ command: `echo from ${target}`, status: "exited", exitCode: 0 }]);
      const logs = await call("RemoteToolHost.Jobs", { action: "logs", jobId: jobs[0].jobId, target });
      expect(logs.data.output).toBe(`from ${target}\n`);
    }
  },

  async "shared-hub"(sample) {
    const { machine, host, rewrite, redirect } = sample;
    const hub = await machine("server").startHub();
    rewrite("workstation/host/pairings.json");
    for (const path of ["workstation/host/pairings.json", "laptop/agent/hubs.json"]) redirect(path, hub);
    await host.serve();
    const call = await conversationOf(sample);
    expect((await call("ReadFile", { path: "notes.txt" })).data.content).toBe("first\n");
  },

  async "open-visit"(sample) {
    const { at, agent, host, rewrite, redirect } = sample;
    rewrite("workstation/host/pairings.json");
    moveSnapshots(sample);
    const { visits } = await json(host, "snapshot", "list");
    expect(visits.map(({ end, undone }) => [!!end, !!undone])).toEqual([
      [true, true],
      [false, false],
    ]);
    const asLeft = { "notes.txt": "second\n", "made.txt": "made\n" };
    const { changes, safety } = await json(host, "undo", "--yes");
    expect([readTree(at("app")), [...new Set(changes.map(({ by }) => by))]]).toEqual([
      BEFORE_THE_VISIT,
      ["command"],
    ]);
    await json(host, "snapshot", "restore", safety, "--yes");
    // The release printed this for reversing its own undo.
    await json(host, "snapshot", "restore", visits[0].undone.safety, "--yes");
    expect(readTree(at("app"))).toEqual({ ...asLeft, "undone.txt": "undone\n" });

    redirect("workstation/host/pairings.json", await agent.startHub());
    await host.serve();
    await (
      await conversationOf(sample)
    )("DeleteFiles", { paths: ["undone.txt"] });
    await json(host, "undo", "--yes");
    expect(readTree(at("app"))).toEqual({ ...asLeft, "undone.txt": "undone\n" });
  },

  async "long-audit"({ host }) {
    expect(await json(host, "audit", "verify")).toMatchObject({ ok: true, entries: 33 });
  },
};

const storyOf = (name) => basename(name, ".tar.gz");

test.for(SAMPLES)("%s opens whole", (name) => STORIES[storyOf(name)](unpack(name)));

test.for(SAMPLES.filter((name) => storyOf(name) === "everyday"))("the exports in %s open whole", (name) =>
  openExports(unpack(name)),
);

/** What only a running process reads, or only a person. */
const FLEETING = /\.(sock|log)$|\/(desks|leases)\/$|^(replaced\/|import\.\*)$/;
/** The person's own files, which an import copies as they are. */
const COPIED = ["hub/downloads/", "agent/plugins/", "agent/skills/.moved/", "hub/tls/"];

// Until a format is released nobody has it, so this is checked when a release is recorded.
test.runIf(import.meta.env.MODE === "record")("every state format has a sample", () => {
  const paths = [];
  for (const name of SAMPLES) {
    const onReadEntry = ({ type, path }) => type === "File" && paths.push(path.replace(/^[^/]*\//, ""));
    list({ file: join(FOLDER, name), sync: true, onReadEntry });
  }
  const table = readFileSync(join(ROOT, "docs/architecture.md"), "utf8")
    .split(/^## /m)
    .find((part) => part.startsWith("State"));
  const documented = [...table.matchAll(/^\| (`.*?`) \|/gm)].flatMap(([, cell]) => cell.match(/[^`, ]+/g));
  const isSampled = (wanted) =>
    paths.some((path) =>
      new RegExp(`^${wanted.replace(/[A-Z]+/g, ".+")}${wanted.endsWith("/") ? "" : "$"}`).test(path),
    );

  // A file that the table lacks still shows in the source, by its name.
  const sources = readdirSync(join(ROOT, "packages")).flatMap((each) =>
    Object.entries(readTree(join(ROOT, "packages", each, "src"))).flatMap(([name, text]) =>
      !name.includes(".test.") && /new StateFile|writeState\(/.test(text) ? text : [],
    ),
  );
  const named = sources.flatMap((text) => text.match(/(?<=")[\w-]+\.json(?=")/g) ?? []);
  expect([documented, named]).toEqual([
    expect.arrayContaining(["config.json"]),
    expect.arrayContaining(["config.json"]),
  ]);

  const lacking = [
    ...documented.filter((path) => !FLEETING.test(path) && !COPIED.includes(path) && !isSampled(path)),
    ...named.filter((name) => name !== "package.json" && !paths.some((path) => basename(path) === name)),
  ];
  expect(lacking, "These have no sample. Add one as test/compat/make-sample.mjs says").toEqual([]);
});
