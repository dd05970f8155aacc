import { randomFillSync } from "node:crypto";
import { appendFileSync, existsSync, rmSync, statfsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileError, followLocal, isNearlyFull, roomOnDisk, serveLocal } from "@tool-host/platform";
import { deferred, throwIfAborted, ToolHostError } from "@tool-host/protocol";
import * as z from "zod";
import type { SnapshotHost } from "../host.ts";
import { type Snapshot, SnapshotDirectory, type StoreCatalog } from "./catalog.ts";
import { Objects } from "./objects.ts";

/** One folder's snapshots, while this task alone may use them. */
export interface Store extends SnapshotDirectory {
  state: SnapshotHost;
  objects: Objects;
}

export interface StoreOptions {
  /** The real path of the workspace. */
  root: string;
  signal?: AbortSignal;
  /** Told when another task has held the store for a while. */
  onWait?: () => void;
  /** Looks for damage first, in all packs or in those that were written to, so that a snapshot stores that part anew. */
  check?: "all" | "changed";
  /** From the last use, if the signal is the same. It saves reading the packs' indexes. */
  objects?: Objects;
}

export const NEVER = new AbortController().signal;
/** A wait shorter than this is not worth a word. */
export const NOTICEABLE_MS = 2_000;

/** The lock is a socket. It may be held for minutes, a kill frees it at once, and waiters wake as it closes. */
async function lock(path: string, signal: AbortSignal): Promise<() => Promise<void>> {
  for (;;) {
    throwIfAborted(signal);
    const released = deferred();
    const server = await serveLocal(path, () => released.promise);
    if (server) return () => server.close().finally(released.resolve);
    if (!(await followLocal(path, {}, z.unknown(), () => undefined, signal))) await sleep(5);
  }
}

/** Runs `work` once no other task or process holds the directory. */
export async function withDirectory<T>(
  { folder }: Pick<SnapshotDirectory, "folder">,
  { signal = NEVER, onWait }: Pick<StoreOptions, "signal" | "onWait">,
  work: () => Promise<T>,
): Promise<T> {
  const waiting = onWait && setTimeout(onWait, NOTICEABLE_MS);
  const release = await lock(`${folder}.sock`, signal)
    .catch((error: unknown) => Promise.reject(fileError(error, folder)))
    .finally(() => clearTimeout(waiting));
  return work().finally(release);
}

/** Drops the damaged objects. True if there were any, and `objects` must be opened anew. */
async function dropDamaged({ catalog }: SnapshotDirectory, objects: Objects, check: "all" | "changed") {
  const { checkedAt } = catalog.read();
  const since = check === "all" || !checkedAt ? -Infinity : Date.parse(checkedAt);
  const damaged = await objects.findDamaged(since);
  if (damaged.size === 0) return false;
  const hashes = [...damaged].map((object) => objects.index.hashOf(object));
  await catalog.update((draft) => (draft.damaged = [...new Set([...(draft.damaged ?? []), ...hashes])]));
  await objects.keepOnly((object) => !damaged.has(object));
  return true;
}

/** Takes off the list of damaged objects those that have been stored anew. */
export function forgetRepaired(draft: StoreCatalog, { objects }: Store): void {
  const lost = draft.damaged?.filter((hash) => !objects.has(hash));
  draft.damaged = lost?.length ? lost : undefined;
}

/** Runs `work` on the store of the folder at `root`, once no other task or process does. */
export function withStore<T>(
  state: SnapshotHost,
  use: StoreOptions,
  work: (store: Store) => Promise<T>,
): Promise<T> {
  const directory = new SnapshotDirectory(state.snapshotsFolder, use.root);
  const open = () => Objects.open(join(directory.folder, "packs"), use.signal ?? NEVER);
  return withDirectory(directory, use, async () => {
    let objects = use.objects?.isCurrent() ? use.objects : await open();
    try {
      if (use.check && (await dropDamaged(directory, objects, use.check))) objects = await open();
      return await work(Object.assign(directory, { state, objects }));
    } finally {
      objects.close();
    }
  });
}

export function snapshotOf({ catalog }: SnapshotDirectory, id: string): Snapshot {
  const found = catalog.read().snapshots.find((snapshot) => snapshot.id === id);
  if (found) return found;
  throw new ToolHostError(
    "FileNotFound",
    `There is no snapshot ${id}. See tool-host snapshot list.`,
  ).explained({ en: "That copy is no longer kept.", zh: "这个副本已不再保留。" });
}

// A command can fill the disk to its last byte, and undo must still be able to record what it does. So some room is
// held in files: one for the host, and one for the owner's commands, which a job that keeps writing cannot take from them.

const HOLDERS = ["host", "owner"] as const;
const [MOST_BYTES, PIECE_BYTES] = [4 * 1024 * 1024, 16 * 1024];

const fileOf = (folder: string, holder: string) => join(folder, `reserve-${holder}.part`);

export function holdReserve(folder: string): void {
  for (const file of HOLDERS.map((holder) => fileOf(folder, holder)).filter((each) => !existsSync(each))) {
    const disk = statfsSync(folder);
    const bytes = Math.floor(Math.min(MOST_BYTES, (disk.blocks * disk.bsize) / 64));
    if (roomOnDisk(disk) < 2 * bytes) continue;
    // Random, since some disks store zeros in no room at all. In pieces, since memory that is kept slows every fork.
    const piece = Buffer.alloc(PIECE_BYTES);
    for (let at = 0; at < bytes; at += PIECE_BYTES)
      appendFileSync(file, randomFillSync(piece), { mode: 0o600 });
  }
}

/** Frees that room if the disk is nearly full. */
export function useReserve(folder: string, holder: (typeof HOLDERS)[number]): void {
  const file = fileOf(folder, holder);
  if (existsSync(file) && isNearlyFull(statfsSync(folder))) rmSync(file, { force: true });
}
