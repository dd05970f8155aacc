import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openPage, pageFaults, pressByKeyboard } from "../../rig/browser.ts";
import { allowWith, button, startInviter, startSatellite } from "../../rig/satellite.ts";
import { readTree, scratch, writeFiles } from "../../rig/scratch.ts";

/** A satellite that shares a folder in full mode, with its window open on Changes. */
async function sharing(context, files) {
  const [satellite, inviter, page] = await Promise.all([
    startSatellite(),
    startInviter(),
    openPage(context, { viewport: { width: 820, height: 760 }, reducedMotion: "reduce" }),
  ]);
  const dir = join(scratch(), "shared");
  writeFiles(dir, files);
  await satellite.ask("examine", { link: inviter.link });
  await satellite.ask("allow", {
    id: (await satellite.view()).invitation.id,
    folder: { raw: dir },
    mode: "full",
  });
  await expect.poll(async () => (await satellite.view()).pairings[0]?.online).toBe(true);
  const talk = await inviter.connect();
  await page.goto(satellite.url);
  await button(page, "Changes").click();
  const dialog = page.getByRole("dialog");
  async function confirm(verb, due) {
    const fate = verb === "Undo" ? "will be taken back" : "that you undid will be made again";
    await dialog.getByText(`${due} ${fate}`).waitFor();
    await allowWith(button(dialog, verb));
  }
  const write = (path) => talk.call("WriteFile", { path, content: "agent" });
  return {
    satellite,
    dir,
    talk,
    write,
    page,
    dialog,
    confirm,
    closed: () => dialog.waitFor({ state: "detached" }),
  };
}

test("the window undoes what it showed, and its reversal leaves what the owner has saved since", async (context) => {
  const { dir, write, page, dialog, confirm, closed } = await sharing(context, { a: "1", b: "1", c: "1" });
  await Promise.all([write("a"), write("b")]);
  await button(page, "Undo").click();
  await dialog.getByText("2 changes will be taken back").waitFor();
  writeFiles(dir, { mine: "mine" });
  await write("c");
  await confirm("Undo", "2 changes");
  await expect
    .poll(() => page.getByText(/Look at the new list|Took back/).textContent())
    .toContain("new list");
  expect(readTree(dir)).toEqual({ a: "agent", b: "agent", c: "agent", mine: "mine" });
  await confirm("Undo", "3 changes");
  await closed();
  expect(readTree(dir)).toEqual({ a: "1", b: "1", c: "1", mine: "mine" });

  writeFiles(dir, { "thesis.txt": "mine" });
  await button(page, "Reverse the undo").click();
  await confirm("Reverse the undo", "3 changes");
  await closed();
  expect(readTree(dir)).toEqual({ a: "agent", b: "agent", c: "agent", mine: "mine", "thesis.txt": "mine" });
});

test("undoing one file that the owner has just edited warns of that, and can be reversed", async (context) => {
  const { dir, write, page, dialog, confirm, closed } = await sharing(context, { a: "1" });
  await write("a");
  await button(page, "See the changes").click();
  await button(page, "a Changed").click();
  writeFiles(dir, { a: "mine" });
  await button(page, "Undo this file: a").click();
  await dialog.getByText("Those later changes go too").waitFor();
  await confirm("Undo", "1 change");
  await closed();
  expect(readTree(dir)).toEqual({ a: "1" });
  await expect.poll(() => button(page, "Reverse the undo").count()).toBe(1);
  await button(page, "Reverse the undo").click();
  await confirm("Reverse the undo", "1 change");
  await closed();
  expect(readTree(dir)).toEqual({ a: "mine" });
});

test("a command's changes can be unticked, unsure ones picked, and a missing folder is named", async (context) => {
  const { dir, talk, write, page, dialog, confirm, closed } = await sharing(context, { tool: "1" });
  await write("tool");
  await talk.call("Exec", { command: "touch built kept" });
  await talk.call("Exec", { command: "touch server.log; sleep 600", runInBackground: true, yieldTimeMs: 0 });
  await expect.poll(() => existsSync(join(dir, "server.log"))).toBe(true);
  writeFiles(dir, { "mine.txt": "mine" });
  await button(page, "Undo").click();
  await dialog.getByText("3 changes will be taken back").waitFor();
  expect(await pageFaults(page)).toEqual([]);
  await button(dialog, "Cancel").click();
  await page.getByRole("checkbox", { name: "kept" }).uncheck();
  await page.getByText("2 of 5 changes ticked").waitFor();
  await page.getByRole("checkbox", { name: "server.log" }).check();
  await button(page, "Undo").click();
  await confirm("Undo", "3 changes");
  await closed();
  expect(readTree(dir)).toEqual({ tool: "1", kept: "", "mine.txt": "mine" });

  renameSync(dir, `${dir}-moved`);
  await page.getByText("This folder is missing").waitFor();
});

