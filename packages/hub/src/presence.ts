import {
  type HubReply,
  type HubRequestOf,
  keepAlive,
  setupMs,
  ToolHostError,
  TWIN_MS,
  within,
} from "@tool-host/protocol";
import type { HubPeer } from "./peer.ts";
import { Quota } from "./quota.ts";

/** The hub gives up on a host before the agent gives up on the hub, so that the agent learns which one is away. */
const ANSWER_SHARE = 0.75;
/** How long a host that is connected has to show that it is alive, when another comes with its keys. */
const PROOF_MS = 3_000;
/** A frame that comes in two reads must not cost a host its socket when others have used up the quota. */
const FREE_UNFINISHED_BYTES = 4_096;

/** A pairing, and the agent against whose limits it counts. */
export interface PairingRef {
  pairingId: string;
  agentId: string;
}

/** A host's waiting socket. */
export interface OnlineHost extends PairingRef {
  peer: HubPeer;
  /** Sealed for the agent. */
  status: string;
  answerMs: number;
  twinUntil: number;
}

type ListenRequest = HubRequestOf<"listen">;

const hasTwin = ({ twinUntil }: OnlineHost) => twinUntil > performance.now();

/** Which hosts are online. */
export class OnlineHosts {
  private readonly hosts = new Map<string, OnlineHost>();
  /** Sockets that wait to hear whether the pairing's present one is alive. */
  private readonly contenders = new Map<string, HubPeer>();
  private readonly statuses = new Quota("statuses");

  constructor(private readonly onGone: (onlineHost: OnlineHost) => void) {}

  of(pairingId: string): OnlineHost | undefined {
    return this.hosts.get(pairingId);
  }

  all(): OnlineHost[] {
    return [...this.hosts.values()];
  }

  report(pairingId: string): HubReply<"sync">["online"][number] | undefined {
    const onlineHost = this.of(pairingId);
    return onlineHost && { pairingId, status: onlineHost.status, ...(hasTwin(onlineHost) && { twin: true }) };
  }

  count(): { online: number; twins: number } {
    return { online: this.hosts.size, twins: this.all().filter(hasTwin).length };
  }

  listen(pairing: PairingRef, peer: HubPeer, request: ListenRequest): void {
    this.countUnfinished(pairing, peer);
    const present = this.of(pairing.pairingId);
    if (!present) return this.admit(pairing, peer, request);
    const release = this.statuses.take(pairing.agentId, request.status.length);
    this.contend(present, peer, request.heartbeatSeconds)
      .finally(release)
      .then((won) => won && this.admit(pairing, peer, request))
      .catch((error: unknown) => (error instanceof ToolHostError ? peer.refuse(error) : peer.drop()));
  }

  /** Takes the pairing offline, and gives the socket that it had. */
  remove(pairingId: string): HubPeer | undefined {
    const peer = this.of(pairingId)?.peer;
    this.hosts.delete(pairingId);
    this.contenders.get(pairingId)?.drop();
    return peer;
  }

  /**
   * A host closes its socket before it dials again, so an older socket is usually dead without the hub knowing it. One
   * that answers belongs to a second copy of the host. That one keeps its place, or the two would take turns for ever.
   */
  private async contend(present: OnlineHost, peer: HubPeer, heartbeatSeconds: number): Promise<boolean> {
    const { pairingId } = present;
    this.contenders.get(pairingId)?.drop();
    this.contenders.set(pairingId, peer);
    const isAlive = await within(Math.min(PROOF_MS, setupMs(heartbeatSeconds) / 4), present.peer.isAlive());
    if (this.contenders.get(pairingId) === peer) this.contenders.delete(pairingId);
    // Also if the newcomer has gone: each wait for an answer that never comes would be kept.
    if (!isAlive) present.peer.drop();
    if (!peer.isOpen || !isAlive) return peer.isOpen;
    present.twinUntil = performance.now() + TWIN_MS;
    present.peer.send({ type: "twin" });
    throw new ToolHostError("AuthenticationFailed", "Another live host is connected with these keys.", {
      twin: true,
    });
  }

  /** A status that is still arriving takes memory too. */
  private countUnfinished({ agentId }: PairingRef, peer: HubPeer): void {
    const held = this.statuses.open(agentId);
    peer.onUnfinished = (bytes) => held.resize(Math.max(0, bytes - FREE_UNFINISHED_BYTES));
    peer.onClose(() => held.resize(0));
  }

  private admit(pairing: PairingRef, peer: HubPeer, { status, heartbeatSeconds }: ListenRequest): void {
    const held = this.statuses.open(pairing.agentId);
    held.resize(status.length);
    const answerMs = ANSWER_SHARE * setupMs(heartbeatSeconds);
    const onlineHost = { ...pairing, peer, status, answerMs, twinUntil: 0 };
    this.of(pairing.pairingId)?.peer.drop();
    this.hosts.set(pairing.pairingId, onlineHost);
    const stop = keepAlive({
      seconds: heartbeatSeconds,
      ping: () => peer.ping(),
      bytesRead: () => peer.transport.bytesRead,
      onDead: () => peer.drop(),
    });
    peer.onMessage = (message) => {
      if (message.type !== "status") return;
      held.resize(message.status.length);
      onlineHost.status = message.status;
    };
    peer.onClose(() => {
      stop();
      held.resize(0);
      if (this.of(pairing.pairingId) === onlineHost) this.hosts.delete(pairing.pairingId);
      this.onGone(onlineHost);
    });
    peer.reply({});
  }
}
