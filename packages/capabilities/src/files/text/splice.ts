import { ToolHostError } from "@tool-host/protocol";
import { encodeExactly, type Encoding } from "@tool-host/system";
import { applied, type Change } from "./changes.ts";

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
export function splice(bytes: Buffer, text: string, changes: readonly Change[], encoding: Encoding): Buffer {
  const refusal = () =>
    new ToolHostError(
      "EncodingError",
      `The change touches bytes that are not valid ${encoding.name}, so nothing was written. ` +
        "Name the file's encoding in `encoding`, or leave those characters out of the change.",
    );
  let [position, offset] = [0, 0];
  const takeUpTo = (end: number) => {
    const length = byteLength(bytes.subarray(position), text.slice(offset, end), encoding);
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
  if (encoding.decode(result) !== applied(text, changes)) throw refusal();
  return result;
}
