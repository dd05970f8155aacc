import { isAscii, isUtf8 } from "node:buffer";
import type { Located } from "@tool-host/core";
import {
  breakOf,
  CHUNK_BYTES,
  detect,
  type Encoding,
  type OpenFile,
  PLAIN,
  SNIFFED_BYTES,
  type Section,
  type TextForm,
  toLastWhole,
  UTF8,
} from "@tool-host/system";

/** ripgrep holds a line whole, so a longer one is handed to it in parts, each beginning with the end of the last. */
const [PART_BYTES, OVERLAP_BYTES] = [4 * 1024 * 1024, 64 * 1024];
/** The ellipses keep `^` and `$` from matching at the cut. */
const CUT = Buffer.from("…\n…");
const [LF, CR] = [10, 13];

/** The form that ReadFile finds. `named` takes the place of a guess, and makes text of a binary file. */
async function formOf(bytes: Buffer, partial: boolean, named: string | undefined) {
  const form = await detect(bytes, { partial });
  return named && (!form || form.guessed) ? detect(bytes, { named }) : form;
}

function wholeCharacters(bytes: Buffer, encoding: Encoding): Buffer {
  if (encoding.unit === 1) return toLastWhole(bytes);
  const halved = encoding.decode(bytes.subarray(-4)).endsWith("\uFFFD");
  return halved ? bytes.subarray(0, -encoding.unit) : bytes;
}

/** What was learned of a file while its text went by. */
export interface RecodedFile {
  path: Located;
  binary: boolean;
  tooLarge?: boolean;
  unsure: boolean;
  /** How many lines of the stream come before it. */
  after: number;
  /** The lines of the stream that go on with the line before. */
  continued: number[];
  /** Of a document. */
  sections?: Section[];
}

/** Files in any encoding as one stream of UTF-8, so that one run of ripgrep searches them all. */
export class Recoded {
  private readonly stretches: RecodedFile[] = [];
  private lines = 0;
  /** The bytes since the last line break. */
  private unfinished = 0;

  constructor(
    private readonly named: string | undefined,
    private readonly signal: AbortSignal,
  ) {}

  /** The next part of the stream: the text of `file`, unless that has over `mostBytes`. A document's comes with its `sections`. */
  async *add(
    file: OpenFile,
    path: Located,
    mostBytes: number,
    sections?: Section[],
  ): AsyncGenerator<Buffer, RecodedFile> {
    const stretch: RecodedFile = {
      path,
      binary: false,
      unsure: false,
      after: this.lines,
      continued: [],
      sections,
    };
    this.stretches.push(stretch);
    let last: Buffer = Buffer.alloc(0);
    for await (const text of this.textIn(file, stretch)) {
      stretch.tooLarge = file.stats.size > mostBytes;
      if (stretch.tooLarge) break;
      if (text.length === 0) continue;
      if (this.unfinished >= PART_BYTES && text[0] !== LF) {
        stretch.continued.push(++this.lines + 1);
        const overlap = last
          .subarray(-OVERLAP_BYTES)
          .toString()
          .replace(/^\uFFFD+/, "");
        this.unfinished = 0;
        yield Buffer.concat([CUT, Buffer.from(overlap)]);
      }
      let end = -1;
      for (let at = text.indexOf(LF); at >= 0; at = text.indexOf(LF, at + 1)) {
        end = at;
        this.lines++;
      }
      this.unfinished = end < 0 ? this.unfinished + text.length : text.length - end - 1;
      last = text.length < OVERLAP_BYTES ? Buffer.concat([last.subarray(-OVERLAP_BYTES), text]) : text;
      yield text;
    }
    return stretch;
  }

  /** The stream of all `files`, each beginning on a new line. `textOf` must `add` one, and may give up halfway. */
  async *joined(
    files: AsyncIterable<Located> | Located[],
    textOf: (path: Located, recoded: this) => AsyncIterable<Buffer>,
  ): AsyncGenerator<Buffer> {
    for await (const path of files) {
      yield* textOf(path, this);
      if (this.unfinished === 0) continue;
      this.unfinished = 0;
      this.lines++;
      yield Buffer.of(LF);
    }
  }

  /** The file and line that a line of the stream came from. */
  origin(line: number): { path: Located; line: number; section?: Section } | undefined {
    const stretch = this.stretches.findLast(({ after }) => after < line);
    if (!stretch) return undefined;
    const cuts = stretch.continued.filter((each) => each <= line).length;
    const own = line - stretch.after - cuts;
    return { path: stretch.path, line: own, section: stretch.sections?.findLast((each) => each.line <= own) };
  }

  /** A file's text in pieces, with every line ending in LF or CRLF. A binary file has none. */
  private async *textIn(file: OpenFile, stretch: RecodedFile): AsyncGenerator<Buffer> {
    const { named, signal } = this;
    const partial = file.stats.size > CHUNK_BYTES;
    // Most binary files show in their first bytes, which spares reading the head.
    const start = file.stats.size > SNIFFED_BYTES ? await file.read(0, SNIFFED_BYTES) : undefined;
    const plainlyBinary = start?.includes(0) === true && !(await formOf(start, true, named));
    let form: TextForm | undefined = plainlyBinary
      ? undefined
      : await formOf(await file.head(), partial, named);
    stretch.binary = !form;
    if (!form) return;
    const head = await file.head();
    const crOnly =
      (form.encoding.unit > 1 || (!head.includes(LF) && head.includes(CR))) &&
      breakOf(form.encoding.decode(head)) === "\r";
    const asUtf8 = (bytes: Buffer, encoding: Encoding) =>
      encoding === UTF8 && !crOnly && isUtf8(bytes)
        ? bytes
        : Buffer.from(crOnly ? encoding.decode(bytes).replaceAll("\r", "\n") : encoding.decode(bytes));
    let undecided = form === PLAIN && partial;
    let rest: Buffer = Buffer.alloc(0);
    for await (const chunk of file.chunks(form.bom.length, signal)) {
      // Only the head stays as it is while ripgrep's input waits.
      const bytes = chunk.buffer === head.buffer ? chunk : Buffer.concat([rest, chunk]);
      if (undecided && !isAscii(bytes)) {
        const later = await formOf(bytes, partial, named);
        if (later?.encoding.unit === 1) form = later;
        undecided = false;
      }
      stretch.unsure = form.unsure ?? false;
      const whole = partial ? wholeCharacters(bytes, form.encoding) : bytes;
      rest = bytes.subarray(whole.length);
      const text = asUtf8(whole, form.encoding);
      // Office programs put these in unasked, and nobody who searches can tell them from spaces.
      yield stretch.sections ? Buffer.from(text.toString().replace(/[\u00a0\u202f]/g, " ")) : text;
    }
    if (rest.length > 0) yield asUtf8(rest, form.encoding);
  }
}
