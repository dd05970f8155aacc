// PDFium, as WebAssembly. It is built without JavaScript, and reaches neither the disk nor the network.
import { readFileSync, writeFileSync } from "node:fs";
import { init, type WrappedPdfiumModule } from "@embedpdf/pdfium";
import { ToolHostError } from "@tool-host/protocol";
import { damaged, locked } from "./faults.ts";
import { commentOf, type Markdown, oneLine } from "./markdown.ts";
import { type Box, type Glyph, layOut } from "./pdf-layout.ts";

/** Many models scale a longer edge down to this. */
const EDGE_PIXELS = 1568;
/** A scanner's stamp or a page number does not make a page one of text. */
const MAX_STAMP_CHARS = 500;
const MAX_RULE_POINTS = 3;
/** A drawing has very many, and each is held against each character. */
const MAX_RULES = 2000;
/** Several pictures come in one result. */
const AIMED_BYTES = 300 * 1024;
const JPEG_QUALITIES = [80, 55, 30];

// PDFium's own numbers.
const [PASSWORD_ERROR, SECURITY_ERROR] = [4, 5];
const [TEXT_OBJECT, PATH_OBJECT, IMAGE_OBJECT, FORM_OBJECT] = [1, 2, 3, 5];
/** Each marks a hyphen at the end of a line. */
const HYPHENS = [0x02, 0xfffe];
const [POPUP, WIDGET] = [16, 20];
const [BGRA, WITH_ANNOTATIONS, AS_RGBA] = [4, 0x01, 0x10];
const MARKS: Record<number, string | undefined> = {
  9: "highlighted text",
  10: "underlined text",
  12: "text that is struck out",
};

let loading: Promise<WrappedPdfiumModule> | undefined;

async function load(): Promise<WrappedPdfiumModule> {
  const library = await init({ wasmBinary: readFileSync(new URL("pdfium.wasm", import.meta.url)) });
  library.PDFiumExt_Init();
  return library;
}

class Pdf {
  private readonly source: number;
  private readonly document: number;
  private readonly formInfo: number;
  private readonly form: number;

  constructor(
    private readonly lib: WrappedPdfiumModule,
    bytes: Buffer,
  ) {
    this.source = lib.pdfium.wasmExports.malloc(bytes.length);
    this.heap.set(bytes, this.source);
    this.document = lib.FPDF_LoadMemDocument(this.source, bytes.length, "");
    if (!this.document) {
      lib.pdfium.wasmExports.free(this.source);
      throw [PASSWORD_ERROR, SECURITY_ERROR].includes(lib.FPDF_GetLastError())
        ? locked()
        : damaged("it is cut short, or no whole PDF");
    }
    this.formInfo = lib.PDFiumExt_OpenFormFillInfo();
    this.form = lib.PDFiumExt_InitFormFillEnvironment(this.document, this.formInfo);
  }

  get pageCount(): number {
    return this.lib.FPDF_GetPageCount(this.document);
  }

  /** Undefined if the page cannot be loaded. It counts from 1. */
  withPage<T>(number: number, work: (page: number) => T): T | undefined {
    const { lib, form } = this;
    const page = lib.FPDF_LoadPage(this.document, number - 1);
    if (!page) return undefined;
    lib.FORM_OnAfterLoadPage(page, form);
    const result = work(page);
    lib.FORM_OnBeforeClosePage(page, form);
    lib.FPDF_ClosePage(page);
    return result;
  }

  textOf(page: number): string {
    const { lib } = this;
    let layer = lib.FPDFText_LoadPage(page);
    // PDFium orders lines as the page is shown, which for text that is shown on its side is backwards.
    if (lib.FPDFPage_GetRotation(page) !== 0 && lib.FPDFText_GetCharAngle(layer, 0) === 0) {
      lib.FPDFText_ClosePage(layer);
      lib.FPDFPage_SetRotation(page, 0);
      layer = lib.FPDFText_LoadPage(page);
    }
    const glyphs = this.withMemory(16, (at) => {
      return Array.from({ length: Math.max(0, lib.FPDFText_CountChars(layer)) }, (_, index): Glyph => {
        const code = lib.FPDFText_GetUnicode(layer, index);
        lib.FPDFText_GetLooseCharBox(layer, index, at);
        const [left = 0, top = 0, right = 0, bottom = 0] = new Float32Array(this.heap.buffer, at, 4);
        return {
          text: HYPHENS.includes(code) ? "-" : String.fromCodePoint(code > 0x10ffff ? 0xfffd : code),
          left,
          top,
          right,
          bottom,
        };
      });
    });
    lib.FPDFText_ClosePage(layer);
    const rules = this.objectsOf(page, PATH_OBJECT)
      .map((each) => this.boxOf(each))
      .filter(
        ({ left, right, bottom, top }) => top - bottom < MAX_RULE_POINTS && right - left > top - bottom,
      );
    return layOut(glyphs, rules.slice(0, MAX_RULES));
  }

