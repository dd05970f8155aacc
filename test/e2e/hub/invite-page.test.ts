import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import http from "node:http";
import { join } from "node:path";
import { AgentProcess } from "@tool-host/agent";
import { acceptInvite, examineInvite, HostState, toWorkspace } from "@tool-host/host";
import { startHub } from "@tool-host/hub";
import { afterAll, expect, test, vi } from "vitest";
import { invitePage } from "../../../packages/hub/src/invite-page/page.ts";
import { Consent } from "../../../packages/satellite-tray/src/owner/consent.ts";
import { accessibilityFaults, startBrowser } from "../../rig/browser.ts";
import { sharedByFile } from "../../rig/pair.ts";
import { afterTest, scratch, writeFiles } from "../../rig/scratch.ts";

const WINDOWS = "Mozilla/5.0 (Windows NT 10.0; Win64; x64)";
const MAC = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)";
const PHONE = "Mozilla/5.0 (Linux; Android 14) Mobile";
const FOR_WINDOWS = "tool-host-0.10.0-win32-x64.zip";
const DOWNLOADS = {
  [FOR_WINDOWS]: "new",
  "tool-host-0.9.0-win32-x64.zip": "old",
  "tool-host-0.10.0-darwin-arm64.zip": "apple",
  "tool-host-0.10.0-darwin-x64.zip": "intel",
  "notes.txt": "private",
};

const sha256 = (text) => createHash("sha256").update(text).digest("hex");
const pageFor = async (url, agent) => (await fetch(url, { headers: { "user-agent": agent } })).text();

const shared = sharedByFile();
afterAll(shared.cleanUp);
let browser;

async function visit(context, url, options = {}) {
  browser ??= await startBrowser(context, shared.defer);
  const page = await browser.newPage({ locale: "en-US", userAgent: WINDOWS, ...options });
  afterTest(() => page.close());
  await page.goto(url);
  return page;
}

async function invited(files = {}) {
  const home = scratch();
  const [clock, folder] = [{ ahead: 0 }, join(home, "hub/downloads")];
  const now = () => Date.now() + clock.ahead;
  const hub = await startHub({ home, now, settings: { listen: "127.0.0.1", port: 0 } });
  afterTest(() => hub.close());
  writeFiles(folder, files);
  const agent = new AgentProcess({ home, workspace: scratch() });
  afterTest(() => agent.close());
  const { url } = await agent.directory.invite({ name: "box", hours: 1 });
  return { url, address: url.split("#")[0], port: hub.about.port, clock, folder };
}

test("looking never spends an invite; a spent or expired one says to ask for another", async () => {
  const [spent, expired] = [await invited(DOWNLOADS), await invited(DOWNLOADS)];
  for (const method of ["GET", "HEAD"]) expect((await fetch(spent.url, { method })).status).toBe(200);
  const state = new HostState(scratch());
  const terms = { workspace: toWorkspace(state, scratch()), mode: "workspace", approver: "owner" };
  await acceptInvite(state, await examineInvite(spent.url), terms);
  expired.clock.ahead = 3_600_001;
  for (const { address } of [spent, expired]) {
    const response = await fetch(address);
    expect([response.status, await response.text()]).toEqual([410, expect.stringContaining("a new one")]);
    expect((await fetch(address, { method: "HEAD" })).status).toBe(410);
    expect((await fetch(`${address}/${FOR_WINDOWS}`)).status).toBe(410);
  }
});

test("the satellite lets go of an invite when the hub's clock says so, whatever its own says", async () => {
  const { url, clock } = await invited();
  const consent = new Consent(new HostState(scratch()));
  await consent.examine(url);
  vi.useFakeTimers({ toFake: ["Date"] });
  afterTest(() => vi.useRealTimers());
  vi.advanceTimersByTime(7_200_000);
  clock.ahead = -7_200_000;
  await consent.dropDead();
  expect(consent.current()).toBeDefined();
  vi.advanceTimersByTime(7_200_000);
  await consent.dropDead();
  expect([consent.current(), consent.ended.hasExpired]).toEqual([undefined, true]);
});

