import { dirname } from "node:path";
import { type Located, locateEntry } from "@tool-host/core";
import { throwIfAborted } from "@tool-host/protocol";
import { type FileFilter, OpenFile, pacer, ripgrep } from "@tool-host/system";
import { Recoded } from "./recode.ts";
import { type Findings, HIT_FORMAT, HitParser } from "./results.ts";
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

/** Matches a line that is not valid UTF-8: a byte out of place, or a sequence too short or too long. */
const NOT_UTF8 = String.raw`(?-u)[\xC0\xC1\xF5-\xFF]|(^|[\x00-\x7F])[\x80-\xBF]|([\xC2-\xF4]|[\xE0-\xF4][\x80-\xBF]|[\xF0-\xF4][\x80-\xBF]{2})([^\x80-\xBF]|$)|[\xC2-\xDF][\x80-\xBF]{2}|[\xE0-\xEF][\x80-\xBF]{3}`;

/**
 * Has ripgrep name the files that match, each at once, which `--files-with-matches` would not. It holds a line whole,
 * so it is kept from the files whose lines could be very long.
 */
const SIFTING = ["--count", "--max-count=1", "--with-filename", "--crlf", "--no-mmap", "--max-filesize=16M"];

/** Reading a file here costs about as much as it costs ripgrep to sift this many. */
const READ_COST = 20;
/** Files come folder by folder, so the first few tell nothing of how many are wanted. */
const FEW_FILES = 100;

interface Query {
  pattern: string;
  ignoreCase: boolean;
  context: number;
  filter: FileFilter | undefined;
  includeIgnored: boolean;
  encoding: string | undefined;
}

interface GrepContext {
  root: string;
  signal: AbortSignal;
  skipped: Skipped;
  mayRead(real: string): boolean;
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
  private readonly recoded: Recoded;
  /** Ends the walk when enough has been found. */
  private readonly enough = new AbortController();
  private readonly signal: AbortSignal;

  constructor(
    private readonly query: Query,
    private readonly findings: Findings,
    private readonly context: GrepContext,
  ) {
    this.signal = AbortSignal.any([context.signal, this.enough.signal]);
    this.recoded = new Recoded(query.encoding, this.signal);
  }

  inFolder(folder: string): Promise<void> {
    return this.search(folder, this.textUnder(folder));
  }

  /** `path` has been judged. */
  inFile(path: Located): Promise<void> {
    // What is no regular file is refused before anything is started.
    OpenFile.at(path).close();
    return this.search(dirname(path.real), this.textOf(path));
  }

  private matching(pattern: string): string[] {
    return [this.query.ignoreCase ? "--ignore-case" : "--case-sensitive", "-e", pattern];
  }

  /** In batches, and some more than once. */
  private async *candidatesUnder(folder: string): AsyncGenerator<string[]> {
    const { pattern, includeIgnored, filter } = this.query;
    const where = { folder, includeIgnored, skipped: this.context.skipped, signal: this.signal };
    const few = filter && (await fewWanted(filter, where));
    if (few) return yield* [few];
    const widened = alsoInLegacyBytes(pattern);
    yield* walk([...SIFTING, ...this.matching(widened ?? withoutNul(inEitherForm(pattern)))], where);
    if (widened === undefined) yield* listed([...SIFTING, "--encoding=none", "-e", NOT_UTF8], where);
  }

  private async *textUnder(folder: string): AsyncGenerator<Buffer> {
    const { query, signal, context } = this;
    const [pace, seen] = [pacer(signal), new Set<string>()];
    for await (const batch of this.candidatesUnder(folder)) {
      for (const real of batch) {
        await pace();
        if (seen.has(real) || query.filter?.accepts(real) === false || !context.mayRead(real)) continue;
        seen.add(real);
        try {
          yield* this.textOf(locateEntry(context.root, real));
        } catch {
          throwIfAborted(signal);
          context.skipped.add("unreadable", real);
          yield* this.recoded.endLine();
        }
      }
    }
  }

  private async *textOf(path: Located): AsyncGenerator<Buffer> {
    const { skipped } = this.context;
    const file = OpenFile.at(path);
    try {
      const { binary, unsure, continued } = yield* this.recoded.add(file, path);
      if (binary) skipped.add("binary", path.real);
      if (unsure && reachesBeyondAscii(this.query.pattern)) skipped.add("unsure", path.real);
      if (continued.length > 0) skipped.add("long-line", path.real);
    } finally {
      file.close();
    }
    yield* this.recoded.endLine();
  }

  private async search(cwd: string, stdin: AsyncIterable<Buffer>): Promise<void> {
    const { query, findings, signal } = this;
    // To tell a column, ripgrep notes every match in the line. One that takes the rest of the line is the only one.
    const pattern = `(?:${inEitherForm(query.pattern)}).*`;
    const reading = ["--text", "--encoding=none", "--line-buffered", `--context=${query.context}`];
    const args = [...HIT_FORMAT, ...reading, ...this.matching(pattern), "-"];
    const parser = new HitParser();
    try {
      for await (const chunk of ripgrep(args, { cwd, signal, stdin })) {
        for (const { line, matches, text } of parser.push(chunk)) {
          const origin = this.recoded.origin(line);
          if (origin) findings.add({ path: origin.path.shown, line: origin.line, matches, text });
          if (findings.truncated) return;
        }
      }
    } finally {
      this.enough.abort();
    }
  }
}
