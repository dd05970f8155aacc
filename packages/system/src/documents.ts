// What the file tools know of documents. A capability supplies them, as a service of each lease.
import type { Located } from "@tool-host/core";
import type { Image } from "@tool-host/protocol";
import type { OpenFile } from "./disk/open-file.ts";

/** A page, a sheet or a slide. */
export interface Section {
  kind: "page" | "sheet" | "slide";
  /** A sheet's name, or else the number. */
  name: string;
  /** Its first line in the document's text, and its bytes there. */
  line: number;
  start: number;
  end: number;
  isHidden?: true;
  /** It has no text to speak of, but something to see. */
  isScan?: true;
  /** It uses a font that the document does not hold, so its picture may lack characters. */
  drawsBadly?: true;
}

export interface DocumentOutline {
  format: "xlsx" | "xls" | "docx" | "pptx" | "pdf";
  /** Of its text. */
  bytes: number;
  sections: Section[];
  /** What its text lacks. */
  notes: string[];
}

export interface Document {
  outline: DocumentOutline;
  /** Of the file. */
  sha256: string;
  /** Markdown in UTF-8: all of it, or those sections. The caller closes it. */
  openText(sections?: Section[]): Promise<OpenFile>;
  /** Only of a PDF. */
  pictures(pages: number[]): Promise<Image[]>;
}

export interface DocumentContext {
  /** The state folder. */
  home: string;
  signal: AbortSignal;
}

export abstract class Documents {
  /** Undefined if the file's content is no document. It rejects for one that is locked, damaged or too large. */
  abstract open(file: OpenFile, path: Located, context: DocumentContext): Promise<Document | undefined>;
}
