import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { noticeOf } from "../../../packages/satellite-tray/src/owner/questions.ts";
import { pageFaults, pressByKeyboard, startBrowser } from "../../rig/browser.ts";
import { sharedByFile } from "../../rig/pair.ts";
import { button, startInviter, startSatellite } from "../../rig/satellite.ts";
import { scratch } from "../../rig/scratch.ts";

const shared = sharedByFile();
afterAll(shared.cleanUp);
let satellite, inviter;

beforeAll(async () => {
  [satellite, inviter] = await Promise.all([startSatellite(shared.defer), startInviter(shared.defer)]);
  const dir = scratch({ "a.txt": "a\n" }, shared.defer);
  await satellite.owner.ok("join", inviter.link, "--workspace", dir, "--mode", "workspace");
  await vi.waitUntil(async () => (await satellite.view()).pairings[0]?.online, 30_000);
});

test("Allow is not the main button for a command that plainly deletes, whether it is run or typed", async (context) => {
  const page = await (await startBrowser(context, shared.defer)).newPage({ locale: "en-US" });
  await page.goto(satellite.url);
  const [card, talk] = [page.getByRole("article"), await inviter.connect()];
  const mainButton = () => card.locator("button.primary").innerText();
  async function answer(label: string) {
    await pressByKeyboard(button(card, label));
    await card.waitFor({ state: "detached" });
  }

  void talk.call("Exec", { command: `ls${"\n".repeat(6)}rm -rf Wedding` });
  expect(await mainButton()).toBe("Decline");
  expect(await pageFaults(page)).toEqual([]);
  expect(noticeOf((await satellite.view()).questions[0], "en").lines).toEqual([
    `$ ls${"\\n".repeat(6)}rm -rf Wedding`,
    "May not be possible to undo",
    "Caution: This command deletes or overwrites data, which may be gone for good.",
  ]);
  await answer("Decline");

  const starting = talk.call("Exec", { command: "cat", runInBackground: true });
  expect(await mainButton()).toBe("Allow once");
  await answer("Allow once");
  const { sessionId } = (await starting).data;

  void talk.call("WriteStdin", { sessionId, input: "rm -rf Wedding\r" });
  expect(await mainButton()).toBe("Decline");
  expect(await card.innerText()).not.toContain("you will not see");
  await answer("Decline");

  void talk.call("WriteStdin", { sessionId, input: "y".repeat(1_000_000) });
  await card.getByText("This is too long to show in full").waitFor();
  expect(JSON.stringify((await satellite.view()).questions).length).toBeLessThan(250_000);
});
