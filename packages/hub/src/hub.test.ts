import { once } from "node:events";
import net from "node:net";
import { EnrolledAgents, openReceiver } from "@tool-host/platform";
import {
  admissionToken,
  askHub,
  echoed,
  hashToken,
  HUB_LIMITS,
  HUB_REPLIES,
  HubRequest,
  Identity,
  loginStatement,
  openHub,
  randomId,
  SOCKET_PATH,
} from "@tool-host/protocol";
import { expect, test, vi } from "vitest";
import { WebSocket } from "ws";
import { hubMetric } from "../../../test/rig/hub-metric.ts";
import { afterTest, scratch } from "../../../test/rig/scratch.ts";
import { startHub } from "./hub.ts";

const [agent, host] = [0, 1].map(() => new Identity(Identity.newSecret()));
const [asAgent, asHost] = [
  { login: { role: "agent", identity: agent } },
  { login: { role: "host", identity: host } },
];

async function newHub() {
  const [home, anywhere] = [scratch(), { listen: "127.0.0.1", port: 0 }];
  await new EnrolledAgents(home).add(agent.keys);
  const hub = await startHub({ home, settings: { ...anywhere, metrics: anywhere } });
  afterTest(() => hub.close());
  return { ...hub.about, home };
}

/** Gives the request with which the new pairing's host listens. */
async function pairUp(hub, box = "") {
  const [inviteId, pairingId, token] = [randomId(10), randomId(32), admissionToken("")];
  await askHub(
    hub,
    { type: "invite", inviteId, tokenHash: hashToken(token), name: "", seconds: 999 },
    asAgent,
  );
  await askHub(hub, { type: "claim", inviteId, token, claim: { pairingId, keys: host.keys, box } });
  return { type: "listen", pairingId, heartbeatSeconds: 120, status: "" };
}

async function greet(hub, options = {}) {
  const socket = new WebSocket(hub.url + SOCKET_PATH, options).on("error", () => {});
  afterTest(() => socket.terminate());
  const [challenge] = await once(socket, "message");
  return Object.assign(socket, { nonce: JSON.parse(challenge).nonce });
}

async function listen(hub, request, options?) {
  const [socket, body] = [await greet(hub, options), JSON.stringify(request)];
  const signature = host.sign(loginStatement(hub.id, "host", socket.nonce, body));
  const login = { role: "host", keys: host.keys, signature };
  socket.send(JSON.stringify({ type: "request", protocol: 1, body, login }));
  await once(socket, "message");
  return socket;
}

test.each(["ping", "pong", "send"])("a stranger cannot keep the hub busy with %s", async (how) => {
  const hub = await newHub();
  const flooder = await greet(hub);
  const frame = () => flooder[how]('{"type":"other"}');
  for (let at = 1; at < HUB_LIMITS.frames; at++) frame();
  expect(await echoed(flooder)).toBe(true);
  // Nothing may follow this one: bytes that reach a closed socket reset it, and the refusal can be lost with it.
  frame();
  const [[told]] = await Promise.all([once(flooder, "message"), once(flooder, "close")]);
  expect(JSON.parse(told).error.detail).toEqual({ limit: "frames" });
  expect(await (await fetch(hub.metricsUrl)).text()).toContain('limited_total{limit="frames"} 1\n');
});

test("a long list of wrong items costs one complaint, at the hub and at the agent", () => {
  const wrong = Array(1_000).fill(0);
  const parsed = [
    HubRequest.safeParse({ type: "sync", inviteIds: wrong }),
    HubRequest.safeParse({ type: "forget", pairingIds: wrong }),
    HUB_REPLIES.sync.safeParse({ claims: wrong, lapsed: wrong, online: wrong, revocations: wrong }),
  ];
  expect(parsed.map(({ error }) => error.issues.length)).toEqual([1, 1, 4]);
});

test("sealed text is base64url, so that it cannot swell in a reply", async () => {
  const [hub, swelling] = [await newHub(), "\u0001\u4e00"];
  const unreadable = { code: "ProtocolMismatch" };
  await expect(pairUp(hub, swelling)).rejects.toMatchObject(unreadable);
  const request = await pairUp(hub);
  await expect(openHub(hub, { ...request, status: swelling }, asHost)).rejects.toMatchObject(unreadable);
  const socket = await listen(hub, request);
  socket.send(JSON.stringify({ type: "status", status: swelling }));
  expect(await echoed(socket)).toBe(false);
});

