import { renameSync } from "node:fs";
import { join } from "node:path";
import { Host, HostState } from "@tool-host/host";
import * as platform from "@tool-host/platform";
import { describe, expect, test, vi } from "vitest";
import { startTray } from "../../../packages/satellite-tray/src/tray/index.ts";
import { menuOf } from "../../../packages/satellite-tray/src/tray/menu.ts";
import { openSystrayBackend } from "../../../packages/satellite-tray/src/tray/systray/index.ts";
import { Machine } from "../../rig/machine.ts";
import { codeOf, pair } from "../../rig/pair.ts";
import { desktop } from "../../rig/panel.ts";
import { lacks, needs } from "../../rig/programs.ts";
import { afterTest, scratch } from "../../rig/scratch.ts";

const STANDBY = {
  state: "standby",
  paused: false,
  language: "en",
  visitors: [],
  pairings: [{ id: "a1", name: "laptop", workspaces: [{ id: "app", path: "/srv/my_app" }] }],
  approvals: [],
};

/** The row of Pause or Resume, and the number of rows, in a menu that begins with that many lines of news. */
const pauseBelow = (news) => [news + 2, news + 7];

function stubEnv(env) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  afterTest(() => vi.unstubAllEnvs());
}

/** A tray in this process, on controls that the test sets. */
async function trayOn(env, more = {}) {
  stubEnv(env);
  let [trayStatus, listener] = [STANDBY, () => {}];
  const tray = await startTray({
    trayStatus: () => trayStatus,
    onChange: (given) => ((listener = given), () => {}),
    ...more,
  });
  afterTest(() => tray.close());
  return { tray, change: (changes) => ((trayStatus = { ...STANDBY, ...changes }), listener()) };
}

