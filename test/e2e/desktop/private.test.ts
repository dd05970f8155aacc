// A desktop of the agent's own, in the sandbox.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openPage, pageFaults } from "../../rig/browser.ts";
import { Machine } from "../../rig/machine.ts";
import { codeOf } from "../../rig/pair.ts";
import { needs } from "../../rig/programs.ts";
import { button, startInviter, startSatellite } from "../../rig/satellite.ts";
import { scratch } from "../../rig/scratch.ts";
import { processesNaming, textOf } from "../../rig/web.ts";
import { desktopPair, open, screen, typing, waitFor } from "../../rig/x-screen.ts";

const inWindow = (script) => [
  open("sh", "-c", `${script}; zenity --info --title Finished`),
  waitFor("Finished"),
];
const ENTRY = open("sh", "-c", "zenity --entry > entry.txt");

test("its programs cannot see the real display or write outside, in any mode, and its home lasts and moves", async (context) => {
  for (const program of ["Xvnc", "bwrap", "zenity"]) needs(context, program);
  const [{ env }, outside] = [await screen(context), scratch({ "secret.txt": "the owner's" })];
  const { does, dir, host, talk, connect, serving } = await desktopPair(["--private"], { env });
  const tries = [
    `DISPLAY=${env.DISPLAY} XAUTHORITY= xdotool getdisplaygeometry`,
    `DBUS_SESSION_BUS_ADDRESS=${env.DBUS_SESSION_BUS_ADDRESS} dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.GetId`,
    `echo x > ${outside}/new.txt`,
    `cat ${outside}/secret.txt`,
    `cat ${host.home}/host/pairings.json`,
    "xdotool getdisplaygeometry",
  ];
  const script = `${tries.map((line) => `(${line}) >/dev/null 2>&1; echo $? >> tried.txt`).join("; ")}; echo kept > ~/note.txt; ln -s ${outside}/secret.txt ~/link`;
  expect((await does(...inWindow(script))).data).toMatchObject({ width: 1280, height: 800 });
  const worked = readFileSync(join(dir, "tried.txt"), "utf8")
    .trim()
    .split("\n")
    .map((status) => status === "0");
  expect([worked, readdirSync(outside)]).toEqual([[false, false, false, false, false, true], ["secret.txt"]]);
  expect(codeOf(await (await connect()).call("Desktop", { actions: [{ action: "screenshot" }] }))).toBe(
    "WorkspaceBusy",
  );

  const { kept } = await host.json("desktop", "reset");
  await does(...inWindow("ls ~ > listed.txt"));
  expect(readFileSync(join(dir, "listed.txt"), "utf8")).toBe("");
  await host.ok("desktop", "restore", kept);
  await talk.agent.close();
  await serving.stop();
  expect(processesNaming(host.home)).toEqual([]);

  const [archive, moved, sealed] = [
    join(scratch(), "state"),
    new Machine(),
    { TOOL_HOST_PASSPHRASE: "a long enough passphrase" },
  ];
  expect(await host.run(["export", archive], { env: sealed })).toMatchObject({ status: 0 });
  expect(await moved.run(["import", archive], { env: sealed })).toMatchObject({ status: 0 });
  await moved.serve();
  await (await connect()).call("Desktop", { actions: inWindow("cat ~/note.txt ~/link > read.txt") });
  expect(readFileSync(join(dir, "read.txt"), "utf8")).toBe("kept\n");
});

test("a call that was queued when the desktop was turned off does not start it again", async (context) => {
  needs(context, "Xvnc");
  const { drive, host, agent, dir } = await desktopPair(["--private"]);
  const running = drive(open("sh", "-c", "touch begun; zenity --info"), waitFor("never"));
  const queued = drive({ action: "screenshot" });
  await expect.poll(() => existsSync(join(dir, "begun"))).toBe(true);
  await host.ok("desktop", "off");
  expect([codeOf(await running), codeOf(await queued)]).toEqual(["PolicyDenied", "PolicyDenied"]);
  expect((await agent.run(["desktop", "view", "box"])).stderr).toContain("No private desktop is open");
});

