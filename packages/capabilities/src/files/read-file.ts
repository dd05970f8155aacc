import { join } from "node:path";
import {
  type CallContext,
  counted,
  defineTool,
  encodingArgument,
  LINE_CHARS,
  type Located,
  MAX_FILE_BYTES,
  numbered,
  pathArgument,
  printable,
  rowsThatFit,
  withNotes,
} from "@tool-host/core";
import { orUndefined, type Output, visible } from "@tool-host/protocol";
import {
  type Document,
  explain,
  guessNotes,
  imageTypeOf,
  linesOf,
  listPinned,
  mayShow,
  type OpenFile,
  pacer,
  SIGNATURE_BYTES,
  unlistedNote,
  withCursor,
} from "@tool-host/system";
import * as z from "zod";
import { readCard, type ReadFields } from "./cards.ts";
import { detailsOf, documentsOf, listingRow, openUnlessFolder, READS } from "./common.ts";
import { readDocument, type TextPaging } from "./read-document.ts";
import { readImage } from "./read-image.ts";
import { layoutOf, PAGE_BYTES, PAGE_LINES, plainLayout, readPage, type TextLayout } from "./text/page.ts";

const input = z.object({
  path: pathArgument("The file or folder"),
  offset: z.int().min(1).optional().describe("The first line, counting from 1"),
  limit: z.int().min(1).optional().describe(`How many lines. Default and most: ${PAGE_LINES}`),
  skipBytes: z.int().min(0).optional().describe("Where to go on in a very long line"),
  part: z.int().min(1).optional().describe("Which part of a very tall or wide image to show closely"),
  encoding: encodingArgument,
  pages: z.string().optional().describe('Of a PDF or slides, such as "1-5"'),
  sheet: z.string().optional(),
  as: z.enum(["text", "image"]).optional().describe("For PDF pages"),
});
type Input = z.infer<typeof input>;
type Paging = { totalLines?: number; nextOffset?: number };

export const readFile = defineTool({
  name: "ReadFile",
  description:
    "Reads a text file of any size, a page at a time, and says where to go on. Each line comes after its number " +
    "and a tab, which are not part of the file. " +
    "Also reads xlsx, xls, docx, pptx and PDF, shows an image, and lists a folder, without what policy hides.",
  title: { en: "Read a file", zh: "读取文件" },
  group: "read",
  queue: READS,
  input,
  readOnly: true,
  plan(input, lease) {
    const path = printable(lease.locate(input.path));
    const fields: ReadFields = { path: path.shown };
    return {
      summary: `Read ${path.shown}`,
      card: readCard.of(fields),
      effects: [{ kind: "read", path }],
      async rehearse(rehearsal) {
        if (!rehearsal.sees(path)) return {};
        const file = await openUnlessFolder(path).catch(async (error: unknown) => {
          throw await explain(error, path, lease.root, rehearsal);
        });
        file?.close();
        return { inspect: (): Partial<ReadFields> => ({ isFolder: !file, bytes: file?.stats.size }) };
      },
      async run(context) {
        let file: OpenFile | undefined;
        try {
          file = await openUnlessFolder(path);
          fields.isFolder = !file;
          if (!file) return await list(path, input, context);
          const document = input.encoding ? undefined : await documentsOf(lease)(file, path, context.signal);
          return await (document
            ? showDocument(document, path, input, context)
            : show(file, path, input, context));
        } catch (error) {
          throw await explain(error, path, lease.root, context);
        } finally {
          file?.close();
        }
      },
    };
  },
});

async function show(file: OpenFile, path: Located, input: Input, context: CallContext): Promise<Output> {
  const { size } = file.stats;
  const editable = size <= MAX_FILE_BYTES;
  const hashed = editable ? { sha256: await file.sha256(context.signal) } : {};
  const mimeType = input.encoding ? undefined : imageTypeOf(await file.read(0, SIGNATURE_BYTES));
  const layout = mimeType ? undefined : await layoutOf(file, input.encoding);
  if (!layout) {
    const data = { content: "", encoding: "binary", bytes: size, ...hashed };
    if (mimeType) {
      const image = await readImage({ file, path, mimeType, part: input.part }, context);
      return { ...image, data: { kind: "image", ...image.data, ...data } };
    }
    const text = `${path.shown} is a binary file of ${counted(size, "byte")}. To read it as text, pass \`encoding\`.`;
    return { text, data: { kind: "binary", ...data } };
  }
  const notes = () => (hashed.sha256 === undefined ? [] : [`sha256 ${hashed.sha256}`]);
  const { text, data } = await showText(file, layout, { ...input, count: editable, notes }, context);
  return { text, data: { ...data, ...hashed } };
}

