import { randomBytes } from "node:crypto";
import { once } from "node:events";
import {
  appendFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statfsSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import http from "node:http";
import https from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { stopRunningHub } from "@tool-host/platform";
import { expect, test } from "vitest";
import { openPage, pageFaults, pressByKeyboard } from "../../rig/browser.ts";
import { certificate } from "../../rig/certificate.ts";
import { smallDisk } from "../../rig/disks.ts";
import { Machine } from "../../rig/machine.ts";
import { codeOf } from "../../rig/pair.ts";
import { button, startInviter, startSatellite, windowAt } from "../../rig/satellite.ts";
import { afterTest, scratch } from "../../rig/scratch.ts";

const IN_CHINESE = { locale: "zh-CN", permissions: ["clipboard-read", "clipboard-write"] };
const NO_SECRET = "A".repeat(43);

async function portOf(server: http.Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterTest(() => server.close());
  return (server.address() as AddressInfo).port;
}

test("each way that an invite fails has its own words, in Chinese", async (context) => {
  const [{ url, owner, ask, view }, { link, invite }, page] = await Promise.all([
    startSatellite(),
    startInviter(),
    openPage(context, IN_CHINESE),
  ]);
  const { cert, key } = certificate(context);
  const [web, selfSigned, closed] = [
    await portOf(http.createServer((_, response) => response.end())),
    await portOf(https.createServer({ cert: readFileSync(cert), key: readFileSync(key) })),
    http.createServer(),
  ];
  const closedPort = await portOf(closed);
  await once(closed.close(), "close");
  const at = (origin: string) => link.replace(new URL(link).origin, origin);
  const used = await invite("other");
  await new Machine().ok("join", used, "--workspace", scratch());

  await page.goto(url);
  for (const [pasted, said] of [
    ["你好", "这不是邀请"],
    [link.slice(0, -9), "结尾不完整"],
    [link.replace("/i/", "/e/"), "给助手的电脑用的"],
    [link.replace(/#.*/, `#${NO_SECRET}`), "对不上"],
    [link.replace(/\/i\/\w+/, `/i/${"0".repeat(20)}`), "已被对方取消"],
    [used, "已经用过了，每个邀请只能用一次"],
    [at(`http://127.0.0.1:${closedPort}`), "没有程序在应答"],
    [at(`http://127.0.0.1:${web}`), "应答的不是 tool-host"],
    [at(`https://127.0.0.1:${web}`), "加密连接"],
    [at(`https://127.0.0.1:${selfSigned}`), "不信任"],
  ]) {
    await page.getByLabel("邀请链接").fill(pasted);
    await page.keyboard.press("Enter");
    await page.getByRole("alert").getByText(said).waitFor();
    expect(await page.getByRole("alert").innerText()).not.toMatch(/[a-z]{2} [a-z]{2}|复制详情/i);
  }
  expect(await pageFaults(page)).toEqual([]);

  const stray = await page.goto(new URL("/nowhere", url).href);
  expect([stray.status(), await stray.text()]).toEqual([404, expect.stringMatching(/^请通过托盘图标/)]);

  // What goes wrong only once the owner allows it. The invite stays unspent throughout.
  await ask("examine", { link });
  const { id } = (await view()).invitation;
  const allow = async (folder) => (await ask("allow", { id, folder, mode: "workspace" })).error;
  const pairings = join(owner.home, "host/pairings.json");
  expect((await allow({ raw: join(owner.root, "gone") })).zh).toContain("已不存在");
  for (const [content, said] of [
    ["{", "已损坏"],
    ['{"version": 99}', "更新版本"],
  ]) {
    writeFileSync(pairings, content);
    const error = await allow({ raw: scratch() });
    expect(error).toEqual({
      code: expect.any(String),
      en: expect.any(String),
      zh: expect.stringContaining(said),
    });
  }
});

test(
  "Overview lists what is wrong with its cure, until it is cured",
  { timeout: 120_000 },
  async (context) => {
    const [{ url, owner, ask, view }, { agent, link, connect }, page] = await Promise.all([
      startSatellite(),
      startInviter(),
      openPage(context, IN_CHINESE),
    ]);
    const folder = join(scratch({ "税务/人事/a.txt": "a" }), "税务");
    await ask("examine", { link });
    await ask("allow", { id: (await view()).invitation.id, folder: { raw: folder }, mode: "workspace" });
    await expect.poll(async () => (await view()).state).toBe("standby");
    const [{ name }] = (await view()).pairings;
    const talk = await connect();
    const write = () => talk.call("WriteFile", { path: "b.txt", content: "b" }).then(codeOf);
    const stored = (file: string) => join(owner.home, file);
    await page.goto(url);

    const listed = page.locator(".problems > li");
    async function shows(title: string) {
      const row = listed.filter({ has: page.getByRole("heading", { name: title }) });
      await row.waitFor();
      expect(await pageFaults(page, [name, stored("config.json")])).toEqual([]);
      return row;
    }
    const allWell = () => page.locator(".problems").waitFor({ state: "detached" });
    async function confirm(row, cure: string) {
      await pressByKeyboard(button(row, cure));
      expect(await pageFaults(page, [name])).toEqual([]);
      await pressByKeyboard(button(page.getByRole("dialog"), cure));
    }
    expect([await write(), (await view()).problems]).toEqual(["ok", []]);

    renameSync(folder, `${folder}2`);
    await (await shows("找不到共享文件夹“税务”")).getByText(folder).waitFor();
    renameSync(`${folder}2`, folder);
    await allWell();

    await owner.ok("policy", "block", join(folder, "人事"));
    renameSync(join(folder, "人事"), join(folder, "员工"));
    await shows("你对“人事”的阻止已经不起作用");

    // Starting again drops that block, so nothing runs until the owner has looked.
    writeFileSync(stored("host/policy.json"), "{ damaged");
    const rules = await shows("无法读取你的规则");
    expect(await page.locator("header.status h2").innerText()).toBe("需要你处理");
    await button(rules, "复制详情，发给帮你的人").click();
    expect(await page.evaluate(() => navigator.clipboard.readText())).toContain("policy.json is damaged");
    await confirm(rules, "清空规则，重新开始");
    await allWell();
    expect([await write(), readFileSync(stored("host/policy.json.damaged"), "utf8")]).toEqual([
      "HostPaused",
      "{ damaged",
    ]);
    await ask("resume");

    // A newer file is whole, so no button sets it aside, and neither does a stale page.
    writeFileSync(stored("config.json"), '{"version": 99}');
    await (await shows("无法读取设置")).getByText("请安装最新版本").waitFor();
    await ask("cure", { id: "state settings" });
    expect(readFileSync(stored("config.json"), "utf8")).toBe('{"version": 99}');
    rmSync(stored("config.json"));

    const pairings = readFileSync(stored("host/pairings.json"));
    writeFileSync(stored("host/pairings.json"), "");
    await shows("无法读取你的共享列表");
    writeFileSync(stored("host/pairings.json"), pairings);
    await allWell();

    appendFileSync(stored("host/audit.jsonl"), "forged\n");
    await confirm(await shows("记录已损坏"), "开始新的记录");
    await allWell();
    expect(readFileSync(stored("host/history.damaged/audit.jsonl"), "utf8")).toContain("forged");
    expect([await write(), (await owner.json("audit", "verify")).ok]).toEqual(["ok", true]);

    const [store] = readdirSync(stored("host/snapshots")).filter((each) => /^\w{12}$/.test(each));
    // What can be repaired costs no snapshot.
    const catalog = () => JSON.parse(readFileSync(stored(`host/snapshots/${store}/catalog.json`), "utf8"));
    const { snapshots, packs } = catalog();
    rmSync(stored(`host/snapshots/${store}/packs/${packs[0]}`));
    await button(await shows("副本已损坏"), "修复").click();
    await button(listed, "修复").waitFor({ state: "detached" });
    await allWell();
    expect(catalog().snapshots).toEqual(expect.arrayContaining(snapshots));

    writeFileSync(stored(`host/snapshots/${store}/catalog.json`), "{");
    await confirm(await shows("副本已损坏"), "重新建立副本");
    await allWell();
    expect(await write()).toBe("ok");

    await owner.ok("policy", "approver", "agent");
    await button(await shows("别人可以替你批准"), "只问我").click();
    await allWell();
    expect((await view()).pairings[0].approver).toBe("owner");

    // What the owner means is not brought up again, unless it goes and comes back.
    await owner.ok("policy", "command", "git status", "allow");
    await owner.ok("policy", "set", "Exec", "allow");
    const unasked = listed.filter({ hasText: "可以不经询问运行任何命令" });
    expect(await unasked.innerText()).not.toContain("git status");
    await button(unasked, "保持现状").click();
    await allWell();
    await owner.ok("policy", "set", "Exec", "needs-approval");
    await expect.poll(() => readFileSync(stored("host/satellite.json"), "utf8")).not.toContain("unasked");
    await owner.ok("policy", "command", "bash", "allow");
    await unasked.getByText("以 bash 开头的命令").waitFor();

    await owner.ok("config", "set", "sandbox.bubblewrap", stored("nowhere"));
    await ask("setMode", { pairing: name, mode: "sandbox" });
    await unasked.waitFor({ state: "detached" });
    if (process.platform === "linux") {
      await page.getByRole("heading", { name: "沙盒在这台电脑上无法工作" }).waitFor();
      expect(await pageFaults(page, [name, stored("nowhere")])).toEqual([]);
    }
    await ask("setMode", { pairing: name, mode: "read-only" });
    await allWell();

    await stopRunningHub(agent.home);
    const offline = await shows("无法连接这台电脑");
    expect(await offline.innerText()).toMatch(/从 .*\d:\d\d 开始[^]*没有程序在应答/);
    expect((await view()).problems).toMatchObject([{ grave: false }]);
    rmSync(join(agent.home, "hub/pairings"), { recursive: true });
    await agent.startHub([]);
    await ask("cure", { id: (await view()).problems[0].id });
    await listed.getByText("对方已经不认识这台电脑了").waitFor();
    expect((await view()).problems).toMatchObject([{ grave: true }]);
  },
);

test("the window opens although the settings or the pairings are damaged, and has the way out", async (context) => {
  const [owner, { link, connect }, page] = await Promise.all([
    new Machine(),
    startInviter(),
    openPage(context, IN_CHINESE),
  ]);
  await owner.ok("join", link, "--workspace", scratch({ "a.txt": "a" }), "--mode", "workspace");
  async function startAndCure(file: string, cure: string) {
    writeFileSync(join(owner.home, file), "{ damaged");
    expect((await owner.run(["serve"])).stderr).toContain("is damaged");
    const tray = owner.start(["tray", "--no-open", "--json"]);
    const [, url] = await tray.says(/"url": "(.*)"/);
    const window = windowAt(url);
    await page.goto(url);
    await button(page, cure).click();
    await button(page.getByRole("dialog"), cure).click();
    await expect.poll(window.view).toMatchObject({ problems: [], paused: true });
    expect(readFileSync(join(owner.home, `${file}.damaged`), "utf8")).toBe("{ damaged");
    expect(readFileSync(join(owner.home, "host/audit.jsonl"), "utf8")).toContain(`${file}.damaged`);
    await window.ask("resume");
    return { tray, ...window };
  }

  const { tray, view } = await startAndCure("config.json", "改用默认设置");
  await expect.poll(async () => (await view()).state).toBe("standby");
  expect(codeOf(await (await connect()).call("ReadFile", { path: "a.txt" }))).toBe("ok");
  await tray.stop();
  const anew = await startAndCure("host/pairings.json", "清空共享，重新开始");
  expect((await anew.view()).pairings).toEqual([]);
});

test("going back to the standard settings leaves room for a history that is larger than the standard", async () => {
  const { owner, ask } = await startSatellite();
  const old = join(owner.home, "host/audit-000000000000.jsonl");
  writeFileSync(old, "");
  truncateSync(old, 2.75 * 2 ** 30);
  appendFileSync(old, "\n");
  writeFileSync(join(owner.home, "config.json"), "{ damaged");
  await ask("cure", { id: "state settings" });
  expect(readFileSync(join(owner.home, "config.json"), "utf8")).toContain(String(6 * 2 ** 30));
});

test("copies that cannot be kept, or not of everything, are named until that is cured", async () => {
  const [{ owner, ask, view }, { link, connect }] = await Promise.all([startSatellite(), startInviter()]);
  const folder = scratch({ "a.txt": "a" });
  writeFileSync(join(folder, "large.bin"), randomBytes(3_000_000));
  await owner.ok("config", "set", "snapshot.maxBytes", "1MB");
  await owner.ok("join", link, "--workspace", folder, "--mode", "workspace");
  const titles = async () => (await view()).problems.map(({ title }) => title.zh);
  const cure = async () => ask("cure", { id: (await view()).problems[0].id });
  await expect.poll(titles).toEqual([expect.stringContaining("有些内容没有用于撤回的副本")]);
  rmSync(join(folder, "large.bin"));
  await cure();
  await expect.poll(titles).toEqual([]);

  const store = join(owner.home, "host/snapshots");
  renameSync(store, `${store}2`);
  writeFileSync(store, "");
  const written = await (await connect()).call("WriteFile", { path: "b.txt", content: "b" });
  expect([written.ok, readdirSync(folder)]).toEqual([false, ["a.txt"]]);
  await expect.poll(titles).toEqual([expect.stringContaining("无法为")]);
  expect(JSON.stringify(written)).not.toMatch(/\p{sc=Han}/u);
  rmSync(store);
  renameSync(`${store}2`, store);
  await cure();
  await expect.poll(titles).toEqual([]);
});

test("a full disk is named for undo, for history and for a click, until there is room", async (context) => {
  const home = join(smallDisk(context, 4), "state");
  mkdirSync(home, { mode: 0o700 });
  const [{ ask, view }, { link }] = await Promise.all([
    startSatellite(afterTest, { TOOL_HOST_HOME: home }),
    startInviter(),
  ]);
  await ask("examine", { link });
  await ask("allow", { id: (await view()).invitation.id, folder: { raw: scratch() }, mode: "workspace" });
  await expect.poll(async () => (await view()).state).toBe("standby");
  const titles = async () => (await view()).problems.map(({ title }) => title.zh);
  const [{ id: pairing }] = (await view()).pairings;

  const filler = join(home, "../filler");
  const { blocks, bsize } = statfsSync(home);
  expect(() => writeFileSync(filler, Buffer.alloc(blocks * bsize))).toThrow(/ENOSPC/);
  // The log's last page may still have room for a few entries.
  for (let count = 0; count < 30; count++) await ask("pause");
  expect((await ask("setMode", { pairing, mode: "full" })).error.zh).toContain("磁盘已满");
  await expect.poll(titles).toEqual(["无法写入记录", "磁盘太满，无法保存用于撤回的副本"]);
  rmSync(filler);
  await expect.poll(titles).toEqual([]);
});
