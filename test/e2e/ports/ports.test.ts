import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import {
  acceptInvite,
  examineInvite,
  HostState,
  pause,
  resume,
  setMode,
  setRule,
  toWorkspace,
  unsetRule,
} from "@tool-host/host";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { startBrowser } from "../../rig/browser.ts";
import { faultyPair } from "../../rig/faulty-pair.ts";
import { codeOf, sharedByFile } from "../../rig/pair.ts";
import { recipeOf } from "../../rig/recipe.ts";
import { startSatellite } from "../../rig/satellite.ts";
import { afterTest, scratch, writeFiles } from "../../rig/scratch.ts";

const TOOL = "RemoteToolHost.Forward";
const MIB = 2 ** 20;
const { defer, cleanUp } = sharedByFile();
let box, talk, browser;

beforeAll(async () => {
  // Any other call would give up at the first cut. A forward must outwait it.
  box = await faultyPair({ defer, mode: "full", config: { reconnectSeconds: "0" } });
});
beforeEach(async () => void (talk ??= await box.connect()));
afterAll(cleanUp);

async function server(onSocket, host = "127.0.0.1", port = 0) {
  const sockets = [];
  const made = createServer({ allowHalfOpen: true }, (socket) => {
    sockets.push(socket.on("error", () => {}));
    onSocket(socket);
  }).listen(port, host);
  await once(made, "listening");
  afterTest(() => (made.close(), sockets.forEach((socket) => socket.destroy())));
  return { port: made.address().port, sockets, close: () => made.close() };
}
const echo = (socket) => socket.pipe(socket);

async function forward(remotePort) {
  const result = await talk.call(TOOL, { remotePort });
  expect(result).toMatchObject({ ok: true, target: box.target });
  return result.data.localPort;
}

function dial(port, host = "127.0.0.1") {
  const socket = connect({ port, host, allowHalfOpen: true }).on("error", () => {});
  afterTest(() => socket.destroy());
  return socket;
}

/** What comes back for `said`, or the code of the error. */
const exchange = (port, said, host?) => text(dial(port, host).end(said)).catch(({ code }) => code);

async function inMode(mode) {
  await setMode(box.state, undefined, mode);
  afterTest(() => setMode(box.state, undefined, "full"));
}

test("the recipe: Chromium loads Vite's dev server on ::1, and is updated over its WebSocket", async (context) => {
  const vite = fileURLToPath(new URL("../../node_modules/vite/bin/vite.js", import.meta.url));
  const main = (word) => `document.body.textContent = "${word}" as string; import.meta.hot.accept();`;
  writeFiles(box.dir, {
    "package.json": JSON.stringify({ scripts: { dev: `node "${vite}" --host ::1 --port 0` } }),
    "index.html": '<body><script type="module" src="/main.ts"></script></body>',
    "main.ts": main("first"),
  });
  const [serve, open] = recipeOf("commands.md#open-a-dev-server").map((words) =>
    words.map((word) => word.replace("workstation", "box")),
  );
  const [[, port], started] = await Promise.all([
    box.agent.start(serve).says(/\[::1\]:\D*(?:1m)?(\d{4,})/),
    startBrowser(context, defer),
  ]);
  browser = started;
  const forwarding = box.agent.start(open.map((word) => word.replace("5173", port)));
  const [url, local] = await forwarding.says(/http:\/\/localhost:(\d+)/);
  expect(local).not.toBe(port);

  const page = await browser.newPage();
  const sockets = [];
  page.on("websocket", (socket) => sockets.push(new URL(socket.url()).port));
  await Promise.all([
    page.waitForEvent("console", (line) => line.text() === "[vite] connected."),
    page.goto(url),
  ]);
  await page.getByText("first").waitFor();
  await page.evaluate("window.notReloaded = true");
  writeFiles(box.dir, { "main.ts": main("second") });
  await page.getByText("second").waitFor();
  // Vite would fall back to its own port, which on one machine it can reach.
  expect([sockets, await page.evaluate("window.notReloaded")]).toEqual([[local], true]);
  await page.close();
  expect(await forwarding.stop("SIGINT")).toBe(0);
});

