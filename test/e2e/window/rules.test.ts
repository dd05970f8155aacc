import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Config } from "@tool-host/platform";
import { afterAll, beforeAll, beforeEach, expect, test, vi } from "vitest";
import { pageFaults, pressByKeyboard, startBrowser } from "../../rig/browser.ts";
import { useHostname } from "../../rig/hostname.ts";
import { codeOf, sharedByFile } from "../../rig/pair.ts";
import { needs } from "../../rig/programs.ts";
import { allowWith, button, startInviter, startSatellite } from "../../rig/satellite.ts";
import { writeFiles } from "../../rig/scratch.ts";

useHostname("office-assistant");

const { defer, cleanUp } = sharedByFile();
let satellite, inviter, page, dialog, documents;
afterAll(cleanUp);

beforeAll(async () => {
  [satellite, inviter] = await Promise.all([startSatellite(defer), startInviter(defer)]);
  documents = join(satellite.user, "Documents");
  const files = [
    "Private/diary",
    "Tax [2024]*/return",
    "Tax 2/open",
    "work/hr/pay",
    "work/plan",
    "notes.txt",
  ];
  writeFiles(documents, Object.fromEntries(files.map((path) => [path, `text of ${path}`])));
  await satellite.owner.ok("join", inviter.link, "--workspace", documents, "--mode", "workspace");
  await vi.waitUntil(async () => (await satellite.view()).state === "standby", 60_000);
}, 120_000);

beforeEach(async (context) => {
  page ??= await (await startBrowser(context, defer)).newPage({ locale: "en-US", reducedMotion: "reduce" });
  dialog = page.getByRole("dialog");
  for (const rule of (await satellite.view()).rules) await satellite.ask("removeRule", rule);
  await setMode("workspace");
  await page.goto("about:blank");
  await page.goto(satellite.url);
}, 120_000);

const pairing = async () => (await satellite.view()).pairings[0];
const setMode = async (mode) => satellite.ask("setMode", { pairing: (await pairing()).id, mode });
const block = (path) => satellite.ask("block", { paths: [join(documents, path)] });
const row = (text) => page.locator("main li", { hasText: text });
const reads = (talk, ...paths) =>
  Promise.all(paths.map((path) => talk.call("ReadFile", { path }).then(codeOf)));
const closed = () => dialog.waitFor({ state: "detached" });

/** Checks what is shown in English, wide and light, and in Chinese, narrow and dark. */
async function inspect(name) {
  for (const [language, width, colorScheme] of [
    ["zh", 360, "dark"],
    ["en", 960, "light"],
  ]) {
    await Promise.all([
      satellite.ask("prefer", { language }),
      page.setViewportSize({ width, height: 760 }),
      page.emulateMedia({ colorScheme }),
    ]);
    await page.locator(`html[lang^=${language}]`).waitFor();
    expect.soft(await pageFaults(page, ["office-assistant", documents]), `${name} ${language}`).toEqual([]);
    if (process.env.SCREENSHOTS)
      await page.screenshot({
        path: join(process.env.SCREENSHOTS, `${name}-${language}.png`),
        fullPage: true,
      });
  }
}

test("a folder is blocked by picking it, and one that has been renamed is picked again", async () => {
  await pressByKeyboard(button(page, "Sharing"));
  await pressByKeyboard(button(page, "Block a folder inside"));
  for (const name of ["Private", "Tax [2024]*"])
    await pressByKeyboard(dialog.getByRole("checkbox", { name }), "Space");
  await inspect("picker");
  await pressByKeyboard(button(dialog, "Open work"));
  await pressByKeyboard(dialog.getByRole("checkbox", { name: "hr" }), "Space");
  await pressByKeyboard(button(dialog, "Block"));
  await closed();
  const talk = await inviter.connect();
  expect(
    await reads(talk, "Private/diary", "Tax [2024]*/return", "work/hr/pay", "Tax 2/open", "work/plan"),
  ).toEqual([...["PolicyDenied", "PolicyDenied", "PolicyDenied"], ...["ok", "ok"]]);

  renameSync(join(documents, "Private"), join(documents, "Personal"));
  await row("Private").getByText("this protects nothing now").waitFor();
  await inspect("blocks");
  await pressByKeyboard(button(page, "Pick it again"));
  expect(await dialog.getByRole("checkbox", { name: "Tax [2024]*" }).isDisabled()).toBe(true);
  await dialog.getByRole("searchbox").fill("PERS");
  await expect.poll(() => dialog.getByRole("checkbox").count()).toBe(1);
  await dialog.getByRole("checkbox", { name: "Personal" }).check();
  await allowWith(button(dialog, "Block"));
  await row("Private").waitFor({ state: "detached" });
  expect(await reads(talk, "Personal/diary")).toEqual(["PolicyDenied"]);
  renameSync(join(documents, "Personal"), join(documents, "Private"));
}, 120_000);

