import { createCipheriv, createDecipheriv, createHash, randomBytes, scrypt } from "node:crypto";
import { existsSync, lstatSync } from "node:fs";
import { type FileHandle, open, rename, rm } from "node:fs/promises";
import { dirname, join, sep } from "node:path";
import { throwIfAborted, ToolHostError, visible } from "@tool-host/protocol";
import { fileError } from "./file-errors.ts";

// The key of one sealed file, and the header that it is derived from:
//
//   magic (16) | format version (1) | log2 of scrypt's N (1) | kind (16) | salt (32) | checksum of all that (8)
//
// Chunks are AES-256-GCM in the STREAM construction: the nonce holds the chunk's number and whether it is the last,
// so a file that was cut, extended or reordered does not open. Each file has its own salt, and so its own key.

const MAGIC = Buffer.from("tool-host sealed");
const VERSION = 1;
const [KIND_AT, SALT_AT, CHECKSUM_AT] = [18, 34, 66];
export const HEADER_BYTES = 74;
export const TAG_BYTES = 16;

/** With r = 8 this takes 128 MiB of memory for each guess. */
const COST = 17;
/** The header is read before anything is proven, so it may ask for 1 GiB at most. */
const MAX_COST = 20;

const checksumOf = (header: Buffer) =>
  createHash("sha256").update(header.subarray(0, CHECKSUM_AT)).digest().subarray(0, 8);

function deriveKey(header: Buffer, passphrase: string): Promise<Buffer> {
  const N = 2 ** header.readUInt8(MAGIC.length + 1);
  const options = { N, r: 8, p: 1, maxmem: 2 * 1024 * N + 2 ** 20 };
  // Keyboards and systems differ in how they compose the same characters.
  const [secret, salt] = [passphrase.normalize("NFKC"), header.subarray(SALT_AT, CHECKSUM_AT)];
  return new Promise((resolve, reject) =>
    scrypt(secret, salt, 32, options, (error, key) => (error ? reject(error) : resolve(key))),
  );
}

function nonceOf(index: number, isLast: boolean): Buffer {
  const nonce = Buffer.alloc(12);
  nonce.writeUIntBE(index, 5, 6);
  nonce.writeUInt8(Number(isLast), 11);
  return nonce;
}

const damaged = (path: string) =>
  new ToolHostError(
    "ChecksumMismatch",
    `${path} is damaged or was cut short. Nothing was changed. Use another copy.`,
  );

export class Seal {
  private constructor(
    readonly header: Buffer,
    private readonly key: Buffer,
  ) {}

  /** `cost` is log2 of scrypt's N. */
  static async create(kind: string, passphrase: string, cost = COST): Promise<Seal> {
    const header = Buffer.alloc(HEADER_BYTES);
    header.set([...MAGIC, VERSION, cost]);
    header.write(kind, KIND_AT, SALT_AT - KIND_AT, "latin1");
    header.set(randomBytes(CHECKSUM_AT - SALT_AT), SALT_AT);
    header.set(checksumOf(header), CHECKSUM_AT);
    return new Seal(header, await deriveKey(header, passphrase));
  }

  /** `start` is the header and chunk 0 of the file at `path`. */
  static async read(path: string, start: Buffer, kind: string, passphrase: string): Promise<Seal> {
    if (!start.subarray(0, MAGIC.length).equals(MAGIC))
      throw new ToolHostError("EncodingError", `${path} is not a file that tool-host exported.`);
    const [version = 0, cost = 0] = start.subarray(MAGIC.length);
    if (version > VERSION) {
      throw new ToolHostError(
        "ProtocolMismatch",
        `${path} is damaged, or was written by a newer tool-host (format ${version}). Upgrade tool-host.`,
      );
    }
    const header = start.subarray(0, HEADER_BYTES);
    const isWhole = start.length === HEADER_BYTES + TAG_BYTES && cost > 0 && cost <= MAX_COST;
    if (!isWhole || !checksumOf(header).equals(header.subarray(CHECKSUM_AT))) throw damaged(path);
    const found = header.toString("latin1", KIND_AT, SALT_AT).replace(/\0+$/, "");
    if (found !== kind) {
      throw new ToolHostError(
        "EncodingError",
        `${path} holds an export of ${visible(found)}, and this command takes one of ${kind}.`,
      );
    }
    const seal = new Seal(header, await deriveKey(header, passphrase));
    if (seal.open(0, start.subarray(HEADER_BYTES), false)) return seal;
    throw new ToolHostError(
      "AuthenticationFailed",
      `The passphrase does not open ${path}. Nothing was changed. Try again.`,
    );
  }

  close(index: number, chunk: Buffer, isLast: boolean): Buffer {
    const cipher = createCipheriv("aes-256-gcm", this.key, nonceOf(index, isLast)).setAAD(this.header);
    return Buffer.concat([cipher.update(chunk), cipher.final(), cipher.getAuthTag()]);
  }

  /** Undefined unless `sealed` is exactly what `close` made for this place in this file. */
  open(index: number, sealed: Buffer, isLast: boolean): Buffer | undefined {
    if (sealed.length < TAG_BYTES) return undefined;
    const decipher = createDecipheriv("aes-256-gcm", this.key, nonceOf(index, isLast));
    decipher.setAAD(this.header).setAuthTag(sealed.subarray(-TAG_BYTES));
    try {
      return Buffer.concat([decipher.update(sealed.subarray(0, -TAG_BYTES)), decipher.final()]);
    } catch {
      return undefined;
    }
  }
}

// A sealed file holds a sequence of records under a passphrase, in constant memory:
//
//   header | chunk 0, which is empty and proves the passphrase | full chunks | one last chunk that is not full
//
// The chunks carry each record behind its length, so the file shows the sum of their sizes and nothing more.

