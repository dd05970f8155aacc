import { locateEntry } from "@tool-host/core";
import { languageId } from "./languages.ts";
import { Source } from "./source.ts";

/** Python's servers put values in single quotes and types in double ones. The others do the reverse. */
const [IN_PYTHON, ELSEWHERE] = [/'((?:\\.|[^'\\\n])*)'/g, /"((?:\\.|[^"\\\n])*)"/g];
/** A shorter text is no secret, and is in every file. */
const MIN_CHARS = 6;
/** Servers cut long values short, and escape characters in their own way, so the plain beginning is looked for. */
const BEGINNING = /^[^\\…]*?(?=\\|…|\.\.\.$|$)/;

/**
 * A server takes a constant's value for its type, and quotes it wherever the constant is used. Gives `answers` about
 * `asked` without the values that are in a `hidden` file, and in neither `asked` nor the `others` that may be read.
 */
export async function withoutHiddenTexts(
  answers: string[],
  [asked, ...others]: [Source, ...Source[]],
  root: string,
  hidden: () => string[],
): Promise<string[]> {
  const quoted = languageId(asked.path.real) === "python" ? IN_PYTHON : ELSEWHERE;
  const beginningOf = (value: string) => BEGINNING.exec(value)?.[0] ?? "";
  const values = answers.flatMap((answer) =>
    [...answer.matchAll(quoted)].map(([, value = ""]) => beginningOf(value)),
  );
  const foreign = [...new Set(values)].filter(
    (value) => value.length >= MIN_CHARS && ![asked, ...others].some(({ text }) => text.includes(value)),
  );
  const secret = new Set<string>();
  for (const path of foreign.length > 0 ? hidden() : []) {
    const source = await Source.read(locateEntry(root, path)).catch(() => undefined);
    for (const value of foreign) if (source?.text.includes(value)) secret.add(value);
  }
  return answers.map((answer) =>
    answer.replace(quoted, (whole, value: string) =>
      secret.has(beginningOf(value)) ? `${whole[0]}[hidden]${whole[0]}` : whole,
    ),
  );
}
