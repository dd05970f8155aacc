// The program that parses documents, one after another. It opens no file but those it writes, and runs nothing that a document holds.
import { Worker } from "node:worker_threads";
import { messageOf, systemCode, toFailure, ToolHostError } from "@tool-host/protocol";
import type { DocumentOutline } from "@tool-host/system";
import { READER_BYTES } from "../limits.ts";
import type { FromReader, Job, ToReader } from "../messages.ts";
import { containerOf } from "../signature.ts";
import { readDocx } from "./docx.ts";
import { damaged } from "./faults.ts";
import { Markdown } from "./markdown.ts";
import { OfficePackage } from "./office-package.ts";
import { readPptx } from "./pptx.ts";
import { readXlsx } from "./xlsx.ts";

/** A parser never yields, and the heap's limit leaves out buffers and WebAssembly. So another thread watches. */
const WATCHDOG = `setInterval(() => {
  if (process.memoryUsage.rss() > ${READER_BYTES} || process.ppid !== ${process.ppid}) process.kill(process.pid, "SIGKILL");
}, 50);`;

const MAX_CAUSE_CHARS = 200;

async function read(bytes: Buffer, out: Markdown): Promise<DocumentOutline["format"] | undefined> {
  const container = containerOf(bytes, true);
  if (container === "pdf") return (await import("./pdf.ts")).readPdf(bytes, out).then(() => "pdf");
  if (container === "compound") return (await import("./xls.ts")).readXls(bytes, out) ? "xls" : undefined;
  const office = await OfficePackage.open(bytes);
  const main = await office.mainPart();
  if (!main?.path.endsWith(".xml")) return undefined;
  const root = await main.tree();
  if (root.name === "workbook") return readXlsx(main, root, out).then(() => "xlsx");
  if (root.name === "document") return readDocx(main, root, out).then(() => "docx");
  return root.name === "presentation" ? readPptx(main, root, out).then(() => "pptx") : undefined;
}

async function carryOut(bytes: Buffer, job: Job): Promise<FromReader> {
  if ("pictures" in job) return (await import("./pdf.ts")).drawPages(bytes, job.pictures).then(() => ({}));
  const out = new Markdown(job.text);
  try {
    const format = await read(bytes, out);
    return { outline: format && out.finish(format) };
  } finally {
    out.close();
  }
}

function failureOf(error: unknown): FromReader {
  if (error instanceof ToolHostError) return { error: toFailure(error) };
  if (["ENOSPC", "EDQUOT"].includes(systemCode(error) ?? ""))
    return {
      error: toFailure(
        new ToolHostError("DiskFull", "The disk has no room for the document's text. Free some space."),
      ),
    };
  const cause = messageOf(error).split("\n")[0]?.slice(0, MAX_CAUSE_CHARS) ?? "";
  return { error: { ...toFailure(damaged(cause)), detail: { taints: true } } };
}

const pieces: Buffer[] = [];
new Worker(WATCHDOG, { eval: true, execArgv: [] }).unref();
process.once("disconnect", () => process.kill(process.pid, "SIGKILL"));
process.on("message", (message: ToReader) => {
  if ("piece" in message) return void pieces.push(message.piece);
  void carryOut(Buffer.concat(pieces.splice(0)), message.job)
    .catch(failureOf)
    .then((reply) => process.send?.(reply));
});
