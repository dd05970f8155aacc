import { isDeepStrictEqual } from "node:util";
import { type HostCall, isRecord } from "@tool-host/core";
import {
  abortError,
  type AgentChannel,
  type ApprovalRequest,
  type BulkSocket,
  decodeKnown,
  deferred,
  type Frames,
  type FromAgent,
  FromHost,
  LEASE_KEEP_MS,
  type LeaseInfo,
  messageOf,
  onAbort,
  type Outcome,
  pipeWire,
  type Progress,
  throwIfAborted,
  ToolHostError,
} from "@tool-host/protocol";
import { LONGEST_QUESTION_MS } from "../person-approvals.ts";
import { BulkMove } from "./bulk-move.ts";
import { keepStream, streamForCall } from "./idle-streams.ts";
import type { Link } from "./link.ts";

/** A host that has not answered a cancellation by now cannot be reached. */
const CANCEL_MS = 10_000;
/** A call asks once or twice, and again when the policy has changed meanwhile. More is a host that pesters the person. */
const MAX_QUESTIONS = 8;

const OVER = new ToolHostError("Cancelled", "The question is over.");

/** What a call needs of its lease. */
interface CallLedger {
  readonly link: Link;
  readonly info: LeaseInfo;
  readonly ending: { message: string } | undefined;
  begin(): number;
  settle(seq: number, options?: { unheard: boolean }): void;
  takeSettled(): number[];
  reconnected(ms: number, signal: AbortSignal): Promise<AgentChannel | undefined>;
  end(ending: { message: string; byOwner: boolean }): void;
}

/** How one stream of a call ended: with the host's last word, or cut without one. */
type End = Extract<FromHost, { type: "outcome" | "absent" | "ended" | "refused" }> | { type: "cut" };

/** The host's clock may be wrong, so when a question expires is counted from now. */
const onThisClock = ({ request, leftMs }: Extract<FromHost, { type: "question" }>): ApprovalRequest => ({
  ...request,
  expiresAt: new Date(Date.now() + Math.min(leftMs, LONGEST_QUESTION_MS)).toISOString(),
});

const neverArrived = () =>
  new ToolHostError(
    "HostOffline",
    "The link keeps dropping before the whole call has crossed it, so the call did not run. Try again on a steadier link, or in smaller parts. A transfer resumes where it was cut.",
  );

/**
 * One call under one lease. After a cut it asks the host what became of it, and sends it again only when the host says
 * that it never arrived.
 */
export class RemoteCall {
  private readonly seq: number;
  /** Takes the latest question off the person's screen. A host has only one open for a call. */
  private question: AbortController | undefined;
  private isCut = false;
  /** The host has said that it holds the outcome. */
  private hasFinished = false;
  /** The first setback since the call last made headway. */
  private stuckSince: number | undefined;
  /** The earlier calls that this one was to settle. A host that refuses a message unread has not heard of them. */
  private carried: number[] = [];
  private frames: Frames<FromAgent> | undefined;
  private latest: Progress | undefined;
  /** What the host will say again after a move, though the caller has heard nothing else since. */
  private repeated: Progress | undefined;
  private readonly answers = new Map<string, Promise<boolean>>();

  constructor(
    private readonly lease: CallLedger,
    private readonly call: HostCall,
  ) {
    this.seq = lease.begin();
  }

