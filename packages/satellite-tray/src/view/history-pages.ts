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

function withJobEnding(row: PageRow, news: PageRow[]): PageRow {
  if (isFold(row) || row.jobId === undefined || row.outcome !== "running") return row;
  const ending = news.find((each) => !isFold(each) && each.jobId === row.jobId && each.code !== undefined);
  if (!ending || isFold(ending)) return row;
  const { outcome, status, tone, why } = ending;
  return { ...row, outcome, status, tone, why };
}
