import { fromCol } from "@borgar/fx";
import { getFormatFromId } from "numfmt";
import { type Cell, LOCAL_DATE_FORMATS, SheetWriter } from "./cells.ts";
import { drawnText, graphicsIn, pictureOf } from "./drawings.ts";
import { damaged } from "./faults.ts";
import { commentOf, type Markdown } from "./markdown.ts";
import type { Part } from "./office-package.ts";
import { RichText, unescaped } from "./rich-text.ts";
import { sharedFormula } from "./shared-formula.ts";
import { type Attributes, Element, isOn, scanXml, type XmlListener } from "./xml.ts";

type Style = Pick<Cell, "format" | "isStruck">;

function stylesOf(styles: Element): Style[] {
  const own = new Map(
    styles.at("numFmts")?.children.map((each) => [Number(each.get("numFmtId")), each.get("formatCode")]),
  );
  const fonts = styles.at("fonts")?.children ?? [];
  return (styles.at("cellXfs")?.each("xf") ?? []).map((style) => {
    const [id, strike] = [
      Number(style.get("numFmtId") ?? 0),
      fonts[Number(style.get("fontId"))]?.at("strike"),
    ];
    // The built-in currency formats show the reader's own currency, whichever that is.
    const format = own.get(id) ?? LOCAL_DATE_FORMATS.get(id) ?? getFormatFromId(id).replace(/"?\$"?/g, "");
    return { format, isStruck: strike !== undefined && isOn(strike.get("val") ?? "1") };
  });
}

function sharedStrings(xml: string): string[] {
  const [strings, rich] = [[] as string[], new RichText()];
  scanXml(xml, {
    open: (name, raw) => rich.open(name, raw),
    close: (name) => (name === "si" ? strings.push(rich.take()) : rich.close(name)),
    text: (text) => rich.text(text),
  });
  return strings;
}

interface Workbook {
  writer: SheetWriter;
  strings: string[];
  styles: Style[];
  /** Its producer has left the formulas for the next program to work out. */
  isUncalculated: boolean;
}

