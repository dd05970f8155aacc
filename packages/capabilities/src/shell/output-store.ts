import { closeSync, openSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { mostThatFit, RESULT_LINES } from "@tool-host/core";
import { makePrivateFolder } from "@tool-host/platform";
import { type Allowance, hasCode, messageOf, systemCode } from "@tool-host/protocol";
import {
  BRIEF_CHARS,
  countLines,
  END_FOLLOWS,
  ErrorLines,
  ERRORS_FOLLOW,
  fitsModel,
} from "@tool-host/system";

export const MAX_SPILL_MIB = 100;

/** A terminal's output from its start, for ReadFile to page. Writes wait for the disk, which holds the command back. */
export class SpillFile {
  /** How many characters it holds. */
  length = 0;
  /** Why it takes no more, once that is so. */
  stopped: string | undefined;
  private fd: number | undefined;

  /** `disk` is this file's part of what all of an agent's output files may take. */
  constructor(
    readonly path: string,
    private room = MAX_SPILL_MIB << 20,
    private readonly disk?: Allowance,
  ) {}

  append(text: string): void {
    if (this.stopped !== undefined) return;
    let bytes = Buffer.from(text);
    const fits = bytes.length <= this.room;
    if (!fits) {
      let end = this.room;
      while (((bytes[end] ?? 0) & 0xc0) === 0x80) end--; // Back to the start of a character.
      bytes = bytes.subarray(0, end);
    }
    try {
      this.disk?.take(bytes.length);
      if (this.fd === undefined) makePrivateFolder(dirname(this.path));
      writeFileSync((this.fd ??= openSync(this.path, "ax", 0o600)), bytes);
      this.room -= bytes.length;
      this.length += fits ? text.length : bytes.toString().length;
      if (!fits) this.stop(`it is limited to ${MAX_SPILL_MIB} MiB`);
    } catch (error) {
      if (hasCode(error, "LimitExceeded")) this.stop(error.message);
      else this.stop(`writing failed with ${systemCode(error) ?? messageOf(error)}`);
    }
  }

  stop(reason: string): void {
    this.stopped ??= reason;
    if (this.fd !== undefined) closeSync(this.fd);
    this.fd = undefined;
  }

  remove(): void {
    this.stop("it was removed");
    try {
      if (this.length > 0) rmSync(this.path, { force: true });
    } catch {
      // Windows keeps a file that is being read. It goes with the lease's folder.
    }
    this.length = 0;
    this.disk?.release();
  }
}

/** The output between two offsets, within the limit. */
export interface Excerpt {
  output: string;
  omittedChars?: number;
  outputPath?: string;
  /** What the result's text has in place of `output`, where that is less. */
  brief?: string;
}

/** How much of an excerpt goes into a result's text. */
export interface TextBudget {
  chars: number;
  forModel: boolean;
}

const CHARACTER_BYTES = 2;
/** The head, a tail of up to twice the limit, and what has not been spilled. */
const WORKING_COPIES = 4;

/** The parts of a brief for the start, and at most for errors in the middle. The end, which says most, gets the rest. */
const [HEAD_SHARE, ERRORS_SHARE] = [0.2, 0.35];

/** A cut moves this far at most to fall between two lines. */
const NEAR = 200;

function startOf(text: string, length: number): string {
  const head = text.slice(0, length);
  const end = head.lastIndexOf("\n") + 1;
  return end > 0 && length - end < NEAR ? head.slice(0, end) : head.replace(/[\ud800-\udbff]$/, "");
}

function endOf(text: string, length: number): string {
  const tail = text.slice(text.length - length);
  const start = text.indexOf("\n", text.length - length - 1) + 1 - (text.length - length);
  return start >= 0 && start < Math.min(NEAR, length)
    ? tail.slice(start)
    : tail.replace(/^[\udc00-\udfff]/, "");
}

/**
 * A terminal's text, read from the offset at which the last read ended. Memory holds the first and the last `limit`
 * characters after that offset. Output that may have to be cut also goes, from its very start, to the spill file.
 */
export class OutputStore {
  private length = 0;
  private offset = 0;
  private head = "";
  private tail = "";
  /** All of the text, until there is enough of it to spill. */
  private unspilled = "";
  /** Line breaks: all of them, and those before the offset. */
  private lines = 0;
  private linesRead = 0;
  private hasEnded = false;
  private errors = new ErrorLines();

  /** Takes from `memory` the most that it may come to hold, and throws if that is not there. */
  constructor(
    private readonly limit: number,
    readonly spill?: SpillFile,
    private readonly memory?: Allowance,
  ) {
    memory?.take(WORKING_COPIES * limit * CHARACTER_BYTES);
  }

  get unread(): number {
    return this.length - this.offset;
  }

  append(text: string): void {
    this.errors.push(text, this.unread, this.lines);
    this.length += text.length;
    this.lines += countLines(text);
    if (this.head.length < this.limit) this.head += text.slice(0, this.limit - this.head.length);
    this.tail = text.length >= this.limit ? text : this.tail + text;
    if (this.tail.length > 2 * this.limit) this.tail = this.tail.slice(-this.limit);
    if (!this.spill || this.spill.stopped !== undefined) return;
    this.unspilled += text;
    if (this.length <= Math.min(this.limit, BRIEF_CHARS) && this.lines < RESULT_LINES / 2) return;
    this.spill.append(this.unspilled);
    this.unspilled = "";
  }

  read(budget?: TextBudget): Excerpt {
    const excerpt: Excerpt = this.unread > this.limit ? this.headAndTail() : { output: this.head };
    const brief = budget && this.brief(excerpt.output, budget);
    if (brief)
      Object.assign(excerpt, { brief: brief.output }, brief.outputPath && { outputPath: brief.outputPath });
    this.errors = new ErrorLines();
    [this.offset, this.linesRead, this.head, this.tail] = [this.length, this.lines, "", ""];
    this.shrink();
    return excerpt;
  }

  /** Nothing more will be appended. */
  end(): void {
    this.spill?.stop("the output ended");
    [this.hasEnded, this.unspilled] = [true, ""];
    this.shrink();
  }

  /** Nothing more will be read. */
  remove(): void {
    this.spill?.remove();
    this.memory?.release();
  }

  private shrink(): void {
    const { memory, head, tail } = this;
    if (this.hasEnded) memory?.give(memory.used - (head.length + tail.length) * CHARACTER_BYTES);
  }

  /** Undefined if `output` is within the budget. */
  private brief(output: string, { chars, forModel }: TextBudget): Excerpt | undefined {
    const fits = (text: string) => !forModel || fitsModel(text);
    if ((chars >= this.limit || this.unread <= chars) && fits(output)) return undefined;
    const within = (room: number) => {
      const head = startOf(this.head, Math.floor(room * HEAD_SHARE));
      const errorsBefore = (tailChars: number) =>
        this.errors.rows(
          head.length,
          this.unread - tailChars,
          room * ERRORS_SHARE,
          ({ breaks }) => `Line ${breaks + 1}`,
        );
      // The tail gives way to errors, and what it gives up may hold more of them.
      const anyErrors = errorsBefore(room - head.length).length > 0;
      const tail = endOf(this.tail, Math.ceil(room * (anyErrors ? 1 - ERRORS_SHARE : 1)) - head.length);
      return this.around(head, tail, anyErrors ? errorsBefore(tail.length) : []);
    };
    return within(
      mostThatFit(Math.min(chars, this.limit, this.unread - 1), (room) => fits(within(room).output)),
    );
  }

  private headAndTail(): Excerpt {
    return this.around(
      startOf(this.head, Math.floor(this.limit / 2)),
      endOf(this.tail, Math.ceil(this.limit / 2)),
    );
  }

  private around(head: string, tail: string, errors: string[] = []): Excerpt {
    const omittedChars = this.unread - head.length - tail.length;
    const spill = this.spill && this.spill.length > this.offset + head.length ? this.spill : undefined;
    const notes = [`${omittedChars} characters left out.`];
    if (spill)
      notes.push(`ReadFile ${spill.path} from line ${this.linesRead + countLines(head) + 1} has them.`);
    if (this.spill && this.spill.length < this.length - tail.length) {
      notes.push(`The output file stops after ${this.spill.length} characters: ${this.spill.stopped ?? ""}.`);
    }
    if (errors.length > 0) notes.push(ERRORS_FOLLOW);
    const gap = [`[${notes.join(" ")}]`, ...errors, ...(errors.length > 0 ? [`[${END_FOLLOWS}]`] : [])];
    const output = `${head}${head.endsWith("\n") ? "" : "\n"}${gap.join("\n")}\n${tail}`;
    return { output, omittedChars, ...(spill && { outputPath: spill.path }) };
  }
}