test("an open visit is live on Overview and in its list, which keeps its ticks and its search", async (context) => {
  const { dir, talk, write, page, confirm, closed } = await sharing(context, {
    "old.txt": "1",
    "keep/a": "1",
  });
  await button(page, "Overview").click();
  await write("keep/a");
  await page.getByRole("heading", { name: "1 file changed" }).waitFor();
  await talk.call("Exec", { command: "rm old.txt; git init -q; mkdir new; touch new/b" });
  // Of git's files only those count that can run a program.
  const today = page.getByRole("listitem").filter({ hasText: "2 files added, 1 changed, 1 deleted" });
  await today.waitFor();
  expect(await today.locator("li").allTextContents()).toEqual([
    "Deletedold.txt",
    "Changedkeep/a",
    "Added.git/config",
  ]);
  expect(await pageFaults(page)).toEqual([]);

  await pressByKeyboard(button(today, "See the changes"));
  const box = (name) => page.getByRole("checkbox", { name, exact: true });
  await pressByKeyboard(box("keep"), "Space");
  await write("keep/later");
  await write("top");
  await box("top").waitFor();
  expect(await Promise.all(["keep/a", "keep/later", "top"].map((name) => box(name).isChecked()))).toEqual([
    false,
    false,
    true,
  ]);
  // What a command writes shows while it still runs.
  const running = talk.call("Exec", { command: "touch meanwhile; until [ -e ../go ]; do sleep 0.1; done" });
  await box("meanwhile").waitFor();
  writeFiles(join(dir, ".."), { go: "" });
  await running;

  await page.getByRole("searchbox").fill("KEEP");
  await page.reload();
  await page.getByText("2 changes found").waitFor();
  await pressByKeyboard(box("keep/later"), "Space");
  await page.goBack();
  await pressByKeyboard(button(page, "Undo"));
  await confirm("Undo", "changes");
  await closed();
  expect(readTree(dir)).toEqual({ "old.txt": "1", "keep/a": "agent" });
  await button(page, "Overview").click();
  await page.getByText("Partly undone").waitFor();
});

test("a move is called one, half of it is not undone in silence, and what is undone leaves the count", async (context) => {
  const { satellite, dir, talk, write, page, dialog, confirm, closed } = await sharing(context, {
    note: "1",
  });
  const outside = join(scratch({ "deals/a": "a", "deals/b": "b" }), "deals");
  await talk.call("MoveFiles", { moves: [{ from: outside, to: "deals" }] });
  await write("note");
  const heading = (name) => page.getByRole("heading", { name, exact: true }).waitFor();
  const box = (name) => page.getByRole("checkbox", { name, exact: true });
  await heading("1 file changed, 2 moved");
  await page.getByText(`${outside}/a, now at deals/a`).waitFor();
  await button(page, "See the changes").click();
  await page.getByText("The heading counts files. The list below and History count folders too.").waitFor();
  await page.getByRole("button", { name: /^deals 2 files and 1 folder/ }).waitFor();
  for (const name of [outside, "note"]) await box(name).uncheck();
  await page.getByText("3 of 7 changes ticked").waitFor();
  await button(page, "Undo").click();
  await dialog.getByText(/3 ticked changes will stay.*the only copy.*also tick/).waitFor();
  expect(await dialog.getByRole("listitem").allTextContents()).toEqual([`${outside}, now at deals`]);
  expect(await pageFaults(page)).toEqual([]);
  await button(dialog, "Cancel").click();
  await box(outside).check();
  await button(page, "Undo").click();
  await confirm("Undo", "6 changes");
  await closed();
  expect([readTree(dir), readTree(outside)]).toEqual([{ note: "agent" }, { a: "a", b: "b" }]);
  await button(page, "Overview").click();
  await heading("1 file changed");
  await page.getByText("Changes to 2 other files were undone.").waitFor();
  expect(await page.locator(".highlights li").allTextContents()).toEqual(["Changednote"]);

  await button(page, "See the changes").click();
  await satellite.ask("prefer", { language: "zh" });
  await button(page, "恢复到撤回前").click();
  await dialog.getByText("你撤回过的 6 项改动将重新生效。").waitFor();
  await allowWith(button(dialog, "恢复到撤回前"));
  await heading("修改 1 个文件，移动 2 个");
});
