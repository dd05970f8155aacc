import { once } from "node:events";
import { mkdirSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { ItemService } from "../../../packages/satellite-tray/src/tray/dbus/item-service.ts";
import { pageFaults, pressByKeyboard, startBrowser } from "../../rig/browser.ts";
import { sharedByFile } from "../../rig/pair.ts";
import { needs } from "../../rig/programs.ts";
import { button, startInviter, startSatellite } from "../../rig/satellite.ts";
import { afterTest } from "../../rig/scratch.ts";

const shared = sharedByFile();
afterAll(shared.cleanUp);
let satellite, inviter, browser;

beforeAll(async () => {
  [satellite, inviter] = await Promise.all([startSatellite(shared.defer), startInviter(shared.defer)]);
});

async function openWindow(context, width = 1000) {
  browser ??= await startBrowser(context, shared.defer);
  const page = await browser.newPage({ locale: "en-US", viewport: { width, height: 640 } });
  afterTest(() => page.close());
  await page.goto(satellite.url);
  await page.getByRole("main").waitFor();
  return page;
}

const title = (page, name) => page.getByRole("heading", { level: 1, name });
const focused = (page) => page.evaluate(() => document.activeElement.localName);
const folder = () => join(satellite.user, "Tax papers");

/** Makes a question wait until the test ends. */
async function raiseQuestion(talk, command) {
  const withdrawn = new AbortController();
  void talk.call("Exec", { command }, { signal: withdrawn.signal }).catch(() => {});
  await vi.waitUntil(
    async () => JSON.stringify((await satellite.view()).questions).includes(command),
    20_000,
  );
  afterTest(async () => {
    withdrawn.abort();
    await vi.waitUntil(
      async () => !JSON.stringify((await satellite.view()).questions).includes(command),
      20_000,
    );
  });
}

test("an invite that expires on screen says so, and a new one is allowed by Enter in the name field", async (context) => {
  const page = await openWindow(context);
  const paste = async (link) => {
    await page.getByLabel("Invite link").fill(link);
    await page.keyboard.press("Enter");
    await title(page, "would like to work").waitFor();
  };
  await paste(await inviter.invite("brief", 6 / 3600));
  await title(page, "This invite has expired").waitFor();
  expect(await page.getByRole("alert").innerText()).toMatch(
    /Nothing was shared.*Ask the person who invited you/s,
  );
  expect([await focused(page), await button(page, "Allow").count(), await pageFaults(page)]).toEqual([
    "h1",
    0,
    [],
  ]);
  await page.reload();
  await title(page, "This invite has expired").waitFor();

  await paste(inviter.link);
  await page.getByRole("radio", { name: "Work in the folder" }).check();
  const name = page.getByLabel("Name of the new folder");
  await expect.poll(() => name.inputValue()).not.toBe("");
  await name.fill("Half a word");
  await page.locator(".primary[aria-disabled=false]").waitFor();
  await name.dispatchEvent("keydown", { key: "Enter", isComposing: true });
  await name.fill("Tax papers");
  await name.press("Enter");
  await page.getByRole("heading", { name: "Ready" }).waitFor();
  expect((await satellite.view()).pairings).toMatchObject([{ workspaces: [{ path: folder() }] }]);

  // The code can still be compared once the assistant has come.
  await inviter.connect();
  await page.getByRole("heading", { name: "Connected" }).waitFor();
  await page.reload();
  await pressByKeyboard(button(page, "Got it"));
  await page.getByText("What to do next").waitFor({ state: "detached" });
});

test("a screen has an address and a title, takes the focus, and is still there after Reload and Back", async (context) => {
  const page = await openWindow(context);
  const where = async () => [new URL(page.url()).hash, await page.title(), await focused(page)];
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  expect(await where()).toEqual(["", "Overview · tool-host", "h1"]);
  await pressByKeyboard(button(page, "Rules"));
  await expect.poll(where).toEqual(["#/rules", "Rules · tool-host", "h1"]);
  await pressByKeyboard(button(page, "Settings"));
  await page.reload();
  await pressByKeyboard(button(page, "Quit"));
  await page.getByRole("dialog").waitFor();
  await page.keyboard.press("Escape");
  await button(page, "Quit").and(page.locator(":focus")).waitFor();
  await page.goBack();
  await expect.poll(where).toEqual(["#/rules", "Rules · tool-host", "h1"]);
  await page.goBack();
  await title(page, "Overview").waitFor();
  expect(page.url()).toBe(`${satellite.origin}/`);

  await page.goto(`${satellite.origin}/#/constructor?x=%`);
  await title(page, "Overview").waitFor();

  // What the tray opens the window for is asked once.
  await page.goto(`${satellite.url}&revoke=${(await satellite.view()).pairings[0].id}`);
  await page.getByRole("dialog").waitFor();
  await page.reload();
  await title(page, "Sharing").waitFor();
  expect([new URL(page.url()).hash, await page.getByRole("dialog").count()]).toEqual(["#/sharing", 0]);
});

test("the second click of a double click reaches nothing that has taken the button's place", async (context) => {
  const [{ ask, view }, page] = [satellite, await openWindow(context)];
  const asked = [];
  page.on("request", (request) => asked.push(request.url().split("/").at(-1)));
  const clickAgain = async () => {
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
  };

  await button(page, "Pause").click();
  await button(page, "Resume").hover();
  await page.locator("header [aria-disabled=false]").waitFor();
  await clickAgain();

  const rules = ["first", "second", "third"];
  for (const match of rules) await ask("addRule", { kind: "command", match, decision: "deny" });
  await button(page, "Rules").click();
  const removers = page.getByRole("button", { name: /^Remove / });
  await removers.nth(2).waitFor();
  await removers.first().click();
  await removers.nth(2).waitFor({ state: "detached" });
  await removers.first().hover();
  await clickAgain();
  // Nor does a second Enter: the focus goes to the list, and not to the next row.
  await pressByKeyboard(removers.first());
  await removers.nth(1).waitFor({ state: "detached" });
  expect(await focused(page)).toBe("ul");
  await page.keyboard.press("Enter");

  await button(page, "Settings").click();
  await button(page, "Quit").click();
  await button(page.getByRole("dialog"), "Quit").hover();
  await clickAgain();
  await button(page, "Cancel").click();

  await button(page, "Resume").focus();
  await page.keyboard.down("Enter");
  await page.locator("header [aria-disabled=false]", { hasText: "Pause" }).waitFor();
  await page.keyboard.down("Enter");
  await page.keyboard.up("Enter");
  await button(page, "Sharing").click();
  expect(asked.filter((name) => /pause|resume|removeRule|quit/.test(name))).toEqual([
    "pause",
    "removeRule",
    "removeRule",
    "resume",
  ]);
  expect(await view()).toMatchObject({ paused: false, rules: [{ kind: "command" }] });

  // It still selects a word.
  const field = page.getByLabel("Invite link");
  await field.fill("word");
  await field.dblclick({ position: { x: 20, y: 15 } });
  expect(await field.evaluate((input) => input.selectionEnd - input.selectionStart)).toBe(4);
});

test("a dialog that is opened just after another was closed stays open", async (context) => {
  const page = await openWindow(context);
  await button(page, "Sharing").click();
  await button(page, "Revoke access").click();
  const next = await button(page, "Share another folder").elementHandle();
  await button(page, "Cancel").evaluate(async (cancel, opener) => {
    const closed = new Promise((resolve) => cancel.closest("dialog").addEventListener("close", resolve));
    cancel.click();
    opener.click();
    await closed;
  }, next);
  await expect.poll(() => page.locator("dialog[open] h2").allInnerTexts()).toEqual(["Share another folder"]);
  await page.keyboard.press("Escape");
  await page.locator("dialog").waitFor({ state: "detached" });
});

test("a double click on the icon opens one window", () => {
  vi.useFakeTimers();
  afterTest(() => vi.useRealTimers());
  const done = [];
  const icon = new ItemService((action) => done.push(action.do));
  for (const thenMs of [150, 2000, 0]) {
    icon.Activate();
    vi.advanceTimersByTime(thenMs);
  }
  expect(done).toEqual(["open", "open"]);
});

test("a question is noticed from another screen, and an error neither outlasts it nor covers it", async (context) => {
  const [talk, page] = [await inviter.connect(), await openWindow(context, 360)];
  const failure = page.locator(".failure");
  const fail = async () => {
    await button(page, "Sharing").click();
    await button(page, `Open folder ${folder()}`).click();
    await failure.waitFor();
  };
  rmSync(folder(), { recursive: true });
  await fail();
  await button(page, "Rules").click();
  await failure.waitFor({ state: "detached" });
  // The missing folder is noticed from here too.
  await page.getByRole("navigation").getByTitle("Needs your attention").waitFor();
  await fail();
  mkdirSync(folder());

  await raiseQuestion(talk, "touch new");
  await failure.waitFor({ state: "detached" });
  expect([await page.title(), await pageFaults(page)]).toEqual([
    "1 request is waiting · Sharing · tool-host",
    [],
  ]);
  await button(page, "1 request is waiting").click();

  await page.route("**/api/pause", (route) => route.abort());
  await button(page, "Pause").click();
  const [note, card] = [await failure.boundingBox(), await page.getByRole("article").boundingBox()];
  expect(note.y).toBeGreaterThan(card.y + card.height);
});

test("when the sandbox's offer moves or goes, what takes its place waits for a click that means it", async (context) => {
  needs(context, "bwrap");
  const [{ ask, view }, talk, page] = [satellite, await inviter.connect(), await openWindow(context)];
  await ask("addRule", { kind: "path", match: "private", decision: "deny" });
  for (const command of ["touch one", "touch two"]) await raiseQuestion(talk, command);
  const cards = page.getByRole("article");
  /** The buttons of the questions that take a click, at the moment that `wanted` is first true of the page. */
  const liveWhen = async (wanted, change) => {
    await expect.poll(() => cards.locator("[aria-disabled=true]").count()).toBe(0);
    const seen = await page.evaluateHandle(`({ live: new Promise((resolve) => new MutationObserver(() => {
      if (${wanted}) resolve([...document.querySelectorAll("article [aria-disabled=false]")].map((each) => each.textContent));
    }).observe(document.body, { childList: true, subtree: true })) })`);
    await change();
    return seen.evaluate(({ live }) => live);
  };

  await button(cards.last(), "Use the sandbox").waitFor();
  await cards.nth(1).waitFor();
  const [{ questions, pairings }, moved] = [
    await view(),
    "document.querySelectorAll('article').length === 1",
  ];
  const decline = () => ask("answer", { id: questions[0].id, answer: "decline" });
  expect(await liveWhen(moved, decline)).toEqual(["Decline"]);
  const accept = () => button(cards, "Use the sandbox").click();
  expect(await liveWhen("document.body.textContent.includes('sandbox is on')", accept)).toEqual(["Decline"]);
  await ask("setMode", { pairing: pairings[0].id, mode: "workspace" });
});

test("a page that lost touch comes back, but not to another program on the same port", async (context) => {
  const [{ ask, tray, origin }, page] = [satellite, await openWindow(context)];
  const stopped = title(page, "tool-host has stopped");
  await page.route("**/api/view", (route) => route.abort());
  await ask("pause");
  await stopped.waitFor();
  await ask("resume");
  await page.unrouteAll();
  await button(page, "Pause").waitFor();

  const { value } = await ask("view", { after: -1, wait: false });
  await tray.stop();
  await stopped.waitFor();
  const answered = page.waitForEvent("requestfinished");
  const other = createServer((_, response) =>
    response.end(JSON.stringify({ value: { ...value, launch: "another" } })),
  );
  afterTest(() => other.close().closeAllConnections());
  await once(other.listen(Number(new URL(origin).port), "127.0.0.1"), "listening");
  await answered;
  await page.evaluate(() => new Promise((wake) => requestAnimationFrame(() => requestAnimationFrame(wake))));
  expect(await stopped.count()).toBe(1);
});
