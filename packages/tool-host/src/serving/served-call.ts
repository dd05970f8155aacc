import {
  type Allowance,
  type ApprovalRequest,
  decodeKnown,
  encodeMessage,
  type Frames,
  FromAgent,
  type FromHost,
  type Outcome,
  PipeEnd,
  pipeWire,
  type Progress,
  toFailure,
  ToolHostError,
} from "@tool-host/protocol";
import type { LedgerEntry } from "./ledger.ts";
import type { PairingQuota } from "./quotas.ts";

/** A question that the agent's person may answer. */
interface RelayedQuestion {
  request: ApprovalRequest;
  answer: (approved: boolean) => void;
}

/**
 * One call on the host. It outlives the streams that follow it: each new one is told where things stand, and only the
 * newest is listened to. A stream that closes cancels nothing.
 */
export class ServedCall implements LedgerEntry {
  readonly pipe: PipeEnd | undefined;

  private readonly began = performance.now();
  /** How long it has waited for a person. */
  private approvalMs = 0;
  private readonly cancelled = new AbortController();
  readonly signal = this.cancelled.signal;
  private readonly abandoned = new AbortController();
  /** Aborts when the call is cancelled, and also when nobody waits for it, since then it should not begin. */
  readonly wanted = this.abandoned.signal;
  private frames: Frames<FromHost> | undefined;
  /** The newest stream, until it is gone. `frames` is the same, but only while it is listened to. */
  private stream: Frames<FromHost> | undefined;
  private latest: Progress | undefined;
  private relayed: RelayedQuestion | undefined;
  /** As it is sent. It waits outside the heap, and every stream that follows the call shares it. */
  private outcome: Buffer | undefined;
  /** What the call holds of its pairing's quota while it runs, and until it is also settled. */
  private readonly whileRunning: Allowance;
  private readonly untilSettled: Allowance[];
  private isSettled = false;

  /**
   * Throws if `quota` has no room for it. `weight` is the heap that its arguments take. With `handBack`, the stream on
   * which the call was made is not ended after the outcome, and is the caller's again.
   */
  constructor(
    readonly id: string,
    piped: boolean,
    readonly weight: number,
    private readonly quota: PairingQuota,
    private handBack?: () => void,
  ) {
    quota.calls.requireRoom();
    if (piped) quota.pipes.requireRoom();
    this.whileRunning = quota.memory.part(weight);
    this.untilSettled = [quota.calls.part(1)];
    if (!piped) return;
    const packets = quota.memory.part();
    this.untilSettled.push(quota.pipes.part(1), packets);
    this.pipe = new PipeEnd(packets);
  }

  get isOver(): boolean {
    return this.outcome !== undefined;
  }

  get isFollowed(): boolean {
    return this.frames !== undefined;
  }

  get heldBytes(): number | undefined {
    return this.outcome?.length;
  }

  cancel(reason = new ToolHostError("Cancelled", "The call was cancelled.")): void {
    this.cancelled.abort(reason);
    this.abandoned.abort(reason);
    this.pipe?.close();
  }

  /** What is already running goes on, unless it streams to the caller who left. */
  abandon(): void {
    this.isSettled = true;
    if (this.outcome) return this.release();
    if (this.pipe) this.cancel();
    else this.abandoned.abort();
  }

  /** `received` is given after a redial: how many of this call's packets the agent has. */
  follow(frames: Frames<FromHost>, received?: number): void {
    this.stream?.destroy();
    this.frames = this.stream = frames;
    if (received !== undefined) this.handBack = undefined;
    // On a stream that outlives its calls, these listeners would pile up.
    if (!this.handBack)
      frames.onGone(() => {
        if (this.stream === frames) this.stream = undefined;
        this.release();
      });
    frames.listen({
      message: (json) => this.handle(decodeKnown(FromAgent, json)),
      packet: this.pipe && ((packet) => this.pipe?.deliver(packet)),
      closed: (error) => {
        if (error instanceof ToolHostError) this.cancel(error);
        if (this.frames !== frames) return;
        this.frames = undefined;
        this.pipe?.disconnect();
      },
    });
    const finished = this.outcome !== undefined;
    if (received !== undefined)
      frames.send({ type: "attached", received: this.pipe?.received ?? 0, finished });
    this.pipe?.connect(pipeWire(frames), received ?? 0);
    if (this.outcome) return this.conclude(this.outcome);
    if (this.latest) this.progress(this.latest);
    this.relay(this.relayed);
  }

  /** Stops listening to the stream that follows the call now. */
  fence(): void {
    this.frames?.destroy();
  }

  readonly progress = (progress: Progress): void => {
    if (this.outcome) return;
    this.latest = progress;
    this.frames?.send({ type: "progress", progress });
  };

  /** `ask` resolves to who said yes, if anyone had to. Its signal also aborts once the call is not wanted. */
  async awaitApproval<By extends string | undefined>(
    signal: AbortSignal,
    ask: (wanted: AbortSignal) => Promise<By>,
  ) {
    const began = performance.now();
    const by = await ask(AbortSignal.any([this.wanted, signal])).finally(
      () => (this.approvalMs += performance.now() - began),
    );
    if (by !== undefined) this.progress({ kind: "approved", message: `The ${by} approved.` });
    return by;
  }

  relay(relayed: RelayedQuestion | undefined): void {
    // The call may go on for long, and its caller must not go on asking.
    if (this.relayed && !relayed) this.frames?.send({ type: "withdrawn" });
    this.relayed = relayed;
    if (!relayed) return;
    const { request } = relayed;
    const leftMs = Math.max(0, Date.parse(request.expiresAt) - Date.now());
    this.frames?.send({ type: "question", request, leftMs });
  }

  finish(outcome: Outcome): void {
    const spent = { ms: performance.now() - this.began, approvalMs: this.approvalMs };
    const keepStream = this.handBack && true;
    const encode = (told: Outcome) =>
      encodeMessage({ type: "outcome", outcome: told, spent, keepStream } satisfies FromHost);
    try {
      this.outcome = encode(outcome);
    } catch (error) {
      this.outcome = encode({ ok: false, error: toFailure(error) });
    }
    this.latest = undefined;
    this.whileRunning.release();
    this.pipe?.close();
    const kept = this.quota.outcomes.part();
    kept.add(this.outcome.length);
    this.untilSettled.push(kept);
    this.conclude(this.outcome);
    this.release();
  }

  private conclude(outcome: Buffer): void {
    this.frames?.sendEncoded(outcome);
    if (!this.frames || !this.handBack) return this.frames?.end();
    this.frames = this.stream = undefined;
    this.handBack();
  }

  private release(): void {
    // A stream keeps its call and the pipe's packets alive for as long as the agent leaves it open.
    if (!this.outcome || !this.isSettled || (this.pipe && this.stream)) return;
    for (const part of this.untilSettled) part.release();
  }

  private handle(message: FromAgent | undefined): void {
    if (message?.type === "cancel") this.cancel();
    else if (message?.type === "consumed") this.pipe?.confirm(message.count);
    else if (message?.type === "answer" && message.id === this.relayed?.request.id)
      this.relayed.answer(message.approved);
  }
}