test("a typed rule shows what it matches, a blank one is refused, and a block is removed only after a question", async () => {
  await button(page, "Rules").click();
  await inspect("no-rules");
  await pressByKeyboard(button(page, "Add a rule"));
  await page.getByLabel("About").selectOption("path");
  const pattern = page.getByLabel("Words or pattern");
  await pattern.fill("   ");
  await dialog.getByText("Spaces alone are no rule").waitFor();
  await pattern.press("Enter");
  await pattern.fill("private/**");
  await dialog.getByText("Matches now: Documents/Private").waitFor();
  await inspect("typed");
  await pattern.press("Enter");
  await row("private/**").getByText("Matches now: Documents/Private").waitFor();
  for (const match of ["secrets/**", "*.txt"])
    await satellite.ask("addRule", { kind: "path", match, decision: "deny" });
  await satellite.ask("addRule", { kind: "command", match: "npm test", decision: "allow" });
  await row("secrets/**").getByText("it protects nothing now").waitFor();
  await button(row("secrets/**"), "Pick from a list").waitFor();
  await row("npm test").getByText("ignores your blocks").waitFor();
  await inspect("patterns");

  await button(page, "Remove private/**").dblclick({ delay: 100 });
  await dialog.getByText("Remove this block?").waitFor();
  await inspect("unblock");
  expect((await satellite.view()).rules).toHaveLength(4);
  await button(dialog, "Remove the block").dblclick({ delay: 100 });
  await row("private/**").waitFor({ state: "detached" });
  expect((await satellite.view()).rules.map(({ match }) => match)).toEqual([
    "secrets/**",
    "*.txt",
    "npm test",
  ]);
}, 120_000);

test("a block that has followed its renamed shared folder is listed once, and still holds at the old path", async () => {
  const [before, after] = ["project", "shop"].map((name) => join(satellite.user, name));
  writeFiles(before, { "人事 Private/pay": "pay" });
  const { id, workspaces } = await pairing();
  const share = (raw) => satellite.ask("share", { pairing: id, folder: { raw } });
  const unshare = (workspace) => satellite.ask("unshare", { pairing: id, workspace });
  await share(before);
  await satellite.ask("block", { paths: [join(before, "人事 Private")] });
  await satellite.owner.ok("snapshot", "create", "--workspace", "project");
  renameSync(before, after);
  await unshare("project");
  await share(after);
  await button(page, "Rules").click();
  await row("人事 Private").getByText(after).waitFor();
  expect(await satellite.view()).toMatchObject({ problems: [], rules: [{ isGone: false }] });
  expect((await satellite.owner.run(["policy", "list"])).stderr).not.toContain("protects nothing");
  const check = (folder) =>
    satellite.owner.json(
      "policy",
      "check",
      "ReadFile",
      JSON.stringify({ path: join(folder, "人事 Private/pay") }),
      "--workspace",
      "shop",
    );
  expect(await Promise.all([before, after].map(check))).toMatchObject([
    { decision: "deny" },
    { decision: "deny" },
  ]);

  await button(page, "Remove 人事 Private").click();
  await allowWith(button(dialog, "Remove the block"));
  await page.getByText("Nothing is blocked").waitFor();
  await unshare("shop");
  expect(await satellite.view()).toMatchObject({ problems: [], rules: [], pairings: [{ workspaces }] });
}, 120_000);

test("a block holds when a folder below is shared too, and Enter shares a new folder", async () => {
  await satellite.ask("addRule", { kind: "path", match: "work/hr", decision: "deny" });
  await button(page, "Sharing").click();
  await button(page, "Share another folder").click();
  await page.getByRole("radio", { name: "An existing folder" }).check();
  for (const name of ["Documents", "work"]) await button(dialog, name).click();
  await button(dialog, "hr").waitFor();
  await button(dialog, "Share").click();
  await closed();
  const { id } = await pairing();
  await satellite.ask("share", { pairing: id, folder: { raw: join(documents, "work/hr") } });
  await page.getByText("One of your rules blocks all of this folder").waitFor();
  await inspect("sharing");
  const check = (path) =>
    satellite.owner.json("policy", "check", "ReadFile", JSON.stringify({ path }), "--workspace", "work");
  expect(await Promise.all(["hr/pay", "plan"].map(check))).toMatchObject([
    { decision: "deny" },
    { decision: "allow" },
  ]);

  await button(page, "Share another folder").click();
  const name = page.getByLabel("Name of the new folder");
  await expect.poll(() => name.inputValue()).toContain("office-assistant");
  await name.fill("Drafts");
  await name.press("Enter");
  await button(page, `Stop sharing ${join(satellite.user, "Drafts")}`).waitFor();
  for (const workspace of (await pairing()).workspaces.slice(1))
    await satellite.ask("unshare", { pairing: id, workspace: workspace.id });
}, 120_000);

