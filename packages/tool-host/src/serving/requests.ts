import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { type AgentMessage, contractOf, inputSchemaOf } from "@tool-host/core";
import {
  type Channel,
  decodeKnown,
  type Frames,
  FromAgent,
  type FromHost,
  keepAlive,
  type LeaseInfo,
  orUndefined,
  PROTOCOL_VERSION,
  toFailure,
  ToolHostError,
  within,
} from "@tool-host/protocol";
import { machineShell } from "@tool-host/system";
import { execute, type HostParts } from "./execute.ts";
import { Lease } from "./lease.ts";
import { MAX_STREAMS, MAX_STREAMS_TO_KEEP, type PairingQuota, requireBoundedArguments } from "./quotas.ts";
import { describeRefusal, requestOf } from "./refusals.ts";
import { ServedCall } from "./served-call.ts";

const INSTRUCTION_FILES = ["AGENTS.md", "CLAUDE.md", "GEMINI.md"];

/** How long a process that is said to have died gets to show that it has not. */
const PROOF_MS = 2_000;

const IGNORE = { message: () => undefined, closed: () => undefined };

const keepsStream = (message: FromAgent | undefined) =>
  message?.type === "call" && message.keepStream === true && !message.piped;

const silence = () =>
  new ToolHostError("Timeout", "The request stopped arriving, so it was not carried out. Try again.");

const unknownRequest = () =>
  new ToolHostError(
    "ProtocolMismatch",
    "The host does not know this request. Upgrade tool-host on the workspace machine.",
  );

/** What an agent may have sent about a call before it had the outcome. */
const STRAGGLERS = new Set(["cancel", "answer"]);

/** One stream that the agent of a pairing opened. Its first message says what it is for, and so may one after a call. */
export class RequestStream {
  /** The heap that the request takes. */
  private weight = 0;
  /** While a request is awaited: silence counts once more bytes than this have come. For the first, that is at once. */
  private readBefore: number | undefined = -1;
  private stopWatching: () => void = () => undefined;

  constructor(
    private readonly host: HostParts,
    private readonly pairingId: string,
    private readonly quota: PairingQuota,
    private readonly channel: Channel,
    private readonly frames: Frames<FromHost>,
  ) {}

  serve(): void {
    const { frames, quota, channel } = this;
    frames.limit(quota.frames);
    this.stopWatching = keepAlive({
      seconds: 2 * channel.heartbeatSeconds, // A link that is dead is found first, and its calls are then sent again.
      bytesRead: () => frames.bytesRead,
      ping: () => undefined,
      onDead: () => frames.bytesRead > (this.readBefore ?? Infinity) && frames.finish(silence()),
    });
    frames.onGone(this.stopWatching);
    this.awaitRequest();
    this.count();
  }

  private awaitRequest({ isAfterCall = false } = {}): void {
    const { frames } = this;
    frames.listen({
      message: (json, weight) => {
        [this.weight, this.readBefore] = [weight, undefined];
        frames.listen(IGNORE);
        let message: FromAgent | undefined;
        try {
          message = decodeKnown(FromAgent, json);
          if (isAfterCall && STRAGGLERS.has(message?.type ?? "")) return this.awaitAnother();
          if (!keepsStream(message)) this.stopWatching();
          this.dispatch(message);
        } catch (error) {
          this.refuse(error, message);
        }
      },
      closed: (error) => {
        this.stopWatching();
        if (error !== undefined) this.refuse(error);
      },
    });
  }

  private readonly awaitAnother = (): void => {
    this.readBefore = this.frames.bytesRead;
    this.awaitRequest({ isAfterCall: true });
  };

  /** A stream that is refused costs memory too until the agent ends it, so it still counts. */
  private count(): void {
    const { streams } = this.quota;
    try {
      streams.requireRoom();
    } catch (error) {
      this.frames.finish(error);
    }
    streams.add(1);
    this.frames.onGone(() => streams.give());
    if (streams.used > 2 * MAX_STREAMS) this.channel.close();
  }

  private refuse(error: unknown, message?: FromAgent): void {
    this.answer({ type: "refused", error: toFailure(error) });
    const { state, leases, tools } = this.host;
    const pairing = orUndefined(() => state.livePairing(this.pairingId));
    // A link that broke in the middle of a request refused nothing, and what is asked of an earlier call is no new try.
    if (!pairing || !(error instanceof ToolHostError) || error.code === "RemoteOutcomeUnknown") return;
    const found = message && "leaseId" in message && leases.find(this.pairingId, message.leaseId ?? "");
    const lease = found instanceof Lease ? found : undefined;
    const refused = { state, pairing, request: requestOf(message, this.weight), lease, error };
    void this.quota.audit.recordRefusal(error, () =>
      describeRefusal({ ...refused, findTool: (name) => tools.find(name) }),
    );
  }

  private answer(message: FromHost): void {
    this.frames.send(message);
    this.frames.end();
  }

  private dispatch(message: FromAgent | undefined): void {
    const { state, pause, leases } = this.host;
    if (message?.type === "ping") {
      state.pairing(this.pairingId);
      return this.answer({ type: "pong", protocol: PROTOCOL_VERSION, paused: pause.isOn });
    }
    if (message?.type === "lease") {
      pause.refuseIfOn();
      // Unsettled results do not count: if they are a dead process's, it takes a new lease to learn of it and end it.
      this.quota.unread.requireRoom();
      this.quota.audit.requireRoom();
      const lease = leases.acquire(state.pairing(this.pairingId), this.quota, message);
      return this.hold(lease, message.knownTools);
    }
    if (message?.type === "release") return void this.release(message);
    if (!message || !("leaseId" in message)) throw unknownRequest();
    const lease = leases.find(this.pairingId, message.leaseId);
    if (!(lease instanceof Lease)) return this.answer(lease);
    if (message.type === "resume") return this.resume(lease, message);
    // The agent has moved on to a newer channel, and may have been told there that this never arrived.
    if (lease.channel !== this.channel) return this.frames.destroy();
    this.use(lease, message);
  }

