import type { Pipe } from "@tool-host/protocol";
import { DIGEST_BYTES, LANE, LaneReader, sendPages } from "./wire.ts";

/** The SHA-256 of the sender's files. It can be asked only once, so what a rehearsal has asked for must do for the run. */
export class SenderDigests {
  /** Where each file's digest is in the answer, by its index in the listing. */
  private places: Map<number, number> | undefined;
  private answer: Promise<Buffer> | undefined;

  constructor(private readonly pipe: Pipe) {}

  /** Does nothing the second time. */
  async ask(indexes: readonly number[]): Promise<void> {
    if (this.places) return;
    this.places = new Map(indexes.map((index, place) => [index, place * DIGEST_BYTES]));
    await sendPages(this.pipe, LANE.compare, indexes);
  }

  has(index: number): boolean {
    return this.places?.has(index) ?? false;
  }

  /** Resolves once all have come, to a test of whether a file of the sender's has this digest. */
  async arrival(): Promise<(index: number, digest: Buffer) => boolean> {
    const { places } = this;
    if (!places) return () => false;
    const all = await (this.answer ??= new LaneReader(this.pipe, LANE.digests).exactly(
      places.size * DIGEST_BYTES,
    ));
    return (index, digest) => {
      const start = places.get(index);
      return start !== undefined && digest.compare(all, start, start + DIGEST_BYTES) === 0;
    };
  }
}
