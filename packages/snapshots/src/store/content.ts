import { closeSync, fstatSync } from "node:fs";
import type { Objects } from "./objects.ts";
import { readAt } from "./pack.ts";

/** Content is cut into objects of this size. None is large, and a file that grows or changes in place adds few. */
export const CHUNK_BYTES = 1024 * 1024;

/** Bytes in a store. Up to one chunk, `hash` names the bytes; beyond, it names the list of their chunks' hashes. */
export interface Content {
  hash: string;
  size: number;
}

export class ContentWriter {
  private readonly hashes: string[] = [];
  private size = 0;
  private text = "";

  constructor(private readonly objects: Objects) {}

  /** Every chunk but the last must be full. */
  addChunk(chunk: Buffer): void {
    if (chunk.length === 0) return;
    this.hashes.push(this.objects.put(chunk));
    this.size += chunk.length;
  }

  /** Adds one byte for each character. Not to be mixed with `addChunk`. */
  addText(text: string): void {
    for (this.text += text; this.text.length >= CHUNK_BYTES; this.text = this.text.slice(CHUNK_BYTES))
      this.addChunk(Buffer.from(this.text.slice(0, CHUNK_BYTES), "latin1"));
  }

  end(): Content {
    this.addChunk(Buffer.from(this.text, "latin1"));
    const { hashes, size } = this;
    // Empty content is the empty list.
    const only = hashes.length === 1 ? hashes[0] : undefined;
    return { hash: only ?? this.objects.put(Buffer.from(hashes.join(""), "hex")), size };
  }
}

export function chunkHashes(objects: Objects, { hash, size }: Content): string[] {
  return size <= CHUNK_BYTES ? [hash] : (objects.get(hash).toString("hex").match(/.{64}/g) ?? []);
}

export function* readContent(objects: Objects, content: Content): Generator<Buffer> {
  let size = 0;
  for (const hash of chunkHashes(objects, content)) {
    const chunk = objects.get(hash);
    size += chunk.length;
    yield chunk;
  }
  if (size !== content.size) throw objects.damaged();
}

/** The first `size` bytes of an open file, or all of it, a chunk at a time. It closes the file. */
export function* readChunks(fd: number, size?: number): Generator<Buffer> {
  try {
    const end = size ?? fstatSync(fd).size;
    for (let at = 0; at < end; at += CHUNK_BYTES) yield readAt(fd, at, Math.min(CHUNK_BYTES, end - at));
  } finally {
    closeSync(fd);
  }
}

export function isStored(objects: Objects, content: Content): boolean {
  if (!objects.has(content.hash)) return false;
  return content.size <= CHUNK_BYTES || chunkHashes(objects, content).every((hash) => objects.has(hash));
}
