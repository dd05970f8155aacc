import { Quota } from "./quota.ts";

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
