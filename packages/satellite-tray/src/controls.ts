import type { CardText, Language } from "@tool-host/core";
import type { View } from "./view.ts";
import type { PairingView } from "./view/sharing.ts";

/** How things stand, as the tray shows them. Names and summaries come from the other side, and are only ever text. */
export interface TrayStatus extends Pick<View, "state" | "paused" | "visitors"> {
  language: Language;
  problems?: View["problems"];
  pairings: Pick<PairingView, "id" | "name" | "workspaces">[];
  /** Each with its card, in which secrets are masked. */
  approvals: ({ id: string } & Pick<CardText, "headline" | "lines">)[];
}

/** What the tray can see of the satellite, and do with it. */
export interface Controls {
  trayStatus(): TrayStatus;
  /** Returns a function that stops listening. */
  onChange(listener: () => void): () => void;
  /** Opens the owner's window: at the form for pasting an invite, or at the question whether to revoke a pairing. */
  openWindow(at?: "invite" | { revoke: string }): Promise<void>;
  pause(): Promise<void>;
  resume(): Promise<void>;
  disconnect(): Promise<void>;
  quit(): Promise<void>;
}
