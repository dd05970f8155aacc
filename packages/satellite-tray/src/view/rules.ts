import * as z from "zod";
import { Decision, type Folder, Nothing, type Phrase, text } from "./common.ts";
import type { RunningView } from "./sharing.ts";

/** What the owner has approved from now on, of one capability. */
export interface ApprovalList {
  capability: string;
  title: Phrase;
  approvals: { id: string; agent: string; name: string; detail: string }[];
}

export interface RuleKindView {
  kind: string;
  /** What stands before a rule's match. */
  label: Phrase;
  /** Set if the window can add such rules. */
  example?: string;
  /** What a rule may be limited to. */
  uses?: Record<string, Phrase>;
}

export type RuleView = z.infer<typeof RuleKey> & {
  /** The same for as long as the rule is. */
  id: string;
  match: string;
  decision: z.infer<typeof Decision>;
  /** Whom it is for, if not for all. */
  agent?: string;
  /** Set if `match` is a whole line, and not how one begins. */
  exact?: { folder: string; shell: string };
  allowsEverything: boolean;
  /** Of a picked file or folder: its name, and the folder that it is in. */
  place?: { name: string; inside: string; isFolder: boolean };
  /** What was picked has been renamed or removed. */
  isGone: boolean;
  /** The ids, as in `PairingView`, of the pairings that it holds for, each with the shared folders that it blocks whole. */
  holdsFor: { pairing: string; blocksWhole: string[] }[];
};

/** What a path rule covers now. */
export interface Matches {
  /** The first few, each from its shared folder's name on. */
  paths: string[];
  count: number;
  /** Time ran out, so there may be more. */
  isPartial: boolean;
}

export interface PickerEntry extends Folder {
  isFolder: boolean;
  /** For every assistant that it is shared with. */
  isBlocked: boolean;
}

/** One folder of the list from which a block is picked, or else the shared folders. */
export interface PickerListing {
  /** From a shared folder down to this one. */
  trail: Folder[];
  entries: PickerEntry[];
  /** How many entries are left out. */
  more: number;
}

const NewRule = z.object({ kind: text, match: z.string(), decision: Decision, pairing: text.optional() });

const RuleKey = z.object({
  kind: text,
  raw: text,
  access: z.enum(["read", "write"]).optional(),
  use: text.optional(),
  pairing: text.optional(),
  expiresAt: text.optional(),
  literal: z.boolean().optional(),
});

/** `replaces` is a block whose folder has gone. The new ones take over whom and what it held for. */
const Block = z.object({ paths: z.array(text).min(1), replaces: RuleKey.optional() });

export const RULE_REQUESTS = {
  addRule: NewRule,
  previewRule: NewRule,
  removeRule: RuleKey,
  ruleMatches: Nothing,
  listToBlock: z.object({ raw: text.optional(), search: z.string() }),
  block: Block,
  endedByBlock: Block,
  withdraw: z.object({ capability: text, id: text }),
};

export interface RuleReplies {
  previewRule: { matches?: Matches; ends: RunningView[] };
  /** By the id of each path rule. */
  ruleMatches: Record<string, Matches>;
  listToBlock: PickerListing;
  endedByBlock: RunningView[];
}
