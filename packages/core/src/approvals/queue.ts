import {
  abortError,
  type ApprovalRequest,
  deferred,
  type ErrorCode,
  onAbort,
  type Progress,
  randomId,
  throwIfAborted,
  ToolHostError,
} from "@tool-host/protocol";
import type { CardCaution, QuestionCard } from "../cards/card.ts";
import type { Choice } from "../policy/effect.ts";
import type { ShownChoice } from "./choice.ts";
import type { Question } from "./question.ts";
import type { QuestionText } from "./text.ts";

/** A question that waits for its answer. It goes to other processes and machines, and so is without its card. */
export interface Waiting extends ApprovalRequest, Omit<Question, "card" | "inspect" | "choices"> {
  /** The name of the agent that made the call. */
  from?: string;
  /** These two are for the owner alone. */
  cautions?: CardCaution[];
  choices?: ShownChoice[];
  /** Only in a list that was asked for in a language. */
  text?: QuestionText;
}

export interface Answer {
  approved: boolean;
  by: string;
}

interface AskOptions {
  target: string;
  from?: string;
  /** Whose questions are counted together. */
  asker?: string;
  timeoutMs: number;
  signal: AbortSignal;
  /** Given when the owner is asked, whom alone a question offers its choices. It carries one out. */
  grant?: (grants: Choice["grants"]) => Promise<unknown>;
  /** While this is true the question is withdrawn: not listed, and not to be answered. Call `changed` when it turns. */
  isAway?: () => boolean;
  /** Called once the question can be answered. */
  onPosted?: (waiting: Waiting) => void;
}

interface OpenQuestion extends Pick<AskOptions, "isAway"> {
  waiting: Waiting;
  card: () => Promise<QuestionCard | undefined>;
  choices?: Choice[];
  deadline: number;
  asker?: string;
  grant?: AskOptions["grant"];
  ended: Promise<unknown>;
  end: (result: Answer | ToolHostError) => void;
}

/** Why a question went with no answer. `away`: whoever asked is out of reach, and it is back if they return in time. */
export type Lapse = "away" | "expired" | "withdrawn";

/** For each asker, so that one cannot keep another from asking. */
const MAX_WAITING = 64;

const LAPSES: Partial<Record<ErrorCode, Lapse>> = {
  ApprovalExpired: "expired",
  Cancelled: "withdrawn",
  LeaseLost: "away",
};

const expired = () =>
  new ToolHostError(
    "ApprovalExpired",
    "Nobody answered in time, so the call did not run. Call again when someone can answer.",
  );

/** The questions that wait for a person. Each has its own random id and ends once: answered, expired or withdrawn. */
export class ApprovalQueue {
  /** Set while questions also go to the owner's phone. */
  goesToPhone = false;
  private readonly open = new Map<string, OpenQuestion>();
  private readonly lapses = new WeakMap<Waiting, Lapse | undefined>();
  private readonly watchers = new Map<() => void, () => boolean>();

  /** Resolves when someone says yes, and rejects on every other end. A question that is passed on keeps its id and time. */
  async ask(
    { card, inspect, choices, ...question }: Question,
    { target, from, asker, timeoutMs, signal, grant, isAway, onPosted }: AskOptions,
  ): Promise<Answer> {
    throwIfAborted(signal);
    this.requireRoom(asker);
    const deadline = Date.now() + timeoutMs;
    const expiresAt = new Date(deadline).toISOString();
    const shown = choices?.map(({ grants: _, ...choice }) => choice);
    const forOwner = grant && { cautions: card?.cautions, choices: shown };
    const waiting = { id: randomId(4), expiresAt, ...question, ...forOwner, target, from };
    if (this.open.has(waiting.id))
      throw new ToolHostError("InvalidInput", "Another question has this id. Call again.");
    const ended = deferred<Answer | ToolHostError>();
    const end = (result: Answer | ToolHostError) => {
      ended.resolve(result);
      if (this.open.get(waiting.id)?.waiting !== waiting) return;
      this.open.delete(waiting.id);
      if (result instanceof ToolHostError)
        this.lapses.set(waiting, isAway?.() ? "away" : LAPSES[result.code]);
      this.changed();
    };
    let inspected: Promise<QuestionCard | undefined> | undefined;
    const cardOf = () => (inspected ??= inspect?.() ?? Promise.resolve(card));
    this.open.set(waiting.id, {
      waiting,
      card: cardOf,
      choices,
      deadline,
      asker,
      grant,
      isAway,
      ended: ended.promise,
      end,
    });
    const timer = setTimeout(() => end(expired()), timeoutMs);
    const forget = onAbort(signal, () => end(abortError(signal)));
    try {
      this.changed();
      onPosted?.(waiting);
      const result = await ended.promise;
      if (result instanceof ToolHostError) throw result;
      if (result.approved) return result;
      throw new ToolHostError(
        "ApprovalDeclined",
        `The ${result.by} declined, so the call did not run. Do not try it another way without asking.`,
        { by: result.by },
      );
    } finally {
      end(expired());
      clearTimeout(timer);
      forget();
    }
  }

