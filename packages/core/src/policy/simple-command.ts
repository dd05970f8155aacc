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
  unparsed: { code: "unparsed", en: "it cannot be parsed", zh: "它无法解析" },
  long: { code: "long", en: "it is too long to be parsed", zh: "它太长，无法解析" },
  notSh: { code: "not-sh", en: "it is not plain sh", zh: "它不是普通的 sh 语法" },
  compound: { code: "compound", en: "it is not a simple command", zh: "它不是一条简单命令" },
  redirection: { code: "redirection", en: "it has a redirection", zh: "它含有重定向" },
  variable: { code: "variable", en: "it sets or names a variable", zh: "它设置或引用了变量" },
  expansion: { code: "expansion", en: "it has a word that is not literal", zh: "它含有会被展开的词" },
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
