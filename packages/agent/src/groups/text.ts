// A group's results as one text that every MCP client passes on whole.
import { clipped, mostThatFit, RESULT_BYTES, RESULT_LINES, resultBytes, sliceWhole } from "@tool-host/core";
import { visible, visibleLines } from "@tool-host/protocol";
import { resultText } from "../result-text.ts";
import { type PlaceResult, tally } from "./results.ts";

/** The rest is for the last note, and for what a client puts around a result. */
const ROOM_BYTES = RESULT_BYTES - 1_000;
/** A line counts as at least this much, so that one budget holds for bytes and for lines. */
const LINE_BYTES = Math.ceil(RESULT_BYTES / RESULT_LINES);
/** Enough for the note that stands for what was left out. */
const GAP_BYTES = 40;
const MAX_ID_CHARACTERS = 40;

const CUT_NOTE =
  "[Output was left out to fit. The calls did run, so repeat one only if that is harmless. One machine at a time gives more.]";

const costOf = (lines: readonly string[]) =>
  lines.reduce((sum, line) => sum + Math.max(LINE_BYTES, resultBytes(line)), 0);

/** Nothing that a machine says can begin a line, so it cannot pass for another's heading. */
const quoted = (text: string) => (text === "" ? [] : text.split("\n").map((line) => `| ${line}`));

interface Section {
  result: PlaceResult;
  heading: string;
  said: string;
  /** The most that `said` may cost. */
  room: number;
}

/** A heading is never cut, so it has the id by which the model goes back to what still runs. */
function headingOf({ place, status, data = {} }: PlaceResult, more = ""): string {
  const name = status === "running" || data.leftRunning === true ? "sessionId" : "jobId";
  const id = data[name];
  const handle =
    typeof id === "string" && /^[\w-]+$/.test(id) ? `, ${name} ${clipped(id, MAX_ID_CHARACTERS)}` : "";
  return visible(`[${place}: ${status}${handle}${more}]`);
}

function sectionOf(result: PlaceResult): Section {
  const { error, text = "", place: target } = result;
  const whole = error ? resultText({ ok: false, error, target }, undefined) : text;
  const said = visibleLines(whole.replaceAll("\r\n", "\n")).trimEnd();
  return { result, heading: headingOf(result), said, room: costOf(quoted(said)) };
}

/** Many machines often say the same, and once whole is of more use than many times in part. */
function withoutRepeats(sections: Section[]): Section[] {
  const firsts = new Map<string, string>();
  return sections.map((section) => {
    const { result, said } = section;
    const first = firsts.get(said);
    if (first === undefined) firsts.set(said, result.place);
    if (first === undefined || said === "") return section;
    return { result, heading: headingOf(result, `, same output as ${first}`), said: "", room: 0 };
  });
}

/** Shares `room` out evenly, and gives what a short section does not need to the longer ones. Returns what is left. */
function shareOut(sections: Section[], room: number): number {
  for (const [at, section] of sections.toSorted((a, b) => a.room - b.room).entries()) {
    const even = Math.floor(room / (sections.length - at));
    room -= section.room = Math.min(section.room, Math.max(GAP_BYTES, even));
  }
  return room;
}

/** Its start, and more of its end, where a command says how it went. */
function linesOf({ said, room, result }: Section): string[] {
  if (costOf(quoted(said)) <= room) return quoted(said);
  const path = result.data?.outputPath;
  const pointer = typeof path === "string" ? quoted(visible(`[All of it is in ${path}]`)) : [];
  const kept = costOf(pointer) <= (room - GAP_BYTES) / 2 ? pointer : [];
  const free = room - GAP_BYTES - costOf(kept);
  const longest = (part: (length: number) => string, bytes: number) => {
    const fits = (length: number) => costOf(quoted(part(length))) <= bytes;
    const length = mostThatFit(Math.min(said.length, Math.max(0, Math.floor(bytes))), fits);
    return fits(length) ? part(length) : "";
  };
  // Part of a short line could be taken for all of it.
  const head = longest((length) => sliceWhole(said, 0, length), free / 3).replace(/\n.{0,200}$/, "");
  const end = (length: number) => sliceWhole(said, said.length - length, said.length);
  const tail = longest(end, free - costOf(quoted(head))).replace(/^.{0,200}\n/, "");
  const gap = `[${said.length - head.length - tail.length} characters left out]`;
  return [...quoted(head), gap, ...kept, ...quoted(tail)];
}

const roomOf = (sections: Section[]) => sections.reduce((sum, { room }) => sum + room, 0);

/** Failures come first, and are cut only when they alone are too long. */
export function groupText(results: PlaceResult[]): string {
  const title = `${tally(results)}.`;
  const roomBeside = (all: Section[]) => ROOM_BYTES - costOf([title, ...all.map(({ heading }) => heading)]);
  let sections = results.toSorted((a, b) => Number(a.ok) - Number(b.ok)).map(sectionOf);
  if (roomOf(sections) > roomBeside(sections)) sections = withoutRepeats(sections);
  const wanted = roomOf(sections);
  const [good, bad] = [
    sections.filter(({ result }) => result.ok),
    sections.filter(({ result }) => !result.ok),
  ];
  const reserved = good.reduce((sum, { room }) => sum + Math.min(room, GAP_BYTES), 0);
  shareOut(good, shareOut(bad, roomBeside(sections) - reserved) + reserved);
  const lines = sections.flatMap((section) => [section.heading, ...linesOf(section)]);
  return [title, ...lines, ...(roomOf(sections) < wanted ? [CUT_NOTE] : [])].join("\n");
}
