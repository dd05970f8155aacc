// A document's text, which is worked out once for each content.
import { createHash, hash } from "node:crypto";
import {
  createReadStream,
  createWriteStream,
  existsSync,
  readFileSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Located } from "@tool-host/core";
import { VERSION } from "@tool-host/platform";
import { hasCode, type Image, orUndefined, ToolHostError, unlessAborted, visible } from "@tool-host/protocol";
import {
  type Document,
  type DocumentContext,
  type DocumentOutline,
  isSettled,
  OpenFile,
  type Section,
  TrustedDisks,
} from "@tool-host/system";
import { MAX_DOCUMENT_BYTES } from "./limits.ts";
import type { Job } from "./messages.ts";
import { runReader } from "./readers.ts";
import { folderOfTexts, writeAll } from "./text-folder.ts";

/** It goes up whenever a document would come out differently. */
const TEXT_FORMAT = 1;
const MAX_REMEMBERED = 20_000;
const MAX_HELD_SECTIONS = 100_000;
/** A failure may be for want of time on a busy machine. */
const FAILURE_MS = 5 * 60_000;

/** By a file's stamp, where that proves its content. */
const hashes = new Map<string, string>();
/** By the path of its text. It resolves to undefined for a file that is no document. */
const outlines = new Map<string, Promise<DocumentOutline | undefined>>();
let heldSections = 0;
const NEVER = new AbortController().signal;

function remember<T>(map: Map<string, T>, key: string, value: T): T {
  for (const oldest of map.keys()) if (map.size < MAX_REMEMBERED || !map.delete(oldest)) break;
  map.set(key, value);
  return value;
}

async function hashOf(file: OpenFile, real: string, signal: AbortSignal): Promise<string> {
  const { dev, ino, size, mtimeMs, ctimeMs } = file.stats;
  const [stamp, now] = [[dev, ino, size, mtimeMs, ctimeMs].join(), Date.now()];
  const known = hashes.get(stamp);
  if (known !== undefined) return known;
  const sha256 = await file.sha256(signal);
  return isSettled(file.stats, now) && new TrustedDisks().has(dev, real)
    ? remember(hashes, stamp, sha256)
    : sha256;
}

/** A job outlasts the call that asked for it, so that the next call finds it done. It opens the file anew for that. */
async function run(path: Located, sha256: string, job: Job): Promise<DocumentOutline | undefined> {
  async function* pieces() {
    const [file, digest] = [OpenFile.at(path), createHash("sha256")];
    try {
      for await (const piece of file.chunks(0, NEVER)) yield (digest.update(piece), piece);
    } finally {
      file.close();
    }
    if (digest.digest("hex") !== sha256)
      throw new ToolHostError("FileChanged", "changed while it was read. Try again.");
  }
  const reply = await runReader(pieces(), job);
  if ("error" in reply) throw new ToolHostError(reply.error.code, visible(reply.error.message));
  return reply.outline;
}

const sizeOf = (path: string) => statSync(path, { throwIfNoEntry: false })?.size;

async function convert(
  path: Located,
  sha256: string,
  textPath: string,
): Promise<DocumentOutline | undefined> {
  const outlinePath = `${textPath}.json`;
  let outline = orUndefined(() => JSON.parse(readFileSync(outlinePath, "utf8")) as DocumentOutline);
  if (outline && outline.bytes === sizeOf(textPath)) return outline;
  await writeAll([textPath, outlinePath], async ([text = "", json = ""]) => {
    outline = await run(path, sha256, { text });
    if (outline) writeFileSync(json, JSON.stringify(outline), { mode: 0o600 });
    return outline !== undefined;
  });
  return outline;
}

const isOfContent = (error: unknown) => hasCode(error, "EncodingError", "LimitExceeded");

async function outlineOf(
  path: Located,
  sha256: string,
  textPath: string,
): Promise<DocumentOutline | undefined> {
  const earlier = outlines.get(textPath);
  if (earlier) {
    try {
      const outline = await earlier;
      if (!outline || outline.bytes === sizeOf(textPath)) return outline;
    } catch (error) {
      // Any other failure may be about another file with this content.
      if (isOfContent(error)) throw error;
    }
  }
  const converting = remember(outlines, textPath, convert(path, sha256, textPath));
  const forget = () => outlines.get(textPath) === converting && outlines.delete(textPath);
  converting.then(
    (outline) =>
      (heldSections += outline?.sections.length ?? 0) > MAX_HELD_SECTIONS &&
      (outlines.clear(), (heldSections = 0)),
    (error: unknown) => (isOfContent(error) ? setTimeout(forget, FAILURE_MS).unref() : forget()),
  );
  return converting;
}

/** The reader's errors are sentences that lack their subject. */
function naming({ shown }: Located): (error: unknown) => never {
  return (error) => {
    if (!hasCode(error, "EncodingError", "LimitExceeded", "FileChanged")) throw error;
    throw new ToolHostError(error.code, `${shown} ${error.message}`);
  };
}

class Converted implements Document {
  constructor(
    readonly outline: DocumentOutline,
    readonly sha256: string,
    private readonly path: Located,
    private readonly textPath: string,
    private readonly signal: AbortSignal,
  ) {}

  async openText(sections?: Section[]): Promise<OpenFile> {
    const { textPath } = this;
    const open = (real: string) => OpenFile.at({ ...this.path, real });
    if (!sections) return open(textPath);
    const partPath = `${textPath}-${hash("sha256", sections.map(({ start }) => start).join()).slice(0, 16)}`;
    if (sizeOf(partPath) !== sections.reduce((sum, { start, end }) => sum + end - start, 0))
      await writeAll([partPath], async ([temporary = ""]) => {
        await pipeline(this.bytesOf(sections), createWriteStream(temporary, { mode: 0o600 }));
        return true;
      });
    return open(partPath);
  }

  async pictures(pages: number[]): Promise<Image[]> {
    const pathOf = (page: number) => `${this.textPath}-${page}.jpg`;
    const missing = pages.filter((page) => !existsSync(pathOf(page)));
    const draw = async (paths: string[]) => {
      await run(this.path, this.sha256, { pictures: missing.map((page, at) => [page, paths[at] ?? ""]) });
      return true;
    };
    if (missing.length > 0)
      await unlessAborted(writeAll(missing.map(pathOf), draw).catch(naming(this.path)), this.signal);
    return pages.map((page) => ({ mimeType: "image/jpeg", data: readFileSync(pathOf(page), "base64") }));
  }

  private async *bytesOf(sections: Section[]): AsyncGenerator<Buffer> {
    for (const { start, end } of sections) yield* createReadStream(this.textPath, { start, end: end - 1 });
  }
}

export async function openDocument(
  file: OpenFile,
  path: Located,
  { home, signal }: DocumentContext,
): Promise<Document | undefined> {
  if (file.stats.size > MAX_DOCUMENT_BYTES)
    throw new ToolHostError(
      "LimitExceeded",
      `${path.shown} is a document of ${file.stats.size} bytes, and the limit is ${MAX_DOCUMENT_BYTES / 2 ** 20} MiB. Read a smaller copy, or use a command.`,
    );
  const sha256 = await hashOf(file, path.real, signal);
  const textPath = join(folderOfTexts(home), `${sha256}-${VERSION}-${TEXT_FORMAT}`);
  const outline = await unlessAborted(outlineOf(path, sha256, textPath).catch(naming(path)), signal);
  return outline && new Converted(outline, sha256, path, textPath, signal);
}
