import type { Socket } from "node:net";
import { HUB_LIMITS } from "@tool-host/protocol";
import { networkOf } from "./client-address.ts";

/** For the HTTP request, and once more for the hub request after it. */
export const LOGIN_MS = 10_000;

interface Stranger {
  socket: Socket;
  client: string;
  timer: NodeJS.Timeout;
  /** Tells it why, in the protocol that it has got as far as. */
  farewell?: (why: "crowded" | "late") => void;
}

/** A TLS socket is another object than the connection under it, but has the same ends. */
const endsOf = ({ remoteAddress, remotePort, localAddress }: Socket) =>
  `${remoteAddress ?? ""} ${remotePort ?? 0} ${localAddress ?? ""}`;

/**
 * The connections that have not logged in. A full lobby never turns the newcomer away, since whoever filled it could
 * then shut everyone out, also from behind the same proxy. It ends the longest wait of the client that has the most.
 */
export class PendingLogins {
  private readonly strangers = new Map<string, Stranger>();
  private readonly byClient = new Map<string, Set<string>>();

  constructor(private readonly onEnded: (why: "crowded" | "late") => void) {}

  get size(): number {
    return this.strangers.size;
  }

  enter(socket: Socket, farewell: Stranger["farewell"]): void {
    const ends = endsOf(socket);
    this.end(ends, "late");
    const timer = setTimeout(() => this.end(ends, "late"), LOGIN_MS);
    this.seat(ends, { socket, client: networkOf(socket.remoteAddress), timer, farewell });
    socket.once("close", () => this.strangers.get(ends)?.socket === socket && this.unseat(ends));
    if (this.size <= HUB_LIMITS.strangers) return;
    const [oldest = ends] = [...this.byClient.values()].reduce((a, b) => (b.size > a.size ? b : a));
    this.end(oldest, "crowded");
  }

  /** Its request has said who it is, and its time starts again. */
  advance(socket: Socket, client: string, farewell: Stranger["farewell"]): void {
    const ends = endsOf(socket);
    const stranger = this.unseat(ends);
    if (stranger)
      this.seat(ends, {
        ...stranger,
        client,
        farewell,
        timer: setTimeout(() => this.end(ends, "late"), LOGIN_MS),
      });
  }

  /** From now on it counts against another limit. */
  leave(socket: Socket): void {
    this.unseat(endsOf(socket));
  }

  clear(): void {
    for (const ends of this.strangers.keys()) this.unseat(ends)?.socket.destroy();
  }

  private end(ends: string, why: "crowded" | "late"): void {
    const stranger = this.unseat(ends);
    if (!stranger) return;
    this.onEnded(why);
    stranger.farewell?.(why);
    stranger.socket.destroy();
  }

  private seat(ends: string, stranger: Stranger): void {
    this.strangers.set(ends, stranger);
    this.byClient.set(stranger.client, (this.byClient.get(stranger.client) ?? new Set<string>()).add(ends));
  }

  private unseat(ends: string): Stranger | undefined {
    const stranger = this.strangers.get(ends);
    if (!stranger) return undefined;
    clearTimeout(stranger.timer);
    this.strangers.delete(ends);
    const own = this.byClient.get(stranger.client);
    if (own?.delete(ends) && own.size === 0) this.byClient.delete(stranger.client);
    return stranger;
  }
}
