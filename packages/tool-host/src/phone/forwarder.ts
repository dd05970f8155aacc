import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type ApprovalQueue, explain, type Waiting, type Words } from "@tool-host/core";
import { Backoff, Changes, randomId, within } from "@tool-host/protocol";
import type { HostState } from "../state/host-state.ts";
import { BY_PHONE, type Phone, type PhoneLinkStatus } from "../state/phone.ts";
import { ownerLanguage } from "../state/preferences.ts";
import { KINDS, questionText, WORDS } from "./message.ts";
import type { Ntfy } from "./ntfy.ts";
import { machineName, openNtfy, storedAddress } from "./setup.ts";

/** Of one agent. Its other questions follow as these end. */
const MAX_SHOWN = 5;
/** An agent may make the phone ring this often in a row, and then once in `RING_MS`. What is answered there is not counted. */
const MAX_RINGS = 10;
const RING_MS = 60_000;
/** A subscription that has lasted this long is made again before its end counts as a problem. */
const STEADY_MS = 10_000;
const CLOSING_MS = 2_000;

/** A question that has been put to the phone, or is about to be. */
interface Sent {
  sequenceId: string;
  /** One for each button. They have nothing in common, and are stored nowhere. */
  tokens: { allow?: string; decline: string };
  /** Set while the server is known to hold it. */
  messageId?: string;
}

/** Digests are compared, so the time that it takes tells nothing of a token. */
const digestOf = (token: string) => createHash("sha256").update(token).digest("hex");

/** Puts the queue's questions to a phone, and takes its answers. One loop listens and one sends, and neither throws. */
export class QuestionForwarder {
  /** By the question itself, since a later one could have the same id. */
  private readonly sent = new Map<Waiting, Sent>();
  /** The sequence ids of notifications whose questions are over. */
  private readonly stale = new Set<string>();
  /** For each agent, when its rings so far will have been paid for. */
  private readonly ringsPaidAt = new Map<string | undefined, number>();
  private readonly problems: { listening?: Words; sending?: Words } = {};
  private readonly changes = new Changes();
  private readonly stopped = new AbortController();
  private readonly unwatch: () => void;
  private ntfy: Ntfy | undefined;
  private isListening = false;
  /** How many subscriptions have begun, and in which of them the server's notifications were last compared with ours. */
  private readonly subscriptions = { begun: 0, compared: 0 };
  private told: string | undefined;

  constructor(
    private readonly state: HostState,
    private readonly queue: ApprovalQueue,
    private readonly phone: Phone,
    private readonly onStatus: (status: PhoneLinkStatus) => void,
  ) {
    this.unwatch = queue.watch(
      () => this.retire(queue.list()),
      () => false,
    );
    void this.listen();
    void this.send();
  }

  /** No button works from now on. A server that is slow keeps its notifications. */
  async close(): Promise<void> {
    const { ntfy } = this;
    this.stopped.abort();
    this.unwatch();
    this.retire([]);
    if (!ntfy) return;
    await within(CLOSING_MS, Promise.allSettled([...this.stale].map((id) => ntfy.withdraw(id))));
    await ntfy.close();
  }

  private get isStopped(): boolean {
    return this.stopped.signal.aborted;
  }

  /** False from the moment that this phone is removed, even if the host has not been told. */
  private isWanted(): boolean {
    return !this.isStopped && this.state.currentPhone()?.id === this.phone.id;
  }

  /** Forgets the tokens of all questions but `waiting`. */
  private retire(waiting: Waiting[]): void {
    for (const [question, { sequenceId }] of this.sent) {
      if (waiting.includes(question)) continue;
      this.sent.delete(question);
      this.stale.add(sequenceId);
    }
    this.changes.notify();
  }

  private take(answer: string): void {
    const given = digestOf(answer);
    for (const [{ id, from }, { tokens }] of this.sent) {
      const approved = tokens.allow !== undefined && given === digestOf(tokens.allow);
      if (!approved && given !== digestOf(tokens.decline)) continue;
      if (!this.isWanted()) return;
      this.ringsPaidAt.set(from, (this.ringsPaidAt.get(from) ?? 0) - RING_MS);
      this.queue.answer(id, { approved, by: BY_PHONE });
      return;
    }
  }

  private async listen(): Promise<void> {
    const backoff = new Backoff();
    while (!this.isStopped) {
      let openedAt = Infinity;
      const onOpen = () => {
        if (this.isListening) return;
        [openedAt, this.isListening, this.problems.listening] = [performance.now(), true, undefined];
        this.subscriptions.begun++;
        this.changes.notify();
      };
      const error = await this.subscribe(onOpen).catch((thrown: unknown) => thrown);
      this.isListening = false;
      const upMs = Math.max(0, performance.now() - openedAt);
      if (upMs < STEADY_MS) this.report("listening", error);
      await this.pause(backoff.next(upMs));
    }
  }

