import { isUtf8 } from "node:buffer";
import { MAX_FILE_BYTES, MAX_FILE_MIB } from "@tool-host/core";
import { ToolHostError } from "@tool-host/protocol";
import {
  CHUNK_BYTES,
  controlsIn,
  detect,
  encodeExactly,
  encodingNamed,
  hasBinarySignature,
  type LineEnding,
  PLAIN,
  requireSureFor,
  SNIFFED_BYTES,
  type TextForm,
  toLastWhole,
  usualEnding,
  withEnding,
} from "@tool-host/system";

export const LINE_ENDINGS = ["lf", "crlf", "as-given"] as const;

export interface Write {
  content: string;
  encoding?: string;
  lineEndings?: (typeof LINE_ENDINGS)[number];
  replaceBinary?: boolean;
}

export interface Written {
  bytes: Buffer;
  form: TextForm;
  /** The old file's ending, if the content's lines were changed to it. */
  keptEnding?: LineEnding;
}

export function requireWithinLimit(size: number): void {
  if (size <= MAX_FILE_BYTES) return;
  throw new ToolHostError(
    "LimitExceeded",
    `The content is ${size} bytes, and WriteFile takes ${MAX_FILE_MIB} MiB at most. Split it, or make it with a command.`,
  );
}

/** The form that the caller named, else `own`. UTF-16 and UTF-32 get a mark, without which few programs read them. */
async function chosenForm(own: TextForm, named: string | undefined): Promise<TextForm> {
  if (!named) return own;
  const encoding = await encodingNamed(named);
  if (encoding.name === own.encoding.name) return { ...own, guessed: false, unsure: false };
  return { encoding, bom: encoding.encode(encoding.unit > 1 ? "\uFEFF" : ""), guessed: false };
}

function encoded(content: string, form: TextForm) {
  // No character takes less than a byte, and encoding makes copies.
  if (content.length > MAX_FILE_BYTES) requireWithinLimit(Buffer.byteLength(content));
  const marked = form.bom.length > 0;
  const body = encodeExactly(marked ? content.replace(/^\uFEFF+/, "") : content, form.encoding);
  requireWithinLimit(body.length);
  return { form, bytes: marked ? Buffer.concat([form.bom, body]) : body };
}

function asAsked({ content, lineEndings }: Write): string {
  if (lineEndings === "lf") return withEnding(content, "\n");
  return lineEndings === "crlf" ? withEnding(content, "\r\n") : content;
}

/** The bytes of a new file. */
export async function writtenAnew(write: Write): Promise<Written> {
  return encoded(asAsked(write), await chosenForm(PLAIN, write.encoding));
}

/** Stricter than reading is: a PDF may be all ASCII, and an installer is a script with an archive after it. */
function holdsMoreThanText(old: Buffer, { encoding }: TextForm, partial: boolean): boolean {
  const start = encoding.decode(old.subarray(0, SNIFFED_BYTES));
  if (hasBinarySignature(old) || controlsIn(start) > Math.max(1, start.length / 20)) return true;
  return encoding.unit === 1 && old.includes(0) && !isUtf8(partial ? toLastWhole(old) : old);
}

/** The bytes that replace a file of `size` bytes, in the style of its start `old`. */
export async function writtenOver(old: Buffer, size: number, write: Write): Promise<Written> {
  const { content, encoding, lineEndings, replaceBinary } = write;
  const partial = size > old.length;
  const own = await detect(old, { partial });
  if (!own || holdsMoreThanText(old, own, partial)) {
    if (replaceBinary) return writtenAnew(write);
    throw new ToolHostError(
      "EncodingError",
      "That is a binary file, which text would destroy, so nothing was written. Write to another name, or " +
        "change it with a program for its format. If you do mean to replace it with text, pass `replaceBinary`.",
    );
  }
  const form = await chosenForm(own, encoding);
  requireSureFor(content, form);
  // The caller read those bytes as this sign, and would write the sign back in their place.
  if (!encoding && content.includes("\uFFFD") && !partial && !readsWhole(old, own)) {
    throw new ToolHostError(
      "EncodingError",
      `The file has bytes that are not valid ${own.encoding.name}, and the content has \uFFFD in their place, so ` +
        "nothing was written. EditFile keeps those bytes. To lose them, name the encoding to write in `encoding`.",
    );
  }
  if (lineEndings) return encoded(asAsked(write), form);
  const text = own.encoding.decode(old.subarray(0, CHUNK_BYTES));
  const ending = usualEnding(text) ?? "\n";
  // Text that was read from a file with mixed endings comes back with them, and is not made uniform.
  const asGiven = ending === "\n" || (content.includes("\r\n") && /(?<!\r)\n/.test(text));
  const styled = asGiven ? content : withEnding(content, ending);
  return { ...encoded(styled, form), ...(styled !== content && { keptEnding: ending }) };
}

const readsWhole = (bytes: Buffer, { encoding }: TextForm) =>
  encoding.encode(encoding.decode(bytes)).equals(bytes);
