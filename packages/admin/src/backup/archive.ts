import { closeSync, fsyncSync, futimesSync, openSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileError, makePrivateFolder } from "@tool-host/platform";
import { systemCode, ToolHostError, visible } from "@tool-host/protocol";
import { requireStorable } from "@tool-host/system";
import * as z from "zod";
import { ROLES } from "../roles.ts";
import { isExported, isSecrets } from "./layout.ts";

// The records of an export's sealed file. docs/reference/file-formats.md gives the format.

export const KIND = "machine";
const VERSION = 1;
const MAX_FILES = 1_000_000;
const MAX_NAME_BYTES = 1024;

const Text = z.string().regex(/^[^\0]*$/);

/** A file or folder from outside the state folder, and the name of its copy in the archive. */
const ExternalCopy = z.object({ kind: z.enum(["plugin", "skills", "tls"]), from: Text, to: Text });
export type ExternalCopy = z.infer<typeof ExternalCopy>;

const ExportManifest = z.object({
  exportedAt: z.iso.datetime(),
  machine: Text,
  platform: Text,
  /** Each as it was spelled and, if that differs, as it really is. */
  userHomes: z.array(Text),
  stateFolders: z.array(Text),
  secrets: z.partialRecord(z.enum(ROLES), z.record(z.string(), z.string())),
  carried: z.array(ExternalCopy),
  /** Sentences about what stayed behind. */
  leftOut: z.array(z.string()),
});
export type ExportManifest = z.infer<typeof ExportManifest>;

const EntryHeader = z.object({
  name: z.string(),
  size: z.int().nonnegative(),
  executable: z.boolean(),
  mtimeMs: z.int().min(0).max(8.64e15),
});
type EntryHeader = z.infer<typeof EntryHeader>;

const End = z.object({ files: z.int() });

export interface ArchiveEntry extends EntryHeader {
  content: Iterable<Buffer>;
}

interface Totals {
  files: number;
  bytes: number;
}

const toRecord = (value: object) => Buffer.from(JSON.stringify(value));

/** `totals` is counted up on the way. */
export function* pack(manifest: ExportManifest, entries: Iterable<ArchiveEntry>, totals: Totals) {
  yield toRecord({ version: VERSION, ...manifest });
  for (const { name, size, executable, mtimeMs, content } of entries) {
    if (!isPlain(name) || ++totals.files > MAX_FILES)
      throw new ToolHostError(
        "LimitExceeded",
        `${visible(name)} does not fit: an export holds ${MAX_FILES} files, with names of ${MAX_NAME_BYTES} bytes.`,
      );
    yield toRecord({ name, size, executable, mtimeMs });
    yield* content;
    totals.bytes += size;
  }
  yield toRecord({ files: totals.files });
}

const refused = (why: string) =>
  new ToolHostError("EncodingError", `The export is refused: ${why}. Nothing was changed. Export it again.`);

function isPlain(name: string): boolean {
  const odd = process.platform === "win32" ? /[\\:\0\p{Cs}]/u : /[\0\p{Cs}]/u;
  const isStep = (step: string) => !["", ".", ".."].includes(step) && Buffer.byteLength(step) <= 255;
  return Buffer.byteLength(name) <= MAX_NAME_BYTES && !odd.test(name) && name.split("/").every(isStep);
}

function requireStateName(name: string): void {
  const shown = visible(name.slice(0, 200));
  if (!isPlain(name) || !isExported(name) || isSecrets(name) || ROLES.some((role) => role === name))
    throw refused(`${shown} is not the name of a file in a state folder`);
  requireStorable({ real: `/${name}`, shown });
}

/** No error quotes a record, which may hold secrets. */
function parse<T>(record: Buffer, schema: z.ZodType<T>, what: string): T {
  try {
    return schema.parse(JSON.parse(record.toString()));
  } catch {
    throw refused(`${what} cannot be read`);
  }
}

function parseManifest(record: Buffer): ExportManifest {
  const { version } = parse(record, z.object({ version: z.int().positive() }), "its manifest");
  if (version > VERSION)
    throw new ToolHostError(
      "ProtocolMismatch",
      `The export was written by a newer tool-host (format ${version}). Nothing was changed. Upgrade tool-host here.`,
    );
  const manifest = parse(record, ExportManifest, "its manifest");
  for (const { to } of manifest.carried) {
    requireStateName(to);
    if (!/^(agent\/plugins|agent\/skills\/\.moved|hub\/tls)\/[^/]+$/.test(to))
      throw refused(`${visible(to)} is no place for a copy`);
  }
  return manifest;
}

function create(folder: string, { name, executable }: EntryHeader): number {
  try {
    makePrivateFolder(dirname(join(folder, name)));
    return openSync(join(folder, name), "wx", executable ? 0o700 : 0o600);
  } catch (error) {
    if (!["EEXIST", "ENOTDIR", "EISDIR"].includes(systemCode(error) ?? "")) throw error;
    throw refused(`this disk cannot tell ${visible(name)} from another name in it`);
  }
}

/** Checks the records, and writes their files into the empty `folder`: those that are not `wanted`, with no content. */
export async function unpack(
  records: AsyncIterator<Buffer, void> | Iterator<Buffer, void>,
  folder: string,
  wanted: (name: string) => boolean = () => true,
): Promise<Totals & { manifest: ExportManifest }> {
  const next = async () => {
    const record = await records.next();
    if (record.done) throw refused("it ends too soon");
    return record.value;
  };
  const manifest = parseManifest(await next());
  for (let [files, bytes] = [0, 0]; files <= MAX_FILES; files++) {
    const header = parse(await next(), z.union([EntryHeader, End]), "a file's header");
    if ("files" in header) {
      if (header.files !== files || !(await records.next()).done) throw refused("its end is misplaced");
      return { manifest, files, bytes };
    }
    requireStateName(header.name);
    let file: number | undefined;
    try {
      file = create(folder, header);
      for (let left = header.size; left > 0;) {
        const piece = await next();
        if (piece.length === 0 || (left -= piece.length) < 0)
          throw refused(`${visible(header.name)} is not of its stated size`);
        if (wanted(header.name)) writeFileSync(file, piece);
      }
      futimesSync(file, new Date(), new Date(header.mtimeMs));
      fsyncSync(file);
    } catch (error) {
      throw fileError(error, join(folder, header.name));
    } finally {
      if (file !== undefined) closeSync(file);
    }
    bytes += header.size;
  }
  throw refused(`it has more than ${MAX_FILES} files`);
}
