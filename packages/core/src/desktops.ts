// Which desktop an owner lets each agent use. A capability supplies it.

/** `screen`: the owner's own. `private`: a virtual one in the sandbox. */
export type DesktopKind = "off" | "screen" | "private";

/** `holder` is a pairing's id. */
export interface Desktops {
  kindOf(holder: string): DesktopKind;
  /** Rejects if this machine cannot have a private one. */
  set(holder: string, kind: DesktopKind): Promise<void>;
  /** In a running host: whether an agent has its private desktop open. */
  isRunning(holder: string): boolean;
  /** The secret address of a page that shows that desktop live. */
  watch(holder: string): Promise<string>;
}
