import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { HUB_LIMITS } from "@tool-host/protocol";
import ipaddr from "ipaddr.js";

/** What limits are counted by: an IPv4 address, or an IPv6 network, since one machine can have all of a /64. */
function networkOf(address = ""): string {
  if (!ipaddr.isValid(address)) return "";
  const parsed = ipaddr.process(address);
  return "parts" in parsed ? parsed.parts.slice(0, 4).join(":") : parsed.toString();
}

const isLoopback = (address = "") =>
  ipaddr.isValid(address) && ipaddr.process(address).range() === "loopback";

/** Who sent a request. Only a proxy on this machine is believed, and only about the last hop, which it saw itself. */
export function clientOf({ socket, headers }: IncomingMessage, behindProxy: boolean): string {
  const forwarded = String(headers["x-forwarded-for"] ?? "").split(",");
  const named = behindProxy && isLoopback(socket.remoteAddress) ? networkOf(forwarded.at(-1)?.trim()) : "";
  return named || networkOf(socket.remoteAddress);
}

/** For the HTTP request, and once more for the hub request after it. */
export const LOGIN_MS = 10_000;

interface PendingLogin {
  socket: Socket;
  client: string;
  timer: NodeJS.Timeout;
  /** Tells it why, in the protocol that it has got as far as. */
  sayWhy?: (why: "crowded" | "late") => void;
}

/** A socket no longer tells its ends once the relay has taken its handle. */
const knownEnds = new WeakMap<Socket, string>();

/** A TLS socket is another object than the connection under it, but has the same ends. */
function endsOf(socket: Socket): string {
  const { remoteAddress = "", remotePort = 0, localAddress = "" } = socket;
  const ends = knownEnds.get(socket) ?? `${remoteAddress} ${remotePort} ${localAddress}`;
  knownEnds.set(socket, ends);
  return ends;
}

/**
 * The connections that have not logged in. At the limit a newcomer is never turned away, since whoever reached it could
 * then shut everyone out, also from behind the same proxy. It ends the longest wait of the client that has the most.
 */
export class PendingLogins {
  private readonly logins = new Map<string, PendingLogin>();
  private readonly byClient = new Map<string, Set<string>>();

  constructor(private readonly onEnded: (why: "crowded" | "late") => void) {}

  get size(): number {
    return this.logins.size;
  }

  enter(socket: Socket, sayWhy: PendingLogin["sayWhy"]): void {
    const ends = endsOf(socket);
    this.end(ends, "late");
    this.add(ends, { socket, client: networkOf(socket.remoteAddress), sayWhy });
    socket.once("close", () => this.logins.get(ends)?.socket === socket && this.remove(ends));
    if (this.size <= HUB_LIMITS.strangers) return;
    const [oldest = ends] = [...this.byClient.values()].reduce((a, b) => (b.size > a.size ? b : a));
    this.end(oldest, "crowded");
  }

  /** Its request has said who it is, and its time starts again. */
  advance(socket: Socket, client: string, sayWhy: PendingLogin["sayWhy"]): void {
    const ends = endsOf(socket);
    const login = this.remove(ends);
    if (login) this.add(ends, { ...login, client, sayWhy });
  }

  /** From now on it counts against another limit. */
  leave(socket: Socket): void {
    this.remove(endsOf(socket));
  }

  clear(): void {
    for (const ends of this.logins.keys()) this.remove(ends)?.socket.destroy();
  }

  private end(ends: string, why: "crowded" | "late"): void {
    const login = this.remove(ends);
    if (!login) return;
    this.onEnded(why);
    login.sayWhy?.(why);
    login.socket.destroy();
  }

  private add(ends: string, login: Omit<PendingLogin, "timer">): void {
    this.logins.set(ends, { ...login, timer: setTimeout(() => this.end(ends, "late"), LOGIN_MS) });
    this.byClient.set(login.client, (this.byClient.get(login.client) ?? new Set<string>()).add(ends));
  }

  private remove(ends: string): PendingLogin | undefined {
    const login = this.logins.get(ends);
    if (!login) return undefined;
    clearTimeout(login.timer);
    this.logins.delete(ends);
    const own = this.byClient.get(login.client);
    if (own?.delete(ends) && own.size === 0) this.byClient.delete(login.client);
    return login;
  }
}
