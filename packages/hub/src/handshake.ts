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
  ToolHostError,
} from "@tool-host/protocol";
import type { Peer } from "./peer.ts";
import { LOGIN_MS } from "./pending-logins.ts";
import { type Caller, dispatch } from "./requests.ts";
import type { Services } from "./services.ts";

type Envelope = Extract<ToHub, { type: "request" }>;

const late = () => new ToolHostError("Timeout", `No request came within ${LOGIN_MS / 1000} s.`);

/** Challenges a new socket from `client`, and carries out its one request. */
export function receive(peer: Peer, client: string, services: Services): void {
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

/** A socket leaves the lobby only for the relay or for an agent's quota, so each is always counted somewhere. */
async function answer(message: Envelope, caller: Caller, peer: Peer, services: Services): Promise<void> {
  const { pendingLogins, quotas, tally, log } = services;
  let type = "unknown";
  try {
    const request = readRequest(message);
    type = request.type;
    log.debug({ request: type }, "request");
    const reply = await dispatch(request, caller, peer, services);
    tally.request(type, "ok");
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
    tally.request(type, refusal.code);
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

function callerOf({ body, login }: Envelope, nonce: string, client: string, services: Services): Caller {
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
