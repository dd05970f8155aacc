import * as z from "zod";
import { type Folder, Raw, text } from "./common.ts";
import type { Problem } from "./problems.ts";

export type ChangeKind = "added" | "changed" | "deleted";

export type FileCounts = Record<ChangeKind | "moved", number>;

/** What a visit did and no undo has taken back, in files. */
export interface SummaryView {
  files: FileCounts;
  named: { path: string; change: keyof FileCounts; to?: string }[];
  /** Files that an undo has taken back. */
  undone: number;
  /** Files that may be the owner's own work. */
  unsure: number;
  /** Folders, and git's own files. */
  others: number;
  /** A program of the assistant's is running, whose latest changes take a `lookAgain`. */
  isBehind: boolean;
}

export interface VisitView {
  /** Tells it from every visit in any folder, and is fit for an address. */
  key: string;
  id: string;
  folder: Folder;
  agent: string;
  began: string;
  isOpen: boolean;
  /** Unset if it could not be read. */
  summary?: SummaryView;
  /** How many paths the snapshot before it could not hold. */
  uncovered: number;
  isUndone: boolean;
  /** Its folder is not where it was. */
  isMissing: boolean;
  /** What reverses the latest undo of it, or of a part of it. */
  reversal?: string;
}

export interface ChangeView {
  path: string;
  raw: string;
  change: ChangeKind;
  by: "tool" | "command" | "unsure";
  type: "file" | "folder" | "link" | "unknown";
  modes?: [string, string];
  verdict: "restore" | "unneeded" | "later" | "unsure" | "unticked" | "uncovered" | "occupied" | "failed";
  omission?: "excluded" | "special" | "large" | "unreadable" | "mount" | "deep" | "moved-in";
  /** Why it failed. */
  problem?: Problem;
  /** How many of git's own files it stands for. */
  folded?: number;
}

/** A visit or a restore in a folder. */
const Recorded = z.object({ folder: Raw, id: text });

/** All of that, or one path in it. */
const Undoable = Recorded.extend({
  path: Raw.optional(),
  /** Paths that are to stay, and unsure ones that are to go. Each stands for all that is in it too. */
  unticked: z.array(text).optional(),
  picked: z.array(text).optional(),
});

export const VISIT_REQUESTS = {
  /** Newest first. `key` asks for one; `since` for what was changed from that time on, in milliseconds. */
  visits: z.object({
    from: z.int().nonnegative(),
    count: z.int().min(1).max(50),
    key: text.optional(),
    since: z.number().optional(),
  }),
  /** Records what running programs have changed so far. */
  lookAgain: Recorded,
  changes: Recorded,
  diff: Recorded.extend({ path: Raw }),
  /** What `undo` would do just now. */
  undoPlan: Undoable,
  /** `plan` is that of the list which the owner has seen. */
  undo: Undoable.extend({ plan: text }),
};

/** No list here is ever cut, but for `visits`, which says how many there are. */
export interface VisitReplies {
  visits: { visits: VisitView[]; from: number; total: number };
  changes: { changes: ChangeView[] };
  diff: { diff: string; noDiff?: "binary" | "large" | "encoding" };
  undoPlan: {
    /** Those that will be taken back. */
    changes: ChangeView[];
    due: number;
    /** How many are ticked and stay all the same, because of something that is not. */
    held: number;
    /** The moves among those, each by its outermost folder. It is `from` that is not taken back. */
    heldMoves: { path: string; from: string }[];
    /** How many others will stay. */
    staying: number;
    /** How many of those were replaced or deleted, with no copy kept. */
    lost: number;
    /** The one file that was asked for has been changed again since the visit. */
    dropsLater: boolean;
    isBusy: boolean;
    plan: string;
    /** The subjects of the commits that go, and of those that stay since the repository was used afterwards. */
    commits: Record<"restore" | "later", string[]>;
  };
  /** With `isChanged` nothing was done, since the plan is another by now. */
  undo: { isChanged: boolean; restored: number; failed: number; failures: ChangeView[] };
}
