import * as z from "zod";
import { type Folder, Raw, text } from "./common.ts";

export interface VisitView {
  id: string;
  folder: Folder;
  agent: string;
  began: string;
  isOpen: boolean;
  tally?: Record<ChangeView["change"], number>;
  /** How many paths the snapshot before it could not hold. */
  uncovered: number;
  isUndone: boolean;
  /** Its folder is not where it was. */
  isMissing: boolean;
  /** What reverses the latest undo of it, or of a file of it. */
  reversal?: string;
}

export interface ChangeView {
  path: string;
  raw: string;
  change: "added" | "changed" | "deleted";
  by: "tool" | "command" | "unsure";
  type: "file" | "folder" | "link" | "unknown";
  modes?: [string, string];
  verdict: "restore" | "unneeded" | "later" | "unsure" | "unticked" | "uncovered" | "occupied" | "failed";
  omission?: "excluded" | "special" | "large" | "unreadable" | "mount" | "deep" | "moved-in";
  problem?: string;
  /** How many of git's own files it stands for. */
  folded?: number;
}

/** A visit or a restore in a folder, and perhaps one path in it. */
const Undoable = z.object({
  folder: Raw,
  id: text,
  path: Raw.optional(),
  /** Paths that are to stay, and unsure ones that are to go. */
  unticked: z.array(text).optional(),
  picked: z.array(text).optional(),
});

export const VISIT_REQUESTS = {
  changes: Undoable,
  diff: Undoable.extend({ path: Raw }),
  /** `plan` is that of the list which the owner has seen. */
  undo: Undoable.extend({ plan: text }),
};

export interface VisitReplies {
  changes: {
    changes: ChangeView[];
    more: number;
    due: number;
    isBusy: boolean;
    plan: string;
    commits: string[];
  };
  diff: { diff: string; more: number; noDiff?: "binary" | "large" | "encoding" };
  /** With `isChanged` nothing was done, since the plan is another by now. */
  undo: { isChanged: boolean; restored: number; failed: number; failures: ChangeView[] };
}
