import { type Bundle, pluginEvents, pluginQuestion, remoteToolsOf } from "@tool-host/capabilities/plugins";
import type { ApprovalQueue } from "@tool-host/core";
import { hasCode, type Progress, ToolHostError, unlessAborted } from "@tool-host/protocol";
import { approvePlugin } from "../owner/plugins.ts";
import type { Lease } from "../serving/lease.ts";
import { waitingForOwner } from "../serving/owner-notice.ts";
import type { HostState } from "../state/host-state.ts";

interface Open {
  lease: Lease;
  bundle: Bundle;
  withdrawn: AbortController;
  waiters: number;
  /** What a waiting caller is told, once the question is on the queue. */
  news?: () => Progress;
  /** Who approved, or undefined if the question was no longer needed. */
  answer?: Promise<string | undefined>;
}

const keyOf = ({ pairing }: Lease, { fingerprint }: Bundle) => `${pairing.pairingId} ${fingerprint}`;

const declined = ({ manifest }: Bundle) =>
  new ToolHostError(
    "ApprovalDeclined",
    `The owner declined the plugin ${manifest.name}, so its tools cannot be used here. Do not try it another way without asking.`,
  );

/**
 * The questions about fingerprints. They go to the owner alone, whoever approves calls. Each belongs to a pairing and
 * not to a call, so it is asked once however many calls wait, and can be answered when none does.
 */
export class PluginQuestions {
  private readonly open = new Map<string, Open>();
  private readonly declinedAt = new Map<string, string>();

  constructor(
    private readonly state: HostState,
    private readonly queue: ApprovalQueue,
  ) {}

  /** Asks without waiting, unless the owner has said no: a Connect must not nag. False in that case. */
  offer(lease: Lease, bundle: Bundle): boolean {
    const key = keyOf(lease, bundle);
    if (!this.open.has(key) && this.declinedAt.has(key)) return false;
    this.ask(lease, bundle);
    return true;
  }

  /** Waits for the answer. A no holds for the leases of its time; a call under a later one asks again. */
  async wait(
    lease: Lease,
    bundle: Bundle,
    signal: AbortSignal,
    progress: (update: Progress) => void,
  ): Promise<string | undefined> {
    const key = keyOf(lease, bundle);
    if ((this.declinedAt.get(key) ?? "") >= lease.since) throw declined(bundle);
    const isOld = this.open.has(key);
    const question = this.ask(lease, bundle);
    if (question.news) progress(question.news());
    question.waiters++;
    try {
      return await unlessAborted(Promise.resolve(question.answer), signal);
    } catch (error) {
      // Its time had begun to run before this call came, which gets its own.
      if (isOld && hasCode(error, "ApprovalExpired")) return undefined;
      throw error;
    } finally {
      question.waiters--;
    }
  }

  /** Calls that wait on a withdrawn question are judged anew. */
  withdraw(unwanted: (lease: Lease, bundle: Bundle) => boolean): void {
    for (const { lease, bundle, withdrawn } of this.open.values())
      if (unwanted(lease, bundle)) withdrawn.abort();
  }

  private ask(lease: Lease, bundle: Bundle): Open {
    const key = keyOf(lease, bundle);
    const known = this.open.get(key);
    if (known) return known;
    for (const older of this.open.values()) {
      const isSame =
        older.lease.pairing.pairingId === lease.pairing.pairingId &&
        older.bundle.manifest.name === bundle.manifest.name;
      if (isSame && older.waiters === 0) older.withdrawn.abort();
    }
    this.queue.requireRoom(lease.pairing.pairingId);
    const question: Open = { lease, bundle, withdrawn: new AbortController(), waiters: 0 };
    this.open.set(key, question);
    question.answer = this.put(question, key).finally(() => this.open.delete(key));
    question.answer.catch(() => undefined);
    return question;
  }

  private async put(question: Open, key: string): Promise<string | undefined> {
    const { state, queue } = this;
    const { lease, bundle, withdrawn } = question;
    const { pairing, workspace } = lease;
    const { fingerprint, manifest } = bundle;
    const asked = pluginQuestion(
      bundle,
      remoteToolsOf(manifest),
      "it is a program from the agent's machine, and only sandbox mode limits what it reads or changes",
      state.bundles.pathOf(fingerprint),
    );
    try {
      const { by } = await queue.ask(asked, {
        target: `${pairing.machineId}/${workspace.id}`,
        from: pairing.agent.name,
        asker: pairing.pairingId,
        timeoutMs: state.config.get("approvalTimeoutSeconds") * 1000,
        signal: withdrawn.signal,
        onPosted: (waiting) => (question.news = () => waitingForOwner(queue, waiting)),
      });
      await approvePlugin(state, pairing, bundle);
      this.declinedAt.delete(key);
      return by;
    } catch (error) {
      if (hasCode(error, "Cancelled")) return undefined;
      if (!hasCode(error, "ApprovalDeclined")) throw error;
      this.declinedAt.set(key, new Date().toISOString());
      const event = pluginEvents.declined.of({ name: manifest.name, version: manifest.version, fingerprint });
      await state.audit.tryAppend({ ...event, agent: pairing.agent.name });
      throw declined(bundle);
    }
  }
}
