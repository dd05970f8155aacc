import type { Answer, ApprovalQueue, Question, Waiting } from "@tool-host/core";
import { setRule } from "../owner/rules.ts";
import type { HostState } from "../state/host-state.ts";
import type { Pairing } from "../state/pairing.ts";

/** Whom a question is from. A lasting answer holds for them alone. */
export interface Asker {
  pairing: Pick<Pairing, "pairingId" | "agent" | "machineId">;
  workspaceId: string;
  /** Takes what is allowed for this visit. Without it, no such choice is offered. */
  granted?: Set<string>;
  /** Given if the question is to be withdrawn while they cannot be reached. */
  isAway?: () => boolean;
}

/** Puts a question on the owner's queue, with its choices. Rejects unless the answer is yes. */
export function askOwner(
  { state, queue }: { state: HostState; queue: ApprovalQueue },
  { pairing, workspaceId, granted, isAway }: Asker,
  question: Question,
  signal: AbortSignal,
  onPosted?: (waiting: Waiting) => void,
): Promise<Answer> {
  const choices = question.choices?.filter(({ grants }) => granted ?? "rule" in grants);
  return queue.ask(
    { ...question, choices },
    {
      target: `${pairing.machineId}/${workspaceId}`,
      from: pairing.agent.name,
      asker: pairing.pairingId,
      timeoutMs: state.approvalSeconds() * 1000,
      signal,
      isAway,
      onPosted,
      async grant(grants) {
        if ("visit" in grants) return granted?.add(grants.visit);
        const { rule, forMs } = grants;
        const expiry = forMs === undefined ? {} : { expiresAt: new Date(Date.now() + forMs).toISOString() };
        return setRule(state, { ...rule, ...expiry, pairing: pairing.pairingId });
      },
    },
  );
}
