import { builtinTools } from "@tool-host/capabilities";
import { ApprovalQueue, queueHandler, Registry, type Witness } from "@tool-host/core";
import { type LocalServer, type Log, serveLocal, silentLog, VERSION } from "@tool-host/platform";
import { deferred, type HostStatus, messageOf, orUndefined, ToolHostError } from "@tool-host/protocol";
import { StoreRequest, Visits } from "@tool-host/snapshots";
import { JobSiteRequest, sweepLeases, warmCommandEnvironment } from "@tool-host/system";
import { ControlRequest, type LiveStatus, ProgramsRequest, sandboxStatus } from "../owner/control.ts";
import { tendJobs } from "../owner/jobs.ts";
import { dropPairing, sendRevocations } from "../owner/pairings.ts";
import type { HostState } from "../state/host-state.ts";
import { type Pairing, shares } from "../state/pairing.ts";
import { acceptBridges } from "./bridges.ts";
import { serveBulk } from "./bulk-attach.ts";
import { ExcessAccess } from "./excess-access.ts";
import type { HostParts } from "./execute.ts";
import { HubLink, type LinkFault } from "./hub-link.ts";
import type { Lease } from "./lease.ts";
import { Leases } from "./leases.ts";
import { Pause, pausedError } from "./pause.ts";
import { PhoneLink } from "./phone-link.ts";
import { PairingQuotas } from "./quotas.ts";
import { RequestStream } from "./requests.ts";
import { SetAsideOffers } from "./set-aside.ts";
import { answerJob } from "./sites.ts";

export interface HostOptions {
  log?: Log;
  /** Told when a pairing's link comes up, or goes down and why. */
  onLink?: (pairing: Pairing, problem: string | undefined) => void;
  /** Told when a lease, the pause or a pairing may have changed. */
  onChange?: () => void;
}

/** Commands tell the host of their changes at once. This catches files edited by hand, and grace periods that run out. */
const LOOK_AGAIN_MS = 5_000;

/** The running host. It only wires the parts together, and keeps them in step with the state folder. */
export class Host {
  private readonly lastRevoked = deferred();
  /** Resolves when the last pairing has been revoked. */
  readonly unpaired = this.lastRevoked.promise;

  private readonly parts: HostParts;
  private readonly links = new Map<string, HubLink>();
  private readonly quotas: PairingQuotas;
  private readonly offers: SetAsideOffers;
  private readonly phone: PhoneLink;
  private readonly log: Log;
  private control: LocalServer | undefined;
  private bridges: LocalServer | undefined;
  private timer: NodeJS.Timeout | undefined;
  private stopping = false;
  /** What each service offered at the last look. */
  private offered: unknown[] = [];

  static async start(state: HostState, options: HostOptions = {}): Promise<Host> {
    // Noted now, so that they hold if the settings are damaged later.
    state.timing("heartbeatSeconds");
    state.timing("leaseGraceSeconds");
    const host = new Host(state, options);
    const onControl = async (request: unknown, reply: (value: unknown) => void, signal: AbortSignal) => {
      const { data: ofStore } = StoreRequest.safeParse(request);
      const { data: ofJob } = JobSiteRequest.safeParse(request);
      if (ofStore) reply(await host.parts.visits.answer(ofStore));
      else if (ofJob) reply(await answerJob(host.parts, host.quotas, ofJob, signal, reply));
      else if (ProgramsRequest.safeParse(request).success) reply(await host.parts.excess.programs());
      else reply(await host.handleControl(ControlRequest.parse(request)));
    };
    host.control = await serveLocal(state.controlPath, queueHandler(host.parts.queue, "owner", onControl));
    if (!host.control)
      throw new ToolHostError(
        "FileInUse",
        "tool-host serve or tray is already running on this state folder. See tool-host status.",
      );
    orUndefined(() => state.stopMark.clear());
    state.audit.keepOpen();
    void warmCommandEnvironment();
    await sweepLeases(state.leasesFolder);
    await state.jobs.list(); // Before any agent is told of a job that a reboot has ended.
    host.timer = setInterval(() => host.lookAgain(), LOOK_AGAIN_MS);
    host.lookAgain();
    host.bridges = await acceptBridges(state, (pairingId) => host.linkTo(state.pairing(pairingId)));
    return host;
  }

  private constructor(
    private readonly state: HostState,
    private readonly options: HostOptions,
  ) {
    this.log = options.log ?? silentLog;
    this.quotas = new PairingQuotas(state);
    const host = { state, pause: new Pause(state), queue: new ApprovalQueue() };
    this.offers = new SetAsideOffers(state, host.queue, (work) => this.inBackground(work));
    this.phone = new PhoneLink(state, host.queue);
    const witnessIn = (root: string): Witness => this.parts.visits.witnessIn(root);
    const leases = new Leases(host, this.log, witnessIn, () => this.inBackground(this.publish()));
    const visits = new Visits(state, this.log, leases);
    const excess = new ExcessAccess(state, leases, (work) => this.inBackground(work));
    this.parts = { ...host, leases, visits, excess, tools: new Registry(builtinTools) };
  }

  /** The questions that wait, for an owner whose screen is in this process. */
  get queue(): ApprovalQueue {
    return this.parts.queue;
  }

  /** Each lease that is connected or still runs something, with its commands. */
  visitors(): { agent: string; workspace: string; running: string[] }[] {
    return this.parts.leases
      .all()
      .filter(({ channel, context }) => channel !== undefined || context.running.size > 0)
      .map(({ pairing, workspace, context }) => ({
        agent: pairing.agent.name,
        workspace: workspace.id,
        running: [...context.running].map(({ line }) => line),
      }));
  }

