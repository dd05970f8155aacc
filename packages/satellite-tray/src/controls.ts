export type Language = "en" | "zh";

/** How things stand, as the tray shows them. Names and summaries come from the other side, and are only ever text. */
export interface TrayStatus {
  state: "offline" | "paused" | "connected" | "standby";
  /** Also true while a paused machine is offline. */
  paused: boolean;
  language: Language;
  /** Who is connected, and the commands that each is running. */
  visitors: { agent: string; workspace: string; running: string[] }[];
  pairings: { id: string; name: string; workspaces: { id: string; path: string }[] }[];
  approvals: { id: string; from: string; summary: string }[];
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
