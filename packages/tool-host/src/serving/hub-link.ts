import type { Socket } from "node:net";
import type { Log } from "@tool-host/platform";
import {
  acceptChannel,
  Backoff,
  BulkSocket,
  Changes,
  type Channel,
  type Frames,
  type FromHost,
  hasCode,
  type HostStatus,
  type HubRequest,
  type HubSocket,
  type HubAddress,
  type Carrier,
  markedLine,
  type Identity,
  keepAlive,
  messageOf,
  onAbort,
  openHub,
  pairingKey,
  type Revocation,
  revokes,
  sealStatus,
  setupMs,
  ToolHostError,
  TWIN,
  TWIN_FIX,
  TWIN_MS,
  within,
} from "@tool-host/protocol";
import type { LinkStatus } from "../owner/control.ts";
import type { HostState } from "../state/host-state.ts";
import type { Pairing } from "../state/pairing.ts";

export interface LinkEvents {
  status: () => HostStatus;
  serve: (frames: Frames<FromHost>, channel: Channel) => void;
  serveBulk: (bulk: BulkSocket<FromHost>) => void;
  /** The link came up or went down, or it is down for a new reason. */
  changed: (link: HubLink) => void;
  /** The agent has signed the end of the pairing. */
  revoked: () => Promise<void>;
}

/** What is wrong with a link, for an owner's screen in this process. */
export interface LinkFault {
  agent: Pairing["agent"];
  error: unknown;
  /** When it went down. Unset while it is up all the same. */
  since?: string;
  /** Dials now. It rejects if that fails too. */
  redial: () => Promise<void>;
}

/** A hub can ring as often as it likes, but cannot make the host hold more sockets than this. */
const MAX_CHANNELS = 512;
const FLUSH_MS = 2_000;

type LinkProblem = Pick<LinkStatus, "cause"> & { problem: string };

const twin = (what: string): LinkProblem => ({
  problem: `Another live copy of this machine's identity ${what}. ${TWIN_FIX}`,
  cause: "twin",
});
const TWIN_SEEN = twin("is trying to connect");

function problemOf(error: unknown): LinkProblem {
  const problem = messageOf(error);
  if (hasCode(error, "HostNotRegistered")) return { problem, cause: "forgotten" };
  if (!hasCode(error, "AuthenticationFailed")) return { problem };
  if (error.detail?.twin) return twin("is connected, so this one waits");
  return { problem, cause: error.detail?.removed ? "removed" : undefined };
}

/** One pairing's sockets: the one that waits at its hub, if it has one, and one for each channel or bulk socket. */
export class HubLink {
  private whyDown: LinkProblem | undefined;
  private failure: { error: unknown; since: string } | undefined;
  /** Told when an attempt to reach the hub has ended, either way. */
  private readonly attempts = new Changes();
  private twinUntil = 0;
  private hub: Pairing["hub"];
  private readonly wake = new Changes();
  private listening: { socket: HubSocket; statusKey: Buffer; told: string } | undefined;
  private readonly channels = new Set<Channel | BulkSocket<FromHost>>();
  private answering = 0;
  private readonly stopped = new AbortController();

  constructor(
    readonly pairing: Pairing,
    private readonly state: HostState,
    private readonly log: Log,
    private readonly events: LinkEvents,
  ) {
    this.hub = pairing.hub;
    // Its owner hears of it once the host is up.
    if (this.hub) void this.run();
    else setImmediate(() => this.report(undefined));
  }

  /** With why the link is down, or what is wrong although it is up. */
  get status(): LinkStatus {
    const problem = this.whyDown ?? (this.twinUntil > performance.now() ? TWIN_SEEN : undefined);
    return {
      pairingId: this.pairing.pairingId,
      online: !this.hub || this.listening !== undefined,
      ...problem,
    };
  }

  /** A link that has only just been lost has none, until dialling again has failed. */
  get fault(): LinkFault | undefined {
    const isTwinSeen = this.twinUntil > performance.now();
    const found =
      this.failure ??
      (isTwinSeen && { error: new ToolHostError("AuthenticationFailed", TWIN_SEEN.problem).explained(TWIN) });
    return found ? { agent: this.pairing.agent, ...found, redial: () => this.redial() } : undefined;
  }

  /** Dials the hub at once if it has a new address. Channels that are open go on. */
  follow(hub: Pairing["hub"]): void {
    if (hub?.url === this.hub?.url) return;
    this.hub = hub;
    this.listening?.socket.close();
    this.wake.notify();
  }

  /** Gives the hub the current status, if it has changed. Resolves when the hub has it, or is too slow to wait for. */
  async publish(): Promise<void> {
    const { listening } = this;
    if (!listening) return;
    const status = this.events.status();
    if (listening.told === JSON.stringify(status)) return;
    listening.told = JSON.stringify(status);
    listening.socket.send({ type: "status", status: sealStatus(status, listening.statusKey) });
    await within(FLUSH_MS, listening.socket.flush());
  }

  /** Greets a bridge, and serves the channel that follows. */
  async acceptBridge(stream: Socket): Promise<void> {
    const { pairingId, agent } = this.pairing;
    const identity = await this.state.identityOf(pairingId);
    const status = sealStatus(this.events.status(), pairingKey("status", identity, agent.keys, pairingId));
    stream.write(markedLine({ status }));
    const carrier = {
      stream,
      get bytesRead() {
        return stream.bytesRead;
      },
    };
    await this.accept(identity, () => Promise.resolve(carrier));
  }

