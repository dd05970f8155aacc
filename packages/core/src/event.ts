import type { Card, CardAction, CardValue } from "./cards/card.ts";
import type { Fact, Words } from "./fact.ts";

/** Why policy decided as it did, as the audit log holds it. */
export type StoredReason = Pick<Fact, "code" | "fields">;

/** How an entry of the audit log shows in the owner's history. Its facts and lists are seen when the row is opened. */
export interface HistoryRow extends Pick<Card, "title" | "facts" | "lists"> {
  /** What it was about, such as a path or a command. */
  subject?: CardValue;
  /** `ok`, `failed`, `running`, `timedOut`, `killed`, `unknown`, `refused`, `withdrawn`, or an error code. */
  outcome?: string;
  /** Why it was refused or failed. Without this, it is worded from `reason`, `error` or `outcome`. */
  why?: Words;
  error?: string;
  reason?: StoredReason;
  approvedBy?: string;
  declinedBy?: string;
  /** Picks its icon and its filter. Without it, an event's category does. */
  action?: CardAction;
  /** Housekeeping, which only a filter or a search shows. */
  isRoutine?: boolean;
}

/** How a command ended that had outlasted its call. */
export interface CommandEnding {
  status: "exited" | "timedOut" | "killed" | "lost";
  exitCode?: number;
}

export function outcomeOfEnding({ status, exitCode }: CommandEnding): string {
  if (status === "exited") return exitCode === 0 ? "ok" : "failed";
  return status === "lost" ? "unknown" : status;
}

/** What effects and tools add to a call's entry. Never a file's contents, typed input or a credential. */
export type AuditFields = Record<string, string | number | boolean | undefined>;

/** What a capability makes of the fields that it added to a call's entry. What it leaves out stays as usual. */
export interface CallHistory extends Partial<Pick<HistoryRow, "title" | "subject" | "outcome" | "action">> {
  /** For the call's line in a terminal, such as "port 80". */
  note?: string;
  /** The call goes on for a while, so a terminal also shows its beginning. */
  lasts?: boolean;
}

/**
 * Something other than a call that the audit log records. Programs go by `code` and the fields, so once released
 * those never change, while the words may.
 */
export interface EventKind<Fields = unknown> {
  code: string;
  /** The entry's `change`, which is stored too. */
  en(fields: Fields): string;
  /** For a terminal, where that differs. `time` gives an instant as the reader's clock shows it. */
  brief?(fields: Fields, time: (instant: string) => string): string;
  /** Its row in the owner's window. */
  row(fields: Fields, entry: { command?: string; exitCode?: number }): HistoryRow;
  of(fields: Fields): RecordedEvent;
}

/** An event as the log holds it. Its texts are masked and cut like any other, and a list keeps up to 100 items. */
export type RecordedEvent = { event: string; code: string; fields?: object };

/**
 * Declares a kind of event. It gets its words once a capability lists it under `events`. `category` is the entry's
 * `event`. Of `pairing`, `policy`, `pause` and `snapshot`, the owner is taken for the author.
 */
export function defineEvent<Fields = void>(
  category: string,
  code: string,
  words: Omit<EventKind<Fields>, "code" | "of">,
): EventKind<Fields> {
  return { code, ...words, of: (fields) => ({ event: category, code, fields: fields ?? undefined }) };
}
