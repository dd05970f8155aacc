import * as z from "zod";
import { WireFailure } from "./decode.ts";
import { digest, Key, PublicKeys, type Role, ROLES, Signature, statement } from "./keys.ts";
import { HOSTS_RETURN_MS, LONGEST_SETUP_MS } from "./link-timing.ts";
import { PairingId, Revocation } from "./pairing.ts";

/** Everything is said to a hub over a WebSocket at this path: one request a socket. */
export const SOCKET_PATH = "/v1/socket";
/** The largest WebSocket message that a hub takes. */
export const MAX_SOCKET_MESSAGE_BYTES = 256 * 1024;

/** A twin that still runs is turned away again within this time, so the report of it lasts as long. */
export const TWIN_MS = HOSTS_RETURN_MS + LONGEST_SETUP_MS;

export const TWIN_FIX =
  "A cloned disk or a shared home folder causes that. Stop the copy that should not serve; this report ends within a minute of that. To use both, give one an empty TOOL_HOST_HOME of its own, and pair it with a new invite.";

export const InviteId = z.string().regex(/^[0-9a-f]{20}$/);
const Sealed = z.string().max(32_768);
/** As a hub takes it. Other characters would take up to six times the room in a reply. */
const PlainSealed = Sealed.regex(/^[\w-]*$/);
const Ticket = z.string().max(64);

/** zod describes every wrong item, and a few bytes make one, so it is shown only the first. */
function listOf<T extends z.ZodType>(item: T) {
  return z.preprocess((list) => {
    if (!Array.isArray(list)) return list;
    const wrong = list.findIndex((each) => !item.safeParse(each).success);
    return (wrong < 0 ? list : list.slice(wrong, wrong + 1)) as unknown;
  }, z.array(item));
}

export const Claim = z.object({ pairingId: PairingId, keys: PublicKeys, box: Sealed });
export type Claim = z.infer<typeof Claim>;

export const Inviter = z.object({ keys: PublicKeys, name: z.string().max(256) });

export const HubRequest = z.discriminatedUnion("type", [
  // Anyone may ask these: each carries its own proof, or needs none.
  z.object({ type: z.literal("hello") }),
  z.object({ type: z.literal("peek"), inviteId: InviteId }),
  z.object({
    type: z.literal("claim"),
    inviteId: InviteId,
    token: Key,
    claim: Claim.extend({ box: PlainSealed }),
  }),
  z.object({ type: z.literal("revoke"), revocation: Revocation }),
  // Whoever holds the keys of an unspent enrolment.
  z.object({ type: z.literal("enroll"), agent: Inviter }),
  // An agent that the hub has enrolled.
  z.object({
    type: z.literal("invite"),
    inviteId: InviteId,
    tokenHash: Key,
    name: Inviter.shape.name,
    seconds: z
      .number()
      .positive()
      .max(366 * 86_400),
    /** The link to the invite's page is sent without the secret. */
    secretApart: z.boolean().optional(),
    /** The link names the hub by loopback, so the hub need listen nowhere else for it. */
    loopback: z.boolean().optional(),
  }),
  z.object({ type: z.literal("sync"), inviteIds: listOf(InviteId) }),
  z.object({
    type: z.literal("forget"),
    pairingIds: listOf(PairingId),
    inviteIds: listOf(InviteId).optional(),
  }),
  z.object({
    type: z.literal("dial"),
    pairingId: PairingId,
    /** The name of a connection to the hub's Unix socket, on which the agent would take the host's socket itself. */
    receiver: Ticket.optional(),
  }),
  // The host of a pairing.
  z.object({
    type: z.literal("listen"),
    pairingId: PairingId,
    heartbeatSeconds: z.number().min(0.1).max(120),
    status: PlainSealed,
  }),
  z.object({ type: z.literal("answer"), pairingId: PairingId, ticket: Ticket }),
]);
export type HubRequest = z.infer<typeof HubRequest>;
export type HubRequestOf<T extends HubRequest["type"]> = Extract<HubRequest, { type: T }>;

const Done = z.object({});
/** The pairing is over if this is there and the other end signed it. */
const MaybeRevoked = z.object({ revocation: Revocation.optional() });

export const HUB_REPLIES = {
  hello: Done,
  enroll: Done,
  peek: z.object({ inviter: Inviter, expiresAt: z.iso.datetime() }),
  claim: Done,
  revoke: Done,
  invite: z.object({ expiresAt: z.iso.datetime() }),
  sync: z.object({
    /** Of the invites asked about: those that were claimed, and those that can no longer be. */
    claims: listOf(z.object({ inviteId: InviteId, claim: Claim })),
    lapsed: listOf(InviteId),
    /** `twin`: another live host with the same keys has lately been turned away. */
    online: listOf(z.object({ pairingId: PairingId, status: Sealed, twin: z.boolean().optional() })),
    revocations: listOf(Revocation),
  }),
  forget: Done,
  dial: MaybeRevoked.extend({ handedOver: z.boolean().optional() }),
  listen: MaybeRevoked,
  answer: Done,
} satisfies Record<HubRequest["type"], z.ZodType>;
export type HubReply<T extends HubRequest["type"]> = z.infer<(typeof HUB_REPLIES)[T]>;

export const FromHub = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("challenge"),
    protocol: z.int(),
    hubId: z.string().max(64),
    nonce: z.string().max(64),
    /** `connectionMark`, as the hub sees the connection. */
    connection: z.string().max(64).optional(),
  }),
  z.object({ type: z.literal("reply"), body: z.unknown() }),
  z.object({ type: z.literal("error"), error: WireFailure }),
  // To a host that listens.
  z.object({ type: z.literal("ring"), ticket: Ticket }),
  z.object({ type: z.literal("revoked"), revocation: Revocation }),
  z.object({ type: z.literal("twin") }),
]);
export type FromHub = z.infer<typeof FromHub>;

export const ToHub = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("request"),
    protocol: z.int(),
    /** A HubRequest as JSON text, so that the signature covers its exact bytes. */
    body: z.string(),
    login: z.object({ role: z.enum(ROLES), keys: PublicKeys, signature: Signature }).optional(),
    /** For `dial` and `answer`: the relayed bytes go without WebSocket frames. A bare `answer` gets no reply. */
    bare: z.boolean().optional(),
  }),
  // From a host that listens.
  z.object({ type: z.literal("status"), status: PlainSealed }),
]);
export type ToHub = z.infer<typeof ToHub>;

/** What a login signs: good for one request, in one role, on one socket of one hub. */
export function loginStatement(hubId: string, role: Role, nonce: string, body: string): Buffer {
  return statement("login", hubId, role, nonce, body);
}

/** Both ends of a TCP connection give the same mark only when no proxy or address translation lies between them. */
export function connectionMark(nonce: string, clientAddress = "", clientPort = 0, hubPort = 0): string {
  const address = clientAddress.replace(/^::ffff:|%.*$/g, "");
  return digest("connection", nonce, address, `${clientPort}`, `${hubPort}`).toString("base64url");
}
