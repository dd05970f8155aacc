// All that snapshots need of the host: its state, its leases and calls, and what the owner's commands ask of it.
import type { RecordedEvent } from "@tool-host/core";
import type { Config } from "@tool-host/platform";
import type { JobStore } from "@tool-host/system";
import * as z from "zod";

interface SharedFolder {
  id: string;
  path: string;
}

/** The state that the running host and the owner's commands share. */
export interface SnapshotHost {
  /** The real path of the whole state folder, which no snapshot holds. */
  home: string;
  snapshotsFolder: string;
  /** Where a running host takes a `StoreRequest`. */
  controlPath: string;
  config: Config;
  jobs: JobStore;
  /** Resolves to why the event could not be recorded, if it could not. */
  audit: {
    tryAppend(event: RecordedEvent & { agent?: string; workspace: string }): Promise<string | undefined>;
  };
  notify(notice: string): void;
  livePairings(): { mode: string; workspaces: SharedFolder[] }[];
  workspaceAt(path: string): SharedFolder | undefined;
}

export const sharedFolders = (state: SnapshotHost) =>
  state.livePairings().flatMap(({ workspaces }) => workspaces);

export interface VisitLease {
  workspace: SharedFolder;
  pairing: { agent: { id: string; name: string } };
  context: { running: { size: number } };
}

export interface VisitLeases {
  all(): VisitLease[];
  /** `leases` are among those that `all` gave. */
  end(leases: readonly VisitLease[], reason: "moved" | "restoring"): Promise<unknown>;
  /** Resolves when all that were ended have stopped their work. */
  settled(): Promise<unknown>;
}

export interface VisitCall {
  /** Aborts once nobody waits for the answer. */
  wanted: AbortSignal;
  progress(update: { kind: "snapshot"; message: string }): void;
}

/**
 * From a command that works on the snapshots of `root`.
 *
 * Before it takes their lock: `look` brings the open visit's journal up to now, and `stop` ends the leases there.
 * With the lock held: `claim` makes the next change wait for that lock, unless an agent is at work. `seize` does so in any
 * case, and ends the leases. So does `moved`, for a store that is about to follow its folder.
 */
export const StoreRequest = z.object({
  type: z.literal("store"),
  root: z.string(),
  step: z.enum(["look", "stop", "claim", "seize", "moved"]),
});
/** `isTracked`: this host keeps the open visit's journal. */
export const StoreReply = z.object({ isBusy: z.boolean(), isTracked: z.boolean() });
export type StoreReply = z.infer<typeof StoreReply>;
export type StoreRequest = z.infer<typeof StoreRequest>;
