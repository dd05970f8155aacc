import { type AgentChannel, within } from "@tool-host/protocol";

/** Each takes one of the relays that a hub allows an agent. */
const MAX_KEPT = 32;
/** Giving up too soon on a sound channel costs only a dial. */
const LEAST_PATIENCE_MS = 250;
const PATIENCE_TRIPS = 3;

interface Kept {
  machineId: string;
  /** All that it was dialled with. When any of that changes, it is dialled anew. */
  terms: string;
  channel: AgentChannel;
}

/** A link dies unnoticed while its machine sleeps, or moves to another network. */
async function answers(channel: AgentChannel, asked?: Promise<unknown>): Promise<boolean> {
  const patienceMs = LEAST_PATIENCE_MS + PATIENCE_TRIPS * (channel.roundTripMs ?? 0);
  const pinged = channel.flush();
  const answered = asked?.then(
    () => true,
    () => pinged,
  );
  return (await within(patienceMs, Promise.race([pinged, answered ?? pinged]))) === true;
}

/** Channels that outlast the agents of one process, which use them one after the other. */
export class KeptChannels {
  private readonly kept = new Map<string, Kept>();
  private readonly lent = new Map<AgentChannel, Kept>();

  /** `onLend` is told of a machine before anything is asked of it. */
  constructor(private readonly onLend: (machineId: string) => void) {}

  /** If not, a host may still hold a lease of this process, which only the end of the process will free. */
  get areAllBack(): boolean {
    return this.lent.size === 0;
  }

  /** The channel that `lend` will give, if that still answers. */
  peek(machineId: string, terms: string): AgentChannel | undefined {
    const kept = this.kept.get(machineId);
    return kept?.terms === terms && kept.channel.isOpen ? kept.channel : undefined;
  }

  /** `asked` is a request that is under way on the kept channel. Its answer counts as much as a ping's. */
  async lend(
    machineId: string,
    terms: string,
    dial: () => Promise<AgentChannel>,
    asked?: Promise<unknown>,
  ): Promise<AgentChannel> {
    const old = this.kept.get(machineId);
    this.kept.delete(machineId);
    const isUsable = old?.terms === terms && (await answers(old.channel, asked));
    if (!isUsable) old?.channel.close();
    const channel = isUsable ? old.channel : await dial();
    this.lent.set(channel, { machineId, terms, channel });
    this.onLend(machineId);
    return channel;
  }

  /** For a channel that carries no lease any more. */
  takeBack(channel: AgentChannel): void {
    const loan = this.lent.get(channel);
    if (!loan || !channel.isOpen) return;
    this.lent.delete(channel);
    if (this.kept.size < MAX_KEPT && !this.kept.has(loan.machineId)) this.kept.set(loan.machineId, loan);
    else channel.close();
  }
}
