import { X509Certificate } from "node:crypto";
import http from "node:http";
import https from "node:https";
import {
  EnrolledAgents,
  findRunningHub,
  openReceiver,
  type RunningHub,
  startBackgroundHub,
} from "@tool-host/platform";
import {
  type Carrier,
  hasCode,
  type Revocation,
  type HubAddress,
  type HubReply,
  type HubRequest,
  openHub,
  ToolHostError,
} from "@tool-host/protocol";
import type { AgentState, Machine } from "./agent-state.ts";
import { openBridge } from "./bridge.ts";

export interface HubUse {
  /** The id of a hub on another machine. Left out, it is this machine's own. */
  hub?: string;
  signal?: AbortSignal;
  /** False for work in the background, which should not bring back a hub that someone stopped. */
  startHub?: boolean;
  timeoutMs?: number;
}

/** This many ids fit in one request, and their claims in one reply. */
const BATCH = 2_000;

const inBatches = (ids: string[]) =>
  Array.from({ length: Math.ceil(ids.length / BATCH) }, (_, at) => ids.slice(at * BATCH, (at + 1) * BATCH));

/** The local hub is never reached through a proxy, and its certificate is checked against the one that it loaded. */
function addressOf({ url, id, certificate }: RunningHub, home: string): HubAddress {
  if (certificate === undefined)
    return { url, id, agent: new http.Agent(), openReceiver: () => openReceiver(home) };
  const { fingerprint256 } = new X509Certificate(certificate);
  const agent = new https.Agent({
    ca: certificate,
    allowPartialTrustChain: true,
    checkServerIdentity: (_name, shown) =>
      shown.fingerprint256 === fingerprint256 ? undefined : new Error("it shows another certificate"),
  });
  return { url, id, agent };
}

/** The agent's way to its hubs. */
export class HubAccess {
  private starting: Promise<RunningHub> | undefined;

  constructor(private readonly state: AgentState) {}

  /** This machine's own hub. */
  async find({ startHub = true }: HubUse = {}): Promise<RunningHub> {
    const { home, notify } = this.state;
    const running = await findRunningHub(home);
    if (running) return running;
    if (!startHub)
      throw new ToolHostError("HubUnavailable", "The hub is not running. Start it with tool-host hub.");
    return (this.starting ??= startBackgroundHub(home, notify).finally(() => (this.starting = undefined)));
  }

  /** A hub that `hub use` has stored. */
  remote(id: string): HubAddress {
    const found = this.state.hubs.read().hubs.find((hub) => hub.id === id);
    if (found) return found;
    throw new ToolHostError(
      "HubUnavailable",
      `${this.state.hubs.path} lacks the address of the hub ${id}. Give it with tool-host hub use URL.`,
    );
  }

  async open<R extends HubRequest>(request: R, use: HubUse = {}) {
    const { hub, signal, timeoutMs } = use;
    const [address, identity] = await Promise.all([
      hub === undefined
        ? this.find(use).then((running) => addressOf(running, this.state.home))
        : this.remote(hub),
      this.state.identity(),
    ]);
    if (hub === undefined) await new EnrolledAgents(this.state.home).add(identity.keys);
    return openHub(address, request, { login: { role: "agent", identity }, signal, timeoutMs });
  }

  /** A carrier to a machine: through its hub or, failing that, through the command that added it. */
  async dial(
    { pairingId, hub, added }: Pick<Machine, "pairingId" | "hub" | "added">,
    use: HubUse & { hubOnly?: boolean },
  ): Promise<{ socket: Carrier; reply: { revocation?: Revocation }; isBridged?: true }> {
    const byHub = () => this.open({ type: "dial", pairingId }, { ...use, hub });
    if (!added || use.hubOnly) return byHub();
    try {
      if (!added.hubless) return await byHub();
    } catch (error) {
      if (use.signal?.aborted || !hasCode(error, "HostOffline", "HubUnavailable", "HostNotRegistered"))
        throw error;
    }
    const bridge = await openBridge(added, pairingId, {
      signal: use.signal,
      inBackground: use.startHub === false,
    });
    return { ...bridge, isBridged: true };
  }

  async ask<R extends HubRequest>(request: R, use?: HubUse): Promise<HubReply<R["type"]>> {
    const { socket, reply } = await this.open(request, use);
    socket.close();
    return reply;
  }

  /** `sync`, for any number of invites. */
  async news(inviteIds: string[], use?: HubUse): Promise<HubReply<"sync">> {
    const [first = [], ...others] = inBatches(inviteIds);
    let news = await this.ask({ type: "sync", inviteIds: first }, use);
    for (const batch of others) {
      const more = await this.ask({ type: "sync", inviteIds: batch }, use);
      news = { ...more, claims: news.claims.concat(more.claims), lapsed: news.lapsed.concat(more.lapsed) };
    }
    return news;
  }

  async forget(pairingIds: string[], use?: HubUse): Promise<void> {
    for (const batch of inBatches(pairingIds)) await this.ask({ type: "forget", pairingIds: batch }, use);
  }
}
