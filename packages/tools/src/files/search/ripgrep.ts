import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { deferred, messageOf, onAbort, throwIfAborted, ToolHostError } from "@tool-host/protocol";

export const SEARCH_SECONDS = 30;
const MAX_COMPLAINT_CHARS = 32_000;

export interface RipgrepOptions {
  cwd: string;
  signal: AbortSignal;
  stdin?: AsyncIterable<string>;
}

function isInRepository(folder: string): boolean {
  return existsSync(join(folder, ".git")) || (dirname(folder) !== folder && isInRepository(dirname(folder)));
}

/** The arguments that make ripgrep walk `folder`, its working folder. */
export function walking(folder: string): string[] {
  // In a repository this flag would let ignore files from above it count, such as a home folder's `*`.
  const ignoring = isInRepository(folder) ? [] : ["--no-require-git"];
  return ["--hidden", "--glob=!.git", "--glob=!.tool-host-*.tmp", ...ignoring, "--", "."];
}

/** ripgrep's output. It is ended when the caller stops reading. */
export async function* ripgrep(
  args: string[],
  { cwd, signal, stdin }: RipgrepOptions,
): AsyncGenerator<Buffer> {
  const { rgPath } = await import("@vscode/ripgrep");
  // Messages about single files would name what policy hides. Without them, it only complains of its arguments.
  const quiet = ["--no-config", "--no-messages", "--no-ignore-messages", "--null", "--color=never"];
  const child = spawn(rgPath, [...quiet, ...args], { cwd, windowsHide: true });
  const ended = deferred<number | null>();
  child.once("error", (error) =>
    ended.reject(new ToolHostError("FileIoError", `ripgrep could not be started (${messageOf(error)}).`)),
  );
  child.once("close", ended.resolve);
  let complaint = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    complaint = (complaint + text).slice(-MAX_COMPLAINT_CHARS);
  });
  const forget = onAbort(signal, () => child.kill("SIGKILL"));
  // A broken pipe only means that ripgrep is over, and its status tells why.
  const fed = stdin ? pipeline(stdin, child.stdin).catch(() => undefined) : void child.stdin.end();
  try {
    yield* child.stdout as AsyncIterable<Buffer>;
    const status = await ended.promise;
    throwIfAborted(signal);
    if (status === null)
      throw new ToolHostError("FileIoError", "ripgrep was killed. Search a smaller folder.");
    if (status === 2 && complaint !== "") throw badPattern(complaint);
  } finally {
    forget();
    child.kill("SIGKILL");
    await fed;
  }
}

function badPattern(complaint: string): ToolHostError {
  const cause = /^error: (.*)/m.exec(complaint)?.[1] ?? /^(?:rg: )?(.*)/.exec(complaint)?.[1] ?? "";
  return new ToolHostError(
    "InvalidInput",
    `The pattern is not a valid regular expression (${cause}). It matches within one line; ` +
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

export const IGNORED_SKIPPED =
  "What .gitignore and other ignore files list is skipped. To search an ignored folder, name it in `path`.";
