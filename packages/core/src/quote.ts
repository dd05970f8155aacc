const PLAIN = /^[\w@%+=:,./-]+$/;
/** In first place, these are grammar or an assignment to a shell, and not the name of a program. */
const SPECIAL_FIRST =
  /=|^(?:case|coproc|do|done|elif|else|esac|fi|for|function|if|in|select|then|time|until|while)$/;

/** The line from which a POSIX shell would read exactly these words. */
export function posixLine(words: readonly string[]): string {
  const isPlain = (word: string, at: number) => PLAIN.test(word) && !(at === 0 && SPECIAL_FIRST.test(word));
  return words.map((word, at) => (isPlain(word, at) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}
