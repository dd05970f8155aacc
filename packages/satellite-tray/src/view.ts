import * as z from "zod";
import { type Mode, Nothing, type Phrase, type ReplyOf, type RequestsOf, text } from "./view/common.ts";
import { DESKTOP_REQUESTS, type DesktopReplies, type DesktopView } from "./view/desktops.ts";
import { HISTORY_REQUESTS, type HistoryReplies, type PageRow } from "./view/history.ts";
import { type EndedInvite, type Invitation, INVITE_REQUESTS } from "./view/invites.ts";
import { LOGIN_REQUESTS, type LoginView } from "./view/logins.ts";
import { PHONE_REQUESTS, type PhoneReplies, type PhoneView } from "./view/phone.ts";
import { type Problem, PROBLEM_REQUESTS, type StandingProblem } from "./view/problems.ts";
import { PROGRAM_REQUESTS, type ProgramReplies, type ProgramView } from "./view/programs.ts";
import { QUESTION_REQUESTS, type QuestionView, type UnansweredView } from "./view/questions.ts";
import {
  type ApprovalList,
  RULE_REQUESTS,
  type RuleKindView,
  type RuleReplies,
  type RuleView,
} from "./view/rules.ts";
import { type PairingView, SHARING_REQUESTS, type SharingReplies } from "./view/sharing.ts";
import { VISIT_REQUESTS, type VisitReplies } from "./view/visits.ts";

// What the window is told, and may ask for. Every string reaches it with its hidden characters spelled out, except
// one called `raw`, which the page hands back and never shows. The page takes only types from here,
// and from view/, which has a file for each screen.

export const Preferences = z.object({
  language: z.enum(["en", "zh"]).optional(),
  theme: z.enum(["light", "dark"]).optional(),
});
export type Preferences = z.infer<typeof Preferences>;

export interface JobView {
  id: string;
  agent: string;
  workspace: string;
  command: string;
  confined: boolean;
  startedAt: string;
}

export interface View {
  state: "offline" | "paused" | "connected" | "standby";
  /** Also true while a paused machine is offline. */
  paused: boolean;
  /** Who is connected, and the commands that each is running. */
  visitors: { agent: string; workspace: string; running: string[] }[];
  preferences: Preferences;
  /** What is wrong now, the grave first. */
  problems: StandingProblem[];
  /** Why sandbox mode could confine nothing on this machine. */
  sandboxProblem?: Phrase;
  recommendedMode: z.infer<typeof Mode>;
  questions: QuestionView[];
  unanswered: UnansweredView[];
  invitation?: Invitation;
  endedInvite?: EndedInvite;
  /** Why the last invite could not be examined. */
  inviteProblem?: Problem;
  /** Those that run. */
  jobs: JobView[];
  pairings: PairingView[];
  programs: ProgramView[];
  logins: LoginView[];
  /** By pairing. */
  desktops: Record<string, DesktopView>;
  phone?: PhoneView;
  rules: RuleView[];
  ruleKinds: RuleKindView[];
  approved: ApprovalList[];
  /** The latest few rows, newest first. */
  history: PageRow[];
  /** When it changes, the history has something new. */
  historyVersion: string;
  /** Changes whenever the answer to `visits` or `changes` may have. */
  visitsStamp: string;
}

export const REQUESTS = {
  ...DESKTOP_REQUESTS,
  ...HISTORY_REQUESTS,
  ...INVITE_REQUESTS,
  ...LOGIN_REQUESTS,
  ...PROBLEM_REQUESTS,
  ...PHONE_REQUESTS,
  ...PROGRAM_REQUESTS,
  ...QUESTION_REQUESTS,
  ...RULE_REQUESTS,
  ...SHARING_REQUESTS,
  ...VISIT_REQUESTS,
  view: z.object({ after: z.int(), wait: z.boolean() }),
  endJob: z.object({ id: text }),
  prefer: Preferences,
  pause: Nothing,
  resume: Nothing,
  disconnect: Nothing,
  quit: Nothing,
};
export type Requests = RequestsOf<typeof REQUESTS>;

export interface Replies
  extends
    DesktopReplies,
    PhoneReplies,
    ProgramReplies,
    RuleReplies,
    HistoryReplies,
    SharingReplies,
    VisitReplies {
  /** No view if nothing has changed. `launch` is random, and the same until the satellite stops. */
  view: { launch: string; version: number; view?: View };
}

export type Reply<Name> = ReplyOf<Replies, Name>;
