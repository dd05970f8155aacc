import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openPage, pageFaults, pressByKeyboard, tabTo } from "../../rig/browser.ts";
import { button, startInviter, startSatellite } from "../../rig/satellite.ts";
import { scratch } from "../../rig/scratch.ts";

test("history has every refusal, keeps a delete in reach, and says what came of each thing", async (context) => {
  const [satellite, inviter, page] = await Promise.all([startSatellite(), startInviter(), openPage(context)]);
  const { owner, url, ask, view } = satellite;
  const photos = Array.from({ length: 40 }, (_, at) => [`Photos/${at}.jpg`, "x"]);
  const dir = scratch({
    "a.txt": "a",
    "draft.txt": "d",
    "Taxes/2030.txt": "t",
    "private/b": "b",
    ...Object.fromEntries(photos),
  });
  await owner.ok("join", inviter.link, "--workspace", dir, "--mode", "workspace");
  await expect.poll(async () => (await view()).pairings[0]?.online).toBe(true);
  const talk = await inviter.connect();
  await page.goto(url);
  const rows = page.locator(".history > section > ol > li");
  const row = (text) => rows.filter({ hasText: text }).first();
  const says = (text, pattern) => expect.poll(() => row(text).innerText()).toMatch(pattern);
  const answering = async (answer, calling) => {
    await expect.poll(async () => (await view()).questions).toHaveLength(1);
    await ask("answer", { id: (await view()).questions[0].id, answer });
    await calling;
    await expect.poll(async () => (await view()).questions).toEqual([]);
  };

  // A delete, then 210 reads.
  await talk.call("DeleteFiles", { paths: ["Taxes"], recursive: true });
  await Promise.all(Array.from({ length: 209 }, () => talk.call("ReadFile", { path: "a.txt" })));
  await page.locator("li", { hasText: "209 reads" }).waitFor();
  await page.locator(".activity", { hasText: /Delete.*Taxes/ }).waitFor();
  await pressByKeyboard(button(page, "See all activity"));
  await pressByKeyboard(row("209 reads").locator("summary").first());
  const unfolded = rows.first().locator("li");
  await expect.poll(() => unfolded.count()).toBe(50);
  await talk.call("ReadFile", { path: "draft.txt" });
  await says("210 reads", /draft\.txt/);
  await button(page, "Show more of them").press("Enter");
  await expect.poll(() => unfolded.count()).toBe(101);
  await rows.first().locator("summary").first().press("Enter");

  await pressByKeyboard(page.getByRole("radio", { name: "Reads" }), "Space");
  await expect.poll(() => rows.count()).toBe(50);
  await button(page, "Show older").press("Enter");
  await page.getByRole("searchbox").focus(); // Tab would take a hundred presses to get back.
  await expect.poll(() => rows.count()).toBe(100);
  await pressByKeyboard(page.getByRole("radio", { name: "Changes" }), "Space");
  await tabTo(page.getByRole("searchbox"));
  await page.keyboard.type("DELETE taxes");
  await page.reload();
  await expect.poll(() => rows.allInnerTexts()).toEqual([expect.stringMatching(/Delete[^]*Taxes[^]*Done/)]);
  expect(await page.getByRole("searchbox").inputValue()).toBe("DELETE taxes");
  await page.getByRole("searchbox").fill("nowhere");
  await button(page, "Show everything").click();

  // A pull, a move, a command that exits later, and questions that end in each way.
  await inviter.agent.ok("pull", `box:Photos`, join(scratch(), "copy"));
  await says(/copy of/, /Take a copy of your folder Photos[^]*Done/);
  await row(/copy of/)
    .locator("summary")
    .click();
  await says(/copy of/, /40 files/);
  expect(
    await row(/copy of/)
      .getByText(/\.jpg$/)
      .filter({ visible: true })
      .count(),
  ).toBeLessThan(7);
  await talk.call("MoveFiles", { moves: [{ from: "draft.txt", to: "Photos/final.txt" }] });
  await says(/Move/, /draft\.txt[^]*final\.txt/);
  const waits = "until [ -e go ]; do sleep 0.05; done; exit 7";
  await answering("once", talk.call("Exec", { command: waits, yieldTimeMs: 0 }));
  await says(waits, /Allowed by you[^]*Running/);
  expect(await owner.ok("audit")).toContain(`${waits} [running, approved by the owner]`);
  writeFileSync(join(dir, "go"), "");
  await says(waits, /exit code 7[^]*Allowed by you[^]*Failed/);
  expect(await rows.filter({ hasText: waits }).count()).toBe(1);
  await answering("decline", talk.call("Exec", { command: "echo no" }));
  await says("echo no", /Declined by you/);
  const givingUp = new AbortController();
  const asking = talk.call("Exec", { command: "echo never" }, { signal: givingUp.signal });
  await expect.poll(async () => (await view()).questions).toHaveLength(1);
  givingUp.abort();
  await asking;
  await says("echo never", /before anyone answered[^]*Request withdrawn/);

  await owner.ok("policy", "command", "echo", "allow");
  await says("Rule added", /Allow commands that begin with echo/);
  await talk.call("Exec", { command: "echo yes" });
  await says("echo yes", /Allowed by your rule[^]*Done/);
  await owner.ok("policy", "path", "private", "deny");
  await talk.call("ReadFile", { path: "private/b" });
  await says("private/b", /Blocked by your rule “Block access to private/);
  await owner.ok("undo", "--yes");
  await says("Undid", /Undid \d+ changes/);

  // A command that is refused in Look only, and calls while paused.
  await owner.ok("policy", "mode", "read-only");
  await inviter.agent.run(["exec", "box", "--", "deploy", "--password", "hunter2"]);
  await says("deploy", /deploy --password \[hidden\]\s+You had chosen “Look only”[^]*Blocked/);
  await ask("pause");
  await inviter.agent.run(["exec", "box", "--", "echo", "paused"]);
  await says("echo paused", /Refused while paused/);
  await expect(inviter.connect()).rejects.toThrow("paused");
  await says("Connect to this computer", /Refused while paused/);
  expect(await pageFaults(page)).toEqual([]);
  await page.getByRole("radio", { name: "Refused" }).check();
  await expect.poll(() => rows.count()).toBe(6);

  await page.getByRole("radio", { name: "All" }).check();
  await ask("prefer", { language: "zh" });
  await page.setViewportSize({ width: 360, height: 700 });
  await says("deploy", /你当时选择了“只能查看”[^]*已阻止/);
  for (const summary of await rows.locator("> details > summary").all()) await summary.dispatchEvent("click");
  expect(await pageFaults(page)).toEqual([]);
  await page.getByRole("searchbox").fill("暂停期间");
  await expect.poll(() => rows.count()).toBe(2);
}, 180_000);

