import { ToolHostError } from "@tool-host/protocol";
import { MAX_FILE_BYTES, MAX_FILE_MIB } from "../arguments.ts";
import { CHUNK_BYTES } from "../disk/open-file.ts";
import { detect, PLAIN, type TextForm } from "./detect.ts";
import { encodeExactly, encodingNamed } from "./encodings.ts";
import { usualEnding, withEnding } from "./line-endings.ts";

interface Write {
  content: string;
  encoding?: string | undefined;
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
  if (encoding.name === own.encoding.name) return { ...own, guessed: false };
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

/** The bytes of a new file. */
export async function writtenAnew({ content, encoding }: Write) {
  return encoded(content, await chosenForm(PLAIN, encoding));
}

/** The bytes that replace a file of `size` bytes, in the style of its start `old`. */
export async function writtenOver(old: Buffer, size: number, { content, encoding }: Write) {
  const own = await detect(old, { partial: size > old.length });
  const text = own?.encoding.decode(old.subarray(0, CHUNK_BYTES)) ?? "";
  const ending = usualEnding(text) ?? "\n";
  // Text that was read from a file with mixed endings comes back with them, and is not made uniform.
  const asGiven = ending === "\n" || (content.includes("\r\n") && /(?<!\r)\n/.test(text));
  return encoded(asGiven ? content : withEnding(content, ending), await chosenForm(own ?? PLAIN, encoding));
}
