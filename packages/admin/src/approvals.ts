import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { AgentState, personQueuePaths } from "@tool-host/agent";
import {
  answerApproval,
  type Language,
  listApprovals,
  LONGEST_CARD_MS,
  type TypedAnswer,
  type Waiting,
  watchApprovals,
} from "@tool-host/core";
import { HostState, ownerLanguage } from "@tool-host/host";
import { hasCode, ToolHostError } from "@tool-host/protocol";

const FIND_QUEUES_MS = 500;
/** A queue answers from memory, so one that takes this long is taken to be suspended. */
const SILENT_MS = 3_000;

/** Every approval queue on this machine: the host's, and one for each agent process that cannot ask by itself. */
export class LocalApprovals {
  private readonly hostQueue: string;
  private readonly agent: AgentState;
  /** Set if the host's questions come with their cards. */
  readonly language: Language | undefined;
  /** What each queue last showed. */
  private readonly shown = new Map<string, Waiting[]>();

  constructor(home: string, notify: (text: string) => void, { withCards = false } = {}) {
    const host = new HostState(home);
    this.hostQueue = host.controlPath;
    this.language = withCards ? ownerLanguage(host) : undefined;
    this.agent = new AgentState(home, notify);
  }

  readonly machines = () => this.agent.machines.read().machines;

  /** A silent queue is warned about, and does not hold up the others. */
  async list(): Promise<{ approvals: Waiting[]; complete: boolean }> {
    let complete = true;
    const ask = (queue: string) =>
      this.listAt(queue).catch((error: unknown) => {
        if (!hasCode(error, "Timeout")) throw error;
        const holder =
          queue === this.hostQueue
            ? "tool-host serve"
            : `the agent process ${basename(queue).split("-")[1] ?? ""}`;
        this.agent.notify(
          `Warning: ${holder} does not answer, so its questions are left out. It may be suspended: resume or end it.`,
        );
        complete = false;
        return [];
      });
    const lists = await Promise.all(this.queues().map(async (queue) => [queue, await ask(queue)] as const));
    for (const [queue, waiting] of lists) this.shown.set(queue, waiting);
    return { approvals: this.merged(), complete };
  }

  /** The files that sandboxes have set aside, which the host offers to keep. */
  listSetAside(): Promise<Waiting[]> {
    return this.listAt(this.hostQueue, true);
  }

  /** Gives `show` all of those, at each change, until `signal` aborts. */
  async watchSetAside(show: (offers: Waiting[]) => void, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await watchApprovals(this.hostQueue, show, signal, { standing: true }).catch(() => undefined);
      await sleep(FIND_QUEUES_MS, undefined, { signal }).catch(() => undefined);
    }
  }

  async answer(id: string, answer: TypedAnswer): Promise<void> {
    const { complete } = await this.list();
    if (await this.answerShown(id, answer)) return;
    const isOffered = complete && (await this.listSetAside()).some((each) => each.id === id);
    if (isOffered && (await answerApproval(this.hostQueue, id, answer))) return;
    if (!complete) {
      throw new ToolHostError(
        "Timeout",
        `Approval ${id} was not found, and may wait in the process that does not answer. Resume that, and try again.`,
      );
    }
    throw new ToolHostError(
      "ApprovalExpired",
      `No approval ${id} is waiting on this machine. It was answered, withdrawn or has expired, or it waits on the other machine: the owner answers where tool-host serve runs. See tool-host approvals list.`,
    );
  }

  /** Only a queue that has shown the question is sent the answer: a suspended one would act on it when it wakes. */
  async answerShown(id: string, answer: TypedAnswer): Promise<boolean> {
    for (const [queue, waiting] of [...this.shown])
      if (waiting.some((each) => each.id === id) && (await answerApproval(queue, id, answer))) return true;
    return false;
  }

  /** Gives `show` all that waits, at each change, until `signal` aborts. */
  async watch(show: (waiting: Waiting[]) => void, signal: AbortSignal): Promise<void> {
    const follow = async (queue: string) => {
      const update = (waiting: Waiting[]) => {
        this.shown.set(queue, waiting);
        show(this.merged());
      };
      this.shown.set(queue, []);
      await watchApprovals(queue, update, signal, { language: this.languageAt(queue) }).catch(
        () => undefined,
      );
      const had = this.shown.get(queue)?.length ?? 0;
      this.shown.delete(queue);
      if (had > 0) show(this.merged());
    };
    while (!signal.aborted) {
      for (const queue of this.queues()) if (!this.shown.has(queue)) void follow(queue);
      await sleep(FIND_QUEUES_MS, undefined, { signal }).catch(() => undefined);
    }
  }

  /** An agent's queue holds what hosts have told it, which is without cards. */
  private languageAt(queue: string): Language | undefined {
    return queue === this.hostQueue ? this.language : undefined;
  }

  private listAt(queue: string, standing?: boolean): Promise<Waiting[]> {
    const language = this.languageAt(queue);
    return listApprovals(queue, SILENT_MS + (language ? LONGEST_CARD_MS : 0), { standing, language });
  }

  private queues(): string[] {
    return [this.hostQueue, ...personQueuePaths(this.agent)];
  }

  /** A question stands at two queues when host and agent share a machine. */
  private merged(): Waiting[] {
    const all = [...this.shown.values()].flat();
    return all.filter(({ id }, at) => all.findIndex((other) => other.id === id) === at);
  }
}
