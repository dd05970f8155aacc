import { homedir } from "node:os";
import type { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { LeaseContext } from "@tool-host/core";
import { messageOf, type Result, toFailure, ToolHostError, unlessAborted, within } from "@tool-host/protocol";
import { machineShell, Processes, shellInvocation } from "@tool-host/system";
import type { Hook, HookCall, HookVerdict } from "./interface.ts";
import type { AgentState } from "./machines/agent-state.ts";

const MAX_SAID_CHARACTERS = 8_000;
/** A process that a hook left in the background may hold its output open. */
const LAST_OUTPUT_MS = 200;

function listenTo(stream: Readable | undefined): () => Promise<string> {
  let text = "";
  stream?.setEncoding("utf8").on("data", (more: string) => {
    if (text.length < MAX_SAID_CHARACTERS) text += more;
  });
  const ended = stream && finished(stream).catch(() => undefined);
  return async () => {
    if (ended) await within(LAST_OUTPUT_MS, ended);
    return text.slice(0, MAX_SAID_CHARACTERS).trim();
  };
}

/** An agent's hooks: the library's callbacks, and then the shell lines in its settings. */
export class Hooks {
  private readonly registered = new Set<{ hook: Hook }>();
  private lease: LeaseContext | undefined;

  constructor(
    private readonly state: AgentState,
    private readonly workspace: string | undefined,
  ) {}

  /** Returns a function that removes the hook again. */
  add(hook: Hook): () => void {
    const entry = { hook };
    this.registered.add(entry);
    return () => void this.registered.delete(entry);
  }

  /** It throws when the settings cannot be read, since they may hold one. */
  list(): Hook[] {
    return [...[...this.registered].map(({ hook }) => hook), ...this.commands()];
  }

  async close(): Promise<void> {
    await this.lease?.close();
  }

  /** In the order of their names. Each reads a call on stdin, and blocks it by its exit status. */
  private commands(): Hook[] {
    // A hook that uses tool-host would otherwise start itself without end.
    if (process.env.TOOL_HOST_HOOK || !this.state.config.isAnySet("hook.")) return [];
    const linesOf = (when: "before" | "after") =>
      Object.entries(this.state.config.family(`hook.${when}.`)).sort(([a], [b]) => (a < b ? -1 : 1));
    return [
      ...linesOf("before").map(([name, line]): Hook => ({
        name,
        before: (call, { signal }) => this.run(name, line, { event: "before", ...call }, signal),
      })),
      ...linesOf("after").map(([name, line]): Hook => ({
        name,
        after: (call, result, { signal }) =>
          this.run(name, line, { event: "after", ...call, result }, signal),
      })),
    ];
  }

  private async run(
    name: string,
    line: string,
    told: HookCall & { event: string; result?: Result },
    signal: AbortSignal,
  ): Promise<HookVerdict> {
    const { config, leasesFolder, home } = this.state;
    // Not in the workspace, where a model could replace the script that judges it.
    this.lease ??= new LeaseContext({ workspace: homedir(), leasesFolder, config });
    const env = {
      ...(process.env as Record<string, string>),
      TOOL_HOST_HOME: home,
      TOOL_HOST_HOOK: name,
      TOOL_HOST_TOOL: told.tool,
      TOOL_HOST_PLACE: told.place,
    };
    const seconds = config.get("hookTimeoutSeconds");
    const child = await this.lease
      .use(Processes)
      .startPiped(
        { ...shellInvocation(machineShell(), line), folder: this.lease.root, env },
        { stdin: true },
      );
    const [stdout, stderr] = [listenTo(child.stdout), listenTo(child.stderr)];
    child.stdin?.end(`${JSON.stringify({ ...told, workspace: this.workspace })}\n`);
    const exit = await within(seconds * 1000, unlessAborted(child.exit, signal)).catch(() => undefined);
    if (!exit) {
      await child.end();
      return { block: `It did not end within ${seconds} s, which hookTimeoutSeconds sets.` };
    }
    if (exit.code === 0) return { note: await stdout() };
    return { block: (await stderr()) || (await stdout()) || `It ended with status ${exit.code}.` };
  }
}

/** Callers without types may say `block: true`. */
function reasonOf({ block }: { block?: unknown }): string | undefined {
  if (block === undefined || block === null || block === false) return undefined;
  return typeof block === "string" && block !== "" ? block : "It gave no reason.";
}

const titleOf = ({ name }: Hook) => (name === undefined ? "A hook" : `The hook ${name}`);

/** The hooks of one call. Each gets copies, so that what was judged is what runs. */
export class HookedCall {
  private hooks: Hook[] = [];
  private admitted: HookCall | undefined;
  /** The time that the hooks have taken. */
  ms = 0;

  constructor(
    private readonly all: Hooks,
    private readonly signal: AbortSignal,
    private readonly closed: AbortSignal,
  ) {}

  /** Rejects when a hook blocks the call. */
  async before(call: HookCall): Promise<void> {
    const { signal } = this;
    this.hooks = this.all.list();
    for (const hook of this.hooks) {
      const verdict = await this.hear(() => hook.before?.(structuredClone(call), { signal }), signal);
      const reason = reasonOf(verdict);
      if (reason === undefined) continue;
      const message = `${titleOf(hook)} on the agent's machine blocked this call, so it did not run. ${reason}`;
      throw new ToolHostError("PolicyDenied", message, { hook: hook.name, ran: false });
    }
    this.admitted = call;
  }

  /** The result as the hooks leave it. It never rejects. */
  async after(result: Result): Promise<Result> {
    const call = this.admitted;
    if (!call) return result;
    // A cancelled call may have done something, so its hooks are told all the same.
    const signal = this.signal.aborted ? this.closed : this.signal;
    let shown = result;
    for (const hook of this.hooks) {
      if (!hook.after || this.closed.aborted) continue;
      const verdict = await this.hear(
        () => hook.after?.(structuredClone(call), structuredClone(shown), { signal }),
        signal,
      ).catch((): HookVerdict => ({ block: "It was cancelled." }));
      const reason = reasonOf(verdict);
      if (reason !== undefined) shown = withheld(result, hook, reason);
      else if (verdict.note) shown = withNote(shown, verdict.note);
    }
    return shown;
  }

  /** A hook that fails has not agreed, so its failure blocks. */
  private async hear(consult: () => ReturnType<NonNullable<Hook["before"]>>, signal: AbortSignal) {
    const began = performance.now();
    const verdict = (async () => (await consult()) ?? {})().catch((error: unknown): HookVerdict => ({
      block: `It failed: ${messageOf(error)}`,
    }));
    return unlessAborted(verdict, signal).finally(() => (this.ms += performance.now() - began));
  }
}

function withheld({ ok, target }: Result, hook: Hook, reason: string): Result {
  const message = `The call ${ok ? "ran" : "was made and failed"}. ${titleOf(hook)} on the agent's machine withheld its result. ${reason}`;
  const error = new ToolHostError("PolicyDenied", message, { hook: hook.name, ran: true });
  return { ok: false, target, error: toFailure(error) };
}

function withNote(result: Result, note: string): Result {
  if (result.ok) return { ...result, text: `${result.text}\n\n${note}` };
  return { ...result, error: { ...result.error, message: `${result.error.message}\n\n${note}` } };
}
