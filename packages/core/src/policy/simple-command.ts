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
  obstacle?: string;
}

/** Gives every command in a line for `shell`, however deeply it is nested. */
export type ReadLine = (line: string, shell: string) => SimpleCommand[];

/** Text that may run anything. */
export function unreadable(text: string, obstacle: string): SimpleCommand {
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
