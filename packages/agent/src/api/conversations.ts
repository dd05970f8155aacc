import type { Log } from "@tool-host/platform";
import { onAbort, randomId, type Result, toFailure } from "@tool-host/protocol";
import type { AgentProcess } from "../agent.ts";
import type { CallOptions } from "../interface.ts";
import type { Router } from "../router.ts";
import { logged } from "./call-log.ts";
import type { ApiKey } from "./keys.ts";
import { Refusal, tooMany } from "./refusal.ts";

const MAX_CONVERSATIONS = 64;
const MAX_OPEN_CALLS = 64;

/** For callers that name no conversation: plain HTTP, and MCP's revisions that have no sessions. */
const STANDING = new Set(["default", "mcp"]);

/** A conversation that is kept between requests. */
export class Held {
  /** Run when it ends. */
  readonly endings: (() => Promise<void>)[] = [];
  readonly calls = new Set<AbortController>();
  private uses = 0;
  private lastUsed = performance.now();

  /** `isSession`: an MCP client began it, and begins another by itself if it is gone. */
  constructor(
    readonly id: string,
    readonly talk: Router,
    readonly isSession: boolean,
  ) {}

  get idleMs(): number {
    return this.uses > 0 ? 0 : performance.now() - this.lastUsed;
  }

  async during<T>(work: () => Promise<T>): Promise<T> {
    this.uses++;
    try {
      return await work();
    } finally {
      this.uses--;
      this.lastUsed = performance.now();
    }
  }
}

/** One key's conversations. */
export class Conversations {
  private readonly held = new Map<string, Held>();
  /** Where a standing conversation led when it was put away. Its caller was not told, so the route must outlive it. */
  private readonly lastRoutes = new Map<string, string | null>();
  private readonly openCalls = new Set<Promise<Result>>();

  constructor(
    private readonly agent: AgentProcess,
    private readonly key: ApiKey,
    private readonly firstRoute: string | null,
    private readonly log: Log,
  ) {}

  all(): Held[] {
    return [...this.held.values()];
  }

  begin({ plan = false, route = this.firstRoute, isSession = false } = {}): Held {
    const counted = this.all().filter(({ id }) => !STANDING.has(id));
    if (counted.length >= MAX_CONVERSATIONS) {
      // Many MCP clients never end their sessions.
      const [stalest] = counted.filter((each) => each.isSession).sort((a, b) => b.idleMs - a.idleMs);
      if (!stalest?.idleMs)
        throw tooMany(`This key has ${MAX_CONVERSATIONS} conversations. Delete one first.`);
      void this.end(stalest);
    }
    return this.add(randomId(), { plan, route }, isSession);
  }

  get(id: string): Held {
    const held = this.held.get(id);
    if (held) return held;
    if (STANDING.has(id))
      return this.add(
        id,
        { route: this.lastRoutes.has(id) ? this.lastRoutes.get(id) : this.firstRoute },
        false,
      );
    throw new Refusal(
      404,
      "InvalidInput",
      "This key has no such conversation. It was deleted or idle too long, or the server has restarted. Begin another.",
    );
  }

  refuseIfFull(): void {
    if (this.openCalls.size >= MAX_OPEN_CALLS)
      throw tooMany(`This key has ${MAX_OPEN_CALLS} calls open. Wait for one, or cancel it.`);
  }

  /** Resolves when the calls that are open now have ended. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.openCalls);
  }

  /** Cancels its calls and lets go of its leases. */
  async end(held: Held): Promise<void> {
    if (this.held.get(held.id) !== held) return;
    this.held.delete(held.id);
    this.lastRoutes.delete(held.id);
    for (const call of held.calls) call.abort();
    await Promise.allSettled([held.talk.close(), ...held.endings.map((ending) => ending())]);
  }

  endIdle(limitMs: number): void {
    for (const held of this.all().filter(({ idleMs }) => idleMs > limitMs)) {
      const { route, routing } = held.talk;
      // The conversation that replaced it would connect by itself, and so undo the owner's disconnect.
      if (STANDING.has(held.id) && routing.held.some((place) => place.isDismissed)) {
        void routing.rest();
        continue;
      }
      void this.end(held);
      if (STANDING.has(held.id)) this.lastRoutes.set(held.id, route);
    }
  }

  private add(id: string, options: { plan?: boolean; route?: string | null }, isSession: boolean): Held {
    const talk = this.agent.conversation({ ...options, groups: this.key.groups });
    const [held, direct] = [new Held(id, talk, isSession), talk.call.bind(talk)];
    // Whichever protocol brings a call, it is counted, logged and ended here.
    talk.call = (tool, input, given) =>
      logged(this.log, { key: this.key.name, conversationId: id, tool, input }, () =>
        this.run(held, { ...given }, (guarded) => direct(tool, input, guarded)),
      );
    this.held.set(id, held);
    return held;
  }

  private async run(held: Held, options: CallOptions, call: (options: CallOptions) => Promise<Result>) {
    try {
      this.refuseIfFull();
    } catch (error) {
      return { ok: false as const, target: held.talk.route ?? "local", error: toFailure(error) };
    }
    const stop = new AbortController();
    const forget = onAbort(options.signal, () => stop.abort(options.signal?.reason));
    if (this.held.get(held.id) !== held) stop.abort();
    held.calls.add(stop);
    const calling = held.during(() => call({ ...options, signal: stop.signal }));
    this.openCalls.add(calling);
    const result = await calling;
    this.openCalls.delete(calling);
    held.calls.delete(stop);
    forget();
    return result;
  }
}
