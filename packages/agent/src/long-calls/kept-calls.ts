import type { OpenCall } from "./open-call.ts";

const MAX_CHARACTERS = 32 * 1024 * 1024;

interface Kept<Call> {
  call: Call;
  /** The size of the result, once there is one. */
  characters?: number;
  delivered?: boolean;
}

/**
 * The calls that a client may come back to. A result stays after it was sent, since the client may have given up on
 * that request a moment before. An open call is never dropped.
 */
export class CallRegistry<Call extends OpenCall = OpenCall> {
  private readonly kept = new Map<string, Kept<Call>>();

  constructor(private readonly maxResults = 64) {}

  keep(call: Call): void {
    if (this.kept.has(call.id)) return;
    const entry: Kept<Call> = { call };
    this.kept.set(call.id, entry);
    void call.ended.then((result) => {
      entry.characters = JSON.stringify(result).length;
      this.makeRoom(entry);
    });
  }

  all(): Call[] {
    return [...this.kept.values()].map(({ call }) => call);
  }

  find(callId: string): Call | undefined {
    return this.kept.get(callId)?.call;
  }

  markDelivered({ id }: OpenCall): void {
    const entry = this.kept.get(id);
    if (entry) entry.delivered = true;
  }

  /** Drops the oldest results, first those that have been sent. */
  private makeRoom(newest: Kept<Call>): void {
    const others = [...this.kept.values()].filter((each) => each.characters !== undefined && each !== newest);
    others.sort((a, b) => Number(b.delivered ?? false) - Number(a.delivered ?? false));
    let total = [newest, ...others].reduce((sum, { characters = 0 }) => sum + characters, 0);
    for (const [dropped, { call, characters = 0 }] of others.entries()) {
      if (others.length - dropped < this.maxResults && total <= MAX_CHARACTERS) return;
      this.kept.delete(call.id);
      total -= characters;
    }
  }
}