  /** Comments and the values of a form's fields, which are no part of a page's text. */
  annotationsOf(page: number): string[] {
    const { lib, form } = this;
    return Array.from({ length: lib.FPDFPage_GetAnnotCount(page) }, (_, index) => {
      const annotation = lib.FPDFPage_GetAnnot(page, index);
      const type = lib.FPDFAnnot_GetSubtype(annotation);
      const field = (key: string) =>
        this.fetched((at, size) => lib.FPDFAnnot_GetStringValue(annotation, key, at, size));
      const name =
        type === WIDGET &&
        this.fetched((at, size) => lib.FPDFAnnot_GetFormFieldName(form, annotation, at, size));
      const value = name && this.valueOf(annotation);
      const [said, author] = [type === WIDGET || type === POPUP ? "" : field("Contents"), field("T")];
      lib.FPDFPage_CloseAnnot(annotation);
      if (name) return `Form field ${name}: ${oneLine(value || "(empty)")}`;
      return said || type === 12 ? commentOf(author, said, MARKS[type]) : "";
    });
  }

  /** What is on a page: whether anything, how much of it pictures cover, and whether a font is left for the reader to have. */
  survey(page: number): { isBlank: boolean; pictured: number; lacksFont: boolean } {
    const { lib } = this;
    const areaOf = ({ left, right, bottom, top }: Box) => (right - left) * (top - bottom);
    const covered = this.objectsOf(page, IMAGE_OBJECT, FORM_OBJECT).reduce(
      (sum, each) => sum + areaOf(this.boxOf(each)),
      0,
    );
    return {
      isBlank: lib.FPDFPage_CountObjects(page) === 0,
      pictured: covered / (lib.FPDF_GetPageWidthF(page) * lib.FPDF_GetPageHeightF(page)),
      lacksFont: this.objectsOf(page, TEXT_OBJECT).some(
        (each) => lib.FPDFFont_GetIsEmbedded(lib.FPDFTextObj_GetFont(each)) === 0,
      ),
    };
  }

  draw(page: number): { pixels: Buffer; width: number; height: number } {
    const { lib } = this;
    const size = [lib.FPDF_GetPageWidthF(page), lib.FPDF_GetPageHeightF(page)];
    const [width = 1, height = 1] = size.map((edge) =>
      Math.max(1, Math.round((edge * EDGE_PIXELS) / Math.max(...size)) || 1),
    );
    return this.withMemory(4 * width * height, (at) => {
      const bitmap = lib.FPDFBitmap_CreateEx(width, height, BGRA, at, 4 * width);
      lib.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, 0xffffffff);
      lib.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, WITH_ANNOTATIONS | AS_RGBA);
      lib.FPDF_FFLDraw(this.form, bitmap, page, 0, 0, width, height, 0, WITH_ANNOTATIONS | AS_RGBA);
      lib.FPDFBitmap_Destroy(bitmap);
      return { pixels: Buffer.from(this.heap.subarray(at, at + 4 * width * height)), width, height };
    });
  }

  close(): void {
    const { lib } = this;
    lib.PDFiumExt_ExitFormFillEnvironment(this.form);
    lib.PDFiumExt_CloseFormFillInfo(this.formInfo);
    lib.FPDF_CloseDocument(this.document);
    lib.pdfium.wasmExports.free(this.source);
  }

  private objectsOf(page: number, ...types: number[]): number[] {
    const { lib } = this;
    const objects = Array.from({ length: lib.FPDFPage_CountObjects(page) }, (_, at) =>
      lib.FPDFPage_GetObject(page, at),
    );
    return objects.filter((each) => types.includes(lib.FPDFPageObj_GetType(each)));
  }

  private boxOf(object: number): Box {
    return this.withMemory(16, (at) => {
      this.lib.FPDFPageObj_GetBounds(object, at, at + 4, at + 8, at + 12);
      const [left = 0, bottom = 0, right = 0, top = 0] = new Float32Array(this.heap.buffer, at, 4);
      return { left, bottom, right, top };
    });
  }

  /** A list stores a code for what was chosen, and shows a label. */
  private valueOf(field: number): string {
    const { lib, form } = this;
    const options = Array.from(
      { length: Math.max(0, lib.FPDFAnnot_GetOptionCount(form, field)) },
      (_, at) => at,
    );
    const labels = options
      .filter((option) => lib.FPDFAnnot_IsOptionSelected(form, field, option))
      .map((option) =>
        this.fetched((at, size) => lib.FPDFAnnot_GetOptionLabel(form, field, option, at, size)),
      );
    return (
      labels.join(", ") || this.fetched((at, size) => lib.FPDFAnnot_GetFormFieldValue(form, field, at, size))
    );
  }

  /** It is replaced whenever the memory grows. */
  private get heap(): Uint8Array {
    return Reflect.get(this.lib.pdfium, "HEAPU8") as Uint8Array;
  }

  private withMemory<T>(size: number, work: (at: number) => T): T {
    const at = this.lib.pdfium.wasmExports.malloc(size);
    const result = work(at);
    this.lib.pdfium.wasmExports.free(at);
    return result;
  }

  /** `size` is in bytes, and counts the closing NUL. */
  private stringAt(at: number, size: number): string {
    return Buffer.from(this.heap.buffer, at, Math.max(0, size - 2)).toString("utf16le");
  }

  /** PDFium gives a string's size when it has no room for it. */
  private fetched(get: (at: number, size: number) => number): string {
    const size = get(0, 0);
    return size <= 2 ? "" : this.withMemory(size, (at) => this.stringAt(at, get(at, size)));
  }
}

