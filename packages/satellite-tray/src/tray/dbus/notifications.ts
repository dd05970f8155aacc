import { Variant } from "@jellybrick/dbus-next";
import type { DesktopNotice, OnAction } from "../backend.ts";
import { iconPixels } from "../icon.ts";
import type { Menu } from "../menu.ts";
import type { BusPeer, BusSession } from "./session.ts";

const SERVER: BusPeer = { name: "org.freedesktop.Notifications", path: "/org/freedesktop/Notifications" };
const ICON_SIZE = 48;
const [UNTIL_CLOSED, USUAL_TIME] = [0, -1];

/** Servers decode these entities, but some also rewrite `\n`, so that a backslash needs one too. */
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", "\\": "&#92;" };
const asMarkup = (text: string) => text.replace(/[&<>\\]/g, (sign) => ENTITIES[sign] ?? sign);

export class Notifications {
  private readonly ids = new Map<DesktopNotice["topic"], unknown>();
  /** One request at a time, because each needs the id that the last one got. */
  private queue = Promise.resolve();

  constructor(private readonly session: BusSession) {}

  async listen(onAction: OnAction): Promise<void> {
    // A new server gives the old ids to other programs.
    await this.session.watch(SERVER, () => this.ids.clear());
    await this.session.listen(SERVER, "ActionInvoked", ([id]) => {
      if ([...this.ids.values()].includes(id)) onAction({ do: "open" });
    });
  }

  notify({ topic, title, body, state }: DesktopNotice, menu?: Menu): Promise<void> {
    return (this.queue = this.queue.then(async () => {
      const [abilities] = (await this.session.call(SERVER, "GetCapabilities")) ?? [];
      if (!Array.isArray(abilities)) return;
      const image = [ICON_SIZE, ICON_SIZE, ICON_SIZE * 4, true, 8, 4, iconPixels(state, ICON_SIZE, "rgba")];
      const open = menu?.groups.flat().find(({ action }) => action?.do === "open");
      const reply = await this.session.call(
        SERVER,
        "Notify",
        "susssasa{sv}i",
        "tool-host",
        this.ids.get(topic) ?? 0,
        "",
        title,
        abilities.includes("body-markup") ? asMarkup(body) : body,
        open && abilities.includes("actions") ? ["default", open.label] : [],
        { "image-data": new Variant("(iiibiiay)", image) },
        topic === "approval" ? UNTIL_CLOSED : USUAL_TIME,
      );
      if (reply) this.ids.set(topic, reply[0]);
    }));
  }

  withdraw(topic: DesktopNotice["topic"]): Promise<void> {
    return (this.queue = this.queue.then(async () => {
      const id = this.ids.get(topic);
      if (this.ids.delete(topic)) await this.session.call(SERVER, "CloseNotification", "u", id);
    }));
  }
}
