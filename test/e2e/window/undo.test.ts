import { readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openPage, pageFaults, pressByKeyboard as press, tabTo } from "../../rig/browser.ts";
import { button, startSatellite } from "../../rig/satellite.ts";
import { afterTest, readTree } from "../../rig/scratch.ts";
import { folderWithStore } from "../../rig/snapshots.ts";

test("by keyboard the owner reads a visit's changes as text, undoes it, and reverses that", async (context) => {
  const [{ owner, url }, page] = await Promise.all([
    startSatellite(),
    openPage(context, { viewport: { width: 820, height: 640 }, reducedMotion: "reduce" }),
  ]);
  const { root, sh, visit } = folderWithStore(
    "printf 'May,410\\nJune,395\\n' > totals.csv; echo 1 | tee notes old",
    {
      home: owner.home,
    },
  );
  await visit(String.raw`sed -i s/395/935/ totals.csv; echo 2 > notes; rm old; mkdir node_modules
    printf '<script>alert(1)</script>\e[2J\n' > $'<img src=x>\xe2\x80\xae\xff'`);
  sh("echo mine > notes");
  async function confirm(verb, due) {
    const fate = verb === "Undo" ? "will be taken back" : "that you undid will be made again";
    await page.getByRole("dialog").getByText(`${due} ${fate}`).waitFor();
    await press(button(page.getByRole("dialog"), verb));
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await page
      .getByRole("status")
      .getByText(`${verb === "Undo" ? "Took back" : "Reversed the undo of"} ${due}.`)
      .waitFor();
  }

  await page.goto(url);
  await press(button(page, "Changes"));
  await page.getByText("1 file added, 2 changed, 1 deleted").waitFor();
  await press(button(page, "See the changes"));
  for (const name of ["<img src=x>\\u202e\\udcff", "totals.csv", "notes"])
    await press(page.getByRole("button", { name, expanded: false }));
  await expect
    .poll(() => page.locator(".diff span").allTextContents())
    .toEqual([
      "+ <script>alert(1)</script>\\u001b[2J",
      "  May,410",
      "− June,395",
      "+ June,935",
      "− 1",
      "+ 2",
    ]);
  expect([await page.locator("main img, main script").count(), await pageFaults(page)]).toEqual([0, []]);

  await press(button(page, "Undo"));
  await page
    .getByRole("dialog")
    .locator(".change", { hasText: /^old.*Bring back$/ })
    .waitFor();
  await confirm("Undo", "3 changes");
  expect(readTree(root)).toEqual({ "totals.csv": "May,410\nJune,395\n", notes: "mine\n", old: "1\n" });
  await expect.poll(() => page.locator(":focus").textContent()).toBe("Reverse the undo");
  await press(button(page, "Undo this file: notes"));
  await page.getByText("Those later changes go too").waitFor();
  await confirm("Undo", "1 change");
  expect(readTree(root).notes).toBe("1\n");

  await press(button(page, "Reverse the undo"));
  await confirm("Reverse the undo", "1 change");
  await press(button(page, "Reverse the undo"));
  await confirm("Reverse the undo", "3 changes");
  expect(sh("cat notes totals.csv; ls | wc -l")).toBe("mine\nMay,410\nJune,935\n4\n");
  await press(button(page, "History"));
  for (const done of ["Undid", "Reversed the undo of"])
    for (const count of ["1 change", "3 changes"]) await page.getByText(`${done} ${count}`).waitFor();
});

