import { useLayoutEffect, useState } from "preact/hooks";
import type { Requests } from "../../view.ts";
import type { HistoryPage } from "../../view/history.ts";
import { withNews } from "../../view/history-pages.ts";
import type { Problem } from "../../view/problems.ts";
import { ask, toProblem } from "../api.ts";

/** A window that is left open for days must not grow without end. */
const MAX_LIVE_ROWS = 500;

interface Loaded {
  /** The query and the state of the log that `page` answers. */
  asked?: string;
  version?: string;
  page?: HistoryPage;
  problem?: Problem;
}

/**
 * The rows for `query`, kept up to date: when `version` changes, only what is new is fetched. The rows of the last query
 * stay until the next have come, with `isStale`. `query.before` may move on without the list starting again.
 */
export function useRows(query: Requests["history"], version: string) {
  const [reader] = useState(() => Math.random().toString(36));
  const [loaded, setLoaded] = useState<Loaded>({});
  const asked = JSON.stringify({ ...query, before: undefined });
  const isStale = loaded.asked !== asked;
  const isBehind = isStale || loaded.version !== version;

  // It does not run again for each `version`, so a busy log cannot keep a slow search from ending.
  useLayoutEffect(() => {
    if (!isBehind) return undefined;
    const left = new AbortController();
    const newest = isStale ? undefined : loaded.page?.newest;
    const merged = (page: HistoryPage | undefined, news: HistoryPage) =>
      page && newest !== undefined ? withNews(page, news, Math.max(MAX_LIVE_ROWS, page.rows.length)) : news;
    ask("history", { ...query, after: newest ?? query.after, reader }, left.signal).then(
      (news) =>
        left.signal.aborted || setLoaded(({ page }) => ({ asked, version, page: merged(page, news) })),
      (error: unknown) => left.signal.aborted || setLoaded({ asked, version, problem: toProblem(error) }),
    );
    return () => left.abort();
  }, [asked, isBehind, loaded.asked, loaded.version]);

  async function loadOlder(): Promise<void> {
    const before = loaded.page?.older;
    const { rows, older } = await ask("history", { ...query, before });
    setLoaded((now) =>
      now.asked === asked && now.page && now.page.older === before
        ? { ...now, page: { ...now.page, rows: [...now.page.rows, ...rows], older } }
        : now,
    );
  }

  return { ...loaded, isStale, loadOlder };
}
