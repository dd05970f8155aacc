import {
  type HubReply,
  type HubRequest,
  keepAlive,
  setupMs,
  ToolHostError,
  TWIN_MS,
  within,
} from "@tool-host/protocol";
import type { Peer } from "./peer.ts";
import { Quota } from "./quota.ts";

/** The hub gives up on a host before the agent gives up on the hub, so that the agent learns which one is away. */
const ANSWER_SHARE = 0.75;
/** How long a host that is connected has to show that it is alive, when another comes with its keys. */
const PROOF_MS = 3_000;
/** A frame that comes in two reads must not cost a host its socket when others have used up the quota. */
const FREE_UNFINISHED_BYTES = 4_096;

/** A pairing, and the agent against whose limits it counts. */
export interface Line {
  pairingId: string;
  agentId: string;
}

/** A host's waiting socket. */
export interface Listener extends Line {
  peer: Peer;
  /** Sealed for the agent. */
  status: string;
  answerMs: number;
  twinUntil: number;
}

type Terms = Extract<HubRequest, { type: "listen" }>;

const twinError = () =>
  new ToolHostError("AuthenticationFailed", "Another live host is connected with these keys.", {
    twin: true,
  });

const hasTwin = ({ twinUntil }: Listener) => twinUntil > performance.now();

/** Which hosts are online. */
export class Presence {
  private readonly listeners = new Map<string, Listener>();
  /** Sockets that wait to hear whether the pairing's present one is alive. */
  private readonly contenders = new Map<string, Peer>();
  private readonly statuses = new Quota("statuses");

  constructor(private readonly onGone: (listener: Listener) => void) {}

  of(pairingId: string): Listener | undefined {
    return this.listeners.get(pairingId);
  }

  all(): Listener[] {
    return [...this.listeners.values()];
  }

  report(pairingId: string): HubReply<"sync">["online"][number] | undefined {
    const listener = this.of(pairingId);
    return listener && { pairingId, status: listener.status, ...(hasTwin(listener) && { twin: true }) };
  }

  count(): { online: number; twins: number } {
    return { online: this.listeners.size, twins: this.all().filter(hasTwin).length };
  }

  listen(line: Line, peer: Peer, terms: Terms): void {
    this.countUnfinished(line, peer);
    const present = this.of(line.pairingId);
    if (!present) return this.admit(line, peer, terms);
    const release = this.statuses.take(line.agentId, terms.status.length);
    this.contend(present, peer, terms)
      .finally(release)
      .then((won) => won && this.admit(line, peer, terms))
      .catch((error: unknown) => (error instanceof ToolHostError ? peer.refuse(error) : peer.drop()));
  }

  /** Takes the pairing offline, and gives the socket that it had. */
  remove(pairingId: string): Peer | undefined {
    const peer = this.of(pairingId)?.peer;
    this.listeners.delete(pairingId);
    this.contenders.get(pairingId)?.drop();
    return peer;
  }

  /**
   * A host closes its socket before it dials again, so an older socket is usually dead without the hub knowing it. One
   * that answers belongs to a second copy of the host. That one keeps its place, or the two would take turns for ever.
   */
  private async contend(present: Listener, peer: Peer, { heartbeatSeconds }: Terms): Promise<boolean> {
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
    throw twinError();
  }

  /** A status that is still arriving takes memory too. */
  private countUnfinished({ agentId }: Line, peer: Peer): void {
    const held = this.statuses.open(agentId);
    peer.onUnfinished = (bytes) => held.resize(Math.max(0, bytes - FREE_UNFINISHED_BYTES));
    peer.onClose(() => held.resize(0));
  }

  private admit(line: Line, peer: Peer, { status, heartbeatSeconds }: Terms): void {
    const held = this.statuses.open(line.agentId);
    held.resize(status.length);
    const listener = {
      ...line,
      peer,
      status,
      answerMs: ANSWER_SHARE * setupMs(heartbeatSeconds),
      twinUntil: 0,
    };
    this.of(line.pairingId)?.peer.drop();
    this.listeners.set(line.pairingId, listener);
    const stop = keepAlive({
      seconds: heartbeatSeconds,
      ping: () => peer.ping(),
      bytesRead: () => peer.transport.bytesRead,
      onDead: () => peer.drop(),
    });
    peer.onMessage = (message) => {
      if (message.type !== "status") return;
      held.resize(message.status.length);
      listener.status = message.status;
    };
    peer.onClose(() => {
      stop();
      held.resize(0);
      if (this.of(line.pairingId) === listener) this.listeners.delete(line.pairingId);
      this.onGone(listener);
    });
    peer.reply({});
  }
}
