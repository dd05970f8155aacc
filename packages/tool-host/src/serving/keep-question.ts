// The question whether to keep what a sandbox has set aside.
import { isUtf8 } from "node:buffer";
import { basename, join, relative } from "node:path";
import type { Question } from "@tool-host/core";
import { visible } from "@tool-host/protocol";
import type { Part, SetAsideEntry } from "@tool-host/system";

export interface Offered {
  entry: SetAsideEntry;
  /** All that it holds, unless that is too much to show. */
  parts?: Part[];
}

const INTRO = {
  en: "It appeared while a command was running, and nothing can tell who made it. Keep it only if it is yours: other programs run what it says, outside the sandbox.",
  zh: "它出现时有命令正在运行，无法判断是谁创建的。只有确定是你自己的文件才保留：其他程序会在沙盒之外执行其中的内容。",
};

const NOT_SHOWN = {
  code: "not-shown",
  en: "Not all of it can be shown here. Look at what was renamed before you keep it.",
  zh: "这里无法显示全部内容。保留之前，请先查看改名后的文件。",
};

const decoded = ({ bytes }: Part) => bytes.toString(isUtf8(bytes) ? "utf8" : "latin1");

const textOf = (part: Part) =>
  ({ file: decoded(part), link: `a link to ${decoded(part)}`, folder: "a folder" })[part.kind];

export function keepQuestion(root: string, offered: Offered[]): Question {
  const nameOf = (path: string) => visible(relative(root, path));
  const shown = offered.flatMap(({ entry, parts = [] }) =>
    parts.map((part) => ({ ...part, where: nameOf(join(entry.path, part.path)) })),
  );
  const unshown = offered.filter(({ parts }) => !parts).map(({ entry }) => entry);
  const ofKind = (wanted: Part["kind"]) => shown.filter(({ kind }) => kind === wanted);
  const texts = [
    ...shown.map((part) => [part.where, textOf(part)] as const),
    ...unshown.map(({ path, aside }) => [nameOf(path), `not shown: see ${nameOf(aside)}`] as const),
  ];
  const lists = [
    { name: { en: "Folders", zh: "文件夹" }, items: ofKind("folder").map(({ where }) => where) },
    {
      name: { en: "Shortcuts", zh: "链接" },
      items: ofKind("link").map((link) => `${link.where} → ${decoded(link)}`),
    },
    { name: { en: "Not shown here", zh: "这里未显示" }, items: unshown.map(({ aside }) => nameOf(aside)) },
  ];
  const diff = ofKind("file").flatMap((file) => [
    ...(texts.length > 1 ? [` ${file.where}`] : []),
    ...decoded(file)
      .replace(/\n$/, "")
      .split("\n")
      .map((line) => `+${line}`),
  ]);
  const [{ path, aside } = { path: root, aside: root }, ...others] = offered.map(({ entry }) => entry);
  const [name, more] = [nameOf(path), others.length];
  const summary =
    more === 0
      ? { en: `Keep ${name}, which was set aside`, zh: `保留被搁置的 ${name}` }
      : {
          en: `Keep ${name} and ${more} more, which were set aside`,
          zh: `保留被搁置的 ${name} 及另外 ${more} 个`,
        };
  const cautions = unshown.length === 0 ? [] : [NOT_SHOWN];
  return {
    tool: "Keep",
    isStanding: true,
    summary: summary.en,
    reasons: [INTRO, ...cautions].map(({ en }) => en),
    arguments: Object.fromEntries(texts),
    prompt: "Keep it?",
    card: {
      action: "other",
      title: summary,
      wish:
        more === 0
          ? { en: "has set aside a file that can run by itself", zh: "搁置了一个可能自动运行的文件" }
          : {
              en: `has set aside ${more + 1} files that can run by themselves`,
              zh: `搁置了 ${more + 1} 个可能自动运行的文件`,
            },
      facts:
        more === 0
          ? [
              { name: { en: "File", zh: "文件" }, value: path },
              { name: { en: "Now called", zh: "现在的名称" }, value: basename(aside) },
            ]
          : [{ name: { en: "Folder", zh: "文件夹" }, value: root }],
      lists: lists.filter(({ items }) => items.length > 0),
      isDangerous: true,
      cautions,
      reasons: [],
      shows: texts.map(([where]) => where),
      preview:
        diff.length > 0 ? { path: name, against: "nothing", diff: diff.join("\n"), more: 0 } : undefined,
      allow: more === 0 ? { en: "Keep it", zh: "保留" } : { en: "Keep all", zh: "全部保留" },
      lasting: {
        intro: INTRO,
        note: {
          en: "It gets its name back, and what is shown here is exactly what it will hold. If you decline, it stays set aside.",
          zh: "文件将恢复原名，这里显示的内容会原样恢复。如果拒绝，它会继续保持搁置。",
        },
      },
    },
  };
}
