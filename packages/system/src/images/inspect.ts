import { crc32 } from "node:zlib";
import { orUndefined } from "@tool-host/protocol";
import { imageSize } from "image-size";

const PNG_SIGNATURE_BYTES = 8;

/** Every chunk is there and has its checksum, and none could turn the image. */
function isPlainPng(bytes: Buffer): boolean {
  for (let at = PNG_SIGNATURE_BYTES; ;) {
    const end = at + 8 + bytes.readUInt32BE(at);
    const type = bytes.toString("latin1", at + 4, at + 8);
    if (type === "eXIf" || crc32(bytes.subarray(at + 4, end)) !== bytes.readUInt32BE(end)) return false;
    if (type === "IEND") return true;
    at = end + 4;
  }
}

/** For each format that model APIs take, a test that it is not cut short. What fails goes to the decoder. */
const IS_PLAIN: Record<string, (bytes: Buffer) => boolean> = {
  "image/png": isPlainPng,
  "image/jpeg": (bytes) => bytes.readUInt16BE(bytes.length - 2) === 0xffd9,
  "image/gif": (bytes) => bytes.at(-1) === 0x3b,
  "image/webp": (bytes) => bytes.readUInt32LE(4) + 8 === bytes.length && !bytes.includes("EXIF"),
};

/** The size of an image that is plainly whole and upright, found without decoding it. */
export function plainSize(bytes: Buffer, mimeType: string) {
  return orUndefined(() => {
    if (!IS_PLAIN[mimeType]?.(bytes)) return undefined;
    const { width, height, orientation = 1 } = imageSize(bytes);
    return width > 0 && height > 0 && orientation <= 1 ? { width, height } : undefined;
  });
}
