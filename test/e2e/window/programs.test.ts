// Shared programs in real Chromium.
import { join } from "node:path";
import { expect, test } from "vitest";
import { keyboardFaults, openPage, pageFaults, pressByKeyboard } from "../../rig/browser.ts";
import { SHIFTING } from "../../rig/mcp-servers.ts";
import { codeOf } from "../../rig/pair.ts";
import { allowWith, button, startInviter, startSatellite } from "../../rig/satellite.ts";
import { scratch, writeFiles } from "../../rig/scratch.ts";

const { SCREENSHOTS } = process.env;
const SECRET = "s3cret-t0ken-value";
const MARKUP = '<img src=x onerror="document.title=1">';

test("an owner shares a program that a client of theirs has set up, accepts its change, and stops", async (context) => {
  const [{ owner, user, url, ask }, { link, connect }, page] = await Promise.all([
    startSatellite(),
    startInviter(),
    openPage(context, { reducedMotion: "reduce" }),
  ]);
  const listTools = (description) =>
    writeFiles(user, {
      "tools.json": JSON.stringify([{ name: "find", description, annotations: { readOnlyHint: true } }]),
    });
  listTools("Finds a note.");
  const notes = { command: [...SHIFTING, join(user, "tools.json")], env: { API_KEY: SECRET } };
  writeFiles(user, {
    ".cursor/mcp.json": JSON.stringify({
      mcpServers: { notes, figma: { url: "http://127.0.0.1:3845/mcp" } },
    }),
    ".codex/config.toml": "[mcp_servers",
  });
  await owner.ok("join", link, "--workspace", scratch(), "--mode", "workspace");

  async function inspect(screen) {
    for (const [language, width, colorScheme] of [
      ["zh", 360, "dark"],
      ["en", 1100, "light"],
    ]) {
      await ask("prefer", { language });
      await page.locator(`html[lang^=${language}]`).waitFor();
      await Promise.all([page.setViewportSize({ width, height: 1000 }), page.emulateMedia({ colorScheme })]);
      expect.soft(await pageFaults(page, ["notes", "find", "Finds a note."]), screen).toEqual([]);
      if (SCREENSHOTS)
        await page.screenshot({ path: join(SCREENSHOTS, `${screen}-${language}.png`), fullPage: true });
    }
    expect(await page.content()).not.toContain(SECRET);
  }

  await page.goto(url);
  await button(page, "Sharing").click();
  await pressByKeyboard(button(page, "Share a program"));
  const dialog = page.getByRole("dialog");
  await dialog.getByText(/Codex: .*config.toml/).waitFor();
  await dialog.getByRole("radio", { name: "Another program" }).check();
  await dialog
    .getByLabel("Address, or settings")
    .fill('{"mcpServers": {"none": {"command": "no-such-program"}}}');
  await inspect("share-program");
  await button(dialog, "Share").click();
  await dialog.getByText("none could not be started").waitFor();
  await dialog.getByRole("radio", { name: /^notes/ }).check();
  await button(dialog, "Share").click();
  await page.getByText("1 tool", { exact: true }).click();
  await page.getByText("Finds a note.").waitFor();

  const talk = await connect();
  const call = talk.call("mcp__notes__find", { q: "1" });
  await button(page, "Overview").click();
  await page.getByText('q: "1"').waitFor();
  if (SCREENSHOTS) await inspect("program-question");
  await allowWith(button(page, "Always allow"));
  expect([codeOf(await call), codeOf(await talk.call("mcp__notes__find"))]).toEqual(["ok", "ok"]);

  listTools(`Finds a note.\n${MARKUP}\u202e`);
  await button(page, "Sharing").click();
  await button(page, "Test notes").click();
  await button(page, "See the changes").waitFor();
  await inspect("programs");
  expect(await keyboardFaults(page)).toEqual([]);
  expect(codeOf(await talk.call("mcp__notes__find"))).toBe("ToolNotFound");
  await button(page, "Overview").click();
  await page.getByText("The tools of notes have changed").waitFor();
  await button(page, "Open Sharing").click();
  await button(page, "See the changes").click();
  await dialog.locator(".added", { hasText: `${MARKUP}\\u202e` }).waitFor();
  await inspect("program-changes");
  await allowWith(button(dialog, "Accept"));
  await dialog.waitFor({ state: "detached" });
  expect(codeOf(await (await connect()).call("mcp__notes__find"))).toBe("ok");

  await button(page, "Stop sharing notes").click();
  await button(dialog, "Stop sharing").click();
  await page.getByText("No program is shared").waitFor();
  expect(codeOf(await talk.call("mcp__notes__find"))).toBe("ToolNotFound");
});