/** Takes over in a live view, and types into what has the focus. */
async function takeOver(page, text) {
  await page.locator("canvas[width='1280']").waitFor();
  await button(page, "Take over").click();
  await page.getByText("You have the desktop").waitFor();
  await page.locator("canvas").hover();
  await page.keyboard.type(text);
}

test("the agent's person watches with one command, and a handover waits for them", async (context) => {
  needs(context, "Xvnc");
  const { does, drive, agent, dir, waiting } = await desktopPair(["--private"], { mode: "sandbox" });
  expect((await agent.run(["desktop", "view", "box"])).stderr).toContain("No private desktop is open");
  const handing = does(
    ENTRY,
    typing("agent "),
    { action: "handover", reason: "Your name, please" },
    typing("\n"),
  );
  await waiting();
  const [[link], page] = await Promise.all([
    agent.start(["desktop", "view", "box"]).says(/http:\S+/),
    openPage(context),
  ]);
  await page.goto(link);
  await page.reload();
  await page.getByRole("alert").getByText("Your name, please").waitFor();
  await takeOver(page, "person");
  await button(page, "Done, hand it back").click();
  await handing;
  await expect.poll(() => readFileSync(join(dir, "entry.txt"), "utf8")).toBe("agent person\n");

  const stopped = drive(open("sh", "-c", "touch begun; zenity --info"), waitFor("never"));
  await expect.poll(() => existsSync(join(dir, "begun"))).toBe(true);
  await button(page, "Take over").click();
  expect(textOf(await stopped)).toContain("A person has taken over");
  expect(textOf(await drive({ action: "screenshot" }))).toContain("A person has taken over");
  await page.close();
  await expect.poll(async () => codeOf(await drive({ action: "screenshot" }))).toBe("ok");
});

test("the owner turns it on in the window, is asked once, and watches from there", async (context) => {
  needs(context, "Xvnc");
  const [{ owner, url, ask }, { link, connect }, page, dir] = await Promise.all([
    startSatellite(),
    startInviter(),
    openPage(context),
    scratch(),
  ]);
  await owner.ok("join", link, "--workspace", dir, "--mode", "workspace");
  await page.goto(url);
  await button(page, "Sharing").click();
  await button(page, "Choose").click();
  await page.getByRole("radio", { name: "Your own screen" }).check();
  await page.getByRole("alert").getByText("beyond undo").waitFor();
  for (const language of ["zh", "en"]) {
    await ask("prefer", { language });
    await page.locator(`html[lang^=${language}]`).waitFor();
    expect(await pageFaults(page)).toEqual([]);
  }
  await page.getByRole("radio", { name: "A desktop of its own" }).check();
  await button(page, "Save").click();
  await page.getByRole("dialog").waitFor({ state: "hidden" });

  const talk = await connect();
  const opening = talk.call("Desktop", { actions: [ENTRY] });
  await expect.poll(async () => (await owner.json("approvals", "list")).approvals).toHaveLength(1);
  await owner.ok("approvals", "allow", (await owner.json("approvals", "list")).approvals[0].id);
  expect(codeOf(await opening)).toBe("ok");
  const [view] = await Promise.all([page.context().waitForEvent("page"), button(page, "Watch").click()]);
  await takeOver(view, "owner\n");
  await expect.poll(() => readFileSync(join(dir, "entry.txt"), "utf8")).toBe("owner\n");
  await button(view, "Done, hand it back").click();
  await button(view, "Take over").waitFor();
  expect(codeOf(await talk.call("Desktop", { actions: [{ action: "screenshot" }] }))).toBe("ok");

  await owner.ok("desktop", "off");
  await view.getByText("This view has ended").waitFor();
});
