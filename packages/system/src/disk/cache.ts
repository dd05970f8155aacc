// Lists that are dear to work out again. They are held in memory while in use, and kept in the state folder's `cache/`.
// Nothing depends on them: a file that is missing, damaged or cannot be written is an empty list.
import { createHash, hash, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, open, readdir, readFile, rename, rm, stat, statfs, utimes } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { LeaseContext, Resource } from "@tool-host/core";
import { isNearlyFull } from "@tool-host/platform";

const MAX_CACHE_FILES = 512;
const MAX_CACHE_BYTES = 256 * 1024 * 1024;
const MAX_HELD_BYTES = 128 * 1024 * 1024;
const HELD_MS = 60_000;
/** Saving waits this long, so that it delays no answer and a burst of changes is saved once. */
const SAVE_MS = 1000;
const ROWS_A_LINE = 1000;

/** How a value is stored as rows of JSON. */
export interface CacheFormat<Value, Row> {
  /** With a version: rows are not checked again when they are read. */
  name: string;
  empty(): Value;
  add(value: Value, row: Row): void;
  rowsOf(value: Value): Iterable<Row>;
  /** The memory that it takes. */
  weigh(value: Value): number;
}

/** By file, the least lately used first. */
const held = new Map<string, { value: unknown; bytes: number; timer: NodeJS.Timeout }>();
const unsaved = new Map<string, () => Iterable<unknown>>();
let saving = Promise.resolve();
let saveTimer: NodeJS.Timeout | undefined;

function release(file: string): void {
  clearTimeout(held.get(file)?.timer);
  held.delete(file);
}

function hold(file: string, value: unknown, bytes: number): void {
  release(file);
  held.set(file, { value, bytes, timer: setTimeout(release, HELD_MS, file).unref() });
  let room = Math.min(
    MAX_HELD_BYTES,
    process.getBuiltinModule("node:v8").getHeapStatistics().heap_size_limit / 8,
  );
  for (const [other, each] of [...held].reverse()) if ((room -= each.bytes) < 0) release(other);
}

/** A file is lines that each hold a list of rows, and then the SHA-256 of its name and those lines. */
async function readValue<Value, Row>(file: string, format: CacheFormat<Value, Row>): Promise<Value> {
  const [bytes, value] = [await readFile(file), format.empty()];
  const end = bytes.lastIndexOf("\n") + 1;
  const digest = createHash("sha256").update(file).update(bytes.subarray(0, end)).digest("hex");
  if (digest !== bytes.toString("latin1", end)) return value;
  for (let at = 0; at < end; await nextTurn()) {
    const line = bytes.toString("utf8", at, (at = bytes.indexOf("\n", at) + 1));
    for (const row of JSON.parse(line) as Row[]) format.add(value, row);
  }
  await utimes(file, new Date(), new Date());
  return value;
}

async function writeRows(file: string, rows: Iterable<unknown>): Promise<void> {
  const [folder, temporary] = [dirname(file), `${file}.${randomUUID()}`];
  // Not with its parents, so that a state folder that was removed stays so.
  if (!existsSync(folder)) await mkdir(folder, 0o700);
  if (isNearlyFull(await statfs(folder))) return;
  const [out, digest] = [await open(temporary, "wx", 0o600), createHash("sha256").update(file)];
  try {
    const page: unknown[] = [];
    const writePage = () => {
      const line = `${JSON.stringify(page.splice(0))}\n`;
      digest.update(line);
      return out.appendFile(line);
    };
    for (const row of rows) if (page.push(row) === ROWS_A_LINE) await writePage();
    await writePage();
    await out.appendFile(digest.digest("hex"));
    await out.close();
    await rename(temporary, file);
  } finally {
    await out.close();
    await rm(temporary, { force: true });
  }
  await prune(folder);
}

/** Removes the files that were used longest ago. That also takes what a killed writer left. */
async function prune(folder: string): Promise<void> {
  const paths = (await readdir(folder)).map((name) => join(folder, name));
  const files = await Promise.all(paths.map(async (path) => ({ path, stats: await stat(path) })));
  let bytes = 0;
  for (const [at, { path, stats }] of files.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs).entries())
    if ((bytes += stats.size) > MAX_CACHE_BYTES || at >= MAX_CACHE_FILES) await rm(path, { force: true });
}

function saveAll(): Promise<void> {
  return (saving = saving.then(async () => {
    for (const [file, rows] of unsaved) {
      unsaved.delete(file);
      await writeRows(file, rows()).catch(() => undefined);
    }
  }));
}

/** The process may end with its lease. */
class SavedAtClose implements Resource {
  close = saveAll;
}

/** One cached value. All that name it alike in this process share it. */
export class Cached<Value, Row> {
  private readonly file: string;

  constructor(
    lease: LeaseContext,
    private readonly format: CacheFormat<Value, Row>,
    key: readonly unknown[],
  ) {
    lease.use(SavedAtClose);
    this.file = join(lease.config.home, "cache", `${format.name}-${hash("sha256", JSON.stringify(key))}`);
  }

  async load(): Promise<Value> {
    const { file, format } = this;
    const inMemory = held.get(file);
    if (inMemory) hold(file, inMemory.value, inMemory.bytes);
    if (inMemory) return inMemory.value as Value;
    if (!existsSync(file)) return format.empty();
    const value = await readValue(file, format).catch(() => format.empty());
    hold(file, value, format.weigh(value));
    return value;
  }

  store(value: Value): void {
    const { file, format } = this;
    hold(file, value, format.weigh(value));
    if (!held.has(file)) return;
    unsaved.set(file, () => format.rowsOf(value));
    saveTimer ??= setTimeout(() => void ((saveTimer = undefined), saveAll()), SAVE_MS).unref();
  }
}
