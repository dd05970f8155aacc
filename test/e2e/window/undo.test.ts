import { join } from "node:path";
import { expect, test } from "vitest";
import { accessibilityFaults, openPage } from "../../rig/browser.ts";
import { button, startSatellite } from "../../rig/satellite.ts";
import { readTree } from "../../rig/scratch.ts";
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
  const press = (locator) => locator.press("Enter");
  async function confirm(verb, due) {
    await page.getByRole("dialog").getByText(`${due} will be taken back`).waitFor();
    await press(button(page.getByRole("dialog"), verb));
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await page.getByRole("status").getByText(`Took back ${due}.`).waitFor();
  }

  await page.goto(url);
  await press(button(page, "Changes"));
  await press(page.getByText("2 added, 2 changed, 1 deleted"));
  for (const name of ["<img src=x>\\u202e\\udcff", "totals.csv", "notes"])
    await press(page.locator("summary", { hasText: name }));
  await expect
    .poll(() => page.locator(".diff span").allTextContents())
    .toEqual([
      "+ <script>alert(1)</script>\\u001b[2J",
      "− 1",
      "+ 2",
      "  May,410",
      "− June,395",
      "+ June,935",
    ]);
  expect([await page.locator("main img, main script").count(), await accessibilityFaults(page)]).toEqual([
    0,
    [],
  ]);
  if (process.env.SCREENSHOTS)
    await page.screenshot({ path: join(process.env.SCREENSHOTS, "visit.png"), fullPage: true });

  await press(button(page, "Undo"));
  await page
    .getByRole("dialog")
    .locator(".change", { hasText: /^Bring backold$/ })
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
  await expect.poll(() => page.getByText("Changes taken back").count()).toBe(4);
});
