import { isUtf8 } from "node:buffer";
import { ToolHostError } from "@tool-host/protocol";
import { type Encoding, encodingNamed, UTF8 } from "./encodings.ts";
import { guessEncoding, guessWideEncoding } from "./guess.ts";

/** The formats that a model can be shown, by their first bytes. */
const IMAGES: Record<string, RegExp> = {
  "image/png": /^89504e470d0a1a0a/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^474946383[79]61/,
  "image/webp": /^52494646.{8}57454250/,
  "image/heic": /^.{8}66747970(68656963|68656978|6d696631)/,
  "image/avif": /^.{8}6674797061766966/,
};

export const SIGNATURE_BYTES = 12;

export function imageTypeOf(head: Buffer): string | undefined {
  const start = head.toString("hex", 0, SIGNATURE_BYTES);
  return Object.keys(IMAGES).find((type) => IMAGES[type]?.test(start));
}

/** PDF, zip (so Office files too), older Office files, gzip and ELF. Any of them may go on for long without a NUL. */
const OTHER_BINARIES = /^(255044462d|504b0304|d0cf11e0|1f8b|7f454c46)/;

export function hasBinarySignature(head: Buffer): boolean {
  return OTHER_BINARIES.test(head.toString("hex", 0, SIGNATURE_BYTES)) || imageTypeOf(head) !== undefined;
}

/** How a file stores its text. */
export interface TextForm {
  encoding: Encoding;
  /** The byte-order mark that it starts with. Empty if it has none. */
  bom: Buffer;
  /** Nothing in the file says so: it is only the likeliest. */
  guessed: boolean;
  /** The guess may well be wrong. */
  unsure?: boolean;
}

const NO_BOM = Buffer.alloc(0);
export const PLAIN: TextForm = { encoding: UTF8, bom: NO_BOM, guessed: false };

/** UTF-32's comes first, because UTF-16's is its start. */
const BOMS = Object.entries({
  "utf-8": "efbbbf",
  "utf-32le": "fffe0000",
  "utf-32be": "0000feff",
  "utf-16le": "fffe",
  "utf-16be": "feff",
}).map(([name, hex]) => ({ name, bom: Buffer.from(hex, "hex") }));

/** Where git, too, looks for a NUL. */
export const SNIFFED_BYTES = 8000;
const ODD_CONTROL = /[^\P{Cc}\t-\r\x1a\x1b\x80-\x9f]/gu; // eslint-disable-line no-control-regex

const markAt = (bytes: Buffer) =>
  BOMS.find(({ bom }) => bom[0] === bytes[0] && bom.equals(bytes.subarray(0, bom.length)));

/** Whether `start` has too many control characters to be text. A NUL weighs more, yet one in a source file is an accident. */
function looksBinary(start: Buffer): boolean {
  const controls = controlsIn(start.toString("latin1"));
  if (!start.includes(0)) return controls > start.length / 20;
  return controls > Math.max(start.length / 100, start.includes(10) ? 1 : 0);
}

export const controlsIn = (text: string) => text.match(ODD_CONTROL)?.length ?? 0;

/** A table of small numbers has the NULs of UTF-16, but reads as control characters or has no ASCII at all. */
const readsAsText = (text: string) => /[\n -~]/.test(text) && controlsIn(text) <= text.length / 100;

/** `bytes` up to where a character surely ends. */
export function toLastWhole(bytes: Buffer): Buffer {
  // No encoding of one-byte units uses a byte below "0" inside a character.
  const last = bytes.findLastIndex((byte) => byte < 0x30);
  if (last >= 0) return bytes.subarray(0, last + 1);
  const lead = bytes.subarray(-4).findLastIndex((byte) => byte >= 0xc0);
  return lead < 0 ? bytes : bytes.subarray(0, lead - 4);
}

export interface DetectOptions {
  /** The caller's choice, which holds even for bytes that look binary. */
  named?: string | undefined;
  /** The bytes stop short of the file's end, perhaps inside a character. */
  partial?: boolean;
}

/** The form of a file that starts with `bytes`, or undefined if it is not text. */
export async function detect(bytes: Buffer, options: DetectOptions = {}): Promise<TextForm | undefined> {
  const mark = markAt(bytes);
  const named = options.named?.trim();
  if (named) {
    const eitherOrder = /^utf.?(16|32)$/i.test(named) && mark?.name.includes(named.slice(-2));
    const encoding = await encodingNamed(eitherOrder && mark ? mark.name : named);
    return { encoding, bom: mark?.name === encoding.name ? mark.bom : NO_BOM, guessed: false };
  }
  if (mark) return { encoding: await encodingNamed(mark.name), bom: mark.bom, guessed: false };

  const start = bytes.subarray(0, SNIFFED_BYTES);
  const hasNul = start.includes(0);
  if (hasNul && hasBinarySignature(start)) return undefined;
  const wide = hasNul ? await guessWideEncoding(start) : undefined;
  if (wide && readsAsText(wide.decode(start))) return { encoding: wide, bom: NO_BOM, guessed: true };
  if (hasNul && looksBinary(start)) return undefined;
  const whole = options.partial ? toLastWhole(bytes) : bytes;
  if (isUtf8(whole)) return PLAIN;
  if (looksBinary(start) || hasBinarySignature(start)) return undefined;
  return { ...(await guessEncoding(whole)), bom: NO_BOM, guessed: true };
}

/** What a result says about a guess. */
export function guessNotes({ encoding, guessed, unsure }: TextForm): string[] {
  if (!guessed) return [];
  const next = unsure
    ? "that is unsure, so pass `encoding` to correct it, or to write text that is not ASCII"
    : "pass `encoding` if that is wrong";
  return [`The encoding was guessed to be ${encoding.name}; ${next}.`];
}

/** Refuses to write `text` in a form that may be the wrong one for it. ASCII is the same in all that are guessed. */
export function requireSureFor(text: string, { encoding, unsure }: TextForm): void {
  if (!unsure || !/[^\0-\x7f]/.test(text)) return;
  throw new ToolHostError(
    "EncodingError",
    `The file may be in ${encoding.name}, but that is unsure and the new text is not ASCII, so nothing was written. ` +
      "Name the file's encoding in `encoding`; ReadFile with it shows whether it is right.",
  );
}
