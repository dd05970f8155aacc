import {
  counted,
  defineTool,
  type Effect,
  encodingArgument,
  MAX_FILE_BYTES,
  MAX_FILE_MIB,
  pathArgument,
  printable,
  type ReadContext,
  withNotes,
} from "@tool-host/core";
import { ToolHostError, visible } from "@tool-host/protocol";
import {
  guessNotes,
  refuseTwin,
  rehearseRewrite,
  requireStorable,
  type Rewrite,
  rewrite,
  trees,
} from "@tool-host/system";
import * as z from "zod";
import { writeCard, type WriteFields } from "./cards.ts";
import { expectedSha256Argument, WRITES } from "./common.ts";
import { previewChange } from "./preview.ts";
import { LINE_ENDINGS, requireWithinLimit, type Written, writtenAnew, writtenOver } from "./text/write.ts";

const input = z.object({
  path: pathArgument("The file"),
  content: z.string().describe("All of the file's new text"),
  expectedSha256: expectedSha256Argument,
  encoding: encodingArgument.describe(
    "The encoding to write. Default: the file's own, or utf-8 for a new one",
  ),
  lineEndings: z
    .enum(LINE_ENDINGS)
    .optional()
    .describe("The line endings to write. Default: those of the file that is replaced, or as given"),
  replaceBinary: z
    .boolean()
    .optional()
    .describe("Replace a binary file, such as a .docx or a PDF, with this text. Default: that is refused"),
});

export const writeFile = defineTool({
  name: "WriteFile",
  description:
    `Creates a text file of up to ${MAX_FILE_MIB} MiB, with any missing folders, or replaces one. A replaced file ` +
    "keeps its encoding, line endings and permissions. To change part of a file, use EditFile.",
  title: { en: "Save a file", zh: "保存文件" },
  group: "write",
  queue: WRITES,
  bulkArguments: ["content"],
  input,
  readOnly: false,
  preview: previewChange,
  plan(input, lease) {
    const { content, expectedSha256 } = input;
    if (/[/\\]$/.test(input.path))
      throw new ToolHostError("NotAFile", `${visible(input.path)} names a folder. Add the file's name.`);
    const size = Buffer.byteLength(content);
    requireWithinLimit(size);
    const path = printable(lease.locate(input.path));
    const effects: Effect[] = [{ kind: "write", path }];
    // Whether a hash matches tells what the file holds.
    if (expectedSha256 !== undefined) effects.push({ kind: "read", path });
    const fields: WriteFields = { path: path.shown, bytes: size };
    const rewriting = (context: ReadContext): Rewrite<Written> => ({
      path,
      expectedSha256,
      async change(old) {
        // Only the owner's card can have said so.
        if (fields.replaces === false) throw trees.changedSinceJudged(path);
        const { size: oldSize } = old.stats;
        return writtenOver(await old.read(0, Math.min(oldSize, MAX_FILE_BYTES)), oldSize, input);
      },
      async create() {
        requireStorable(path);
        await refuseTwin(path, lease.root, context);
        return writtenAnew(input);
      },
    });
    return {
      summary: `Write ${counted(size, "byte")} to ${path.shown}${input.replaceBinary ? ", even if it is a binary file" : ""}`,
      card: writeCard.of(fields),
      effects,
      async rehearse(rehearsal) {
        const old = await rehearseRewrite(lease, rehearsal, rewriting(rehearsal));
        return {
          destroys: old && [path.real],
          inspect: (): Partial<WriteFields> => ({ replaces: old !== undefined, oldBytes: old?.size }),
        };
      },
      async run(context) {
        const { bytes, form, keptEnding, sha256, created, notes } = await rewrite(
          lease,
          context,
          rewriting(context),
        );
        fields.replaces = !created;
        const ending = keptEnding && (keptEnding === "\r" ? "cr" : "crlf");
        const converted =
          ending !== undefined &&
          `Its lines end in ${ending.toUpperCase()}, as the old file's did. For LF, write it again with \`lineEndings\`: "lf".`;
        const done = `${created ? "Created" : "Replaced"} ${path.shown} (${counted(bytes.length, "byte")}).`;
        return {
          text: withNotes(done, [...notes, converted, ...guessNotes(form), `sha256 ${sha256}`]),
          data: {
            bytes: bytes.length,
            sha256,
            encoding: form.encoding.name,
            ...(ending && { lineEndings: ending }),
          },
        };
      },
    };
  },
});