  linkFaults(): LinkFault[] {
    return [...this.links.values()].flatMap(({ fault }) => fault ?? []);
  }

  /** Why no snapshot can be taken of the folder at `root`, as far as this host knows. */
  snapshotFailure(root: string): unknown {
    return this.parts.visits.failureAt(root);
  }

  async close(): Promise<void> {
    const { leases, pause } = this.parts;
    this.stopping = true;
    pause.held = true; // Nothing new may begin while the rest winds down.
    clearInterval(this.timer);
    this.offers.close();
    this.parts.excess.close();
    const phoneClosed = this.phone.close();
    await leases.end(leases.all(), "stopped");
    for (const service of this.state.services) await service.close?.();
    await leases.settled();
    await this.parts.visits.close();
    await Promise.all([...this.links.values()].map((link) => link.close()));
    await this.quotas.report(true);
    await phoneClosed;
    this.state.audit.close();
    orUndefined(() => this.state.stopMark.setUntilReboot());
    await this.bridges?.close();
    await this.control?.close();
  }

  private async handleControl({ type, revoked }: ControlRequest): Promise<LiveStatus> {
    const { leases, pause, queue } = this.parts;
    const before = this.status();
    if (type === "status" || this.stopping) return before;
    if (revoked !== undefined) this.state.cutOff.add(revoked);
    if (type === "pause" || type === "resume") pause.held = type === "pause";
    if (type === "pause") queue.withdrawAll(pausedError());
    if (type === "disconnect") await leases.end(leases.all(), "owner");
    await this.reconcile().catch((error: unknown) =>
      this.log.warn({ cause: messageOf(error) }, "the state could not be read"),
    );
    return before;
  }

  private lookAgain(): void {
    this.inBackground(this.reconcile().then(() => sendRevocations(this.state)));
    this.inBackground(this.quotas.report());
  }

  /** Makes the links, leases and waiting approvals agree with what is stored. */
  private async reconcile(): Promise<void> {
    const { leases, pause, queue } = this.parts;
    this.offers.lookAgain();
    this.phone.lookAgain();
    pause.recheck();
    if (pause.isOn) queue.withdrawAll(pausedError());
    const pairings = this.state.livePairings();
    const stored = new Map(pairings.map((pairing) => [pairing.pairingId, pairing]));
    if (!this.stopping) for (const pairing of pairings) this.linkTo(pairing).follow(pairing.hub);
    const revoked = [...this.links.values()].filter((link) => !stored.has(link.pairing.pairingId));
    for (const link of revoked) this.links.delete(link.pairing.pairingId);

    const isUnshared = ({ pairing, workspace }: Lease) =>
      !shares(stored.get(pairing.pairingId), workspace.path);
    await leases.end(leases.all().filter(isUnshared), "unshared");
    for (const service of this.state.services) service.policyChanged?.();
    this.announceTools();
    const resources = leases.all().map((lease) => lease.context.policyChanged(lease));
    await Promise.all([...resources, this.parts.excess.lookAgain()]);
    await Promise.all([...revoked.map((link) => link.close()), this.publish(), tendJobs(this.state)]);
    if (revoked.length > 0 && this.links.size === 0) this.lastRevoked.resolve();
    this.parts.visits.lookAgain();
  }

  private announceTools(): void {
    const before = this.offered;
    this.offered = this.state.services.map((service) => service.offers?.());
    if (this.offered.some((tools, at) => tools !== before[at]))
      for (const lease of this.parts.leases.all()) orUndefined(() => lease.announceTools());
  }

  private linkTo(pairing: Pairing): HubLink {
    if (this.stopping) throw new ToolHostError("HostOffline", "The host is stopping.");
    const link = this.links.get(pairing.pairingId) ?? this.newLink(pairing);
    this.links.set(pairing.pairingId, link);
    return link;
  }

  private newLink(pairing: Pairing): HubLink {
    const quota = this.quotas.of(pairing.pairingId, pairing.agent.name);
    return new HubLink(pairing, this.state, this.log, {
      status: () => this.statusFor(this.state.pairing(pairing.pairingId)),
      serve: (frames, channel) =>
        new RequestStream(this.parts, pairing.pairingId, quota, channel, frames).serve(),
      serveBulk: (bulk) => serveBulk(this.parts.leases, pairing.pairingId, quota, bulk),
      changed: (link) => {
        this.options.onLink?.(pairing, link.status.problem);
        this.inBackground(link.publish());
      },
      revoked: () => dropPairing(this.state, pairing, "agent").finally(() => this.reconcile()),
    });
  }

  private async publish(): Promise<void> {
    this.options.onChange?.();
    if (!this.stopping) await Promise.all([...this.links.values()].map((link) => link.publish()));
  }

  private statusFor(pairing: Pairing): HostStatus {
    const { leases, pause } = this.parts;
    const workspaces = pairing.workspaces.map((each) => ({
      id: each.id,
      busy: leases.isBusy(pairing, each),
    }));
    return { paused: pause.isOn, workspaces, version: VERSION };
  }

  private status(): LiveStatus {
    const { leases, pause, queue } = this.parts;
    return {
      pid: process.pid,
      paused: pause.isOn,
      links: [...this.links.values()].map((link) => link.status),
      leases: leases.all().map(({ pairing, workspace, channel, since, running }) => ({
        agent: pairing.agent.name,
        workspace: workspace.id,
        connected: channel !== undefined,
        since,
        calls: running.size,
      })),
      approvals: queue.list().filter(({ isStanding }) => !isStanding).length,
      sandbox: sandboxStatus(this.parts.state),
      phone: this.phone.status,
    };
  }

  private inBackground(work: Promise<unknown>): void {
    work.catch((error: unknown) => this.log.debug({ cause: messageOf(error) }, "background work failed"));
  }
}
