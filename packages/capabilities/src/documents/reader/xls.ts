// Excel's binary format, from before 2007.
import { messageOf, ToolHostError } from "@tool-host/protocol";
import { CFB, type CellObject, read, SSF, utils, type WorkBook, type WorkSheet } from "xlsx";
import { type Cell, LOCAL_DATE_FORMATS, SheetWriter } from "./cells.ts";
import { locked } from "./faults.ts";
import { commentOf, type Markdown } from "./markdown.ts";

interface CompoundFiles {
  read(bytes: Buffer, options: { type: "buffer" }): { FullPaths: string[] };
}

interface FormatTable {
  load(format: string, id: number): void;
}

const LACKS =
  "Text boxes, charts, pictures and strikethrough of an xls file are not shown, and its formulas are rebuilt from a binary form, so a rare one may be wrong or missing.";

function cellOf(column: number, { t: type, v, w, f, z }: CellObject): Cell {
  const isMissing = type === "z" || v instanceof Date;
  const value = type === "e" ? { literal: w ?? "#ERROR" } : isMissing ? undefined : v;
  // A producer that works nothing out stores an empty text.
  const isDoubtful = f !== undefined && v === "";
  return { column, value, isDoubtful, format: typeof z === "string" ? z : undefined, formula: f && `=${f}` };
}

function readSheet(sheet: WorkSheet, writer: SheetWriter, out: Markdown): void {
  sheet["!cols"]?.forEach((column, at) => column.hidden && writer.hideColumns(at, at));
  const [rows, after] = [[] as Cell[][], [] as string[]];
  for (const [address, cell] of Object.entries(sheet) as [string, CellObject][]) {
    if (address.startsWith("!")) continue;
    const { r, c } = utils.decode_cell(address);
    (rows[r] ??= []).push(cellOf(c, cell));
    if (cell.l) after.push(`Link at ${address}: ${cell.l.Target}`);
    for (const { a: author, t: text } of cell.c ?? []) after.push(commentOf(author, text, address));
  }
  rows.forEach((cells, at) =>
    writer.row(
      at + 1,
      sheet["!rows"]?.[at]?.hidden ?? false,
      cells.sort((a, b) => a.column - b.column),
    ),
  );
  const merged = sheet["!merges"]?.map((range) => utils.encode_range(range)) ?? [];
  if (merged.length > 0) out.block(`Merged cells: ${merged.join(", ")}`);
  for (const each of after) out.block(each);
}

function open(bytes: Buffer): WorkBook {
  for (const [id, format] of LOCAL_DATE_FORMATS) (SSF as FormatTable).load(format, id);
  try {
    return read(bytes, { cellFormula: true, cellNF: true, cellStyles: true, sheetStubs: true });
  } catch (error) {
    throw /password|encrypt/i.test(messageOf(error)) ? locked() : error;
  }
}

/** False for another kind of compound file, such as an installer. A newer Office file that is locked is one too. */
export function readXls(bytes: Buffer, out: Markdown): boolean {
  const streams = (CFB as CompoundFiles)
    .read(bytes, { type: "buffer" })
    .FullPaths.map((path) => path.replace(/^[^/]*\//, "").toLowerCase());
  if (streams.includes("encryptedpackage")) throw locked();
  const format = streams.includes("worddocument")
    ? "docx"
    : streams.includes("powerpoint document")
      ? "pptx"
      : undefined;
  if (format)
    throw new ToolHostError(
      "EncodingError",
      `is in Office's format from before 2007, which is not read. Ask for a copy saved as ${format} or PDF.`,
    );
  if (!streams.includes("workbook") && !streams.includes("book")) return false;
  const { SheetNames, Sheets, Workbook } = open(bytes);
  const writer = new SheetWriter(out, Workbook?.WBProps?.date1904 ?? false);
  SheetNames.forEach((name, at) => {
    writer.begin(name, (Workbook?.Sheets?.[at]?.Hidden ?? 0) !== 0);
    readSheet(Sheets[name] ?? {}, writer, out);
  });
  out.notes.add(LACKS);
  return true;
}
