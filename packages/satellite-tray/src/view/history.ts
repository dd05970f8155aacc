import type { HistoryPage, Topic } from "@tool-host/host";
import * as z from "zod";

export type { ActivityRow, Fold, HistoryPage, PageRow, Topic } from "@tool-host/host";

const TOPICS = [
  "changes",
  "commands",
  "refused",
  "reads",
  "settings",
  "connections",
  "partial",
] satisfies Topic[];

const Mark = z.string().regex(/^[0-9a-f]*:\d+$/);

export const HISTORY_REQUESTS = {
  history: z.object({
    topic: z.enum(TOPICS).optional(),
    search: z.string().max(1000).optional(),
    language: z.enum(["en", "zh"]).optional(),
    agent: z.string().max(1000).optional(),
    before: Mark.optional(),
    after: Mark.optional(),
    /** Names a list on a page. Its next request ends this one, so typing leaves no searches behind. */
    reader: z.string().max(64).optional(),
  }),
};

export interface HistoryReplies {
  history: HistoryPage;
}
