import { statSync } from "node:fs";
import { type HistoryQuery, type HostState, loadHistory } from "@tool-host/host";
import { messageOf, orUndefined } from "@tool-host/protocol";
import type { Requests } from "../view.ts";
import type { HistoryPage, PageRow } from "../view/history.ts";
import { isFold, withNews } from "../view/history-pages.ts";

const PAGE_ROWS = 50;
const RECENT_ROWS = 6;
/** Longer than a window goes without asking for the view. */
const WATCHED_MS = 60_000;
/** While calls stream in, there is always more to read. */
const CATCH_UP_MS = 250;

/** The owner's history. Nothing is read while no window is open, and only the first page is kept. */
export class History {
  private readonly since = new Date(performance.timeOrigin).toISOString();
  private readonly readers = new Map<string, AbortController>();
  private first: HistoryPage | undefined;
  /** The state of the log that `first` has, or is about to have. */
  private seen: string | undefined;
  private updating: Promise<HistoryPage> | undefined;
  private caughtUpAt = -Infinity;
  private watchedAt = -Infinity;

  constructor(
    private readonly state: HostState,
    private readonly stopped: AbortSignal,
    private readonly onChange: () => void,
  ) {}

  /** Differs after each new entry, whichever process wrote it. */
  get version(): string {
    const stats = orUndefined(() => statSync(this.state.audit.path));
    return `${stats?.size} ${stats?.mtimeMs}`;
  }

  /** A window has asked for the view. */
  watch(): void {
    this.watchedAt = performance.now();
    this.catchUp();
  }

  /** For Overview, without details. Only the newest fold is among them, so no amount of reading pushes out anything else. */
  recent(): PageRow[] {
    if (performance.now() - this.watchedAt < WATCHED_MS) this.catchUp();
    const rows = this.first?.rows ?? [];
    const fold = rows.find(isFold);
    return rows
      .filter((row) => row === fold || !isFold(row))
      .slice(0, RECENT_ROWS)
      .map((row) => ({ ...row, facts: undefined, lists: undefined, command: undefined }));
  }

  async page({ reader, language, ...query }: Requests["history"]): Promise<HistoryPage> {
    const stop = new AbortController();
    if (reader !== undefined) {
      this.readers.get(reader)?.abort();
      this.readers.set(reader, stop);
    }
    try {
      if (!Object.values(query).some(Boolean)) return await this.update();
      return await this.read({ ...query, language }, AbortSignal.any([stop.signal, this.stopped]));
    } finally {
      if (reader !== undefined && this.readers.get(reader) === stop) this.readers.delete(reader);
    }
  }

  private catchUp(): void {
    const now = performance.now();
    if (this.updating || now - this.caughtUpAt < CATCH_UP_MS || this.seen === this.version) return;
    this.caughtUpAt = now;
    this.update().catch((error: unknown) => {
      if (!this.stopped.aborted) this.state.notify(`The history cannot be shown: ${messageOf(error)}`);
    });
  }

  /** One after another, each reading only what came since the last. */
  private update(): Promise<HistoryPage> {
    const work = async () => {
      const { first } = this;
      this.seen = this.version;
      const news = await this.read({ after: first?.newest }, this.stopped);
      return (this.first = first ? withNews(first, news, PAGE_ROWS) : news);
    };
    const updating = (this.updating ?? Promise.resolve()).then(work, work).finally(() => {
      if (this.updating === updating) this.updating = undefined;
      this.onChange();
    });
    return (this.updating = updating);
  }

  private async read(query: Partial<HistoryQuery>, signal: AbortSignal): Promise<HistoryPage> {
    const { readHistory } = await loadHistory();
    return readHistory(this.state.audit, { ...query, limit: PAGE_ROWS, since: this.since }, signal);
  }
}
