import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from "node:crypto";
import * as z from "zod";
import { orUndefined } from "./errors.ts";
import {
  digest,
  type Identity,
  isSignedBy,
  type PublicKeys,
  type Role,
  ROLES,
  Signature,
  statement,
} from "./keys.ts";

/** Changes only when old and new peers cannot talk at all. Anything less is a capability. */
export const PROTOCOL_VERSION = 1;

export const PairingId = z.string().regex(/^[0-9a-f]{64}$/);

export function pairingIdOf(inviteSecret: string, agent: PublicKeys, host: PublicKeys): string {
  return digest("pairing", inviteSecret, agent.sign, agent.box, host.sign, host.box).toString("hex");
}

/** 80 bits of the pairing id, for two people to compare. */
export function comparisonCode(pairingId: string): string {
  return pairingId
    .slice(0, 20)
    .toUpperCase()
    .replace(/(.{4})(?=.)/g, "$1-");
}

/** A key that only the two ends of a pairing can work out. */
export function pairingKey(
  use: "channel" | "status",
  own: Identity,
  peer: PublicKeys,
  pairingId: string,
): Buffer {
  return Buffer.from(
    hkdfSync("sha256", own.sharedSecret(peer), pairingId, statement(use, PROTOCOL_VERSION), 32),
  );
}

export const Revocation = z.object({ pairingId: PairingId, by: z.enum(ROLES), signature: Signature });
export type Revocation = z.infer<typeof Revocation>;

export function signRevocation(own: Identity, by: Role, pairingId: string): Revocation {
  return { pairingId, by, signature: own.sign(statement("revocation", pairingId, by)) };
}

/** Whether `revocation` ends this very pairing and was signed by the holder of `keys`. */
export function revokes(revocation: Revocation, pairingId: string, keys: PublicKeys): boolean {
  return (
    revocation.pairingId === pairingId &&
    isSignedBy(keys, statement("revocation", pairingId, revocation.by), revocation.signature)
  );
}

/** Never empty, and free of what separates the parts of a place or steers a terminal. */
export const WorkspaceId = z.string().regex(/^[^/\\:,@\p{C}\p{Zl}\p{Zp}]{1,64}$/u);

/** What `list` shows of a host. It travels through the hub, sealed. */
export const HostStatus = z.object({
  paused: z.boolean(),
  workspaces: z.array(z.object({ id: WorkspaceId, busy: z.boolean() })),
  version: z
    .string()
    .regex(/^[\w.+-]{1,64}$/)
    .optional(),
});
export type HostStatus = z.infer<typeof HostStatus>;

const [NONCE_BYTES, TAG_BYTES] = [12, 16];

export function sealStatus(status: HostStatus, key: Buffer): string {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv("aes-256-gcm", key, nonce);
  const json = JSON.stringify(status);
  // Padded, so that the length does not tell `true` from `false`.
  const text = Buffer.concat([
    cipher.update(json.padEnd(Math.ceil(json.length / 256) * 256)),
    cipher.final(),
  ]);
  return Buffer.concat([nonce, cipher.getAuthTag(), text]).toString("base64url");
}

export function openStatus(sealed: string, key: Buffer): HostStatus | undefined {
  const bytes = Buffer.from(sealed, "base64url");
  return orUndefined(() => {
    const decipher = createDecipheriv("aes-256-gcm", key, bytes.subarray(0, NONCE_BYTES), {
      authTagLength: TAG_BYTES,
    });
    decipher.setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
    const text = Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]);
    return HostStatus.parse(JSON.parse(text.toString()));
  });
}
