import { ToolHostError } from "@tool-host/protocol";
import pLimit from "p-limit";
import type { AuditLog } from "./audit-log.ts";
import type { AuditEvent } from "./entry.ts";
import { rateLimited } from "./events.ts";

/** As parts of `auditMaxBytes`. The log keeps about three quarters of that, so an entry lasts about four days. */
const [AT_ONCE, EACH_DAY] = [1 / 4, 1 / 8];
const DAY_MS = 24 * 60 * 60 * 1000;
/** At this pace, reports take less than the smallest log allows a pairing. */
const REPORT_EVERY_MS = 10 * 60 * 1000;
/** A refusal costs its agent nothing, so a flood of them must not queue up in memory. */
const MAX_PENDING_REFUSALS = 256;

/** The limiter's own refusal, which it has counted. */
class LogFullError extends ToolHostError {}

/**
 * How fast one pairing may fill the log, so that it cannot push out the record of what it did. Past that its calls are
 * refused and only counted: nothing runs unrecorded, and the owner's entries and other pairings' need no limit.
 */
export class AuditRateLimiter {
  private spent = 0;
  private spentAt: number;
  private refused = 0;
  private omitted = 0;
  private pendingRefusals = 0;
  /** Describing a refusal may look at the disk, and takes no place among the calls that may work at once. */
  private readonly oneAtATime = pLimit(1);
  private reportedAt = -Infinity;

  constructor(
    private readonly log: AuditLog,
    private readonly agent: string,
    private readonly now = () => Date.now(),
  ) {
    this.spentAt = now();
  }

  requireRoom(): void {
    if (!this.isSpent()) return;
    this.refused++;
    void this.report();
    throw new LogFullError(
      "LimitExceeded",
      "This agent has filled its part of the host's audit log, so this did not run. Room comes back with time: call less often, or ask the owner to raise auditMaxBytes.",
    );
  }

  append(event: AuditEvent): Promise<void> {
    return this.log.append(event, this.charge);
  }

  tryAppend(event: AuditEvent): Promise<string | undefined> {
    return this.log.tryAppend(event, this.charge);
  }

  /** For what a running command can cause again and again with no call that could be refused. */
  appendOrCount(event: AuditEvent): void {
    if (this.isSpent()) this.omitted++;
    else void this.tryAppend(event);
  }

  /** For a request that `error` turned away before it had a place in any queue. It never rejects. */
  async recordRefusal(error: unknown, describe: () => AuditEvent | Promise<AuditEvent>): Promise<void> {
    if (error instanceof LogFullError) return;
    if (this.pendingRefusals >= MAX_PENDING_REFUSALS || this.isSpent()) {
      this.refused++;
      return;
    }
    this.pendingRefusals++;
    try {
      await this.tryAppend(await this.oneAtATime(describe));
    } catch {
      this.refused++;
    } finally {
      this.pendingRefusals--;
    }
  }

  /** Records how much was only counted since the last report. */
  async report(atOnce = false): Promise<void> {
    const { refused, omitted, agent } = this;
    if (refused + omitted === 0 || (!atOnce && this.now() - this.reportedAt < REPORT_EVERY_MS)) return;
    [this.refused, this.omitted, this.reportedAt] = [0, 0, this.now()];
    await this.tryAppend({ ...rateLimited.of({ refused, omitted }), agent });
  }

  private readonly charge = (bytes: number) => void (this.spent += bytes);

  private isSpent(): boolean {
    const [now, most] = [this.now(), this.log.lastMaxBytes];
    const days = Math.max(0, now - this.spentAt) / DAY_MS;
    [this.spent, this.spentAt] = [Math.max(0, this.spent - days * EACH_DAY * most), now];
    // The setting is read only when it matters, so that raising it helps at once.
    return this.spent >= AT_ONCE * most && this.spent >= AT_ONCE * (this.log.maxBytes() ?? most);
  }
}
