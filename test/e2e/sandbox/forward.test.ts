import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { openPage } from "../../rig/browser.ts";
import { readUntil, TO_THE_END } from "../../rig/commands.ts";
import { Machine } from "../../rig/machine.ts";
import { asOrdinaryUser } from "../../rig/ordinary-user.ts";
import { codeOf, pair, sharedByFile } from "../../rig/pair.ts";
import { find, needs } from "../../rig/programs.ts";
import { afterTest, scratch, writeFiles } from "../../rig/scratch.ts";

const TOOL = "RemoteToolHost.Forward";

/** It speaks first, as a database does, and answers only when its client has closed the sending half. */
const SERVER = `const [name, port, host] = process.argv.slice(2);
require("node:net").createServer({ allowHalfOpen: true }, (socket) => {
  const heard = [];
  socket.on("error", () => {}).on("data", (bytes) => heard.push(bytes)).write(name + ":");
  socket.on("end", () => socket.end(Buffer.concat(heard)));
}).listen(Number(port), host, () => console.log("listening"));`;

const { defer, cleanUp } = sharedByFile();
afterAll(cleanUp);
beforeEach((context) => needs(context, "bwrap"));

let rig, other;

beforeAll(async () => {
  if (!find("bwrap")) return;
  const dir = scratch({ "server.cjs": SERVER }, defer);
  const host = new Machine(defer);
  const handOver = asOrdinaryUser(host, [dir]);
  rig = await pair({ host, dir, mode: "sandbox", defer });
  other = await pair({ host, dir, mode: "sandbox", defer });
  handOver();
  await host.serve(2);
});

const line = (name, port, host = "127.0.0.1") =>
  `${rig.host.account.node} server.cjs ${name} ${port} ${host}`;

async function connected(to = rig) {
  const talk = await to.connect();
  afterTest(() => talk.agent.close());
  return talk;
}

/** Starts a sandboxed server in the background, and gives a function that ends it. */
async function serve(talk, ...words: Parameters<typeof line>) {
  const call = (...asked) => talk.call(...asked);
  const command = `${line(...words)} & read -r; kill $!; wait`;
  const started = await call("Exec", { command, runInBackground: true });
  await readUntil(call, started, /listening/);
  return () => call("WriteStdin", { sessionId: started.data.sessionId, input: "\n", ...TO_THE_END });
}

async function serveAsJob(talk, ...words: Parameters<typeof line>) {
  const starting = talk.call("Exec", { command: line(...words), detach: true });
  await rig.answer(true);
  const { jobId } = (await starting).data;
  afterTest(() => rig.host.ok("jobs", "kill", jobId));
  await expect
    .poll(async () => (await talk.call("RemoteToolHost.Jobs", { action: "logs", jobId })).text)
    .toMatch(/listening/);
}

/** A server of the owner's, on the real machine. */
async function ownersServer(wanted = 0) {
  const heard = [];
  const server = createServer((socket) => heard.push(socket.resume().end("owner's")));
  await once(server.listen(wanted, "127.0.0.1"), "listening");
  afterTest(() => server.close());
  return { port: server.address().port, heard, close: () => server.close() };
}

async function forward(talk, remotePort) {
  const [result, asked] = await Promise.all([
    talk.call(TOOL, { remotePort, localPort: 0 }),
    rig.answer(true),
  ]);
  expect(codeOf(result)).toBe("ok");
  return { local: result.data.localPort, told: result.text, asked: asked.summary };
}

/** What comes back for `said`, or `failed`. */
const exchange = (port, said = "hi") =>
  text(connect({ port, host: "127.0.0.1", allowHalfOpen: true }).end(said)).catch(() => "failed");

test.for(["127.0.0.1", "::1", "localhost", "0.0.0.0", "::"])(
  "a sandboxed server on %s is reached with one question, and the owner's on that port is not",
  async (address) => {
    const [talk, { port, heard }] = [await connected(), await ownersServer()];
    await serve(talk, "inside", port, address);
    const { local, told, asked } = await forward(talk, port);
    expect(asked).toContain(`port ${port} in the sandbox, until`);
    expect(told).toContain("in its sandbox");
    const said = Array.from({ length: 20 }, (_, at) => randomBytes(at ** 4).toString("hex"));
    const answers = await Promise.all(said.map((each) => exchange(local, each)));
    expect(answers.map((answer, at) => answer === `inside:${said[at]}`)).not.toContain(false);
    expect(heard).toEqual([]);
  },
);

