import { dirname } from "node:path";
import {
  type CallContext,
  confineAlike,
  isAmong,
  type ProgramFilter,
  type RunningProgram,
  type Confinement,
  defineEffect,
  type Effect,
  type Fact,
  type LeaseContext,
  type LivePolicy,
  type Resource,
  timeLimited,
} from "@tool-host/core";
import { deferred, ToolHostError, unlessAborted } from "@tool-host/protocol";
import { type Launch, Processes } from "@tool-host/system";
import { serverCard } from "./cards.ts";
import type { Choice } from "./languages.ts";
import type { Server } from "./server.ts";
import { lspTimeoutSeconds } from "./settings.ts";
import type { Source } from "./source.ts";
import { MAX_SURVEYED, type Survey, survey } from "./survey.ts";

const MAX_CRASHES = 3;
const CRASH_WINDOW_MS = 60_000;

const GRANTED: Fact = { code: "granted", en: "it was allowed for this lease", zh: "本次连接中已获允许" };

const STAYS_ON = {
  en: "The program may run files in the folder. It stays allowed until the assistant disconnects.",
  zh: "这个程序可能会运行文件夹中的文件。在助手断开连接之前，它一直被允许运行。",
};

/** Using the language server that `command` runs. `granted`: this lease has been allowed to start it before. */
export const serverEffect = defineEffect<{ command: string; starts: boolean; granted: boolean }>({
  kind: "language-server",
  classify: ({ starts }) => ({
    changes: true,
    usually: "needs-approval",
    program: starts ? "starts" : "runs",
  }),
  refine: ({ granted }, ruling) =>
    granted && ruling.decision === "needs-approval" ? { decision: "allow", reason: GRANTED } : ruling,
  describe: ({ command, starts }) => ({
    code: "language-server",
    fields: { command, starts },
    en: `${starts ? "start" : "use"} the language server ${command}`,
    zh: `${starts ? "启动" : "使用"}代码分析程序 ${command}`,
    caution: starts ? STAYS_ON : undefined,
  }),
  audit: ({ command, starts }) => (starts ? { languageServer: command } : {}),
});

/** A server that is in step with the disk, and the file that it is asked about. */
export interface Ready {
  server: Server;
  source: Source;
  signal: AbortSignal;
  /** Why its answer may lack something. */
  doubts: string[];
}

/** The language servers of one lease. Their processes end with the lease's others. */
export class LanguageServers implements Resource {
  private readonly slots = new Map<string, ServerSlot>();

  constructor(private readonly lease: LeaseContext) {}

  slotOf({ command }: Choice): ServerSlot {
    const slot = this.slots.get(command) ?? new ServerSlot(this.lease, command);
    this.slots.set(command, slot);
    return slot;
  }

  /** A server runs the project's code as that changes, so one outside would be a way out for a confined command. */
  async policyChanged(now: LivePolicy): Promise<void> {
    if (now.confines()) await this.endPrograms("unconfined");
  }

  programs(): RunningProgram[] {
    const what = { en: "A helper that reads code", zh: "分析代码的辅助程序" };
    return [...this.slots].flatMap(([name, { server }]) =>
      server && !server.connection.lost ? { what, name, confined: !!server.sandbox } : [],
    );
  }

  async endPrograms(which: ProgramFilter): Promise<void> {
    const meant = [...this.slots.values()].filter(({ server }) => server && isAmong(which, !!server.sandbox));
    await Promise.all(meant.map((slot) => slot.stop()));
  }

  close(): Promise<void> {
    for (const slot of this.slots.values()) slot.server?.connection.lose("ended with the lease");
    return Promise.resolve();
  }
}

