import { closeSync, fstatSync, openSync, readdirSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "@tool-host/protocol";
import { CHAIN_START, hashAtEnd, type ChainEnd } from "./entry.ts";

/** The file that is written, and the full ones before it, each take this part of `auditMaxBytes`. */
export const SEGMENTS = 8;

/** A full file of the log. It is named for the number of its last entry, and never changes. */
export interface Segment {
  path: string;
  lastSeq: number;
}

export const segmentPath = (folder: string, lastSeq: number) =>
  join(folder, `audit-${String(lastSeq).padStart(12, "0")}.jsonl`);

/** Oldest first. */
export function segmentsIn(folder: string): Segment[] {
  const found = (unlessMissing(() => readdirSync(folder)) ?? []).flatMap((name) => {
    const digits = /^audit-(\d{12,15})\.jsonl$/.exec(name)?.[1];
    return digits === undefined ? [] : { path: join(folder, name), lastSeq: Number(digits) };
  });
  return found.sort((a, b) => a.lastSeq - b.lastSeq);
}

/**
 * The newest segment that has to go, with all before it. One goes only when those after it fill the log by themselves,
 * so a file that is larger than the setting is not dropped while it is most of the history.
 */
export function lastSurplus(segments: Segment[], maxBytes: number): Segment | undefined {
  let newer = 0;
  return segments.findLast(({ path }) => {
    const isSurplus = newer > (maxBytes * (SEGMENTS - 2)) / SEGMENTS;
    newer += statSync(path).size;
    return isSurplus;
  });
}

export function readPart(file: number, from: number, to: number): string {
  const bytes = Buffer.alloc(to - from);
  return bytes.toString("utf8", 0, readSync(file, bytes, 0, bytes.length, from));
}

/** A file of the log as it was when it was opened. It can be read on after it has been renamed or dropped. */
export interface LogFile {
  file: number;
  size: number;
  mtimeMs: number;
}

export function openLogFile(path: string): LogFile | undefined {
  const file = unlessMissing(() => openSync(path, "r"));
  if (file === undefined) return undefined;
  const { size, mtimeMs } = fstatSync(file);
  return { file, size, mtimeMs };
}

/** Enough of a file's first line to hold its number and time, which tell it from any other. */
export const openingOf = ({ file }: LogFile) => readPart(file, 0, 64);

/** Where the chain goes on after `segment`. If its end is damaged, the next entry does not verify. */
export function linkAfter({ path, lastSeq }: Segment): ChainEnd {
  const file = openSync(path, "r");
  try {
    const { size } = fstatSync(file);
    const end = readPart(file, Math.max(0, size - 128), size);
    return { seq: lastSeq, hash: hashAtEnd(end.trimEnd()) ?? CHAIN_START.hash };
  } finally {
    closeSync(file);
  }
}
