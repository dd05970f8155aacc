import * as z from "zod";
import { text } from "./common.ts";

const Kind = z.enum(["off", "screen", "private"]);

export interface DesktopView {
  kind: z.infer<typeof Kind>;
  /** A private one is open, and can be watched. */
  isRunning: boolean;
}

export const DESKTOP_REQUESTS = {
  setDesktop: z.object({ pairing: text, kind: Kind }),
  watchDesktop: z.object({ pairing: text }),
};

export interface DesktopReplies {
  watchDesktop: { url: string };
}
