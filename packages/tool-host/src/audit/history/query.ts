// The owner's history: the audit log from its end backward, filtered and folded. It keeps no index, which could go stale.
import type { Language } from "@tool-host/core";
import type { AuditLog } from "../audit-log.ts";
import { parseLine } from "../reading.ts";
import { LogFiles, type Piece } from "./log-files.ts";
import { type ActivityRow, historyRow, type Topic } from "./row.ts";
import { missingFrom, type Term, termsOf } from "./search.ts";
import { lineEnd, Shapes, type Wants } from "./shapes.ts";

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

interface Traits extends Wants {
  folds: boolean;
  agent: string | undefined;
  /** A later entry about the same call takes its place. */
  isProvisional: boolean;
}

const UNENDED = new Set<string | undefined>(["running", "waiting", "unknown"]);
const TIME_FIELD = '"time":"';
const ISO_LENGTH = 24;
const CALL_ID = /"callId":"[^"]*"/;

function timeAt(bytes: Buffer, start: number): string {
  const at = bytes.indexOf(TIME_FIELD, start) + TIME_FIELD.length;
  return bytes.toString("latin1", at, at + ISO_LENGTH);
}

/** A fold that older reads may still join. */
class OpenFold {
  private count = 0;
  private readonly agents = new Set<string>();
  private agent: string | undefined;
  private readonly midnight: string;
  /** The oldest line so far, until `leavePiece` has noted its time and place. */
  private piece: Piece | undefined;
  private start = 0;
  private oldest = { since: "", after: "" };
  private isPieceOfDay = false;

  constructor(
    private readonly files: LogFiles,
    private readonly before: string,
    private readonly latest: ActivityRow,
  ) {
    this.midnight = new Date(new Date(latest.time).setHours(0, 0, 0, 0) || 0).toISOString();
  }

  /** False if the line is of an earlier day. */
  take(piece: Piece, start: number, agent: string | undefined): boolean {
    if (piece !== this.piece) this.isPieceOfDay = timeAt(piece.bytes, 0) >= this.midnight;
    if (this.count > 0 && !this.isPieceOfDay && timeAt(piece.bytes, start) < this.midnight) return false;
    this.piece = piece;
    this.start = start;
    this.count++;
    if (agent !== this.agent && agent !== undefined) this.agents.add((this.agent = agent));
    return true;
  }

  leavePiece(): void {
    const { piece, start } = this;
    if (!piece) return;
    const after = this.files.mark({ file: piece.file, offset: piece.offset + start });
    [this.oldest, this.piece] = [{ since: timeAt(piece.bytes, start), after }, undefined];
  }

  close(): PageRow {
    this.leavePiece();
    const { count, latest, before, oldest } = this;
    return {
      key: oldest.after,
      time: latest.time,
      count,
      agents: [...this.agents],
      latest,
      before,
      ...oldest,
    };
  }
}

class Reader {
  private readonly rows: HistoryPage["rows"] = [];
  private fold: OpenFold | undefined;
  private readonly terms: Term[];
  private readonly shapes = new Shapes((entry) => {
    const row = historyRow(entry);
    // Lines of one shape differ in how long their lists are, so any that has a list may have been cut.
    return this.traitsOf(row.lists?.length ? { ...row, topics: [...row.topics, "partial"] } : row);
  });

  constructor(
    private readonly files: LogFiles,
    private readonly query: HistoryQuery,
  ) {
    this.terms = termsOf(query.search ?? "");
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
      this.fold?.leavePiece();
    }
    this.closeFold();
    return { ...page, newest: files.mark(before), older };
  }

  private traitsOf(row: ActivityRow): Traits {
    const { topic, language = "en", agent = row.agent } = this.query;
    const isWhole = topic === undefined && this.terms.length === 0;
    return {
      isWanted:
        row.agent === agent &&
        (topic === undefined ? !(isWhole && row.isRoutine) : row.topics.includes(topic)),
      folds: isWhole && row.isPlainRead === true,
      missing: missingFrom(row, this.terms, language),
      agent: row.agent,
      isProvisional: UNENDED.has(row.outcome) && !row.code && !row.jobId,
    };
  }

  /** Resolves to where the next page begins, once this one is full. */
  private async readPiece(piece: Piece): Promise<string | undefined> {
    const { file, offset } = piece;
    for (let line = this.shapes.pick(piece.bytes); (line = this.nextToShow(piece, line)) >= 0;) {
      const start = this.shapes.starts[line] ?? 0;
      const end = lineEnd(piece.bytes, start);
      const row = await this.rowAt(piece, start, end);
      if (!row) continue;
      this.closeFold();
      const before = this.files.mark({ file, offset: offset + end + 1 });
      if (this.rows.length >= this.query.limit) return before;
      if (this.traitsOf(row).folds)
        (this.fold = new OpenFold(this.files, before, row)).take(piece, start, row.agent);
      else this.rows.push({ ...row, after: this.files.mark({ file, offset: offset + start }) });
    }
    return undefined;
  }

  /** The nearest of the picked lines above `line` that may need a row of its own, or -1. */
  private nextToShow(piece: Piece, line: number): number {
    const { shapes } = this;
    while (--line >= 0) {
      const traits = shapes.traits[line];
      const start = shapes.starts[line] ?? 0;
      if (traits?.isProvisional && endsNearby(piece.bytes, start)) continue;
      if (!traits?.folds || !this.fold?.take(piece, start, traits.agent)) break;
    }
    return line;
  }

  private async rowAt({ bytes, file, offset }: Piece, start: number, end: number) {
    const entry = parseLine(bytes.toString("utf8", start, end), offset + end + 1);
    const next = { file, offset: offset + end + 1 };
    let row = historyRow(entry, this.query.since);
    if (entry.seq === 0) {
      // A stretch of damage is one row. It has no time of its own, and stays with the rows after it.
      const last = this.fold?.close() ?? this.rows.at(-1);
      if (last && "code" in last && last.code === row.code) return undefined;
      row = { ...row, key: this.files.mark(next), time: last?.time ?? row.time };
    }
    const { isWanted, missing, isProvisional } = this.traitsOf(row);
    if (!isWanted || missing.length > 0) return undefined;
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

function endsNearby(bytes: Buffer, start: number): boolean {
  const end = lineEnd(bytes, start);
  const callId = CALL_ID.exec(bytes.toString("utf8", start, end))?.[0];
  return callId !== undefined && bytes.includes(callId, end);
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
