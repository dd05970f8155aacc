import { statSync } from "node:fs";
import { leaseServices } from "@tool-host/capabilities";
import { type AgentMessage, isWithin, LeaseContext, realPath, type Witness } from "@tool-host/core";
import type { Log } from "@tool-host/platform";
import { messageOf, ToolHostError } from "@tool-host/protocol";
import { privateTmpOf } from "@tool-host/system";
import * as events from "../audit/events.ts";
import { chooseWorkspace, type Pairing, type Workspace } from "../state/pairing.ts";
import { LEASE_ENDINGS, type LeaseEndReason } from "./lease-endings.ts";
import { Lease, type LeaseEnding, type LeaseHost } from "./lease.ts";
import type { PairingQuota } from "./quotas.ts";

const MAX_LEASES_PER_AGENT = 256;
/** For each pairing, so that one cannot make the host forget that the owner disconnected another. */
const REMEMBERED_ENDINGS = 4096;

const UNKNOWN: LeaseEnding = {
  type: "ended",
  message: "The host no longer knows this lease: it has restarted.",
  byOwner: false,
};

/** Who holds which workspace. A workspace, with any that overlaps it, serves one agent at a time. */
export class Leases {
  private readonly held = new Map<string, Lease>();
  private readonly endings = new Map<string, Map<string, LeaseEnding>>();
  private readonly closing = new Set<Promise<void>>();

  constructor(
    private readonly host: LeaseHost,
    private readonly log: Log,
    private readonly witnessIn: (root: string) => Witness,
    private readonly onChange: () => void,
  ) {}

  all(): Lease[] {
    return [...this.held.values()];
  }

  of(pairingId: string): Lease[] {
    return this.all().filter((lease) => lease.pairing.pairingId === pairingId);
  }

  /** The lease, if it lasts and belongs to this pairing; else how it ended. */
  find(pairingId: string, leaseId: string): Lease | LeaseEnding {
    const lease = this.held.get(leaseId);
    if (lease?.pairing.pairingId === pairingId) return lease;
    return this.endings.get(pairingId)?.get(leaseId) ?? UNKNOWN;
  }

  isBusy(pairing: Pairing, workspace: Workspace): boolean {
    const withinGrace = (since: number) =>
      performance.now() - since < this.host.state.timing("leaseGraceSeconds") * 1000;
    return this.rivals(pairing, workspace).some(
      ({ downSince }) => downSince === undefined || withinGrace(downSince),
    );
  }

  acquire(pairing: Pairing, quota: PairingQuota, request: AgentMessage<"lease">): Lease {
    const { workspaceId, process, oneCall, keyId } = request;
    const { state } = this.host;
    const workspace = chooseWorkspace(pairing, workspaceId);
    const { id, path } = workspace;
    if (realPath(path) !== path || !statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
      throw new ToolHostError(
        "WorkspaceNotFound",
        `The folder of ${id} is gone or was moved. The owner can share it again with tool-host workspace add.`,
      );
    }
    if (this.isBusy(pairing, workspace)) {
      throw new ToolHostError(
        "WorkspaceBusy",
        `Another agent is working in ${id}. Try again when it has disconnected.`,
      );
    }
    if (this.of(pairing.pairingId).length >= MAX_LEASES_PER_AGENT) {
      throw new ToolHostError(
        "LimitExceeded",
        `An agent may hold ${MAX_LEASES_PER_AGENT} leases on one host. Close some of its processes.`,
      );
    }
    void this.end(this.rivals(pairing, workspace), "taken");

    const context = new LeaseContext({
      workspace: path,
      leasesFolder: state.leasesFolder,
      config: state.config,
      oneCall,
      allowances: quota,
      witness: this.witnessIn(path),
      privateTmp: (own) => (lease.confines() ? privateTmpOf(own) : undefined),
      services: [state.jobs, ...leaseServices],
      holder: { holder: pairing.pairingId, keyId, agent: pairing.agent.name, workspace: id },
    });
    const lease: Lease = new Lease(this.host, pairing, workspace, process, context, quota, {
      linkChanged: this.onChange,
      expired: (expired) => void this.end([expired], "link-down"),
    });
    this.held.set(lease.id, lease);
    void lease.record(events.connected.of());
    return lease;
  }

  /** The leases are gone at once. Resolves when their commands have ended too. */
  async end(leases: readonly Lease[], reason: LeaseEndReason): Promise<void> {
    const closing = leases
      .filter((lease) => this.held.delete(lease.id))
      .map((lease) => this.close(lease, reason));
    if (closing.length > 0) this.onChange();
    await Promise.all(closing);
  }

  /** Resolves when every lease that has ended is cleaned up. */
  async settled(): Promise<void> {
    await Promise.all(this.closing);
  }

  private close(lease: Lease, reason: LeaseEndReason): Promise<void> {
    const message = LEASE_ENDINGS[reason].join(" ");
    const ending: LeaseEnding = { type: "ended", message, byOwner: reason === "owner" };
    const endings = this.endings.get(lease.pairing.pairingId) ?? new Map<string, LeaseEnding>();
    this.endings.set(lease.pairing.pairingId, endings.set(lease.id, ending));
    const [oldest] = endings.keys();
    if (endings.size > REMEMBERED_ENDINGS && oldest !== undefined) endings.delete(oldest);
    void lease.record(events.disconnected.of({ reason }));
    const closing = lease
      .end(ending)
      .catch((error: unknown) => this.log.warn({ cause: messageOf(error) }, "a lease was not cleaned up"))
      .finally(() => this.closing.delete(closing));
    this.closing.add(closing);
    return closing;
  }

  private rivals({ agent }: Pairing, { path }: Workspace): Lease[] {
    const overlaps = ({ workspace }: Lease) =>
      isWithin(workspace.path, path) || isWithin(path, workspace.path);
    return this.all().filter((lease) => lease.pairing.agent.id !== agent.id && overlaps(lease));
  }
}
