import { type EndedCall, groupOutcome, type ShownCall, type TurnListener } from "@tool-host/agent";
import { maskSecrets, type Progress, visible, visibleLines } from "@tool-host/protocol";
import { showWaiting } from "../terminal/calls.ts";
import { paint } from "../terminal/output.ts";
import { ProgressBar } from "../terminal/progress-bar.ts";

const MAX_SUBJECT_CHARACTERS = 120;
const MAX_PROBLEM_CHARACTERS = 300;
/** The arguments that say most about a call, best first. */
const TELLING = ["command", "pattern", "path", "filePath", "hostId", "name", "query", "sessionId"];

const clip = (text: string, most: number) => visible(text.length > most ? `${text.slice(0, most)}...` : text);

function subjectOf({ target: _, ...input }: Record<string, unknown>): string {
  const { direction, localPath, remotePath } = input;
  if (typeof localPath === "string" && typeof remotePath === "string")
    return `${localPath} ${direction === "upload" ? "->" : "<-"} ${remotePath}`;
  const telling = TELLING.map((name) => input[name]).find((value) => typeof value === "string");
  return telling ?? (Object.keys(input).length > 0 ? JSON.stringify(input) : "");
}

const titleOf = ({ tool, input, place }: ShownCall) =>
  [place === undefined ? "" : `[${place}]`, tool, maskSecrets(subjectOf(input))]
    .filter(Boolean)
    .map((part) => clip(part, MAX_SUBJECT_CHARACTERS))
    .join(" ");

function outcomeOf({ result, times }: EndedCall): string {
  if (!result.ok)
    return `${result.error.code}: ${clip(maskSecrets(result.error.message), MAX_PROBLEM_CHARACTERS)}`;
  const { exitCode, status, leftRunning } = result.data;
  const state =
    typeof exitCode === "number" ? `exit ${exitCode}` : typeof status === "string" ? status : "ok";
  const ms = times.networkMs + times.toolMs;
  const left = leftRunning === true ? "; what it left in the background ends with this conversation" : "";
  return `${groupOutcome(result)?.tally ?? clip(state, 20)}, ${ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`}${left}`;
}

/** A turn on the screen: the model's words on stdout, and its calls and all else on stderr. */
export class Display implements Omit<TurnListener, "signal" | "onApproval"> {
  private readonly bar = new ProgressBar();
  private isMidLine = false;
  /** The first half of a character whose second is still to come. */
  private held = "";
  /** The call whose line was the last to be printed. */
  private latest: object | undefined;
  /** Lines that wait while a question is on the screen. */
  private postponed: (() => void)[] | undefined;

  constructor(private readonly showsText: boolean) {}

  readonly onText = (more: string): void => {
    const text = (this.held + more).replaceAll("\r", "");
    this.held = /[\ud800-\udbff]$/.exec(text)?.[0] ?? "";
    const whole = text.slice(0, text.length - this.held.length);
    if (!this.showsText || whole === "") return;
    // Joiners steer nothing, and emoji and several scripts are wrong without them.
    process.stdout.write(whole.replace(/[^\u200c\u200d]+/g, visibleLines));
    this.isMidLine = !whole.endsWith("\n");
  };

  readonly onNotice = (notice: string): void => this.line("yellow", visible(notice));

  readonly onCall = (call: ShownCall): void => this.line("bold", `* ${titleOf(call)}`, call.input);

  readonly onResult = (call: EndedCall): void =>
    this.whenFree(() => {
      const which = this.latest === call.input ? "" : `${titleOf(call)}: `;
      this.line(call.result.ok ? "dim" : "red", `  ${which}${outcomeOf(call)}`);
    });

  readonly onProgress = (update: Progress): void => {
    if (this.postponed) return;
    if (update.kind === "transfer") return this.bar.update(update);
    this.bar.clear();
    // The question itself is about to be shown here.
    if (update.detail?.approver !== "agent") showWaiting(update);
  };

  /** Keeps the screen still while `ask` has it, so that nothing is printed between a question and its answer. */
  async during<T>(ask: () => Promise<T>): Promise<T> {
    this.endLine();
    const postponed: (() => void)[] = (this.postponed = []);
    try {
      return await ask();
    } finally {
      this.postponed = undefined;
      for (const print of postponed) print();
    }
  }

  endLine(): void {
    this.bar.clear();
    if (this.isMidLine) process.stdout.write("\n");
    this.isMidLine = false;
  }

  private line(style: Parameters<typeof paint>[0], text: string, about?: object): void {
    this.whenFree(() => {
      this.endLine();
      process.stderr.write(`${paint(style, text, process.stderr)}\n`);
      this.latest = about;
    });
  }

  private whenFree(print: () => void): void {
    if (this.postponed) this.postponed.push(print);
    else print();
  }
}