  requireRoom(asker: string | undefined): void {
    if ([...this.open.values()].filter((entry) => entry.asker === asker).length < MAX_WAITING) return;
    throw new ToolHostError(
      "LimitExceeded",
      `${MAX_WAITING} calls already wait for approval. Wait for those, or cancel some.`,
    );
  }

  list(): Waiting[] {
    return [...this.open.values()].flatMap(({ waiting, isAway }) => (isAway?.() ? [] : waiting));
  }

  /** Undefined for a question that waits, that was answered, or that the owner's own pause took away. */
  lapseOf(waiting: Waiting): Lapse | undefined {
    return this.open.get(waiting.id)?.isAway?.() ? "away" : this.lapses.get(waiting);
  }

  /** Whether the question has yet to end. */
  has(id: string): boolean {
    return this.open.has(id);
  }

  /** For the owner's eyes alone. It is worked out once, so it does not change while it is read. */
  async cardOf(id: string): Promise<QuestionCard | undefined> {
    return this.open.get(id)?.card();
  }

  /** False if no such question waits any more. */
  answer(id: string, answer: Answer): boolean {
    const entry = this.answerable(id);
    // Timers stand still while a machine sleeps; the clock does not.
    const inTime = entry !== undefined && Date.now() < entry.deadline;
    entry?.end(inTime ? answer : expired());
    return inTime;
  }

  /** Says yes by one of the question's choices. False if no such question waits any more. */
  async choose(id: string, choiceId: string, by: string): Promise<boolean> {
    const entry = this.answerable(id);
    if (!entry || Date.now() >= entry.deadline) return this.answer(id, { approved: false, by });
    const { choices, grant, waiting } = entry;
    const choice = choices?.find((each) => each.id === choiceId);
    if (!choice || !grant) {
      const others = waiting.choices?.map((each) => each.id).join(" or ");
      throw new ToolHostError(
        "InvalidInput",
        `Approval ${id} has no such choice, and still waits. Allow it once${others ? `, or choose ${others}` : ""}.`,
      );
    }
    // The grant comes first, so that the agent's next call already finds it.
    await grant(choice.grants);
    this.answer(id, { approved: true, by });
    return true;
  }

  /** Resolves when the question is over, however it ends. */
  async ending(id: string): Promise<void> {
    await this.open.get(id)?.ended;
  }

  withdrawAll(reason: ToolHostError): void {
    for (const { waiting, end } of [...this.open.values()]) if (!waiting.isStanding) end(reason);
  }

  /** Whether some person's screen shows questions as they come. */
  get isWatched(): boolean {
    return [...this.watchers.values()].some((isSeen) => isSeen());
  }

  /** Tells a caller that the owner must answer, how, and whether anyone is watching. */
  noticeOf({ id, summary }: ApprovalRequest): Progress {
    const watched = this.isWatched
      ? "The question is on their screen"
      : "Nobody is watching for questions there";
    const how = `they can answer with tool-host approvals allow ${id}`;
    return {
      kind: "approval",
      message: `Waiting for the machine's owner to approve: ${summary}. ${this.goesToPhone ? "The question also goes to their phone" : watched}; ${how}.`,
      detail: { approver: "owner", approvalId: id },
    };
  }

  /** Calls `watcher` after every change. `isSeen` says if it has a screen just now. Returns a function that stops it. */
  watch(watcher: () => void, isSeen = () => true): () => void {
    this.watchers.set(watcher, isSeen);
    return () => this.watchers.delete(watcher);
  }

  changed(): void {
    for (const watcher of this.watchers.keys()) watcher();
  }

  private answerable(id: string): OpenQuestion | undefined {
    const entry = this.open.get(id);
    return entry?.isAway?.() ? undefined : entry;
  }
}
