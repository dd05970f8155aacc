import { join } from "node:path";
import * as platform from "@tool-host/platform";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { MenuService } from "../../../packages/satellite-tray/src/tray/dbus/menu-service.ts";
import { iconFile, iconPixels } from "../../../packages/satellite-tray/src/tray/icon.ts";
import { perform } from "../../../packages/satellite-tray/src/tray/index.ts";
import { isEnabled, MAX_ITEMS, menuOf } from "../../../packages/satellite-tray/src/tray/menu.ts";
import {
  APPROVAL_GAP_MS,
  Notifier,
  PROBLEM_GAP_MS,
  SHORT_STAY_MS,
} from "../../../packages/satellite-tray/src/tray/notifier.ts";
import { slotsOf } from "../../../packages/satellite-tray/src/tray/systray/index.ts";
import { OPEN_GAP_MS, WindowOpener } from "../../../packages/satellite-tray/src/window/opener.ts";
import { afterTest, scratch } from "../../rig/scratch.ts";

const trayStatus = (changes = {}) => ({
  state: "standby",
  paused: false,
  language: "en",
  visitors: [],
  pairings: [{ id: "a1", name: "laptop", workspaces: [{ id: "app", path: "/srv/app" }] }],
  approvals: [],
  ...changes,
});
const visitor = (agent, ...running) => ({ agent, workspace: "app", running });
const question = (id) => ({ id, headline: "laptop wants to run a command", lines: [`$ ${id}`] });
const labels = (items) => items.map(({ label }) => label);

describe("the icon", () => {
  test("has a different outline in each state", () => {
    const outlines = ["offline", "paused", "connected", "standby"].map((state) =>
      iconPixels(state, 22, "argb").filter((_, at) => at % 4 === 0),
    );
    for (const [at, one] of outlines.entries())
      for (const other of outlines.slice(at + 1))
        expect(one.filter((alpha, pixel) => Math.abs(alpha - other[pixel]) > 127).length).toBeGreaterThan(15);
  });

  test("is, for Windows, a directory that points at a PNG", () => {
    const ico = iconFile("paused", 32, "ico");
    const [length, offset] = [ico.readUInt32LE(14), ico.readUInt32LE(18)];
    expect(ico.subarray(offset, offset + length)).toEqual(iconFile("paused", 32, "png"));
  });
});

describe("the menu", () => {
  test("says who is connected, what runs and what waits", () => {
    const busy = { state: "connected", visitors: [visitor("laptop", "make")], approvals: [question("q")] };
    const { news, groups } = menuOf(trayStatus(busy));
    expect(labels(news)).toEqual([
      "Connected: an assistant is working here",
      "1 request needs your answer…",
      "laptop is using app",
      "    Running: make",
    ]);
    expect(groups.flat().flatMap((item) => (item.children ?? [item]).map(({ action }) => action))).toEqual([
      ...["open", "pause", "disconnect", "invite"].map((name) => ({ do: name })),
      { do: "folder", path: "/srv/app" },
      { do: "revoke", pairing: "a1" },
      { do: "quit" },
    ]);
    const chinese = menuOf(trayStatus({ ...busy, language: "zh" }));
    for (const label of labels([...chinese.news, ...chinese.groups.flat()]))
      expect(label).toMatch(/\p{Script=Han}/u);
  });

  test("offers only what can be done, and Resume also while offline", () => {
    const { groups } = menuOf(trayStatus({ state: "offline", paused: true, pairings: [] }));
    expect(labels(groups.flat().filter(isEnabled))).toEqual([
      "Open tool-host",
      "Resume",
      "Paste an invite…",
      "Quit",
    ]);
  });

  test("shows hidden characters, and stays small", () => {
    const running = Array.from({ length: 40 }, () => "😀".repeat(5000));
    const { news } = menuOf(trayStatus({ visitors: [visitor("a\u202e\n\x1b\0", ...running)] }));
    expect(news[1].label).toBe("a\\u202e\\n\\u001b\\u0000 is using app");
    expect(news[2].label).toBe(`    Running: ${"😀".repeat(47)}…`);
    expect(news).toHaveLength(MAX_ITEMS);
    expect(news.at(-1)).toEqual({ label: "33 more…", action: { do: "open" } });
  });

  test("keeps the signs that would mark a shortcut key", () => {
    const menu = menuOf(trayStatus({ visitors: [visitor("a_b&c")] }));
    const service = new MenuService(() => {});
    service.show(menu);
    expect(service.GetGroupProperties([]).map(([, { label }]) => label?.value)).toContain(
      "a__b&c is using app",
    );
    expect(slotsOf(menu, "win32").slots[1].title).toBe("a_b&&c is using app");
    expect(slotsOf(menu, "darwin").slots[1].title).toBe("a_b&c is using app");
  });

  test("takes a late click on Pause as Pause or as nothing, never as Resume", () => {
    const done = [];
    const service = new MenuService((action) => done.push(action.do));
    service.show(menuOf(trayStatus()));
    const [pause] = service.GetGroupProperties([]).find(([, { label }]) => label?.value === "Pause");
    service.show(menuOf(trayStatus({ visitors: [visitor("laptop", "make")] })));
    service.Event(pause, "hovered");
    service.Event(pause, "clicked");
    service.show(menuOf(trayStatus({ state: "paused", paused: true })));
    service.Event(pause, "clicked");
    expect(done).toEqual(["pause"]);
  });
});

