import { isAscii } from "node:buffer";
import { mostThatFit, numbered, rowsThatFit } from "@tool-host/core";
import { ToolHostError } from "@tool-host/protocol";
import {
  breakOf,
  CHUNK_BYTES,
  detect,
  type Encoding,
  linesOf,
  type OpenFile,
  PLAIN,
  type TextForm,
} from "@tool-host/system";

export const PAGE_LINES = 2000;
export const PAGE_BYTES = 256 * 1024;
const MAX_LAYOUTS = 64;
const MARK_EVERY_BYTES = 4 * 1024 * 1024;

/** Where a line starts. */
interface LineStart {
  line: number;
  position: number;
}

/** What a text file's head says about the whole, and where its last page ended. */
export interface TextLayout {
  form: TextForm;
  lineBreak: "\n" | "\r";
  /** The head is plain ASCII, which says nothing about the text further on. */
  undecided: boolean;
  bookmark?: LineStart;
  /** In order, through as much of the file as has been read, so that going back does not mean starting over. */
  marks: LineStart[];
}

/** Those of the large files read last, so that paging through one reads each part of it once, its head included. */
const layouts = new Map<string, TextLayout>();

/** Undefined if the file is not text. `named` is the caller's choice of encoding. */
export async function layoutOf(file: OpenFile, named: string | undefined): Promise<TextLayout | undefined> {
  const { dev, ino, size, ctimeMs } = file.stats;
  if (size <= CHUNK_BYTES) return examine(file, named);
  const key = [dev, ino, size, ctimeMs, named].join();
  const layout = layouts.get(key) ?? (await examine(file, named));
  layouts.delete(key);
  if (layout) layouts.set(key, layout);
  const [oldest] = layouts.keys();
  if (oldest !== undefined && layouts.size > MAX_LAYOUTS) layouts.delete(oldest);
  return layout;
}

/** Of a text that is known to be UTF-8, with line feeds. */
export const plainLayout = (): TextLayout => ({ form: PLAIN, lineBreak: "\n", undecided: false, marks: [] });

async function examine(file: OpenFile, named: string | undefined): Promise<TextLayout | undefined> {
  const head = await file.head();
  const form = await detect(head, { named, partial: file.stats.size > CHUNK_BYTES });
  if (!form) return undefined;
  const { encoding } = form;
  const lineBreak = encoding.unit === 1 && head.includes(10) ? "\n" : breakOf(encoding.decode(head));
  return { form, lineBreak, undecided: form === PLAIN && isAscii(head), marks: [] };
}

/** Counts up to `most` lines in undecoded bytes. `end` is where the last of them ends. */
type Scan = (bytes: Buffer, most: number) => { lines: number; end: number };

function scanner({ unit }: Encoding, lineBreak: Buffer): Scan {
  // A number is found faster than a buffer.
  const wanted = unit === 1 ? lineBreak.readUint8() : lineBreak;
  return (bytes, most) => {
    let [lines, end] = [0, 0];
    for (let at = bytes.indexOf(wanted); at >= 0; at = bytes.indexOf(wanted, at + 1)) {
      if (at % unit !== 0) continue;
      end = at + unit;
      if (++lines === most) break;
    }
    return { lines, end };
  };
}

/** Goes from `from` to the start of `line`. If the file ends first, `totalLines` is known. It adds to `marks`. */
async function seek(
  file: OpenFile,
  scan: Scan,
  from: LineStart,
  line: number,
  signal: AbortSignal,
  marks: LineStart[] = [],
) {
  if (from.line === line) return { position: from.position };
  let { line: reached, position } = from;
  let unfinished = false;
  for await (const chunk of file.chunks(position, signal)) {
    const { lines, end } = scan(chunk, line - reached);
    reached += lines;
    if (reached === line) return { position: position + end };
    if (lines > 0 && position + end >= (marks.at(-1)?.position ?? 0) + MARK_EVERY_BYTES)
      marks.push({ line: reached, position: position + end });
    position += chunk.length;
    unfinished = end < chunk.length;
  }
  return { position, totalLines: unfinished ? reached : reached - 1 };
}

interface PageRequest {
  offset: number;
  limit: number;
  /** How much of the first line to leave out. */
  skipBytes: number;
  /** Read to the end of the file, to count its lines. */
  count: boolean;
  forModel: boolean;
}

const LONGEST_CHARACTER = 4;

