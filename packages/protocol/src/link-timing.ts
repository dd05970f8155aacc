import { isCrowded } from "./hub-limits.ts";

const SILENT_BEATS = 3;

interface Heartbeat {
  seconds: number;
  ping: () => void;
  /** A count that grows whenever anything arrives. */
  bytesRead: () => number;
  onDead: () => void;
}

/** Pings, and declares the link dead after three beats without a byte. Returns a function that stops it. */
export function keepAlive({ seconds, ping, bytesRead, onDead }: Heartbeat): () => void {
  let [seen, silent] = [bytesRead(), 0];
  // Beats are counted and not timed, so a process that was suspended does not blame its peer.
  const timer = setInterval(() => {
    silent = bytesRead() === seen ? silent + 1 : 0;
    seen = bytesRead();
    if (silent < SILENT_BEATS) ping();
    else onDead();
  }, seconds * 1000).unref();
  return () => clearInterval(timer);
}

const SETUP_BEATS = 8;
export const LONGEST_SETUP_MS = 20_000;

/** How long a step of setting a link up may take. No heartbeat runs yet, and a lost packet must not hold up the next try. */
export const setupMs = (heartbeatSeconds: number) =>
  Math.min(LONGEST_SETUP_MS, SETUP_BEATS * heartbeatSeconds * 1000);

const FIRST_DELAY_MS = 200;
const LONGEST_DELAY_MS = 30_000;
/** Every host that is running has redialled this long after a hub starts. */
export const HOSTS_RETURN_MS = LONGEST_DELAY_MS + 2_000;
/** A link that dies sooner than this, and before its first heartbeat, never really worked, so the delays go on growing. */
const STEADY_MS = 10_000;
/** About what a hub needs to log in ten thousand hosts. Sooner than this, they push each other out before any is in. */
const CROWD_SPREAD_MS = 15_000;

/** The delays between redials: doubling, with jitter so that a restarted hub is not hit by everyone at once. */
export class Backoff {
  private failures = 0;

  constructor(private readonly random: () => number = Math.random) {}

  /** How long to wait after a link that lasted `upMs`, or that never came up. */
  next(upMs = 0, heartbeatSeconds = Infinity): number {
    if (upMs >= Math.min(STEADY_MS, heartbeatSeconds * 1000)) this.failures = 0;
    const ceiling = Math.min(LONGEST_DELAY_MS, FIRST_DELAY_MS * 2 ** this.failures++);
    return (ceiling * (1 + this.random())) / 2;
  }

  /** How long a host waits after a dial that failed with `error`. */
  after(error: unknown): number {
    return Math.max(this.next(), isCrowded(error) ? CROWD_SPREAD_MS * this.random() : 0);
  }
}

/** How long the work of a lease whose link is down is kept, if nobody else wants the workspace. */
export const LEASE_KEEP_MS = 3 * 60 * 60 * 1000;
