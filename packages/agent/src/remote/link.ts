import { setTimeout as sleep } from "node:timers/promises";
import { type Config, processMark } from "@tool-host/platform";
import {
  AgentChannel,
  type BulkSocket,
  decodeKnown,
  deferred,
  type FromAgent,
  FromHost,
  hasCode,
  HOSTS_RETURN_MS,
  onAbort,
  pairingKey,
  setupMs,
  ToolHostError,
} from "@tool-host/protocol";
import type { AgentState, Machine } from "../machines/agent-state.ts";
import type { Directory } from "../machines/directory.ts";
import type { HubAccess, HubUse } from "../machines/hub-access.ts";
import type { KeptChannels } from "./kept-channels.ts";

const RETRY_MS = 250;
/** Each takes one of the relays that a hub allows a pairing. Further calls stay on the channel. */
const MAX_BULK_SOCKETS = 8;

/** The channels that a command such as ssh carries. */
const bridged = new WeakSet<object>();

export const linkLost = () =>
  new ToolHostError("HostOffline", "The link was lost before the host answered. Try again.");

/**
 * Sends a request on a stream of its own and resolves to the first answer. A refusal rejects.
 * `later` is given each further message, and undefined when the stream closes.
 */
export function request(
  channel: AgentChannel,
  message: FromAgent,
  later?: (message: FromHost | undefined) => void,
): Promise<FromHost> {
  const first = deferred<FromHost>();
  let answered = false;
  const frames = channel.open();
  frames.listen({
    message: (json) => {
      const answer = decodeKnown(FromHost, json);
      if (!answer) return;
      if (answered) later?.(answer);
      else if (answer.type === "refused") first.reject(ToolHostError.from(answer.error));
      else first.resolve(answer);
      answered = true;
    },
    closed: (error) => (answered ? later?.(undefined) : first.reject(error ?? linkLost())),
  });
  frames.send(message);
  return first.promise;
}

/** Times one round trip, end to end. */
export async function ping(channel: AgentChannel): Promise<{ answer: FromHost; ms: number }> {
  await request(channel, { type: "ping" }); // The first also waits for the other end to finish setting up.
  const began = performance.now();
  return { answer: await request(channel, { type: "ping" }), ms: performance.now() - began };
}

/** This process's one channel to a machine, dialled when it is needed. */
export class Link {
  /** Set on this machine's own word or the host's signature, and never on the hub's. */
  isRevoked = false;

  private open: AgentChannel | undefined;
  private dialling: Promise<AgentChannel> | undefined;
  /** A kept channel that was asked for a lease before it had shown that it lives. */
  private unproven: { channel: AgentChannel; early: Promise<void> } | undefined;
  /** Leases that were let go, of which the host may not have heard. */
  private readonly unreleased = new Set<string>();
  private releasing = 0;
  private bulkSockets = 0;
  private readonly closed = new AbortController();

  constructor(
    readonly machine: Machine,
    readonly state: AgentState,
    private readonly hub: HubAccess,
    private readonly directory: Directory,
    private readonly kept?: KeptChannels,
  ) {}

  get config(): Config {
    return this.state.config;
  }

  channel(use: Pick<HubUse, "startHub"> = {}): Promise<AgentChannel> {
    if (this.open?.isOpen) return Promise.resolve(this.open);
    return (this.dialling ??= this.connect(use).finally(() => (this.dialling = undefined)));
  }

  /** As `channel`, but it waits for a host that has not yet found its way back to a hub that has just started. */
  async reach(): Promise<AgentChannel> {
    const deadline = performance.now() + HOSTS_RETURN_MS;
    for (let told = false; ; told = true) {
      try {
        return await this.channel();
      } catch (error) {
        const isDue = hasCode(error, "HostOffline") && error.detail?.dueInMs !== undefined;
        if (!isDue || performance.now() > deadline) throw error;
        if (!told)
          this.state.notify(
            `The hub has just started. Waiting up to 30 s for ${this.machine.name} to redial.`,
          );
        await sleep(RETRY_MS, undefined, { signal: this.closed.signal });
      }
    }
  }

  /** Runs `lease` on the channel. On a kept one it sets out at once, and is run again if that proves dead. */
  async leaseWith(lease: (channel: AgentChannel) => Promise<void>): Promise<void> {
    const unproven = this.kept?.peek(this.machine.id, this.terms);
    if (!unproven) return lease(await this.reach());
    const early = lease(unproven);
    this.unproven = { channel: unproven, early };
    early.catch(() => undefined);
    const channel = await this.reach();
    return channel === unproven ? early : early.catch(() => lease(channel));
  }