test("every change of a large visit can be reached, searched and unticked, and so can every visit and line", async (context) => {
  const [{ owner, url }, page] = await Promise.all([startSatellite(), openPage(context)]);
  const { root, visit } = folderWithStore("mkdir photos scans; seq 1100 > long.txt", { home: owner.home });
  // The paths of the scans are more than an ordinary request may hold.
  const [scans, deep] = [1200, `scans${`/${"d".repeat(220)}`.repeat(4)}`];
  await visit(
    `seq 1101 2200 > long.txt; touch photos/{1..264}.jpg; mkdir -p ${deep}; cd ${deep}; touch {1..${scans}}.pdf`,
  );
  for (let count = 0; count < 10; count++) await visit(`touch later${count}`);
  const box = (name) => page.getByRole("checkbox", { name, exact: true });
  const ticked = (count) =>
    page.getByText(new RegExp(`^${count.toLocaleString("en")} of .* ticked`)).waitFor();

  await page.goto(url);
  await press(button(page, "Changes"));
  await press(button(page, "Next"));
  await page.getByText("11–11 of 11").waitFor();
  await press(button(page, "See the changes"));
  await ticked(scans + 269);
  await press(page.getByRole("button", { name: "long.txt" }));
  for (let turns = 0; turns < 4; turns++) await press(button(page, "Next"));
  await page.getByText("+ 2200").waitFor();
  await press(page.getByRole("button", { name: "long.txt", expanded: true }));
  await press(page.getByRole("button", { name: "photos" }));
  for (let turns = 0; turns < 5; turns++) await press(button(page, "Next"));
  await press(box("photos/264.jpg"), "Space");
  await ticked(scans + 268);
  expect(await pageFaults(page)).toEqual([]);

  await tabTo(page.getByRole("searchbox"));
  await page.keyboard.type(".PDF");
  await press(page.getByRole("checkbox", { name: "that match" }), "Space");
  await ticked(268);
  await button(page, "Undo").dblclick();
  const dialog = page.getByRole("dialog");
  await dialog.getByText("264 changes will be taken back").waitFor();
  await dialog.getByText("4 ticked changes will stay. A folder stays while something in it does").waitFor();
  await button(dialog, "Undo").and(page.locator("[aria-disabled=false]")).dblclick();
  await page.getByText("Took back 264 changes.").waitFor();
  expect([readdirSync(join(root, "photos")), readdirSync(join(root, deep)).length]).toEqual([
    ["264.jpg"],
    scans,
  ]);
  expect(await dialog.count()).toBe(0);
}, 120_000);

test("in Chinese and at a phone's width, commits, omissions and failures hold no English", async (context) => {
  const [{ owner, url }, page] = await Promise.all([
    startSatellite(),
    openPage(context, { locale: "zh-CN", viewport: { width: 360, height: 740 } }),
  ]);
  const git = "git -c user.name=a -c user.email=a@example.com";
  const { root, sh, visit, directory } = folderWithStore(`git init -q; mkfifo pipe; echo precious > lost`, {
    home: owner.home,
  });
  await visit(
    `rm lost pipe; mkdir node_modules; for n in {1..12}; do ${git} commit -qm "commit $n" --allow-empty; done`,
  );
  // The copy is damaged where nothing looks before it is read.
  for (const pack of readdirSync(join(directory.folder, "packs")))
    sh(
      `cd ${directory.folder}/packs; LC_ALL=C sed -i s/precious/previous/ ${pack}; touch -d 2001-01-01 ${pack}`,
    );

  await page.goto(url);
  await press(button(page, "改动"));
  await press(button(page, "撤回"));
  const dialog = page.getByRole("dialog");
  await dialog.getByText("已经推送的仍会留在服务器上").waitFor();
  await dialog.getByText("有 1 项改动没有保存副本").waitFor();
  await dialog.getByText("上面列出的改动都会撤回").waitFor();
  await press(button(dialog, "下一页"));
  await dialog.getByText("commit 12").waitFor();
  expect(await pageFaults(page)).toEqual([]);
  await press(button(dialog, "撤回"));
  await page.getByText("有 1 项未能撤回").waitFor();
  await page.getByRole("listitem").filter({ hasText: "lost" }).getByText("副本已损坏").waitFor();
  await page.getByText("下载的软件包和缓存不保存副本").waitFor();
  expect(await pageFaults(page)).toEqual([]);
  renameSync(root, `${root}-moved`);
  afterTest(() => renameSync(`${root}-moved`, root));
  await page.getByRole("alert").getByText("找不到这个文件夹").waitFor();
  expect(await pageFaults(page)).toEqual([]);
});
