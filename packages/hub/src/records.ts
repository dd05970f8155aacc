import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { hubFolder, makePrivateFolder, parseState, writeState } from "@tool-host/platform";
import { Claim, idOf, InviteId, Inviter, Key, Revocation } from "@tool-host/protocol";
import * as z from "zod";

/** An invite, which a claim turns into a pairing, which a revocation ends. Each step is one atomic write. */
const PairingRecord = z.object({
  inviteId: InviteId,
  inviter: Inviter,
  tokenHash: Key,
  expiresAt: z.iso.datetime(),
  secretApart: z.boolean().optional(),
  /** Its link names loopback, so its host dials nothing else. */
  loopback: z.boolean().optional(),
  claim: Claim.optional(),
  revocation: Revocation.optional(),
  /** Set while the host has not heard of the agent's revocation: until when the hub stays open for it. */
  untoldUntil: z.iso.datetime().optional(),
});
export type PairingRecord = z.infer<typeof PairingRecord>;

const FORMAT = { version: 1, schema: PairingRecord };

const folderIn = (home: string) => join(hubFolder(home), "pairings");

export function recordPaths(home: string): string[] {
  const folder = folderIn(home);
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => name.endsWith(".json")).map((name) => join(folder, name));
}

export const readRecord = (path: string): PairingRecord => parseState(path, readFileSync(path), FORMAT);

/** Everything that the hub remembers: one file a record, all of it also in memory. It holds no secret. */
export class PairingRecords {
  private readonly byInvite = new Map<string, PairingRecord>();
  private readonly byPairing = new Map<string, PairingRecord>();
  private readonly byAgent = new Map<string, Map<string, PairingRecord>>();

  private readonly folder: string;

  constructor(home: string) {
    this.folder = makePrivateFolder(folderIn(home));
    for (const path of recordPaths(home)) this.index(readRecord(path));
  }

  invite(inviteId: string): PairingRecord | undefined {
    return this.byInvite.get(inviteId);
  }

  pairing(pairingId: string): PairingRecord | undefined {
    return this.byPairing.get(pairingId);
  }

  pairingIds(): Set<string> {
    return new Set(this.byPairing.keys());
  }

  all(): PairingRecord[] {
    return [...this.byInvite.values()];
  }

  countOf(agentId: string): number {
    return this.byAgent.get(agentId)?.size ?? 0;
  }

  ofAgent(agentId: string): PairingRecord[] {
    return [...(this.byAgent.get(agentId)?.values() ?? [])];
  }

  /** Synchronous, so that checking an invite and spending it cannot be told apart by a racing claim. */
  put(record: PairingRecord): void {
    writeState(this.pathOf(record), record, FORMAT);
    this.index(record);
  }

  remove(record: PairingRecord): void {
    rmSync(this.pathOf(record), { force: true });
    this.byInvite.delete(record.inviteId);
    this.byPairing.delete(record.claim?.pairingId ?? "");
    this.byAgent.get(idOf(record.inviter.keys))?.delete(record.inviteId);
  }

  private index(record: PairingRecord): void {
    const agentId = idOf(record.inviter.keys);
    this.byInvite.set(record.inviteId, record);
    if (record.claim) this.byPairing.set(record.claim.pairingId, record);
    const own = this.byAgent.get(agentId) ?? new Map<string, PairingRecord>();
    this.byAgent.set(agentId, own.set(record.inviteId, record));
  }

  private pathOf(record: PairingRecord): string {
    return join(this.folder, `${record.inviteId}.json`);
  }
}
