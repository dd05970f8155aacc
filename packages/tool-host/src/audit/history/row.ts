// An entry of the audit log as a row of the owner's history. Its texts are raw.
import { basename, dirname } from "node:path";
import { cardKinds } from "@tool-host/capabilities";
import {
  type Card,
  type CardAction,
  type CardList,
  drawStored,
  type HistoryRow,
  type Words,
} from "@tool-host/core";
import type { AuditEntry } from "../entry.ts";
import { callHistory, outcomeOf, toolOf, wordEvent } from "../wording.ts";
import { isRefusal, type Status, statusOf, whichRuleAllowed, whoAnswered, whyOf } from "./outcome.ts";

/** `partial`: it names only some of its files, so a search for one of the others does not find it. */
export type Topic = "changes" | "commands" | "refused" | "reads" | "settings" | "connections" | "partial";

export interface ActivityRow
  extends
    Pick<HistoryRow, "title" | "subject" | "outcome" | "why" | "action" | "isRoutine">,
    Pick<Card, "command" | "facts" | "lists">,
    Partial<Status> {
  /** The same for each entry about one call. */
  key: string;
  time: string;
  agent?: string;
  /** Of an event that is not a call. */
  code?: string;
  /** The first picks the icon, where there is no `action`. */
  topics: Topic[];
  /** Who allowed or declined it. */
  by?: Words;
  /** A person said yes. */
  approved?: boolean;
  /** It destroyed something for good. */
  isPermanent?: boolean;
  /** It changed nothing, and nobody had to be asked. */
  isPlainRead?: boolean;
  /** The job that it started, or whose end it is. */
  jobId?: string;
  ms?: number;
}

const TOPICS_OF_ACTIONS: Record<CardAction, Topic> = {
  read: "reads",
  search: "reads",
  "copy-out": "reads",
  write: "changes",
  move: "changes",
  delete: "changes",
  "copy-in": "changes",
  run: "commands",
  type: "commands",
  connect: "connections",
  other: "commands",
};

const TOPICS_OF_EVENTS = new Map<string, Topic>([
  ...["pairing", "policy", "pause"].map((event) => [event, "settings"] as const),
  ...["lease", "visit", "refusal", "site", "plugin"].map((event) => [event, "connections"] as const),
  ...["command", "job", "sandbox", "mcp"].map((event) => [event, "commands"] as const),
  ["snapshot", "changes"],
]);

const UNKNOWN_EVENT = { en: "An entry that this version cannot describe", zh: "一条此版本无法说明的记录" };
const PATHS = { en: "Files and folders", zh: "文件和文件夹" };
const UNKNOWN_TOOL = { en: "Use a tool", zh: "使用一个工具" };

/** What a call touched, where its card does not say. A single path is the row's subject. */
function pathLists({ reads = [], writes = [], morePaths = 0 }: AuditEntry): CardList[] {
  if (new Set([...reads, ...writes]).size < 2) return [];
  const written = new Set(writes);
  const lists = [
    { name: PATHS, items: writes },
    {
      name: writes.length > 0 ? { en: "Only read", zh: "只读取的" } : PATHS,
      items: reads.filter((path) => !written.has(path)),
    },
  ].filter(({ items }) => items.length > 0);
  return lists.map((list, at) => ({ ...list, total: list.items.length + (at === 0 ? morePaths : 0) }));
}

/** The lists of a card, and the entry's own paths if the card leaves out a file among them. */
function listsOf(entry: AuditEntry, ofCard: CardList[] = []): CardList[] {
  if (ofCard.length === 0) return pathLists(entry);
  const paths = [...(entry.reads ?? []), ...(entry.writes ?? [])];
  const folders = new Set(paths.map((path) => dirname(path)));
  const named = ofCard.flatMap(({ items }) => items.filter((item) => typeof item === "string")).join("\n");
  const namesAll = paths.every((path) => folders.has(path) || named.includes(basename(path)));
  return namesAll ? ofCard : [...ofCard, ...pathLists(entry)];
}

const isCut = ({ items, total = 0 }: CardList) => total > items.length;

function usualAction(entry: AuditEntry): CardAction {
  if (entry.command !== undefined) return "run";
  if (entry.writes) return "write";
  return toolOf(entry)?.readOnly ? "read" : "other";
}

function callRow(entry: AuditEntry): HistoryRow & Pick<Card, "command"> {
  const { tool, command, writes = [], reads = [] } = entry;
  const [card, said] = [entry.card && drawStored(entry.card, cardKinds), callHistory(entry)];
  const known = toolOf(entry);
  const fromAndTo = card?.action === "move" && writes.length === 2 ? writes.join(" → ") : undefined;
  const title = card?.title ?? said.find((each) => each.title)?.title ?? known?.title;
  const subject = said.find((each) => each.subject)?.subject ?? command ?? card?.command;
  return {
    title: title ?? UNKNOWN_TOOL,
    subject: subject ?? fromAndTo ?? writes[0] ?? reads[0] ?? (title ? undefined : tool),
    outcome: outcomeOf(entry),
    action: card?.action ?? said.find((each) => each.action)?.action ?? usualAction(entry),
    command: command ?? card?.command,
    facts: card?.facts,
    lists: listsOf(entry, card?.lists),
  };
}

function eventRow(entry: AuditEntry): HistoryRow & Pick<Card, "command"> {
  const { change = "", code, command } = entry;
  const row = wordEvent(entry, (kind, fields) => kind.row(fields, entry));
  if (!row) return { title: UNKNOWN_EVENT, subject: { en: change, zh: code ?? entry.event } };
  // The end of a command stands in for the call that began it.
  const card = entry.card && drawStored(entry.card, cardKinds);
  return { ...row, command, ...(card && { title: card.title, facts: card.facts }) };
}

/** `since`: when this host was started. What began before that and has no end, other than a job, cannot be running. */
export function historyRow(entry: AuditEntry, since = ""): ActivityRow {
  const { seq, time, agent, callId, code, event, decision, exitCode, ms } = entry;
  const isCall = entry.change === undefined;
  const {
    approvedBy = entry.approvedBy,
    declinedBy = entry.declinedBy,
    reason = entry.reason,
    error = entry.outcome,
    ...row
  } = isCall ? callRow(entry) : eventRow(entry);
  const jobId =
    (entry.detached || event === "job") && typeof entry.jobId === "string" ? entry.jobId : undefined;
  const isOpen = row.outcome === "running" || row.outcome === "waiting";
  const outcome = isOpen && !jobId && time < since ? "unknown" : row.outcome;
  const topic = row.action ? TOPICS_OF_ACTIONS[row.action] : TOPICS_OF_EVENTS.get(event);
  const isRefused = isRefusal(outcome);
  const isPartial = topic !== "settings" && (entry.morePaths !== undefined || row.lists?.some(isCut));
  return {
    ...row,
    ...(outcome !== undefined && statusOf(outcome)),
    key: callId ?? `${seq} ${time}`,
    time,
    agent,
    code,
    outcome,
    topics: ([topic, isRefused && "refused", isPartial && "partial"] as const).filter((each) => !!each),
    why: row.why ?? (outcome === undefined ? undefined : whyOf(outcome, error ?? outcome, reason, exitCode)),
    by: whoAnswered(approvedBy, declinedBy) ?? (isRefused ? undefined : whichRuleAllowed(reason)),
    approved: approvedBy !== undefined,
    isPermanent: entry.permanent === true && outcome === "ok",
    isPlainRead:
      event === "call" &&
      decision === "allow" &&
      !isRefused &&
      (row.action === "read" || row.action === "search"),
    jobId,
    ms,
  };
}