  /** A socket beside `channel` for one call's bytes. Undefined if there is none to be had, for whatever reason. */
  async dialBulk(channel: AgentChannel): Promise<BulkSocket<FromAgent> | undefined> {
    // A second login would cost more than it saves.
    if (this.bulkSockets >= MAX_BULK_SOCKETS || bridged.has(channel)) return undefined;
    this.bulkSockets++;
    const bulk = await this.dial({ startHub: false, hubOnly: true }, (...terms) =>
      channel.connectBulk(...terms),
    ).catch(() => undefined);
    void Promise.resolve(bulk?.closed).then(() => this.bulkSockets--);
    return bulk;
  }

  /** Ends a lease on the host. If the link is down, that is done as soon as anything dials it again. */
  async release(leaseId: string): Promise<void> {
    this.releasing++;
    try {
      await request(await this.channel({ startHub: false }), { type: "release", leaseId, processes: [] });
      this.unreleased.delete(leaseId);
    } catch {
      this.unreleased.add(leaseId);
    }
    this.releasing--;
  }

  warnOfTwin(): void {
    this.state.notify(
      `Warning: another live copy of this agent is working on ${this.machine.name}, as from a cloned disk. Stop one, or give it an empty TOOL_HOST_HOME of its own and pair it anew.`,
    );
  }

  /** `isUnused` says that no lease is held or on its way, so that the channel may be kept. */
  close({ isUnused = false } = {}): void {
    this.closed.abort();
    const { open, kept } = this;
    if (open && kept && isUnused && this.releasing + this.unreleased.size === 0) kept.takeBack(open);
    else open?.close();
  }

  /** What a dial goes by. */
  private get terms(): string {
    const [{ pairingId, hub }, { credentials, hubs }] = [this.machine, this.state];
    const address = hubs.read().hubs.find(({ id }) => id === hub)?.url;
    return [pairingId, address, credentials.stampOf("identity"), this.config.get("heartbeatSeconds")].join();
  }

  private revoked(): ToolHostError {
    this.isRevoked = true;
    return new ToolHostError("HostNotRegistered", "The pairing was revoked. Pair again with a new invite.");
  }

  private async connect(use: HubUse): Promise<AgentChannel> {
    const { id, pairingId } = this.machine;
    if (!this.state.paired.some((machine) => machine.pairingId === pairingId)) throw this.revoked();
    const dial = () => this.dial(use, (...terms) => AgentChannel.connect(...terms));
    const channel = await (this.kept?.lend(id, this.terms, dial, this.unproven?.early) ?? dial());
    // A host that was only slow has granted a lease on the channel that was given up.
    if (this.unproven && this.unproven.channel !== channel)
      await request(channel, { type: "release", processes: [processMark()] });
    [this.open, this.unproven] = [channel, undefined];
    for (const leaseId of this.unreleased) void this.release(leaseId);
    return channel;
  }

  private async dial<T extends object | undefined>(
    use: Parameters<HubAccess["dial"]>[1],
    secure: (...terms: Parameters<typeof AgentChannel.connect>) => Promise<T>,
  ): Promise<T> {
    const { pairingId, keys } = this.machine;
    const { signal } = this.closed;
    const options = {
      key: pairingKey("channel", await this.state.identity(), keys, pairingId),
      heartbeatSeconds: this.config.get("heartbeatSeconds"),
    };
    // `add` may have given it another command since this link was made.
    const machine = this.state.paired.find((each) => each.pairingId === pairingId) ?? this.machine;
    const { socket, reply, isBridged } = await this.hub.dial(machine, {
      ...use,
      signal,
      timeoutMs: setupMs(options.heartbeatSeconds),
    });
    if (reply.revocation) {
      socket.stream.destroy();
      if (await this.directory.news.heed(reply.revocation)) throw this.revoked();
      throw new ToolHostError(
        "HubUnavailable",
        "The hub reports a revocation that the host did not sign, so the pairing is kept. Check the hub.",
      );
    }
    const forget = onAbort(signal, () => socket.stream.destroy());
    const secured = await secure(socket, options).finally(forget);
    if (secured && isBridged) bridged.add(secured);
    return secured;
  }
}
