import { ToolHostError } from "@tool-host/protocol";

export interface Encoding {
  name: string;
  /** Bytes in one code unit. Where it is 1, ASCII stands for itself and no line break is part of a character. */
  unit: 1 | 2 | 4;
  /** Bytes that mean nothing become U+FFFD. A byte-order mark is a character like any other. */
  decode(bytes: Buffer): string;
  /** What the encoding cannot hold is silently replaced: `encodeExactly` checks. */
  encode(text: string): Buffer;
}

export const UTF8: Encoding = {
  name: "utf-8",
  unit: 1,
  decode: (bytes) => bytes.toString("utf8"),
  encode: (text) => Buffer.from(text, "utf8"),
};

/** `text` with U+FFFD for each half of a surrogate pair that stands alone. */
export const wellFormed = (text: string) => text.replace(/\p{Cs}/gu, "\uFFFD");

/** Names are compared without case or punctuation. */
const NAMES: Record<string, string> = {
  utf8: "utf-8",
  utf8bom: "utf-8",
  utf8sig: "utf-8",
  utf16: "utf-16le",
  utf16le: "utf-16le",
  ucs2: "utf-16le",
  utf16be: "utf-16be",
  utf32: "utf-32le",
  ucs4: "utf-32le",
  utf32le: "utf-32le",
  utf32be: "utf-32be",
  shiftjis: "shift_jis",
  sjis: "shift_jis",
  cp932: "shift_jis",
  cp936: "gbk",
  gb2312: "gbk",
  cp1252: "windows-1252",
};

export async function encodingNamed(typed: string): Promise<Encoding> {
  const key = typed.toLowerCase().replace(/[^a-z0-9]/g, "");
  const name = Object.hasOwn(NAMES, key) ? (NAMES[key] ?? key) : typed.trim().toLowerCase();
  if (name === UTF8.name) return UTF8;
  const { default: iconv } = await import("iconv-lite");
  const unit = name.startsWith("utf-16") ? 2 : name.startsWith("utf-32") ? 4 : 1;
  const known = key !== "constructor" && iconv.encodingExists(name);
  // This rules out what iconv also offers but is no text encoding, or has a state: base64, hex, UTF-7.
  if (!known || (unit === 1 && iconv.encode("+a&\n", name).toString("latin1") !== "+a&\n")) {
    throw new ToolHostError(
      "InvalidInput",
      `${typed} is not a known encoding. Use one such as utf-8, utf-16le, gbk, big5, shift_jis or windows-1252.`,
    );
  }
  const decode = (bytes: Buffer) => iconv.decode(bytes, name, { stripBOM: false });
  return {
    name,
    unit,
    decode: unit === 1 ? decode : (bytes) => wellFormed(decode(bytes)),
    encode: (text) => iconv.encode(text, name, { addBOM: false }),
  };
}

/** The bytes that read back as `text`, or `EncodingError`. */
export function encodeExactly(text: string, encoding: Encoding): Buffer {
  const holds = (part: string, bytes = encoding.encode(part)) =>
    // A legacy table may map U+FFFD to one of the bytes that it leaves undefined.
    encoding.decode(bytes) === part && (encoding.name.startsWith("utf-") || !part.includes("\uFFFD"));
  const bytes = encoding.encode(text);
  if (encoding === UTF8 ? wellFormed(text) === text : holds(text, bytes)) return bytes;
  const culprit = [...new Set(text)].find((character) => !holds(character)) ?? text;
  const code = (culprit.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0");
  throw new ToolHostError(
    "EncodingError",
    `${encoding.name} cannot hold ${wellFormed(culprit.slice(0, 2))} (U+${code}), so nothing was written. ` +
      "Leave that character out. If the encoding is wrong, name the right one in `encoding`.",
  );
}