/** The start of `bytes` that ends between two characters, which is all but a few. */
function withoutHalfCharacter(bytes: Buffer, encoding: Encoding): Buffer {
  const aligned = bytes.length - (bytes.length % encoding.unit);
  for (let end = aligned; end > 0 && aligned - end < LONGEST_CHARACTER; end -= encoding.unit)
    if (!encoding.decode(bytes.subarray(0, end)).endsWith("\uFFFD")) return bytes.subarray(0, end);
  return bytes.subarray(0, aligned);
}

/** Where the page begins, `skipBytes` into the line that starts at `start`. */
async function skipInto(
  file: OpenFile,
  scan: Scan,
  start: LineStart,
  skipBytes: number,
  signal: AbortSignal,
) {
  const { position: end } = await seek(file, scan, start, start.line + 1, signal);
  if (start.position + skipBytes < end) return start.position + skipBytes;
  throw new ToolHostError(
    "InvalidInput",
    `Line ${start.line} ends within ${skipBytes} bytes. Leave skipBytes out to read it from its start.`,
  );
}

/**
 * One page of a text file of any size, in constant memory. `nextSkipBytes`: its one line is longer than a page, and goes
 * on there.
 */
export async function readPage(
  file: OpenFile,
  layout: TextLayout,
  request: PageRequest,
  signal: AbortSignal,
) {
  const { offset, count, forModel } = request;
  const limit = Math.min(request.limit, PAGE_LINES);
  const { form: headForm, lineBreak, bookmark, marks } = layout;
  const { encoding, bom } = headForm;
  const scan = scanner(encoding, encoding.encode(lineBreak));

  const mark = marks.findLast(({ line }) => line <= offset) ?? { line: 1, position: bom.length };
  const from = bookmark && bookmark.line <= offset && bookmark.line > mark.line ? bookmark : mark;
  const { position: found, totalLines: passed } = await seek(file, scan, from, offset, signal, marks);
  const start = { line: offset, position: found };
  const skipBytes = passed === undefined ? request.skipBytes - (request.skipBytes % encoding.unit) : 0;
  const position = skipBytes > 0 ? await skipInto(file, scan, start, skipBytes, signal) : found;

  const ahead = await file.read(position, PAGE_BYTES + 1);
  const upTo = (most: number) => {
    const { lines, end } = scan(ahead.subarray(0, PAGE_BYTES), most);
    const reachesEnd = ahead.length <= PAGE_BYTES && (lines < most || end === ahead.length);
    const cut = lines === 0 && !reachesEnd;
    return { lines, end, reachesEnd, cut, bytes: ahead.subarray(0, reachesEnd || cut ? PAGE_BYTES : end) };
  };
  let page = upTo(limit);

  const undecided = layout.undecided && position + page.bytes.length > CHUNK_BYTES;
  const later = undecided ? await detect(page.bytes, { partial: page.cut }) : undefined;
  const form = later?.encoding.unit === 1 ? later : headForm;
  const rowsOf = (bytes: Buffer) =>
    numbered(linesOf(form.encoding.decode(bytes), lineBreak), offset, Infinity);
  if (forModel) {
    const rows = rowsOf(page.bytes);
    const fitting = rowsThatFit(rows);
    if (fitting < rows.length) page = upTo(Math.max(1, fitting));
    if (fitting === 0 && rows.length > 0) {
      const { bytes } = page;
      const length = mostThatFit(bytes.length, (most) => rowsThatFit(rowsOf(bytes.subarray(0, most))) > 0);
      page = { lines: 0, end: 0, reachesEnd: false, cut: true, bytes: bytes.subarray(0, length) };
    }
  }
  const { lines, end, reachesEnd, cut } = page;
  const bytes = cut ? withoutHalfCharacter(page.bytes, form.encoding) : page.bytes;

  const next = lines === 0 ? start : { line: offset + lines, position: position + end };
  if (passed === undefined) layout.bookmark = next;
  let totalLines = passed;
  if (reachesEnd) totalLines ??= next.line - (end < ahead.length ? 0 : 1);
  if (count) totalLines ??= (await seek(file, scan, next, Infinity, signal)).totalLines;

  const nextOffset = cut ? offset + 1 : next.line;
  return {
    content: form.encoding.decode(bytes),
    form,
    lineBreak,
    ...(cut && { cut, nextSkipBytes: skipBytes + bytes.length }),
    ...(!reachesEnd && nextOffset <= (totalLines ?? Infinity) && { nextOffset }),
    ...(totalLines !== undefined && { totalLines }),
  };
}
