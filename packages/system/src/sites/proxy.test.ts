import dns from "node:dns/promises";
import { once } from "node:events";
import http from "node:http";
import { syncBuiltinESMExports } from "node:module";
import net from "node:net";
import { text } from "node:stream/consumers";
import { judgeSite, siteName } from "@tool-host/core";
import { deferred, ToolHostError, unlessAborted } from "@tool-host/protocol";
import { expect, onTestFinished, test, vi } from "vitest";
import { SiteProxy } from "./proxy.ts";
import { MAX_NOTED, MAX_OPEN_QUESTIONS, SiteGate } from "./gate.ts";

async function listening(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return server;
}

/** A proxy with one command, whose questions wait in `asked` until they are given a `yes` or a `no`. */
async function proxied(domains = [], rules = []) {
  const [asked, recorded] = [[], []];
  const authorizer = {
    judge: async (site) => judgeSite(site, { mode: "sandbox", rules, now: 0 }),
    record: (event) => recorded.push(event),
    ask(site, signal) {
      const { promise, resolve, reject } = deferred();
      const no = () => reject(new ToolHostError("ApprovalDeclined", "No."));
      asked.push({ name: siteName(site), via: site.via, yes: () => resolve("owner"), no });
      return unlessAborted(promise, signal);
    },
  };
  const proxy = new SiteProxy(await listening(net.createServer()));
  const gate = new SiteGate(authorizer, { config: { get: () => domains }, openQuestions: new Set() });
  onTestFinished(() => (gate.close(), proxy.close()));
  const { username, password } = new URL(proxy.admit(gate).HTTP_PROXY);
  const login = `Proxy-Authorization: Basic ${btoa(`${username}:${password}`)}\r\n`;
  const send = (head, withLogin = login) => {
    const client = net.connect(proxy.port, "127.0.0.1");
    client.write(`${head}\r\n${withLogin}\r\n`);
    return client;
  };
  const get = (site, ...more) =>
    text(send(`GET http://${site}/ HTTP/1.1\r\nHost: other.invalid\r\nConnection: close`, ...more));
  return { asked, recorded, send, get };
}

const echoingHost = () => listening(http.createServer(({ headers }, response) => response.end(headers.host)));
const siteOf = (server) => `127.0.0.1:${server.address().port}`;

/** Makes every name lead to loopback, and gives the names that were looked up. */
function namesLeadHere() {
  const lookup = vi.spyOn(dns, "lookup").mockResolvedValue([{ address: "127.0.0.1", family: 4 }]);
  for (const name of ["no_proxy", "NO_PROXY", "npm_config_no_proxy"]) vi.stubEnv(name, "*");
  syncBuiltinESMExports();
  onTestFinished(() => (lookup.mockRestore(), syncBuiltinESMExports(), void vi.unstubAllEnvs()));
  return () => lookup.mock.calls.map(([name]) => name);
}

test("a listed server is asked for its own site, whatever Host the command names", async () => {
  const listed = siteOf(await echoingHost());
  const { get } = await proxied([listed]);
  expect((await get(listed)).split("\r\n").at(-1)).toBe(listed);
});

test("a tunnel ends with its client, though the server would keep it open", async () => {
  const server = await listening(net.createServer({ allowHalfOpen: true }));
  const { send } = await proxied([siteOf(server)]);
  const client = send(`CONNECT ${siteOf(server)} HTTP/1.1`);
  const [[far]] = await Promise.all([once(server, "connection"), once(client, "data")]);
  client.destroy();
  await once(far.resume(), "end");
  const writing = setInterval(() => far.write("more"), 5);
  onTestFinished(() => clearInterval(writing));
  expect((await once(far, "error"))[0].code).toMatch(/EPIPE|ECONNRESET/);
});

test("a name is looked up only after its yes, and needs another if it leads to this machine", async () => {
  const [lookedUp, server] = [namesLeadHere(), await echoingHost()];
  const [{ port }, { asked, get }] = [server.address(), await proxied()];
  let connections = 0;
  server.on("connection", () => connections++);
  const answer = get(`a.invalid:${port}`);
  await expect.poll(() => asked).toMatchObject([{ name: `a.invalid:${port}` }]);
  expect(lookedUp()).toEqual([]);
  asked[0].yes();
  await expect.poll(() => asked[1]).toMatchObject({ name: siteOf(server), via: "a.invalid" });
  expect([lookedUp(), connections]).toEqual([["a.invalid"], 0]);
  asked[1].yes();
  expect(await answer).toMatch(/^HTTP\/1.1 200/);
});

