import { getHeapStatistics } from "node:v8";
import { builtinTools } from "@tool-host/capabilities";
import type { Tool } from "@tool-host/core";
import { Allowance, deferred, type FrameLimits, ToolHostError, unlessAborted } from "@tool-host/protocol";
import pLimit, { type LimitFunction } from "p-limit";
import { AuditRateLimiter } from "../audit/rate-limiter.ts";
import type { HostState } from "../state/host-state.ts";

const MIB = 1024 * 1024;

/** A stream for each lease and call, and room to spare. */
export const MAX_STREAMS = 2048;
/** Past this no stream is kept for another call, so idle ones never take the room of the leases and calls. */
export const MAX_STREAMS_TO_KEEP = 512;
const MAX_CALLS = 1024;
const MAX_PIPES = 64;
const MAX_TERMINALS = 128;
const MAX_ARRIVING_MIB = 256;
const MAX_OUTCOMES_MIB = 256;
const MAX_SPILL_MIB = 1024;
/** No tool takes a tenth as many values, and each one that is wrong costs zod an object. */
const REQUEST_JSON = { depth: 64, values: 100_000 };
/** The least holds the largest file that a tool writes, at two bytes a character. */
const [LEAST_MEMORY_MIB, MOST_MEMORY_MIB] = [72, 512];
/** What a pairing gets however much the others hold. */
const ASSURED_MEMORY_MIB = 4;

/** One call's place among the few that may work at once. Calls get theirs in the order that they came. */
export class Permit {
  private release: (() => void) | undefined;

  constructor(
    private readonly semaphore: LimitFunction,
    private readonly signal: AbortSignal,
  ) {}

  async take(): Promise<void> {
    if (this.release) return;
    const { semaphore, signal } = this;
    const released = deferred();
    if (semaphore.activeCount < semaphore.concurrency && !signal.aborted) {
      void semaphore(() => released.promise);
      this.release = released.resolve;
      return;
    }
    const granted = deferred();
    void semaphore(() => (granted.resolve(), released.promise));
    const taking = unlessAborted(granted.promise, signal);
    // A call that has given up passes its place on as soon as it gets it.
    taking.catch(() => released.resolve());
    await taking;
    this.release = released.resolve;
  }

  end(): void {
    this.release?.();
    this.release = undefined;
  }

  /** Lets others work for as long as `waiting` takes, unless that is no time at all. Then it queues again. */
  async aside<T>(waiting: Promise<T>): Promise<T> {
    const leaving = setImmediate(() => this.end());
    const result = await waiting.finally(() => clearImmediate(leaving));
    await this.take();
    return result;
  }
}

/** What the agent of one pairing may make the host hold, over all of its channels and leases. */
export class PairingQuota {
  readonly streams = new Allowance(
    MAX_STREAMS,
    `An agent may have ${MAX_STREAMS} streams open to one host. Let some calls finish.`,
  );
  readonly calls = new Allowance(
    MAX_CALLS,
    `An agent may have ${MAX_CALLS} calls open on one host. Let some finish, and call again.`,
  );
  readonly pipes = new Allowance(
    MAX_PIPES,
    `An agent may have ${MAX_PIPES} transfers, forwards and streamed commands open on one host. End one first.`,
  );
  readonly terminals = new Allowance(
    MAX_TERMINALS,
    `An agent may run ${MAX_TERMINALS} commands on one host, over all of its leases. Wait for one, or end one.`,
  );
  readonly spill = new Allowance(
    MAX_SPILL_MIB * MIB,
    `an agent's output files are limited to ${MAX_SPILL_MIB} MiB in all`,
  );
  /** Outcomes that are kept until they are settled, and messages that wait to be read, are each counted. */
  readonly outcomes = unreadAllowance();
  readonly unread = unreadAllowance();
  /** Heap: the arguments of open calls, the output of terminals, and what pipes keep track of. */
  readonly memory: Allowance;
  /** The arguments of waiting questions, which each screen that shows them copies several times. */
  readonly questions: Allowance;
  readonly frames: FrameLimits;

  private readonly semaphores = new Map<Tool["queue"], LimitFunction>();

