// ReadFile's result for a document: the chosen pages or sheet, as text or as pictures.
import { closest, hasCode, type Output, suggest, ToolHostError, visible } from "@tool-host/protocol";
import { counted, withNotes } from "@tool-host/core";
import type { Document, DocumentOutline, OpenFile, Section } from "@tool-host/system";

/** Each stays in the conversation, and is sent again with every turn. */
const MAX_PICTURES = 5;
const MAX_NAMED_SHEETS = 20;
const MAX_LISTED_SHEETS = 1000;

export interface DocumentChoice {
  pages?: string;
  sheet?: string;
  as?: "text" | "image";
  offset?: number;
  limit?: number;
}

/** Which lines of a text to show, and how. */
export interface TextPaging {
  offset: number;
  limit: number;
  /** The number to give a line. */
  numberOf: (line: number) => number;
  notes: (lastLine: number) => string[];
}

type ShowText = (text: OpenFile, paging: TextPaging) => Promise<Output>;

const invalid = (problem: string) => new ToolHostError("InvalidInput", problem);

/** `3, 5-7` for 3, 5, 6 and 7. */
export function rangesOf(sections: Section[]): string {
  const numbers = sections.map(({ name }) => Number(name));
  const ends = numbers.map((number, at) => {
    const [follows, leads] = [numbers[at - 1] === number - 1, numbers[at + 1] === number + 1];
    return follows ? (leads ? "" : `-${number}`) : `${at > 0 ? "," : ""}${number}`;
  });
  return ends.join("");
}

function choosePages(typed: string, sections: Section[], name: string): Section[] {
  const parts = typed
    .normalize("NFKC")
    .replace(/\p{Pd}|~|\.\./gu, "-")
    .replace(/\s*-\s*/g, "-")
    .split(/[,、\s]+/)
    .filter(Boolean);
  const ranges = parts.map((part) => {
    const [, first, dash, last] = /^(\d+)(-(\d*))?$/.exec(part) ?? [];
    const range = [
      Number(first),
      dash === undefined ? Number(first) : last ? Number(last) : Infinity,
    ] as const;
    if (!(range[0] >= 1 && range[1] >= range[0]))
      throw invalid('pages must be like "3", "1-5" or "2,7-9", counting from 1.');
    if (range[0] > sections.length)
      throw invalid(
        `${name} has ${counted(sections.length, sections[0]?.kind ?? "page")}, so none is number ${range[0]}.`,
      );
    return range;
  });
  return sections.filter((_, at) => ranges.some(([first, last]) => at + 1 >= first && at + 1 <= last));
}

function chooseSheet(typed: string, sections: Section[], name: string): Section {
  const loose = (text: string) => text.normalize("NFKC").trim().toLowerCase();
  const sheet =
    sections.find((each) => each.name === typed) ??
    sections.find((each) => loose(each.name) === loose(typed)) ??
    (/^\d+$/.test(typed) ? sections[Number(typed) - 1] : undefined);
  if (sheet) return sheet;
  const names = sections.map((each) => visible(each.name));
  throw invalid(
    `${name} has no sheet ${visible(typed)}. ${suggest(typed, closest(typed, names) ? names : names.slice(0, MAX_NAMED_SHEETS))}`,
  );
}

/** A model may give every argument that it knows of, so one that this format has no use for is only remarked on. */
function choose({ sections, format }: DocumentOutline, { pages, sheet }: DocumentChoice, name: string) {
  const hasSheets = format === "xlsx" || format === "xls";
  const hasPages = format === "pdf" || format === "pptx";
  const unused = [
    pages !== undefined && !hasPages && "pages",
    sheet !== undefined && !hasSheets && "sheet",
  ].filter(Boolean);
  const notes = unused.map((each) => `\`${each}\` does not apply to this format, so it was left out.`);
  if (hasSheets && sheet !== undefined) return { chosen: [chooseSheet(sheet, sections, name)], notes };
  return {
    chosen:
      hasPages && pages !== undefined && !/^all$/i.test(pages)
        ? choosePages(pages, sections, name)
        : undefined,
    notes,
  };
}

function describe({ sections, format }: DocumentOutline): { note: string; data: object } {
  const kind = { xlsx: "sheet", xls: "sheet", pptx: "slide", pdf: "page", docx: undefined }[format];
  const shownAs = `This ${format} file is shown as text, which cannot be edited.`;
  if (kind === undefined) return { note: shownAs, data: {} };
  const has = `${shownAs} It has ${counted(sections.length, kind)}`;
  if (kind !== "sheet") return { note: `${has}.`, data: { pages: sections.length } };
  const sheets = sections
    .slice(0, MAX_LISTED_SHEETS)
    .map(({ name, isHidden }) => ({ name, ...(isHidden && { hidden: true }) }));
  const named = sheets
    .slice(0, MAX_NAMED_SHEETS)
    .map(({ name, hidden }) => `${visible(name)}${hidden ? " (hidden)" : ""}`);
  return {
    note: `${has}: ${named.join(", ")}${sheets.length > named.length ? ", …" : ""}.`,
    data: { sheets },
  };
}

