// The cards of file tools and transfers, as an owner sees them.
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { pageFaults, startBrowser } from "../../rig/browser.ts";
import { codeOf, sharedByFile } from "../../rig/pair.ts";
import { allowWith, button, startInviter, startSatellite } from "../../rig/satellite.ts";
import { afterTest, readTree, scratch, writeFiles } from "../../rig/scratch.ts";

const shared = sharedByFile();
let satellite, inviter, browser, workspace;

beforeAll(async () => {
  [satellite, inviter] = await Promise.all([startSatellite(shared.defer), startInviter(shared.defer)]);
  workspace = scratch({}, shared.defer);
  await satellite.owner.ok("join", inviter.link, "--workspace", workspace, "--mode", "workspace");
  await vi.waitUntil(async () => (await satellite.view()).pairings[0]?.online, 30_000);
}, 120_000);
afterAll(shared.cleanUp);

const home = (path) => join(satellite.user, path);
const numbered = (count, name, content) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [name.replace("#", at + 101), content]));

/** The window, and an assistant whose own folder holds `files`. */
async function begin(context, files = {}) {
  browser ??= await startBrowser(context, shared.defer);
  const page = await browser.newPage({ locale: "en-US" });
  afterTest(() => page.close());
  await satellite.ask("prefer", { language: "en" });
  await page.goto(satellite.url);
  const local = scratch(files);
  const talk = await inviter.connect(local);
  const card = page.locator("article.question:not(.over)");
  let language = "en";
  const heard = [];
  const call = (tool, input) => talk.call(tool, input, { onProgress: (update) => heard.push(update) });
  return {
    page,
    card,
    local,
    heard,
    call,
    transfer: (direction, remotePath, more = {}) =>
      call("RemoteToolHost.Transfer", { direction, localPath: "copy", remotePath, ...more }),
    async speak(wanted) {
      await satellite.ask("prefer", { language: (language = wanted) });
      await page.locator(`html[lang^=${wanted}]`).waitFor({ state: "attached" });
    },
    text: async () => (await card.innerText()).replace(/\s+/g, " "),
    async answer(name, pending) {
      const id = await card.getAttribute("aria-labelledby");
      await allowWith(button(card, name ?? (language === "en" ? "Decline" : "拒绝")));
      await page.locator(`article[aria-labelledby="${id}"]:not(.over)`).waitFor({ state: "detached" });
      await page.mouse.move(0, 0);
      return pending;
    },
  };
}

test("a key's card says that it leaves for good, and the home folder is called what it is", async (context) => {
  writeFiles(home("keys"), { id_ed25519: "key" });
  fs.writeFileSync(join(workspace, ".env"), "A=1");
  const { card, call, transfer, text, answer } = await begin(context);
  const reading = call("ReadFile", { path: home("keys/id_ed25519") });
  expect(await text()).toContain("you cannot take it back");
  expect(await text()).not.toMatch(/Changes nothing|Shared folder:/);
  expect(await card.locator("button.primary").innerText()).toBe("Decline");
  await answer(undefined, reading);

  const inside = call("ReadFile", { path: ".env" });
  expect(await text()).toContain("Shared folder:");
  await answer(undefined, inside);

  const searching = call("GrepFiles", { path: satellite.user, pattern: "a" });
  expect(await text()).toContain("in your whole home folder");
  await answer(undefined, searching);
  const pulling = transfer("download", satellite.user);
  expect(await text()).toContain("a copy of your whole home folder");
  await answer(undefined, pulling);
}, 120_000);

test("a move, a delete, a search, a pull and a push are all in Chinese, and each looks like itself", async (context) => {
  writeFiles(home("文档"), { "信.txt": "1", "旧.txt": "2" });
  const { page, card, call, transfer, speak, answer } = await begin(context, { "copy/信.txt": "3" });
  await speak("zh");
  const [folder, letter, old] = ["文档", "文档/信.txt", "文档/旧.txt"].map(home);
  const calls = {
    "想重命名你的文件“信.txt”，并替换你的 1 个文件": () =>
      call("MoveFiles", { moves: [{ from: letter, to: old }], overwrite: true }),
    "想删除你的文件夹“文档”及其中的全部内容": () => call("DeleteFiles", { paths: [folder], recursive: true }),
    "想搜索你的文件夹“文档”里各个文件的内容": () =>
      call("GrepFiles", { path: folder, pattern: "工资", ignoreCase: true }),
    "想把你的文件夹“文档”复制一份带走": () => transfer("download", folder, { localPath: "pulled" }),
    "想在文件夹“文档”里替换你的 1 个文件": () => transfer("upload", folder, { overwrite: true }),
  };
  const icons = new Set();
  for (const [wish, start] of Object.entries(calls)) {
    const pending = start();
    expect(await card.getByRole("heading").innerText()).toContain(wish);
    expect(await pageFaults(page, ["信.txt"])).toEqual([]);
    // Under the technical details too, there is nothing but Chinese and the paths.
    const technical = await card.locator("details pre").textContent();
    expect(technical.replaceAll(satellite.user, "").replaceAll(".txt", "")).not.toMatch(/[a-z]/i);
    icons.add(await card.locator("svg").first().innerHTML());
    expect(codeOf(await answer(undefined, pending))).toBe("ApprovalDeclined");
  }
  expect(icons.size).toBe(5);
}, 120_000);

