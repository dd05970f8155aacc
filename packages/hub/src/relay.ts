import { HOSTS_RETURN_MS, randomId, type Revocation, ToolHostError } from "@tool-host/protocol";
import type { Peer } from "./peer.ts";
import { type Line, type Listener, Presence } from "./presence.ts";
import { Quota } from "./quota.ts";
import { splice } from "./splice.ts";

interface Ring {
  agent: Peer;
  listener: Listener;
  timer: NodeJS.Timeout;
}

interface Circuit extends Line {
  agent: Peer;
  bytes: () => number;
}

const offline = (what: string, detail?: { dueInMs: number }) =>
  new ToolHostError(
    "HostOffline",
    `It ${what}. Check that it is awake and that tool-host serve runs there.`,
    detail,
  );

/** Joins an agent's socket to the one that its host dials for it. */
export class Relay {
  private readonly rings = new Map<string, Ring>();
  private readonly relays = new Set<Circuit>();
  private readonly quotas = { pairing: new Quota("pairingRelays"), agent: new Quota("agentRelays") };
  private readonly presence = new Presence((listener) => {
    for (const [ticket, ring] of this.rings)
      if (ring.listener === listener) this.giveUp(ticket, "went offline");
  });
  private readonly returnBy = performance.now() + HOSTS_RETURN_MS;
  /** The pairings whose hosts have been online since the hub started. */
  private readonly seen = new Set<string>();
  private bytesOfClosed = 0;

  /** `awaited` holds the pairings from before the hub started, whose hosts may still be waiting to redial. */
  constructor(private readonly awaited: Set<string>) {}

  presenceOf(pairingId: string): ReturnType<Presence["report"]> {
    return this.presence.report(pairingId);
  }

  /** Whether its host may have served, and is not connected now. */
  isAway(pairingId: string): boolean {
    return !this.presence.of(pairingId) && (this.seen.has(pairingId) || this.awaited.has(pairingId));
  }

  count(): { online: number; twins: number; relays: number; bytes: number } {
    const bytes = [...this.relays].reduce((sum, open) => sum + open.bytes(), this.bytesOfClosed);
    return { ...this.presence.count(), relays: this.relays.size, bytes };
  }

  listen(...[line, peer, terms]: Parameters<Presence["listen"]>): void {
    this.awaited.delete(line.pairingId);
    this.seen.add(line.pairingId);
    this.presence.listen(line, peer, terms);
  }

  dial({ pairingId, agentId }: Line, agent: Peer): void {
    const listener = this.presence.of(pairingId);
    const dueInMs = Math.round(this.returnBy - performance.now());
    if (!listener)
      throw offline("is offline", dueInMs > 0 && this.awaited.has(pairingId) ? { dueInMs } : undefined);
    this.quotas.pairing.check(pairingId);
    this.quotas.agent.check(agentId);
    agent.onClose(this.hold({ pairingId, agentId }));
    const ticket = randomId();
    const timer = setTimeout(() => this.giveUp(ticket, "does not answer"), listener.answerMs);
    this.rings.set(ticket, { agent, listener, timer });
    agent.onClose(() => this.take(ticket));
    listener.peer.send({ type: "ring", ticket });
  }

  answer(pairingId: string, ticket: string, host: Peer): void {
    const ring = this.rings.get(ticket)?.listener.pairingId === pairingId ? this.take(ticket) : undefined;
    if (!ring?.agent.isOpen) throw new ToolHostError("NotConnected", "The agent that dialled has gone.");
    const [{ agent }, { agentId }] = [ring, ring.listener];
    if (!host.wantsBare) host.reply({});
    agent.reply({});
    const open = { pairingId, agentId, agent, bytes: splice(agent, host) };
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

  private hold({ pairingId, agentId }: Line): () => void {
    const releases = [this.quotas.pairing.add(pairingId), this.quotas.agent.add(agentId)];
    return () => releases.forEach((release) => release());
  }

  private take(ticket: string): Ring | undefined {
    const ring = this.rings.get(ticket);
    clearTimeout(ring?.timer);
    this.rings.delete(ticket);
    return ring;
  }

  private giveUp(ticket: string, what: string): void {
    this.take(ticket)?.agent.refuse(offline(what));
  }
}
