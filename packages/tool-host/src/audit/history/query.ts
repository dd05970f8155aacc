// The owner's history: the audit log from its end backward, filtered and folded. It keeps no index, which could go stale.
import type { Language } from "@tool-host/core";
import { orUndefined } from "@tool-host/protocol";
import type { AuditLog } from "../audit-log.ts";
import { parseLine } from "../reading.ts";
import { LogFiles, type Piece } from "./log-files.ts";
import { type ActivityRow, historyRow, type Topic } from "./row.ts";
import { missingFrom, type Term, termsOf } from "./search.ts";
import { asStored, decoded, escapeRegExp, Shapes } from "./shapes.ts";

export interface HistoryQuery {
  limit: number;
  /** Without a topic or a search, reads are folded and what is routine is left out. */
  topic?: Topic;
  search?: string;
  /** That of the words which `search` looks among. */
  language?: Language;
  agent?: string;
  /** Marks from an earlier page. */
  before?: string;
  after?: string;
  /** When the host that now runs was started. */
  since?: string;
}

/** Reads that came one after another on one day. */
export interface Fold {
  key: string;
  /** Of the newest, and of the oldest. */
  time: string;
  since: string;
  count: number;
  agents: string[];
  latest: ActivityRow;
  /** With `after` and the topic `reads`, the query for them. */
  before: string;
}

/** `after` marks the place in the log where it begins. */
export type PageRow = (ActivityRow | Fold) & { after: string };

export interface HistoryPage {
  /** The newest first. */
  rows: PageRow[];
  /** As `after`, it gives what has happened since. */
  newest: string;
  /** As `before`, it gives the next page. Absent if nothing older matches. */
  older?: string;
  /** The `after` that was asked for is no longer in the log, and was ignored. */
  isAfresh?: boolean;
}

/** What a query makes of all the lines of one shape. */
interface Traits {
  isWanted: boolean;
  folds: boolean;
  /** The terms that only a line's data could supply. */
  missing: Term[];
  /** A later entry about the same call takes its place. */
  isProvisional: boolean;
}

const TIME_FIELD = '"time":"';
const AGENT = /"agent":"(?:[^"\\]|\\.)*"/;
const ISO_LENGTH = 24;
const CALL_ID = /"callId":"[^"]*"/;

function timeAt(text: string, start: number): string {
  const at = text.indexOf(TIME_FIELD, start) + TIME_FIELD.length;
  return text.slice(at, at + ISO_LENGTH);
}

/** Where each line of `text` begins, and then where the next would. */
function lineStarts(text: string): number[] {
  const starts = [0];
  for (let at = 0; (at = text.indexOf("\n", at) + 1) > 0;) starts.push(at);
  if (starts.at(-1) !== text.length) starts.push(text.length + 1);
  return starts;
}

/** A fold that older reads may still join. */
class OpenFold {
  private count = 0;
  /** By their fields as lines have them. */
  private readonly agents = new Map<string, RegExp>();
  private readonly time: string;
  private readonly midnight: string;
  private readonly before: string;
  /** The oldest line so far, and where its agent is named. */
  private piece: Piece;
  private start = 0;
  private agentAt = 0;
  private sameAgent = /$^/y;
  private isPieceOfDay = false;

  constructor(
    private readonly files: LogFiles,
    piece: Piece,
    start: number,
    end: number,
    private readonly latest: ActivityRow,
  ) {
    this.piece = piece;
    this.time = latest.time;
    this.midnight = new Date(new Date(this.time).setHours(0, 0, 0, 0) || 0).toISOString();
    this.before = files.mark({ file: piece.file, offset: piece.offset + end + 1 });
  }

  /** False if the line is of an earlier day. */
  take(piece: Piece, start: number): boolean {
    const { text } = piece;
    if (piece !== this.piece) this.isPieceOfDay = timeAt(text, 0) >= this.midnight;
    if (this.count > 0 && !this.isPieceOfDay && timeAt(text, start) < this.midnight) return false;
    this.piece = piece;
    this.start = start;
    this.count++;
    this.sameAgent.lastIndex = start + this.agentAt;
    if (!this.sameAgent.test(text)) this.noteAgent(text, start);
    return true;
  }

  private noteAgent(text: string, start: number): void {
    const found = AGENT.exec(text.slice(start, text.indexOf("\n", start)));
    if (!found) return;
    const [field] = found;
    this.sameAgent = this.agents.get(field) ?? new RegExp(escapeRegExp(field), "y");
    this.agents.set(field, this.sameAgent);
    this.agentAt = found.index;
  }

  close(): PageRow {
    const { time, count, latest, before, piece, start } = this;
    const after = this.files.mark({ file: piece.file, offset: piece.offset + start });
    const agents = [...this.agents.keys()].flatMap(
      (field) => orUndefined(() => (JSON.parse(`{${decoded(field)}}`) as { agent: string }).agent) ?? [],
    );
    return { key: after, time, since: timeAt(piece.text, start), count, agents, latest, before, after };
  }
}

class Reader {
  private readonly rows: HistoryPage["rows"] = [];
  private fold: OpenFold | undefined;
  private readonly terms: Term[];
  private readonly agentField: string | undefined;
  private readonly shapes = new Shapes((entry) => this.traitsOf(historyRow(entry)));
  /** The piece after the one that is being read. */
  private newer = "";

