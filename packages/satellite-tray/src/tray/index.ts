import { openLog, resolveHome, silentLog } from "@tool-host/platform";
import { messageOf } from "@tool-host/protocol";
import type { Controls } from "../controls.ts";
import { openFolder } from "../owner/open-shared.ts";
import { Announcer } from "./announcer.ts";
import { type Action, type Menu, menuOf } from "./menu.ts";
import type { OnAction, Surface } from "./surface.ts";
import { shown, WORDS } from "./words.ts";

export interface Tray {
  /** Whether the icon shows now. On Linux it comes and goes with the panel. */
  readonly hasIcon: boolean;
  close(): Promise<void>;
}

/** A busy agent changes things many times a second, and a menu that is redrawn as often cannot be clicked. */
const REDRAW_MS = 200;

async function openSurface(menu: Menu, onAction: OnAction): Promise<Surface> {
  return process.platform === "darwin" || process.platform === "win32"
    ? (await import("./systray/index.ts")).openSystraySurface(menu, onAction, resolveHome())
    : (await import("./dbus/index.ts")).openDbusSurface(menu, onAction);
}

/** Does what a menu item says. */
export async function perform(action: Action, controls: Controls): Promise<void> {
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
  let glance = controls.glance();
  let menu = menuOf(glance);
  let redraw: NodeJS.Timeout | undefined;

  const surface: Surface = await openSurface(menu, (action) => {
    perform(action, controls)
      .catch((error: unknown) =>
        surface.notify({
          topic: "failure",
          state: glance.state,
          title: WORDS[glance.language].failed,
          body: shown(messageOf(error), 240),
        }),
      )
      .catch(warn);
  });
  const announcer = new Announcer(surface);

  function draw(): void {
    redraw = undefined;
    const next = menuOf(glance);
    try {
      if (JSON.stringify(next) !== JSON.stringify(menu)) surface.show((menu = next));
    } catch (error) {
      warn(error);
    }
  }

  function look(): void {
    try {
      glance = controls.glance();
      // The announcer sees every change, since a whole visit can fall between two drawings.
      announcer.see(glance);
      redraw ??= setTimeout(draw, REDRAW_MS);
    } catch (error) {
      warn(error);
    }
  }

  const stopListening = controls.onChange(look);
  look();
  return {
    get hasIcon() {
      return surface.hasIcon;
    },
    close() {
      stopListening();
      clearTimeout(redraw);
      announcer.close();
      return surface.close();
    },
  };
}
