import { fromCol } from "@borgar/fx";
import { getFormatFromId } from "numfmt";
import { type Cell, SheetWriter } from "./cells.ts";
import { drawnText, graphicsIn, pictureOf } from "./drawings.ts";
import { damaged } from "./faults.ts";
import { commentOf, type Markdown } from "./markdown.ts";
import type { Part } from "./office-package.ts";
import { sharedFormula } from "./shared-formula.ts";
import { type Attributes, Element, isOn, scanXml, type XmlListener } from "./xml.ts";

/** What XML cannot hold is written as `_x000D_`. */
const unescaped = (text: string) =>
  text.includes("_x")
    ? text.replace(/_x([\da-f]{4})_/gi, (_, code: string) => String.fromCharCode(parseInt(code, 16)))
    : text;

/** The built-in formats that a workbook does not spell out, and that are dates or times in Chinese, Japanese, Korean and Thai. */
const isLocalDate = (id: number) =>
  (id >= 27 && id <= 36) || (id >= 50 && id <= 58) || (id >= 71 && id <= 81);

function formatsOf(styles: Element): string[] {
  const own = new Map(
    styles.at("numFmts")?.children.map((each) => [Number(each.get("numFmtId")), each.get("formatCode")]),
  );
  return (styles.at("cellXfs")?.each("xf") ?? []).map((style) => {
    const id = Number(style.get("numFmtId") ?? 0);
    // The built-in currency formats show the reader's own currency, whichever that is.
    return own.get(id) ?? (isLocalDate(id) ? "yyyy-mm-dd" : getFormatFromId(id).replace(/"?\$"?/g, ""));
  });
}

/** Without `rPh`, which is how to pronounce the text. */
function sharedStrings(xml: string): string[] {
  const strings: string[] = [];
  let [text, isText, isPhonetic] = ["", false, false];
  scanXml(xml, {
    open(name) {
      if (name === "rPh") isPhonetic = true;
      isText = name === "t" && !isPhonetic;
    },
    close(name) {
      isText = false;
      if (name === "rPh") isPhonetic = false;
      if (name === "si") text = (strings.push(unescaped(text)), "");
    },
    text: (piece) => isText && (text += piece),
  });
  return strings;
}

interface Workbook {
  writer: SheetWriter;
  strings: string[];
  formats: string[];
  /** Its producer has left the formulas for the next program to work out. */
  isUncalculated: boolean;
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
  private isPhonetic = false;

  constructor(private readonly book: Workbook) {}

  open(name: string, raw: () => Attributes): void {
    this.inside = name;
    if (!this.isInData) return this.openOutside(name, raw);
    if (name === "c") {
      this.cell = raw();
      const { r: address } = this.cell;
      // Most cells follow the one before.
      const isNext =
        address === undefined || address === this.book.writer.addressOf(this.column + 1, this.row);
      this.column = isNext ? this.column + 1 : fromCol(address.replace(/[\d$]+/g, ""));
      this.stored = this.formula = undefined;
    } else if (name === "v" || name === "is") this.stored = "";
    else if (name === "f") this.formula = { attributes: raw(), text: "" };
    else if (name === "rPh") this.isPhonetic = true;
    else if (name === "row") {
      const { r, hidden, ht } = raw();
      [this.row, this.column, this.cells] = [r === undefined ? this.row + 1 : Number(r), -1, []];
      this.isRowHidden = isOn(hidden) || Number(ht) === 0;
    }
  }

  text(text: string): void {
    if (!this.isInData) return;
    if (this.inside === "v" || (this.inside === "t" && !this.isPhonetic))
      this.stored = (this.stored ?? "") + text;
    else if (this.inside === "f" && this.formula) this.formula.text += text;
  }

  close(name: string): void {
    this.inside = "";
    if (!this.isInData) return;
    if (name === "c") this.cells.push(this.finishCell());
    else if (name === "row") this.book.writer.row(this.row, this.isRowHidden, this.cells);
    else if (name === "rPh") this.isPhonetic = false;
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
    return { column, value, format: book.formats[Number(this.cell.s ?? 0)], formula, isDoubtful };
  }

  private valueOf(): Cell["value"] {
    const [{ stored }, { t: type }] = [this, this.cell];
    if (stored === undefined) return undefined;
    if (type === "str" || type === "inlineStr") return unescaped(stored);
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
      `Link at ${link.get("ref") ?? ""}: ${part.addressOf(link.get(":id")) ?? link.get("location") ?? ""}`,
  );
  out.block(links.join("\n"));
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
    formats: formatsOf(await main.relatedTree("styles")),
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
