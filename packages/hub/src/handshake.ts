import type { Log } from "@tool-host/platform";
import {
  connectionMark,
  decodeKnown,
  HUB_LIMITS,
  HubRequest,
  type HubRequestOf,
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
    void new RequestHandler(message, nonce, client, peer, services).answer();
  };
  const { remoteAddress, remotePort, localPort } = peer.transport;
  const connection = connectionMark(nonce, remoteAddress, remotePort, localPort);
  peer.send({ type: "challenge", protocol: PROTOCOL_VERSION, hubId: services.hubId, nonce, connection });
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

const keyRefused = (role: Role) =>
  new ToolHostError("AuthenticationFailed", `The hub does not accept this ${role}'s key.`);

/** Carries out a socket's one request. Each kind of request asks for the proof that it needs. */
class RequestHandler {
  /** Set once the sender has proved to be this agent. */
  private agentId: string | undefined;

  constructor(
    private readonly envelope: Envelope,
    private readonly nonce: string,
    private readonly client: string,
    private readonly peer: HubPeer,
    private readonly services: HubServices,
  ) {}

  /** A socket leaves the pending logins only for the relay or for an agent's quota, so each is always counted somewhere. */
  async answer(): Promise<void> {
    const { peer } = this;
    const { pendingLogins, quotas, counters, log } = this.services;
    let type = "unknown";
    try {
      const request = readRequest(this.envelope);
      type = request.type;
      log.debug({ request: type }, "request");
      const reply = await this.dispatch(request);
      counters.requests.add(`${type} ok`);
      if (!reply) {
        peer.framesLeft = Infinity;
        return pendingLogins.leave(peer.transport);
      }
      const bytes = peer.reply(reply);
      if (this.agentId !== undefined) {
        peer.onClose(quotas.requests.add(this.agentId));
        peer.onClose(quotas.replies.add(this.agentId, bytes));
        pendingLogins.leave(peer.transport);
      }
      peer.finish();
    } catch (error) {
      const refusal = forPeer(error, log);
      counters.requests.add(`${type} ${refusal.code}`);
      peer.refuse(refusal);
    }
  }

  /** The keys that signed the request in `role`. Throws if none did. */
  private signer(role: Role): PublicKeys {
    const { body, login } = this.envelope;
    const signed = loginStatement(this.services.hubId, role, this.nonce, body);
    if (login?.role === role && isSignedBy(login.keys, signed, login.signature)) return login.keys;
    throw keyRefused(role);
  }

  /** As `signer`, for an agent that is enrolled and within its limits. */
  private agent(): PublicKeys {
    const { agents, quotas } = this.services;
    const keys = this.signer("agent");
    if (!agents.has(keys)) throw keyRefused("agent");
    this.agentId = idOf(keys);
    quotas.requests.check(this.agentId);
    quotas.replies.check(this.agentId);
    return keys;
  }

  /** Gives the reply, or undefined when the relay has taken the socket over. */
  private dispatch(request: HubRequest): object | undefined | Promise<object> {
    const { pairings, relay, exposure } = this.services;
    switch (request.type) {
      case "hello":
        return {};
      case "peek": {
        const { inviter, expiresAt } = pairings.unspent(request.inviteId, this.client);
        return { inviter, expiresAt };
      }
      case "claim":
        pairings.claim(request, this.client);
        return {};
      case "revoke":
        pairings.revoke(request.revocation, relay.isAway(request.revocation.pairingId));
        relay.revoke(request.revocation);
        exposure.review();
        return {};
      case "enroll":
        return this.enroll(request);
      case "invite":
        return this.invite(request);
      case "sync": {
        const { pairingIds, ...news } = pairings.news(this.agent(), request.inviteIds);
        return { ...news, online: pairingIds.flatMap((pairingId) => relay.presence.report(pairingId) ?? []) };
      }
      case "forget":
        pairings.forget(this.agent(), request);
        if (request.inviteIds) exposure.review();
        return {};
      case "dial":
      case "listen":
      case "answer": {
        const { pairingId } = request;
        const record =
          request.type === "dial"
            ? pairings.held(pairingId, "agent", this.agent())
            : pairings.held(pairingId, "host", this.signer("host"));
        const { revocation, inviter } = record;
        if (revocation && request.type === "listen") {
          pairings.told(record);
          exposure.review();
        }
        if (revocation) return { revocation };
        const pairing = { pairingId, agentId: idOf(inviter.keys) };
        if (request.type === "dial") relay.dial(pairing, this.peer, request.receiver);
        else if (request.type === "answer") relay.answer(pairingId, request.ticket, this.peer);
        else relay.listen(pairing, this.peer, request);
        return undefined;
      }
    }
  }

  /** The link must work as soon as it is printed. */
  private async invite(request: HubRequestOf<"invite">): Promise<object> {
    const { pairings, exposure, log } = this.services;
    const reply = pairings.invite(this.agent(), request);
    if (request.loopback) return reply;
    await exposure.adjust().catch((error: unknown) => {
      pairings.withdraw(request.inviteId);
      log.warn({ cause: messageOf(error) }, "an invite was refused");
      throw error;
    });
    return reply;
  }

  private async enroll({ agent: { keys, name } }: HubRequestOf<"enroll">): Promise<object> {
    const { agents, log } = this.services;
    if (!(await agents.redeem(this.signer("agent"), { keys, name: toName(name, "agent") })))
      throw new ToolHostError("InviteInvalid", "This link has expired or has been used. Ask for a new one.");
    log.info({ agent: idOf(keys) }, "an agent was enrolled");
    return {};
  }
}
