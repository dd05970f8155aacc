import { builtinTools } from "@tool-host/capabilities";
import type { HostCall, HostLease } from "@tool-host/core";
import { hasDied, processMark } from "@tool-host/platform";
import {
  type AgentChannel,
  Backoff,
  Changes,
  deferred,
  type FromAgent,
  type FromHost,
  type LeaseInfo,
  messageOf,
  type Outcome,
  ToolHostError,
  unlessAborted,
  within,
} from "@tool-host/protocol";
import { type Link, linkLost, request } from "./link.ts";
import { RemoteCall } from "./remote-call.ts";
import { markSharing } from "./sharing-marks.ts";

type Ending = Omit<Extract<FromHost, { type: "ended" }>, "type">;

/** What an agent says of itself with each lease that it takes. */
export type LeaseTerms = Pick<Extract<FromAgent, { type: "lease" }>, "oneCall" | "keyId">;

/** The call that a lease is wanted for, so that an owner who has paused can see what was tried. */
export type IntendedCall = Extract<FromAgent, { type: "lease" }>["call"];

/** More is not worth sending twice. */
const MAX_INTENDED_CHARACTERS = 32 * 1024;

/** While a call waits, the hub is asked at least this often. */
const EAGER_REDIAL_MS = 1_000;
/** A hub that is being restarted gets this long before a waiting call starts one itself. */
const HUB_RETURN_MS = 4_000;
/** Outcomes are mostly settled by the next call. This is for the last of a run. */
const SETTLE_MS = 1_000;
const RELEASE_MS = 10_000;

const knownTools = builtinTools.map(({ name }) => name);

/** This process's hold on one workspace. It is up, then down and up any number of times, then ended. */
export class RemoteLease implements HostLease {
  info!: LeaseInfo;
  ending: Ending | undefined;

  private channel: AgentChannel | undefined;
  private problem: unknown;
  private waiters = 0;
  private readonly changes = new Changes();
  private readonly wake = new Changes();

  private lastSeq = 0;
  private readonly open = new Set<number>();
  private settled: number[] = [];
  private readonly cancelled = new Set<number>();
  // oxlint-disable-next-line no-unused-private-class-members -- `??=` reads it.
  private settling: NodeJS.Timeout | undefined;

  private constructor(
    readonly link: Link,
    readonly terms: LeaseTerms,
  ) {}

  static async acquire(
    link: Link,
    workspaceId: string | undefined,
    terms: LeaseTerms,
    intended?: IntendedCall,
  ): Promise<RemoteLease> {
    const lease = new RemoteLease(link, terms);
    const isSmall = JSON.stringify(intended?.input ?? null).length <= MAX_INTENDED_CHARACTERS;
    const call = intended && { tool: intended.tool, input: isSmall ? intended.input : null };
    const wanted = { workspaceId, process: processMark(), knownTools, call, ...terms };
    await link.leaseWith((channel) => lease.hold(channel, { type: "lease", ...wanted }));
    if (lease.ending) throw new ToolHostError("LeaseLost", lease.ending.message);
    const processes = lease.info.processes.filter(hasDied);
    if (processes.length === 0 || !lease.current) return lease;
    const answer = await request(lease.current, { type: "release", processes }).catch(() => undefined);
    if (answer?.type === "done" && answer.twin) link.warnOfTwin();
    return lease;
  }

  /** The channel, while the link is up. */
  get current(): AgentChannel | undefined {
    return this.channel?.isOpen ? this.channel : undefined;
  }

  /** Waits for the link. Resolves to undefined if the lease ends, and rejects with the cause after `ms`. */
  async reconnected(ms: number, signal: AbortSignal | undefined): Promise<AgentChannel | undefined> {
    const deadline = performance.now() + ms;
    this.waiters++;
    this.wake.notify();
    try {
      while (!this.current && !this.ending) {
        const left = deadline - performance.now();
        if (left <= 0) throw this.problem instanceof ToolHostError ? this.problem : linkLost();
        await within(left, unlessAborted(this.changes.next(), signal));
      }
      return this.current;
    } finally {
      this.waiters--;
    }
  }

