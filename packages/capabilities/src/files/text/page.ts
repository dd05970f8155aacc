import { isAscii } from "node:buffer";
import {
  breakOf,
  CHUNK_BYTES,
  detect,
  type Encoding,
  type OpenFile,
  PLAIN,
  type TextForm,
} from "@tool-host/system";

export const PAGE_LINES = 2000;
export const PAGE_BYTES = 256 * 1024;
const MAX_LAYOUTS = 64;

/** Where a line starts. */
interface LineStart {
  line: number;
  position: number;
}

/** What a text file's head says about the whole, and where its last page ended. */
interface TextLayout {
  form: TextForm;
  lineBreak: "\n" | "\r";
  /** The head is plain ASCII, which says nothing about the text further on. */
  undecided: boolean;
  bookmark?: LineStart;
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

async function examine(file: OpenFile, named: string | undefined): Promise<TextLayout | undefined> {
  const head = await file.head();
  const form = await detect(head, { named, partial: file.stats.size > CHUNK_BYTES });
  if (!form) return undefined;
  const { encoding } = form;
  const lineBreak = encoding.unit === 1 && head.includes(10) ? "\n" : breakOf(encoding.decode(head));
  return { form, lineBreak, undecided: form === PLAIN && isAscii(head) };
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

/** Goes from `from` to the start of `line`. If the file ends first, `totalLines` is known. */
async function seek(file: OpenFile, scan: Scan, from: LineStart, line: number, signal: AbortSignal) {
  if (from.line === line) return { position: from.position };
  let { line: reached, position } = from;
  let unfinished = false;
  for await (const chunk of file.chunks(position, signal)) {
    const { lines, end } = scan(chunk, line - reached);
    reached += lines;
    if (reached === line) return { position: position + end };
    position += chunk.length;
    unfinished = end < chunk.length;
  }
  return { position, totalLines: unfinished ? reached : reached - 1 };
}

interface PageRequest {
  offset: number;
  limit: number;
  /** Read to the end of the file, to count its lines. */
  count: boolean;
}

/** One page of a text file of any size, in constant memory. `cut`: its one line is longer, and only the start is here. */
export async function readPage(
  file: OpenFile,
  layout: TextLayout,
  request: PageRequest,
  signal: AbortSignal,
) {
  const { offset, count } = request;
  const limit = Math.min(request.limit, PAGE_LINES);
  const { form: headForm, lineBreak, bookmark } = layout;
  const { encoding, bom } = headForm;
  const scan = scanner(encoding, encoding.encode(lineBreak));

  const from = bookmark && bookmark.line <= offset ? bookmark : { line: 1, position: bom.length };
  const { position, totalLines: passed } = await seek(file, scan, from, offset, signal);

  const ahead = await file.read(position, PAGE_BYTES + 1);
  const { lines, end } = scan(ahead.subarray(0, PAGE_BYTES), limit);
  const reachesEnd = ahead.length <= PAGE_BYTES && (lines < limit || end === ahead.length);
  const cut = lines === 0 && !reachesEnd;
  const bytes = ahead.subarray(0, reachesEnd || cut ? PAGE_BYTES : end);

  const next = { line: offset + lines, position: position + end };
  if (passed === undefined) layout.bookmark = next;
  let totalLines = passed;
  if (reachesEnd) totalLines ??= next.line - (end < ahead.length ? 0 : 1);
  if (count) totalLines ??= (await seek(file, scan, next, Infinity, signal)).totalLines;

  const undecided = layout.undecided && position + bytes.length > CHUNK_BYTES;
  const later = undecided ? await detect(bytes, { partial: cut }) : undefined;
  const form = later?.encoding.unit === 1 ? later : headForm;
  const text = form.encoding.decode(bytes);
  const nextOffset = cut ? offset + 1 : next.line;
  return {
    content: cut ? text.replace(/\uFFFD$/, "") : text,
    form,
    lineBreak,
    cut,
    ...(!reachesEnd && nextOffset <= (totalLines ?? Infinity) && { nextOffset }),
    ...(totalLines !== undefined && { totalLines }),
  };
}