async function withPdf(bytes: Buffer, work: (pdf: Pdf) => void | Promise<void>): Promise<void> {
  const pdf = new Pdf(await (loading ??= load()), bytes);
  try {
    await work(pdf);
  } finally {
    pdf.close();
  }
}

/** A font that does not say which letters it draws gives private or control characters. */
const isGarbled = (text: string) =>
  2 * (text.match(/[\p{Co}\ufffd]|[^\P{Cc}\s]/gu)?.length ?? 0) > text.replace(/\s/g, "").length;

export function readPdf(bytes: Buffer, out: Markdown): Promise<void> {
  return withPdf(bytes, (pdf) => {
    for (let number = 1; number <= pdf.pageCount; number++) {
      const [heading, about] = [`Page ${number}`, { kind: "page", name: String(number) } as const];
      const isRead = pdf.withPage(number, (page) => {
        const [found, { isBlank, pictured, lacksFont }] = [pdf.textOf(page).trim(), pdf.survey(page)];
        const text = isGarbled(found) ? "" : found;
        const isScan = !isBlank && (text === "" || (text.length < MAX_STAMP_CHARS && pictured > 0.6));
        const drawsBadly = lacksFont && /[^\p{Script=Latin}\P{L}]/u.test(text);
        out.section(heading, { ...about, ...(isScan && { isScan }), ...(drawsBadly && { drawsBadly }) });
        if (isScan || isBlank)
          out.block(
            isBlank ? "[blank page]" : `[a scan or a drawing, with ${text ? "little" : "no"} text to search]`,
          );
        for (const block of new Set([text, ...pdf.annotationsOf(page)])) out.block(block);
        if (!isScan && pictured > 0.1) out.block("[this page also has pictures]");
        return true;
      });
      if (isRead) continue;
      out.section(heading, about);
      out.block("[this page is damaged]");
      out.notes.add("Some of its pages are damaged, and are marked so.");
    }
  });
}

export function drawPages(bytes: Buffer, pictures: [page: number, path: string][]): Promise<void> {
  return withPdf(bytes, async (pdf) => {
    const { default: sharp } = await import("sharp").catch(() => {
      throw new ToolHostError(
        "FileIoError",
        "The image library does not load on that machine. Install tool-host again.",
      );
    });
    for (const [number, path] of pictures) {
      const drawn = pdf.withPage(number, (page) => pdf.draw(page));
      if (!drawn) throw damaged(`page ${number} cannot be loaded`);
      const { pixels, width, height } = drawn;
      let jpeg: Buffer = Buffer.alloc(0);
      for (const quality of JPEG_QUALITIES) {
        jpeg = await sharp(pixels, { raw: { width, height, channels: 4 } })
          .jpeg({ quality })
          .toBuffer();
        if (jpeg.length <= AIMED_BYTES) break;
      }
      writeFileSync(path, jpeg, { mode: 0o600, flag: "wx" });
    }
  });
}
