import { clipped, LINE_CHARS, sliceWhole } from "@tool-host/core";
import { breakOf, linesOf, occurrences } from "@tool-host/system";
import { applied, type TextChange } from "./changes.ts";
import type { Span } from "./match.ts";

const CONTEXT_LINES = 3;
/** Context stops here even inside a line, so a change in a minified file still shows. */
const CONTEXT_CHARS = 600;
const MAX_CHANGES = 200;
const MAX_DIFF_CHARS = 16_000;

interface Region extends Span {
  changes: TextChange[];
}

function around(text: string, { start, end }: Span, lineBreak: string): Span {
  const before = sliceWhole(text, Math.max(0, start - CONTEXT_CHARS), start).split(lineBreak);
  const after = sliceWhole(text, end, end + CONTEXT_CHARS).split(lineBreak);
  const whole = after.length > CONTEXT_LINES + 1;
  return {
    start: start - before.slice(-CONTEXT_LINES - 1).join(lineBreak).length,
    end: end + after.slice(0, CONTEXT_LINES + 1).join(lineBreak).length + (whole ? 1 : 0),
  };
}

function regionsOf(text: string, changes: readonly TextChange[], lineBreak: string): Region[] {
  const regions: Region[] = [];
  for (const change of changes) {
    const [span, last] = [around(text, change, lineBreak), regions.at(-1)];
    if (last && span.start <= last.end) {
      last.end = span.end;
      last.changes.push(change);
    } else regions.push({ ...span, changes: [change] });
  }
  return regions;
}

/** A unified diff of `changes`, for reading. Its cost and size depend on the changes and not on the file. */
export async function diffOf(shown: string, text: string, changes: readonly TextChange[]): Promise<string> {
  const { diffArrays } = await import("diff");
  const lineBreak = breakOf(text);
  const output = [`--- ${shown}`, `+++ ${shown}`];
  let [line, counted, growth, room] = [1, 0, 0, MAX_DIFF_CHARS];
  const cutShort = () => [...output, "… (the rest of the diff is left out)"].join("\n");
  for (const region of regionsOf(text, changes.slice(0, MAX_CHANGES), lineBreak)) {
    line += occurrences(text.slice(counted, region.start), lineBreak);
    counted = region.start;
    const lead = region.start > 0 && text[region.start - 1] !== lineBreak ? "…" : "";
    const trail = region.end < text.length && text[region.end - 1] !== lineBreak ? "…" : "";
    const part = text.slice(region.start, region.end);
    const olds = linesOf(lead + part + trail, lineBreak);
    const news = linesOf(lead + applied(part, region.changes, region.start) + trail, lineBreak);
    const parts = diffArrays(olds, news, { maxEditLength: 2 * MAX_CHANGES }) ?? [
      { added: false, removed: true, value: olds },
      { added: true, removed: false, value: news },
    ];
    output.push(`@@ -${line},${olds.length} +${line + growth},${news.length} @@`);
    growth += news.length - olds.length;
    for (const { added, removed, value } of parts) {
      for (const each of value) {
        const row = (added ? "+" : removed ? "-" : " ") + clipped(each, LINE_CHARS);
        if ((room -= row.length + 1) < 0) return cutShort();
        output.push(row);
      }
    }
  }
  return changes.length > MAX_CHANGES ? cutShort() : output.join("\n");
}
