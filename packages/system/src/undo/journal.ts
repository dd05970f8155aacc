import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { Version } from "@tool-host/core";
import { makePrivateFolder, roomOnDisk, withFileErrors } from "@tool-host/platform";
import { orUndefined, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import { fileIdentity } from "./version.ts";

/** Who is at work in a folder: a process that a call waits for, one that runs beside the owner, or none. */
export const AUTHORS = ["command", "unsure", "owner"] as const;
export type Author = (typeof AUTHORS)[number];

/** The top folder of a snapshot. */
export const TopFolder = z.strictObject({
  hash: z.string().regex(/^[0-9a-f]{64}$/),
  size: z.int().nonnegative(),
  mode: z.int().nonnegative(),
  stamp: z.int().nonnegative(),
});
export type TopFolder = z.infer<typeof TopFolder>;

/** In bytes, with `/` between names: from the workspace, which is "", or absolute if it lies outside. */
const Path = z.string().refine((path) => !/(^|\/)\.\.?(\/|$)|.\/(\/|$)|\0/.test(path));

const Change = z.object({
  path: Path,
  time: z.number(),
  before: Version.optional(),
  after: Version.optional(),
  /** Where `after` was moved from. */
  from: Path.optional(),
  /** The latest change at this path did not happen after all. */
  isVoid: z.literal(true).optional(),
});

/** The folder's whole state. What differs from the checkpoint before is the work of `by`, but for the changes between the two. */
const Checkpoint = z.object({
  top: TopFolder,
  by: z.enum(AUTHORS),
  /** When `by` took over. */
  since: z.number(),
  /** When `by` stopped, if nobody was watching then. What was written later is the owner's. */
  until: z.number().optional(),
  /** It comes from a scan, which also finds earlier writes that no watcher is told of, as through a memory map. */
  isRecheck: z.boolean().optional(),
  /** The folder itself was not there. */
  isGone: z.boolean().optional(),
});
export type Checkpoint = z.infer<typeof Checkpoint>;

/** Times are in milliseconds. */
const JournalLine = z.union([
  Change,
  Checkpoint,
  /** From now on, this author is at work. */
  z.object({ during: z.enum(AUTHORS), time: z.number() }),
  /** The next checkpoint is being read off the disk, so it may or may not show the changes that follow. */
  z.object({ scanning: z.literal(true) }),
]);
export type JournalLine = z.infer<typeof JournalLine>;

const FORMAT = 1;
const Header = z.object({ format: z.int() });

/** A smaller file is copied with no look at the disk's room and no flush, so that a small edit stays quick. */
const SMALL_BYTES = 1024 * 1024;
/** A larger file is linked even if it has other names, through which it could still change. */
export const LARGE_BYTES = 32 * 1024 * 1024;

/** How much of the disk `device` it takes to keep a file. On that same disk, another name for it does. */
export const roomToKeep = ({ dev, nlink, size }: fs.Stats, device: number | undefined) =>
  dev === device && (nlink === 1 || size > LARGE_BYTES) ? 0 : size;

export const hasRoomIn = (folder: string, bytes: number) =>
  bytes <= SMALL_BYTES || bytes <= roomOnDisk(fs.statfsSync(folder));

interface KeepOptions {
  /** It goes on under another name, and may be written to there, so only a copy will do. */
  isLiving?: boolean;
  /** Opens it for reading, if that takes more than its path. */
  open?: () => number;
  /** Is given the content, if that is small and is copied. */
  onRead?: (bytes: Buffer) => void;
}

/**
 * What one visit or one restore changed, in order, with the files that it replaced or deleted. It is a folder: a file of
 * JSON lines that is only added to, and the kept files. Several processes may add to it at once.
 */
export class Journal {
  readonly path: string;
  /** The identities of the large new files that this process has recorded. */
  readonly largeFiles = new Set<string>();
  /** By real path, each run of changes that this process has recorded: its latest file, and the size of them all. */
  readonly runs = new Map<string, { last: Version; bytes: number }>();
  private fd: number | undefined;
  private device: number | undefined;

  constructor(readonly folder: string) {
    this.path = join(folder, "journal.jsonl");
  }

  add(line: JournalLine): void {
    this.append(this.encode(line));
  }

  /** The line break comes first, so that a line cut short by a full disk does not spoil the next. */
  encode(line: JournalLine): string {
    if ("path" in line && line.after && line.after.size > LARGE_BYTES)
      this.largeFiles.add(fileIdentity(line.after));
    return `\n${JSON.stringify(line)}`;
  }

  /** Adds any number of encoded lines with one write. */
  append(encoded: string): void {
    fs.writeFileSync(this.open(), encoded);
  }

  /**
   * A line that was cut short or damaged is passed over. What it told of then counts as the owner's, and stays. `from` is a
   * size that the journal has had.
   */
  *lines(from = 0): Generator<JournalLine> {
    const bytes = withFileErrors(this.path, () => this.read(from));
    for (let start = 0, end; start < bytes.length; start = end + 1) {
      end = bytes.indexOf(10, start);
      if (end < 0) end = bytes.length;
      const value = orUndefined<unknown>(() => JSON.parse(bytes.toString("utf8", start, end)));
      if (start === 0 && (Header.safeParse(value).data?.format ?? FORMAT) > FORMAT)
        throw new ToolHostError(
          "ProtocolMismatch",
          `${this.path} was written by a newer tool-host. Upgrade tool-host.`,
        );
      const { data } = JournalLine.safeParse(value);
      if (data) yield data;
    }
  }

  keptAt(name: string): string {
    return join(this.folder, name);
  }

  roomFor(stats: fs.Stats): number {
    this.open();
    return roomToKeep(stats, this.device);
  }

  hasRoom(bytes: number): boolean {
    return hasRoomIn(this.folder, bytes);
  }

  /** Keeps the file at `at`, which is about to lose that name, and gives its name here. */
  async keep(at: fs.PathLike, stats: fs.Stats, options: KeepOptions = {}): Promise<string> {
    const name = randomUUID();
    if (options.isLiving || this.roomFor(stats) > 0 || !tryLink(at, this.keptAt(name)))
      await this.copy(at, stats, this.keptAt(name), options).catch((error: unknown) => {
        this.drop(name);
        throw error;
      });
    return name;
  }

  drop(name: string | undefined): void {
    if (name !== undefined) fs.rmSync(this.keptAt(name), { force: true });
  }

  close(): void {
    if (this.fd !== undefined) fs.closeSync(this.fd);
    this.fd = undefined;
  }

  private read(from: number): Buffer {
    if (!fs.existsSync(this.path)) return Buffer.alloc(0);
    const fd = fs.openSync(this.path, "r");
    try {
      const bytes = Buffer.allocUnsafe(Math.max(0, fs.fstatSync(fd).size - from));
      return bytes.subarray(0, fs.readSync(fd, bytes, { position: from }));
    } finally {
      fs.closeSync(fd);
    }
  }

  private async copy(at: fs.PathLike, { size, ino }: fs.Stats, to: string, { open, onRead }: KeepOptions) {
    this.open();
    if (!this.hasRoom(size))
      throw new ToolHostError(
        "DiskFull",
        `The disk of ${this.folder} has no room for a copy. Free some space.`,
      );
    // Held open, so that nothing can be swapped in for it: neither a link nor a pipe.
    const fd =
      open?.() ?? fs.openSync(at, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
    try {
      const seen = fs.fstatSync(fd);
      const source = process.platform === "linux" ? `/proc/self/fd/${fd}` : at;
      if (seen.ino !== ino || !seen.isFile()) throw changedMeanwhile();
      if (size <= SMALL_BYTES) {
        const bytes = fs.readFileSync(fd);
        onRead?.(bytes);
        return fs.writeFileSync(to, bytes, { mode: 0o600 });
      }
      await fs.promises.copyFile(source, to, fs.constants.COPYFILE_FICLONE);
      fs.chmodSync(to, 0o600);
      await fs.promises.appendFile(to, "", { flush: true });
      const now = fs.lstatSync(at);
      if (now.ino !== ino || now.ctimeMs !== seen.ctimeMs) throw changedMeanwhile();
    } finally {
      fs.closeSync(fd);
    }
  }

  private open(): number {
    if (this.fd !== undefined) return this.fd;
    makePrivateFolder(this.folder);
    const fd = (this.fd = fs.openSync(this.path, "a", 0o600));
    const { dev, size } = fs.fstatSync(fd);
    this.device = dev;
    if (size === 0) fs.writeFileSync(fd, JSON.stringify({ format: FORMAT }));
    return fd;
  }
}

const changedMeanwhile = () =>
  new ToolHostError(
    "FileChanged",
    "Another program changed a file while a copy of it was being kept, so it was left as it is. Try again when it is at rest.",
  );

/** Fails between two mounts, on a disk without hard links, and for another user's file. */
export function tryLink(from: fs.PathLike, to: fs.PathLike): boolean {
  try {
    fs.linkSync(from, to);
    return true;
  } catch {
    return false;
  }
}
