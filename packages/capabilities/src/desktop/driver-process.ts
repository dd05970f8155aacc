// The host's hold on the process that drives a desktop. The engine is native code, which must not be able to crash the host.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Readable, Writable } from "node:stream";
import { fileURLToPath } from "node:url";
import { type Confinement, type LeaseContext, realPath } from "@tool-host/core";
import { type Config, displayVariables, hasDesktop } from "@tool-host/platform";
import {
  type Deferred,
  deferred,
  onAbort,
  orUndefined,
  ToolHostError,
  visibleLines,
  within,
} from "@tool-host/protocol";
import { causeIn, commandEnvironment, KEPT_STDERR_CHARS, Processes } from "@tool-host/system";
import * as z from "zod";
import { FromDriver, type Request, type ToDriver } from "./messages.ts";
import { desktopSize } from "./sharing.ts";

const DRIVER = fileURLToPath(new URL("desktop-driver.cjs", import.meta.url));
const MAX_LINE_CHARACTERS = 8 * 2 ** 20;
/** Beyond what an action is told to wait. */
const ANSWER_MS = 120_000;
/** For the action at hand to end, and programs to save their settings. */
const EXIT_MS = 5000;

/** Programs show their controls only if they are told to. The engine's own reports are switched off. */
const VARIABLES = {
  ACCESSIBILITY_ENABLED: "1",
  QT_LINUX_ACCESSIBILITY_ALWAYS_ON: "1",
  CUA_DRIVER_RS_TELEMETRY_ENABLED: "0",
  CUA_TELEMETRY_ENABLED: "0",
  DO_NOT_TRACK: "1",
};

interface Running {
  stdin?: Writable | undefined;
  stdout: Readable;
  stderr?: Readable | undefined;
  exit: Promise<{ code: unknown }>;
  end(): unknown;
}

/** The folders in which the driver finds the engine and the library for images. */
function packageFolders(): string[] {
  const beside = join(dirname(DRIVER), "../node_modules");
  const [outermost] = /^.*?\/node_modules(?=\/)/.exec(realPath(DRIVER)) ?? [];
  return [beside, outermost ?? beside].filter((folder) => existsSync(folder));
}

export class DriverProcess {
  onStop: (() => void) | undefined;
  onViewerBytes: ((viewer: number, bytes: Buffer) => Promise<unknown>) | undefined;
  /** Resolves once it has exited. */
  readonly gone: Promise<void>;
  /** It exited by itself, and so holds no key or button. */
  hasLetGo = false;
  private isGone = false;
  private readonly waiting = new Map<number, Deferred<unknown>>();
  private count = 0;
  private stderr = "";

  /** It is no process of the lease's, so that what it opens on the owner's screen stays when the agent leaves. */
  static async onScreen(config: Config, folder: string): Promise<DriverProcess> {
    if (!hasDesktop())
      throw new ToolHostError(
        "DesktopFailed",
        "The host was started without a screen. Its owner can start it from their desktop, or use tool-host desktop on --private.",
      );
    const env = {
      ...(await commandEnvironment(config, { terminal: true })),
      ...displayVariables(),
      ...VARIABLES,
    };
    const child = spawn(process.execPath, [DRIVER], {
      cwd: folder,
      env,
      detached: process.platform !== "win32",
      windowsHide: true,
    });
    const exit = once(child, "exit").then(
      ([code]: unknown[]) => ({ code }),
      () => ({ code: 0 }),
    );
    return new DriverProcess({
      stdin: child.stdin,
      stdout: child.stdout,
      stderr: child.stderr,
      exit,
      end: () => child.kill("SIGKILL"),
    });
  }

  static async inSandbox(
    lease: LeaseContext,
    home: string,
    confinement: Confinement,
  ): Promise<DriverProcess> {
    const own = Object.entries(await commandEnvironment(lease.config, { terminal: true })).filter(
      ([name]) => !/^XDG_\w+_HOME$/.test(name),
    );
    const launch = {
      program: process.execPath,
      args: [DRIVER, "--private", lease.config.get(desktopSize)],
      folder: lease.root,
      env: { ...Object.fromEntries(own), ...VARIABLES, HOME: home },
      confinement,
      readable: [DRIVER, ...packageFolders()],
      writable: [home],
    };
    return new DriverProcess(await lease.use(Processes).startPiped(launch, { stdin: true }));
  }

  private constructor(private readonly child: Running) {
    child.stdin?.on("error", () => undefined);
    child.stderr
      ?.setEncoding("utf8")
      .on("data", (text: string) => (this.stderr = (this.stderr + text).slice(-KEPT_STDERR_CHARS)));
    this.listen().catch(() => child.end());
    this.gone = child.exit.then(({ code }) => {
      [this.isGone, this.hasLetGo] = [true, code === 0];
      for (const answer of this.waiting.values()) answer.reject(this.lost());
    });
  }

  /** When `signal` aborts, the action is interrupted. This settles only once that has ended. */
  async ask<T>(request: Request, Result: z.ZodType<T>, signal?: AbortSignal): Promise<T> {
    if (this.isGone) throw this.lost();
    const [id, answer] = [++this.count, deferred<unknown>()];
    this.waiting.set(id, answer);
    this.send({ id, request });
    let timer = setTimeout(
      () => this.child.end(),
      ANSWER_MS + (request.type === "act" ? 30 * (request.action.text?.length ?? 0) : 0),
    );
    const forget = onAbort(signal, () => {
      this.send({ interrupt: true });
      clearTimeout(timer);
      timer = setTimeout(() => this.child.end(), EXIT_MS);
    });
    try {
      const { data, error } = Result.safeParse(await answer.promise);
      if (error) throw new ToolHostError("DesktopFailed", "The desktop gave an answer that makes no sense.");
      return data;
    } finally {
      clearTimeout(timer);
      forget();
      this.waiting.delete(id);
    }
  }

  send(message: ToDriver): void {
    this.child.stdin?.write(`${JSON.stringify(message)}\n`);
  }

  async close(): Promise<void> {
    this.child.stdin?.end();
    await within(EXIT_MS, this.gone);
    await this.child.end();
  }

  /** Lets go of whatever a driver that was killed has left held. */
  static async release(config: Config, folder: string): Promise<void> {
    const driver = await DriverProcess.onScreen(config, folder);
    await driver.ask({ type: "check" }, z.unknown()).finally(() => driver.close());
  }

  private lost(): ToolHostError {
    const cause = causeIn(this.stderr);
    return new ToolHostError(
      "DesktopFailed",
      `What drives the desktop has ended${cause && ` (${cause})`}. The next call starts it again.`,
    );
  }

  private async listen(): Promise<void> {
    let rest = "";
    for await (const text of this.child.stdout.setEncoding("utf8") as AsyncIterable<string>) {
      const lines = text.split("\n");
      lines[0] = rest + (lines[0] ?? "");
      rest = lines.pop() ?? "";
      if (rest.length > MAX_LINE_CHARACTERS) throw new Error("The line is too long.");
      for (const line of lines) await this.hear(orUndefined(() => FromDriver.parse(JSON.parse(line))));
    }
  }

  private async hear(message: FromDriver | undefined): Promise<void> {
    if (!message) return;
    if ("stopped" in message) this.onStop?.();
    else if ("viewer" in message)
      await this.onViewerBytes?.(message.viewer, Buffer.from(message.bytes, "base64"));
    else if ("error" in message)
      this.waiting
        .get(message.id)
        ?.reject(new ToolHostError(message.error.code, visibleLines(message.error.message.slice(0, 4000))));
    else this.waiting.get(message.id)?.resolve(message.result);
  }
}
