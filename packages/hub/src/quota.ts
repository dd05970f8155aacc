import { HUB_LIMITS, type HubLimit, pastLimit } from "@tool-host/protocol";

/** How much of one limit each holder uses. */
export class Quota {
  private readonly used = new Map<string, number>();

  constructor(private readonly limit: HubLimit) {}

  /** Throws unless `holder` has room for `amount` more. */
  check(holder: string, amount = 1): void {
    if ((this.used.get(holder) ?? 0) + amount > HUB_LIMITS[this.limit]) throw pastLimit(this.limit);
  }

  /** Counts `amount`, room or not. Returns the function that gives it back, to be called once. */
  add(holder: string, amount = 1): () => void {
    this.change(holder, amount);
    return () => this.change(holder, -amount);
  }

  take(holder: string, amount = 1): () => void {
    this.check(holder, amount);
    return this.add(holder, amount);
  }

  /** An amount that starts at zero. It throws if it has no room to grow, and can always shrink. */
  open(holder: string): { resize: (amount: number) => void } {
    let held = 0;
    return {
      resize: (amount) => {
        if (amount > held) this.check(holder, amount - held);
        this.change(holder, amount - held);
        held = amount;
      },
    };
  }

  private change(holder: string, amount: number): void {
    const total = (this.used.get(holder) ?? 0) + amount;
    if (total === 0) this.used.delete(holder);
    else this.used.set(holder, total);
  }
}

const WINDOW_MS = 60_000;
/** Each is remembered for a minute, so a crowd of addresses is bounded too. */
const MAX_REMEMBERED = 30_000;

/** Counts each client's wrong links over the last minute. */
export class InviteRateLimiter {
  private readonly quota = new Quota("guesses");
  private readonly recent: { until: number; forget: () => void }[] = [];

  constructor(private readonly now: () => number) {}

  /** Throws if `client` has no guess left. It is asked before a link is looked at, so a right one fails too. */
  check(client: string): void {
    while (this.recent[0] && (this.recent[0].until <= this.now() || this.recent.length > MAX_REMEMBERED))
      this.recent.shift()?.forget();
    this.quota.check(client);
  }

  missed(client: string): void {
    this.recent.push({ until: this.now() + WINDOW_MS, forget: this.quota.add(client) });
  }
}
