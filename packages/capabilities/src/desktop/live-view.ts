// A person watches a private desktop, and takes over: VNC's bytes between its server and a viewer, with no port between.
import { defineTool } from "@tool-host/core";
import { deferred, MAX_PACKET_BYTES, onAbort, type Pipe, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import type { DriverProcess } from "./driver-process.ts";
import { batchCard, desktopEffect } from "./effects.ts";

/** `open` begins a new connection to the server, and is sent back ahead of that one's bytes. `wish` is a waiting handover's reason, or empty. */
export const Lane = { bytes: 0, open: 1, close: 2, done: 3, ready: 4, take: 5, wish: 6 };
export const NOTHING = Buffer.alloc(0);

/** By holder, in this process. */
export const liveViews = new Map<string, LiveView>();

export function liveViewOf(holder: string): LiveView {
  const view = liveViews.get(holder);
  if (view) return view;
  throw new ToolHostError(
    "InvalidInput",
    "No private desktop is open there. It starts when the agent first uses Desktop, and ends when that disconnects.",
  ).explained({
    en: "The assistant is not using its desktop now.",
    zh: "助手现在没有在使用它的桌面。",
  });
}

export class LiveView {
  private handover: { reason: string; onDone: () => void } | undefined;
  private person = new AbortController();
  private connection = 0;
  private watcher: { isOwner: boolean; leave: () => void; tell: () => void } | undefined;

  private constructor(private readonly driver: DriverProcess) {}

  static offer(holder: string, driver: DriverProcess): void {
    const view = new LiveView(driver);
    liveViews.set(holder, view);
    void driver.gone.then(() => liveViews.get(holder) === view && liveViews.delete(holder));
  }

  /** Aborted from Take over until Done, or until the page is closed. */
  get taken(): AbortSignal {
    return this.person.signal;
  }

  /** Shows a handover to whoever watches, or takes it away. */
  wish(handover: LiveView["handover"]): void {
    this.handover = handover;
    this.watcher?.tell();
  }

  release(): void {
    if (this.taken.aborted) this.person = new AbortController();
  }

  /** One person at a time, so that nobody watches the owner type. The owner comes first. */
  async serve(pipe: Pipe, isOwner: boolean, signal?: AbortSignal): Promise<void> {
    const [driver, left] = [this.driver, deferred<undefined>()];
    const leave = () => left.resolve(undefined);
    const tell = () => void pipe.send(Lane.wish, Buffer.from(this.handover?.reason ?? "")).catch(leave);
    const watcher = { isOwner, leave, tell };
    const forget = onAbort(signal, watcher.leave);
    void driver.gone.then(watcher.leave);
    let own = 0;
    const requireFree = () => {
      if (this.watcher?.isOwner && !isOwner)
        throw new ToolHostError(
          "WorkspaceBusy",
          "The machine's owner is watching that desktop. Try again when they have closed the page.",
        );
    };
    const disconnect = () => {
      driver.send({ viewer: own });
      if (this.watcher !== watcher) return;
      this.watcher = driver.onViewerBytes = undefined;
      this.release();
    };
    try {
      requireFree();
      await pipe.send(Lane.ready, NOTHING);
      for (let packet; (packet = await Promise.race([pipe.receive(), left.promise]));) {
        if (packet.lane !== Lane.open && this.watcher !== watcher) continue;
        if (packet.lane === Lane.take) this.person.abort();
        else if (packet.lane === Lane.done) {
          this.release();
          this.handover?.onDone();
        } else if (packet.lane === Lane.bytes)
          driver.send({ viewer: own, bytes: packet.bytes.toString("base64") });
        else if (packet.lane === Lane.close) disconnect();
        else if (packet.lane === Lane.open) {
          disconnect();
          requireFree();
          this.watcher?.leave();
          this.release();
          [this.watcher, own] = [watcher, ++this.connection];
          await pipe.send(Lane.open, NOTHING);
          tell();
          driver.onViewerBytes = async (viewer, bytes) => {
            if (viewer === own && bytes.length <= MAX_PACKET_BYTES)
              await Promise.race([pipe.send(Lane.bytes, bytes).catch(watcher.leave), left.promise]);
          };
          driver.send({ viewer: own, bytes: "" });
        }
      }
    } finally {
      watcher.leave();
      forget();
      disconnect();
    }
  }
}

export const liveViewStream = defineTool({
  name: "DesktopView",
  actsAs: "Desktop",
  title: { en: "Watch the private desktop", zh: "观看专用桌面" },
  description: "Joins a viewer to the private desktop that this agent has open.",
  group: "desktop",
  readOnly: false,
  input: z.object({}),
  plan: (_, lease, { pipe }) => ({
    summary: "Let the agent's person watch and use the private desktop",
    card: batchCard.of({ desktop: "private", steps: [{ action: "handover" }] }),
    // It is open only if it was allowed.
    effects: [desktopEffect.of({ desktop: "private", granted: true, actions: "view" })],
    async run({ signal }) {
      if (!pipe) throw new ToolHostError("InvalidInput", "This needs a pipe. Use tool-host desktop view.");
      await liveViewOf(lease.holder?.holder ?? "").serve(pipe, false, signal);
      return { text: "The view has ended.", data: {} };
    },
  }),
});
