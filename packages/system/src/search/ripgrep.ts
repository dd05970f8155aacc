import type { Writable } from "node:stream";
import { finished, pipeline } from "node:stream/promises";
import { messageOf, onAbort, orUndefined, throwIfAborted, ToolHostError } from "@tool-host/protocol";
import { causeIn, type Exit } from "../processes/child.ts";
import { startPiped } from "../processes/pipes.ts";
import { repositoryOf } from "./tracked.ts";

/** Why ripgrep did not search a path. `ignored` is by git's rules, and `hidden` by `.ignore` or `.rgignore`. */
export type Passed = "ignored" | "hidden" | "git" | "unsearched" | "unreadable";

const MAX_CAUSE_CHARS = 32_000;

const RECORD_START = /\n(?=rg: )/;
const IGNORING = String.raw`^rg: DEBUG\|[\w:]+\|[^\n]*?:\d+: ignoring (\.[/\\].*)`;
const ignoring = (why: string) => new RegExp(`${IGNORING}: ${why}`, "s");

/** The first that fits a record tells its meaning. Each captures the path. */
const MEANINGS: [Passed, RegExp][] = [
  [
    "hidden",
    ignoring(String.raw`Ignore\(IgnoreMatch\(Gitignore\(Glob \{ from: Some\("[^"]*[/\\]\.(?:rg)?ignore"\)`),
  ],
  ["ignored", ignoring(String.raw`Ignore\(IgnoreMatch\(Gitignore\(`)],
  ["git", ignoring(String.raw`Ignore\(IgnoreMatch\(Override\(.*original: "!\.git"`)],
  ["unsearched", ignoring(String.raw`(?:found binary data at offset \d+|\d+ bytes)\s*$`)],
  ["unreadable", /^rg: (\.(?:[/\\].*?)?): (?:IO error for operation on .*|[^:]*)\(os error \d+\)\s*$/s],
];
/** A record of the log, or a message about one file. Either may name what policy hides. */
const ROUTINE = /^rg: (DEBUG\||\.|[/\\]|[a-z]:[/\\])/i;

/**
 * Reads what ripgrep writes to stderr with `--debug`, the only place where it tells what it passed over. The wording
 * is not promised to last, which is why the package pins one version. A name with a line break could pose as a record,
 * so a path from here is only a hint, to be judged and looked at like any other.
 */
export class RipgrepLog {
  /** Every run logs something, so without this the program that ran was not a working ripgrep. */
  started = false;
  /** What it said of itself or its arguments. */
  complaint = "";
  private unread = "";

  constructor(private readonly onPassed?: (why: Passed, path: string) => void) {}

  push(text: string): void {
    const records = (this.unread + text).split(RECORD_START);
    const open = records.pop() ?? "";
    const long = open.length > 2 * MAX_CAUSE_CHARS;
    this.unread = long ? open.slice(0, MAX_CAUSE_CHARS) + open.slice(-MAX_CAUSE_CHARS) : open;
    for (const record of records) this.read(record);
  }

  /** A crash writes its last words after the last record, with no lead of their own. */
  end(crashed: boolean): void {
    this.read(this.unread);
    if (crashed && ROUTINE.test(this.unread)) this.complaint += this.unread.replace(/^.*/, "");
  }

  private read(record: string): void {
    this.started ||= /^rg: DEBUG\|/.test(record);
    if (!ROUTINE.test(record)) this.complaint = `${this.complaint}${record}\n`.slice(-MAX_CAUSE_CHARS);
    for (const [why, meaning] of MEANINGS) {
      const path = meaning.exec(record)?.[1];
      if (path !== undefined) return this.onPassed?.(why, path);
    }
  }
}

export const SEARCH_SECONDS = 30;

export interface RipgrepOptions {
  cwd: string;
  signal: AbortSignal;
  /** If it throws, so does the run. */
  stdin?: AsyncIterable<string | Buffer>;
  /** Told of each path that ripgrep does not search, whatever policy says of it. */
  onPassed?: (why: Passed, path: string) => void;
}

/** The arguments that make ripgrep walk `folder`, its working folder. */
export function walking(folder: string): string[] {
  // In a repository this flag would let ignore files from above it count, such as a home folder's `*`.
  const ignoring = repositoryOf(folder) ? [] : ["--no-require-git"];
  return ["--hidden", "--glob=!.git", "--glob=!.tool-host-*.tmp", ...ignoring, "--", "."];
}

