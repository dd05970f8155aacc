import { once } from "node:events";
import { chmodSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import http from "node:http";
import net from "node:net";
import { join } from "node:path";
import { AgentProcess } from "@tool-host/agent";
import { acceptInvite, examineInvite, HostState, toWorkspace } from "@tool-host/host";
import { EnrolledAgents } from "@tool-host/platform";
import { HUB_LIMITS, Identity, loginStatement, openHub, randomId, SOCKET_PATH } from "@tool-host/protocol";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { WebSocket } from "ws";
import { CLI, Machine } from "../rig/machine.ts";
import { sharedByFile } from "../rig/pair.ts";
import { afterTest, scratch } from "../rig/scratch.ts";

// Other loopback addresses stand for other machines. Only Linux has them without being set up.
const CAPPED = { NODE_OPTIONS: "--max-old-space-size=256" };
const UPGRADE = `GET ${SOCKET_PATH} HTTP/1.1\r\nHost: hub\r\nConnection: upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: ${"A".repeat(22)}==\r\n\r\n`;
const [KEY, CLAIMED] = ["a".repeat(43), 300];

const { defer, cleanUp } = sharedByFile();
const [rogue, roguesHost] = [0, 1].map(() => new Identity(Identity.newSecret()));
const [asAgent, asHost] = [
  { login: { role: "agent", identity: rogue } },
  { login: { role: "host", identity: roguesHost } },
];
const inviteIdOf = (at: number) => String(at).padStart(20, "0");
const pairingIdOf = (at: number) => String(at).padStart(64, "0");
let server, hub, agent, talk, dawdlers;

/** The greedy agent starts one short of its limit, since making that many through the hub would take minutes. */
function plantRecords(folder: string) {
  mkdirSync(folder, { recursive: true });
  for (let at = 0; at < HUB_LIMITS.pairings - 1; at++) {
    const claim = { pairingId: pairingIdOf(at), keys: roguesHost.keys, box: "b".repeat(HUB_LIMITS.claim) };
    const record = {
      version: 1,
      inviteId: inviteIdOf(at),
      inviter: { keys: rogue.keys, name: "rogue" },
      tokenHash: KEY,
      expiresAt: "2999-01-01T00:00:00Z",
      ...(at < CLAIMED && { claim }),
    };
    writeFileSync(join(folder, `${record.inviteId}.json`), JSON.stringify(record));
  }
}

/** A bare connection. `heard` is all that came before it closed. */
function connect(text = "", { port = hub.port, localAddress = "127.0.0.1", closer = afterTest } = {}) {
  const socket = net.connect({ port, host: "127.0.0.1", localAddress }).on("error", () => {});
  closer(() => socket.destroy());
  let heard = "";
  socket.on("data", (data) => (heard += data)).write(text);
  return Object.assign(socket, { heard: new Promise((done) => socket.on("close", () => done(heard))) });
}

/** A WebSocket that has its challenge. `ended` is its close code, and the error that it was sent. */
async function greet({ localAddress = "127.0.0.1", closer = afterTest } = {}) {
  const socket = new WebSocket(hub.url + SOCKET_PATH, { localAddress }).on("error", () => {});
  closer(() => socket.terminate());
  const heard = [];
  socket.on("message", (data) => heard.push(JSON.parse(data)));
  const ended = new Promise((done) => socket.on("close", (code) => done({ code, error: heard[1]?.error })));
  await once(socket, "message");
  return Object.assign(socket, { ended, heard });
}

/** Makes a request as the greedy agent, and stops answering, so that the hub's closing never completes. */
async function linger(request) {
  const [socket, body] = [await greet(), JSON.stringify(request)];
  const signature = rogue.sign(loginStatement(hub.id, "agent", socket.heard[0].nonce, body));
  socket.close = () => {};
  socket.send(
    JSON.stringify({
      type: "request",
      protocol: 1,
      body,
      login: { role: "agent", keys: rogue.keys, signature },
    }),
  );
  await once(socket, "message");
  if (socket.heard[1].error) throw socket.heard[1].error;
}

async function open(request, options?) {
  const { socket } = await openHub({ ...hub, agent: options?.agent }, request, options);
  afterTest(() => socket.close());
  return socket;
}

/** Opens one leg of a relay, and resolves on the hub's reply. It costs a fraction of `open`, and thousands are needed. */
async function openLeg(request, { login: { role, identity } }) {
  const socket = connect(UPGRADE);
  let heard = "";
  async function next(type: string) {
    const pattern = new RegExp(`\\{"type":"(?:${type})".*\\}`);
    while (!pattern.test(heard)) heard += (await once(socket, "data"))[0].toString("latin1");
    return JSON.parse(pattern.exec(heard)[0]);
  }
  const [{ nonce }, body] = [await next("challenge"), JSON.stringify(request)];
  const login = {
    role,
    keys: identity.keys,
    signature: identity.sign(loginStatement(hub.id, role, nonce, body)),
  };
  const text = Buffer.from(JSON.stringify({ type: "request", protocol: 1, body, login }));
  socket.write(Buffer.concat([Buffer.of(0x81, 0xfe, text.length >> 8, text.length, 0, 0, 0, 0), text]));
  const { error } = await next("reply|error");
  if (error) throw error;
}

const listen = (at: number, status = "") =>
  open({ type: "listen", pairingId: pairingIdOf(at), heartbeatSeconds: 120, status }, asHost);

/** Repeats `step`, 16 at a time, until the hub refuses. Gives the limit that it named, and how many steps worked. */
async function untilRefused(step: (at: number) => Promise<unknown>) {
  let [next, worked, limit] = [0, 0, undefined];
  const repeat = async () => {
    while (!limit && next < 3_000)
      await step(next++).then(
        () => worked++,
        (error) => (limit = error.detail?.limit ?? error),
      );
  };
  await Promise.all(Array.from({ length: 16 }, repeat));
  return [limit, worked];
}

const metric = async (name: string) =>
  Number(
    new RegExp(`^tool_host_hub_${name} (\\d+)`, "m").exec(await (await fetch(hub.metricsUrl)).text())?.[1],
  );

/** The well-behaved agent's open link works, and so does a new one. */
async function expectServed() {
  const fresh = new AgentProcess({ home: server.home, workspace: server.root });
  const calls = [talk, fresh.conversation()].map((each) =>
    each.call("ReadFile", { path: "a.txt", target: "box" }),
  );
  const results = await Promise.all(calls).finally(() => fresh.close());
  expect(results.map((result) => result.data?.content ?? result.error)).toEqual(["fine", "fine"]);
}

beforeAll(async () => {
  const host = new Machine(defer, CAPPED);
  server = new Machine(defer, CAPPED);
  plantRecords(join(server.home, "hub/pairings"));
  await new EnrolledAgents(server.home).add(rogue.keys);
  hub = await server.startHub(["--listen", "127.0.0.1", "--port", "0", "--metrics", "0"]);
  agent = new AgentProcess({ home: server.home, workspace: server.root });
  defer(() => agent.close());
  const [state, { url }] = [
    new HostState(host.home),
    await agent.directory.invite({ name: "box", hours: 1 }),
  ];
  const workspace = toWorkspace(state, scratch({ "a.txt": "fine" }, defer), "app");
  await acceptInvite(state, await examineInvite(url), { workspace, mode: "workspace", approver: "owner" });
  await host.serve();
  talk = agent.conversation();
  const apart = { localAddress: "127.0.0.9", closer: defer };
  dawdlers = [connect("GET / HTTP/1.1\r\n", apart).heard, (await greet(apart)).ended];
});
afterEach(() => expect([hub.child.exitCode, hub.child.signalCode]).toEqual([null, null]));
afterAll(cleanUp);

test("a header, a message, its fragments and its depth each have a limit", async () => {
  expect(await connect(`GET /healthz HTTP/1.1\r\nA: ${"a".repeat(17_000)}\r\n\r\n`).heard).toMatch(
    /^HTTP\/1.1 431/,
  );
  const [large, split, deep] = await Promise.all([greet(), greet(), greet()]);
  large.send("a".repeat(256 * 1024 + 1));
  for (let at = 0; at < 65; at++) split.send("a", { fin: false });
  deep.send(
    `{"type":"request","protocol":1,"body":"{\\"type\\":\\"hello\\"}","more":${"[".repeat(9_000)}${"]".repeat(9_000)}}`,
  );
  expect([(await large.ended).code, (await split.ended).code]).toEqual([1009, 1008]);
  expect((await deep.ended).error.code).toBe("LimitExceeded");
  await expectServed();
});

test("a flood of connections that never log in pushes out its own, also from the agent's address", async () => {
  // A client whose request is still on its way.
  const slow = Object.assign(connect(), { write: () => true });
  const route = Object.assign(new http.Agent(), { createConnection: () => slow });
  const turnedAway = open({ type: "hello" }, { agent: route }).catch((error) => error);
  await once(slow, "connect");
  const first = await greet();
  const flood = [];
  while (!first.heard[1] && flood.length < 3 * HUB_LIMITS.strangers) {
    const more = Array.from({ length: 100 }, () => connect());
    flood.push(...more);
    await Promise.all(more.map((socket) => once(socket, "connect")));
    await (await fetch(`${hub.url}/healthz`)).text();
  }
  for (const error of [await turnedAway, (await first.ended).error])
    expect(error).toMatchObject({ code: "HubUnavailable", detail: { limit: "strangers" } });
  expect(await flood[0].heard).toMatch(/^HTTP\/1.1 503/);
  expect(await metric("strangers")).toBeLessThanOrEqual(HUB_LIMITS.strangers);
  await expectServed();
});

test("a hub that runs out of file descriptors goes on when they are free again", async () => {
  const collector = `process.on("SIGUSR2", async () => {
    for (let round = 0; round < 3; round++) await new Promise((done) => (gc(), setImmediate(setImmediate, done)));
    console.log("collected");
  })`;
  const flags = `--expose-gc --import ${join(scratch({ "collector.mjs": collector }), "collector.mjs")}`;
  const node = join(
    scratch({ node: `#!/bin/sh\nulimit -n 100\nexec "${process.execPath}" ${flags} "$@"` }),
    "node",
  );
  chmodSync(node, 0o755);
  const tight = await Object.assign(new Machine(), { account: { node, cli: CLI } }).startHub();
  const flood = Array.from({ length: 100 }, () => connect("", { port: tight.port }));
  await Promise.race(flood.map(({ heard }) => heard));
  tight.child.kill("SIGUSR2");
  await tight.says(/collected/);
  for (const socket of flood) socket.destroy();
  await expect.poll(async () => (await fetch(`${tight.url}/healthz`)).status).toBe(200);
});

test("an address that guesses at invites is stopped, and another can still join", async () => {
  const guesser = { agent: new http.Agent({ localAddress: "127.0.0.2" }) };
  const claim = { pairingId: "f".repeat(64), keys: roguesHost.keys, box: "" };
  const guess = (at) =>
    open(
      at % 2
        ? { type: "peek", inviteId: randomId(10) }
        : { type: "claim", inviteId: inviteIdOf(CLAIMED), token: KEY, claim },
      guesser,
    ).catch((error) => (error.code === "InviteInvalid" ? undefined : Promise.reject(error)));
  expect(await untilRefused(guess)).toEqual(["guesses", HUB_LIMITS.guesses]);
  const page = `GET /i/${inviteIdOf(CLAIMED)} HTTP/1.1\r\nHost: hub\r\n\r\n`;
  expect(await connect(page, { localAddress: "127.0.0.2" }).heard).toMatch(
    /^HTTP\/1.1 429.*Try again in a minute/s,
  );
  expect((await examineInvite((await agent.directory.invite({ hours: 1 })).url)).hub.id).toBe(hub.id);

  const large = {
    type: "claim",
    inviteId: inviteIdOf(CLAIMED),
    token: KEY,
    claim: { ...claim, box: "b".repeat(2_049) },
  };
  await expect(open(large)).rejects.toMatchObject({ code: "LimitExceeded", detail: { limit: "claim" } });
});

test("an agent's invites, and the downloads that go with them, have a limit", async () => {
  const invite = () =>
    open({ type: "invite", inviteId: randomId(10), tokenHash: KEY, name: "a", seconds: 999 }, asAgent);
  expect(await untilRefused(invite)).toEqual(["pairings", 1]);

  const name = "tool-host-1.0.0-linux-x64.run";
  mkdirSync(join(server.home, "hub/downloads"));
  writeFileSync(join(server.home, "hub/downloads", name), Buffer.alloc(32 * 2 ** 20));
  async function download(inviteId: string) {
    const request = http.get(`${hub.url}/i/${inviteId}/${name}`, { agent: false }).on("error", () => {});
    afterTest(() => request.destroy());
    return (await once(request, "response"))[0].on("error", () => {}).statusCode;
  }
  const statuses = await Promise.all(Array.from({ length: 65 }, () => download(inviteIdOf(CLAIMED))));
  expect(statuses.sort()).toEqual([...Array(HUB_LIMITS.downloads).fill(200), 429]);
  const { url } = await agent.directory.invite({ hours: 1 });
  expect(await download(/\/i\/(\w+)/.exec(url)[1])).toBe(200);
});

test("an agent's statuses and unread replies have a limit", async () => {
  expect(await untilRefused((at) => listen(at, "s".repeat(32_768)))).toEqual(["statuses", 256]);
  expect(await untilRefused(() => linger({ type: "sync", inviteIds: [] }))).toEqual(["replies", 2]);
  await expectServed();
});

test("an agent's lingering requests have a limit", async () => {
  await expect.poll(() => open({ type: "forget", pairingIds: [] }, asAgent)).toBeDefined();
  const [limit, worked] = await untilRefused(() => linger({ type: "forget", pairingIds: [] }));
  expect([limit, worked >= HUB_LIMITS.requests - 1]).toEqual(["requests", true]);
  await expectServed();
});

test("relays have a limit for a machine and for an agent", { timeout: 180_000 }, async () => {
  await expect.poll(() => open({ type: "forget", pairingIds: [] }, asAgent)).toBeDefined();
  const hosts = await Promise.all(Array.from({ length: 9 }, (_, at) => listen(at)));
  for (const [at, socket] of hosts.entries())
    void (async () => {
      for (let ring; (ring = await socket.next());)
        await openLeg({ type: "answer", pairingId: pairingIdOf(at), ticket: ring.ticket }, asHost);
    })();
  const dial = (at) => openLeg({ type: "dial", pairingId: pairingIdOf(at) }, asAgent);
  expect(await untilRefused(() => dial(0))).toEqual(["pairingRelays", HUB_LIMITS.pairingRelays]);
  const rest = HUB_LIMITS.agentRelays - HUB_LIMITS.pairingRelays;
  expect(await untilRefused((at) => dial(1 + (at % 8)))).toEqual(["agentRelays", rest]);
  await expectServed();
});

test("a connection that dawdles is told so, and closed", async () => {
  const [heard, { error }] = await Promise.all(dawdlers);
  expect([heard.slice(0, 12), error.code]).toEqual(["HTTP/1.1 408", "Timeout"]);
  expect(await metric('limited_total{limit="login"}')).toBeGreaterThanOrEqual(2);
});

test("hub.md gives each limit's value", () => {
  const page = readFileSync(new URL("../../docs/reference/hub.md", import.meta.url), "utf8");
  for (const [name, value] of Object.entries(HUB_LIMITS)) {
    const shown = value >= 2 ** 20 ? `${value / 2 ** 20} MiB` : value.toLocaleString("en");
    expect(page).toMatch(new RegExp(`^\\| \`${name}\` \\|.*\\| ${shown} \\|`, "m"));
  }
});