  /** Resolves to undefined when the lease turns out to be over and the call is known never to have run. */
  async run(first: AgentChannel): Promise<Outcome | undefined> {
    const { signal, stopwatch, pipe } = this.call;
    const began = performance.now();
    let channel = first;
    let move: BulkMove | undefined;
    let step: "call" | "attach" = "call";
    try {
      for (let sentBefore = false; ; sentBefore = true) {
        move?.close();
        move = pipe && new BulkMove(this.lease.link, channel, pipe);
        let end: End = await this.follow(channel, step, { move });
        if (end.type === "cut" && move?.socket) {
          step = "attach";
          end = await this.followInBulk(channel, move.socket);
        }
        this.isCut = end.type === "cut";
        if (end.type === "outcome") {
          this.carried = [];
          if (stopwatch) {
            stopwatch.hostMs = end.spent.ms;
            stopwatch.approvalMs += end.spent.approvalMs;
          }
          return withNetworkTime(end.outcome, performance.now() - began - end.spent.ms);
        }
        if (end.type === "refused") {
          // A refusal to tell of a call does not say that the call did not run.
          if (step === "attach" && end.error.code !== "RemoteOutcomeUnknown")
            throw this.unknown(end.error.message);
          return { ok: false, error: end.error };
        }
        if (end.type === "ended") {
          this.lease.end(end);
          if (step === "attach") throw this.unknown(end.message);
          if (sentBefore) throw new ToolHostError("LeaseLost", `${end.message} The call did not run.`);
          return undefined;
        }
        if (end.type === "absent") {
          throwIfAborted(signal);
          if (this.setBack()) throw neverArrived();
        } else {
          // A call that was cut on its way out is always asked about, since the host may say that it did not run.
          if (step === "attach" && this.setBack())
            throw this.unknown("The link keeps dropping before the host's answer has crossed it.");
          channel = await this.reconnect(channel);
        }
        step = end.type === "absent" ? "call" : "attach";
      }
    } finally {
      move?.close();
      this.question?.abort(OVER);
      for (const seq of this.carried) this.lease.settle(seq);
      this.lease.settle(this.seq, { unheard: this.isCut && signal.aborted });
    }
  }

  private get patienceMs(): number {
    return this.call.patient ? LEASE_KEEP_MS : this.lease.link.config.get("reconnectSeconds") * 1000;
  }

  /** Notes a try that came to nothing, and says whether to give up. A link can come back every time and carry too little. */
  private setBack(): boolean {
    if (this.stuckSince !== undefined) return performance.now() - this.stuckSince >= this.patienceMs;
    this.stuckSince = performance.now();
    return false;
  }

  private async reconnect(cut: AgentChannel): Promise<AgentChannel> {
    const { signal, progress } = this.call;
    cut.close();
    this.repeated = undefined;
    try {
      throwIfAborted(signal);
      progress({ kind: "reconnecting", message: "The link was lost. Reconnecting; the call goes on." });
      const channel = await this.lease.reconnected(this.patienceMs, signal);
      if (!channel) throw new Error(this.lease.ending?.message);
      progress({ kind: "reconnected", message: "Reconnected." });
      return channel;
    } catch (error) {
      if (signal.aborted && this.call.tool.readOnly) throw abortError(signal);
      throw this.unknown(
        signal.aborted
          ? "It was cancelled while the link was down, and the host will be told when that is back."
          : messageOf(error),
      );
    }
  }

  private unknown(why: string): ToolHostError {
    const callId = `${this.lease.info.leaseId}:${this.seq}`;
    const advice = this.call.tool.readOnly
      ? "It changes nothing, so it can be made again."
      : "Look at what it did before making it again.";
    const known = this.hasFinished
      ? "has ended with a result that did not arrive"
      : "may or may not have run";
    return new ToolHostError(
      "RemoteOutcomeUnknown",
      `The link was lost during call ${callId}, which ${known}. ${why} ${advice}`,
      { callId },
    );
  }

  /** Whatever ends the socket before the outcome, the call goes on over the channel. */
  private async followInBulk(channel: AgentChannel, bulk: BulkSocket<FromAgent>): Promise<End> {
    // So a cancellation waits behind no bytes, and for no socket that has stalled.
    const forget = onAbort(this.call.signal, () => bulk.close());
    this.repeated = this.latest;
    const end = bulk.isOpen ? await this.follow(channel, "attach", { bulk }).finally(forget) : forget();
    bulk.close();
    if (end?.type === "outcome") return end;
    this.repeated = this.latest;
    return this.follow(channel, "attach");
  }