test("a pull and a search say how much is in the folder and name its secret, and the assistant hears none of it", async (context) => {
  const documents = home("Documents");
  writeFiles(documents, {
    ...numbered(300, "letters/#.txt", "x".repeat(10_000)),
    id_ed25519: "key",
    "diary/a.txt": "",
  });
  await satellite.owner.ok("policy", "path", join(documents, "diary"), "deny");
  const { call, transfer, speak, text, answer, heard, local } = await begin(context);

  const searching = call("GrepFiles", { path: documents, pattern: "salary" });
  expect(await text()).toMatch(
    /wants to search inside the files in your folder Documents .*Looks for salary .*300 files, 3 MB Left out.* id_ed25519/,
  );
  await answer(undefined, searching);

  const pulling = transfer("download", documents, { exclude: ["*.tmp"] });
  expect(await text()).toMatch(
    /wants to take a copy of your folder Documents .*301 files, 3 MB .*What you have blocked .*May hold passwords or keys id_ed25519/,
  );
  expect(await text()).not.toContain("diary");
  await speak("zh");
  expect(await text()).toMatch(/301 个文件，共 3 MB .*可能含有密码或密钥 id_ed25519/);
  expect(heard.map(({ kind }) => kind)).toEqual(["approval", "approval"]);
  expect(
    heard.map(({ message }) => message.replace(/allow \w+/, "").replace(documents, "")).join(),
  ).not.toMatch(/\d|id_/);
  expect((await answer("允许一次", pulling)).data.files).toBe(301);
  expect(Object.keys(readTree(local))).toHaveLength(301);
}, 120_000);

test("a push names the owner's files that it replaces, and one that cannot work is not put as if it could", async (context) => {
  const [theirs, mine] = [numbered(40, "#.csv", "theirs"), numbered(5, "#.csv", "mine!!")];
  for (const folder of [home("Taxes"), join(workspace, "Taxes")]) writeFiles(folder, mine);
  const sent = Object.fromEntries(Object.entries(theirs).map(([name, content]) => [`copy/${name}`, content]));
  const { card, transfer, speak, text, answer, heard } = await begin(context, sent);

  await satellite.owner.ok("policy", "path", "Taxes/**", "needs-approval", "--write");
  expect([codeOf(await transfer("upload", "Taxes")), heard]).toEqual(["FileExists", []]);

  // Outside the shared folder, that error would tell the assistant what is there.
  const doomed = transfer("upload", home("Taxes"));
  expect(await text()).toMatch(
    /but that cannot work Changes nothing .*101\.csv is in the way, with 4 more.*outside the shared folder/,
  );
  const visits = async () => (await satellite.ask("visits", { from: 0, count: 1 })).total;
  const before = await visits();
  expect([codeOf(await answer("Tell it why", doomed)), await visits()]).toEqual(["FileExists", before]);

  const pushing = transfer("upload", home("Taxes"), { overwrite: true });
  expect(await text()).toMatch(
    /wants to put 35 new files in the folder Taxes and replace 5 of yours Can be undone for 7 days .*Your files that it replaces 101\.csv 102\.csv 103\.csv 104\.csv 105\.csv New files/,
  );
  expect(await card.locator("button.primary").innerText()).toBe("Decline");
  await speak("zh");
  expect(await text()).toContain("想往文件夹“Taxes”里放入 35 个新文件，并替换你的 5 个文件 7 天内可以撤回");
  expect(codeOf(await answer("允许一次", pushing))).toBe("ok");
  expect(readTree(home("Taxes"))).toEqual(theirs);
}, 120_000);

test("a delete says what is at stake, and what it says of undo is so", async (context) => {
  const [wedding, photos] = [home("Pictures/Wedding"), numbered(20, "IMG_#.jpg", "x".repeat(100_000))];
  writeFiles(wedding, photos);
  const { card, call, speak, text, answer, heard } = await begin(context);
  const { owner } = satellite;
  const remove = () => call("DeleteFiles", { paths: [wedding], recursive: true });

  let deleting = remove();
  expect(await text()).toMatch(
    /wants to delete your folder Wedding and everything in it Can be undone for 7 days .*20 files, 2 MB Files inside IMG_101\.jpg/,
  );
  expect(await card.locator("button.primary").innerText()).toBe("Decline");
  expect(heard[0].message).toContain(`Delete ${wedding}. `);
  expect(codeOf(await answer("Allow once", deleting))).toBe("ok");
  await owner.ok("undo", "--yes", wedding);
  expect(readTree(wedding)).toEqual(photos);

  // A promise that no longer holds is taken back before anything goes.
  await call("RemoteToolHost.Connect", { hostId: "box" });
  deleting = remove();
  expect(await text()).toContain("Can be undone");
  await owner.ok("config", "set", "snapshots", "off");
  await answer("Allow once");
  expect(await text()).toContain("Cannot be undone");
  expect([codeOf(await answer(undefined, deleting)), readTree(wedding)]).toEqual([
    "ApprovalDeclined",
    photos,
  ]);
  deleting = remove();
  expect(await text()).toContain("Cannot be undone");
  await answer(undefined, deleting);
  await owner.ok("config", "unset", "snapshots");

  // No copy can be kept of a FIFO. The first question says so, and there is no second.
  execFileSync("mkfifo", [join(wedding, "slideshow")]);
  await speak("zh");
  deleting = remove();
  expect(await text()).toMatch(/想删除你的文件夹“Wedding”及其中的全部内容 无法撤回 .*永久丢失/);
  expect([(await answer("允许一次", deleting)).data.permanent, fs.existsSync(wedding)]).toEqual([
    true,
    false,
  ]);
}, 120_000);
