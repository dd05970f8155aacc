// Between the host and the process that drives a desktop, as lines of JSON. A private desktop's programs can meddle
// with that process, so the host checks all that it says.
import { WireFailure } from "@tool-host/protocol";
import * as z from "zod";
import type { Action } from "./input.ts";

export const Acted = z.object({
  /** For the agent. */
  said: z.string().max(8000).optional(),
  /** For the owner's history: the control and the window that got the input. */
  control: z.string().max(200).optional(),
  window: z.string().max(200).optional(),
  actionMs: z.number(),
  settlingMs: z.number(),
});
export type Acted = z.infer<typeof Acted>;

export const Seen = z.object({
  /** A JPEG, in base64. */
  picture: z.base64().max(5 * 2 ** 20),
  width: z.int(),
  height: z.int(),
  text: z.string().max(24_000),
  captureMs: z.number(),
  treeMs: z.number(),
  settlingMs: z.number(),
});
export type Seen = z.infer<typeof Seen>;

export type Request =
  /** With `sign`, it is the owner's screen, and that says so. */
  | { type: "begin"; sign?: { text: string; stop: string } }
  | { type: "act"; action: Action; isLast: boolean }
  /** Ends a batch. */
  | { type: "see" }
  /** Lets go of every key and button, and tries what `doctor` reports. */
  | { type: "check" };

export type ToDriver =
  | { id: number; request: Request }
  /** Ends the action at hand. */
  | { interrupt: true }
  /** Bytes for the VNC server. Without them, that connection is closed. */
  | { viewer: number; bytes?: string };

export const FromDriver = z.union([
  z.object({ id: z.int(), error: WireFailure }),
  z.object({ id: z.int(), result: z.unknown() }),
  z.object({ viewer: z.int(), bytes: z.string() }),
  /** The owner has clicked the sign. */
  z.object({ stopped: z.literal(true) }),
]);
export type FromDriver = z.infer<typeof FromDriver>;
