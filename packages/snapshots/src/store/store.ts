import { randomFillSync } from "node:crypto";
import { appendFileSync, existsSync, rmSync, statfsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileError, followLocal, isNearlyFull, roomOnDisk, serveLocal } from "@tool-host/platform";
import { deferred, throwIfAborted, ToolHostError } from "@tool-host/protocol";
import { folderIdentity } from "@tool-host/system";
import * as z from "zod";
import type { Background } from "../background.ts";
import type { SnapshotHost } from "../host.ts";
import { type Snapshot, SnapshotDirectory, type StoreCatalog } from "./catalog.ts";
import { Objects } from "./objects.ts";

/** One folder's snapshots, while this task alone may use them. */
export interface Store extends SnapshotDirectory {
  state: SnapshotHost;
  objects: Objects;
  /** That of the folder at `root` when this task came to the store. Work that gives way to calls may outlast a move. */
  identity: string | undefined;
}

export interface StoreOptions {
  /** The real path of the workspace. */
  root: string;
  signal?: AbortSignal;
  /** Told when another task has held the store for a while. */
  onWait?: () => void;
  /** Looks for damage first, in all packs or in those that were written to, so that a snapshot stores that part anew. */
  check?: "all" | "changed";
  /** From the last use. It saves reading the packs' indexes. */
  objects?: Objects;
  /** For the host's own work, which gives way to calls until somebody waits for the store. */
  background?: Background;
}

export const NEVER = new AbortController().signal;
/** A wait shorter than this is not worth a word. */
export const NOTICEABLE_MS = 2_000;

/** From a waiter that is in no more of a hurry than the holder. */
const PatientWaiter = z.object({ isPatient: z.literal(true) });

/** The lock is a socket. It may be held for minutes, a kill frees it at once, and waiters wake as it closes. */
async function lock(
  path: string,
  signal: AbortSignal,
  background?: Background,
): Promise<() => Promise<void>> {
  for (;;) {
    throwIfAborted(signal);
    const released = deferred();
    const server = await serveLocal(path, (waiter) =>
      background && !PatientWaiter.safeParse(waiter).success
        ? background.urgently(released.promise)
        : released.promise,
    );
    if (server) return () => server.close().finally(released.resolve);
    const waiter = { isPatient: background !== undefined };
    if (!(await followLocal(path, waiter, z.unknown(), () => undefined, signal))) await sleep(5);
  }
}

/** Runs `work` once no other task or process holds the directory. */
export async function withDirectory<T>(
  { folder }: Pick<SnapshotDirectory, "folder">,
  { signal = NEVER, onWait, background }: Pick<StoreOptions, "signal" | "onWait" | "background">,
  work: () => Promise<T>,
): Promise<T> {
  const waiting = onWait && setTimeout(onWait, NOTICEABLE_MS);
  const release = await lock(`${folder}.sock`, signal, background)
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

const objectsIn = ({ folder }: SnapshotDirectory, signal: AbortSignal, background?: Background) =>
  Objects.open(join(folder, "packs"), signal, { background });

/** Forgets the objects that have been dropped, or were put and never flushed. */
export async function reopen(store: Store): Promise<void> {
  store.objects.close();
  store.objects = await objectsIn(store, store.objects.signal, store.objects.background);
}

/** Runs `work` on a store whose directory this task holds. */
export async function inHeldStore<T>(
  state: SnapshotHost,
  { root, signal = NEVER, background, check, objects: last }: StoreOptions,
  work: (store: Store) => Promise<T>,
): Promise<T> {
  const directory = new SnapshotDirectory(state.snapshotsFolder, root);
  const identity = folderIdentity(root);
  const objects = last?.isCurrent()
    ? Object.assign(last, { signal, background })
    : await objectsIn(directory, signal, background);
  const store = Object.assign(directory, { state, objects, identity });
  try {
    if (check && (await dropDamaged(directory, objects, check))) await reopen(store);
    return await work(store);
  } finally {
    store.objects.close();
  }
}

/** Runs `work` on the store of the folder at `root`, once no other task or process does. */
export function withStore<T>(
  state: SnapshotHost,
  use: StoreOptions,
  work: (store: Store) => Promise<T>,
): Promise<T> {
  const directory = new SnapshotDirectory(state.snapshotsFolder, use.root);
  return withDirectory(directory, use, () => inHeldStore(state, use, work));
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
