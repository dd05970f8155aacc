import * as z from "zod";
import { type Folder, Mode, Raw, text } from "./common.ts";

export interface PairingView {
  id: string;
  name: string;
  code: string;
  /** None for an agent that comes through ssh. */
  hub: string | null;
  online: boolean;
  mode: z.infer<typeof Mode>;
  approver: "owner" | "agent";
  workspaces: { id: string; path: string }[];
}

export interface FolderListing {
  path: string;
  raw: string;
  vast: boolean;
  parent?: Folder;
  folders: Folder[];
  /** How many folders are left out. */
  more: number;
}

/** A program that a change would end. */
export interface RunningView {
  /** What sort of thing it is, unless it is a job or a command. */
  what?: { en: string; zh: string };
  name?: string;
  jobId?: string;
}

const OfPairing = z.object({ pairing: text });

/** A folder that exists, or one to make in the home folder. `vast`: the owner has said that they mean all of such a one. */
export const FolderChoice = z.union([
  z.strictObject({ raw: text, vast: z.boolean().optional() }),
  z.strictObject({ create: z.string() }),
]);

export type FolderChoice = z.infer<typeof FolderChoice>;

export const SHARING_REQUESTS = {
  browse: Raw.partial(),
  propose: z.object({ name: text }),
  share: OfPairing.extend({ folder: FolderChoice }),
  unshare: OfPairing.extend({ workspace: text }),
  openFolder: OfPairing.extend({ workspace: text }),
  setMode: OfPairing.extend({ mode: Mode }),
  endedByMode: OfPairing.extend({ mode: Mode }),
  /** Without `workspace`, by revoking. */
  endedByUnsharing: OfPairing.extend({ workspace: text.optional() }),
  askOwner: OfPairing,
  revoke: OfPairing,
};

export interface SharingReplies {
  browse: FolderListing;
  propose: { name: string; inside: string };
  endedByMode: RunningView[];
  endedByUnsharing: RunningView[];
}