  async close(): Promise<void> {
    this.stopped.abort();
    this.wake.notify();
    // An agent closes a bulk socket when it has the call's outcome.
    const heard = [...this.channels].map((each) => (each instanceof BulkSocket ? each.closed : each.flush()));
    await within(FLUSH_MS, Promise.all(heard));
    for (const channel of this.channels) channel.close();
  }

  private async redial(): Promise<void> {
    const attempt = this.attempts.next();
    this.wake.notify();
    await attempt;
    if (this.failure) throw this.failure.error;
  }

  private async run(): Promise<void> {
    const { signal } = this.stopped;
    const backoff = new Backoff();
    let identity: Identity | undefined;
    while (this.hub && !this.stopped.signal.aborted) {
      const { hub } = this;
      let delayMs: number;
      let trouble: LinkProblem = { problem: "The link to the hub was lost." };
      try {
        identity ??= await this.state.identityOf(this.pairing.pairingId);
        const seconds = this.state.timing("heartbeatSeconds");
        delayMs = backoff.next(await this.listen(hub, identity, seconds), seconds);
      } catch (error) {
        delayMs = backoff.after(error);
        trouble = problemOf(error);
        this.failure = { error, since: this.failure?.since ?? new Date().toISOString() };
      }
      this.attempts.notify();
      if (signal.aborted) return;
      if (hub !== this.hub) continue;
      if (trouble.problem !== this.whyDown?.problem) this.report(trouble);
      await within(delayMs, this.wake.next());
    }
  }

  private dial<Request extends HubRequest>(
    hub: HubAddress,
    request: Request,
    identity: Identity,
    heartbeatSeconds: number,
  ) {
    const [{ signal }, timeoutMs] = [this.stopped, setupMs(heartbeatSeconds)];
    return openHub(hub, request, { login: { role: "host", identity }, signal, timeoutMs });
  }

  /** Waits at the hub until the socket dies. Resolves to how long it lasted. */
  private async listen(hub: HubAddress, identity: Identity, seconds: number): Promise<number> {
    const { pairingId, agent } = this.pairing;
    const { signal } = this.stopped;
    const [statusKey, status] = [pairingKey("status", identity, agent.keys, pairingId), this.events.status()];
    const sealed = sealStatus(status, statusKey);
    const request = { type: "listen", pairingId, heartbeatSeconds: seconds, status: sealed } as const;
    const { socket, reply } = await this.dial(hub, request, identity, seconds);
    const began = performance.now();
    const forget = onAbort(signal, () => socket.close());
    const stopHeartbeat = keepAlive({
      seconds,
      ping: () => socket.ping(),
      bytesRead: () => socket.bytesRead,
      onDead: () => socket.close(),
    });
    try {
      if (reply.revocation) return await this.consider(reply.revocation);
      if (hub !== this.hub) return 0;
      this.listening = { socket, statusKey, told: JSON.stringify(status) };
      this.failure = undefined;
      this.report(undefined);
      this.attempts.notify();
      for (let message = await socket.next(); message; message = await socket.next()) {
        if (message.type === "ring") void this.answer(hub, identity, message.ticket);
        else if (message.type === "twin") this.noteTwin();
        else if (message.type === "revoked") return await this.consider(message.revocation);
      }
      return performance.now() - began;
    } finally {
      this.listening = undefined;
      forget();
      stopHeartbeat();
      socket.close();
    }
  }

  /** The hub's word counts for nothing here: only the agent's signature ends a pairing. */
  private async consider(revocation: Revocation): Promise<0> {
    const { pairingId, agent } = this.pairing;
    if (revocation.by === "agent" && revokes(revocation, pairingId, agent.keys)) await this.events.revoked();
    else throw new Error("The hub reports a revocation that the agent did not sign, so the pairing is kept.");
    return 0;
  }

  private async answer(hub: HubAddress, identity: Identity, ticket: string): Promise<void> {
    if (this.answering >= MAX_CHANNELS) return;
    const request = { type: "answer", pairingId: this.pairing.pairingId, ticket } as const;
    await this.accept(identity, async (seconds) => (await this.dial(hub, request, identity, seconds)).socket);
  }

  private async accept(
    identity: Identity,
    open: (heartbeatSeconds: number) => Promise<Carrier>,
  ): Promise<void> {
    const { pairingId, agent } = this.pairing;
    this.answering++;
    try {
      const key = pairingKey("channel", identity, agent.keys, pairingId);
      const heartbeatSeconds = this.state.timing("heartbeatSeconds");
      const socket = await open(heartbeatSeconds);
      const forget = onAbort(this.stopped.signal, () => socket.stream.destroy());
      const { serve, serveBulk } = this.events;
      const channel = await acceptChannel(socket, { key, heartbeatSeconds }, serve, serveBulk).finally(
        forget,
      );
      this.channels.add(channel);
      await channel.closed;
      this.channels.delete(channel);
    } catch (error) {
      this.log.debug({ cause: messageOf(error) }, "a channel was not set up");
    } finally {
      this.answering--;
    }
  }

  private noteTwin(): void {
    if (this.status.problem === undefined) this.state.notify(`Warning: ${TWIN_SEEN.problem}`);
    this.twinUntil = performance.now() + TWIN_MS;
  }

  private report(trouble: LinkProblem | undefined): void {
    [this.whyDown, this.twinUntil] = [trouble, 0];
    this.events.changed(this);
  }
}
