import type { Words } from "./fact.ts";
import type { Decision } from "./policy/rules.ts";

/** How an entry of the audit log shows in the owner's history. */
export interface HistoryRow {
  title: Words;
  /** What it was about, such as a path or a command. */
  subject?: string | Words;
  /** `running`, `started`, `ok`, `failed`, or an error code. */
  outcome?: string;
  /** For a rule that was added. */
  decision?: Decision;
}

/** What effects and tools add to a call's entry. Never a file's contents, typed input or a credential. */
export type AuditFields = Record<string, string | number | boolean | undefined>;

/** What a capability makes of the fields that it added to a call's entry. What it leaves out stays as usual. */
export interface CallHistory extends Partial<HistoryRow> {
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
  row?(fields: Fields, entry: { command?: string; exitCode?: number }): HistoryRow | undefined;
  /** Without `row`, the window shows `en` or this as a note. With neither, it leaves the event out. */
  zh?(fields: Fields): string;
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