test("under a path prefix it hands the link over and downloads, and the fragment goes nowhere", async (context) => {
  const { url, port } = await invited(DOWNLOADS);
  const seen = [];
  const proxy = http.createServer(({ url, headers }, response) => {
    seen.push(JSON.stringify([url, headers]));
    if (!url.startsWith("/team/")) return response.writeHead(404).end();
    http.get({ host: "127.0.0.1", port, path: url.slice("/team".length), headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  afterTest(() => proxy.close().closeAllConnections());
  const { pathname, hash } = new URL(url);
  const link = `http://127.0.0.1:${proxy.address().port}/team${pathname}${hash}`;

  const page = await visit(context, link.replace("#", "/#"), { permissions: ["clipboard-read"] });
  const open = page.locator("#open-satellite");
  expect(await open.getAttribute("href")).toBe(`tool-host://join?link=${encodeURIComponent(link)}`);
  expect(await page.evaluate("performance.getEntriesByType('resource').length")).toBe(0);
  expect(await page.evaluate("fetch('?').then(() => 'sent', () => 'blocked')")).toBe("blocked");

  const [download] = await Promise.all([page.waitForEvent("download"), page.click(".next")]);
  expect(readFileSync(await download.path(), "utf8")).toBe("new");
  expect(await page.locator(".next").getAttribute("id")).toBe("open-satellite");

  await page.getByText("Use a terminal").click();
  await page.getByRole("button", { name: "Copy" }).click();
  await page.getByText("Copied").waitFor();
  expect(await page.evaluate("navigator.clipboard.readText()")).toBe(
    `tool-host join "${link}" --workspace .`,
  );

  await page.click("#language");
  await page.getByRole("link", { name: "在 tool-host 中打开" }).waitFor();
  expect(await open.getAttribute("href")).toContain(encodeURIComponent(hash));
  expect(seen.join()).not.toContain(hash.slice(1));
});

test("a link that was cut short says so, and what follows a whole one stays out of the command", async (context) => {
  const { url, address } = await invited();
  const page = await visit(context, address);
  for (const link of [address, url.slice(0, -1)]) {
    await page.goto(link);
    expect(await page.getByRole("alert").innerText()).toContain("cut short");
    expect(await page.locator("#open-satellite").isVisible()).toBe(false);
  }
  await page.goto(`${url}$(id)`);
  await page.locator("#open-satellite").waitFor();
  expect(await page.locator("#join").textContent()).toBe(`tool-host join "${url}" --workspace .`);
});

test("the inviter's name is only ever text", () => {
  const invite = {
    inviteId: "0",
    inviter: { name: "<img src=x>\u202e\x1b" },
    expiresAt: "2031-01-01T00:00Z",
  };
  expect(invitePage(invite, { language: "en", targets: [] }, [])).toContain(
    "<bdi>&#60;img src=x&#62;\\u202e\\u001b</bdi>",
  );
});

test("it offers what the folder holds now for the visitor's system, and otherwise the npm route", async () => {
  const { address, folder } = await invited(DOWNLOADS);
  const nextStep = async (agent) =>
    /class="button next"(?: href="\w+\/(.*?)")?/.exec(await pageFor(address, agent))?.[1];
  expect([await nextStep(WINDOWS), await nextStep(MAC)]).toEqual([
    FOR_WINDOWS,
    "tool-host-0.10.0-darwin-arm64.zip",
  ]);
  expect(await pageFor(address, PHONE)).toContain("Open this link on the computer");
  expect(await pageFor(address, PHONE)).not.toMatch(/<section data-link|Nothing opened/);
  expect(await pageFor(address, WINDOWS)).toContain(sha256("new"));
  expect(await pageFor(address, WINDOWS)).not.toContain("npm pack");
  writeFiles(folder, { [FOR_WINDOWS]: "newer" });
  expect(await pageFor(address, WINDOWS)).toContain(sha256("newer"));
  const head = await fetch(`${address}/${FOR_WINDOWS}`, { method: "HEAD" });
  expect(head.headers.get("content-length")).toBe("5");

  for (const name of ["notes.txt", "..%2Fhub.json", "tool-host-0.9.0-win32-x64.zip"])
    expect((await fetch(`${address}/${name}`)).status, name).toBe(404);
  rmSync(folder, { recursive: true });
  mkdirSync(join(folder, FOR_WINDOWS), { recursive: true });
  expect(await pageFor(address, WINDOWS)).toContain("npm pack");
});

test.for([
  ["en-US", "light", "en"],
  ["zh-CN", "dark", "zh-Hans"],
])("in %s and %s, every form of the page is accessible", async ([locale, colorScheme, tag], context) => {
  const [offering, bare] = [await invited(DOWNLOADS), await invited()];
  const page = await visit(context, "about:blank", { locale, colorScheme });
  for (const link of [offering.url, bare.url, offering.address, `${bare.address}0`]) {
    await page.goto(link);
    await page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))");
    expect([await page.getAttribute("html", "lang"), await accessibilityFaults(page)]).toEqual([tag, []]);
  }
});
