import {
  type HubRequest,
  idOf,
  messageOf,
  type PublicKeys,
  type Role,
  toName,
  ToolHostError,
} from "@tool-host/protocol";
import type { Peer } from "./peer.ts";
import type { Services } from "./services.ts";

/** Who sent a request. Each request asks for the proof that it needs. */
export interface Caller {
  /** Its address. */
  client: string;
  /** The keys that signed the request in `role`. Throws if none did. */
  signer(role: Role): PublicKeys;
  /** As `signer`, for an agent that is enrolled and within its limits. It sets `agentId`. */
  agent(): PublicKeys;
  agentId?: string;
}

/** Gives the reply, or undefined when the relay has taken the socket over. */
export function dispatch(
  request: HubRequest,
  caller: Caller,
  peer: Peer,
  services: Services,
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
      return { ...news, online: pairingIds.flatMap((pairingId) => relay.presenceOf(pairingId) ?? []) };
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
      const line = { pairingId, agentId: idOf(inviter.keys) };
      if (request.type === "dial") relay.dial(line, peer);
      else if (request.type === "answer") relay.answer(pairingId, request.ticket, peer);
      else relay.listen(line, peer, request);
      return undefined;
    }
  }
}

/** The link must work as soon as it is printed. */
async function invite(
  request: Extract<HubRequest, { type: "invite" }>,
  caller: Caller,
  { pairings, exposure, log }: Services,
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
  caller: Caller,
  { agents, log }: Services,
): Promise<object> {
  if (!(await agents.redeem(caller.signer("agent"), { keys, name: toName(name, "agent") })))
    throw new ToolHostError("InviteInvalid", "This link has expired or has been used. Ask for a new one.");
  log.info({ agent: idOf(keys) }, "an agent was enrolled");
  return {};
}
