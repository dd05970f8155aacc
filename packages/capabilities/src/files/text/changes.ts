import { isUtf8 } from "node:buffer";
import { ToolHostError } from "@tool-host/protocol";
import { encodeExactly, type Encoding, type LineEnding, UTF8 } from "@tool-host/system";
import type { Span } from "./match.ts";

/** Text to put in the place of a span. */
export interface TextChange extends Span {
  text: string;
}

/** Beyond this many differing lines, aligning them takes too long, and they are taken as one block. */
const MAX_ALIGNED = 1000;

const isLowSurrogate = (text: string, at: number) => (text.charCodeAt(at) & 0xfc00) === 0xdc00;

/** The least change that turns `from`, which stands at `start`, into `to`. */
export function narrowed(start: number, from: string, to: string): TextChange[] {
  if (from === to) return [];
  const shorter = Math.min(from.length, to.length);
  let [head, tail] = [0, 0];
  while (head < shorter && from[head] === to[head]) head++;
  if (head > 0 && isLowSurrogate(from, head)) head--;
  while (tail < shorter - head && from[from.length - 1 - tail] === to[to.length - 1 - tail]) tail++;
  if (tail > 0 && isLowSurrogate(from, from.length - tail)) tail--;
  return [{ start: start + head, end: start + from.length - tail, text: to.slice(head, to.length - tail) }];
}

/** `text` with `changes` made. They are in order, and their offsets count from `base`. */
export function applied(text: string, changes: readonly TextChange[], base = 0): string {
  let [result, at] = ["", 0];
  for (const change of changes) {
    result += text.slice(at, change.start - base) + change.text;
    at = change.end - base;
  }
  return result + text.slice(at);
}

/** So many old lines give way to these new ones. */
interface Block {
  oldAt: number;
  oldCount: number;
  lines: string[];
}

/**
 * What must change for each of `spans`, which all hold the same lines, to read `newText`. What the old and the new
 * text share is in no change, so it keeps its bytes: its line endings, and whatever could not be decoded.
 * With `loose`, lines that differ only in trailing spaces are the same line.
 */
export async function changesFor(
  text: string,
  spans: readonly Span[],
  newText: string,
  ending: LineEnding,
  loose: boolean,
): Promise<TextChange[]> {
  const lineBreak = ending.slice(-1);
  const split = (part: string) => part.split(lineBreak === "\r" ? /(?<=\r)/ : /(?<=\n)/);
  const body = (line: string) => (line.endsWith(lineBreak) ? line.replace(/\r?\n$|\r$/, "") : line);
  const key = (line: string) =>
    (loose ? body(line).trimEnd() : body(line)) + (line.endsWith(lineBreak) ? "\n" : "");
  const linesAt = ({ start, end }: Span) => split(text.slice(start, end));

  const newLines = split(newText.replace(/\r?\n/g, ending));
  const blocks = await align(spans[0] ? linesAt(spans[0]).map(key) : [], newLines, key);
  return spans.flatMap((span) => {
    const oldLines = linesAt(span);
    let next = span.start;
    const starts = [span.start, ...oldLines.map((line) => (next += line.length))];
    return blocks.flatMap(({ oldAt, oldCount, lines }) => {
      const olds = oldLines.slice(oldAt, oldAt + oldCount);
      if (oldCount !== lines.length) return narrowed(starts[oldAt] ?? next, olds.join(""), lines.join(""));
      return olds.flatMap((old, index) => {
        const [start = next, line = ""] = [starts[oldAt + index], lines[index]];
        const bothEnd = old.endsWith(lineBreak) && line.endsWith(lineBreak);
        return bothEnd ? narrowed(start, body(old), body(line)) : narrowed(start, old, line);
      });
    });
  });
}

async function align(oldKeys: string[], newLines: string[], key: (line: string) => string): Promise<Block[]> {
  const { diffArrays } = await import("diff");
  const parts = diffArrays(oldKeys, newLines.map(key), { maxEditLength: MAX_ALIGNED });
  if (!parts) return [{ oldAt: 0, oldCount: oldKeys.length, lines: newLines }];
  const blocks: Block[] = [];
  let [oldAt, newAt] = [0, 0];
  let open: Block | undefined;
  for (const { added, removed, count } of parts) {
    if (added || removed) {
      if (!open) blocks.push((open = { oldAt, oldCount: 0, lines: [] }));
      if (added) open.lines = open.lines.concat(newLines.slice(newAt, newAt + count));
      else open.oldCount += count;
    } else open = undefined;
    if (!added) oldAt += count;
    if (!removed) newAt += count;
  }
  return blocks;
}

/** No encoding takes more bytes for a character. */
const WIDEST = 4;

/** How many of the first `bytes` were decoded to `text`, or undefined if it ends inside a character. */
function byteLength(bytes: Buffer, text: string, encoding: Encoding): number | undefined {
  const decoded = (length: number) => encoding.decode(bytes.subarray(0, length));
  const usual = encoding.encode(text).length;
  if (usual <= bytes.length && decoded(usual) === text) return usual;
  // Some bytes here are damaged, or a second spelling of their character: search for where the text ends.
  let [low, high] = [0, Math.min(bytes.length, text.length * WIDEST)];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (decoded(middle).length <= text.length) low = middle;
    else high = middle - 1;
  }
  // A character cut short may decode to several, so the search can stop just before the place.
  for (let length = Math.min(low + WIDEST, bytes.length); length >= Math.max(0, low - WIDEST); length--)
    if (decoded(length) === text) return length;
  return undefined;
}

/**
 * Makes `changes` to `text` in `bytes`, which it was decoded from. Everything between the changes is copied and never
 * encoded again, so neither damaged bytes nor a wrong guess at the encoding can alter it.
 */
export function splice(bytes: Buffer, text: string, changes: readonly TextChange[], encoding: Encoding) {
  const refusal = () =>
    new ToolHostError(
      "EncodingError",
      `The change touches bytes that are not valid ${encoding.name}, so nothing was written. ` +
        "Name the file's encoding in `encoding`, or leave those characters out of the change.",
    );
  // Undamaged UTF-8 has one spelling for each text, so nothing needs to be decoded to know where a part of it ends.
  const isPlain = encoding === UTF8 && isUtf8(bytes);
  let [position, offset] = [0, 0];
  const takeUpTo = (end: number) => {
    const part = text.slice(offset, end);
    const length = isPlain ? Buffer.byteLength(part) : byteLength(bytes.subarray(position), part, encoding);
    if (length === undefined) throw refusal();
    offset = end;
    return bytes.subarray(position, (position += length));
  };
  const pieces = changes.flatMap((change) => {
    const kept = takeUpTo(change.start);
    const removed = takeUpTo(change.end);
    // The caller means to carry those bytes along, but has only the sign that stands for them.
    if (change.text.includes("\uFFFD") && !encoding.encode(encoding.decode(removed)).equals(removed))
      throw refusal();
    return [kept, encodeExactly(change.text, encoding)];
  });
  const result = Buffer.concat([...pieces, bytes.subarray(position)]);
  // A stray lead byte would swallow the start of the new text.
  if (isPlain ? !isUtf8(result) : encoding.decode(result) !== applied(text, changes)) throw refusal();
  return result;
}
