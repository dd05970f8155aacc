import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { noticeOf } from "../../../packages/satellite-tray/src/owner/questions.ts";
import { pageFaults, pressByKeyboard, startBrowser } from "../../rig/browser.ts";
import { codeOf, sharedByFile } from "../../rig/pair.ts";
import { button, startInviter, startSatellite } from "../../rig/satellite.ts";
import { afterTest, scratch } from "../../rig/scratch.ts";

const shared = sharedByFile();
afterAll(shared.cleanUp);
let satellite, inviter, dir, page;

beforeAll(async () => {
  dir = scratch({ "a.txt": "a\n" }, shared.defer);
  [satellite, inviter] = await Promise.all([startSatellite(shared.defer), startInviter(shared.defer)]);
  await satellite.owner.ok("join", inviter.link, "--workspace", dir, "--mode", "workspace");
  await vi.waitUntil(async () => (await satellite.view()).pairings[0]?.online, 30_000);
});

async function open(context, language: string, width = 900) {
  page ??= await (await startBrowser(context, shared.defer)).newPage({ locale: "en-US" });
  await satellite.ask("prefer", { language });
  await page.setViewportSize({ width, height: 900 });
  await page.goto(satellite.url);
  afterTest(async () => {
    for (const { id } of (await satellite.view()).questions)
      await satellite.ask("answer", { id, answer: "decline" });
  });
  return page.getByRole("article");
}

test("a read, a delete, a pull and a push each look their own, and a dangerous Allow is not the main button", async (context) => {
  const [cards, talk] = [await open(context, "zh"), await inviter.connect()];
  const away = scratch({ "1/2.txt": "2\n", "3/4.txt": "4\n" });
  const calls = [
    ["ReadFile", { path: join(away, "1/2.txt") }],
    ["DeleteFiles", { paths: [join(away, "1")], recursive: true }],
    ["RemoteToolHost.Transfer", { direction: "download", remotePath: join(away, "3"), localPath: "got" }],
    ["RemoteToolHost.Transfer", { direction: "upload", remotePath: join(away, "5"), localPath: "." }],
    ["Exec", { command: "true" }],
  ];
  for (const [index, [tool, input]] of calls.entries()) {
    void talk.call(tool, input);
    await cards.nth(index).waitFor();
  }
  const icons = await cards.locator(".badge svg").evaluateAll((all) => all.map(({ innerHTML }) => innerHTML));
  expect(new Set(icons).size).toBe(calls.length);
  expect(new Set(await cards.getByRole("heading").allInnerTexts()).size).toBe(calls.length);
  const mainButtons = await cards.locator("button.primary").allInnerTexts();
  expect([mainButtons[0], mainButtons[1], mainButtons[4]]).toEqual(["允许一次", "拒绝", "允许一次"]);
  expect(await cards.nth(0).locator(".tag").innerText()).toBe("不会改动任何内容");
  expect(await cards.nth(1).locator(".tag").innerText()).toMatch(/撤回/);

  for (const details of await cards.locator("summary").all()) await details.click();
  expect(await pageFaults(page, ["txt", dir])).toEqual([]);
  expect((await cards.locator("details pre").allInnerTexts()).join()).not.toMatch(/[a-z]+ [a-z]+ [a-z]+/);
});

test("a long list of paths is folded at a phone's width, and the keyboard reaches all of it and the answer", async (context) => {
  const [card, talk] = [await open(context, "en", 360), await inviter.connect()];
  const away = scratch(Object.fromEntries(Array.from({ length: 100 }, (_, at) => [`photo-${at}.jpg`, "x"])));
  const deleting = talk.call("DeleteFiles", { paths: readdirSync(away).map((name) => join(away, name)) });
  await card.waitFor();
  expect((await card.boundingBox()).height).toBeLessThan(900);
  await pressByKeyboard(card.getByRole("button", { name: "Show all 100" }));
  await card.locator(".paths li", { hasText: "photo-99.jpg" }).waitFor();
  expect(await pageFaults(page)).toEqual([]);
  await pressByKeyboard(button(card, "Decline"));
  expect([codeOf(await deleting), readdirSync(away).length]).toEqual(["ApprovalDeclined", 100]);
});

test("a desktop notification has the card in the owner's language, without a secret or typed input", async (context) => {
  const [card, talk] = [await open(context, "en"), await inviter.connect()];
  const notice = async (language) => {
    await card.waitFor();
    const { headline, lines } = noticeOf((await satellite.view()).questions[0], language);
    return [headline, ...lines].join("\n");
  };
  const starting = talk.call("Exec", { command: "API_TOKEN=hunter22 cat", runInBackground: true });
  expect(await notice("zh")).toMatch(/ 想运行一条命令\n\$ API_TOKEN=\[hidden\] cat\n/);
  await pressByKeyboard(button(card, "Allow once"));
  const { sessionId } = (await starting).data;
  void talk.call("WriteStdin", { sessionId, input: "swordfish\n" });
  await card.getByText("swordfish").waitFor();
  expect(await notice("en")).toMatch(/wants to type into a running program\n.*\nTypes: \(not shown here\)/);
});

test("the question of an agent that dies is withdrawn, the window says so, and Allow runs nothing", async (context) => {
  const card = await open(context, "en");
  const calling = inviter.agent.start(["call", "Exec", '{"command": "touch ran"}', "--on", "box"]);
  await card.getByText("touch ran").first().waitFor();
  const [{ id }] = (await satellite.view()).questions;
  await page.mouse.move(0, 0);
  await inviter.agent.crash(calling);

  const note = page.locator(".unanswered", { hasText: "touch ran" });
  await note.getByText("The assistant disconnected, so its request was withdrawn").waitFor();
  expect(await card.count()).toBe(0);
  for (const answer of ["once", "hour"])
    expect((await satellite.ask("answer", { id, answer })).error.code).toBe("ApprovalExpired");
  expect([existsSync(join(dir, "ran")), (await satellite.view()).rules]).toEqual([false, []]);

  await page.reload();
  await note.waitFor();
  expect(await pageFaults(page)).toEqual([]);
  await pressByKeyboard(button(note, "Close"));
  await note.waitFor({ state: "detached" });
});

test("withdrawn questions are one note, apart from those that wait, and leaving the screen closes it", async (context) => {
  const card = await open(context, "en");
  const talk = await inviter.connect();
  for (const command of ["touch one", "touch two"]) {
    const cancel = new AbortController();
    const calling = talk.call("Exec", { command }, { signal: cancel.signal });
    await card.getByText(command).first().waitFor();
    cancel.abort();
    await calling;
  }
  const note = page.locator(".unanswered");
  await note.getByText("touch two").waitFor();
  await note.getByText("Earlier requests").click();
  await note.getByText("touch one").waitFor();
  expect([await note.count(), await page.locator("section .unanswered").count()]).toEqual([1, 0]);
  expect(await pageFaults(page)).toEqual([]);
  await button(page.getByRole("navigation"), "Rules").click();
  await expect.poll(async () => (await satellite.view()).unanswered).toEqual([]);
});
