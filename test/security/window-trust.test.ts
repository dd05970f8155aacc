import { execFile } from "node:child_process";
import { once } from "node:events";
import { chmodSync, symlinkSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { startBrowser } from "../rig/browser.ts";
import { useHostname } from "../rig/hostname.ts";
import { nodeFor } from "../rig/ordinary-user.ts";
import { codeOf, sharedByFile } from "../rig/pair.ts";
import { allowWith, button, startInviter, startSatellite } from "../rig/satellite.ts";
import { afterTest, scratch } from "../rig/scratch.ts";
import { atTerminal } from "../rig/terminal.ts";

// An agent is named after its machine.
useHostname("<img src=x onerror=alert(1)>");

const shared = sharedByFile();
afterAll(shared.cleanUp);
let satellite, inviter, dir, browser;

// A desktop with no tray.
beforeAll(async () => {
  const desktop = { DISPLAY: "none", DBUS_SESSION_BUS_ADDRESS: `unix:path=${scratch({}, shared.defer)}/bus` };
  dir = `${scratch({ "<i>\u202e/.env": "A=1\nB=2\n" }, shared.defer)}/<i>\u202e`;
  [satellite, inviter] = await Promise.all([
    startSatellite(shared.defer, desktop),
    startInviter(shared.defer),
  ]);
  const { ask, view } = satellite;
  await ask("examine", { link: inviter.link });
  await ask("allow", { id: (await view()).invitation.id, folder: { raw: dir }, mode: "workspace" });
  await vi.waitUntil(async () => (await view()).state === "standby", 30_000);
});

async function newPage(context) {
  browser ??= await startBrowser(context, shared.defer);
  const page = await browser.newPage({ locale: "en-US", viewport: { width: 900, height: 1600 } });
  afterTest(() => page.close());
  return page;
}

test("with no tray, a question opens the window, and the agent is told truly who watches", async (context) => {
  const [{ opened }, talk, page] = [satellite, await inviter.connect(), await newPage(context)];
  const told = [];
  const run = () =>
    talk.call("Exec", { command: "true" }, { onProgress: ({ message }) => told.push(message) });
  const first = run();
  await expect.poll(opened).toHaveLength(1);
  await page.goto(opened()[0]);
  await button(page, "Decline").click();
  await first;
  await page.getByText("Nothing needs your answer").waitFor();
  await Promise.all([run(), button(page, "Decline").click()]);
  expect(told).toEqual([
    expect.stringContaining("Nobody is watching"),
    expect.stringContaining("on their screen"),
  ]);
});

test("a card hides neither where a write goes nor how much it holds, and an invite hides no card", async (context) => {
  const [{ url, ask }, talk, page] = [satellite, await inviter.connect(), await newPage(context)];
  const outside = join(scratch({ "kept.txt": "kept\n" }), "kept.txt");
  symlinkSync(outside, join(dir, "notes.txt"));
  const content = `${"line\n".repeat(100)}${"x ".repeat(100_000)}unseen\n`;
  const writing = talk.call("WriteFile", { path: "docs/../notes.txt", content, encoding: "utf-16le" });
  await ask("examine", { link: await inviter.invite("second") });
  await page.goto(url);
  const cautions = page.locator(".caution");
  expect(await cautions.first().innerText()).toBe(`notes.txt is a shortcut. It really leads to ${outside}`);
  expect(await cautions.last().innerText()).toMatch(/too long to show in full.*\(utf-16le\).*outside/s);
  expect(await page.locator("article code").first().innerText()).toBe("notes.txt");
  expect(await page.locator(".diff").evaluate((box) => box.scrollHeight - box.clientHeight)).toBe(0);

  await page.getByRole("button", { name: "Invite" }).click();
  await page.getByText("Declining saves nothing").waitFor();
  await button(page, "Pause").click();
  expect(codeOf(await writing)).toBe("HostPaused");
  await button(page, "Resume").click();
  await button(page, "Decline").click();
  await page.getByText("Nothing needs your answer").waitFor();
});

test("each cause for asking is told, however many paths come before it", async () => {
  const talk = await inviter.connect();
  const files = (name) => Array.from({ length: 25 }, (_, at) => `${name}${at}`);
  const [ordinary, hooks] = [files("a"), files("z/.git/hooks/h")];
  const away = scratch(Object.fromEntries([...ordinary, ...hooks].map((name) => [name, ""])));
  void talk.call("DeleteFiles", { paths: [...ordinary, ...hooks].map((name) => join(away, name)) });
  await expect.poll(async () => (await satellite.view()).questions).toHaveLength(1);
  const { reasons, cautions } = (await satellite.view()).questions[0].card;
  expect(cautions.map(({ code }) => code)).toEqual(["outside-workspace", "self-running"]);
  expect(reasons.slice(0, 3).map(({ en }) => en.split(": ").at(-1))).toEqual([
    "it is a file that later runs by itself",
    "it is outside the workspace",
    "it is a file that later runs by itself",
  ]);
});

test("what the other side says is text, and no button moves under the pointer", async (context) => {
  const [{ url }, talk, page] = [satellite, await inviter.connect(), await newPage(context)];
  await page.goto(url);
  const cards = page.getByRole("article");
  const withdrawn = new AbortController();
  void talk.call(
    "Exec",
    { command: "echo '<b>x</b>\x1b[2J\u202egnp.exe'\nid" },
    { signal: withdrawn.signal },
  );
  expect(await cards.locator("> pre").innerText()).toBe("echo '<b>x</b>\\u001b[2J\\u202egnp.exe'\nid");
  expect(await cards.getByRole("heading").innerText()).toBe(
    "<img src=x onerror=alert(1)> wants to run a command",
  );
  expect(await cards.innerText()).toContain("/<i>\\u202e");
  expect(await cards.getByRole("button").allInnerTexts()).toEqual(["Decline", "Allow once"]);

  const editing = talk.call("EditFile", { path: ".env", oldText: "B=2", newText: "B=<u>\u200f" });
  await page.locator(".diff").waitFor();
  expect(await page.locator(".diff span").allInnerTexts()).toEqual(["  A=1", "− B=2", "+ B=<u>\\u200f"]);
  const allow = button(cards.last(), "Allow once");
  await allow.hover();
  const place = await allow.boundingBox();
  withdrawn.abort();
  await page.getByText("No longer waiting").waitFor();
  expect(await allow.boundingBox()).toEqual(place);
  await allowWith(allow);
  expect(codeOf(await editing)).toBe("ok");

  for (const tab of ["Sharing", "History"]) {
    await button(page, tab).click();
    await page.getByText("/<i>\\u202e").first().waitFor();
    expect(await page.locator("img, b, i, u").count()).toBe(0);
    expect(await page.locator("main").textContent()).not.toMatch(/[\p{Cc}\p{Cf}]/u);
  }
});

test("nothing can be read or approved without the secret, or from another page", async (context) => {
  const { origin, url, secret, ask, view } = satellite;
  const [talk, page] = [await inviter.connect(), await newPage(context)];
  const running = talk.call("Exec", { command: "true" });
  await expect.poll(async () => (await view()).questions).toHaveLength(1);
  const [{ id }] = (await view()).questions;
  const body = JSON.stringify({ id, answer: "once", after: -1, wait: false });
  const authorization = `Bearer ${secret}`;

  async function statusOf(path, headers) {
    const sent = request(origin + path, {
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
    });
    const [response] = await once(sent.end(body), "response");
    return response.resume().statusCode;
  }
  expect(await statusOf("/api/view", { origin, authorization })).toBe(200);
  for (const path of ["/api/view", "/api/answer"]) {
    expect(await statusOf(path, { origin })).toBe(401);
    expect(await statusOf(path, { origin, authorization: "Bearer " })).toBe(401);
    expect(await statusOf(path, { authorization })).toBe(403);
    expect(await statusOf(path, { origin: "http://127.0.0.1:1", authorization })).toBe(403);
    expect(await statusOf(path, { origin, authorization, host: "other.test" })).toBe(403);
  }

  // Even a page that knows the secret gets nowhere.
  const other = createServer((_, response) =>
    response.setHeader("content-type", "text/html").end(`<iframe src="${url}"></iframe>`),
  );
  await once(other.listen(0, "127.0.0.1"), "listening");
  afterTest(() => other.close().closeAllConnections());
  await page.goto(`http://127.0.0.1:${other.address().port}`);
  expect(page.frames()[1].url()).not.toContain(origin);
  const tryFrom = ([address, options]) =>
    fetch(address, options).then(
      ({ type }) => type,
      () => "blocked",
    );
  const options = { method: "POST", body, headers: { authorization, "content-type": "application/json" } };
  expect(await page.evaluate(tryFrom, [`${origin}/api/answer`, options])).toBe("blocked");
  await page.evaluate(tryFrom, [`${origin}/api/answer`, { ...options, mode: "no-cors" }]);

  expect((await ask("answer", { id: "00000000", answer: "once" })).error.code).toBe("ApprovalExpired");
  await ask("answer", { id, answer: "decline" });
  expect(codeOf(await running)).toBe("ApprovalDeclined");

  // A rule for an hour is refused where it would not cover the line.
  void talk.call("Exec", { command: "git status && rm x" });
  await expect.poll(async () => (await view()).questions).toHaveLength(1);
  expect((await ask("answer", { id: (await view()).questions[0].id, answer: "hour" })).error.code).toBe(
    "InvalidInput",
  );
  expect((await view()).rules).toEqual([]);
});

test("a ticket reaches no log, admits no other user, and shuts out both of two who show it", async (context) => {
  const { owner, origin, secret, opened, view } = satellite;
  const terminal = atTerminal(owner, "tool-host tray --no-open");
  const printed = await Promise.all([
    owner.ok("tray"),
    owner.ok("tray", "--no-open"),
    terminal.after("#ticket="),
  ]);
  expect(printed.join()).not.toMatch(/#ticket|#secret/);
  const address = opened().at(-1);
  expect(address + terminal.shown()).not.toContain(secret);

  // Only root can be somebody else.
  if (process.platform === "linux" && process.getuid() === 0) {
    const headers = { origin, authorization: `Ticket ${address.split("=")[1]}` };
    const enter = `http.request("${origin}/enter", ${JSON.stringify({ method: "POST", headers })}, (reply) => console.log(reply.resume().statusCode)).end()`;
    const stranger = { uid: 54_321, gid: 54_321, cwd: scratch(), env: {} };
    chmodSync(stranger.cwd, 0o755);
    const node = nodeFor(stranger.uid, stranger.cwd);
    expect((await promisify(execFile)(node, ["-e", enter], stranger)).stdout).toBe("401\n");
  }

  const [first, second] = [await newPage(context), await newPage(context)];
  await first.goto(address);
  await first.getByRole("navigation").waitFor();
  expect([first.url(), await first.context().cookies()]).toEqual([`${origin}/`, []]);
  await second.goto(address);
  await second.getByText("This page is locked").waitFor();
  await satellite.ask("prefer", { theme: "dark" });
  await first.getByText("This page is locked").waitFor();
  expect((await view()).paused).toBe(false);
});
