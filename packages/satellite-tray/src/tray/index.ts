import { explain, type Language, type Words } from "@tool-host/core";
import { openLog, resolveHome, silentLog } from "@tool-host/platform";
import { messageOf, within } from "@tool-host/protocol";
import type { Controls } from "../controls.ts";
import { openFolder } from "../owner/folders.ts";
import type { DesktopNotice, OnAction, TrayBackend } from "./backend.ts";
import { type Menu, type MenuAction, menuOf } from "./menu.ts";
import { Notifier } from "./notifier.ts";
import { oneLine, WORDS } from "./words.ts";

export type Tray = Pick<TrayBackend, "hasIcon" | "close">;

/** A busy agent changes things many times a second, and a menu that is redrawn as often cannot be clicked. */
const REDRAW_MS = 200;
const ALERT_TIMEOUT_MS = 3000;

async function openBackend(menu: Menu, onAction: OnAction): Promise<TrayBackend> {
  return process.platform === "darwin" || process.platform === "win32"
    ? (await import("./systray/index.ts")).openSystrayBackend(menu, onAction, resolveHome())
    : (await import("./dbus/index.ts")).openDbusBackend(menu, onAction);
}

/** Does what a menu item says. */
export async function perform(action: MenuAction, controls: Controls): Promise<void> {
  switch (action.do) {
    case "open":
      return controls.openWindow();
    case "invite":
      return controls.openWindow("invite");
    case "revoke":
      return controls.openWindow({ revoke: action.pairing });
    case "folder":
      return openFolder(action.path);
    default:
      return controls[action.do]();
  }
}

/** Shows the icon, its menu and notifications. No trouble with the desktop may take the host down. */
export async function startTray(controls: Controls): Promise<Tray> {
  const log = await openLog("tray").catch(() => silentLog);
  const warn = (error: unknown) => log.warn({ problem: messageOf(error) }, "the tray failed");
  try {
    return await runTray(controls, warn);
  } catch (error) {
    warn(error);
    return { hasIcon: false, close: () => Promise.resolve() };
  }
}

async function runTray(controls: Controls, warn: (error: unknown) => void): Promise<Tray> {
  let trayStatus = controls.trayStatus();
  let menu = menuOf(trayStatus);
  let redraw: NodeJS.Timeout | undefined;

  const backend = await openBackend(menu, (action) => {
    perform(action, controls).catch(tellFailure).catch(warn);
  });
  const notifier = new Notifier(backend);

  function tellFailure(error: unknown): void {
    const { state, language } = trayStatus;
    backend.notify({
      topic: "failure",
      state,
      title: WORDS[language].failed,
      body: oneLine(explain(error)[language], 240),
    });
  }

  function draw(): void {
    redraw = undefined;
    const next = menuOf(trayStatus);
    try {
      if (JSON.stringify(next) !== JSON.stringify(menu)) backend.show((menu = next));
    } catch (error) {
      warn(error);
    }
  }

  function look(): void {
    try {
      trayStatus = controls.trayStatus();
      // The notifier sees every change, since a whole visit can fall between two drawings.
      notifier.see(trayStatus);
      redraw ??= setTimeout(draw, REDRAW_MS);
    } catch (error) {
      warn(error);
    }
  }

  const stopListening = controls.onChange(look);
  look();
  return {
    get hasIcon() {
      return backend.hasIcon;
    },
    close() {
      stopListening();
      clearTimeout(redraw);
      notifier.close();
      return backend.close();
    },
  };
}

async function notifyOnce(notice: DesktopNotice): Promise<void> {
  if (process.platform === "darwin" || process.platform === "win32")
    return (await import("./systray/toast.ts")).toast(notice);
  const [{ BusSession }, { Notifications }] = await Promise.all([
    import("./dbus/session.ts"),
    import("./dbus/notifications.ts"),
  ]);
  const session = new BusSession();
  await within(ALERT_TIMEOUT_MS, new Notifications(session).notify(notice)).finally(() => session.close());
}

/** Tells an owner who has no terminal why their launch shows nothing. It needs no running satellite, and never fails. */
export function alertDesktop(problem: Words, language: Language): Promise<void> {
  const title = WORDS[language].notOpened;
  return notifyOnce({
    topic: "failure",
    state: "offline",
    title,
    body: oneLine(problem[language], 400),
  }).catch(() => undefined);
}