  async request<Type extends FromHost["type"]>(message: FromAgent, expected: Type) {
    const answer = this.current && (await request(this.current, message));
    if (answer?.type !== expected) throw linkLost();
    return answer as Extract<FromHost, { type: Type }>;
  }

  async call(call: HostCall): Promise<Outcome> {
    const outcome = this.current && (await new RemoteCall(this, call).run(this.current));
    if (!outcome) throw linkLost();
    return outcome;
  }

  /** Numbers a call that is about to be sent. */
  begin(): number {
    this.open.add(++this.lastSeq);
    return this.lastSeq;
  }

  /** Lets the host forget a call. `unheard` says that it was cancelled and the host may not know. */
  settle(seq: number, { unheard = false } = {}): void {
    this.open.delete(seq);
    this.settled.push(seq);
    if (unheard) this.cancelled.add(seq);
    this.settling ??= setTimeout(() => {
      this.settling = undefined;
      // While the link is down there is nothing to do: a resume settles everything that is not open.
      if (this.current && this.settled.length + this.cancelled.size > 0)
        this.tell(this.current).catch(() => undefined);
    }, SETTLE_MS).unref();
  }

  takeSettled(): number[] {
    return this.settled.splice(0);
  }

  /** Asks the host how things stand now. The lease may turn out to have ended. */
  async refresh(channel: AgentChannel): Promise<void> {
    this.hear(await request(channel, { type: "describe", leaseId: this.info.leaseId, knownTools }));
  }

  async release(): Promise<void> {
    if (this.ending) return;
    this.end({ message: "This process let go of the lease.", byOwner: false });
    // If this process never reaches the host again, the next process of this agent tells it.
    await within(RELEASE_MS, this.link.release(this.info.leaseId));
  }

  end(ending: Ending): void {
    this.ending ??= ending;
    this.channel = undefined;
    this.changes.notify();
    this.wake.notify();
  }

  private async tell(channel: AgentChannel): Promise<void> {
    const [{ leaseId }, cancelled] = [this.info, [...this.cancelled]];
    await request(channel, { type: "settle", leaseId, settled: this.takeSettled(), cancelled });
    for (const seq of cancelled) this.cancelled.delete(seq);
  }

  private hear(message: FromHost): void {
    if (message.type === "ended") this.end(message);
    if (message.type !== "leased") return;
    this.info = message.lease;
    markSharing(this.link.state, this.link.machine.pairingId, this.info);
  }

  private async hold(channel: AgentChannel, message: FromAgent): Promise<void> {
    const unbound = deferred();
    const answer = await request(channel, message, (later) => (later ? this.hear(later) : unbound.resolve()));
    if (answer.type !== "leased" && answer.type !== "ended") throw linkLost();
    this.hear(answer);
    if (this.ending) return;
    this.channel = channel;
    this.changes.notify();
    // A resume that was held up on an older channel can arrive last, and bind the lease to that dead one.
    void unbound.promise.then(async () => {
      if (this.ending) return;
      channel.close();
      await channel.closed;
      await this.redial();
    });
  }

  private async redial(): Promise<void> {
    const [backoff, downSince] = [new Backoff(), performance.now()];
    this.problem = undefined;
    while (!this.ending) {
      const delay = backoff.next();
      await within(this.waiters > 0 ? Math.min(delay, EAGER_REDIAL_MS) : delay, this.wake.next());
      try {
        return await this.resume(this.waiters > 0 && performance.now() - downSince > HUB_RETURN_MS);
      } catch (error) {
        this.problem = error;
        if (this.link.isRevoked) this.end({ message: messageOf(error), byOwner: false });
      }
    }
  }

  private async resume(startHub: boolean): Promise<void> {
    if (this.ending) return;
    const channel = await this.link.channel({ startHub });
    const cancelled = [...this.cancelled];
    await this.hold(channel, {
      type: "resume",
      leaseId: this.info.leaseId,
      lastSeq: this.lastSeq,
      open: [...this.open],
      cancelled,
      knownTools,
    });
    for (const seq of cancelled) this.cancelled.delete(seq);
    if (this.current && this.cancelled.size > 0) this.tell(this.current).catch(() => undefined);
  }
}
