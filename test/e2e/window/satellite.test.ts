import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openPage } from "../../rig/browser.ts";
import { Machine } from "../../rig/machine.ts";
import { codeOf } from "../../rig/pair.ts";
import { allowWith, button, startInviter, startSatellite } from "../../rig/satellite.ts";
import { readTree, scratch } from "../../rig/scratch.ts";

test("an owner goes from the invite page through consent and approvals to revoking", async (context) => {
  const [{ owner, user, tray, opened }, { agent, link, connect }, page] = await Promise.all([
    startSatellite(),
    startInviter(),
    openPage(context),
  ]);
  const shows = (name) => page.getByRole("heading", { name, exact: true }).waitFor();
  const stateNow = async () => (await owner.json("status")).state;

  await page.goto(link);
  const stored = readTree(owner.home);
  await owner.ok("tray", await page.locator("#open-satellite").getAttribute("href"));
  await page.goto(opened()[0]);
  await button(page, "Decline").click();
  await shows("Share a folder with an assistant");
  expect([readTree(owner.home), readdirSync(user)]).toEqual([stored, [".opened"]]);

  // The invite is unspent, and this time it is pasted.
  await page.getByLabel("Invite link").fill(link);
  await page.keyboard.press("Enter");
  const code = await page.locator(".code").innerText();
  expect(await page.getByRole("radio", { name: "Recommended" }).last().isChecked()).toBe(true);
  await page.getByRole("radio", { name: "Work in the folder" }).check();
  await expect.poll(() => page.getByLabel("Name of the new folder").inputValue()).toMatch(/^Shared with /);
  await page.getByLabel("Name of the new folder").fill("Tax papers");
  await allowWith(button(page, "Allow"));
  await shows("Ready");
  expect(await agent.ok("list")).toContain(code);
  await page.locator("section", { hasText: "What to do next" }).getByText(code).waitFor();
  const folder = join(user, "Tax papers");
  await button(page, `Open folder ${folder}`).click();
  await expect.poll(opened).toContain(folder);

  const talk = await connect();
  const run = (command) => talk.call("Exec", { command }).then(codeOf);
  const answering = async (name, command) =>
    (await Promise.all([run(command), allowWith(button(page, name))]))[0];
  const made = join(user, "Tax papers/made");
  await shows("Connected");
  expect([await answering("Decline", "touch made"), existsSync(made)]).toEqual(["ApprovalDeclined", false]);
  await page.getByText("Nothing needs your answer").waitFor();
  expect([await answering("Allow once", "touch made"), existsSync(made)]).toEqual(["ok", true]);
  await page.getByText("Nothing needs your answer").waitFor();
  expect(await answering("Allow this command for an hour", "sleep 0")).toBe("ok");
  const [rule] = (await owner.json("policy", "list")).rules;
  expect(rule).toMatchObject({
    kind: "command",
    match: "sleep 0",
    decision: "allow",
    expiresAt: expect.any(String),
  });
  await owner.ok("policy", "command", "sleep 0 600", "allow");
  expect(
    codeOf(await talk.call("Exec", { command: "sleep 0 600", runInBackground: true, yieldTimeMs: 1 })),
  ).toBe("ok");
  await page.locator("pre", { hasText: "sleep 0 600" }).waitFor();
  await page
    .locator("li", { hasText: "Rule added" })
    .getByText("Allow commands that begin with sleep 0 600")
    .waitFor();

  await button(page, "Pause").click();
  await shows("Paused");
  expect([await run("sleep 0"), await stateNow()]).toEqual(["HostPaused", "paused"]);
  await button(page, "Resume").click();
  await shows("Connected");
  expect([await run("sleep 0"), await stateNow()]).toEqual(["ok", "connected"]);
  await button(page, "Disconnect").click();
  await shows("Ready");
  expect(await run("sleep 0")).not.toBe("ok");

  await button(page, "Sharing").click();
  await page.getByLabel("Invite link").fill(link);
  await page.keyboard.press("Enter");
  await button(page, "Close").click();
  await page.getByText("This invite does not work").waitFor({ state: "detached" });
  rmSync(folder, { recursive: true });
  writeFileSync(folder, "");
  await button(page, `Open folder ${folder}`).click();
  await page.getByText("That folder is no longer there").waitFor();
  await button(page, "Close").click();
  await button(page, "Revoke access").click();
  await button(page.getByRole("dialog"), "Revoke access").click();
  await shows("Nothing is shared");
  expect(await owner.json("status")).toMatchObject({ state: "offline", serving: true, pairings: [] });
  await expect
    .poll(async () => codeOf(await talk.call("RemoteToolHost.Connect", { hostId: "box" })))
    .toBe("HostNotRegistered");

  await button(page, "Settings").click();
  await button(page, "Quit").click();
  await button(page.getByRole("dialog"), "Quit").click();
  await shows("tool-host has stopped");
  expect(await tray.exited).toBe(0);
}, 120_000);

test("join hands an invite over, or pairs by itself when it names a folder", async () => {
  const [{ owner, user, ask, view, opened }, { link }] = await Promise.all([
    startSatellite(),
    startInviter(),
  ]);
  expect((await owner.json("tray", link.slice(0, -5))).error.code).toBe("InviteInvalid");
  expect([(await view()).inviteProblem.code, opened().length]).toEqual(["InviteInvalid", 1]);

  expect(await owner.json("join", link)).toEqual({ handedOver: true });
  const { invitation, pairings } = await view();
  expect(pairings).toEqual([]);
  const allow = async (folder) =>
    (await ask("allow", { id: invitation.id, folder, mode: "workspace" })).error.code;
  expect(await allow({ create: "../up" })).toBe("NameRefused");
  expect(await allow({ raw: owner.home })).toBe("InvalidInput");

  await owner.ok("join", link, "--workspace", scratch());
  await expect.poll(async () => (await view()).state).toBe("standby");
  expect([await allow({ create: "Late" }), readdirSync(user)]).toEqual(["InviteInvalid", [".opened"]]);
  expect((await view()).invitation).toBeUndefined();
});

test("without a satellite join wants a folder, and beside serve the satellite says what to do", async () => {
  const machine = new Machine();
  await machine.start(["serve"]).says(/waiting for a join/);
  const [joined, tray] = await Promise.all([
    machine.run(["join", "link"]),
    machine.run(["tray", "--no-open"]),
  ]);
  expect(joined).toMatchObject({ status: 2, stderr: expect.stringContaining("--workspace") });
  expect(tray).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/serve is already running.*Stop it/),
  });
});
