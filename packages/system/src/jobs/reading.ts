import { setTimeout as sleep } from "node:timers/promises";
import { withNotes } from "@tool-host/core";
import { describeJobState, MAX_PACKET_BYTES, type Output, throwIfAborted } from "@tool-host/protocol";
import { legacyCodePage } from "../processes/environment.ts";
import { OutputDecoder, wholeUtf8Length } from "../screens/decoder.ts";
import { Overwrites } from "../screens/overwrites.ts";
import { PipeScreen } from "../screens/pipe-screen.ts";
import { outputLength, type Piece, readOutput } from "./output.ts";
import { type Job, jobInfo } from "./record.ts";
import type { JobStore } from "./store.ts";

const POLL_MS = 100;
const LONGEST_CHARACTER = 4;

/** The job once it has ended, or as it is after `ms`. */
export async function awaitEnding(store: JobStore, job: Job, ms: number, signal: AbortSignal): Promise<Job> {
  for (const until = performance.now() + ms; !job.ending && performance.now() < until;) {
    await sleep(Math.min(POLL_MS, until - performance.now()), undefined, { signal });
    job = await store.refresh(job);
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

/** One page of output for a model, with how the job stands. Without `from` it is the last page. */
export async function pageOf(job: Job, from: number | undefined, most: number): Promise<Output> {
  const [totalBytes, size] = [outputLength(job.folder), Math.max(most, LONGEST_CHARACTER)];
  const asked = from ?? Math.max(0, totalBytes - size);
  const read = readOutput(job.folder, asked, size);
  const { offset, bytes } = trimmed(read, {
    start: read.offset > (from ?? 0),
    end: !job.ending || (read.bytes.length === size && read.offset + size < totalBytes),
  });
  const [info, output, nextOffset] = [jobInfo(job), await asText(bytes), offset + bytes.length];
  const skipped = from === undefined ? 0 : read.offset - from;
  const hasMore = nextOffset < totalBytes;
  return {
    text: withNotes(output.replace(/\n$/, ""), [
      skipped > 0 && `${skipped} bytes before this were dropped to bound the output.`,
      from === undefined &&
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
