import { existsSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { PLUGIN_UPLOAD, RunningPlugins } from "@tool-host/capabilities/plugins";
import { contractOf } from "@tool-host/core";
import {
  type Channel,
  decodeKnown,
  type Frames,
  FromAgent,
  type FromHost,
  keepAlive,
  type LeaseInfo,
  PROTOCOL_VERSION,
  toFailure,
  ToolHostError,
  within,
} from "@tool-host/protocol";
import { jobAccessOf, machineShell } from "@tool-host/system";
import { jobNews } from "../owner/jobs.ts";
import { requireModest } from "./arguments.ts";
import { type Authority, execute } from "./execute.ts";
import { Lease } from "./lease.ts";
import type { Leases } from "./leases.ts";
import { MAX_STREAMS, type PairingQuota } from "./quotas.ts";
import { ServedCall } from "./served-call.ts";

export interface Services extends Authority {
  leases: Leases;
}

type Message<T> = Extract<FromAgent, { type: T }>;

const INSTRUCTION_FILES = ["AGENTS.md", "CLAUDE.md"];

/** How long a process that is said to have died gets to show that it has not. */
const PROOF_MS = 2_000;

const DEAF = { message: () => undefined, closed: () => undefined };

const silence = () =>
  new ToolHostError("Timeout", "The request stopped arriving, so it was not carried out. Try again.");

/** One stream that the agent of a pairing opened. Its first message says what it is for. */
export class Request {
  /** The heap that the first message takes. */
  private weight = 0;

  constructor(
    private readonly services: Services,
    private readonly pairingId: string,
    private readonly quota: PairingQuota,
    private readonly channel: Channel,
    private readonly frames: Frames<FromHost>,
  ) {}

  serve(): void {
    const { frames, quota, channel } = this;
    frames.limit(quota.frames);
    const stopWaiting = keepAlive({
      seconds: 2 * channel.heartbeatSeconds, // A link that is dead is found first, and its calls are then sent again.
      bytesRead: () => frames.bytesRead,
      ping: () => undefined,
      onDead: () => frames.finish(silence()),
    });
    frames.listen({
      message: (json, weight) => {
        stopWaiting();
        this.weight = weight;
        frames.listen(DEAF);
        try {
          this.dispatch(decodeKnown(FromAgent, json));
        } catch (error) {
          this.refuse(error);
        }
      },
      closed: (error) => {
        stopWaiting();
        if (error !== undefined) this.refuse(error);
      },
    });
    this.count();
  }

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

  private refuse(error: unknown): void {
    this.answer({ type: "refused", error: toFailure(error) });
  }

  private answer(message: FromHost): void {
    this.frames.send(message);
    this.frames.end();
  }

  private dispatch(message: FromAgent | undefined): void {
    const { state, pause, leases } = this.services;
    switch (message?.type) {
      case "ping":
        state.pairing(this.pairingId);
        return this.answer({ type: "pong", protocol: PROTOCOL_VERSION, paused: pause.isOn });
      case "lease":
        pause.refuseIfOn();
        // Unsettled results do not count: if they are a dead process's, it takes a new lease to learn of it and end it.
        this.quota.unread.requireRoom();
        this.quota.audit.requireRoom();
        return this.hold(leases.acquire(state.pairing(this.pairingId), this.quota, message));
      case "release":
        return void this.release(message);
      case "resume":
      case "describe":
      case "settle":
      case "prepare":
      case "dispose":
      case "call":
      case "attach": {
        const lease = leases.find(this.pairingId, message.leaseId);
        if (!(lease instanceof Lease)) return this.answer(lease);
        if (message.type === "resume") return this.resume(lease, message);
        // The agent has moved on to a newer channel, and may have been told there that this never arrived.
        if (lease.channel !== this.channel) return this.frames.destroy();
        return this.use(lease, message);
      }
      default:
        throw new ToolHostError(
          "ProtocolMismatch",
          "The host does not know this request. Upgrade tool-host on the workspace machine.",
        );
    }
  }

  private use(
    lease: Lease,
    message: Message<"describe" | "settle" | "prepare" | "dispose" | "call" | "attach">,
  ): void {
    if ("settled" in message) for (const seq of message.settled) lease.ledger.settle(seq);
    switch (message.type) {
      case "describe":
        this.services.pause.refuseIfOn();
        this.quota.unread.requireRoom();
        return this.answer({ type: "leased", lease: this.describe(lease) });
      case "settle":
        lease.cancel(message.cancelled);
        return this.answer({ type: "done" });
      case "prepare": {
        this.services.pause.refuseIfOn();
        this.quota.requireRoom();
        const plugins = message.fingerprints.map((each) => this.services.plugins.prepare(lease, each));
        return this.answer({ type: "prepared", plugins });
      }
      case "dispose": {
        const call = this.quota.calls.part(1);
        const disposing = lease.context.peek(RunningPlugins)?.dispose(message.conversationId);
        return void Promise.resolve(disposing)
          .finally(() => call.release())
          .then(() => this.answer({ type: "done" }));
      }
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
    }
  }

  private start(lease: Lease, { seq, tool, input, piped, plugin }: Message<"call">): void {
    const call = lease.ledger.admit(seq, () => {
      this.quota.requireRoom();
      if (!plugin) requireModest(input, this.weight);
      return new ServedCall(lease.callId(seq), piped, this.weight, this.quota);
    });
    call.follow(this.frames);
    const work =
      tool === PLUGIN_UPLOAD
        ? this.services.plugins.receive(lease, call, input)
        : execute(this.services, lease, call, tool, input, plugin);
    const running = work.then((outcome) => {
      lease.running.delete(call);
      call.finish(outcome);
    });
    lease.running.set(call, running);
  }

  private hold(lease: Lease): void {
    lease.attach(this.channel, this.frames);
    this.frames.send({ type: "leased", lease: this.describe(lease) });
  }

  private resume(lease: Lease, { lastSeq, open, cancelled }: Message<"resume">): void {
    lease.cancel(cancelled);
    lease.ledger.settleUpTo(lastSeq, open);
    this.hold(lease);
  }

  private async release({ leaseId, processes }: Message<"release">): Promise<void> {
    const { leases } = this.services;
    const own = leases.of(this.pairingId);
    const letGo = leases.end(
      own.filter((lease) => lease.id === leaseId),
      "released",
    );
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

  private describe({ id, workspace, context }: Lease): LeaseInfo {
    const { state, tools, leases } = this.services;
    const { mode } = state.pairing(this.pairingId);
    const domains = () => (state.config.problem() === undefined ? state.config.get("sandbox.domains") : []);
    return {
      leaseId: id,
      workspaceId: workspace.id,
      hostname: hostname(),
      os: process.platform,
      shell: machineShell(),
      path: workspace.path,
      mode,
      sandbox: mode === "sandbox" ? { problem: state.sandboxProblem(), domains: domains() } : undefined,
      instructions: INSTRUCTION_FILES.find((name) => existsSync(join(workspace.path, name))),
      tools: tools.all().map((tool) => ({ name: tool.name, contract: contractOf(tool) })),
      plugins: true,
      jobs: jobNews(jobAccessOf(context)),
      processes: [...new Set(leases.of(this.pairingId).map((lease) => lease.process))],
    };
  }
}
