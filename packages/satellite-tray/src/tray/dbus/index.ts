import { within } from "@tool-host/protocol";
import { DESKTOP_TIMEOUT_MS, type OnAction, type TrayBackend } from "../backend.ts";
import type { Menu } from "../menu.ts";
import { ItemService } from "./item-service.ts";
import { MenuService } from "./menu-service.ts";
import { Notifications } from "./notifications.ts";
import { type BusPeer, BusSession } from "./session.ts";

const PANEL: BusPeer = { name: "org.kde.StatusNotifierWatcher", path: "/StatusNotifierWatcher" };

/** The tray of a Linux desktop. A panel that starts later, or again, gets the icon then. */
export async function openDbusBackend(menu: Menu, onAction: OnAction): Promise<TrayBackend> {
  const session = new BusSession();
  const [icon, entries] = [new ItemService(onAction), new MenuService(onAction)];
  const notifications = new Notifications(session);
  let hasIcon = false;

  function show(next: Menu): void {
    menu = next;
    icon.show(menu);
    entries.show(menu);
  }

  async function register(): Promise<void> {
    hasIcon =
      (await session.call(PANEL, "RegisterStatusNotifierItem", "s", session.bus.name ?? "")) !== undefined;
  }

  async function appear(): Promise<void> {
    await notifications.listen(onAction);
    await session.watch(PANEL, (isThere) => {
      hasIcon = false;
      if (isThere) void register();
    });
    await register();
  }

  void session.lost.then(() => (hasIcon = false));
  show(menu);
  session.bus.export("/StatusNotifierItem", icon);
  session.bus.export(icon.Menu, entries);
  await within(DESKTOP_TIMEOUT_MS, appear());
  return {
    get hasIcon() {
      return hasIcon;
    },
    show,
    notify: (notice) => void notifications.notify(notice, menu),
    withdraw: (topic) => void notifications.withdraw(topic),
    async close() {
      // That notice never expires, and nobody would be left to answer a click on it.
      await within(1000, notifications.withdraw("approval"));
      hasIcon = false;
      session.close();
    },
  };
}