/** Without the codes for fonts and places. The word before a page's number says nothing. */
function marginText(coded: string): string {
  const text = coded.replace(/&(&|"[^"]*"|K.{6}|\d+|[A-Z])/g, (_, code) => (code === "&" ? "&" : " ")).trim();
  return /^(Page|页|第\s*页)?$/.test(text) ? "" : text;
}

/** Writes a sheet's rows as they go by, since a tree of a large one would not fit in memory. */
class SheetScan implements XmlListener {
  readonly merged: string[] = [];
  readonly links: Element[] = [];
  private readonly sharedFormulas = new Map<string | undefined, ReturnType<typeof sharedFormula>>();
  private row = 0;
  private isRowHidden = false;
  private cells: Cell[] = [];
  private column = -1;
  private cell: Attributes = {};
  private stored: string | undefined;
  private formula: { attributes: Attributes; text: string } | undefined;
  private inside = "";
  private isInData = false;
  private inline: RichText | undefined;
  /** What is printed above and below each page. */
  readonly margins = new Set<string>();

  constructor(private readonly book: Workbook) {}

  open(name: string, raw: () => Attributes): void {
    this.inside = name;
    if (!this.isInData) return this.openOutside(name, raw);
    if (this.inline) this.inline.open(name, raw);
    else if (name === "c") {
      this.cell = raw();
      const { r: address } = this.cell;
      // Most cells follow the one before.
      const isNext =
        address === undefined || address === this.book.writer.addressOf(this.column + 1, this.row);
      this.column = isNext ? this.column + 1 : fromCol(address.replace(/[\d$]+/g, ""));
      this.stored = this.formula = undefined;
    } else if (name === "v") this.stored = "";
    else if (name === "is") this.inline = new RichText();
    else if (name === "f") this.formula = { attributes: raw(), text: "" };
    else if (name === "row") {
      const { r, hidden, ht } = raw();
      [this.row, this.column, this.cells] = [r === undefined ? this.row + 1 : Number(r), -1, []];
      this.isRowHidden = isOn(hidden) || Number(ht) === 0;
    }
  }

  text(text: string): void {
    if (this.inline) this.inline.text(text);
    else if (!this.isInData) {
      if (/^(odd|even|first)(Header|Footer)$/.test(this.inside)) this.margins.add(marginText(text));
    } else if (this.inside === "v") this.stored = (this.stored ?? "") + text;
    else if (this.inside === "f" && this.formula) this.formula.text += text;
  }

  close(name: string): void {
    this.inside = "";
    if (!this.isInData) return;
    if (name === "is") [this.stored, this.inline] = [this.inline?.take(), undefined];
    else if (this.inline) this.inline.close(name);
    else if (name === "c") this.cells.push(this.finishCell());
    else if (name === "row") this.book.writer.row(this.row, this.isRowHidden, this.cells);
    else if (name === "sheetData") this.isInData = false;
  }

  private openOutside(name: string, raw: () => Attributes): void {
    this.isInData = name === "sheetData";
    if (name === "mergeCell") this.merged.push(raw().ref ?? "");
    if (name === "hyperlink") this.links.push(new Element(name, raw()));
    const { hidden, width, min, max } = name === "col" ? raw() : ({} as Attributes);
    if (isOn(hidden) || Number(width) === 0) this.book.writer.hideColumns(Number(min) - 1, Number(max) - 1);
  }

  private finishCell(): Cell {
    const [{ column, book }, value, formula] = [this, this.valueOf(), this.formulaOf()];
    const isDoubtful = book.isUncalculated && formula !== undefined && value === 0;
    const style = book.styles[Number(this.cell.s ?? 0)];
    return { column, value, format: style?.format, formula, isDoubtful, isStruck: style?.isStruck };
  }

  private valueOf(): Cell["value"] {
    const [{ stored }, { t: type }] = [this, this.cell];
    if (stored === undefined) return undefined;
    if (type === "inlineStr") return stored;
    if (type === "str") return unescaped(stored);
    if (stored === "") return undefined;
    if (type === "b") return isOn(stored.trim());
    if (type === "e") return { literal: stored };
    if (type === "d") return { literal: stored.replace(/T00:00:00(\.0+)?Z?$/, "").replace("T", " ") };
    const number = Number(stored);
    if (type !== "s")
      return Number.isNaN(number) || (stored.length > 15 && /^-?\d{16,}$/.test(stored))
        ? { literal: stored }
        : number;
    const text = this.book.strings[number];
    if (text === undefined) throw damaged("a cell names a text that is missing");
    return text;
  }

  private formulaOf(): string | undefined {
    if (!this.formula) return undefined;
    const [{ attributes, text }, { column, row }] = [this.formula, this];
    const { t: type, si: index, ref = "", r1 = "", r2 = "" } = attributes;
    if (type === "array") return `{=${text}} over ${ref}`;
    if (type === "dataTable") return `{=TABLE(${r1},${r2})}`;
    if (text === "") return this.sharedFormulas.get(index)?.(column, row);
    if (type === "shared") this.sharedFormulas.set(index, sharedFormula(text, column, row));
    return `=${text.replace(/^=/, "")}`;
  }
}

const textIn = (rich: Element | undefined) =>
  unescaped(
    (rich?.children ?? [])
      .flatMap((each) => (each.name === "t" ? each : (each.name === "r" && each.at("t")) || []))
      .map(({ text }) => text)
      .join(""),
  );

async function readSheet(part: Part, book: Workbook, out: Markdown): Promise<void> {
  const scan = new SheetScan(book);
  scanXml(await part.xml(), scan);
  if (scan.merged.length > 0) out.block(`Merged cells: ${scan.merged.join(", ")}`);
  const links = scan.links.map(
    (link) =>
      `Link at ${link.get("ref") ?? ""}: ${part.addressOf(link.get(":id"), link.get("location")) ?? link.get("location") ?? ""}`,
  );
  out.block(links.join("\n"));
  for (const text of scan.margins) out.block(text && `Page header or footer: ${text}`);
  const comments = await part.relatedTree("comments");
  const authors = comments.all("author").map(({ text }) => (text.startsWith("tc=") ? undefined : text));
  for (const comment of comments.all("comment"))
    out.block(
      commentOf(authors[Number(comment.get("authorId"))], textIn(comment.at("text")), comment.get("ref")),
    );
  for (const drawing of await part.related("drawing")) {
    const tree = await drawing.tree();
    for (const text of tree.all("sp").map((shape) => drawnText(shape)))
      out.block(text && `Text box: ${text}`);
    for (const picture of tree.all("pic")) out.block(pictureOf(picture.all("cNvPr")[0]?.get("descr")));
    for (const graphic of await graphicsIn(tree, drawing)) out.block(graphic);
  }
}

export async function readXlsx(main: Part, workbook: Element, out: Markdown): Promise<void> {
  const [strings] = await main.related("sharedStrings");
  const book = {
    writer: new SheetWriter(out, isOn(workbook.at("workbookPr")?.get("date1904"))),
    strings: strings ? sharedStrings(await strings.xml()) : [],
    styles: stylesOf(await main.relatedTree("styles")),
    isUncalculated: isOn(workbook.at("calcPr")?.get("fullCalcOnLoad")),
  };
  const names = workbook.all("definedName").filter((each) => !each.get("name")?.startsWith("_xl"));
  out.block(names.map((each) => `Name ${each.get("name") ?? ""}: =${each.text}`).join("\n"));
  for (const sheet of workbook.at("sheets")?.children ?? []) {
    book.writer.begin(unescaped(sheet.get("name") ?? ""), (sheet.get("state") ?? "visible") !== "visible");
    const part = await main.byId(sheet.get(":id"));
    if (part) await readSheet(part, book, out);
  }
}
