import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { loadPlatformChecks } from "@tool-host/platform";
import { deferred, greetHub, LIMIT_HEADER } from "@tool-host/protocol";
import { describe, expect, test } from "vitest";
import { certificate } from "../../rig/certificate.ts";
import { faultyPair, silentCommand, watchedCall } from "../../rig/faulty-pair.ts";
import { listenOnLoopback } from "../../rig/faulty-proxy.ts";
import { invited } from "../../rig/invited.ts";
import { reserveNginx } from "../../rig/nginx.ts";
import { codeOf, pair } from "../../rig/pair.ts";
import { lacks } from "../../rig/programs.ts";
import { readTree, scratch } from "../../rig/scratch.ts";

/** The environment of a process that runs `code` before the program. */
const preloading = (code) => ({
  NODE_OPTIONS: `--import ${pathToFileURL(join(scratch({ "preload.mjs": code }), "preload.mjs"))}`,
});

test("https:// for a hub without TLS is told from a firewall, and from a fault in TLS", async () => {
  const { checkReach } = await loadPlatformChecks();
  async function advice(server) {
    const hub = { url: `https://127.0.0.1:${await listenOnLoopback(server)}`, agent: new https.Agent() };
    return [await greetHub(hub).catch(({ message }) => message), (await checkReach(hub, "")).at(0).fix];
  }
  for (const said of await advice(http.createServer())) expect(said).toContain("the address with http://");
  for (const said of await advice(https.createServer())) expect(said).not.toContain("http://");
});

describe("the host's link", () => {
  test("waits longer when a crowded hub turns it away, and doctor tells that from a stopped hub", async () => {
    const env = preloading(`Math.random = () => 0.9;
      const start = setTimeout;
      globalThis.setTimeout = (work, ms, ...rest) => (console.error("waits", ms), start(work, ms, ...rest));`);
    const { host, serving, state } = await pair({ env });
    const crowded = http.createServer((_, response) =>
      response.writeHead(503, { [LIMIT_HEADER]: "strangers" }).end(),
    );
    const url = `http://127.0.0.1:${await listenOnLoopback(crowded)}`;
    await state.pairings.update(({ pairings }) => void (pairings[0].hub.url = url));
    await serving.says(/waits 13500\n/);
    const { findings } = await host.json("doctor");
    expect(findings.find(({ id }) => id === "hub.reach").fix).toMatch(/^Try again/);
  });

  test("is seen to be dead when traffic is silently dropped, and is redialled", async () => {
    const { legs, agent, host, serving } = await faultyPair({ config: { heartbeatSeconds: "0.4" } });
    const online = () => expect.poll(async () => (await agent.json("list")).machines[0].online);
    await online().toBe(true);
    const dialled = legs.host.arrived.length;
    legs.host.arrivals = "swallow";
    legs.host.blackhole();
    await online().toBe(false);
    await serving.says(/Offline for/);
    expect((await host.json("status")).state).toBe("offline");
    // The first redial is swallowed too.
    await expect.poll(() => legs.host.arrived.length).toBeGreaterThan(dialled);
    legs.host.arrivals = "pass";
    await online().toBe(true);
  });

  test("stays online when its old socket closes after the new one opened", async () => {
    const { legs, agent, serving } = await faultyPair();
    const [old] = legs.host.live;
    old.swallow();
    old.client.destroy();
    await serving.says(/Online for/, 2);
    await expect.poll(() => old.hub.destroyed).toBe(true);
    expect((await agent.json("list")).machines[0].online).toBe(true);
    expect((await agent.run(["test", "box"])).status).toBe(0);
    expect(serving.stderr.match(/Offline for/g)).toHaveLength(1);
  });

  test("is redialled ever more slowly while the hub accepts and closes at once", async () => {
    const { legs } = await faultyPair();
    const { arrived } = legs.host;
    legs.host.arrivals = "close";
    arrived.length = 0;
    legs.host.cut();
    await expect.poll(() => arrived.length).toBeGreaterThanOrEqual(4);
    // A busy machine only adds to a delay. Jitter takes at most half off 0.4, 0.8 and 1.6 s.
    expect(arrived[3] - arrived[0]).toBeGreaterThan(1_300);
  });
});

