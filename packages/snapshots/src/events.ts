// What snapshots write to the audit log. Each export is one kind: the reader of the log lists them all.
import { defineEvent, type HistoryRow, whyFailed, type Words } from "@tool-host/core";

/** A snapshot, and how much it lacks of what it should hold. */
type Taken = { snapshot: string; uncovered: number };

const describeTaken = ({ snapshot, uncovered }: Taken) =>
  `snapshot ${snapshot}${uncovered > 0 ? ` (not covered: ${uncovered}; see tool-host snapshot show ${snapshot})` : ""}`;

const counted = (count: number, noun: string) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** To an owner a snapshot is a copy of the folder, kept for undoing. */
const takenRow = (title: Words, { uncovered }: Taken): HistoryRow => ({
  title,
  isRoutine: uncovered === 0,
  ...(uncovered > 0 && {
    subject: {
      en: `${counted(uncovered, "item")} could not be copied`,
      zh: `有 ${uncovered} 项未能保存副本`,
    },
  }),
});

const copies = (count: number) => (count === 1 ? "1 copy for undoing" : `${count} copies for undoing`);

const COPY_KEPT = { en: "Kept a copy of the folder, for undoing", zh: "已保存文件夹的副本，以便撤回" };

export const visitBegan = defineEvent<Taken & { visit: string }>("visit", "visit-began", {
  en: (fields) => `visit ${fields.visit} began after ${describeTaken(fields)}`,
  row: (fields) => takenRow(COPY_KEPT, fields),
});

type Ended = Partial<Taken> & { visit: string; added: number; changed: number; deleted: number };

export const visitEnded = defineEvent<Ended>("visit", "visit-ended", {
  en: ({ visit, added, changed, deleted, snapshot, uncovered = 0 }) =>
    `visit ${visit} ended with ${snapshot === undefined ? "no snapshot" : describeTaken({ snapshot, uncovered })}: ${added} added, ${changed} changed, ${deleted} deleted`,
  row: ({ added, changed, deleted }) => ({
    title: { en: "The visit ended", zh: "来访结束" },
    ...(added + changed + deleted > 0 ? { action: "write" } : { isRoutine: true }),
    subject:
      added + changed + deleted === 0
        ? { en: "Nothing was changed", zh: "没有任何改动" }
        : {
            en: `Files and folders: ${added} added, ${changed} changed, ${deleted} deleted`,
            zh: `文件和文件夹：新增 ${added} 项，修改 ${changed} 项，删除 ${deleted} 项`,
          },
  }),
});

export const taken = defineEvent<Taken>("snapshot", "snapshot-taken", {
  en: (fields) => `took ${describeTaken(fields)}`,
  row: (fields) => takenRow(COPY_KEPT, fields),
});

export const firstTaken = defineEvent<Taken>("upkeep", "first-snapshot-taken", {
  en: (fields) => `took the first ${describeTaken(fields)}`,
  row: (fields) => takenRow(COPY_KEPT, fields),
});

export const repaired = defineEvent<Taken>("upkeep", "snapshots-repaired", {
  en: (fields) => `repaired the damaged snapshots with ${describeTaken(fields)}`,
  row: (fields) =>
    takenRow({ en: "Repaired the damaged copies for undoing", zh: "已修复损坏的撤回副本" }, fields),
});

/** When the owner asked for it, it is recorded as a `snapshot` event. */
export const collected = defineEvent<{ count: number }>("upkeep", "snapshots-collected", {
  en: ({ count }) => `collected old snapshots: ${count}`,
  row: ({ count }) => ({
    isRoutine: true,
    title: {
      en: `Cleared away ${copies(count)} that had grown too old`,
      zh: `已清理 ${count} 份过期的撤回副本`,
    },
  }),
});

export const deleted = defineEvent<{ ids: string }>("snapshot", "snapshots-deleted", {
  en: ({ ids }) => `deleted snapshots: ${ids}`,
  row: ({ ids }) => ({ title: { en: "Deleted copies for undoing", zh: "已删除部分撤回副本" }, subject: ids }),
});

export const allDeleted = defineEvent("snapshot", "all-snapshots-deleted", {
  en: () => "deleted all snapshots",
  row: () => ({
    title: { en: "Deleted all of a folder's copies for undoing", zh: "已删除文件夹的全部撤回副本" },
  }),
});

export const exported = defineEvent<{ file: string; count: number }>("snapshot", "snapshots-exported", {
  en: ({ file, count }) => `exported snapshots to ${file}: ${count}`,
  row: ({ file, count }) => ({
    title: { en: `Exported ${copies(count)}`, zh: `已导出 ${count} 份撤回副本` },
    subject: file,
  }),
});

