// How a tool tells of its changes to files, so that they can be undone.
import * as z from "zod";

/** Why a snapshot does not hold an entry. It still says that the entry was there, so no restore takes it for new. */
export const OMISSIONS = ["excluded", "special", "large", "unreadable", "mount", "deep"] as const;
export type Omission = (typeof OMISSIONS)[number];

/** What was at a path at one moment. Times are in microseconds. */
export const Version = z.object({
  kind: z.enum(["file", "folder", "link", ...OMISSIONS]),
  mode: z.int(),
  uid: z.int(),
  gid: z.int(),
  size: z.number(),
  mtime: z.number(),
  /** These two stay with a file when it is moved. Either is 0 if it is not known, and `born` also if it has other names. */
  inode: z.number(),
  born: z.number(),
  attributes: z.record(z.string(), z.string()).optional(),
  /** A file's content, where that is known. */
  sha256: z.string().optional(),
  /** The file in a journal's folder that has the content. */
  kept: z
    .string()
    .regex(/^[0-9a-f-]+$/)
    .optional(),
  /** Where a link leads, in bytes. */
  target: z.string().optional(),
});
export type Version = z.infer<typeof Version>;

/** An entry, by its real path and by a path through its pinned folder. */
export interface PinnedPath {
  real: string;
  at: string;
}

export interface EntryChange extends PinnedPath {
  /** What is going to take its place. Without it, the entry is going to be removed. */
  after?: Version;
  /** `act` fails if anything is there, so there is nothing to keep. */
  isNew?: boolean;
  /** It is one of a run of versions that may go on all day. What the run began by replacing is kept, but not all of its own. */
  isInRun?: boolean;
  /** The real path that `after` is moved from. */
  from?: string;
}

/** What is going to be at a real path where nothing is. */
export interface NewEntry {
  real: string;
  after: Version;
}

export interface TreeMove {
  source: string;
  /** The real paths of the source and then of all that is in it. */
  inside: Iterable<string>;
  destination: PinnedPath;
  replaces: boolean;
}

/** Every change of one call goes through here. It keeps what the change destroys, or asks first. */
export interface Recorder {
  /** Whether something was destroyed of which no copy is kept. */
  readonly hasLost: boolean;
  /** Asks now, and not half way, if any of the entries at these real paths cannot be kept. */
  foresee(reals: Iterable<string>): Promise<void>;
  /** Runs `act`, which replaces, makes or removes one entry. The record comes first, so that a kill loses nothing. */
  change(change: EntryChange, act: () => Promise<void>): Promise<void>;
  /**
   * As `change`, for many new entries with one record. If `act` fails half way, it has called `made` for each of the first
   * ones that are in place. A recorder that must see each file by itself, before it is filled, lacks this.
   */
  readonly addAll?: (entries: readonly NewEntry[], act: (made: () => void) => Promise<void>) => Promise<void>;
  /** Runs `act`, which is a rename. */
  move(moving: TreeMove, act: () => Promise<void>): Promise<void>;
  /** For a file that is going to be `real`, while it is still empty and lies at the real path `temporary`. */
  beforeFill?(real: string, temporary: string): Promise<void>;
  /** Told of each folder that the call has made. */
  readonly madeFolder: (folder: PinnedPath) => void;
}

export interface Recording {
  root: string;
  signal: AbortSignal;
  /** Resolves once the call may destroy what cannot be brought back. */
  permitLoss: () => Promise<void>;
}

/** For a side that keeps nothing, and for what takes back its own half-done work. */
export const NO_RECORDER: Recorder = {
  hasLost: false,
  foresee: () => Promise.resolve(),
  change: (_, act) => act(),
  addAll: (_, act) => act(() => undefined),
  move: (_, act) => act(),
  madeFolder: () => undefined,
};
