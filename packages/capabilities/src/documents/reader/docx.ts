import {
  changeOf,
  isSet,
  joined,
  leafText,
  type Mark,
  mathText,
  readingsOf,
  type Span,
} from "./docx-spans.ts";
import { EMBEDDED, graphicsIn, pictureOf } from "./drawings.ts";
import { commentOf, type Markdown, oneLine, shifted, tableOf } from "./markdown.ts";
import { Numbering } from "./numbering.ts";
import type { Part } from "./office-package.ts";
import type { Element } from "./xml.ts";

const MAX_STYLE_DEPTH = 16;
const MAX_COLUMNS = 64;
/** Settings, a deleted field's code, how to pronounce something, and a second copy for older programs. */
const NO_TEXT = /Pr$|^(delInstrText|rt|Fallback)$/;

interface Source {
  part: Part;
  byId: Map<string | undefined, Element>;
}

class DocxReader {
  /** The notes, comments and text boxes of the block that is being read. They follow it. */
  private after: (() => Promise<string[]>)[] = [];
  private readonly counts: Record<string, number | undefined> = {};

  constructor(
    private readonly styles: Map<string | undefined, Element>,
    private readonly numbering: Numbering,
    private readonly sources: Record<string, Source | undefined>,
  ) {}

  /** The paragraphs and tables in `holder`, each followed by what it refers to. */
  async blocks(holder: Element, part: Part): Promise<string[]> {
    const blocks: string[] = [];
    for (const child of holder.children) {
      blocks.push(...this.blocksOf(child, part, undefined));
      for (const later of this.after.splice(0)) blocks.push(...(await later()));
    }
    return blocks;
  }

  /** It takes the note out, so that one which refers to itself comes to an end. */
  async note(kind: string, id: string | undefined, label = ""): Promise<string[]> {
    const source = this.sources[kind];
    const note = source?.byId.get(id);
    if (!source || !note) return [];
    source.byId.delete(id);
    const text = (await this.blocks(note, source.part)).join("\n");
    return [kind === "comment" ? commentOf(note.get("author"), text) : `${label}: ${oneLine(text)}`];
  }

  private blocksOf(element: Element, part: Part, mark: Mark | undefined): string[] {
    const { name } = element;
    if (name === "p") return [this.paragraph(element, part, mark)];
    if (name === "tbl") return [this.table(element, part, mark)];
    if (name === "altChunk") return [EMBEDDED];
    return NO_TEXT.test(name)
      ? []
      : element.children.flatMap((each) => this.blocksOf(each, part, changeOf(element) ?? mark));
  }

  private table(table: Element, part: Part, mark: Mark | undefined): string {
    const gap = (count: Element | undefined, less = 0) =>
      Array<string>(Math.max(0, Math.min(MAX_COLUMNS, (Number(count?.get("val")) || 0) - less))).fill("");
    const rows = table.all("tr").map((row) => {
      const change = changeOf(row.at("trPr", "del") ?? row.at("trPr", "ins")) ?? mark;
      const cells = row
        .all("tc")
        .flatMap((cell) => [
          this.blocksOf(cell, part, change).join("\n"),
          ...gap(cell.at("tcPr", "gridSpan"), 1),
        ]);
      return [...gap(row.at("trPr", "gridBefore")), ...cells];
    });
    return tableOf(rows);
  }

  /** A style, and those that it is based on. */
  private stylesFrom(id: string | undefined): Element[] {
    const chain: Element[] = [];
    for (
      let style = this.styles.get(id);
      style && chain.length < MAX_STYLE_DEPTH;
      style = this.styles.get(style.at("basedOn")?.get("val"))
    )
      chain.push(style);
    return chain;
  }

  private paragraph(paragraph: Element, part: Part, mark: Mark | undefined): string {
    const styles = this.stylesFrom(paragraph.at("pPr", "pStyle")?.get("val"));
    const setting = (...path: string[]) =>
      [paragraph, ...styles]
        .map((each) => each.at("pPr", ...path)?.get("val"))
        .find((each) => each !== undefined);
    const named = styles
      .map((style) => /^(?:heading (\d)|title)$/i.exec(style.at("name")?.get("val") ?? ""))
      .find(Boolean);
    const depth = Number(setting("outlineLvl") ?? (named ? Number(named[1] ?? 1) - 1 : 9)) + 1;
    const level = Math.min(8, Number(setting("numPr", "ilvl")) || 0);
    // A paragraph that has been deleted or moved away no longer takes a number.
    const isGone = ["del", "moveFrom"].some((each) => paragraph.at("pPr", "rPr", each));
    const number = isGone ? undefined : this.numbering.next(setting("numPr", "numId"), level);
    const spans = this.spans(paragraph, part, mark);
    const text = joined(spans);
    this.after.push(() => Promise.resolve(readingsOf(spans)));
    if (text.trim() === "") return "";
    const numbered = number ? `${number} ${text}` : text;
    if (depth >= 1 && depth <= 9) return `${"#".repeat(Math.min(depth, 6))} ${oneLine(numbered)}`;
    return number ? "  ".repeat(Math.max(0, level)) + numbered : text;
  }

