import { readFile, stat } from "node:fs/promises";
import type { LeaseContext, Located, Preview } from "@tool-host/core";
import { systemCode } from "@tool-host/protocol";
import {
  detect,
  MAX_PREVIEW_BYTES,
  occurrences,
  PLAIN,
  signedLines,
  type TextForm,
  withPlainEndings,
} from "@tool-host/system";
import { type Edit, editBytes } from "./text/edit.ts";
import { type Write, writtenAnew, writtenOver } from "./text/write.ts";

const MAX_SHOWN_CHARACTERS = 200_000;
const MAX_CHANGED_LINES = 2_000;
/** Each line that is compared takes many times its size. */
const MAX_COMPARED_LINES = 500_000;

type Change = { path: string; encoding?: string } & (Write | Edit);

interface Versions extends Pick<Preview, "against" | "encoding"> {
  before: string;
  after: string;
}

const lineCount = ({ before, after }: Versions) => occurrences(before, "\n") + occurrences(after, "\n");
const textOf = (bytes: Buffer, { encoding, bom }: TextForm) => encoding.decode(bytes.subarray(bom.length));
const foreign = ({ encoding: { name } }: TextForm, own: TextForm) =>
  name === own.encoding.name ? undefined : name;

/** The file now and after the call, made by the very code that the tools use. Undefined if it is not small text. */
async function versionsOf({ real, shown }: Located, change: Change): Promise<Versions | undefined> {
  const stats = await stat(real).catch((error: unknown) => {
    if (systemCode(error) !== "ENOENT") throw error;
  });
  if (!stats) {
    if (!("content" in change)) return undefined;
    const { bytes, form } = await writtenAnew(change);
    return { against: "nothing", before: "", after: textOf(bytes, form), encoding: foreign(form, PLAIN) };
  }
  const old = stats.isFile() && stats.size <= MAX_PREVIEW_BYTES ? await readFile(real) : undefined;
  const own = old && (await detect(old));
  if (!old || !own) return undefined;
  if ("content" in change) {
    const { bytes, form } = await writtenOver(old, old.length, change);
    const [before, after] = [textOf(old, own), textOf(bytes, form)];
    return { against: "file", before, after, encoding: foreign(form, own) };
  }
  const named = (await detect(old, { named: change.encoding })) ?? own;
  const { bytes } = await editBytes(shown, old, named, change);
  // The caller may correct a guess, but cannot choose how a file of known encoding is shown.
  const form = own.guessed && named.encoding.unit === own.encoding.unit ? named : own;
  const [before, after] = [textOf(old, form), textOf(bytes, form)];
  return { against: "file", before, after, encoding: foreign(named, own) };
}

function asCalled(change: Change): Versions {
  const [before, after] = "content" in change ? ["", change.content] : [change.oldText, change.newText];
  const encoding = /^(utf-?8)?$/i.test(change.encoding ?? "") ? undefined : change.encoding;
  return { against: "unknown", before, after, encoding };
}

async function diffLines(versions: Versions): Promise<string[]> {
  const { structuredPatch } = await import("diff");
  const [before = "", after = ""] = withPlainEndings([versions.before, versions.after]);
  const endDiffers = before !== "" && after !== "" && before.endsWith("\n") !== after.endsWith("\n");
  const patch = structuredPatch("", "", before, after, "", "", {
    context: 3,
    maxEditLength: MAX_CHANGED_LINES,
  });
  return (
    patch?.hunks.flatMap(({ lines }, index) => [
      ...(index > 0 ? ["@"] : []),
      ...lines.flatMap((line) => (!line.startsWith("\\") ? [line] : endDiffers ? ["\\"] : [])),
    ]) ?? [...signedLines("-", before), ...signedLines("+", after)]
  );
}

function fitted(all: string[]): Pick<Preview, "diff" | "more"> {
  const lines: string[] = [];
  let room = MAX_SHOWN_CHARACTERS;
  for (const line of all.slice(0, MAX_CHANGED_LINES)) {
    if (line.length > room) {
      const start = room > 1 ? [`${line.slice(0, room)}…`] : [];
      return { diff: [...lines, ...start].join("\n"), more: all.length - lines.length };
    }
    lines.push(line);
    room -= line.length;
  }
  return { diff: lines.join("\n"), more: all.length - lines.length };
}

/** What a WriteFile or EditFile call would change, for the owner's eyes only: it reads the file without asking policy. */
export async function previewChange(lease: Pick<LeaseContext, "locate">, change: Change): Promise<Preview> {
  const path = lease.locate(change.path);
  const versions = (await versionsOf(path, change).catch(() => undefined)) ?? asCalled(change);
  const about = { path: path.shown, against: versions.against, encoding: versions.encoding };
  if (lineCount(versions) <= MAX_COMPARED_LINES) return { ...about, ...fitted(await diffLines(versions)) };
  const called = asCalled(change);
  const startOf = (text: string) => text.split("\n", MAX_CHANGED_LINES).join("\n");
  const shown = [...signedLines("-", startOf(called.before)), ...signedLines("+", startOf(called.after))];
  const { diff, more } = fitted(shown);
  const against = versions.against === "nothing" ? "nothing" : "unknown";
  return { ...about, against, diff, more: more + Math.max(0, lineCount(called) - shown.length) };
}
