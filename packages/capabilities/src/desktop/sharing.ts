import { join } from "node:path";
import type { DesktopKind } from "@tool-host/core";
import { defineSetting, StateFile } from "@tool-host/platform";
import * as z from "zod";

export const desktopSize = defineSetting({
  name: "desktop.size",
  about: "The width and height of a private desktop, in pixels",
  schema: z.string().regex(/^([4-9]\d\d|[1-3]\d{3})x([4-9]\d\d|[1-3]\d{3})$/),
  expected: "such as 1280x800, with each from 400 to 3999",
  initial: "1280x800",
  fromText: (text) =>
    text
      .trim()
      .toLowerCase()
      .replace(/\s*[x×*]\s*/, "x"),
});

const Stored = z.strictObject({ pairings: z.record(z.string(), z.enum(["screen", "private"])) });

/** Which desktop the owner has turned on for each pairing. */
export class Sharing {
  readonly file: StateFile<z.infer<typeof Stored>>;

  constructor(sideFolder: string) {
    this.file = new StateFile(join(sideFolder, "desktops.json"), { version: 1, schema: Stored }, () => ({
      pairings: {},
    }));
  }

  kindOf(holder: string): DesktopKind {
    return this.file.read().pairings[holder] ?? "off";
  }

  set(holder: string, kind: DesktopKind): Promise<void> {
    return this.file.update((stored) => {
      const others = Object.entries(stored.pairings).filter(([each]) => each !== holder);
      stored.pairings = Object.fromEntries(kind === "off" ? others : [...others, [holder, kind]]);
    });
  }
}
