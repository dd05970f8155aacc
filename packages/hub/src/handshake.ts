import type { Log } from "@tool-host/platform";
import {
  connectionMark,
  decodeKnown,
  HUB_LIMITS,
  HubRequest,
  idOf,
  isSignedBy,
  loginStatement,
  messageOf,
  parseJson,
  pastLimit,
  PROTOCOL_VERSION,
  type PublicKeys,
  randomId,
  type Role,
  type ToHub,
  toName,
  ToolHostError,
} from "@tool-host/protocol";
import type { HubPeer } from "./peer.ts";
import { LOGIN_MS } from "./pending-logins.ts";
import type { HubServices } from "./services.ts";

type Envelope = Extract<ToHub, { type: "request" }>;

const late = () => new ToolHostError("Timeout", `No request came within ${LOGIN_MS / 1000} s.`);

/** Challenges a new socket from `client`, and carries out its one request. */
export function beginHandshake(peer: HubPeer, client: string, services: HubServices): void {
  const nonce = randomId();
  peer.framesLeft = HUB_LIMITS.frames;
  services.pendingLogins.advance(peer.transport, client, (why) =>
    peer.refuse(why === "crowded" ? pastLimit("strangers") : late()),
  );
  peer.onMessage = (message) => {
    if (message.type !== "request") return;
    peer.onMessage = undefined;
    peer.wantsBare = message.bare === true;
    void answer(message, callerOf(message, nonce, client, services), peer, services);
  };
  const { remoteAddress, remotePort, localPort } = peer.transport;
  const connection = connectionMark(nonce, remoteAddress, remotePort, localPort);
  peer.send({ type: "challenge", protocol: PROTOCOL_VERSION, hubId: services.hubId, nonce, connection });
}

/** A socket leaves the pending logins only for the relay or for an agent's quota, so each is always counted somewhere. */
async function answer(
  message: Envelope,
  caller: RequestSender,
  peer: HubPeer,
  services: HubServices,
): Promise<void> {
  const { pendingLogins, quotas, counters, log } = services;
  let type = "unknown";
  try {
    const request = readRequest(message);
    type = request.type;
    log.debug({ request: type }, "request");
    const reply = await dispatch(request, caller, peer, services);
    counters.request(type, "ok");
    if (!reply) {
      peer.framesLeft = Infinity;
      return pendingLogins.leave(peer.transport);
    }
    const bytes = peer.reply(reply);
    if (caller.agentId !== undefined) {
      peer.onClose(quotas.requests.add(caller.agentId));
      peer.onClose(quotas.replies.add(caller.agentId, bytes));
      pendingLogins.leave(peer.transport);
    }
    peer.finish();
  } catch (error) {
    const refusal = forPeer(error, log);
    counters.request(type, refusal.code);
    peer.refuse(refusal);
  }
}

/** The hub's own troubles, with the paths in them, are for its log. */
function forPeer(error: unknown, log: Log): ToolHostError {
  const own = ["FileIoError", "DiskFull", "FileNotFound", "FileInUse"];
  if (error instanceof ToolHostError && !own.includes(error.code)) return error;
  log.warn({ cause: messageOf(error) }, "a request failed");
  return new ToolHostError("HubUnavailable", "The hub could not carry this out. Its log says why.");
}

function readRequest({ protocol, body }: Envelope): HubRequest {
  const request = protocol === PROTOCOL_VERSION ? decodeKnown(HubRequest, parseJson(body)) : undefined;
  if (request) return request;
  const older = protocol < PROTOCOL_VERSION ? "this machine" : "the hub's machine";
  throw new ToolHostError(
    "ProtocolMismatch",
    `The hub does not speak this version of the protocol. Upgrade tool-host on ${older}.`,
  );
}

