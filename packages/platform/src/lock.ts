import {
  closeSync,
  fstatSync,
  linkSync,
  lstatSync,
  openSync,
  readFileSync,
  rmSync,
  unlinkSync,
  utimesSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { orUndefined, systemCode, ToolHostError, unlessMissing } from "@tool-host/protocol";
import { fileError } from "./file-errors.ts";
import { makePrivateFolder } from "./home.ts";
import { hasDied, isElsewhere, processMark } from "./process-identity.ts";

/** A lock is nameless only while it is being taken, so one this old was left by a process that was killed. */
const STALE_MS = 5_000;
const PATIENCE_MS = 3 * STALE_MS;
/** For the lock of a process that cannot be told from here to be alive, as in another container. */
const FOREIGN_STALE_MS = 60_000;

type Release = () => void;

let ownMark: string | undefined;

/**
 * Runs `work` while nobody else holds the lock on `path`. Others wait, so `work` must be brief. The lock is a file that
 * names its holder, who on Linux keeps it for as long as it lives: one that stalled would go on to overwrite what the
 * next has written.
 */
export function withLock<T>(path: string, work: () => T | Promise<T>): Promise<T> {
  const lock = `${path}.lock`;
  return holding(
    path,
    work,
    () => takeLock(lock),
    () => clearIfStale(lock),
  );
}

/** Far within `FOREIGN_STALE_MS`, which counts from the date that a link shares with its file. */
const REDATE_MS = 5_000;

/**
 * `withLock` on one path, for the one process that takes it all the time. It keeps a file that names it and takes the
 * lock by linking that, which costs a quarter of making a file.
 */
export class FrequentLock {
  private readonly lock: string;
  private readonly holder: string;
  private canLink = false;
  private datedAt = 0;

  constructor(private readonly path: string) {
    this.lock = `${path}.lock`;
    this.holder = `${path}.holder.lock`;
  }

  hold<T>(work: () => T): Promise<T> {
    return holding(
      this.path,
      work,
      () => this.take(),
      () => clearIfStale(this.lock),
    );
  }

  close(): void {
    orUndefined(() => unlinkSync(this.holder));
  }

  private take(): Release | undefined {
    try {
      if (Math.abs(Date.now() - this.datedAt) > REDATE_MS) this.redate();
      if (this.canLink) {
        linkSync(this.holder, this.lock);
        return releaseOf(this.lock);
      }
    } catch (error) {
      if (systemCode(error) === "EEXIST") return undefined;
      // The file was deleted, or the disk is full or has no links.
      this.canLink = false;
    }
    return takeLock(this.lock);
  }

  private redate(): void {
    const seconds = (this.datedAt = Date.now()) / 1000;
    if (this.canLink) return utimesSync(this.holder, seconds, seconds);
    // Not written over: the file of a process that was killed may also be the lock that it left.
    rmSync(this.holder, { force: true });
    writeFileSync(this.holder, (ownMark ??= processMark()), { mode: 0o600, flag: "wx" });
    this.canLink = true;
  }
}

const releaseOf = (lock: string) => () => unlessMissing(() => unlinkSync(lock));

const outlive = () => undefined;

/** In turn, or the second of two waiters would remove the lock that the first has taken since. */
async function clearIfStale(lock: string): Promise<void> {
  if (!isStale(lock)) return;
  const { default: lockfile } = await import("proper-lockfile");
  // Unless someone else listens, that library lets a write past `ulimit -f` end the process, where Node only fails it.
  if (!process.listeners("SIGXFSZ").includes(outlive)) process.on("SIGXFSZ", outlive);
  await holding(
    lock,
    // In format 1 a lock may be a folder.
    () => isStale(lock) && rmSync(lock, { force: true, recursive: true }),
    () => lockfile.lockSync(lock, { stale: STALE_MS, realpath: false }),
  );
}

function takeLock(lock: string): Release | undefined {
  let file: number;
  const mark = (ownMark ??= processMark());
  try {
    file = openSync(lock, "wx", 0o600);
  } catch (error) {
    if (systemCode(error) === "ENOENT") makePrivateFolder(dirname(lock));
    else if (systemCode(error) !== "EEXIST") throw error;
    return undefined;
  }
  try {
    writeSync(file, mark);
  } catch {
    // On a full disk the lock stays nameless, and holds for as long as such a one does.
  }
  // It was nameless for a moment, and a stall just then may have lost it.
  const isHeld = fstatSync(file).nlink > 0;
  closeSync(file);
  return isHeld ? releaseOf(lock) : undefined;
}

function isStale(lock: string): boolean {
  let [ageMs, mark] = [0, ""];
  try {
    ageMs = Date.now() - lstatSync(lock).mtimeMs;
    mark = readFileSync(lock, "utf8");
  } catch (error) {
    if (systemCode(error) === "ENOENT") return false;
  }
  if (mark === "") return Math.abs(ageMs) > STALE_MS;
  if (hasDied(mark)) return true;
  const isNeighbour = mark !== ownMark && !isElsewhere(mark);
  // Only Linux tells a process from a later one with its id, which elsewhere would keep the lock for all of its life.
  return !(isNeighbour && process.platform === "linux") && Math.abs(ageMs) > FOREIGN_STALE_MS;
}

/** `take` gives nothing, or throws ELOCKED, while another holds the lock. */
async function holding<T>(
  path: string,
  work: () => T | Promise<T>,
  take: () => Release | undefined,
  whileHeld?: () => Promise<void>,
): Promise<T> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    let release: Release | undefined;
    try {
      release = take();
    } catch (error) {
      if (systemCode(error) !== "ELOCKED") throw fileError(error, path);
    }
    if (!release) {
      if (Date.now() > deadline) {
        throw new ToolHostError(
          "FileInUse",
          `Another tool-host process keeps ${path} locked. If one is suspended, resume or end it. Then try again.`,
        ).explained({
          en: `Another tool-host program is keeping “${path}” to itself. Try again in a moment. If that does not help, restart the computer.`,
          zh: `另一个 tool-host 程序正占用着“${path}”。请稍后重试；如果仍然不行，请重启电脑。`,
        });
      }
      await whileHeld?.();
      await sleep(2 + Math.random() * 10);
      continue;
    }
    try {
      // Synchronous work gives the lock back in the same tick, so tasks of one process never wait on each other.
      const result = work();
      return result instanceof Promise ? await result : result;
    } finally {
      release();
    }
  }
}
