import * as z from "zod";
import { Decision, type Phrase, text } from "./common.ts";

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

export type RuleView = z.infer<typeof RULE_REQUESTS.removeRule> & {
  match: string;
  decision: z.infer<typeof Decision>;
  /** Whom it is for, if not for all. */
  agent?: string;
  /** Set if `match` is a whole line, and not how one begins. */
  exact?: { folder: string; shell: string };
  allowsEverything: boolean;
};

export const RULE_REQUESTS = {
  addRule: z.object({ kind: text, match: text, decision: Decision, pairing: text.optional() }),
  removeRule: z.object({
    kind: text,
    raw: text,
    access: z.enum(["read", "write"]).optional(),
    use: text.optional(),
    pairing: text.optional(),
    expiresAt: text.optional(),
  }),
  withdraw: z.object({ capability: text, id: text }),
};