  private spans(element: Element, part: Part, outer: Mark | undefined): Span[] {
    const { name } = element;
    if (NO_TEXT.test(name)) return [];
    const looks = name === "r" ? [element, ...this.stylesFrom(element.at("rPr", "rStyle")?.get("val"))] : [];
    const look = (setting: string) => looks.map((each) => each.at("rPr", setting)).find(Boolean);
    const words = isSet(look("vanish"))
      ? "hidden"
      : (isSet(look("strike")) || isSet(look("dstrike"))) && "struck out";
    // What one person inserted, another may have deleted.
    const mark = changeOf(element) ?? outer ?? (words ? { words } : undefined);
    const text =
      leafText(element) ??
      this.reference(element) ??
      this.drawing(element, part) ??
      mathText(element, (each) => joined(this.spans(each, part, undefined)));
    if (text !== undefined) return [{ text, mark }];
    const inner = element.children.flatMap((each) => this.spans(each, part, mark));
    const shift = look("vertAlign")?.get("val") ?? "baseline";
    if (shift !== "baseline")
      return inner.map((span) => ({ ...span, text: shifted(span.text, shift === "subscript" ? "_" : "^") }));
    const address =
      name === "hyperlink" ? part.addressOf(element.get(":id"), element.get("anchor")) : undefined;
    return address && address !== joined(inner)
      ? [{ text: "[", mark }, ...inner, { text: `](${address})`, mark }]
      : inner;
  }

  /** A note's id is not the number that it is printed with. */
  private reference(element: Element): string | undefined {
    const [, kind] = /^(footnote|endnote|comment)Reference$/.exec(element.name) ?? [];
    if (!kind) return undefined;
    const label =
      kind === "comment" ? "" : `[^${kind} ${(this.counts[kind] = (this.counts[kind] ?? 0) + 1)}]`;
    this.after.push(() => this.note(kind, element.get("id"), label));
    return label;
  }

  private drawing(drawing: Element, part: Part): string | undefined {
    if (drawing.name === "object") return EMBEDDED;
    if (drawing.name !== "drawing" && drawing.name !== "pict") return undefined;
    for (const box of drawing.all("txbxContent")) this.after.push(() => this.blocks(box, part));
    this.after.push(() => graphicsIn(drawing, part));
    const isPicture = drawing.all("pic").length + drawing.all("imagedata").length > 0;
    const lettering = drawing.all("textpath").flatMap((each) => each.get("string") ?? []);
    return isPicture ? pictureOf(drawing.all("docPr")[0]?.get("descr")) : lettering.join(" ");
  }
}

const byId = (elements: Element[], name: string) =>
  new Map(
    elements.flatMap((each) => (each.get(name) === undefined ? [] : [[each.get(name), each] as const])),
  );

export async function readDocx(main: Part, document: Element, out: Markdown): Promise<void> {
  const sources: Record<string, Source> = {};
  for (const kind of ["footnote", "endnote", "comment"])
    for (const part of await main.related(`${kind}s`))
      sources[kind] = { part, byId: byId((await part.tree()).children, "id") };
  const styles = byId((await main.relatedTree("styles")).each("style"), "styleId");
  const reader = new DocxReader(styles, new Numbering(await main.relatedTree("numbering")), sources);
  for (const block of await reader.blocks(document.at("body") ?? document, main)) out.block(block);
  // Some producers give a reply no place in the text.
  for (const id of sources.comment?.byId.keys() ?? [])
    for (const block of await reader.note("comment", id)) out.block(block);
  for (const [type, label] of Object.entries({ header: "Page header", footer: "Page footer" })) {
    const texts = new Set<string>();
    for (const part of await main.related(type))
      texts.add((await reader.blocks(await part.tree(), part)).join("\n").trim());
    for (const text of texts) out.block(text && `${label}: ${text}`);
  }
}