describe("notifications", () => {
  let said, see;
  beforeEach(() => {
    vi.useFakeTimers();
    said = [];
    const notifier = new Notifier({
      notify: ({ body }) => said.push(body),
      withdraw: () => said.push("withdrawn"),
    });
    see = (changes, thenMs = 0) => (notifier.see(trayStatus(changes)), vi.advanceTimersByTime(thenMs));
  });
  afterEach(() => vi.useRealTimers());
  const VISIT = ["laptop is using app", "laptop is no longer using this computer."];

  test("tell of many short calls as one visit", () => {
    for (let call = 0; call < 100; call++) {
      see({ visitors: [visitor("laptop")] }, 100);
      see({}, 5000);
    }
    expect(said).toEqual(VISIT.slice(0, 1));
    see({}, SHORT_STAY_MS);
    expect(said).toEqual(VISIT);
  });

  test("tell once of a grave problem, which the menu lists while it lasts", () => {
    const problem = (id, grave) => ({
      id,
      grave,
      title: { en: id, zh: "坏了" },
      advice: { en: "Fix it", zh: "请修复" },
    });
    const problems = [problem("broken", true), problem("slight", false)];
    see({ problems: problems.slice(1) });
    see({ problems }, 2 * PROBLEM_GAP_MS);
    see({ problems });
    see({}, 1000);
    see({ problems });
    expect(said).toEqual(["broken\nFix it", "withdrawn"]);
    see({}, 2 * PROBLEM_GAP_MS);
    see({ problems, language: "zh" });
    expect(said.at(-1)).toBe("坏了\n请修复");
    expect(menuOf(trayStatus({ problems })).news.slice(1)).toEqual([
      { label: "⚠ broken", action: { do: "open" } },
    ]);
  });

  test("tell at once when a long visit ends", () => {
    see({ visitors: [visitor("laptop")] }, SHORT_STAY_MS);
    see({ visitors: [visitor("laptop", "make")] });
    see({}, 1);
    expect(said).toEqual(VISIT);
  });

  test("gather a burst of approvals, miss none that still waits, and repeat none", () => {
    see({ approvals: ["a"].map(question) });
    see({ approvals: ["a", "b"].map(question) });
    see({ approvals: ["c", "d"].map(question) }, APPROVAL_GAP_MS);
    see({ approvals: ["d"].map(question) }, APPROVAL_GAP_MS);
    see({});
    expect(said).toEqual([
      "laptop wants to run a command\n$ a",
      "laptop wants to run a command\n$ c",
      "withdrawn",
    ]);
  });

  test("give way to the window only where nothing shows a question, and then seldom", () => {
    let [isSeen, opened] = [true, 0];
    const opener = new WindowOpener(
      () => isSeen,
      () => opened++,
    );
    const after = (ids, ms = 0) => (opener.see(ids), vi.advanceTimersByTime(ms), opened);
    expect(after(["a"])).toBe(0);
    isSeen = false;
    expect([after(["a"]), after(["a", "b"]), after(["c"]), after(["c"], OPEN_GAP_MS)]).toEqual([0, 1, 1, 2]);
    expect([after(["d"]), after([], OPEN_GAP_MS)]).toEqual([2, 2]);
  });
});

test("Open folder does not hand the desktop a file that has taken the folder's place", async () => {
  const opening = vi.spyOn(platform, "openWithDesktop").mockResolvedValue();
  afterTest(() => opening.mockRestore());
  const folder = scratch({ app: "#!/bin/sh\n" });
  for (const name of ["app", "gone"])
    await expect(perform({ do: "folder", path: join(folder, name) }, {})).rejects.toMatchObject({
      code: "FileNotFound",
    });
  await perform({ do: "folder", path: folder }, {});
  expect(opening.mock.calls).toEqual([[folder]]);
});
