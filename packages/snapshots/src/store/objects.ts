import { closeSync, openSync, readdirSync, rmSync, statfsSync, statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { fileError, makePrivateFolder, roomOnDisk, withFileErrors } from "@tool-host/platform";
import { throwIfAborted, ToolHostError } from "@tool-host/protocol";
import type { Background } from "../background.ts";
import { PACK_NAME, PackWriter, readAt, readRows, ROW_BYTES, sha256, UNFINISHED } from "./pack.ts";

/** A pack's row, and the number of that pack. */
const ENTRY_BYTES = ROW_BYTES + 4;

/** Finds objects by their hash. It is an open hash table in two flat arrays: 60 bytes an object, and no garbage. */
class ObjectIndex {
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

/** A kill loses at most this much work, and dropping one object rewrites at most this much. */
const PACK_BYTES = 32 * 1024 * 1024;
/** Each change that a command makes adds a pack. Collection joins those with fewer rows than this. */
const FEW_ROWS = 32;
const MAX_OPEN_PACKS = 8;
/** The longest that this work keeps the host from its calls. */
const SLICE_MS = 2;

/** The objects of one store, each under its SHA-256. Whoever adds or drops one holds the store's lock. */
export class Objects {
  readonly index = new ObjectIndex();
  /** Set by a caller that itself leaves out the files for which there is no room. */
  mayUseReserve = false;
  /** Set while the work on these gives way to the host's calls. */
  background: Background | undefined;

  private readonly packs: { name: string; rows: number }[] = [];
  private readonly removed = new Set<string>();
  private readonly opened = new Map<number, number>();
  private sliceEnd = 0;
  private writer: PackWriter | undefined;

  private constructor(
    private readonly folder: string,
    public signal: AbortSignal,
  ) {}

  /** A damaged pack counts as empty, so that new snapshots store its objects anew. Without the lock, an unfinished one may be in use. */
  static async open(
    folder: string,
    signal: AbortSignal,
    { isLocked = true, background }: { isLocked?: boolean; background?: Background } = {},
  ): Promise<Objects> {
    const objects = new Objects(folder, signal);
    objects.background = background;
    try {
      for (const name of readdirSync(makePrivateFolder(folder))) {
        if (isLocked && name.endsWith(UNFINISHED)) rmSync(join(folder, name));
        const rows = PACK_NAME.test(name) ? readRows(join(folder, name)) : undefined;
        if (rows) objects.index.add(rows, objects.packs.push({ name, rows: rows.length / ROW_BYTES }) - 1);
        await objects.pacer();
      }
    } catch (error) {
      throw fileError(error, folder);
    }
    return objects;
  }

  /** Whether these can be used again, under a new hold on the store. */
  isCurrent(): boolean {
    const names = new Set(this.guarded(() => readdirSync(makePrivateFolder(this.folder))));
    const isSame = this.packs.length === names.size && this.packs.every(({ name }) => names.has(name));
    return isSame && !this.writer;
  }

  room(): number {
    return roomOnDisk(this.guarded(() => statfsSync(this.folder)));
  }

  /** Reads the packs that were written to after `since`, and gives the numbers of the objects that are not as they were put. */
  async findDamaged(since: number): Promise<Set<number>> {
    const isDue = this.packs.map(
      ({ name }) => this.guarded(() => statSync(join(this.folder, name))).mtimeMs > since,
    );
    const damaged = new Set<number>();
    for (let object = isDue.includes(true) ? 0 : Infinity; object < this.index.count; object++) {
      if (!isDue[this.index.placeOf(object).pack]) continue;
      if (sha256(this.read(object)) !== this.index.hashOf(object)) damaged.add(object);
      await this.pacer();
    }
    return damaged;
  }

  packNames(): string[] {
    return this.packs.map(({ name }) => name).filter((name) => !this.removed.has(name));
  }

  has(hash: string): boolean {
    return this.index.find(hash) >= 0;
  }

  /** Stores `object` unless it is there, and gives its hash. It can be read after `flush`. */
  put(object: Buffer): string {
    const hash = sha256(object);
    if (this.has(hash)) return hash;
    if (!this.writer && !this.mayUseReserve && this.room() < 0)
      throw new ToolHostError(
        "DiskFull",
        `The disk of ${this.folder} is nearly full. Free some space.`,
      ).explained({
        en: "The disk is too full to keep copies for undoing. Free some space.",
        zh: "磁盘太满，无法保存用于撤回的副本。请腾出一些空间。",
      });
    this.index.add(this.append(hash, object), this.packs.length - 1);
    return hash;
  }

  /** Never gives anything but what was put. */
  get(hash: string): Buffer {
    const found = this.index.find(hash);
    if (found < 0) throw this.damaged();
    const object = this.read(found);
    if (sha256(object) !== hash) throw this.damaged();
    return object;
  }

  /** Long work awaits this between its steps. It lets other calls and a cancel in, and ends a pack that is full. */
  pace(): Promise<void> {
    const isFull = this.writer && this.writer.bytes >= PACK_BYTES;
    return isFull ? this.flush().then(() => this.pacer()) : this.pacer();
  }

  /** Resolves when all that was put will survive a power cut. */
  async flush(): Promise<void> {
    await this.writer?.finish().catch((error: unknown) => {
      throw fileError(error, this.folder);
    });
    this.writer = undefined;
  }

  /** Drops all other objects. A pack goes only once what is kept of it is safe in another. Nothing can be read after it. */
  async keepOnly(isKept: (object: number) => boolean, { joins = false } = {}): Promise<void> {
    const spent: string[] = [];
    const removeSpent = async () => {
      await this.flush();
      this.closePacks();
      for (const name of spent.splice(0)) {
        this.removed.add(name);
        await rm(join(this.folder, name));
      }
    };
    const packs = this.packs.map((pack) => ({ ...pack, kept: [] as number[] }));
    for (let object = 0; object < this.index.count; object++)
      if (isKept(object)) packs[this.index.placeOf(object).pack]?.kept.push(object);
    const isTiny = (name: string, rows: number) =>
      packs.length > FEW_ROWS &&
      rows < FEW_ROWS &&
      statSync(join(this.folder, name)).size < PACK_BYTES / FEW_ROWS;
    // Those that need no copying go first, which makes room on a full disk.
    for (const { name, rows, kept } of packs.sort((a, b) => a.kept.length - b.kept.length)) {
      if (kept.length === rows && !(joins && isTiny(name, rows))) continue;
      for (const object of kept) {
        const hash = this.index.hashOf(object);
        this.append(hash, this.get(hash));
        await this.pacer();
      }
      spent.push(name);
      if (!this.writer || this.writer.bytes >= PACK_BYTES / 2) await removeSpent();
    }
    await removeSpent();
  }

  close(): void {
    this.closePacks();
    this.mayUseReserve = false;
    this.writer?.discard();
  }

  damaged(): ToolHostError {
    return new ToolHostError(
      "ChecksumMismatch",
      `Part of a snapshot is missing or damaged in ${this.folder}. Use another snapshot, or import an export.`,
    ).explained({
      en: "The copy that was kept for undoing is damaged. Use a backup of your own, if you have one.",
      zh: "为撤回而保存的副本已损坏。如果你有自己的备份，请从备份恢复。",
    });
  }

  private async pacer(): Promise<void> {
    if (performance.now() > this.sliceEnd) {
      await nextTurn();
      await this.background?.giveWay(this.signal);
      this.sliceEnd = performance.now() + SLICE_MS;
    }
    throwIfAborted(this.signal);
  }

  private read(object: number): Buffer {
    const { pack, offset, size } = this.index.placeOf(object);
    return this.guarded(() => readAt(this.fdOf(pack), offset, size));
  }

  private append(hash: string, object: Buffer): Buffer {
    return this.guarded(() => {
      if (!this.writer) {
        this.writer = new PackWriter(this.folder);
        this.packs.push({ name: this.writer.name, rows: 0 });
      }
      return this.writer.add(hash, object);
    });
  }

  private fdOf(pack: number): number {
    if (this.opened.size >= MAX_OPEN_PACKS && !this.opened.has(pack)) this.closePacks();
    const fd = this.opened.get(pack) ?? openSync(join(this.folder, this.packs[pack]?.name ?? ""), "r");
    this.opened.set(pack, fd);
    return fd;
  }

  private closePacks(): void {
    for (const fd of this.opened.values()) closeSync(fd);
    this.opened.clear();
  }

  /** The store's failures are all our own errors, and so are never taken for those of a file in the workspace. */
  private guarded<T>(work: () => T): T {
    return withFileErrors(this.folder, work);
  }
}
