// What snapshots write to the audit log. Each export is one kind: the reader of the log lists them all.
import { defineEvent } from "@tool-host/core";

/** A snapshot, and how much it lacks of what it should hold. */
type Taken = { snapshot: string; uncovered: number };

const describeTaken = ({ snapshot, uncovered }: Taken) =>
  `snapshot ${snapshot}${uncovered > 0 ? ` (not covered: ${uncovered}; see tool-host snapshot show ${snapshot})` : ""}`;

export const visitBegan = defineEvent<Taken & { visit: string }>("visit", "visit-began", {
  en: (fields) => `visit ${fields.visit} began after ${describeTaken(fields)}`,
});

type Ended = Taken & { visit: string; added: number; changed: number; deleted: number };

export const visitEnded = defineEvent<Ended>("visit", "visit-ended", {
  en: ({ visit, added, changed, deleted, ...taken }) =>
    `visit ${visit} ended with ${describeTaken(taken)}: ${added} added, ${changed} changed, ${deleted} deleted`,
});

export const taken = defineEvent<Taken>("snapshot", "snapshot-taken", {
  en: (fields) => `took ${describeTaken(fields)}`,
});

export const firstTaken = defineEvent<Taken>("upkeep", "first-snapshot-taken", {
  en: (fields) => `took the first ${describeTaken(fields)}`,
});

/** When the owner asked for it, it is recorded as a `snapshot` event. */
export const collected = defineEvent<{ count: number }>("upkeep", "snapshots-collected", {
  en: ({ count }) => `collected old snapshots: ${count}`,
});

export const deleted = defineEvent<{ ids: string }>("snapshot", "snapshots-deleted", {
  en: ({ ids }) => `deleted snapshots: ${ids}`,
  zh: ({ ids }) => `已删除副本：${ids}`,
});

export const allDeleted = defineEvent("snapshot", "all-snapshots-deleted", {
  en: () => "deleted all snapshots",
  zh: () => "已删除全部副本",
});

export const exported = defineEvent<{ file: string; count: number }>("snapshot", "snapshots-exported", {
  en: ({ file, count }) => `exported snapshots to ${file}: ${count}`,
  zh: ({ file, count }) => `已将 ${count} 个副本导出到 ${file}`,
});

export const imported = defineEvent<{ file: string; count: number }>("snapshot", "snapshots-imported", {
  en: ({ file, count }) => `imported snapshots from ${file}: ${count}`,
  zh: ({ file, count }) => `已从 ${file} 导入 ${count} 个副本`,
});

/** What is taken back. Without `paths`, all of it. */
type Target = { kind: "visit" | "snapshot" | "restore"; id: string; paths?: string };

const describeTarget = ({ kind, id, paths }: Target) => `${kind} ${id}${paths ? ` at ${paths}` : ""}`;

export const restoreBegan = defineEvent<Target & { restore: string }>("snapshot", "restore-began", {
  en: (fields) =>
    `began to ${fields.kind === "snapshot" ? "restore" : "undo"} ${describeTarget(fields)}, as restore ${fields.restore}`,
});

export const restored = defineEvent<Target & { restored: number; failed: number }>("snapshot", "restored", {
  en: ({ restored, failed, ...target }) =>
    `${target.kind === "snapshot" ? "restored" : "undid"} ${describeTarget(target)}: ${restored} put back, ${failed} failed`,
  row: ({ paths }) => ({ title: { en: "Changes taken back", zh: "已撤回改动" }, subject: paths }),
});

const NOT_KEPT = { en: "The copy for undoing could not be kept up", zh: "未能保存用于撤回的副本" };

const TASKS = {
  first: "the first snapshot",
  "before-change": "the snapshot before a change",
  "around-command": "the snapshot around a command",
  "end-of-visit": "the snapshot at the end of a visit",
  collect: "collecting old snapshots",
};
export type SnapshotTask = keyof typeof TASKS;

export const failed = defineEvent<{ task: SnapshotTask; error: string }>("upkeep", "snapshot-failed", {
  en: ({ task, error }) => `${TASKS[task]} failed: ${error}`,
  row: ({ error }) => ({ title: NOT_KEPT, subject: error }),
});

export const damaged = defineEvent("upkeep", "snapshots-damaged", {
  en: () => "the snapshot check failed: some are damaged. See tool-host doctor.",
  row: () => ({
    title: NOT_KEPT,
    subject: {
      en: "some are damaged. See tool-host doctor.",
      zh: "部分副本已损坏。请运行 tool-host doctor。",
    },
  }),
});
