import { setTimeout as sleep } from "node:timers/promises";
import type { Conversation } from "@tool-host/agent";
import { posixLine } from "@tool-host/core";
import {
  deferred,
  type ErrorCode,
  type Progress,
  throwIfAborted,
  ToolHostError,
  unlessAborted,
  visible,
  within,
} from "@tool-host/protocol";
import { paint } from "../terminal/output.ts";
import type { Actor, DemoMachines, DemoProcess } from "./machines.ts";

type Style = Parameters<typeof paint>[0];

const WIDTH = 100;
const MAX_LINES = 14;
const GUTTER = " ".repeat(9);

const write = (line = "") => process.stdout.write(`${line}\n`);

export function heading(title: string, about: string, indent = ""): void {
  write(`\n${paint("bold", title)}`);
  const fitting = new RegExp(`\\S.{0,${WIDTH - 21 - indent.length}}(?= |$)|\\S+`, "g");
  for (const line of visible(about).match(fitting) ?? []) write(indent + line);
}

/** What someone does: `$` for a typed command, `>` for a tool call. */
function act(actor: Actor, prompt: "$" | ">", what: string): void {
  write(`\n   ${paint(actor === "agent" ? "green" : "yellow", `${actor} ${prompt}`)} ${visible(what)}`);
}

/** The start of what came back. It may be any file's text, so none of it can steer the terminal. */
function show(text: string, style: Style = "dim"): void {
  const lines = text.trimEnd().split(/\r?\n/);
  for (const line of lines.slice(0, MAX_LINES)) {
    const shown = visible(line.replaceAll("\t", "  "));
    const cut = shown.length > 2 * WIDTH ? `${visible(shown.slice(0, 2 * WIDTH))}...` : shown;
    write(`${GUTTER}${paint(style, `| ${cut}`.trimEnd())}`);
  }
  if (lines.length > MAX_LINES) write(GUTTER + paint("dim", `| (${lines.length - MAX_LINES} more lines)`));
}

/** On a terminal each step waits this long, so that the eye can follow. */
const BEAT_MS = 700;
/** Nothing here takes seconds. This only ends a demo that hangs. */
const PATIENCE_MS = 120_000;

interface Expectation {
  /** The error that the call must end in. Without it, the call must succeed. */
  fails?: ErrorCode;
  /** The call must ask, and this is the owner's answer. Without it, the call must not ask. */
  answer?: "allow" | "deny";
}

interface Typing {
  input?: string;
  /** Picks what is shown of the output. */
  shown?: (text: string) => string;
}

/** Fails the demo unless `holds`. */
export function check(holds: boolean, expected: string): asserts holds {
  if (holds) return;
  throw new ToolHostError(
    "Internal",
    `The demo stopped: it expected ${expected}. What happened is shown above.`,
  );
}

/** The moves that the demo is written in. Each is shown, really made, and checked. */
export class Script {
  /** How many calls were sent to the workspace. */
  calls = 0;
  private steps = 0;

  constructor(
    readonly machines: DemoMachines,
    private readonly talk: Conversation,
    private readonly signal: AbortSignal,
  ) {}

  async step(title: string, about: string): Promise<void> {
    if (process.stdout.isTTY) await sleep(BEAT_MS, undefined, { signal: this.signal });
    heading(`${++this.steps}. ${title}`, about, "   ");
  }

  /** Starts a server, and waits until it is ready. */
  async launch(actor: Actor, args: string[], isReady: () => Promise<unknown>): Promise<DemoProcess> {
    const running = this.start(actor, args);
    const started = await this.wait(running.until(isReady));
    show(running.printed);
    check(started, `tool-host ${args.join(" ")} to start`);
    return running;
  }

  /** Runs a command that must succeed, and gives what it printed. */
  async type(actor: Actor, args: string[], { input, shown = (text) => text }: Typing = {}) {
    const running = this.start(actor, args, input);
    const status = await this.wait(running.ended);
    show(status === 0 ? shown(running.printed) : running.printed);
    check(status === 0, `tool-host ${args[0] ?? ""} to succeed`);
    return running.printed;
  }

  /** Makes a tool call as the agent, and gives its `data`. */
  async call(tool: string, input: object, { fails, answer }: Expectation = {}) {
    act("agent", ">", `${tool} ${JSON.stringify(input)}`);
    const question = deferred<Progress>();
    const onProgress = (update: Progress) => update.kind === "approval" && question.resolve(update);
    const calling = this.talk.call(tool, input, { signal: this.signal, onProgress });
    const first = await this.wait(Promise.race([question.promise, calling]));
    if ("kind" in first) await this.answer(tool, first, answer);

    const result = await this.wait(calling);
    if (result.ok) show(result.text.replace(/\n+\[sha256 \w+\]$/, ""));
    else show(`${result.error.code}: ${result.error.message}`, "red");
    check(
      result.ok ? fails === undefined : result.error.code === fails,
      `${tool} to ${fails ? `give ${fails}` : "succeed"}`,
    );
    check(answer === undefined || "kind" in first, `${tool} to ask the owner`);
    check(result.target !== "local", `${tool} to go to the other machine`);
    if (!tool.startsWith("RemoteToolHost.")) this.calls++;
    return result.ok ? result.data : {};
  }

  /** Waits for `work`, but not past an interruption, and not for ever. */
  async wait<T>(work: Promise<T>): Promise<T> {
    const boxed = work.then((value) => ({ value }));
    const done = await within(PATIENCE_MS, unlessAborted(boxed, this.signal));
    check(done !== undefined, `an answer within ${PATIENCE_MS / 1000} s`);
    return done.value;
  }

  private async answer(tool: string, { message, detail }: Progress, answer: Expectation["answer"]) {
    // Its last sentence gets a line of its own.
    show(message.replace(/\. (?!.*\. )/s, ".\n"), "yellow");
    const id = detail?.approvalId;
    check(answer !== undefined && typeof id === "string", `${tool} not to need an approval`);
    await this.type("owner", ["approvals", answer, id]);
    act("agent", ">", `(${tool} returns)`);
  }

  private start(actor: Actor, args: string[], input?: string): DemoProcess {
    throwIfAborted(this.signal);
    act(actor, "$", posixLine(["tool-host", ...args]));
    return this.machines.start(actor, args, input);
  }
}