test("a listed wildcard does not lead to this machine, and a listed name may", async () => {
  namesLeadHere();
  const { port } = (await echoingHost()).address();
  const { asked, get } = await proxied(["*.a.invalid", "b.invalid"]);
  expect(await get(`b.invalid:${port}`)).toMatch(/^HTTP\/1.1 200/);
  const answer = get(`x.a.invalid:${port}`);
  await expect.poll(() => asked).toMatchObject([{ via: "x.a.invalid" }]);
  asked[0].no();
  expect(await answer).toMatch(/^HTTP\/1.1 403/);
});

test("a command that tries many sites gets only so many questions, at once and after noes", async () => {
  const lookedUp = namesLeadHere();
  const { asked, get } = await proxied();
  const answers = Array.from({ length: MAX_OPEN_QUESTIONS }, (_, at) => get(`${at}.a.invalid`));
  await expect.poll(() => asked).toHaveLength(MAX_OPEN_QUESTIONS);
  expect(await get("more.invalid")).toMatch(/403[^]*too many sites/);
  for (const { no } of asked) no();
  await Promise.all(answers);
  expect(await get("more.invalid")).toMatch(/403[^]*too many sites/);
  expect([asked.length, lookedUp()]).toEqual([MAX_OPEN_QUESTIONS, []]);
});

test("a connection without the command's login raises no question, and borrows no yes", async () => {
  const site = siteOf(await echoingHost());
  const { asked, get } = await proxied();
  const answer = get(site);
  await expect.poll(() => asked).toHaveLength(1);
  asked[0].yes();
  expect(await answer).toMatch(/^HTTP\/1.1 200/);
  expect([await get(site, ""), asked.length]).toEqual([expect.stringMatching(/^HTTP\/1.1 407/), 1]);
});

test("on the machine's own loopback, whoever has no login gets the listed sites, and none that a rule allows", async () => {
  const [listed, ruled] = [siteOf(await echoingHost()), siteOf(await echoingHost())];
  const { get } = await proxied([listed], [{ kind: "site", match: ruled, decision: "allow" }]);
  const answers = await Promise.all([get(listed, ""), get(ruled), get(ruled, "")]);
  expect(answers.map((answer) => answer.split(" ")[1])).toEqual(["200", "200", "407"]);
});

test("more dots at its end get no name past a deny", async () => {
  const lookedUp = namesLeadHere();
  const rules = Object.entries({ "*": "allow", "a.invalid": "deny" });
  const { get, asked } = await proxied(
    [],
    rules.map(([match, decision]) => ({ kind: "site", match, decision })),
  );
  for (const name of ["a.invalid.", "a.invalid.."]) expect(await get(name)).toMatch(/^HTTP\/1.1 403/);
  expect([lookedUp(), asked]).toEqual([[], []]);
});

test("a flood of refusals is cut short in the log, and hides no site that is reached after it", async () => {
  namesLeadHere();
  const site = siteOf(await echoingHost());
  const { get, recorded } = await proxied([site], [{ kind: "site", match: "*.invalid", decision: "deny" }]);
  for (let at = 0; at < 2 * MAX_NOTED; at++) await get(`a${at}.invalid`);
  await get(site);
  expect(recorded.slice(MAX_NOTED)).toMatchObject([
    { code: "sites-omitted", fields: { wereReached: false } },
    { code: "site-allowed", fields: { site } },
  ]);
});

test("a command cannot have the owner asked without end by making each question needless", async () => {
  const ports = new Set();
  const authorizer = {
    judge: async (site) => judgeSite(site, { mode: "sandbox", rules: [], now: 0 }),
    ask({ port }, signal, onPosted) {
      onPosted({});
      ports.add(port);
      return unlessAborted(deferred().promise, signal);
    },
  };
  const gate = new SiteGate(authorizer, { config: { get: () => [] }, openQuestions: new Set() });
  onTestFinished(() => gate.close());
  const attempt = (port) => gate.permit({ host: "localhost", port }, async () => ports.has(port));
  const attempts = Array.from({ length: MAX_OPEN_QUESTIONS }, (_, at) => attempt(at + 1));
  expect(await Promise.all(attempts)).not.toContain(true);
  await expect(attempt(100)).rejects.toMatchObject({ code: "LimitExceeded" });
});
