import { createHash } from "node:crypto";
import {
  type ApprovalRequest,
  canonicalJson,
  Changes,
  deferred,
  onAbort,
  type Progress,
  randomId,
  type Result,
  toFailure,
  ToolHostError,
} from "@tool-host/protocol";
import type { PersonQueue } from "./person-approvals.ts";
import type { Router } from "./router.ts";

/** A question for the agent's person. Only its first answer counts. */
export interface OpenQuestion {
  request: ApprovalRequest;
  /** Aborts when it has been answered, or the answer no longer matters. */
  signal: AbortSignal;
  answer: (approved: boolean) => void;
}

/** One call, which may outlive the request that began it. Later requests attach to it. */
export class OpenCall {
  readonly id = randomId(8);
  /** Where it is expected to run. The result says where it did. */
  readonly target: string;
  /** Resolves to the result, and never rejects. */
  readonly ended: Promise<Result>;
  result: Result | undefined;
  latest: Progress | undefined;
  /** Open questions that have not been put to a person yet. */
  readonly unasked = new Set<OpenQuestion>();

  private readonly changes = new Changes();
  private readonly stop = new AbortController();
  private readonly listeners = new Set<(update: Progress) => void>();

  /** `tool` is its name as the client is told it. */
  constructor(
    router: Router,
    readonly tool: string,
    { name, arguments: input = {} }: ToolRequest,
  ) {
    this.target = router.destinationOf(name, input) ?? "local";
    const calling = router.call(name, input, {
      signal: this.stop.signal,
      onProgress: (update) => this.report(update),
      onApproval: (request, { signal }) => this.ask(request, signal),
    });
    this.ended = calling.then((result) => {
      this.changes.notify();
      return (this.result = result);
    });
  }

  /** Resolves when there is a result or a new question. */
  changed(): Promise<void> {
    return this.changes.next();
  }

  /** Passes on the latest progress and all that follows. Returns a function that stops it. */
  follow(listener: (update: Progress) => void): () => void {
    if (this.latest && !this.result) listener(this.latest);
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  private report(update: Progress): void {
    this.latest = update;
    for (const listener of this.listeners) listener(update);
  }

  cancel(): void {
    this.stop.abort();
  }

  /** What it answers while it is still open. `how` tells the client the way to its result. */
  pending(how: string, detail: object): Result {
    const { tool, target, latest } = this;
    const message = `${tool} has not finished, and goes on. Do not make the call again: ${how} for its result.`;
    const error = new ToolHostError("Pending", message, { ...(latest && { progress: latest }), ...detail });
    return { ok: false, target, error: toFailure(error) };
  }

  /** Leaves a question for `tool-host approvals`, and tells the caller so. */
  async askInQueue(queue: PersonQueue, { request, signal, answer }: OpenQuestion) {
    if (signal.aborted) return;
    const approved = queue.ask(request, signal);
    const watched = queue.isWatched ? "The question is on their screen" : "Nobody is watching for questions";
    this.report({
      kind: "approval",
      message: `Waiting for the person who drives the agent to approve: ${request.summary}. ${watched}; they can answer in a terminal on the agent's machine with tool-host approvals allow ${request.id}.`,
    });
    answer(await approved);
  }

  private ask(request: ApprovalRequest, signal: AbortSignal): Promise<boolean> {
    const answered = deferred<boolean>();
    const over = new AbortController();
    const answer = (approved: boolean) => {
      this.unasked.delete(question);
      // Whatever said that the call waits for a person is no longer true.
      if (!over.signal.aborted && this.latest?.kind === "approval") this.latest = undefined;
      answered.resolve(approved);
      over.abort();
    };
    const question = { request, signal: over.signal, answer };
    this.unasked.add(question);
    this.changes.notify();
    return answered.promise.finally(onAbort(signal, () => answer(false)));
  }
}

const MAX_CHARACTERS = 32 * 1024 * 1024;

interface Kept<Call> {
  call: Call;
  /** The size of the result, once there is one. */
  characters?: number;
  delivered?: boolean;
}

/**
 * The calls that a client may come back to. A result stays after it was sent, since the client may have given up on
 * that request a moment before. An open call is never dropped.
 */
export class CallRegistry<Call extends OpenCall = OpenCall> {
  private readonly kept = new Map<string, Kept<Call>>();

  constructor(private readonly maxResults = 64) {}

  keep(call: Call): void {
    if (this.kept.has(call.id)) return;
    const entry: Kept<Call> = { call };
    this.kept.set(call.id, entry);
    void call.ended.then((result) => {
      entry.characters = JSON.stringify(result).length;
      this.makeRoom(entry);
    });
  }

  all(): Call[] {
    return [...this.kept.values()].map(({ call }) => call);
  }

  find(callId: string): Call | undefined {
    return this.kept.get(callId)?.call;
  }

  markDelivered({ id }: OpenCall): void {
    const entry = this.kept.get(id);
    if (entry) entry.delivered = true;
  }

  /** Drops the oldest results, first those that have been sent. */
  private makeRoom(newest: Kept<Call>): void {
    const others = [...this.kept.values()].filter((each) => each.characters !== undefined && each !== newest);
    others.sort((a, b) => Number(b.delivered ?? false) - Number(a.delivered ?? false));
    let total = [newest, ...others].reduce((sum, { characters = 0 }) => sum + characters, 0);
    for (const [dropped, { call, characters = 0 }] of others.entries()) {
      if (others.length - dropped < this.maxResults && total <= MAX_CHARACTERS) return;
      this.kept.delete(call.id);
      total -= characters;
    }
  }
}

export interface ToolRequest {
  name: string;
  arguments?: Record<string, unknown>;
}

/** The same for the same request, in whatever order its fields come. */
export const digestOf = (request: ToolRequest) =>
  createHash("sha256")
    .update(canonicalJson([request.name, request.arguments ?? {}]))
    .digest("base64");
