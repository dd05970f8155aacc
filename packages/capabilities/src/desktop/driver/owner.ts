// The person at the screen comes first.
import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { ToolHostError } from "@tool-host/protocol";
import type { Engine } from "./engine.ts";
import type { Point } from "./geometry.ts";

const POLL_MS = 25;
/** After a batch, until the pointer is no longer watched and the sign goes. */
export const IN_USE_MS = 30_000;
/** A batch begins once the pointer has rested this long, and waits for that no longer than `PATIENCE_MS`. */
const REST_MS = 400;
const PATIENCE_MS = 3000;
const SLACK_PIXELS = 2;

export const takenOver = () =>
  new ToolHostError(
    "Cancelled",
    "A person has taken over the pointer or the keyboard. Wait, and look at the screen again before you go on.",
  );

/** The engine cannot tell a person's input from its own, but a pointer that is not where it was left has been moved. */
export class PointerWatch {
  /** Called when a person moves it. */
  onMove: (() => void) | undefined;
  private expected: Point | undefined;
  private movedAt = -Infinity;
  /** Goes up when the agent begins and ends a move of its own, so it is odd meanwhile. */
  private turn = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly engine: Engine) {}

  async begin(signal: AbortSignal): Promise<void> {
    this.timer ??= setInterval(() => void this.look().catch(() => undefined), POLL_MS);
    await this.look();
    for (
      const until = performance.now() + PATIENCE_MS;
      performance.now() - this.movedAt < REST_MS;
      await sleep(POLL_MS, undefined, { signal })
    )
      if (performance.now() > until) throw takenOver();
  }

  end(): void {
    clearInterval(this.timer);
    this.timer = this.expected = undefined;
  }

  async look(): Promise<void> {
    const { turn } = this;
    const now = await this.engine.pointer();
    if (turn !== this.turn || turn % 2 === 1) return;
    const { x, y } = this.expected ?? now;
    this.expected ??= now;
    if (Math.hypot(now.x - x, now.y - y) <= SLACK_PIXELS * this.engine.density) return;
    [this.expected, this.movedAt] = [now, performance.now()];
    this.onMove?.();
  }

  /** Runs `move`, which leaves the pointer at `to`. */
  async own(to: Point, move: () => Promise<void>): Promise<void> {
    this.turn++;
    this.expected = undefined;
    try {
      await move();
      this.expected = to;
    } finally {
      this.turn++;
    }
  }
}

export const locked = () =>
  new ToolHostError("DesktopFailed", "The screen is locked. Its owner has to unlock it.");

/** What Linux's session manager knows. `env` is as it was before the engine's PATH was emptied. */
export async function isSessionLocked(env: Record<string, string>): Promise<boolean> {
  if (!env.XDG_SESSION_TYPE) return false;
  const args = ["show-session", env.XDG_SESSION_ID ?? "auto", "--property=LockedHint"];
  const { stdout } = await promisify(execFile)("loginctl", args, { env, timeout: 2000 }).catch(() => ({
    stdout: "",
  }));
  return stdout.includes("=yes");
}
