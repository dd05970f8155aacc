import { dirname } from "node:path";
import { Readable } from "node:stream";
import { text as readText } from "node:stream/consumers";
import { type Located, locateEntry, shownPath } from "@tool-host/core";
import { hasCode, throwIfAborted } from "@tool-host/protocol";
import { type FileFilter, OpenFile, pacer, ripgrep } from "@tool-host/system";
import type { OpenDocument } from "../common.ts";
import { rangesOf } from "../read-document.ts";
import { Recoded } from "./recode.ts";
import { type Findings, HIT_FORMAT, HitParser, inPathOrder } from "./results.ts";
import { listed, type Skipped, type Walk, walk } from "./walk.ts";

/** Whether `pattern` has a character beyond ASCII, or an escape that can stand for one. */
const reachesBeyondAscii = (pattern: string) => /[^\0-\x7f]|\\[pPuUx]/.test(pattern);

/** Replaces each `atom` of `pattern`. Escapes, and all that may be inside a class, are left alone. */
function rewritten(pattern: string, atom: RegExp, replace: (found: string) => string): string {
  const parts = new RegExp(String.raw`\\.|\[.*\]|(${atom.source})`, "gsu");
  return pattern.replace(parts, (part, found?: string) => (found === undefined ? part : replace(found)));
}

/** The bytes of a character beyond ASCII, in any legacy encoding. */
const LEGACY_CHARACTER = String.raw`(?-u:[\x80-\xff][\x30-\xff]{0,3})`;
const ESCAPE_CLASS_OR_DOT = /\\b\{[a-z-]+\}|\\.|\[\^?\]?(?:\\.|\[:\^?[a-z]+:\]|[^\\\]])*\]|\./gs;

/**
 * A pattern that also matches the raw bytes of any legacy text that the ASCII `pattern` matches, and some others.
 * Undefined if it has what is not worth parsing here: a class in a class, or flags that change how it is read.
 */
