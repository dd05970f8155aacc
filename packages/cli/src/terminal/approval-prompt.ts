import { createInterface } from "node:readline";
import { describeGrounds, type ShownChoice, type TypedAnswer, type Waiting } from "@tool-host/core";
import { type ApprovalRequest, isList, messageOf, visible } from "@tool-host/protocol";
import { loadAgentState } from "../roles.ts";
import { askLine, confirm, yesOrNo } from "./input.ts";
import { localTime, paint } from "./output.ts";
import { QUESTION_WORDS } from "./question-words.ts";

/** Someone who was reading a question when it went away may still be about to answer it for this long. */
const STILL_READING_MS = 60_000;

/** A question that has no card is put to the agent's person, in the agent's English. */
const languageOf = ({ text }: Waiting) => text?.language ?? "en";
const wordsFor = (request: Waiting) => QUESTION_WORDS[languageOf(request)];

/** The machines that this one, as an agent, is paired with. */
type Machines = readonly { id: string; name: string }[];

/** A question with `from` was put by the host on this machine. */
function describeAsker(request: Waiting, machines: Machines): string {
  const { from, tool, target } = request;
  if (target === "local") return `${tool} on this machine`;
  if (isList(target)) return `${tool} on ${target}`;
  const [machineId = "", workspace = ""] = target.split("/");
  if (from !== undefined) return wordsFor(request).asks(from, tool, workspace);
  return `${tool} on ${machines.find(({ id }) => id === machineId)?.name ?? machineId}/${workspace}`;
}

const keyOf = ({ id }: ShownChoice) => id.charAt(0);

/** How a choice is picked: at a prompt, or by a command of its own. */
const BY_KEY = (choice: ShownChoice) => `[${keyOf(choice)}]`;
const BY_FLAG = ({ id }: ShownChoice) => `[--choice ${id}]`;

/** Everything that the answer is bound to. What would happen comes last, so that long arguments cannot scroll it away. */
export function describeApproval(request: Waiting, machines: Machines, how = BY_FLAG): string[] {
  const { id, expiresAt, summary, text, choices = [] } = request;
  const [words, language] = [wordsFor(request), languageOf(request)];
  return [
    words.title(id, describeAsker(request, machines), localTime(expiresAt)),
    ...(text?.grounds.map((line) => `  ${line}`) ?? describeGrounds(request)),
    ...choices.map(
      (choice) => `  ${how(choice)} ${words.choice(choice.label[language], choice.covers[language])}`,
    ),
    `  => ${text?.headline ?? summary}`,
    ...(text?.lines ?? []).map((line) => `     ${line}`),
  ].map(visible);
}

const askFor = (request: Waiting) => wordsFor(request).prompt(request);

function show(request: Waiting, machines: Machines): void {
  const [title = "", ...rest] = describeApproval(request, machines, BY_KEY);
  process.stderr.write(`\n${[paint("yellow", title, process.stderr), ...rest].join("\n")}\n`);
}

/** By the screen that showed the question, since a resident has one client after another. */
const withdrawnAt = new WeakMap<object, number>();

/** Asks the person who typed the command about one of its calls. */
export async function confirmApproval(
  request: ApprovalRequest,
  { signal }: { signal: AbortSignal },
  keyboard?: NodeJS.ReadableStream,
): Promise<boolean> {
  const screen = process.stderr;
  try {
    if (performance.now() - (withdrawnAt.get(screen) ?? -Infinity) < STILL_READING_MS)
      await askLine(QUESTION_WORDS.en.anotherWaits, signal, keyboard);
    show(request, (await loadAgentState()).machines.read().machines);
    return await confirm(askFor(request), signal, keyboard);
  } finally {
    withdrawnAt.set(screen, signal.aborted ? performance.now() : -Infinity);
  }
}

/** Puts waiting questions to a person, one at a time. A typed line only ever answers the question that was on screen. */
export class ApprovalPrompt {
  private readonly lines = createInterface({ input: process.stdin, output: process.stderr, prompt: "" });
  private waiting: Waiting[] = [];
  private shown: Waiting | undefined;
  private readonly answered = new Set<string>();
  private vanishedAt = -Infinity;
  private isClosed = false;

  constructor(
    private readonly answer: (id: string, answer: TypedAnswer) => Promise<unknown>,
    private readonly machines: () => Machines = () => [],
  ) {
    this.lines.on("line", (line) => this.take(line));
    this.lines.on("SIGINT", () => process.emit("SIGINT", "SIGINT"));
    this.lines.on("close", () => (this.isClosed = true));
  }

  update(waiting: Waiting[]): void {
    const has = (id: string) => waiting.some((each) => each.id === id);
    for (const id of this.answered) if (!has(id)) this.answered.delete(id);
    this.waiting = waiting;
    if (this.shown && !has(this.shown.id)) {
      this.say(wordsFor(this.shown).over(this.shown.id));
      [this.shown, this.vanishedAt] = [undefined, performance.now()];
    }
    this.advance();
  }

  /** Prints a line above whatever is being typed. */
  say(line: string): void {
    if (this.isClosed) return void process.stderr.write(`${visible(line)}\n`);
    process.stderr.write(`\r\x1b[K${visible(line)}\n`);
    this.lines.prompt(true);
  }

  close(): void {
    this.lines.close();
  }

  private advance(): void {
    if (this.shown || this.isClosed) return;
    const next = this.waiting.find(({ id }) => !this.answered.has(id));
    this.setPrompt("");
    if (!next) return;
    if (performance.now() - this.vanishedAt < STILL_READING_MS)
      return this.setPrompt(wordsFor(next).anotherWaits);
    show((this.shown = next), this.machines());
    this.setPrompt(`${askFor(next)} [${["y", "N", ...(next.choices ?? []).map(keyOf)].join("/")}] `);
  }

  private setPrompt(prompt: string): void {
    // Whatever was half typed was not meant for this.
    this.lines.write(null, { ctrl: true, name: "e" });
    this.lines.write(null, { ctrl: true, name: "u" });
    this.lines.setPrompt(prompt);
    this.lines.prompt();
  }

  private take(line: string): void {
    const { shown } = this;
    const [choices, typed] = [shown?.choices ?? [], line.trim().toLowerCase()];
    const choice = choices.find((each) => typed === each.id || typed === keyOf(each))?.id;
    const approved = choice !== undefined || yesOrNo(line);
    if (shown && approved === undefined)
      return this.say(wordsFor(shown).notUnderstood(["y", ...choices.map(keyOf)]));
    [this.shown, this.vanishedAt] = [undefined, -Infinity];
    if (shown) {
      this.answered.add(shown.id);
      this.answer(shown.id, { approved: approved === true, choice }).catch((error: unknown) => {
        // As when a rule could not be stored. The question still waits.
        this.say(messageOf(error));
        this.answered.delete(shown.id);
        this.advance();
      });
    }
    // Later, so that a second line in the same burst of input answers nothing.
    setImmediate(() => this.advance());
  }
}
