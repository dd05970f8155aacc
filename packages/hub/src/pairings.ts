import type { EnrolledAgents } from "@tool-host/platform";
import {
  hashToken,
  HUB_LIMITS,
  type HubReply,
  type HubRequestOf,
  idOf,
  type InviteFault,
  pastLimit,
  type PublicKeys,
  type Revocation,
  revokes,
  type Role,
  sameKeys,
  ToolHostError,
} from "@tool-host/protocol";
import type { InviteRateLimiter } from "./quota.ts";
import type { PairingRecord, PairingRecords } from "./records.ts";

/** How long the hub waits for a host that was away when its agent revoked it. Hearing of that ends its jobs. */
const UNTOLD_MS = 7 * 86_400_000;

const invalid = (invite: InviteFault, what: string) =>
  new ToolHostError("InviteInvalid", `This invite ${what}. Ask for a new one.`, { invite });

const keysOf = (record: PairingRecord, role: Role) =>
  role === "agent" ? record.inviter.keys : record.claim?.keys;

/** The life of a pairing as the hub sees it: invited, claimed, revoked, forgotten. */
export class Pairings {
  constructor(
    private readonly records: PairingRecords,
    private readonly agents: EnrolledAgents,
    private readonly inviteLimiter: InviteRateLimiter,
    private readonly now: () => number,
  ) {}

  invite(
    agent: PublicKeys,
    { inviteId, tokenHash, name, seconds, secretApart, loopback }: HubRequestOf<"invite">,
  ): HubReply<"invite"> {
    if (this.records.invite(inviteId))
      throw new ToolHostError("InvalidInput", "That invite id is taken. Try again.");
    this.makeRoom(idOf(agent));
    const expiresAt = new Date(this.now() + seconds * 1000).toISOString();
    this.records.put({
      inviteId,
      inviter: { keys: agent, name },
      tokenHash,
      expiresAt,
      secretApart,
      loopback,
    });
    return { expiresAt };
  }

  /** The invite, if it can still be claimed. Looking does not spend it. */
  unspent(inviteId: string, client: string): PairingRecord {
    this.inviteLimiter.check(client);
    const record = this.records.invite(inviteId);
    if (!record || !this.agents.has(record.inviter.keys)) {
      this.inviteLimiter.missed(client);
      throw invalid("unknown", "has expired or is not known to the hub");
    }
    if (record.claim) throw invalid("used", "has already been used");
    if (this.hasLapsed(record)) throw invalid("expired", "has expired");
    return record;
  }

  claim({ inviteId, token, claim }: HubRequestOf<"claim">, client: string): void {
    if (claim.box.length > HUB_LIMITS.claim) throw pastLimit("claim");
    // The same claim again comes from a host that missed the first answer.
    if (this.records.invite(inviteId)?.claim?.box === claim.box) return;
    const record = this.unspent(inviteId, client);
    if (record.tokenHash !== hashToken(token) || this.records.pairing(claim.pairingId)) {
      this.inviteLimiter.missed(client);
      throw new ToolHostError(
        "InviteInvalid",
        "The secret in this invite link is wrong. Copy the link again.",
        { invite: "secret" satisfies InviteFault },
      );
    }
    this.records.put({ ...record, claim });
  }

  /** The pairing, if `keys` are its end in `role`. Anyone else is told the same as for one that does not exist. */
  held(pairingId: string, role: Role, keys: PublicKeys): PairingRecord {
    const record = this.records.pairing(pairingId);
    const expected = record && keysOf(record, role);
    if (!record || !expected || !sameKeys(expected, keys))
      throw new ToolHostError(
        "HostNotRegistered",
        "The hub does not know this pairing. Pair again with a new invite.",
      );
    if (record.revocation ?? this.agents.has(record.inviter.keys)) return record;
    throw new ToolHostError("AuthenticationFailed", "The agent has been removed from this hub.", {
      removed: true,
    });
  }