/** The place of one server, through all of its runs. Calls take turns, so only the first one asks the owner. */
class ServerSlot {
  server: Server | undefined;
  private granted = false;
  /** That of the running server. */
  private confinement: Confinement | undefined;
  private crashes: number[] = [];
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly lease: LeaseContext,
    private readonly command: string,
  ) {}

  effect(): Effect {
    return serverEffect.of({ command: this.command, starts: !this.server, granted: this.granted });
  }

  /** Does `work`, and does it again on a new server if this one crashes meanwhile. */
  async use<T>(
    choice: Choice,
    read: () => Promise<Source>,
    context: CallContext,
    work: (ready: Ready) => Promise<T>,
  ): Promise<T> {
    const [before, turn] = [this.queue, deferred()];
    this.queue = before.then(() => turn.promise);
    try {
      await unlessAborted(before, context.signal);
      for (let attempt = 1; ; attempt++) {
        const { server, source, now } = await this.prepare(choice, read, context);
        try {
          return await this.inTime(server, context, async (signal, ms) => {
            await server.catchUp(now, source, context, signal);
            const doubts = doubtsOf(await server.load(source, ms / 2, signal), now);
            return work({ server, source, signal, doubts });
          });
        } catch (error) {
          if (error !== server.connection.lost || attempt === MAX_CRASHES) throw error;
        }
      }
    } finally {
      turn.resolve();
    }
  }

  private async prepare(choice: Choice, read: () => Promise<Source>, context: CallContext) {
    for (;;) {
      // A file that cannot be read is no reason to ask the owner.
      await read();
      if (this.server?.connection.lost) {
        if (!this.server.sandbox?.wasEnded) this.crashes.push(performance.now());
        await this.stop();
      }
      this.refuseCrashing();
      const effect = this.effect();
      const isAsked = !isAllowed(context, effect);
      await context.permit([effect], `Run the language server ${this.command} until the lease ends`, {
        card: serverCard.of({ command: this.command }),
      });
      const confinement = context.confinement();
      // Only a person's yes lasts for the lease. What a mode or a rule allowed ends with that mode or rule.
      if (isAsked && !confinement) this.granted = true;
      if (this.server && !confineAlike(this.confinement, confinement)) {
        await this.stop();
        continue;
      }
      const now = await survey(choice, context.signal);
      const server = this.server ?? (await this.start(choice, now, context, effect));
      if (server.told.setup === now.setup) return { server, now, source: await read() };
      // Servers take in new settings and packages late or never, and do not say when they have.
      await this.stop();
    }
  }

  private refuseCrashing(): void {
    this.crashes = this.crashes.filter((time) => performance.now() - time < CRASH_WINDOW_MS);
    if (this.crashes.length < MAX_CRASHES) return;
    throw new ToolHostError(
      "LspUnavailable",
      `The language server ${this.command} crashed ${MAX_CRASHES} times within a minute. ` +
        "Try again in a minute, or use GrepFiles.",
    );
  }

  private async start(choice: Choice, now: Survey, context: CallContext, effect: Effect): Promise<Server> {
    context.progress({ kind: "running", message: `Starting the language server ${this.command}` });
    const { Server } = await import("./server.ts");
    context.recheck([effect]);
    const confinement = context.confinement();
    const launch = confinement ? confined(choice.launch, confinement) : choice.launch;
    const child = await this.lease.use(Processes).startPiped(launch, { stdin: true });
    this.confinement = confinement;
    const server = (this.server = new Server(choice, child, now));
    try {
      await this.inTime(server, context, (signal) => server.initialize(signal));
      return server;
    } catch (error) {
      await this.stop();
      throw error;
    }
  }

  async stop(): Promise<void> {
    const { server } = this;
    this.server = undefined;
    await server?.connection.end();
  }

  private async inTime<T>(
    server: Server,
    context: CallContext,
    work: (signal: AbortSignal, ms: number) => Promise<T>,
  ): Promise<T> {
    const seconds = this.lease.config.get(lspTimeoutSeconds);
    const [ms, result] = [seconds * 1000, deferred<T>()];
    const late = await timeLimited(ms, context.signal, (signal) => work(signal, ms).then(result.resolve));
    if (!late) return result.promise;
    await this.stop();
    throw new ToolHostError(
      "Timeout",
      `The language server ${server.connection.name} gave no answer in ${seconds} s, and was ended. ` +
        "Try again, or have the owner raise lspTimeoutSeconds.",
    );
  }
}

/**
 * A server runs for the whole lease. If it could write in the workspace, every protected file that the owner made
 * meanwhile would have to be set aside. What is on the PATH is shown in the sandbox, so its own folder goes there.
 */
function confined(launch: Launch, confinement: Confinement): Launch {
  const PATH = `${launch.env.PATH ?? ""}:${dirname(launch.program)}`;
  const cargo = process.platform === "linux" && { CARGO_TARGET_DIR: "/tmp/cargo-target" };
  return { ...launch, env: { ...launch.env, PATH, ...cargo }, confinement, readOnly: true };
}

function doubtsOf(loaded: boolean, { complete }: Survey): string[] {
  return [
    !loaded && "The server is still loading the project, so this may be incomplete. Ask again later.",
    !complete && `The workspace has over ${MAX_SURVEYED} entries, so changes deep in it may be missed.`,
  ].filter((doubt) => doubt !== false);
}

function isAllowed(context: CallContext, effect: Effect): boolean {
  try {
    context.recheck([effect]);
    return true;
  } catch {
    return false;
  }
}
