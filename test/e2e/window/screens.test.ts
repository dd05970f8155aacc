import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { Config } from "@tool-host/platform";
import { expect, test } from "vitest";
import { keyboardFaults, openPage, pageFaults, pressByKeyboard } from "../../rig/browser.ts";
import { useHostname } from "../../rig/hostname.ts";
import { addPlugin } from "../../rig/plugins.ts";
import { allowWith, button, startInviter, startSatellite } from "../../rig/satellite.ts";
import { writeFiles } from "../../rig/scratch.ts";

// An agent is named after its machine.
useHostname("office-assistant");

/** A folder for a picture of every screen, in every look. */
const { SCREENSHOTS } = process.env;
const NAMES = ["office-assistant", "Accounts", "latest.csv", "totals.csv", "report.py", "probe"];
const COLOUR_RULES = ["color-contrast", "link-in-text-block"];

/**
 * A theme changes nothing but colours, and a width changes those of the navigation alone. So axe-core runs in two looks, and
 * on one screen also for the colours of the other two. A look without checks is only for pictures.
 */
const LOOKS = {
  zh: [
    { theme: "dark", width: 360, checks: "all" },
    { theme: "light", width: 360 },
    { theme: "light", width: 1100 },
    { theme: "dark", width: 1100, checks: "fit" },
  ],
  en: [
    { theme: "light", width: 360, checks: "fit" },
    { theme: "dark", width: 360 },
    { theme: "dark", width: 1100 },
    { theme: "forced", width: 1100 },
    { theme: "light", width: 1100, checks: "all" },
  ],
};

/** The window is made as tall as the page, so that its bars stand at the edges. */
async function photograph(page, path) {
  const height = await page.evaluate(() =>
    document.querySelector("dialog[open]") ? 900 : document.documentElement.scrollHeight,
  );
  await page.setViewportSize({ ...page.viewportSize(), height });
  await page.screenshot({ path });
}

