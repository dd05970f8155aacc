import { isAscii, isUtf8 } from "node:buffer";
import { type Encoding, encodingNamed, UTF8 } from "../text/encodings.ts";
import { guessEncoding } from "../text/guess.ts";

const NOTHING = Buffer.alloc(0);
/** A guess from this much text is kept for the rest of the output. */
const ENOUGH_EVIDENCE = 4_096;
/** The longest unfinished line that waits for its end. */
const MAX_HELD = 16_384;

/** Where a UTF-8 character that the end of `bytes` cuts short begins, or else that end. */
export function wholeUtf8Length(bytes: Buffer): number {
  for (let back = 1; back <= Math.min(3, bytes.length); back++) {
    const byte = bytes[bytes.length - back] ?? 0;
    if (byte < 0x80) break;
    const needs = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 0;
    if (needs > 0) return needs > back ? bytes.length - back : bytes.length;
  }
  return bytes.length;
}

/** As `wholeUtf8Length`, for any encoding. GB18030's longest characters have four bytes. */
function wholeLength(bytes: Buffer, encoding: Encoding): number {
  const lengths = [0, 1, 2, 3].map((back) => Math.max(0, bytes.length - back));
  const isWhole = (length: number) =>
    !/\uFFFD\d?$/.test(encoding.decode(bytes.subarray(0, length)).slice(-2));
  return lengths.find(isWhole) ?? bytes.length;
}

function linesOf(bytes: Buffer): Buffer[] {
  const lines = [];
  for (let start = 0, end; start < bytes.length; start = end) {
    end = bytes.indexOf(10, start) + 1 || bytes.length;
    lines.push(bytes.subarray(start, end));
  }
  return lines;
}

/**
 * Turns output into well-formed text, wherever its chunks fall. One command may mix programs that write UTF-8 with
 * ones that do not, so each line is read as UTF-8 if it can be, and else in the machine's code page or a guessed one.
 */
export class OutputDecoder {
  private held: Buffer = NOTHING;
  private sawUtf8 = false;
  private evidence: Buffer = NOTHING;
  private legacy: Encoding | undefined;

  constructor(private readonly codePage: () => Promise<string | undefined>) {}

  async write(chunk: Buffer): Promise<string> {
    const bytes = this.held.length > 0 ? Buffer.concat([this.held, chunk]) : chunk;
    const whole = bytes.subarray(0, wholeUtf8Length(bytes));
    if (isUtf8(whole)) {
      this.sawUtf8 ||= !isAscii(whole);
      this.held = bytes.subarray(whole.length);
      return whole.toString();
    }
    const end = bytes.lastIndexOf(10) + 1;
    this.held = bytes.subarray(end);
    const text = await this.decodeLines(bytes.subarray(0, end));
    return this.held.length > MAX_HELD ? text + (await this.flush(false)) : text;
  }

  /** The unfinished line, such as a prompt. Unless the output has `ended`, half a character stays behind. */
  async flush(ended: boolean): Promise<string> {
    const bytes = this.held;
    if (bytes.length === 0) return "";
    const whole = wholeUtf8Length(bytes);
    const looksUtf8 = isUtf8(bytes.subarray(0, whole)) && (!ended || this.sawUtf8 || whole === bytes.length);
    const encoding = looksUtf8 ? UTF8 : await this.encodingOf(bytes);
    const end = ended ? bytes.length : encoding === UTF8 ? whole : wholeLength(bytes, encoding);
    this.held = bytes.subarray(end);
    return encoding.decode(bytes.subarray(0, end));
  }

  private async decodeLines(bytes: Buffer): Promise<string> {
    if (isUtf8(bytes) || bytes.includes(0)) return bytes.toString();
    const lines = linesOf(bytes).map((line) => ({ line, valid: isUtf8(line) }));
    const legacy = await this.encodingOf(
      Buffer.concat(lines.flatMap(({ line, valid }) => (valid ? [] : [line]))),
    );
    return lines.map(({ line, valid }) => (valid ? UTF8 : legacy).decode(line)).join("");
  }

  /** For bytes that are not UTF-8. */
  private async encodingOf(bytes: Buffer): Promise<Encoding> {
    if (bytes.includes(0)) return UTF8; // Binary, which no guess makes readable.
    if (this.legacy) return this.legacy;
    const name = await this.codePage();
    const stated = name === undefined ? undefined : await encodingNamed(name).catch(() => undefined);
    if (stated) return (this.legacy = stated);
    this.evidence = Buffer.concat([this.evidence, bytes.subarray(0, ENOUGH_EVIDENCE)]);
    // Text with a few damaged characters is better than none.
    const { encoding: guess } = await guessEncoding(this.evidence).catch(() => ({ encoding: UTF8 }));
    if (this.evidence.length >= ENOUGH_EVIDENCE) this.legacy = guess;
    return guess;
  }
}
