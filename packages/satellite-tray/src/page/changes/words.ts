import type { ChangeKind } from "../../view/visits.ts";
import { defineWords } from "../language.ts";
import { KINDS } from "./tree.ts";

type Sentences = (string | false | undefined)[];

const digits = (count: number) => count.toLocaleString("en");
const some = (count: number, noun: string) => `${digits(count)} ${noun}${count === 1 ? "" : "s"}`;
const those = (files: Record<ChangeKind, number>) => KINDS.filter((kind) => files[kind] > 0);

const ZH_KINDS = { added: "新增", changed: "修改", deleted: "删除" };
const ZH_REMEDIES = { added: "将移除", changed: "将还原", deleted: "将找回" };

export const words = defineWords(
  {
    joined: (parts: Sentences) => parts.filter(Boolean).join(" "),
    looking: "Looking…",
    previous: "Previous",
    next: "Next",
    range: (first: number, last: number, total: number) =>
      `${digits(first)}–${digits(last)} of ${digits(total)}`,

    note: "What assistants changed in your folders. You can undo a visit for 7 days, and your own work stays.",
    noVisits: "No assistant has changed anything yet",
    today: "Changed today",
    moreToday: (count: number) => `And ${some(count, "earlier visit")} today.`,
    allVisits: "All visits",
    gone: "This visit is no longer kept",
    aVisit: "A visit",
    open: "In progress",
    undone: "Undone",
    partlyUndone: "Partly undone",
    tally: (files: Record<ChangeKind, number>) =>
      those(files)
        .map((kind, at) => `${at === 0 ? some(files[kind], "file") : digits(files[kind])} ${kind}`)
        .join(", "),
    noChanges: "No file changed",
    nothingSure: "Changes that may be yours",
    onlyOthers: "Only folders or version history changed",
    moreFiles: (count: number) => `And ${some(count, "more file")}.`,
    unsureFiles: (count: number) => `${some(count, "file")} changed that may be your own work.`,
    behind: "A command is still running: open the visit to see its latest changes.",
    following: "A command is still running, so this list may grow.",
    see: "See the changes",
    uncovered: (count: number) =>
      `${some(count, "item")} in this folder could not be copied beforehand, so what a command did there cannot be undone.`,
    missing: "This folder is missing. If you moved or renamed it, share it again, and you can undo there.",

    search: "Search by name",
    show: "Show",
    allKinds: "All",
    found: (count: number) => (count === 0 ? "No change matches." : `${some(count, "change")} found.`),
    parts: {
      sure: ["What Undo takes back", "Untick anything that you want to keep as it is now."],
      unsure: [
        "These may be your own work",
        "They changed while a program of the assistant's ran in the background. They stay unless you tick them.",
      ],
      staying: ["What Undo leaves alone", "These stay as they are now."],
      back: ["Back as it was", "There is nothing left to undo here."],
    },
    all: (count: number) => `All ${some(count, "change")}`,
    allMatches: (count: number) => `All ${digits(count)} that match`,
    ofKind: (count: number, kind: ChangeKind) => `${digits(count)} ${kind}`,
    ofRemedy: (count: number, kind: ChangeKind) =>
      `${digits(count)} to ${{ added: "remove", changed: "revert", deleted: "bring back" }[kind]}`,
    folderItself: "The shared folder itself",
    kinds: { added: "Added", changed: "Changed", deleted: "Deleted" },
    remedies: { added: "Remove", changed: "Revert", deleted: "Bring back" },
    link: "A shortcut.",
    gitsOwn: "Version history: the commits and branches that git keeps.",
    modes: "Who may open or run it was changed.",
    byCommand: "While a command ran.",
    mayBeMixed: "If you saved a file yourself while a command ran, it is listed here too.",
    verdicts: {
      later: "Changed again afterwards. A file can still be undone by itself.",
      occupied: "Something inside it stays.",
    } as Record<string, string | undefined>,
    omissions: {
      excluded: "No copy is kept of downloaded packages and caches.",
      special: "It is not an ordinary file.",
      large: "It was too large to keep a copy of.",
      unreadable: "It could not be read, so no copy was kept.",
      mount: "It is on another disk, so no copy was kept.",
      deep: "It lies inside too many folders, so no copy was kept.",
      "moved-in": "It was moved here from another folder, and may be the only copy.",
    },
    linesOf: (path: string) => `The lines of ${path}`,
    noDiff: {
      binary: "This is not plain text, so there are no lines to show.",
      large: "This is too large to compare line by line.",
      encoding: "The text is the same, and is saved in another encoding.",
    },
    noLines: "There are no changed lines to show.",

    ticked: (count: number, total: number) => `${digits(count)} of ${some(total, "change")} ticked`,
    undo: "Undo",
    undoFile: "Undo this file",
    title: "Undo these changes?",
    reverse: "Reverse the undo",
    reverseTitle: "Put back what the undo changed?",
    list: "What will be done",
    due: (count: number) => `${some(count, "change")} will be taken back.`,
    staying: (count: number) => `${some(count, "other")} will stay.`,
    reversible: "Nothing is lost: you can reverse this afterwards.",
    nothingDue: "There is nothing to take back.",
    toKeepSome: "To keep some of them, cancel and untick those.",
    beyondUndo: "What a command sent, published or did outside this folder stays done.",
    commitsGo:
      "These git commits leave this computer's history. Any that were pushed stay on the server. If one is yours, cancel and untick .git.",
    commitsChange: "These git commits leave this computer's history:",
    commitsStay: "These git commits stay, because the repository was used afterwards:",
    changed: "Files have changed since this list was made, so nothing was undone. Look at the new list.",
    laterToo: "This file was changed again after the visit. Those later changes go too.",
    stops:
      "The assistant is at work now. Its commands will be stopped, and so will its background jobs here.",
    tookBack: (count: number) => `Took back ${some(count, "change")}.`,
    reversed: (count: number) => `Reversed the undo of ${some(count, "change")}.`,
    failed: (count: number) => `${digits(count)} could not be taken back.`,
    failures: "What could not be taken back",
  },
  {
    joined: (parts) => parts.filter(Boolean).join(""),
    looking: "正在查看…",
    previous: "上一页",
    next: "下一页",
    range: (first, last, total) => `第 ${digits(first)}–${digits(last)} 项，共 ${digits(total)} 项`,

    note: "助手对你的文件夹做的改动。7 天内都可以撤回，你自己的工作不受影响。",
    noVisits: "还没有助手做过改动",
    today: "今天的改动",
    moreToday: (count) => `今天还有 ${digits(count)} 次更早的来访。`,
    allVisits: "全部来访",
    gone: "这次来访的记录已不再保存",
    aVisit: "一次来访",
    open: "进行中",
    undone: "已撤回",
    partlyUndone: "已部分撤回",
    tally: (files) =>
      those(files)
        .map((kind, at) => `${ZH_KINDS[kind]} ${digits(files[kind])} 个${at === 0 ? "文件" : ""}`)
        .join("，"),
    noChanges: "没有改动任何文件",
    nothingSure: "可能是你自己做的改动",
    onlyOthers: "只改动了文件夹或版本记录",
    moreFiles: (count) => `还有 ${digits(count)} 个文件。`,
    unsureFiles: (count) => `有 ${digits(count)} 个文件的改动可能是你自己做的。`,
    behind: "有命令仍在运行，点“查看改动”可以看到最新情况。",
    following: "有命令仍在运行，列表可能还会增加。",
    see: "查看改动",
    uncovered: (count) => `这个文件夹里有 ${digits(count)} 项事先未能保存副本，命令对它们的改动无法撤回。`,
    missing: "找不到这个文件夹。如果你移动或重命名了它，请重新共享，之后就可以撤回。",

    search: "按名称搜索",
    show: "显示",
    allKinds: "全部",
    found: (count) => (count === 0 ? "没有符合条件的改动。" : `找到 ${digits(count)} 项改动。`),
    parts: {
      sure: ["可以撤回的改动", "想保持现状的，请取消勾选。"],
      unsure: ["这些可能是你自己的改动", "它们发生在助手的程序于后台运行期间。除非你勾选，否则保持现状。"],
      staying: ["不会撤回的改动", "这些会保持现状。"],
      back: ["已恢复原样", "这些不需要再撤回。"],
    },
    all: (count) => `全部 ${digits(count)} 项改动`,
    allMatches: (count) => `符合条件的全部 ${digits(count)} 项`,
    ofKind: (count, kind) => `${ZH_KINDS[kind]} ${digits(count)} 项`,
    ofRemedy: (count, kind) => `${ZH_REMEDIES[kind]} ${digits(count)} 项`,
    folderItself: "共享文件夹本身",
    kinds: ZH_KINDS,
    remedies: ZH_REMEDIES,
    link: "这是一个链接。",
    gitsOwn: "版本记录：代码仓库保存的提交和分支。",
    modes: "打开或运行它的权限有变化。",
    byCommand: "发生在命令运行期间。",
    mayBeMixed: "你在命令运行期间自己保存的文件也会列在这里。",
    verdicts: { later: "之后又被改过。文件仍可以单独撤回。", occupied: "其中有内容需要保留。" },
    omissions: {
      excluded: "下载的软件包和缓存不保存副本。",
      special: "这不是普通文件。",
      large: "太大，没有保存副本。",
      unreadable: "无法读取，因此没有保存副本。",
      mount: "位于另一个磁盘上，因此没有保存副本。",
      deep: "所在的文件夹层级太深，因此没有保存副本。",
      "moved-in": "它是从其他文件夹移入的，可能是唯一的一份。",
    },
    linesOf: (path) => `“${path}”的各行内容`,
    noDiff: {
      binary: "这不是纯文本文件，无法逐行显示。",
      large: "文件太大，无法逐行比较。",
      encoding: "文字相同，只是以另一种编码保存。",
    },
    noLines: "没有可以显示的改动行。",

    ticked: (count, total) => `已勾选 ${digits(count)} 项，共 ${digits(total)} 项改动`,
    undo: "撤回",
    undoFile: "撤回这个文件",
    title: "撤回这些改动？",
    reverse: "取消撤回",
    reverseTitle: "恢复撤回时改动过的内容？",
    list: "将要执行的操作",
    due: (count) => `将撤回 ${digits(count)} 项改动。`,
    staying: (count) => `另有 ${digits(count)} 项保持现状。`,
    reversible: "不会丢失任何内容，之后还可以取消撤回。",
    nothingDue: "没有可以撤回的改动。",
    toKeepSome: "想保留其中一部分，请点“取消”，再去掉它们的勾选。",
    beyondUndo: "命令已经发出、发布的内容，以及在这个文件夹之外做的事，无法撤回。",
    commitsGo:
      "以下提交会从这台电脑的版本记录中撤回，已经推送的仍会留在服务器上。如果其中有你自己的提交，请点“取消”，再去掉版本记录的勾选。",
    commitsChange: "以下提交会从这台电脑的版本记录中撤回：",
    commitsStay: "代码仓库之后又被使用过，因此以下提交会保留：",
    changed: "列表生成之后文件又有变化，因此没有撤回任何内容。请查看新的列表。",
    laterToo: "这个文件在来访之后又被改过，那些改动也会一并撤回。",
    stops: "助手正在工作，它在这里运行的命令和后台任务将被停止。",
    tookBack: (count) => `已撤回 ${digits(count)} 项改动。`,
    reversed: (count) => `已取消撤回，恢复了 ${digits(count)} 项改动。`,
    failed: (count) => `有 ${digits(count)} 项未能撤回。`,
    failures: "未能撤回的改动",
  },
);
