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