  constructor(
    readonly audit: AuditRateLimiter,
    memoryMib: number,
    hostMemory: Allowance,
  ) {
    this.memory = new Allowance(
      memoryMib * MIB,
      `The open calls and terminals of one agent may take ${memoryMib} MiB of this host's memory. Let some finish, or work in smaller parts.`,
      hostMemory,
      ASSURED_MEMORY_MIB * MIB,
    );
    const questionsMib = Math.floor(memoryMib / 7);
    this.questions = new Allowance(
      questionsMib * MIB,
      `The calls of one agent that wait for approval may hold ${questionsMib} MiB on this host. Wait for those, or use a transfer.`,
    );
    const arriving = new Allowance(
      MAX_ARRIVING_MIB * MIB,
      `An agent may be sending a host ${MAX_ARRIVING_MIB} MiB of calls at once. Call again when those have arrived.`,
    );
    this.frames = { json: REQUEST_JSON, arriving, memory: this.memory, unread: this.unread };
  }

  /** Throws if no more work may begin. What has begun is never cut short for this. */
  requireRoom(): void {
    this.outcomes.requireRoom();
    this.unread.requireRoom();
    this.audit.requireRoom();
  }

  semaphoreFor({ queue }: Tool): LimitFunction | undefined {
    if (queue && !this.semaphores.has(queue)) this.semaphores.set(queue, pLimit(queue.atOnce));
    return queue && this.semaphores.get(queue);
  }
}

const unreadAllowance = () =>
  new Allowance(
    MAX_OUTCOMES_MIB * MIB,
    `${MAX_OUTCOMES_MIB} MiB of results wait for this agent to take them, so this did not run. Call again when they have arrived.`,
  );

/** Each pairing's quota. One may take a quarter of the heap and all of them half, so no one can crowd out another. */
export class PairingQuotas {
  private readonly quotas = new Map<string, PairingQuota>();
  private readonly memoryMib: number;
  private readonly memory: Allowance;

  constructor(private readonly state: HostState) {
    const heapMib = getHeapStatistics().heap_size_limit / MIB;
    this.memoryMib = Math.min(MOST_MEMORY_MIB, Math.max(LEAST_MEMORY_MIB, Math.floor(heapMib / 4)));
    this.memory = new Allowance(
      Math.max(2 * this.memoryMib, heapMib / 2) * MIB,
      "Other agents' calls have filled this host's memory. Call again later, or work in smaller parts.",
    );
  }

  of(pairingId: string, agent: string): PairingQuota {
    let quota = this.quotas.get(pairingId);
    if (!quota) {
      quota = new PairingQuota(new AuditRateLimiter(this.state.audit, agent), this.memoryMib, this.memory);
      this.quotas.set(pairingId, quota);
    }
    return quota;
  }

  /** Records what the rate limits have left out, if that is due, or in any case `atOnce`. */
  async report(atOnce = false): Promise<void> {
    await Promise.all([...this.quotas.values()].map(({ audit }) => audit.report(atOnce)));
  }
}

const BULK = new Set(builtinTools.flatMap(({ bulkArguments = [] }) => bulkArguments));
const MAX_TEXT_KIB = 256;
const MAX_TOTAL_KIB = 4096;

function* textsIn(value: unknown): Generator<string> {
  if (typeof value === "string") yield value;
  else if (Array.isArray(value)) for (const item of value) yield* textsIn(item);
  else if (typeof value === "object" && value !== null) yield* textsIn(Object.entries(value));
}

/**
 * Refuses arguments of a built-in tool that no caller could mean. They would be parsed again, escaped and quoted in
 * errors, each time at several times their size. `weight` is that of the whole call.
 */
export function requireBoundedArguments(input: unknown, weight: number): void {
  if (weight <= MAX_TEXT_KIB * 1024 || typeof input !== "object" || input === null) return;
  const rest = Object.entries(input).filter(([name, value]) => !BULK.has(name) || typeof value !== "string");
  let total = 0;
  for (const { length } of textsIn(rest)) {
    if (length <= MAX_TEXT_KIB * 1024 && (total += length) <= MAX_TOTAL_KIB * 1024) continue;
    throw new ToolHostError(
      "LimitExceeded",
      `Apart from a file's text, an argument may hold ${MAX_TEXT_KIB} Ki characters, and all of them ${MAX_TOTAL_KIB / 1024} Mi. Work in smaller parts.`,
    );
  }
}