  /** `isAway`: the host has served, and is not connected now. */
  revoke(revocation: Revocation, isAway: boolean): void {
    const record = this.records.pairing(revocation.pairingId);
    if (!record) return;
    const signer = keysOf(record, revocation.by);
    if (!signer || !revokes(revocation, revocation.pairingId, signer)) {
      throw new ToolHostError("AuthenticationFailed", "Neither end of the pairing signed this revocation.");
    }
    const isUntold = isAway && revocation.by === "agent";
    const untoldUntil = isUntold ? new Date(this.now() + UNTOLD_MS).toISOString() : undefined;
    if (!record.revocation) this.records.put({ ...record, revocation, untoldUntil });
  }

  /** Its host has been given the revocation. */
  told({ untoldUntil, ...record }: PairingRecord): void {
    if (untoldUntil !== undefined) this.records.put(record);
  }

  /** Takes back an invite whose link was never given out. */
  withdraw(inviteId: string): void {
    const record = this.records.invite(inviteId);
    if (record) this.records.remove(record);
  }

  /** The last time at which a host may have reason to dial from beyond loopback. It is infinite for a live pairing. */
  awaitedUntil(): number {
    let last = 0;
    for (const { id } of this.agents.list()) {
      for (const { loopback, claim, revocation, expiresAt, untoldUntil } of this.records.ofAgent(id)) {
        if (loopback) continue;
        if (claim && !revocation) return Infinity;
        const until = claim ? untoldUntil : expiresAt;
        if (until !== undefined) last = Math.max(last, Date.parse(until));
      }
    }
    return last;
  }

  /**
   * Drops pairings whose end the agent has learnt of, and invites that it takes back, claimed or not. A pairing that it
   * revoked itself stays, for the host to find.
   */
  forget(agent: PublicKeys, { pairingIds, inviteIds = [] }: HubRequestOf<"forget">): void {
    for (const record of inviteIds.flatMap((inviteId) => this.records.invite(inviteId) ?? []))
      if (sameKeys(record.inviter.keys, agent)) this.records.remove(record);
    for (const record of pairingIds.flatMap((pairingId) => this.records.pairing(pairingId) ?? [])) {
      if (record.revocation?.by === "host" && sameKeys(record.inviter.keys, agent))
        this.records.remove(record);
    }
  }

  /** What has happened to an agent's invites and pairings. Lapsed invites are dropped on the way. */
  news(agent: PublicKeys, inviteIds: string[]): Omit<HubReply<"sync">, "online"> & { pairingIds: string[] } {
    for (const record of this.records.ofAgent(idOf(agent)))
      if (this.hasLapsed(record)) this.records.remove(record);
    const own = this.records.ofAgent(idOf(agent));
    const [asked, known] = [new Set(inviteIds), new Set(own.map((record) => record.inviteId))];
    return {
      claims: own.flatMap(({ inviteId, claim }) =>
        claim && asked.has(inviteId) ? [{ inviteId, claim }] : [],
      ),
      lapsed: inviteIds.filter((id) => !known.has(id)),
      revocations: own.flatMap(({ revocation }) => (revocation?.by === "host" ? [revocation] : [])),
      pairingIds: own.flatMap(({ claim }) => claim?.pairingId ?? []),
    };
  }

  count(): { invites: number; pairings: number } {
    const all = this.records.all();
    return {
      invites: all.filter((record) => !record.claim && !this.hasLapsed(record)).length,
      pairings: all.filter(({ claim, revocation }) => claim && !revocation).length,
    };
  }

  /** At the limit, a record that is over gives way. A host that has not yet heard of its revocation then finds itself unknown. */
  private makeRoom(agentId: string): void {
    if (this.records.countOf(agentId) < HUB_LIMITS.pairings) return;
    const over = this.records.ofAgent(agentId).find((record) => this.hasLapsed(record) || record.revocation);
    if (!over) throw pastLimit("pairings");
    this.records.remove(over);
  }

  private hasLapsed(record: PairingRecord): boolean {
    return !record.claim && Date.parse(record.expiresAt) <= this.now();
  }
}
