import { hash as digest } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { randomId, ToolHostError } from "@tool-host/protocol";

// A pack holds many objects, so that a snapshot of small files costs a few writes and one flush. It never changes.
//
//   objects | a row for each: SHA-256 (32), offset (4), size (4) | SHA-256 of the rows | count (4) | magic | version (1)

export const ROW_BYTES = 40;
const MAGIC = Buffer.from("thpack");
const VERSION = 1;
const TRAILER_BYTES = 32 + 4 + MAGIC.length + 1;
const BUFFERED_BYTES = 256 * 1024;

export const PACK_NAME = /^[0-9a-f]+\.pack$/;
export const UNFINISHED = ".part";

export const sha256 = (bytes: Uint8Array) => digest("sha256", bytes);

const flush = promisify(fs.fsync);

/** Fewer bytes than were asked for only at the end of the file. */
export function readAt(fd: number, position: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  let filled = 0;
  for (let read = 1; filled < length && read > 0; filled += read)
    read = fs.readSync(fd, bytes, filled, length - filled, position + filled);
  return bytes.subarray(0, filled);
}

/** A pack's rows, or undefined if it is damaged. */
export function readRows(path: string): Buffer | undefined {
  const fd = fs.openSync(path, "r");
  try {
    const end = fs.fstatSync(fd).size - TRAILER_BYTES;
    const trailer = readAt(fd, Math.max(0, end), TRAILER_BYTES);
    if (end < 0 || !trailer.subarray(36, -1).equals(MAGIC)) return undefined;
    if (trailer.readUInt8(TRAILER_BYTES - 1) > VERSION)
      throw new ToolHostError(
        "ProtocolMismatch",
        `${path} was written by a newer tool-host. Upgrade tool-host.`,
      ).explained({
        en: "The copies for undoing were made by a newer version of tool-host. Install the latest version.",
        zh: "用于撤回的副本是由更新版本的 tool-host 保存的。请安装最新版本。",
      });
    const length = trailer.readUInt32BE(32) * ROW_BYTES;
    const rows = length <= end ? readAt(fd, end - length, length) : undefined;
    return rows && sha256(rows) === trailer.toString("hex", 0, 32) ? rows : undefined;
  } finally {
    fs.closeSync(fd);
  }
}

/** Whether each object of a pack is what its row says. */
export async function isSound(path: string, rows: Buffer, signal: AbortSignal): Promise<boolean> {
  const pack = await fs.promises.readFile(path, { signal });
  for (let at = 0; at < rows.length; at += ROW_BYTES) {
    const offset = rows.readUInt32BE(at + 32);
    const object = pack.subarray(offset, offset + rows.readUInt32BE(at + 36));
    if (sha256(object) !== rows.toString("hex", at, at + 32)) return false;
  }
  return true;
}

/** A pack that is being written. It gets its name only once it is on the disk. */
export class PackWriter {
  readonly name = `${randomId(8)}.pack`;
  bytes = 0;

  private readonly path: string;
  private rows = Buffer.alloc(64 * ROW_BYTES);
  private rowBytes = 0;
  private fd: number | undefined;
  private buffered: Buffer[] = [];
  private written = 0;

  constructor(private readonly folder: string) {
    this.path = join(folder, this.name);
  }

  /** Gives the object's row. `object` must stay as it is. */
  add(hash: string, object: Buffer): Buffer {
    if (this.rowBytes === this.rows.length) this.rows = Buffer.concat([this.rows], 2 * this.rows.length);
    const row = this.rows.subarray(this.rowBytes, (this.rowBytes += ROW_BYTES));
    row.write(hash, "hex");
    row.writeUInt32BE(this.bytes, 32);
    row.writeUInt32BE(object.length, 36);
    this.buffered.push(object);
    this.bytes += object.length;
    if (this.bytes - this.written >= BUFFERED_BYTES) this.drain();
    return row;
  }

  async finish(): Promise<void> {
    const rows = this.rows.subarray(0, this.rowBytes);
    const count = Buffer.alloc(4);
    count.writeUInt32BE(rows.length / ROW_BYTES);
    this.buffered.push(rows, Buffer.from(sha256(rows), "hex"), count, MAGIC, Buffer.of(VERSION));
    await flush(this.drain());
    this.close();
    fs.renameSync(this.path + UNFINISHED, this.path);
    if (process.platform === "win32") return; // Windows cannot open a folder for this.
    const folder = fs.openSync(this.folder, "r");
    await flush(folder).finally(() => fs.closeSync(folder));
  }

  discard(): void {
    this.close();
    fs.rmSync(this.path + UNFINISHED, { force: true });
  }

  private drain(): number {
    this.fd ??= fs.openSync(this.path + UNFINISHED, "wx", 0o600);
    fs.writeFileSync(this.fd, Buffer.concat(this.buffered));
    [this.buffered, this.written] = [[], this.bytes];
    return this.fd;
  }

  private close(): void {
    if (this.fd !== undefined) fs.closeSync(this.fd);
    this.fd = undefined;
  }
}
