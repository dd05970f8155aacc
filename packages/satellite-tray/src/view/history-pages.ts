// The satellite and the page both keep a list of rows up to date, so this imports nothing but types.
import type { Fold, HistoryPage, PageRow } from "./history.ts";

export const isFold = (row: PageRow | undefined): row is PageRow & Fold =>
  row !== undefined && "count" in row;

export const dayOf = ({ time }: { time: string }) => new Date(time).toDateString();

/** `page` with what has happened since, and at most `most` rows. */
export function withNews(page: HistoryPage, news: HistoryPage, most: number): HistoryPage {
  if (news.isAfresh || news.older !== undefined) return news;
  const keys = new Set(news.rows.map(({ key }) => key));
  const rows: PageRow[] = [];
  for (const row of [...news.rows, ...page.rows.filter(({ key }) => !keys.has(key))]) {
    const newer = rows.at(-1);
    if (isFold(row) && isFold(newer) && dayOf(row) === dayOf(newer)) {
      const { key, since, after } = row;
      const agents = [...new Set([...newer.agents, ...row.agents])];
      rows.splice(-1, 1, { ...newer, key, since, after, agents, count: newer.count + row.count });
    } else {
      rows.push(withJobEnding(row, news.rows));
    }
  }
  const older = rows.length > most ? rows[most - 1]?.after : page.older;
  return { rows: rows.slice(0, most), newest: news.newest, older };
}

export interface Repeated {
  /** How many rows it stands for, if more than itself. */
  times?: number;
}

const REPEAT_MS = 60_000;

/** Calls that are made side by side each connect and disconnect. Such rows within a minute are shown once, with a count. */
export function withoutRepeats(rows: PageRow[]): (PageRow & Repeated)[] {
  const shown: (PageRow & Repeated)[] = [];
  const latest = new Map<string, PageRow & Repeated>();
  for (const row of rows) {
    if (isFold(row) || !row.isRoutine) {
      shown.push(row);
      continue;
    }
    const kind = JSON.stringify([row.agent, row.title, row.subject, row.why]);
    const same = latest.get(kind);
    if (same && Math.abs(Date.parse(same.time) - Date.parse(row.time)) < REPEAT_MS) {
      same.times = (same.times ?? 1) + 1;
    } else {
      const first = { ...row };
      latest.set(kind, first);
      shown.push(first);
    }
  }
  return shown;
}

function withJobEnding(row: PageRow, news: PageRow[]): PageRow {
  if (isFold(row) || row.jobId === undefined || row.outcome !== "running") return row;
  const ending = news.find((each) => !isFold(each) && each.jobId === row.jobId && each.code !== undefined);
  if (!ending || isFold(ending)) return row;
  const { outcome, status, tone, why } = ending;
  return { ...row, outcome, status, tone, why };
}
