import { expect, test } from "vitest";
import { openPage } from "../../rig/browser.ts";
import { buildWith } from "../../rig/build-with.ts";
import { button, startInviter, startSatellite } from "../../rig/satellite.ts";
import { afterTest, scratch } from "../../rig/scratch.ts";

test("the Rules page adds, shows and removes an effect's own rule, in both languages", async (context) => {
  const account = await buildWith("pretendSites", new URL("../../rig/sites-capability.ts", import.meta.url));
  const [{ owner, url, ask, view }, { link }, page] = await Promise.all([
    startSatellite(afterTest, {}, account),
    startInviter(),
    openPage(context),
  ]);
  await owner.ok("join", link, "--workspace", scratch());
  await page.goto(url);
  await button(page, "Rules").click();
  await button(page, "Add a rule").click();
  await page.getByLabel("About").selectOption({ label: "Sites that end in" });
  await page.getByPlaceholder("example.test").fill("a.test/page");
  await page.getByText("without a slash").waitFor({ state: "attached" });
  await page.getByPlaceholder("example.test").fill("a.test");
  await button(page, "Add").click();
  await page.getByText("Sites that end in a.test").waitFor();
  expect((await view()).rules).toMatchObject([{ kind: "pretend-site", match: "a.test", decision: "deny" }]);

  for (const kind of ["tool", "group", "unknown"])
    expect((await ask("addRule", { kind, match: "Exec", decision: "allow" })).error.code).toBe(
      "InvalidInput",
    );

  await ask("prefer", { language: "zh" });
  await page.locator("li", { hasText: "网站结尾为 a.test" }).getByRole("button").click();
  await expect.poll(async () => (await view()).rules).toEqual([]);
}, 120_000);
