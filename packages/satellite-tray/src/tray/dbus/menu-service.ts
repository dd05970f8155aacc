import { Variant } from "@jellybrick/dbus-next";
import type { OnAction } from "../backend.ts";
import { isEnabled, type Menu, type MenuAction, type MenuItem } from "../menu.ts";
import { Exported, readOnly } from "./session.ts";

type Properties = Record<string, Variant>;
type Layout = [id: number, properties: Properties, children: Variant[]];

interface Entry {
  id: number;
  properties: Properties;
  children: Entry[];
  action?: MenuAction;
}

const ROOT = 0;
const text = (value: string) => new Variant("s", value);
const SUBMENU = { "children-display": text("submenu") };

function layoutOf({ id, properties, children }: Entry, depth: number): Layout {
  const below = depth === 0 ? [] : children;
  return [id, properties, below.map((child) => new Variant("(ia{sv}av)", layoutOf(child, depth - 1)))];
}

/**
 * The menu, as com.canonical.dbusmenu. An id stands for one label and action and is never used for another,
 * so a late click on Pause cannot resume, and a panel's cached properties are never stale.
 */
export class MenuService extends Exported {
  readonly Version = 3;
  readonly TextDirection = "ltr";
  readonly Status = "normal";
  readonly IconThemePath = [];
  private revision = 0;
  private lastId = ROOT;
  private ids = new Map<string, number>();
  private entries = new Map<number, Entry>();

  constructor(private readonly onAction: OnAction) {
    super("com.canonical.dbusmenu");
  }

  show({ news, groups }: Menu): void {
    const known = this.ids;
    [this.ids, this.entries] = [new Map<string, number>(), new Map<number, Entry>()];
    const add = (meaning: string, parts: Omit<Entry, "id">): Entry => {
      if (this.ids.has(meaning)) return add(`${meaning} again`, parts);
      const entry = { id: known.get(meaning) ?? ++this.lastId, ...parts };
      this.ids.set(meaning, entry.id);
      this.entries.set(entry.id, entry);
      return entry;
    };
    const addItem = (item: MenuItem): Entry => {
      const children = (item.children ?? []).map(addItem);
      const properties = {
        // A single underscore would mark a shortcut key, and vanish.
        label: text(item.label.replaceAll("_", "__")),
        enabled: new Variant("b", isEnabled(item)),
        ...(children.length > 0 && SUBMENU),
      };
      return add(JSON.stringify(item), { properties, children, action: item.action });
    };
    const addSeparator = () => add("separator", { properties: { type: text("separator") }, children: [] });
    const children = [
      ...news.map(addItem),
      ...groups.flatMap((group) => [addSeparator(), ...group.map(addItem)]),
    ];
    this.entries.set(ROOT, { id: ROOT, properties: SUBMENU, children });
    this.revision++;
    this.LayoutUpdated();
  }

  GetLayout(id: number, depth: number): [number, Layout] {
    return [this.revision, layoutOf(this.entries.get(id) ?? { id, properties: {}, children: [] }, depth)];
  }

  GetGroupProperties(ids: number[]): [number, Properties][] {
    const wanted = [...this.entries.values()].filter(({ id }) => ids.length === 0 || ids.includes(id));
    return wanted.map(({ id, properties }) => [id, properties]);
  }

  GetProperty(id: number, name: string): Variant {
    return this.entries.get(id)?.properties[name] ?? text("");
  }

  Event(id: number, event: string): void {
    const action = this.entries.get(id)?.action;
    if (event === "clicked" && action) this.onAction(action);
  }

  EventGroup(events: [number, string][]): number[] {
    const unknown = events.map(([id]) => id).filter((id) => !this.entries.has(id));
    for (const [id, event] of events) this.Event(id, event);
    return unknown;
  }

  AboutToShow(): boolean {
    return false;
  }

  AboutToShowGroup(): [number[], number[]] {
    return [[], []];
  }

  LayoutUpdated(): [number, number] {
    return [this.revision, ROOT];
  }
}

MenuService.configureMembers({
  properties: readOnly({ Version: "u", TextDirection: "s", Status: "s", IconThemePath: "as" }),
  methods: {
    GetLayout: { inSignature: "iias", outSignature: "u(ia{sv}av)" },
    GetGroupProperties: { inSignature: "aias", outSignature: "a(ia{sv})" },
    GetProperty: { inSignature: "is", outSignature: "v" },
    Event: { inSignature: "isvu" },
    EventGroup: { inSignature: "a(isvu)", outSignature: "ai" },
    AboutToShow: { inSignature: "i", outSignature: "b" },
    AboutToShowGroup: { inSignature: "ai", outSignature: "aiai" },
  },
  signals: { LayoutUpdated: { signature: "ui" } },
});
