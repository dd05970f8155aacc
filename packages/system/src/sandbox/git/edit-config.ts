// Changes a file of settings in place. A rename would take its mount off in every running sandbox, at a moment that a
// command chooses. So no byte ever moves: a git that reads meanwhile gets blocks of several versions, and would join
// the start of one line to the end of another. Texts here have one character for each byte.
import { ftruncateSync, writeSync } from "node:fs";
import { type ConfigEntry, type ConfigSection, parseGitConfig, type Span } from "@tool-host/core";
import { differingNames, type Settings, settingsOf } from "./merge-config.ts";

/** Programs read, and an interrupted write stops, at multiples of this. */
export const BLOCK = 1024;

const crossesBlocks = ({ start, end }: Span) => Math.floor(start / BLOCK) !== Math.floor((end - 1) / BLOCK);

const escaped = (text: string) => text.replace(/["\\]/g, "\\$&");

function headerOf({ section, subsection }: ConfigSection): string {
  return subsection === undefined ? `[${section}]` : `[${section} "${escaped(subsection)}"]`;
}

function lineOf({ variable, value }: ConfigEntry): string {
  if (value === undefined) return variable;
  const text = escaped(value).replaceAll("\n", "\\n").replaceAll("\t", "\\t");
  return `${variable} = ${/^$|^ | $|[#;]/.test(value) ? `"${text}"` : text}`;
}

/** Under headers of their own. With "#" for `indent` they mean nothing yet, wherever they are cut off. */
export function withAppended(text: string, entries: readonly ConfigEntry[], indent = "\t"): string {
  const sections = new Map<string, string>();
  for (const entry of entries)
    sections.set(headerOf(entry), `${sections.get(headerOf(entry)) ?? ""}${indent}${lineOf(entry)}\n`);
  let result = text === "" || text.endsWith("\n") ? text : `${text}\n`;
  for (const [header, lines] of sections) {
    if (crossesBlocks({ start: result.length, end: result.length + header.length }))
      result += "\n".padStart(BLOCK - (result.length % BLOCK));
    result += `${header}\n${lines}`;
  }
  return result;
}

/** `spans` are in order. */
function filled(text: string, spans: readonly Span[], character: string): string {
  let result = "";
  for (const { start, end } of spans)
    result += text.slice(result.length, start) + character.repeat(end - start);
  return result + text.slice(result.length);
}

/** Three steps: one byte makes each a comment, its text goes, and that byte goes. One in two blocks stays a comment. */
function erasing(text: string, spans: readonly Span[]): [string, string, string] {
  const firstOf = ({ start }: Span) => ({ start, end: start + 1 });
  const inOneBlock = spans.filter((span) => !crossesBlocks(span));
  const commented = filled(text, spans.map(firstOf), "#");
  const blank = filled(commented, inOneBlock, " ");
  return [commented, filled(blank, inOneBlock.map(firstOf), "#"), blank];
}

function emptiedHeaders(text: string, removed: readonly ConfigEntry[]): Span[] {
  const [{ headers }, touched] = [parseGitConfig(text), new Set(removed.map(headerOf))];
  return headers.filter(
    (header, index) =>
      touched.has(headerOf(header)) &&
      /^[ \t\r]*\n[ \t\r\n]*$/.test(text.slice(header.end, headers[index + 1]?.start)),
  );
}

const joinBlankLines = (text: string) =>
  text.replace(/^[ \t]+(\n[ \t]+)+$/gm, (lines) => " ".repeat(lines.length));

/**
 * The texts that the file is to hold in turn. The first only makes room. The second has the new meaning, by one byte of
 * each line that comes or goes. The others tidy up. Undefined unless they read back as these changes and no other.
 */
export function stepsFor(text: string, changes: Settings): string[] | undefined {
  const config = parseGitConfig(text);
  const before = settingsOf(config);
  const edits = [...changes].map(([name, wanted]) => {
    const old = before.get(name) ?? [];
    const differing = old.findIndex(({ value }, at) => at === wanted.length || value !== wanted[at]?.value);
    const kept = differing === -1 ? old.length : differing;
    return { removed: old.slice(kept), added: wanted.slice(kept) };
  });
  const added = edits.flatMap((edit) => edit.added);
  const removed = edits.flatMap((edit) => edit.removed).sort((a, b) => a.start - b.start);

  const changed = erasing(withAppended(text, added), removed);
  const tidied = erasing(changed[2], emptiedHeaders(changed[2], removed));
  const steps = [...new Set([...changed, ...tidied, joinBlankLines(tidied[2])])];
  const wanted = new Map([...before, ...changes]);
  const isRight = steps
    .map(parseGitConfig)
    .every((step) => step.isValid && differingNames(settingsOf(step), wanted).length === 0);
  return config.isValid && isRight ? [withAppended(text, added, "#"), ...steps] : undefined;
}

/** `fd` holds `old`, and still does if there is no room. */
export function writeSteps(fd: number, old: string, [room = old, ...others]: readonly string[]): void {
  const put = (text: string, at: number) => {
    if (writeSync(fd, text, at, "latin1") < text.length) throw new Error("The disk is full.");
  };
  try {
    put(room.slice(old.length), old.length);
  } catch (error) {
    ftruncateSync(fd, old.length);
    throw error;
  }
  for (const text of others) put(text, 0);
}
