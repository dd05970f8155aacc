import { formatBytes } from "@tool-host/core";
import type { Progress } from "@tool-host/protocol";

/** The rate is taken over this long, so that it follows a link that slows down. */
const RATE_SPAN_MS = 5_000;
/** A log gets a line this often. */
const LOG_EVERY_MS = 5_000;
const BAR_CELLS = 24;

function formatDuration(seconds: number): string {
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map((part) =>
    String(Math.floor(part)).padStart(2, "0"),
  );
  return [...(seconds >= 3600 ? [hours] : []), minutes, rest].join(":");
}

/** A transfer's progress on stderr: one line that is redrawn on a terminal, and a line now and then elsewhere. */
export class ProgressBar {
  private readonly samples: { at: number; done: number }[] = [];
  private loggedAt = performance.now();
  private drawn = false;

  update({ done = 0, total = 0 }: Progress): void {
    if (total <= 0) return;
    const now = performance.now();
    if (this.samples.push({ at: now, done }) === 1) this.loggedAt = now;
    while ((this.samples[1]?.at ?? now) < now - RATE_SPAN_MS) this.samples.shift();
    const [oldest = { at: now, done }] = this.samples;
    const rate = (done - oldest.done) / ((now - oldest.at) / 1000);
    const pace =
      rate > 0 ? `  ${formatBytes(rate)}/s  ${formatDuration(Math.ceil((total - done) / rate))} left` : "";
    const share = Math.min(1, Math.max(0, done / total));
    const figures = `${String(Math.floor(100 * share)).padStart(3)}%  ${formatBytes(done)} of ${formatBytes(total)}${pace}`;

    if (process.stderr.isTTY && process.env.TERM !== "dumb") {
      const columns = process.stderr.columns || 80;
      const bar =
        columns >= 80 ? `[${"#".repeat(Math.floor(share * BAR_CELLS)).padEnd(BAR_CELLS, "-")}] ` : "";
      process.stderr.write(`\r${(bar + figures).slice(0, columns - 1)}\x1b[K`);
      this.drawn = true;
    } else if (now - this.loggedAt >= LOG_EVERY_MS) {
      this.loggedAt = now;
      process.stderr.write(`${figures}\n`);
    }
  }

  /** Makes room for other text. The next update draws the bar again, with a rate that leaves the wait out. */
  clear(): void {
    if (this.drawn) process.stderr.write("\r\x1b[K");
    this.drawn = false;
    this.samples.length = 0;
  }
}
