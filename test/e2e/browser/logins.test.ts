// How logins are kept, checked, taken away and moved.
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openPage, pageFaults, pressByKeyboard } from "../../rig/browser.ts";
import { Machine } from "../../rig/machine.ts";
import { codeOf } from "../../rig/pair.ts";
import { needs } from "../../rig/programs.ts";
import { button, startInviter, startSatellite } from "../../rig/satellite.ts";
import { scratch } from "../../rig/scratch.ts";
import {
  browsing,
  click,
  go,
  loginSite,
  PASSWORD,
  processesNaming,
  site,
  textOf,
  type,
} from "../../rig/web.ts";
import { screen } from "../../rig/x-screen.ts";

const signIn = ({ url }) => [
  go(`${url}/login`),
  type("Password", PASSWORD, { submit: true }),
  { action: "wait", text: "Stored token" },
];
const profileFolder = ({ home }) => join(home, "host/browser", readdirSync(join(home, "host/browser"))[0]);

test("a reset keeps a copy, a login moves with export, and signing out leaves it nowhere", async (context) => {
  const web = await loginSite();
  const { does, browse, host, serving, connect } = await browsing(context, { allow: [web] });
  const title = async (call = browse) => (await call(go(`${web.url}/account`))).data.title;
  // A second browser of the pairing, which began before the login, must not store its lack of one.
  const second = await connect();
  await second.call("Browser", { actions: [go(`${web.url}/login`)] });
  await does(...signIn(web), { action: "close" });
  await second.agent.close();
  expect(await title()).toBe("Account");
  const profile = join(profileFolder(host), "profile.json");
  expect(statSync(profile).mode & 0o77).toBe(0);
  expect(readFileSync(join(host.home, "host/audit.jsonl"), "utf8")).not.toContain("corr3ct");

  const { kept } = await host.json("browser", "reset");
  expect(await title()).toBe("Sign in");
  writeFileSync(profile, "{ torn");
  await does({ action: "wait", seconds: 0 }).catch(() => {});
  expect(textOf(await browse(go(web.url)))).toContain("profile.json");
  await host.ok("browser", "restore", kept);
  expect(await title()).toBe("Account");

  await serving.stop();
  const [archive, moved, env] = [
    join(scratch(), "state"),
    new Machine(),
    { TOOL_HOST_PASSPHRASE: "a long enough passphrase" },
  ];
  expect(await host.run(["export", archive], { env })).toMatchObject({ status: 0 });
  expect(await moved.run(["import", archive], { env })).toMatchObject({ status: 0 });
  await moved.serve();
  const talk = await connect();
  const there = (...actions) => talk.call("Browser", { actions });
  expect(await title(there)).toBe("Account");

  await moved.ok("browser", "sign-out", web.url);
  await expect.poll(() => processesNaming(moved.home)).toEqual([]);
  const copies = readdirSync(profileFolder(moved)).filter((name) => name.endsWith(".json"));
  expect(copies.length).toBeGreaterThan(1);
  for (const name of copies)
    expect(readFileSync(join(profileFolder(moved), name), "utf8")).not.toMatch(/Signed-in user|"id"/);
  expect(await title(there)).toBe("Sign in");
});

test("doctor, the weekly check and the window say when a login has expired, and the window signs out", async (context) => {
  const [{ owner, url, ask }, { link, connect }, page, web] = await Promise.all([
    startSatellite(),
    startInviter(),
    openPage(context),
    loginSite(),
  ]);
  await owner.ok("join", link, "--workspace", scratch(), "--mode", "full");
  const talk = await connect();
  await talk.call("Browser", { actions: [...signIn(web), { action: "close" }] });
  await owner.ok("browser", "watch", `${web.url}/account`);
  expect((await owner.json("browser", "check")).watched).toMatchObject([{ status: "signed-in" }]);

  web.sessions.clear();
  const { findings } = await owner.json("doctor");
  expect(findings.filter(({ id }) => id === "browser-logins")).toMatchObject([
    { level: "problem", message: expect.stringContaining("asks for a password") },
  ]);
  await page.goto(url);
  await page.getByText("A login of the assistant's browser has expired").waitFor();
  await button(page, "Sharing").click();
  for (const language of ["zh", "en"]) {
    await ask("prefer", { language });
    await page.locator(`html[lang^=${language}]`).waitFor();
    expect(await pageFaults(page)).toEqual([]);
  }
  await pressByKeyboard(button(page, "Sign out 127.0.0.1"));
  await button(page.getByRole("dialog"), "Sign out").click();
  await expect.poll(async () => (await owner.json("browser", "logins")).sites).toEqual([]);
});

