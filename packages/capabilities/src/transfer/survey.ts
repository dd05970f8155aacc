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
  /** Whether each entry's file is here. An entry keeps its hash from one listing to the next. */
  private readonly found = new Map<Entry, boolean>();
  /** What the last whole scan gave. */
  private latest: { listing: Listing; identical: Uint8Array } | undefined;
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
    this.latest = undefined;
  }

  /** 1 for each entry whose file is here. */
  async identical(listing: Listing): Promise<Uint8Array> {
    if (isStale(this.lookedAt, listing.entries.length)) this.forget();
    const { latest } = this;
    const isScanned = latest && (latest.listing === listing || listing.isCopyOf(latest.listing));
    return (isScanned ? latest.identical : await this.scan(listing, () => false)).slice();
  }

  private async scan(listing: Listing, isOver: () => boolean): Promise<Uint8Array> {
    const { entries } = listing;
    const [identical, pace] = [new Uint8Array(entries.length), pacer(this.signal)];
    if (entries.length === 0 || !look(this.top.real)) return identical;
    for (let index = 0, steps = 0; index < entries.length && !isOver(); index++) {
      const entry = entries[index];
      if (!entry || !listing.hasHash(index)) continue;
      let isHere = this.found.get(entry);
      if (isHere === undefined) {
        const known = this.hashes.recall(entry[0]);
        isHere = known?.stats.size === entry[1] && known.sha256 === listing.hashOf(index);
        this.found.set(entry, isHere);
        if (steps++ % STEPS === 0) await pace().then(() => (this.lookedAt = performance.now()));
      }
      if (isHere) identical[index] = 1;
    }
    if (!isOver()) this.latest = { listing, identical };
    return identical;
  }
}
