import type { OnAction } from "../backend.ts";
import { iconPixels } from "../icon.ts";
import type { Menu } from "../menu.ts";
import { Exported, readOnly } from "./session.ts";

type Pixmap = [width: number, height: number, argb: Buffer];

const SIZES = [16, 22, 32, 48];
const DOUBLE_CLICK_MS = 500;
const drawn: Partial<Record<Menu["state"], Pixmap[]>> = {};

/** The icon, as org.kde.StatusNotifierItem. */
export class ItemService extends Exported {
  readonly Category = "ApplicationStatus";
  readonly Id = "tool-host";
  readonly Title = "tool-host";
  readonly Status = "Active";
  readonly IconName = "";
  readonly ItemIsMenu = true;
  readonly Menu = "/MenuBar";
  IconPixmap: Pixmap[] = [];
  ToolTip: [iconName: string, icon: Pixmap[], title: string, text: string] = ["", [], this.Title, ""];
  private activatedAt = -Infinity;

  constructor(private readonly onAction: OnAction) {
    super("org.kde.StatusNotifierItem");
  }

  show({ state, tooltip }: Menu): void {
    const icon = (drawn[state] ??= SIZES.map((size) => [size, size, iconPixels(state, size, "argb")]));
    if (icon !== this.IconPixmap) {
      this.IconPixmap = icon;
      this.NewIcon();
    }
    if (tooltip !== this.ToolTip[3]) {
      this.ToolTip[3] = tooltip;
      this.NewToolTip();
    }
  }

  /** Some panels call this for each click of a double click, and each would open a tab. */
  Activate(): void {
    const now = performance.now();
    if (now - this.activatedAt > DOUBLE_CLICK_MS) this.onAction({ do: "open" });
    this.activatedAt = now;
  }

  NewIcon(): void {
    // Calling it sends the signal.
  }

  NewToolTip(): void {
    // Calling it sends the signal.
  }
}

ItemService.configureMembers({
  properties: readOnly({
    Category: "s",
    Id: "s",
    Title: "s",
    Status: "s",
    IconName: "s",
    IconPixmap: "a(iiay)",
    ToolTip: "(sa(iiay)ss)",
    ItemIsMenu: "b",
    Menu: "o",
  }),
  methods: { Activate: { inSignature: "ii" } },
  signals: { NewIcon: {}, NewToolTip: {} },
});
