import type { Agent } from "node:http";
import type { Socket } from "node:net";
import type * as z from "zod";
import { decode } from "./decode.ts";
import { type ErrorCode, type Failure, messageOf, systemCode, ToolHostError } from "./errors.ts";
import { isHubLimit, pastLimit } from "./hub-limits.ts";
import { type FromHub, HUB_REPLIES, type HubReply, type HubRequest, loginStatement } from "./hub-messages.ts";
import { HubSocket } from "./hub-socket.ts";
import { otherHub, whyRefused, whyUnreachable } from "./hub-words.ts";
import type { Identity, Role } from "./keys.ts";
import { LONGEST_SETUP_MS } from "./link-timing.ts";
import { PROTOCOL_VERSION } from "./pairing.ts";
import { bypassProxy, proxyFor, tunnelThrough } from "./proxy.ts";
import { visible } from "./visible.ts";
import { onAbort } from "./waiting.ts";

/** A connection on which a hub on this machine can pass one socket. Its promises give undefined if it closes first. */
export interface SocketReceiver {
  name: Promise<string | undefined>;
  socket: Promise<Socket | undefined>;
  close(): void;
}

export interface HubAddress {
  url: string;
  /** Once known, nothing is signed for a hub that gives another id. */
  id?: string;
  /** Reaches the hub in place of the environment's proxy. */
  agent?: Agent;
  /** For a hub on this machine, which can then step out of the path of a `dial`. */
  openReceiver?: () => SocketReceiver | undefined;
}

interface HubRequestOptions {
  login?: { role: Role; identity: Identity };
  signal?: AbortSignal;
  timeoutMs?: number;
}

/**
 * How many more bare legs to each hub may fail before frames are used, as they must be behind a firewall that reads
 * WebSockets without being a proxy. Once one has worked, a failure more likely means that the other end went away.
 */
const bareTries = new Map<string, number>();
const BARE_TRIES = { atFirst: 1, onceWorked: 5 };
const bareTriesLeft = (url: string) => bareTries.get(url) ?? BARE_TRIES.atFirst;

function goBare(socket: HubSocket, url: string): void {
  socket.dropFrames();
  socket.onWorked = () => bareTries.set(url, BARE_TRIES.onceWorked);
  void socket.closed.then(() => socket.hasWorked || bareTries.set(url, bareTriesLeft(url) - 1));
}

async function dial({ url, agent }: HubAddress): Promise<{ socket: HubSocket; proxy?: URL }> {
  const proxy = agent ? undefined : proxyFor(url);
  const tunnel = proxy && (await tunnelThrough(proxy, url));
  const socket = new HubSocket(url, agent ?? tunnel?.agent);
  if (tunnel) void socket.closed.then(tunnel.close);
  return { socket, proxy };
}

/** What a hub of any version says first. It fails with the system's own error, for a caller that diagnoses it. */
export async function hearHub(
  hub: HubAddress,
  signal: AbortSignal,
): Promise<{ protocol: number; hubId: string }> {
  const { socket } = await dial(hub);
  const forget = onAbort(signal, () => socket.close(new Error("it did not answer in time")));
  try {
    const first = await socket.next();
    if (first?.type === "challenge") return first;
    throw (first ? undefined : await socket.closed) ?? new Error("it is not a tool-host hub");
  } finally {
    forget();
    socket.close();
  }
}

/** Makes one request and leaves the socket open, for the requests that go on to use it. */
export async function openHub<R extends HubRequest>(
  hub: HubAddress,
  request: R,
  { login, signal, timeoutMs = LONGEST_SETUP_MS }: HubRequestOptions = {},
): Promise<{ socket: HubSocket; hubId: string; reply: HubReply<R["type"]> }> {
  const { socket, proxy } = await dial(hub);
  const receiver = request.type === "dial" ? hub.openReceiver?.() : undefined;
  if (receiver) void socket.closed.then(() => receiver.close());
  const timer = setTimeout(() => socket.close(new Error("it did not answer in time")), timeoutMs);
  const forget = onAbort(signal, () => socket.close());
  const next = async () =>
    (await socket.next()) ?? Promise.reject(unreachable(hub.url, proxy, await socket.closed));
  try {
    const challenge = await next();
    if (challenge.type !== "challenge")
      throw unreachable(hub.url, proxy, new Error("it is not a tool-host hub"));
    const { hubId, nonce } = challenge;
    if (hub.id !== undefined && hub.id !== hubId) {
      throw new ToolHostError(
        "AuthenticationFailed",
        `Another hub now answers at ${hub.url}. Start the right one, or pair again.`,
      ).explained(otherHub(hub.url));
    }
    const body = JSON.stringify({ ...request, receiver: await receiver?.name });
    const proof = login && {
      role: login.role,
      keys: login.identity.keys,
      signature: login.identity.sign(loginStatement(hubId, login.role, nonce, body)),
    };
    const bare =
      (request.type === "dial" || request.type === "answer") &&
      socket.isDirect(nonce, challenge.connection) &&
      bareTriesLeft(hub.url) > 0;
    socket.send({ type: "request", protocol: PROTOCOL_VERSION, body, login: proof, bare });
    // The agent's first bytes could arrive in one piece with a reply, so a bare answer has none.
    const answer: FromHub = bare && request.type === "answer" ? { type: "reply", body: {} } : await next();
    if (answer.type === "error") throw refusal(answer.error, login?.role);
    const schema: z.ZodType = HUB_REPLIES[request.type];
    const reply = decode(schema, answer.type === "reply" ? answer.body : undefined) as HubReply<R["type"]>;
    if (receiver && "handedOver" in reply && reply.handedOver) {
      const hostSocket = await receiver.socket;
      if (!hostSocket) {
        // A security module may forbid passing sockets. Nothing has crossed this link, so another takes its place.
        socket.close();
        return await openHub({ ...hub, openReceiver: undefined }, request, { login, signal, timeoutMs });
      }
      socket.adopt(hostSocket);
    } else if (bare) goBare(socket, hub.url);
    return { socket, hubId, reply };
  } catch (error) {
    socket.close();
    void receiver?.socket.then((unused) => unused?.destroy());
    throw error;
  } finally {
    receiver?.close();
    clearTimeout(timer);
    forget();
  }
}

