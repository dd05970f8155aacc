// The call through which the agent's person uses a browser that has no window, during a handover.
import { defineTool } from "@tool-host/core";
import { type Pipe, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import { batchCard, browseEffect } from "./effects.ts";

/** On the call's pipe. A picture is a JPEG, and the rest is JSON. */
export const Lane = { message: 0, picture: 1 };

const point = { x: z.number(), y: z.number() };
export const ViewerMessage = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["move", "down", "up"]), ...point, clicks: z.int().min(0).max(3) }),
  z.object({ type: z.literal("wheel"), ...point }),
  z.object({ type: z.literal("key"), key: z.string().max(64) }),
  z.object({ type: z.literal("text"), text: z.string().max(10_000) }),
  z.object({ type: z.literal("dialog"), answer: z.string().max(10_000).nullable() }),
  z.object({ type: z.enum(["seen", "back", "reload", "done"]) }),
]);
export type ViewerMessage = z.infer<typeof ViewerMessage>;

/** By holder, in this process. */
export const waitingHandovers = new Map<
  string,
  { serve(pipe: Pipe, signal: AbortSignal): Promise<boolean> }
>();

export const liveViewStream = defineTool({
  name: "BrowserView",
  actsAs: "Browser",
  title: { en: "Use the browser from afar", zh: "远程操作浏览器" },
  description: "Sends pictures of a browser that waits for a person, and takes that person's input.",
  group: "browser",
  readOnly: false,
  input: z.object({}),
  plan: (_, lease, { pipe }) => ({
    summary: "Let the agent's person use the browser that was handed over",
    card: batchCard.of({ steps: [{ action: "handover" }] }),
    effects: [browseEffect.of({})],
    async run({ signal }) {
      const waiting = waitingHandovers.get(lease.holder?.holder ?? "");
      if (!waiting || !pipe)
        throw new ToolHostError(
          "InvalidInput",
          "No browser waits for you there. The agent must ask with handover first, and one that has a window is the owner's to use.",
        );
      const handedBack = await waiting.serve(pipe, signal);
      return {
        text: handedBack ? "The agent has the browser again." : "The handover is over.",
        data: { handedBack },
      };
    },
  }),
});
