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

function textOf({ kind, bytes }: Part): string {
  const text = bytes.toString(isUtf8(bytes) ? "utf8" : "latin1");
  return { file: text, link: `a link to ${text}`, folder: "a folder" }[kind];
}

export function keepQuestion(root: string, offered: Offered[]): Question {
  const nameOf = (path: string) => visible(relative(root, path));
  const texts = offered.flatMap(
    ({ entry, parts }): [string, string][] =>
      parts?.map((part) => [nameOf(join(entry.path, part.path)), textOf(part)]) ?? [
        [nameOf(entry.path), `not shown: see ${nameOf(entry.aside)}`],
      ],
  );
  const diff = texts.flatMap(([where, text]) => [
    ...(texts.length > 1 ? [` ${where}`] : []),
    ...text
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
  const cautions = offered.every(({ parts }) => parts) ? [] : [NOT_SHOWN];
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
      cautions,
      reasons: [],
      shows: texts.map(([where]) => where),
      preview: { path: name, against: "nothing", diff: diff.join("\n"), more: 0 },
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
