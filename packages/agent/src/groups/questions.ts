import {
  type ApprovalRequest,
  canonicalJson,
  Changes,
  deferred,
  onAbort,
  type Progress,
  randomId,
  unlessAborted,
  visible,
  within,
} from "@tool-host/protocol";
import pLimit from "p-limit";
import type { ApprovalHandler, CallOptions } from "../interface.ts";
import type { ChosenPlace } from "../machines/tags.ts";

/** How long a question waits to hear from the other places, so that it names few that would never have asked. */
const GATHER_MS = 2_000;

export type Person = Required<Pick<CallOptions, "onApproval" | "onProgress">>;

interface Member {
  label: string;
  state: "queued" | "running" | "asks-owner" | "ended";
  /** How many questions it has put. */
  asked: number;
}

/** One question to the person, for all the members that put it. */
interface SharedQuestion {
  substance: string;
  /** Those that wait for the answer, each with its own request. */
  waiting: Map<Member, ApprovalRequest>;
  /** Fixed when it is shown: the members that it names, less those that have used the answer. */
  covers?: Set<Member>;
  answer: ReturnType<typeof deferred<boolean>>;
  isAnswered: boolean;
  withdrawn: AbortController;
}

/**
 * The questions of one call to a group. The person answers once for all places that ask the very same, and an answer is
 * good once on each place that its question named. Questions take turns, since there may be one keyboard.
 */
export class GroupQuestions {
  private readonly members: Map<ChosenPlace, Member>;
  private readonly questions = new Set<SharedQuestion>();
  private readonly changes = new Changes();
  private readonly turn = pLimit(1);
  private isAsking = false;

  /** `incidental` are the arguments that differ from place to place, and not in what is allowed. */
  constructor(
    places: readonly ChosenPlace[],
    private readonly person: Person,
    private readonly incidental: readonly string[] = [],
  ) {
    this.members = new Map(places.map((place) => [place, { label: place.label, state: "queued", asked: 0 }]));
  }

  /** Does one place's `work`, with the callbacks that its calls are to take. */
  async during<T>(place: ChosenPlace, work: (callbacks: Person) => Promise<T>): Promise<T> {
    const member = this.members.get(place);
    if (!member) throw new Error(`${place.label} is not in this group.`);
    const onApproval: ApprovalHandler = (request, { signal }) => this.ask(member, request, signal);
    member.state = "running";
    try {
      return await work({ onApproval, onProgress: (update) => this.hear(member, update) });
    } finally {
      member.state = "ended";
      this.changes.notify();
    }
  }

  private hear(member: Member, { kind, message, done, detail }: Progress): void {
    const approver = kind === "approval" ? detail?.approver : undefined;
    if (approver === "owner" && member.state === "running") member.state = "asks-owner";
    this.changes.notify();
    // The shared question has a notice of its own. A caller that is shown only the latest news must not lose that.
    if (approver === "agent" || (this.isAsking && kind !== "approval")) return;
    // One place's count is not the call's.
    const own = done === undefined ? { kind, ...(detail && { detail }) } : { kind: "running" };
    this.person.onProgress({ ...own, message: `${member.label}: ${message}` });
  }

  private async ask(member: Member, request: ApprovalRequest, signal: AbortSignal): Promise<boolean> {
    if (signal.aborted) return false;
    const substance = this.substanceOf(request);
    const fits = ({ covers, waiting, ...each }: SharedQuestion) =>
      each.substance === substance && (covers ? covers.has(member) : !waiting.has(member));
    const question = [...this.questions].find(fits) ?? this.open(substance, member.asked);
    member.asked++;
    question.waiting.set(member, request);
    question.covers?.delete(member);
    this.changes.notify();
    const left = deferred<boolean>();
    const forget = onAbort(signal, () => {
      left.resolve(false);
      question.waiting.delete(member);
      if (question.waiting.size > 0 || question.isAnswered) return;
      this.questions.delete(question);
      question.withdrawn.abort(signal.reason);
      this.changes.notify();
    });
    return Promise.race([left.promise, question.answer.promise]).finally(forget);
  }

  /** All that the person reads, word for word: the same codes may stand for another file or another rule. */
  private substanceOf({
    tool,
    summary,
    reasons,
    grounds,
    arguments: input,
    target,
  }: ApprovalRequest): string {
    const telling = Object.entries(input).filter(([name]) => !this.incidental.includes(name));
    const isLocal = target === "local";
    return canonicalJson([isLocal, tool, summary, reasons, grounds ?? [], Object.fromEntries(telling)]);
  }

  /** `earlier` is how many questions its first member put before. One that has put more has asked something else. */
  private open(substance: string, earlier: number): SharedQuestion {
    const question: SharedQuestion = {
      substance,
      waiting: new Map(),
      answer: deferred<boolean>(),
      isAnswered: false,
      withdrawn: new AbortController(),
    };
    this.questions.add(question);
    const mayAsk = ({ state, asked }: Member) =>
      (state === "queued" || state === "running") && asked <= earlier;
    const put = async () => {
      await this.gather(question, mayAsk);
      return this.turn(() => this.show(question, mayAsk));
    };
    void put()
      .catch(() => false)
      .then((approved) => {
        question.isAnswered = true;
        question.answer.resolve(approved);
      });
    return question;
  }

  /** A member whose turn has not come is not waited for, since those that ask may hold every turn. */
  private async gather({ withdrawn }: SharedQuestion, mayAsk: (member: Member) => boolean): Promise<void> {
    const deadline = performance.now() + GATHER_MS;
    const isUnheard = (member: Member) => member.state === "running" && mayAsk(member);
    while ([...this.members.values()].some(isUnheard) && !withdrawn.signal.aborted) {
      const left = deadline - performance.now();
      if (left <= 0) return;
      await within(Math.ceil(left), this.changes.next());
    }
  }

  private async show(question: SharedQuestion, mayAsk: (member: Member) => boolean): Promise<boolean> {
    const { waiting, withdrawn } = question;
    const [first] = waiting.values();
    if (!first) return false;
    const named = [...this.members.values()].filter((member) => waiting.has(member) || mayAsk(member));
    question.covers = new Set(named.filter((member) => !waiting.has(member)));
    const request = forAll(first, named);
    this.person.onProgress({
      kind: "approval",
      message: `Waiting for the person who drives the agent to approve: ${request.summary}`,
      detail: { approver: "agent" },
    });
    this.isAsking = true;
    try {
      // A handler that ignores its signal must not hold up the next question.
      const answer = Promise.resolve(this.person.onApproval(request, { signal: withdrawn.signal }));
      return await unlessAborted(answer, withdrawn.signal);
    } finally {
      this.isAsking = false;
    }
  }
}

/**
 * The names go first in the summary, which every screen shows. `target` lists them too, so that a handler that says yes
 * for one machine does not say it for the others.
 */
function forAll(request: ApprovalRequest, members: Member[]): ApprovalRequest {
  const labels = members.map(({ label }) => label);
  const summary = `${visible(`For ${labels.join(", ")}`)}: ${request.summary}`;
  if (members.length === 1) return request.target === "local" ? { ...request, summary } : request;
  const target = request.target === "local" ? request.target : labels.join(",");
  return { ...request, id: randomId(4), summary, target };
}