test("the rule and the question say that commands ignore a block, and one click makes it hold", async (context) => {
  needs(context, "bwrap");
  await block("Private");
  const config = new Config(satellite.owner.home);
  await config.set("sandbox.bubblewrap", "/absent/bwrap");
  await button(page, "Rules").click();
  await page.getByText(/Commands ignore these blocks.*does not work on this computer.*bubblewrap/).waitFor();
  expect(await button(page, "Use the sandbox").count()).toBe(0);
  await config.unset("sandbox.bubblewrap");
  await setMode("full");
  await page.getByText("runs commands without asking you, and can reach what is blocked").waitFor();
  await button(page, "Use the sandbox").waitFor();
  await setMode("workspace");

  const [talk, told] = [await inviter.connect(), []];
  const running = talk.call("Exec", { command: "grep -r text ." }, { onProgress: (each) => told.push(each) });
  await page.getByRole("button", { name: "Overview" }).click();
  const card = page.getByRole("article", { name: "wants to run a command" });
  await card.getByText("commands and programs ignore your blocks").waitFor();
  await card.getByText(/For that hour it also ignores your blocks/).waitFor();
  await inspect("question");
  await pressByKeyboard(button(card, "Use the sandbox"));
  await card.getByText("The sandbox is on now").waitFor();
  await allowWith(button(card, "Allow once"));
  const { text } = await running;
  expect(text).toContain("text of work/plan");
  expect(text).not.toContain("text of Private");
  expect(told).not.toEqual([]);
  expect(JSON.stringify(told)).not.toMatch(/block|Private/);
}, 120_000);

/** Starts a job that keeps making the file `beat`. */
async function startWriter() {
  await setMode("full");
  const talk = await inviter.connect();
  const command = "while touch beat; do sleep 0.1; done";
  const { jobId } = (await talk.call("Exec", { command, detach: true })).data;
  return { command, talk, jobId };
}

test("Look only ends a job that writes, after a question that names it", async () => {
  const { command, talk, jobId } = await startWriter();
  await talk.call("Exec", { command: "sleep 600 >/dev/null 2>&1 &" });
  await button(page, "Sharing").click();
  await pressByKeyboard(button(page, "Change"));
  await pressByKeyboard(dialog.getByRole("radio", { name: "Look only" }), "Space");
  await dialog.getByRole("alert").getByText(command).waitFor();
  await dialog.getByText("What earlier commands left running").waitFor();
  await inspect("look-only");
  expect((await satellite.view()).jobs).toHaveLength(1);
  await pressByKeyboard(button(dialog, "End and change"));
  await closed();
  rmSync(join(documents, "beat"));
  expect((await talk.call("RemoteToolHost.Jobs", { action: "logs", jobId })).data.status).toBe("killed");
  expect(existsSync(join(documents, "beat"))).toBe(false);
}, 120_000);

test("Stop sharing and Revoke access name the jobs that they end, and a double click is one action", async () => {
  const { command } = await startWriter();
  const work = join(documents, "work");
  await satellite.ask("share", { pairing: (await pairing()).id, folder: { raw: work } });
  await button(page, "Sharing").click();
  await button(page, `Stop sharing ${work}`).click();
  await dialog.getByText(`It stays within reach through this shared folder: ${documents}`).waitFor();
  await page.keyboard.press("Escape");
  await pressByKeyboard(button(page, "Revoke access"));
  await dialog.getByText(command).waitFor();
  await page.keyboard.press("Escape");
  await button(page, `Stop sharing ${documents}`).dblclick({ delay: 100 });
  await dialog.getByText(command).waitFor();
  await inspect("unshare");
  await button(dialog, "Stop sharing").dblclick({ delay: 100 });
  await closed();
  await expect.poll(satellite.view).toMatchObject({ jobs: [], pairings: [{ workspaces: [{ path: work }] }] });
}, 120_000);
