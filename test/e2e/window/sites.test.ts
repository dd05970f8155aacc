import { once } from "node:events";
import { createServer } from "node:http";
import { expect, test } from "vitest";
import { accessibilityFaults, openPage } from "../../rig/browser.ts";
import { TO_THE_END } from "../../rig/commands.ts";
import { needs } from "../../rig/programs.ts";
import { allowWith, startInviter, startSatellite } from "../../rig/satellite.ts";
import { afterTest, scratch } from "../../rig/scratch.ts";

test("a site's card names site and command; its rule is listed and removed; the window is never reached", async (context) => {
  for (const program of ["bwrap", "curl"]) needs(context, program);
  const server = createServer((_, response) => response.end("served"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterTest(() => server.close());
  const site = `localhost:${server.address().port}`;
  const [satellite, inviter, page] = await Promise.all([startSatellite(), startInviter(), openPage(context)]);
  const { owner, url, origin, ask, view } = satellite;
  await owner.ok("join", inviter.link, "--workspace", scratch(), "--mode", "sandbox");
  await expect.poll(async () => (await view()).pairings[0]?.online).toBe(true);
  const talk = await inviter.connect();
  const get = (address) => talk.call("Exec", { command: `curl -fsS ${address}`, ...TO_THE_END });

  const running = get(`http://${site}/`);
  await page.goto(url);
  const card = page.locator("article.question");
  await card.waitFor();
  expect(await card.innerText()).toMatch(
    /wants to reach localhost:\d+\s[^]*curl -fsS [^]*a program on this computer/,
  );
  const buttons = () => card.getByRole("button").allInnerTexts();
  expect(await buttons()).toEqual(["Decline", "Allow once", "Allow for this visit", "Always allow"]);
  expect(await accessibilityFaults(page)).toEqual([]);
  await ask("prefer", { language: "zh" });
  await expect.poll(buttons).toEqual(["拒绝", "允许一次", "本次来访期间允许", "始终允许"]);
  await ask("prefer", { language: "en" });
  await allowWith(card.getByRole("button", { name: "Always allow" }));
  expect((await running).data.output).toBe("served");
  await page.locator("li", { hasText: "Site allowed" }).getByText(site).waitFor();

  await page.getByRole("button", { name: "Rules" }).click();
  const row = page.locator("li", { hasText: site });
  expect(await row.innerText()).toContain("only for commands in the sandbox");
  await row.getByRole("button").click();
  await row.waitFor({ state: "detached" });

  await ask("addRule", { kind: "site", match: " 127.0.0.1. ", decision: "allow" });
  expect((await view()).rules).toMatchObject([{ match: "127.0.0.1" }]);
  expect((await get(origin)).text).toContain("tool-host's own ports");
}, 120_000);
