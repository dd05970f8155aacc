import { randomBytes, timingSafeEqual } from "node:crypto";
import * as z from "zod";
import { orUndefined } from "./errors.ts";
import type { Claim } from "./hub-messages.ts";
import { digest, type Identity, PublicKeys, sameKeys } from "./keys.ts";
import { pairingIdOf, WorkspaceId } from "./pairing.ts";

/** What a host tells the agent about itself when it joins. */
const Introduction = z.object({ name: z.string().max(256), workspaces: z.array(WorkspaceId) });
export type Introduction = z.infer<typeof Introduction>;

const Boxed = Introduction.extend({ secret: z.string(), keys: PublicKeys });

const raw = (base64: string) => Buffer.from(base64, "base64url");
const loadNacl = async () => (await import("tweetnacl")).default;

export async function sealClaim(
  host: Identity,
  agent: PublicKeys,
  secret: string,
  about: Introduction,
): Promise<Claim> {
  const nacl = await loadNacl();
  const nonce = randomBytes(nacl.box.nonceLength);
  const message = Buffer.from(JSON.stringify({ ...about, secret, keys: host.keys }));
  const box = Buffer.concat([nonce, nacl.box(message, nonce, raw(agent.box), host.boxSecret())]);
  return {
    pairingId: pairingIdOf(secret, agent, host.keys),
    keys: host.keys,
    box: box.toString("base64url"),
  };
}

/** The host's introduction, if the claim proves the invite's secret and every part of it agrees. */
export async function openClaim(
  agent: Identity,
  secret: string,
  claim: Claim,
): Promise<Introduction | undefined> {
  const nacl = await loadNacl();
  return orUndefined(() => {
    const sealed = raw(claim.box);
    const [nonce, box] = [sealed.subarray(0, nacl.box.nonceLength), sealed.subarray(nacl.box.nonceLength)];
    const message = nacl.box.open(box, nonce, raw(claim.keys.box), agent.boxSecret());
    if (!message) return undefined;
    const { secret: shown, keys, ...about } = Boxed.parse(JSON.parse(Buffer.from(message).toString()));
    const proven = timingSafeEqual(digest("secret", shown), digest("secret", secret));
    return proven && sameKeys(keys, claim.keys) && claim.pairingId === pairingIdOf(secret, agent.keys, keys)
      ? about
      : undefined;
  });
}
