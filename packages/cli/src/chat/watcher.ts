import type { ApprovalHandler, TurnListener } from "@tool-host/agent";
import type { Display } from "./display.ts";

/** The person's side of one turn. Questions are put one at a time, and Ctrl-C at one ends the turn. */
export function watcherFor(display: Display, stop: AbortController, ask: ApprovalHandler): TurnListener {
  let queue = Promise.resolve(false);
  const onApproval: ApprovalHandler = (request, context) =>
    (queue = queue.then(async () => {
      if (context.signal.aborted || stop.signal.aborted) return false;
      try {
        return await display.during(async () => ask(request, context));
      } catch {
        // eslint-disable-next-line @typescript-eslint/no-unnecessary-condition -- It may have aborted since.
        if (!context.signal.aborted) stop.abort();
        return false;
      }
    }));
  const { onText, onNotice, onCall, onResult, onProgress } = display;
  return { signal: stop.signal, onText, onNotice, onCall, onResult, onProgress, onApproval };
}
