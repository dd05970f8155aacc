import type { Menu, MenuAction } from "./menu.ts";

/** Plain text. It replaces the last notice on its topic, and a click on it can only open the owner's window. */
export interface DesktopNotice {
  topic: "visit" | "approval" | "problem" | "failure";
  /** Whose icon it bears. */
  state: Menu["state"];
  title: string;
  body: string;
}

/** One system's tray and notifications. Nothing here fails: a desktop that lacks a part only does not show it. */
export interface TrayBackend {
  /** Whether the icon shows now. On Linux it comes and goes with the panel. */
  readonly hasIcon: boolean;
  show(menu: Menu): void;
  notify(notice: DesktopNotice): void;
  withdraw(topic: DesktopNotice["topic"]): void;
  close(): Promise<void>;
}

export type OnAction = (action: MenuAction) => void;

/** How long a desktop has to answer before the satellite goes on without it. The icon may still come later. */
export const DESKTOP_TIMEOUT_MS = 10_000;
