/** Why ripgrep did not search a path. `ignored` is by git's rules, and `hidden` by `.ignore` or `.rgignore`. */
export type Passed = "ignored" | "hidden" | "git" | "unsearched" | "unreadable";

const MAX_COMPLAINT_CHARS = 32_000;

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
    const long = open.length > 2 * MAX_COMPLAINT_CHARS;
    this.unread = long ? open.slice(0, MAX_COMPLAINT_CHARS) + open.slice(-MAX_COMPLAINT_CHARS) : open;
    for (const record of records) this.read(record);
  }

  /** A crash writes its last words after the last record, with no lead of their own. */
  end(crashed: boolean): void {
    this.read(this.unread);
    if (crashed && ROUTINE.test(this.unread)) this.complaint += this.unread.replace(/^.*/, "");
  }

  private read(record: string): void {
    this.started ||= /^rg: DEBUG\|/.test(record);
    if (!ROUTINE.test(record)) this.complaint = `${this.complaint}${record}\n`.slice(-MAX_COMPLAINT_CHARS);
    for (const [why, meaning] of MEANINGS) {
      const path = meaning.exec(record)?.[1];
      if (path !== undefined) return this.onPassed?.(why, path);
    }
  }
}
