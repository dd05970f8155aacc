import { closeSync, fstatSync, openSync, read } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { withQuickLock } from "@tool-host/platform";
import { messageOf } from "@tool-host/protocol";
import type { AuditLog } from "./audit-log.ts";
import { AuditEntry, CHAIN_START, followLine } from "./entry.ts";
import { readPart, segmentsIn, unlessMissing } from "./segments.ts";

const FOLLOW_INTERVAL_MS = 250;

const CHUNK_BYTES = 64 * 1024;
/** Enough of a file's first line to hold its number and time. */
const OPENING_BYTES = 64;

/** A file of the log as it was when it was opened. It can be read on after it has been renamed or dropped. */
interface Opened {
  file: number;
  size: number;
}

function open(path: string): Opened | undefined {
  const file = unlessMissing(() => openSync(path, "r"));
  return file === undefined ? undefined : { file, size: fstatSync(file).size };
}

/** Each whole line from an offset on, with the offset after it. */
async function* linesOf({ file, size }: Opened, start: number): AsyncGenerator<[string, number]> {
  let [rest, offset] = [Buffer.alloc(0), start];
  for (let from = start; from < size;) {
    const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size - from));
    const { bytesRead } = await promisify(read)(file, chunk, 0, chunk.length, from);
    if (bytesRead === 0) return;
    from += bytesRead;
    rest = Buffer.concat([rest, chunk.subarray(0, bytesRead)]);
    for (let at = rest.indexOf("\n"); at >= 0; at = rest.indexOf("\n")) {
      yield [rest.toString("utf8", 0, at), (offset += at + 1)];
      rest = rest.subarray(at + 1);
    }
  }
}

/** A reader's place in the log. It takes no lock, and keeps its place while the file becomes a segment. */
class Cursor {
  private lastSegment = 0;
  /** How the file begins that `offset` is in. */
  private opening = "";
  private offset = 0;

  constructor(private readonly log: AuditLog) {}

  /** The entries that have come since the last time. */
  async *advance(): AsyncGenerator<AuditEntry> {
    for (;;) {
      // Opened first: if no new segment is found after that, no entry lies between the last one and this file.
      const current = open(this.log.path);
      const segments = segmentsIn(this.log.folder);
      if (this.lastSegment > (segments.at(-1)?.lastSeq ?? 0)) this.lastSegment = 0; // A new log was begun.
      const next = segments.find(({ lastSeq }) => lastSeq > this.lastSegment);
      if (!next) {
        yield* this.readOn(current);
        return;
      }
      if (current) closeSync(current.file);
      yield* this.readOn(open(next.path));
      this.lastSegment = next.lastSeq;
    }
  }

  private async *readOn(opened: Opened | undefined): AsyncGenerator<AuditEntry> {
    if (!opened) return;
    try {
      const opening = readPart(opened.file, 0, OPENING_BYTES);
      if (opening !== this.opening || opened.size < this.offset) [this.opening, this.offset] = [opening, 0];
      for await (const [line, after] of linesOf(opened, this.offset))
        yield parseLine(line, String((this.offset = after)));
    } finally {
      closeSync(opened.file);
    }
  }
}

function parseLine(line: string, number: string): AuditEntry {
  try {
    return AuditEntry.parse(JSON.parse(line));
  } catch {
    return {
      seq: 0,
      time: new Date().toISOString(),
      event: "damage",
      change: `The line that ends at byte ${number} cannot be read.`,
    };
  }
}

/** The entries from `since` on, and with `follow`, those that come until it aborts. */
export async function* auditEntries(
  log: AuditLog,
  since = 0,
  follow?: AbortSignal,
): AsyncGenerator<AuditEntry> {
  const cursor = new Cursor(log);
  do {
    for await (const entry of cursor.advance()) if (Date.parse(entry.time) >= since) yield entry;
    if (follow) await sleep(FOLLOW_INTERVAL_MS, undefined, { signal: follow }).catch(() => undefined);
  } while (follow && !follow.aborted);
}

/** One entry for each call: a `started` one stands only while its call has no end on record. */
export async function readAudit(log: AuditLog, since = 0): Promise<AuditEntry[]> {
  const entries = new Map<string | number, AuditEntry>();
  let count = 0;
  for await (const entry of auditEntries(log, since)) {
    const key = entry.callId ?? count++;
    entries.delete(key);
    entries.set(key, entry);
  }
  return [...entries.values()];
}

export interface AuditCheck {
  ok: boolean;
  /** How many entries are intact, counted from the first that is kept. */
  entries: number;
  /** How many older ones were dropped for room, if any were. */
  dropped?: number;
  problem?: string;
}

export async function verifyAudit(log: AuditLog): Promise<AuditCheck> {
  let [start, link] = [CHAIN_START, CHAIN_START];
  const counts = () => ({ entries: link.seq - start.seq, ...(start.seq > 0 && { dropped: start.seq }) });
  const failed = (problem: string) => ({ ok: false, ...counts(), problem });
  const files: Opened[] = [];
  try {
    const head = await withQuickLock(log.path, () => {
      const current = open(log.path);
      if (current) files.push(current);
      const found = log.readHead(current?.size ?? 0);
      const kept = segmentsIn(log.folder).filter(({ lastSeq }) => lastSeq > (found.dropped?.seq ?? 0));
      files.unshift(...kept.flatMap(({ path }) => open(path) ?? []));
      return found;
    });
    link = start = head.dropped ?? CHAIN_START;
    for (const file of files)
      for await (const [line] of linesOf(file, 0)) {
        const next = followLine(link, line);
        if (!next) return failed(`Entry ${link.seq + 1} was changed or removed.`);
        if (next.seq === head.seq && next.hash !== head.hash)
          return failed("The log was rewritten: it does not end in its recorded head.");
        // A writer that was killed may have left one entry past the head, but no more.
        if (next.seq > head.seq + 1) return failed(`Entries after ${head.seq} were added without the head.`);
        link = next;
      }
    return link.seq < head.seq
      ? failed(`The log was cut short: it has ${link.seq} of ${head.seq} entries.`)
      : { ok: true, ...counts() };
  } catch (error) {
    return failed(messageOf(error));
  } finally {
    for (const { file } of files) closeSync(file);
  }
}