describe.runIf(process.platform === "linux")("on a Linux desktop", { timeout: 180_000 }, () => {
  test("the program's icon follows the state, and a click on Pause pauses", async (context) => {
    const screen = await desktop(context);
    screen.startPanel();
    const host = new Machine(afterTest, screen.session);
    const { connect, hub } = await pair({ host, files: { "a.txt": "a" } });
    host.start(["tray", "--no-open"]);
    await screen.shows("standby");
    const talk = await connect();
    await screen.shows("connected");

    await screen.click(...pauseBelow(2));
    await screen.shows("paused");
    expect((await host.json("status")).state).toBe("paused");
    expect(codeOf(await talk.call("ReadFile", { path: "a.txt" }))).toBe("HostPaused");
    await screen.click(...pauseBelow(2));
    await expect.poll(async () => codeOf(await talk.call("ReadFile", { path: "a.txt" }))).toBe("ok");

    await hub.stop();
    await screen.shows("offline");
  });

  test("the icon comes to a late panel and to its successor, and the bus may end", async (context) => {
    const screen = await desktop(context);
    const { tray, change } = await trayOn(screen.session);
    expect(tray.hasIcon).toBe(false);
    const first = screen.startPanel();
    await screen.shows("standby");
    await expect.poll(() => tray.hasIcon).toBe(true);

    await first.stop();
    await expect.poll(() => tray.hasIcon).toBe(false);
    change({ state: "paused", paused: true });
    screen.startPanel();
    await screen.shows("paused");

    await screen.bus.stop();
    await expect.poll(() => tray.hasIcon).toBe(false);
    change({ state: "connected", visitors: [{ agent: "laptop", workspace: "app", running: [] }] });
  });

  test("a notification holds text as text, only opens the window, and goes with its question", async (context) => {
    const screen = await desktop(context);
    screen.start("dunst");
    await screen.hasName("org.freedesktop.Notifications");
    const openWindow = vi.fn(async () => {});
    const { change } = await trayOn(screen.session, { openWindow });
    const showing = async () => Number(await screen.run("dunstctl", "count", "displayed"));

    change({ approvals: [{ id: "q1", headline: "<b>x</b> asks", lines: ["a && b\u202e"] }] });
    await expect.poll(showing).toBe(1);
    change({});
    await expect.poll(showing).toBe(0);
    const [[notice]] = JSON.parse(await screen.run("dunstctl", "history")).data;
    expect(notice.body.data).toBe("&lt;b&gt;x&lt;/b&gt; asks\na &amp;&amp; b&#92;u202e");

    change({ visitors: [{ agent: "laptop", workspace: "app", running: [] }] });
    await expect.poll(showing).toBe(1);
    await screen.run("dunstctl", "action");
    await expect.poll(() => openWindow.mock.calls).toEqual([[]]);

    // A launch that fails has no terminal either.
    const machine = new Machine(afterTest, screen.session);
    const running = await Host.start(new HostState(machine.home), {});
    afterTest(() => running.close());
    expect((await machine.run(["tray"])).status).toBe(1);
    await screen.run("dunstctl", "close-all");
    expect(String(await screen.run("dunstctl", "history"))).toContain("serve is already running");
    await machine.run(["tray"], { env: { LANG: "zh_CN.UTF-8" } });
    await screen.run("dunstctl", "close-all");
    expect(String(await screen.run("dunstctl", "history"))).toContain("以没有窗口的方式运行");
  });

  test("a grave problem raises a notification in the owner's language", async (context) => {
    const screen = await desktop(context);
    screen.start("dunst");
    await screen.hasName("org.freedesktop.Notifications");
    const host = new Machine(afterTest, { ...screen.session, LANG: "zh_CN.UTF-8" });
    await pair({ host });
    const [{ path }] = new HostState(host.home).livePairings()[0].workspaces;
    renameSync(path, join(scratch(), "moved"));
    host.start(["tray", "--no-open"]);
    const shown = async () => (await screen.run("dunstctl", "close-all"), screen.run("dunstctl", "history"));
    await expect.poll(async () => String(await shown())).toContain("找不到共享文件夹");
  });

  test("a file that is set aside raises a notification", async (context) => {
    needs(context, "bwrap");
    const screen = await desktop(context);
    screen.start("dunst");
    await screen.hasName("org.freedesktop.Notifications");
    screen.startPanel();
    const host = new Machine(afterTest, screen.session);
    const { connect } = await pair({ host, mode: "sandbox" });
    host.start(["tray", "--no-open"]);
    await screen.shows("standby");
    await (await connect()).call("Exec", { command: "touch .mcp.json" });
    const shown = async () => (await screen.run("dunstctl", "close-all"), screen.run("dunstctl", "history"));
    await expect.poll(async () => String(await shown())).toContain("Now called: .mcp.json.set-aside");
  });

  test("with no bus and no log there is no icon, and no failure", async () => {
    const opening = vi.spyOn(platform, "openLog").mockRejectedValueOnce(new Error("no log"));
    afterTest(() => opening.mockRestore());
    const { tray, change } = await trayOn({
      DBUS_SESSION_BUS_ADDRESS: `unix:path=${join(scratch(), "bus")}`,
    });
    change({ approvals: [{ id: "q1", headline: "laptop wants to run a command", lines: ["$ make"] }] });
    expect([tray.hasIcon, opening.mock.calls]).toEqual([false, [["tray"]]]);
  });

  test("the adapter for macOS and Windows works with systray2's Linux program", async (context) => {
    if (process.arch !== "x64") context.skip("systray2's program is for x86-64");
    const screen = await desktop(context);
    screen.startPanel();
    await screen.hasName("org.kde.StatusNotifierWatcher");
    stubEnv({ ...screen.session, HOME: scratch(), XDG_CONFIG_HOME: undefined, TMPDIR: scratch() });
    const actions = [];
    const backend = await openSystrayBackend(menuOf(STANDBY), (action) => actions.push(action.do), scratch());
    afterTest(() => backend.close());
    if (!backend.hasIcon) lacks(context, "libayatana-appindicator3-1");
    await screen.shows("standby");
    await screen.click(...pauseBelow(1));
    await expect.poll(() => actions).toEqual(["pause"]);

    const visitors = [{ agent: "laptop", workspace: "app", running: ["make"] }];
    backend.show(menuOf({ ...STANDBY, state: "paused", paused: true, visitors }));
    await screen.shows("paused");
    await screen.click(...pauseBelow(3));
    await expect.poll(() => actions).toEqual(["pause", "resume"]);
    await backend.close();
    await screen.shows(undefined);
  });
});
