import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openPage } from "../../rig/browser.ts";
import { needs } from "../../rig/programs.ts";
import { allowWith, button, startInviter, startSatellite } from "../../rig/satellite.ts";
import { scratch } from "../../rig/scratch.ts";

test("the window shows a file that was set aside, also through a pause, and one click keeps it", async (context) => {
  needs(context, "bwrap");
  const [{ owner, url }, { link, connect }, page] = await Promise.all([
    startSatellite(),
    startInviter(),
    openPage(context),
  ]);
  const dir = scratch();
  await owner.ok("join", link, "--workspace", dir, "--mode", "sandbox");
  await page.goto(url);
  await page.getByRole("heading", { name: "Ready", exact: true }).waitFor();

  const talk = await connect();
  await talk.call("Exec", { command: `echo '{ "mine": "<b>" }' > .mcp.json` });
  const card = page.locator(".question", { hasText: "has set aside a file" });
  await card.getByText('{ "mine": "<b>" }').first().waitFor();
  // A call that waits comes before it.
  const asking = talk.call("Exec", { command: "echo outside", unsandboxed: true });
  await page.locator(".question").first().getByText("echo outside").first().waitFor();
  await owner.ok("pause");
  await asking;
  await allowWith(button(page, "Keep it"));
  await page.getByText("You kept a file that had been set aside").waitFor();
  expect(readFileSync(join(dir, ".mcp.json"), "utf8")).toBe('{ "mine": "<b>" }\n');
  expect(existsSync(join(dir, ".mcp.json.set-aside"))).toBe(false);
});