export const imported = defineEvent<{ file: string; count: number }>("snapshot", "snapshots-imported", {
  en: ({ file, count }) => `imported snapshots from ${file}: ${count}`,
  row: ({ file, count }) => ({
    title: { en: `Imported ${copies(count)}`, zh: `已导入 ${count} 份撤回副本` },
    subject: file,
  }),
});

/** What is taken back. Without `paths`, all of it. */
type Target = { kind: "visit" | "snapshot" | "restore"; id: string; paths?: string };

const describeTarget = ({ kind, id, paths }: Target) => `${kind} ${id}${paths ? ` at ${paths}` : ""}`;

const UNDOING: Record<Target["kind"], Words> = {
  visit: { en: "undo a visit", zh: "撤回一次来访的改动" },
  restore: { en: "reverse an undo", zh: "恢复到撤回前" },
  snapshot: { en: "go back to an earlier copy", zh: "恢复到较早的副本" },
};

const UNDONE: Record<Target["kind"], (count: number) => Words> = {
  visit: (count) => ({ en: `Undid ${counted(count, "change")}`, zh: `已撤回 ${count} 项改动` }),
  restore: (count) => ({
    en: `Reversed the undo of ${counted(count, "change")}`,
    zh: `已恢复到撤回前，还原了 ${count} 项改动`,
  }),
  snapshot: (count) => ({
    en: `Went back to an earlier copy, undoing ${counted(count, "change")}`,
    zh: `已恢复到较早的副本，撤回了 ${count} 项改动`,
  }),
};

export const restoreBegan = defineEvent<Target & { restore: string }>("snapshot", "restore-began", {
  en: (fields) =>
    `began to ${fields.kind === "snapshot" ? "restore" : "undo"} ${describeTarget(fields)}, as restore ${fields.restore}`,
  row: ({ kind, paths }) => ({
    title: { en: `Began to ${UNDOING[kind].en}`, zh: `开始${UNDOING[kind].zh}` },
    subject: paths,
    isRoutine: true,
  }),
});

/** `cause` is an error's code. */
export const restoreStopped = defineEvent<Target & { restore: string; cause: string }>(
  "snapshot",
  "restore-stopped",
  {
    en: (fields) =>
      `restore ${fields.restore} of ${describeTarget(fields)} stopped part way: ${fields.cause}`,
    row: ({ kind, cause }) => ({
      title: { en: `Could only partly ${UNDOING[kind].en}`, zh: `${UNDOING[kind].zh}时中途停止` },
      subject: whyFailed(cause),
      outcome: "failed",
    }),
  },
);

export const restored = defineEvent<Target & { restored: number; failed: number }>("snapshot", "restored", {
  en: ({ restored, failed, ...target }) =>
    `${target.kind === "snapshot" ? "restored" : "undid"} ${describeTarget(target)}: ${restored} put back, ${failed} failed`,
  row({ kind, paths, restored, failed }) {
    const { en, zh } = UNDONE[kind](restored);
    if (failed === 0) return { title: { en, zh }, subject: paths, outcome: "ok" };
    const title = { en: `${en}; ${failed} could not be taken back`, zh: `${zh}，另有 ${failed} 项未能撤回` };
    return { title, subject: paths, outcome: "failed" };
  },
});

const NOT_KEPT = { en: "Could not keep a copy for undoing", zh: "未能保存用于撤回的副本" };
const NOT_COLLECTED = { en: "Could not clear away old copies for undoing", zh: "未能清理过期的撤回副本" };

const TASKS = {
  first: "the first snapshot",
  "before-change": "the snapshot before a change",
  "around-command": "the snapshot around a command",
  "end-of-visit": "the snapshot at the end of a visit",
  collect: "collecting old snapshots",
};
export type SnapshotTask = keyof typeof TASKS;

/** `cause` is the code of `error`. Entries of earlier versions have none. */
export const failed = defineEvent<{ task: SnapshotTask; error: string; cause?: string }>(
  "upkeep",
  "snapshot-failed",
  {
    en: ({ task, error }) => `${TASKS[task]} failed: ${error}`,
    row: ({ task, cause }) => ({
      title: task === "collect" ? NOT_COLLECTED : NOT_KEPT,
      subject: cause === undefined ? undefined : whyFailed(cause),
      outcome: "failed",
    }),
  },
);

export const damaged = defineEvent("upkeep", "snapshots-damaged", {
  en: () => "the snapshot check failed: some are damaged. See tool-host doctor.",
  row: () => ({
    title: { en: "Some copies for undoing are damaged", zh: "部分撤回副本已损坏" },
    subject: {
      en: "Undo may not be able to bring back every file.",
      zh: "撤回时可能无法找回所有文件。",
    },
    outcome: "failed",
  }),
});
