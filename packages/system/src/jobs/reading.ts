import { setTimeout as sleep } from "node:timers/promises";
import { RESULT_BYTES, withNotes } from "@tool-host/core";
import { describeJobState, MAX_PACKET_BYTES, type Output, throwIfAborted } from "@tool-host/protocol";
import { legacyCodePage } from "../processes/environment.ts";
import { OutputDecoder, wholeUtf8Length } from "../screens/decoder.ts";
import { BRIEF_CHARS, END_FOLLOWS, ErrorLines, ERRORS_FOLLOW, fitsModel } from "../screens/brief.ts";
import { Overwrites } from "../screens/overwrites.ts";
import { PipeScreen } from "../screens/pipe-screen.ts";
import { outputLength, type Piece, readOutput } from "./output.ts";
import { type Job, jobInfo } from "./record.ts";
import type { JobStore } from "./store.ts";

const POLL_MS = 100;
/** Another process records the ending of a job whose supervisor hangs. */
const LOOK_AGAIN_MS = 1000;
const LONGEST_CHARACTER = 4;
const PAGE_BYTES = 30_000;
/** A model's first look at a long output has this much of its start, of its errors and of its end. */
const [HEAD_BYTES, ERRORS_CHARS] = [1500, 3000];
const TAIL_BYTES = BRIEF_CHARS - HEAD_BYTES - ERRORS_CHARS;
/** How far before the end errors are looked for. */
const EXAMINED_BYTES = 4 << 20;
const LF = 10;

/** The job once it has ended, or as it is after `ms`. */
export async function awaitEnding(store: JobStore, job: Job, ms: number, signal: AbortSignal): Promise<Job> {
  const until = performance.now() + ms;
  const upTo = (most: number) => Math.max(0, Math.min(most, until - performance.now()));
  while (!job.ending && performance.now() < until) {
    const isDone = await store.supervisorDone(job, upTo(LOOK_AGAIN_MS), signal);
    job = await store.refresh(job);
    // A supervisor on another machine cannot be waited for.
    if (isDone && !job.ending) await sleep(upTo(POLL_MS), undefined, { signal });
  }
  return job;
}

/** Gives `take` the kept output as it was printed, with how many bytes were dropped before each piece. */
export async function streamOutput(
  store: JobStore,
  job: Job,
  { follow, signal }: { follow: boolean; signal: AbortSignal },
  take: (bytes: Buffer, dropped: number) => Promise<void>,
): Promise<Job> {
  // The state is always read before the output, so an ending means that all of the output is there.
  for (let offset = 0; ; job = await awaitEnding(store, job, POLL_MS, signal)) {
    for (const length = outputLength(job.folder); offset < length;) {
      throwIfAborted(signal);
      const piece = readOutput(job.folder, offset, MAX_PACKET_BYTES);
      if (piece.bytes.length === 0) break;
      await take(piece.bytes, piece.offset - offset);
      offset = piece.offset + piece.bytes.length;
    }
    if (job.ending || !follow) return job;
  }
}

/** Without the half characters at its edges, which the pages before and after it have whole. */
function trimmed({ offset, bytes }: Piece, { start, end }: { start: boolean; end: boolean }): Piece {
  let skip = 0;
  while (start && skip < LONGEST_CHARACTER - 1 && ((bytes[skip] ?? 0) & 0xc0) === 0x80) skip++;
  return { offset: offset + skip, bytes: bytes.subarray(skip, end ? wholeUtf8Length(bytes) : undefined) };
}

async function asText(bytes: Buffer): Promise<string> {
  let settled = "";
  const screen = new PipeScreen((text) => (settled += text));
  const decoder = new OutputDecoder(() => legacyCodePage(process.env as Record<string, string>));
  const overwrites = new Overwrites();
  const decoded = (await decoder.write(bytes)) + (await decoder.flush(true));
  await screen.write(overwrites.write(decoded) + overwrites.flush());
  return settled + screen.live();
}

/** Without the half lines at its edges, unless they are most of it. */
function wholeLines({ offset, bytes }: Piece, { start, end }: { start: boolean; end: boolean }): Piece {
  const [first, last] = [bytes.indexOf(LF) + 1, bytes.lastIndexOf(LF) + 1];
  const skip = start && first < bytes.length / 2 ? first : 0;
  return { offset: offset + skip, bytes: bytes.subarray(skip, end && last > skip ? last : undefined) };
}

