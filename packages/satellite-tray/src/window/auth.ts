import { readFile } from "node:fs/promises";
import type { Socket } from "node:net";
import { digest, randomId } from "@tool-host/protocol";

const TICKET_MS = 2 * 60 * 1000;

/** Secrets are looked up by their hash, so the time that a look-up takes tells nothing about them. */
const keyOf = (authorization: string) => digest("window", authorization).toString("hex");

/**
 * Who may use the window. A browser is started with a ticket, because any user of the machine can read a command line,
 * and trades it for a secret of its own.
 */
export class WindowAuth {
  private readonly admitted = new Set<string>();
  /** Lasts as long as this launch. No ticket leads to it. */
  readonly secret = this.newSecret();
  private readonly tickets = new Map<string, { deadline: number; gave?: string }>();

  admits(authorization = ""): boolean {
    return this.admitted.has(keyOf(authorization));
  }

  newTicket(): string {
    for (const [ticket, { deadline, gave }] of this.tickets)
      if (gave === undefined && deadline < Date.now()) this.tickets.delete(ticket);
    const ticket = randomId(32);
    this.tickets.set(ticket, { deadline: Date.now() + TICKET_MS });
    return ticket;
  }

  /** A secret, for a fresh ticket. One that comes twice was copied, and the thief may have been first: both are shut out. */
  redeem(ticket = ""): string | undefined {
    const found = this.tickets.get(ticket);
    if (found?.gave !== undefined) this.admitted.delete(keyOf(`Bearer ${found.gave}`));
    else if (found && Date.now() < found.deadline) return (found.gave = this.newSecret());
    return undefined;
  }

  private newSecret(): string {
    const secret = randomId(32);
    this.admitted.add(keyOf(`Bearer ${secret}`));
    return secret;
  }
}

/** A table that changes while it is read can leave a row out. */
const READINGS = 3;
const ESTABLISHED = "01";

/** An address on 127.0.0.1 as the kernel's tables end it, for IPv4 and for IPv4 inside IPv6. */
const onLoopback = (port = 0) => `0100007F:${port.toString(16).toUpperCase().padStart(4, "0")}`;

async function userBehind({ localPort, remotePort }: Socket): Promise<number | undefined> {
  for (const table of ["tcp", "tcp6"]) {
    const rows = await readFile(`/proc/net/${table}`, "latin1").catch(() => "");
    for (const row of rows.split("\n")) {
      const [, from, to, state, , , , user] = row.trim().split(/ +/);
      if (
        state === ESTABLISHED &&
        from?.endsWith(onLoopback(remotePort)) &&
        to?.endsWith(onLoopback(localPort))
      )
        return Number(user);
    }
  }
  return undefined;
}

/**
 * Whether the other end of a loopback connection is this user's, or root's, from whom nothing can be kept. Only Linux
 * can tell, and only there does a ticket stand on a command line that others can read.
 */
export async function isOwnUser(socket: Socket): Promise<boolean> {
  if (process.platform !== "linux") return true;
  // From any other address, the row that is looked for would be somebody else's.
  if (socket.remoteAddress !== "127.0.0.1") return false;
  for (let reading = 0; reading < READINGS; reading++) {
    const user = await userBehind(socket);
    if (user !== undefined) return user === 0 || user === process.getuid?.();
  }
  return false;
}