  private async subscribe(onOpen: () => void): Promise<void> {
    if (!this.ntfy) {
      const address = await storedAddress(this.state, this.phone);
      if (this.isStopped) return;
      this.ntfy = openNtfy(this.state, address);
    }
    await this.ntfy.listen(onOpen, (answer) => this.take(answer));
  }

  /** Only while answers are heard, so that no button is offered which leads nowhere. */
  private async send(): Promise<void> {
    let backoff = new Backoff();
    while (!this.isStopped) {
      const changed = this.changes.next();
      try {
        const waitMs = this.isListening && this.ntfy ? await this.catchUp(this.ntfy) : Infinity;
        backoff = new Backoff();
        await (waitMs === Infinity ? changed : within(waitMs, changed));
      } catch (error) {
        this.report("sending", error);
        await this.pause(backoff.next());
      }
    }
  }

  /** Brings the phone in step with the queue. Resolves to how soon a question that was held back may go. */
  private async catchUp(ntfy: Ntfy): Promise<number> {
    if (this.subscriptions.compared < this.subscriptions.begun) await this.compare(ntfy);
    let waitMs = Infinity;
    for (const question of this.queue.list()) {
      if (this.sent.get(question)?.messageId !== undefined) continue;
      const heldMs = this.heldBackMs(question);
      if (heldMs > 0) waitMs = Math.min(waitMs, heldMs);
      else await this.publish(ntfy, question);
    }
    for (const sequenceId of this.stale) {
      await ntfy.withdraw(sequenceId);
      this.stale.delete(sequenceId);
    }
    this.report("sending");
    return waitMs;
  }

  /** A server that was restarted may have lost questions, and a host that was killed has left some behind. */
  private async compare(ntfy: Ntfy): Promise<void> {
    const { begun } = this.subscriptions;
    const held = await ntfy.held();
    const live = [...this.sent.values()];
    for (const sent of live) if (!held.some(({ id }) => id === sent.messageId)) sent.messageId = undefined;
    const left = held
      .map(({ sequenceId }) => sequenceId)
      .filter((id) => id.startsWith(`${this.phone.id}-`) && /^[\w-]+$/.test(id))
      .filter((id) => !live.some(({ sequenceId }) => sequenceId === id));
    for (const sequenceId of left) this.stale.add(sequenceId);
    this.subscriptions.compared = begun;
  }

  private heldBackMs(question: Waiting): number {
    const shown = [...this.sent.keys()].filter((each) => each !== question && each.from === question.from);
    if (shown.length >= MAX_SHOWN) return Infinity;
    return (this.ringsPaidAt.get(question.from) ?? -Infinity) - performance.now() - (MAX_RINGS - 1) * RING_MS;
  }

  private async publish(ntfy: Ntfy, question: Waiting): Promise<void> {
    const card = await this.queue.cardOf(question.id);
    if (!card || !this.queue.list().includes(question) || !this.isWanted()) return;
    const language = ownerLanguage(this.state);
    const { message, mayAllow } = questionText(question, card, language);
    // Sent again, it keeps its tokens: the first notification may have arrived after all.
    const sent = this.sent.get(question) ?? {
      sequenceId: `${this.phone.id}-${randomId(8)}`,
      tokens: { allow: mayAllow ? randomId() : undefined, decline: randomId() },
    };
    this.sent.set(question, sent);
    const [{ sequenceId, tokens }, words] = [sent, WORDS[language]];
    const buttons = [
      ...(mayAllow && tokens.allow !== undefined ? [{ label: words.allow, answer: tokens.allow }] : []),
      { label: words.decline, answer: tokens.decline },
    ];
    const title = words.title(machineName(this.state), KINDS[card.action][language]);
    sent.messageId = await ntfy.publish({ title, message, sequenceId, buttons });
    const paidAt = Math.max(performance.now(), this.ringsPaidAt.get(question.from) ?? 0);
    this.ringsPaidAt.set(question.from, paidAt + RING_MS);
  }

  private report(part: "listening" | "sending", error?: unknown): void {
    if (this.isStopped) return;
    const why = error === undefined ? undefined : explain(error);
    this.problems[part] = why && { en: why.en, zh: why.zh };
    const problem = this.problems.listening ?? this.problems.sending;
    if (this.told === (problem?.en ?? "")) return;
    this.told = problem?.en ?? "";
    this.onStatus({ online: problem === undefined, problem });
  }

  private pause(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.stopped.signal }).catch(() => undefined);
  }
}
