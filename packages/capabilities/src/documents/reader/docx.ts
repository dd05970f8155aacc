import { graphicsIn, pictureOf, shifted } from "./drawings.ts";
import { commentOf, type Markdown, oneLine, tableOf } from "./markdown.ts";
import { Numbering } from "./numbering.ts";
import type { Part } from "./office-package.ts";
import { type Element, isOn } from "./xml.ts";

const MAX_STYLE_DEPTH = 16;
const MAX_COLUMNS = 64;
const CHANGES: Record<string, string | undefined> = {
  ins: "inserted",
  del: "deleted",
  moveTo: "moved here",
  moveFrom: "moved away",
};
const CHARACTERS: Record<string, string | undefined> = {
  tab: "\t",
  ptab: "\t",
  br: "\n",
  cr: "\n",
  noBreakHyphen: "-",
};
/** Settings, a field's code, how to pronounce something, and a second copy for older programs. */
const NO_TEXT = /Pr$|^(instrText|delInstrText|rt|Fallback)$/;

const isSet = (flag: Element | undefined) => flag !== undefined && isOn(flag.get("val") ?? "1");

/** A stretch of a paragraph. Word cuts text into runs anywhere, so those with one mark are joined, or a search would miss them. */
interface Span {
  text: string;
  mark: string;
}

function joined(spans: Span[]): string {
  const merged: Span[] = [];
  for (const span of spans.filter(({ text }) => text !== "")) {
    const last = merged.at(-1);
    if (last?.mark === span.mark) last.text += span.text;
    else merged.push({ ...span });
  }
  return merged
    .map(({ text, mark }) =>
      mark === "" ? text : mark === "^" || mark === "_" ? shifted(text, mark) : `[${mark}: ${text}]`,
    )
    .join("");
}

interface Source {
  part: Part;
  byId: Map<string | undefined, Element>;
}

class DocxReader {
  /** The notes, comments and text boxes of the block that is being read. They follow it. */
  private after: (() => Promise<string[]>)[] = [];

  constructor(
    private readonly styles: Map<string | undefined, Element>,
    private readonly numbering: Numbering,
    private readonly sources: Record<string, Source | undefined>,
  ) {}

  /** The paragraphs and tables in `holder`, each followed by what it refers to. */
  async blocks(holder: Element, part: Part): Promise<string[]> {
    const blocks: string[] = [];
    for (const child of holder.children) {
      blocks.push(...this.blocksOf(child, part, ""));
      for (const later of this.after.splice(0)) blocks.push(...(await later()));
    }
    return blocks;
  }

  /** It takes the note out, so that one which refers to itself comes to an end. */
  async note(kind: string, id: string | undefined): Promise<string[]> {
    const source = this.sources[kind];
    const note = source?.byId.get(id);
    if (!source || !note) return [];
    source.byId.delete(id);
    const text = (await this.blocks(note, source.part)).join("\n");
    return [kind === "comment" ? commentOf(note.get("author"), text) : `[^${kind} ${id}]: ${oneLine(text)}`];
  }

  private blocksOf(element: Element, part: Part, mark: string): string[] {
    const { name } = element;
    if (name === "p") return [this.paragraph(element, part, mark)];
    if (name === "tbl") return [this.table(element, part, mark)];
    if (name === "altChunk") return ["[an embedded document, which is not shown]"];
    return NO_TEXT.test(name)
      ? []
      : element.children.flatMap((each) => this.blocksOf(each, part, this.changeOf(element) ?? mark));
  }

  private changeOf(element: Element | undefined): string | undefined {
    const [change, author] = [CHANGES[element?.name ?? ""], element?.get("author")];
    return change && (author ? `${change} by ${author}` : change);
  }

  private table(table: Element, part: Part, mark: string): string {
    const gap = (count: Element | undefined, less = 0) =>
      Array<string>(Math.max(0, Math.min(MAX_COLUMNS, (Number(count?.get("val")) || 0) - less))).fill("");
    const rows = table.all("tr").map((row) => {
      const change = this.changeOf(row.at("trPr", "del") ?? row.at("trPr", "ins")) ?? mark;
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

  private paragraph(paragraph: Element, part: Part, mark: string): string {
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
    // A paragraph that has been deleted no longer takes a number.
    const isGone = paragraph.at("pPr", "rPr", "del") !== undefined;
    const number = isGone ? undefined : this.numbering.next(setting("numPr", "numId"), level);
    const text = joined(this.spans(paragraph, part, mark));
    if (text.trim() === "") return "";
    const numbered = number ? `${number} ${text}` : text;
    if (depth >= 1 && depth <= 9) return `${"#".repeat(Math.min(depth, 6))} ${oneLine(numbered)}`;
    return number ? "  ".repeat(Math.max(0, level)) + numbered : text;
  }

  private spans(element: Element, part: Part, outer: string): Span[] {
    const { name } = element;
    const mark = this.changeOf(element) ?? (outer || (name === "r" ? this.lookOf(element) : ""));
    const plain = (text: string) => [{ text, mark: "" }];
    if (NO_TEXT.test(name)) return [];
    if (name === "t" || name === "delText" || CHARACTERS[name])
      return [{ text: CHARACTERS[name] ?? element.text, mark }];
    if (name === "sym") return plain(`[symbol ${element.get("char") ?? ""} of ${element.get("font") ?? ""}]`);
    if (name === "checkBox") return plain(isSet(element.at("checked") ?? element.at("default")) ? "☒" : "☐");
    if (name === "drawing" || name === "pict" || name === "object") return plain(this.drawing(element, part));
    const [, kind] = /^(footnote|endnote|comment)Reference$/.exec(name) ?? [];
    if (kind) this.after.push(() => this.note(kind, element.get("id")));
    if (kind) return plain(kind === "comment" ? "" : `[^${kind} ${element.get("id") ?? ""}]`);
    const inner = element.children.flatMap((each) => this.spans(each, part, mark));
    const address = name === "hyperlink" ? part.addressOf(element.get(":id")) : undefined;
    if (address && address !== joined(inner)) return [...plain("["), ...inner, ...plain(`](${address})`)];
    const [before, after] =
      { num: ["(", ")/"], den: ["(", ")"], sup: ["^(", ")"], sub: ["_(", ")"], rad: ["√(", ")"] }[name] ?? [];
    return before && after && inner.length > 0 ? [...plain(before), ...inner, ...plain(after)] : inner;
  }

  /** The part of a run's look that changes its meaning. */
  private lookOf(run: Element): string {
    const looks = [run, ...this.stylesFrom(run.at("rPr", "rStyle")?.get("val"))];
    const setting = (name: string) => looks.map((each) => each.at("rPr", name)).find(Boolean);
    if (isSet(setting("vanish"))) return "hidden";
    if (isSet(setting("strike")) || isSet(setting("dstrike"))) return "struck out";
    return { superscript: "^", subscript: "_" }[setting("vertAlign")?.get("val") ?? ""] ?? "";
  }

  private drawing(drawing: Element, part: Part): string {
    for (const box of drawing.all("txbxContent")) this.after.push(() => this.blocks(box, part));
    this.after.push(() => graphicsIn(drawing, part));
    const isPicture = drawing.all("pic").length + drawing.all("imagedata").length > 0;
    return isPicture ? pictureOf(drawing.all("docPr")[0]?.get("descr")) : "";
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
