import { ROW_BYTES } from "./pack.ts";

/** A pack's row, and the number of that pack. */
const ENTRY_BYTES = ROW_BYTES + 4;

/** Finds objects by their hash. It is an open hash table in two flat arrays: 60 bytes an object, and no garbage. */
export class ObjectIndex {
  count = 0;

  private entries = Buffer.alloc(256 * ENTRY_BYTES);
  /** Each holds an object's number plus one, or 0. At most half are taken. */
  private slots = new Uint32Array(512);
  private readonly wanted = Buffer.alloc(32);

  /** The object's number, or -1. */
  find(hash: string): number {
    this.wanted.write(hash, "hex");
    return (this.slots[this.slotOf(this.wanted, 0)] ?? 0) - 1;
  }

  /** Adds the rows of one pack. Of an object that is in two, the first counts. */
  add(rows: Buffer, pack: number): void {
    for (let at = 0; at < rows.length; at += ROW_BYTES) {
      if (2 * this.count === this.slots.length) this.grow();
      const slot = this.slotOf(rows, at);
      if (this.slots[slot] !== 0) continue;
      rows.copy(this.entries, this.count * ENTRY_BYTES, at, at + ROW_BYTES);
      this.entries.writeUInt32BE(pack, this.count * ENTRY_BYTES + ROW_BYTES);
      this.slots[slot] = ++this.count;
    }
  }

  hashOf(object: number): string {
    return this.entries.toString("hex", object * ENTRY_BYTES, object * ENTRY_BYTES + 32);
  }

  placeOf(object: number): { offset: number; size: number; pack: number } {
    const field = (at: number) => this.entries.readUInt32BE(object * ENTRY_BYTES + at);
    return { offset: field(32), size: field(36), pack: field(40) };
  }

  /** The slot that holds the hash at `at`, or the free one where it belongs. */
  private slotOf(hashes: Buffer, at: number): number {
    const mask = this.slots.length - 1;
    for (let slot = hashes.readUInt32BE(at) & mask; ; slot = (slot + 1) & mask) {
      const start = ((this.slots[slot] ?? 0) - 1) * ENTRY_BYTES;
      if (start < 0) return slot;
      let same = 0;
      while (same < 32 && this.entries[start + same] === hashes[at + same]) same++;
      if (same === 32) return slot;
    }
  }

  private grow(): void {
    this.entries = Buffer.concat([this.entries], 2 * this.entries.length);
    this.slots = new Uint32Array(2 * this.slots.length);
    for (let object = 0; object < this.count; object++)
      this.slots[this.slotOf(this.entries, object * ENTRY_BYTES)] = object + 1;
  }
}