test("a status that is never finished counts as a status, until its socket closes", async () => {
  const [hub, { statuses }] = [await newHub(), HUB_LIMITS];
  afterTest(() => (HUB_LIMITS.statuses = statuses));
  HUB_LIMITS.statuses = 50_000;
  const requests = [await pairUp(hub), await pairUp(hub), await pairUp(hub)];
  async function begin(socket) {
    socket.send("a".repeat(40_000), { fin: false });
    // A ping that comes in the same read is answered before the read is counted.
    return (await echoed(socket)) && echoed(socket);
  }
  const [first, second, third] = await Promise.all(requests.map((request) => listen(hub, request)));
  for (let at = 0; at < 100; at++) third.send(JSON.stringify({ type: "status", status: "a".repeat(900) }));
  expect([await echoed(third), await begin(first), await begin(second)]).toEqual([true, true, false]);
  first.close();
  const online = async () => (await askHub(hub, { type: "sync", inviteIds: [] }, asAgent)).online;
  await expect.poll(online).toHaveLength(1);
  expect(await begin(third)).toBe(true);
});

test("a host that fails to show that it is alive loses its socket, also if its rival has left", async () => {
  const hub = await newHub();
  const request = await pairUp(hub);
  const mute = await listen(hub, request, { autoPong: false });
  const gone = new AbortController();
  const rival = openHub(hub, { ...request, heartbeatSeconds: 0.2 }, { ...asHost, signal: gone.signal });
  mute.once("ping", () => gone.abort());
  await Promise.allSettled([rival, once(mute, "close")]);
  expect((await askHub(hub, { type: "sync", inviteIds: [] }, asAgent)).online).toEqual([]);
});

test("a connection is closed after its one answer", async () => {
  const socket = net.connect((await newHub()).port, "127.0.0.1");
  const request = "GET /healthz HTTP/1.1\r\nHost: hub\r\n\r\n";
  let heard = "";
  socket.on("error", () => {}).on("data", (data) => (heard += data));
  socket.once("data", () => socket.write(request)).write(request);
  await new Promise((closed) => socket.on("close", closed));
  expect(heard.match(/HTTP\/1.1 \d+/g)).toEqual(["HTTP/1.1 200"]);
});

test("an agent keeps a socket that it was handed while it answers pings, and no longer", async () => {
  const hub = await newHub();
  const request = await pairUp(hub);
  const { pairingId } = request;
  const { socket: waiting } = await openHub(hub, request, asHost);
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  afterTest(() => void vi.useRealTimers());
  const local = { ...hub, openReceiver: () => openReceiver(hub.home) };
  const dialled = openHub(local, { type: "dial", pairingId }, asAgent);
  const { ticket } = await waiting.next();
  const { socket: far } = await openHub(hub, { type: "answer", pairingId, ticket }, asHost);
  const { socket: near, reply } = await dialled;
  far.hasWorked = true;
  far.stream.resume();
  for (const socket of [waiting, near, far]) afterTest(() => socket.close());
  expect(reply).toEqual({ handedOver: true });

  const beat = () => vi.advanceTimersByTime(120_000);
  for (let beats = 0; beats < 4; beats++) {
    beat();
    await once(near.socket, "ping");
    await askHub(hub, { type: "hello" }); // By now the hub has read the answer.
  }
  near.socket.pause();
  for (let beats = 0; beats < 4; beats++) beat();
  await far.closed;
});

test("neither leg of a relay is still waiting to log in, which would end it in seconds", async () => {
  const hub = await newHub();
  const request = await pairUp(hub);
  const { pairingId } = request;
  const { socket: waiting } = await openHub(hub, request, asHost);
  const dialled = openHub(hub, { type: "dial", pairingId }, asAgent);
  const { ticket } = await waiting.next();
  const { socket: far } = await openHub(hub, { type: "answer", pairingId, ticket }, asHost);
  const { socket: near } = await dialled;
  for (const socket of [waiting, near, far]) afterTest(() => socket.close());
  await expect.poll(() => hubMetric(hub, "strangers")).toBe(0);
  expect(await hubMetric(hub, "relays")).toBe(1);
});
