import { HostState } from "@tool-host/host";
import { Config } from "@tool-host/platform";
import { beforeEach, expect, test, vi } from "vitest";
import { openPage } from "../../rig/browser.ts";
import { Machine } from "../../rig/machine.ts";
import { needs } from "../../rig/programs.ts";
import { allowWith, button, startInviter, startSatellite } from "../../rig/satellite.ts";
import { scratch } from "../../rig/scratch.ts";
import { atTerminal } from "../../rig/terminal.ts";

beforeEach((context) => void needs(context, "bwrap"));

const lose = (owner: Machine) => new Config(owner.home).set("sandbox.bubblewrap", "/absent/bwrap");

async function joinOnTerminal(owner: Machine, flags = "") {
  const { link } = await startInviter();
  return atTerminal(owner, `tool-host join '${link}' --workspace ${scratch()} --approver owner ${flags}`);
}

test("on a terminal, Enter picks the sandbox", async () => {
  const terminal = await joinOnTerminal(new Machine());
  await terminal.after("Your choice [sandbox]", "\r");
  await terminal.after("in sandbox mode");
  expect(terminal.shown().match(/.*\(recommended\)/g)).toEqual([expect.stringContaining("3. sandbox:")]);
});

test("without a sandbox, a line says why and what to do, and Enter picks workspace", async () => {
  const owner = new Machine();
  await lose(owner);
  const terminal = await joinOnTerminal(owner);
  await terminal.after("no bubblewrap at /absent/bwrap; correct sandbox.bubblewrap");
  await terminal.after("Your choice [workspace]", "\r");
  await terminal.after("in workspace mode");
});

test("a mode that is given holds, and so does the default where nobody can be asked", async () => {
  await (await joinOnTerminal(new Machine(), "--mode read-only")).after("in read-only mode");
  const [owner, { link }] = [new Machine(), await startInviter()];
  expect(await owner.ok("join", link, "--workspace", scratch())).toContain("in workspace mode");

  const adding = atTerminal(owner, `tool-host workspace add ${scratch()}; echo added`);
  await adding.after("added\r\n");
  const [, advised] = /Recommended: .*: tool-host (.*)\r/.exec(adding.shown());
  expect((await owner.json("status")).pairings).toMatchObject([{ mode: "workspace" }]);
  await owner.ok(...advised.split(" "));
  expect((await owner.json("status")).pairings).toMatchObject([{ mode: "sandbox" }]);
});

test("the consent screen chooses the sandbox, or says in either language why there is none", async (context) => {
  const [{ owner, url, ask, view }, { link, invite }, page] = await Promise.all([
    startSatellite(),
    startInviter(),
    openPage(context),
  ]);
  const chosen = (name: RegExp) => page.getByRole("radio", { name, checked: true }).waitFor();
  await page.goto(url);
  await ask("examine", { link });
  await chosen(/Work in a sandbox.*Recommended/);
  await allowWith(button(page, "Allow"));
  await expect.poll(async () => (await view()).pairings).toMatchObject([{ mode: "sandbox" }]);

  await owner.ok("policy", "mode", "workspace");
  await button(page, "Sharing").click();
  await button(page, "Share another folder").click();
  await page.getByRole("dialog").getByText("A sandbox is recommended").waitFor();
  await page.keyboard.press("Escape");

  await lose(owner);
  await ask("examine", { link: await invite("second") });
  await page.getByRole("button", { name: "Invite" }).click();
  await chosen(/Work in the folder.*Recommended/);
  await page
    .getByText(/does not work on this computer: the settings say that bubblewrap.*is not there/)
    .waitFor();
  await ask("prefer", { language: "zh" });
  await chosen(/在文件夹内工作.*推荐/);
  await page.getByText(/程序 bubblewrap 应该在 .*但那里没有/).waitFor();
});

test("macOS's sandbox is not recommended, even if it starts", () => {
  const [state, { platform }] = [new HostState(scratch()), process];
  vi.spyOn(state, "sandboxProblem").mockReturnValue(undefined);
  const on = (value: string) => (
    Object.defineProperty(process, "platform", { value }),
    state.recommendedMode()
  );
  try {
    expect([on("linux"), on("darwin")]).toEqual(["sandbox", "workspace"]);
  } finally {
    on(platform);
  }
});
