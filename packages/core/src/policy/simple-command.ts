import type { Fact } from "../fact.ts";

export interface Word {
  /** When the word is not exact, how everything that it may expand to begins. */
  value: string;
  exact: boolean;
}

/** Any number of any words. */
export const UNKNOWN: Word = { value: "", exact: false };

export const literal = (value: string): Word => ({ value, exact: true });

/** One command of a line, or, with no words, a piece of syntax around commands. */
export interface SimpleCommand {
  text: string;
  words: readonly Word[];
  /** Why no command rule can allow it. */
  obstacle?: Fact;
}

export const OBSTACLES = {
  unparsed: { code: "unparsed", en: "it cannot be parsed", zh: "无法确定这条命令会做什么" },
  long: { code: "long", en: "it is too long to be parsed", zh: "这条命令太长，无法逐项检查" },
  notSh: { code: "not-sh", en: "it is not plain sh", zh: "这条命令用了不常见的写法" },
  compound: { code: "compound", en: "it is not a simple command", zh: "这条命令含有循环、条件之类的结构" },
  redirection: { code: "redirection", en: "it has a redirection", zh: "这条命令会把输入或输出转到文件" },
  variable: { code: "variable", en: "it sets or names a variable", zh: "这条命令设置或使用了变量" },
  expansion: {
    code: "expansion",
    en: "it has a word that is not literal",
    zh: "这条命令有一部分要到运行时才能确定",
  },
} satisfies Record<string, Fact>;

/** Gives every command in a line for `shell`, however deeply it is nested. */
export type ReadLine = (line: string, shell: string) => SimpleCommand[];

/** Text that may run anything. */
export function unreadable(text: string, obstacle: Fact): SimpleCommand {
  return { text, words: [UNKNOWN], obstacle };
}

/** `rm` for `/bin/rm` and `C:\Tools\RM.EXE`. Case is ignored everywhere, because any disk may ignore it. */
export function programName(path: string): string {
  const start = Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1;
  return path
    .slice(start)
    .toLowerCase()
    .replace(/\.(exe|com|cmd|bat)$/, "");
}
