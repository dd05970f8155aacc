/** A command line up to the cursor. */
export interface TypedLine {
  /** The finished words, without their quotes. */
  words: string[];
  /** The word at the cursor, likewise. */
  current: string;
  /** The quote that is still open there, or the empty string. */
  quote: string;
}

/** Splits a line that may be unfinished, and expands nothing. `escape` is the shell's escape character. */
export function readTypedLine(line: string, escape: string): TypedLine {
  const words: string[] = [];
  let word: string | undefined;
  let [quote, isEscaped] = ["", false];
  const add = (text: string) => (word = (word ?? "") + text);
  for (const character of line) {
    if (isEscaped) {
      if (character !== "\n") add(character);
      isEscaped = false;
    } else if (character === escape && quote !== "'") isEscaped = true;
    else if (character === quote) quote = "";
    else if (quote !== "") add(character);
    else if (character === "'" || character === '"') {
      quote = character;
      add("");
    } else if (!" \t\n".includes(character)) add(character);
    else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  return { words, current: word ?? "", quote };
}