test("a large pull is not running while it waits, and a search does not deny that a file left", async (context) => {
  const [satellite, inviter, page] = await Promise.all([startSatellite(), startInviter(), openPage(context)]);
  const { owner, url, ask, view } = satellite;
  const dir = scratch(
    Object.fromEntries(Array.from({ length: 303 }, (_, at) => [`Photos/p${100 + at}.jpg`, "x"])),
  );
  await owner.ok("join", inviter.link, "--workspace", dir, "--mode", "workspace");
  await owner.ok("policy", "set", "RemoteToolHost.Transfer", "needs-approval");
  await expect.poll(async () => (await view()).pairings[0]?.online).toBe(true);
  const pulling = inviter.agent.ok("pull", "box:Photos", join(scratch(), "copy"));
  await expect.poll(async () => (await view()).questions).toHaveLength(1);
  expect((await ask("history")).value.rows.map(({ outcome }) => outcome)).not.toContain("running");
  await ask("answer", { id: (await view()).questions[0].id, answer: "once" });
  await pulling;
  await Promise.all([1, 2].map(() => inviter.connect()));

  await page.goto(url);
  await button(page, "See all activity").click();
  const rows = page.locator(".history > section > ol > li");
  await page.getByRole("radio", { name: "Connections" }).check();
  await expect
    .poll(() => rows.filter({ hasText: /^Connected/ }).allInnerTexts())
    .toEqual([expect.stringMatching(/\d times/)]);
  await page.getByRole("searchbox").fill("p399.jpg");
  await page.locator(".history").getByText("may still have been copied").waitFor();
  expect(await pageFaults(page)).toEqual([]);
  await pressByKeyboard(button(page, "Show rows that name only some files"));
  await expect
    .poll(() => rows.allInnerTexts())
    .toEqual([expect.stringMatching(/copy of your folder Photos[^]*Only some of its files[^]*Done/)]);
  await ask("prefer", { language: "zh" });
  await page.setViewportSize({ width: 360, height: 700 });
  await page.getByText("这里只列出了其中一部分文件").waitFor();
  expect(await pageFaults(page)).toEqual([]);
}, 120_000);
