// A command, such as ssh, whose stdin and stdout are those of a POSIX shell on another machine.
import { type ChildProcess, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { Duplex } from "node:stream";
import {
  abortError,
  type Carrier,
  Changes,
  MarkedFailure,
  messageOf,
  orUndefined,
  parseJson,
  SHELL_MARK,
  systemCode,
  ToolHostError,
  unlessAborted,
  visible,
  within,
} from "@tool-host/protocol";
import type * as z from "zod";
import type { ShellCommand } from "./agent-state.ts";

/** Of what a login script prints, and so also the longest line that is meant for us. */
const KEPT_BYTES = 64 * 1024;
const COMPLAINT_CHARACTERS = 400;
/** A connection that ssh keeps for others holds stderr open for good. */
const LAST_WORDS_MS = 200;
const SSH_FAILED = 255;

/** A person's own settings hold, except those that would hand the machine more than a shell, or give no plain one. */
const SSH_FLAGS = ["-T", "-a", "-x", "-o", "ClearAllForwardings=yes", "-o", "RemoteCommand=none"];

/** Whether ssh has a way to ask this process's person for a password. */
export const canPrompt = () =>
  (process.stdin.isTTY && process.stderr.isTTY) || process.env.SSH_ASKPASS_REQUIRE === "force";

function start(command: ShellCommand, mayPrompt: boolean): { child: ChildProcess; stream: Duplex } {
  const argv =
    "via" in command
      ? undefined
      : [
          "ssh",
          ...SSH_FLAGS,
          ...(mayPrompt ? [] : ["-o", "BatchMode=yes"]),
          ...(command.sshConfig === undefined ? [] : ["-F", command.sshConfig]),
          "--",
          command.ssh,
          "sh",
        ];
  const line = "via" in command ? command.via : 'exec "$@"';
  const cwd = ["via" in command ? command.cwd : "", homedir()].find((each) => existsSync(each));
  if (process.platform === "win32") {
    const child = spawn(argv?.[0] ?? line, argv?.slice(1) ?? [], { cwd, shell: !argv, windowsHide: true });
    return { child, stream: Duplex.from({ readable: child.stdout, writable: child.stdin }) };
  }
  // With one socket for both directions, TLS runs on it in native code. Detached, not even a jump host's ssh finds a terminal.
  const child = spawn("/bin/sh", ["-c", `exec <&3 >&3 3>&-; ${line}`, "sh", ...(argv ?? [])], {
    cwd,
    stdio: ["ignore", "ignore", "pipe", "pipe"],
    detached: !mayPrompt,
  });
  return { child, stream: child.stdio[3] as Duplex };
}

/** What to do about each of ssh's own failures. */
function sshAdvice(complaint: string, destination: string, mayPrompt: boolean): string | undefined {
  if (complaint.includes("HAS CHANGED"))
    return "Its host key has changed. Someone may be in between: ask whoever runs it before you change known_hosts.";
  if (complaint.includes("Host key verification failed"))
    return `Its host key is not known. Run ssh ${destination} in a terminal, and compare the key's fingerprint.`;
  if (!/Permission denied|Too many authentication failures/.test(complaint)) return undefined;
  return mayPrompt
    ? "Check the user name, and the password or key."
    : `Nothing can ask for a password here. Use a terminal, load the key with ssh-add, or set one up with ssh-copy-id ${destination}.`;
}

/**
 * A shell may read ahead of the line that it runs. So send one line, and nothing more until a marked line shows that it
 * is running.
 */
export class RemoteShell {
  private readonly child: ChildProcess;
  private readonly stream: Duplex;
  private readonly changes = new Changes();
  private readonly ended: Promise<void>;
  private hasEnded = false;
  private unread = Buffer.alloc(0);
  private complaints = "";

  /** With `mayPrompt`, the command may ask for a password or about a host key. */
  constructor(
    private readonly command: ShellCommand,
    private readonly mayPrompt: boolean,
  ) {
    ({ child: this.child, stream: this.stream } = start(command, mayPrompt));
    const { child, stream } = this;
    stream.on("error", () => undefined).on("data", this.take);
    child.stderr?.setEncoding("utf8").on("data", (text: string) => this.complain(text));
    const closed = new Promise((resolve) => child.once("close", resolve));
    this.ended = new Promise((resolve) => {
      child.once("exit", resolve).on("error", (error) => {
        this.complain(systemCode(error) === "ENOENT" ? "ssh: not found" : messageOf(error));
        resolve(undefined);
      });
    })
      .then(() => within(LAST_WORDS_MS, closed))
      .then(() => {
        this.hasEnded = true;
        this.changes.notify();
      });
  }

  /** Resolves when the command has taken it, or has ended. */
  send(data: string | Uint8Array): Promise<void> {
    return new Promise((resolve) => this.stream.write(data, () => resolve()));
  }

  /** The next marked line. */
  async hearText(timeoutMs: number, signal?: AbortSignal): Promise<string> {
    const deadline = performance.now() + timeoutMs;
    let line = this.nextLine();
    for (; line === undefined; line = this.nextLine()) {
      if (this.hasEnded) throw signal?.aborted ? abortError(signal) : this.failure();
      const changed = unlessAborted(this.changes.next(), signal).then(() => true);
      if (!(await within(deadline - performance.now(), changed)))
        throw new ToolHostError(
          "HostOffline",
          `${this.name} gave no answer in ${Math.round(timeoutMs / 1000)} s. Check that the machine is up, and that no login script there waits for input.`,
        );
    }
    return line;
  }

  /** The next marked line, which is JSON. It rejects if that is a failure. */
  async hear<T>(schema: z.ZodType<T>, timeoutMs: number, signal?: AbortSignal): Promise<T> {
    const line = await this.hearText(timeoutMs, signal);
    const value = orUndefined(() => parseJson(line));
    const [failed, heard] = [MarkedFailure.safeParse(value).data, schema.safeParse(value)];
    if (failed) throw new ToolHostError(failed.error.code, visible(failed.error.message.slice(0, 2000)));
    if (heard.success) return heard.data;
    throw new ToolHostError(
      "ProtocolMismatch",
      "Its answer was not understood. Run tool-host upgrade for it.",
    );
  }

  /** From now on its bytes are the carrier's, and it ends with that. */
  toCarrier(): Carrier {
    const { stream } = this;
    stream.off("data", this.take).once("close", () => this.kill());
    // A resident stays only if its command has left no process that it must wait for.
    this.child.unref();
    let counted = 0;
    if (!("bytesRead" in stream)) this.child.stdout?.on("data", ({ length }: Buffer) => (counted += length));
    return {
      stream,
      get bytesRead() {
        return "bytesRead" in stream ? Number(stream.bytesRead) : counted;
      },
    };
  }

  /** Ends its input, and gives it `patienceMs` to clean up. */
  async end(patienceMs: number): Promise<void> {
    this.stream.end();
    await within(patienceMs, this.ended);
    this.kill();
  }

  kill(): void {
    const { child, mayPrompt, hasEnded } = this;
    const isGroup = !mayPrompt && process.platform !== "win32";
    this.stream.destroy();
    child.stderr?.destroy();
    // For a command with a pipe or a list in it, the child is only the local shell.
    if (!hasEnded && child.exitCode === null)
      orUndefined(() => child.pid && process.kill(isGroup ? -child.pid : child.pid));
    child.unref();
  }

  private get name(): string {
    return "ssh" in this.command ? "ssh" : "The command";
  }

  private readonly take = (bytes: Buffer): void => {
    this.unread = Buffer.concat([this.unread.subarray(-KEPT_BYTES), bytes]);
    this.changes.notify();
  };

  private complain(text: string): void {
    this.complaints = (this.complaints + text).slice(-KEPT_BYTES);
  }

  private nextLine(): string | undefined {
    const start = this.unread.indexOf(SHELL_MARK);
    const end = start < 0 ? -1 : this.unread.indexOf("\n", start);
    if (end < 0) return undefined;
    const line = this.unread.toString("utf8", start + SHELL_MARK.length, end);
    this.unread = this.unread.subarray(end + 1);
    return line;
  }

  /** Why it ended without an answer. With `needsPerson`, it might work where it can prompt. */
  private failure(): ToolHostError {
    const [{ command, complaints }, { exitCode, signalCode }] = [this, this.child];
    const last = complaints
      .trim()
      .split(/\s*\n\s*/)
      .slice(-2)
      .join(" ")
      .slice(-COMPLAINT_CHARACTERS);
    const said = visible(last) || `it ended with ${exitCode ?? signalCode ?? "no status"}`;
    if (/No space left|quota exceeded/i.test(complaints))
      return new ToolHostError(
        "DiskFull",
        `Its disk is full (${said}). Free some 300 MB in the home folder there.`,
      );
    if (/not recognized as/.test(complaints))
      return new ToolHostError("InvalidInput", "It has no sh, as on Windows. Pair it with tool-host invite.");
    const advice =
      "ssh" in command && exitCode === SSH_FAILED && sshAdvice(complaints, command.ssh, this.mayPrompt);
    if (advice)
      return new ToolHostError("AuthenticationFailed", `${advice} (${said})`, { needsPerson: true });
    return new ToolHostError("HostOffline", `${this.name} failed: ${said}`);
  }
}
