import {
  appendFileSync,
  constants,
  existsSync,
  fstatSync,
  ftruncateSync,
  readFileSync,
  renameSync,
  rmSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import { fileError, FrequentLock, isOnNetworkDisk, withFileErrors, withLock } from "@tool-host/platform";
import { messageOf, orUndefined, ToolHostError, unlessMissing } from "@tool-host/protocol";
import * as z from "zod";
import {
  type AuditEntry,
  type AuditEvent,
  boundEvent,
  CHAIN_START,
  followLine,
  lineStart,
  maskEvent,
  writeLine,
} from "./entry.ts";
import { HeldFile } from "./held-file.ts";
import { lastSurplus, linkAfter, readPart, segmentPath, SEGMENTS, segmentsIn } from "./segments.ts";
import { withChange } from "./wording.ts";

/**
 * The last entry, the size of the file that is being written, and the last entry that was dropped for room. Kept apart,
 * it shows a log that was cut at either end.
 */
const Head = z.object({
  version: z.literal(1),
  seq: z.int(),
  hash: z.string(),
  bytes: z.int(),
  dropped: z.object({ seq: z.int(), hash: z.string() }).optional(),
});
type Head = Omit<z.infer<typeof Head>, "version">;

const { O_APPEND, O_CREAT, O_RDWR } = constants;

/** The head is rewritten in place by one write of this size, which a kill cannot split. */
const HEAD_BYTES = 256;
const MAX_UNHEADED_BYTES = 128 * 1024 * 1024;

/** Appends to the hash-chained log. The host and the owner's commands may all do so at once. */
export class AuditLog {
  readonly path: string;
  readonly headPath: string;
  /** Given each entry that this process appends. */
  onEntry: ((entry: AuditEntry) => void) | undefined;
  /** What `maxBytes` last gave. */
  lastMaxBytes = Number.MAX_SAFE_INTEGER;
  /** The last entry that this process tried to append was not written. */
  hasFailed = false;
  /** The head as this process last wrote it, which then need not be parsed again. */
  private written: { text: string; head: Head } | undefined;
  private readonly file: HeldFile;
  private readonly headFile: HeldFile;
  /** Set while the files stay open between entries. */
  private lock: FrequentLock | undefined;

  constructor(
    readonly folder: string,
    private readonly setting: () => number = () => Number.MAX_SAFE_INTEGER,
  ) {
    this.path = join(folder, "audit.jsonl");
    this.headPath = join(folder, "audit-head.json");
    this.file = new HeldFile(this.path, O_RDWR | O_APPEND);
    this.headFile = new HeldFile(this.headPath, O_RDWR);
  }

  /** Makes each entry cheaper until `close`. Only the running host may, of which a state folder has one. */
  keepOpen(): void {
    // Windows keeps others from moving an open file's folder, and a network disk shows their writes only to who opens it.
    if (process.platform !== "win32" && !isOnNetworkDisk(this.folder))
      this.lock = new FrequentLock(this.path);
  }

  /** Entries can still be appended. */
  close(): void {
    this.lock?.close();
    this.lock = undefined;
    this.closeFiles();
  }

  /** Undefined while the settings cannot be read. They may have asked for more, so nothing is dropped meanwhile. */
  maxBytes(): number | undefined {
    return orUndefined(() => (this.lastMaxBytes = this.setting()));
  }

  /** `charge` is told how many bytes the entry took. */
  async append(event: AuditEvent, charge?: (bytes: number) => void): Promise<void> {
    try {
      const stored = boundEvent(withChange(maskEvent(event)));
      const write = () => {
        try {
          return this.write({ time: new Date().toISOString(), ...stored }, charge);
        } finally {
          if (!this.lock) this.closeFiles();
        }
      };
      const entry = await (this.lock?.hold(write) ?? withLock(this.path, write));
      this.hasFailed = false;
      this.onEntry?.(entry);
    } catch (error) {
      this.hasFailed = true;
      // A descriptor can go bad with its disk, and keeps the room of a log that is deleted to make some.
      orUndefined(() => this.closeFiles());
      throw fileError(error, this.path);
    }
  }

  /** For what must happen even when it cannot be recorded. Resolves to the reason if it was not. */
  tryAppend(event: AuditEvent, charge?: (bytes: number) => void): Promise<string | undefined> {
    return this.append(event, charge).then(() => undefined, messageOf);
  }

  /** The head of a log that is `logBytes` long. */
  readHead(logBytes: number): Head {
    const text = withFileErrors(this.headPath, () =>
      unlessMissing(() => readFileSync(this.headPath, "utf8")),
    );
    return this.parseHead(text ?? "", logBytes);
  }

  private closeFiles(): void {
    this.file.close();
    this.headFile.close();
  }

  private parseHead(text: string, logBytes: number): Head {
    if (text === this.written?.text) return this.written.head;
    if (text === "" && logBytes === 0 && segmentsIn(this.folder).length === 0)
      return { ...CHAIN_START, bytes: 0 };
    const head = orUndefined(() => Head.parse(JSON.parse(text)));
    if (head) return head;
    const fault = `${this.headPath} is missing, damaged or from a newer tool-host.`;
    const error = new ToolHostError(
      "FileIoError",
      `${fault} To begin a new log, move it and ${join(this.folder, "audit*.jsonl")} elsewhere.`,
    ).explained({
      en: "History is damaged, and what cannot be recorded is not done. Begin a new history under Overview.",
      zh: "记录已损坏，而无法记录的操作不会被执行。请在“概览”中开始新的记录。",
    });
    throw Object.assign(error, { cause: fault });
  }

  private write(entry: AuditEvent & { time: string }, charge?: (bytes: number) => void): AuditEntry {
    const maxBytes = this.maxBytes() ?? Infinity;
    const { fd: log, size } = this.file.open(O_CREAT);
    const headFile = withFileErrors(this.headPath, () => unlessMissing(() => this.headFile.open()));
    // Read each time: another process may have appended, and file times tick too seldom to tell.
    const stored = this.parseHead(headFile ? readPart(headFile.fd, 0, headFile.size) : "", size);
    const headFd = headFile?.fd ?? this.headFile.open(O_CREAT).fd;
    let head = size === stored.bytes ? stored : recover(log, stored, size);
    // Before the entry, so that a kill never leaves the head more than that one entry behind.
    if (head !== stored || stored.seq === 0) this.writeHead(headFd, head);
    const { line, link } = writeLine(head, entry);
    const bytes = Buffer.byteLength(line);
    const isFull = head.bytes > 0 && head.bytes + bytes > maxBytes / SEGMENTS;
    if (isFull) head = this.rotate(headFd, head, maxBytes);
    appendFileSync(isFull ? this.file.open(O_CREAT).fd : log, line);
    this.writeHead(headFd, { ...head, ...link, bytes: head.bytes + bytes });
    charge?.(bytes);
    return { seq: link.seq, ...entry };
  }

  /** Makes the file a segment, and drops the oldest. After a kill between any two steps, the log verifies and goes on. */
  private rotate(headFd: number, full: Head, maxBytes: number): Head {
    const path = segmentPath(this.folder, full.seq);
    // Only damage leaves something in the file with no entry since the last segment, which must not be replaced.
    if (existsSync(path)) return full;
    try {
      renameSync(this.path, path);
    } catch {
      return full; // Windows keeps a file that another program has open. The next entry tries again.
    }
    const segments = segmentsIn(this.folder).filter(({ lastSeq }) => lastSeq <= full.seq);
    const surplus = lastSurplus(segments, maxBytes);
    const head = { ...full, bytes: 0 };
    if (surplus && surplus.lastSeq > (head.dropped?.seq ?? 0)) head.dropped = linkAfter(surplus);
    this.writeHead(headFd, head);
    for (const segment of segments)
      if (segment.lastSeq <= (head.dropped?.seq ?? 0)) rmSync(segment.path, { force: true });
    return head;
  }

  private writeHead(fd: number, head: Head): void {
    const text = `${JSON.stringify({ version: 1, ...head }).padEnd(HEAD_BYTES - 1)}\n`;
    writeSync(fd, text, 0);
    this.written = { text, head };
  }
}

/**
 * Finds where to go on when the log is not as long as its head says. A writer that was killed leaves one entry past
 * the head, whole or not. Anything else is damage, which stays as it is for `audit verify` to show.
 */
function recover(log: number, head: Head, size: number): Head {
  if (size > head.bytes && size - head.bytes < MAX_UNHEADED_BYTES) {
    const extra = readPart(log, head.bytes, size);
    const link = extra.endsWith("\n") ? followLine(head, extra.slice(0, -1)) : undefined;
    if (link) return { ...head, ...link, bytes: size };
    const beginsLine = lineStart(head).startsWith(extra.slice(0, lineStart(head).length));
    if (!extra.includes("\n") && beginsLine) {
      ftruncateSync(log, head.bytes);
      return head;
    }
  }
  if (size > 0 && readPart(log, size - 1, size) !== "\n") appendFileSync(log, "\n");
  return { ...head, bytes: fstatSync(log).size };
}
