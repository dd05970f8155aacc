import { symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { openPage } from "../../rig/browser.ts";
import { allowWith, button, startInviter, startSatellite } from "../../rig/satellite.ts";
import { scratch, writeFiles } from "../../rig/scratch.ts";

const shared = async (view) =>
  (await view()).pairings.flatMap(({ workspaces }) => workspaces.map(({ path }) => path));

test("the satellite shares the home folder, or more, only when told that all of it is meant", async () => {
  const [{ user, ask, view }, { link }] = await Promise.all([startSatellite(), startInviter()]);
  const dir = scratch();
  symlinkSync(user, join(dir, "link"));
  const vast = [user, `${user}/.`, "~", dirname(user), "/", join(dir, "link")];
  await ask("examine", { link });
  const allow = async (folder) =>
    ask("allow", { id: (await view()).invitation.id, folder, mode: "workspace" });
  for (const raw of vast) expect((await allow({ raw })).error?.en, raw).toContain("home folder");
  await allow({ raw: dir });

  const pairing = (await view()).pairings[0].id;
  for (const raw of vast)
    expect((await ask("share", { pairing, folder: { raw } })).error?.en, raw).toContain("home folder");
  expect(await shared(view)).toEqual([dir]);
});

test("in the window no existing folder is chosen at first, and the home folder takes a tick", async (context) => {
  const [{ user, url, ask, view }, { link }, page] = await Promise.all([
    startSatellite(),
    startInviter(),
    openPage(context),
  ]);
  writeFiles(user, { "Accounts/a": "" });
  await ask("examine", { link });
  await page.goto(url);
  const browse = async () => {
    await page.getByRole("radio", { name: "An existing folder" }).check();
    await button(page, "Accounts").waitFor();
  };
  // It takes clicks by now, so only the choice can hold it back.
  await expect.poll(() => button(page, "Allow").isEnabled()).toBe(true);
  await browse();
  expect(await button(page, "Allow").isEnabled()).toBe(false);
  await button(page, "Accounts").click();
  await allowWith(button(page, "Allow"));
  await expect.poll(() => shared(view)).toEqual([join(user, "Accounts")]);

  await button(page, "Sharing").click();
  await button(page, "Share another folder").click();
  await browse();
  const [tick, share] = [
    page.getByRole("checkbox", { name: "Share all of it anyway" }),
    button(page, "Share"),
  ];
  expect(await share.isEnabled()).toBe(false);
  await tick.check();
  await button(page, "Up").click();
  await button(page, "user").waitFor();
  expect([await tick.isChecked(), await share.isEnabled()]).toEqual([false, false]);
  await button(page, "user").click();
  await button(page, "Accounts").waitFor();
  await tick.check();
  await share.click();
  await expect.poll(() => shared(view)).toEqual([join(user, "Accounts"), user]);
}, 120_000);
