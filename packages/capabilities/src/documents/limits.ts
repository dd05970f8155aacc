export const MAX_DOCUMENT_BYTES = 256 * 2 ** 20;
/** Of one part of a zip, unpacked. */
export const MAX_PART_BYTES = 400 * 2 ** 20;
export const MAX_TEXT_BYTES = 128 * 2 ** 20;
export const MAX_SECTIONS = 20_000;
export const READER_BYTES = 1536 * 2 ** 20;
export const READER_MS = 60_000;
export const MAX_READERS = 2;
/** Converted text and pictures, in the state folder. */
export const KEPT_BYTES = 512 * 2 ** 20;
export const KEPT_MS = 86_400_000;