function showDocument(
  document: Document,
  path: Located,
  input: Input,
  context: CallContext,
): Promise<Output> {
  const [pages, sheet] = [input.pages, input.sheet].map((each) => (each?.trim() ? each : undefined));
  return readDocument(document, path.shown, { ...input, pages, sheet }, (text, paging) =>
    showText(text, plainLayout(), { ...input, ...paging, count: true }, context),
  );
}

async function showText(
  file: OpenFile,
  layout: TextLayout,
  input: Input & Partial<TextPaging> & { count: boolean },
  { signal, forModel }: CallContext,
): Promise<Output> {
  const { offset = 1, limit = PAGE_LINES, skipBytes = 0, count, numberOf = (line: number) => line } = input;
  const page = await readPage(file, layout, { offset, limit, skipBytes, count, forModel }, signal);
  const { form: used, lineBreak, ...paging } = page;
  for (const key of ["nextOffset", "totalLines"] as const)
    if (paging[key]) paging[key] = numberOf(paging[key]);
  const first = numberOf(offset);
  const lines = linesOf(page.content, lineBreak);
  const most = forModel || input.skipBytes !== undefined ? Infinity : LINE_CHARS;
  const clippedAt = lines.findIndex((line) => line.length > most);
  const rows = lines.flatMap((line, at) => numbered([line], numberOf(offset + at), most));
  const text = withNotes(rows.join("\n"), [
    ...(page.cut && clippedAt < 0
      ? [`Line ${first} goes on. Continue with offset ${first} and skipBytes ${page.nextSkipBytes}.`]
      : pagingNotes("line", first, lines.length && numberOf(offset + lines.length - 1) - first + 1, paging)),
    clippedAt >= 0 &&
      `To see long lines whole, read offset ${numberOf(offset + clippedAt)} with skipBytes 0.`,
    ...guessNotes(used),
    ...(input.notes?.(offset + lines.length - 1) ?? []),
  ]);
  const flags = {
    ...(used.guessed && { guessed: true }),
    ...(used.unsure && { unsure: true }),
  };
  return { text, data: { kind: "text", ...paging, encoding: used.encoding.name, ...flags } };
}

async function list(path: Located, input: Input, context: CallContext): Promise<Output> {
  const { offset = 1, limit = PAGE_LINES } = input;
  const pace = pacer(context.signal);
  const names: string[] = [];
  for (const entry of await listPinned(path.real)) {
    await pace();
    if (mayShow(path.real, entry, context)) names.push(entry.isDirectory() ? `${entry.name}/` : entry.name);
  }
  let room = PAGE_BYTES;
  const wanted = names
    .sort()
    .slice(offset - 1, offset - 1 + Math.min(limit, PAGE_LINES))
    .filter((name) => (room -= Buffer.byteLength(name) + 1) >= 0);
  // A folder gets no date, which would tell when a file that policy hides was saved in it.
  const details = await withCursor((cursor) =>
    Promise.resolve(
      wanted.map((name) => {
        const stats = name.endsWith("/") ? undefined : orUndefined(() => cursor.stats(join(path.real, name)));
        return { name, ...(stats?.isFile() && detailsOf(stats)) };
      }),
    ),
  );
  const rows = details.map((each) => listingRow(each.name, each));
  if (context.forModel) details.length = rows.length = rowsThatFit(rows);
  const entries = details.map(({ name }) => name);
  const next = offset + entries.length;
  const paging = { totalLines: names.length, ...(next <= names.length && { nextOffset: next }) };
  const content = entries.map(visible).join("\n");
  const hidden = names.length === 0 && unlistedNote(path.real, context);
  const notes = hidden
    ? [`It has nothing to show. ${hidden}`]
    : pagingNotes("name", offset, entries.length, paging);
  return {
    text: withNotes(rows.join("\n"), notes),
    data: { kind: "folder", content, encoding: "utf-8", entries, details, ...paging },
  };
}

function pagingNotes(noun: string, offset: number, shown: number, { totalLines, nextOffset }: Paging) {
  if (totalLines === 0) return ["It is empty."];
  if (shown === 0) return [`Offset ${offset} is past the end: it has ${counted(totalLines ?? 0, noun)}.`];
  if (nextOffset === undefined) return [];
  const total = totalLines === undefined ? "" : ` of ${totalLines}`;
  return [`Showing ${noun}s ${offset}-${offset + shown - 1}${total}. Continue with offset ${nextOffset}.`];
}
