import type { HostEnvironment, ServedLease } from "@tool-host/core";
import { hasCode, type Progress, ToolHostError, unlessAborted } from "@tool-host/protocol";
import { pluginQuestion } from "../effect.ts";
import * as events from "../events.ts";
import { remoteToolsOf } from "../manifest.ts";
import type { Bundle } from "../unpack.ts";
import type { PluginApprovals } from "./approvals.ts";

interface OpenQuestion {
  lease: ServedLease;
  bundle: Bundle;
  withdrawn: AbortController;
  waiters: number;
  /** What a waiting caller is told, once the question is on the queue. */
  notice?: () => Progress;
  /** Who approved, or undefined if the question was no longer needed. */
  answer?: Promise<string | undefined>;
}

const keyOf = ({ pairing }: ServedLease, { fingerprint }: Bundle) => `${pairing.pairingId} ${fingerprint}`;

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
  private readonly open = new Map<string, OpenQuestion>();
  private readonly declinedAt = new Map<string, string>();

  constructor(
    private readonly host: HostEnvironment,
    private readonly approved: PluginApprovals,
  ) {}

  /** Asks without waiting, unless the owner has said no: a Connect must not nag. False in that case. */
  offer(lease: ServedLease, bundle: Bundle): boolean {
    const key = keyOf(lease, bundle);
    if (!this.open.has(key) && this.declinedAt.has(key)) return false;
    this.ask(lease, bundle);
    return true;
  }

  /** Waits for the answer. A no holds for the leases of its time; a call under a later one asks again. */
  async wait(
    lease: ServedLease,
    bundle: Bundle,
    signal: AbortSignal,
    progress: (update: Progress) => void,
  ): Promise<string | undefined> {
    const key = keyOf(lease, bundle);
    if ((this.declinedAt.get(key) ?? "") >= lease.since) throw declined(bundle);
    const isOld = this.open.has(key);
    const question = this.ask(lease, bundle);
    if (question.notice) progress(question.notice());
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
  withdraw(unwanted: (lease: ServedLease, bundle: Bundle) => boolean): void {
    for (const { lease, bundle, withdrawn } of this.open.values())
      if (unwanted(lease, bundle)) withdrawn.abort();
  }

  private ask(lease: ServedLease, bundle: Bundle): OpenQuestion {
    const key = keyOf(lease, bundle);
    const known = this.open.get(key);
    if (known) return known;
    for (const older of this.open.values()) {
      const isSame =
        older.lease.pairing.pairingId === lease.pairing.pairingId &&
        older.bundle.manifest.name === bundle.manifest.name;
      if (isSame && older.waiters === 0) older.withdrawn.abort();
    }
    lease.queue.requireRoom(lease.pairing.pairingId);
    const question: OpenQuestion = { lease, bundle, withdrawn: new AbortController(), waiters: 0 };
    this.open.set(key, question);
    question.answer = this.put(question, key).finally(() => this.open.delete(key));
    question.answer.catch(() => undefined);
    return question;
  }

  private async put(question: OpenQuestion, key: string): Promise<string | undefined> {
    const { lease, bundle, withdrawn } = question;
    const { fingerprint, manifest } = bundle;
    const asked = pluginQuestion(
      bundle,
      remoteToolsOf(manifest),
      "it is a program from the agent's machine, and only sandbox mode limits what it reads or changes",
      this.approved.bundles.pathOf(fingerprint),
    );
    try {
      const { by } = await lease.ask(asked, withdrawn.signal, (waiting) => {
        question.notice = () => lease.queue.noticeOf(waiting);
      });
      await this.approved.add(lease.pairing, bundle);
      this.declinedAt.delete(key);
      return by;
    } catch (error) {
      if (hasCode(error, "Cancelled")) return undefined;
      if (!hasCode(error, "ApprovalDeclined")) throw error;
      this.declinedAt.set(key, new Date().toISOString());
      const event = events.declined.of({ name: manifest.name, version: manifest.version, fingerprint });
      await this.host.audit.tryAppend({ ...event, agent: lease.pairing.agent.name });
      throw declined(bundle);
    }
  }
}
