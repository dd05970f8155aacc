import { appendFileSync, readFileSync } from "node:fs";
import { look } from "@tool-host/core";
import { replaceFile, withFileErrors } from "@tool-host/platform";
import { orUndefined, ToolHostError, unlessMissing } from "@tool-host/protocol";
import { type FileStamp, hasStamp } from "@tool-host/system";
import { type State, States } from "./states.ts";

export type SideName = "local" | "remote";

const VERSION = 1;
/** With more lines than this added, the file is written anew. */
const MAX_ADDED = 10_000;

const HELD_MS = 60_000;

let latest: { base: Base; stamp: FileStamp } | undefined;
let forgetting: NodeJS.Timeout | undefined;

type Line =
  | [kind: "folder", path: string, text: string]
  | [kind: "agreed", path: string, state: State]
  | [kind: "meant", path: string, state: State, side: SideName]
  | [kind: "settled"]
  | [kind: "top", side: SideName, identity: string]
  | [kind: "ignored", path: string];

/** What the two folders of a sync are called, for someone who reads the file. */
export interface Pair {
  local: string;
  target: string;
  remote: string;
}

/**
 * The last state that both sides agreed on. It is a file of JSON lines that is added to. To lose a line loses no content: a
 * path with an older base, or with none, at worst shows as a conflict.
 */
export class Base {
  readonly states = new States();
  /** The steps that were under way. After a kill, a side that is found in such a state got it from the other. */
  readonly meant = new Map<string, [State, SideName]>();
  readonly tops = new Map<SideName, string>();
  /** The local paths that have ever been ignored. */
  readonly ignored = new Set<string>();
  private unsaved: Line[] = [];
  /** Since the file was last written whole. */
  private added = Infinity;

  /** With `isDryRun` it is never saved. */
  private constructor(
    private readonly file: string,
    private readonly pair: Pair,
    private readonly isDryRun: boolean,
  ) {}

  /** A resident that syncs the same folders again need not read them again. */
  static open(file: string, pair: Pair, isDryRun: boolean): Base {
    const [last, stats] = [latest, look(file)];
    latest = undefined;
    const isCurrent = last?.base.file === file && stats && hasStamp(last.stamp, stats);
    return isCurrent && !isDryRun ? last.base : new Base(file, pair, isDryRun).load();
  }

  /** Once nothing more is added. */
  close(): void {
    this.save();
    const stamp = look(this.file);
    const held = (latest = stamp && !this.isDryRun ? { base: this, stamp } : undefined);
    clearTimeout(forgetting);
    if (held) forgetting = setTimeout(() => (latest = undefined), HELD_MS).unref();
  }

  private load(): this {
    const text = withFileErrors(this.file, () => unlessMissing(() => readFileSync(this.file, "utf8")));
    const [header, ...lines] =
      text?.split("\n").map((line) => orUndefined<unknown>(() => JSON.parse(line))) ?? [];
    const { version } = (header ?? {}) as { version?: unknown };
    if (typeof version === "number" && version > VERSION)
      throw new ToolHostError(
        "ProtocolMismatch",
        `${this.file} was written by a newer tool-host. Upgrade tool-host.`,
      );
    if (version !== VERSION) return this;
    const whole = lines.filter(
      (line) => Array.isArray(line) && line.every((part) => typeof part === "string"),
    ) as Line[];
    for (const line of whole) this.take(line);
    this.added = whole.filter(([kind]) => kind === "agreed" || kind === "meant").length;
    return this;
  }

  /** A base with nothing agreed, to take this one's place. */
  emptied(): Base {
    const next = new Base(this.file, this.pair, this.isDryRun);
    for (const path of this.ignored) next.ignored.add(path);
    return next;
  }

  forgetIgnored(): void {
    this.ignored.clear();
    this.added = Infinity;
  }

  add(line: Line): void {
    this.take(line);
    if (++this.added <= MAX_ADDED) this.unsaved.push(line);
  }

  save(): void {
    const { file, unsaved } = this;
    this.unsaved = [];
    // The line break comes first, so that a line cut short by a full disk does not spoil the next.
    const encode = (lines: Iterable<Line>) =>
      Array.from(lines, (line) => `\n${JSON.stringify(line)}`).join("");
    if (this.isDryRun) return;
    if (this.added > MAX_ADDED) {
      replaceFile(file, JSON.stringify({ version: VERSION, ...this.pair }) + encode(this.lines()));
      this.added = 0;
    } else if (unsaved.length > 0)
      withFileErrors(file, () => appendFileSync(file, encode(unsaved), { mode: 0o600 }));
  }

  private take(line: Line): void {
    if (line[0] === "folder") this.states.setText(line[1], line[2]);
    else if (line[0] === "agreed") this.states.set(line[1], line[2]);
    else if (line[0] === "meant") this.meant.set(line[1], [line[2], line[3]]);
    else if (line[0] === "top") this.tops.set(line[1], line[2]);
    else if (line[0] === "ignored") this.ignored.add(line[1]);
    else this.meant.clear();
  }

  private *lines(): Generator<Line> {
    for (const folder of this.states.folders) yield ["folder", folder, this.states.textOf(folder)];
    for (const [path, [state, side]] of this.meant) yield ["meant", path, state, side];
    for (const [side, identity] of this.tops) yield ["top", side, identity];
    for (const path of this.ignored) yield ["ignored", path];
  }
}
