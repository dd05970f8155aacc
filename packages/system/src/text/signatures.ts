/** The formats that model APIs take, by their first bytes. */
const IMAGES: Record<string, RegExp> = {
  "image/png": /^89504e470d0a1a0a/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^474946383[79]61/,
  "image/webp": /^52494646.{8}57454250/,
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