test("100 MiB pass unchanged in each direction, through a cut of either link", async () => {
  const socket = dial(await forward((await server(echo)).port));
  const [sent, received, block] = [createHash("sha256"), createHash("sha256"), randomBytes(MIB)];
  let bytes = 0;
  socket.on("data", (chunk) => ((bytes += chunk.length), received.update(chunk)));
  for (let count = 0; count < 100; count++) {
    if (count === 30) box.legs.agent.cut();
    if (count === 60) box.legs.host.cut();
    const numbered = Buffer.from(block).fill(count, 0, 1);
    sent.update(numbered);
    if (!socket.write(numbered)) await once(socket, "drain");
  }
  await once(socket.end(), "end");
  expect([bytes, received.digest("hex")]).toEqual([100 * MIB, sent.digest("hex")]);
});

test("either end may close its half first, and a reset is not taken for an end", async () => {
  let heard;
  const speaksFirst = await server((socket) => (heard = text(socket.end("bye"))));
  const socket = dial(await forward(speaksFirst.port), "::1");
  await once(socket.resume(), "end");
  socket.end("still here");
  expect(await heard).toBe("still here");

  const resets = await server((each) => each.once("data", () => each.resetAndDestroy()));
  const waiting = dial(await forward(resets.port));
  waiting.write("x");
  await expect(text(waiting)).rejects.toMatchObject({ code: "ECONNRESET" });
});

test("a reader that stalls stops its own writer and no other connection", async () => {
  let written = 0;
  const flood = async (socket) => {
    for (const block = Buffer.alloc(MIB); written < 200; written++)
      await new Promise((done) => socket.write(block, done));
  };
  const { port, sockets } = await server((socket) => (sockets.length === 1 ? flood(socket) : echo(socket)));
  const local = await forward(port);
  await once(dial(local), "readable");
  for (let before = -1; before < written;) {
    before = written;
    for (let round = 0; round < 5; round++) expect(await exchange(local, "ping")).toBe("ping");
  }
  expect(written).toBeLessThan(64);
});

test("connections are bounded, and each that ends makes room", async () => {
  const { port, sockets } = await server(echo);
  const local = await forward(port);
  const held = Array.from({ length: 128 }, () => dial(local));
  await expect.poll(() => sockets.length).toBe(128);
  expect(await exchange(local, "one more")).toMatch(/^E/);
  held[0].resetAndDestroy();
  await expect.poll(() => exchange(local, "now")).toBe("now");
});

test("one approval covers every connection, the log has it, and a new denial ends it", async () => {
  await inMode("workspace");
  // The host tries IPv4 first, so the number must be one that no other program has there.
  const { port, close } = await server(echo);
  await server(echo, "::1", port);
  close();
  const [local, asked] = await Promise.all([forward(port), box.answer(true)]);
  expect(asked).toMatchObject({ tool: TOOL, arguments: { remotePort: port } });
  expect(await Promise.all(["a", "b", "c"].map((said) => exchange(local, said)))).toEqual(["a", "b", "c"]);
  expect(await forward(port)).toBe(local);
  expect((await talk.call(TOOL, { remotePort: port, stop: true })).data.stopped).toBe(1);
  expect(await exchange(local, "d")).toBe("ECONNREFUSED");
  expect((await box.host.json("audit")).entries.filter((entry) => entry.port === port)).toMatchObject([
    { tool: TOOL, approvedBy: "owner", outcome: "ok", connections: 3 },
  ]);

  const [declined] = await Promise.all([talk.call(TOOL, { remotePort: port }), box.answer(false)]);
  expect(codeOf(declined)).toBe("ApprovalDeclined");
  const [again] = await Promise.all([forward(port), box.answer(true)]);
  await setRule(box.state, { kind: "group", match: "ports", decision: "deny" });
  afterTest(() => unsetRule(box.state, { kind: "group", match: "ports" }));
  expect(await exchange(again, "e")).toMatch(/^E/);
  await expect.poll(() => exchange(again, "f")).toBe("ECONNREFUSED");
});

