import {
  type ApprovalQueue,
  type LeaseContext,
  type Question,
  type RecordedEvent,
  type ServedLease,
  timeLimited,
  type Waiting,
} from "@tool-host/core";
import {
  Changes,
  type Channel,
  type Frames,
  type FromHost,
  LEASE_KEEP_MS,
  type LeaseInfo,
  randomId,
  ToolHostError,
  unlessAborted,
  within,
} from "@tool-host/protocol";
import type { HostState } from "../state/host-state.ts";
import type { Pairing, Workspace } from "../state/pairing.ts";
import { Ledger } from "./ledger.ts";
import { askOwner } from "./ask-owner.ts";
import type { Pause } from "./pause.ts";
import type { PairingQuota } from "./quotas.ts";
import type { ServedCall } from "./served-call.ts";

export type LeaseEnding = Extract<FromHost, { type: "ended" }>;

/** The parts of the host that every lease uses. */
export interface LeaseHost {
  state: HostState;
  pause: Pause;
  queue: ApprovalQueue;
}

const WIND_DOWN_MS = 5_000;
/** A ping also fails on a sound link, when too many are on their way. */
const PING_AGAIN_MS = 100;

/** One agent process's hold on a workspace. It is connected, then down and connected any number of times, then ended. */
export class Lease implements ServedLease {
  readonly id = randomId();
  readonly since = new Date().toISOString();
  readonly ledger = new Ledger<ServedCall>();
  readonly running = new Map<ServedCall, Promise<void>>();
  /** What the owner has allowed for this visit. */
  readonly granted = new Set<string>();
  /** The only channel whose calls count. */
  channel: Channel | undefined;
  /** When the link went down, while it is. */
  downSince: number | undefined;

  /** Set if the agent takes offers of tools. */
  describe: (() => LeaseInfo) | undefined;

  private frames: Frames<FromHost> | undefined;
  private readonly attachments = new Changes();
  private keeping: NodeJS.Timeout | undefined;

  constructor(
    private readonly host: LeaseHost,
    readonly pairing: Pick<Pairing, "pairingId" | "agent" | "machineId">,
    readonly workspace: Workspace,
    readonly process: string,
    readonly context: LeaseContext,
    readonly quota: PairingQuota,
    private readonly events: { linkChanged: () => void; expired: (lease: Lease) => void },
  ) {}

  get queue(): ApprovalQueue {
    return this.host.queue;
  }

  /** Throws once it has been revoked. */
  currentPairing(): Pairing {
    return this.host.state.pairing(this.pairing.pairingId);
  }

  policy() {
    return { ...this.host.state.policyContext(this.currentPairing(), this.context), granted: this.granted };
  }

  confines(): boolean {
    const { state } = this.host;
    return (
      state.livePairing(this.pairing.pairingId)?.mode === "sandbox" && state.sandboxProblem() === undefined
    );
  }

  refuseIfPaused(): void {
    this.host.pause.refuseIfOn();
  }

  /** `event`, with whom it is about. */
  attributed<Event extends object>(event: Event) {
    return { ...event, agent: this.pairing.agent.name, workspace: this.workspace.id };
  }

  record(event: RecordedEvent) {
    return this.quota.audit.tryAppend(this.attributed(event));
  }

  get isAway(): boolean {
    return this.downSince !== undefined;
  }

  /**
   * An agent that has died looks like one whose link has dropped, so a call's question is withdrawn for as long as the
   * link is down. One whose yes lasts is about no call, and stays.
   */
  ask(question: Question, signal: AbortSignal, onPosted: (waiting: Waiting) => void) {
    const { pairing, workspace, granted } = this;
    const isAway = question.card?.lasting ? undefined : () => this.isAway;
    return askOwner(
      this.host,
      { pairing, workspaceId: workspace.id, granted, isAway },
      question,
      signal,
      onPosted,
    );
  }

  /**
   * Holds a yes until the agent has shown that it is still there. A machine that lost its power closes no link, and
   * seems connected until its heartbeats are missed.
   */
  async requirePresence(wanted: AbortSignal): Promise<void> {
    const hear = async (signal: AbortSignal) => {
      for (let isHeard = false; !isHeard;) {
        const attached = this.attachments.next().then(() => false);
        const answered = this.channel?.flush().then((isThere) => isThere || within(PING_AGAIN_MS, attached));
        isHeard = (await unlessAborted(Promise.race([attached, answered ?? attached]), signal)) ?? false;
      }
    };
    if (await timeLimited(this.host.state.approvalSeconds() * 1000, wanted, hear))
      throw new ToolHostError(
        "ApprovalExpired",
        "The link was down when this was approved, and stayed down, so the call did not run. Call again.",
      );
  }

  /** Binds the lease to `channel`. Whatever is still on its way over an older one is refused when it arrives. */
  attach(channel: Channel, frames: Frames<FromHost>): void {
    const old = this.frames;
    [this.channel, this.frames, this.downSince] = [channel, frames, undefined];
    clearTimeout(this.keeping);
    old?.destroy();
    for (const call of this.running.keys()) call.fence();
    frames.listen({ message: () => undefined, closed: () => this.frames === frames && this.detach() });
    this.attachments.notify();
    this.linkChanged();
  }

  /** Tells the agent that other tools are on offer now. One whose link is down learns it when that is back. */
  announceTools(): void {
    if (this.describe) this.frames?.send({ type: "leased", lease: this.describe() });
  }

  callId(seq: number): string {
    return `${this.id}:${seq}`;
  }

  /** For calls whose own streams could not carry the cancellation. They may be settled already. */
  cancel(seqs: readonly number[]): void {
    const ids = new Set(seqs.map((seq) => this.callId(seq)));
    for (const call of this.running.keys()) if (ids.has(call.id)) call.cancel();
  }

  async end(ending: LeaseEnding): Promise<void> {
    const { frames } = this;
    this.frames = this.channel = undefined;
    clearTimeout(this.keeping);
    frames?.send(ending);
    frames?.end();
    for (const call of this.running.keys()) call.cancel(new ToolHostError("LeaseLost", ending.message));
    // The lease closes last, so that a call that is winding down leaves nothing in its folder.
    await within(WIND_DOWN_MS, Promise.allSettled(this.running.values()));
    this.ledger.clear();
    await this.context.close();
  }

  private detach(): void {
    [this.channel, this.frames, this.downSince] = [undefined, undefined, performance.now()];
    this.keeping = setTimeout(() => this.events.expired(this), LEASE_KEEP_MS).unref();
    this.linkChanged();
  }

  private linkChanged(): void {
    if (this.running.size > 0) this.queue.changed();
    this.events.linkChanged();
  }
}
