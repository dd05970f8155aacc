// Opens the state that earlier builds wrote. make-sample.mjs tells what each story did.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { HostState } from "@tool-host/host";
import { extract, list } from "tar";
import { expect, test } from "vitest";
import { createAgent } from "../../dist/index.js";
import { importMachine } from "../../packages/cli/src/moving/import.ts";
import { splitPair } from "../../packages/cli/src/moving/path-map.ts";
import { Machine } from "../rig/machine.ts";
import { windowAt } from "../rig/satellite.ts";
import { afterTest, readTree, scratch } from "../rig/scratch.ts";
import { runInProcess } from "./in-process.ts";

const [ROOT, FOLDER] = ["../..", "samples"].map((path) => join(import.meta.dirname, path));
const SAMPLES = readdirSync(FOLDER);
const PASSPHRASE = "the sample's passphrase";
const MADE_AT = "/tmp/tool-host-sample";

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
  /** Only paths, ports and the time of an open visit are changed: they cannot be as they were. */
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

async function openSnapshots({ at, host, rewrite }) {
  const store = (root) =>
    `workstation/host/snapshots/${createHash("sha256").update(root).digest("hex").slice(0, 12)}`;
  renameSync(at(store(`${MADE_AT}/app`)), at(store(at("app"))));
  const catalog = `${store(at("app"))}/catalog.json`;
  rewrite(catalog);
  // The files were unpacked just now. Had the visit lapsed before that, they would count as the owner's later work.
  rewrite(catalog, /(?<="lastActive": ")[^"]+/g, new Date().toISOString());
  const before = { "notes.txt": "first\n", "src/main.py": "print('价格')\n" };
  expect(readTree(at("app"))).toEqual({ ...before, "notes.txt": "second\n" });
  await json(host, "undo", "--yes");
  expect(readTree(at("app"))).toEqual(before);

  const [other, dir] = [new Machine(afterTest, { TOOL_HOST_PASSPHRASE: PASSPHRASE }), scratch()];
  const { snapshots } = await json(other, "snapshot", "import", at("snapshots.sealed"), "--workspace", dir);
  await json(other, "snapshot", "restore", snapshots[0], "--yes", "--workspace", dir);
  expect(readTree(dir)).toEqual(before);
}

const STORIES = {
  async everyday(sample) {
    const { at, agent, host, rewrite, redirect } = sample;
    for (const path of ["workstation/host/pairings.json", "laptop/agent/plugins.json"]) rewrite(path);
    // Before the host runs, which drops old snapshots.
    await openSnapshots(sample);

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

    const [audit, verified] = [await json(host, "audit"), await json(host, "audit", "verify")];
    const [history, providers] = [
      await json(agent, "history", "list"),
      await json(agent, "provider", "list"),
    ];
    const [servers, keys] = [
      await json(agent, "mcp-server", "list"),
      await json(agent, "api", "key", "list"),
    ];
    expect(audit.entries.find(({ tool }) => tool)).toMatchObject({ tool: "WriteFile", agent: "laptop" });
    expect(verified.ok).toBe(true);
    expect(history.conversations).toMatchObject([{ model: "own/scripted", title: "Say hello" }]);
    expect(providers.providers).toContainEqual(expect.objectContaining({ name: "own", kind: "openai-chat" }));
    expect(servers.servers).toMatchObject([{ name: "notes", values: ["TOKEN"] }]);
    expect(keys.keys).toMatchObject([{ name: "ci", groups: ["read"] }]);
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

  async exported({ at, machine }) {
    const [moved, file, map] = [machine("new"), at("workstation.sealed"), `${MADE_AT}/app=${at("app")}`];
    // The command would end with doctor, which dials the sample's hub at a port that is not this test's.
    const pairs = [splitPair(map)];
    const { signal } = new AbortController();
    const asked = { passphrase: PASSPHRASE, pairs, dryRun: false, signal };
    expect(await importMachine(moved.home, file, asked)).toMatchObject({
      from: { machine: "workstation" },
      roles: ["host"],
    });
    expect(await json(moved, "status")).toMatchObject({
      name: "workstation",
      pairings: [{ name: "laptop", workspaces: [{ id: "app", path: at("app") }] }],
    });
    const state = new HostState(moved.home);
    expect(state.rules()).toMatchObject([{ match: "Exec", decision: "allow" }]);
    const [{ pairingId, machineId }] = state.livePairings();
    expect((await state.identityOf(pairingId)).id).toBe(machineId);
  },

  async "long-audit"({ host }) {
    expect(await json(host, "audit", "verify")).toMatchObject({ ok: true, entries: 33 });
  },
};

test.for(SAMPLES)("%s opens whole", (name) => STORIES[/^\d+-(.*)\.tar\.gz$/.exec(name)[1]](unpack(name)));

/** What only a running process reads, or only a person. */
const FLEETING = /\.(sock|log)$|\/(desks|leases)\/$|^(replaced\/|import\.\*)$/;
/** The person's own files, which an import copies as they are. */
const COPIED = ["agent/plugins/", "agent/skills/.moved/", "hub/tls/"];

test("every state format has a sample", () => {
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
  expect(lacking, "These have no sample. Add one as test/pins/make-sample.mjs says").toEqual([]);
});