const CHUNK_BYTES = 256 * 1024;
const MAX_SEALED_RECORD_BYTES = 64 * 1024 * 1024;

export interface Sealing {
  /** What the file is, in at most 16 ASCII characters. A file of another kind is refused by name. */
  kind: string;
  passphrase: string;
  signal?: AbortSignal;
}

type Records = Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

/** Lets a command fail before it asks for a passphrase. */
export function requirePlaceFor(path: string, overwrite = false): void {
  if (!existsSync(join(dirname(path), sep)))
    throw new ToolHostError(
      "FileNotFound",
      `There is no folder ${dirname(path)}. Make it, or check the path.`,
    );
  if (existsSync(join(path, sep)))
    throw new ToolHostError("InvalidInput", `${path} is a folder. Add a name for the file.`);
  if (!overwrite && lstatSync(path, { throwIfNoEntry: false }))
    throw new ToolHostError("FileExists", `${path} already exists. Choose another name, or add --overwrite.`);
}

async function* sealedChunks(seal: Seal, records: Records): AsyncGenerator<Buffer> {
  yield Buffer.concat([seal.header, seal.close(0, Buffer.alloc(0), false)]);
  const [chunk, length] = [Buffer.alloc(CHUNK_BYTES), Buffer.alloc(4)];
  let [index, filled] = [1, 0];
  for await (const record of records) {
    if (record.length > MAX_SEALED_RECORD_BYTES)
      throw new ToolHostError("LimitExceeded", "A record is too large to seal.");
    length.writeUInt32BE(record.length);
    for (let rest of [length, record])
      while (rest.length > 0) {
        const piece = rest.subarray(0, CHUNK_BYTES - filled);
        chunk.set(piece, filled);
        [rest, filled] = [rest.subarray(piece.length), (filled + piece.length) % CHUNK_BYTES];
        if (filled === 0) yield seal.close(index++, chunk, false);
      }
  }
  yield seal.close(index, chunk.subarray(0, filled), true);
}

/** The file appears whole or not at all. Resolves to its size. `cost` is for tests: see `Seal.create`. */
export async function writeSealed(
  path: string,
  records: Records,
  { kind, passphrase, signal, overwrite = false, cost }: Sealing & { overwrite?: boolean; cost?: number },
): Promise<number> {
  const temporary = `${path}.${randomBytes(4).toString("hex")}.part`;
  try {
    const file = await open(temporary, "wx", 0o600);
    let bytes = 0;
    try {
      for await (const chunk of sealedChunks(await Seal.create(kind, passphrase, cost), records)) {
        throwIfAborted(signal);
        await file.writeFile(chunk);
        bytes += chunk.length;
      }
      await file.sync();
    } finally {
      await file.close();
    }
    requirePlaceFor(path, overwrite);
    await rename(temporary, path);
    return bytes;
  } catch (error) {
    await rm(temporary, { force: true }).catch(() => undefined);
    throw fileError(error, path);
  }
}

/** A sealed file whose every byte has been checked. */
export class SealedFile {
  private constructor(
    private readonly path: string,
    private readonly file: FileHandle,
    private readonly seal: Seal,
    private readonly signal: AbortSignal | undefined,
  ) {}

  /** Reads the file through once, so that damage anywhere is found before any record is used. */
  static async open(path: string, { kind, passphrase, signal }: Sealing): Promise<SealedFile> {
    let file: FileHandle | undefined;
    try {
      file = await open(path, "r");
      const start = await readAt(file, 0, HEADER_BYTES + TAG_BYTES);
      const seal = await Seal.read(path, start, kind, passphrase);
      const sealed = new SealedFile(path, file, seal, signal);
      for (const chunks = sealed.chunks(); !(await chunks.next()).done;);
      return sealed;
    } catch (error) {
      await file?.close();
      throw fileError(error, path);
    }
  }

  /** The records, from the first. They are checked again, in case the file has changed meanwhile. */
  async *records(): AsyncGenerator<Buffer, void> {
    let [part, filled, isLength] = [Buffer.alloc(4), 0, true];
    for await (const chunk of this.chunks())
      for (let at = 0; at < chunk.length || filled === part.length;) {
        const copied = chunk.copy(part, filled, at);
        [at, filled] = [at + copied, filled + copied];
        if (filled < part.length) break;
        const next = isLength ? part.readUInt32BE() : 4;
        if (next > MAX_SEALED_RECORD_BYTES) throw damaged(this.path);
        if (!isLength) yield part;
        [part, filled, isLength] = [Buffer.alloc(next), 0, !isLength];
      }
    if (filled > 0 || !isLength) throw damaged(this.path);
  }

  close(): Promise<void> {
    return this.file.close();
  }

  private async *chunks(): AsyncGenerator<Buffer> {
    const size = CHUNK_BYTES + TAG_BYTES;
    for (let [index, isLast] = [1, false]; !isLast; index++) {
      throwIfAborted(this.signal);
      const sealed = await readAt(this.file, HEADER_BYTES + TAG_BYTES + (index - 1) * size, size);
      isLast = sealed.length < size;
      const chunk = this.seal.open(index, sealed, isLast);
      if (!chunk) throw damaged(this.path);
      yield chunk;
    }
  }
}

/** Fewer bytes than were asked for only at the end of the file. */
async function readAt(file: FileHandle, position: number, length: number): Promise<Buffer> {
  const bytes = Buffer.alloc(length);
  let filled = 0;
  while (filled < length) {
    const { bytesRead } = await file.read(bytes, filled, length - filled, position + filled);
    if (bytesRead === 0) break;
    filled += bytesRead;
  }
  return bytes.subarray(0, filled);
}
