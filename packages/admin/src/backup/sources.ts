import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  lstatSync,
  openSync,
  readSync,
  statSync,
} from "node:fs";
import { join } from "node:path";
import { isWithin, realPath } from "@tool-host/core";
import { withFileErrors } from "@tool-host/platform";
import { ToolHostError, unlessMissing } from "@tool-host/protocol";
import type { ArchiveEntry } from "./archive.ts";
import { isContent, isExported, namesIn } from "./layout.ts";

// Finding and reading the files that go into an export.

const PIECE_BYTES = 1024 * 1024;

/** A file, and its name in the archive. */
export interface SourceFile {
  name: string;
  path: string;
  /** The real folder that it must lie in when it is opened, since an agent's program may be changing that. */
  within?: string;
}

/** The folder of one skill or plugin, or the like. */
const ITEM = /^(agent\/skills\/\.moved\/[^/]+|agent\/skills|agent\/plugins|hub\/\w+|host\/desktop)\/[^/]+$/;

/**
 * The files at and below `top`. A link is copied as what it leads to, since people link their settings and skills into
 * place. But a link inside a skill must lead to a file of that skill: a copy of anything else would be open to agents.
 */
export function* filesAt(
  top: SourceFile,
  skip: (path: string) => void = () => undefined,
  enters: (name: string) => boolean = () => true,
  above: { real: string; isItem: boolean }[] = [],
): Generator<SourceFile> {
  const { name, path } = top;
  if (!isExported(name) || !enters(name)) return;
  const own = lstatSync(path, { throwIfNoEntry: false });
  if (!own) return name.includes("\uFFFD") ? skip(path) : undefined;
  const stats = own.isSymbolicLink() ? (existsSync(path) ? statSync(path) : undefined) : own;
  if (!stats) return skip(path);
  const item = above.findLast(({ isItem }) => isItem);
  if (own.isSymbolicLink() && item && !(stats.isFile() && isWithin(item.real, realPath(path))))
    return skip(path);
  if (stats.isFile()) {
    yield name.startsWith("host/desktop/") ? { ...top, within: item?.real } : top;
    return;
  }
  const real = realPath(path);
  if (!stats.isDirectory() || above.some((folder) => folder.real === real)) return skip(path);
  const inside = [
    ...above,
    { real, isItem: isContent(name) && ITEM.test(name) && !name.endsWith("/.moved") },
  ];
  for (const child of namesIn(path))
    yield* filesAt({ name: `${name}/${child}`, path: join(path, child) }, skip, enters, inside);
}

/** An open file stays what it was when it is replaced, rotated or deleted, and what is appended later is not read. */
export interface PinnedFile extends ArchiveEntry {
  close: () => void;
}

/** Undefined if the file has gone. */
export function pin({ name, path, within }: SourceFile): PinnedFile | undefined {
  const flags = constants.O_RDONLY | constants.O_NONBLOCK;
  const file = withFileErrors(path, () => unlessMissing(() => openSync(path, flags)));
  if (file === undefined) return undefined;
  if (
    within !== undefined &&
    process.platform === "linux" &&
    !isWithin(within, realPath(`/proc/self/fd/${file}`))
  ) {
    closeSync(file);
    throw new ToolHostError(
      "LinkRefused",
      `${path} became a link while it was exported. Disconnect the agent, and try again.`,
    );
  }
  const { size, mode, mtimeMs } = fstatSync(file);
  const pieces = function* () {
    for (let at = 0; at < size;) {
      const piece = Buffer.allocUnsafe(Math.min(PIECE_BYTES, size - at));
      const count = readSync(file, piece, 0, piece.length, at);
      if (count === 0) throw new ToolHostError("FileChanged", `${path} shrank while it was read. Try again.`);
      at += count;
      yield piece.subarray(0, count);
    }
  };
  const about = { size, executable: (mode & 0o100) !== 0, mtimeMs: Math.max(0, Math.round(mtimeMs)) };
  return { name, ...about, content: pieces(), close: () => closeSync(file) };
}

/** For a file that never changes: it is open only while it is read. */
export function pinLater(source: SourceFile): PinnedFile | undefined {
  const first = pin(source);
  first?.close();
  function* pieces() {
    for (const { content } of opened([source])) {
      yield* content;
      return;
    }
    throw new ToolHostError("FileChanged", `${source.path} was removed while it was exported. Try again.`);
  }
  return first && { ...first, content: pieces(), close: () => undefined };
}

/** The whole file, in memory. */
export function load(source: SourceFile): (ArchiveEntry & { content: Buffer[] }) | undefined {
  for (const { content, close: _, ...header } of opened([source]))
    return { ...header, content: [...content] };
  return undefined;
}

/** Each is open until the next is asked for. */
export function* opened(sources: Iterable<SourceFile>): Generator<PinnedFile> {
  for (const source of sources) {
    const pinned = pin(source);
    try {
      if (pinned) yield pinned;
    } finally {
      pinned?.close();
    }
  }
}
