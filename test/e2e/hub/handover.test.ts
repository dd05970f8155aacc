import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readlinkSync, statSync } from "node:fs";
import { Socket } from "node:net";
import { EnrolledAgents, handoverPath, openReceiver, reloadRunningHub } from "@tool-host/platform";
import { HubAccess } from "../../../packages/agent/src/machines/hub-access.ts";
import {
  AgentChannel,
  askHub,
  Identity,
  idOf,
  openHub,
  pairingKey,
  signRevocation,
} from "@tool-host/protocol";
import { expect, test } from "vitest";
import { FaultyProxy } from "../../rig/faulty-proxy.ts";
import { hubMetric } from "../../rig/hub-metric.ts";
import { pair, type PairOptions } from "../../rig/pair.ts";
import { afterTest } from "../../rig/scratch.ts";

const isLinux = process.platform === "linux";

/** A pair whose hub serves metrics, and a `dial` that gives the socket itself. */
async function measuredPair(options?: PairOptions) {
  const paired = await pair({ mode: "full", metrics: true, ...options });
  const [{ pairingId, keys }, identity] = [
    await paired.inviter.directory.find("box"),
    await paired.inviter.state.identity(),
  ];
  const metric = (name: string) => hubMetric(paired.hub, name);
  async function dial() {
    const { socket, reply } = await new HubAccess(paired.inviter.state).open({ type: "dial", pairingId });
    afterTest(() => socket.close());
    const key = pairingKey("channel", identity, keys, pairingId);
    return { socket, reply, channel: await AgentChannel.connect(socket, { key, heartbeatSeconds: 120 }) };
  }
  return { ...paired, pairingId, identity, metric, dial };
}

function socketsOf(pid: number) {
  const targetOf = (fd: string) => {
    try {
      return `${fd} ${readlinkSync(`/proc/${pid}/fd/${fd}`)}`;
    } catch {
      return "";
    }
  };
  return readdirSync(`/proc/${pid}/fd`)
    .map(targetOf)
    .filter((target) => / (socket:|\/dev\/null)/.test(target));
}

test("a link works without the hub, which still counts it, and ends with the hub", async () => {
  const { hub, agent, dial, metric } = await measuredPair();
  const { channel } = await dial();
  hub.child.kill("SIGSTOP");
  expect(await channel.flush()).toBe(true);
  hub.child.kill("SIGCONT");
  expect(await Promise.all(["relays", "relays_handed_over", "relayed_bytes_total"].map(metric))).toEqual([
    1, 1, 0,
  ]);
  expect(statSync(handoverPath(agent.home)).mode & 0o077).toBe(0);
  await hub.stop("SIGKILL");
  await channel.closed;
});

test.runIf(isLinux)("no descriptor is left when an agent or a host is killed", async () => {
  const { hub, serving, agent, dial, metric } = await measuredPair();
  const before = new Set([hub.pid, serving.child.pid].flatMap(socketsOf));
  const added = (pid: number) => socketsOf(pid).filter((socket) => !before.has(socket));
  const script = `const { createAgent } = await import(process.argv[1]);
    await (await createAgent()).conversation().call("RemoteToolHost.Connect", { hostId: "box" });
    console.log("connected");
    setInterval(() => {}, 1000);`;
  const args = ["--input-type=module", "-e", script, new URL("../../../dist/index.js", import.meta.url).href];
  const victim = spawn(process.execPath, args, { env: agent.env, cwd: agent.root });
  afterTest(() => void victim.kill("SIGKILL"));
  await once(victim.stdout, "data");
  expect(await metric("relays_handed_over")).toBe(1);
  victim.kill("SIGKILL");
  // The heartbeat would take 45 s.
  await expect.poll(() => added(serving.child.pid), { timeout: 20_000 }).toEqual([]);

  const { channel } = await dial();
  await serving.stop("SIGKILL");
  await channel.closed;
  await expect.poll(() => added(hub.pid)).toEqual([]);
  expect(await metric("relays")).toBe(0);
});