  private use(lease: Lease, message: FromAgent): void {
    if ("settled" in message) for (const seq of message.settled) lease.ledger.settle(seq);
    switch (message.type) {
      case "describe":
        this.host.pause.refuseIfOn();
        this.quota.unread.requireRoom();
        return this.answer({ type: "leased", lease: this.describe(lease, message.knownTools) });
      case "settle":
        lease.cancel(message.cancelled);
        return this.answer({ type: "done" });
      case "call":
        return this.start(lease, message);
      case "attach": {
        const call = lease.ledger.get(message.seq);
        if (call) return call.follow(this.frames, message.received);
        if (!lease.ledger.hasSeen(message.seq)) return this.answer({ type: "absent" });
        throw new ToolHostError(
          "RemoteOutcomeUnknown",
          "This call was settled, so its outcome is no longer kept.",
        );
      }
      default:
        return this.delegate(lease, message.type, message);
    }
  }

  /** Hands a request to the capability whose own it is. */
  private delegate<Type extends FromAgent["type"]>(lease: Lease, type: Type, message: AgentMessage<Type>) {
    const handle = this.host.state.services.find(({ requests }) => requests?.[type])?.requests?.[type];
    if (!handle) throw unknownRequest();
    Promise.resolve(handle(message, lease)).then(
      (reply) => this.answer(reply),
      (error: unknown) => this.refuse(error),
    );
  }

  private start(lease: Lease, message: AgentMessage<"call">): void {
    const { seq, tool, input, piped } = message;
    const { state, pause, tools } = this.host;
    const [addedTool] = state.services.flatMap((service) => service.toolFor?.(message, lease) ?? []);
    const upload = state.services.find((service) => service.upload?.name === tool)?.upload;
    const call = lease.ledger.admit(seq, () => {
      this.quota.requireRoom();
      if (!addedTool) requireBoundedArguments(input, this.weight);
      const isKept = keepsStream(message) && this.quota.streams.used <= MAX_STREAMS_TO_KEEP;
      const handBack = isKept ? this.awaitAnother : undefined;
      return new ServedCall(lease.callId(seq), piped, this.weight, this.quota, handBack);
    });
    call.follow(this.frames);
    const work = upload
      ? upload.receive(input, call.pipe && pause.guard(call.pipe, call.signal), lease)
      : execute(this.host, lease, call, message, addedTool ?? (() => tools.get(tool)));
    const running = work.then((outcome) => {
      lease.running.delete(call);
      call.finish(outcome);
    });
    lease.running.set(call, running);
  }

  private hold(lease: Lease, knownTools: string[] | undefined): void {
    lease.attach(this.channel, this.frames);
    lease.describe = knownTools && (() => this.describe(lease, knownTools));
    this.frames.send({ type: "leased", lease: this.describe(lease, knownTools) });
  }

  private resume(lease: Lease, { lastSeq, open, cancelled, knownTools }: AgentMessage<"resume">): void {
    lease.cancel(cancelled);
    lease.ledger.settleUpTo(lastSeq, open);
    this.hold(lease, knownTools);
  }

  private async release({ leaseId, processes }: AgentMessage<"release">): Promise<void> {
    const { leases } = this.host;
    const own = leases.of(this.pairingId);
    const released = own.filter((lease) => lease.id === leaseId);
    const letGo = leases.end(released, "released");
    const named = own.filter((lease) => processes.includes(lease.process));
    // A clone of the agent's machine takes the other's processes for those of its own last boot.
    const others = new Set(
      named.flatMap(({ channel }) => (channel && channel !== this.channel ? [channel] : [])),
    );
    const answering = await Promise.all(
      [...others].map(async (channel) => ((await within(PROOF_MS, channel.flush())) ? [channel] : [])),
    );
    const alive: (Channel | undefined)[] = answering.flat();
    const dead = named.filter((lease) => !alive.includes(lease.channel));
    await Promise.all([letGo, leases.end(dead, "died")]);
    this.answer({ type: "done", ...(alive.length > 0 && { twin: true }) });
  }

  private describe({ id, workspace, context }: Lease, knownTools: string[] | undefined): LeaseInfo {
    const { state, tools, leases } = this.host;
    const { mode } = state.pairing(this.pairingId);
    const domains = () => (state.config.problem() === undefined ? state.config.get("sandbox.domains") : []);
    const added = knownTools ? state.services.flatMap((service) => service.offers?.() ?? []) : [];
    const unknown = knownTools && [
      ...tools.list().filter(({ name }) => !knownTools.includes(name)),
      ...added,
    ];
    const own = {
      leaseId: id,
      workspaceId: workspace.id,
      hostname: hostname(),
      os: process.platform,
      shell: machineShell(),
      path: workspace.path,
      mode,
      sandbox: mode === "sandbox" ? { problem: state.sandboxProblem()?.en, domains: domains() } : undefined,
      instructions: INSTRUCTION_FILES.find((name) => existsSync(join(workspace.path, name))),
      tools: [...tools.all(), ...added].map((tool) => ({ name: tool.name, contract: contractOf(tool) })),
      offered: unknown?.map(({ name, description, group, readOnly, input }) => ({
        name,
        description,
        group,
        readOnly,
        inputSchema: inputSchemaOf({ input }),
      })),
      processes: [...new Set(leases.of(this.pairingId).map((lease) => lease.process))],
    };
    return Object.assign(own, ...state.services.map((service) => service.describe?.(context))) as LeaseInfo;
  }
}