test("read-only mode cuts a connection that is open", async () => {
  const socket = dial(await forward((await server(echo)).port));
  socket.write("a");
  await once(socket, "data");
  const cut = new Promise((resolve) => socket.once("close", resolve));
  await inMode("read-only");
  expect(await cut).toBe(true);
});

test("read-only mode, an address, this machine and a port in use are refused", async () => {
  const { port, sockets } = await server(echo);
  for (const more of [{ host: "::1" }, { target: "local" }, { localPort: port }])
    expect(codeOf(await talk.call(TOOL, { remotePort: port, ...more }))).toBe("InvalidInput");
  await inMode("read-only");
  expect(codeOf(await talk.call(TOOL, { remotePort: port }))).toBe("PolicyDenied");
  expect((await box.host.json("policy", "check", TOOL, `{"remotePort": ${port}}`)).decision).toBe("deny");
  expect(sockets).toEqual([]);
});

test("a pause holds the bytes back, a lost server is told of, and the lease's end closes the port", async () => {
  const { port, sockets, close } = await server(echo);
  const forwarding = box.agent.start(["forward", "box", `0:${port}`, "--json"]);
  const [, local] = await forwarding.says(/"localPort": (\d+)/);
  await pause(box.state);
  const answer = exchange(Number(local), "late");
  await forwarding.says(/has paused/);
  expect(sockets).toEqual([]);
  await resume(box.state);
  expect(await answer).toBe("late");

  close();
  expect(await exchange(Number(local), "x")).toMatch(/^E/);
  await forwarding.says(/Nothing answers on port/);
  await box.host.ok("disconnect");
  expect([await forwarding.exited, forwarding.stderr]).toEqual([1, expect.stringContaining("[LeaseLost]")]);
});

test("the window asks in plain words, and cannot itself be forwarded in any mode", async (context) => {
  const satellite = await startSatellite();
  const state = new HostState(satellite.owner.home);
  const { url } = await box.inviter.directory.invite({
    name: "desk",
    hours: 1,
    host: `127.0.0.1:${box.hub.port}`,
  });
  const terms = { workspace: toWorkspace(state, scratch()), mode: "workspace", approver: "owner" };
  await acceptInvite(state, await examineInvite(url), terms);
  const queue = (await box.library()).conversation({ route: "desk" });
  await expect.poll(async () => codeOf(await queue.call("ReadFile", { path: "." }))).toBe("ok");

  const { port } = await server(echo);
  const asking = queue.call(TOOL, { remotePort: port });
  browser ??= await startBrowser(context, defer);
  const cardIn = async (locale) => {
    const page = await browser.newPage({ locale });
    await page.goto(satellite.url);
    return page.locator("article.question");
  };
  const [english, chinese] = await Promise.all([cardIn("en-US"), cardIn("zh-CN")]);
  expect(await english.innerText()).toMatch(
    new RegExp(`wants to use the program at port ${port}.*as if it were you`, "s"),
  );
  expect(await chinese.innerText()).toMatch(new RegExp(`想使用 ${port} 端口上的程序.*像你本人一样`, "s"));
  await satellite.ask("answer", { id: (await satellite.view()).questions[0].id, answer: "once" });
  expect(await exchange((await asking).data.localPort, "hello")).toBe("hello");

  await setMode(state, undefined, "full");
  await setRule(state, { kind: "tool", match: TOOL, decision: "allow" });
  const { error } = await queue.call(TOOL, { remotePort: Number(new URL(satellite.origin).port) });
  expect(error).toMatchObject({ code: "PolicyDenied", detail: { reasons: ["own-port"] } });
});
