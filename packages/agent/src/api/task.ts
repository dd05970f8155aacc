import { Changes, type Result, unlessAborted, within } from "@tool-host/protocol";
import { OpenCall, type OpenQuestion } from "../long-calls.ts";
import type { PersonQueue } from "../person-approvals.ts";
import type { Router } from "../router.ts";
import type { CallBody } from "./schemas.ts";

/** One call, which outlives the request that began it. */
export class Task extends OpenCall {
  readonly conversationId: string;
  /** The questions that wait at the queue, by id. */
  private readonly questions = new Map<string, OpenQuestion>();
  private readonly news = new Changes();
  /** It waits for a person, and no answer to a request has said so yet. */
  private isUntold = false;

  constructor(
    { tool, input, conversationId }: CallBody,
    router: Router,
    private readonly queue: PersonQueue,
    /** Whether the caller may see and answer its questions. */
    private readonly forApprover: boolean,
  ) {
    super(router, tool.slice(0, 64), { name: tool, arguments: input });
    this.conversationId = conversationId;
    this.follow(({ kind }) => {
      this.isUntold = kind === "approval";
      this.news.notify();
    });
    void this.postQuestions();
  }

  get summary() {
    return { id: this.id, tool: this.tool, conversationId: this.conversationId, done: !!this.result };
  }

  /** The result, or `Pending` once the time is up or there is a new question. */
  async outcome(ms: number, signal: AbortSignal): Promise<Result> {
    const deadline = performance.now() + ms;
    while (!this.result && performance.now() < deadline) {
      // A question and the news of it come one just after the other.
      if (this.isUntold) await new Promise(setImmediate);
      if (this.isUntold) break;
      await within(Math.ceil(deadline - performance.now()), unlessAborted(this.nextNews(), signal));
    }
    this.isUntold = false;
    const approvals = this.forApprover ? [...this.questions.values()].map(({ request }) => request) : [];
    const detail = { taskId: this.id, ...(approvals.length > 0 && { approvals }) };
    return this.result ?? this.pending(`GET /v1/tasks/${this.id}`, detail);
  }

  override cancel(): void {
    this.isUntold = false;
    super.cancel();
  }

  /** False if no such question waits. */
  answer(id: string, approved: boolean): boolean {
    const question = this.questions.get(id);
    if (!question || question.signal.aborted) return false;
    this.questions.delete(id);
    question.answer(approved);
    return true;
  }

  private nextNews(): Promise<void> {
    return this.result ? Promise.resolve() : this.news.next();
  }

  private async postQuestions(): Promise<void> {
    while (!this.result) {
      for (const question of this.unasked) {
        this.unasked.delete(question);
        this.questions.set(question.request.id, question);
        void this.askInQueue(this.queue, question).then(() => this.questions.delete(question.request.id));
      }
      await this.changed();
    }
    this.news.notify();
  }
}