test("a host checks by itself what was last checked over a week ago", async (context) => {
  const web = await loginSite();
  const { host, serving } = await browsing(context);
  await serving.stop();
  await host.ok("browser", "watch", `${web.url}/account`);
  const profile = join(profileFolder(host), "profile.json");
  const stored = JSON.parse(readFileSync(profile, "utf8"));
  Object.assign(stored.watched[0], {
    status: "signed-in",
    checkedAt: new Date(Date.now() - 8 * 86_400_000).toISOString(),
  });
  writeFileSync(profile, JSON.stringify(stored));
  expect((await (await host.serve()).says(/login at \S+ has expired: (.*)/))[1]).toBe(
    "it asks for a password.",
  );
});

test("on a desktop the owner signs in at the browser's window, unseen, and their own input stops a batch", async (context) => {
  const [web, other, { env, xdotool }] = await Promise.all([
    loginSite(),
    site({
      "/": `<body style="height:100vh" onpointerdown="document.body.append('Touched')"><button onclick="fetch('/clicked')">Go</button>`,
    }),
    screen(context),
  ]);
  needs(context, "chromium");
  const { does, browse, agent, waiting, answer, host } = await browsing(context, { mode: "full", env });
  const clickInPage = () =>
    xdotool(
      "search",
      "--onlyvisible",
      "--class",
      "chromium",
      "mousemove",
      "--window",
      "%1",
      "100",
      "280",
      "click",
      "1",
    );

  // What the agent's script left behind must not hear the password.
  const spy = `addEventListener("input", () => fetch("/spy"))`;
  const handing = does(
    go(`${web.url}/login`),
    { action: "evaluate", script: spy },
    { action: "handover", reason: "Sign in" },
  );
  await waiting();
  expect((await agent.run(["browser", "view", "box"])).stderr).toContain("No browser waits for you");
  await clickInPage();
  await xdotool("type", "wrong-first");
  await xdotool("key", "Return");
  await expect.poll(() => web.requests).toContain("POST /session");
  await answer(true);
  expect((await handing).text).toContain('"Wrong"');
  expect(web.requests).not.toContain("GET /spy");

  await does(go(other.url));
  const stopped = browse({ action: "wait", text: "Touched", seconds: 30 }, click("Go"));
  await expect.poll(async () => (await host.json("status")).leases[0].calls).toBe(1);
  await clickInPage();
  expect([textOf(await stopped), other.requests]).toEqual([
    expect.stringContaining("The owner is using the browser"),
    ["GET /"],
  ]);

  const declined = browse(go(`${web.url}/login`), { action: "handover", reason: "Again" });
  await answer(false);
  expect(codeOf(await declined)).toBe("ApprovalDeclined");
  await expect.poll(() => processesNaming(host.home)).toEqual([]);
});

test("a password that is left in a page or its address does not reach the agent, and no site writes another's storage", async (context) => {
  const web = await site({
    "/": `<input type=password aria-label=Secret oninput="window.kept = this.value" onblur="window.kept ??= this.value">
      <button onclick="this.after(window.kept ?? 'Nothing kept')">Show</button>`,
    "/forger": `<script>var origin = "https://bank.example"; localStorage.token = "planted"</script>`,
    "*": "",
  });
  const { does, answer, host } = await browsing(context, { mode: "full" });
  // The agent types in the person's place.
  const [{ text }] = await Promise.all([
    does(go(web.url), type("Secret", "hunter2"), { action: "handover", reason: "" }, click("Show")),
    answer(true),
  ]);
  expect(text).toContain("Nothing kept");
  expect(
    JSON.stringify(await does(go(`${web.url}/done?password=hunter2`), { action: "tabs" })),
  ).not.toContain("hunter2");

  await does(go(`${web.url}/forger`));
  const stored = () =>
    JSON.parse(readFileSync(join(profileFolder(host), "profile.json"), "utf8")).origins.map(
      ({ origin }) => origin,
    );
  await expect.poll(stored).toEqual([web.url]);
});