/** What a model is told of the output before `end`: its start, and the errors in the rest. */
async function briefUpTo(job: Job, end: number): Promise<string> {
  const edges = { start: false, end: true };
  const { bytes: head } = wholeLines(
    trimmed(readOutput(job.folder, 0, Math.min(HEAD_BYTES, end)), edges),
    edges,
  );
  const rows: string[] = [];
  for (let from = Math.max(head.length, end - EXAMINED_BYTES); from < end;) {
    const { offset, bytes } = readOutput(job.folder, from, end - from);
    if (bytes.length === 0 || offset >= end) break;
    const [errors, text] = [new ErrorLines(), bytes.toString("utf8", 0, end - offset)];
    errors.push(text, 0, 0);
    const room = ERRORS_CHARS - rows.join("").length;
    rows.push(
      ...errors.rows(
        0,
        Infinity,
        room,
        ({ at }) => `Offset ${offset + Buffer.byteLength(text.slice(0, at))}`,
      ),
    );
    from = offset + bytes.length;
  }
  const gap = `${end - head.length} bytes left out. RemoteToolHost_Jobs has them, with action logs and offset ${head.length}.`;
  const start = (await asText(head)).replace(/\n$/, "");
  if (rows.length === 0) return withNotes(start, [gap]);
  const errors = await asText(Buffer.from(rows.join("\n")));
  return withNotes(`${withNotes(start, [`${gap} ${ERRORS_FOLLOW}`])}\n${errors}`, [END_FOLLOWS]);
}

interface PageRequest {
  /** Without it, the last page. */
  from?: number | undefined;
  limit: number | undefined;
  forModel: boolean;
}

async function read(job: Job, { from, forModel }: PageRequest, most: number, totalBytes: number) {
  const size = Math.max(most, LONGEST_CHARACTER);
  const raw = readOutput(job.folder, from ?? Math.max(0, totalBytes - size), size);
  const start = raw.offset > (from ?? 0);
  const isCut = raw.bytes.length === size && raw.offset + size < totalBytes;
  const whole = trimmed(raw, { start, end: !job.ending || isCut });
  const piece = forModel ? wholeLines(whole, { start: start && from === undefined, end: isCut }) : whole;
  return { ...piece, rawOffset: raw.offset, output: await asText(piece.bytes) };
}

/** One page of output, with how the job stands. */
export async function pageOf(job: Job, request: PageRequest): Promise<Output> {
  const [{ from, limit, forModel }, totalBytes] = [request, outputLength(job.folder)];
  const isBrief = forModel && from === undefined && limit === undefined && totalBytes > BRIEF_CHARS;
  let most = Math.min(limit ?? (isBrief ? TAIL_BYTES : PAGE_BYTES), forModel ? RESULT_BYTES : Infinity);
  let page = await read(job, request, most, totalBytes);
  // A brief's tail takes half of the room at most.
  while (forModel && !fitsModel(page.output.repeat(isBrief ? 2 : 1)))
    page = await read(job, request, (most = Math.floor(most * 0.8)), totalBytes);
  const before = isBrief ? `${await briefUpTo(job, page.offset)}\n` : "";
  const { offset, output } = page;
  const [info, nextOffset] = [jobInfo(job), offset + page.bytes.length];
  const skipped = from === undefined ? 0 : page.rawOffset - from;
  const hasMore = nextOffset < totalBytes;
  return {
    text: withNotes(before + output.replace(/\n$/, ""), [
      skipped > 0 && `${skipped} bytes before this were dropped to bound the output.`,
      from === undefined &&
        !isBrief &&
        offset > 0 &&
        `This is the end of ${totalBytes} bytes. Offset 0 reads from the start.`,
      ...(info.notes ?? []),
      `Job ${job.id}: ${describeJobState(info)}.` +
        (hasMore || !job.ending
          ? ` RemoteToolHost_Jobs reads on with action logs and offset ${nextOffset}.`
          : ""),
    ]),
    data: { ...info, output, offset, nextOffset, totalBytes },
  };
}