export async function askHub<R extends HubRequest>(
  hub: HubAddress,
  request: R,
  options?: HubRequestOptions,
): Promise<HubReply<R["type"]>> {
  const { socket, reply } = await openHub(hub, request, options);
  socket.close();
  return reply;
}

/** The id that the hub at this address gives. */
export async function greetHub(hub: HubAddress, options?: HubRequestOptions): Promise<string> {
  const { socket, hubId } = await openHub(hub, { type: "hello" }, options);
  socket.close();
  return hubId;
}

/** All that a hub can rightly say, each in words of our own. */
const REFUSALS: Partial<Record<ErrorCode, string>> = {
  HostOffline: "It is offline. Check that it is awake and that tool-host serve runs there.",
  HostNotRegistered: "The hub does not know this pairing. Pair again with a new invite.",
  AuthenticationFailed:
    "The hub does not accept this machine's key. Ask whoever runs it for a link from tool-host hub enroll.",
  ProtocolMismatch: "The hub speaks another version of the protocol. Upgrade tool-host on both machines.",
  InviteInvalid: "The hub refused the invite.",
};

/** What an agent is told may reach a model as the host's answer, so a hub chooses neither its text nor any other code. */
function refusal(failure: Failure, role: Role | undefined): ToolHostError {
  const { code, message, detail } = failure;
  if (isHubLimit(detail?.limit)) return pastLimit(detail.limit);
  const own = REFUSALS[code];
  const text =
    role === "agent"
      ? (own ?? "The hub could not carry this out. Its log says why.")
      : visible(message.slice(0, 500));
  const dueInMs = detail?.dueInMs;
  const flag = ["twin", "removed"].find((name) => detail?.[name] === true);
  return new ToolHostError(
    own === undefined ? "HubUnavailable" : code,
    text,
    typeof dueInMs === "number" ? { dueInMs } : flag === undefined ? undefined : { [flag]: true },
  ).explained(whyRefused(failure));
}

function unreachable(url: string, proxy: URL | undefined, cause: Error | undefined): ToolHostError {
  if (cause instanceof ToolHostError) return cause;
  const code = systemCode(cause) ?? "";
  const why = cause ? visible(messageOf(cause) || code) : "it closed the connection";
  // Only the proxy's host is named: its address may hold a password.
  const via = proxy ? ` through the proxy ${proxy.host}` : "";
  const plain = plainHubAdvice(cause);
  return new ToolHostError(
    "HubUnavailable",
    `Cannot reach the hub at ${url}${via} (${why}). ${plain ?? advice(code, url, proxy)}`,
  ).explained(whyUnreachable(url, proxy, code, plain !== undefined));
}

/** For an answer that is no TLS at all. Every failed handshake has one code, so only OpenSSL's reason tells. */
export function plainHubAdvice(error: unknown): string | undefined {
  return systemCode(error) === "EPROTO" &&
    /wrong version number|packet length too long/.test(messageOf(error))
    ? "It does not seem to serve TLS: try the address with http://."
    : undefined;
}

/** `HTTP_` and a status is the code of an answer that came in place of a WebSocket. */
function advice(code: string, url: string, proxy: URL | undefined): string {
  if (code === "ERR_TLS_CERT_ALTNAME_INVALID")
    return "Its certificate is for another name. Ask the inviter for a link with that name: tool-host invite --host NAME.";
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)) {
    return "Its certificate is not trusted here. For a private authority, name its file in NODE_EXTRA_CA_CERTS.";
  }
  if (code === "HTTP_407") return "The proxy wants a user name and password: http://USER:PASSWORD@HOST:PORT.";
  if (proxy) return `Check the proxy, or go round it: ${bypassProxy(url)}`;
  if (code.startsWith("HTTP_"))
    return "A web server answered in its place. Check that the hub runs, and that the server passes WebSockets to it without the path prefix.";
  if (code === "ENOTFOUND" || code === "EAI_AGAIN") {
    return `The name ${new URL(url).hostname} does not resolve on this machine. Ask the inviter for a link with an address that does: tool-host invite --host ADDRESS.`;
  }
  return "Check that it is running, and that no firewall blocks its port.";
}
