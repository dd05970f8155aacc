import { once } from "node:events";
import { rm } from "node:fs/promises";
import { join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import type { Confinement, LeaseContext } from "@tool-host/core";
import { type Deferred, deferred, randomId, ToolHostError, unlessAborted, within } from "@tool-host/protocol";
import { causeIn, type Child, commandEnvironment, KEPT_STDERR_CHARS, Processes } from "@tool-host/system";
import { concealer } from "./concealer.ts";
import {
  MAX_REPLY_CHARACTERS,
  RunnerReply,
  type RunnerRequest,
  type RunnerSetup,
  type ToRunner,
} from "./runner-messages.ts";
import type { BundleStore } from "./store.ts";
import type { Bundle } from "./unpack.ts";

/** The time that a plugin gets to heed an abort, or to dispose of its state. */
export const GRACE_MS = 1_000;
/** A process that it left behind may hold stderr open. */
const LAST_WORDS_MS = 200;

/** One run of a plugin, from files that were unpacked and verified for it alone. It is starting, running, then over. */
export class PluginProcess {
  isOver = false;

  private readonly folder: string;
  private readonly mark = `<${randomId()}>`;
  private readonly starting: Promise<Child>;
  private ending: Promise<unknown> | undefined;
  private awaited: Deferred<RunnerReply> | undefined;
  private cause: ToolHostError | undefined;
  private unread = "";
  private stderr = "";
  private conceal = concealer({});

  constructor(
    readonly bundle: Bundle,
    store: BundleStore,
    private readonly lease: LeaseContext,
    readonly confinement: Confinement | undefined,
  ) {
    this.folder = join(lease.folder, `plugin-${randomId(4)}`);
    this.starting = this.start(store);
    this.starting.catch(() => this.end());
  }

  /** After `signal` aborts, this rejects once the plugin has stopped working on the request, or has been ended. */
  async ask(request: RunnerRequest, signal: AbortSignal): Promise<RunnerReply> {
    const child = await unlessAborted(this.starting, signal);
    if (this.cause) throw this.cause;
    const { promise } = (this.awaited = deferred<RunnerReply>());
    if (request.type === "call") this.conceal = concealer(request.settings);
    send(child, request);
    try {
      const reply = await unlessAborted(promise, signal);
      return "fault" in reply ? { ...reply, message: this.tidy(reply.message) } : reply;
    } catch (error) {
      send(child, { type: "abort" });
      if (!(await within(GRACE_MS, promise).catch(() => undefined))) await this.end();
      throw error;
    }
  }

  /** Lets the plugin dispose of its state, and then ends it. */
  async retire(): Promise<void> {
    this.isOver = true;
    const exit = this.starting.then((child) => (child.stdin?.end(), child.exit));
    await within(GRACE_MS, exit).catch(() => undefined);
    await this.end();
  }

  /** Ends it at once, with all that it started. An open request fails with `cause`. */
  end(cause = this.failure("was stopped")): Promise<unknown> {
    this.isOver = true;
    this.cause ??= cause;
    this.awaited?.reject(this.cause);
    return (this.ending ??= this.starting
      .then((child) => child.end())
      .finally(() => rm(this.folder, { recursive: true, force: true }))
      .catch(() => undefined));
  }

  private async start(store: BundleStore): Promise<Child> {
    const { lease, folder, mark, confinement } = this;
    const [{ manifest }, env] = await Promise.all([
      store.unpack(this.bundle, folder),
      commandEnvironment(lease.config),
    ]);
    if (this.cause) throw this.cause;
    const runner = fileURLToPath(new URL("plugin-runner.mjs", import.meta.url));
    const launch = {
      program: process.execPath,
      args: [runner],
      folder: lease.root,
      env,
      confinement,
      readable: [runner, folder],
    };
    const child = await lease.use(Processes).startPiped(launch, { stdin: true });
    child.stdout.setEncoding("utf8").on("data", (text: string) => this.read(text));
    child.stderr?.setEncoding("utf8").on("data", (text: string) => this.keepStderr(this.stderr + text));
    void this.watchExit(child);
    if (!this.isOver) send(child, { mark, main: join(folder, manifest.main), workspace: lease.root });
    return child;
  }

  private async watchExit({ exit, stdout, stderr = stdout, sandbox }: Child): Promise<void> {
    const silent = Promise.allSettled([once(stdout, "close"), once(stderr, "close")]);
    const { code, signal } = await exit;
    this.isOver = true;
    await within(LAST_WORDS_MS, silent);
    const words = causeIn(this.tidy(this.stderr));
    const crashed = `crashed (${signal ?? `exit status ${code}`}${words && `: ${words}`})`;
    const stopped = "was ended with its sandbox, because a protected file changed";
    await this.end(this.failure(sandbox?.wasEnded ? stopped : crashed));
  }

  private read(text: string): void {
    const unread = this.unread + text;
    const begins = unread.indexOf(this.mark);
    const ends = begins < 0 ? -1 : unread.indexOf("\n", begins);
    this.unread = begins < 0 ? unread.slice(-this.mark.length) : ends < 0 ? unread.slice(begins) : "";
    try {
      if (this.unread.length > 2 * MAX_REPLY_CHARACTERS) throw new RangeError();
      if (ends >= 0)
        this.awaited?.resolve(RunnerReply.parse(JSON.parse(unread.slice(begins + this.mark.length, ends))));
    } catch {
      this.unread = "";
      void this.end(this.failure("garbled its answer"));
    }
  }

  private keepStderr(all: string): void {
    this.stderr = all.length > KEPT_STDERR_CHARS ? this.tidy(all).slice(-KEPT_STDERR_CHARS) : all;
  }

  /**
   * Where the files were unpacked means nothing to a reader. Settings are concealed before a text is cut, because the
   * agent would not recognise half of one.
   */
  private tidy(text: string): string {
    return this.conceal(text.replaceAll(this.folder + sep, ""));
  }

  private failure(what: string): ToolHostError {
    return new ToolHostError(
      "PluginFailed",
      `The plugin ${this.bundle.manifest.name} ${what}. Its next call starts it afresh, without what it held in memory.`,
    );
  }
}

function send({ stdin }: Child, message: RunnerSetup | ToRunner): void {
  stdin?.write(`${JSON.stringify(message)}\n`);
}
