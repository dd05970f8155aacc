import { ToolHostError } from "@tool-host/protocol";

/** What the ledger needs to know of a call. */
export interface LedgerEntry {
  /** The size of its outcome, or undefined while it runs. */
  readonly heldBytes: number | undefined;
  /** Nobody will ask for its outcome any more. */
  abandon(): void;
}

const MAX_CALLS = 512;
const MAX_HELD_BYTES = 128 * 1024 * 1024;
/** How far sequence numbers may arrive out of order. */
const MAX_GAPS = 4096;

/**
 * The calls of one lease. It admits a sequence number once, ever, and keeps the call until the agent settles it.
 * Numbers mostly arrive in order, so remembering all of them takes one count and the few that are late.
 */
export class Ledger<Call extends LedgerEntry> {
  private readonly calls = new Map<number, Call>();
  private highest = 0;
  private readonly gaps = new Set<number>();

  get(seq: number): Call | undefined {
    return this.calls.get(seq);
  }

  hasSeen(seq: number): boolean {
    return seq <= this.highest && !this.gaps.has(seq);
  }

  /** A full ledger refuses the new call and evicts nothing. */
  admit(seq: number, start: () => Call): Call {
    if (this.hasSeen(seq))
      throw new ToolHostError(
        "RemoteOutcomeUnknown",
        "A call with this id was already made, and is not run again.",
      );
    let held = 0;
    for (const call of this.calls.values()) held += call.heldBytes ?? 0;
    if (this.calls.size >= MAX_CALLS || held >= MAX_HELD_BYTES) {
      throw new ToolHostError(
        "LimitExceeded",
        "Too many calls are open on this lease. Let some finish, and call again.",
      );
    }
    // If `start` refuses, the number stays unseen: asked about it, the host says that the call never arrived.
    if (seq > this.highest) this.extendTo(seq);
    const call = start();
    this.see(seq);
    this.calls.set(seq, call);
    return call;
  }

  /** A number that is settled before it arrives will never run. */
  settle(seq: number): void {
    this.see(seq);
    this.calls.get(seq)?.abandon();
    this.calls.delete(seq);
  }

  settleUpTo(lastSeq: number, except: readonly number[]): void {
    if (lastSeq > this.highest) this.extendTo(lastSeq);
    const open = new Set(except);
    for (const seq of [...this.calls.keys(), ...this.gaps])
      if (seq <= lastSeq && !open.has(seq)) this.settle(seq);
  }

  /** The lease has ended, so nobody can ask about any of them. */
  clear(): void {
    for (const call of this.calls.values()) call.abandon();
    this.calls.clear();
  }

  private see(seq: number): void {
    if (seq > this.highest) this.extendTo(seq);
    this.gaps.delete(seq);
  }

  private extendTo(seq: number): void {
    if (this.gaps.size + seq - this.highest > MAX_GAPS)
      throw new ToolHostError("LimitExceeded", "This call's number is too far ahead of the others.");
    while (this.highest < seq) this.gaps.add(++this.highest);
  }
}
