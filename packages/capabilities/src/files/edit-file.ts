import {
  counted,
  defineTool,
  encodingArgument,
  MAX_FILE_BYTES,
  MAX_FILE_MIB,
  pathArgument,
  printable,
  withNotes,
} from "@tool-host/core";
import { type Allowance, ToolHostError } from "@tool-host/protocol";
import {
  breakOf,
  detect,
  guessNotes,
  occurrences,
  type OpenFile,
  rehearseRewrite,
  rewrite,
  wellFormed,
} from "@tool-host/system";
import * as z from "zod";
import { editCard } from "./cards.ts";
import { EDITS, expectedSha256Argument } from "./common.ts";
import { previewChange } from "./preview.ts";
import { readFile } from "./read-file.ts";
import { diffOf } from "./text/diff.ts";
import { editBytes } from "./text/edit.ts";

const input = z.object({
  path: pathArgument("The file"),
  oldText: z
    .string()
    .min(1, "it is empty. To create a file or replace all of it, use WriteFile")
    .describe("The exact text to replace, without ReadFile's line numbers"),
  newText: z.string().describe("What to put in its place, taken literally"),
  replaceAll: z.boolean().optional().describe("Replace every match. Default: there must be exactly one"),
  expectedSha256: expectedSha256Argument,
  encoding: encodingArgument,
});
type Input = z.infer<typeof input>;

/** Approval to write is not approval to read, so of such a file every refusal that comes of its text is the same. */
function withoutDetail(error: unknown): never {
  if (!(error instanceof ToolHostError)) throw error;
  throw new ToolHostError(
    "EditMismatch",
    "Nothing was written. oldText may be missing or there more than once, or the edit may not suit the file's " +
      "encoding or size. Saying which would tell what the file holds: ask to see it with ReadFile.",
  );
}

export const editFile = defineTool({
  name: "EditFile",
  description:
    `Replaces text in a file of up to ${MAX_FILE_MIB} MiB and changes no other byte. oldText must match exactly ` +
    "once, indentation included; line endings and the encoding are taken care of. Returns a diff.",
  title: { en: "Change a file", zh: "修改文件" },
  group: "write",
  queue: EDITS,
  bulkArguments: ["oldText", "newText"],
  input,
  readOnly: false,
  preview: previewChange,
  plan(input, lease) {
    const { oldText, newText, expectedSha256 } = input;
    if (oldText === newText)
      throw new ToolHostError("InvalidInput", "oldText and newText are the same. Put the change in newText.");
    if (wellFormed(oldText) !== oldText)
      throw new ToolHostError("InvalidInput", "oldText holds half of a character. Copy whole characters.");
    const path = printable(lease.locate(input.path));
    const rewriting = (hidden: boolean) => ({
      path,
      expectedSha256,
      change: (file: OpenFile) =>
        edit(file, path.shown, input, lease.allowances?.memory).catch(hidden ? withoutDetail : undefined),
    });
    return {
      summary: `Edit ${path.shown}`,
      card: editCard.of({ path: path.shown }),
      effects: [
        { kind: "read", path },
        { kind: "write", path },
      ],
      async rehearse(rehearsal) {
        await rehearseRewrite(lease, rehearsal, rewriting(!rehearsal.mayReadUnasked(path, readFile)));
        return { destroys: [path.real] };
      },
      async run(context) {
        const hidden = !context.mayReadUnasked(path, readFile);
        const done = await rewrite(lease, context, rewriting(hidden));
        const { replacements, diff, sha256, form } = done;
        const notes = [...done.notes, ...guessNotes(form)];
        if (hidden) {
          // A hash lets the text be guessed, and a count tells how often something is in it.
          const data = { ...(!input.replaceAll && { replacements }), encoding: form.encoding.name };
          const note = "Policy does not let it be read unasked, so no diff is shown.";
          return { text: withNotes(`Edited ${path.shown}.`, [...notes, note]), data };
        }
        return {
          text: withNotes(`Made ${counted(replacements, "replacement")} in ${path.shown}.\n${diff}`, [
            done.loose && "oldText matched only with trailing spaces ignored.",
            ...notes,
            `sha256 ${sha256}`,
          ]),
          data: { replacements, diff, sha256, encoding: form.encoding.name },
        };
      },
    };
  },
});

const [FILE_COPIES, LINE_WEIGHT] = [6, 48];
const [LF, CR] = [10, 13];

/** About how much heap an edit takes for a moment: a few copies of the text, and something for each line. */
function weightOf(file: Buffer, { oldText, newText }: Input): number {
  let breaks = 0;
  for (let at = file.indexOf(LF); at >= 0; at = file.indexOf(LF, at + 1)) breaks++;
  for (let at = file.indexOf(CR); at >= 0; at = file.indexOf(CR, at + 1)) if (file[at + 1] !== LF) breaks++;
  const given = [oldText, newText].map((text) => 4 * text.length + 256 * occurrences(text, breakOf(text)));
  return given.reduce((sum, weight) => sum + weight, FILE_COPIES * file.length + LINE_WEIGHT * breaks);
}

async function edit(file: OpenFile, shown: string, input: Input, memory: Allowance | undefined) {
  const { size } = file.stats;
  if (size > MAX_FILE_BYTES) {
    throw new ToolHostError(
      "LimitExceeded",
      `${shown} is ${size} bytes, and EditFile edits ${MAX_FILE_MIB} MiB at most. Change it with a command.`,
    );
  }
  const old = await file.read(0, size);
  memory?.requireRoom(weightOf(old, input));
  const form = await detect(old, { named: input.encoding });
  if (!form)
    throw new ToolHostError(
      "EncodingError",
      `${shown} is a binary file. To edit it as text, pass \`encoding\`.`,
    );
  const { text, changes, ...edited } = await editBytes(shown, old, form, input);
  return { ...edited, form, diff: await diffOf(shown, text, changes) };
}