test("every screen passes axe-core, fits, speaks its language and takes the keyboard", async (context) => {
  const [{ owner, user, tray, url, origin, ask, view }, { link, invite, connect, inviter }, page] =
    await Promise.all([startSatellite(), startInviter(), openPage(context, { reducedMotion: "reduce" })]);
  writeFiles(user, { "Accounts/totals.csv": "month,total\nMay,410\nJune,395\n", "Photos/a": "" });

  async function inspectAs(screen, language, shown = page) {
    for (const { theme, width, checks } of LOOKS[language]) {
      if (!checks && !SCREENSHOTS) continue;
      const name = `${screen}-${language}-${theme}-${width}`;
      await Promise.all([
        shown.emulateMedia({
          colorScheme: theme === "light" ? "light" : "dark",
          forcedColors: theme === "forced" ? "active" : "none",
        }),
        shown.setViewportSize({ width, height: 720 }),
      ]);
      const rules = checks === "all" ? undefined : screen === "questions" ? COLOUR_RULES : [];
      if (checks) expect.soft(await pageFaults(shown, NAMES, rules), name).toEqual([]);
      if (SCREENSHOTS) await photograph(shown, join(SCREENSHOTS, `${name}.png`));
    }
  }
  async function inspect(screen) {
    for (const language of ["zh", "en"]) {
      await ask("prefer", { language });
      await page.locator(`html[lang^=${language}]`).waitFor();
      await inspectAs(screen, language);
    }
    expect.soft(await keyboardFaults(page), screen).toEqual([]);
  }
  async function inspectDialog(screen, opener) {
    await pressByKeyboard(button(page, opener));
    await page.getByRole("dialog").waitFor();
    await inspect(screen);
    await page.keyboard.press("Escape");
    await button(page, opener).and(page.locator(":focus")).waitFor();
  }

  await page.goto(url);
  await ask("examine", { link: link.slice(0, -3) });
  await page.getByRole("alert").waitFor();
  await inspect("welcome");
  await ask("examine", { link });
  await button(page, "Allow").hover();
  await inspect("consent");
  await new Config(owner.home).set("sandbox.bubblewrap", "/absent/bwrap");
  await page.getByRole("radio", { name: "Work in a sandbox" }).check();
  await page.getByText(/you are asked before every command.*\/absent/).waitFor();
  await inspect("no-sandbox");
  await page.getByRole("radio", { name: "An existing folder" }).check();
  await page.getByRole("radio", { name: "Do anything" }).check();
  await page.getByText("This is a whole disk or your home folder").waitFor();
  await inspect("warnings");
  await page.getByRole("radio", { name: "Work in the folder" }).check();
  await button(page, "Accounts").click();
  await page.getByText("There are no folders inside").waitFor();
  await allowWith(button(page, "Allow"));
  await page.getByRole("heading", { name: "Ready" }).waitFor();
  await page.getByText("What to do next").waitFor();
  await inspect("paired");

  await button(page, "Rules").click();
  await button(page, "Add a rule").click();
  await page.getByLabel("About").selectOption("path");
  await page.getByLabel("Words or pattern").fill("totals.csv");
  await page.getByLabel("Then").selectOption("needs-approval");
  await inspect("new-rule");
  await button(page, "Add").click();
  await button(page, "Remove totals.csv").waitFor();
  await ask("addRule", { kind: "command", match: "sleep", decision: "allow" });

  const { fingerprint } = await addPlugin(inviter);
  const talk = await connect();
  await page.getByRole("button", { name: "Overview" }).click();
  const card = page.getByRole("article", { name: "wants to use a plugin" });
  await card.waitFor();
  const facts = await card.locator("dd").allInnerTexts();
  expect(facts.map((fact) => fact.replaceAll(" ", ""))).toEqual([
    "probe",
    "1.0.0",
    "Count,Act",
    expect.stringMatching(/kB$/),
    fingerprint,
  ]);
  await inspect("plugin");
  await allowWith(button(card, "Allow this plugin"));
  expect((await talk.call("Count")).text).toBe("1");
  await button(page, "Rules").click();
  await button(page, "Remove probe 1.0.0").waitFor();
  await inspect("rules");
  await inspectDialog("block", "Block a folder");
  await button(page, "Remove probe 1.0.0").click();
  await expect.poll(async () => (await view()).approved).toMatchObject([{ approvals: [] }]);

  await talk.call("WriteFile", { path: "report.py", content: "print(805)\n" });
  await talk.call("Exec", { command: "sleep 600", runInBackground: true, yieldTimeMs: 1 });
  void talk.call("Exec", { command: "sleep 900", detach: true });
  await page.getByRole("button", { name: "Overview" }).click();
  await page.getByText("It keeps running after the assistant leaves").waitFor();
  await ask("answer", { id: (await view()).questions[0].id, answer: "once" });
  await button(page, "End sleep 900").waitFor();
  void talk.call("Exec", { command: "python3 report.py --quarter 2" });
  symlinkSync("totals.csv", join(user, "Accounts/latest.csv"));
  void talk.call("EditFile", { path: "latest.csv", oldText: "395", newText: "935" });
  await page.getByRole("button", { name: "Overview" }).click();
  await page.locator(".diff").waitFor();
  await inspect("questions");
  await button(page, "End sleep 900").click();
  await button(page.getByRole("dialog"), "End").click();
  await page.getByRole("heading", { name: "Background jobs" }).waitFor({ state: "detached" });
  expect((await talk.call("RemoteToolHost.Jobs", { action: "list" })).data.jobs).toMatchObject([
    { command: "sleep 900", status: "killed", reason: "the owner ended it" },
  ]);
  await ask("examine", { link: await invite("second") });
  await page.getByRole("button", { name: "Invite" }).click();
  await inspect("invite");
  await button(page, "Decline").click();

  await button(page, "Pause").click();
  await button(page, "Resume").waitFor();
  await talk.call("DeleteFiles", { paths: ["totals.csv"] });
  await button(page, "History").click();
  await page.getByText("Refused while paused").first().waitFor();
  await inspect("history");
  await button(page, "Changes").click();
  await button(page, "See the changes").waitFor();
  await inspect("visits");
  await button(page, "See the changes").click();
  await page.getByRole("button", { name: "report.py" }).click();
  await page.getByText("print(805)").waitFor();
  await inspect("changes");
  await button(page, "Undo").click();
  await page.getByText("will be stopped").waitFor();
  await inspect("undo");
  await page.keyboard.press("Escape");
  await button(page, "Sharing").click();
  await inspect("sharing");
  await inspectDialog("share", "Share another folder");
  await inspectDialog("mode", "Change");
  await inspectDialog("revoke", "Revoke access");
  await button(page, "Phone").click();
  await inspect("phone");
  await inspectDialog("new-phone", "Set up a phone");
  await button(page, "Settings").click();
  await inspect("settings");
  await inspectDialog("quit", "Quit");
  await button(page, "Sharing").click();

  await new Config(owner.home).unset("sandbox.bubblewrap");
  await button(page, "Change").click();
  await page.getByRole("radio", { name: "Look only" }).check();
  await button(page.getByRole("dialog"), "End and change").click();
  await button(page, `Stop sharing ${join(user, "Accounts")}`).click();
  await button(page.getByRole("dialog"), "Stop sharing").click();
  await button(page, "Share another folder").click();
  await button(page, "Share").click();
  await expect
    .poll(async () => (await view()).pairings)
    .toMatchObject([
      { mode: "read-only", workspaces: [{ path: join(user, "Shared with office-assistant") }] },
    ]);

  // With none chosen, the language is the browser's.
  await ask("prefer");
  const pages = { en: page, zh: await page.context().browser().newPage({ locale: "zh-CN" }) };
  await page.evaluate("sessionStorage.clear()");
  for (const [language, shown] of Object.entries(pages)) {
    await shown.goto(origin);
    await shown.locator(`html[lang^=${language}] [role=alert]`).waitFor();
    await inspectAs("locked", language, shown);
    await shown.goto(url);
    await shown.getByRole("navigation").waitFor();
  }
  await tray.stop();
  for (const [language, shown] of Object.entries(pages)) {
    await shown.getByRole("alert").waitFor();
    await inspectAs("stopped", language, shown);
  }
}, 360_000);
