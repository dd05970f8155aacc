// What a sandbox does by itself. The agent and the audit log are both told. Each export is one kind of event.
import { defineEvent } from "@tool-host/core";
import type { Exposure } from "./driver.ts";

export * from "./git/config-events.ts";

const EXPOSURES: Record<Exposure, string> = {
  read: "was replaced, and something read it before it was hidden again",
  held: "was replaced or added, and a process in the sandbox may have had it open",
  uncovered: "was replaced or added, and could not be protected while the sandbox ran",
};

/** Entries of earlier versions have no `cause`, and no `replaced` if the sandbox made way for an approved write. */
export const ended = defineEvent<{ replaced?: string; cause?: Exposure }>("sandbox", "sandbox-ended", {
  en: ({ replaced, cause = "uncovered" }) =>
    `A sandbox was ended: ${
      replaced === undefined
        ? "a protected file was about to be written, with approval"
        : `${replaced} ${EXPOSURES[cause]}`
    }. Its command can be run again.`,
  row: ({ replaced }) => ({
    subject: replaced,
    title: {
      en: "A command was stopped, because a protected file changed",
      zh: "受保护的文件有变动，命令已被终止",
    },
  }),
});

const appeared = (path: string) => `${path} is protected, and appeared while a sandbox was running`;

export const setAside = defineEvent<{ path: string; as: string }>("sandbox", "set-aside", {
  en: ({ path, as }) => `${appeared(path)}. It was set aside as ${as}.`,
  row: ({ path }) => ({
    title: { en: "A file that could run by itself was set aside", zh: "一个可能自动运行的文件已被改名搁置" },
    subject: path,
  }),
});

export const kept = defineEvent<{ path: string }>("sandbox", "set-aside-kept", {
  en: ({ path }) => `The owner kept ${path}, which had been set aside.`,
  row: ({ path }) => ({
    title: { en: "You kept a file that had been set aside", zh: "你保留了一个被搁置的文件" },
    subject: path,
  }),
});

export const notKept = defineEvent<{ path: string; error: string }>("sandbox", "set-aside-not-kept", {
  en: ({ path, error }) =>
    `${path} could not be put back (${error}). Rename it yourself while no command runs.`,
  row: ({ path }) => ({
    title: { en: "A file that you kept could not be put back", zh: "你保留的文件未能恢复原名" },
    subject: path,
    outcome: "failed",
    why: { en: "Rename it yourself while no command runs.", zh: "请在没有命令运行时自行改回原名。" },
  }),
});

export const notSetAside = defineEvent<{ path: string; error: string }>("sandbox", "not-set-aside", {
  en: ({ path, error }) => `${appeared(path)}. It could not be set aside (${error}), so check it.`,
  row: ({ path }) => ({
    title: {
      en: "A file that could run by itself could not be set aside",
      zh: "一个可能自动运行的文件未能改名搁置",
    },
    subject: path,
    outcome: "failed",
    why: {
      en: "It appeared while a command ran in the sandbox. Check it.",
      zh: "它是在沙盒里有命令运行时出现的，请检查。",
    },
  }),
});

export const selfRunning = defineEvent<{ paths: string[]; more: number }>("sandbox", "self-running-written", {
  en: ({ paths, more }) =>
    `Files that later run by themselves were written, and stay as they are: ${paths.join(", ")}${more > 0 ? ` and ${more} more` : ""}.`,
  row: ({ paths, more }) => ({
    title: { en: "A command wrote files that later run by themselves", zh: "命令写入了以后会自动运行的文件" },
    subject: paths[0],
    action: "write",
    lists: [{ name: { en: "Files", zh: "文件" }, items: paths, total: paths.length + more }],
  }),
});

export const scanFailed = defineEvent<{ error: string }>("sandbox", "sandbox-scan-failed", {
  en: ({ error }) => `New protected files could not be looked for: ${error}`,
  row: () => ({
    title: {
      en: "New files that could run by themselves could not be looked for",
      zh: "未能查找新出现的、可能自动运行的文件",
    },
    outcome: "failed",
  }),
});
