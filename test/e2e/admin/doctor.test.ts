import { execFileSync } from "node:child_process";
import {
  chmodSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import http from "node:http";
import { dirname, join } from "node:path";
import { AgentState, useHub } from "@tool-host/agent";
import { setMode } from "@tool-host/host";
import { EnrolledAgents, loadPlatformChecks } from "@tool-host/platform";
import { loadSnapshots, SnapshotDirectory } from "@tool-host/snapshots";
import { toDefinition } from "@tool-host/system";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { WebSocketServer } from "ws";
import {
  autostartEntry,
  launchdAgent,
  systemdUnit,
  windowsLauncher,
} from "../../../packages/admin/src/autostart/starters.ts";
import { launchedBy } from "../../../packages/admin/src/doctor/autostart.ts";
import { findingIds, loadCapabilityChecks } from "../../../packages/admin/src/doctor/doctor.ts";
import { certificate } from "../../rig/certificate.ts";
import { smallDisk } from "../../rig/disks.ts";
import { listenOnLoopback } from "../../rig/faulty-proxy.ts";
import { CLI, Machine } from "../../rig/machine.ts";
import { UNRULY } from "../../rig/mcp-servers.ts";
import { asOrdinaryUser } from "../../rig/ordinary-user.ts";
import { pair, sharedByFile } from "../../rig/pair.ts";
import { afterTest, readTree, scratch, writeFiles } from "../../rig/scratch.ts";

const { defer, cleanUp } = sharedByFile();
afterAll(cleanUp);

let shared: Awaited<ReturnType<typeof pair>>;
beforeAll(async () => {
  shared = await pair({ files: { "notes.txt": "hello" }, defer });
  // The host takes a first snapshot by itself, and after that writes nothing.
  const { createSnapshot } = await loadSnapshots();
  const { catalog } = new SnapshotDirectory(shared.state.snapshotsFolder, shared.dir);
  await vi.waitUntil(() => catalog.read().snapshots.length > 0, 60_000);
  await createSnapshot(shared.state, { root: shared.dir }); // This waits for the store to be free.
});

async function doctor(machine: Machine, env = {}) {
  const { status, stdout, stderr } = await machine.run(["doctor", "--json"], { env });
  const { ok, findings, ...rest } = JSON.parse(stdout);
  const problems = findings.filter(({ level }) => level === "problem");
  expect([status, ok, stderr]).toEqual([problems.length > 0 ? 1 : 0, problems.length === 0, ""]);
  for (const { fix, message } of problems) expect(fix, message).toBeTruthy();
  const about = (id) => findings.filter((finding) => finding.id === id);
  return { ...rest, stdout, problems, about, named: problems.map(({ id }) => id) };
}

/** Changes a file until the test ends. */
function alter(path: string, change: (text: string) => string) {
  const before = existsSync(path) ? readFileSync(path) : undefined;
  afterTest(() => (before ? writeFileSync(path, before) : rmSync(path)));
  writeFiles("/", { [path]: change(String(before ?? "")) });
  chmodSync(path, 0o600);
}

const stored = (content: object) => () => JSON.stringify({ version: 1, ...content });

/** A machine with a copy of another's state, on which nothing runs. */
function copyOf({ home }: Machine) {
  const copy = new Machine();
  cpSync(home, copy.home, { recursive: true, filter: (path) => !path.endsWith(".sock") });
  return copy;
}

test("a healthy pair passes, with every part checked and nothing changed", async () => {
  const { agent, host } = shared;
  const before = [readTree(agent.root), readTree(host.root)];
  const [ofAgent, ofHost] = await Promise.all([doctor(agent), doctor(host)]);
  expect([ofAgent.problems, ofHost.problems]).toEqual([[], []]);
  expect([ofAgent.roles, ofHost.roles]).toEqual([["hub", "agent"], ["host"]]);
  const passed = (report, ids) => ids.split(" ").filter((id) => report.about(id)[0]?.level !== "ok");
  const both = "state.permissions state.file credentials hub.reach protocol pairing shell pty ripgrep";
  expect(passed(ofAgent, `${both} hub.running hub.port`)).toEqual([]);
  expect(passed(ofHost, `${both} proxy host.running workspace audit snapshots`)).toEqual([]);
  for (const id of ["disk", "lsp", "sandbox", "autostart"]) expect(ofHost.about(id), id).not.toEqual([]);
  // No command has opened its claim yet, and doctor does not store it either.
  expect(ofAgent.about("pairing")).toMatchObject([
    { subject: "box", message: expect.stringMatching(/end to end/) },
  ]);
  expect([readTree(agent.root), readTree(host.root)]).toEqual(before);
});

test("a machine with no role is told how to begin, after the versions, and gets no state", async () => {
  const machine = new Machine();
  const said = await machine.ok("doctor");
  expect(said).toMatch(/^tool-host \d\S*, protocol \d+, Node \d\S*, \w.*\nRoles: none\n/);
  expect(said).toMatch(/Fix: .*tool-host invite.*tool-host join/);
  expect(existsSync(machine.home)).toBe(false);
});

describe("one planted fault is named, and nothing else", () => {
  const ofHost = (name) => join(shared.host.home, "host", name);
  const faults: Record<string, [id: string, says: RegExp, plant: () => Machine | Promise<Machine>]> = {
    "keys that others can read": [
      "state.permissions",
      /mode 644.*chmod 600 \S*credentials.json/,
      () => {
        afterTest(() => chmodSync(ofHost("credentials.json"), 0o600));
        chmodSync(ofHost("credentials.json"), 0o644);
        return shared.host;
      },
    ],
    "a damaged policy": [
      "state.file",
      /policy.json.*line 1.*tool-host setup/,
      () => {
        alter(ofHost("policy.json"), () => '{"version": 1, "rules": [}');
        return shared.host;
      },
    ],
    "a workspace that is gone": [
      "workspace",
      /does not exist.*tool-host workspace remove app.*workspace add NEW --id app/,
      () => {
        afterTest(() => renameSync(`${shared.dir}-gone`, shared.dir));
        renameSync(shared.dir, `${shared.dir}-gone`);
        return shared.host;
      },
    ],
    "an edited audit log": [
      "audit",
      /Entry 1 was changed/,
      () => {
        alter(ofHost("audit.jsonl"), (text) => text.replace('"time":"2', '"time":"1'));
        return shared.host;
      },
    ],
    "sandbox mode without a sandbox": [
      "sandbox",
      /no bubblewrap at.*tool-host policy mode workspace/,
      async () => {
        alter(join(shared.host.home, "config.json"), stored({ "sandbox.bubblewrap": "/nowhere/bwrap" }));
        afterTest(() => setMode(shared.state, undefined, "workspace"));
        await setMode(shared.state, undefined, "sandbox");
        return shared.host;
      },
    ],
    "a project without its language server": [
      "lsp",
      /Go .*holds a project.*go install/,
      () => {
        alter(join(shared.host.home, "config.json"), stored({ "env.set.PATH": "/nowhere" }));
        for (const name of ["go.mod", "main.go", "stray.rs"]) alter(join(shared.dir, name), () => "");
        return shared.host;
      },
    ],
    "autostart of a Node that is gone": [
      "autostart",
      /~\/old node\/node, which is gone.*install --tray/,
      () => {
        const { HOME } = shared.host.env;
        const launch = { role: "tray", argv: [join(HOME, "old node/node"), "tray"], env: {} } as const;
        alter(join(HOME, ".config/autostart/tool-host-tray.desktop"), () => autostartEntry(launch));
        return shared.host;
      },
    ],
    "a host that does not run": ["host.running", /not running.*tool-host serve/, () => copyOf(shared.host)],
    "a public URL that leads to no hub": [
      "hub.address",
      /Invites hold .*404.*--public-url/,
      async () => {
        const other = await listenOnLoopback(
          http.createServer((_, response) => response.writeHead(404).end()),
        );
        const machine = new Machine();
        await machine.startHub([
          "--listen",
          "127.0.0.1",
          "--port",
          "0",
          "--public-url",
          `http://127.0.0.1:${other}`,
        ]);
        return machine;
      },
    ],
    "a plugin without its module": [
      "plugin",
      /counter .*index.mjs, which is not there/,
      async () => {
        const manifest = {
          name: "counter",
          version: "1.0.0",
          tools: [{ name: "Count", description: "Counts" }],
        };
        const dir = scratch({ "plugin.json": JSON.stringify(manifest), "index.mjs": "" });
        await shared.inviter.plugins.added.add(dir);
        afterTest(() => shared.inviter.plugins.added.remove("counter"));
        rmSync(join(dir, "index.mjs"));
        return shared.agent;
      },
    ],
  };

  test.for(Object.entries(faults))("%s", async ([name, [id, says, plant]], context) => {
    if (name.startsWith("sandbox") || name.startsWith("autostart"))
      context.skip(process.platform !== "linux");
    const { problems, named } = await doctor(await plant());
    expect(named, JSON.stringify(problems)).toEqual([id]);
    expect(`${problems[0].subject} ${problems[0].message} ${problems[0].fix}`).toMatch(says);
  });
});

test("damaged files hide no other fault, and a fix works as it is printed", async (context) => {
  const { state } = shared;
  const host = copyOf(shared.host);
  const home = (host.env.TOOL_HOST_HOME = join(host.env.HOME, "my state"));
  renameSync(host.home, home);
  const pack = readdirSync(home, { recursive: true }).find((name) => name.endsWith(".pack"));
  const pairings = state.pairings.read();
  const disk = smallDisk(context, 1);
  writeFileSync(join(disk, "full"), Buffer.alloc(2 ** 20));
  const workspaces = [{ id: "small", path: disk }];
  writeFiles(home, {
    [pack]: "cut short",
    "config.json": stored({ heartbeatSecond: 5 })(),
    "host/machine.json": JSON.stringify({ version: 99 }),
    "host/credentials.json": stored({ store: "file", entries: {} })(),
    "host/pairings.json": stored({ ...pairings, pairings: [{ ...pairings.pairings[0], workspaces }] })(),
  });
  chmodSync(join(home, "config.json"), 0o600);
  execFileSync("mkfifo", ["-m", "600", join(home, "host/plugins.json")]);
  chmodSync(join(home, "host"), 0o755);
  const proxy = http.createServer().on("connect", (_, client) => client.end("HTTP/1.1 407 No\r\n\r\n"));
  const env = {
    HTTP_PROXY: `http://me:sesame%40100@127.0.0.1:${await listenOnLoopback(proxy)}`,
    no_proxy: "example.com",
  };

  const { named, about, stdout } = await doctor(host, env);
  const files = ["state.file", "state.file", "state.file"];
  expect(named).toEqual([
    "state.permissions",
    ...files,
    "disk",
    "proxy",
    "host.running",
    "pairing",
    "snapshots",
  ]);
  expect(about("state.file").map(({ fix }) => fix)).toEqual(
    expect.arrayContaining(["tool-host config unset heartbeatSecond", "Upgrade tool-host on this machine."]),
  );
  expect(about("proxy")[0].message).toMatch(/wants another user name or password/);
  expect(about("proxy")[0].fix).toMatch(/^Correct HTTP_PROXY,.*export no_proxy="\$no_proxy,127.0.0.1"$/);
  expect(about("shell")[0].level).toBe("ok");
  for (const secret of ["sesame", host.env.HOME]) expect(stdout).not.toContain(secret);

  const { fix } = about("state.permissions")[0];
  expect(fix).toBe("chmod 700 ~/'my state/host'");
  execFileSync("/bin/sh", ["-c", fix], { env: host.env });
  expect(statSync(join(home, "host")).mode & 0o777).toBe(0o700);
});

test("each open folder is named, whatever the state folder is called", async () => {
  const home = join(scratch(), "chown");
  writeFiles(home, { "host/machine.json": "{}" });
  for (const folder of [home, join(home, "host")]) chmodSync(folder, 0o777);
  const { about } = await doctor(new Machine(), { TOOL_HOST_HOME: home });
  expect(about("state.permissions").map(({ subject }) => subject)).toEqual([home, join(home, "host")]);
});

test("what only cannot be read is not set aside, nor taken for another fault", async () => {
  const host = copyOf(shared.host);
  asOrdinaryUser(host, [])();
  const paths = readdirSync(host.home, { recursive: true }).map((name) => join(host.home, name));
  const cases = [
    [/(pairings|catalog)\.json$|audit\.jsonl$/, ["state.file", "audit", "snapshots"]],
    [/\.pack$/, ["snapshots"]],
    [/packs$/, ["snapshots"]],
    [/snapshots$/, ["snapshots"]],
  ];
  for (const [pattern, ids] of cases) {
    const barred = paths.filter((path) => pattern.test(path));
    for (const path of barred) chmodSync(path, 0);
    const { problems } = await doctor(host);
    const unread = problems.filter(({ fix }) => fix.includes("make it readable"));
    expect(
      unread.map(({ id }) => id),
      String(pattern),
    ).toEqual(ids);
    expect(problems.filter(({ fix }) => /\bmv\b/.test(fix))).toEqual([]);
    execFileSync("/bin/sh", ["-c", unread[0].fix.split("readable: ")[1]], { env: host.env });
    for (const path of barred) expect(statSync(path).mode & 0o600).toBe(0o600);
  }
  afterTest(() => chmodSync(join(host.home, "host"), 0o700));
  chmodSync(join(host.home, "host"), 0);
  expect((await doctor(host)).named).toEqual(["state.permissions"]);
});

test("an agent that has lost its key is given no new one in silence", async () => {
  await shared.inviter.directory.list();
  const agent = copyOf(shared.agent);
  const keys = join(agent.home, "agent/credentials.json");
  rmSync(keys);
  await agent.startHub();
  expect((await agent.json("list")).error.message).toMatch(/key is missing\. Restore/);
  expect(existsSync(keys)).toBe(false);
  const [{ fix }] = (await doctor(agent)).about("credentials");
  execFileSync("/bin/sh", ["-c", fix.split("again: ")[1]], { env: agent.env });
  expect(await agent.json("invite")).toHaveProperty("url");
});

test("nor is one whose invite may have been taken up", async () => {
  const agent = new Machine();
  const hub = await agent.startHub();
  await agent.ok("invite");
  rmSync(join(agent.home, "agent/credentials.json"));
  const before = readTree(join(agent.home, "agent"));
  expect((await agent.json("list")).error.message).toMatch(/key is missing\. Restore.*tool-host import/);
  expect(readTree(join(agent.home, "agent"))).toEqual(before);
  await hub.stop();
  expect((await doctor(agent)).about("credentials")[0].fix).toContain("machines.json");
});

test("missing add-ons and a credential store that is out of reach are named", async () => {
  const host = copyOf(shared.host);
  const program = join(scratch({ "package.json": '{"type": "module"}' }), "dist");
  cpSync(dirname(CLI), program, { recursive: true, filter: (path) => !path.endsWith("bytecode") });
  host.account = { node: process.execPath, cli: join(program, "cli.js") };
  const entries = { [shared.state.pairings.read().pairings[0].pairingId]: { account: "none" } };
  alter(join(host.home, "host/credentials.json"), stored({ store: "keyring", entries }));
  const { named, about } = await doctor(host);
  const shell = process.platform === "linux" ? ["shell"] : [];
  expect(named).toEqual(["credentials", "host.running", ...shell, "pty", "ripgrep", "attributes"]);
  for (const id of shell) expect(about(id)[0].message).toMatch(/koffi.*Install tool-host again/);
});

test("servers and providers are tried, and nothing that they repeat is shown", async () => {
  const { agent, inviter } = shared;
  const asked = [];
  const repeater = http.createServer(({ url, headers }, response) => {
    asked.push(url);
    response.writeHead(url.startsWith("/v1") ? 401 : 500).end(JSON.stringify([url, headers]));
  });
  const origin = `http://127.0.0.1:${await listenOnLoopback(repeater)}`;
  const blurt = scratch({
    "blurt.cjs": `const { REGION, FROM_SETTINGS } = process.env;
      console.error("\\x1b[2J", REGION, FROM_SETTINGS, process.argv[2].slice(0, 20), "db://u:hush-url@h/x?k=hush-query");
      process.exit(3);`,
  });
  const servers = {
    blurter: {
      command: process.execPath,
      args: [join(blurt, "blurt.cjs"), "hush-argument-0123456789"],
      env: { REGION: "hush" },
    },
    remote: { url: `${origin}/hush-in-the-path/mcp?team=hush-team`, headers: { "X-Org": "${ORG}" } },
    sound: { command: UNRULY },
    within: { command: process.execPath, args: ["${workspaceFolder}/server.js"] },
  };
  for (const [name, entry] of Object.entries(servers)) {
    await inviter.mcpServers.list.add([toDefinition(name, entry, blurt)]);
    afterTest(() => inviter.mcpServers.list.remove(name));
  }
  const providers = [
    { name: "keyed", kind: "openai-chat", baseUrl: `${origin}/v1`, keyEnv: "LLM" },
    { name: "keyless", kind: "anthropic", baseUrl: `${origin}/v1`, keyEnv: "UNSET" },
  ];
  alter(join(agent.home, "agent/providers.json"), stored({ providers }));
  alter(join(agent.home, "config.json"), stored({ "env.set.FROM_SETTINGS": "hush-setting" }));
  alter(join(agent.home, "agent/skills/broken/SKILL.md"), () => "---\nname: [\n---\n");

  const env = {
    LLM: "hush-key",
    ORG: "hush-org",
    OPENAI_BASE_URL: `${origin}/v1`,
    OPENAI_API_KEY: "hush-other",
  };
  const { about, stdout } = await doctor(agent, env);
  const levels = (id) => about(id).map(({ subject, level }) => `${subject} ${level}`);
  expect(levels("mcp-server")).toEqual(["blurter problem", "remote problem", "sound ok", "within note"]);
  expect(about("mcp-server")[0].message).toMatch(/status 3, after saying: \\u001b\[2J \[hidden\]/);
  expect(levels("provider")).toEqual(["keyed problem", "keyless problem", "openai note"]);
  expect(about("provider")[0].message).toMatch(/refuses the key in LLM/);
  expect(about("skill")).toMatchObject([{ level: "problem" }]);
  expect(stdout).not.toContain("hush");
  expect(asked.filter((url) => url.startsWith("/v1"))).toEqual(["/v1/models", "/v1/models"]);
});

test("a hub that is stopped stays so, and its taken port and wrong key are named", async (context) => {
  await shared.inviter.directory.all();
  const agent = copyOf(shared.agent);
  const tls = { cert: certificate(context).cert, key: certificate(context).key };
  alter(join(agent.home, "hub/hub.json"), (text) => {
    const file = JSON.parse(text);
    return JSON.stringify({ ...file, settings: { ...file.settings, tls } });
  });
  const { named, about } = await doctor(agent);
  expect(named).toEqual(["hub.running", "hub.port", "hub.tls", "hub.reach"]);
  expect(about("hub.port")[0].message).toBe(`Another program uses port ${shared.hub.port}.`);
  expect(readdirSync(join(agent.home, "hub"))).not.toContain("hub.log");
});

test("a hub on a third machine is checked there, and by the agent that uses it", async () => {
  const [third, agent] = [new Machine(), new Machine()];
  await third.startHub();
  await useHub(new AgentState(agent.home, () => {}), (await third.json("hub", "enroll")).url);
  const [ofHub, ofAgent] = await Promise.all([doctor(third), doctor(agent)]);
  expect([ofHub.roles, ofHub.named, ofHub.about("shell")]).toEqual([["hub"], [], []]);
  expect([ofAgent.roles, ofAgent.named, ofAgent.about("hub.reach")[0].level]).toEqual([["agent"], [], "ok"]);
  const enrolled = new EnrolledAgents(third.home);
  await enrolled.remove(enrolled.list()[0].id);
  expect((await doctor(agent)).problems).toMatchObject([
    { id: "hub.reach", fix: expect.stringContaining("hub enroll") },
  ]);
});

test("a hub of another version, or another hub, is named as such", async () => {
  const { checkReach } = await loadPlatformChecks();
  const { url, id } = shared.hub;
  expect(await checkReach({ url, id: "other", agent: new http.Agent() }, "")).toMatchObject([
    { level: "problem", message: `Another hub answers at ${url}.` },
  ]);
  const newer = http.createServer();
  new WebSocketServer({ server: newer }).on("connection", (socket) =>
    socket.send(JSON.stringify({ type: "challenge", protocol: 99, hubId: id, nonce: "" })),
  );
  const address = { url: `http://127.0.0.1:${await listenOnLoopback(newer)}`, id, agent: new http.Agent() };
  expect((await checkReach(address, "")).at(-1)).toMatchObject({
    id: "protocol",
    level: "problem",
    fix: expect.stringContaining("this machine"),
  });
});

test("a hub that has moved, removed the agent or lost its records costs no pairing", async () => {
  const both = copyOf(shared.agent);
  cpSync(join(copyOf(shared.host).home, "host"), join(both.home, "host"), { recursive: true });
  for (const role of ["", "hub", "host"]) chmodSync(join(both.home, role), 0o700);
  rmSync(join(both.home, "agent"), { recursive: true });
  const enrolled = new EnrolledAgents(both.home);
  await enrolled.remove(enrolled.list()[0].id);
  const hub = await both.startHub(["--listen", "127.0.0.1", "--port", "0"]);
  const left = await listenOnLoopback(http.createServer((_, response) => response.writeHead(404).end()));
  alter(join(both.home, "host/pairings.json"), (text) =>
    text.replace(shared.hub.url, `http://127.0.0.1:${left}`),
  );
  const { fix } = (await doctor(both)).about("hub.reach")[0];
  expect(fix).toBe(`tool-host hub address http://127.0.0.1:${hub.port}`);
  await both.ok(...fix.split(" ").slice(1));
  const serving = both.start(["serve"]);
  await serving.says(/removed from this hub/);
  const { about, stdout } = await doctor(both);
  expect(about("pairing")[0].fix).toContain("hub enroll");
  expect(stdout).not.toContain("revoke");

  await Promise.all([serving.stop(), hub.stop()]);
  rmSync(join(both.home, "hub/pairings"), { recursive: true });
  await both.ok("hub", "address", (await both.startHub(["--listen", "127.0.0.1", "--port", "0"])).url);
  await both.start(["serve"]).says(/does not know this pairing/);
  expect((await doctor(both)).about("pairing")[0].fix).toMatch(/^Restore hub\/pairings/);
});

// These two leave the pair unwell, so they come last.

test("a second live copy of a host is named on both copies and on the agent", async () => {
  const twin = copyOf(shared.host);
  await twin.start(["serve"]).says(/Another live copy/);
  await shared.serving.says(/Another live copy/);
  const lingering = { id: "pairing.twin", fix: expect.stringContaining("within a minute") };
  for (const host of [twin, shared.host]) expect((await doctor(host)).problems).toMatchObject([lingering]);
  expect((await doctor(shared.agent)).named).toEqual(["pairing.twin"]);
});

test("a machine that is offline is named", async () => {
  await shared.serving.stop();
  await expect.poll(async () => (await shared.inviter.directory.list())[0].online).toBe(false);
  expect((await doctor(shared.agent)).problems).toMatchObject([{ id: "pairing", subject: "box" }]);
});

test("each kind of autostart entry gives back the files that it runs", async () => {
  const files = ["/opt/100% <new>/node", '/opt/a "b" $c\\d/cli.js'];
  const launch = { role: "serve", argv: [...files, "serve"], env: {} } as const;
  const writers = {
    systemd: systemdUnit,
    xdg: autostartEntry,
    launchd: launchdAgent,
    "run-key": windowsLauncher,
  };
  for (const [method, write] of Object.entries(writers)) {
    const path = join(scratch({ entry: write(launch) }), "entry");
    expect(launchedBy({ method, path }).slice(-2), method).toEqual(files);
  }
});

test("doctor.md lists every id", async () => {
  const page = readFileSync(new URL("../../../docs/reference/doctor.md", import.meta.url), "utf8");
  expect([...page.matchAll(/^\| `([a-z.-]+)` \|/gm)].map(([, id]) => id)).toEqual(
    findingIds(await loadCapabilityChecks()),
  );
});