const ALWAYS = ["--no-config", "--debug", "--no-ignore-messages", "--null", "--color=never"];

function failure(what: string, cause: string): ToolHostError {
  return new ToolHostError(
    "FileIoError",
    `The search failed: ripgrep ${what}${cause && ` (${cause})`}. Search with a command instead. ` +
      "`tool-host doctor` on that machine checks the installation.",
  );
}

const notStarted = (error: unknown) => failure("could not be started", causeIn(messageOf(error)));

async function start(args: string[], { cwd, stdin }: RipgrepOptions) {
  try {
    const { rgPath } = await import("@vscode/ripgrep");
    const env = process.env as Record<string, string>;
    return await startPiped(
      { program: rgPath, args: [...ALWAYS, ...args], folder: cwd, env },
      { stdin: !!stdin },
    );
  } catch (error) {
    throw notStarted(error);
  }
}

/** Each write wakes ripgrep, so what comes in one turn goes in one. */
async function feed(
  to: Writable,
  input: AsyncIterable<string | Buffer>,
  onFailure: (error: unknown) => void,
) {
  async function* pieces() {
    try {
      for await (const piece of input) {
        if (to.writableCorked === 0) {
          to.cork();
          setImmediate(() => to.uncork());
        }
        yield piece;
      }
    } catch (error) {
      onFailure(error);
    }
  }
  // A broken pipe only means that ripgrep is over, and its status tells why.
  await pipeline(pieces(), to).catch(() => undefined);
}

/** ripgrep's output. It is ended when the caller stops reading. */
export async function* ripgrep(args: string[], options: RipgrepOptions): AsyncGenerator<Buffer> {
  const { signal, stdin, onPassed } = options;
  const child = await start(args, options);
  let hasExited = false;
  void child.exit.then(() => (hasExited = true));
  const kill = () => hasExited || orUndefined(() => process.kill(child.pid, "SIGKILL"));
  const log = new RipgrepLog(onPassed);
  child.stderr?.setEncoding("utf8").on("data", (text: string) => log.push(text));
  const logged = child.stderr && finished(child.stderr, { writable: false }).catch(() => undefined);
  const forget = onAbort(signal, kill);
  let inputFailure: { error: unknown } | undefined;
  if (stdin && child.stdin) void feed(child.stdin, stdin, (error) => (inputFailure = { error }));
  try {
    yield* child.stdout as AsyncIterable<Buffer>;
    const [exit] = await Promise.all([child.exit, logged]);
    throwIfAborted(signal);
    requireSuccess(exit, log);
    if (inputFailure) throw inputFailure.error;
  } finally {
    forget();
    kill();
  }
}

/** 0 and 1 tell whether anything matched. 2 is also the status after a file that could not be read. */
function requireSuccess({ code, signal }: Exit, log: RipgrepLog): void {
  const crashed = ![0, 1, 2].includes(code);
  log.end(crashed);
  const { complaint, started } = log;
  if (started && !crashed && (code !== 2 || !/^rg: /m.test(complaint))) return;
  if (started && code === 2 && /regex|pattern/.test(complaint)) throw badPattern(complaint);
  const how = signal === undefined ? `ended with status ${code}` : `was ended by ${signal}`;
  throw failure(started ? how : `did not start, and ${how}`, causeIn(complaint));
}

function badPattern(complaint: string): ToolHostError {
  const cause = /^error: (.*)/m.exec(complaint)?.[1] ?? /^rg: (.*)/m.exec(complaint)?.[1] ?? "";
  return new ToolHostError(
    "InvalidInput",
    `The pattern is not a valid regular expression (${cause}). It matches within one line, unless you pass multiline; ` +
      "put a backslash before ( ) [ ] { } . * + ? | to mean the character itself.",
  );
}

/** The paths that ripgrep lists, relative to its working folder. */
export async function* listedPaths(args: string[], options: RipgrepOptions): AsyncGenerator<string[]> {
  let rest = Buffer.alloc(0);
  for await (const chunk of ripgrep(args, options)) {
    const bytes = Buffer.concat([rest, chunk]);
    const end = bytes.lastIndexOf(0);
    rest = bytes.subarray(end + 1);
    if (end >= 0) yield bytes.toString("utf8", 0, end).split("\0");
  }
}

export const OUT_OF_TIME = `The search was stopped after ${SEARCH_SECONDS} s. Name a smaller folder in \`path\`.`;
