import type { Log } from "@tool-host/platform";
import {
  HIDDEN,
  maskSecrets,
  onAbort,
  randomId,
  type Result,
  SECRET_NAME,
  toFailure,
} from "@tool-host/protocol";
import type { AgentProcess } from "../agent.ts";
import type { ConversationOptions } from "../interface.ts";
import type { Router } from "../router.ts";
import { meantCall } from "../tools/call-tool.ts";
import type { ApiKey } from "./keys.ts";
import { HttpError, tooMany } from "./requests.ts";

/** A file's content, or typing that may be a password. Only its length is logged. */
const CONTENT = new Set(["content", "oldText", "newText", "input"]);
const MAX_TEXT_CHARACTERS = 1000;
const MAX_ENTRIES = 20;
const MAX_DEPTH = 4;

/** Cut last, since half of a URL or of a quoted value would not be known for a secret. */
const masked = (text: string) =>
  maskSecrets(text.slice(0, 16 * MAX_TEXT_CHARACTERS)).slice(0, MAX_TEXT_CHARACTERS);

/** Arguments as a log may hold them: bounded, and without whatever is named or shaped like a secret. */
export function loggable(value: unknown, name = "", depth = 0): unknown {
  if (SECRET_NAME.test(name)) return HIDDEN;
  if (typeof value === "string") return CONTENT.has(name) ? `[${value.length} characters]` : masked(value);
  if (typeof value !== "object" || value === null) return value;
  if (depth === MAX_DEPTH) return "[...]";
  if (Array.isArray(value)) return value.slice(0, MAX_ENTRIES).map((each) => loggable(each, name, depth + 1));
  const entries = Object.entries(value).slice(0, MAX_ENTRIES);
  return Object.fromEntries(entries.map(([key, each]) => [masked(key), loggable(each, key, depth + 1)]));
}

const MAX_CONVERSATIONS = 64;
const MAX_OPEN_CALLS = 64;

/** For callers that name no conversation: plain HTTP, and MCP's revisions that have no sessions. */
const STANDING = new Set(["default", "mcp"]);

/** A conversation that is kept between requests. */
export class ApiConversation {
  /** Run when it ends. */
  readonly endings: (() => Promise<void>)[] = [];
  readonly calls = new Set<AbortController>();
  private uses = 0;
  private lastUsed = performance.now();

  /** `isSession`: an MCP client began it, and begins another by itself if it is gone. */
  constructor(
    readonly id: string,
    readonly router: Router,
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
  private readonly held = new Map<string, ApiConversation>();
  /** Where a standing conversation led when it was put away. Its caller was not told, so the route must outlive it. */
  private readonly lastRoutes = new Map<string, string | null>();
  private readonly openCalls = new Set<Promise<Result>>();

  constructor(
    private readonly agent: AgentProcess,
    private readonly key: ApiKey,
    private readonly firstRoute: string | null,
    private readonly log: Log,
  ) {}

  all(): ApiConversation[] {
    return [...this.held.values()];
  }

  begin({ plan = false, route = this.firstRoute, isSession = false } = {}): ApiConversation {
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

  get(id: string): ApiConversation {
    const held = this.held.get(id);
    if (held) return held;
    const route = this.lastRoutes.has(id) ? this.lastRoutes.get(id) : this.firstRoute;
    if (STANDING.has(id)) return this.add(id, { route });
    throw new HttpError(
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
  async end(held: ApiConversation): Promise<void> {
    if (this.held.get(held.id) !== held) return;
    this.held.delete(held.id);
    this.lastRoutes.delete(held.id);
    for (const call of held.calls) call.abort();
    await Promise.allSettled([held.router.close(), ...held.endings.map((ending) => ending())]);
  }

  endIdle(limitMs: number): void {
    for (const held of this.all().filter(({ idleMs }) => idleMs > limitMs)) {
      const { route, routing } = held.router;
      // The conversation that replaced it would connect by itself, and so undo the owner's disconnect.
      if (STANDING.has(held.id) && routing.held.some((place) => place.isDismissed)) {
        void routing.rest();
        continue;
      }
      void this.end(held);
      if (STANDING.has(held.id)) this.lastRoutes.set(held.id, route);
    }
  }

  private add(id: string, options: ConversationOptions, isSession = false): ApiConversation {
    const router = this.agent.conversation({ ...options, groups: this.key.groups });
    const [held, direct] = [new ApiConversation(id, router, isSession), router.call.bind(router)];
    // Whichever protocol brings a call, it is counted, logged and ended here.
    router.call = async (tool, input, given) => {
      const meant = meantCall(tool, { ...input });
      const about = { key: this.key.name, conversationId: id, tool: masked(meant.name) };
      const began = performance.now();
      this.log.debug({ ...about, arguments: loggable(meant.input) }, "call begun");
      const result = await this.run(held, given?.signal, (signal) =>
        direct(tool, input, { ...given, signal }),
      );
      // An error's message may quote the arguments, so only its code is logged.
      const [outcome, ms] = [result.ok ? "ok" : result.error.code, Math.round(performance.now() - began)];
      this.log.info({ ...about, target: masked(result.target), outcome, ms }, "call");
      return result;
    };
    this.held.set(id, held);
    return held;
  }

  private async run(
    held: ApiConversation,
    signal: AbortSignal | undefined,
    call: (signal: AbortSignal) => Promise<Result>,
  ) {
    try {
      this.refuseIfFull();
    } catch (error) {
      return { ok: false as const, target: held.router.route ?? "local", error: toFailure(error) };
    }
    const stop = new AbortController();
    const forget = onAbort(signal, () => stop.abort(signal?.reason));
    if (this.held.get(held.id) !== held) stop.abort();
    held.calls.add(stop);
    const calling = held.during(() => call(stop.signal));
    this.openCalls.add(calling);
    const result = await calling;
    this.openCalls.delete(calling);
    held.calls.delete(stop);
    forget();
    return result;
  }
}
