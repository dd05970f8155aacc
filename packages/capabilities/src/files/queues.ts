// A file tool's memory depends on the file and not on the call, so few run at once.
export const READS = { atOnce: 16 };
export const WRITES = { atOnce: 8 };
/** An edit holds its whole file. */
export const EDITS = { atOnce: 1 };
