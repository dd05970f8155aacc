import { closeSync, openSync, writeFileSync } from "node:fs";
import { ToolHostError } from "@tool-host/protocol";
import type { DocumentOutline, Section } from "@tool-host/system";
import { MAX_SECTIONS, MAX_TEXT_BYTES } from "../limits.ts";
import { tooLarge } from "./faults.ts";

const FLUSH_CHARS = 256 * 1024;
/** These would pass for a line break, or make the text seem binary. */
const CONTROLS = /[^\P{Cc}\t]/gu;

const MAX_NAME_CHARS = 255;

/** A raised or lowered number would otherwise run into the one before, and 10² be read as 102. */
export const shifted = (text: string, sign: "^" | "_") => (/^[\d+−-]/.test(text) ? `${sign}(${text})` : text);

export const oneLine = (text: string) => text.replace(/\s*\n\s*/g, " ").trim();

/** Rows of cells as a table, whose first row is its head. */
export function tableOf(rows: string[][]): string {
  const width = rows.reduce((most, row) => Math.max(most, row.length), 0);
  const cell = (text = "") => text.trim().replaceAll("|", "\\|").replace(/\n+/g, "<br>");
  const lineOf = (row: string[]) =>
    `| ${Array.from({ length: width }, (_, at) => cell(row[at])).join(" | ")} |`;
  const [head, ...body] = rows.map(lineOf);
  return head === undefined ? "" : [head, lineOf(Array<string>(width).fill("---")), ...body].join("\n");
}

export const commentOf = (author: string | undefined, text: string, on = "") =>
  `> Comment${on && ` on ${on}`}${author?.trim() ? ` by ${author}` : ""}: ${oneLine(text)}`;

/** A document's text, on its way to a file. */
export class Markdown {
  /** What the reader of the text must know of all of it. */
  readonly notes = new Set<string>();
  private readonly fd: number;
  private readonly sections: Section[] = [];
  private unwritten = "";
  private bytes = 0;
  private lines = 0;
  private endsBlank = true;

  constructor(path: string) {
    this.fd = openSync(path, "wx", 0o600);
  }

  /** Begins a page, a sheet or a slide. */
  section(heading: string, about: Omit<Section, "line" | "start" | "end">): void {
    // The outline goes to the host, which must stay small.
    if (this.sections.length >= MAX_SECTIONS)
      throw new ToolHostError(
        "LimitExceeded",
        `has over ${MAX_SECTIONS} ${about.kind}s. Read a smaller copy, or use a command.`,
      );
    this.gap();
    this.flush();
    this.sections.push({
      ...about,
      name: about.name.slice(0, MAX_NAME_CHARS),
      line: this.lines + 1,
      start: this.bytes,
      end: 0,
    });
    this.block(`## ${oneLine(heading)}`);
  }

  /** Text that a blank line sets apart. */
  block(text: string): void {
    if (text.trim() === "") return;
    this.gap();
    for (const line of text.trimEnd().split(/\r\n?|\n/)) this.line(line.replace(CONTROLS, " ").trimEnd());
    this.gap();
  }

  /** It must hold no control character. */
  line(text: string): void {
    this.unwritten += `${text}\n`;
    this.lines++;
    this.endsBlank = text === "";
    if (this.unwritten.length > FLUSH_CHARS) this.flush();
  }

  finish(format: DocumentOutline["format"]): DocumentOutline {
    this.flush();
    const { bytes, sections } = this;
    sections.forEach((section, at) => (section.end = sections[at + 1]?.start ?? bytes));
    return { format, bytes, sections, notes: [...this.notes] };
  }

  close(): void {
    closeSync(this.fd);
  }

  private gap(): void {
    if (!this.endsBlank) this.line("");
  }

  private flush(): void {
    const bytes = Buffer.from(this.unwritten);
    [this.unwritten, this.bytes] = ["", this.bytes + bytes.length];
    if (this.bytes > MAX_TEXT_BYTES) throw tooLarge("text", MAX_TEXT_BYTES);
    writeFileSync(this.fd, bytes);
  }
}
