import type { OpenFile } from "@tool-host/system";
import { MAX_DOCUMENT_BYTES } from "./limits.ts";

const START_BYTES = 1024;
/** A zip lists its entries at its end. */
const END_BYTES = 64 * 1024;
const OFFICE_PART = /\[Content_Types\]\.xml|_rels\/\.rels|docProps\/|word\/document|xl\/work|ppt\/pres/;

export type Container = "pdf" | "zip" | "compound";

/** By a file's first bytes. A PDF may have something before its mark, but so may a text that only speaks of PDFs. */
export function containerOf(bytes: Buffer, isNamedPdf: boolean): Container | undefined {
  const start = bytes.toString("latin1", 0, START_BYTES);
  if (start.startsWith("PK\x03\x04")) return "zip";
  if (start.startsWith("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")) return "compound";
  return (isNamedPdf ? /%PDF-\d/ : /^(\xef\xbb\xbf)?\s*%PDF-\d/).test(start) ? "pdf" : undefined;
}

/** False spares the reader a file, such as a jar. Only the reader can tell for sure. */
export async function mayBeDocument(file: OpenFile, name: string): Promise<boolean> {
  const { size } = file.stats;
  const start = size <= END_BYTES ? await file.head() : await file.read(0, START_BYTES);
  const container = containerOf(start, /\.pdf$/i.test(name));
  // An installer is a compound file too, and one that is too large to look into is told by its name.
  if (container === "compound" && size > MAX_DOCUMENT_BYTES) return /\.(xls|doc|ppt)\w?$/i.test(name);
  if (container !== "zip") return container !== undefined;
  const end = await file.read(Math.max(0, size - END_BYTES), END_BYTES);
  return [start, end].some((bytes) => OFFICE_PART.test(bytes.toString("latin1")));
}
