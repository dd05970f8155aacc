import { createHash } from "node:crypto";
import { closeSync, createReadStream, mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { formatBytes } from "@tool-host/core";
import { fileError } from "@tool-host/platform";
import { Fingerprint, messageOf, systemCode, ToolHostError, visible } from "@tool-host/protocol";
import { requireStorable } from "@tool-host/system";
import type { Header } from "tar-stream";
import * as z from "zod";
import { type BuiltinTools, Manifest, MANIFEST_FILE, MAX_MANIFEST_BYTES, parseManifest } from "./manifest.ts";
import { buildsOf, HEAD_BYTES, mayBeNative } from "./native.ts";

// Reading a bundle. Nothing in one is trusted: not its names, its kinds of entry, its modes or its manifest.

export const MAX_FILES = 50_000;
const MAX_PATH_BYTES = 700;
const MAX_BUILDS = 64;

/** What a bundle turned out to hold. */
export const Bundle = z.object({
  /** The SHA-256 of the whole archive. */
  fingerprint: Fingerprint,
  manifest: Manifest,
  files: z.int(),
  /** The size of the archive. */
  bytes: z.int(),
  /** The platforms for which it has native code. */
  builds: z.array(z.string()),
});
export type Bundle = z.infer<typeof Bundle>;

const SMALLER = "Install it without development dependencies";

export const tooMany = () =>
  new ToolHostError("LimitExceeded", `A plugin may have ${MAX_FILES} files and folders. ${SMALLER}.`);

export const tooLarge = (maxBytes: number) =>
  new ToolHostError(
    "LimitExceeded",
    `A plugin may hold ${formatBytes(maxBytes)} here. ${SMALLER}, or have maxPluginBytes raised on this machine.`,
  );

const refused = (problem: string) =>
  new ToolHostError("PluginFailed", `The plugin's bundle is refused: ${visible(problem)}.`);

const isPlain = (name: string) =>
  !["", ".", ".."].includes(name) && !/[\\\p{Cc}]/u.test(name) && Buffer.byteLength(name) <= 255;

const asDiskSees = (path: string) =>
  process.platform === "linux" ? path : path.normalize("NFC").toLowerCase();

/** The names so far. Each must be new, and lead down through folders only. */
class Names {
  private readonly isFolder = new Map<string, boolean>();

  admit({ name: path, type }: Header): void {
    const names = path.split("/");
    const fault = (why: string) => refused(`${path.slice(0, 200)} ${why}`);
    if (type !== "file") throw fault("is not a regular file");
    if (Buffer.byteLength(path) > MAX_PATH_BYTES || !names.every(isPlain))
      throw fault("is not a plain path inside the plugin");
    requireStorable({ real: `/${path}`, shown: visible(path) });
    let key = "";
    for (const [depth, name] of names.entries()) {
      key += `/${asDiskSees(name)}`;
      const [known, wanted] = [this.isFolder.get(key), depth < names.length - 1];
      if (known !== undefined && !(known && wanted)) throw fault("cannot be told from an earlier entry");
      if (this.isFolder.set(key, wanted).size > MAX_FILES) throw tooMany();
    }
  }

  hasFile(path: string): boolean {
    return this.isFolder.get(`/${asDiskSees(path)}`) === false;
  }
}

type TarEntry = AsyncIterable<Buffer> & { header: Header; offset: number };

const BLOCK = 512;
const inBlocks = (bytes: number) => Math.ceil(bytes / BLOCK) * BLOCK;

/**
 * Where an entry ends, if it begins at `start` with no extension but its name. Programs disagree on gaps and on other
 * extensions, and an owner who looks into the archive with `tar` must see the files that would run.
 */
function endOf({ header: { name, size, pax }, offset }: TarEntry, start: number): number {
  const record = Buffer.byteLength(` path=${name}\n`);
  const extension = pax ? BLOCK + inBlocks(record + String(record + String(record).length).length) : 0;
  if (offset !== start + extension || (pax && Object.keys(pax).join() !== "path"))
    throw refused(`${name.slice(0, 200)} is stored in an unusual way`);
  return offset + BLOCK + inBlocks(size);
}

/** Reads an entry to its end, into a new file if `path` is given, and gives about its first `kept` bytes. */
async function drain(entry: TarEntry, kept: number, path: string | undefined): Promise<Buffer> {
  if (path !== undefined) mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const file = path === undefined ? path : openSync(path, "wx", entry.header.mode & 0o100 ? 0o700 : 0o600);
  const head: Buffer[] = [];
  try {
    for await (const chunk of entry) {
      if (kept > 0) head.push(chunk);
      kept -= chunk.length;
      if (file !== undefined) writeFileSync(file, chunk);
    }
  } finally {
    if (file !== undefined) closeSync(file);
  }
  return Buffer.concat(head);
}

/**
 * Checks every entry of the archive at `path`, and with `into`, an empty folder, also unpacks it. The fingerprint is
 * that of the very bytes that were unpacked.
 */
export async function readBundle(path: string, builtin: BuiltinTools, into?: string): Promise<Bundle> {
  const tar = (await import("tar-stream")).default.extract();
  const [hash, names, builds] = [createHash("sha256"), new Names(), new Set<string>()];
  const source = createReadStream(path, { highWaterMark: 256 * 1024 }).on("data", (chunk) =>
    hash.update(chunk),
  );
  const fed = pipeline(source, tar as unknown as NodeJS.WritableStream);
  fed.catch(() => undefined);
  let manifest: Manifest | undefined;
  let [files, end] = [0, 0];
  try {
    for await (const entry of tar as AsyncIterable<unknown> as AsyncIterable<TarEntry>) {
      const { name } = entry.header;
      names.admit(entry.header);
      [files, end] = [files + 1, endOf(entry, end)];
      const kept = name === MANIFEST_FILE ? MAX_MANIFEST_BYTES + 1 : mayBeNative(name) ? HEAD_BYTES : 0;
      const head = await drain(entry, kept, into && join(into, name));
      if (name === MANIFEST_FILE) manifest = parseManifest(head, builtin);
      else if (kept > 0 && builds.size < MAX_BUILDS)
        for (const build of buildsOf(name, head)) builds.add(build);
    }
    await fed;
  } catch (error) {
    source.destroy();
    if (error instanceof ToolHostError || systemCode(error)?.match(/^E[A-Z]+$/))
      throw fileError(error, "The plugin's bundle");
    throw refused(`it is no whole tar archive (${messageOf(error)})`);
  }
  if (!manifest) throw refused(`it has no ${MANIFEST_FILE}`);
  if (!names.hasFile(manifest.main))
    throw refused(`it has no ${manifest.main.slice(0, 200)}, which ${MANIFEST_FILE} names as main`);
  return { fingerprint: hash.digest("hex"), manifest, files, bytes: source.bytesRead, builds: [...builds] };
}
