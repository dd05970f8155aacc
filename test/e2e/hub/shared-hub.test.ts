import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { AgentProcess, hubsInUse, leaveHub, useHub } from "@tool-host/agent";
import { acceptInvite, examineInvite, HostState, toWorkspace } from "@tool-host/host";
import { EnrolledAgents } from "@tool-host/platform";
import {
  askHub,
  enrolmentLink,
  newEnrolment,
  parseInvite,
  randomId,
  signRevocation,
  voucherOf,
} from "@tool-host/protocol";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { networkMount } from "../../rig/disks.ts";
import { Machine } from "../../rig/machine.ts";
import { codeOf, pair, sharedByFile } from "../../rig/pair.ts";
import { afterTest, readTree, scratch } from "../../rig/scratch.ts";

function newAgent(defer = afterTest) {
  const [machine, notices] = [new Machine(defer), []];
  const onNotice = (notice) => notices.push(notice);
  const agent = new AgentProcess({ home: machine.home, workspace: scratch({}, defer), onNotice });
  defer(() => agent.close());
  return Object.assign(agent, { machine, notices });
}

/** Pairs a machine that shares one file, whose text is its name. */
async function addMachine(agent, name: string, machine: Machine) {
  const state = new HostState(machine.home);
  const { url } = await agent.directory.invite({ name, hours: 1 });
  const workspace = toWorkspace(state, scratch({ name }, machine.defer), "app");
  await acceptInvite(state, await examineInvite(url), { workspace, mode: "workspace", approver: "owner" });
  return agent.directory.find(name);
}

async function read(agent, target: string) {
  const result = await agent.conversation().call("ReadFile", { path: "name", target });
  return result.ok ? result.data.content : result.error.code;
}

const onlineOf = async (agent) =>
  Object.fromEntries((await agent.directory.list()).map(({ name, online }) => [name, online]));

