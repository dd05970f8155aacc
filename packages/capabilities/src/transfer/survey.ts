import { look, type Located } from "@tool-host/core";
import { type HashIndex, pacer } from "@tool-host/system";
import type { Listing } from "./listing.ts";
import type { Entry } from "./wire.ts";

/** How many files are looked at between two looks at the clock. */
const STEPS = 64;
/** A look at the disk holds over the ordinary steps of a call, which take longer for more entries, but over no wait. */
const [FRESH_MS, FRESH_MS_AN_ENTRY] = [250, 0.005];

export const isStale = (lookedAt: number, entries: number) =>
  performance.now() - lookedAt > FRESH_MS + FRESH_MS_AN_ENTRY * entries;

/**
 * Finds the files that the receiver has just as the sender lists them, by the index alone. It begins with the last
 * listing while the sender is still walking its own tree. This is before policy has spoken, so it reads no file, and
 * nothing that it finds may reach the sender until then.
 */
export class Survey {
  /** The hash of the file in each entry's place, or null if that is not known. */
  private readonly found = new Map<Entry, string | null>();
  private lookedAt = 0;

  constructor(
    private readonly top: Located,
    private readonly hashes: HashIndex,
    private readonly signal: AbortSignal,
  ) {}

  /** Looks at the files of `last` until the listing has come. */
  async ahead(last: Listing, coming: Promise<Listing>): Promise<Listing> {
    let hasCome = false;
    const [listing] = await Promise.all([
      coming.finally(() => (hasCome = true)),
      this.scan(last, () => hasCome),
    ]);
    return listing;
  }

  /** For when the disk may have changed, as during a question. */
  forget(): void {
    this.found.clear();
  }

  /** 1 for each entry whose file is here. */
  async identical(listing: Listing): Promise<Uint8Array> {
    if (isStale(this.lookedAt, listing.entries.length)) this.forget();
    return this.scan(listing, () => false);
  }

  private async scan({ entries, hashes }: Listing, isOver: () => boolean): Promise<Uint8Array> {
    const [identical, pace] = [new Uint8Array(entries.length), pacer(this.signal)];
    if (entries.length === 0 || !look(this.top.real)) return identical;
    for (let index = 0, steps = 0; index < entries.length && !isOver(); index++) {
      const [entry, theirs] = [entries[index], hashes[index]];
      if (!entry || theirs === undefined) continue;
      let own = this.found.get(entry);
      if (own === undefined) {
        const known = this.hashes.recall(entry[0]);
        this.found.set(entry, (own = known && known.stats.size === entry[1] ? known.sha256 : null));
        if (steps++ % STEPS === 0) await pace().then(() => (this.lookedAt = performance.now()));
      }
      if (own === theirs) identical[index] = 1;
    }
    return identical;
  }
}
