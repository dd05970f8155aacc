import { onAbort, throwIfAborted } from "@tool-host/protocol";

/** Runs `work` with a signal that also aborts after `ms`. Resolves to whether the time ran out. */
export async function timeLimited(
  ms: number,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<unknown>,
): Promise<boolean> {
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(), ms);
  const forget = onAbort(signal, () => stop.abort());
  try {
    await work(stop.signal);
    return false;
  } catch (error) {
    throwIfAborted(signal);
    if (stop.signal.aborted) return true;
    throw error;
  } finally {
    clearTimeout(timer);
    forget();
  }
}

/** A signal that aborts with `signal`, or after `ms` that were not spent waiting for a person. Call `end` when done. */
export function patientTimeout(ms: number, isAsking: () => boolean, signal: AbortSignal) {
  const [stop, tick] = [new AbortController(), Math.min(250, ms)];
  let left = ms;
  const timer = setInterval(() => isAsking() || (left -= tick) > 0 || stop.abort(), tick);
  const forget = onAbort(signal, () => stop.abort(signal.reason));
  return { signal: stop.signal, end: () => (clearInterval(timer), forget()) };
}