  private async follow(
    channel: AgentChannel,
    step: "call" | "attach",
    { move, bulk }: { move?: BulkMove; bulk?: BulkSocket<FromAgent> } = {},
  ): Promise<End> {
    const { tool, input, pipe, plugin, signal } = this.call;
    if (!channel.isOpen) return { type: "cut" };
    const ended = deferred<End>();
    const wantsKept = step === "call" && !pipe;
    const frames = (this.frames = bulk ?? (wantsKept ? streamForCall(channel) : channel.open()));
    // The host answers the end of a stream with its own, after all that it has queued. So no packet crosses twice.
    const leave = () => frames.end();
    let isKept = false as boolean;
    frames.listen({
      message: (json) => {
        const end = this.hear(decodeKnown(FromHost, json), frames);
        isKept = wantsKept && end?.type === "outcome" && end.keepStream === true;
        if (end) ended.resolve(end);
        else if (!this.hasFinished) this.stuckSince = undefined;
        move?.consider(leave);
      },
      packet:
        pipe &&
        ((packet) => {
          this.stuckSince = undefined;
          pipe.deliver(packet);
          move?.consider(leave);
        }),
      closed: (error) => {
        isKept = false;
        if (error === undefined) ended.resolve({ type: "cut" });
        else ended.reject(this.unknown(messageOf(error)));
      },
    });
    let timer: NodeJS.Timeout | undefined;
    let forget: (() => void) | undefined;
    try {
      const call = { leaseId: this.lease.info.leaseId, seq: this.seq };
      if (step === "attach") frames.send({ type: "attach", ...call, received: pipe?.received ?? 0 });
      else
        frames.send({
          type: "call",
          ...call,
          tool: tool.name,
          input,
          piped: pipe !== undefined,
          settled: (this.carried = this.lease.takeSettled()),
          plugin,
          forModel: this.call.forModel,
          keepStream: wantsKept || undefined,
        });
      if (step === "call") pipe?.connect(pipeWire(frames), 0);
      forget = onAbort(signal, () => {
        frames.send({ type: "cancel" });
        timer = setTimeout(() => ended.resolve({ type: "cut" }), CANCEL_MS);
      });
      return await ended.promise;
    } finally {
      clearTimeout(timer);
      forget?.();
      pipe?.disconnect();
      this.frames = undefined;
      if (isKept) keepStream(channel, frames);
      else frames.end();
    }
  }

  private hear(message: FromHost | undefined, frames: Frames<FromAgent>): End | undefined {
    const { pipe, progress } = this.call;
    switch (message?.type) {
      case "outcome":
      case "absent":
      case "ended":
      case "refused":
        return message;
      case "attached":
        this.hasFinished = message.finished;
        pipe?.connect(pipeWire(frames), message.received);
        break;
      case "consumed":
        pipe?.confirm(message.count);
        break;
      case "progress":
        if (!isDeepStrictEqual(message.progress, this.repeated)) progress(message.progress);
        [this.latest, this.repeated] = [message.progress, undefined];
        break;
      case "question":
        if (this.answers.size >= MAX_QUESTIONS && !this.answers.has(message.request.id))
          throw new ToolHostError(
            "LimitExceeded",
            `A host may ask ${MAX_QUESTIONS} questions about one call.`,
          );
        void this.answer(onThisClock(message));
        break;
      case "withdrawn":
        this.question?.abort(OVER);
        break;
      default:
    }
    return undefined;
  }

  /** The host repeats an open question after a redial. The person is asked once, and the answer is repeated too. */
  private async answer(request: ApprovalRequest): Promise<void> {
    const answer = this.answers.get(request.id) ?? this.ask(request);
    this.answers.set(request.id, answer);
    const approved = await answer;
    this.frames?.send({ type: "answer", id: request.id, approved });
  }

  private ask(request: ApprovalRequest): Promise<boolean> {
    const target = `${this.lease.link.machine.id}/${this.lease.info.workspaceId}`;
    this.question?.abort(OVER);
    this.question = new AbortController();
    return this.call.ask({ ...request, target }, this.question.signal);
  }
}

/** A tool that times its parts leaves a place for the one that only this end can know. */
function withNetworkTime(outcome: Outcome, ms: number): Outcome {
  const timings = outcome.ok ? outcome.data.timings : undefined;
  if (isRecord(timings) && timings.network === 0) timings.network = Math.max(0, Math.round(10 * ms) / 10);
  return outcome;
}