function alsoInLegacyBytes(pattern: string): string | undefined {
  if (reachesBeyondAscii(pattern) || /\(\?[\w-]*[xu]/.test(pattern)) return undefined;
  const parts = pattern.match(ESCAPE_CLASS_OR_DOT) ?? [];
  if (parts.some((part) => /^\[.*(?<!\\)\[(?!:)/s.test(part))) return undefined;
  return pattern.replace(ESCAPE_CLASS_OR_DOT, (part) => {
    // The second byte of a character may look like a letter.
    if (/^\\[bB<>]/.test(part)) return "(?:)";
    return /^\.|^\[.*\^|\\[wWsSdD]/s.test(part) ? `(?:${part}|${LEGACY_CHARACTER})` : part;
  });
}

/** ripgrep's walk refuses to look for a NUL. It need not, since it hands over every file that has one. */
function withoutNul(pattern: string): string {
  return pattern.replace(/(\\x00|\\u0000|\\[xu]\{0+\})|\\./gs, (part, nul?: string) =>
    nul ? "\\x01" : part,
  );
}

/** Lets an accent match whether it is stored with its letter or after it. */
function inEitherForm(pattern: string): string {
  return rewritten(pattern, /\p{L}\p{M}*/u, (letter) => {
    const forms = new Set([letter, letter.normalize("NFC"), letter.normalize("NFD")]);
    return forms.size === 1 ? letter : `(?:${[...forms].join("|")})`;
  });
}

/** Has each line break in `pattern` match `ending`, as ReadFile shows all endings alike. */
function withEnding(pattern: string, ending: string): string {
  return pattern.replace(ESCAPE_CLASS_OR_DOT, (part) => (part === "\\n" ? ending : part));
}

/** Matches a line that is not valid UTF-8: a byte out of place, or a sequence too short or too long. */
const NOT_UTF8 = String.raw`(?-u)[\xC0\xC1\xF5-\xFF]|(^|[\x00-\x7F])[\x80-\xBF]|([\xC2-\xF4]|[\xE0-\xF4][\x80-\xBF]|[\xF0-\xF4][\x80-\xBF]{2})([^\x80-\xBF]|$)|[\xC2-\xDF][\x80-\xBF]{2}|[\xE0-\xEF][\x80-\xBF]{3}`;

/**
 * Has ripgrep name the files that match, each at once, which `--files-with-matches` would not. It holds a line whole,
 * so it is kept from the files whose lines could be very long.
 */
const SIFTING = ["--count", "--max-count=1", "--with-filename", "--crlf", "--no-mmap", "--max-filesize=16M"];

/** Other documents are handed over as binary files, but a PDF need not be one. */
const ANY_PDF = ["-e", String.raw`(?-i:%PDF-)`];

/** For the ripgrep that is given text on its input. */
const READING = ["--text", "--encoding=none"];

/** To match across lines, ripgrep holds a whole file and all of its matches. */
export const MULTILINE_MIB = 8;

/** Reading a file here costs about as much as it costs ripgrep to sift this many. */
const READ_COST = 20;
/** Files come folder by folder, so the first few tell nothing of how many are wanted. */
const FEW_FILES = 100;

const isUnreadableDocument = (error: unknown) => hasCode(error, "EncodingError", "LimitExceeded");

interface Query {
  pattern: string;
  ignoreCase: boolean;
  multiline: boolean;
  /** Only the number of matches is wanted. */
  counts: boolean;
  context: number;
  /** How long the walk may take before files are searched as they come, and no longer in order. */
  sortingMs: number;
  filter: FileFilter | undefined;
  includeIgnored: boolean;
  encoding: string | undefined;
}

type Matching = Pick<Query, "pattern" | "ignoreCase" | "multiline">;

function matching(
  { ignoreCase, multiline }: Matching,
  pattern: string,
  ending = String.raw`(?:\r?\n)`,
): string[] {
  const how = ignoreCase ? "--ignore-case" : "--case-sensitive";
  if (!multiline) return [how, "-e", pattern];
  return [
    how,
    "--multiline",
    "--multiline-dotall",
    "-e",
    withEnding(pattern.replaceAll("\n", "\\n"), ending),
  ];
}

/** Has ripgrep try the pattern on no text at all. */
export async function requireValidPattern(query: Matching, cwd: string, signal: AbortSignal): Promise<void> {
  await readText(
    ripgrep([...READING, ...matching(query, inEitherForm(query.pattern)), "-"], { cwd, signal }),
  );
}

interface GrepContext {
  root: string;
  signal: AbortSignal;
  skipped: Skipped;
  mayRead(real: string): boolean;
  openDocument: OpenDocument;
}

/**
 * The files that `filter` accepts, if reading them all is cheaper than sifting the folder. ripgrep's `--type` is no
 * help, as it would log every other file.
 */
async function fewWanted(filter: FileFilter, where: Walk): Promise<string[] | undefined> {
  const pace = pacer(where.signal);
  const wanted: string[] = [];
  let seen = 0;
  for await (const batch of walk(["--files"], where)) {
    for (const real of batch) {
      if (++seen % 16 === 0) await pace();
      if (filter.accepts(real) && wanted.push(real) > FEW_FILES + seen / READ_COST) return undefined;
    }
  }
  return wanted.sort();
}

/**
 * One search. ripgrep opens files by path and knows nothing of policy or legacy encodings, so its walk only sifts out
 * the files that cannot match. The rest are read here, as ReadFile reads them, and piped to a second ripgrep.
 */
export class Grep {
  /** Matches were found in order of path, so another search can go on where this one stopped. */
  isInOrder = true;
  /** Ends the walk when enough has been found. */
  private readonly enough = new AbortController();
  private readonly signal: AbortSignal;

  constructor(
    private readonly query: Query,
    private readonly findings: Findings,
    private readonly context: GrepContext,
  ) {
    this.signal = AbortSignal.any([context.signal, this.enough.signal]);
  }

  inFolder(folder: string): Promise<void> {
    return this.search(folder, this.filesUnder(folder), (real) =>
      this.context.skipped.add("unreadable", real),
    );
  }

  /** `path` has been judged. */
  inFile(path: Located): Promise<void> {
    // What is no regular file is refused before anything is started.
    OpenFile.at(path).close();
    return this.search(dirname(path.real), [path]);
  }

  /** In batches, and some more than once. */
  private async *candidatesUnder(folder: string): AsyncGenerator<string[]> {
    const { pattern, includeIgnored, filter, multiline } = this.query;
    const where = { folder, includeIgnored, skipped: this.context.skipped, signal: this.signal };
    const few = filter && !multiline && (await fewWanted(filter, where));
    if (few) return yield* [few];
    const widened = alsoInLegacyBytes(pattern);
    const sifted = widened ?? withoutNul(inEitherForm(pattern));
    yield* walk([...SIFTING, ...matching(this.query, sifted, String.raw`(?:\r\n?|\n)`), ...ANY_PDF], where);
    if (widened === undefined) yield* listed([...SIFTING, "--encoding=none", "-e", NOT_UTF8], where);
  }

  /** As one sorted batch, if the walk is quick enough. */
  private async *sorted(batches: AsyncIterable<string[]>): AsyncGenerator<string[]> {
    const until = performance.now() + this.query.sortingMs;
    const held: string[][] = [];
    for await (const batch of batches) {
      held.push(batch);
      this.isInOrder &&= performance.now() < until;
      if (!this.isInOrder) yield* held.splice(0);
    }
    const named = held.flat().map((real) => ({ real, path: shownPath(this.context.root, real) }));
    yield named.sort(inPathOrder).map(({ real }) => real);
  }

  private async *filesUnder(folder: string): AsyncGenerator<Located> {
    const { query, signal, context } = this;
    const [pace, seen] = [pacer(signal), new Set<string>()];
    for await (const batch of this.sorted(this.candidatesUnder(folder))) {
      for (const real of batch) {
        await pace();
        if (seen.has(real) || query.filter?.accepts(real) === false || !context.mayRead(real)) continue;
        seen.add(real);
        yield locateEntry(context.root, real);
      }
    }
  }

  /** A file that cannot be read goes to `onUnreadable`, and without that ends the search. */
  private async *textOf(path: Located, recoded: Recoded, onUnreadable?: (real: string) => void) {
    const { skipped } = this.context;
    let [file, text]: (OpenFile | undefined)[] = [];
    try {
      file = OpenFile.at(path);
      const document = await this.context.openDocument(file, path, this.signal).catch((error: unknown) => {
        // With an encoding, the caller asks for any file's bytes.
        if (this.query.encoding === undefined || !isUnreadableDocument(error)) throw error;
        return undefined;
      });
      const sections = document?.outline.sections;
      const scans = sections?.filter(({ isScan }) => isScan) ?? [];
      if (scans.length > 0) skipped.add("scanned", path.real, rangesOf(scans));
      text = await document?.openText();
      const mostBytes = this.query.multiline ? MULTILINE_MIB << 20 : Infinity;
      const { binary, tooLarge, unsure, continued } = yield* recoded.add(
        text ?? file,
        path,
        mostBytes,
        sections,
      );
      if (binary) skipped.add("binary", path.real);
      if (tooLarge) skipped.add("large", path.real);
      if (unsure && reachesBeyondAscii(this.query.pattern)) skipped.add("unsure", path.real);
      if (continued.length > 0) skipped.add("long-line", path.real);
    } catch (error) {
      throwIfAborted(this.signal);
      if (!onUnreadable) throw error;
      if (isUnreadableDocument(error)) skipped.add("document", path.real);
      else onUnreadable(path.real);
    } finally {
      text?.close();
      file?.close();
    }
  }

  private async search(
    cwd: string,
    files: AsyncIterable<Located> | Located[],
    onUnreadable?: (real: string) => void,
  ): Promise<void> {
    const { query, findings, signal } = this;
    const textOf = (path: Located, recoded: Recoded) => this.textOf(path, recoded, onUnreadable);
    try {
      if (!query.multiline) {
        const recoded = new Recoded(query.encoding, signal);
        return await this.findLines(cwd, recoded, recoded.joined(files, textOf));
      }
      // Each file gets a ripgrep of its own, or a match could run on into the next file.
      for await (const path of files) {
        const recoded = new Recoded(query.encoding, signal);
        const text: Buffer[] = [];
        for await (const piece of textOf(path, recoded)) text.push(piece);
        if (text.length === 0) continue;
        const stdin = Readable.from(text);
        await (query.counts ? this.countSpans(cwd, path, stdin) : this.findLines(cwd, recoded, stdin));
        if (findings.isFull) return;
      }
    } finally {
      this.enough.abort();
    }
  }

  private async findLines(cwd: string, recoded: Recoded, stdin: AsyncIterable<Buffer>): Promise<void> {
    const { query, findings, signal } = this;
    // To tell a column, ripgrep notes every match in the line. One that takes the rest of the line is the only one.
    const pattern = `(?:${inEitherForm(query.pattern)})${query.multiline ? "" : ".*"}`;
    const args = [
      ...HIT_FORMAT,
      ...READING,
      // A search that stops when it has enough must hear of each line at once. That takes a write for each.
      ...(query.counts ? [] : ["--line-buffered"]),
      `--context=${query.context}`,
      ...matching(this.query, pattern),
      "-",
    ];
    const parser = new HitParser(query.multiline);
    for await (const chunk of ripgrep(args, { cwd, signal, stdin })) {
      for (const { line, matches, text } of parser.push(chunk)) {
        const origin = recoded.origin(line);
        if (origin) findings.add({ ...origin, path: origin.path.shown, matches, text });
        if (findings.isFull) return;
      }
    }
  }

  /** A match over several lines counts once, which the printed lines do not show. */
  private async countSpans(cwd: string, path: Located, stdin: AsyncIterable<Buffer>): Promise<void> {
    const args = [
      "--count",
      "--crlf",
      ...READING,
      ...matching(this.query, inEitherForm(this.query.pattern)),
      "-",
    ];
    const times = Number(await readText(ripgrep(args, { cwd, signal: this.signal, stdin })));
    if (times > 0) this.findings.add({ path: path.shown, line: 1, matches: true, text: "", times });
  }
}