test.each(["a revocation", "the agent's removal"])(
  "%s cuts a link, though its agent does not listen",
  async (cause) => {
    const { hub, agent, state, pairingId, identity, dial } = await measuredPair();
    const { socket, channel } = await dial();
    socket.socket.pause();
    if (cause === "a revocation") {
      // Signed in the host's name, so that the host sees no reason to close anything itself.
      const revocation = signRevocation(await state.identityOf(pairingId), "host", pairingId);
      await askHub(hub, { type: "revoke", revocation });
    } else {
      await new EnrolledAgents(agent.home).remove(idOf(identity.keys));
      await reloadRunningHub(agent.home);
    }
    await channel.closed;
    expect(channel.isOpen).toBe(false);
  },
);

test("a receiver gets nothing without the agent's login, and a dial that names none is relayed", async () => {
  const { hub, agent, pairingId, identity } = await measuredPair();
  const dial = (receiver, as: Identity) =>
    openHub(
      { ...hub, openReceiver: () => receiver },
      { type: "dial", pairingId },
      { login: { role: "agent", identity: as } },
    );
  const receiver = openReceiver(agent.home);
  await expect(dial(receiver, new Identity(Identity.newSecret()))).rejects.toThrow(/does not accept/);
  expect(await receiver.socket).toBeUndefined();

  const { socket, reply } = await dial({ ...receiver, name: Promise.resolve("0".repeat(32)) }, identity);
  socket.close();
  expect(reply).toEqual({});
});

test("an agent that cannot be passed a socket is relayed", async () => {
  const { hub, agent, pairingId, identity, metric } = await measuredPair();
  const receiver = openReceiver(agent.home);
  const losing = { ...receiver, socket: receiver.socket.then((passed) => void passed.destroy()) };
  const { socket, reply } = await openHub(
    { ...hub, openReceiver: () => losing },
    { type: "dial", pairingId },
    { login: { role: "agent", identity } },
  );
  afterTest(() => socket.close());
  expect(reply).toEqual({});
  await expect.poll(() => Promise.all(["relays", "relays_handed_over"].map(metric))).toEqual([1, 0]);
});

test("a host behind a proxy is relayed", async () => {
  const { dial, metric } = await measuredPair({ via: (port) => new FaultyProxy().open(port) });
  expect(await (await dial()).channel.flush()).toBe(true);
  expect(await Promise.all(["relays", "relays_handed_over"].map(metric))).toEqual([1, 0]);
  expect(await metric("relayed_bytes_total")).toBeGreaterThan(0);
});

test("relays that share the hub's buffer keep their bytes apart, also while their readers are behind", async () => {
  const { hub, serving, state, pairingId, identity } = await measuredPair();
  await serving.stop();
  const asHost = { login: { role: "host", identity: await state.identityOf(pairingId) } };
  const { socket: waiting } = await openHub(
    hub,
    { type: "listen", pairingId, heartbeatSeconds: 120, status: "" },
    asHost,
  );
  afterTest(() => waiting.close());
  const copies = [];
  for (let relay = 0; relay < 3; relay++) {
    const dialled = openHub(hub, { type: "dial", pairingId }, { login: { role: "agent", identity } });
    const { ticket } = await waiting.next();
    const { socket: far } = await openHub(hub, { type: "answer", pairingId, ticket }, asHost);
    const { socket: near } = await dialled;
    for (const socket of [near, far]) {
      socket.hasWorked = true;
      socket.stream.pause();
      afterTest(() => socket.close());
    }
    copies.push([near.stream, far.stream], [far.stream, near.stream]);
  }
  const sent = copies.map(() => randomBytes(16 * 2 ** 20));
  copies.forEach(([from], at) => from.write(sent[at]));
  await askHub(hub, { type: "hello" });
  const intact = copies.map(async ([, to], at) => {
    const pieces = [];
    let length = 0;
    await new Promise((done) =>
      to
        .on("data", (piece) => (pieces.push(piece), (length += piece.length) >= sent[at].length && done()))
        .resume(),
    );
    return to instanceof Socket && Buffer.concat(pieces).equals(sent[at]);
  });
  expect(await Promise.all(intact)).toEqual(copies.map(() => true));
});