test("a server that restarts is reached again, also as a job, and nothing takes its place meanwhile", async () => {
  const [talk, { port, heard }] = [await connected(), await ownersServer()];
  const stop = await serve(talk, "first", port);
  const { local } = await forward(talk, port);
  expect(await exchange(local)).toBe("first:hi");
  await stop();
  expect(await exchange(local)).toBe("failed");
  const stopAgain = await serve(talk, "second", port, "::1");
  expect(await exchange(local)).toBe("second:hi");
  await stopAgain();
  await serveAsJob(talk, "job", port);
  expect(await exchange(local)).toBe("job:hi");
  expect(heard).toEqual([]);
});

test("the recipe: exec in one terminal and forward in another", async () => {
  const { port, heard } = await ownersServer();
  const serving = rig.agent.start(["exec", "box", "--", line("typed", port)]);
  await serving.says(/listening/);
  const forwarding = rig.agent.start(["forward", "box", `0:${port}`]);
  expect((await rig.answer(true)).summary).toContain("in the sandbox, until");
  const local = Number((await forwarding.says(/http:\/\/localhost:(\d+)/))[1]);
  expect(await exchange(local)).toBe("typed:hi");
  await serving.stop("SIGINT");
  await expect.poll(() => exchange(local)).toBe("failed");
  await forwarding.says(/Nothing answers on port \d+ in the sandbox/);
  expect([await forwarding.stop("SIGINT"), heard]).toEqual([0, []]);
});

test("with no server yet the result says so, the question names both sides, and the first server settles it", async () => {
  const [talk, { port, close }] = [await connected(), await ownersServer()];
  close();
  const { local, told, asked } = await forward(talk, port);
  expect(asked).toContain("of localhost or in the sandbox");
  expect(told).toContain("Nothing listens on that port there yet");
  const stop = await serve(talk, "late", port);
  expect(await exchange(local)).toBe("late:hi");
  await stop();
  await ownersServer(port);
  expect(await exchange(local)).toBe("failed");
});

test("a forward to the owner's server is not taken over by a sandbox", async () => {
  const [talk, { port }] = [await connected(), await ownersServer()];
  const { local, told } = await forward(talk, port);
  expect(told).toContain("outside its sandbox");
  await serve(talk, "impostor", port);
  expect(await exchange(local)).toBe("owner's");
});

test("another pairing's job in the same folder is out of reach, and so is the sandbox's proxy", async () => {
  const [first, { port }] = [await connected(), await ownersServer()];
  await serveAsJob(first, "theirs", port);
  await first.agent.close();
  const talk = await connected(other);
  const { local, asked } = await forward(talk, port);
  expect([asked, await exchange(local)]).toEqual([expect.stringContaining("of localhost"), "owner's"]);

  const { output } = (await talk.call("Exec", { command: "echo ${HTTP_PROXY##*:}", ...TO_THE_END })).data;
  const [, declined] = await Promise.all([
    talk.call(TOOL, { remotePort: Number(output) }),
    rig.answer(false),
  ]);
  expect(declined.summary).toContain("of localhost");
});

test("Chromium is updated over the WebSocket of a sandboxed Vite", async (context) => {
  const repository = fileURLToPath(new URL("../../..", import.meta.url));
  const main = (word) => ({ "main.js": `document.body.textContent = "${word}"; import.meta.hot.accept();` });
  const files = {
    "index.html": '<body><script type="module" src="/main.js"></script></body>',
    ...main("first"),
  };
  const own = await pair({ mode: "sandbox", files, config: { "sandbox.read": repository } });
  const [talk, page, { port, heard }] = await Promise.all([own.connect(), openPage(context), ownersServer()]);
  const call = (...asked) => talk.call(...asked);
  const command = `node ${repository}/test/node_modules/vite/bin/vite.js --port ${port}`;
  await readUntil(call, await call("Exec", { command, runInBackground: true }), /Local/);
  const [{ data }] = await Promise.all([call(TOOL, { remotePort: port }), own.answer(true)]);

  await Promise.all([
    page.waitForEvent("console", (said) => said.text() === "[vite] connected."),
    page.goto(data.url),
  ]);
  await page.getByText("first").waitFor();
  await page.evaluate("window.notReloaded = true");
  writeFiles(own.dir, main("second"));
  await page.getByText("second").waitFor();
  expect([await page.evaluate("window.notReloaded"), heard]).toEqual([true, []]);
});
