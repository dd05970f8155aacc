import type { EnrolledAgents, Log } from "@tool-host/platform";
import { messageOf } from "@tool-host/protocol";
import pLimit from "p-limit";
import type { Pairings } from "./pairings.ts";
import { LOOPBACK, type Port } from "./port.ts";

/** Timers stand still while the machine sleeps, and invites expire all the same. */
const LOOK_MS = 60_000;

/** Keeps a hub that has no `--listen` on loopback, except while another machine has a reason to dial it. */
export class Exposure {
  private port: Port | undefined;
  /** Undefined while the port listens nowhere. */
  private isWide: boolean | undefined;
  private readonly serially = pLimit(1);
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly pairings: Pairings,
    private readonly agents: EnrolledAgents,
    private readonly log: Log,
    private readonly now: () => number,
  ) {}

  /** Opens `port`, and chooses its addresses from then on. */
  govern(port: Port): Promise<void> {
    this.port = port;
    return this.adjust();
  }

  /** Resolves once the port is open as far as is needed now. If that fails, loopback is kept. */
  adjust(): Promise<void> {
    return this.serially(() => this.move());
  }

  /** As `adjust`, for a change that nobody waits for. */
  review(): void {
    this.adjust().catch((error: unknown) =>
      this.log.warn({ cause: messageOf(error) }, "the hub kept its addresses"),
    );
  }

  async close(): Promise<void> {
    this.port = undefined;
    await this.serially(() => clearTimeout(this.timer));
  }

  private async move(): Promise<void> {
    const { port } = this;
    if (!port) return;
    const lookIn = (ms: number) => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.review(), ms).unref();
    };
    lookIn(LOOK_MS);
    const leftMs = Math.max(this.agents.awaitedUntil(), this.pairings.awaitedUntil()) - this.now();
    const isNeeded = leftMs > 0;
    if (isNeeded && leftMs < LOOK_MS) lookIn(leftMs);
    if (isNeeded === this.isWide) return;
    // Closing a listener resets the connections that it has not accepted yet, so they get their turn first.
    await new Promise((resolve) => setTimeout(resolve));
    this.isWide = undefined;
    try {
      await port.listenOn(isNeeded ? undefined : LOOPBACK);
      this.isWide = isNeeded;
    } catch (error) {
      await port.listenOn(LOOPBACK);
      this.isWide = false;
      throw error;
    }
  }
}
