/** The same for names that a reader cannot tell apart, such as a screenshot's with its narrow space. */
export function looksOf(name: string): string {
  if (/^[!-~]*$/.test(name)) return name;
  return name
    .replace(/[\p{Default_Ignorable_Code_Point}\p{Cf}]/gu, "")
    .normalize("NFKC")
    .replace(/[\p{Z}\u0085\u2800]/gu, " ")
    .replace(/[‘’ʼ′]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/[\p{Pd}−]/gu, "-")
    .trim();
}

// Cyrillic and Greek letters that look like a Latin one, as capitals at least.
const FOREIGN = "авекмнорстухіјѕһαβεζηικμνορτυχ";
const LATIN = "abekmhopctyxijshabezhikmnoptyx";
const TWINS = new Map(
  Array.from(FOREIGN + FOREIGN.toUpperCase(), (letter, at) => [letter, (LATIN + LATIN.toUpperCase())[at]]),
);

/** The same for `private` and one whose `a` was typed on a Russian keyboard. A glob's `[а-я]` keeps its range. */
export const inLatin = (text: string) =>
  text.replace(/\[[^\]/]*\]|\P{ASCII}/gu, (found) => TWINS.get(found) ?? found);