function callerOf(
  { body, login }: Envelope,
  nonce: string,
  client: string,
  services: HubServices,
): RequestSender {
  const { hubId, agents, quotas } = services;
  const refused = (role: Role) =>
    new ToolHostError("AuthenticationFailed", `The hub does not accept this ${role}'s key.`);
  function signer(role: Role): PublicKeys {
    if (
      login?.role === role &&
      isSignedBy(login.keys, loginStatement(hubId, role, nonce, body), login.signature)
    )
      return login.keys;
    throw refused(role);
  }
  return {
    client,
    signer,
    agent() {
      const keys = signer("agent");
      if (!agents.has(keys)) throw refused("agent");
      this.agentId = idOf(keys);
      quotas.requests.check(this.agentId);
      quotas.replies.check(this.agentId);
      return keys;
    },
  };
}

/** Who sent a request. Each request asks for the proof that it needs. */
interface RequestSender {
  /** Its address. */
  client: string;
  /** The keys that signed the request in `role`. Throws if none did. */
  signer(role: Role): PublicKeys;
  /** As `signer`, for an agent that is enrolled and within its limits. It sets `agentId`. */
  agent(): PublicKeys;
  agentId?: string;
}

/** Gives the reply, or undefined when the relay has taken the socket over. */
function dispatch(
  request: HubRequest,
  caller: RequestSender,
  peer: HubPeer,
  services: HubServices,
): object | undefined | Promise<object> {
  const { pairings, relay, exposure } = services;
  switch (request.type) {
    case "hello":
      return {};
    case "peek": {
      const { inviter, expiresAt } = pairings.unspent(request.inviteId, caller.client);
      return { inviter, expiresAt };
    }
    case "claim":
      pairings.claim(request, caller.client);
      return {};
    case "revoke":
      pairings.revoke(request.revocation, relay.isAway(request.revocation.pairingId));
      relay.revoke(request.revocation);
      exposure.review();
      return {};
    case "enroll":
      return enroll(request, caller, services);
    case "invite":
      return invite(request, caller, services);
    case "sync": {
      const { pairingIds, ...news } = pairings.news(caller.agent(), request.inviteIds);
      return { ...news, online: pairingIds.flatMap((pairingId) => relay.presence.report(pairingId) ?? []) };
    }
    case "forget":
      pairings.forget(caller.agent(), request.pairingIds);
      return {};
    case "dial":
    case "listen":
    case "answer": {
      const { pairingId } = request;
      const record =
        request.type === "dial"
          ? pairings.held(pairingId, "agent", caller.agent())
          : pairings.held(pairingId, "host", caller.signer("host"));
      const { revocation, inviter } = record;
      if (revocation && request.type === "listen") {
        pairings.told(record);
        exposure.review();
      }
      if (revocation) return { revocation };
      const pairing = { pairingId, agentId: idOf(inviter.keys) };
      if (request.type === "dial") relay.dial(pairing, peer);
      else if (request.type === "answer") relay.answer(pairingId, request.ticket, peer);
      else relay.listen(pairing, peer, request);
      return undefined;
    }
  }
}

/** The link must work as soon as it is printed. */
async function invite(
  request: Extract<HubRequest, { type: "invite" }>,
  caller: RequestSender,
  { pairings, exposure, log }: HubServices,
): Promise<object> {
  const reply = pairings.invite(caller.agent(), request);
  if (request.loopback) return reply;
  await exposure.adjust().catch((error: unknown) => {
    pairings.withdraw(request.inviteId);
    log.warn({ cause: messageOf(error) }, "an invite was refused");
    throw error;
  });
  return reply;
}

async function enroll(
  { agent: { keys, name } }: Extract<HubRequest, { type: "enroll" }>,
  caller: RequestSender,
  { agents, log }: HubServices,
): Promise<object> {
  if (!(await agents.redeem(caller.signer("agent"), { keys, name: toName(name, "agent") })))
    throw new ToolHostError("InviteInvalid", "This link has expired or has been used. Ask for a new one.");
  log.info({ agent: idOf(keys) }, "an agent was enrolled");
  return {};
}
