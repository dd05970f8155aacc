// A person takes over what an agent drives, such as a browser, until they hand it back.
import { hasCode, randomId } from "@tool-host/protocol";
import { defineEffect } from "./policy/effect.ts";
import type { CallContext, PermitOptions } from "./tool.ts";

/** Signing in takes longer than a question waits, so that is asked again. */
const HANDOVER_MS = 15 * 60_000;

export const HAND_BACK = { en: "Done, hand it back", zh: "已完成，交还" };

/** It is always a question, whose yes ends the handover. `id` makes each a new one. */
export const handoverEffect = defineEffect<{ id: string }>({
  kind: "handover",
  classify: () => ({ changes: true, usually: "needs-approval" }),
  refine: () => ({
    decision: "needs-approval",
    reason: {
      code: "handover",
      en: "only a person can say that they are done",
      zh: "只有人才能确认已经完成",
    },
  }),
  describe: () => ({ code: "handover", en: "end the handover", zh: "结束接手" }),
});

/** `handedBack` aborts when the person says so elsewhere than at the question, as in a live view. */
export async function untilHandedBack(
  call: CallContext,
  summary: string,
  { handedBack, signal = call.signal, ...options }: PermitOptions & { handedBack: AbortSignal },
): Promise<void> {
  const [effects, wanted] = [[handoverEffect.of({ id: randomId(4) })], AbortSignal.any([signal, handedBack])];
  for (const until = performance.now() + HANDOVER_MS; ;)
    try {
      return await call.permit(effects, summary, { ...options, signal: wanted });
    } catch (error) {
      if (handedBack.aborted && !signal.aborted) return;
      if (!hasCode(error, "ApprovalExpired") || performance.now() > until) throw error;
    }
}
