import * as z from "zod";

// What the window is told, and may ask for. Every string reaches it with its hidden characters spelled out, except
// one called `raw`, which the page hands back and never shows. The page takes only types from here.

const Mode = z.enum(["read-only", "workspace", "sandbox", "full"]);
const Decision = z.enum(["allow", "needs-approval", "deny"]);

export const Preferences = z.object({
  language: z.enum(["en", "zh"]).optional(),
  theme: z.enum(["light", "dark"]).optional(),
});
export type Preferences = z.infer<typeof Preferences>;

export interface Problem {
  code: string;
  message: string;
}

/** Words that a capability supplies. The page picks the language, which may be the browser's. */
export type Phrase = Record<"en" | "zh", string>;

export interface QuestionView {
  id: string;
  from: string;
  expiresAt: string;
  wish?: Phrase;
  /** The start of the summary, for a notification. */
  headline: Phrase;
  /** Left out where the rest says it all. */
  summary?: Phrase;
  command?: string;
  /** The gravest first. */
  cautions: (Phrase & { code: string })[];
  reasons: string[];
  /** Every argument but those that `command` and `preview` show. Those with a `label` stand out. */
  details: { name: string; label?: Phrase; text: string; cut: boolean }[];
  folder?: string;
  /** The answers that last beyond this call. */
  choices: { id: string; label: Phrase; covers: Phrase }[];
  preview?: { path: string; against: "file" | "nothing" | "unknown"; diff: string; more: number };
  /** Set if a yes holds from now on, and not for one call. */
  lasting?: { intro: Phrase; properties: { name: Phrase; value: string }[]; allow: Phrase; note: Phrase };
  /** Paths that lead somewhere else. */
  links?: { shown: string; real: string }[];
}

/** What the owner has approved from now on, of one capability. */
export interface ApprovalList {
  capability: string;
  title: Phrase;
  approvals: { id: string; agent: string; name: string; detail: string }[];
}

export interface Invitation {
  id: string;
  name: string;
  hub: string;
  code: string;
  expiresAt: string;
  /** The folders of an earlier pairing that this one would replace. */
  replaces?: string[];
}

export interface ActivityEntry {
  key: string;
  time: string;
  agent?: string;
  /** Of an event that is not a call. */
  code?: string;
  title: Phrase;
  subject?: string | Phrase;
  /** For a call: `running`, `started`, `ok`, `failed`, or an error code. */
  outcome?: string;
  approved?: boolean;
  /** For a rule that was added. */
  decision?: RuleView["decision"];
}

export interface PairingView {
  id: string;
  name: string;
  code: string;
  hub: string;
  online: boolean;
  mode: z.infer<typeof Mode>;
  approver: "owner" | "agent";
  workspaces: { id: string; path: string }[];
}

export interface JobView {
  id: string;
  agent: string;
  workspace: string;
  command: string;
  confined: boolean;
  startedAt: string;
}

interface RuleKindView {
  kind: string;
  /** What stands before a rule's match. */
  label: Phrase;
  /** Set if the window can add such rules. */
  example?: string;
  /** What a rule may be limited to. */
  uses?: Record<string, Phrase>;
}

export type RuleView = Requests["removeRule"] & {
  match: string;
  decision: z.infer<typeof Decision>;
  /** Whom it is for, if not for all. */
  agent?: string;
  /** Set if `match` is a whole line, and not how one begins. */
  exact?: { folder: string; shell: string };
  allowsEverything: boolean;
};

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

export interface View {
  state: "offline" | "paused" | "connected" | "standby";
  /** Also true while a paused machine is offline. */
  paused: boolean;
  /** Who is connected, and the commands that each is running. */
  visitors: { agent: string; workspace: string; running: string[] }[];
  preferences: Preferences;
  problem?: string;
  /** Why sandbox mode could confine nothing on this machine. */
  sandboxProblem?: Phrase;
  recommendedMode: z.infer<typeof Mode>;
  questions: QuestionView[];
  invitation?: Invitation;
  /** Why the last invite could not be examined. */
  inviteProblem?: Problem;
  /** Those that run. */
  jobs: JobView[];
  pairings: PairingView[];
  rules: RuleView[];
  ruleKinds: RuleKindView[];
  approved: ApprovalList[];
  /** Newest first. */
  history: ActivityEntry[];
  visits: VisitView[];
}

export interface Folder {
  name: string;
  raw: string;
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

const text = z.string().min(1);
const Nothing = z.object({});
const Raw = z.object({ raw: text });
const OfPairing = z.object({ pairing: text });

/** A folder that exists, or one to make in the home folder. `vast`: the owner has said that they mean all of such a one. */
const FolderChoice = z.union([
  z.strictObject({ raw: text, vast: z.boolean().optional() }),
  z.strictObject({ create: z.string() }),
]);
export type FolderChoice = z.infer<typeof FolderChoice>;

/** A visit or a restore in a folder, and perhaps one path in it. */
const Undoable = z.object({
  folder: Raw,
  id: text,
  path: Raw.optional(),
  /** Paths that are to stay, and unsure ones that are to go. */
  unticked: z.array(text).optional(),
  picked: z.array(text).optional(),
});

export const REQUESTS = {
  view: z.object({ after: z.int(), wait: z.boolean() }),
  /** `answer` is `decline`, `once`, or the id of one of the question's choices. */
  answer: z.object({ id: text, answer: text }),
  examine: z.object({ link: text }),
  allow: z.object({ id: text, folder: FolderChoice, mode: Mode }),
  decline: z.object({ id: text }),
  dismissInviteProblem: Nothing,
  browse: Raw.partial(),
  propose: z.object({ name: text }),
  share: OfPairing.extend({ folder: FolderChoice }),
  unshare: OfPairing.extend({ workspace: text }),
  openFolder: OfPairing.extend({ workspace: text }),
  setMode: OfPairing.extend({ mode: Mode }),
  askOwner: OfPairing,
  revoke: OfPairing,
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
  endJob: z.object({ id: text }),
  changes: Undoable,
  diff: Undoable.extend({ path: Raw }),
  /** `plan` is that of the list which the owner has seen. */
  undo: Undoable.extend({ plan: text }),
  prefer: Preferences,
  pause: Nothing,
  resume: Nothing,
  disconnect: Nothing,
  quit: Nothing,
};
export type Requests = { [Name in keyof typeof REQUESTS]: z.infer<(typeof REQUESTS)[Name]> };

interface Replies {
  /** No view if nothing has changed. */
  view: { version: number; view?: View };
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
  browse: FolderListing;
  propose: { name: string; inside: string };
}

export type Reply<Name> = Name extends keyof Replies ? Replies[Name] : unknown;
