import type { Handovers } from "@tool-host/platform";
import { HOSTS_RETURN_MS, randomId, type Revocation, ToolHostError } from "@tool-host/protocol";
import type { HubPeer } from "./peer.ts";
import { type OnlineHost, OnlineHosts, type PairingRef } from "./presence.ts";
import { Quota } from "./quota.ts";
import { splice, standBy } from "./splice.ts";

interface PendingDial {
  agent: HubPeer;
  /** Where the agent would take the host's socket itself. */
  receiver: string | undefined;
  onlineHost: OnlineHost;
  timer: NodeJS.Timeout;
}

interface Circuit extends PairingRef {
  agent: HubPeer;
  isHandedOver: boolean;
  bytes: () => number;
}

const offline = (what: string, detail?: { dueInMs: number }) =>
  new ToolHostError(
    "HostOffline",
    `It ${what}. Check that it is awake and that tool-host serve runs there.`,
    detail,
  );

/** Joins an agent's socket to the one that its host dials for it, or hands it that one. */
export class Relay {
  private readonly dials = new Map<string, PendingDial>();
  private readonly relays = new Set<Circuit>();
  private readonly quotas = { pairing: new Quota("pairingRelays"), agent: new Quota("agentRelays") };
  readonly presence = new OnlineHosts((onlineHost) => {
    for (const [ticket, dial] of this.dials)
      if (dial.onlineHost === onlineHost) this.giveUp(ticket, "went offline");
  });
  private readonly returnBy = performance.now() + HOSTS_RETURN_MS;
  /** The pairings whose hosts have been online since the hub started. */
  private readonly seen = new Set<string>();
  private bytesOfClosed = 0;

  /** `awaited` holds the pairings from before the hub started, whose hosts may still be waiting to redial. */
  constructor(
    private readonly awaited: Set<string>,
    private readonly handovers: Handovers,
  ) {}

  /** Whether its host may have served, and is not connected now. */
  isAway(pairingId: string): boolean {
    return !this.presence.of(pairingId) && (this.seen.has(pairingId) || this.awaited.has(pairingId));
  }

  count(): { online: number; twins: number; relays: number; handedOver: number; bytes: number } {
    const bytes = [...this.relays].reduce((sum, open) => sum + open.bytes(), this.bytesOfClosed);
    const handedOver = [...this.relays].filter((open) => open.isHandedOver).length;
    return { ...this.presence.count(), relays: this.relays.size, handedOver, bytes };
  }

  listen(...[pairing, peer, request]: Parameters<OnlineHosts["listen"]>): void {
    this.awaited.delete(pairing.pairingId);
    this.seen.add(pairing.pairingId);
    this.presence.listen(pairing, peer, request);
  }

  dial({ pairingId, agentId }: PairingRef, agent: HubPeer, receiver?: string): void {
    const onlineHost = this.presence.of(pairingId);
    const dueInMs = Math.round(this.returnBy - performance.now());
    if (!onlineHost)
      throw offline("is offline", dueInMs > 0 && this.awaited.has(pairingId) ? { dueInMs } : undefined);
    this.quotas.pairing.check(pairingId);
    this.quotas.agent.check(agentId);
    agent.onClose(this.hold({ pairingId, agentId }));
    const ticket = randomId();
    const timer = setTimeout(() => this.giveUp(ticket, "does not answer"), onlineHost.answerMs);
    this.dials.set(ticket, { agent, receiver, onlineHost, timer });
    agent.onClose(() => this.take(ticket));
    onlineHost.peer.send({ type: "ring", ticket });
  }

  answer(pairingId: string, ticket: string, host: HubPeer): void {
    const dial = this.dials.get(ticket)?.onlineHost.pairingId === pairingId ? this.take(ticket) : undefined;
    if (!dial?.agent.isOpen) throw new ToolHostError("NotConnected", "The agent that dialled has gone.");
    const [{ agent, receiver }, { agentId }] = [dial, dial.onlineHost];
    if (!host.wantsBare) host.reply({});
    // A host sends nothing before the agent's first bytes, so the hub has read none of the link's.
    const isHandedOver =
      receiver !== undefined && host.isPlain && this.handovers.give(receiver, host.transport);
    agent.reply(isHandedOver ? { handedOver: true } : {});
    const bytes = isHandedOver ? standBy(agent, host) : splice(agent, host);
    const open = { pairingId, agentId, agent, isHandedOver, bytes };
    agent.onClose(() => host.finish());
    host.onClose(() => agent.finish());
    this.relays.add(open);
    agent.onClose(() => {
      this.relays.delete(open);
      this.bytesOfClosed += open.bytes();
      // The host's leg may linger, and until it is gone the relay still counts.
      host.onClose(this.hold(open));
    });
  }

  /** Tells the host, and cuts everything that the pairing has open. */
  revoke(revocation: Revocation): void {
    this.seen.delete(revocation.pairingId);
    const host = this.presence.remove(revocation.pairingId);
    host?.send({ type: "revoked", revocation });
    host?.finish();
    for (const { pairingId, agent } of this.relays) if (pairingId === revocation.pairingId) agent.finish();
  }

  /** Cuts the hosts and relays of every agent but these. */
  keepOnly(agentIds: Set<string>): void {
    for (const { pairingId, agentId } of this.presence.all())
      if (!agentIds.has(agentId)) this.presence.remove(pairingId)?.drop();
    for (const { agentId, agent } of this.relays) if (!agentIds.has(agentId)) agent.drop();
  }

  private hold({ pairingId, agentId }: PairingRef): () => void {
    const releases = [this.quotas.pairing.add(pairingId), this.quotas.agent.add(agentId)];
    return () => releases.forEach((release) => release());
  }

  private take(ticket: string): PendingDial | undefined {
    const dial = this.dials.get(ticket);
    clearTimeout(dial?.timer);
    this.dials.delete(ticket);
    return dial;
  }

  private giveUp(ticket: string, what: string): void {
    this.take(ticket)?.agent.refuse(offline(what));
  }
}