function pictureNotes(pages: Section[]): string[] {
  const badly = pages.filter(({ drawsBadly }) => drawsBadly);
  return [
    ...(pages.length > 0
      ? [`The ${pages.length > 1 ? "pictures are of pages" : "picture is of page"} ${rangesOf(pages)}.`]
      : []),
    ...(badly.length > 0
      ? [
          `Characters may be missing from the picture of ${rangesOf(badly)}, as the file lacks their font. Its text has them.`,
        ]
      : []),
  ];
}

async function showPictures(document: Document, chosen: Section[], about: string[]): Promise<Output> {
  const [shown, rest] = [chosen.slice(0, MAX_PICTURES), chosen.slice(MAX_PICTURES)];
  const numbers = shown.map(({ name }) => Number(name));
  const notes = [...pictureNotes(shown), rest.length > 0 && `Continue with pages "${rangesOf(rest)}".`];
  return {
    text: withNotes(about.join(" "), notes),
    data: { content: "", pictured: numbers, ...(rest.length > 0 && { nextPages: rangesOf(rest) }) },
    images: await document.pictures(numbers),
  };
}

/** The text of some sections alone. Its lines keep the numbers that they have in the whole, which are also a search's. */
class Excerpt {
  /** Each with the line that it starts on here. */
  readonly parts: { section: Section; start: number; length: number }[];

  constructor(chosen: Section[] | undefined, all: Section[]) {
    const lengths = new Map(all.map((each, at) => [each, (all[at + 1]?.line ?? Infinity) - each.line]));
    let next = chosen ? 1 : (all[0]?.line ?? 1);
    this.parts = (chosen ?? all).map((section) => {
      const [start, length = 0] = [next, lengths.get(section)];
      next += length;
      return { section, start, length };
    });
  }

  readonly numberOf = (line: number): number => {
    const part = this.parts.findLast(({ start }) => start <= line);
    return part ? part.section.line + line - part.start : line;
  };

  /** The first line here whose number is not below `number`. */
  lineOf(number: number): number {
    const part =
      this.parts.find(({ section, length }) => number < section.line + length) ?? this.parts.at(-1);
    return part ? part.start + Math.max(0, number - part.section.line) : number;
  }
}

async function showPages(
  document: Document,
  chosen: Section[] | undefined,
  choice: DocumentChoice,
  about: string[],
  showText: ShowText,
): Promise<Output> {
  const [excerpt, { offset: asked = 1, limit = Infinity, as }] = [
    new Excerpt(chosen, document.outline.sections),
    choice,
  ];
  const offset = chosen ? excerpt.lineOf(asked) : asked;
  const scans = excerpt.parts.filter(({ section, start }) => section.isScan && start >= offset);
  // The text ends where its pictures do, so that going on with `offset` misses none.
  const room = as === "text" ? Infinity : (scans[MAX_PICTURES]?.start ?? Infinity) - offset;
  let shown: Section[] = [];
  const notes = (last: number) => {
    shown = scans.filter(({ start }) => start <= last).map(({ section }) => section);
    return about;
  };
  const text = await document.openText(chosen);
  const page = await showText(text, {
    offset,
    limit: Math.min(room, limit),
    numberOf: excerpt.numberOf,
    notes,
  }).finally(() => text.close());
  const noting = (...more: string[]) => ({ ...page, text: withNotes(page.text, more) });
  if (shown.length === 0) return page;
  if (as === "text")
    return noting(`To see pages ${rangesOf(shown)}, which have no text, pass \`as: "image"\`.`);
  const pictured = shown.map(({ name }) => Number(name));
  try {
    return {
      ...noting(...pictureNotes(shown)),
      data: { ...page.data, pictured },
      images: await document.pictures(pictured),
    };
  } catch (error) {
    if (!hasCode(error, "EncodingError", "LimitExceeded", "FileIoError", "DiskFull")) throw error;
    return noting(`Pages ${rangesOf(shown)} could not be drawn: ${error.message}`);
  }
}

export async function readDocument(
  document: Document,
  name: string,
  choice: DocumentChoice,
  showText: ShowText,
): Promise<Output> {
  const { outline, sha256 } = document;
  const { format, sections } = outline;
  if (choice.as === "image" && format !== "pdf")
    throw invalid(
      `Only a PDF's pages can be shown as pictures, and ${name} is a ${format} file. Leave \`as\` out.`,
    );
  const [{ chosen, notes }, { note, data }] = [choose(outline, choice, name), describe(outline)];
  const output =
    choice.as === "image"
      ? await showPictures(document, chosen ?? sections, [
          `${name} has ${counted(sections.length, "page")}.`,
          ...notes,
        ])
      : await showPages(document, chosen, choice, [note, ...notes, ...outline.notes], showText);
  return {
    ...output,
    data: { encoding: "utf-8", ...output.data, kind: "document", format, ...data, sha256 },
  };
}
