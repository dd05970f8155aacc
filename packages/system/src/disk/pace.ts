import { setImmediate as nextTurn } from "node:timers/promises";
import { throwIfAborted } from "@tool-host/protocol";

const SLICE_MS = 10;

/** For a long run of synchronous steps: awaiting the result between them lets other calls and a cancel in. */
export function pacer(signal: AbortSignal, sliceMs = SLICE_MS): () => Promise<void> {
  let since = performance.now();
  return async () => {
    if (performance.now() - since > sliceMs) {
      await nextTurn();
      since = performance.now();
    }
    throwIfAborted(signal);
  };
}