describe("one hub for two agents", () => {
  const { defer, cleanUp } = sharedByFile();
  afterAll(cleanUp);
  let server, hub, ann, bob, annLink, annBox;
  const enroll = async (...flags) => (await server.json("hub", "enroll", ...flags)).url;

  beforeAll(async () => {
    [server, ann, bob] = [new Machine(defer), newAgent(defer), newAgent(defer)];
    hub = await server.startHub(["--listen", "127.0.0.1", "--port", "0", "--metrics", "0"]);
    annLink = await enroll("--name", "ann");
    await ann.machine.run(["hub", "use", "-"], { input: `Run: tool-host hub use <${annLink}>.\n` });
    await useHub(bob.state, await enroll("--name", "bob"));
    // One of the two is the hub's own machine, as for a laptop that roams.
    const host = new Machine(defer);
    annBox = await addMachine(ann, "anns", host);
    await addMachine(bob, "bobs", server);
    await Promise.all([host.serve(), server.serve()]);
  });

  test("each sees and reaches only its own machine, and runs no hub", async () => {
    expect([await onlineOf(ann), await onlineOf(bob)]).toEqual([{ anns: true }, { bobs: true }]);
    expect([await read(ann, "anns"), await read(bob, "bobs")]).toEqual(["anns", "bobs"]);
    expect(await read(bob, annBox.id)).toBe("HostNotRegistered");
    expect(existsSync(join(ann.machine.home, "hub"))).toBe(false);
  });

  test("knowing another's pairing and invite is of no use", async () => {
    const [identity, { pairingId }] = [await bob.state.identity(), annBox];
    const ask = (request, role = "agent") =>
      askHub(hub, request, { login: { role, identity } }).catch((error) => `${error.code}: ${error.message}`);
    const unknown = await ask({ type: "dial", pairingId: "0".repeat(64) });
    expect(unknown).toMatch(/^HostNotRegistered/);
    expect(await ask({ type: "dial", pairingId })).toBe(unknown);
    expect(await ask({ type: "listen", pairingId, heartbeatSeconds: 15, status: "" }, "host")).toBe(unknown);
    for (const by of ["agent", "host"]) {
      const revocation = signRevocation(identity, by, pairingId);
      expect(await ask({ type: "revoke", revocation })).toMatch(/^AuthenticationFailed/);
    }
    await ask({ type: "forget", pairingIds: [pairingId] });

    const { url } = await ann.directory.invite({ hours: 1 });
    const inviteId = parseInvite(url).id;
    const overwrite = { type: "invite", inviteId, tokenHash: "a".repeat(43), name: "bob", seconds: 60 };
    expect(await ask(overwrite)).toMatch(/^HubUnavailable/);
    const news = await ask({ type: "sync", inviteIds: [inviteId] });
    expect([news.lapsed, JSON.stringify(news).includes(pairingId)]).toEqual([[inviteId], false]);
    expect((await examineInvite(url)).agent.id).toBe((await ann.state.identity()).id);
    expect(await read(ann, "anns")).toBe("anns");
  });

  test("a link enrolls one agent, and only while it lasts", async () => {
    const [eve, other] = [newAgent(), newAgent()];
    const lapsed = newEnrolment(hub.url, hub.id);
    await new EnrolledAgents(server.home).offer({
      keys: voucherOf(lapsed).keys,
      expiresAt: new Date().toISOString(),
    });
    for (const link of [annLink, enrolmentLink(lapsed), enrolmentLink(newEnrolment(hub.url, hub.id))])
      await expect(useHub(eve.state, link)).rejects.toThrow(/expired, has been used, or is mistyped/);
    await expect(useHub(eve.state, annLink.split("#")[0])).rejects.toThrow(/cut short/);
    await expect(useHub(eve.state, hub.url)).rejects.toThrow(/has not enrolled this agent/);
    await expect(examineInvite(annLink)).rejects.toThrow(/tool-host hub use/);
    expect(hubsInUse(eve.state)).toEqual([{ url: "local", current: true, machines: [] }]);

    const link = await enroll();
    expect((await fetch(link)).status).toBe(200);
    await useHub(ann.state, link); // It needs none, so it spends none.
    const raced = await Promise.allSettled([eve, other].map(({ state }) => useHub(state, link)));
    expect(raced.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
    expect(JSON.stringify(readTree(server.home))).not.toContain(link.split("#")[1]);
  });

  test("the hub's web page is not given an invite's secret", async () => {
    const { url, command, page } = await ann.machine.json("invite");
    expect(url).toMatch(/^tool-host:\/\//);
    expect([command.includes("http://"), page]).toEqual([false, `${hub.url}/i/${parseInvite(url).id}`]);
    const html = await (await fetch(page)).text();
    expect([html.includes("begins with tool-host://"), html.includes("cut short")]).toEqual([true, false]);
  });

  test("metrics count, name nobody, and are not on the public port", async () => {
    await read(ann, "anns");
    const text = await (await fetch(hub.metricsUrl)).text();
    expect(text).toMatch(/^tool_host_hub_pairings 2$/m);
    expect(text).toMatch(/^tool_host_hub_hosts_online 2$/m);
    expect(text).toMatch(/^tool_host_hub_relayed_bytes_total [1-9]\d{3}/m);
    expect(text).toMatch(/^tool_host_hub_requests_total\{type="claim",outcome="ok"\} 2$/m);
    expect(text).not.toMatch(/\b(ann|bob|127\.0)/);
    const page = readFileSync(new URL("../../../docs/reference/hub.md", import.meta.url), "utf8");
    for (const [, name] of text.matchAll(/^# TYPE tool_host_hub_(\w+)/gm))
      expect(page).toContain(`\`${name}\``);
    expect((await fetch(`${hub.url}/metrics`)).status).toBe(404);
  });

  test("a removed agent is cut off at once, and gets its pairings back with a new link", async () => {
    const { url } = await bob.directory.invite({ hours: 1 });
    const channel = await bob.remotes.linkTo(await bob.directory.find("bobs")).channel();
    expect((await server.json("hub", "remove", "bob")).name).toBe("bob");
    await channel.closed;
    await expect(bob.directory.list()).rejects.toThrow(/hub enroll/);
    await expect(examineInvite(url)).rejects.toThrow(/not known to the hub/);
    expect((await server.json("hub", "agents")).agents.map(({ name }) => name)).not.toContain("bob");
    expect(await read(ann, "anns")).toBe("anns");

    await useHub(bob.state, await enroll());
    await expect.poll(() => onlineOf(bob)).toEqual({ bobs: true });
  });

  test("past the links that it keeps, an agent closes each after its use, also one that failed", async () => {
    const agent = new AgentProcess({ home: ann.machine.home, workspace: scratch() });
    afterTest(() => agent.close());
    const { links } = agent.remotes;
    for (let at = 0; at < 128; at++) links.set(`other-${at}`, { close() {} });
    await Promise.all([agent.remotes.ping(annBox), agent.remotes.ping(annBox)]);
    expect(links.size).toBe(128);
    expect([await read(agent, "anns/unshared"), links.size]).toEqual([
      expect.stringMatching(/^Workspace/),
      128,
    ]);
  });

  test("a link cannot move a hub's machines unseen, or store an address that cannot be left", async () => {
    const elsewhere = hub.url.replace("127.0.0.1", "localhost");
    await useHub(ann.state, enrolmentLink(newEnrolment(elsewhere, hub.id)));
    expect(ann.notices.at(-1)).toContain(`If it has not moved, run: tool-host hub use ${hub.url}`);
    await useHub(ann.state, hub.url);
    const odd = enrolmentLink(newEnrolment(`${hub.url}/$(id)`, hub.id));
    await expect(useHub(ann.state, odd)).rejects.toThrow(/not a plain address/);
  });

  test("an agent with more open invites than one request holds still lists its machines", async () => {
    const invites = Array.from({ length: 11_000 }, () => ({ id: randomId(10), hub: hub.id }));
    await ann.state.machines.update((stored) => stored.invites.push(...invites));
    const before = ann.state.machines.read().invites.length;
    expect(await onlineOf(ann)).toEqual({ anns: true });
    expect(ann.state.machines.read().invites).toHaveLength(before - invites.length);
  });

  test("a machine stays with its hub, and a hub that is gone hides no other", async () => {
    const [second, host] = [new Machine(), new Machine()];
    const spare = await second.startHub();
    await useHub(ann.state, (await second.json("hub", "enroll")).url);
    const machine = await addMachine(ann, "far", host);
    await host.serve();
    expect([await read(ann, "anns"), await read(ann, "far")]).toEqual(["anns", "far"]);
    await ann.directory.invite({ name: "never", hours: 1 });

    await spare.stop();
    expect(await onlineOf(ann)).toEqual({ anns: true, far: false });
    expect(ann.notices.at(-1)).toContain(`Cannot reach the hub at ${spare.url}`);
    await expect(leaveHub(ann.state, spare.url)).rejects.toThrow(/First revoke .*: far\./);
    expect(await ann.directory.revoke(machine)).toMatchObject({ delivered: false });
    await ann.machine.ok("hub", "leave", spare.url);
    ann.notices.length = 0;
    expect([await onlineOf(ann), ann.notices]).toEqual([{ anns: true }, []]);
    expect(hubsInUse(ann.state).map(({ url }) => url)).toEqual(["local", hub.url]);
  });
});

test("a running host follows its hub to a new address, and no other hub", async () => {
  const rig = await pair({ files: { name: "box" } });
  const stranger = await new Machine().startHub();
  const refused = await rig.host.run(["hub", "address", stranger.url]);
  expect([refused.status, refused.stderr]).toEqual([
    1,
    expect.stringContaining("is not one that this machine"),
  ]);

  await rig.hub.stop();
  const moved = await rig.agent.startHub();
  expect(moved.stderr).toContain(`the hub was on port ${rig.hub.port}`);
  expect((await rig.host.run(["hub", "use", moved.url])).stderr).toContain("use tool-host hub address");
  expect(existsSync(join(rig.host.home, "agent"))).toBe(false);
  expect((await rig.host.json("hub", "address", `${moved.url}/`)).pairings).toMatchObject([
    { hub: moved.url },
  ]);
  await rig.serving.says(/Online for/, 2);
  expect(await read(rig.inviter, "box")).toBe("box");
});

test("a second live copy of a host is reported everywhere, waits, and takes over when the first has gone", async () => {
  const rig = await pair({ files: { name: "box" } });
  const talk = await rig.connect();
  const clone = new Machine();
  cpSync(rig.host.home, clone.home, { recursive: true, filter: (path) => !path.endsWith(".sock") });
  const copy = clone.start(["serve"]);
  await copy.says(/Another live copy .* is connected, so this one waits.*TOOL_HOST_HOME/);
  await rig.serving.says(/Another live copy .* is trying to connect.*TOOL_HOST_HOME/);

  expect(codeOf(await talk.call("ReadFile", { path: "name" }))).toBe("ok");
  expect((await rig.agent.run(["list"])).stderr).toMatch(/two live copies of box/);
  expect(await rig.host.ok("status")).toMatch(/^connected.*Another live copy/s);
  expect([rig.serving.stderr.includes("Offline"), copy.stderr.includes("Online")]).toEqual([false, false]);

  await rig.serving.stop();
  await copy.says(/Online for/);
  expect(await rig.inviter.directory.list()).toEqual([expect.not.objectContaining({ twin: true })]);
});

test("two machines that share a home folder each keep their own host, and leave each other's jobs alone", async (context) => {
  const rig = await pair({ mode: "full" });
  await rig.serving.stop();
  const rename = 'import os from "node:os"; os.hostname = () => "second";';
  const [first, second] = [
    {},
    { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(rename)}` },
  ].map((env) => new Machine(afterTest, { TOOL_HOST_HOME: networkMount(context, rig.host.home), ...env }));
  const serving = await first.serve();
  const { data } = await (await rig.connect()).call("Exec", { command: "sleep 600", detach: true });
  afterTest(() => first.run(["jobs", "kill", data.jobId]));

  await second.start(["serve"]).says(/Another live copy/);
  expect(await first.json("status")).toMatchObject({ state: "connected", pid: serving.child.pid, jobs: 1 });
  expect(await second.json("status")).toMatchObject({ state: "offline", serving: true });
});