  constructor(
    private readonly files: LogFiles,
    private readonly query: HistoryQuery,
  ) {
    this.terms = termsOf(query.search ?? "");
    this.agentField = query.agent === undefined ? undefined : `agent":"${asStored(query.agent)}"`;
  }

  async read(): Promise<HistoryPage> {
    const { files, query } = this;
    const before = query.before === undefined ? await files.end() : files.find(query.before);
    const after = query.after === undefined ? undefined : files.find(query.after);
    const page = { rows: this.rows, isAfresh: query.after !== undefined && !after };
    if (!before) return { ...page, newest: query.before ?? "" };
    let older: string | undefined;
    for await (const piece of files.backward(before, after)) {
      if ((older = await this.readPiece(piece)) !== undefined) break;
      this.newer = piece.text;
    }
    this.closeFold();
    return { ...page, newest: files.mark(before), older };
  }

  private traitsOf(row: ActivityRow): Traits {
    const { topic, language = "en" } = this.query;
    const isWhole = topic === undefined && this.terms.length === 0;
    return {
      isWanted: topic === undefined ? !(isWhole && row.isRoutine) : row.topics.includes(topic),
      folds: isWhole && row.isPlainRead === true,
      missing: missingFrom(row, this.terms, language),
      isProvisional: (row.outcome === "running" || row.outcome === "unknown") && !row.code && !row.jobId,
    };
  }

  /** Resolves to where the next page begins, once this one is full. */
  private async readPiece(piece: Piece): Promise<string | undefined> {
    const { text, file, offset } = piece;
    if (this.agentField !== undefined && !text.includes(this.agentField)) return undefined;
    for (const term of this.terms) term.nextPiece();
    const starts = lineStarts(text);
    for (let line = starts.length - 1; (line = this.nextToShow(piece, starts, line)) >= 0;) {
      const [start = 0, next = 0] = starts.slice(line, line + 2);
      const row = await this.rowAt(piece, start, next - 1);
      if (!row) continue;
      this.closeFold();
      if (this.rows.length >= this.query.limit) return this.files.mark({ file, offset: offset + next });
      if (this.traitsOf(row).folds)
        (this.fold = new OpenFold(this.files, piece, start, next - 1, row)).take(piece, start);
      else this.rows.push({ ...row, after: this.files.mark({ file, offset: offset + start }) });
    }
    return undefined;
  }

  /** The nearest line above `line` that may need a row of its own, or -1. Every line of the log passes through here. */
  private nextToShow(piece: Piece, starts: number[], line: number): number {
    const { text } = piece;
    for (let end = (starts[line] ?? 0) - 1, start; --line >= 0; end = start - 1) {
      start = starts[line] ?? 0;
      const traits = this.shapes.traitsAt(text, start, end);
      if (!traits) break;
      if (!traits.isWanted || !mayHoldAll(traits.missing, text, start, end)) continue;
      if (this.agentField !== undefined && !text.slice(start, end).includes(this.agentField)) continue;
      if (traits.isProvisional && this.endsNearby(text, start, end)) continue;
      if (!traits.folds || !this.fold?.take(piece, start)) break;
    }
    return line;
  }

  private endsNearby(text: string, start: number, end: number): boolean {
    const callId = CALL_ID.exec(text.slice(start, end))?.[0];
    return callId !== undefined && (text.includes(callId, end) || this.newer.includes(callId));
  }

  private async rowAt({ text, file, offset }: Piece, start: number, end: number) {
    const entry = parseLine(decoded(text.slice(start, end)), offset + end + 1);
    const next = { file, offset: offset + end + 1 };
    let row = historyRow(entry, this.query.since);
    if (entry.seq === 0) {
      // A stretch of damage is one row. It has no time of its own, and stays with the rows after it.
      const last = this.fold?.close() ?? this.rows.at(-1);
      if (last && "code" in last && last.code === row.code) return undefined;
      row = { ...row, key: this.files.mark(next), time: last?.time ?? row.time };
    }
    const { isWanted, missing, isProvisional } = this.traitsOf(row);
    if (!isWanted || missing.length > 0 || row.agent !== (this.query.agent ?? row.agent)) return undefined;
    if (isProvisional && entry.callId !== undefined)
      return (await this.files.lineAfter(next, [`"callId":${JSON.stringify(entry.callId)}`]))
        ? undefined
        : row;
    if (row.outcome !== "running") return row;
    const ending = await this.files.lineAfter(next, [
      `"jobId":${JSON.stringify(row.jobId)}`,
      '"event":"job"',
    ]);
    if (ending === undefined) return row;
    const { outcome, status, tone, why } = historyRow(parseLine(ending, 0));
    return { ...row, outcome, status, tone, why };
  }

  private closeFold(): void {
    if (this.fold) this.rows.push(this.fold.close());
    this.fold = undefined;
  }
}

function mayHoldAll(terms: Term[], text: string, start: number, end: number): boolean {
  for (const term of terms) if (!term.mayBeIn(text, start, end)) return false;
  return true;
}

export async function readHistory(
  log: AuditLog,
  query: HistoryQuery,
  signal?: AbortSignal,
): Promise<HistoryPage> {
  const files = new LogFiles(log, signal);
  try {
    return await new Reader(files, query).read();
  } finally {
    files.close();
  }
}
