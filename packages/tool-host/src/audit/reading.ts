import { closeSync, read } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { withLock } from "@tool-host/platform";
import { messageOf } from "@tool-host/protocol";
import type { AuditLog } from "./audit-log.ts";
import { AuditEntry, CHAIN_START, followLine } from "./entry.ts";
import { damage } from "./events.ts";
import { migrate } from "./migration.ts";
import { type LogFile, openingOf, openLogFile, segmentsIn } from "./segments.ts";
import { withChange } from "./wording.ts";

const FOLLOW_INTERVAL_MS = 250;

const CHUNK_BYTES = 256 * 1024;
const NEWLINE = 10;
/** The clock may have been set back by this much while a segment was written, and no entry is missed. */
const CLOCK_SLACK_MS = 24 * 60 * 60 * 1000;
const TIME = /^\{"version":\d,"seq":\d+,"time":"([^"]+)"/;

/** NaN for a line that does not begin as an entry does. */
const timeOf = (line: string) => Date.parse(TIME.exec(line)?.[1] ?? "");

/** Each whole line from an offset on, with the offset after it. They come in batches, since a wait costs more than a line. */
async function* linesOf({ file, size }: LogFile, start: number): AsyncGenerator<[string, number][]> {
  let [rest, offset] = [Buffer.alloc(0), start];
  for (let from = start; from < size;) {
    const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size - from));
    const { bytesRead } = await promisify(read)(file, chunk, 0, chunk.length, from);
    if (bytesRead === 0) return;
    from += bytesRead;
    rest = Buffer.concat([rest, chunk.subarray(0, bytesRead)]);
    const lines: [string, number][] = [];
    let begin = 0;
    for (let end; (end = rest.indexOf(NEWLINE, begin)) >= 0; begin = end + 1)
      lines.push([rest.toString("utf8", begin, end), offset + end + 1]);
    [rest, offset] = [rest.subarray(begin), offset + begin];
    yield lines;
  }
}

/** A reader's place in the log. It takes no lock, and keeps its place while the file becomes a segment. */
class Cursor {
  private lastSegment = 0;
  /** How the file begins that `offset` is in. */
  private opening = "";
  private offset = 0;

  constructor(
    private readonly log: AuditLog,
    private readonly since: number,
  ) {}

  /** The entries that have come since the last time. */
  async *advance(): AsyncGenerator<AuditEntry> {
    for (;;) {
      // Opened first: if no new segment is found after that, no entry lies between the last one and this file.
      const current = openLogFile(this.log.path);
      const segments = segmentsIn(this.log.folder);
      if (this.lastSegment > (segments.at(-1)?.lastSeq ?? 0)) this.lastSegment = 0; // A new log was begun.
      const next = segments.find(({ lastSeq }) => lastSeq > this.lastSegment);
      if (!next) {
        yield* this.readOn(current);
        return;
      }
      if (current) closeSync(current.file);
      yield* this.readOn(openLogFile(next.path), { isSegment: true });
      this.lastSegment = next.lastSeq;
    }
  }

  private async *readOn(opened: LogFile | undefined, { isSegment = false } = {}): AsyncGenerator<AuditEntry> {
    if (!opened) return;
    try {
      const opening = openingOf(opened);
      if (opening !== this.opening || opened.size < this.offset) [this.opening, this.offset] = [opening, 0];
      const isOld = Math.max(opened.mtimeMs, timeOf(opening)) + CLOCK_SLACK_MS < this.since;
      if (isOld && isSegment) return;
      for await (const lines of linesOf(opened, this.offset))
        for (const [line, after] of lines) {
          this.offset = after;
          if (!(timeOf(line) < this.since)) yield parseLine(line, after);
        }
    } finally {
      closeSync(opened.file);
    }
  }
}

/** A line that is no entry gives one of `damage`, whose `seq` is 0. */
export function parseLine(line: string, end: number): AuditEntry {
  try {
    const { version: _, hash: __, ...stored } = JSON.parse(line) as Record<string, unknown>;
    return migrate(AuditEntry.parse(stored));
  } catch {
    return withChange({ seq: 0, time: new Date().toISOString(), ...damage.of({ end }) });
  }
}

/**
 * The entries from `since` on, in constant memory. With `follow`, also those that come until it aborts.
 * Without it, one for each call: a `started` one stands only if its call has no end on record.
 */
export async function* auditEntries(
  log: AuditLog,
  since = 0,
  follow?: AbortSignal,
): AsyncGenerator<AuditEntry, void> {
  if (!follow) return yield* oneForEachCall(log, since);
  const cursor = new Cursor(log, since);
  do {
    yield* cursor.advance();
    await sleep(FOLLOW_INTERVAL_MS, undefined, { signal: follow }).catch(() => undefined);
  } while (!follow.aborted);
}

/** It reads twice, since a call's end may be any distance from its beginning. */
async function* oneForEachCall(log: AuditLog, since: number): AsyncGenerator<AuditEntry, void> {
  const unended = new Map<string | undefined, number>();
  let newest = 0;
  for await (const { seq, event, callId } of new Cursor(log, since).advance()) {
    newest = Math.max(newest, seq);
    if (event === "started") unended.set(callId, seq);
    else unended.delete(callId);
  }
  for await (const entry of new Cursor(log, since).advance()) {
    if (entry.seq > newest) return;
    if (entry.event !== "started" || entry.callId === undefined || unended.get(entry.callId) === entry.seq)
      yield entry;
  }
}

/** All that `auditEntries` gives, for a log that is known to be short. */
export async function readAudit(log: AuditLog, since = 0): Promise<AuditEntry[]> {
  const entries: AuditEntry[] = [];
  for await (const entry of auditEntries(log, since)) entries.push(entry);
  return entries;
}

interface AuditCheck {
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
  const files: LogFile[] = [];
  try {
    const head = await withLock(log.path, () => {
      const current = openLogFile(log.path);
      if (current) files.push(current);
      const found = log.readHead(current?.size ?? 0);
      const kept = segmentsIn(log.folder).filter(({ lastSeq }) => lastSeq > (found.dropped?.seq ?? 0));
      files.unshift(...kept.flatMap(({ path }) => openLogFile(path) ?? []));
      return found;
    });
    link = start = head.dropped ?? CHAIN_START;
    for (const file of files)
      for await (const lines of linesOf(file, 0))
        for (const [line] of lines) {
          const next = followLine(link, line);
          if (!next) return failed(`Entry ${link.seq + 1} was changed or removed.`);
          if (next.seq === head.seq && next.hash !== head.hash)
            return failed("The log was rewritten: it does not end in its recorded head.");
          // A writer that was killed may have left one entry past the head, but no more.
          if (next.seq > head.seq + 1)
            return failed(`Entries after ${head.seq} were added without the head.`);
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