test("a silent command survives nginx, as hubs.md sets it up, cutting idle sockets", async (context) => {
  const files = certificate(context);
  const nginx = await reserveNginx(context, files, "2s");
  const flags = ["--listen", "127.0.0.1", "--port", "0", "--public-url", `${nginx.url}/`];
  const { url, hub, dir, joins, goOnline, connect } = await invited(flags, ["--approver", "agent"]);
  await nginx.passTo(hub.port);
  expect(url).toMatch(`${nginx.url}/i/`);
  const env = { NODE_EXTRA_CA_CERTS: files.cert };
  const astray = await joins(env, url.replace("/tool-host", ""));
  expect(astray.stderr).toContain("A web server answered in its place");

  await goOnline(env);
  const talk = await connect();
  const background = { ...silentCommand("silent"), runInBackground: true, yieldTimeMs: 1 };
  const { sessionId } = (await talk.call("Exec", background, { onApproval: () => true })).data;
  // A call that runs sends progress each second. One that waits for a person leaves the link idle.
  const person = deferred<boolean>();
  const asking = watchedCall(talk, "Exec", { command: "touch go" }, { onApproval: () => person.promise });
  await asking.hears("reconnected");
  person.resolve(true);
  expect(codeOf(await asking.result)).toBe("ok");
  const read = await talk.call("WriteStdin", { sessionId, yieldTimeMs: 30_000 });
  expect(read.data).toMatchObject({ exitCode: 0, output: "done\n" });
  expect(readTree(dir)).toEqual({ go: "", "silent.ran": "x\n" });
});

test("the hub serves TLS itself, to a host that trusts its certificate", async (context) => {
  const { cert, key } = certificate(context, "IP:127.0.0.1");
  const flags = ["--listen", "127.0.0.1", "--port", "0", "--tls-cert", cert, "--tls-key", key];
  const { url, joins, goOnline, connect } = await invited(flags);
  expect(url).toMatch(/^https:\/\/127\.0\.0\.1:/);
  expect(await joins({})).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("NODE_EXTRA_CA_CERTS"),
  });
  const env = { NODE_EXTRA_CA_CERTS: cert };
  expect((await joins(env, url.replace("127.0.0.1", "localhost"))).stderr).toContain("is for another name");
  await goOnline(env);
  expect(codeOf(await (await connect()).call("ReadFile", { path: "." }))).toBe("ok");
});

test("the hub and the invite work over IPv6", async (context) => {
  const probe = net.createServer().listen(0, "::1");
  await once(probe, "listening").catch(() => lacks(context, "IPv6 on loopback"));
  probe.close();
  const { url, hub, agent, goOnline, connect } = await invited(["--listen", "::1", "--port", "0"]);
  expect(url).toMatch(`http://[::1]:${hub.port}/i/`);
  expect((await agent.json("invite", "--host", "::1")).url).toMatch(`http://[::1]:${hub.port}/i/`);
  await goOnline({});
  expect(codeOf(await (await connect()).call("ReadFile", { path: "." }))).toBe("ok");
});

test("a host whose clock is ten minutes behind joins, connects and asks", async () => {
  const env = preloading(`
    const now = Date.now;
    Date.now = () => now() - 600_000;
    globalThis.Date = new Proxy(Date, {
      construct: (real, given) => new real(...(given.length > 0 ? given : [Date.now()])),
    });`);
  const { host, goOnline, connect } = await invited(undefined, ["--approver", "agent"]);
  await goOnline(env);
  const talk = await connect();
  let minutesLeft;
  const onApproval = ({ expiresAt }) => ((minutesLeft = (Date.parse(expiresAt) - Date.now()) / 60_000), true);
  expect(codeOf(await talk.call("Exec", { command: "true" }, { onApproval }))).toBe("ok");
  expect(minutesLeft).toBeGreaterThan(3);
  expect(minutesLeft).toBeLessThanOrEqual(5);

  const call = watchedCall(talk, "Exec", { command: "true" }, { onApproval: () => new Promise(() => {}) });
  await call.hears("approval");
  const [{ id, expiresAt }] = (await host.json("approvals", "list")).approvals;
  expect(Date.parse(expiresAt), "by the true clock").toBeLessThan(Date.now());
  await host.run(["approvals", "allow", id], { env });
  expect(codeOf(await call.result)).toBe("ok");
});

test("join names a host name that does not resolve, and the inviter's fix", async () => {
  const env = preloading(`
    import dns from "node:dns";
    dns.lookup = (name, _options, done) =>
      process.nextTick(done, Object.assign(new Error("getaddrinfo ENOTFOUND " + name), { code: "ENOTFOUND" }));`);
  const { url, joins } = await invited();
  const { status, stderr } = await joins(env, url.replace("127.0.0.1", "laptop.invalid"));
  expect(status).toBe(1);
  expect(stderr).toMatch(/laptop\.invalid does not resolve on this machine.*tool-host invite --host ADDRESS/);
  expect((await joins({})).status).toBe(0);
});
