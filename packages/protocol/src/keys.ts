import {
  createHash,
  createPrivateKey,
  createPublicKey,
  diffieHellman,
  type KeyObject,
  randomBytes,
  sign,
  verify,
} from "node:crypto";
import * as z from "zod";
import { orUndefined } from "./errors.ts";

export const ROLES = ["agent", "host"] as const;
export type Role = (typeof ROLES)[number];

/** 32 bytes in base64url. */
export const Key = z.string().regex(/^[\w-]{43}$/);
export const Signature = z.string().regex(/^[\w-]{86}$/);

/** Ed25519 for logins and revocations; X25519 for the claim and the channel. */
export const PublicKeys = z.object({ sign: Key, box: Key });
export type PublicKeys = z.infer<typeof PublicKeys>;

/** The bytes that are hashed or signed for one purpose. No two lists of parts give the same bytes. */
export function statement(purpose: string, ...parts: (string | number)[]): Buffer {
  return Buffer.from(JSON.stringify(["tool-host", purpose, ...parts]));
}

export function digest(purpose: string, ...parts: (string | number)[]): Buffer {
  return createHash("sha256")
    .update(statement(purpose, ...parts))
    .digest();
}

export function randomId(bytes = 16): string {
  return randomBytes(bytes).toString("hex");
}

/** A short name for a pair of keys. Trust always rests on the keys themselves. */
export function idOf(keys: PublicKeys): string {
  return digest("id", keys.sign, keys.box).toString("hex").slice(0, 16);
}

export function sameKeys(a: PublicKeys, b: PublicKeys): boolean {
  return a.sign === b.sign && a.box === b.box;
}

const publicKey = (crv: string, x: string) => createPublicKey({ format: "jwk", key: { kty: "OKP", crv, x } });

export function isSignedBy(keys: PublicKeys, signed: Buffer, signature: string): boolean {
  const bytes = Buffer.from(signature, "base64url");
  return orUndefined(() => verify(null, signed, publicKey("Ed25519", keys.sign), bytes)) ?? false;
}

/** The PKCS #8 headers that stand before a raw private key (RFC 8410). */
const PKCS8 = { sign: "302e020100300506032b657004220420", box: "302e020100300506032b656e04220420" };

function privateKey(use: keyof typeof PKCS8, raw: Buffer): KeyObject {
  return createPrivateKey({
    format: "der",
    type: "pkcs8",
    key: Buffer.concat([Buffer.from(PKCS8[use], "hex"), raw]),
  });
}

/** One role's keys on one machine. The secret half is private to the object, so logging it shows nothing. */
export class Identity {
  readonly keys: PublicKeys;
  readonly id: string;
  readonly #secret: Buffer;
  readonly #signing: KeyObject;
  readonly #boxing: KeyObject;

  static newSecret(): string {
    return randomBytes(64).toString("base64url");
  }

  constructor(secret: string) {
    this.#secret = Buffer.from(secret, "base64url");
    this.#signing = privateKey("sign", this.#secret.subarray(0, 32));
    this.#boxing = privateKey("box", this.boxSecret());
    const raw = (key: KeyObject) => createPublicKey(key).export({ format: "jwk" }).x ?? "";
    this.keys = { sign: raw(this.#signing), box: raw(this.#boxing) };
    this.id = idOf(this.keys);
  }

  sign(signed: Buffer): string {
    return sign(null, signed, this.#signing).toString("base64url");
  }

  boxSecret(): Buffer {
    return this.#secret.subarray(32);
  }

  sharedSecret(peer: PublicKeys): Buffer {
    return diffieHellman({ privateKey: this.#boxing, publicKey: publicKey("X25519", peer.box) });
  }
}
