import { MAX_FILE_BYTES, MAX_FILE_MIB } from "@tool-host/core";
import { ToolHostError } from "@tool-host/protocol";
import {
  breakOf,
  occurrences,
  requireSureFor,
  type TextForm,
  usualEnding,
  withEnding,
} from "@tool-host/system";
import { changesFor, narrowed, splice } from "./changes.ts";
import { findExactly, findLoosely, nearestLines, type Span } from "./match.ts";

const MAX_REPLACEMENTS = 100_000;
const MAX_NAMED_LINES = 10;

export interface Edit {
  oldText: string;
  newText: string;
  replaceAll?: boolean;
}

function missed(shown: string, text: string, oldText: string): ToolHostError {
  if (text === "") return new ToolHostError("EditMismatch", `${shown} is empty. Use WriteFile to fill it.`);
  const nearest = nearestLines(text, oldText);
  const next = nearest
    ? `Copy it exactly from the nearest lines:\n${nearest}`
    : "Read the file and copy it exactly.";
  const lookAlike =
    nearest?.normalize("NFKC").includes(oldText.normalize("NFKC")) && !nearest.includes(oldText);
  const why = lookAlike
    ? " Some characters only look the same: an accent, a space or a full-width sign."
    : "";
  return new ToolHostError("EditMismatch", `oldText is not in ${shown}.${why} ${next}`);
}

function ambiguous(shown: string, text: string, spans: Span[]): ToolHostError {
  const lineBreak = breakOf(text);
  let [line, counted] = [1, 0];
  const lines = spans
    .slice(0, MAX_NAMED_LINES)
    .map(({ start }) => (line += occurrences(text.slice(counted, (counted = start)), lineBreak)));
  const times = spans.length > MAX_REPLACEMENTS ? `over ${MAX_REPLACEMENTS}` : spans.length;
  return new ToolHostError(
    "EditMismatch",
    `oldText is in ${shown} ${times} times (lines ${lines.join(", ")}${spans.length > MAX_NAMED_LINES ? ", …" : ""}). ` +
      "Add neighbouring text to make it unique, or pass replaceAll.",
    { lines },
  );
}

/**
 * The `bytes` of a file after `edit`, and the `changes` to its earlier `text`. `loose`: it matched only with trailing
 * spaces ignored.
 */
export async function editBytes(shown: string, file: Buffer, form: TextForm, edit: Edit) {
  const { oldText, newText, replaceAll = false } = edit;
  const body = file.subarray(form.bom.length);
  const text = form.encoding.decode(body);
  const ending = usualEnding(text);
  // An edit that is about line endings, or that brings a file its first, is taken at its word.
  const literal =
    !ending || oldText.endsWith("\r") || withEnding(oldText, "\n") === withEnding(newText, "\n");
  const wanted = ending === "\r" && !literal ? withEnding(oldText, ending) : oldText;

  const exact = findExactly(text, wanted, { literal, overlapping: !replaceAll, most: MAX_REPLACEMENTS + 1 });
  const fallback = exact.length === 0 ? findLoosely(text, wanted) : undefined;
  const spans = fallback ? [fallback] : exact;
  if (spans.length === 0) throw missed(shown, text, oldText);
  if (spans.length > 1 && !replaceAll) throw ambiguous(shown, text, spans);
  if (spans.length > MAX_REPLACEMENTS) {
    throw new ToolHostError(
      "LimitExceeded",
      `oldText is in ${shown} over ${MAX_REPLACEMENTS} times, which is too many for one edit. Use a command.`,
    );
  }

  const growth = spans.length * (newText.length - oldText.length);
  if (growth > MAX_FILE_BYTES) {
    throw new ToolHostError(
      "LimitExceeded",
      `This edit would add over ${MAX_FILE_MIB} MiB to ${shown}. Make it with a command.`,
    );
  }

  const loose = fallback !== undefined;
  const changes = literal
    ? spans.flatMap(({ start, end }) => narrowed(start, text.slice(start, end), newText))
    : await changesFor(text, spans, newText, ending, loose);
  // Only after a loose match: the edit is about the very spaces that it got wrong.
  if (changes.length === 0 && loose) throw missed(shown, text, oldText);
  for (const change of changes) requireSureFor(change.text, form);
  const bytes = Buffer.concat([form.bom, splice(body, text, changes, form.encoding)]);
  return { bytes, replacements: spans.length, loose, text, changes };
}
